//! Reviewed runs as few-shot examples.

use crate::review::recorded;
use llm_json_core::doubt::Decisions;
use llm_json_core::model::Message;
use llm_json_core::report::Report;
use llm_json_core::{Extractor, LlmOutput, Task};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Bill {
    #[llm(sourced)]
    shop: String,
    total: u32,
    tip: u32,
}

fn task() -> Task {
    Task::new("Read the bill.").with_source("Okafor\nTOTAL 120\nTIP 15")
}

/// What comes of a run whose total and tip are in doubt, once a person has `decided`.
fn example(task: Task, mut decided: Value) -> Option<(Task, Bill)> {
    let extractor = Extractor::<Bill>::new();
    let record = recorded(&extractor, task, |_| r#"{"shop": "Okafor", "total": 720, "tip": 75}"#);
    assert_eq!(record.doubts.len(), 2);
    let report = Report::new();
    report.add(&record);
    let page = report.to_html();
    let data = page.split_once(r#"type="application/json">"#).unwrap().1;
    let data: Value = data.split_once("</script>").unwrap().0.parse().unwrap();
    decided["run"] = data["runs"][0]["key"].clone();
    let decisions = Decisions::from_json(&json!({"version": 1, "runs": [decided]}).to_string());
    decisions.unwrap().example(&record, &extractor).unwrap()
}

#[test]
fn a_decided_run_is_shown_with_its_source_and_its_corrections() {
    let (shown, bill) = example(task(), json!({"corrected": {"total": 120, "tip": 15}})).unwrap();
    assert_eq!(shown, task());
    let extractor = Extractor::<Bill>::new().example(shown, &bill);
    let next = Task::new("Read the bill.").with_source("Lee 9 1");
    let done = extractor.run(next, |_| r#"{"shop": "Lee", "total": 9, "tip": 1}"#).unwrap();
    let prompt = &done.attempts[0].prompt;
    assert!(prompt.contains("TOTAL 120") && prompt.contains(r#""total":120"#), "{prompt}");
}

#[test]
fn a_run_that_is_undecided_wrong_or_unfit_is_no_example() {
    assert_eq!(example(task(), json!({"corrected": {"total": 120}})), None);
    let accepted = || json!({"accepted": ["total", "tip"]});
    assert!(example(task(), accepted()).is_some());
    assert_eq!(example(task().with_history([Message::user("Hello.")]), accepted()), None);

    let missed = || task().with_expected(&json!({"shop": "TOTAL", "total": 720, "tip": 75}));
    assert_eq!(example(missed(), accepted()), None);
    assert!(
        example(missed(), json!({"accepted": ["total", "tip"], "spot_checked": true})).is_some()
    );

    let overruled = json!({"accepted": ["total", "tip"], "corrected": {"shop": "Mensah"}});
    assert_eq!(example(task(), overruled), None);
}
