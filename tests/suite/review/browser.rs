//! The page in a real browser, with `person.py` at the keys. `.ci/check-review-page` runs these.

use super::*;
use std::collections::BTreeMap;
use std::process::Command;

/// What the person saves after `scenario`, on a page of these runs.
fn decided(scenario: &str, records: &[Record]) -> Decisions {
    let (folder, report) = (tempfile::tempdir().unwrap(), Report::new());
    records.iter().for_each(|record| report.add(record));
    std::fs::write(folder.path().join("review.html"), report.to_html()).unwrap();
    std::fs::write(folder.path().join("hostile.json"), json!(HOSTILE).to_string()).unwrap();
    let status = Command::new(std::env::var("BROWSER_PYTHON").expect("BROWSER_PYTHON"))
        .args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/review/person.py"), scenario])
        .arg(folder.path())
        .status();
    assert!(status.unwrap().success());
    let saved = std::fs::read_to_string(folder.path().join("decisions.json")).unwrap();
    Decisions::from_json(&saved).unwrap()
}

#[test]
#[ignore = "needs a browser"]
fn decisions_are_made_at_the_keyboard_and_survive_a_reload() {
    let records = day_of_bills();
    let decisions = decided("keyboard", &records);
    for record in &records {
        let reviewed = decisions.apply(record, &extractor()).unwrap().unwrap();
        let id = record.id.as_deref().unwrap();
        let shop = if id == "shop" { "Ann's june sale" } else { "Okafor" };
        assert_eq!(reviewed.value, Bill { shop: shop.to_owned(), ..bill() }, "{id}");
        assert!(reviewed.undecided.is_empty(), "{id}");
        assert_eq!(reviewed.labelled.is_some(), id == "good", "{id}");
    }
}

#[test]
#[ignore = "needs a browser"]
fn hostile_text_stays_text() {
    let runs: Vec<_> = HOSTILE.iter().enumerate().map(|(n, text)| hostile_run(n, text)).collect();
    let records: Vec<Record> = runs.iter().map(|(_, record)| record.clone()).collect();
    let decisions = decided("hostile_text", &records);
    for ((extractor, record), text) in runs.iter().zip(HOSTILE) {
        let value = decisions.apply(record, extractor).unwrap().unwrap().value;
        assert_eq!(value, BTreeMap::from([(text.to_owned(), "found it".to_owned())]));
    }
}

#[test]
#[ignore = "needs a browser"]
fn long_numbers_and_odd_keys_come_back_exactly() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    struct Stock {
        count: u64,
        codes: BTreeMap<String, String>,
    }
    let long = "k".repeat(100);
    let stock = |count: u64, code: &str, note: &str| json!({"count": count, "codes": {"__proto__": code, &long: code, "note": note}});
    let extractor = Extractor::<Stock>::new();
    let reply = stock(9_007_199_254_740_993, "x", "old").to_string();
    let task = Task::new("Count.").with_source("x old");
    let records = [recorded(&extractor, task, |_| reply.clone())];
    let reviewed = decided("exact_values", &records).apply(&records[0], &extractor).unwrap();
    let right = serde_json::from_value(stock(9_007_199_254_740_995, "007", "new")).unwrap();
    assert_eq!(reviewed.unwrap().value, right);
}

#[test]
#[ignore = "needs a browser"]
fn ten_thousand_runs_can_be_reviewed() {
    let source = format!("{SOURCE}{}", "Goods sold are not returnable.\n".repeat(30));
    let (wrong, right) = (json!(Bill { total: 19.0, ..bill() }), json!(bill()));
    let first = run(&extractor(), Task::new("Read it.").with_source(source), &wrong, &right);
    let copy = |n: u32| {
        let mut record = first.clone();
        record.id = Some(n.to_string());
        record
    };
    let records: Vec<Record> = (0..10_000).map(copy).collect();
    let (decisions, extractor) = (decided("many_runs", &records), extractor());
    for record in &records {
        assert_eq!(decisions.apply(record, &extractor).unwrap().unwrap().value, bill());
    }
}
