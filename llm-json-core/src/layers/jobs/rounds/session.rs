//! One call's work on a job in batches, apart from talking to the provider.

use super::blame::Stall;
use super::folder::Folder;
use super::lines::Key;
use super::results::Results;
use super::round::{Line, Policy, Round};
use super::state::Standing;
use crate::layers::jobs::guard::{conclude, guarded, rechecked};
use crate::layers::jobs::ids::Ids;
use crate::layers::jobs::job::{Finished, Job, JobError, Outcome, Tally};
use crate::layers::jobs::replay::Earlier;
use crate::layers::jobs::resume::{Past, Resume};
use crate::model::conversation::{Cost, Request, Task};
use crate::model::record::ModelError;
use crate::provider::wire::Api;
use crate::run::{ErrorKind, Extractor, Stepper};
use futures_util::FutureExt;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::panic::AssertUnwindSafe;
use std::path::Path;

/// After this many rounds in a row that bring nothing, more would be a loop with no end.
const EMPTY_ROUNDS: usize = 3;
const DIVERGED: &str = "the task asks something else each time that its replies are replayed: \
    in batches, checks and wordings must give the same words for the same reply";

/// How far a pass has taken a task.
// It is matched at once and never stored, so a box would only cost an allocation.
#[allow(clippy::large_enum_variant)]
enum Progress<T> {
    Waiting,
    Stalled(Stall),
    Ended(Outcome<T, ModelError>),
}

impl<T> Progress<T> {
    /// A check that could not be made says nothing of the reply, which a later call checks again.
    fn of(outcome: Outcome<T, ModelError>) -> Self {
        match outcome {
            Err(error) if error.kind() == ErrorKind::Check => {
                Self::Stalled(Stall::new(JobError::Failing, &error))
            }
            outcome => Self::Ended(outcome),
        }
    }
}

pub(super) struct Session<T> {
    pub(super) folder: Folder,
    pub(super) extractor: Extractor<T>,
    api: Api,
    resume: Resume,
    /// What the results in the folder may cost in all.
    pub(super) cost_limit: Option<Cost>,
    can_await: bool,
    tally: Tally,
    /// The hashes of the ids whose results this call has given.
    given: HashSet<u64>,
    /// The hashes of those that wait for a later call, and why the last of them does.
    stalled: HashSet<u64>,
    stall: Option<Stall>,
    hasher: RandomState,
    waiting: u64,
}

impl<T> Session<T> {
    pub(super) fn open(
        job: &Job<T>,
        api: &Api,
        path: &Path,
        can_await: bool,
    ) -> Result<Self, JobError> {
        if let Some(fault) = job.extractor.setup_fault(job.cost_budget.is_some(), can_await) {
            return Err(JobError::Setup(fault));
        }
        let mut folder = Folder::open(path)?;
        let is_paid_for = folder.ledger.spent.usage.total() > 0 || !folder.state.batches.is_empty();
        if let Some(model) = &folder.state.unnamed_model
            && is_paid_for
            && api.rung().name.as_ref() != Some(model)
        {
            return Err(JobError::Setup(format!(
                "{} holds the work of the model {model}: give another model another folder",
                path.display()
            )));
        }
        let log = job.log.clone().unwrap_or_else(|| path.join("log.jsonl"));
        let label = job.extractor.label_text();
        let resume = Resume::open(&log, label, job.has_fresh_limits, folder.state.log_start)?;
        folder.state.log_start = Some(resume.own_from);
        folder.save()?;
        let spent = if job.has_fresh_limits { Cost::default() } else { resume.spent_before.cost };
        Ok(Self {
            folder,
            extractor: job.extractor.clone().log_to(&resume.log).unhurried(),
            // A retry comes hours later, when what was written to the provider's cache is gone.
            api: api.clone().cache_tasks(false),
            cost_limit: job.cost_budget.map(|budget| budget.saturating_sub(spent)),
            resume,
            can_await,
            tally: Tally::default(),
            given: HashSet::new(),
            stalled: HashSet::new(),
            stall: None,
            hasher: RandomState::new(),
            waiting: 0,
        })
    }

    fn tally(&self) -> Tally {
        let mut tally = self.tally;
        tally.spend(self.resume.spent_before + self.folder.ledger.spent);
        tally
    }

    pub(super) fn standing(&self) -> Standing {
        Standing {
            tally: self.tally(),
            waiting: self.waiting,
            rounds: self.folder.state.rounds,
            open: self.folder.open_batches(),
        }
    }

    /// Gives the result of each task that can end now. If no batch is open, it also gives the next
    /// round, unless there is nothing to ask.
    pub(super) async fn next_round(
        &mut self,
        policy: Policy,
        tasks: impl IntoIterator<Item = impl Into<Task>>,
        on_finished: &mut impl FnMut(Finished<T, ModelError>),
    ) -> Result<Option<Round>, JobError> {
        if !(policy.price_factor.is_finite() && policy.price_factor >= 0.0) {
            return Err(JobError::Setup("set the price factor to a number, 0 or more".to_owned()));
        }
        let budget =
            self.cost_limit.map(|limit| limit.saturating_sub(self.folder.ledger.spent.cost));
        let is_between_rounds = self.folder.open_records().next().is_none();
        let mut round = is_between_rounds.then(|| Round::new(policy, budget));
        self.pass(round.as_mut(), tasks, on_finished).await?;
        // The other tasks go first, so that one that always stalls cannot hold them up.
        if round.as_ref().is_some_and(Round::is_empty)
            && let Some(stall) = self.stall.take()
        {
            self.folder.state.forgiven_rounds = self.folder.state.rounds;
            self.folder.save()?;
            return Err(stall.into_error(self.tally()));
        }
        match round {
            Some(round) if round.is_empty() && round.is_short => {
                Err(JobError::CostBudget(self.tally()))
            }
            Some(round) if round.is_empty() => Ok(None),
            Some(_) if self.folder.state.empty_rounds.len() >= EMPTY_ROUNDS => {
                self.folder.state.empty_rounds.clear();
                self.folder.save()?;
                let cause = Some("three rounds in a row brought no result");
                Err(JobError::Outage(Tally { cause, ..self.tally() }))
            }
            round => Ok(round),
        }
    }

    /// Takes each task as far as the results so far allow, and adds what it asks next to `round`.
    pub(super) async fn pass(
        &mut self,
        mut round: Option<&mut Round>,
        tasks: impl IntoIterator<Item = impl Into<Task>>,
        on_finished: &mut impl FnMut(Finished<T, ModelError>),
    ) -> Result<(), JobError> {
        let mut ids = Ids::default();
        let mut waiting = 0;
        for mut task in tasks.into_iter().map(Into::into) {
            ids.admit(&mut task).map_err(JobError::Setup)?;
            let id = task.id.clone();
            let hash = self.hasher.hash_one(&task.id);
            if self.given.contains(&hash) {
                continue;
            }
            if self.stalled.contains(&hash) {
                waiting += 1;
                continue;
            }
            let past = match self.resume.past(&task, &self.extractor)? {
                Past::Finished(Ok(done)) => match rechecked(&self.extractor, &task, done).await {
                    Some(outcome) => Past::Finished(outcome),
                    None => Past::Unfinished(self.resume.earlier(&task, &self.extractor)?),
                },
                past => past,
            };
            let resumed = matches!(past, Past::Finished(_));
            let progress = match past {
                Past::Finished(outcome) => Progress::of(outcome),
                Past::Unfinished(earlier) => {
                    self.replay(task, earlier, round.as_deref_mut()).await?
                }
            };
            if let Some(error) = self.resume.log.take_error() {
                return Err(error.into());
            }
            match progress {
                Progress::Waiting => waiting += 1,
                Progress::Stalled(stall) => {
                    waiting += 1;
                    self.stalled.insert(hash);
                    self.stall = Some(stall);
                }
                Progress::Ended(outcome) => {
                    self.given.insert(hash);
                    let finished = self.tally.finish(id, outcome, resumed);
                    on_finished(Finished { tally: self.tally(), ..finished });
                }
            }
        }
        self.waiting = waiting;
        Ok(())
    }

    /// Runs `task` on the results that it has, and gives its outcome if those are enough.
    async fn replay(
        &mut self,
        task: Task,
        mut earlier: Earlier,
        round: Option<&mut Round>,
    ) -> io::Result<Progress<T>> {
        let key = Key::of_task(
            task.id().unwrap_or_default(),
            self.extractor.fingerprint_less_keys(&task),
        );
        let entries = self.folder.ledger.of(key)?.into_iter();
        let (forgiven, entries): (Vec<_>, _) =
            entries.partition(|entry| self.folder.has_forgiven(entry));
        let results = Results::new(key, &self.api, entries, earlier.take_replies());
        if round.is_none() && results.unused_rounds() == 0 {
            return Ok(Progress::Waiting);
        }
        let extractor = earlier.given_to(&self.extractor).with_reply_store(results.clone());
        let mut run = match guarded(|| Stepper::in_job(&extractor, task, self.can_await)) {
            Ok(run) => run,
            Err(error) => return Ok(Progress::Ended(Err(error))),
        };
        let line = |round: &Round, request: &Request| {
            if results.unused_rounds() > extractor.max_calls() {
                return Err(ModelError::permanent(DIVERGED));
            }
            round.line(&self.api, request, results.next_plan(request))
        };
        let asked = ask(&mut run, self.can_await, round.as_deref(), line);
        let lines = match AssertUnwindSafe(asked).catch_unwind().await {
            Ok(Some(lines)) => lines,
            Ok(None)
                if matches!(
                    run.interruption(),
                    Some(ErrorKind::Unavailable | ErrorKind::Model)
                ) =>
            {
                let stall = (results.failed().iter())
                    .find_map(|(entry, error)| self.folder.stall(entry, error, &forgiven));
                let Some(stall) = stall else { return Ok(Progress::of(conclude(run, Ok(())))) };
                run.suspend();
                return Ok(Progress::Stalled(stall));
            }
            ended => return Ok(Progress::of(conclude(run, ended.map(drop)))),
        };
        run.suspend();
        if let Some(round) = round {
            for line in lines {
                if line.request.model().is_none() {
                    self.folder.state.unnamed_model = Some(line.terms.model.clone());
                }
                round.add(&self.folder, key, line)?;
            }
        }
        Ok(Progress::Waiting)
    }
}

/// The lines that `run` needs in `round`, unless it has ended. A request that cannot be sent fails
/// before any other of the run is paid for.
async fn ask<T>(
    run: &mut Stepper<T, ModelError>,
    can_await: bool,
    round: Option<&Round>,
    line: impl Fn(&Round, &Request) -> Result<Line, ModelError>,
) -> Option<Vec<Line>> {
    loop {
        let due = if can_await { run.due_async().await } else { run.due() };
        if due.is_empty() {
            return None;
        }
        let Some(round) = round else { return Some(Vec::new()) };
        let line = |request| line(round, request).map_err(|error| (request, error));
        match due.iter().map(line).collect() {
            Ok(lines) => return Some(lines),
            Err((request, error)) => run.take_for(request, Err::<String, _>(error)),
        }
    }
}
