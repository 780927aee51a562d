//! The extractor, and its settings for reading and measuring.

use super::checks::Checks;
use super::clock::{Clock, ManualClock};
use super::exchange::Exchange;
use super::plan::{Observer, Plan, Style};
use super::record::{Attempt, Record};
use super::value_exchange::ValueExchange;
use crate::conversation::Task;
use crate::decode::Decoder;
use crate::options::{Limits, Mode};
use crate::output::LlmOutput;
use crate::schema::Schema;
use serde::de::DeserializeOwned;
use std::fmt;
use std::sync::{Arc, OnceLock};

type Fallback<T> = Arc<dyn Fn(&str, &[Attempt]) -> Option<T> + Send + Sync>;
type Begin<T> = Arc<dyn Fn(&Extractor<T>, Arc<Task>) -> Box<dyn Exchange<T>> + Send + Sync>;

/// Asks a model for a `T`, and asks again, a capped number of times, about what it got wrong.
///
/// ```
/// use llm_json_core::{Extractor, Request, Status};
///
/// let model = |request: &Request| if request.attempt() == 1 { "[4, 300]" } else { "[4, 30]" };
/// let done = Extractor::<Vec<u8>>::new().run("List the ages: Ann is 4, Bo is 30.", model)?;
/// assert_eq!((done.value, done.status), (vec![4, 30], Status::Retried));
/// # Ok::<(), llm_json_core::ExtractError>(())
/// ```
///
/// One extractor can serve many threads and runs. Clones are cheap, and share its circuit breaker
/// and rate limits.
#[must_use]
pub struct Extractor<T> {
    pub(crate) decoder: Decoder<T>,
    pub(crate) style: Arc<Style>,
    pub(super) plan: Arc<Plan>,
    pub(super) checks: Checks<T>,
    pub(super) fallbacks: Vec<Fallback<T>>,
    pub(super) begin: Begin<T>,
}

impl<T: LlmOutput> Extractor<T> {
    /// An extractor that makes safe local repairs and retries twice.
    pub fn new() -> Self {
        Self::with_decoder(T::decoder())
    }
}

impl Extractor<serde_json::Value> {
    /// An extractor for a schema that was built at run time.
    pub fn from_schema(schema: Schema) -> Self {
        Self::with_decoder(Decoder::from_schema(schema))
    }
}

impl<T> Extractor<T> {
    fn with_decoder(decoder: Decoder<T>) -> Self
    where
        T: DeserializeOwned + 'static,
    {
        Self::with_exchange(decoder, |extractor, task| {
            let Self { decoder, style, plan, .. } = extractor;
            let keeps_answer = !plan.observers.is_empty();
            Box::new(ValueExchange::new(decoder.clone(), Arc::clone(style), task, keeps_answer))
        })
    }

    pub(crate) fn with_exchange(
        decoder: Decoder<T>,
        begin: impl Fn(&Self, Arc<Task>) -> Box<dyn Exchange<T>> + Send + Sync + 'static,
    ) -> Self {
        let plan = Plan {
            label: decoder.schema().name().unwrap_or("unlabelled").to_owned(),
            setup_fault: decoder.schema().0.defect.as_ref().map(ToString::to_string),
            ..Plan::default()
        };
        Self {
            decoder,
            style: Arc::default(),
            plan: Arc::new(plan),
            checks: Checks::default(),
            fallbacks: Vec::new(),
            begin: Arc::new(begin),
        }
    }

    pub(super) fn plan_mut(&mut self) -> &mut Plan {
        Arc::make_mut(&mut self.plan)
    }

    pub(super) fn style_mut(&mut self) -> &mut Style {
        let style = Arc::make_mut(&mut self.style);
        style.briefing = OnceLock::new();
        style
    }

    /// Makes every run end at once with this fault, or with an earlier one.
    pub(super) fn with_setup_fault(mut self, fault: String) -> Self {
        self.plan_mut().setup_fault.get_or_insert(fault);
        self
    }

    pub(crate) fn observed_by(mut self, observer: impl Observer + 'static) -> Self {
        self.plan_mut().observers.push(Arc::new(observer));
        self
    }

    /// The value that an earlier run of `task` logged as `answer`, if it still passes the rules.
    pub(crate) fn restore(&self, task: &Task, answer: &str) -> Option<T> {
        (self.begin)(self, Arc::new(task.clone())).restore(answer)
    }

    pub(crate) fn label_text(&self) -> &str {
        &self.plan.label
    }

    pub(crate) fn time(&self) -> &Clock {
        &self.plan.clock
    }

    /// Why no run can start, given whether a budget in money applies from outside, and whether the
    /// driver can await.
    pub(crate) fn setup_fault(&self, has_cost_budget: bool, can_await: bool) -> Option<String> {
        let unawaited = (!can_await && !self.checks.awaited.is_empty())
            .then(|| "it has an async check, which only the async drivers can run".to_owned());
        let has_cost_budget = has_cost_budget || self.plan.cost_budget.is_some();
        self.plan
            .setup_fault
            .clone()
            .or_else(|| self.plan.pricing_fault(has_cost_budget))
            .or(unawaited)
    }
}

/// Reading replies.
impl<T> Extractor<T> {
    /// The schema that answers are held to, with any [choices](Self::choices).
    pub fn schema(&self) -> &Schema {
        self.decoder.schema()
    }

    /// Sets which local repairs are allowed.
    pub fn mode(self, mode: Mode) -> Self {
        Self { decoder: self.decoder.mode(mode), ..self }
    }

    /// Sets whether words may stand around the answer. See [`Decoder::allow_prose`].
    pub fn allow_prose(self, on: bool) -> Self {
        Self { decoder: self.decoder.allow_prose(on), ..self }
    }

    /// Sets how large and how deep a reply may be.
    pub fn limits(self, limits: Limits) -> Self {
        Self { decoder: self.decoder.limits(limits), ..self }
    }

    /// Sets whether a stream is dropped at its first fault that no repair can mend. It is on by
    /// default; turn it off for a model that reasons with no opening tag.
    pub fn early_abort(mut self, on: bool) -> Self {
        self.style_mut().reads_streams_out = !on;
        self
    }

    /// Sets whether, once no call is left, the reply of which most can be kept is
    /// [salvaged](Mode::Salvage). It comes before any fallback, and must pass the checks.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Status};
    ///
    /// let done = Extractor::<Vec<u8>>::new().salvage_last(true).run("Ages?", |_| "[4, 300, 30]")?;
    /// assert_eq!((done.value, done.status, done.attempts.len()), (vec![4, 30], Status::Salvaged, 3));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn salvage_last(mut self, on: bool) -> Self {
        self.style_mut().salvages_last = on;
        self
    }
}

/// Measuring and testing.
impl<T> Extractor<T> {
    /// Sets the name of its runs in reports, logs and spans: the type's name by default.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.plan_mut().label = label.into();
        self
    }

    /// Adds a function that is shown each run as it ends, or is dropped after a call. That is
    /// before any [`verify`](crate::Extraction::verify), which only reports and logs hear of.
    pub fn on_finish(self, observer: impl Fn(&Record) + Send + Sync + 'static) -> Self {
        self.observed_by(observer)
    }

    /// Sets whether `tracing` spans hold prompts, replies and error messages. By default they
    /// hold only names and counts.
    pub fn trace_text(mut self, on: bool) -> Self {
        self.plan_mut().trace_text = on;
        self
    }

    /// Takes the time from `clock` and waits on it, so that a test takes no real time.
    pub fn clock(mut self, clock: &ManualClock) -> Self {
        let plan = self.plan_mut();
        // What the throttle remembers is in the times of the other clock.
        plan.throttle = Arc::new(plan.throttle.afresh());
        plan.clock = Clock::Manual(clock.clone());
        self
    }
}

impl<T: LlmOutput> Default for Extractor<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for Extractor<T> {
    fn clone(&self) -> Self {
        Self {
            decoder: self.decoder.clone(),
            style: Arc::clone(&self.style),
            plan: Arc::clone(&self.plan),
            checks: self.checks.clone(),
            fallbacks: self.fallbacks.clone(),
            begin: Arc::clone(&self.begin),
        }
    }
}

impl<T> fmt::Debug for Extractor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extractor")
            .field("label", &self.plan.label)
            .field("decoder", &self.decoder)
            .field("ladder", &self.plan.ladder)
            .field("token_budget", &self.plan.token_budget)
            .field("deadline", &self.plan.deadline)
            .finish_non_exhaustive()
    }
}
