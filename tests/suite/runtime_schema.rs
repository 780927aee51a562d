//! Schemas built from JSON Schema at run time.

use crate::support::{decoder, issues};
use llm_json_core::prompts::Wording;
use llm_json_core::read::Code;
use llm_json_core::{Extractor, Schema};
use serde_json::json;

#[test]
fn what_cannot_be_enforced_is_an_error_at_any_depth() {
    for (schema, message) in [
        (json!({"if": {}}), r#"the keyword "if" cannot be enforced"#),
        (json!({"items": {"contains": {}}}), "(at items.contains)"),
        (json!({"properties": {"a": {"minlength": 1}}}), r#"did you mean "minLength"?"#),
        (json!({"anyOf": [{"format": "color"}]}), r#"the format "color" cannot be enforced"#),
        (json!({"pattern": "(a"}), "the pattern cannot be enforced"),
        (json!({"minimum": "1"}), "expected a number"),
        (json!({"type": "text"}), "expected JSON Schema type names"),
        (json!({"$ref": "other.json"}), "is not a JSON pointer"),
        (json!({"$ref": "#"}), "refers to itself"),
        (json!({"anyOf": [{"$ref": "#"}, {"type": "null"}]}), "refers to itself"),
        (json!([]), "expected a schema"),
    ] {
        let error = Schema::from_json_schema(&schema).unwrap_err().to_string();
        assert!(error.contains(message), "{schema}: {error}");
    }
}

#[test]
fn references_and_combinations_are_enforced() {
    let order = decoder(json!({
        "$defs": {"count": {"type": "integer", "minimum": 1}},
        "allOf": [
            {"properties": {"qty": {"$ref": "#/$defs/count", "maximum": 9}}, "required": ["qty"]},
            {"properties": {"code": {"oneOf": [{"type": "integer"}, {"type": "number", "minimum": 5}]}}},
        ],
    }));
    assert_eq!(order.decode("{qty: '3', code: 1}").unwrap().value, json!({"qty": 3, "code": 1}));
    let rejection = order.decode(r#"{"qty": 10, "code": 7}"#).unwrap_err();
    assert_eq!(issues(&rejection), [("qty", Code::OutOfRange), ("code", Code::NotUnique)]);
}

#[test]
fn text_keeps_its_order_however_it_was_saved() {
    let text = "\u{feff}{\r\n\"properties\": {\"z\": {\"type\": \"string\"},\r\n\r\n\"a\": {\"type\": \"string\"}}, \"required\": [\"a\", \"z\"]}\r\n";
    let schema: Schema = text.parse().unwrap();
    assert_eq!(schema.text(Wording::Compact), r#"{"z":<string>,"a":<string>}"#);
    let done = Extractor::from_schema(schema).run("Fill it.", |_| "{z: 1, a: b}").unwrap();
    assert_eq!(done.value, json!({"z": "1", "a": "b"}));
}
