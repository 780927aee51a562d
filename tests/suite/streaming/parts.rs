//! A value is checked once as its parts arrive, and that stands for the check of the whole.

use super::describe;
use crate::properties::for_each_seed;
use crate::support::{decoder, issues, random};
use llm_json_core::read::Code;
use serde_json::{Value, json};
use std::cell::Cell;

fn events(schema: Value, reply: &str) -> Vec<String> {
    let mut reader = decoder(schema).stream().early_abort(false).with_events();
    assert!(reader.push(reply).is_continue());
    reader.take_events().into_iter().map(describe).collect()
}

#[test]
fn valid_json_with_a_fault_anywhere_reads_as_the_whole() {
    let (accepted, refused) = (Cell::new(0), Cell::new(0));
    for_each_seed(|rng| {
        let schema = random::object_schema(rng, 2);
        let value = random::value(rng, &schema);
        let decoder = decoder(schema);
        for reply in [value.to_string(), random::mutated(rng, value).to_string()] {
            let mut reader = decoder.stream().early_abort(false).with_events();
            for chunk in reply.as_bytes().chunks(rng.usize(1..20)) {
                assert!(reader.push_bytes(chunk).is_continue());
            }
            let whole = decoder.decode(&reply);
            assert_eq!(reader.finish(None), whole, "{reply}");
            let count = if whole.is_ok() { &accepted } else { &refused };
            count.set(count.get() + 1);
        }
    });
    assert!(accepted.get() >= 400 && refused.get() > 100, "{accepted:?} {refused:?}");
}

#[test]
fn well_shaped_json_that_may_be_no_answer_reads_as_the_whole() {
    let text = json!({"type": "string"});
    let fields = json!({"city": text, "note": text, "tags": {"type": "array", "items": text}});
    let decoder = decoder(json!({"type": "object", "properties": fields, "required": ["city"]}));
    for value in [
        json!({"city": "N/A"}),
        json!({"city": "city"}),
        json!({"city": "<string>"}),
        json!({"city": "Oslo, \"note\": \"cold\""}),
        json!({"city": "Oslo", "tags": ["none"]}),
        json!({"city": "Oslo", "tags": ["port", "... and 40 more"]}),
        json!({"city": "Oslo", "tags": vec!["port"; 40]}),
    ] {
        let reply = value.to_string();
        let mut reader = decoder.stream().early_abort(false).with_events();
        assert!(reader.push(&reply).is_continue());
        assert_eq!(reader.finish(None), decoder.decode(&reply), "{reply}");
    }
}

#[test]
fn what_came_while_nothing_was_watched_is_checked_at_the_end() {
    let decoder = decoder(json!({"type": "array", "items": {"type": "integer", "maximum": 9}}));
    let mut reader = decoder.stream();
    for (chunk, early_abort) in [("[1,", true), ("20,", false), ("3]", true)] {
        reader = reader.early_abort(early_abort);
        assert!(reader.push(chunk).is_continue());
    }
    assert_eq!(issues(&reader.finish(None).unwrap_err()), [("[1]", Code::OutOfRange)]);
}

#[test]
fn a_list_of_maps_is_shown_with_the_repairs_of_its_entries() {
    let shelves = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    let schema = json!({"properties": {"all": {"type": "array", "items": shelves}}});
    for second in ["2", "\"2\"", "2,", r#"2, "b": 2"#] {
        assert_eq!(
            events(schema.clone(), &format!(r#"{{"all": [{{"a": 1}}, {{"b": {second}}}]}}"#)),
            [
                "all[0].a = 1",
                r#"all[0] = {"a": 1}"#,
                "all[1].b = 2",
                r#"all[1] = {"b": 2}"#,
                r#"all = [{"a": 1}, {"b": 2}]"#,
            ],
            "{second}"
        );
    }
}

#[test]
fn a_part_has_its_path_and_value_at_any_length() {
    for (len, name) in (1..60).flat_map(|len| [(len, "é".repeat(len)), (len, " ".repeat(len))]) {
        let number = json!({"type": "integer"});
        let inner = json!({"properties": {&name: number}});
        let reply = format!(r#"{{"{name}": {{"{name}": {len}}}}}"#);
        let (outer, path) = if name.starts_with(' ') {
            (format!("[\"{name}\"]"), format!("[\"{name}\"][\"{name}\"]"))
        } else {
            (name.clone(), format!("{name}.{name}"))
        };
        assert_eq!(
            events(json!({"properties": {&name: inner}}), &reply),
            [format!("{path} = {len}"), format!(r#"{outer} = {{"{name}": {len}}}"#)]
        );
    }
}
