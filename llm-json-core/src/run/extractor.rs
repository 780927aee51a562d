//! The extractor: what its runs ask for, and the settings that they share.

use super::checks::Checks;
use super::config::{Observer, ReplyStore, RunConfig};
use crate::model::conversation::Task;
#[cfg(feature = "store")]
use crate::model::hasher::Hasher;
use crate::model::record::Attempt;
use crate::output::LlmOutput;
use crate::read::decode::Decoder;
use crate::run::exchange::{Dialogue, Exchange, PromptConfig, ValueExchange};
use crate::run::pace::Clock;
use crate::schema::Schema;
use serde::de::DeserializeOwned;
use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

type Fallback<T> = Arc<dyn Fn(&str, &[Attempt]) -> Option<T> + Send + Sync>;

/// What an extractor's runs ask for: a value, a value in pieces, or a turn with tools.
pub(crate) trait Workflow<T>: Send + Sync {
    fn begin(&self, extractor: &Extractor<T>, task: Arc<Task>) -> Box<dyn Exchange<T>>;

    /// Why `extractor` cannot run `task`, or with no task why it can run none.
    fn setup_fault(&self, extractor: &Extractor<T>, task: Option<&Task>) -> Option<String>;

    /// Adds its own settings to the fingerprint of `task`.
    #[cfg(feature = "store")]
    fn identify(&self, _task: &Task, _hasher: &mut Hasher) {}

    /// Whether `task` is read in pieces.
    #[cfg(feature = "store")]
    fn cuts(&self, _task: &Task) -> bool {
        false
    }

    /// How many pieces `task` is read in, if it is cut at all.
    fn pieces(&self, _task: &Task) -> usize {
        0
    }

    /// Itself, if it has settings that can be changed.
    fn as_any(&self) -> Option<&dyn Any> {
        None
    }
}

/// How an extractor asks for the changes to a value.
#[cfg(feature = "update")]
pub(crate) trait BeginUpdate<T> {
    /// The exchange for a task whose `current` value has this JSON.
    fn begin_update(&self, task: &Arc<Task>, current: &str) -> Box<dyn Exchange<T>>;
}

/// Asks for one value in one go, or for the changes to one.
pub(crate) struct Values;

impl<T: DeserializeOwned + 'static> Workflow<T> for Values {
    fn begin(&self, extractor: &Extractor<T>, task: Arc<Task>) -> Box<dyn Exchange<T>> {
        #[cfg(feature = "update")]
        if let Some(Ok(current)) = &task.current {
            return BeginUpdate::begin_update(extractor, &task, current);
        }
        let options = extractor.decoder.options.clone();
        let prompts = Arc::clone(&extractor.prompts);
        let dialogue = Dialogue::new(options, prompts, task, extractor.keeps_answer());
        Box::new(ValueExchange::new(dialogue))
    }

    fn setup_fault(&self, extractor: &Extractor<T>, task: Option<&Task>) -> Option<String> {
        let fault = "the type has a sourced field, and the task has no source; \
            give the document with `Task::with_source`";
        (task?.sources.is_empty() && extractor.schema().0.needs_source()).then(|| fault.to_owned())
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
    pub(crate) prompts: Arc<PromptConfig>,
    pub(crate) config: Arc<RunConfig>,
    pub(super) checks: Checks<T>,
    pub(super) fallbacks: Vec<Fallback<T>>,
    pub(crate) workflow: Arc<dyn Workflow<T>>,
}

impl<T: LlmOutput> Extractor<T> {
    /// An extractor that makes safe local repairs and retries twice.
    pub fn new() -> Self {
        Self::with_workflow(T::decoder(), Values)
    }
}

impl Extractor<serde_json::Value> {
    /// An extractor for a schema that was built at run time.
    pub fn from_schema(schema: Schema) -> Self {
        Self::with_workflow(Decoder::from_schema(schema), Values)
    }
}

impl<T> Extractor<T> {
    pub(crate) fn with_workflow(
        mut decoder: Decoder<T>,
        workflow: impl Workflow<T> + 'static,
    ) -> Self {
        decoder.options.leaves_sources = true;
        let config = RunConfig {
            label: decoder.schema().name().unwrap_or("unlabelled").to_owned(),
            setup_fault: decoder.schema().0.defect.as_ref().map(ToString::to_string),
            ..RunConfig::default()
        };
        Self {
            decoder,
            prompts: Arc::default(),
            config: Arc::new(config),
            checks: Checks::default(),
            fallbacks: Vec::new(),
            workflow: Arc::new(workflow),
        }
    }

    pub(crate) fn config_mut(&mut self) -> &mut RunConfig {
        Arc::make_mut(&mut self.config)
    }

    pub(crate) fn prompts_mut(&mut self) -> &mut PromptConfig {
        let prompts = Arc::make_mut(&mut self.prompts);
        prompts.briefing = OnceLock::new();
        prompts
    }

    /// Makes every run end at once with this fault, or with an earlier one.
    pub(crate) fn with_setup_fault(mut self, fault: String) -> Self {
        self.config_mut().setup_fault.get_or_insert(fault);
        self
    }

    pub(crate) fn observed_by(mut self, observer: impl Observer + 'static) -> Self {
        self.config_mut().observers.push(Arc::new(observer));
        self
    }

    pub(crate) fn with_reply_store(mut self, store: impl ReplyStore + 'static) -> Self {
        self.config_mut().reply_stores.push(Arc::new(store));
        self
    }

    /// Whether anyone will look at a run's answer as JSON or as a tree.
    pub(crate) fn keeps_answer(&self) -> bool {
        let RunConfig { observers, opinions, least_probability, .. } = &*self.config;
        !observers.is_empty() || !opinions.is_empty() || least_probability.is_some()
    }

    /// Whether a cache or a job keeps each reply that is paid for.
    pub(crate) fn keeps_replies(&self) -> bool {
        !self.config.reply_stores.is_empty() || !self.config.caches.is_empty()
    }

    /// The value that an earlier run of `task` logged as `answer`, if it still passes the rules.
    pub(crate) fn restore(&self, task: &Task, answer: &str) -> Option<T> {
        self.workflow.begin(self, Arc::new(task.clone())).restore(answer)
    }

    pub(crate) fn label_text(&self) -> &str {
        &self.config.label
    }

    pub(crate) fn time(&self) -> &Clock {
        &self.config.clock
    }

    /// Why no run can start, given whether a budget in money applies from outside, and whether the
    /// driver can await.
    pub(crate) fn setup_fault(&self, has_cost_budget: bool, can_await: bool) -> Option<String> {
        let unawaited = (!can_await && !self.checks.awaited.is_empty()).then(|| {
            "it has an async check, so call `run_async` or another async driver".to_owned()
        });
        let has_cost_budget = has_cost_budget || self.config.cost_budget.is_some();
        self.config
            .setup_fault
            .clone()
            .or_else(|| self.config.pricing_fault(has_cost_budget))
            .or_else(|| self.config.timing_fault())
            .or_else(|| self.config.naming_fault())
            .or_else(|| self.workflow.setup_fault(self, None))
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
            prompts: Arc::clone(&self.prompts),
            config: Arc::clone(&self.config),
            checks: self.checks.clone(),
            fallbacks: self.fallbacks.clone(),
            workflow: Arc::clone(&self.workflow),
        }
    }
}

impl<T> fmt::Debug for Extractor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extractor")
            .field("label", &self.config.label)
            .field("decoder", &self.decoder)
            .field("ladder", &self.config.ladder)
            .field("token_budget", &self.config.token_budget)
            .field("deadline", &self.config.deadline)
            .finish_non_exhaustive()
    }
}
