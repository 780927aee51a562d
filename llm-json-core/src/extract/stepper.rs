//! One run of an extractor, moved on by its caller.

use super::builder::Extractor;
use super::checks::Finding;
use super::error::ExtractError;
use super::exchange::{Exchange, Reading};
use super::extraction::Extraction;
use super::machine::{Machine, Next};
use super::model_error::ModelError;
use super::model_output::ModelOutput;
use super::record::{Attempt, ErrorKind, Outcome};
use crate::conversation::{Request, Task};
use crate::outcome::{Code, Issue, Parsed, Rejection, Repair, Status};
use crate::reply::Reply;
use crate::retry;
use crate::stream::StreamReader;
use std::convert::Infallible;
use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// What a [`Stepper`] needs next.
#[derive(Debug)]
#[must_use]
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
/// use llm_json_core::{Extractor, Issue, Step};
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
    pub(super) machine: Machine,
    pub(super) exchange: Box<dyn Exchange<T>>,
    pub(super) candidate: Option<Candidate<T>>,
    model_error: Option<E>,
    /// What ended the run, if it was neither a call nor a reply.
    fault: Option<ModelError>,
}

/// A value that has passed its type's rules.
pub(super) struct Candidate<T> {
    pub(super) parsed: Parsed<T>,
    answer: Option<String>,
    /// What the checks have found so far.
    issues: Vec<Issue>,
    /// The attempt that it was salvaged from, once no call was left.
    pub(super) salvaged_from: Option<usize>,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Read,
    Shown,
    Accepted,
}

impl<T> Candidate<T> {
    pub(super) fn is_faulty(&self) -> bool {
        self.issues.iter().any(|issue| issue.code() != Code::Warning)
    }
}

impl<T> Extractor<T> {
    /// Begins a run that the caller moves on, step by step.
    pub fn start<E: fmt::Debug + 'static>(&self, task: impl Into<Task>) -> Stepper<T, E> {
        Stepper::new(self, task.into(), false)
    }
}

impl<T, E: fmt::Debug + 'static> Stepper<T, E> {
    pub(super) fn new(extractor: &Extractor<T>, mut task: Task, can_await: bool) -> Self {
        let unwritable = task.expected.as_ref().and_then(|expected| expected.value.as_ref().err());
        let unwritable = unwritable.map(|cause| format!("the expected value is not JSON: {cause}"));
        let fault = extractor.setup_fault(false, can_await).or(unwritable);

        let (reply, task) = (task.reply.take(), Arc::new(task));
        let mut exchange = (extractor.begin)(extractor, Arc::clone(&task));
        let machine = Machine::new(Arc::clone(&extractor.plan), task, exchange.open(None));
        let extractor = extractor.clone();
        let mut stepper =
            Self { extractor, machine, exchange, candidate: None, model_error: None, fault: None };
        match (fault, reply) {
            (Some(fault), _) => stepper.end_with(ErrorKind::Setup, ModelError::permanent(fault)),
            (None, Some(reply)) => stepper.take_reply(*reply, None),
            (None, None) => {}
        }
        stepper
    }

    /// What to do next. Until a call's result is given, this is the same call again.
    pub fn step(&mut self) -> Step<'_, T> {
        loop {
            match self.candidate.as_ref().map(|candidate| (candidate.stage, candidate.is_faulty()))
            {
                Some((Stage::Accepted, _)) => return Step::Done,
                Some((Stage::Read, false)) => break,
                Some(_) => self.judge(),
                None => match self.machine.next() {
                    Next::Call(request) => return Step::Call(request),
                    Next::Wait(pause) => return Step::Wait(pause),
                    Next::StartOver => {
                        let question = self.exchange.open(self.machine.rejection.as_ref());
                        self.machine.ask(question);
                    }
                    Next::Stop if self.salvage() => {}
                    Next::Stop => return Step::Done,
                },
            }
        }
        self.candidate.as_mut().map_or(Step::Done, |candidate| {
            candidate.stage = Stage::Shown;
            Step::Check(&candidate.parsed.value)
        })
    }

    /// Takes the result of the call that [`Step::Call`] asked for: text, a [`Reply`], or a `Result`
    /// of one. It is ignored if no call is due, as when a queue delivers it twice.
    pub fn take(&mut self, output: impl ModelOutput<Error = E>) {
        match output.into_reply() {
            _ if !self.machine.awaits_reply() => {}
            Ok(reply) => self.take_reply(reply, None),
            Err(error) => self.take_error(Reply::default(), error),
        }
    }

    /// Adds issues or [warnings](Issue::warning) to the value of [`Step::Check`]. Issues go back to
    /// the model under the usual cap. They are ignored if no value is being checked.
    pub fn add_issues(&mut self, issues: impl IntoIterator<Item = Issue>) {
        if let Some(candidate) = self.candidate.as_mut().filter(|one| one.stage != Stage::Accepted)
        {
            let repairs = &candidate.parsed.repairs;
            candidate
                .issues
                .extend(issues.into_iter().map(|issue| retry::as_written(issue, repairs)));
        }
    }

    /// Ends the run with [`ErrorKind::Check`], because the value of [`Step::Check`] could not be
    /// checked. The model is not told. It is ignored if no value is being checked.
    pub fn fail_check(&mut self, error: impl Into<Box<dyn Error + Send + Sync>>) {
        let Some(candidate) = self.candidate.take_if(|one| one.stage != Stage::Accepted) else {
            return;
        };
        if candidate.salvaged_from.is_none() {
            self.machine.close_attempt(Outcome::Unchecked);
            self.machine.settle_breaker(true);
        }
        self.end_with(ErrorKind::Check, ModelError::permanent(error));
    }

    /// The task of this run.
    pub fn task(&self) -> &Task {
        &self.machine.task
    }

    /// Every attempt so far, in order.
    pub fn attempts(&self) -> &[Attempt] {
        &self.machine.attempts
    }

    /// Ends the run, and adds it to the report and the log. Before [`Step::Done`], a value that is
    /// being checked is judged on its issues so far, and no further call is made.
    ///
    /// # Errors
    ///
    /// If no reply passed and no fallback applies. The error has every attempt.
    pub fn finish(mut self) -> Result<Extraction<T>, ExtractError<E>> {
        while self.candidate.is_some() || self.machine.has_stopped() {
            if matches!(self.step(), Step::Done) {
                break;
            }
        }
        if self.candidate.is_none() && !self.machine.has_stopped() {
            self.machine.cancel(ErrorKind::Cancelled);
        }
        let Self { extractor, mut machine, candidate, model_error, fault, .. } = self;
        let (value, answer) = match candidate {
            Some(Candidate { parsed, answer, salvaged_from, .. }) => {
                let status = status(&parsed, &machine.attempts, salvaged_from.is_some());
                (Some((parsed.value, status)), answer)
            }
            None => {
                let value =
                    extractor.fall_back(machine.cause, &machine.task.text, &machine.attempts);
                (value.map(|value| (value, Status::Fallback)), None)
            }
        };
        let record = machine.publish(value.as_ref().map(|(_, status)| *status), answer);
        match value {
            Some((value, status)) => Ok(Extraction::new(value, status, record, &extractor)),
            None => {
                let rejection = machine.rejection.take();
                Err(ExtractError::new(machine.cause, record.attempts).with_causes(
                    rejection,
                    model_error,
                    fault,
                ))
            }
        }
    }

    pub(crate) fn end_with(&mut self, cause: ErrorKind, fault: ModelError) {
        self.machine.cancel(cause);
        (self.candidate, self.fault) = (None, Some(fault));
    }

    pub(super) fn take_error(&mut self, so_far: Reply, error: E) {
        self.machine.fail(so_far, ModelError::of(&error));
        self.model_error = Some(error);
    }

    pub(super) fn time_out(&mut self, so_far: Reply) {
        self.machine.time_out(so_far);
        self.model_error = None;
    }

    pub(super) fn take_reply(&mut self, reply: Reply, streamed: Option<StreamReader<T>>) {
        let aborted = streamed.as_ref().is_some_and(StreamReader::is_aborted);
        // The attempt comes first, so that it is kept even if a type's own check panics.
        self.machine.add_attempt(reply, None);
        self.model_error = None;
        let Some(attempt) = self.machine.attempts.last_mut() else { return };
        let mut reading = self.exchange.read(&attempt.reply, streamed);
        attempt.merged = reading.merged.take();
        attempt.repairs =
            reading.result.as_ref().map(|parsed| parsed.repairs.clone()).unwrap_or_default();
        if let Err(rejection) = self.consider(reading, None) {
            self.reject(rejection, aborted);
        }
    }

    /// Makes what was read the candidate, and runs the blocking checks on it.
    fn consider(
        &mut self,
        reading: Reading<T>,
        salvaged_from: Option<usize>,
    ) -> Result<(), Rejection> {
        let Reading { result, answer, warnings: issues, .. } = reading;
        self.candidate =
            Some(Candidate { parsed: result?, answer, issues, salvaged_from, stage: Stage::Read });
        for index in 0..self.extractor.checks.blocking.len() {
            let Some(candidate) = &self.candidate else { break };
            let finding =
                self.extractor.checks.blocking[index](&candidate.parsed.value, &self.machine.task);
            self.take_finding(finding);
        }
        Ok(())
    }

    pub(super) fn take_finding(&mut self, finding: Finding) {
        match finding {
            Ok(issues) => self.add_issues(issues),
            Err(error) => self.fail_check(error),
        }
    }

    /// Accepts or rejects the candidate, by what the checks have found.
    fn judge(&mut self) {
        let Some(mut candidate) = self.candidate.take() else { return };
        let (warnings, issues): (Vec<Issue>, Vec<Issue>) =
            candidate.issues.drain(..).partition(|issue| issue.code() == Code::Warning);
        let index = candidate.salvaged_from.unwrap_or(self.machine.attempts.len() - 1);
        let attempt = &mut self.machine.attempts[index];
        attempt.warnings = warnings;
        match (issues.is_empty(), candidate.salvaged_from) {
            (true, None) => self.machine.accept(),
            (true, Some(_)) => attempt.repairs = candidate.parsed.repairs.clone(),
            (false, None) => {
                let rejection = Rejection::new(issues, 0, attempt.text_read());
                return self.reject(rejection, false);
            }
            (false, Some(_)) => return,
        }
        self.candidate = Some(Candidate { stage: Stage::Accepted, ..candidate });
    }

    fn reject(&mut self, rejection: Rejection, aborted: bool) {
        if self.machine.reject(rejection, aborted)
            && let Some(rejection) = &self.machine.rejection
        {
            let question = self.exchange.follow_up(rejection, aborted);
            self.machine.ask(question);
        }
    }

    /// Tries the next best of the rejected replies, if the way that the run ended allows it.
    fn salvage(&mut self) -> bool {
        let salvaged = self.machine.cause.allows_fallback().then(|| self.exchange.salvage());
        let Some((nth, reading)) = salvaged.flatten() else { return false };
        let attempts = self.machine.attempts.iter().enumerate();
        let mut replies = attempts.filter(|(_, attempt)| attempt.outcome != Outcome::Failed);
        let index = replies.nth(nth).map(|(index, _)| index);
        self.consider(reading, index).is_ok()
    }
}

fn status<T>(parsed: &Parsed<T>, attempts: &[Attempt], is_last_resort: bool) -> Status {
    let replies = attempts.iter().filter(|attempt| attempt.outcome != Outcome::Failed).count();
    if is_last_resort || parsed.repairs.iter().any(Repair::is_lossy) {
        Status::Salvaged
    } else if replies > 1 {
        Status::Retried
    } else {
        parsed.status()
    }
}

impl<T> Extractor<T> {
    pub(crate) fn fall_back(
        &self,
        cause: ErrorKind,
        task: &str,
        attempts: &[Attempt],
    ) -> Option<T> {
        let mut fallbacks = self.fallbacks.iter().filter(|_| cause.allows_fallback());
        fallbacks.find_map(|fallback| fallback(task, attempts))
    }
}

impl<T, E> fmt::Debug for Stepper<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stepper")
            .field("task_id", &self.machine.task.id)
            .field("attempts", &self.machine.attempts.len())
            .finish_non_exhaustive()
    }
}
