//! Examples that are tasks, and the first request with no model.

use llm_json_core::model::Message;
use llm_json_core::report::Report;
use llm_json_core::run::ErrorKind;
use llm_json_core::{Extractor, LlmOutput, Request, Task};
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
struct Bill {
    #[llm(sourced)]
    total: u32,
}

fn task(source: &str) -> Task {
    Task::new("Read the bill.").with_source(source)
}

#[test]
fn an_example_s_source_is_shown_and_is_no_evidence() {
    let extractor = Extractor::<Bill>::new().example(task("Total 17"), &Bill { total: 17 });
    let prompt = extractor.first_request(task("Total 40")).unwrap().prompt();
    assert!(prompt.find("Total 17").unwrap() < prompt.find("Total 40").unwrap());
    assert!(extractor.run(task("Total 40"), |_| r#"{"total": 17}"#).is_err());

    let other = Extractor::<Bill>::new().example(task("Sum 17"), &Bill { total: 17 });
    assert_ne!(extractor.fingerprint(&task("")), other.fingerprint(&task("")));
}

#[test]
fn an_example_that_cannot_be_shown_or_is_not_in_its_source_is_refused() {
    let hidden = llm_json_core::source::Source::new("Total 17").out_of_prompt();
    for example in [
        task("Total 18"),
        task("Total 17").with_history([Message::user("Hi.")]),
        Task::new("Read it.").with_source(hidden),
    ] {
        let extractor = Extractor::<Bill>::new().example(example, &Bill { total: 17 });
        let error = extractor.first_request(task("Total 40")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Setup);
        assert!(error.to_string().contains("example 1"), "{error}");
    }
}

#[test]
fn the_first_request_is_the_one_that_a_run_makes_and_leaves_no_trace() {
    let report = Report::new();
    let extractor = Extractor::<Bill>::new().label("bills").report_to(&report).think_first(true);
    let preview = extractor.first_request(task("Total 40")).unwrap();
    assert!(report.summary("bills").is_none());

    let model = |request: &Request| {
        assert_eq!(request.fingerprint(), preview.fingerprint());
        r#"{"total": 40}"#
    };
    let done = extractor.run(task("Total 40"), model).unwrap();
    assert_eq!(done.attempts[0].usage.input_tokens, preview.estimated_tokens());
}

#[test]
fn the_first_request_of_a_long_source_has_its_first_piece() {
    let source = (1..400).map(|row| format!("row {row}\n")).collect::<String>();
    let extractor = Extractor::<Vec<u32>>::new().piece_size(200);
    let request = extractor.first_request(task(&source)).unwrap();
    assert_eq!(request.piece(), Some(0));
    assert!(!request.prompt().contains("row 399"));
}
