//! A job's settings, and what it gives back.

use crate::base::reply::Usage;
use crate::base::text::{clip, one_line};
use crate::model::ModelError;
use crate::model::conversation::Cost;
use crate::run::{Attempt, ExtractError, Extraction, Extractor};
use std::collections::BTreeSet;
use std::fmt;
use std::io;
use std::ops::Add;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// Works through many tasks with one [`Extractor`], holding only those in flight. See the
/// [module](super) for an example.
///
/// A task with no [id](crate::Task::with_id) gets its place in the input, from `0`. One whose id is
/// taken ends in a [`Setup`](crate::run::ErrorKind::Setup) error, with no call. A panic in one task is
/// that task's error, of kind [`Panicked`](crate::run::ErrorKind::Panicked).
#[must_use]
pub struct Job<T> {
    pub(super) extractor: Extractor<T>,
    pub(super) concurrency: usize,
    pub(super) outage: Outage,
    pub(super) cost_budget: Option<Cost>,
    pub(super) log: Option<PathBuf>,
    pub(super) has_fresh_limits: bool,
    /// For [`Extractor::run_batch`], which owes every task a result. Each runs once, as it would
    /// alone, nothing stops the job, and a result's id is its task's index in the input.
    pub(super) is_batch: bool,
}

pub(super) type Outcome<T, E> = Result<Extraction<T>, ExtractError<E>>;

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
    /// Whether an earlier job has given it already, so that it came from the [log](Job::resume_from).
    /// A result that such a job may not have lived to give is not marked.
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
    /// Those among them that were [resumed](Finished::resumed).
    pub resumed: u64,
    /// How often the provider was found to be down.
    pub outages: u64,
    /// The replies that the [cache](crate::cache) could not keep.
    pub uncached: u64,
    /// The tokens spent, with those in the log.
    pub usage: Usage,
    /// The money spent on models that have prices, with that in the log.
    pub cost: Cost,
    /// In a [`JobError::Outage`] or [`JobError::Failing`], what went wrong last, such as the provider's
    /// own message.
    pub cause: Option<&'static str>,
}

impl Tally {
    pub(super) fn spend(&mut self, spent: Spent) {
        self.usage = self.usage + spent.usage;
        self.cost = self.cost + spent.cost;
    }

    /// Sets its cause. A `Tally` is `Copy` and so cannot own the text, which is kept in a table of
    /// bounded size that the whole process shares.
    pub(super) fn with_cause(self, cause: &str) -> Self {
        const MAX_CAUSES: usize = 1024;
        static CAUSES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());

        let line = one_line(&clip(cause, 1000));
        let mut causes = CAUSES.lock().unwrap_or_else(PoisonError::into_inner);
        if causes.len() < MAX_CAUSES && !causes.contains(line.as_str()) {
            causes.insert(line.clone().leak());
        }
        let cause = causes.get(line.as_str()).unwrap_or(&"see the errors of its last tasks");
        Self { cause: Some(cause), ..self }
    }

    fn stopped(&self) -> String {
        let cause = self.cause.map(|cause| format!(": {cause}")).unwrap_or_default();
        format!("the job stopped after {} tasks{cause}", self.finished)
    }

    /// Counts a task that has ended.
    pub(super) fn finish<T, E>(
        &mut self,
        id: Option<String>,
        result: Outcome<T, E>,
        resumed: bool,
    ) -> Finished<T, E> {
        self.finished += 1;
        self.failed += u64::from(result.is_err());
        self.resumed += u64::from(resumed);
        Finished { id: id.unwrap_or_default(), result, resumed, tally: *self }
    }
}

/// What some calls took.
#[derive(Clone, Copy, Default)]
pub(super) struct Spent {
    pub(super) usage: Usage,
    pub(super) cost: Cost,
}

impl Spent {
    pub(super) fn on(attempts: &[Attempt]) -> Self {
        let each = |one: &Attempt| Self { usage: one.usage, cost: one.cost.unwrap_or_default() };
        attempts.iter().map(each).fold(Self::default(), Self::add)
    }
}

impl Add for Spent {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { usage: self.usage + other.usage, cost: self.cost + other.cost }
    }
}

pub(super) fn attempts_of<T, E>(outcome: &Outcome<T, E>) -> &[Attempt] {
    outcome.as_ref().map_or_else(ExtractError::attempts, |done| &done.attempts)
}

/// Why a job stopped before its tasks ran out. Every task that it had begun has its result.
#[derive(Debug)]
#[non_exhaustive]
pub enum JobError {
    /// The provider is down, or three rounds of batches in a row have brought no result.
    Outage(Tally),
    /// A hundred tasks in a row ended in a permanent error, as with a wrong key, or in a check's.
    /// In batches, one task is enough if the error is the account's or a check's.
    Failing(Tally),
    /// The job's budget in money is spent.
    CostBudget(Tally),
    /// A setting is at fault, or a job that names no model has met another than its log shows.
    Setup(String),
    /// The log or the job's folder cannot be read or written, so the job could not be resumed.
    Log(io::Error),
    /// Another job is at work on this log or folder, so no task was begun.
    InUse(PathBuf),
    /// The provider did not take a batch, failed one as a whole, or did not give its results.
    Provider(ModelError),
    /// A batch may or may not exist at the provider, and creating it again could pay for it twice.
    /// Look there, and tell `Batches::assign` what you find.
    #[non_exhaustive]
    Unconfirmed {
        /// Our name for the batch.
        batch: String,
        /// How it came to that, and what to look at.
        reason: String,
    },
}

impl fmt::Display for JobError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outage(tally) => write!(f, "the provider is down, so {}", tally.stopped()),
            Self::Failing(tally) => {
                write!(f, "task after task ends in a permanent error, so {}", tally.stopped())
            }
            Self::CostBudget(tally) => write!(f, "the budget is spent, so {}", tally.stopped()),
            Self::Setup(cause) => write!(f, "the job cannot run: {cause}"),
            Self::Log(_) => f.write_str("the job's log or folder cannot be used"),
            Self::InUse(path) => write!(
                f,
                "another job is at work on {}, and both would pay for the same tasks",
                path.display()
            ),
            Self::Provider(error) => write!(f, "the provider's batch API failed: {error}"),
            Self::Unconfirmed { batch, reason } => write!(
                f,
                "the provider may already have the batch {batch}: {reason}; then call `assign`"
            ),
        }
    }
}

impl std::error::Error for JobError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Self::Log(error) = self { Some(error) } else { None }
    }
}

impl From<io::Error> for JobError {
    fn from(error: io::Error) -> Self {
        Self::Log(error)
    }
}

/// # Many tasks
impl<T> Extractor<T> {
    /// A job that runs tasks with this extractor, four at a time.
    pub fn job(&self) -> Job<T> {
        Job {
            extractor: self.clone(),
            concurrency: 4,
            outage: Outage::WaitUpTo(Duration::from_secs(3600)),
            cost_budget: None,
            log: None,
            has_fresh_limits: false,
            is_batch: false,
        }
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

    /// Holds all the job's calls to `amount`, with what its [log](Self::resume_from) shows, as
    /// [`Extractor::cost_budget`] holds those of one run. Every model needs a [price](crate::Rung::price).
    pub fn cost_budget(self, amount: f64) -> Self {
        Self { cost_budget: Some(amount.into()), ..self }
    }

    /// Writes each run to the [attempt log](crate::report::AttemptLog) at `path`, and takes from it
    /// each task that has finished before: one with the same id, label and
    /// [fingerprint](Extractor::fingerprint), that gave a value or failed for reasons of its own.
    /// Any other task goes on from the replies that it has paid for, even if its process was killed.
    ///
    /// A logged value is held to the type's rules and the extractor's checks, and asked for again if it fails.
    pub fn resume_from(self, path: impl Into<PathBuf>) -> Self {
        Self { log: Some(path.into()), ..self }
    }

    /// Sets whether what the [log](Self::resume_from) shows was spent is forgiven. Each task that
    /// failed is then asked afresh, with a new cap and past any cache, and the job's budget counts
    /// from zero. Values, and pieces that passed, are still taken from the log.
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let log = std::env::temp_dir().join(format!("fresh-{}.jsonl", std::process::id()));
    /// let job = || Extractor::<bool>::new().job().resume_from(&log);
    /// assert_eq!(job().run(["Is 7 prime?"], |_| "Who knows?", drop)?.failed, 1);
    /// assert_eq!(job().run(["Is 7 prime?"], |_| "true", drop)?.failed, 1);
    /// assert_eq!(job().fresh_limits(true).run(["Is 7 prime?"], |_| "true", drop)?.failed, 0);
    /// # std::fs::remove_file(log)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn fresh_limits(self, on: bool) -> Self {
        Self { has_fresh_limits: on, ..self }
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
            .field("fresh_limits", &self.has_fresh_limits)
            .finish()
    }
}
