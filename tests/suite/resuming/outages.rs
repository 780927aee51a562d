//! What the provider is to blame for is never final, and what a document is to blame for stops no job.

use super::{Answer, Log, numbered, run, says, wrong_key};
use llm_json_core::batch::{Finished, Job, JobError, Outage, Tally};
use llm_json_core::model::{Finish, ModelError};
use llm_json_core::testing::ManualClock;
use llm_json_core::{Extractor, Reply, Request, Rung, Task};
use std::collections::HashSet;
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
        (ModelError::transient("500"), 1),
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
fn one_job_gets_past_any_run_of_documents_that_look_like_an_outage() {
    for bad in [20..280, 1..300] {
        let (log, cache) = (Log::new(), TempDir::new().unwrap());
        let extractor = Extractor::<u32>::new().model("m").transient_retries(0);
        let job = log.job(extractor.cache_in(cache.path()));
        let answers = AtomicUsize::new(0);
        let model = |request: &Request| {
            let place: usize = request.task_id().unwrap().parse().unwrap();
            if bad.contains(&place) { overloaded() } else { says(answers.fetch_add(1, Relaxed)) }
        };
        let values = || {
            let mut values = Vec::new();
            let keep = |one: Finished<u32, _>| values.extend(one.result.map(|done| done.value));
            (job.run(numbered(300), model, keep).unwrap(), values)
        };
        let (tally, first) = values();
        assert_eq!((tally.finished, tally.failed as usize, tally.outages), (300, bad.len(), 1));
        assert_eq!(tally.usage.output_tokens as usize, answers.load(Relaxed));
        assert!(answers.load(Relaxed) <= first.len() + bad.len() / 8, "{answers:?}");
        // The task that was run again to try the provider keeps the value that it gave.
        assert_eq!(values().1, first);
    }
}

#[test]
fn an_outage_amid_bad_documents_is_waited_for_and_then_stops_the_job() {
    let clock = ManualClock::default();
    let job = Extractor::<u32>::new().transient_retries(0).clock(&clock).job().concurrency(1);
    let furthest = AtomicUsize::new(0);
    let model = |request: &Request| {
        let place: usize = request.task_id().unwrap().parse().unwrap();
        let is_down = furthest.fetch_max(place, Relaxed) >= 120;
        if place >= 20 || is_down { overloaded() } else { says(1) }
    };
    let (end, ..) = work(&job, model);
    assert!(matches!(end, Err(JobError::Outage(tally)) if tally.finished < 200), "{end:?}");
    assert_eq!(clock.waits().iter().sum::<Duration>(), Duration::from_secs(2 * 3600));
}

#[test]
fn the_causes_of_stopped_jobs_take_bounded_memory() {
    const NAME: &str = "resuming::outages::the_causes_of_stopped_jobs_take_bounded_memory";
    // The table of causes is the process's, so the other tests must not share it.
    if std::env::var_os("IS_ALONE").is_none() {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        let output = child.args(["--exact", NAME]).env("IS_ALONE", "1").output().unwrap();
        let said = String::from_utf8(output.stdout).unwrap();
        return assert!(said.contains("1 passed"), "{said}");
    }
    let job = Extractor::<u32>::new().transient_retries(0).job().on_outage(Outage::Stop);
    let cause = |id: usize| {
        let model = |_: &Request| Err::<Reply, _>(ModelError::transient(format!("503 #{id}")));
        let end = job.run(numbered(8), model, drop);
        let Err(JobError::Outage(tally)) = end else { panic!("{end:?}") };
        tally.cause.unwrap()
    };
    assert!(cause(0).contains("503 #0") && std::ptr::eq(cause(0), cause(0)));
    let kept: HashSet<_> = (0..1100).map(|id| cause(id).as_ptr()).collect();
    assert_eq!(kept.len(), 1025);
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
