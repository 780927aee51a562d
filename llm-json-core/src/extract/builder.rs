//! An extractor's settings.

use super::breaker::Breaker;
use super::clock::Clock;
use super::machine::Plan;
use super::{Attempt, ManualClock, Record, Rung};
use crate::decode::Decoder;
use crate::options::{Limits, Mode};
use crate::outcome::Issue;
use crate::output::LlmOutput;
use crate::prompt::{Example, RepairPrompt, Wording};
use crate::reply::Viewable;
use crate::schema::Schema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

type Check<T> = Arc<dyn Fn(&T) -> Vec<Issue> + Send + Sync>;
type Fallback<T> = Arc<dyn Fn(&str, &[Attempt]) -> Option<T> + Send + Sync>;
type Observer = Arc<dyn Fn(&Record) + Send + Sync>;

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
/// One extractor can serve many threads and runs. Clones share its circuit breaker.
#[must_use]
pub struct Extractor<T> {
    pub(super) decoder: Decoder<T>,
    pub(super) plan: Plan,
    pub(super) clock: Clock,
    pub(super) checks: Vec<Check<T>>,
    pub(super) fallbacks: Vec<Fallback<T>>,
    pub(super) observers: Vec<Observer>,
    pub(super) label: String,
    pub(super) early_abort: bool,
    pub(super) trace_text: bool,
    pub(super) setup_fault: Option<String>,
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

/// Reading replies.
impl<T> Extractor<T> {
    fn with_decoder(decoder: Decoder<T>) -> Self {
        Self {
            label: decoder.schema().name().unwrap_or("unlabelled").to_owned(),
            setup_fault: decoder.schema().0.defect.as_ref().map(ToString::to_string),
            decoder,
            plan: Plan::default(),
            clock: Clock::default(),
            checks: Vec::new(),
            fallbacks: Vec::new(),
            observers: Vec::new(),
            early_abort: true,
            trace_text: false,
        }
    }

    /// Sets which local repairs are allowed.
    pub fn mode(self, mode: Mode) -> Self {
        Self { decoder: self.decoder.mode(mode), ..self }
    }

    /// Sets how large and how deep a reply may be.
    pub fn limits(self, limits: Limits) -> Self {
        Self { decoder: self.decoder.limits(limits), ..self }
    }

    /// Sets whether a stream is dropped at its first fault that no repair can mend. It is on by
    /// default; turn it off for a model that reasons with no opening tag.
    pub fn early_abort(self, on: bool) -> Self {
        Self { early_abort: on, ..self }
    }

    /// Adds a check that needs run-time context. Its issues are sent for repair like any other.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Issue};
    ///
    /// let known = [7, 9];
    /// let extractor = Extractor::<u32>::new()
    ///     .check(move |id| (!known.contains(id)).then(|| Issue::new("", "the order is 7 or 9")));
    /// let done = extractor.run("Which order?", |request| ["8", "9"][request.attempt() - 1])?;
    /// assert_eq!(done.value, 9);
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn check<I: IntoIterator<Item = Issue>>(
        mut self,
        check: impl Fn(&T) -> I + Send + Sync + 'static,
    ) -> Self {
        self.checks.push(Arc::new(move |value| check(value).into_iter().collect()));
        self
    }
}

/// Prompts.
impl<T> Extractor<T> {
    /// Sets how the schema is put to the model.
    pub fn wording(mut self, wording: Wording) -> Self {
        self.plan.style.wording = wording;
        self
    }

    /// Adds a few-shot example. If `answer` breaks the type's rules, every run ends at once with
    /// [`ErrorKind::Setup`](crate::ErrorKind::Setup).
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let extractor = Extractor::<Vec<u8>>::new().example("Ann is 4, Bo is 30.", &vec![4, 30]);
    /// let done = extractor.run("Cy is 9.", |_| "[9]")?;
    /// assert!(done.attempts[0].prompt.contains("[4, 30]"));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn example(mut self, task: impl Into<String>, answer: &T) -> Self
    where
        T: Serialize + DeserializeOwned,
    {
        let decoder = self.decoder.clone().mode(Mode::Safe).limits(Limits::default());
        let mut shown = String::new();
        let checked =
            serde_json::to_string(answer).map_err(|error| error.to_string()).and_then(|json| {
                let read =
                    decoder.decode_with(json.view(), None, |answer| shown = answer.to_json());
                read.map_err(|rejection| rejection.issues()[0].to_string())
            });
        let examples = &mut self.plan.style.examples;
        examples.push(Example { input: task.into(), answer: shown });
        let fault =
            checked.err().map(|fault| format!("example {} is invalid: {fault}", examples.len()));
        Self { setup_fault: self.setup_fault.or(fault), ..self }
    }

    /// Forces the task into or out of repair prompts. By default it is left out only when every
    /// issue is one of form alone.
    pub fn include_task(mut self, include: bool) -> Self {
        self.plan.style.include_task = Some(include);
        self
    }

    /// Sets whether a retry sends the whole conversation. By default it sends one short repair
    /// prompt, whose size does not grow from one attempt to the next.
    pub fn replay_conversation(mut self, on: bool) -> Self {
        self.plan.style.replay = on;
        self
    }

    /// Words repair prompts the caller's own way.
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let extractor = Extractor::<u8>::new().repair_wording(|usual| format!("{usual}\nAntworte kurz."));
    /// let error = extractor.run("Wähle ein Byte.", |_| "300").unwrap_err();
    /// assert!(error.attempts()[1].prompt.ends_with("Antworte kurz."));
    /// ```
    pub fn repair_wording(
        mut self,
        wording: impl Fn(&RepairPrompt<'_>) -> String + Send + Sync + 'static,
    ) -> Self {
        self.plan.style.custom = Some(Arc::new(wording));
        self
    }
}

/// Cost and failure.
impl<T> Extractor<T> {
    /// Sets how often a rejected reply is sent back for repair: twice by default.
    pub fn max_retries(mut self, retries: usize) -> Self {
        self.plan.ladder.max_retries = retries;
        self
    }

    /// Sets the model that is asked first.
    pub fn model(mut self, rung: impl Into<Rung>) -> Self {
        self.plan.ladder.first = rung.into();
        self
    }

    /// Sends the retries to another model, usually a cheaper one.
    pub fn retry_with(mut self, rung: impl Into<Rung>) -> Self {
        self.plan.ladder.retry = Some(rung.into());
        self
    }

    /// Adds a model to turn to when those before it have failed. It starts afresh from the first
    /// prompt, and gets up to `calls` calls.
    pub fn escalate_to(mut self, rung: impl Into<Rung>, calls: usize) -> Self {
        self.plan.ladder.escalations.extend((calls > 0).then(|| (rung.into(), calls)));
        self
    }

    /// Adds a function of the task and the attempts, to turn to when no model gave a value. What it
    /// gives has [`Status::Fallback`](crate::Status::Fallback), and is not checked.
    ///
    /// Permanent errors, refusals and content filters are never covered up by a fallback.
    pub fn fallback(
        mut self,
        rule: impl Fn(&str, &[Attempt]) -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        self.fallbacks.push(Arc::new(rule));
        self
    }

    /// Adds a [fallback](Self::fallback) that is always this value.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Status};
    ///
    /// let done = Extractor::new().fallback_value(false).run("Is 7 prime?", |_| "Who can say?")?;
    /// assert_eq!((done.value, done.status), (false, Status::Fallback));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn fallback_value(self, value: T) -> Self
    where
        T: Clone + Send + Sync + 'static,
    {
        self.fallback(move |_, _| Some(value.clone()))
    }

    /// Sets how often in one run a [transient error](crate::ModelError::transient) is retried:
    /// twice by default. These are counted apart from [`max_retries`](Self::max_retries).
    pub fn transient_retries(mut self, retries: usize) -> Self {
        self.plan.ladder.transient_retries = retries;
        self
    }

    /// Sets the wait after a transient error, which doubles from `first` (0.5 s by default) up to
    /// `longest` (8 s), less up to a quarter at random. A server's retry-after replaces it.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        (self.plan.ladder.first_pause, self.plan.ladder.longest_pause) = (first, longest);
        self
    }

    /// Makes no call once a run's tokens, with those of the next prompt, reach `tokens`.
    pub fn token_budget(mut self, tokens: u64) -> Self {
        self.plan.token_budget = Some(tokens);
        self
    }

    /// Makes no call, and reads no more of a stream, once a run has taken this long.
    pub fn deadline(mut self, after: Duration) -> Self {
        self.plan.deadline = Some(after);
        self
    }

    /// After the first model and its retries have failed in `failures` runs in a row, goes straight
    /// to the next rung or fallback. After each `pause`, one run tries the first model again.
    pub fn circuit_breaker(mut self, failures: usize, pause: Duration) -> Self {
        self.plan.breaker = Some(Arc::new(Breaker::new(failures, pause)));
        self
    }

    /// The most calls that one run can make: the first, the retries, each escalation's calls and
    /// the retries of transient errors.
    pub fn max_calls(&self) -> usize {
        self.plan.ladder.max_calls()
    }
}

/// Measuring and testing.
impl<T> Extractor<T> {
    /// Sets the name of its runs in reports, logs and spans: the type's name by default.
    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    /// Adds a function that is shown each finished run.
    pub fn on_finish(mut self, observer: impl Fn(&Record) + Send + Sync + 'static) -> Self {
        self.observers.push(Arc::new(observer));
        self
    }

    /// Sets whether `tracing` spans hold prompts, replies and error messages. By default they
    /// hold only names and counts.
    pub fn trace_text(self, on: bool) -> Self {
        Self { trace_text: on, ..self }
    }

    /// Takes the time from `clock` and waits on it, so that a test takes no real time.
    pub fn clock(self, clock: &ManualClock) -> Self {
        Self { clock: Clock::Manual(clock.clone()), ..self }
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
            plan: self.plan.clone(),
            clock: self.clock.clone(),
            checks: self.checks.clone(),
            fallbacks: self.fallbacks.clone(),
            observers: self.observers.clone(),
            label: self.label.clone(),
            setup_fault: self.setup_fault.clone(),
            ..*self
        }
    }
}

impl<T> fmt::Debug for Extractor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extractor")
            .field("label", &self.label)
            .field("decoder", &self.decoder)
            .field("ladder", &self.plan.ladder)
            .field("token_budget", &self.plan.token_budget)
            .field("deadline", &self.plan.deadline)
            .finish_non_exhaustive()
    }
}
