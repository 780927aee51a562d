//! The asking for one answer: the caller's own, or that of a piece or an opinion within it.

use super::retry_state::{Next, RetryState};
use super::state::{Ending, RunState};
use crate::base::outcome::{Code, Doubt, Issue, Parsed, Reason, Rejection, Repair, Status};
use crate::base::reply::Reply;
use crate::model::conversation::{CallPurpose, Question};
use crate::model::record::{ErrorKind, Outcome};
use crate::read::stream::StreamReader;
use crate::run::exchange::{Exchange, Failure, Findings, Reading, Report, Subtask, Subtasks};
use crate::run::pace::Ladder;
use crate::run::retry;
use serde::de::IgnoredAny;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

/// Why a strand can go no further for now.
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
    /// The errands that stand for its first call.
    crew: Option<RunningSubtasks>,
}

/// What is known of a value that has passed its type's rules.
pub(super) struct Candidate {
    /// The attempt that it came from, unless errands gave it.
    pub(super) attempt: Option<usize>,
    /// Its JSON, if errands gave it.
    pub(super) gathered: Option<String>,
    /// Whether it was made of a rejected reply, once no call was left.
    pub(super) is_salvaged: bool,
    pub(super) repairs: Vec<Repair>,
    pub(super) answer: Option<String>,
    pub(super) findings: Findings,
    /// What the checks have found so far. Once it is accepted, its warnings.
    pub(super) issues: Vec<Issue>,
    /// How many of those, from the first, were there before the checks ran.
    unchecked_issues: usize,
    was_retried: bool,
    pub(super) stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Read,
    Shown,
    Accepted,
}

fn is_fault(issue: &Issue) -> bool {
    !matches!(issue.code(), Code::Warning | Code::Doubt)
}

impl Candidate {
    pub(super) fn is_faulty(&self) -> bool {
        self.issues.iter().any(is_fault)
    }

    /// Accepts it, unless the checks have found faults.
    fn judge(&mut self, retries: &mut RetryState, state: &mut RunState) -> Result<(), Rejection> {
        let (faults, remarks): (Vec<Issue>, Vec<Issue>) =
            self.issues.iter().cloned().partition(is_fault);
        let (doubts, warnings): (Vec<Issue>, _) =
            remarks.into_iter().partition(|issue| issue.code() == Code::Doubt);
        // The warnings of a run are found in its last attempt that gave a value.
        let is_own = |index: &usize| {
            state.attempts[*index].opinion == retries.purpose.opinion
                && state.attempts[*index].outcome == Outcome::Accepted
        };
        if let Some(index) = self
            .attempt
            .or_else(|| (0..state.attempts.len()).rfind(is_own).filter(|_| faults.is_empty()))
        {
            state.attempts[index].warnings.clone_from(&warnings);
        }
        if !faults.is_empty() {
            let text = self.attempt.map(|index| state.attempts[index].text_read());
            return Err(Rejection::new(
                faults,
                0,
                text.or(self.gathered.as_deref()).unwrap_or_default(),
            ));
        }
        self.findings.doubts.extend(
            doubts.iter().map(|issue| Doubt::new(issue.path(), Reason::Check, issue.message())),
        );
        (self.issues, self.stage) = (warnings, Stage::Accepted);
        for (index, repairs) in self.findings.kept_repairs.drain(..) {
            state.attempts[index].repairs = repairs;
        }
        match self.attempt {
            Some(index) if self.is_salvaged => {
                state.attempts[index].repairs.clone_from(&self.repairs)
            }
            Some(index) => state.close(index, Outcome::Accepted),
            None => {}
        }
        retries.settle_breaker(state, !self.is_salvaged);
        if retries.purpose.opinion.is_none() {
            state.status = self.status(state.status);
        }
        Ok(())
    }

    /// The status of the whole, of which other parts have `so_far`.
    fn status(&self, so_far: Status) -> Status {
        match so_far {
            _ if self.is_salvaged || self.repairs.iter().any(Repair::is_lossy) => Status::Salvaged,
            Status::Clean | Status::Repaired if self.was_retried => Status::Retried,
            Status::Clean if !self.repairs.is_empty() => Status::Repaired,
            _ => so_far,
        }
    }
}

impl<T> AnswerLoop<T> {
    pub(super) fn new(
        mut exchange: Box<dyn Exchange<T>>,
        ladder: Arc<Ladder>,
        purpose: CallPurpose,
    ) -> Self {
        let retries = RetryState::new(ladder, purpose, exchange.open(None));
        let crew = exchange.foreman().map(|_| RunningSubtasks::default());
        Self { retries, exchange, candidate: None, queried: HashSet::new(), reserve: None, crew }
    }

    /// Goes on as far as it can, beginning calls until `width` are under way.
    pub(super) fn advance(&mut self, state: &mut RunState, width: usize) -> Halt {
        loop {
            if let Some((_, candidate)) = &self.candidate {
                return if candidate.stage == Stage::Accepted { Halt::Done } else { Halt::Check };
            }
            if let (Some(crew), Some(foreman)) = (&mut self.crew, self.exchange.foreman()) {
                match crew.advance(foreman, &self.retries, state, width) {
                    Halt::Done => self.gather(state),
                    halt => return halt,
                }
                continue;
            }
            match self.retries.next(state, width) {
                Next::Busy => return Halt::Busy,
                Next::Wait(pause) => return Halt::Wait(pause),
                Next::Read(attempt) => self.read(state, attempt, None),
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
        if !self.exchange.can_ask() {
            self.retries.stop(self.retries.cause_of_rejection());
        }
    }

    fn gather(&mut self, state: &mut RunState) {
        self.crew = None;
        match self.exchange.gathered() {
            Some(Ok(reading)) => self.consider(state, reading, None, Outcome::Rejected),
            Some(Err(failure)) => {
                self.retries.stop(failure.cause);
                self.retries.failure = failure;
            }
            None => {}
        }
    }

    /// The errand that makes the call of this serial number, unless this strand does so itself.
    pub(super) fn errand_calling(&mut self, serial: usize) -> Option<&mut AnswerLoop<IgnoredAny>> {
        self.crew.as_mut()?.calling(serial)
    }

    pub(super) fn end_call(
        &mut self,
        state: &mut RunState,
        reply: Reply,
        ending: Ending,
        streamed: Option<StreamReader<T>>,
    ) {
        if let Some(attempt) = self.retries.end_call(state, reply, ending) {
            self.read(state, attempt, streamed);
        }
    }

    /// The attempt is in the account already, so that it is kept even if a type's own check panics.
    pub(super) fn read(
        &mut self,
        state: &mut RunState,
        index: usize,
        streamed: Option<StreamReader<T>>,
    ) {
        let is_aborted = streamed.as_ref().is_some_and(StreamReader::is_aborted);
        let attempt = &mut state.attempts[index];
        let mut reading = match &attempt.reply.fault {
            None => self.exchange.read(&attempt.reply, index, streamed),
            Some(fault) => {
                self.exchange.read(&Reply::default(), index, None);
                Err(Rejection::new(
                    vec![Issue::mismatch(Code::NoJson, "a usable reply", fault)],
                    0,
                    "",
                ))
                .into()
            }
        };
        attempt.merged = reading.merged.take();
        attempt.repairs =
            reading.result.as_ref().map(|parsed| parsed.repairs.clone()).unwrap_or_default();
        self.consider(
            state,
            reading,
            Some(index),
            if is_aborted { Outcome::Aborted } else { Outcome::Rejected },
        );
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
        let Reading { result, answer, merged: gathered, warnings: issues, findings } = reading;
        let Parsed { value, repairs } = result?;
        let candidate = Candidate {
            attempt,
            gathered,
            is_salvaged,
            repairs,
            answer,
            findings,
            unchecked_issues: issues.len(),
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
        let (attempt, is_salvaged) = (candidate.attempt, candidate.is_salvaged);
        let rejected = self.candidate.take();
        if is_salvaged {
            return;
        }
        let queries = rejection.issues().iter().filter(|issue| issue.is_query_of_check());
        self.queried.extend(queries.map(|query| query.path().to_owned()));
        if rejection.issues().iter().all(Issue::is_query_of_check) {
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

    /// Makes a candidate of the next best of the rejected replies, if the way that the strand ended
    /// allows it.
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
    pub(super) fn cancel(
        &mut self,
        cause: ErrorKind,
        fault: Option<crate::model::record::ModelError>,
    ) {
        self.retries.cancel(cause, fault);
        (self.candidate, self.crew) = (None, None);
    }

    /// Why it gave no value.
    pub(super) fn failure(&mut self, state: &RunState) -> Failure {
        self.retries.settle_breaker(state, false);
        let mut failure = std::mem::replace(&mut self.retries.failure, ErrorKind::Exhausted.into());
        if failure.cause != ErrorKind::Absent {
            failure.absence = None;
        }
        self.exchange.explain(&mut failure);
        failure
    }
}

/// The errands that are under way, each with its place in the order in which they were handed out.
#[derive(Default)]
pub(super) struct RunningSubtasks {
    strands: Vec<(usize, AnswerLoop<IgnoredAny>)>,
    handed_out: usize,
}

impl RunningSubtasks {
    /// Moves on the errands of `foreman`, which are within the strand of `holder`.
    pub(super) fn advance(
        &mut self,
        foreman: &mut dyn Subtasks,
        holder: &RetryState,
        state: &mut RunState,
        width: usize,
    ) -> Halt {
        let (mut next, mut wait) = (0, None::<Duration>);
        loop {
            if next == self.strands.len() {
                let Some(errand) = (next < width.max(1)).then(|| foreman.next()).flatten() else {
                    break;
                };
                self.strands.push((self.handed_out, strand_for(errand, holder, state)));
                self.handed_out += 1;
            }
            match self.strands[next].1.advance(state, width) {
                Halt::Check => self.strands[next].1.judge(state),
                Halt::Busy => next += 1,
                Halt::Wait(pause) => {
                    (next, wait) = (next + 1, Some(wait.map_or(pause, |wait| wait.min(pause))))
                }
                Halt::Done => {
                    let (errand, answer_loop) = self.strands.remove(next);
                    foreman.hear(errand, report(answer_loop, state));
                }
            }
        }
        if self.strands.is_empty() { Halt::Done } else { wait.map_or(Halt::Busy, Halt::Wait) }
    }

    pub(super) fn calling(&mut self, serial: usize) -> Option<&mut AnswerLoop<IgnoredAny>> {
        self.strands.iter_mut().find_map(|(_, answer_loop)| {
            match answer_loop.retries.call() == Some(serial) {
                true => Some(answer_loop),
                false => answer_loop.errand_calling(serial),
            }
        })
    }
}

fn strand_for(errand: Subtask, holder: &RetryState, state: &RunState) -> AnswerLoop<IgnoredAny> {
    let ladder = match errand.opinion {
        Some(index) => Arc::new(holder.ladder.for_only(&state.config.opinions[index])),
        None if errand.asks_once => {
            Arc::new(Ladder { max_retries: 0, ..holder.ladder.for_only(&holder.ladder.first) })
        }
        None => Arc::clone(&holder.ladder),
    };
    AnswerLoop::new(
        errand.exchange,
        ladder,
        CallPurpose { opinion: errand.opinion.or(holder.purpose.opinion), piece: errand.piece },
    )
}

#[allow(clippy::result_large_err, reason = "its value is as large")]
fn report(mut answer_loop: AnswerLoop<IgnoredAny>, state: &RunState) -> Report {
    if let Some((_, Candidate { findings, issues, .. })) = answer_loop.candidate {
        return Ok((findings, issues));
    }
    let error =
        answer_loop.retries.last_attempt().and_then(|index| state.attempts[index].error.clone());
    let failure = answer_loop.failure(state);
    Err(Failure { fault: failure.fault.or(error), ..failure })
}
