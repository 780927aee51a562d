//! A value that has passed its type's rules, and that the caller's checks have yet to judge.

use super::retry_state::RetryState;
use super::state::RunState;
use crate::base::outcome::{Code, Doubt, Issue, Reason, Rejection, Repair, Status};
use crate::model::record::{Attempt, Outcome};
use crate::run::exchange::Findings;

/// What is known of such a value.
pub(super) struct Candidate {
    /// The attempt that it came from, unless subtasks gave it.
    pub(super) attempt: Option<usize>,
    /// Its JSON, if subtasks gave it.
    pub(super) gathered: Option<String>,
    /// Whether it was made of a rejected reply, once no call was left.
    pub(super) is_salvaged: bool,
    pub(super) repairs: Vec<Repair>,
    pub(super) answer: Option<String>,
    pub(super) findings: Findings,
    /// What the checks have found so far. Once it is accepted, its warnings.
    pub(super) issues: Vec<Issue>,
    /// How many of those, from the first, were there before the checks ran.
    pub(super) unchecked_issues: usize,
    pub(super) was_retried: bool,
    pub(super) stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Read,
    /// The checks have been shown it.
    Shown,
    Accepted,
}

impl Candidate {
    pub(super) fn is_faulty(&self) -> bool {
        self.issues.iter().any(|issue| !matches!(issue.code(), Code::Warning | Code::Doubt))
    }

    pub(super) fn is_lossy(&self) -> bool {
        self.is_salvaged || self.repairs.iter().any(Repair::is_lossy)
    }

    /// Accepts it, unless the checks have found faults.
    pub(super) fn judge(
        &mut self,
        retries: &mut RetryState,
        state: &mut RunState,
    ) -> Result<(), Rejection> {
        let mut faults = Vec::new();
        let mut warnings = Vec::new();
        let mut doubts = Vec::new();
        for issue in &self.issues {
            match issue.code() {
                Code::Warning => warnings.push(issue.clone()),
                Code::Doubt => {
                    doubts.push(Doubt::new(issue.path(), Reason::Check, issue.message()))
                }
                _ => faults.push(issue.clone()),
            }
        }
        if let Some(index) = self.attempt {
            state.attempts[index].warnings = warnings.clone();
        } else if faults.is_empty() {
            // The warnings of a run are found in its last attempt that gave a value.
            let gave_value = |attempt: &&mut Attempt| {
                attempt.opinion == retries.purpose.opinion && attempt.outcome == Outcome::Accepted
            };
            if let Some(last) = state.attempts.iter_mut().rfind(gave_value) {
                last.warnings = warnings.clone();
            }
        }
        if !faults.is_empty() {
            let text = self.attempt.map(|index| state.attempts[index].text_read());
            let text = text.or(self.gathered.as_deref()).unwrap_or_default();
            return Err(Rejection::new(faults, 0, text));
        }
        self.findings.doubts.append(&mut doubts);
        self.issues = warnings;
        self.accept(retries, state);
        Ok(())
    }

    fn accept(&mut self, retries: &mut RetryState, state: &mut RunState) {
        self.stage = Stage::Accepted;
        for (index, repairs) in std::mem::take(&mut self.findings.kept_repairs) {
            state.attempts[index].repairs = repairs;
        }
        if let Some(index) = self.attempt {
            if self.is_salvaged {
                state.attempts[index].repairs = self.repairs.clone();
            } else {
                state.close(index, Outcome::Accepted);
            }
        }
        retries.settle_breaker(state, !self.is_salvaged);
        if retries.purpose.opinion.is_none() {
            state.status = self.status(state.status);
        }
    }

    /// The status of the whole, of which other parts have `so_far`.
    fn status(&self, so_far: Status) -> Status {
        if self.is_lossy() {
            return Status::Salvaged;
        }
        match so_far {
            Status::Clean | Status::Repaired if self.was_retried => Status::Retried,
            Status::Clean if !self.repairs.is_empty() => Status::Repaired,
            _ => so_far,
        }
    }
}
