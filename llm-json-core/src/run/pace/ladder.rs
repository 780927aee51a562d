//! Which model gets each call, and how many calls there can be.

use crate::model::conversation::Rung;
use std::time::Duration;

/// A server that asks for a longer wait is taken to be down.
pub(crate) const MAX_RETRY_AFTER: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub(crate) struct Ladder {
    pub(crate) first: Rung,
    pub(crate) retry: Option<Rung>,
    pub(crate) max_retries: usize,
    /// Stronger models, each with its number of calls, which is at least one.
    pub(crate) escalations: Vec<(Rung, usize)>,
    pub(crate) transient_retries: usize,
    pub(crate) first_pause: Duration,
    pub(crate) longest_pause: Duration,
}

/// A place on the ladder. Tier 0 is the first model with its retries.
#[derive(Clone, Copy, Default)]
pub(crate) struct Position {
    pub(crate) tier: usize,
    pub(crate) call: usize,
}

impl Position {
    pub(crate) fn next_tier(self) -> Self {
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
    /// One model, with this ladder's retries and none of its other models. Unless it has a timeout of
    /// its own, it has the first model's.
    pub(crate) fn for_only(&self, rung: &Rung) -> Self {
        let first = Rung { timeout: rung.timeout.or(self.first.timeout), ..rung.clone() };
        Self { first, retry: None, escalations: Vec::new(), ..*self }
    }

    pub(crate) fn rung(&self, Position { tier, call }: Position) -> Option<&Rung> {
        match (tier, call) {
            (0, 0) => Some(&self.first),
            (0, _) => {
                (call <= self.max_retries).then(|| self.retry.as_ref().unwrap_or(&self.first))
            }
            _ => {
                let (rung, calls) = self.escalations.get(tier - 1)?;
                (call < *calls).then_some(rung)
            }
        }
    }

    pub(crate) fn rungs(&self) -> impl Iterator<Item = &Rung> {
        let escalated = self.escalations.iter().map(|(rung, _)| rung);
        std::iter::once(&self.first).chain(&self.retry).chain(escalated)
    }

    pub(crate) fn after(&self, position: Position) -> Position {
        let next = Position { call: position.call + 1, ..position };
        if self.rung(next).is_some() { next } else { position.next_tier() }
    }

    pub(crate) fn max_calls(&self) -> usize {
        let escalated = self.escalations.iter().map(|(_, calls)| *calls);
        escalated.chain([self.max_retries, self.transient_retries]).fold(1, usize::saturating_add)
    }

    /// How long to wait before a call is made again, unless it should not be. `jitter` is in 0..1.
    pub(crate) fn pause(
        &self,
        used: usize,
        asked: Option<Duration>,
        jitter: f64,
    ) -> Option<Duration> {
        if used >= self.transient_retries {
            return None;
        }
        if let Some(asked) = asked {
            return (asked <= MAX_RETRY_AFTER).then_some(asked);
        }
        let doubled = self.first_pause.saturating_mul(1 << used.min(31)).min(self.longest_pause);
        Some(doubled - (doubled / 4).mul_f64(jitter))
    }
}
