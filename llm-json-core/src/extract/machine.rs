//! Decides who is called next and when, and keeps the account of a run. It does no I/O and knows
//! no types.

use super::grade;
use super::ladder::{MAX_RETRY_AFTER, Position};
use super::model_error::ModelError;
use super::plan::Plan;
use super::record::{Attempt, ErrorKind, Outcome, Record, total_cost, total_usage};
use super::throttle::Ticket;
use super::trace::Trace;
use crate::conversation::{Attachment, Cost, Message, Question, Request, Role, Rung, Task};
use crate::outcome::{Rejection, Status};
use crate::reply::{Finish, Reply, Usage, estimate_tokens};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

/// How often a run that waits for the circuit breaker looks whether another run has closed it.
const BREAKER_POLL: Duration = Duration::from_secs(1);

pub(super) enum Next {
    Call(Request),
    Wait(Duration),
    /// The present model is given up, and the next one needs the first question.
    StartOver,
    Stop,
}

/// A call that has been asked for and not answered.
struct PendingCall {
    request: Request,
    began: Duration,
    ticket: Option<Ticket>,
}

pub(super) struct Machine {
    pub(super) plan: Arc<Plan>,
    pub(super) task: Arc<Task>,
    pub(super) attempts: Vec<Attempt>,
    pub(super) rejection: Option<Rejection>,
    /// Why the run stops, should no rung be left.
    pub(super) cause: ErrorKind,
    pub(super) trace: Trace,
    /// A job's run waits its turn: for the breaker to close, and before its deadline starts.
    pub(super) is_patient: bool,
    opening: Arc<Question>,
    question: Arc<Question>,
    call: Option<PendingCall>,
    over: bool,
    starts_over: bool,
    published: bool,
    position: Position,
    timestamp: SystemTime,
    started: Duration,
    /// The end of the last wait that was asked for, which is taken to have been kept.
    waited_until: Duration,
    pause: Option<Duration>,
    transient_retries: usize,
    /// Twice the limit that cut the last reply off.
    raised_limit: Option<u32>,
    /// Whether the breaker is owed the result of a call to the first model.
    owes_breaker: bool,
    rng: fastrand::Rng,
}

impl Machine {
    pub(super) fn new(plan: Arc<Plan>, task: Arc<Task>, opening: Question) -> Self {
        let opening = Arc::new(opening);
        Self {
            attempts: Vec::new(),
            rejection: None,
            cause: ErrorKind::Exhausted,
            trace: Trace::start(&plan.label, task.id(), plan.trace_text),
            is_patient: false,
            question: Arc::clone(&opening),
            opening,
            call: None,
            over: false,
            starts_over: false,
            published: false,
            position: Position::default(),
            timestamp: plan.clock.timestamp(),
            started: plan.clock.now(),
            waited_until: Duration::ZERO,
            pause: None,
            transient_retries: 0,
            raised_limit: None,
            owes_breaker: false,
            rng: plan.clock.rng(),
            plan,
            task,
        }
    }

    /// Sets what the next calls ask.
    pub(super) fn ask(&mut self, question: Question) {
        self.question = Arc::new(question);
    }

    pub(super) fn stop(&mut self, cause: ErrorKind) {
        (self.cause, self.over) = (cause, true);
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.over || self.plan.ladder.rung(self.position).is_none()
    }

    pub(super) fn awaits_reply(&self) -> bool {
        self.call.is_some()
    }

    fn until_deadline(&self, now: Duration) -> Option<Duration> {
        Some(self.plan.deadline?.saturating_sub(now.saturating_sub(self.started)))
    }

    /// Whether the call that is under way has used up its time.
    pub(super) fn is_late(&self) -> bool {
        self.call.as_ref().is_some_and(|call| {
            call.request
                .time_left
                .is_some_and(|left| self.plan.clock.now().saturating_sub(call.began) >= left)
        })
    }

    pub(super) fn next(&mut self) -> Next {
        if let Some(call) = &self.call {
            return Next::Call(call.request.clone());
        }
        let (plan, now) = (Arc::clone(&self.plan), self.plan.clock.now());
        if let Some(pause) = self.pause.take() {
            return self.wait(pause, now);
        }
        let Some(rung) = plan.ladder.rung(self.position).filter(|_| !self.over) else {
            return Next::Stop;
        };
        if std::mem::take(&mut self.starts_over) {
            return Next::StartOver;
        }
        if self.is_patient && self.attempts.is_empty() {
            self.started = now;
        }
        let breaker =
            plan.breaker.as_ref().filter(|_| self.position.tier == 0 && !self.owes_breaker);
        if breaker.is_some_and(|breaker| !breaker.admits(now)) {
            if self.is_patient && plan.ladder.escalations.is_empty() {
                return Next::Wait(BREAKER_POLL);
            }
            self.escalate(ErrorKind::CircuitOpen);
            return self.next();
        }
        let request = match self.request(rung, now) {
            Ok(request) => request,
            Err(cause) => {
                self.stop(cause);
                return Next::Stop;
            }
        };
        match self.admit(&request, now) {
            Ok(ticket) => Next::Call(self.begin(request, ticket, now)),
            Err(pause) if self.can_wait(pause, now) => self.wait(pause, now),
            Err(_) => {
                self.escalate(ErrorKind::Deadline);
                self.next()
            }
        }
    }

    fn wait(&mut self, pause: Duration, now: Duration) -> Next {
        self.waited_until = now.saturating_add(pause);
        Next::Wait(pause)
    }

    fn can_wait(&self, pause: Duration, now: Duration) -> bool {
        self.is_patient && self.attempts.is_empty()
            || self.until_deadline(now).is_none_or(|left| left > pause)
    }

    /// The next call to `rung`, if the deadline and the budgets allow one.
    fn request(&self, rung: &Rung, now: Duration) -> Result<Request, ErrorKind> {
        let until_deadline = self.until_deadline(now);
        if until_deadline == Some(Duration::ZERO) {
            return Err(ErrorKind::Deadline);
        }
        let prompt = || Usage::new(estimate_tokens(&self.question.transcript.text), 0);
        let mut affordable = u64::MAX;
        if let Some(budget) = self.plan.token_budget {
            affordable = budget.saturating_sub((total_usage(&self.attempts) + prompt()).total());
            if affordable == 0 {
                return Err(ErrorKind::TokenBudget);
            }
        }
        if let (Some(budget), Some(price)) = (self.plan.cost_budget, rung.price) {
            let left = budget.saturating_sub(
                total_cost(&self.attempts).unwrap_or_default() + price.of(prompt()),
            );
            affordable = affordable.min(price.output_tokens_for(left));
            if affordable == 0 || left == Cost::default() {
                return Err(ErrorKind::CostBudget);
            }
        }
        let affordable = (affordable < u64::MAX).then(|| affordable.try_into().unwrap_or(u32::MAX));
        let max_tokens = (rung.max_tokens.max(rung.max_tokens.and(self.raised_limit)))
            .map(|limit| affordable.map_or(limit, |affordable| limit.min(affordable)));
        Ok(Request {
            question: Arc::clone(&self.question),
            task_id: self.task.id.clone(),
            attempt: self.attempts.len() + 1,
            rung: Rung { max_tokens, ..rung.clone() },
            time_left: until_deadline.into_iter().chain(rung.timeout).min(),
            affordable_tokens: affordable,
        })
    }

    /// Counts `request` against the shared limits, or says how long to wait first.
    fn admit(&self, request: &Request, now: Duration) -> Result<Option<Ticket>, Duration> {
        let throttle = &self.plan.throttle;
        let quiet_until = throttle.quiet_until(&request.rung.name);
        if quiet_until > now.max(self.waited_until) {
            return Err(quiet_until - now);
        }
        let reply = u64::from(request.max_tokens().unwrap_or(0));
        let tokens = throttle
            .tokens
            .map_or(0, |_| estimate_tokens(&request.question.transcript.text) + reply);
        throttle.admit(tokens, now)
    }

    fn begin(&mut self, request: Request, ticket: Option<Ticket>, now: Duration) -> Request {
        self.owes_breaker = self.position.tier == 0;
        self.trace.begin_attempt(request.attempt, &request.rung);
        self.call = Some(PendingCall { request: request.clone(), began: now, ticket });
        request
    }

    /// Adds the attempt of the call that was asked for, or of one made before the run. Until it is
    /// judged, it is unchecked.
    pub(super) fn add_attempt(&mut self, reply: Reply, error: Option<ModelError>) {
        let (call, now) = (self.call.take(), self.plan.clock.now());
        let rung = self.plan.ladder.rung(self.position).unwrap_or(&self.plan.ladder.first);
        if call.is_none() {
            self.trace.begin_attempt(self.attempts.len() + 1, rung);
        }
        let prompt = self.question.transcript.text.clone();
        let never_answered = reply.text.is_empty() && error.is_some();
        let estimate =
            || if never_answered { Usage::default() } else { Usage::estimate(&prompt, &reply) };
        let usage =
            error.as_ref().and_then(ModelError::usage).or(reply.usage).unwrap_or_else(estimate);
        if let Some(ticket) = call.as_ref().and_then(|call| call.ticket) {
            self.plan.throttle.settle(ticket, usage.total());
        }
        self.attempts.push(Attempt {
            model: rung.name.clone(),
            outcome: if error.is_some() { Outcome::Failed } else { Outcome::Unchecked },
            cost: rung.price.map(|price| price.of(usage)),
            elapsed: call.map_or(Duration::ZERO, |call| now.saturating_sub(call.began)),
            prompt,
            reply,
            usage,
            error,
            repairs: Vec::new(),
            issues: Vec::new(),
            warnings: Vec::new(),
            merged: None,
        });
    }

    /// Gives the last attempt its outcome.
    pub(super) fn close_attempt(&mut self, outcome: Outcome) {
        if let Some(last) = self.attempts.last_mut() {
            last.outcome = outcome;
            self.trace.end_attempt(last);
        }
    }

    pub(super) fn accept(&mut self) {
        self.close_attempt(Outcome::Accepted);
        self.over = true;
        self.settle_breaker(true);
    }

    /// Gives whether the same model is to be asked for a repair.
    pub(super) fn reject(&mut self, rejection: Rejection, aborted: bool) -> bool {
        let Some(last) = self.attempts.last_mut() else { return false };
        last.issues = rejection.issues().to_vec();
        let finish = last.reply.finish;
        self.close_attempt(if aborted { Outcome::Aborted } else { Outcome::Rejected });
        self.rejection = Some(rejection);

        let limit = self.plan.ladder.rung(self.position).and_then(|rung| rung.max_tokens);
        let raised =
            limit.filter(|_| finish == Some(Finish::Length)).map(|limit| limit.saturating_mul(2));
        self.raised_limit = self.raised_limit.max(raised);
        let next = self.plan.ladder.after(self.position);
        match finish {
            Some(Finish::Refusal) => self.stop(ErrorKind::Refused),
            Some(Finish::ContentFilter) => self.stop(ErrorKind::ContentFilter),
            _ if next.tier > self.position.tier => self.escalate(ErrorKind::Exhausted),
            _ => self.position = next,
        }
        !self.over && !self.starts_over
    }

    /// Takes a call that failed after writing `so_far`.
    pub(super) fn fail(&mut self, so_far: Reply, error: ModelError) {
        let (plan, now) = (Arc::clone(&self.plan), self.plan.clock.now());
        let rung = plan.ladder.rung(self.position).unwrap_or(&plan.ladder.first);
        let timed_out = rung.timeout.is_some() && self.is_late();
        let (is_transient, escalates, asked) =
            (error.is_transient(), error.escalates(), error.retry_after());
        self.add_attempt(so_far, Some(error));
        self.close_attempt(Outcome::Failed);
        if let Some(asked) = asked.filter(|&asked| is_transient && asked <= MAX_RETRY_AFTER) {
            plan.throttle.keep_quiet(&rung.name, now.saturating_add(asked));
        }
        match plan.ladder.pause(self.transient_retries, asked, self.rng.f64()) {
            _ if timed_out => self.escalate(self.cause_of_lateness()),
            _ if escalates => self.escalate(ErrorKind::Model),
            _ if !is_transient => self.stop(ErrorKind::Model),
            None => self.escalate(ErrorKind::Unavailable),
            Some(pause) if !self.can_wait(pause, now) => self.escalate(ErrorKind::Deadline),
            Some(pause) => {
                self.transient_retries += 1;
                self.pause = Some(pause);
            }
        }
    }

    /// Takes a call that a driver dropped for want of time, after it had written `so_far`.
    pub(super) fn time_out(&mut self, so_far: Reply) {
        let cause = self.cause_of_lateness();
        self.abandon(
            so_far,
            match cause {
                ErrorKind::Deadline => "the deadline passed before the reply's end",
                _ => "the call timed out",
            },
        );
        if cause == ErrorKind::Deadline { self.stop(cause) } else { self.escalate(cause) }
    }

    /// Adds a call that was not waited for. Its prompt is billed all the same.
    fn abandon(&mut self, mut so_far: Reply, why: &str) {
        let usage = so_far
            .usage
            .take()
            .unwrap_or_else(|| Usage::estimate(&self.question.transcript.text, &so_far));
        self.add_attempt(so_far, Some(ModelError::permanent(why).with_usage(usage)));
        self.close_attempt(Outcome::Failed);
    }

    fn cause_of_lateness(&self) -> ErrorKind {
        match self.until_deadline(self.plan.clock.now()) {
            Some(Duration::ZERO) => ErrorKind::Deadline,
            _ => ErrorKind::Unavailable,
        }
    }

    /// Gives up on the present model.
    fn escalate(&mut self, cause: ErrorKind) {
        self.settle_breaker(false);
        (self.cause, self.position, self.starts_over) = (cause, self.position.next_tier(), true);
        self.waited_until = Duration::ZERO;
    }

    pub(super) fn settle_breaker(&mut self, succeeded: bool) {
        if let (true, Some(breaker)) = (std::mem::take(&mut self.owes_breaker), &self.plan.breaker)
        {
            breaker.report(succeeded, self.plan.clock.now());
        }
    }

    /// Stops a run that has not come to its end.
    pub(super) fn cancel(&mut self, cause: ErrorKind) {
        if self.call.is_some() {
            self.abandon(Reply::default(), "the run ended before the reply came");
        }
        // That is no fault of the model's.
        self.owes_breaker = false;
        self.stop(cause);
    }

    /// Ends the run, and shows it to the observers.
    pub(super) fn publish(&mut self, status: Option<Status>, answer: Option<String>) -> Record {
        self.published = true;
        self.settle_breaker(false);
        let has_answer = status.is_some_and(|status| status != Status::Fallback);
        let mut record = Record {
            label: self.plan.label.clone(),
            status,
            failure: (!has_answer).then_some(self.cause),
            attempts: std::mem::take(&mut self.attempts),
            timestamp: Some(self.timestamp),
            ..Record::EMPTY
        };
        self.trace.end(&record);
        if !self.plan.observers.is_empty() {
            record.answer = answer.filter(|_| has_answer);
            self.describe_task(&mut record);
            self.plan.observers.iter().for_each(|observer| observer.finished(&record));
        }
        record
    }

    fn describe_task(&self, record: &mut Record) {
        let (task, opening) = (&self.task, &self.opening.transcript);
        (record.task, record.id) = (task.text.clone(), task.id.clone());
        record.history = task.history.iter().map(Message::without_attached_content).collect();
        record.attachments = task.attachments.iter().map(Attachment::without_content).collect();
        record.system =
            (opening.shared > task.history.len()).then(|| opening.messages[0].content.clone());
        let own = opening.messages.get(opening.shared).filter(|message| message.role == Role::User);
        let own = own.map_or("", |message| &message.content);
        let is_first_prompt = record.attempts.first().is_none_or(|first| first.prompt == own);
        record.user_prompt = (!is_first_prompt).then(|| own.to_owned());
        record.tools = self.opening.tools.as_ref().map(|tools| tools.for_log()).unwrap_or_default();
        if let Some(expected) = &task.expected {
            record.grades = grade::grades(expected, record.answer.as_deref());
        }
    }
}

/// A call that was paid for reaches the report and the log, even if nobody waits for the run.
impl Drop for Machine {
    fn drop(&mut self) {
        if self.published || self.attempts.is_empty() && self.call.is_none() {
            return;
        }
        self.cancel(if std::thread::panicking() {
            ErrorKind::Panicked
        } else {
            ErrorKind::Cancelled
        });
        // A second panic while unwinding would abort the process.
        let _ = catch_unwind(AssertUnwindSafe(|| self.publish(None, None)));
    }
}
