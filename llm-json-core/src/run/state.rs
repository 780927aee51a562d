//! What all the loops of a run share: its attempts, its budgets, its time and its record.

use super::config::{Recalled, RunConfig};
use super::likelihood;
use super::trace::{Span, Trace};
use crate::base::outcome::{Doubt, Status};
use crate::base::reply::{Finish, Reply, Usage};
use crate::model::conversation::{Cost, Request, Task};
use crate::model::record::{Attempt, ErrorKind, ModelError, Outcome, Record};
use crate::run::exchange::{Failure, Findings};
use crate::run::pace::Ticket;
use crate::schema::Schema;
use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

/// A call that has been asked for and not answered.
pub(super) struct Call {
    pub(super) request: Request,
    pub(super) span: Span,
    began: Duration,
    ticket: Option<Ticket>,
    /// What is set aside for it in the budgets.
    reserved: Spending,
}

#[derive(Clone, Copy, Default)]
struct Spending {
    tokens: u64,
    cost: Cost,
}

impl Spending {
    fn and(self, other: Self) -> Self {
        Self { tokens: self.tokens.saturating_add(other.tokens), cost: self.cost + other.cost }
    }
}

/// How a call ended.
pub(super) enum Ending {
    Whole,
    /// The reply was not read to its end, since it could not have been used.
    Dropped,
    /// It was not waited for. Its prompt is billed all the same.
    Abandoned(&'static str),
    Failed(ModelError),
}

/// Why a call cannot be made now.
pub(super) enum NotAdmitted {
    /// Perhaps it can once others have ended, and what they cost is known.
    Busy,
    Wait(Duration),
    Never(ErrorKind),
}

pub(super) struct RunState {
    pub(super) config: Arc<RunConfig>,
    pub(super) task: Arc<Task>,
    schema: Schema,
    /// The record so far, until it is published.
    record: Option<Box<Record>>,
    pub(super) attempts: Vec<Attempt>,
    /// The span of each attempt that is still being judged.
    spans: HashMap<usize, Span>,
    /// The calls that are under way, by their serial numbers.
    pub(super) calls: BTreeMap<usize, Call>,
    calls_begun: usize,
    spent: Spending,
    /// The worst way in which a part of the value was obtained.
    pub(super) status: Status,
    trace: Trace,
    /// A job's run waits its turn: for the breaker to close, and before its deadline starts.
    pub(super) is_patient: bool,
    /// Whether anyone can keep a wait: the clock, or else the caller who owns the loop.
    pub(super) has_timer: bool,
    started: Duration,
    /// The end of the last wait, which is taken to have been kept.
    waited_until: Duration,
    pub(super) rng: fastrand::Rng,
}

impl RunState {
    /// `record` describes the task, as far as anyone will look.
    pub(super) fn new(
        config: Arc<RunConfig>,
        task: Arc<Task>,
        schema: Schema,
        mut record: Box<Record>,
    ) -> Self {
        let is_dated = !config.observers.is_empty() && !config.clock.is_absent();
        record.timestamp = is_dated.then(|| config.clock.timestamp());
        Self {
            schema,
            record: Some(record),
            attempts: Vec::new(),
            spans: HashMap::new(),
            calls: BTreeMap::new(),
            calls_begun: 0,
            spent: Spending::default(),
            status: Status::Clean,
            trace: Trace::start(&config.label, task.id(), config.trace_text),
            is_patient: false,
            has_timer: !config.clock.is_absent(),
            started: config.clock.now(),
            waited_until: Duration::ZERO,
            rng: config.clock.rng(),
            config,
            task,
        }
    }

    /// The time, had every wait been kept.
    pub(super) fn waited(&self) -> Duration {
        self.config.clock.now().max(self.waited_until)
    }

    pub(super) fn keep_wait(&mut self, pause: Duration) {
        self.waited_until = self.waited().saturating_add(pause);
    }

    fn awaits_its_turn(&self) -> bool {
        self.is_patient && self.calls_begun == 0
    }

    pub(super) fn until_deadline(&self) -> Option<Duration> {
        let taken = || self.config.clock.now().saturating_sub(self.started);
        self.config.deadline.map(|deadline| {
            if self.awaits_its_turn() { deadline } else { deadline.saturating_sub(taken()) }
        })
    }

    pub(super) fn can_wait(&self, pause: Duration) -> bool {
        self.awaits_its_turn() || self.until_deadline().is_none_or(|left| left > pause)
    }

    /// Whether a call that is under way has used up its time.
    pub(super) fn is_late(&self, serial: usize) -> bool {
        let Some(Call { request, began, .. }) = self.calls.get(&serial) else { return false };
        request.time_left.is_some_and(|left| self.config.clock.now().saturating_sub(*began) >= left)
    }

    /// Fits `request` to the deadline, the budgets and the rate limits, and gives its serial number.
    pub(super) fn begin(&mut self, mut request: Request) -> Result<usize, NotAdmitted> {
        let until_deadline = self.until_deadline();
        if until_deadline == Some(Duration::ZERO) {
            return Err(NotAdmitted::Never(ErrorKind::Deadline));
        }
        request.time_left = until_deadline.into_iter().chain(request.rung.timeout).min();
        let throttle = &self.config.throttle;
        let is_counted = self.config.has_budget() || throttle.tokens.is_some();
        let prompt = if is_counted { request.estimated_input_tokens() } else { 0 };
        if self.config.has_budget() {
            self.fit_to_budgets(&mut request, prompt)?;
        }
        let now = self.config.clock.now();
        let quiet_until = throttle.quiet_until(&request.rung.name);
        if quiet_until > now.max(self.waited_until) {
            return Err(NotAdmitted::Wait(quiet_until - now.max(self.waited_until)));
        }
        let most = Usage::new(prompt, request.max_tokens().unwrap_or(0).into());
        let ticket = throttle.admit(most.total(), now).map_err(NotAdmitted::Wait)?;
        if self.awaits_its_turn() {
            self.started = now;
        }
        let span = self.trace.begin_attempt(&request);
        let reserved = Spending {
            tokens: most.total(),
            cost: request.rung.price.map(|price| price.of(most)).unwrap_or_default(),
        };
        let serial = self.calls_begun;
        self.calls_begun += 1;
        request.serial = serial;
        self.calls.insert(serial, Call { request, span, began: now, ticket, reserved });
        Ok(serial)
    }

    fn fit_to_budgets(&self, request: &mut Request, prompt: u64) -> Result<(), NotAdmitted> {
        let taken = self.calls.values().fold(self.spent, |taken, call| taken.and(call.reserved));
        let by_tokens = (self.config.token_budget).map(|budget| {
            (budget.saturating_sub(taken.tokens.saturating_add(prompt)), ErrorKind::TokenBudget)
        });
        let by_cost = self.config.cost_budget.zip(request.rung.price).map(|(budget, price)| {
            let left = budget.saturating_sub(taken.cost + price.of(Usage::new(prompt, 0)));
            (
                if left == Cost::default() { 0 } else { price.output_tokens_for(left) },
                ErrorKind::CostBudget,
            )
        });
        let Some((affordable, cause)) =
            by_tokens.into_iter().chain(by_cost).min_by_key(|limit| limit.0)
        else {
            return Ok(());
        };
        if !self.calls.is_empty() && affordable < request.wanted_tokens.map_or(1, u64::from) {
            return Err(NotAdmitted::Busy);
        } else if affordable == 0 {
            return Err(NotAdmitted::Never(cause));
        } else if affordable < u64::MAX {
            let affordable = affordable.try_into().unwrap_or(u32::MAX);
            request.affordable_tokens = Some(affordable);
            request.rung.max_tokens = request.wanted_tokens.map(|wanted| wanted.min(affordable));
        }
        Ok(())
    }

    /// Adds the attempt of a call that was under way, and gives its index.
    pub(super) fn end(&mut self, serial: usize, reply: Reply, ending: Ending) -> Option<usize> {
        let Call { request, span, began, ticket, .. } = self.calls.remove(&serial)?;
        // A reply that a budget cut short is not the reply to the request as it was meant.
        let is_cut_by_budget = reply.finish == Some(Finish::Length)
            && request.affordable_tokens.is_some_and(|affordable| {
                request.wanted_tokens.is_none_or(|wanted| affordable < wanted)
            });
        let is_whole = matches!(ending, Ending::Whole) && !is_cut_by_budget;
        let attempt = Attempt {
            elapsed: self.config.clock.now().saturating_sub(began),
            ..attempt_of(&request, reply, ending)
        };
        if let Some(ticket) = ticket {
            self.config.throttle.settle(ticket, attempt.usage.total());
        }
        self.charge(&attempt);
        let index = self.add(attempt, span);
        if is_whole {
            for store in &self.config.reply_stores {
                store.keep(&request, &self.attempts[index]);
            }
        }
        Some(index)
    }

    /// Adds the attempt of a reply that was there already, and gives its index.
    pub(super) fn recalled(&mut self, request: &Request, recalled: Recalled) -> usize {
        let unpaid = |attempt: Attempt| Attempt {
            cached: true,
            usage: Usage::default(),
            cost: None,
            ..attempt
        };
        let attempt = match recalled {
            Recalled::Free(reply) => unpaid(attempt_of(request, reply, Ending::Whole)),
            Recalled::Failed(error) => attempt_of(request, Reply::default(), Ending::Failed(error)),
            Recalled::Paid { reply, cost, is_reported } => {
                let attempt = Attempt { cost, ..attempt_of(request, reply, Ending::Whole) };
                self.charge(&attempt);
                // What could be afforded when it was asked for is not known any more.
                let may_be_cut_by_budget =
                    self.config.has_budget() && attempt.reply.finish == Some(Finish::Length);
                let attempt = if is_reported { unpaid(attempt) } else { attempt };
                if !is_reported && !may_be_cut_by_budget {
                    for store in &self.config.reply_stores {
                        store.keep(request, &attempt);
                    }
                }
                attempt
            }
        };
        self.add(attempt, self.trace.begin_attempt(request))
    }

    /// Adds the attempt of a reply that the caller brought, and gives its index.
    pub(super) fn given(&mut self, request: &Request, reply: Reply) -> usize {
        let attempt = attempt_of(request, reply, Ending::Whole);
        self.charge(&attempt);
        self.add(attempt, self.trace.begin_attempt(request))
    }

    fn charge(&mut self, attempt: &Attempt) {
        self.spent = self.spent.and(Spending {
            tokens: attempt.usage.total(),
            cost: attempt.cost.unwrap_or_default(),
        });
    }

    /// An attempt with a reply is unchecked until it is closed.
    fn add(&mut self, attempt: Attempt, span: Span) -> usize {
        let index = self.attempts.len();
        if attempt.error.is_some() {
            self.trace.end_attempt(&span, &attempt);
        } else if !span.is_disabled() {
            self.spans.insert(index, span);
        }
        self.attempts.push(attempt);
        index
    }

    pub(super) fn close(&mut self, index: usize, outcome: Outcome) {
        self.attempts[index].outcome = outcome;
        if let Some(span) = self.spans.remove(&index) {
            self.trace.end_attempt(&span, &self.attempts[index]);
        }
    }

    pub(super) fn abandon_calls(&mut self) {
        while let Some(&serial) = self.calls.keys().next() {
            self.end(
                serial,
                Reply::default(),
                Ending::Abandoned("the run ended before the reply came"),
            );
        }
    }

    /// Ends the run with a value that has `answer` as its JSON, if it has a `status`, and shows it to
    /// the observers. `failure` is why no model gave one, if none did.
    pub(super) fn publish(
        &mut self,
        status: Option<Status>,
        failure: Option<&Failure>,
        answer: Option<String>,
        findings: Findings,
    ) -> Record {
        self.abandon_calls();
        let Findings { tree, mut doubts, evidence, .. } = findings;
        let mut record = self.record.take().map_or(Record::EMPTY, |record| *record);
        if let Some(tree) = &tree
            && self.attempts.iter().any(|attempt| !attempt.reply.tokens.is_empty())
        {
            let tokens_of = |index: usize| {
                self.attempts.get(index).map_or(&[][..], |attempt| &attempt.reply.tokens)
            };
            record.probabilities = likelihood::probabilities(tree, &tokens_of);
            if let Some(least) = self.config.least_probability {
                doubts.extend(likelihood::improbable(&record.probabilities, least));
            }
        }
        record.status = status;
        record.answer = answer;
        record.failure = failure.map(|failure| failure.cause);
        record.absence = failure.and_then(|failure| failure.absence.clone());
        record.doubts = Doubt::merged(doubts);
        record.evidence = evidence;
        record.attempts = std::mem::take(&mut self.attempts);
        self.trace.end(&record);
        if !self.config.observers.is_empty() {
            record
                .user_prompt
                .take_if(|own| record.attempts.first().is_none_or(|first| first.prompt == *own));
            #[cfg(feature = "report")]
            if let Some(expected) = &self.task.expected {
                record.grade_task(expected, tree.as_ref(), &self.schema.0);
            }
            for observer in &self.config.observers {
                observer.finished(&record);
            }
        }
        record
    }

    /// Lets the run be dropped with no word to anyone, since it will be replayed.
    #[cfg(feature = "wire")]
    pub(super) fn suspend(&mut self) {
        self.record = None;
    }
}

fn attempt_of(request: &Request, mut reply: Reply, ending: Ending) -> Attempt {
    let estimate = |reply: &Reply| Usage {
        estimated: true,
        ..Usage::new(request.estimated_input_tokens(), reply.estimated_tokens())
    };
    let error = match ending {
        Ending::Whole | Ending::Dropped => None,
        Ending::Abandoned(why) => {
            let usage = reply.usage.take().unwrap_or_else(|| estimate(&reply));
            Some(ModelError::permanent(why).with_usage(usage))
        }
        Ending::Failed(error) => Some(error),
    };
    let never_answered = reply.text.is_empty() && error.is_some();
    let usage = error.as_ref().and_then(ModelError::usage).or(reply.usage);
    let usage =
        usage.unwrap_or_else(|| if never_answered { Usage::default() } else { estimate(&reply) });
    Attempt {
        model: request.rung.name.clone(),
        prompt: request.prompt(),
        outcome: if error.is_some() { Outcome::Failed } else { Outcome::Unchecked },
        cost: request.rung.price.map(|price| price.of(usage)),
        elapsed: Duration::ZERO,
        reply,
        usage,
        error,
        repairs: Vec::new(),
        issues: Vec::new(),
        warnings: Vec::new(),
        merged: None,
        cached: false,
        piece: request.piece(),
        opinion: request.opinion(),
    }
}

/// A call that was paid for reaches the report and the log, even if nobody waits for the run.
impl Drop for RunState {
    fn drop(&mut self) {
        if self.record.is_none() || self.attempts.is_empty() && self.calls.is_empty() {
            return;
        }
        let cause =
            if std::thread::panicking() { ErrorKind::Panicked } else { ErrorKind::Cancelled };
        // A second panic while unwinding would abort the process.
        let _ = catch_unwind(AssertUnwindSafe(|| {
            self.publish(None, Some(&cause.into()), None, Findings::default())
        }));
    }
}
