//! Tells a task's own failure, which is final, from one that only stalls it until a later call.

use super::folder::Folder;
use super::ledger::{Entry, Stored, Turnout};

use crate::layers::jobs::health::OUTAGE_STREAK;
use crate::layers::jobs::job::{JobError, Tally};
use crate::model::record::ModelError;
use std::fmt::Display;

/// Why a task can go no further in this call.
pub(super) struct Stall {
    error: fn(Tally) -> JobError,
    cause: String,
}

impl Stall {
    pub(super) fn new(error: fn(Tally) -> JobError, cause: &impl Display) -> Self {
        Self { error, cause: cause.to_string() }
    }

    pub(super) fn into_error(self, tally: Tally) -> JobError {
        (self.error)(tally.with_cause(&self.cause))
    }
}

impl Folder {
    /// Whether `entry` is an error that the job has stopped for, so that its request is asked again.
    pub(super) fn has_forgiven(&self, entry: &Entry) -> bool {
        entry.outcome.is_error() && entry.round <= self.state.forgiven_rounds
    }

    /// What stalls a task whose request came to `error` in `entry`, unless the task is to blame.
    /// `forgiven` are its errors from before the job last stopped.
    pub(super) fn stall(
        &self,
        entry: &Entry,
        error: &ModelError,
        forgiven: &[Entry],
    ) -> Option<Stall> {
        let Turnout { replies, errors } = self.ledger.turnout(entry);
        if error.is_transient() {
            let stood_out_before = forgiven.iter().any(|earlier| {
                let Turnout { replies, errors } = self.ledger.turnout(earlier);
                replies > 0 && errors < OUTAGE_STREAK
            });
            let is_own = replies > 0 && errors == 1 || stood_out_before;
            return (!is_own).then(|| Stall::new(JobError::Outage, error));
        }
        let is_spent_quota = error.escalates() && !error.is_of_task();
        let is_of_account = is_spent_quota
            || matches!(entry.outcome, Stored::Response { status: 401 | 403 | 404, .. });
        let is_of_all = replies == 0 && errors >= OUTAGE_STREAK;
        let is_own = error.is_of_task() || !is_of_account && !is_of_all;
        (!is_own).then(|| Stall::new(JobError::Failing, error))
    }
}
