//! Lowering a schema for a provider, and converting its reply back.

#![allow(dead_code)]

use crate::properties::for_each_seed;
use crate::support::{BAD, Ticket, issues, random, schema};
use llm_json_core::model::Constraint;
use llm_json_core::prompts::Dialect::{self, Anthropic, Gemini, LlamaCpp, OpenAi};
use llm_json_core::read::Code;
use llm_json_core::{LlmOutput, Reply};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

fn under(dialect: Dialect, text: impl ToString) -> Reply {
    Reply::new(text.to_string()).with_constraint(Constraint::Schema(dialect))
}

/// Each schema within `schema`, itself included.
fn parts(schema: &Value) -> Vec<&Value> {
    let named = ["properties", "$defs"]
        .iter()
        .filter_map(|key| schema[key].as_object())
        .flat_map(|map| map.values());
    let listed = ["anyOf", "prefixItems"].iter().filter_map(|key| schema[key].as_array()).flatten();
    let single = ["items", "additionalProperties"]
        .iter()
        .map(|key| &schema[key])
        .filter(|part| part.is_object());
    named.chain(listed).chain(single).flat_map(parts).chain([schema]).collect()
}

#[test]
fn a_lowered_schema_keeps_to_its_providers_keywords() {
    let common = "type description enum properties required additionalProperties items anyOf $ref $defs format minItems";
    for_each_seed(|rng| {
        let schema = schema(&random::schema(rng, 3));
        for (dialect, more) in [
            (OpenAi, "pattern minimum maximum exclusiveMinimum multipleOf maxItems"),
            (Anthropic, "pattern"),
            (Gemini, "prefixItems maxItems minimum maximum propertyOrdering"),
            (LlamaCpp, "pattern minimum maximum minLength maxLength maxItems"),
        ] {
            let lowered = schema.lower(dialect).unwrap().to_value();
            let closed = matches!(dialect, OpenAi | Anthropic);
            assert!(!closed || lowered["type"] == "object");
            for part in parts(&lowered) {
                let allowed =
                    |key: &String| common.split(' ').chain(more.split(' ')).any(|word| word == key);
                assert!(part.as_object().unwrap().keys().all(allowed), "{dialect:?}: {part}");
                if closed && part["type"] == "object" {
                    assert_eq!(part["additionalProperties"], false);
                    let all = part["properties"].as_object().unwrap().len()
                        == part["required"].as_array().unwrap().len();
                    assert!(all || dialect == Anthropic, "{part}");
                }
            }
        }
    });
}

#[test]
fn a_refused_rule_moves_into_the_description_and_is_still_enforced() {
    let lowered = Ticket::schema().lower(Anthropic).unwrap();
    let priority = json!({"type": "integer", "description": "1 to 5"});
    assert_eq!(lowered.to_value()["properties"]["priority"], priority);
    assert!(
        ["category", "summary", "priority"].map(|key| lowered.to_string().find(key)).is_sorted()
    );
    assert_eq!(
        issues(&Ticket::from_reply(under(Anthropic, BAD)).unwrap_err()),
        [("priority", Code::OutOfRange)]
    );
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
pub struct Awkward {
    scores: BTreeMap<u8, bool>,
    pair: (String, u8),
    #[serde(default)]
    retries: u8,
    note: Option<String>,
    extra: Value,
    #[serde(flatten)]
    rest: BTreeMap<String, String>,
}

#[test]
fn what_a_provider_cannot_express_is_converted_back_with_no_repair() {
    let plain =
        json!([{"scores": {"1": true}, "pair": ["a", 2], "extra": {"k": [1]}, "more": "x"}]);
    let encoded = |retries: Option<Value>| {
        let mut item = json!({
            "scores": [{"key": "1", "value": true}], "pair": {"0": "a", "1": 2}, "note": null, "extra": "{\"k\": [1]}",
            "additional_entries": [{"key": "more", "value": "x"}],
        });
        item.as_object_mut().unwrap().extend(retries.map(|value| ("retries".to_owned(), value)));
        json!({"value": [item]})
    };
    let mut tuples_as_objects = plain.clone();
    tuples_as_objects[0]["pair"] = json!({"0": "a", "1": 2});
    let expected = Vec::<Awkward>::deserialize(&plain).unwrap();
    for (dialect, reply) in [
        (OpenAi, encoded(Some(Value::Null))),
        (Anthropic, encoded(None)),
        (Gemini, plain),
        (LlamaCpp, tuples_as_objects),
    ] {
        let lowered = Vec::<Awkward>::schema().lower(dialect).unwrap().to_value();
        assert!(jsonschema::is_valid(&lowered, &reply), "{lowered}");
        let parsed = Vec::<Awkward>::from_reply(under(dialect, &reply)).unwrap();
        assert_eq!((&parsed.value, parsed.repairs), (&expected, vec![]));

        let mut reader = Vec::<Awkward>::decoder()
            .stream()
            .constraint(Constraint::Schema(dialect))
            .with_events();
        assert!(
            reply.to_string().bytes().try_for_each(|byte| reader.push_bytes(&[byte])).is_continue()
        );
        assert_eq!(reader.finish(None).unwrap().value, expected);
    }
    let twice = json!({"value": [{"key": "a", "value": 1}, {"key": "a", "value": 2}]});
    assert!(BTreeMap::<String, u8>::from_reply(under(OpenAi, twice)).is_err());
}

#[test]
fn what_cannot_be_done_is_a_clear_error() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct Folder {
        folders: Vec<Folder>,
    }
    let error = Folder::schema().lower(Anthropic).unwrap_err().to_string();
    assert!(error.contains("no recursive type") && error.contains("Folder"), "{error}");
    assert!(
        [OpenAi, Gemini, LlamaCpp].iter().all(|&dialect| Folder::schema().lower(dialect).is_ok())
    );
    let leaf = Folder::from_reply(under(Gemini, r#"{"folders": [{}]}"#)).unwrap().value.folders;
    assert_eq!(leaf, [Folder { folders: vec![] }]);

    let large = schema(&json!({"enum": (0..1001).map(|n| n.to_string()).collect::<Vec<_>>()}));
    let error = large.lower(OpenAi).unwrap_err().to_string();
    assert_eq!(error, "OpenAI takes at most 1000 enum values, and this schema needs 1001");
}
