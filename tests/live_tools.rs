//! Turns with tools against a real server, which `.ci/with-tools` starts on loopback:
//!
//! ```sh
//! .ci/with-tools 135M llama.cpp cargo test --features client --test live_tools -- --ignored
//! ```

use llm_json_core::backend::Backend;
use llm_json_core::model::{Message, ToolCall};
use llm_json_core::streaming::Event;
use llm_json_core::tools::{ToolChoice, Toolbox, Turn};
use llm_json_core::{Extractor, LlmOutput, Reply, Rung, Status, Task};
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
#[serde(rename_all = "snake_case")]
enum Action {
    /// Looks up an order.
    GetOrder {
        #[llm(min = 1)]
        id: u32,
    },
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Place {
    #[llm(max_len = 20)]
    city: String,
}

fn url() -> String {
    std::env::var("LLM_URL").expect("run under .ci/with-tools")
}

fn chat() -> Backend {
    Backend::compatible(url(), "tools")
}

fn brief<T>(extractor: Extractor<T>) -> Extractor<T> {
    extractor.model(Rung::default().temperature(0.0).max_tokens(48))
}

fn agent() -> Extractor<Turn<Action>> {
    brief(Toolbox::new().unwrap().extractor())
}

/// An order that was asked about and looked up.
fn looked_up(order: u32, city: &str) -> Vec<Message> {
    let (id, mut call) = (format!("call{order:05}"), Message::assistant(""));
    call.tool_calls.push(ToolCall::new(&id, "get_order", format!(r#"{{"id": {order}}}"#)));
    vec![Message::user(format!("Where is order {order}?")), call, Message::tool_result(id, city)]
}

/// A model this small calls tools only after it has been shown how.
fn shown_how(answer: fn(&str) -> String) -> Vec<Message> {
    let one =
        |(order, city)| [looked_up(order, city), vec![Message::assistant(answer(city))]].concat();
    [(3, "Paris"), (15, "Rome")].map(one).concat()
}

fn in_words() -> Vec<Message> {
    shown_how(|city| format!("It is in {city}."))
}

fn question() -> Task {
    Task::new("Where is order 7?").with_history(in_words())
}

#[tokio::test]
#[ignore = "needs a model"]
async fn a_call_and_then_words_on_each_api() {
    let messages = Backend::anthropic("tools").url(url().trim_end_matches("/v1")).key("none");
    for backend in [chat(), chat().responses_api(), messages] {
        let done = agent().run_async(question(), |request| backend.call(request)).await.unwrap();
        assert_eq!((done.attempts[0].reply.tool_calls.len(), done.status), (1, Status::Clean));
        let Turn { calls, messages, .. } = done.value;
        assert_eq!(calls[0].value, Action::GetOrder { id: 7 });

        let history =
            [in_words(), messages, vec![Message::tool_result(&calls[0].id, "Oslo")]].concat();
        let done = agent()
            .run_async(Task::from_history(history), |request| backend.call(request))
            .await
            .unwrap();
        assert!(
            done.value.calls.is_empty() && done.value.text.contains("Oslo"),
            "{:?}",
            done.value
        );
    }
}

#[tokio::test]
#[ignore = "needs a model"]
async fn a_streamed_call_that_is_forced() {
    let agent =
        agent().tool_choice(ToolChoice::Named("get_order".to_owned())).one_call_at_a_time(true);
    let (backend, mut shown) = (chat(), Vec::new());
    let show = |event, _: llm_json_core::streaming::Snapshot<'_>| match event {
        Event::Call { name, .. } => shown.push(name),
        Event::Field(part) => shown.push(format!("{}={part}", part.path())),
        Event::Finished(_) => {}
        other => panic!("{other:?}"),
    };
    let done =
        agent.run_stream_async(question(), |request| backend.stream(request), show).await.unwrap();
    assert_eq!(done.value.calls[0].value, Action::GetOrder { id: 7 });
    assert_eq!(shown, ["get_order", "calls[0].id=7"]);
}

/// Whether so small a model mends the call is luck. The server must take the conversation.
#[tokio::test]
#[ignore = "needs a model"]
async fn a_correction_is_taken_by_the_server() {
    let faulty =
        Reply::default().with_tool_call(ToolCall::new("call00007", "get_order", r#"{"id": 0}"#));
    let (backend, agent) = (chat(), agent().max_retries(1));
    let attempts =
        match agent.run_async(question().with_reply(faulty), |request| backend.call(request)).await
        {
            Ok(done) => done.attempts,
            Err(error) => error.attempts().to_vec(),
        };
    assert!(attempts[1].error.is_none() && !attempts[1].usage.estimated, "{:?}", attempts[1]);
}

#[tokio::test]
#[ignore = "needs a model"]
async fn a_typed_answer() {
    let agent =
        brief(Toolbox::<Action>::new().unwrap().answering::<Place>()).tool_choice(ToolChoice::None);
    let history =
        [shown_how(|city| format!(r#"{{"city": "{city}"}}"#)), looked_up(7, "Oslo")].concat();
    let backend = chat();
    let done = agent
        .run_async(Task::from_history(history), |request| backend.call(request))
        .await
        .unwrap();
    assert_eq!(done.value.answer, Some(Place { city: "Oslo".to_owned() }));
}
