//! Which tools may be called, and how often, in each API's form.

use crate::support::host::{Host, KINDS, Kind, orders, words};
use crate::tools::{Action, get, tools};
use llm_json_core::tools::{ToolChoice, Turn};
use llm_json_core::wire::Api;
use llm_json_core::{Extractor, Request};
use serde_json::{Value, json};

fn body(api: &Api, agent: Extractor<Turn<Action>>) -> Value {
    let mut body = Value::Null;
    let _ = agent.max_retries(0).run("Help.", |request: &Request| {
        body = api.body(request).unwrap();
        "Done."
    });
    body
}

#[test]
fn each_api_is_told_in_its_own_words() {
    let openai = json!([null, "none", "required", false]);
    let gemini = "/toolConfig/functionCallingConfig/mode";
    for (api, choice, single, expected) in [
        (Api::openai("m"), "/tool_choice", "/parallel_tool_calls", openai.clone()),
        (Api::openai("m").chat_api(), "/tool_choice", "/parallel_tool_calls", openai),
        (
            Api::anthropic("m"),
            "/tool_choice/type",
            "/tool_choice/disable_parallel_tool_use",
            json!([null, "none", "any", true]),
        ),
        (Api::gemini("m"), gemini, gemini, json!([null, "NONE", "ANY", null])),
    ] {
        let with = |choice| body(&api, tools().extractor().tool_choice(choice));
        let [auto, none, any] = [ToolChoice::Auto, ToolChoice::None, ToolChoice::Any].map(with);
        let one = body(&api, tools().extractor().one_call_at_a_time(true));
        assert_eq!(
            json!([
                auto.pointer(choice),
                none.pointer(choice),
                any.pointer(choice),
                one.pointer(single)
            ]),
            expected
        );
        assert_eq!(none["tools"], auto["tools"]);

        let named = with(ToolChoice::Named("escalate".to_owned()));
        assert_eq!(named["tools"], auto["tools"]);
        let choice = [&named["tool_choice"], &named["toolConfig"]].map(Value::to_string).concat();
        assert!(choice.contains("escalate"), "{choice}");

        // A server that only copies the API may ignore a choice that names a tool.
        let copy = api.clone().url("http://localhost:8080");
        let named = ToolChoice::Named("escalate".to_owned());
        let offered = body(&copy, tools().extractor().tool_choice(named))["tools"].to_string();
        assert!(offered.contains("escalate") && !offered.contains("get_order"));
    }
    let none = body(&Api::ollama("m"), tools().extractor().tool_choice(ToolChoice::None));
    assert!(none.get("tools").or(none.get("tool_choice")).is_none());
}

#[tokio::test]
async fn a_choice_holds_where_the_server_refuses_or_ignores_it() {
    for kind in KINDS {
        let host = Host::start(
            kind,
            [words("No need."), orders(&[r#"{"id":1}"#, r#"{"id":2}"#]), orders(&[r#"{"id":1}"#])],
        );
        let (agent, backend) = (
            tools().extractor().tool_choice(ToolChoice::Any).one_call_at_a_time(true),
            host.backend(),
        );
        let turn = agent.run_async("Help.", |request| backend.call(request)).await.unwrap().value;
        assert!(turn.calls.len() == 1 && turn.calls[0].value == get(1), "{kind:?}");
        assert_eq!(
            host.refusals().len(),
            usize::from(kind == Kind::Anthropic),
            "{kind:?} {:?}",
            host.refusals()
        );
    }
}
