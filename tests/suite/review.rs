//! Doubts in the report and the log, the review page, and the decisions that it saves.

mod applying;
mod browser;
mod receipts;

use crate::report::Buffer;
use llm_json_core::doubt::{Calibrator, Decisions, Error, Reason};
use llm_json_core::model::Price;
use llm_json_core::read::Code;
use llm_json_core::report::{AttemptLog, Rate, Report};
use llm_json_core::run::Record;
use llm_json_core::{Extractor, LlmOutput, Reply, Request, Rung, Task};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Bill {
    shop: String,
    #[llm(min = 0)]
    total: f64,
    items: Vec<String>,
    note: Option<String>,
}

const SOURCE: &str = "Okafor\ntea\nrice\nTOTAL 12.50\nCASH 20.00\n";

const HOSTILE: [&str; 8] = [
    "</script><script>document.title = 'run'</script>",
    "<!--<script>",
    "<img src=x onerror=\"document.title = 'run'\">",
    "\"'></pre></textarea><svg onload=alert(1)><plaintext>",
    "&lt;b&gt; ${1} `x` \\u003c \\",
    "abc\u{202e}def\0",
    "a.b[0]\n\"]",
    "__proto__",
];

fn bill() -> Bill {
    let items = vec!["tea".to_owned(), "rice".to_owned()];
    Bill { shop: "Okafor".to_owned(), total: 12.5, items, note: None }
}

fn extractor() -> Extractor<Bill> {
    Extractor::new().model("a").second_opinions(["b"])
}

/// The record of one run, which must give a value.
pub fn recorded<T: DeserializeOwned + 'static, R: Into<Reply>>(
    extractor: &Extractor<T>,
    task: impl Into<Task>,
    mut model: impl FnMut(&Request) -> R,
) -> Record {
    let (sender, finished) = std::sync::mpsc::channel();
    let extractor = extractor.clone().on_finish(move |record| sender.send(record.clone()).unwrap());
    extractor.run(task.into(), |request| -> Reply { model(request).into() }).unwrap();
    finished.recv().unwrap()
}

fn run<T: DeserializeOwned + 'static>(
    extractor: &Extractor<T>,
    task: Task,
    answer: &Value,
    opinion: &Value,
) -> Record {
    let model =
        |request: &Request| if request.model() == Some("a") { answer } else { opinion }.to_string();
    recorded(extractor, task, model)
}

/// A run whose answer has `value` for one field, and whose opinion is right.
fn misread(id: &str, field: &str, value: Value) -> Record {
    let mut answer = json!(bill());
    answer[field] = value;
    let task = Task::new("Read it.").with_id(id).with_source(SOURCE);
    run(&extractor(), task, &answer, &json!(bill()))
}

fn day_of_bills() -> [Record; 6] {
    [
        misread("good", "total", json!(12.5)),
        misread("cash", "total", json!(20)),
        misread("digit", "total", json!(19)),
        misread("lost", "items", json!(["tea"])),
        misread("extra", "items", json!(["tea", "cash", "rice"])),
        misread("shop", "shop", json!("total")),
    ]
}

/// A run with `text` in every place that the page shows.
fn hostile_run(number: usize, text: &str) -> (Extractor<BTreeMap<String, String>>, Record) {
    let extractor = Extractor::new().label(text).model("a").second_opinions([text]);
    let source = llm_json_core::source::Source::new(format!("😀 {text}\nfound it")).named(text);
    let task = Task::new(text).with_id(format!("run {number}: {text}")).with_source(source);
    let record = run(&extractor, task, &json!({text: text}), &json!({text: "found it"}));
    (extractor, record)
}

/// The runs that the page offers for review.
fn offered(report: &Report) -> Vec<Value> {
    let page = report.to_html();
    let Some((_, data)) = page.split_once(r#"type="application/json">"#) else { return Vec::new() };
    let data: Value = data.split_once("</script>").unwrap().0.parse().unwrap();
    data["runs"].as_array().unwrap().clone()
}

fn report_of<'a>(records: impl IntoIterator<Item = &'a Record>) -> Report {
    let report = Report::new();
    records.into_iter().for_each(|record| report.add(record));
    report
}

fn decisions(record: &Record, mut decided: Value) -> Decisions {
    decided["run"] = offered(&report_of([record]))[0]["key"].clone();
    Decisions::from_json(&json!({"version": 2, "runs": [decided]}).to_string()).unwrap()
}

fn corrected(record: &Record, corrections: Value) -> Result<Bill, Error> {
    let decisions = decisions(record, json!({"corrected": corrections}));
    Ok(decisions.apply(record, &extractor())?.unwrap().value)
}

#[test]
fn a_report_counts_doubts_and_takes_no_opinion_for_a_retry() {
    let (sender, alerts) = std::sync::mpsc::channel();
    let report =
        Report::new().alert(Rate::Doubt, 0.5, 6, move |alert| sender.send(alert.value).unwrap());
    day_of_bills().iter().for_each(|record| report.add(record));
    let summary = report.summary("Bill").unwrap();
    assert_eq!((summary.clean, summary.calls, summary.doubted), (6, 12, 5));
    assert_eq!(
        summary.doubts,
        BTreeMap::from([(Reason::NotInSource, 1), (Reason::OpinionDiffers, 5)])
    );
    assert_eq!((summary.doubted_paths["total"], summary.doubted_paths["items[]"]), (2, 1));
    assert!(report.to_string().contains("runs in doubt"));
    assert_eq!(alerts.try_iter().collect::<Vec<_>>(), [4.0 / 6.0]);

    let report = Report::new();
    let extractor =
        Extractor::<u8>::new().label("n").model("a").second_opinions(["b"]).report_to(&report);
    let model = |request: &Request| if request.attempt() == 1 { "hard to say" } else { "7" };
    let record = recorded(&extractor, "Pick.", model);
    let summary = report.summary("n").unwrap();
    assert_eq!((&summary.retried[..], summary.codes.values().sum::<u64>()), (&[1][..], 1));
    assert_eq!(summary.calls, record.attempts.len() as u64);
}

#[test]
fn a_report_counts_a_cached_reply_as_free_and_a_piece_as_no_retry() {
    let (report, folder) = (Report::new(), tempfile::tempdir().unwrap());
    let model = Rung::new("a").price(Price::per_million(1.0, 4.0));
    let extractor = Extractor::<Vec<u8>>::new().label("ages").model(model).piece_size(12);
    let extractor = extractor.cache_in(folder.path()).report_to(&report);
    let read = || {
        let task = Task::new("List the ages.").with_source("Ann is 4.\n\nBob is 4.\n\nCat is 4.\n");
        let mut replies = ["Who knows?", "[4]", "[4]", "[4]"].into_iter();
        let record = recorded(&extractor, task, |_| replies.next().unwrap());
        assert_eq!(record.fine_tuning_line(), None);
        report.summary("ages").unwrap()
    };
    let (paid, both) = (read(), read());
    assert_eq!((&paid.retried[..], paid.calls, paid.cached), (&[1][..], 4, 0));
    assert_eq!((both.runs, both.calls, both.cached), (2, 4, 4));
    assert!(
        paid.cost.is_some() && (both.usage.total(), both.cost) == (paid.usage.total(), paid.cost)
    );
}

#[test]
fn a_log_of_version_3_and_decisions_of_version_1_open_whole() {
    let (stored, buffer) = (include_str!("../fixtures/attempt-log-v3.jsonl"), Buffer::default());
    let records: Vec<Record> = AttemptLog::parse(stored).map(Result::unwrap).collect();
    records.iter().for_each(|record| AttemptLog::new(buffer.clone()).write(record).unwrap());
    let lines = |text: &str| text.lines().map(|line| line.parse().unwrap()).collect::<Vec<Value>>();
    assert_eq!(lines(&buffer.text()), lines(&stored.replace(r#""version":3"#, r#""version":4"#)));
    let [bill_run, in_pieces] = &records[..] else { panic!("it has two runs") };
    assert_eq!(&SOURCE[bill_run.evidence["items[0]"].spans()[0].range.clone()], "tea");
    assert!(bill_run.doubts[1].others()[0].is_item);
    assert_eq!((in_pieces.attempts[1].piece, in_pieces.attempts[1].cached), (Some(1), true));

    let decisions = Decisions::from_json(include_str!("../fixtures/decisions-v1.json")).unwrap();
    let reviewed = decisions.apply(bill_run, &extractor()).unwrap().unwrap();
    assert_eq!(reviewed.value, Bill { shop: "OKAFOR".to_owned(), ..bill() });
    assert!(reviewed.undecided.is_empty() && reviewed.labelled.is_some());
}

#[test]
fn a_page_made_from_the_log_is_the_same_page() {
    let (records, buffer) = (day_of_bills(), Buffer::default());
    let log = AttemptLog::new(buffer.clone());
    records.iter().for_each(|record| log.write(record).unwrap());
    assert!(buffer.text().lines().all(|line| line.starts_with(r#"{"version":4,"#)));
    let read: Vec<Record> = AttemptLog::parse(&buffer.text()).map(Result::unwrap).collect();
    assert_eq!(read, records);
    let page = report_of(&read).to_html();
    assert_eq!(page, report_of(&records).to_html());
    assert!(page.contains(r#"TOTAL <mark class="own" title="total">12.50</mark>"#));
}

#[test]
fn a_long_source_is_shown_only_around_the_value() {
    let filler = "Straße ohne Zahl.\r\n".repeat(5000);
    let task = Task::new("Read it.").with_source(format!("{filler}😀 {SOURCE}{filler}"));
    let record = run(&extractor(), task, &json!(Bill { total: 20.0, ..bill() }), &json!(bill()));
    let report = Report::new().spot_checks(0);
    report.add(&record);
    let [run] = &offered(&report)[..] else { panic!("one run is in doubt") };
    let text: Vec<u16> = run["passages"][0]["text"].as_str().unwrap().encode_utf16().collect();
    let marked = |mark: &Value| {
        let [from, to] = ["from", "to"].map(|end| mark[end].as_u64().unwrap() as usize);
        String::from_utf16(&text[from..to]).unwrap()
    };
    let marks: Vec<String> =
        run["fields"][0]["marks"].as_array().unwrap().iter().map(marked).collect();
    assert_eq!(marks, ["20.00", "12.50"]);
    assert!(text.len() < 1000);
}

#[test]
fn spans_of_an_edited_log_that_point_nowhere_are_not_marked() {
    let mut line = json!(misread("cash", "total", json!(20)));
    line["sources"] = json!([llm_json_core::source::Source::new("é")]);
    let page = report_of([&serde_json::from_value(line).unwrap()]).to_html();
    assert!(page.contains(r#""marks":[]"#) && !page.contains(r#"<mark class="own""#));
}

#[test]
fn hostile_text_adds_no_element_to_the_page() {
    let tags = |text: &str| report_of([&hostile_run(0, text).1]).to_html().matches('<').count();
    for text in HOSTILE {
        let harmless: String = text.replace(['<', '>'], " ");
        assert_eq!(tags(text), tags(&harmless), "{text}");
    }
}

#[test]
fn a_page_with_nothing_to_review_has_no_script() {
    let record = recorded(&Extractor::<u8>::new(), "Pick.", |_| "7");
    assert!(!report_of([&record]).to_html().contains("script"));
}

#[test]
fn spot_checks_are_drawn_without_regard_to_doubts_or_order() {
    let total = |n: u32| json!(if n.is_multiple_of(2) { 12.5 } else { 20.0 });
    let records: Vec<Record> =
        (0..200).map(|n| misread(&n.to_string(), "total", total(n))).collect();
    let sample = |records: &mut dyn Iterator<Item = &Record>| {
        let report = Report::new().spot_checks(60);
        records.for_each(|record| report.add(record));
        offered(&report)
    };
    let runs = sample(&mut records.iter());
    assert_eq!(runs, sample(&mut records.iter().rev()));
    let sampled = runs.iter().filter(|run| run["is_sampled"] == true).count();
    assert!(sampled == 60 && runs.len() == 200, "{sampled} of {}", runs.len());
}

#[test]
fn corrections_replace_add_and_remove() {
    let [_, cash, _, lost, extra, _] = day_of_bills();
    assert_eq!(corrected(&cash, json!({"total": 12.5})), Ok(bill()));
    assert_eq!(corrected(&cash, json!({"total": "12.50"})), Ok(bill()));
    assert_eq!(corrected(&lost, json!({"items": ["tea", "rice"]})), Ok(bill()));
    assert_eq!(corrected(&extra, json!({"items[1]": null})), Ok(bill()));
    let two_changes = corrected(&extra, json!({"items[0]": null, "items[2]": "salt", "note": "x"}));
    let items = vec!["cash".to_owned(), "salt".to_owned()];
    assert_eq!(two_changes, Ok(Bill { items, note: Some("x".to_owned()), ..bill() }));
}

#[test]
fn a_correction_is_held_to_the_rules_and_must_have_a_place() {
    let record = misread("cash", "total", json!(20));
    let code = |corrections| match corrected(&record, corrections) {
        Err(Error::Rejected(rejection)) => rejection.issues()[0].code(),
        other => panic!("{other:?}"),
    };
    assert_eq!(code(json!({"total": -1})), Code::OutOfRange);
    let message = corrected(&record, json!({"total": -1})).unwrap_err().to_string();
    assert!(message.starts_with("the corrected value breaks a rule: total: "), "{message}");
    for corrections in [json!({"total": null}), json!({"total": "much"}), json!({"tip": 1})] {
        code(corrections);
    }
    for path in ["items[2]", "total.net", "items[", "shop[0]"] {
        assert_eq!(corrected(&record, json!({path: "x"})), Err(Error::NoPlace(path.to_owned())));
    }
    let nested = corrected(&record, json!({"items": ["a", "b"], "items[0]": "c"}));
    assert_eq!(nested, Err(Error::NoPlace("items[0]".to_owned())));
}

#[test]
fn a_person_may_overrule_the_source() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Scan {
        #[llm(sourced)]
        total: u32,
    }
    let extractor = Extractor::<Scan>::new();
    let task = Task::new("Read it.").with_source("TOTAL 18");
    let record = recorded(&extractor, task, |_| r#"{"total": 18}"#);
    let reviewed =
        decisions(&record, json!({"corrected": {"total": 13}})).apply(&record, &extractor);
    assert_eq!(reviewed.unwrap().unwrap().value.total, 13);
}

#[test]
fn a_decision_is_about_one_answer_and_says_what_is_left() {
    let record = misread("cash", "total", json!(20));
    let decisions = decisions(&record, json!({"accepted": ["shop"]}));
    assert_eq!(decisions.apply(&record, &extractor()).unwrap().unwrap().undecided, ["total"]);
    assert_eq!(decisions.apply(&misread("cash", "total", json!(19)), &extractor()), Ok(None));
}

#[test]
fn only_a_finished_spot_check_becomes_an_expected_value() {
    let record = misread("cash", "total", json!(20));
    let labelled = |spot_checked: bool| {
        let decided =
            json!({"spot_checked": spot_checked, "corrected": {"total": 12.5, "note": "x"}});
        decisions(&record, decided).apply(&record, &extractor()).unwrap().unwrap().labelled
    };
    assert_eq!(labelled(false), None);
    let calibration = Calibrator::new().calibrate(labelled(true)).unwrap();
    let (all, undoubted) = (calibration.rows()[0].tally, calibration.undoubted());
    assert_eq!((all.fields, all.wrong, undoubted.kept, undoubted.wrong), (5, 2, 4, 1));
}

#[test]
fn a_file_that_is_not_decisions_is_refused_with_its_cause() {
    let run = json!({"run": "0".repeat(64)});
    for (file, cause) in [
        (json!({"version": 3, "runs": 0}), "format version 3"),
        (json!({"runs": []}), "missing field `version`"),
        (json!({"version": 1, "runs": [run, run]}), "decided twice"),
        (json!({"version": 1, "runs": [{"run": "7"}]}), "64 hexadecimal digits"),
        (json!({"version": 1, "runs": [{"run": run["run"], "corected": {}}]}), "`corected`"),
    ] {
        let error = Decisions::from_json(&file.to_string()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let twice = format!(
        r#"{{"version": 1, "runs": [{{"run": {}, "corrected": {{"a": 1, "a": 2}}}}]}}"#,
        run["run"]
    );
    assert!(Decisions::from_json(&twice).unwrap_err().to_string().contains("corrected twice"));
    let resaved =
        format!("\u{feff}{:#}\n\n", json!({"version": 1, "runs": [run]})).replace('\n', "\r\n");
    assert_eq!(Decisions::from_json(&resaved).unwrap().runs(), 1);
}

#[test]
fn a_whole_log_is_added_to_a_report_but_for_its_torn_line() {
    let folder = tempfile::tempdir().unwrap();
    let (path, report) = (folder.path().join("log.jsonl"), Report::new());
    assert!(report.add_log(&path).is_err());
    std::fs::write(&path, r#"{"version": 3, "lab"#).unwrap();
    let extractor =
        Extractor::<u8>::new().label("n").log_to(&AttemptLog::append_to(&path).unwrap());
    for reply in ["1", "2"] {
        extractor.run("Pick.", |_| reply).unwrap();
    }
    assert_eq!(report.add_log(&path).unwrap().len(), 1);
    assert_eq!(report.summary("n").unwrap().clean, 2);
}

#[test]
fn a_long_key_is_found_by_its_path_with_a_hash_and_by_an_old_one_without() {
    let start = "k".repeat(64);
    let extractor = Extractor::<BTreeMap<String, u8>>::new();
    let apply = |reply: Value, path: Option<String>| {
        let task = Task::new("Count.").with_source("7");
        let record = recorded(&extractor, task, |_| reply.to_string());
        let path = path.unwrap_or_else(|| record.doubts[0].path().to_owned());
        let decisions = decisions(&record, json!({"corrected": {path: 1}}));
        decisions.apply(&record, &extractor).map(|reviewed| json!(reviewed.unwrap().value))
    };
    let (a, b) = (format!("{start}a"), format!("{start}b"));
    let old_path = || Some(format!("[\"{start}…\"]"));
    assert_eq!(apply(json!({&a: 7, &b: 8}), None).unwrap(), json!({&a: 7, &b: 1}));
    let [c, d] = [&a, &b].map(|key| format!("{key}{}", "z".repeat(1024)));
    assert!(matches!(apply(json!({&c: 7, &d: 8}), None), Err(Error::NoPlace(_))));
    assert_eq!(apply(json!({&b: 8}), old_path()).unwrap(), json!({&b: 1}));
    assert!(matches!(apply(json!({&a: 7, &b: 8}), old_path()), Err(Error::NoPlace(_))));
}
