//! Replies that are valid as they stand, but may not mean what they say.

#![allow(dead_code)]

use crate::properties::for_each_seed;
use crate::support::{assert_issues, decoder, issues, random};
use llm_json_core::{Code, Decoder, LlmOutput, Mode, Schema, Status};
use serde::Deserialize;
use serde_json::{Value, json};
use std::cell::Cell;

#[derive(Debug, Deserialize, LlmOutput)]
struct Order {
    count: u32,
    lines: Vec<Line>,
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Line {
    text: String,
    #[llm(format = "email")]
    contact: Option<String>,
}

fn order(count: &str, line: &str) -> String {
    format!(r#"{{"count": {count}, "lines": [{{{line}}}]}}"#)
}

#[test]
fn each_kind_of_query_names_its_place() {
    for (reply, path) in [
        (order("1", r#""text": "x", "correo": "a@b.org""#), "lines[0].correo"),
        (order(r#"1, "correo": "a@b.org""#, r#""text": "x""#), "correo"),
        (order(r#"1, "final_count": 2"#, r#""text": "x""#), "final_count"),
        (order("1", r#""text": "$\nu$""#), "lines[0].text"),
        (order("1", r#""text": "C:\new""#), "lines[0].text"),
        (order("1", r#""text": "x</text><parameter name=\"contact\">a@b.org""#), "lines[0].text"),
        (order("2.000", r#""text": "x""#), "count"),
    ] {
        assert_issues::<Order>(&reply, &[(path, Code::Query)]);
    }
}

#[test]
fn a_query_is_listed_beside_faults() {
    let reply = order("-1", r#""text": "$\nu$""#);
    assert_issues::<Order>(&reply, &[("lines[0].text", Code::Query), ("count", Code::OutOfRange)]);
}

#[test]
fn what_could_fill_no_field_is_dropped_unasked() {
    let parsed = Order::from_reply(order("1", r#""text": "x", "remark": "$\nu$ is no address""#));
    assert_eq!(parsed.unwrap().status(), Status::Repaired);
}

#[test]
fn salvage_drops_a_queried_key_and_says_so() {
    let reply = order("1", r#""text": "x", "correo": "a@b.org""#);
    let parsed = Order::decoder().mode(Mode::Salvage).decode(reply).unwrap();
    assert_eq!(parsed.status(), Status::Salvaged);
}

#[test]
fn only_the_branch_that_was_taken_has_vacant_fields() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "do")]
    enum Act {
        Stop,
        Say { text: Option<String> },
    }
    assert!(Act::from_reply(r#"{"do": "Stop", "why": "tired"}"#).is_ok());
    assert_issues::<Act>(r#"{"do": "Say", "words": "hi"}"#, &[("words", Code::Query)]);
}

#[test]
fn a_key_that_serde_would_drop_is_queried_though_it_knows_aliases() {
    #[derive(Debug, Deserialize, schemars::JsonSchema)]
    struct Address {
        city: String,
        #[serde(alias = "zip")]
        postcode: Option<String>,
    }
    #[derive(Debug, Deserialize, schemars::JsonSchema)]
    struct Flat {
        #[serde(flatten)]
        address: Address,
    }
    let reply = r#"{"city": "Ely", "plz": "1011"}"#;
    assert_issues::<Address>(reply, &[("plz", Code::Query)]);
    assert_issues::<Flat>(reply, &[("plz", Code::Query)]);
}

#[test]
fn no_new_line_or_indent_of_valid_json_is_changed() {
    const PIECES: [&str; 16] = [
        "\n", "\n\t", "\n  \t", "mid", "abla", "eq", "e", "u", "heta", "ext{", "$", "$$", " ", "x",
        "\\", "C:",
    ];
    let (decoder, accepted) =
        (decoder(json!({"type": "array", "items": {"type": "string"}})), Cell::new(0));
    for_each_seed(|rng| {
        for _ in 0..10 {
            let value = json!([(0..rng.usize(..8))
                .map(|_| random::pick(rng, &PIECES))
                .collect::<String>()]);
            match decoder.decode(value.to_string()) {
                Ok(parsed) => {
                    assert_eq!(parsed.value, value);
                    accepted.set(accepted.get() + 1);
                }
                Err(rejection) => assert_eq!(issues(&rejection), [("[0]", Code::Query)]),
            }
        }
    });
    assert!(accepted.get() > 3400, "{}", accepted.get());
}

#[test]
fn a_valid_instance_of_a_lenient_schema_is_returned_untouched() {
    let schema = json!({"properties": {"name": {"type": "string"}, "email": {"type": "string"}, "size": {"type": "integer"}}});
    let decoder = Decoder::from_schema(Schema::lenient(&schema.to_string()).unwrap());
    for value in [
        json!({"Name": "Ann"}),
        json!({"name": "Ann", "emial": "a@b.c"}),
        json!({"result": {"name": "Ann"}}),
        json!({"name": "<string>"}),
        json!({"name": "$\nu$ \u{c}rac{1}{2}"}),
        json!({"name": "a\", \"email\": b"}),
        json!({"size": 2.0}),
        json!({"type": "object", "properties": {"name": "Ann"}}),
        json!([{"name": "Ann"}]),
        json!("{\"name\": \"Ann\"}"),
        json!(7),
    ] {
        let parsed = decoder.decode(value.to_string()).unwrap();
        assert_eq!((&parsed.value, parsed.status()), (&value, Status::Clean));
        assert_eq!(decoder.decode(format!("```json\n{value:#}\n```")).unwrap().value, value);
        let mut reader = decoder.stream();
        assert!(reader.push(&value.to_string()).is_continue());
        assert_eq!(reader.finish(None).unwrap().value, value);
    }
    assert_eq!(decoder.decode(r#"Sure: {"Name": "Ann"}"#).unwrap().value, json!({"Name": "Ann"}));
    assert_eq!(decoder.decode(r#"{"size": "2"}"#).unwrap().value, json!({"size": 2}));
}

#[test]
fn whatever_a_lenient_schema_allows_is_returned_untouched() {
    let valid = Cell::new(0);
    for_each_seed(|rng| {
        let schema = random::object_schema(rng, 2);
        let value = random::value(rng, &schema);
        let loose: Value = json!({"properties": schema["properties"]});
        let decoder = Decoder::from_schema(Schema::lenient(&loose.to_string()).unwrap());
        let oracle = jsonschema::validator_for(&loose).unwrap();
        for value in
            [random::mutated(rng, value.clone()), json!({"data": value}), random::any(rng, 2)]
        {
            if oracle.is_valid(&value) {
                assert_eq!(decoder.decode(value.to_string()).unwrap().value, value, "{loose}");
                valid.set(valid.get() + 1);
            }
        }
    });
    assert!(valid.get() > 600, "{}", valid.get());
}
