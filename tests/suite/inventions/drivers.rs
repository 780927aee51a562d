//! A value is absent alike in every driver, in pieces, in a tool's arguments and in what is kept.

use super::{Bill, NO_TOTAL, WITHOUT_TOTAL, absent, play};
use crate::report::Buffer;
use crate::turns::{calls, refund, shop, values};
use llm_json_core::report::{AttemptLog, Report};
use llm_json_core::run::{ErrorKind, Record, Step};
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extractor, Request, Task};
use serde_json::{Value, json};
use tempfile::TempDir;

const REPLIES: [&str; 2] = [NO_TOTAL, r#"{"total": 100}"#];

fn task() -> Task {
    Task::new("Read this bill.").with_id("letter").with_source(WITHOUT_TOTAL)
}

#[tokio::test]
async fn every_driver_ends_as_absent() {
    let bills = Extractor::<Bill>::new();
    let model = ScriptedModel::new(REPLIES);
    let run = bills.run_async(task(), async |request| model.reply(&request)).await;
    assert_eq!(absent(run), ["total"]);

    let model = ScriptedModel::new(REPLIES);
    let run = bills.run_stream(task(), |request| model.stream(request, 3), |_, _| {});
    assert_eq!(absent(run), ["total"]);

    let mut run = bills.start(task());
    while let Step::Call(request) = run.step() {
        run.take(REPLIES[request.attempt() - 1]);
    }
    assert_eq!(run.finish().unwrap_err().absence().unwrap().paths(), ["total"]);
}

#[test]
fn a_job_logs_what_is_absent_and_resumes_with_no_call() {
    let folder = TempDir::new().unwrap();
    let job = Extractor::<Bill>::new().model("small").job();
    let job = job.resume_from(folder.path().join("log.jsonl"));
    let mut absences = Vec::new();
    for model in [ScriptedModel::new(REPLIES), ScriptedModel::new([""; 0])] {
        job.run(
            [task()],
            |request| model.reply(request),
            |finished| absences.push(finished.result.unwrap_err().absence().cloned().unwrap()),
        )
        .unwrap();
    }
    assert_eq!(absences[0].paths(), ["total"]);
    assert_eq!(absences[0], absences[1]);
}

#[test]
fn a_report_counts_and_shows_what_is_absent() {
    let report = Report::new();
    absent(play(&Extractor::<Bill>::new().report_to(&report), task(), &REPLIES));
    assert!(report.to_string().contains("absent"), "{report}");
    assert!(report.to_html().contains("total; make the field"));
}

#[test]
fn a_log_of_version_4_opens_whole() {
    let stored = include_str!("../../fixtures/attempt-log-v4.jsonl");
    let records: Vec<Record> = AttemptLog::parse(stored).map(Result::unwrap).collect();
    let buffer = Buffer::default();
    for record in &records {
        AttemptLog::new(buffer.clone()).write(record).unwrap();
    }
    let lines = |text: &str| text.lines().map(|line| line.parse().unwrap()).collect::<Vec<Value>>();
    assert_eq!(lines(&buffer.text()), lines(stored));
    assert_eq!(records[0].failure, Some(ErrorKind::Absent));
    assert_eq!(records[0].absence.as_ref().unwrap().paths(), ["total"]);
}

#[test]
fn a_value_that_no_piece_has_is_absent() {
    let text = format!("Acme Tools\n\n{}3 boxes", "Some words on nothing.\n\n".repeat(4));
    let model = |request: &Request| {
        let prompt = request.prompt();
        if request.piece().is_none() {
            return json!({"total": 100}).to_string();
        }
        let seller = prompt.contains("Acme Tools").then_some("Acme Tools");
        let boxes = prompt.contains("3 boxes").then_some(3);
        json!({"seller": seller, "boxes": boxes, "total": null}).to_string()
    };
    let task = Task::new("Read this bill.").with_source(text);
    let error = Extractor::<Bill>::new().piece_size(40).run(task, model).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Absent, "{error}");
    let rest = json!({"seller": "Acme Tools", "boxes": 3, "total": null});
    assert_eq!(error.absence().unwrap().rest(), &rest);
}

#[test]
fn a_call_is_not_made_with_an_argument_that_nobody_gave() {
    let run = |words: &str, first: &str, second: &str| {
        let model = ScriptedModel::new([calls(&[first]), calls(&[second])]);
        shop().run(words, |request| model.reply(request))
    };
    let (unknown, twenty) = ("refund {order: 7, euros: null}", "refund {order: 7, euros: 20}");
    assert_eq!(absent(run("Refund order 7.", unknown, twenty)), ["calls[0].euros"]);
    let done = run("Refund 20 euros on order 7.", unknown, twenty).unwrap();
    assert_eq!((values(&done.value), done.doubts().len()), (vec![refund(7, 20.0)], 0));

    let (true_sum, most) = ("refund {order: 7, euros: 250}", "refund {order: 7, euros: 100}");
    let error = run("Refund 250 euros on order 7.", true_sum, most).unwrap_err();
    assert_eq!((error.kind(), error.attempts().len()), (ErrorKind::Exhausted, 2));
}
