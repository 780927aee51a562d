//! The same documents three times. The second run is free, and the third pays only for the replies
//! that a new check rejects.

use crate::{Review, documents, extractor};
use llm_json_core::batch::JobError;
use llm_json_core::{Extractor, Issue, Request};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

fn calls_paid(name: &str, extractor: &Extractor<Review>) -> Result<usize, JobError> {
    let calls = AtomicUsize::new(0);
    let model = |request: &Request| {
        calls.fetch_add(1, Ordering::Relaxed);
        let is_glowing =
            request.attempt() == 1 && request.task_id().is_some_and(|id| id.ends_with("50"));
        if is_glowing { r#"{"stars": 5}"# } else { r#"{"stars": 4}"# }
    };
    let tally = extractor.job().run(documents(), model, drop)?;
    println!("{name}: {calls:?} calls, ${:.3}", tally.cost);
    Ok(calls.into_inner())
}

pub fn tighten_a_rule(folder: &Path) -> Result<[usize; 3], JobError> {
    let cached = extractor().cache_in(folder).include_task(true);
    let no_praise =
        |review: &Review| (review.stars == 5).then(|| Issue::new("stars", "look again"));
    Ok([
        calls_paid("first run", &cached)?,
        calls_paid("the same again", &cached)?,
        calls_paid("with a new check", &cached.check(no_praise))?,
    ])
}

#[test]
fn only_new_questions_are_paid_for() {
    assert_eq!(tighten_a_rule(tempfile::tempdir().unwrap().path()).unwrap(), [2000, 0, 20]);
}
