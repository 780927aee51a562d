//! Added and removed rows, failed runs, and bad corrections among good ones.

use super::receipts::{self, line, named, right, with};
use super::*;
use llm_json_core::doubt::Reviewed;

fn applied(id: &str, decided: Value) -> Result<Option<Reviewed<Value>>, Error> {
    let record = named(id);
    decisions(&record, decided).apply_valid(&record, &receipts::extractor())
}

fn refused_paths<T>(reviewed: &Reviewed<T>) -> Vec<&str> {
    reviewed.refused.iter().map(|refused| &*refused.path).collect()
}

fn doubted_paths<T>(reviewed: &Reviewed<T>) -> Vec<&str> {
    reviewed.doubts.iter().map(|doubt| doubt.path()).collect()
}

#[test]
fn decisions_of_version_2_open_whole() {
    let stored = include_str!("../../fixtures/attempt-log-v3.jsonl");
    let record = AttemptLog::parse(stored).next().unwrap().unwrap();
    let decisions = Decisions::from_json(include_str!("../../fixtures/decisions-v2.json")).unwrap();
    let reviewed = decisions.apply(&record, &extractor()).unwrap().unwrap();
    let items = vec!["salt".to_owned(), "rice".to_owned()];
    assert_eq!(reviewed.value, Bill { shop: "OKAFOR".to_owned(), items, ..bill() });
    assert!(decisions.covers(&record) && !decisions.covers(&named("good")));
    assert!(reviewed.undecided.is_empty() && reviewed.labelled.is_some());
}

#[test]
fn an_index_means_the_item_as_it_was_shown() {
    let add = |before: usize, name: &str| json!({"list": "lines", "before": before, "value": line(name, 1, 1.0)});
    let decided = json!({
        "added": [add(3, "end"), add(0, "a"), add(1, "c"), add(0, "b")],
        "removed": ["lines[1]", "lines[0]"],
        "corrected": {"lines[2].name": "kept"},
    });
    let value = applied("short", decided).unwrap().unwrap().value;
    let names: Vec<&Value> =
        value["lines"].as_array().unwrap().iter().map(|line| &line["name"]).collect();
    assert_eq!(names, ["a", "b", "c", "kept", "end"]);
}

#[test]
fn a_doubt_follows_its_row_and_goes_with_it() {
    let reviewed = applied("extra", json!({"removed": ["lines[1]"]})).unwrap().unwrap();
    assert_eq!(reviewed.undecided, ["lines[4].unit_price"]);
    assert_eq!(doubted_paths(&reviewed), ["lines[3].unit_price"]);
    assert_eq!(reviewed.value["lines"][3]["unit_price"], 8.15);
}

#[test]
fn bad_changes_are_listed_and_doubted_and_the_others_are_made() {
    let decided = json!({
        "spot_checked": true,
        "corrected": {"total": -1, "shop": "Acme", "lines[9].name": "x", "lines[0].quantity": "many"},
        "added": [
            {"list": "lines", "before": 1, "value": {"name": "no price"}},
            {"list": "lines", "before": 5, "value": line("Jam", 1, 2.5)},
            {"list": "lines", "before": 6, "value": line("Nowhere", 1, 2.5)},
            {"list": "paid_by", "before": 0, "value": "x"},
        ],
        "removed": ["date"],
    });
    let record = named("cash");
    let (decisions, extractor) = (decisions(&record, decided), receipts::extractor());
    let reviewed = decisions.apply_valid(&record, &extractor).unwrap().unwrap();

    let mut wanted = with("shop", json!("Acme"));
    wanted["total"] = json!(100);
    wanted["lines"].as_array_mut().unwrap().push(line("Jam", 1, 2.5));
    assert_eq!(reviewed.value, wanted);
    let refused =
        ["lines[0].quantity", "lines[9].name", "total", "lines", "lines", "paid_by", "date"];
    assert_eq!(refused_paths(&reviewed), refused);
    assert!(refused.iter().all(|path| doubted_paths(&reviewed).contains(path)));
    assert!(reviewed.refused[2].to_string().contains("at least 0") && reviewed.labelled.is_none());
    assert!(decisions.apply(&record, &extractor).is_err());
}

#[test]
fn corrections_that_are_valid_only_together_survive_a_bad_one() {
    #[derive(Debug, PartialEq, Deserialize, LlmOutput)]
    #[llm(check = adds_up)]
    struct Sum {
        net: u32,
        #[llm(max = 9)]
        pages: u32,
        total: u32,
    }
    fn adds_up(sum: &Sum) -> Result<(), String> {
        if sum.total == sum.net + 1 { Ok(()) } else { Err("it does not add up".to_owned()) }
    }
    let extractor = Extractor::<Sum>::new();
    let task = Task::new("Read it.").with_source("4 1 5");
    let record = recorded(&extractor, task, |_| r#"{"net": 4, "pages": 1, "total": 5}"#);
    let decisions = decisions(&record, json!({"corrected": {"net": 7, "pages": 10, "total": 8}}));
    let reviewed = decisions.apply_valid(&record, &extractor).unwrap().unwrap();
    assert_eq!(reviewed.value, Sum { net: 7, pages: 1, total: 8 });
    assert_eq!(refused_paths(&reviewed), ["pages"]);
}

#[test]
fn a_failed_run_is_filled_in_whole_or_left_out() {
    let filled = applied("torn", json!({"corrected": {"": right()}})).unwrap().unwrap();
    assert_eq!((filled.value, filled.doubts), (right(), Vec::new()));
    assert_eq!(applied("torn", json!({"accepted": [""]})), Ok(None));
    let error = applied("torn", json!({"corrected": {"": with("total", json!(-1))}})).unwrap_err();
    assert!(error.to_string().contains("at least 0"), "{error}");
}

#[test]
fn a_failed_run_leaves_the_page_once_its_task_succeeds() {
    let (report, extractor) = (Report::new(), receipts::extractor());
    let extractor = extractor.report_to(&report);
    let failures = |reply: &str| {
        let task = Task::new("Read it.").with_id("again").with_source(right().to_string());
        let _ = extractor.run(task, |_| reply);
        offered(&report).iter().map(|run| run["failure"].is_string()).collect::<Vec<_>>()
    };
    assert_eq!(failures("{\"lines\": 7}"), [true]);
    assert_eq!(failures(&right().to_string()), [false]);
}

#[test]
fn a_missing_row_is_offered_once_and_at_its_place() {
    let run = &offered(&report_of([&named("short")]))[0];
    let list = run["fields"].as_array().unwrap().iter().find(|field| field["path"] == "lines");
    let missing = list.unwrap()["doubt"]["missing"].as_array().unwrap();
    let rows: Vec<_> =
        missing.iter().map(|row| json!([row["before"], row["text"], row["from"]])).collect();
    let wanted =
        [json!([1, "Basmati rice   7    3.25", "b"]), json!([2, "Olive oil      5    8.75", null])];
    assert_eq!(rows, wanted);
}
