//! The pace that all of an extractor's runs keep together.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const MINUTE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Throttle {
    pub(crate) requests: Option<usize>,
    pub(crate) tokens: Option<u64>,
    pub(crate) state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    /// When each call of the last minute began, and its tokens.
    calls: VecDeque<(Duration, u64)>,
    tokens: u128,
    /// How many calls have left `calls`.
    expired: usize,
    /// Until when each model's server has asked to be left alone.
    quiet: Vec<(Option<String>, Duration)>,
}

/// Names an admitted call.
#[derive(Clone, Copy)]
pub(crate) struct Ticket(usize);

impl Throttle {
    /// The same limits, with no calls counted.
    pub(crate) fn afresh(&self) -> Self {
        Self { state: Mutex::default(), ..*self }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn keep_quiet(&self, model: &Option<String>, until: Duration) {
        let mut state = self.state();
        for (name, known) in &mut state.quiet {
            if name == model {
                *known = until.max(*known);
                return;
            }
        }
        state.quiet.push((model.clone(), until));
    }

    pub(crate) fn quiet_until(&self, model: &Option<String>) -> Duration {
        let state = self.state();
        let known = state.quiet.iter().find(|(name, _)| name == model);
        known.map_or(Duration::ZERO, |&(_, until)| until)
    }

    /// Counts a call of about this many tokens, or says how long to wait before asking again.
    pub(crate) fn admit(&self, tokens: u64, now: Duration) -> Result<Option<Ticket>, Duration> {
        if self.requests.is_none() && self.tokens.is_none() {
            return Ok(None);
        }
        let mut state = self.state();
        while let Some(&(began, spent)) = state.calls.front()
            && began.saturating_add(MINUTE) <= now
        {
            state.calls.pop_front();
            state.tokens -= u128::from(spent);
            state.expired += 1;
        }
        let mut calls = state.calls.len();
        let mut total = state.tokens + u128::from(tokens);
        let mut wait = None;
        for &(began, spent) in &state.calls {
            if self.requests.is_none_or(|most| calls < most)
                && self.tokens.is_none_or(|most| total <= most.into())
            {
                break;
            }
            calls -= 1;
            total -= u128::from(spent);
            wait = Some(began.saturating_add(MINUTE).saturating_sub(now));
        }
        if let Some(wait) = wait {
            return Err(wait);
        }
        state.calls.push_back((now, tokens));
        state.tokens += u128::from(tokens);
        Ok(Some(Ticket(state.expired + state.calls.len() - 1)))
    }

    /// Replaces a call's estimate by the tokens that it took.
    pub(crate) fn settle(&self, Ticket(serial): Ticket, tokens: u64) {
        let state = &mut *self.state();
        let Some(index) = serial.checked_sub(state.expired) else { return };
        if let Some((_, spent)) = state.calls.get_mut(index) {
            state.tokens = state.tokens + u128::from(tokens) - u128::from(*spent);
            *spent = tokens;
        }
    }
}
