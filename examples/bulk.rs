//! Works through 2,000 documents with a scripted model. The provider goes down twice: the job waits
//! out the first outage and stops at the second, and a second job resumes from the log.

use llm_json_core::batch::{Finished, JobError, Outage, Tally};
use llm_json_core::testing::ManualClock;
use llm_json_core::{Extractor, LlmOutput, ModelError, Price, Request, Rung, Task};
use serde::Deserialize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

const DOCUMENTS: u64 = 2000;

#[derive(Debug, Deserialize, LlmOutput)]
struct Review {
    #[llm(min = 1, max = 5)]
    stars: u8,
}

fn documents() -> impl Iterator<Item = Task> {
    (1..=DOCUMENTS).map(|n| Task::new(format!("Rate review {n}.")).with_id(format!("review-{n}")))
}

/// Cannot read one review in a hundred, and fails whichever calls `is_down` picks.
fn model(is_down: fn(usize) -> bool) -> impl Fn(&Request) -> Result<&'static str, ModelError> {
    let calls = AtomicUsize::new(0);
    move |request| match is_down(calls.fetch_add(1, Ordering::Relaxed)) {
        true => Err(ModelError::transient("503 Service Unavailable")),
        false if request.task_id().is_some_and(|id| id.ends_with("00")) => Ok("It is blank."),
        false => Ok(r#"{"stars": 4}"#),
    }
}

fn work(log: &Path, is_down: fn(usize) -> bool) -> Result<Tally, JobError> {
    // This clock makes the waits pass at once.
    let extractor = Extractor::<Review>::new()
        .model(Rung::new("small").price(Price::per_million(1.0, 4.0)))
        .clock(&ManualClock::default());
    let patience = Outage::WaitUpTo(Duration::from_secs(3600));
    let job = extractor.job().concurrency(8).on_outage(patience).resume_from(log);
    let mut stars = 0;
    job.run(documents(), model(is_down), |Finished { result, tally, .. }| {
        stars += result.map_or(0, |done| u64::from(done.value.stars));
        if tally.finished.is_multiple_of(250) {
            let Tally { finished, failed, resumed, outages, cost, .. } = tally;
            println!(
                "{finished:>5}/{DOCUMENTS}: {stars} stars, {failed} failed, {resumed} from the log, {outages} outages, ${:.3}",
                cost.amount()
            );
        }
    })
}

fn stop_and_resume() -> Result<Tally, JobError> {
    let log = std::env::temp_dir().join(format!("bulk-{}.jsonl", std::process::id()));
    if let Err(stopped) = work(&log, |call| (400..460).contains(&call) || call > 1300) {
        println!("stopped: {stopped}\n\nresuming from the log");
    }
    let tally = work(&log, |_| false);
    std::fs::remove_file(log)?;
    tally
}

fn main() -> Result<(), JobError> {
    stop_and_resume().map(drop)
}

#[test]
fn only_the_unreadable_documents_fail() {
    let tally = stop_and_resume().unwrap();
    assert_eq!((tally.finished, tally.failed), (DOCUMENTS, 20));
    assert!((1100..1300).contains(&tally.resumed), "{tally:?}");
}
