//! The ready client against a real model, which `.ci/with-model` starts on loopback:
//!
//! ```sh
//! .ci/with-model 135M cargo test --features client --test live -- --ignored
//! ```

use llm_json_core::backend::Backend;
use llm_json_core::model::{Constraint, Finish};
use llm_json_core::prompts::Dialect;
use llm_json_core::run::ErrorKind;
use llm_json_core::streaming::Event;
use llm_json_core::{Extractor, Issue, LlmOutput, Rung, Status, Task};
use serde::Deserialize;

#[derive(Debug, PartialEq, serde::Serialize, Deserialize, LlmOutput)]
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

#[tokio::test]
#[ignore = "needs a model"]
async fn a_retry_completes() {
    let (backend, checked) = (backend(), std::sync::atomic::AtomicBool::new(false));
    let extractor = extractor(64).check(move |_| {
        let is_first = !checked.swap(true, std::sync::atomic::Ordering::Relaxed);
        is_first.then(|| Issue::new("age", "read the age again"))
    });
    let done = extractor.run_async(TASK, |request| backend.call(request)).await.unwrap();
    assert_eq!((done.value, done.status), (maria(), Status::Retried));
}

#[tokio::test]
#[ignore = "needs a model"]
async fn a_long_source_is_read_in_pieces() {
    #[derive(Debug, serde::Serialize, Deserialize, LlmOutput)]
    struct Staff {
        people: Vec<Person>,
    }
    let names = ["Maria", "Tom", "Aisha", "Ken", "Olga", "Pedro", "Lena", "Sam", "Ravi", "Nora"];
    let text: String =
        names.iter().zip(21..).map(|(name, age)| format!("{name} is {age} years old.\n")).collect();
    let rung = Rung::default().temperature(0.0).max_tokens(120);
    // Without an example, so small a model copies the format's placeholders.
    let people =
        [("Ivan", 52), ("Jo", 47)].map(|(name, age)| Person { name: name.to_owned(), age });
    let example = Staff { people: people.into() };
    let extractor =
        Extractor::new().example("Ivan is 52 years old.\nJo is 47 years old.", &example);
    let (backend, extractor) = (backend(), extractor.model(rung).piece_size(50));
    let task = Task::new("List each person with their age.").with_source(&text);
    let done = extractor.run_async(task, |request| backend.call(request)).await.unwrap();
    println!("{:?}\n{:?}", done.value, done.doubts());
    assert!(done.attempts.iter().any(|attempt| attempt.piece == Some(4)));
    // So small a model slips. What it makes up must be in doubt, and the rest must have its place.
    let mut found = 0;
    for (index, person) in done.value.people.iter().enumerate() {
        let path = format!("people[{index}].name");
        match done.evidence(&path) {
            Some(evidence) => {
                found += usize::from(text[evidence.spans()[0].range.clone()] == person.name)
            }
            None => assert!(done.doubts().iter().any(|doubt| doubt.path() == path)),
        }
    }
    assert!(found >= 3, "{found}");
}
