//! The provider goes down twice: the job waits out the first outage and stops at the second, and a
//! second job resumes from the log.

use crate::{DOCUMENTS, documents, extractor};
use llm_json_core::Request;
use llm_json_core::batch::{Finished, JobError, Outage, Tally};
use llm_json_core::model::ModelError;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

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
    let patience = Outage::WaitUpTo(Duration::from_secs(3600));
    let job = extractor().job().concurrency(8).on_outage(patience).resume_from(log);
    let mut stars = 0;
    job.run(documents(), model(is_down), |Finished { result, tally, .. }| {
        stars += result.map_or(0, |done| u64::from(done.value.stars));
        if tally.finished.is_multiple_of(500) {
            let Tally { finished, failed, resumed, outages, cost, .. } = tally;
            println!(
                "{finished:>5}/{DOCUMENTS}: {stars} stars, {failed} failed, {resumed} from the log, {outages} outages, ${:.3}",
                cost.amount()
            );
        }
    })
}

pub fn stop_and_resume(log: &Path) -> Result<Tally, JobError> {
    if let Err(stopped) = work(log, |call| (400..460).contains(&call) || call > 1300) {
        println!("stopped: {stopped}\nresuming from the log");
    }
    work(log, |_| false)
}

#[test]
fn only_the_unreadable_documents_fail() {
    let folder = tempfile::tempdir().unwrap();
    let tally = stop_and_resume(&folder.path().join("log.jsonl")).unwrap();
    assert_eq!((tally.finished, tally.failed), (DOCUMENTS, 20));
    assert!((1100..1300).contains(&tally.resumed), "{tally:?}");
}
