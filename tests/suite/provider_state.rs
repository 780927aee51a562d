//! Conversations of several turns, against mocks that refuse what their providers do.

use crate::support::host::{Host, KINDS, Kind, orders, words};
use crate::support::server::{Server, json};
use crate::tools::{Action, get, tools};
use llm_json_core::backend::Backend;
use llm_json_core::history::History;
use llm_json_core::model::{Message, ToolCall};
use llm_json_core::tools::Turn;
use llm_json_core::{Extractor, Issue, Task};
use serde_json::{Value, json};

const ONE: &str = r#"{"id":1}"#;
const TWO: &str = r#"{"id":2}"#;
/// An id must be at least 1.
const FAULTY: &str = r#"{"id":0}"#;

struct Conversation {
    agent: Extractor<Turn<Action>>,
    history: History,
    streamed: bool,
}

impl Conversation {
    fn new(streamed: bool) -> Self {
        let history = vec![Message::user("Where are my orders?")].into();
        Self { agent: tools().extractor().system("Be brief."), history, streamed }
    }

    /// Takes a turn and answers it. The history then goes through a database that sorts keys.
    async fn turn(&mut self, backend: Backend) -> Vec<Action> {
        let (agent, task) = (&self.agent, Task::from_history(self.history.clone()));
        let done = match self.streamed {
            true => {
                agent.run_stream_async(task, |request| backend.stream(request), |_, _| {}).await
            }
            false => agent.run_async(task, |request| backend.call(request)).await,
        };
        let turn = done.unwrap_or_else(|error| panic!("{backend:?}: {error}")).value;
        self.history.extend(turn.messages);
        self.history
            .extend(turn.calls.iter().map(|call| Message::tool_result(&call.id, "Shipped.")));
        self.history.extend(turn.calls.is_empty().then(|| Message::user("Go on.")));
        let mut stored = serde_json::to_value(&self.history).unwrap();
        stored.sort_all_objects();
        self.history = serde_json::from_value(stored).unwrap();
        turn.calls.into_iter().map(|call| call.value).collect()
    }
}

fn each_way() -> impl Iterator<Item = (Kind, bool)> {
    KINDS.into_iter().flat_map(|kind| [(kind, false), (kind, true)])
}

fn signatures(body: &Value) -> usize {
    body.to_string().matches("SIGNED-").count() - body.to_string().matches("-item-").count()
}

#[tokio::test]
async fn a_conversation_with_a_corrected_call_is_never_refused() {
    for (kind, streamed) in each_way() {
        let script = [
            orders(&[ONE, FAULTY]),
            orders(&[TWO]),
            orders(&[TWO]).after("One more."),
            words("Both have shipped."),
            words("Bye."),
        ];
        let (host, mut talk) = (Host::start(kind, script), Conversation::new(streamed));
        for calls in [vec![get(1), get(2)], vec![get(2)], vec![], vec![]] {
            assert_eq!(talk.turn(host.backend()).await, calls, "{kind:?}");
        }
        assert_eq!(host.refusals(), [""; 0], "{kind:?} {streamed}");
        // Sending no state at all would pass some of the hosts.
        let least = match kind {
            Kind::Plain => 0,
            Kind::GeminiChat => 2,
            Kind::Anthropic => 5,
            _ => 3,
        };
        assert!(signatures(&host.last_body()) >= least, "{kind:?} {}", host.last_body());
    }
}

#[tokio::test]
async fn a_stream_leaves_the_same_history_as_a_whole_reply() {
    for kind in KINDS {
        let script = || [orders(&[ONE, TWO]).after("Let me look."), words("Both have shipped.")];
        let mut histories = Vec::new();
        for streamed in [false, true] {
            let (host, mut talk) = (
                Host::start(kind, script().into_iter().chain([words("Bye.")])),
                Conversation::new(streamed),
            );
            for _ in 0..3 {
                talk.turn(host.backend()).await;
            }
            let mut body = host.last_body();
            let said = ["messages", "input", "contents"].map(|key| body[key].take());
            histories.push(json!(said).to_string().replace(|c: char| c.is_ascii_digit(), ""));
        }
        assert_eq!(histories[0], histories[1], "{kind:?}");
    }
}

#[tokio::test]
async fn state_goes_only_to_the_server_that_made_it() {
    for (first, second) in KINDS.into_iter().flat_map(|first| KINDS.map(|second| (first, second))) {
        let maker = Host::start(first, [orders(&[ONE, TWO]).after("Let me look."), words("Done.")]);
        let other = Host::start(second, [orders(&[ONE])]);
        let mut talk = Conversation::new(false);
        for host in [&maker, &other, &maker] {
            talk.turn(host.backend()).await;
        }
        let sent = other.server.received();
        assert!(
            sent.iter().all(|request| !request.body.to_string().contains("SIGNED")),
            "{first:?} to {second:?}"
        );
        // At an address that does not name them, these two have to say what they miss.
        for host in [&maker, &other] {
            let asks = matches!(host.kind, Kind::DeepSeek | Kind::GeminiChat);
            assert_eq!(
                host.refusals().len(),
                usize::from(asks),
                "{first:?} to {second:?}: {:?}",
                host.refusals()
            );
        }
        assert_eq!(signatures(&maker.last_body()) > 0, first != Kind::Plain, "{first:?}");
    }
}

#[tokio::test]
async fn a_turn_that_was_asked_for_again_leaves_a_history_that_is_taken() {
    let not_two = |turn: &Turn<Action>| {
        turn.calls.iter().any(|call| call.value == get(2)).then(|| Issue::new("", "not that order"))
    };
    for (kind, streamed) in each_way() {
        for unused in [words(" "), orders(&[TWO])] {
            let host =
                Host::start(kind, [unused, orders(&[ONE]), words("Shipped."), words("Bye.")]);
            let mut talk = Conversation::new(streamed);
            talk.agent = talk.agent.check(not_two);
            for calls in [vec![get(1)], vec![], vec![]] {
                assert_eq!(talk.turn(host.backend()).await, calls, "{kind:?}");
            }
            assert_eq!(host.refusals(), [""; 0], "{kind:?} {streamed}");
        }
    }
}

#[tokio::test]
async fn thinking_is_left_out_from_where_a_history_was_edited() {
    let host = Host::start(Kind::Anthropic, [orders(&[ONE]), orders(&[TWO]), words("Done.")]);
    let mut talk = Conversation::new(false);
    talk.turn(host.backend()).await;
    talk.turn(host.backend()).await;
    talk.history[2].content = "Lost.".to_owned();
    talk.turn(host.backend()).await;
    assert_eq!((signatures(&host.last_body()), host.refusals()), (1, vec![]));
}

#[tokio::test]
async fn thinking_between_calls_keeps_its_place() {
    let host =
        Host::start(Kind::Anthropic, [orders(&[ONE, TWO]).after("Let me look."), words("Done.")]);
    let mut talk = Conversation::new(true);
    talk.turn(host.backend()).await;
    talk.turn(host.backend()).await;
    let body = host.last_body();
    let order: Vec<&Value> = body["messages"][1]["content"]
        .as_array()
        .unwrap()
        .iter()
        .map(|block| &block["type"])
        .collect();
    assert_eq!(order, ["thinking", "text", "thinking", "tool_use", "thinking", "tool_use"]);
}

#[tokio::test]
async fn gemini_takes_a_first_call_that_it_did_not_sign() {
    let in_text = words(r#"<tool_call>{"name": "get_order", "arguments": {"id": 1}}</tool_call>"#);
    for script in [vec![in_text], vec![orders(&[FAULTY, ONE]), orders(&[TWO])]] {
        let host = Host::start(Kind::Gemini, script.into_iter().chain([words("Done.")]));
        let mut talk = Conversation::new(false);
        let mut by_hand = Message::assistant("");
        by_hand.tool_calls.push(ToolCall::new("mine", "get_order", TWO));
        talk.history.extend([by_hand, Message::tool_result("mine", "Shipped.")]);
        assert!(talk.turn(host.backend()).await.contains(&get(1)));
        talk.turn(host.backend()).await;
        assert_eq!(host.refusals(), [""; 0]);
    }
}

#[tokio::test]
async fn bare_blocks_go_to_their_own_api_and_are_dropped_if_it_refuses_them() {
    for kind in [Kind::Anthropic, Kind::OpenAi] {
        let host = Host::start(kind, [words("Done.")]);
        let mut talk = Conversation::new(false);
        let mut said = Message::assistant("Let me look.");
        said.provider_state = vec![
            json!({"type": "thinking", "thinking": "Hm.", "signature": "STALE-1"}),
            json!({"type": "reasoning", "encrypted_content": "STALE-2"}),
        ];
        talk.history.extend([said, Message::user("Well?")]);
        talk.turn(host.backend()).await;
        let stale = host
            .server
            .received()
            .into_iter()
            .map(|sent| sent.body.to_string().matches("STALE").count());
        assert_eq!(stale.collect::<Vec<_>>(), [1, 0], "{kind:?}");
    }
}

#[tokio::test]
async fn words_keep_their_parts_unless_they_were_edited() {
    let search = json!({"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}});
    let text = |text: &str| json!({"type": "text", "text": text});
    let reply = || {
        json(
            200,
            json!({"content": [text("\nI’ll look. "), search, text("Found é.\n")], "stop_reason": "end_turn"}),
        )
    };
    for (edit, expected) in [
        (None, json!([text("I’ll look. "), search, text("Found é.")])),
        (Some("[redacted]"), json!([search, text("[redacted]")])),
    ] {
        let server = Server::start([reply(), reply()]);
        let backend = Backend::anthropic("m").url(&server.url).key("sk-test-key");
        let mut talk = Conversation::new(false);
        talk.turn(backend.clone()).await;
        talk.history[1].content = edit.unwrap_or(talk.history[1].content.trim()).to_owned();
        talk.turn(backend).await;
        assert_eq!(server.received()[1].body["messages"][1]["content"], expected);
    }
}

#[tokio::test]
async fn stored_state_that_was_damaged_never_loses_the_turn() {
    for parts in [
        json!(7),
        json!([{"text": {"end": 1}}, {"text": {"end": u64::MAX}}, {"call": {}}, {"call": {}}]),
        json!([{"block": {"content": 7}}]),
    ] {
        for kind in KINDS.into_iter().filter(|kind| *kind != Kind::Plain) {
            let host = Host::start(kind, [orders(&[ONE]).after("Hello")]);
            let mut talk = Conversation::new(false);
            talk.turn(host.backend()).await;
            talk.history[1].provider_state[0]["parts"] = parts.clone();
            let api = match kind {
                Kind::OpenAi => llm_json_core::wire::Api::openai("m"),
                Kind::Anthropic => llm_json_core::wire::Api::anthropic("m"),
                Kind::Gemini => llm_json_core::wire::Api::gemini("m"),
                _ => llm_json_core::wire::Api::compatible("", "m"),
            };
            let mut body = String::new();
            let _ = talk.agent.run(Task::from_history(talk.history), |request: &_| {
                body = api.clone().url(&host.server.url).body(request).unwrap().to_string();
                "Done."
            });
            assert!(
                body.contains("ello") && body.matches("get_order").count() >= 2,
                "{kind:?} {body}"
            );
        }
    }
}
