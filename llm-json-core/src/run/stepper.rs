//! One run of an extractor, moved on by its caller.

use super::answer_loop::{AnswerLoop, Halt};
use super::candidate::{Candidate, Stage};
use super::checks::Finding;
use super::error::ExtractError;
use super::extraction::Extraction;
use super::extractor::Extractor;
use super::state::{Ending, RunState};
use super::subtasks::RunningSubtasks;
use crate::base::outcome::{Issue, Status};
use crate::base::reply::Reply;
use crate::model::ModelOutput;
use crate::model::conversation::{CallPurpose, Request, Task};
use crate::model::record::{Attempt, ErrorKind, ModelError, Outcome, Record};
use crate::run::exchange::{Findings, Opinions};
use std::collections::BTreeMap;
use std::convert::Infallible;
use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// What a [`Stepper`] needs next.
#[derive(Debug)]
#[must_use]
#[allow(clippy::large_enum_variant, reason = "its variants are public, and it is never stored")]
pub enum Step<'a, T> {
    /// Make this call, and give its result to [`Stepper::take`].
    Call(Request),
    /// Let this long pass.
    Wait(Duration),
    /// This value has passed the extractor's rules and checks. The next step accepts it, unless
    /// [`Stepper::add_issues`] or [`Stepper::fail_check`] comes first.
    Check(&'a T),
    /// Call [`Stepper::finish`].
    Done,
}

/// One run, for a caller who owns the loop. It does no I/O, and borrows nothing, so it can wait in
/// a queue. The cap, budgets, report and log hold as they do in [`Extractor::run`].
///
/// `E` is the error type of the calls.
///
/// ```
/// use llm_json_core::run::Step;
/// use llm_json_core::{Extractor, Issue};
///
/// let open_orders = vec![7, 9];
/// let mut run = Extractor::<u32>::new().start("Which order is late?");
/// loop {
///     match run.step() {
///         Step::Call(request) => run.take(["8", "9"][request.attempt() - 1]),
///         Step::Wait(pause) => std::thread::sleep(pause),
///         Step::Check(id) if open_orders.contains(id) => {}
///         Step::Check(_) => run.add_issues([Issue::new("", "the open orders are 7 and 9")]),
///         Step::Done => break,
///     }
/// }
/// assert_eq!(run.finish()?.value, 9);
/// # Ok::<(), llm_json_core::ExtractError>(())
/// ```
#[must_use]
pub struct Stepper<T, E = Infallible> {
    pub(super) extractor: Extractor<T>,
    pub(super) state: RunState,
    pub(super) answer_loop: AnswerLoop<T>,
    /// They are asked once there is a value, so that they never take what its retries need.
    opinions: Option<(Box<dyn Opinions>, RunningSubtasks)>,
    /// The closure's error for each piece, or for the whole, whose last call ended in one.
    model_errors: BTreeMap<Option<usize>, E>,
}

/// How a call ended, with the closure's own error.
pub(super) enum End<E> {
    Whole,
    Dropped,
    Late,
    Error(E),
}

/// # Owning the loop
impl<T> Extractor<T> {
    /// Begins a run that the caller moves on, step by step.
    pub fn start<E: fmt::Debug + 'static>(&self, task: impl Into<Task>) -> Stepper<T, E> {
        Stepper::new(self, task.into(), false)
    }

    /// The first request that a run of `task` would make. No model is called, and nothing is logged.
    ///
    /// # Errors
    ///
    /// If the run would end before any call, as for a setting that is invalid.
    ///
    /// ```
    /// let request = llm_json_core::Extractor::<bool>::new().first_request("Is 7 prime?")?;
    /// println!("{}\n(about {} tokens)", request.prompt(), request.estimated_tokens());
    /// # assert!(request.prompt().contains("Is 7 prime?"));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn first_request(&self, task: impl Into<Task>) -> Result<Request, ExtractError> {
        let mut extractor = self.clone();
        extractor.config = Arc::new(self.config.detached());
        let mut task: Task = task.into();
        task.reply = None;
        let mut run: Stepper<T> = Stepper::new(&extractor, task, true);
        let Step::Call(request) = run.step() else {
            let failure = run.answer_loop.failure(&run.state);
            return Err(ExtractError::of(failure, Vec::new(), None));
        };
        // Otherwise the call would be traced as one that was given up.
        run.state.calls.clear();
        Ok(request)
    }

    pub(crate) fn fall_back(
        &self,
        cause: ErrorKind,
        task: &str,
        attempts: &[Attempt],
    ) -> Option<T> {
        if !cause.allows_fallback() {
            return None;
        }
        self.fallbacks.iter().find_map(|fallback| fallback(task, attempts))
    }
}

impl<T, E: fmt::Debug + 'static> Stepper<T, E> {
    pub(crate) fn new(extractor: &Extractor<T>, mut task: Task, can_await: bool) -> Self {
        let Extractor { config, workflow, .. } = extractor;
        let fault = extractor.setup_fault(false, can_await).or_else(|| task.fault());
        let fault = fault.or_else(|| workflow.setup_fault(extractor, Some(&task)));
        #[cfg(feature = "report")]
        let fault = fault.or_else(|| task.grading_fault(&extractor.schema().0));
        let mut record = Box::new(Record::EMPTY);
        #[cfg(feature = "store")]
        if !config.observers.is_empty() {
            record.fingerprint = Some(extractor.fingerprint(&task));
            record.schema = Some(extractor.schema().fingerprint());
        }

        let reply = task.reply.take();
        let task = Arc::new(task);
        let exchange = workflow.begin(extractor, Arc::clone(&task));
        let fault = fault.or_else(|| exchange.setup_fault(&task));
        let answer_loop =
            AnswerLoop::new(exchange, Arc::clone(&config.ladder), CallPurpose::default());
        if !config.observers.is_empty() {
            record.label.clone_from(&config.label);
            record.describe(&task, &answer_loop.retries.question, &config.opinions);
        }
        let state = RunState::new(Arc::clone(config), task, extractor.schema().clone(), record);
        let extractor = extractor.clone();
        let mut run =
            Self { extractor, state, answer_loop, opinions: None, model_errors: BTreeMap::new() };
        match (fault, reply) {
            (Some(fault), _) => run.end_with(ErrorKind::Setup, ModelError::permanent(fault)),
            (None, Some(reply)) => {
                let attempt = run.answer_loop.retries.start_from(&mut run.state, *reply);
                run.answer_loop.read(&mut run.state, attempt);
            }
            (None, None) => {}
        }
        run
    }

    /// What to do next. Until a call's result is given, this is the same call again.
    pub fn step(&mut self) -> Step<'_, T> {
        self.state.has_timer = true;
        let halt = self.advance(1);
        match (self.state.calls.values().next(), halt, &self.answer_loop.candidate) {
            (Some(call), ..) => Step::Call(call.request.clone()),
            (_, Halt::Wait(pause), _) => {
                self.state.keep_wait(pause);
                Step::Wait(pause)
            }
            (_, Halt::Check, Some((value, _))) => Step::Check(value),
            _ => Step::Done,
        }
    }

    /// Goes on as far as it can, beginning calls until `width` are under way. It halts once at each
    /// value that has passed the blocking checks, and the next time judges it.
    pub(super) fn advance(&mut self, width: usize) -> Halt {
        loop {
            let halt = self.answer_loop.advance(&mut self.state, width);
            let Some((_, candidate)) = &mut self.answer_loop.candidate else { return halt };
            match candidate.stage {
                Stage::Read => {
                    candidate.stage = Stage::Shown;
                    if self.passes_blocking_checks() {
                        return Halt::Check;
                    }
                }
                Stage::Shown => self.answer_loop.judge(&mut self.state),
                Stage::Accepted => return self.advance_opinions(width),
            }
        }
    }

    fn advance_opinions(&mut self, width: usize) -> Halt {
        let config = &self.state.config;
        let Some(begin) = config.begin_opinions else { return Halt::Done };
        let (opinions, running) = self.opinions.get_or_insert_with(|| {
            let exchange = &self.answer_loop.exchange;
            let exchanges = config.opinions.iter().map_while(|_| exchange.for_opinion());
            (begin(exchanges.collect()), RunningSubtasks::default())
        });
        running.advance(&mut **opinions, &self.answer_loop.retries, &mut self.state, width)
    }

    fn passes_blocking_checks(&mut self) -> bool {
        for index in 0..self.extractor.checks.blocking.len() {
            let Some((value, _)) = &self.answer_loop.candidate else { break };
            let finding = self.extractor.checks.blocking[index](value, &self.state.task);
            self.take_finding(finding);
        }
        self.answer_loop.candidate.as_ref().is_some_and(|(_, candidate)| !candidate.is_faulty())
    }

    pub(super) fn take_finding(&mut self, finding: Finding) {
        match finding {
            Ok(issues) => self.add_issues(issues),
            Err(error) => self.fail_check(error),
        }
    }

    /// Takes the result of the call that [`Step::Call`] asked for: text, a [`Reply`], or a `Result`
    /// of one. It is ignored if no call is due, as when a queue delivers it twice.
    pub fn take(&mut self, output: impl ModelOutput<Error = E>) {
        if let Some(&serial) = self.state.calls.keys().next() {
            let (reply, end) = ended(output);
            self.end_call(serial, reply, end);
        }
    }

    pub(super) fn end_call(&mut self, serial: usize, reply: Reply, end: End<E>) {
        let Some(ending) = self.ending(serial, end) else { return };
        let opinion = self.opinions.as_mut().and_then(|(_, running)| running.calling(serial));
        match opinion.or_else(|| self.answer_loop.subtask_calling(serial)) {
            Some(subtask) => subtask.end_call(&mut self.state, reply, ending),
            None => self.answer_loop.end_call(&mut self.state, reply, ending),
        }
    }

    /// How the call ended, if it is under way. The closure's own error is kept for the caller.
    pub(super) fn ending(&mut self, serial: usize, end: End<E>) -> Option<Ending> {
        let purpose = self.state.calls.get(&serial)?.request.purpose;
        let (ending, error) = match end {
            End::Whole => (Ending::Whole, None),
            End::Dropped => (Ending::Dropped, None),
            End::Late if self.state.until_deadline() == Some(Duration::ZERO) => {
                (Ending::Abandoned("the deadline passed before the reply's end"), None)
            }
            End::Late => (Ending::Abandoned("the call timed out"), None),
            End::Error(error) => (Ending::Failed(ModelError::of(&error)), Some(error)),
        };
        if purpose.opinion.is_none() {
            match error {
                Some(error) => self.model_errors.insert(purpose.piece, error),
                None => self.model_errors.remove(&purpose.piece),
            };
        }
        Some(ending)
    }

    /// Drops the run with no word to its observers, since it will be replayed.
    #[cfg(feature = "wire")]
    pub(crate) fn suspend(mut self) {
        self.state.suspend();
    }

    /// Adds issues, [queries](Issue::query), [warnings](Issue::warning) or [doubts](Issue::doubt) to the value of
    /// [`Step::Check`]. Issues go back to the model under the usual cap. They are ignored if no value
    /// is being checked.
    pub fn add_issues(&mut self, issues: impl IntoIterator<Item = Issue>) {
        for issue in issues {
            self.answer_loop.add_issue(issue);
        }
    }

    /// Ends the run with [`ErrorKind::Check`], because the value of [`Step::Check`] could not be
    /// checked. The model is not told. It is ignored if no value is being checked.
    pub fn fail_check(&mut self, error: impl Into<Box<dyn Error + Send + Sync>>) {
        self.leave_unchecked(ErrorKind::Check, ModelError::permanent(error));
    }

    pub(super) fn leave_unchecked(&mut self, cause: ErrorKind, fault: ModelError) {
        let Some((_, candidate)) = &self.answer_loop.candidate else { return };
        if candidate.stage == Stage::Accepted {
            return;
        }
        if let Some(attempt) = candidate.attempt
            && !candidate.is_salvaged
        {
            self.state.close(attempt, Outcome::Unchecked);
            self.answer_loop.retries.settle_breaker(&self.state, true);
        }
        self.end_with(cause, fault);
    }

    /// Once the opinions have begun, the value stands, and `fault` ends only their calls.
    pub(crate) fn end_with(&mut self, cause: ErrorKind, fault: ModelError) {
        let Some((_, running)) = &mut self.opinions else {
            self.state.abandon_calls();
            return self.answer_loop.cancel(cause, Some(fault));
        };
        self.state.interruption.get_or_insert(cause);
        for serial in Vec::from_iter(self.state.calls.keys().copied()) {
            if let Some(opinion) = running.calling(serial) {
                opinion.end_call(&mut self.state, Reply::default(), Ending::Failed(fault.clone()));
            }
        }
    }

    /// The task of this run.
    pub fn task(&self) -> &Task {
        &self.state.task
    }

    /// Every attempt so far, in the order in which they ended.
    pub fn attempts(&self) -> &[Attempt] {
        &self.state.attempts
    }

    /// Ends the run, and adds it to the report and the log. Before [`Step::Done`], a value that is
    /// being checked is judged on its issues so far, and no further call is made.
    ///
    /// # Errors
    ///
    /// If no reply passed and no fallback applies. The error has every attempt.
    pub fn finish(mut self) -> Result<Extraction<T>, ExtractError<E>> {
        let mut halt = self.advance(0);
        while halt == Halt::Check {
            halt = self.advance(0);
        }
        if halt != Halt::Done && self.answer_loop.candidate.is_none() {
            self.answer_loop.cancel(ErrorKind::Cancelled, None);
        }
        let Self { extractor, mut state, mut answer_loop, opinions, model_errors } = self;
        if let Some((value, Candidate { answer, mut findings, .. })) = answer_loop.candidate {
            if let Some((opinions, _)) = opinions {
                opinions.weigh(&state.config.opinions, &mut findings, &extractor.schema().0);
            }
            let record = state.publish(Some(state.status), None, answer, findings);
            return Ok(Extraction::new(value, state.status, record, &state.config));
        }
        let failure = answer_loop.failure(&state);
        let value = extractor.fall_back(failure.cause, &state.task.text, &state.attempts);
        let status = value.as_ref().map(|_| Status::Fallback);
        let record = state.publish(status, Some(&failure), None, Findings::default());
        match value {
            Some(value) => Ok(Extraction::new(value, Status::Fallback, record, &state.config)),
            None => {
                Err(ExtractError::of(failure, record.attempts, model_errors.into_values().next()))
            }
        }
    }
}

pub(super) fn ended<O: ModelOutput>(output: O) -> (Reply, End<O::Error>) {
    match output.into_reply() {
        Ok(reply) => (reply, End::Whole),
        Err(error) => (Reply::default(), End::Error(error)),
    }
}

impl<T, E> fmt::Debug for Stepper<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stepper")
            .field("task_id", &self.state.task.id)
            .field("attempts", &self.state.attempts.len())
            .finish_non_exhaustive()
    }
}
