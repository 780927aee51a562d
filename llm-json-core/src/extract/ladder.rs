//! Which model gets each call, and how many calls there can be.

use std::time::Duration;

/// A server that asks for a longer wait is taken to be down.
const MAX_RETRY_AFTER: Duration = Duration::from_secs(120);

/// A model and its settings. They reach the caller's closure in each [`Request`](crate::Request).
/// A name alone does wherever a `Rung` does.
///
/// ```
/// use llm_json_core::{Extractor, Rung};
///
/// let extractor = Extractor::<bool>::new()
///     .model("medium")
///     .retry_with(Rung::new("small").temperature(0.0).max_tokens(200))
///     .escalate_to("large", 1);
/// // One, two retries, one escalated, and two more after transient errors.
/// assert_eq!(extractor.max_calls(), 6);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Rung {
    pub(super) name: Option<String>,
    pub(super) temperature: Option<f64>,
    pub(super) max_tokens: Option<u32>,
}

impl Rung {
    /// The model of this name. [`Rung::default`] names none.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    /// Sets the temperature. By default none is sent, since some models refuse any.
    pub fn temperature(self, temperature: f64) -> Self {
        Self { temperature: Some(temperature), ..self }
    }

    /// Sets the limit on a reply's tokens.
    pub fn max_tokens(self, max_tokens: u32) -> Self {
        Self { max_tokens: Some(max_tokens), ..self }
    }
}

impl<S: AsRef<str>> From<S> for Rung {
    fn from(name: S) -> Self {
        Self::new(name.as_ref())
    }
}

#[derive(Clone, Debug)]
pub(super) struct Ladder {
    pub(super) first: Rung,
    pub(super) retry: Option<Rung>,
    pub(super) max_retries: usize,
    /// Stronger models, each with its number of calls, which is at least one.
    pub(super) escalations: Vec<(Rung, usize)>,
    pub(super) transient_retries: usize,
    pub(super) first_pause: Duration,
    pub(super) longest_pause: Duration,
}

/// A place on the ladder. Tier 0 is the first model with its retries.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    pub(super) tier: usize,
    pub(super) call: usize,
}

impl Position {
    pub(super) fn next_tier(self) -> Self {
        Self { tier: self.tier + 1, call: 0 }
    }
}

impl Default for Ladder {
    fn default() -> Self {
        Self {
            first: Rung::default(),
            retry: None,
            max_retries: 2,
            escalations: Vec::new(),
            transient_retries: 2,
            first_pause: Duration::from_millis(500),
            longest_pause: Duration::from_secs(8),
        }
    }
}

impl Ladder {
    pub(super) fn rung(&self, Position { tier, call }: Position) -> Option<&Rung> {
        match (tier, call) {
            (0, 0) => Some(&self.first),
            (0, _) => {
                (call <= self.max_retries).then(|| self.retry.as_ref().unwrap_or(&self.first))
            }
            _ => self
                .escalations
                .get(tier - 1)
                .filter(|(_, calls)| call < *calls)
                .map(|(rung, _)| rung),
        }
    }

    pub(super) fn after(&self, position: Position) -> Position {
        let next = Position { call: position.call + 1, ..position };
        if self.rung(next).is_some() { next } else { position.next_tier() }
    }

    pub(super) fn max_calls(&self) -> usize {
        let escalated = self.escalations.iter().map(|(_, calls)| *calls);
        escalated.chain([self.max_retries, self.transient_retries]).fold(1, usize::saturating_add)
    }

    /// How long to wait before a call is made again, unless it should not be. `jitter` is in 0..1.
    pub(super) fn pause(
        &self,
        used: usize,
        asked: Option<Duration>,
        jitter: f64,
    ) -> Option<Duration> {
        if used >= self.transient_retries {
            return None;
        }
        let doubled = self.first_pause.saturating_mul(1 << used.min(31)).min(self.longest_pause);
        let backoff = doubled - (doubled / 4).mul_f64(jitter);
        asked.map_or(Some(backoff), |asked| (asked <= MAX_RETRY_AFTER).then_some(asked))
    }
}
