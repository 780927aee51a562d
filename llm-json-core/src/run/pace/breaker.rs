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

    /// Whether the first model may be tried. After a pause one run may, and that starts the next
    /// pause, so the others keep away even if that run never reports.
    pub(crate) fn admits(&self, now: Duration) -> bool {
        let mut state = self.state();
        if state.failed_in_a_row < self.failures {
            return true;
        }
        let is_over = now >= state.paused_until;
        if is_over {
            state.paused_until = now.saturating_add(self.pause);
        }
        is_over
    }

    pub(crate) fn report(&self, succeeded: bool, now: Duration) {
        let mut state = self.state();
        state.failed_in_a_row = if succeeded { 0 } else { state.failed_in_a_row.saturating_add(1) };
        state.paused_until = now.saturating_add(self.pause);
    }
}
