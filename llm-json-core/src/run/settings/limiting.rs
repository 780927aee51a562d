//! An extractor's settings for which models are asked, how often and at what cost.

use crate::model::conversation::{Rung, Task};
use crate::model::record::Attempt;
use crate::run::Extractor;
use crate::run::pace::{Breaker, Ladder, Throttle};
use std::sync::Arc;
use std::time::Duration;

/// # Models, cost and failure
impl<T> Extractor<T> {
    fn ladder_mut(&mut self) -> &mut Ladder {
        Arc::make_mut(&mut self.config_mut().ladder)
    }

    /// This extractor for calls that take hours: with no deadline, pause, rate limit or breaker.
    #[cfg(feature = "wire")]
    pub(crate) fn unhurried(self) -> Self {
        let mut extractor = self.backoff(Duration::ZERO, Duration::ZERO);
        let config = extractor.config_mut();
        config.deadline = None;
        config.breaker = None;
        config.throttle = Arc::default();
        extractor
    }

    /// Sets how often a rejected reply is sent back for repair: twice by default.
    pub fn max_retries(mut self, retries: usize) -> Self {
        self.ladder_mut().max_retries = retries;
        self
    }

    /// Sets the model that is asked first.
    pub fn model(mut self, rung: impl Into<Rung>) -> Self {
        self.ladder_mut().first = rung.into();
        self
    }

    /// Sends the retries to another model, usually a cheaper one.
    pub fn retry_with(mut self, rung: impl Into<Rung>) -> Self {
        self.ladder_mut().retry = Some(rung.into());
        self
    }

    /// Adds a model to turn to when those before it have failed. It starts afresh from the first
    /// prompt, and gets up to `calls` calls.
    pub fn escalate_to(mut self, rung: impl Into<Rung>, calls: usize) -> Self {
        let ladder = self.ladder_mut();
        if calls > 0 {
            ladder.escalations.push((rung.into(), calls));
        }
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

    /// Sets how often in one run a [transient error](crate::model::ModelError::transient) is retried:
    /// twice by default. These are counted apart from [`max_retries`](Self::max_retries).
    pub fn transient_retries(mut self, retries: usize) -> Self {
        self.ladder_mut().transient_retries = retries;
        self
    }

    /// Sets the wait after a transient error, which doubles from `first` (0.5 s by default) up to
    /// `longest` (8 s), less up to a quarter at random. A server's retry-after replaces it, and one
    /// above 120 s counts as the server being down.
    pub fn backoff(mut self, first: Duration, longest: Duration) -> Self {
        let ladder = self.ladder_mut();
        ladder.first_pause = first;
        ladder.longest_pause = longest;
        self
    }

    /// Begins no call unless what is left of `tokens` has room for its prompt and for a reply as long
    /// as the run's mean so far. A rung's `max_tokens` is lowered to what is left.
    ///
    /// Calls go side by side only with room for each one's `max_tokens`, or else for the mean. With
    /// neither, the first call goes alone. Failed calls count with the usage that they report.
    pub fn token_budget(mut self, tokens: u64) -> Self {
        self.config_mut().token_budget = Some(tokens);
        self
    }

    /// As [`token_budget`](Self::token_budget), in money. Every model needs a [price](Rung::price).
    pub fn cost_budget(mut self, amount: f64) -> Self {
        self.config_mut().cost_budget = Some(amount.into());
        self
    }

    /// Holds all runs together to this many calls in any minute (at least one). Others wait.
    ///
    /// ```
    /// use llm_json_core::Extractor;
    /// use llm_json_core::testing::ManualClock;
    ///
    /// let clock = ManualClock::default();
    /// let extractor = Extractor::<bool>::new().requests_per_minute(2).clock(&clock);
    /// for _ in 0..3 {
    ///     extractor.run("Is 7 prime?", |_| "true")?;
    /// }
    /// assert_eq!(clock.waits(), [std::time::Duration::from_secs(60)]);
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn requests_per_minute(mut self, requests: usize) -> Self {
        let throttle =
            Throttle { requests: Some(requests.max(1)), ..self.config.throttle.afresh() };
        self.config_mut().throttle = Arc::new(throttle);
        self
    }

    /// Holds all runs together to this many tokens in any minute. Until a call's tokens are known,
    /// it counts as its estimated prompt and its `max_tokens`. One above the limit goes alone.
    pub fn tokens_per_minute(mut self, tokens: u64) -> Self {
        let throttle = Throttle { tokens: Some(tokens), ..self.config.throttle.afresh() };
        self.config_mut().throttle = Arc::new(throttle);
        self
    }

    /// Makes no call, and reads no more of a stream, once a run has taken this long. The async drivers
    /// also drop a call or a check that is under way. Nothing can interrupt a blocking closure, so give its
    /// client [`Request::time_left`](crate::Request::time_left) as a timeout.
    pub fn deadline(mut self, after: Duration) -> Self {
        self.config_mut().deadline = Some(after);
        self
    }

    /// After the first model and its retries have failed in `failures` runs in a row, goes straight
    /// to the next rung or fallback. After each `pause`, one run tries the first model again.
    pub fn circuit_breaker(mut self, failures: usize, pause: Duration) -> Self {
        self.config_mut().breaker = Some(Arc::new(Breaker::new(failures, pause)));
        self
    }

    /// Sets whether the [cache](crate::cache) is passed over, so that a run that failed can go another
    /// way. The new replies take the place of the old.
    pub fn ask_afresh(mut self, on: bool) -> Self {
        self.config_mut().asks_afresh = on;
        self
    }

    /// The most calls that one run can make: the first, the retries, each escalation's calls and
    /// the retries of transient errors, and the same for each second opinion. For a source that is
    /// read in pieces, see [`max_calls_for`](Self::max_calls_for).
    pub fn max_calls(&self) -> usize {
        self.config.max_calls(0)
    }

    /// The most calls that a run of `task` can make, with all its [pieces](Self::piece_size).
    pub fn max_calls_for(&self, task: &Task) -> usize {
        self.config.max_calls(self.workflow.pieces(task))
    }
}
