//! What real schemas write loosely, and browsers read all the same, respelt for a strict validator.

use super::annotations::{Holds, holds};
use jsonschema::Draft;
use llm_json_formats::Pattern;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;

const NOT_IN_URI: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'[')
    .add(b']')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Respells references such as `#/definitions/List<Tag>` and patterns such as `[\w-.]`.
pub(super) fn respell(schema: &mut Value) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), &mut *value) {
            ("$ref" | "$id" | "id", Value::String(uri)) => {
                *uri = utf8_percent_encode(uri, NOT_IN_URI).to_string()
            }
            ("pattern", Value::String(source)) => *source = pattern(source),
            ("patternProperties", Value::Object(members)) => {
                let respelt = members.iter().map(|(key, schema)| (pattern(key), schema.clone()));
                let respelt: serde_json::Map<String, Value> = respelt.collect();
                // Two spellings of one pattern must not become one key.
                if respelt.len() == members.len() {
                    *members = respelt;
                }
            }
            _ => {}
        }
        match (holds(keyword, Draft::Draft202012), value) {
            (Some(Holds::Schemas), Value::Array(schemas)) => {
                for schema in schemas {
                    respell(schema);
                }
            }
            (Some(Holds::Schemas), schema) => respell(schema),
            (Some(Holds::Named), Value::Object(schemas)) => {
                for schema in schemas.values_mut() {
                    respell(schema);
                }
            }
            _ => {}
        }
    }
}

fn pattern(source: &str) -> String {
    let portable = Pattern::ecma(source).ok().and_then(|pattern| pattern.portable());
    portable.unwrap_or_else(|| source.to_owned())
}
