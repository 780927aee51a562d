//! From a work folder to the page, corrected results, a report and a calibration.

use crate::support::*;
use serde::Deserialize;
use serde_json::{Value, json};

/// A work folder `w` of four bills, with its page. The bills and the server are gone.
fn reviewed() -> Desk {
    let (desk, server) = (Desk::new(), Server::of_bills());
    for (name, seller, total) in
        [("a", "Smudge", 1), ("b", "Smudge", 2), ("c", "Bolt", 3), ("d", "Mute", 4)]
    {
        desk.write(&format!("in/{name}"), bill(seller, total));
    }
    desk.extract(&server, "in --work w --out first.csv").ended(1);
    std::fs::remove_dir_all(desk.path("in")).unwrap();
    assert_eq!(desk.run("review w").ended(0).stdout.trim(), "w/review.html");
    desk
}

fn page_data(desk: &Desk) -> Value {
    let page = desk.read("w/review.html");
    let (_, data) = page.split_once(r#"type="application/json">"#).unwrap();
    Value::deserialize(&mut serde_json::Deserializer::from_str(data)).unwrap()
}

/// The file that the page saves for these decisions, which are by id.
fn decisions(desk: &Desk, by_id: Value) -> String {
    let mut runs = Vec::new();
    for run in page_data(desk)["runs"].as_array().unwrap() {
        if let Some(mut decided) = by_id.get(run["id"].as_str().unwrap()).cloned() {
            decided["run"] = run["key"].clone();
            runs.push(decided);
        }
    }
    json!({"version": 2, "runs": runs}).to_string()
}

#[test]
fn corrections_reach_the_spreadsheet_and_undecided_doubts_stay_in_it() {
    let desk = reviewed();
    assert_eq!(page_data(&desk)["schemas"].as_array().unwrap().len(), 1);
    let decided = json!({
        "in/a": {"corrected": {"seller": "Smudge"}},
        "in/d": {"corrected": {"": {"seller": "Mute", "total": 4}}},
    });
    desk.write("decisions.json", utf16(&decisions(&desk, decided)));
    let ran = desk.run("apply w decisions.json --out out.csv").ended(0);
    assert!(ran.stderr.contains("Still undecided: 1 doubt."), "{ran:?}");
    let expected = [
        ["id", "seller", "total", "doubts", "error"],
        ["in/a", "Smudge", "1", "", ""],
        ["in/b", "Sludge", "2", "seller: it is not in the source", ""],
        ["in/c", "Bolt", "3", "", ""],
        ["in/d", "Mute", "4", "", ""],
    ];
    assert_eq!(rows(&desk.read("out.csv")), expected);
}

#[test]
fn with_no_decision_the_results_are_those_of_extract() {
    let desk = reviewed();
    desk.write("decisions.json", decisions(&desk, json!({})));
    desk.run("apply w decisions.json --out out.csv").ended(1);
    assert_eq!(desk.read("out.csv"), desk.read("first.csv"));
}

#[test]
fn each_refused_correction_is_told_and_voids_no_other() {
    let desk = reviewed();
    let decided = json!({
        "in/a": {"corrected": {"seller": "Smudge", "total": "a lot"}},
        "in/d": {"corrected": {"": {"seller": "Mute"}}},
    });
    desk.write("decisions.json", decisions(&desk, decided));
    let ran = desk.run("apply w decisions.json").ended(1);
    let lines = ran.lines();
    assert_eq!(lines[0]["value"], json!({"seller": "Smudge", "total": 1}));
    assert_eq!(lines[0]["doubts"][0]["path"], "total");
    assert!(lines[3]["error"].is_string());
    for id in ["in/a: ", "in/d: "] {
        assert!(
            ran.stderr.lines().any(|line| line.starts_with(id) && line.contains("total")),
            "{ran:?}"
        );
    }
}

#[test]
fn decisions_hold_only_for_the_answers_that_they_were_made_on() {
    let (desk, server) = (Desk::new(), Server::of_bills());
    desk.write("in/a", bill("Smudge", 1));
    desk.write("in/b", bill("Smudge", 2));
    desk.extract(&server, "in --work w").ended(0);
    desk.run("review w").ended(0);
    let mend = json!({"corrected": {"seller": "Smudge"}});
    desk.write("decisions.json", decisions(&desk, json!({"in/a": mend, "in/b": mend})));

    desk.write("in/b", bill("Smudge", 20));
    desk.extract(&server, "in --work w").ended(0);
    desk.run("review w").ended(0);
    assert_eq!(page_data(&desk)["runs"].as_array().unwrap().len(), 2);
    let ran = desk.run("apply w decisions.json").ended(1);
    assert_eq!(ran.each("/value/seller"), json!(["Smudge", "Sludge"]));
    assert!(ran.stderr.contains("decisions on 1 document were not applied"), "{ran:?}");

    // The run that counts is then not the last in the log.
    desk.write("in/b", bill("Smudge", 2));
    desk.extract(&server, "in --work w").ended(0);
    let ran = desk.run("apply w decisions.json").ended(0);
    assert_eq!(ran.each("/value/total"), json!([1, 2]));
}

#[test]
fn a_wrong_file_or_folder_is_one_line_and_changes_nothing() {
    let desk = reviewed();
    desk.write("out.csv", "earlier");
    desk.write("none.json", decisions(&desk, json!({})));
    let mut other: Value = decisions(&desk, json!({"in/a": {}})).parse().unwrap();
    let key = other["runs"][0]["run"].as_str().unwrap();
    other["runs"][0]["run"] = "0".repeat(key.len()).into();
    desk.write("other.json", other.to_string());
    desk.write("later/llm-json-results.jsonl", "{\"version\": 99}\n");
    let calls = [
        ("apply w absent.json --out out.csv", "absent.json"),
        ("apply w first.csv --out out.csv", "not a file of decisions"),
        ("apply w other.json --out out.csv", "other results"),
        ("apply w none.json --out none.json", "overwrite"),
        ("apply w none.json --out w/log.jsonl", "overwrite"),
        ("apply later none.json --out out.csv", "version 99"),
        ("review nowhere --out out.csv", "extract --work"),
        ("report first.csv --out out.csv", "holds no runs"),
        ("calibrate w none.json", "no finished spot check"),
    ];
    for (call, cause) in calls {
        desk.run(call).refused_for(cause);
    }
    desk.write("w/log.jsonl", "");
    desk.run("apply w none.json --out out.csv").refused_for("has lost the run");
    assert_eq!(desk.read("out.csv"), "earlier");
}

#[test]
fn a_work_folder_of_version_1_still_opens() {
    let desk = Desk::new();
    desk.write("w/log.jsonl", include_str!("../fixtures/work-v1/log.jsonl"));
    desk.write(
        "w/llm-json-results.jsonl",
        include_str!("../fixtures/work-v1/llm-json-results.jsonl"),
    );
    desk.write("decisions.json", include_str!("../fixtures/work-v1/decisions.json"));
    desk.run("review w").ended(0);
    let ran = desk.run("apply w decisions.json").ended(1);
    assert_eq!(ran.each("/id"), json!(["in/a.txt", "in/b.txt", "in/c.txt", "in/d.txt"]));
    assert_eq!(ran.each("/value/seller"), json!(["Smudge", "Sludge", null, null]));
    assert_eq!(ran.each("/doubts/0/path"), json!([null, "seller", null, null]));

    // Were the label to change, every user would pay for their documents again.
    desk.write("a.txt", bill("Acme", 1));
    desk.extract(&Server::of_bills(), "a.txt --work new").ended(0);
    let header = |folder| {
        desk.read(&format!("{folder}/llm-json-results.jsonl"))
            .lines()
            .next()
            .unwrap()
            .parse::<Value>()
    };
    assert_eq!(header("new").unwrap()["label"], header("w").unwrap()["label"]);
}

fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_report_counts_the_runs_of_a_folder_or_a_log() {
    let desk = reviewed();
    let ran = desk.run("report w --out report.html").ended(0);
    assert!(words(&ran.stdout).contains("runs 4"), "{ran:?}");
    assert_eq!(desk.run("report w/log.jsonl").stdout, ran.stdout);
    assert!(desk.read("report.html").starts_with("<!doctype html>"));
}

#[test]
fn spot_checks_give_a_calibration() {
    let desk = reviewed();
    let decided = json!({
        "in/a": {"spot_checked": true, "corrected": {"seller": "Smudge"}, "accepted": ["total"]},
        "in/c": {"spot_checked": true, "accepted": ["seller", "total"]},
    });
    desk.write("decisions.json", decisions(&desk, decided));
    let ran = desk.run("calibrate w decisions.json --save saved.json").ended(0);
    for row in ["none 4 100.0% 25.0%", "not_in_source 4 75.0% 0.0%"] {
        assert!(words(&ran.stdout).contains(row), "{ran:?}");
    }
    assert!(llm_json_core::doubt::Calibration::from_json(&desk.read("saved.json")).is_ok());
}

#[test]
fn of_recorded_models_the_first_answers_and_a_document_shares_its_source() {
    let line = |gold: u8, replies: Value, source: &str| {
        let schema = json!({"type": "integer"});
        json!({"id": "", "task": "?", "schema": schema, "document": "d", "gold": gold, "replies": replies, "source": source}).to_string()
    };
    let lines = [
        line(4, json!({"z": "4", "a": "4"}), ""),
        line(7, json!({"z": "4", "a": "7"}), "4 or 7"),
        line(7, json!({"z": "9", "a": "9"}), ""),
        line(7, json!({"z": "7"}), ""),
    ];
    let desk = Desk::new();
    desk.write("trials.jsonl", utf16(&lines.join("\r\n\r\n")));
    let printed = words(&desk.run("calibrate trials.jsonl").ended(0).stdout);
    for row in ["none 4 100.0% 50.0%", "not_in_source 4 75.0% 33.3%", "all_doubts 4 25.0% 0.0%"] {
        assert!(printed.contains(row), "{row} is not in {printed}");
    }
    desk.run("calibrate trials.jsonl --models b")
        .refused_for(r#"no reply from "b", only from ["z", "a"]"#);
}
