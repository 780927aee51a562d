//! Reports, alerts, spans and logs.

mod comparing;
mod examples;
mod grading;
mod serializing;

use crate::support::{BAD, GOOD, Ticket, ticket};
use llm_json_core::model::{Finish, ModelError, Usage};
use llm_json_core::read::{Code, Layer};
use llm_json_core::report::{AttemptLog, Rate, Report, Summary};
use llm_json_core::run::Record;
use llm_json_core::testing::{ManualClock, ScriptedModel};
use llm_json_core::{Extractor, Reply};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::sync::{Arc, Mutex};

#[derive(Clone, Default)]
pub struct Buffer(Arc<Mutex<Vec<u8>>>);

impl Buffer {
    pub fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }

    /// Collects this thread's spans and events until the guard is dropped.
    pub fn trace(&self) -> tracing::subscriber::DefaultGuard {
        // With one subscriber alone, `tracing` lets whichever thread reaches a span first switch it off.
        static SECOND: std::sync::OnceLock<tracing::Dispatch> = std::sync::OnceLock::new();
        SECOND.get_or_init(|| tracing_subscriber::registry().into());
        let (buffer, closing) = (self.clone(), tracing_subscriber::fmt::format::FmtSpan::CLOSE);
        let subscriber = tracing_subscriber::fmt()
            .with_max_level(tracing::Level::TRACE)
            .with_span_events(closing);
        tracing::subscriber::set_default(subscriber.with_writer(move || buffer.clone()).finish())
    }
}

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn run(extractor: &Extractor<Ticket>, replies: &[&str]) {
    let model = ScriptedModel::new(
        replies.iter().map(|text| Reply::new(*text).with_usage(Usage::new(90, 10))),
    );
    let _ = extractor.run("task", |request| model.reply(request));
}

#[test]
fn labels_are_counted_from_many_threads_and_set_side_by_side() {
    let report = Report::new();
    let (old, new) = (
        Extractor::new().label("old").report_to(&report),
        Extractor::new().label("新").report_to(&report),
    );
    let sloppy = GOOD.replace('}', ",}");
    std::thread::scope(|scope| {
        for replies in
            [vec![GOOD], vec![&sloppy], vec![BAD, GOOD], vec!["no", BAD, GOOD], vec![BAD; 3]]
        {
            let old = &old;
            scope.spawn(move || run(old, &replies));
        }
    });
    run(&new.fallback_value(ticket()), &["no"; 3]);

    let expected = "                                      old          新
runs                                    5           1
usable at once                  1 (20.0%)    0 (0.0%)
after local repair              1 (20.0%)    0 (0.0%)
after retry 1                   1 (20.0%)    0 (0.0%)
after retry 2                   1 (20.0%)    0 (0.0%)
by fallback                      0 (0.0%)  1 (100.0%)
not at all                      1 (20.0%)    0 (0.0%)
runs in doubt                   1 (20.0%)    0 (0.0%)
doubt not_given                         3           0
doubt in category                       1           0
doubt in priority                       1           0
doubt in summary                        1           0
calls                                  10           3
calls saved by local repair             1           0
tokens per usable value               250           -
rejected in syntax layer                1           3
rejected in shape layer                 0           0
rejected in semantic layer              5           0
path priority                           5           0
code out_of_range                       5           0
code no_json                            1           3
repair trailing_comma                   1           0
failure exhausted                       1           1";
    let words = |table: &str| table.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    assert_eq!(words(&report.to_string()), words(expected));

    let old: Summary = serde_json::from_value(json!(report)["old"].take()).unwrap();
    assert_eq!(
        (old.success_rate(), old.layers[&Layer::Semantic], old.codes[&Code::NoJson]),
        (Some(0.8), 5, 1)
    );
}

#[test]
fn an_alert_fires_once_for_each_crossing() {
    let (sender, alerts) = std::sync::mpsc::channel();
    let report = Report::new();
    let reader = report.clone();
    let report = report.alert(Rate::Failure, 0.25, 4, move |alert| {
        sender.send(reader.summary(&alert.label).unwrap().runs).unwrap();
    });
    let extractor = Extractor::new().max_retries(0).report_to(&report);
    for reply in [BAD, BAD, BAD, GOOD, GOOD, GOOD, GOOD, BAD, BAD] {
        run(&extractor, &[reply]);
        run(&extractor.clone().label("other"), &[GOOD]);
    }
    assert_eq!(alerts.try_iter().collect::<Vec<_>>(), [2, 9]);
}

#[test]
fn spans_hold_no_text_unless_asked() {
    for opted_in in [false, true] {
        let buffer = Buffer::default();
        let _guard = buffer.trace();
        let model =
            ScriptedModel::new([r#"{"SECRET": 1}"#]).then_fail(ModelError::permanent("SECRET"));
        let _ = Extractor::<Ticket>::new()
            .trace_text(opted_in)
            .run("SECRET", |request| model.reply(request));
        let text = buffer.text();
        for field in [
            "extraction{label=\"Ticket\"",
            "attempt{number=2",
            "layer=\"shape\"",
            "failure=\"model\"",
        ] {
            assert!(text.contains(field), "{field} is not in {text}");
        }
        assert_eq!(text.contains("SECRET"), opted_in, "{text}");
    }
}

fn logged(model: &ScriptedModel) -> String {
    let buffer = Buffer::default();
    let extractor = Extractor::<Ticket>::new()
        .clock(&ManualClock::default())
        .log_to(&AttemptLog::new(buffer.clone()));
    let _ = extractor.run("a task\non two lines", |request| model.reply(request));
    buffer.text()
}

fn eventful() -> ScriptedModel {
    let busy = ModelError::transient("busy").with_retry_after(std::time::Duration::from_secs(2));
    let last = Reply::new(format!("Sure: {}", GOOD.replace('2', "'2'"))).with_finish(Finish::Stop);
    ScriptedModel::new([BAD]).then_fail(busy).then(last.with_usage(Usage::new(9, 1)))
}

fn only_record(text: &str) -> Record {
    let [record] =
        AttemptLog::parse(text).collect::<io::Result<Vec<_>>>().unwrap().try_into().unwrap();
    record
}

#[test]
fn a_logged_run_plays_back_exactly() {
    let line = logged(&eventful());
    let record = only_record(&line);
    assert_eq!((line.lines().count(), record.attempts.len()), (1, 3));
    assert_eq!(logged(&ScriptedModel::replaying(&record)), line);

    let tuning: Value = record.fine_tuning_line().unwrap().parse().unwrap();
    let user = json!({"role": "user", "content": record.attempts[0].prompt});
    assert_eq!(tuning, json!({"messages": [user, {"role": "assistant", "content": GOOD}]}));
    assert_eq!(only_record(&logged(&ScriptedModel::new([BAD; 3]))).fine_tuning_line(), None);
}

#[test]
fn a_log_of_version_1_opens_whole() {
    let stored = include_str!("../fixtures/attempt-log-v1.jsonl");
    let (record, buffer) = (only_record(stored), Buffer::default());
    AttemptLog::new(buffer.clone()).write(&record).unwrap();
    assert_eq!(buffer.text().parse::<Value>().unwrap(), stored.parse::<Value>().unwrap());
    assert_eq!(record.attempts[2].repairs.last().unwrap().path(), Some("priority"));
}

#[test]
fn a_log_is_read_as_it_was_saved_and_bad_lines_are_named() {
    let line = logged(&eventful());
    assert_eq!(only_record(&format!("\u{feff}\r\n{}\r\n  \r\n", line.trim())), only_record(&line));

    let path = std::env::temp_dir().join(format!("torn-{}.jsonl", std::process::id()));
    std::fs::write(&path, format!("{{\"version\": 5}}\n{}", &line[..40])).unwrap();
    AttemptLog::append_to(&path).unwrap().write(&only_record(&line)).unwrap();
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    let [newer, torn, whole] = AttemptLog::parse(&text).collect::<Vec<_>>().try_into().unwrap();
    assert_eq!(
        newer.unwrap_err().to_string(),
        "line 1 of the log: it has format version 5, and this release reads up to 4"
    );
    assert!(torn.unwrap_err().to_string().starts_with("line 2 of the log: EOF"));
    assert_eq!(whole.unwrap(), only_record(&line));
}

#[test]
fn a_log_that_cannot_be_written_does_not_fail_the_run() {
    let full = AttemptLog::new(io::Cursor::new([0; 8]));
    assert!(Extractor::<Ticket>::new().log_to(&full).run("task", |_| GOOD).is_ok());
    assert_eq!(full.take_error().unwrap().kind(), io::ErrorKind::WriteZero);
}
