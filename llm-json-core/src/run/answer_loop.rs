//! The asking for one answer: the caller's own, or that of a piece or an opinion within it.

use super::candidate::{Candidate, Stage};
use super::retry_state::{Next, RetryState};
use super::state::{Ending, RunState};
use super::subtasks::RunningSubtasks;
use crate::base::outcome::{Code, Doubt, Issue, Parsed, Reason, Rejection};
use crate::base::reply::Reply;
use crate::base::table::HashSet;
use crate::model::conversation::{CallPurpose, Question};
use crate::model::record::{ErrorKind, ModelError, Outcome};
use crate::run::exchange::{Exchange, Failure, Reading};
use crate::run::pace::Ladder;
use crate::run::retry;
use serde::de::IgnoredAny;
use std::sync::Arc;
use std::time::Duration;

/// Why a loop can go no further for now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Halt {
    /// A call has to end first.
    Busy,
    /// Some of it can go on after this long.
    Wait(Duration),
    /// Its candidate is to be checked and then judged.
    Check,
    Done,
}

pub(super) struct AnswerLoop<T> {
    pub(super) retries: RetryState,
    pub(super) exchange: Box<dyn Exchange<T>>,
    pub(super) candidate: Option<(T, Candidate)>,
    /// The paths that checks have queried.
    queried: HashSet<String>,
    /// The latest value that was rejected for queries alone. It stands if no retry does better.
    reserve: Option<(T, Candidate)>,
    /// The subtasks that stand for its first call.
    subtasks: Option<RunningSubtasks>,
}

impl<T> AnswerLoop<T> {
    pub(super) fn new(
        mut exchange: Box<dyn Exchange<T>>,
        ladder: Arc<Ladder>,
        purpose: CallPurpose,
    ) -> Self {
        Self {
            retries: RetryState::new(ladder, purpose, exchange.open(None)),
            subtasks: exchange.subtasks().map(|_| RunningSubtasks::default()),
            exchange,
            candidate: None,
            queried: HashSet::default(),
            reserve: None,
        }
    }

    /// Goes on as far as it can, beginning calls until `width` are under way.
    pub(super) fn advance(&mut self, state: &mut RunState, width: usize) -> Halt {
        loop {
            if let Some((_, candidate)) = &self.candidate {
                return if candidate.stage == Stage::Accepted { Halt::Done } else { Halt::Check };
            }
            if let Some(running) = &mut self.subtasks
                && let Some(subtasks) = self.exchange.subtasks()
            {
                match running.advance(subtasks, &self.retries, state, width) {
                    Halt::Done => self.gather(state),
                    halt => return halt,
                }
                continue;
            }
            match self.retries.next(state, width) {
                Next::Busy => return Halt::Busy,
                Next::Wait(pause) => return Halt::Wait(pause),
                Next::Read(attempt) => self.read(state, attempt),
                Next::StartOver => {
                    let question = self.exchange.open(self.retries.failure.rejection.as_ref());
                    self.ask(question);
                }
                Next::Stop if self.take_last_resort() => {}
                Next::Stop => return Halt::Done,
            }
        }
    }

    fn ask(&mut self, question: Question) {
        self.retries.question = Arc::new(question);
        if self.exchange.subtasks().is_some_and(|subtasks| !subtasks.can_ask()) {
            self.retries.stop(self.retries.cause_of_rejection());
        }
    }

    fn gather(&mut self, state: &mut RunState) {
        self.subtasks = None;
        let Some(subtasks) = self.exchange.subtasks() else { return };
        match subtasks.gather() {
            Ok(reading) => self.consider(state, reading, None, Outcome::Rejected),
            Err(failure) => {
                self.retries.stop(failure.cause);
                self.retries.failure = failure;
            }
        }
    }

    /// The subtask that makes the call of this serial number, unless this loop does so itself.
    pub(super) fn subtask_calling(&mut self, serial: usize) -> Option<&mut AnswerLoop<IgnoredAny>> {
        self.subtasks.as_mut()?.calling(serial)
    }

    pub(super) fn end_call(&mut self, state: &mut RunState, reply: Reply, ending: Ending) {
        if let Some(attempt) = self.retries.end_call(state, reply, ending) {
            self.read(state, attempt);
        }
    }

    /// Reads the reply of the attempt at `index`.
    pub(super) fn read(&mut self, state: &mut RunState, index: usize) {
        self.read_with(state, index, Outcome::Rejected, |exchange, reply| {
            exchange.read(reply, index)
        });
    }

    /// The attempt is in `state` already, so that it is kept even if a type's own check panics.
    pub(super) fn read_with(
        &mut self,
        state: &mut RunState,
        index: usize,
        if_rejected: Outcome,
        read: impl FnOnce(&mut dyn Exchange<T>, &Reply) -> Reading<T>,
    ) {
        let attempt = &mut state.attempts[index];
        let mut reading = match &attempt.reply.fault {
            None => read(&mut *self.exchange, &attempt.reply),
            Some(fault) => {
                // The exchange must still learn that its question had no answer.
                self.exchange.read(&Reply::default(), index);
                let issue = Issue::mismatch(Code::NoJson, "a usable reply", fault);
                Err(Rejection::new(vec![issue], 0, "")).into()
            }
        };
        attempt.merged = reading.merged.take();
        if let Ok(parsed) = &reading.result {
            attempt.repairs = parsed.repairs.clone();
        }
        self.consider(state, reading, Some(index), if_rejected);
    }

    /// Makes what was read the candidate, or else gives its attempt the outcome `if_rejected`.
    fn consider(
        &mut self,
        state: &mut RunState,
        reading: Reading<T>,
        attempt: Option<usize>,
        if_rejected: Outcome,
    ) {
        if let Err(rejection) = self.propose(reading, attempt, false) {
            self.reject(state, attempt, rejection, if_rejected);
        }
    }

    fn propose(
        &mut self,
        reading: Reading<T>,
        attempt: Option<usize>,
        is_salvaged: bool,
    ) -> Result<(), Rejection> {
        let Reading { result, answer, merged: gathered, warnings: mut issues, mut findings } =
            reading;
        let Parsed { value, repairs } = result?;
        let unchecked_issues = issues.len();
        if self.retries.has_retry() && !is_salvaged {
            issues.append(&mut findings.queries);
        }
        let candidate = Candidate {
            attempt,
            gathered,
            is_salvaged,
            repairs,
            answer,
            findings,
            unchecked_issues,
            issues,
            was_retried: self.retries.failure.rejection.is_some(),
            stage: Stage::Read,
        };
        self.candidate = Some((value, candidate));
        Ok(())
    }

    /// Adds what a check has found to the candidate, if that is being checked.
    pub(super) fn add_issue(&mut self, issue: Issue) {
        let Some((_, candidate)) = &mut self.candidate else { return };
        if candidate.stage == Stage::Accepted {
            return;
        }
        let can_ask = self.retries.has_retry() && !self.queried.contains(issue.path());
        if issue.is_query_of_check() && !can_ask {
            let doubt = Doubt::new(issue.path(), Reason::Queried, issue.message());
            candidate.findings.doubts.push(doubt);
        } else {
            candidate.issues.push(retry::as_written(issue, &candidate.repairs));
        }
    }

    /// Accepts or rejects the candidate, by what the checks have found.
    pub(super) fn judge(&mut self, state: &mut RunState) {
        let Some((_, candidate)) = &mut self.candidate else { return };
        let Err(rejection) = candidate.judge(&mut self.retries, state) else { return };
        let attempt = candidate.attempt;
        let is_salvaged = candidate.is_salvaged;
        let rejected = self.candidate.take();
        if is_salvaged {
            return;
        }
        for issue in rejection.issues() {
            if issue.is_query_of_check() {
                self.queried.insert(issue.path().to_owned());
            }
        }
        if rejection.issues().iter().all(|issue| issue.code() == Code::Query) {
            self.reserve = rejected;
        }
        self.reject(state, attempt, rejection, Outcome::Rejected);
    }

    fn reject(
        &mut self,
        state: &mut RunState,
        attempt: Option<usize>,
        rejection: Rejection,
        outcome: Outcome,
    ) {
        let is_unread = outcome == Outcome::Aborted
            || attempt.is_some_and(|index| state.attempts[index].reply.fault.is_some());
        let verdict = self.exchange.review(&rejection);
        if self.retries.reject(state, attempt, rejection, outcome, verdict)
            && let Some(rejection) = &self.retries.failure.rejection
        {
            let question = self.exchange.follow_up(rejection, is_unread);
            self.ask(question);
        }
    }

    /// Makes a candidate of the next best of the rejected replies, if the way that the loop ended allows it.
    fn take_last_resort(&mut self) -> bool {
        let cause = self.retries.failure.cause;
        if !cause.allows_fallback() {
            return false;
        }
        // A model that has withdrawn the queried value no longer stands by it.
        if let Some((value, mut candidate)) = self.reserve.take()
            && cause != ErrorKind::Absent
        {
            // Some checks may not have run, since the queries had rejected it already.
            candidate.issues.truncate(candidate.unchecked_issues);
            candidate.stage = Stage::Read;
            candidate.was_retried = true;
            self.candidate = Some((value, candidate));
            return true;
        }
        while let Some((attempt, reading)) = self.exchange.salvage() {
            if self.propose(reading, Some(attempt), true).is_ok() {
                return true;
            }
        }
        false
    }

    /// Ends it with no value, whatever it was doing.
    pub(super) fn cancel(&mut self, cause: ErrorKind, fault: Option<ModelError>) {
        self.retries.cancel(cause, fault);
        self.candidate = None;
        self.subtasks = None;
    }

    /// Why it gave no value.
    pub(super) fn failure(&mut self, state: &RunState) -> Failure {
        self.retries.settle_breaker(state, false);
        let mut failure = std::mem::replace(&mut self.retries.failure, ErrorKind::Exhausted.into());
        if failure.cause != ErrorKind::Absent {
            failure.absence = None;
        }
        if let Some(subtasks) = self.exchange.subtasks() {
            subtasks.explain(&mut failure);
        }
        failure
    }
}
