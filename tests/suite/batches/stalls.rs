//! Failures that are no fault of a task's, and so are not final.

use super::own_client::results;
use super::{Said, extractor, said, tasks};
use llm_json_core::Issue;
use llm_json_core::batch::{Batches, JobError, Standing};
use llm_json_core::report::AttemptLog;
use llm_json_core::wire::Api;
use serde_json::{Value, json};
use tempfile::TempDir;

fn round(batches: &Batches<Said>, count: u32) -> Result<Standing, JobError> {
    batches.take_round(&Api::openai("m"), || tasks(count), drop)
}

/// Takes a round, fails its first `failing` requests and answers the rest. Gives how many it had.
fn answer(batches: &Batches<Said>, count: u32, failing: usize, status: u16, code: &str) -> u64 {
    let batch = round(batches, count).unwrap().open.remove(0);
    let mut lines = results(&batch, |_| said(1));
    for line in lines.iter_mut().take(failing) {
        let mut result: Value = line.parse().unwrap();
        let error = json!({"message": code, "code": code});
        result["response"] = json!({"status_code": status, "body": {"error": error}});
        *line = result.to_string();
    }
    batches.give_results(&batch.name, lines.join("\n").as_bytes()).unwrap();
    batch.requests
}

fn assert_each_value_is_paid_once(batches: &Batches<Said>, count: u32) {
    let mut numbers = Vec::new();
    let standing = batches.take_round(
        &Api::openai("m"),
        || tasks(count),
        |one| numbers.push(one.result.unwrap().value.number),
    );
    let standing = standing.unwrap();
    assert_eq!((standing.is_done(), standing.tally.cost.amount()), (true, f64::from(count)));
    assert_eq!(numbers, vec![1; count as usize]);
}

#[test]
fn an_error_of_the_account_stops_the_job_and_only_what_is_missing_is_asked_again() {
    for (count, failing, status, code) in [
        (200, 200, 429, "insufficient_quota"),
        (5, 1, 429, "insufficient_quota"),
        (2, 2, 404, "model_not_found"),
        (20, 20, 400, "bad_setting"),
    ] {
        let folder = TempDir::new().unwrap();
        let batches = extractor().job().in_batches(folder.path());
        for _ in 0..2 {
            answer(&batches, count, failing, status, code);
            let stopped = round(&batches, count);
            let Err(JobError::Failing(tally)) = stopped else { panic!("{code}: {stopped:?}") };
            assert!(tally.cause.unwrap().contains(code));
        }
        assert_eq!(answer(&batches, count, 0, status, code), failing as u64);
        assert_each_value_is_paid_once(&batches, count);
    }
}

#[test]
fn an_outage_stops_the_job_and_leaves_no_fallback() {
    for (count, failing) in [(20, 20), (1, 1), (30, 10)] {
        let folder = TempDir::new().unwrap();
        let extractor = extractor().transient_retries(2).fallback(|_, _| Some(Said { number: 0 }));
        let batches = extractor.job().in_batches(folder.path());
        for _ in 0..2 {
            for _ in 0..3 {
                answer(&batches, count, failing, 503, "server_error");
            }
            let stopped = round(&batches, count);
            let Err(JobError::Outage(tally)) = stopped else { panic!("{stopped:?}") };
            assert!(tally.cause.unwrap().contains("503"));
        }
        assert_eq!(answer(&batches, count, 0, 503, ""), failing as u64);
        assert_each_value_is_paid_once(&batches, count);
    }
}

#[test]
fn a_task_that_the_server_chokes_on_ends_after_a_second_chance() {
    let folder = TempDir::new().unwrap();
    let batches = extractor().transient_retries(1).job().in_batches(folder.path());
    let choke = || [(); 2].map(|()| answer(&batches, 5, 1, 500, "server_error"));
    assert_eq!(choke(), [5, 1]);
    assert!(matches!(round(&batches, 5), Err(JobError::Outage(_))));
    assert_eq!(choke(), [1, 1]);
    let standing = round(&batches, 5).unwrap();
    assert_eq!((standing.is_done(), standing.tally.failed), (true, 1));
}

#[test]
fn replies_that_could_not_be_checked_are_checked_by_a_later_call() {
    let folder = TempDir::new().unwrap();
    let batches = extractor().job().in_batches(folder.path());
    answer(&batches, 2, 0, 200, "");
    let down = extractor().check_with(|_, _| Err::<Option<Issue>, _>("db down".into()));
    for _ in 0..2 {
        let stopped = round(&down.job().in_batches(folder.path()), 2);
        let Err(JobError::Failing(tally)) = stopped else { panic!("{stopped:?}") };
        assert!(tally.cause.unwrap().contains("db down"), "{tally:?}");
    }
    assert_each_value_is_paid_once(&batches, 2);
    let log = AttemptLog::read(folder.path().join("log.jsonl")).unwrap();
    assert_eq!(log.flat_map(|run| run.unwrap().attempts).filter(|one| !one.cached).count(), 2);
}
