//! What all the loops of a run share: its attempts, its budgets, its time and its record.

use super::config::{Recalled, RunConfig};
use super::likelihood;
use super::trace::{Span, Trace};
use crate::base::outcome::{Doubt, Status};
use crate::base::reply::{Finish, Reply, Thinking, Usage};
use crate::base::table::HashMap;
use crate::model::conversation::{Request, Task};
use crate::model::record::{Attempt, ErrorKind, ModelError, Outcome, Record, is_blank};
use crate::run::exchange::{Failure, Findings};
use crate::run::pace::{Budget, NoRoom, Reservation, Ticket};
use crate::schema::Schema;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

/// A call that has been asked for and not answered.
pub(super) struct Call {
    pub(super) request: Request,
    pub(super) span: Span,
    began: Duration,
    ticket: Option<Ticket>,
    /// What is set aside for it in the run's budget and in the job's.
    reserved: [Option<Reservation>; 2],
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
    budget: Option<Arc<Budget>>,
    /// Whether stored replies may be still to come, so that the budget does not know what is left.
    pub(super) is_replaying: bool,
    /// What kept it from some of its calls. As `CostBudget`, that is the job's budget.
    pub(super) interruption: Option<ErrorKind>,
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
            spans: HashMap::default(),
            calls: BTreeMap::new(),
            calls_begun: 0,
            budget: Budget::of(config.token_budget, config.cost_budget, config.spent_earlier),
            is_replaying: false,
            interruption: None,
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
        let deadline = self.config.deadline?;
        if self.awaits_its_turn() {
            return Some(deadline);
        }
        let taken = self.config.clock.now().saturating_sub(self.started);
        Some(deadline.saturating_sub(taken))
    }

    pub(super) fn can_wait(&self, pause: Duration) -> bool {
        self.awaits_its_turn() || self.until_deadline().is_none_or(|left| left > pause)
    }

    /// Whether a call that is under way has used up its time.
    pub(super) fn is_late(&self, serial: usize) -> bool {
        let Some(Call { request, began, .. }) = self.calls.get(&serial) else { return false };
        request.time_left.is_some_and(|left| self.config.clock.now().saturating_sub(*began) >= left)
    }

    pub(super) fn is_cut_by_job(&self, serial: usize, reply: &Reply) -> bool {
        let Some(Call { reserved: [_, Some(jobs)], .. }) = self.calls.get(&serial) else {
            return false;
        };
        jobs.has_cut(reply)
    }

    /// Fits `request` to the deadline, the budgets and the rate limits, and gives its serial number.
    pub(super) fn begin(&mut self, mut request: Request) -> Result<usize, NotAdmitted> {
        let until_deadline = self.until_deadline();
        if until_deadline == Some(Duration::ZERO) {
            return Err(NotAdmitted::Never(ErrorKind::Deadline));
        }
        if self.config.reply_stores.iter().any(|store| store.is_broken()) {
            return Err(NotAdmitted::Never(ErrorKind::Cancelled));
        }
        request.time_left = match (until_deadline, request.rung.timeout) {
            (Some(left), Some(timeout)) => Some(left.min(timeout)),
            (left, timeout) => left.or(timeout),
        };
        let reserved = self.reserve(&mut request)?;
        let throttle = &self.config.throttle;
        let prompt = if throttle.tokens.is_some() { request.estimated_tokens() } else { 0 };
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
        let serial = self.calls_begun;
        self.calls_begun += 1;
        request.serial = serial;
        self.calls.insert(serial, Call { request, span, began: now, ticket, reserved });
        Ok(serial)
    }

    fn reserve(&mut self, request: &mut Request) -> Result<[Option<Reservation>; 2], NotAdmitted> {
        if self.is_replaying && self.budget.is_some() {
            return Err(NotAdmitted::Busy);
        }
        let mut reserve_in = |budget: &Option<Arc<Budget>>| {
            let Some(budget) = budget else { return Ok(None) };
            match budget.reserve(request) {
                Ok(reserved) => Ok(Some(reserved)),
                Err(NoRoom::ForNow) => Err(NotAdmitted::Busy),
                Err(NoRoom::ForGood(cause)) => Err(NotAdmitted::Never(cause)),
            }
        };
        let own = reserve_in(&self.budget)?;
        let jobs = reserve_in(&self.config.job_budget);
        if let Err(NotAdmitted::Never(cause)) = jobs {
            self.interruption = Some(cause);
        }
        Ok([own, jobs?])
    }

    /// Adds the attempt of a call that was under way, and gives its index.
    pub(super) fn end(&mut self, serial: usize, reply: Reply, ending: Ending) -> Option<usize> {
        let Call { request, span, began, ticket, reserved } = self.calls.remove(&serial)?;
        let is_cut_by_budget = reserved.iter().flatten().any(|reserved| reserved.has_cut(&reply));
        let is_whole = matches!(ending, Ending::Whole) && !is_cut_by_budget;
        let mut attempt = Attempt {
            elapsed: self.config.clock.now().saturating_sub(began),
            ..attempt_of(&request, reply, ending)
        };
        if let Some(ticket) = ticket {
            self.config.throttle.settle(ticket, attempt.usage.total());
        }
        self.charge(&attempt);
        drop(reserved);
        for store in &self.config.reply_stores {
            store.keep(&request, &attempt);
        }
        if is_whole {
            self.cache(&request, &mut attempt);
        }
        Some(self.add(attempt, span))
    }

    fn cache(&self, request: &Request, attempt: &mut Attempt) {
        for cache in self.config.caches.iter().filter(|_| !is_blank(&attempt.reply)) {
            attempt.uncached |= !cache.put(request, &self.task, &attempt.reply);
        }
    }

    /// Adds the attempt of a reply that was there already, and gives its index.
    pub(super) fn recalled(&mut self, request: &Request, recalled: Recalled) -> usize {
        let attempt = match recalled {
            Recalled::Free(reply) | Recalled::Paid { reply, is_reported: true, .. } => Attempt {
                cached: true,
                usage: Usage::default(),
                cost: None,
                ..attempt_of(request, reply, Ending::Whole)
            },
            Recalled::Failed(error) => attempt_of(request, Reply::default(), Ending::Failed(error)),
            Recalled::Paid { reply, cost, .. } => {
                let mut attempt = Attempt { cost, ..attempt_of(request, reply, Ending::Whole) };
                // What could be afforded when it was asked for is not known any more.
                if self.budget.is_none() || attempt.reply.finish != Some(Finish::Length) {
                    self.cache(request, &mut attempt);
                }
                attempt
            }
        };
        self.charge(&attempt);
        self.add(attempt, self.trace.begin_attempt(request))
    }

    /// Adds the attempt of a reply that the caller brought, and gives its index.
    pub(super) fn given(&mut self, request: &Request, reply: Reply) -> usize {
        let attempt = attempt_of(request, reply, Ending::Whole);
        self.charge(&attempt);
        self.add(attempt, self.trace.begin_attempt(request))
    }

    fn charge(&self, attempt: &Attempt) {
        for budget in self.budget.iter().chain(&self.config.job_budget) {
            budget.charge(attempt);
        }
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
        let Findings { tree, mut doubts, evidence, changes, .. } = findings;
        let mut record = self.record.take().map_or(Record::EMPTY, |record| *record);
        if let Some(tree) = &tree
            && self.attempts.iter().any(|attempt| !attempt.reply.tokens.is_empty())
        {
            let tokens_of = |index: usize| {
                self.attempts.get(index).map_or(&[][..], |attempt| &attempt.reply.tokens)
            };
            record.probabilities = likelihood::probabilities(tree, &tokens_of);
            if let Some(least) = self.config.least_probability {
                doubts.append(&mut likelihood::improbable(&record.probabilities, least));
            }
        }
        record.status = status;
        record.answer = answer;
        record.failure = failure.map(|failure| failure.cause);
        record.absence = failure.and_then(|failure| failure.absence.clone());
        if record.failure.is_none_or(ErrorKind::would_recur) {
            record.interruption = self.interruption;
        }
        record.doubts = Doubt::merged(doubts);
        record.evidence = evidence;
        record.changes = changes;
        record.attempts = std::mem::take(&mut self.attempts);
        self.trace.end(&record);
        // A job does not begin a task for whose first call it has no money.
        let is_unbegun = self.interruption == Some(ErrorKind::CostBudget)
            && record.attempts.iter().all(|attempt| attempt.cached);
        if !self.config.observers.is_empty() && !is_unbegun {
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
        ..Usage::new(request.estimated_tokens(), reply.estimated_tokens())
    };
    let error = match ending {
        Ending::Whole | Ending::Dropped => None,
        Ending::Abandoned(why) => {
            let usage = reply.usage.take().unwrap_or_else(|| estimate(&reply));
            Some(ModelError::permanent(why).with_usage(usage))
        }
        Ending::Failed(error) => Some(error),
    };
    if request.asks_for_explanation() {
        reply.thinking.get_or_insert(Thinking::Explained);
    }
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
        uncached: false,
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
            self.publish(None, Some(&cause.into()), None, Findings::default());
        }));
    }
}
