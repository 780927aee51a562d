//! The derive, the reader and the loop give the same results with no feature.

#![cfg(test)]

use llm_json_core::run::ErrorKind;
use llm_json_core::{Extractor, LlmOutput, Schema, Status};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Rental {
    #[llm(format = "duration")]
    term: String,
    #[llm(max = 100)]
    price: f64,
    bikes_by_size: BTreeMap<u8, u8>,
}

#[test]
fn a_retry_mends_what_the_task_gives_and_nothing_else() {
    let replies =
        ["Sure! {term: 'P3D', price: null, bikes_by_size: {'26': 2},}", r#"{"price": 12.5}"#];
    let run =
        |task: &str| Extractor::<Rental>::new().run(task, |request| replies[request.attempt() - 1]);
    let done = run("Two bikes for 12.50.").unwrap();
    assert_eq!((done.value.price, done.status), (12.5, Status::Retried));
    assert_eq!(run("Two bikes.").unwrap_err().kind(), ErrorKind::Absent);
}

#[test]
fn durations_and_integer_keys_are_checked_with_no_regex() {
    let reply = r#"{"term": "3 days", "price": 1, "bikes_by_size": {"large": 2}}"#;
    let rejection = Rental::from_reply(reply).unwrap_err();
    let paths: Vec<&str> = rejection.issues().iter().map(|issue| issue.path()).collect();
    assert_eq!(paths, ["bikes_by_size.large", "term"]);
}

#[test]
fn a_keyword_whose_feature_is_off_names_that_feature() {
    for (schema, feature) in [
        (json!({"type": "string", "pattern": "^a"}), "`pattern`"),
        (json!({"type": "object", "patternProperties": {"^a": {}}}), "`pattern`"),
        (json!({"type": "string", "x-llm-sourced": true}), "`sources`"),
    ] {
        let error = Schema::from_json_schema(&schema).unwrap_err().to_string();
        assert!(error.contains(&format!("needs the {feature} feature")), "{error}");
    }
}

#[cfg(feature = "store")]
#[test]
fn every_version_of_the_log_opens_with_the_store_alone() {
    for version in 1..=4 {
        let path = format!("../fixtures/attempt-log-v{version}.jsonl");
        let lines = std::fs::read_to_string(&path).unwrap().lines().count();
        let records = llm_json_core::report::AttemptLog::read(&path).unwrap();
        assert_eq!(records.map(Result::unwrap).count(), lines, "{path}");
    }
}
