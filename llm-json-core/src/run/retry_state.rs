//! Which model a loop calls next, and when. Nothing here depends on the caller's type.

use super::state::{Ending, NotAdmitted, RunState};
use crate::base::outcome::Rejection;
use crate::base::reply::{Finish, Reply};
use crate::model::conversation::{CallPurpose, Question, Request, Rung};
use crate::model::record::{Attempt, ErrorKind, ModelError, Outcome};
use crate::run::exchange::Failure;
use crate::run::pace::{Ladder, MAX_RETRY_AFTER, Position};
use crate::run::retry::Verdict;
use std::sync::Arc;
use std::time::Duration;

/// How often a run that waits for the circuit breaker looks whether another run has closed it.
const BREAKER_POLL: Duration = Duration::from_secs(1);

const NO_TIMER: &str = "this target has no timer, so set the backoff to zero or keep the waits \
                        yourself with a Stepper; a wait was due after this error";

const TASK_BREAKS_BOUND: &str = "the task's own number breaks the rule, so no retry can mend it; if the \
                                 field is worked out and not copied, mark it `sourced = false`";

pub(super) enum Next {
    /// Nothing can be done until a call has ended, be it this loop's or another's.
    Busy,
    Wait(Duration),
    /// The attempt of this index has a reply that took no call.
    Read(usize),
    /// The present model is given up, and the next one needs the first question.
    StartOver,
    Stop,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Ready,
    StartingOver,
    /// A pause begins when it is first asked for.
    Pausing {
        pause: Duration,
        until: Option<Duration>,
    },
    /// The call of this serial number is under way.
    Calling(usize),
    Over,
}

#[derive(Default)]
struct Progress {
    position: Position,
    /// The index of each of its attempts.
    attempts: Vec<usize>,
    transient_retries: usize,
    /// The model whose reply was cut off, with twice the limit that it had.
    raised_limit: Option<(Option<String>, u32)>,
    /// Whether the breaker is owed the result of a call to the first model.
    owes_breaker: bool,
    /// Why a model was passed over that might answer another time.
    missed_model: Option<ErrorKind>,
}

pub(super) struct RetryState {
    pub(super) ladder: Arc<Ladder>,
    pub(super) purpose: CallPurpose,
    pub(super) question: Arc<Question>,
    /// Why it gives no value, should it stop now.
    pub(super) failure: Failure,
    progress: Progress,
    phase: Phase,
}

impl RetryState {
    pub(super) fn new(ladder: Arc<Ladder>, purpose: CallPurpose, opening: Question) -> Self {
        Self {
            ladder,
            purpose,
            question: Arc::new(opening),
            failure: ErrorKind::Exhausted.into(),
            progress: Progress::default(),
            phase: Phase::Ready,
        }
    }

    pub(super) fn stop(&mut self, cause: ErrorKind) {
        self.failure.cause = cause;
        self.phase = Phase::Over;
    }

    /// The serial number of its call that is under way.
    pub(super) fn call(&self) -> Option<usize> {
        if let Phase::Calling(serial) = self.phase { Some(serial) } else { None }
    }

    pub(super) fn last_attempt(&self) -> Option<usize> {
        self.progress.attempts.last().copied()
    }

    fn rung(&self) -> &Rung {
        self.ladder.rung(self.progress.position).unwrap_or(&self.ladder.first)
    }

    /// Begins its next call, unless `width` calls are under way already.
    pub(super) fn next(&mut self, state: &mut RunState, width: usize) -> Next {
        match self.phase {
            Phase::Ready if state.calls.len() < width => {}
            Phase::Ready | Phase::Calling(_) => return Next::Busy,
            Phase::Over => {
                self.note_interruption(state);
                return Next::Stop;
            }
            Phase::StartingOver => {
                self.phase = Phase::Ready;
                return Next::StartOver;
            }
            Phase::Pausing { pause, until } => {
                let now = state.waited();
                let end = until.unwrap_or(now.saturating_add(pause));
                self.phase = Phase::Pausing { pause, until: Some(end) };
                if until.is_none() || now < end {
                    return Next::Wait(end - now);
                }
                self.phase = Phase::Ready;
                return self.next(state, width);
            }
        }
        let request = self.request(state);
        if let Some(recalled) = state.config.recall(&request, &state.task) {
            let index = state.recalled(&request, recalled);
            return match self.took(state, index, false, false) {
                Some(index) => Next::Read(index),
                None => self.next(state, width),
            };
        }
        let is_guarded = self.progress.position.tier == 0 && self.purpose.opinion.is_none();
        let begun = match state.config.breaker.clone() {
            Some(breaker) if is_guarded && !self.progress.owes_breaker => {
                breaker.admit(state.config.clock.now(), || state.begin(request))
            }
            _ => Some(state.begin(request)),
        };
        let Some(begun) = begun else {
            if state.is_patient && self.ladder.escalations.is_empty() {
                return Next::Wait(BREAKER_POLL);
            }
            self.escalate(state, ErrorKind::CircuitOpen);
            return self.next(state, width);
        };
        match begun {
            Ok(serial) => {
                self.phase = Phase::Calling(serial);
                self.progress.owes_breaker = is_guarded;
            }
            Err(NotAdmitted::Busy) => return Next::Busy,
            Err(NotAdmitted::Wait(pause)) if state.can_wait(pause) => return Next::Wait(pause),
            Err(NotAdmitted::Wait(_)) => self.escalate(state, ErrorKind::Deadline),
            Err(NotAdmitted::Never(cause)) => self.stop(cause),
        }
        self.next(state, width)
    }

    /// Tells the run if a later one might get further than this loop did.
    fn note_interruption(&self, state: &mut RunState) {
        let mut attempts = self.progress.attempts.iter().map(|&index| &state.attempts[index]);
        let cause = match self.failure.cause {
            ErrorKind::Exhausted if attempts.any(Attempt::is_lost) => Some(ErrorKind::Unavailable),
            cause if cause.would_recur() => self.progress.missed_model,
            cause => Some(cause),
        };
        state.interruption = state.interruption.or(cause);
    }

    /// The next request, before any limit of the run has had its say.
    fn request(&self, state: &RunState) -> Request {
        let rung = self.rung();
        let Progress { attempts, raised_limit, .. } = &self.progress;
        let max_tokens = match (rung.max_tokens, raised_limit) {
            (Some(own), Some((model, raised))) if *model == rung.name => Some(own.max(*raised)),
            (own, _) => own,
        };
        let mut question = Arc::clone(&self.question);
        let mut unexplained = None;
        if state.config.thinks_first {
            question = Arc::new(question.explained());
            unexplained = Some(Arc::clone(&self.question));
        }
        let mut repeat = 0;
        for &index in attempts {
            let Attempt { error, model, prompt, .. } = &state.attempts[index];
            if error.is_none() && *model == rung.name && *prompt == question.transcript.text {
                repeat += 1;
            }
        }
        Request {
            repeat,
            question,
            unexplained,
            task_id: state.task.id.clone(),
            attempt: attempts.len() + 1,
            rung: Rung { max_tokens, ..rung.clone() },
            time_left: None,
            affordable_tokens: None,
            wanted_tokens: max_tokens,
            serial: 0,
            purpose: self.purpose,
            wants_probabilities: state.config.least_probability.is_some()
                && self.purpose.opinion.is_none(),
        }
    }

    /// Takes a reply that stands for the first call, and gives the index of its attempt.
    pub(super) fn start_from(&mut self, state: &mut RunState, reply: Reply) -> usize {
        let index = state.given(&self.request(state), reply);
        self.progress.attempts.push(index);
        index
    }

    /// Takes the end of its call. Gives the index of the attempt, if that has a reply to read.
    pub(super) fn end_call(
        &mut self,
        state: &mut RunState,
        reply: Reply,
        ending: Ending,
    ) -> Option<usize> {
        let serial = self.call()?;
        // That is no fault of the task's, and must not use up one of its retries in a later job.
        if state.is_cut_by_job(serial, &reply) {
            state.end(serial, reply, Ending::Abandoned("the job's budget cut the reply short"));
            state.interruption = Some(ErrorKind::CostBudget);
            self.cancel(ErrorKind::CostBudget, None);
            return None;
        }
        let is_abandoned = matches!(ending, Ending::Abandoned(_));
        let timed_out = is_abandoned || self.rung().timeout.is_some() && state.is_late(serial);
        let index = state.end(serial, reply, ending)?;
        self.took(state, index, is_abandoned, timed_out)
    }

    fn took(
        &mut self,
        state: &mut RunState,
        index: usize,
        is_abandoned: bool,
        timed_out: bool,
    ) -> Option<usize> {
        self.progress.attempts.push(index);
        self.phase = Phase::Ready;
        if let Some(fault) = state.config.stranger(&state.attempts[index]) {
            self.cancel(ErrorKind::Setup, Some(ModelError::permanent(fault)));
            return None;
        }
        let Some(error) = state.attempts[index].error.clone() else { return Some(index) };
        let asked = error.retry_after();
        let is_shared = error.is_transient() && !state.config.clock.is_absent();
        if let Some(asked) = asked
            && is_shared
            && asked <= MAX_RETRY_AFTER
        {
            let until = state.config.clock.now().saturating_add(asked);
            state.config.throttle.keep_quiet(&self.rung().name, until);
        }
        let is_past_deadline = state.until_deadline() == Some(Duration::ZERO);
        match self.ladder.pause(self.progress.transient_retries, asked, state.rng.f64()) {
            _ if is_abandoned && is_past_deadline => self.stop(ErrorKind::Deadline),
            _ if timed_out && is_past_deadline => self.escalate(state, ErrorKind::Deadline),
            _ if timed_out => self.escalate(state, ErrorKind::Unavailable),
            _ if error.escalates() => self.escalate(state, ErrorKind::Model),
            _ if !error.is_transient() => self.stop(ErrorKind::Model),
            None => self.escalate(state, ErrorKind::Unavailable),
            Some(pause) if !state.has_timer && !pause.is_zero() => {
                self.cancel(
                    ErrorKind::Setup,
                    Some(ModelError::permanent(format!("{NO_TIMER}: {error}"))),
                );
            }
            Some(pause) if !state.can_wait(pause) => self.escalate(state, ErrorKind::Deadline),
            Some(pause) => {
                self.progress.transient_retries += 1;
                self.phase = Phase::Pausing { pause, until: None };
            }
        }
        None
    }

    /// Takes the rejection of `attempt`, or of what subtasks came to. Gives whether the same model is
    /// to be asked for a repair.
    pub(super) fn reject(
        &mut self,
        state: &mut RunState,
        attempt: Option<usize>,
        mut rejection: Rejection,
        outcome: Outcome,
        verdict: Verdict,
    ) -> bool {
        if let Verdict::TaskBreaksBound(path) = &verdict {
            rejection = rejection.map_issues(|issue| {
                let hint = (issue.path() == path).then(|| TASK_BREAKS_BOUND.to_owned());
                issue.hint(hint)
            });
        }
        let mut finish = None;
        if let Some(index) = attempt {
            state.attempts[index].issues = rejection.issues().to_vec();
            state.close(index, outcome);
            finish = state.attempts[index].reply.finish;
        }
        self.failure.rejection = Some(rejection);
        if let (Some(Finish::Length), Some(limit)) = (finish, self.rung().max_tokens) {
            self.progress.raised_limit = Some((self.rung().name.clone(), limit.saturating_mul(2)));
        }
        let is_settled = matches!(verdict, Verdict::Absent(_));
        let breaks_bound = matches!(verdict, Verdict::TaskBreaksBound(_));
        self.failure.absence = verdict.into_absence();
        match finish {
            Some(Finish::Refusal) => self.stop(ErrorKind::Refused),
            Some(Finish::ContentFilter) => self.stop(ErrorKind::ContentFilter),
            _ if breaks_bound => {
                self.settle_breaker(state, true);
                self.stop(ErrorKind::Exhausted);
            }
            _ if is_settled || !self.has_retry() => self.escalate(state, self.cause_of_rejection()),
            _ => self.progress.position = self.ladder.after(self.progress.position),
        }
        self.phase == Phase::Ready
    }

    /// Whether the present model would be asked again if its reply were rejected.
    pub(super) fn has_retry(&self) -> bool {
        let position = self.progress.position;
        self.phase != Phase::Over && self.ladder.after(position).tier == position.tier
    }

    /// Why there is no value, if the latest rejection is the last.
    pub(super) fn cause_of_rejection(&self) -> ErrorKind {
        if self.failure.absence.is_some() { ErrorKind::Absent } else { ErrorKind::Exhausted }
    }

    /// Gives up on the present model.
    fn escalate(&mut self, state: &RunState, cause: ErrorKind) {
        // A model that says "it is not there" is working.
        self.settle_breaker(state, cause == ErrorKind::Absent);
        let error = self.last_attempt().and_then(|index| state.attempts[index].error.as_ref());
        let is_unsuitable = cause == ErrorKind::Model && error.is_some_and(ModelError::is_of_task);
        if !cause.would_recur() && !is_unsuitable {
            self.progress.missed_model.get_or_insert(cause);
        }
        let position = self.progress.position.next_tier();
        self.failure.cause = cause;
        self.progress.position = position;
        self.progress.raised_limit = None;
        self.phase =
            if self.ladder.rung(position).is_some() { Phase::StartingOver } else { Phase::Over };
    }

    pub(super) fn settle_breaker(&mut self, state: &RunState, succeeded: bool) {
        if self.progress.owes_breaker
            && let Some(breaker) = &state.config.breaker
        {
            breaker.report(succeeded, state.config.clock.now());
        }
        self.progress.owes_breaker = false;
    }

    /// Stops for a reason that is no fault of the model's.
    pub(super) fn cancel(&mut self, cause: ErrorKind, fault: Option<ModelError>) {
        self.progress.owes_breaker = false;
        self.failure.fault = fault;
        self.stop(cause);
    }
}
