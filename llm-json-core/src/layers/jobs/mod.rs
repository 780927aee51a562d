//! Runs any number of tasks. A [`Job`] takes each task when it has room for it, and gives each
//! result as soon as it is ready.
//!
//! ```
//! use llm_json_core::{Extractor, Task};
//!
//! let tasks = (1..=1000).map(|n| Task::new(format!("Is {n} even?")).with_id(format!("doc-{n}")));
//! let mut even = 0;
//! let tally = Extractor::<bool>::new().job().concurrency(8).run(tasks, |_| "true", |finished| {
//!     even += usize::from(finished.result.is_ok_and(|done| done.value));
//! })?;
//! assert_eq!((tally.finished, tally.failed, even), (1000, 0, 1000));
//! # Ok::<(), llm_json_core::batch::JobError>(())
//! ```

mod drive;
mod guard;
mod health;
mod ids;
mod in_flight;
mod job;
mod lock;
mod logged;
mod replay;
mod resume;
#[cfg(feature = "wire")]
mod rounds;
mod schedule;

pub use job::{Finished, Job, JobError, Outage, Tally};
#[cfg(feature = "wire")]
pub use rounds::{Batch, Batches, Standing};
