//! The table of replies in `tests/cases`, each with its right outcome.

use crate::support::{decoder, random};
use llm_json_core::Reply;
use llm_json_core::model::Finish;
use llm_json_core::read::{Decoder, Mode, RepairKind};
use llm_json_core::streaming::StreamReader;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    pub schema: Value,
    reply: String,
    finish: Option<Finish>,
    expect: Value,
}

pub fn cases() -> impl Iterator<Item = (Case, Reply, Decoder<Value>)> {
    let files = [
        include_str!("../cases/written.jsonl"),
        include_str!("../cases/recorded.jsonl"),
        include_str!("../cases/awkward.jsonl"),
        include_str!("../cases/faults.jsonl"),
        include_str!("../cases/guesses.jsonl"),
        include_str!("../cases/variants.jsonl"),
        include_str!("../cases/suspects.jsonl"),
        include_str!("../cases/suspect_variants.jsonl"),
    ];
    files.into_iter().flat_map(str::lines).map(|line| {
        let case: Case = serde_json::from_str(line).unwrap();
        let mut reply = Reply::new(&case.reply);
        reply.finish = case.finish;
        let decoder = decoder(case.schema.clone());
        (case, reply, decoder)
    })
}

/// `value` as a typed caller sees it: null and undeclared keys are absent, and `1` is `1.0`.
pub fn comparable(value: &Value, schema: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let fields = &schema["properties"];
            let seen = members.iter().filter(|(key, value)| {
                !value.is_null() && (fields.is_null() || fields.get(key).is_some())
            });
            seen.map(|(key, value)| (key, comparable(value, &fields[key]))).collect()
        }
        Value::Array(items) => {
            items.iter().map(|item| comparable(item, &schema["items"])).collect()
        }
        Value::Number(number) => number.to_string().trim_end_matches(".0").parse().unwrap(),
        _ => value.clone(),
    }
}

#[test]
fn each_reply_has_its_right_outcome() {
    let mut failures = Vec::new();
    for (Case { id, expect, schema, .. }, reply, decoder) in cases() {
        let result = decoder.decode(&reply);
        let is_right = match (&result, expect.get("value")) {
            (Ok(parsed), Some(value)) => {
                comparable(&parsed.value, &schema) == comparable(value, &schema)
                    && (expect["untouched"] != true || parsed.repairs.is_empty())
            }
            (Ok(_), None) => false,
            (Err(_), Some(_)) => expect["may_reject"] == true,
            (Err(rejection), None) => {
                expect["reject"] == "any" || expect["reject"] == rejection.layer().as_str()
            }
        };
        if !is_right {
            let got = result
                .map_or_else(|rejection| rejection.to_string(), |parsed| parsed.value.to_string());
            failures.push(format!("{id}: {:?}\nexpected {expect}\ngot {got}", reply.text));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn a_reply_with_no_repairs_is_one_that_strict_mode_accepts() {
    for (case, reply, decoder) in cases() {
        let is_clean = decoder.decode(&reply).is_ok_and(|parsed| parsed.repairs.is_empty());
        let is_strict = decoder.mode(Mode::Strict).decode(&reply).is_ok();
        assert!(!is_clean || is_strict, "{}", case.id);
    }
}

#[test]
fn salvage_changes_nothing_that_safe_mode_reads_and_marks_the_rest() {
    for (case, reply, decoder) in cases() {
        match (decoder.decode(&reply), decoder.mode(Mode::Salvage).decode(&reply)) {
            (Ok(safe), salvaged) => assert_eq!(Ok(safe), salvaged, "{}", case.id),
            (Err(_), Ok(salvaged)) => {
                assert!(salvaged.repairs.iter().any(|repair| repair.is_lossy()), "{}", case.id)
            }
            (Err(_), Err(_)) => {}
        }
    }
}

fn feed(
    mut reader: StreamReader<Value>,
    text: &str,
    rng: &mut fastrand::Rng,
) -> StreamReader<Value> {
    let (mut rest, longest) = (text.as_bytes(), random::pick(rng, &[1, 3, 16, 200]));
    while !rest.is_empty() {
        let (chunk, later) = rest.split_at(rng.usize(1..=longest).min(rest.len()));
        let _ = reader.push_bytes(chunk);
        rest = later;
    }
    reader
}

#[test]
fn with_abort_off_any_chunking_gives_the_result_of_the_whole() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (case, reply, decoder) in cases() {
        for mode in [Mode::Safe, Mode::Safe, Mode::Safe, Mode::Strict, Mode::Salvage] {
            let decoder = decoder.clone().mode(mode);
            let reader = decoder.stream().early_abort(false);
            let reader = if rng.bool() { reader.with_events() } else { reader };
            let streamed = feed(reader, &reply.text, &mut rng).finish(reply.finish);
            assert_eq!(streamed, decoder.decode(&reply), "{}", case.id);
        }
    }
}

#[test]
fn with_abort_on_only_a_failed_draft_costs_an_accepted_reply() {
    let mut rng = fastrand::Rng::with_seed(2);
    for (case, reply, decoder) in cases().chain(cases()) {
        let reader = if rng.bool() { decoder.stream().with_events() } else { decoder.stream() };
        let (reader, whole) = (feed(reader, &reply.text, &mut rng), decoder.decode(&reply));
        if !reader.is_aborted() {
            assert_eq!(reader.finish(reply.finish), whole, "{}", case.id);
            continue;
        }
        let fault = reader.finish(reply.finish).unwrap_err().issues()[0].span().unwrap();
        // The fault must lie in text that the whole reading passed over.
        let is_passed_over = |parsed: llm_json_core::read::Parsed<Value>| {
            let mut around =
                parsed.repairs.iter().filter(|repair| repair.kind() == RepairKind::SurroundingText);
            around.any(|repair| repair.span().contains(&fault.start))
        };
        assert!(whole.ok().is_none_or(is_passed_over), "{}", case.id);
    }
}
