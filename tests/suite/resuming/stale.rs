//! A resume gives no value that today's extractor would not.

use super::{Log, numbered, run, says};
use futures_util::{StreamExt, stream};
use llm_json_core::batch::JobError;
use llm_json_core::doubt::Reason;
use llm_json_core::run::ErrorKind;
use llm_json_core::{Extractor, Issue, Reply, Request, Task};
use serde_json::Value;

fn not_8(value: &u32) -> Option<Issue> {
    (*value == 8).then(|| Issue::new("", "there is no order 8"))
}

#[test]
fn a_logged_value_is_held_to_todays_checks() {
    let numbers = Extractor::<u32>::new;
    for (extractor, result, calls) in [
        (numbers().check(not_8), Ok(9), 1),
        (numbers().check(|&n| (n == 8).then(|| Issue::query("", "is it 8?"))), Ok(9), 1),
        (numbers().check(|_| Some(Issue::warning("", "it is low"))), Ok(8), 0),
        (
            numbers().check_with(|_, _| Err::<[Issue; 0], _>("no db".into())),
            Err(ErrorKind::Check),
            0,
        ),
        (numbers().check(|_| -> [Issue; 0] { panic!("a bug") }), Err(ErrorKind::Panicked), 0),
    ] {
        let log = Log::new();
        assert_eq!(run(&log.job(numbers()), "Which order?", |_| says(8)).0, Ok(8));
        for calls in [calls, 0] {
            let (again, requests) = run(&log.job(extractor.clone()), "Which order?", |_| says(9));
            assert_eq!((again, requests.len()), (result, calls));
        }
    }
}

#[test]
fn a_query_that_was_asked_stands_and_a_new_checks_doubt_is_added_once() {
    let log = Log::new();
    let queried = Extractor::<u32>::new().check(|_| Some(Issue::query("", "is it?")));
    let doubted = queried.clone().check(|_| Some(Issue::doubt("", "it is round")));
    assert_eq!(run(&log.job(queried), "task", |_| says(8)).1.len(), 2);
    let mut seen = Vec::new();
    for log in [&log, &Log::new()].into_iter().flat_map(|log| [log, log]) {
        let take = |done: llm_json_core::Extraction<u32>| done.doubts().to_vec();
        let job = log.job(doubted.clone());
        job.run(
            ["task"],
            |_| says(8),
            |one| seen.push((one.resumed, one.result.map(take).unwrap())),
        )
        .unwrap();
    }
    assert_eq!(Vec::from_iter(seen.iter().map(|one| one.0)), [true, true, false, true]);
    assert!(seen[0].1[0].reasons().contains(&Reason::Check));
    assert!(seen.iter().all(|one| one.1 == seen[0].1), "{seen:?}");
}

fn awaiting() -> Extractor<u32> {
    Extractor::new().check_async(|&n, _| {
        Box::pin(async move {
            tokio::task::yield_now().await;
            Ok(Vec::from_iter(not_8(&n)))
        })
    })
}

#[tokio::test]
async fn async_checks_run_on_a_resume_too() {
    let log = Log::new();
    let own_number = |request: &Request| says(request.task_id().unwrap());
    log.job(Extractor::<u32>::new()).run(numbered(20), own_number, drop).unwrap();
    let job = log.job(awaiting()).concurrency(4);
    let results = job.run_async(stream::iter(numbered(20)), async |_| says(99));
    let results: Vec<_> = results.map(Result::unwrap).collect().await;
    assert_eq!(results.len(), 20);
    for finished in results {
        let expected = if finished.id == "8" { "99" } else { &finished.id };
        assert_eq!(finished.result.unwrap().value.to_string(), expected);
        assert_eq!(finished.resumed, finished.id != "8");
    }
}

#[cfg(feature = "wire")]
#[test]
fn checks_run_on_the_logged_values_of_batches_too() {
    let log = Log::new();
    let own_number = |request: &Request| says(request.task_id().unwrap());
    log.job(Extractor::<u32>::new()).run(numbered(20), own_number, drop).unwrap();
    let batches = log.job(Extractor::new().check(not_8)).in_batches(log.0.path().join("batches"));
    let api = llm_json_core::wire::Api::openai("m");
    let standing = batches.take_round(&api, || numbered(20), drop).unwrap();
    assert_eq!((standing.tally.resumed, standing.waiting), (19, 1));
}

fn answered_by(model: &str) -> impl Fn(&Request) -> Reply {
    move |_| {
        let mut reply = Reply::new("1");
        reply.model = Some(model.to_owned());
        reply
    }
}

#[test]
fn a_job_that_names_no_model_stops_when_another_answers() {
    let log = Log::new();
    let job = log.job(Extractor::<u32>::new());
    job.run(numbered(3), answered_by("small"), drop).unwrap();
    for _ in 0..2 {
        let stopped = job.run(numbered(50), answered_by("large"), drop);
        let Err(JobError::Setup(fault)) = stopped else { panic!("{stopped:?}") };
        assert!(["small", "large", ".model("].iter().all(|word| fault.contains(word)), "{fault}");
    }
    assert_eq!(job.run(numbered(50), answered_by("small"), drop).unwrap().resumed, 3);

    // A name stands for whatever snapshot the provider serves under it.
    let named = log.job(Extractor::<u32>::new().model("large"));
    assert_eq!(named.run(numbered(3), answered_by("large-may"), drop).unwrap().resumed, 0);
    assert_eq!(named.run(numbered(50), answered_by("large-june"), drop).unwrap().resumed, 3);
}

#[test]
fn a_log_with_no_fingerprints_resumes_nothing_for_another_model() {
    let line = include_str!("../../fixtures/attempt-log-v2.jsonl").lines().next().unwrap();
    let mut line: Value = line.parse().unwrap();
    line.as_object_mut().unwrap().retain(|key, _| key != "history" && key != "attachments");
    for (model, calls) in [("m", 0), ("another", 1)] {
        let log = Log::new();
        std::fs::write(log.path(), line.to_string()).unwrap();
        let job = log.job(Extractor::<super::Ticket>::new().system("SYSTEM").model(model));
        let task = Task::new("THE TASK").with_id("t-1");
        assert_eq!(run(&job, task, |_| says(super::GOOD)).1.len(), calls);
    }
}

#[test]
fn a_digit_that_has_changed_in_the_log_is_no_value() {
    let log = Log::new();
    let job = log.job(Extractor::<u32>::new());
    assert_eq!(run(&job, "task", |_| says(1250)).0, Ok(1250));
    let sound = std::fs::read_to_string(log.path()).unwrap();
    std::fs::write(log.path(), sound.replace(r#""answer":"1250""#, r#""answer":"1350""#)).unwrap();
    let (value, requests) = run(&job, "task", |_| says(1250));
    assert_eq!((value, requests.len()), (Ok(1250), 1));

    // Another tool may write a line its own way.
    let spaced = sound.parse::<Value>().unwrap().to_string().replace("\":", "\": ");
    std::fs::write(log.path(), spaced).unwrap();
    assert_eq!(run(&job, "task", |_| says(1250)).1.len(), 0);
}
