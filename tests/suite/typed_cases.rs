//! The replies of `tests/cases`, read as derived types.

// Only the schemas and the JSON of these types are used.
#![allow(dead_code)]

use crate::cases::{cases, comparable};
use llm_json_core::LlmOutput;
use llm_json_core::read::{Decoder, RepairKind};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Serialize, Deserialize, LlmOutput)]
struct Person {
    name: String,
    age: i64,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Text {
    text: String,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Article {
    title: String,
    tags: Option<Vec<String>>,
    note: Option<String>,
    rank: Option<i64>,
    done: Option<bool>,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Request {
    category: Category,
    #[llm(min_len = 1)]
    summary: String,
}

#[derive(Serialize, Deserialize, LlmOutput)]
#[serde(rename_all = "lowercase")]
enum Category {
    Bug,
    Feature,
    Question,
}

#[derive(Serialize, Deserialize, LlmOutput)]
struct Price {
    price: f64,
}

/// Every reply, whatever it was written for, must read as `T` just as it does under `T`'s schema.
fn reads_as_its_schema_does<T: LlmOutput + Serialize>() {
    let schema = T::schema().to_json_schema();
    let untyped = Decoder::from_schema(schema.to_string().parse().unwrap());
    let (schema, mut accepted) = (schema.to_value(), 0);
    for (case, reply, _) in cases() {
        let parsed = T::from_reply(&reply).ok();
        // A type knows its own name, which may be the key of a wrapper.
        if parsed.iter().flat_map(|one| &one.repairs).any(|one| one.kind() == RepairKind::Wrapper) {
            continue;
        }
        let typed = parsed.map(|parsed| comparable(&json!(parsed.value), &schema));
        accepted += usize::from(typed.is_some());
        let expected = untyped.decode(&reply).ok().map(|parsed| comparable(&parsed.value, &schema));
        assert_eq!(typed, expected, "{}", case.id);
    }
    assert!(accepted > 0);
}

#[test]
fn a_derived_type_reads_each_reply_as_its_schema_does() {
    reads_as_its_schema_does::<Person>();
    reads_as_its_schema_does::<Vec<Person>>();
    reads_as_its_schema_does::<Text>();
    reads_as_its_schema_does::<Article>();
    reads_as_its_schema_does::<Request>();
    reads_as_its_schema_does::<Price>();
    reads_as_its_schema_does::<Vec<String>>();
}
