//! What is made of an update's record.

use super::places::{Row, row};
use super::*;
use llm_json_core::doubt::Decisions;
use llm_json_core::report::{AttemptLog, Report};
use llm_json_core::run::Record;

fn task() -> Task {
    Task::new("Update it.")
        .with_source("7 pins")
        .with_current(&[row("nut", 2, 8), row("pin", 3, 9)])
}

/// The logged record of a run that gets `reply`, and a person's decisions about it.
fn reviewed(reply: Value, mut decided: Value) -> (Record, Decisions) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log.jsonl");
    let extractor = Extractor::<Vec<Row>>::new().log_to(&AttemptLog::append_to(&path).unwrap());
    let _ = run(&extractor, task(), &[reply]);
    let report = Report::new();
    report.add_log(&path).unwrap();
    let page = report.to_html();
    let data = page.split_once(r#"type="application/json">"#).unwrap().1;
    let data: Value = data.split_once("</script>").unwrap().0.parse().unwrap();
    decided["run"] = data["runs"][0]["key"].clone();
    let decisions = json!({"version": 2, "runs": [decided]}).to_string();
    let record = AttemptLog::read(&path).unwrap().next().unwrap().unwrap();
    (record, Decisions::from_json(&decisions).unwrap())
}

#[test]
fn a_review_keeps_the_hidden_keys() {
    let applied = |reply, decided| {
        let (record, decisions) = reviewed(reply, decided);
        decisions.apply(&record, &Extractor::<Vec<Row>>::new()).unwrap().unwrap().value
    };
    let patch = || json!([replace("/1/qty", 70)]);
    assert_eq!(
        applied(patch(), json!({"accepted": ["[1].qty"]})),
        [row("nut", 2, 8), row("pin", 70, 9)]
    );
    let decided = json!({"corrected": {"[1].qty": "7", "[1].item": "peg"}, "removed": ["[0]"]});
    assert_eq!(applied(patch(), decided), [row("peg", 7, 9)]);
    let form = json!([{"item": "pin", "qty": 7}, {"item": "cog", "qty": 1}]);
    assert_eq!(
        applied(json!([replace("/1/qty", "many")]), json!({"corrected": {"": form}})),
        [row("pin", 7, 9), row("cog", 1, 0)]
    );
}

#[test]
fn an_update_teaches_no_model_to_reply_with_the_whole_value() {
    let extractor = Extractor::<Vec<Row>>::new();
    let decided = json!({"corrected": {"[1].qty": 7}});
    let (record, decisions) = reviewed(json!([replace("/1/qty", 70)]), decided);
    assert_eq!(record.fine_tuning_line(), None);
    assert!(decisions.example(&record, &extractor).unwrap().is_none());
    let taught = extractor.example(task(), &vec![row("pin", 7, 9)]);
    assert_eq!(run(&taught, task(), &[json!([])]).unwrap_err().kind(), ErrorKind::Setup);
}
