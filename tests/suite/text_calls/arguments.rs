//! Which of the things that stand in a call are its arguments, and of what type.

use super::{read, toolbox, tools};
use llm_json_core::Reply;
use llm_json_core::model::Finish;
use serde_json::{Value, json};

/// Asserts that each reply is one call to `note` with these arguments. The tool's own have the names
/// that envelopes use.
#[track_caller]
fn assert_notes(rows: &[(&str, Value)]) {
    let text = json!({"type": "string"});
    let fields = json!({"text": text, "type": text, "input": text, "index": {"type": "integer"}, "tag": {"type": ["string", "null"]}, "any": {}});
    let tools = toolbox([("note".to_owned(), json!({"type": "object", "properties": fields}))]);
    for (reply, arguments) in rows {
        assert_eq!(read(&tools, reply), Ok(json!([["note", arguments]])), "{reply}");
    }
}

#[test]
fn an_envelopes_labels_are_no_arguments_and_its_arguments_are_no_labels() {
    #[rustfmt::skip]
    assert_notes(&[
        (r#"{"name": "note", "text": "a", "type": "memo", "index": 2}"#, json!({"text": "a", "type": "memo", "index": 2})),
        (r#"{"name": "note", "text": "a", "type": "function", "id": "a1"}"#, json!({"text": "a"})),
        (r#"{"name": "note", "index": 0, "arguments": {"text": "a"}}"#, json!({"text": "a"})),
        (r#"{"name": "note", "type": "tool_use", "arguments": {}}"#, json!({})),
        (r#"{"name": "note", "input": "a"}"#, json!({"input": "a"})),
        (r#"{"name": "note", "text": "function"}"#, json!({"text": "function"})),
        (r#"{"name": "note", "arguments": null}"#, json!({})),
        (r#"note {"text": "say "hi" to note"}"#, json!({"text": "say \"hi\" to note"})),
    ]);
}

#[test]
fn a_value_in_tags_has_the_type_of_its_argument() {
    #[rustfmt::skip]
    assert_notes(&[
        ("<function=note><parameter=text>True</parameter></function>", json!({"text": "True"})),
        ("<function=note><parameter=tag>None</parameter></function>", json!({"tag": null})),
        ("<function=note><parameter=tag>a</parameter></function>", json!({"tag": "a"})),
        ("<function=note><parameter=text>a\n</parameter>", json!({"text": "a"})),
        ("<function=note><parameter=text><![CDATA[a]]> b</parameter></function>", json!({"text": "<![CDATA[a]]> b"})),
        ("<invoke name=\"note\"><parameter name=\"text\">a\n</invoke>", json!({"text": "a"})),
        (r#"<invoke name="note"><parameter name="any" string="false">7</parameter></invoke>"#, json!({"any": 7})),
        (r#"<invoke name="note"><parameter name="any" string="true">7</parameter></invoke>"#, json!({"any": "7"})),
    ]);
}

#[test]
fn a_document_with_a_tools_name_for_a_key_is_not_run() {
    for reply in [r#"{"list_files": null}"#, r#"{"list_files": ""}"#] {
        let calls = read(&tools(), reply).unwrap_or(json!([]));
        assert_eq!(calls, json!([]), "{reply}");
    }
}

#[test]
fn arguments_that_may_have_been_cut_short_are_not_run() {
    let (tools, open) = (tools(), r#"<tool_call>{"name": "get_order", "arguments": {"id": 7}"#);
    assert!(tools.read_text(open).is_err() && tools.read_text(r#"{"name": "get_or"#).is_err());
    assert_eq!(tools.read_text(format!("{open}</tool_call>")).unwrap().value.len(), 1);
    assert!(tools.read("list_files", Reply::new("").with_finish(Finish::Length)).is_err());
}
