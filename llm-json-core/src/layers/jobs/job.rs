//! A job's settings, and what it gives back.

use crate::base::reply::Usage;
use crate::base::text::{clip, one_line};
use crate::model::ModelError;
use crate::model::conversation::Cost;
use crate::model::record::{total_cost, total_usage};
use crate::run::{Attempt, ExtractError, Extraction, Extractor};
use std::collections::BTreeSet;
use std::fmt;
use std::io;
use std::ops::Add;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// Runs many tasks with one [`Extractor`], and holds only those in flight. See the [module](super)
/// for an example.
///
/// A task with no [id](crate::Task::with_id) gets its index in the input, from `0`. A task with the
/// id of an earlier one gets a [`Setup`](crate::run::ErrorKind::Setup) error and no call, and one
/// that panics gets a [`Panicked`](crate::run::ErrorKind::Panicked) error.
///
/// The extractor's rate limits and budgets apply, and a server's retry-after delays all its calls
/// to that model. Do not set a circuit breaker, since it counts bad documents as failures.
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

/// What a job does once eight tasks in a row, or their opinions, have found the provider
/// unavailable or had empty replies. With fewer, each such task runs again later, twice at most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outage {
    /// Hold those tasks, and try one at a time with growing pauses, for this long: an hour by
    /// default. Then run the last task that gave a value once more. If it gets an answer, the held
    /// documents are at fault: they get their errors and the job goes on, with one such run for
    /// every eight more that fail. Otherwise stop. These runs count in the tally and the budget,
    /// and are not logged.
    WaitUpTo(Duration),
    /// Stop the job at once.
    Stop,
}

/// The result of one task.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished<T, E> {
    /// The task's id.
    pub id: String,
    /// Its value, or why it has none.
    pub result: Result<Extraction<T>, ExtractError<E>>,
    /// Whether an earlier job already gave this result, which now comes from the
    /// [log](Job::resume_from). If that job died before your callback returned, the result is not
    /// marked, so every result comes unmarked at least once.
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
    /// The finished tasks that gave no value.
    pub failed: u64,
    /// The finished tasks that were [resumed](Finished::resumed).
    pub resumed: u64,
    /// How often the provider was found to be down.
    pub outages: u64,
    /// The replies that the [cache](crate::cache) could not keep.
    pub uncached: u64,
    /// The tokens spent, with those in the log.
    pub usage: Usage,
    /// The money spent on models that have prices, with that in the log.
    pub cost: Cost,
    /// What went wrong last, such as the provider's message, in a [`JobError::Outage`] or
    /// [`JobError::Failing`]. A process keeps 1,024 different causes, and then gives a fixed text.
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
        Self { usage: total_usage(attempts), cost: total_cost(attempts).unwrap_or_default() }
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

/// Why a job stopped before its tasks ran out. Every task that it had begun has its result. Only
/// new calls count towards `Outage` and `Failing`: results from the log or the cache neither add to
/// the failures in a row nor reset them.
#[derive(Debug)]
#[non_exhaustive]
pub enum JobError {
    /// The provider is down, or three rounds of batches in a row have brought no result.
    Outage(Tally),
    /// A hundred tasks in a row met a permanent error, such as a wrong key, or an error of a check.
    /// [`ModelError::unsuitable`] does not count. In batches, one error of the account or of a
    /// check is enough.
    Failing(Tally),
    /// The job's budget in money is spent.
    CostBudget(Tally),
    /// A setting is wrong, or the job names no model and another model answered than its log shows.
    Setup(String),
    /// The log or the job's folder cannot be read or written, or the log was removed.
    Log(io::Error),
    /// Another job, in any process, is using this folder, or this log under the same label. No task
    /// was begun. The system lifts the lock when its holder dies.
    InUse(PathBuf),
    /// The provider did not take a batch, failed one as a whole, or did not give its results.
    Provider(ModelError),
    /// The provider may already have a batch, and creating it again could pay for it twice. This
    /// happens when Anthropic's response to creating one is lost. Find the batch whose `custom_id`s
    /// start with this name, and give its id to `Batches::assign`.
    #[non_exhaustive]
    Unconfirmed {
        /// Our name for the batch.
        batch: String,
        /// What happened, and which ids the batch could have.
        reason: String,
    },
}

impl fmt::Display for JobError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outage(tally) => {
                write!(f, "the provider is down, so {}; run it again later", tally.stopped())
            }
            Self::Failing(tally) => {
                write!(f, "tasks keep failing, so {}; mend that and run it again", tally.stopped())
            }
            Self::CostBudget(tally) => write!(
                f,
                "the budget is spent, so {}; raise `cost_budget` to go on",
                tally.stopped()
            ),
            Self::Setup(cause) => write!(f, "the job cannot run: {cause}"),
            Self::Log(_) => f.write_str(
                "the job's log or folder cannot be used; check its path, permissions and disk",
            ),
            Self::InUse(path) => {
                write!(f, "another job is at work on {}; wait for it to end", path.display())
            }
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

    /// Limits the cost of all the job's calls, with those in its [log](Self::resume_from), as
    /// [`Extractor::cost_budget`] limits one run's. Only what calls in flight cost beyond their
    /// estimate can pass it. Every model needs a [price](crate::Rung::price).
    pub fn cost_budget(self, amount: f64) -> Self {
        Self { cost_budget: Some(amount.into()), ..self }
    }

    /// Writes each run to the [attempt log](crate::report::AttemptLog) at `path`, and resumes each
    /// task that the log shows with the same id, label and [fingerprint](Extractor::fingerprint).
    ///
    /// | the log shows | the job |
    /// | --- | --- |
    /// | a value | gives it with no call if it passes today's rules and checks, async ones too, and otherwise asks again. A salvaged value is asked again, unless this extractor salvages too. |
    /// | a failure that would recur: every reply rejected, a refusal, a filter, the run's budget spent | gives that failure with no call |
    /// | any other failure, one after a model was unavailable, a killed process, or a value whose opinion or question about its pieces failed | replays the replies that were paid for, and asks for what is missing |
    ///
    /// Replayed replies count against the task's retries, and its earlier calls against its
    /// budgets. Up to 100 tasks that failed before wait until the new ones have run. Any more do
    /// not count as failures in a row, nor does a task that failed while others succeeded.
    ///
    /// A file that is not a log is refused and left as it is, and so is a log with a hard link. A
    /// line that is torn or fails its checksum loses only itself. A log of version 1 or 2 resumes
    /// only tasks that are text alone, by their text, system prompt, model and (from version 2) id.
    ///
    /// The lock and the replies of unfinished runs are in a folder `LOG.running-…`, which is
    /// removed when the job ends. A job holds 16 bytes for each logged run, and 8 for each task id.
    pub fn resume_from(self, path: impl Into<PathBuf>) -> Self {
        Self { log: Some(path.into()), ..self }
    }

    /// Sets whether failed tasks in the [log](Self::resume_from) are asked again, with their
    /// retries and all budgets counted from zero and the cache bypassed. Values, and pieces that
    /// passed, are still taken from the log.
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
