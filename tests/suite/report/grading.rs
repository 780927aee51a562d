//! Fields that are left out of grading.

use super::Buffer;
use crate::review::recorded;
use llm_json_core::doubt::Calibrator;
use llm_json_core::report::AttemptLog;
use llm_json_core::run::{ErrorKind, Record};
use llm_json_core::{Cited, Extractor, LlmOutput, Request, Task};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
struct Order {
    #[serde(rename = "in short")]
    summary: String,
    lines: Vec<Line>,
    #[serde(default)]
    extras: BTreeMap<String, Line>,
    gift: Option<Line>,
}

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
struct Line {
    qty: u8,
    note: String,
}

const FREE_TEXT: [&str; 4] = [r#"["in short"]"#, "lines[].note", "extras[].note", "gift.note"];

fn order(words: &str, quantities: &[u8]) -> Value {
    let line = |qty: &u8| json!({"qty": qty, "note": words});
    let lines: Vec<Value> = quantities.iter().map(line).collect();
    json!({"in short": words, "lines": lines, "extras": {"bag": line(&1)}})
}

fn graded(ungraded: &[&str], quantities: &[u8]) -> Record {
    let expected: Order = serde_json::from_value(order("ours", &[1, 2])).unwrap();
    let task = Task::new("Read it.").with_expected(&expected);
    let task = ungraded.iter().copied().fold(task, Task::with_ungraded);
    recorded(&Extractor::<Order>::new(), task, |_| order("theirs", quantities).to_string())
}

fn wrong(record: &Record) -> Vec<&str> {
    record.grades.iter().filter(|(_, is_right)| !**is_right).map(|(path, _)| &**path).collect()
}

#[test]
fn ungraded_fields_make_nothing_wrong_and_hide_nothing_else() {
    let record = graded(&FREE_TEXT, &[1, 2]);
    assert_eq!(record.grades.get(""), Some(&true));
    assert!(!record.grades.keys().any(|path| path.contains("note") || path.contains("short")));
    assert!(record.fine_tuning_line().unwrap().contains("theirs"));

    assert_eq!(wrong(&graded(&FREE_TEXT[1..], &[1, 2])), ["", r#"["in short"]"#]);
    assert_eq!(wrong(&graded(&FREE_TEXT, &[1, 3])), ["", "lines", "lines[].qty"]);
    assert_eq!(wrong(&graded(&FREE_TEXT, &[1, 2, 3])), ["", "lines"]);
    assert_eq!(wrong(&graded(&[FREE_TEXT[0], "lines", "extras.bag.note"], &[])), [""; 0]);
}

#[test]
fn a_calibration_from_a_log_counts_an_ungraded_field_as_neither_right_nor_wrong() {
    let log = Buffer::default();
    AttemptLog::new(log.clone()).write(&graded(&FREE_TEXT, &[1, 3])).unwrap();
    let records: Vec<Record> = AttemptLog::parse(&log.text()).map(Result::unwrap).collect();
    let calibration = Calibrator::new().calibrate(records).unwrap();
    assert_eq!((calibration.undoubted().fields, calibration.undoubted().wrong), (3, 1));
}

#[test]
fn a_path_that_names_no_field_ends_the_run_before_any_call() {
    let paths = ["summary", "lines.note", "lines[0].note", "lines[]", "lines[].nte", "gift[].note"];
    for path in paths.into_iter().chain(["", "lines[", "lines[].note.text", "extras[].nte"]) {
        let task = Task::new("Read it.").with_expected(&order("ours", &[1])).with_ungraded(path);
        let error = Extractor::<Order>::new().run(task, |_| "{}").unwrap_err();
        assert_eq!((error.kind(), error.attempts().len()), (ErrorKind::Setup, 0), "{path}");
        assert!(error.to_string().contains(&format!("{path:?} names no field")), "{error}");
    }
}

#[test]
fn another_quote_for_the_right_judgement_is_right() {
    let grade = |value: bool| {
        let task = Task::new("Paid?").with_source("Paid in cash.");
        let task = task.with_expected(&json!({"quote": "Paid", "value": true}));
        let model = |_: &Request| json!({"quote": "in cash", "value": value}).to_string();
        recorded(&Extractor::<Cited<bool>>::new(), task, model).grades[""]
    };
    assert_eq!((grade(true), grade(false)), (true, false));
}
