//! Works through 2,000 documents with a scripted model: as a job through outages, with a cache, and
//! in a provider's batches.

#[cfg(feature = "wire")]
mod batches;
mod cache;
mod outages;

use llm_json_core::model::Price;
use llm_json_core::testing::ManualClock;
use llm_json_core::{Extractor, LlmOutput, Rung, Task};
use serde::Deserialize;

const DOCUMENTS: u64 = 2000;

#[derive(Debug, Deserialize, LlmOutput)]
struct Review {
    #[llm(min = 1, max = 5)]
    stars: u8,
}

fn documents() -> impl Iterator<Item = Task> {
    (1..=DOCUMENTS).map(|n| Task::new(format!("Rate review {n}.")).with_id(format!("review-{n}")))
}

/// Its clock makes the waits pass at once.
fn extractor() -> Extractor<Review> {
    let model = Rung::new("small").price(Price::per_million(1.0, 4.0));
    Extractor::new().model(model).clock(&ManualClock::default())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    println!("# A job through two outages");
    outages::stop_and_resume(&folder.path().join("log.jsonl"))?;
    println!("\n# A cache, while a rule is worked on");
    cache::tighten_a_rule(&folder.path().join("cache"))?;
    println!("\n# Provider batches");
    #[cfg(feature = "wire")]
    batches::round_by_round(&folder.path().join("batches"))?;
    #[cfg(not(feature = "wire"))]
    println!("They need a feature: cargo run --example bulk --features wire");
    Ok(())
}
