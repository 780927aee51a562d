//! Jobs, shared limits, money and accuracy.

use crate::report::Buffer;
use crate::support::{BAD, GOOD, Ticket, ticket};
use futures_util::{StreamExt, stream};
use llm_json_core::batch::{JobError, Outage};
use llm_json_core::model::{ModelError, Price, Usage};
use llm_json_core::report::{AttemptLog, Report};
use llm_json_core::run::ErrorKind;
use llm_json_core::testing::{ManualClock, ScriptedModel};
use llm_json_core::{Extractor, Reply, Request, Rung, Task};
use std::cell::Cell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

fn numbers() -> Extractor<usize> {
    Extractor::new().clock(&ManualClock::default())
}

fn tasks(count: usize) -> impl Iterator<Item = Task> {
    (0..count).map(|n| Task::new(format!("Say {n}, 请.")))
}

fn echo(request: &Request) -> String {
    request.task_id().unwrap().to_owned()
}

#[tokio::test]
async fn tasks_are_taken_only_as_they_are_needed() {
    let (job, taken) = (numbers().job().concurrency(4), Cell::new(0));
    let counted = || tasks(500).inspect(|_| taken.set(taken.get() + 1));
    let check = |finished: llm_json_core::batch::Finished<usize, _>| {
        assert_eq!(finished.result.unwrap().value.to_string(), finished.id);
        assert!(taken.get() - finished.tally.finished <= 8);
    };
    assert_eq!(job.run(counted(), echo, check).unwrap().finished, 500);
    taken.set(0);
    let results = job.run_async(stream::iter(counted()), async |request| echo(&request));
    assert_eq!(results.map(|finished| check(finished.unwrap())).count().await, 500);
}

#[tokio::test]
async fn a_panic_or_a_run_of_junk_costs_only_its_own_tasks() {
    let model = |request: &Request| match echo(request).parse().unwrap() {
        3 => panic!("a bug in the caller's closure"),
        10..40 => "junk".to_owned(),
        _ => echo(request),
    };
    let (job, mut kinds) = (numbers().job(), Vec::new());
    job.run(tasks(100), model, |finished| {
        kinds.push(finished.result.err().map(|error| error.kind()))
    })
    .unwrap();
    let results = job.run_async(stream::iter(tasks(100)), async |request| model(&request));
    kinds.extend(
        results
            .map(|finished| finished.unwrap().result.err().map(|error| error.kind()))
            .collect::<Vec<_>>()
            .await,
    );
    let count = |kind| kinds.iter().filter(|&&one| one == kind).count() / 2;
    assert_eq!(
        [None, Some(ErrorKind::Panicked), Some(ErrorKind::Exhausted)].map(count),
        [69, 1, 30]
    );
}

#[tokio::test]
async fn an_outage_is_waited_out_or_stops_the_job() {
    for is_async in [false, true] {
        for (outage, back_at) in [
            (Outage::WaitUpTo(Duration::from_secs(3600)), 100),
            (Outage::Stop, 100),
            (Outage::WaitUpTo(Duration::from_secs(3600)), usize::MAX),
        ] {
            // A thread that reports a success late would hide so short an outage.
            let job = numbers().job().on_outage(outage).concurrency(if is_async { 4 } else { 1 });
            let calls = AtomicUsize::new(0);
            let model =
                |request: &Request| match (50..back_at).contains(&calls.fetch_add(1, Relaxed)) {
                    true => Err(ModelError::transient("down")),
                    false => Ok(echo(request)),
                };
            let result = if is_async {
                let mut all: Vec<_> = job
                    .run_async(stream::iter(tasks(1000)), async |request| model(&request))
                    .collect()
                    .await;
                all.pop().unwrap().map(|last| last.tally)
            } else {
                job.run(tasks(1000), model, drop)
            };
            match result {
                Ok(tally) => assert_eq!(
                    (tally.finished, tally.failed, outage == Outage::Stop),
                    (1000, 0, false)
                ),
                Err(JobError::Outage(tally)) => {
                    assert!(tally.finished < 130 && (outage == Outage::Stop || back_at > 100))
                }
                Err(other) => panic!("{other}"),
            }
        }
    }
}

#[test]
fn a_killed_process_is_resumed_without_paying_twice() {
    const NAME: &str = "jobs::a_killed_process_is_resumed_without_paying_twice";
    if let Ok(log) = std::env::var("JOB_LOG") {
        let hang_at_200 = |request: &Request| {
            while echo(request) == "200" {
                std::thread::park();
            }
            echo(request)
        };
        let _ =
            numbers()
                .job()
                .concurrency(1)
                .resume_from(log)
                .run(tasks(300), hang_at_200, |one| println!("\n#{}", one.id));
        return;
    }
    let log = std::env::temp_dir().join(format!("killed-{}.jsonl", std::process::id()));
    let mut child = Command::new(std::env::current_exe().unwrap());
    let child = child.args(["--exact", NAME, "--nocapture"]).env("JOB_LOG", &log);
    let mut child = child.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap() == "#199"));
    child.kill().unwrap();
    child.wait().unwrap();
    let torn = "{\"version\":2,\"task\":\"请".as_bytes();
    std::fs::File::options()
        .append(true)
        .open(&log)
        .unwrap()
        .write_all(&torn[..torn.len() - 1])
        .unwrap();

    for paid in [100, 0] {
        let (calls, mut sum) = (AtomicUsize::new(0), 0);
        let model = |request: &Request| (calls.fetch_add(1, Relaxed), echo(request)).1;
        let job = numbers().job().resume_from(&log);
        job.run(tasks(300), model, |finished| sum += finished.result.unwrap().value).unwrap();
        assert_eq!((calls.into_inner(), sum), (paid, (0..300).sum()));
    }
    std::fs::remove_file(log).unwrap();
}

#[test]
fn limits_and_a_servers_wait_hold_for_all_runs() {
    let clock = ManualClock::default();
    let extractor = numbers().clock(&clock).tokens_per_minute(1000);
    for _ in 0..3 {
        extractor
            .clone()
            .run("Say 1.", |_| Reply::new("1").with_usage(Usage::new(500, 100)))
            .unwrap();
    }
    assert_eq!(clock.waits(), [Duration::from_secs(60)]);

    let clock = ManualClock::default();
    let extractor = numbers().clock(&clock).transient_retries(0);
    let busy = ModelError::transient("429").with_retry_after(Duration::from_secs(9));
    let model = ScriptedModel::default().then_fail(busy).then("1");
    let results = [(); 2].map(|()| extractor.run("Say 1.", |request| model.reply(request)).is_ok());
    assert_eq!((results, clock.waits()), ([false, true], vec![Duration::from_secs(9)]));
}

#[test]
fn budgets_in_money_stop_a_run_and_a_job() {
    let priced = numbers().model(Rung::new("m").price(Price::per_million(0.0, 1e6)));
    let reply = |text: &str| Reply::new(text).with_usage(Usage::new(10, 1));
    let error = priced.clone().cost_budget(2.5).run("Say 1.", |_| reply("junk")).unwrap_err();
    assert_eq!((error.kind(), error.cost().unwrap().amount()), (ErrorKind::CostBudget, 2.0));
    let stopped =
        priced.job().concurrency(1).cost_budget(10.0).run(tasks(99), |_| reply("1"), drop);
    assert!(
        matches!(stopped, Err(JobError::CostBudget(tally)) if tally.finished == 10),
        "{stopped:?}"
    );
    assert_eq!(
        numbers().cost_budget(1.0).run("Say 1.", |_| "1").unwrap_err().kind(),
        ErrorKind::Setup
    );
}

#[test]
fn accuracy_is_by_field_and_a_failed_verify_counts_against_its_run() {
    let (report, buffer) = (Report::new(), Buffer::default());
    let extractor = Extractor::<Ticket>::new()
        .label("a")
        .report_to(&report)
        .log_to(&AttemptLog::new(buffer.clone()));
    for reply in [GOOD, &GOOD.replace('2', "3"), BAD] {
        let _ = extractor.run(Task::new("task").with_expected(&ticket()), |_| reply);
    }
    assert!(extractor.run("task", |_| GOOD).unwrap().verify(|_| Err("untrue")).is_err());

    let (from_log, mut tuning_lines) = (Report::new(), 0);
    for record in AttemptLog::parse(&buffer.text()).map(Result::unwrap) {
        from_log.add(&record);
        tuning_lines += usize::from(record.fine_tuning_line().is_some());
    }
    let summary = report.summary("a").unwrap();
    let right = |field: &str| summary.field_accuracy[field].right;
    assert_eq!(
        (summary.accuracy.right, summary.accuracy.graded, right("category"), right("priority")),
        (1, 3, 2, 1)
    );
    assert_eq!((summary.runs, summary.failed, tuning_lines), (4, 2, 1));
    assert_eq!(from_log.summary("a"), Some(summary));
}

#[test]
fn the_page_shows_text_as_text_and_spans_have_the_gen_ai_fields() {
    const MARKUP: &str = "<img src=x>";
    let (report, buffer) = (Report::new(), Buffer::default());
    let _guard = buffer.trace();
    let reply = Reply::new(GOOD.replace("bug", MARKUP)).with_usage(Usage::new(31, 7));
    let extractor = Extractor::<Ticket>::new().model("m").label("<b>").report_to(&report);
    let _ = extractor.run(MARKUP, |_| reply.clone());
    let page = report.to_html();
    assert!(
        !page.contains("<img")
            && !page.contains("<b>")
            && page.contains("&#60;img src=x&#62;")
            && page.contains("<mark")
    );
    assert!(
        buffer.text().contains("gen_ai.usage.input_tokens") && !buffer.text().contains("src=x")
    );
}

#[test]
fn a_file_that_is_no_log_is_named_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tickets");
    for text in [
        "id,text\r\n1,It crashes\r\n",
        "{\"id\": 1}\n",
        "{\n  \"version\": 1\n}",
        r#"{"version":1}"#,
    ] {
        std::fs::write(&path, text).unwrap();
        let error =
            numbers().job().resume_from(&path).run(tasks(2), echo, |_| panic!()).unwrap_err();
        let JobError::Log(cause) = error else { panic!("{error}") };
        assert!(cause.to_string().ends_with("tickets: it is not an attempt log"), "{cause}");
        assert_eq!(std::fs::read_to_string(&path).unwrap(), text);
    }
    for torn in ["{", "{\"ver\n", r#"{"version":3,"label":"us"#, "\0\0\0"] {
        std::fs::write(&path, torn).unwrap();
        assert_eq!(
            numbers().job().resume_from(&path).run(tasks(2), echo, drop).unwrap().finished,
            2
        );
    }
}
