//! The extractor: what its runs ask for, and the settings that they share.

use super::checks::Checks;
use super::plan::{Memory, Observer, Plan};
use crate::conversation::Task;
use crate::decode::Decoder;
use crate::exchange::{Dialogue, Exchange, Style, ValueExchange};
use crate::fingerprint::Hasher;
use crate::output::LlmOutput;
use crate::pace::Clock;
use crate::record::Attempt;
use crate::schema::Schema;
use serde::de::DeserializeOwned;
use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

type Fallback<T> = Arc<dyn Fn(&str, &[Attempt]) -> Option<T> + Send + Sync>;

/// What an extractor's runs ask for: a value, a value in pieces, or a turn with tools.
pub(crate) trait Protocol<T>: Send + Sync {
    fn begin(&self, extractor: &Extractor<T>, task: Arc<Task>) -> Box<dyn Exchange<T>>;

    /// Why `extractor` cannot run `task`, or with no task why it can run none.
    fn setup_fault(&self, extractor: &Extractor<T>, task: Option<&Task>) -> Option<String>;

    /// Adds its own settings to the fingerprint of `task`.
    fn identify(&self, _task: &Task, _hasher: &mut Hasher) {}

    /// How many pieces `task` is read in, if it is cut at all.
    fn pieces(&self, _task: &Task) -> usize {
        0
    }

    /// Itself, if it has settings that can be changed.
    fn as_any(&self) -> Option<&dyn Any> {
        None
    }
}

/// Asks for one value in one go.
pub(crate) struct Values;

impl<T: DeserializeOwned + 'static> Protocol<T> for Values {
    fn begin(&self, extractor: &Extractor<T>, task: Arc<Task>) -> Box<dyn Exchange<T>> {
        let (options, style) = (extractor.decoder.options.clone(), Arc::clone(&extractor.style));
        Box::new(ValueExchange::new(Dialogue::new(options, style, task, extractor.keeps_answer())))
    }

    fn setup_fault(&self, extractor: &Extractor<T>, task: Option<&Task>) -> Option<String> {
        (task?.sources.is_empty() && extractor.schema().0.needs_source())
            .then(|| "the type has a sourced field, and the task has no source".to_owned())
    }
}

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
    pub(crate) plan: Arc<Plan>,
    pub(super) checks: Checks<T>,
    pub(super) fallbacks: Vec<Fallback<T>>,
    pub(crate) protocol: Arc<dyn Protocol<T>>,
}

impl<T: LlmOutput> Extractor<T> {
    /// An extractor that makes safe local repairs and retries twice.
    pub fn new() -> Self {
        Self::with_protocol(T::decoder(), Values)
    }
}

impl Extractor<serde_json::Value> {
    /// An extractor for a schema that was built at run time.
    pub fn from_schema(schema: Schema) -> Self {
        Self::with_protocol(Decoder::from_schema(schema), Values)
    }
}

impl<T> Extractor<T> {
    pub(crate) fn with_protocol(
        mut decoder: Decoder<T>,
        protocol: impl Protocol<T> + 'static,
    ) -> Self {
        decoder.options.leaves_sources = true;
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
            protocol: Arc::new(protocol),
        }
    }

    pub(crate) fn plan_mut(&mut self) -> &mut Plan {
        Arc::make_mut(&mut self.plan)
    }

    pub(crate) fn style_mut(&mut self) -> &mut Style {
        let style = Arc::make_mut(&mut self.style);
        style.briefing = OnceLock::new();
        style
    }

    /// Makes every run end at once with this fault, or with an earlier one.
    pub(crate) fn with_setup_fault(mut self, fault: String) -> Self {
        self.plan_mut().setup_fault.get_or_insert(fault);
        self
    }

    pub(crate) fn observed_by(mut self, observer: impl Observer + 'static) -> Self {
        self.plan_mut().observers.push(Arc::new(observer));
        self
    }

    pub(crate) fn remembering(mut self, memory: impl Memory + 'static) -> Self {
        self.plan_mut().memories.push(Arc::new(memory));
        self
    }

    /// Whether anyone will look at a run's answer as JSON or as a tree.
    pub(crate) fn keeps_answer(&self) -> bool {
        let Plan { observers, opinions, least_probability, .. } = &*self.plan;
        !observers.is_empty() || !opinions.is_empty() || least_probability.is_some()
    }

    /// The value that an earlier run of `task` logged as `answer`, if it still passes the rules.
    pub(crate) fn restore(&self, task: &Task, answer: &str) -> Option<T> {
        self.protocol.begin(self, Arc::new(task.clone())).restore(answer)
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
            .or_else(|| self.plan.timing_fault())
            .or_else(|| self.protocol.setup_fault(self, None))
            .or(unawaited)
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
            protocol: Arc::clone(&self.protocol),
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
