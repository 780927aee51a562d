//! A conversation that is stored, and read again.

use llm_json_core::history::History;
use llm_json_core::model::{Attachment, Message, Role, ToolCall};
use serde_json::{Value, json};

/// Written by the first release that had a history, and never to be rewritten.
const VERSION_1: &str = include_str!("../fixtures/history-v1.json");

#[test]
fn version_1_opens_whole() {
    let history: History = serde_json::from_str(VERSION_1).unwrap();
    let roles: Vec<Role> = history.iter().map(|message| message.role).collect();
    assert_eq!(roles, [Role::User, Role::Assistant, Role::Tool, Role::Assistant, Role::Tool]);
    assert_eq!(
        history[0].attachments,
        [
            Attachment::bytes("image/png", b"\x89PNG"),
            Attachment::url("application/pdf", "https://example.com/bill.pdf")
        ]
    );
    assert_eq!(history[1].tool_calls, [ToolCall::new("toolu_1", "get_order", r#"{"id":7}"#)]);
    assert_eq!(history[2], Message::tool_error("toolu_1", "No such order."));
    assert_eq!(history[3].tool_calls[0].signature.as_deref(), Some("GEMINI"));
    assert_eq!(json!(history)["messages"], VERSION_1.parse::<Value>().unwrap()["messages"]);
}

/// The digests that name a maker and bind its thinking must not change either.
#[cfg(feature = "wire")]
#[test]
fn version_1_gives_each_provider_its_own_state_back() {
    use llm_json_core::wire::Api;
    use llm_json_core::{Request, Task};

    let history: History = serde_json::from_str(VERSION_1).unwrap();
    let mut states = Vec::new();
    let model = |request: &Request| {
        for api in [Api::anthropic("m"), Api::gemini("m"), Api::openai("m")] {
            let body = api.body(request).unwrap().to_string();
            states.push(["CLAUDE", "GEMINI"].map(|signature| body.contains(signature)));
        }
        "Done."
    };
    crate::tools::tools().extractor().run(Task::from_history(history), model).unwrap();
    assert_eq!(states, [[true, false], [false, true], [false, false]]);
}

#[test]
fn any_bytes_and_words_come_back_as_they_were() {
    let file = Attachment::bytes("application/pdf", (0..=255).collect::<Vec<u8>>());
    let said = Message::user("\r\n\0 “é” ")
        .with_attachment(file)
        .with_attachment(Attachment::bytes("image/png", []));
    for history in [History::new(), vec![said, Message::assistant("")].into()] {
        let stored = serde_json::to_string_pretty(&history).unwrap().replace('\n', "\r\n");
        assert_eq!(serde_json::from_str::<History>(&stored).unwrap(), history);
    }
}

#[test]
fn what_is_no_history_of_ours_is_refused_with_the_cause() {
    let file = json!({"media_type": "image/png", "size": 3, "base64": "?"});
    for (stored, cause) in [
        (json!({"version": 2, "messages": []}), "version 2"),
        (json!([Message::user("Hello.")]), "no version"),
        (json!({"version": 1, "messages": [{"role": "user"}]}), "content"),
        (
            json!({"version": 1, "messages": [{"role": "user", "content": "", "attachments": [file]}]}),
            "messages[0].attachments[0]",
        ),
    ] {
        let error = serde_json::from_value::<History>(stored).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_attachment_that_has_lost_its_content_is_no_empty_file() {
    for file in [
        json!({"media_type": "image/png", "size": 3}),
        json!({"media_type": "image/png", "size": 6, "base64": "UE5H"}),
        json!({"media_type": "image/png", "size": null}),
    ] {
        let said = json!({"role": "user", "content": "", "attachments": [file]});
        let stored = json!({"version": 1, "messages": [said]});
        let error = serde_json::from_value::<History>(stored).unwrap_err().to_string();
        assert!(error.contains("messages[0].attachments[0]"), "{error}");
    }
    let from_log = serde_json::from_value(json!({"media_type": "image/png", "size": 3})).unwrap();
    let history = History::from(vec![Message::user("").with_attachment(from_log)]);
    assert!(serde_json::to_string(&history).is_err());
}
