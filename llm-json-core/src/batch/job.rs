//! A job's settings, and what it gives back.

use crate::conversation::Cost;
use crate::extract::{ExtractError, Extraction, Extractor};
use crate::reply::Usage;
use std::fmt;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

/// Works through many tasks with one [`Extractor`], holding only those in flight. See the
/// [module](super) for an example.
///
/// A task with no [id](crate::Task::with_id) gets its place in the input, from `0`. A panic in one
/// task is that task's error, of kind [`Panicked`](crate::ErrorKind::Panicked).
#[must_use]
pub struct Job<T> {
    pub(super) extractor: Extractor<T>,
    pub(super) concurrency: usize,
    pub(super) outage: Outage,
    pub(super) cost_budget: Option<Cost>,
    pub(super) log: Option<PathBuf>,
}

/// What a job does once several tasks in a row have found the provider unavailable. Either way,
/// it stops taking tasks at its usual pace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outage {
    /// Hold those tasks, try one at a time with growing pauses, and go on once one gets through.
    /// After this long, stop. The default is an hour.
    WaitUpTo(Duration),
    /// Stop.
    Stop,
}

/// The end of one task.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished<T, E> {
    /// The task's id.
    pub id: String,
    /// Its value, or why it has none.
    pub result: Result<Extraction<T>, ExtractError<E>>,
    /// Whether it came from the job's [log](Job::resume_from), with no call.
    pub resumed: bool,
    /// The job so far, this task included.
    pub tally: Tally,
}

/// How far a job has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// The tasks that have ended, with a value or without.
    pub finished: u64,
    /// Those among them that gave no value.
    pub failed: u64,
    /// Those among them that came from the log.
    pub resumed: u64,
    /// How often the provider was found to be down.
    pub outages: u64,
    /// The tokens spent, with those in the log.
    pub usage: Usage,
    /// The money spent on models that have prices, with that in the log.
    pub cost: Cost,
}

/// Why a job stopped before its tasks ran out. Every task that it had begun has its result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JobError {
    /// The provider is down.
    #[error("the provider is down, so the job stopped after {} tasks", .0.finished)]
    Outage(Tally),
    /// A hundred tasks in a row ended in a permanent error, as with a wrong key, or in a check's.
    #[error("task after task ends in a permanent error, so the job stopped after {} tasks", .0.finished)]
    Failing(Tally),
    /// The job's budget in money is spent.
    #[error("the job's budget is spent after {} tasks", .0.finished)]
    CostBudget(Tally),
    /// A setting is at fault, so no task was begun.
    #[error("the job cannot run: {0}")]
    Setup(String),
    /// The log cannot be read or written, so the job could not be resumed.
    #[error("the job's log cannot be used")]
    Log(#[from] io::Error),
}

impl<T> Extractor<T> {
    /// A job that runs tasks with this extractor, four at a time.
    pub fn job(&self) -> Job<T> {
        let outage = Outage::WaitUpTo(Duration::from_secs(3600));
        Job { extractor: self.clone(), concurrency: 4, outage, cost_budget: None, log: None }
    }
}

impl<T> Job<T> {
    /// Sets how many tasks run at once (at least one).
    pub fn concurrency(self, tasks: usize) -> Self {
        Self { concurrency: tasks.max(1), ..self }
    }

    /// Sets what happens while the provider is down.
    pub fn on_outage(self, outage: Outage) -> Self {
        Self { outage, ..self }
    }

    /// Begins no task once the job has cost `amount`. Those in flight still finish. Every model
    /// needs a [price](crate::Rung::price).
    pub fn cost_budget(self, amount: f64) -> Self {
        Self { cost_budget: Some(amount.into()), ..self }
    }

    /// Writes each run to the [attempt log](crate::report::AttemptLog) at `path`, and takes from it
    /// each task that has finished before: one with the same id, text and label, that gave a value
    /// or failed for reasons of its own.
    ///
    /// A logged value is held to the type's rules again, but not to the extractor's checks.
    pub fn resume_from(self, path: impl Into<PathBuf>) -> Self {
        Self { log: Some(path.into()), ..self }
    }
}

impl<T> fmt::Debug for Job<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job")
            .field("extractor", &self.extractor)
            .field("concurrency", &self.concurrency)
            .field("outage", &self.outage)
            .field("cost_budget", &self.cost_budget)
            .field("log", &self.log)
            .finish()
    }
}
