//! Stops calling a first model that keeps failing.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

#[derive(Debug)]
pub(crate) struct Breaker {
    failures: usize,
    pause: Duration,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    failed_in_a_row: usize,
    paused_until: Duration,
}

impl Breaker {
    pub(crate) fn new(failures: usize, pause: Duration) -> Self {
        Self { failures: failures.max(1), pause, state: Mutex::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins a call to the first model with `begin`, unless that model is paused.
    ///
    /// After a pause one call may begin, and that starts the next pause, so the others keep away even
    /// if it never reports. A call that cannot begin yet leaves that trial unspent.
    pub(crate) fn admit<T, E>(
        &self,
        now: Duration,
        begin: impl FnOnce() -> Result<T, E>,
    ) -> Option<Result<T, E>> {
        let mut state = self.state();
        if state.failed_in_a_row < self.failures {
            drop(state);
            return Some(begin());
        }
        if now < state.paused_until {
            return None;
        }
        let begun = begin();
        if begun.is_ok() {
            state.paused_until = now.saturating_add(self.pause);
        }
        Some(begun)
    }

    pub(crate) fn report(&self, succeeded: bool, now: Duration) {
        let mut state = self.state();
        state.failed_in_a_row = if succeeded { 0 } else { state.failed_in_a_row.saturating_add(1) };
        state.paused_until = now.saturating_add(self.pause);
    }
}
