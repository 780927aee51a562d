//! The ready client against a real model, which `.ci/with-model` starts on loopback:
//!
//! ```sh
//! .ci/with-model 135M cargo test --features client --test live -- --ignored
//! ```

use llm_json_core::backend::Backend;
use llm_json_core::{
    Constraint, Dialect, ErrorKind, Event, Extractor, Finish, LlmOutput, Rung, Status,
};
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Person {
    #[llm(not_blank, max_len = 40)]
    name: String,
    #[llm(max = 150)]
    age: u8,
}

const TASK: &str = "Extract the person: Maria is 34 years old.";

fn maria() -> Person {
    Person { name: "Maria".to_owned(), age: 34 }
}

fn backend() -> Backend {
    Backend::compatible(std::env::var("LLM_URL").expect("run under .ci/with-model"), "smollm2")
}

fn extractor(max_tokens: u32) -> Extractor<Person> {
    Extractor::new().model(Rung::default().temperature(0.0).max_tokens(max_tokens))
}

#[tokio::test]
#[ignore = "needs a model"]
async fn plain() {
    let backend = backend().constraint(Constraint::PromptOnly);
    let done = extractor(64).run_async(TASK, |request| backend.call(request)).await.unwrap();
    assert_eq!(done.value, maria());
    assert_eq!(done.attempts[0].reply.constraint, Some(Constraint::PromptOnly));
    assert!(!done.usage().estimated && done.usage().output_tokens > 0);
}

#[tokio::test]
#[ignore = "needs a model"]
async fn structured() {
    let backend = backend();
    let done = extractor(64).run_async(TASK, |request| backend.call(request)).await.unwrap();
    let reply = &done.attempts[0].reply;
    assert_eq!(reply.constraint, Some(Constraint::Schema(Dialect::LlamaCpp)));
    assert_eq!(
        (done.value, done.status, reply.finish),
        (maria(), Status::Clean, Some(Finish::Stop))
    );
}

#[tokio::test]
#[ignore = "needs a model"]
async fn streamed() {
    let (backend, mut name, mut last) = (backend(), String::new(), None);
    let done = extractor(64)
        .run_stream_async(
            TASK,
            |request| backend.stream(request),
            |event, _| match event {
                Event::Text { delta, .. } => name += &delta,
                other => last = Some(other),
            },
        )
        .await
        .unwrap();
    assert_eq!((&done.value, name), (&maria(), maria().name));
    assert_eq!(last, Some(Event::Finished(Some(Status::Clean))));
    assert!(!done.usage().estimated);
}

#[tokio::test]
#[ignore = "needs a model"]
async fn the_token_limit_is_reported_as_a_cut_off() {
    let (backend, extractor) = (backend(), extractor(3).max_retries(0));
    let error = extractor.run_async(TASK, |request| backend.call(request)).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Exhausted);
    assert_eq!(error.attempts()[0].reply.finish, Some(Finish::Length));
}
