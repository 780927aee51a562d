//! What a job takes from its log, and what it pays for again.

mod files;
mod outages;
mod stale;

use crate::support::{BAD, GOOD, Ticket, ticket};
use llm_json_core::batch::{Job, JobError, Outage};
use llm_json_core::model::{Attachment, Message, ModelError, Price, Usage};
use llm_json_core::run::ErrorKind;
use llm_json_core::testing::ManualClock;
use llm_json_core::{Extractor, Reply, Request, Rung, Task};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use tempfile::TempDir;

struct Log(TempDir);

impl Log {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("log.jsonl")
    }

    fn job<T>(&self, extractor: Extractor<T>) -> Job<T> {
        job(extractor, &self.path())
    }
}

fn job<T>(extractor: Extractor<T>, log: &Path) -> Job<T> {
    extractor.clock(&ManualClock::default()).job().concurrency(1).resume_from(log)
}

type Answer = Result<Reply, ModelError>;

fn says(text: impl ToString) -> Answer {
    Ok(Reply::new(text.to_string()).with_usage(Usage::new(10, 1)))
}

fn wrong_key() -> Answer {
    Err(ModelError::permanent("401"))
}

/// Each call costs 1.0.
fn priced<T>(extractor: Extractor<T>) -> Extractor<T> {
    extractor.model(Rung::new("m").price(Price::per_million(0.0, 1e6)))
}

/// What one task comes to, and the requests that were made for it.
fn run<T: Send>(
    job: &Job<T>,
    task: impl Into<Task>,
    model: impl Fn(&Request) -> Answer + Sync,
) -> (Result<T, ErrorKind>, Vec<Request>) {
    let (requests, mut result) = (Mutex::new(Vec::new()), None);
    let model =
        |request: &Request| (requests.lock().unwrap().push(request.clone()), model(request)).1;
    job.run([task], model, |finished| result = Some(finished.result)).unwrap();
    (
        result.unwrap().map(|done| done.value).map_err(|error| error.kind()),
        requests.into_inner().unwrap(),
    )
}

#[test]
fn the_same_id_and_text_with_anything_else_changed_is_another_task() {
    let (log, numbers, task) =
        (Log::new(), Extractor::<u32>::new, || Task::new("The total?").with_id("a"));
    let runs = [
        (numbers(), task()),
        (numbers(), task().with_attachment(Attachment::bytes("image/png", "one"))),
        (numbers(), task().with_attachment(Attachment::bytes("image/png", "two"))),
        (numbers(), task().with_history([Message::user("In euros.")])),
        (numbers(), task().with_source("one")),
        (numbers(), task().with_source("two")),
        (numbers().system("In euros."), task()),
        (numbers().system("In cents."), task()),
        (numbers().model("large"), task()),
    ];
    for calls in [1, 0] {
        for (nth, (extractor, task)) in (0..).zip(runs.clone()) {
            let (value, requests) = run(&log.job(extractor), task, |_| says(nth));
            assert_eq!((value, requests.len()), (Ok(nth), calls));
        }
    }
}

#[test]
fn an_old_log_resumes_a_task_that_is_text_alone_and_no_other() {
    let (v1, v2) = (
        include_str!("../fixtures/attempt-log-v1.jsonl"),
        include_str!("../fixtures/attempt-log-v2.jsonl"),
    );
    let mut bare: Value = v2.lines().next().unwrap().parse().unwrap();
    bare.as_object_mut().unwrap().retain(|key, _| key != "history" && key != "attachments");
    let bare = bare.to_string();
    let (old, new) = (Task::new("a task\non two lines"), Task::new("THE TASK").with_id("t-1"));
    let with_file = |task: &Task| task.clone().with_attachment(Attachment::bytes("image/png", "x"));
    let with_history = |task: &Task| task.clone().with_history([Message::user("EARLIER")]);
    for (text, task, system, calls) in [
        (v1, old.clone(), None, 0),
        (v1, old.clone(), Some("SYSTEM"), 1),
        (v1, with_file(&old), None, 1),
        (v1, Task::new("another task"), None, 1),
        (&bare, new.clone(), Some("SYSTEM"), 0),
        (&bare, new.clone(), Some("SYS"), 1),
        (&bare, new.clone(), None, 1),
        (&bare, new.clone().with_id("t-2"), Some("SYSTEM"), 1),
        (&bare, with_file(&new), Some("SYSTEM"), 1),
        (&bare, with_history(&new), Some("SYSTEM"), 1),
        (v2, new.clone(), Some("SYSTEM"), 1),
    ] {
        let log = Log::new();
        std::fs::write(log.path(), text).unwrap();
        let extractor = system.into_iter().fold(Extractor::<Ticket>::new(), Extractor::system);
        let (value, requests) = run(&log.job(extractor), task.clone(), |_| says(GOOD));
        assert_eq!((value, requests.len()), (Ok(ticket()), calls), "{task:?} under {system:?}");
    }
}

#[test]
fn a_rerun_goes_on_under_the_same_cap_and_budget_unless_it_is_given_fresh_ones() {
    for (extractor, end) in [
        (priced(Extractor::<Ticket>::new()).max_retries(2), ErrorKind::Exhausted),
        (priced(Extractor::new()).max_retries(9).cost_budget(3.5), ErrorKind::CostBudget),
    ] {
        let log = Log::new();
        let job = log.job(extractor);
        for last_paid in [1, 2] {
            let model = |request: &Request| {
                if request.attempt() == last_paid { says(BAD) } else { wrong_key() }
            };
            let (failure, requests) = run(&job, "task", model);
            assert_eq!((failure, requests.len()), (Err(ErrorKind::Model), 2));
        }
        for calls in [1, 0] {
            let (failure, requests) = run(&job, "task", |_| says(BAD));
            assert_eq!((failure, requests.len()), (Err(end), calls));
        }
        assert_eq!(job.run(["task"], |_| wrong_key(), drop).unwrap().cost.amount(), 3.0);
        assert_eq!(run(&job.fresh_limits(true), "task", |_| says(BAD)).1.len(), 3);
    }
}

#[test]
fn an_outage_gives_a_task_no_new_cap() {
    let log = Log::new();
    let (job, paid) =
        (log.job(Extractor::<Ticket>::new().transient_retries(0)), Mutex::new((0, 0)));
    let every_other_call = |_: &Request| {
        let (calls, paid) = &mut *paid.lock().unwrap();
        *calls += 1;
        *paid += *calls % 2;
        if *calls % 2 == 1 { says(BAD) } else { Err(ModelError::transient("503")) }
    };
    assert_eq!(run(&job, "task", every_other_call).0, Err(ErrorKind::Exhausted));
    assert_eq!(paid.into_inner().unwrap().1, 3);
}

fn numbered(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|n| format!("Say {n}."))
}

#[test]
fn a_jobs_budget_counts_what_its_log_shows() {
    let log = Log::new();
    let job = || log.job(priced(Extractor::<u32>::new())).cost_budget(5.0);
    for (job, finished) in [(job(), 5), (job(), 5), (job().fresh_limits(true), 10)] {
        let stopped = job.run(numbered(99), |_| says(1), drop);
        assert!(
            matches!(stopped, Err(JobError::CostBudget(tally)) if tally.finished == finished),
            "{stopped:?}"
        );
    }
}

#[test]
fn failures_that_stood_among_values_do_not_stop_the_rerun() {
    for error in [ModelError::permanent("too long"), ModelError::transient("500")] {
        let log = Log::new();
        let job = log.job(Extractor::<u32>::new().transient_retries(0)).on_outage(Outage::Stop);
        let is_bad = |request: &Request| request.task_id().unwrap().ends_with(['0', '5']);
        for _ in 0..2 {
            let model =
                |request: &Request| if is_bad(request) { Err(error.clone()) } else { says(1) };
            let tally = job.run(numbered(600), model, drop).unwrap();
            assert_eq!((tally.failed, tally.outages), (120, 0));
        }
    }
}

#[test]
fn values_from_the_log_or_the_cache_do_not_hide_a_wrong_key() {
    let (log, cache) = (Log::new(), TempDir::new().unwrap());
    let tasks = |step| numbered(400).step_by(step).map(|text| Task::new(&text).with_id(text));
    let cached = Extractor::<u32>::new().model("m").cache_in(cache.path()).job().concurrency(1);
    for job in [log.job(Extractor::new()), cached] {
        job.run(tasks(2), |_| says(1), drop).unwrap();
        let stopped = job.run(tasks(1), |_| wrong_key(), drop);
        assert!(
            matches!(stopped, Err(JobError::Failing(tally)) if tally.failed == 100),
            "{stopped:?}"
        );
    }
}

#[test]
fn a_duplicate_id_gets_no_call_and_can_be_found_before_any() {
    let job = Extractor::<u32>::new().job();
    let task =
        |id: &str| if id.is_empty() { Task::new("task") } else { Task::new("task").with_id(id) };
    for (ids, duplicates) in
        [(["a", "b", "a"], 1), (["", "x", "0"], 1), (["2", "x", ""], 1), (["", "00", "1"], 0)]
    {
        let tally =
            priced(Extractor::<u32>::new()).job().run(ids.map(task), |_| says(1), drop).unwrap();
        assert_eq!((tally.failed, tally.cost.amount()), (duplicates, 3.0 - duplicates as f64));
        assert_eq!(job.check_ids(ids.map(task)).is_err(), duplicates > 0);
    }
}

fn in_pieces() -> Extractor<Vec<usize>> {
    priced(Extractor::new().piece_size(20).max_retries(1))
}

fn ledger() -> Task {
    Task::new("List the rows.").with_source("One more row.\n\n".repeat(5))
}

fn row(request: &Request) -> Answer {
    says(format!("[{}]", request.piece().unwrap()))
}

fn pieces(requests: &[Request]) -> Vec<usize> {
    requests.iter().filter_map(Request::piece).collect()
}

#[test]
fn a_resume_pays_only_for_the_pieces_that_are_missing() {
    for (fault, is_fresh) in [(wrong_key(), false), (wrong_key(), true), (says("junk"), true)] {
        let log = Log::new();
        let model = |request: &Request| {
            if request.piece() == Some(2) { fault.clone() } else { row(request) }
        };
        let (failure, first) = run(&log.job(in_pieces()), ledger(), model);
        assert!(failure.is_err());
        let missing = Vec::from_iter((0..5).filter(|&at| at == 2 || !pieces(&first).contains(&at)));
        let (value, second) = run(&log.job(in_pieces()).fresh_limits(is_fresh), ledger(), row);
        assert_eq!((value, pieces(&second)), (Ok(vec![0, 1, 2, 3, 4]), missing));
    }

    let log = Log::new();
    let job = log.job(in_pieces().cost_budget(3.5)).fresh_limits(true);
    assert_eq!(run(&job, ledger(), row).0, Err(ErrorKind::CostBudget));
    assert_eq!(pieces(&run(&job, ledger(), row).1), [3, 4]);
}

#[test]
fn a_second_process_is_refused_and_a_killed_one_loses_no_piece() {
    const NAME: &str = "resuming::a_second_process_is_refused_and_a_killed_one_loses_no_piece";
    if let Ok(log) = std::env::var("PIECES_LOG") {
        run(&job(in_pieces(), log.as_ref()), ledger(), |request| {
            while request.piece() == Some(3) {
                println!("\nwaiting");
                std::thread::park();
            }
            row(request)
        })
        .0
        .unwrap();
    }
    let log = Log::new();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", NAME, "--nocapture"]).env("PIECES_LOG", log.path());
    let mut child = child.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stdout.take().unwrap()));
    assert!(lines.any(|line| line.unwrap() == "waiting"));
    let refused = log.job(in_pieces()).run([ledger()], row, drop);
    let other_label =
        log.job(Extractor::<u32>::new().label("other")).run(["task"], |_| says(1), drop);
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(matches!(refused, Err(JobError::InUse(_))) && other_label.is_ok(), "{refused:?}");

    let (value, requests) = run(&log.job(in_pieces()), ledger(), row);
    assert_eq!((value, pieces(&requests)), (Ok(vec![0, 1, 2, 3, 4]), vec![3, 4]));
    assert_eq!(log.job(in_pieces()).run([ledger()], row, drop).unwrap().cost.amount(), 5.0);
    assert_eq!(std::fs::read_dir(log.0.path()).unwrap().count(), 1);
}

#[test]
fn another_choice_is_another_question() {
    let fingerprint = |choices: &str| {
        let schema = format!(r#"{{"enum": [{choices}]}}"#).parse().unwrap();
        Extractor::from_schema(schema).fingerprint(&Task::new("Classify it."))
    };
    assert_ne!(fingerprint(r#""bug", "other""#), fingerprint(r#""bug", "billing", "other""#));
}

#[test]
fn a_salvaged_value_is_resumed_only_by_an_extractor_that_salvages() {
    let log = Log::new();
    let is_ok = |salvages| {
        let job = log.job(Extractor::<Vec<u8>>::new().salvage_last(salvages));
        run(&job, Task::new("Ages?").with_id("a"), |_| says("[1, 999, 3]")).0.is_ok()
    };
    assert_eq!([true, false].map(is_ok), [true, false]);
}
