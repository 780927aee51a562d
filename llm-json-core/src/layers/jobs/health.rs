//! What the runs of a job show of the provider: that it works, is down, or refuses every call.

use super::job::{Finished, Outage, Outcome, attempts_of};

use crate::model::ModelError;
use crate::run::ErrorKind;
use std::time::Duration;

/// This many tasks in a row that find the provider unavailable make an outage. Fewer may be
/// documents that the server chokes on.
pub(super) const OUTAGE_STREAK: usize = 8;
/// This many permanent errors in a row are not the documents' fault.
pub(super) const FAILING_STREAK: usize = 100;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// What one run shows.
pub(super) struct Sign {
    pub(super) is_unavailable: bool,
    /// Whether it met a permanent error that any other task might have met.
    pub(super) is_failing: bool,
    pub(super) has_answer: bool,
}

impl Sign {
    pub(super) fn of<T, E>(outcome: &Outcome<T, E>, interruption: Option<ErrorKind>) -> Self {
        let own =
            outcome.as_ref().map_or_else(|error| Some(error.kind()), |done| done.fallback_cause);
        let cause = interruption.or(own);
        // A reply from the log or the cache says nothing about the provider today.
        let mut calls = attempts_of(outcome).iter().filter(|attempt| !attempt.cached);
        let has_answer = calls.any(|call| call.error.is_none() || !call.reply.text.is_empty());
        let is_unavailable = match cause {
            Some(ErrorKind::Unavailable | ErrorKind::CircuitOpen) => true,
            // A deadline that passes with no word from the provider is the provider's doing.
            Some(ErrorKind::Deadline) => !has_answer,
            _ => false,
        };
        let is_failing = match cause {
            Some(ErrorKind::Model) => !last_error(outcome).is_some_and(ModelError::is_of_task),
            other => other == Some(ErrorKind::Check),
        };
        Self { is_unavailable, is_failing, has_answer }
    }
}

impl<T, E> Finished<T, E> {
    /// Whether it has no value because the provider was down or refused the call. A task that is
    /// [unsuitable](ModelError::unsuitable), such as one that is too long, has itself to blame.
    pub fn provider_failed(&self) -> bool {
        let Err(error) = &self.result else { return false };
        let sign = Sign::of(&self.result, None);
        sign.is_unavailable || sign.is_failing && error.kind() == ErrorKind::Model
    }
}

fn last_error<T, E>(outcome: &Outcome<T, E>) -> Option<&ModelError> {
    attempts_of(outcome).iter().rev().find_map(|attempt| attempt.error.as_ref())
}

/// What went wrong in a run, even in one that has a value.
fn cause_of<T, E>(outcome: &Outcome<T, E>) -> String {
    match (outcome, last_error(outcome)) {
        (Err(error), _) => error.to_string(),
        (Ok(_), Some(error)) => error.to_string(),
        (Ok(_), None) => ErrorKind::Unavailable.phrase().to_owned(),
    }
}

#[derive(Default)]
pub(super) struct Health {
    unavailable_in_a_row: usize,
    failing_in_a_row: usize,
    /// When the outage began, and the next pause in it.
    down: Option<(Duration, Duration)>,
    /// Whether any run of this job has found the provider at work.
    pub(super) has_worked: bool,
    /// Whether the last outage turned out to be a run of bad documents, and no task has had an
    /// answer since.
    pub(super) blames_documents: bool,
    /// What went wrong last.
    pub(super) cause: String,
}

impl Health {
    pub(super) fn is_down(&self) -> bool {
        self.down.is_some()
    }

    pub(super) fn is_failing(&self) -> bool {
        self.failing_in_a_row >= FAILING_STREAK
    }

    /// Takes what a run shows. The failure of a task that `is_suspect` may be its own, and adds to no streak.
    pub(super) fn take<T, E>(
        &mut self,
        sign: &Sign,
        outcome: &Outcome<T, E>,
        is_suspect: bool,
        now: Duration,
    ) {
        if sign.is_failing || sign.is_unavailable {
            self.cause = cause_of(outcome);
        }
        if sign.is_failing {
            self.failing_in_a_row += usize::from(!is_suspect);
        } else if sign.has_answer {
            self.failing_in_a_row = 0;
        }
        if sign.is_unavailable {
            self.unavailable_in_a_row += usize::from(!is_suspect);
            if self.unavailable_in_a_row >= OUTAGE_STREAK {
                self.down.get_or_insert((now, FIRST_PAUSE));
            }
        } else if sign.has_answer {
            self.end_outage(false);
            self.has_worked |= !sign.is_failing;
        }
    }

    pub(super) fn end_outage(&mut self, blames_documents: bool) {
        self.unavailable_in_a_row = 0;
        self.down = None;
        self.blames_documents = blames_documents;
    }

    /// How long to leave the provider alone, unless the job has waited long enough.
    pub(super) fn pause(&mut self, outage: Outage, now: Duration) -> Option<Duration> {
        let Some((since, pause)) = &mut self.down else { return Some(FIRST_PAUSE) };
        let Outage::WaitUpTo(patience) = outage else { return None };
        let left = patience.saturating_sub(now.saturating_sub(*since));
        if left.is_zero() || self.blames_documents {
            return None;
        }
        let wait = left.min(*pause);
        *pause = LONGEST_PAUSE.min(*pause * 2);
        Some(wait)
    }
}
