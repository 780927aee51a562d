//! What the provider is to blame for is never final, and what a document is to blame for stops no job.

use super::{Answer, Log, numbered, run, says, wrong_key};
use llm_json_core::batch::{Job, JobError, Outage, Tally};
use llm_json_core::model::{Finish, ModelError};
use llm_json_core::testing::ManualClock;
use llm_json_core::{Extractor, Reply, Request, Rung, Task};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use tempfile::TempDir;

fn overloaded() -> Answer {
    Err(ModelError::transient("503"))
}

/// How a job of 300 tasks ends, its calls, and its values that are free of doubt.
fn work(
    job: &Job<u32>,
    model: impl Fn(&Request) -> Answer + Sync,
) -> (Result<Tally, JobError>, usize, usize) {
    let (calls, mut sure) = (AtomicUsize::new(0), 0);
    let counted = |request: &Request| (calls.fetch_add(1, Relaxed), model(request)).1;
    let end = job.run(numbered(300), counted, |finished| {
        sure += usize::from(finished.result.is_ok_and(|done| done.doubts().is_empty()));
    });
    (end, calls.into_inner(), sure)
}

fn with_opinion() -> Extractor<u32> {
    Extractor::new().model("a").second_opinions(["b"])
}

#[test]
fn an_opinion_that_is_down_stops_the_job_and_a_resume_asks_only_for_what_is_missing() {
    for (fault, cause, begun) in [(overloaded(), "503", 8), (wrong_key(), "401", 100)] {
        let log = Log::new();
        let job = log.job(with_opinion()).on_outage(Outage::Stop);
        let model =
            |request: &Request| if request.opinion().is_some() { fault.clone() } else { says(1) };
        let error = work(&job, model).0.unwrap_err();
        assert!(matches!(error, JobError::Outage(_) | JobError::Failing(_)), "{error:?}");
        assert!(error.to_string().contains(cause), "{error}");
        for calls in [600 - begun, 0] {
            let (end, made, sure) = work(&job, |_| says(1));
            assert_eq!((end.unwrap().failed, made, sure), (0, calls, 300));
        }
    }
}

#[test]
fn a_failed_question_about_pieces_that_differ_is_named_and_asked_again() {
    let refusal = Ok(Reply::new("No.").with_finish(Finish::Refusal));
    for (fault, cause, calls) in
        [(overloaded(), "unavailable", 1), (wrong_key(), "call failed", 1), (refusal, "", 0)]
    {
        let log = Log::new();
        let job = log.job(Extractor::<u32>::new().piece_size(20));
        let task = || Task::new("The total?").with_source("The total is 10.\n\nThe total is 99.");
        let model =
            |request: &Request| request.piece().map_or(fault.clone(), |at| says([10, 99][at]));
        let mut doubt = String::new();
        job.run([task()], model, |one| doubt = one.result.unwrap().doubts()[0].to_string())
            .unwrap();
        assert!(doubt.contains(cause) && !doubt.contains("chose none"), "{doubt}");
        assert!(!doubt.contains("503") && !doubt.contains("401"), "it quotes the server: {doubt}");

        let (value, requests) = run(&job, task(), |_| says(r#"{"part_1": 99}"#));
        assert_eq!((value, requests.len()), (Ok([10, 99][calls]), calls));
    }
}

#[test]
fn a_failure_is_not_final_if_a_model_was_down_before_its_escalation_was_rejected() {
    for (fault, escalated, calls) in [
        (ModelError::transient("503"), "Hm.", 1),
        (ModelError::spent_quota("402"), "Hm.", 1),
        (ModelError::unsuitable("too long"), "Hm.", 0),
        (ModelError::transient("503"), "7", 0),
    ] {
        let log = Log::new();
        let job = log.job(Extractor::<u32>::new().model("a").escalate_to("b", 1));
        let (first, _) = run(&job, "task", |request| match request.model() {
            Some("a") => Err(fault.clone()),
            _ => says(escalated),
        });
        let (second, requests) = run(&job, "task", |_| says(7));
        let expected = if calls == 0 { first } else { Ok(7) };
        assert_eq!((second, requests.len()), (expected, calls), "{fault}");
    }
}

#[test]
fn a_panic_in_an_opinion_keeps_the_value() {
    let log = Log::new();
    let job = log.job(with_opinion());
    let model = |request: &Request| if request.opinion().is_some() { panic!("a bug") } else { "7" };
    let mut done = None;
    job.run(["task"], model, |finished| done = finished.result.ok()).unwrap();
    let done = done.unwrap();
    assert!(done.value == 7 && done.doubts()[0].to_string().contains("no opinion"), "{done:?}");
    assert_eq!(done.attempts[1].error.as_ref().unwrap().to_string(), "a bug");
    assert_eq!(run(&job, "task", |_| says(7)).1.len(), 1);
}

#[test]
fn an_opinion_has_the_first_models_timeout_unless_it_has_its_own() {
    let within = |name, seconds| Rung::new(name).timeout(Duration::from_secs(seconds));
    let extractor = Extractor::<u32>::new().model(within("a", 5));
    let extractor = extractor.second_opinions([Rung::new("b"), within("c", 9)]);
    let mut seen = Vec::new();
    let model =
        |request: &Request| (seen.push(request.time_left().map(|left| left.as_secs())), "1").1;
    extractor.run("task", model).unwrap();
    assert_eq!(seen, [Some(5), Some(5), Some(9)]);
}

#[test]
fn bad_documents_in_a_row_block_no_job_for_good() {
    for (fault, jobs) in [
        (ModelError::unsuitable("too long"), 1),
        (ModelError::permanent("400"), 2),
        (ModelError::transient("500"), 2),
    ] {
        let log = Log::new();
        let job = log.job(Extractor::<u32>::new().transient_retries(0));
        let model = |request: &Request| {
            let place: usize = request.task_id().unwrap().parse().unwrap();
            if (20..140).contains(&place) { Err(fault.clone()) } else { says(1) }
        };
        let ends = Vec::from_iter((0..jobs).map(|_| work(&job, model)));
        assert_eq!(ends[jobs - 1].2, 180, "{fault}: {ends:?}");
        assert_eq!(work(&job, model).0.unwrap().failed, 120);
    }
}

#[test]
fn a_key_that_is_still_wrong_stops_each_resume() {
    let log = Log::new();
    for fault in [wrong_key(), Err(ModelError::spent_quota("402"))].into_iter().cycle().take(5) {
        let (end, ..) = work(&log.job(Extractor::new()), |_| fault.clone());
        assert!(matches!(end, Err(JobError::Failing(_))), "{end:?}");
    }
    assert_eq!(work(&log.job(Extractor::new()), |_| says(1)).2, 300);
}

#[test]
fn empty_replies_are_an_outage_and_are_kept_nowhere() {
    let (log, cache) = (Log::new(), TempDir::new().unwrap());
    let extractor = Extractor::<u32>::new().model("m").cache_in(cache.path());
    let job = log.job(extractor.clone()).on_outage(Outage::Stop);
    let (end, calls, _) = work(&job, |_| says(" \n"));
    assert!(matches!(end, Err(JobError::Outage(_))) && calls == 24, "{end:?} after {calls} calls");
    let (_, calls, sure) = work(&job, |_| says(1));
    assert_eq!((calls, sure), (300, 300));

    // A model that has spent its tokens on reasoning has not said nothing.
    let cut = |_: &Request| Reply::new("").with_finish(Finish::Length);
    let job = Extractor::<u32>::new().clock(&ManualClock::default()).job().on_outage(Outage::Stop);
    assert_eq!(job.run(numbered(20), cut, drop).unwrap().failed, 20);
}
