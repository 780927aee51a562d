//! Jobs in provider batches.

#[cfg(feature = "client")]
mod budgets;
#[cfg(feature = "client")]
mod faults;
#[cfg(feature = "client")]
mod kills;
#[cfg(feature = "client")]
mod limits;
mod own_client;
#[cfg(feature = "client")]
mod provider;
#[cfg(feature = "client")]
mod rig;
#[cfg(feature = "client")]
mod rounds;
mod stalls;
#[cfg(feature = "client")]
mod transfers;

use llm_json_core::model::Price;
use llm_json_core::testing::ManualClock;
use llm_json_core::{Extractor, LlmOutput, Rung, Task};

#[derive(Debug, PartialEq, serde::Deserialize, LlmOutput)]
struct Said {
    #[llm(max = 999)]
    number: u32,
}

/// A call of 100 tokens in and 10 out costs 2.0 at the full price.
fn priced(model: &str) -> Rung {
    Rung::new(model).price(Price::per_million(1e4, 1e5))
}

fn extractor() -> Extractor<Said> {
    Extractor::new().model(priced("small")).include_task(true).clock(&ManualClock::default())
}

fn tasks(count: u32) -> impl Iterator<Item = Task> {
    (0..count).map(|n| Task::new(format!("Say {n}, 请.\n")).with_id(format!("doc/{n}")))
}

fn said(number: u32) -> String {
    format!(r#"{{"number": {number}}}"#)
}
