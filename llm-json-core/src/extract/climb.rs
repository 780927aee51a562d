//! One strand's way up the ladder of models: who is called next, and when. It knows no types.

use super::account::{Account, Ending, Refusal};
use crate::conversation::{Question, Request, Rung, Seat};
use crate::exchange::Failure;
use crate::outcome::Rejection;
use crate::pace::{Ladder, MAX_RETRY_AFTER, Position};
use crate::record::{ErrorKind, ModelError, Outcome};
use crate::reply::{Finish, Reply};
use crate::retry::Verdict;
use std::sync::Arc;
use std::time::Duration;

/// How often a run that waits for the circuit breaker looks whether another run has closed it.
const BREAKER_POLL: Duration = Duration::from_secs(1);

const NO_TIMER: &str = "this target has no timer, so set the backoff to zero or keep the waits \
                        yourself with a Stepper; a wait was due after this error";

const TASK_BREAKS_BOUND: &str = "the task's own number breaks the rule, so no retry can mend it";

pub(super) enum Next {
    /// Nothing can be done until a call has ended, be it this strand's or another's.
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
}

pub(super) struct Climb {
    pub(super) ladder: Arc<Ladder>,
    pub(super) seat: Seat,
    pub(super) question: Arc<Question>,
    /// Why it gives no value, should it stop now.
    pub(super) failure: Failure,
    progress: Progress,
    phase: Phase,
}

impl Climb {
    pub(super) fn new(ladder: Arc<Ladder>, seat: Seat, opening: Question) -> Self {
        let (question, failure) = (Arc::new(opening), ErrorKind::Exhausted.into());
        Self { ladder, seat, question, failure, progress: Progress::default(), phase: Phase::Ready }
    }

    pub(super) fn stop(&mut self, cause: ErrorKind) {
        (self.failure.cause, self.phase) = (cause, Phase::Over);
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
    pub(super) fn next(&mut self, account: &mut Account, width: usize) -> Next {
        match self.phase {
            Phase::Ready if account.calls.len() < width => {}
            Phase::Ready | Phase::Calling(_) => return Next::Busy,
            Phase::Over => return Next::Stop,
            Phase::StartingOver => {
                self.phase = Phase::Ready;
                return Next::StartOver;
            }
            Phase::Pausing { pause, until } => {
                let now = account.waited();
                let end = until.unwrap_or(now.saturating_add(pause));
                self.phase = Phase::Pausing { pause, until: Some(end) };
                if until.is_none() || now < end {
                    return Next::Wait(end - now);
                }
                self.phase = Phase::Ready;
                return self.next(account, width);
            }
        }
        let request = self.request(account);
        if let Some(recalled) = account.plan.recall(&request) {
            let index = account.recalled(&request, recalled);
            return match self.took(account, index, false, false) {
                Some(index) => Next::Read(index),
                None => self.next(account, width),
            };
        }
        let is_guarded = self.progress.position.tier == 0 && self.seat.opinion.is_none();
        let breaker =
            account.plan.breaker.as_ref().filter(|_| is_guarded && !self.progress.owes_breaker);
        if breaker.is_some_and(|breaker| !breaker.admits(account.plan.clock.now())) {
            if account.is_patient && self.ladder.escalations.is_empty() {
                return Next::Wait(BREAKER_POLL);
            }
            self.escalate(account, ErrorKind::CircuitOpen);
            return self.next(account, width);
        }
        match account.begin(request) {
            Ok(serial) => {
                (self.phase, self.progress.owes_breaker) = (Phase::Calling(serial), is_guarded)
            }
            Err(Refusal::Busy) => return Next::Busy,
            Err(Refusal::Wait(pause)) if account.can_wait(pause) => return Next::Wait(pause),
            Err(Refusal::Wait(_)) => self.escalate(account, ErrorKind::Deadline),
            Err(Refusal::Never(cause)) => self.stop(cause),
        }
        self.next(account, width)
    }

    /// The next request, before any limit of the run has had its say.
    fn request(&self, account: &Account) -> Request {
        let (rung, Progress { attempts, raised_limit, .. }) = (self.rung(), &self.progress);
        let raised =
            raised_limit.as_ref().filter(|(model, _)| *model == rung.name).map(|(_, limit)| *limit);
        let max_tokens = rung.max_tokens.max(rung.max_tokens.and(raised));
        let earlier = attempts
            .iter()
            .map(|&index| &account.attempts[index])
            .filter(|one| one.error.is_none());
        Request {
            question: Arc::clone(&self.question),
            task_id: account.task.id.clone(),
            attempt: attempts.len() + 1,
            rung: Rung { max_tokens, ..rung.clone() },
            time_left: None,
            affordable_tokens: None,
            wanted_tokens: max_tokens,
            serial: 0,
            seat: self.seat,
            repeat: earlier
                .filter(|one| one.model == rung.name && one.prompt == self.question.transcript.text)
                .count(),
            wants_probabilities: account.plan.least_probability.is_some()
                && self.seat.opinion.is_none(),
        }
    }

    /// Takes a reply that stands for the first call, and gives the index of its attempt.
    pub(super) fn start_from(&mut self, account: &mut Account, reply: Reply) -> usize {
        let index = account.given(&self.request(account), reply);
        self.progress.attempts.push(index);
        index
    }

    /// Takes the end of its call. Gives the index of the attempt, if that has a reply to read.
    pub(super) fn end_call(
        &mut self,
        account: &mut Account,
        reply: Reply,
        ending: Ending,
    ) -> Option<usize> {
        let serial = self.call()?;
        let is_abandoned = matches!(ending, Ending::Abandoned(_));
        let timed_out = is_abandoned || self.rung().timeout.is_some() && account.is_late(serial);
        let index = account.end(serial, reply, ending)?;
        self.took(account, index, is_abandoned, timed_out)
    }

    fn took(
        &mut self,
        account: &mut Account,
        index: usize,
        is_abandoned: bool,
        timed_out: bool,
    ) -> Option<usize> {
        self.progress.attempts.push(index);
        self.phase = Phase::Ready;
        let Some(error) = account.attempts[index].error.clone() else { return Some(index) };
        let (now, asked) = (account.plan.clock.now(), error.retry_after());
        let is_shared = error.is_transient() && !account.plan.clock.is_absent();
        if let Some(asked) = asked.filter(|&asked| is_shared && asked <= MAX_RETRY_AFTER) {
            account.plan.throttle.keep_quiet(&self.rung().name, now.saturating_add(asked));
        }
        let is_past_deadline = account.until_deadline() == Some(Duration::ZERO);
        match self.ladder.pause(self.progress.transient_retries, asked, account.rng.f64()) {
            _ if is_abandoned && is_past_deadline => self.stop(ErrorKind::Deadline),
            _ if timed_out && is_past_deadline => self.escalate(account, ErrorKind::Deadline),
            _ if timed_out => self.escalate(account, ErrorKind::Unavailable),
            _ if error.escalates() => self.escalate(account, ErrorKind::Model),
            _ if !error.is_transient() => self.stop(ErrorKind::Model),
            None => self.escalate(account, ErrorKind::Unavailable),
            Some(pause) if !account.has_timer && !pause.is_zero() => {
                self.cancel(
                    ErrorKind::Setup,
                    Some(ModelError::permanent(format!("{NO_TIMER}: {error}"))),
                );
            }
            Some(pause) if !account.can_wait(pause) => self.escalate(account, ErrorKind::Deadline),
            Some(pause) => {
                self.progress.transient_retries += 1;
                self.phase = Phase::Pausing { pause, until: None };
            }
        }
        None
    }

    /// Takes the rejection of `attempt`, or of what errands came to. Gives whether the same model is
    /// to be asked for a repair.
    pub(super) fn reject(
        &mut self,
        account: &mut Account,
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
        let finish = attempt.and_then(|index| {
            account.attempts[index].issues = rejection.issues().to_vec();
            account.close(index, outcome);
            account.attempts[index].reply.finish
        });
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
                self.settle_breaker(account, true);
                self.stop(ErrorKind::Exhausted);
            }
            _ if is_settled || !self.has_retry() => {
                self.escalate(account, self.cause_of_rejection())
            }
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
    fn escalate(&mut self, account: &Account, cause: ErrorKind) {
        // A model that says "it is not there" is working.
        self.settle_breaker(account, cause == ErrorKind::Absent);
        let position = self.progress.position.next_tier();
        (self.failure.cause, self.progress.position, self.progress.raised_limit) =
            (cause, position, None);
        self.phase =
            if self.ladder.rung(position).is_some() { Phase::StartingOver } else { Phase::Over };
    }

    pub(super) fn settle_breaker(&mut self, account: &Account, succeeded: bool) {
        if let (true, Some(breaker)) =
            (std::mem::take(&mut self.progress.owes_breaker), &account.plan.breaker)
        {
            breaker.report(succeeded, account.plan.clock.now());
        }
    }

    /// Stops for a reason that is no fault of the model's.
    pub(super) fn cancel(&mut self, cause: ErrorKind, fault: Option<ModelError>) {
        (self.progress.owes_breaker, self.failure.fault) = (false, fault);
        self.stop(cause);
    }
}
