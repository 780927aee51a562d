//! Decides what a run does next. It does no I/O, knows no types and is told the time.

use super::attempt::total_usage;
use super::breaker::Breaker;
use super::conversation::{Conversation, Style};
use super::ladder::{Ladder, Position};
use super::{Attempt, ErrorKind, ModelError, Outcome, Request, Rung};
use crate::outcome::{Rejection, Repair};
use crate::reply::{Finish, Reply, Usage};
use crate::schema::Schema;
use std::sync::Arc;
use std::time::Duration;

/// All of an extractor that steers the loop.
#[derive(Clone, Default)]
pub(super) struct Plan {
    pub(super) ladder: Ladder,
    pub(super) style: Style,
    pub(super) token_budget: Option<u64>,
    pub(super) deadline: Option<Duration>,
    pub(super) breaker: Option<Arc<Breaker>>,
}

pub(super) enum Step {
    Call(Request),
    Wait(Duration),
    Stop,
}

/// What came of a call.
pub(super) enum Verdict {
    Accepted(Vec<Repair>),
    Rejected {
        rejection: Rejection,
        repairs: Vec<Repair>,
        aborted: bool,
    },
    Failed(ModelError),
    /// The deadline passed in mid-stream.
    Late,
}

pub(super) struct Machine<'a> {
    plan: &'a Plan,
    schema: &'a Schema,
    pub(super) conversation: Conversation<'a>,
    pub(super) attempts: Vec<Attempt>,
    pub(super) rejection: Option<Rejection>,
    /// Why the run stops, should no rung be left.
    pub(super) cause: ErrorKind,
    over: bool,
    position: Position,
    started: Duration,
    call_started: Duration,
    pause: Option<Duration>,
    transient_retries: usize,
    /// Twice the limit that cut the last reply off.
    raised_limit: Option<u32>,
    /// Whether the breaker is owed the result of a call to the first model.
    owes_breaker: bool,
    rng: fastrand::Rng,
}

impl<'a> Machine<'a> {
    pub(super) fn new(
        plan: &'a Plan,
        schema: &'a Schema,
        task: String,
        now: Duration,
        rng: fastrand::Rng,
    ) -> Self {
        Self {
            plan,
            schema,
            conversation: Conversation::new(&plan.style, schema, task),
            attempts: Vec::new(),
            rejection: None,
            cause: ErrorKind::Exhausted,
            over: false,
            position: Position::default(),
            started: now,
            call_started: now,
            pause: None,
            transient_retries: 0,
            raised_limit: None,
            owes_breaker: false,
            rng,
        }
    }

    pub(super) fn time_left(&self, now: Duration) -> Option<Duration> {
        Some(self.plan.deadline?.saturating_sub(now.saturating_sub(self.started)))
    }

    pub(super) fn stop(&mut self, cause: ErrorKind) -> Step {
        (self.cause, self.over) = (cause, true);
        Step::Stop
    }

    pub(super) fn step(&mut self, now: Duration) -> Step {
        let plan = self.plan;
        if let Some(pause) = self.pause.take() {
            return Step::Wait(pause);
        }
        let is_paused = |breaker: &Arc<Breaker>| !breaker.admits(now);
        if !self.over
            && self.position.tier == 0
            && !self.owes_breaker
            && plan.breaker.as_ref().is_some_and(is_paused)
        {
            self.escalate(ErrorKind::CircuitOpen, now);
        }
        let Some(rung) = plan.ladder.rung(self.position).filter(|_| !self.over) else {
            return Step::Stop;
        };
        let time_left = self.time_left(now);
        if time_left == Some(Duration::ZERO) {
            return self.stop(ErrorKind::Deadline);
        }
        let request = Request {
            messages: self.conversation.messages.clone(),
            schema: self.schema.clone(),
            attempt: self.attempts.len() + 1,
            rung: rung.clone(),
            time_left,
        };
        let tokens_left = plan.token_budget.map_or(u64::MAX, |budget| {
            let committed = total_usage(&self.attempts) + Usage::estimate(&request.prompt(), "");
            budget.saturating_sub(committed.total())
        });
        if tokens_left == 0 {
            return self.stop(ErrorKind::TokenBudget);
        }
        let max_tokens = (rung.max_tokens.max(rung.max_tokens.and(self.raised_limit)))
            .map(|limit| limit.min(tokens_left.try_into().unwrap_or(u32::MAX)));
        self.call_started = now;
        self.owes_breaker = self.position.tier == 0;
        Step::Call(Request { rung: Rung { max_tokens, ..request.rung }, ..request })
    }

    /// Takes the result of the call that [`Self::step`] asked for, or of one made before the run.
    pub(super) fn record(&mut self, reply: Reply, verdict: Verdict, now: Duration) {
        let rung = self.plan.ladder.rung(self.position);
        let prompt = super::conversation::flattened(&self.conversation.messages);
        let never_answered = reply.text.is_empty() && matches!(verdict, Verdict::Failed(_));
        let estimate = || {
            if never_answered { Usage::default() } else { Usage::estimate(&prompt, &reply.text) }
        };
        let mut attempt = Attempt {
            model: rung.and_then(|rung| rung.name.clone()),
            usage: reply.usage.unwrap_or_else(estimate),
            prompt,
            reply,
            outcome: Outcome::Failed,
            repairs: Vec::new(),
            issues: Vec::new(),
            error: None,
            elapsed: now.saturating_sub(self.call_started),
        };
        match verdict {
            Verdict::Accepted(repairs) => {
                (attempt.outcome, attempt.repairs) = (Outcome::Accepted, repairs);
                self.over = true;
                self.settle_breaker(true, now);
            }
            Verdict::Rejected { rejection, repairs, aborted } => {
                attempt.outcome = if aborted { Outcome::Aborted } else { Outcome::Rejected };
                (attempt.repairs, attempt.issues) = (repairs, rejection.issues().to_vec());
                let was_cut_off = attempt.reply.finish == Some(Finish::Length);
                let limit = rung.and_then(|rung| rung.max_tokens).filter(|_| was_cut_off);
                self.raised_limit =
                    self.raised_limit.max(limit.map(|limit| limit.saturating_mul(2)));
                self.after_rejection(rejection, attempt.reply.finish, aborted, now);
            }
            Verdict::Failed(error) => {
                self.after_error(&error, now);
                attempt.error = Some(error);
            }
            Verdict::Late => {
                attempt.error = Some(ModelError::permanent("the deadline passed in mid-stream"));
                self.stop(ErrorKind::Deadline);
            }
        }
        self.attempts.push(attempt);
    }

    fn after_rejection(
        &mut self,
        rejection: Rejection,
        finish: Option<Finish>,
        aborted: bool,
        now: Duration,
    ) {
        let rejection = self.rejection.insert(rejection);
        let next = self.plan.ladder.after(self.position);
        match finish {
            Some(Finish::Refusal) => _ = self.stop(ErrorKind::Refused),
            Some(Finish::ContentFilter) => _ = self.stop(ErrorKind::ContentFilter),
            _ if next.tier > self.position.tier => self.escalate(ErrorKind::Exhausted, now),
            _ => {
                self.conversation.ask_for_repair(rejection, aborted);
                self.position = next;
            }
        }
    }

    fn after_error(&mut self, error: &ModelError, now: Duration) {
        if !error.is_transient() {
            self.stop(ErrorKind::Model);
            return;
        }
        match self.plan.ladder.pause(self.transient_retries, error.retry_after(), self.rng.f64()) {
            None => self.escalate(ErrorKind::Unavailable, now),
            Some(pause) if self.time_left(now).is_some_and(|left| left <= pause) => {
                self.escalate(ErrorKind::Deadline, now);
            }
            Some(pause) => {
                self.transient_retries += 1;
                self.pause = Some(pause);
            }
        }
    }

    /// Gives up on the present model.
    fn escalate(&mut self, cause: ErrorKind, now: Duration) {
        self.settle_breaker(false, now);
        (self.cause, self.position) = (cause, self.position.next_tier());
        self.conversation.start_over(self.rejection.as_ref());
    }

    pub(super) fn settle_breaker(&mut self, succeeded: bool, now: Duration) {
        if let (true, Some(breaker)) = (std::mem::take(&mut self.owes_breaker), &self.plan.breaker)
        {
            breaker.report(succeeded, now);
        }
    }
}
