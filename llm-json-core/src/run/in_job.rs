//! What only a job asks of the loop: runs that wait for each other, and checks on a logged value.

use super::answer_loop::Halt;
use super::checks::Finding;
use super::extraction::Extraction;
use super::extractor::Extractor;
use super::pace::unless;
use super::stepper::Stepper;
use crate::base::outcome::{Code, Doubt, Reason, Status};
use crate::model::ModelOutput;
use crate::model::conversation::{Request, Task};
use crate::model::record::{ErrorKind, ModelError};
use std::collections::HashSet;
use std::fmt::Debug;

impl<T, E: Debug + 'static> Stepper<T, E> {
    /// A run that waits its turn, where a lone one would give up.
    pub(crate) fn in_job(extractor: &Extractor<T>, task: Task, can_await: bool) -> Self {
        let mut stepper = Self::new(extractor, task, can_await);
        stepper.state.is_patient = true;
        stepper
    }

    /// See [`Record::interruption`](crate::run::Record::interruption).
    pub(crate) fn interruption(&self) -> Option<ErrorKind> {
        self.state.interruption
    }

    /// Drives it to its end. While the job's budget is set aside for other runs' calls, it waits for those.
    pub(crate) fn drive_in_job<O: ModelOutput<Error = E>>(
        &mut self,
        model: impl Fn(&Request) -> O,
    ) {
        let Some(budget) = self.state.config.job_budget.clone() else { return self.drive(model) };
        loop {
            let ended = budget.calls_ended();
            self.drive(&model);
            if self.advance(0) == Halt::Done {
                return;
            }
            budget.wait_past(ended);
        }
    }

    pub(crate) async fn drive_in_job_async<O: ModelOutput<Error = E>, F: Future<Output = O>>(
        &mut self,
        mut model: impl FnMut(Request) -> F,
    ) {
        let Some(budget) = self.state.config.job_budget.clone() else {
            return self.drive_async(model).await;
        };
        loop {
            let ended = budget.calls_ended();
            self.drive_async(&mut model).await;
            if self.advance(0) == Halt::Done {
                return;
            }
            budget.wait_past_async(ended).await;
        }
    }
}

/// Why a logged value does not stand.
pub(crate) enum Lapse {
    Refused,
    Unchecked(ErrorKind, ModelError),
}

impl<T> Extractor<T> {
    pub(crate) fn has_checks(&self) -> bool {
        !self.checks.blocking.is_empty() || !self.checks.awaited.is_empty()
    }

    /// Runs the checks on a value that an earlier run of `task` logged, and adds their doubts to it.
    pub(crate) async fn recheck(&self, task: &Task, done: &mut Extraction<T>) -> Result<(), Lapse> {
        if done.status == Status::Fallback {
            return Ok(());
        }
        for check in &self.checks.blocking {
            let finding = check(&done.value, task);
            judge(done, finding)?;
        }
        for check in &self.checks.awaited {
            let pending = check(&done.value, task);
            let Some(finding) = unless(self.time().alarm(self.config.deadline), pending).await
            else {
                let fault = ModelError::permanent("it passed during a check");
                return Err(Lapse::Unchecked(ErrorKind::Deadline, fault));
            };
            judge(done, finding)?;
        }
        Ok(())
    }
}

fn judge<T>(done: &mut Extraction<T>, finding: Finding) -> Result<(), Lapse> {
    let issues = finding
        .map_err(|error| Lapse::Unchecked(ErrorKind::Check, ModelError::permanent(error)))?;
    let logged: HashSet<(&str, Reason)> = (done.doubts().iter())
        .flat_map(|doubt| doubt.reasons().iter().map(|&reason| (doubt.path(), reason)))
        .collect();
    let mut doubts = Vec::new();
    for issue in &issues {
        match issue.code() {
            Code::Warning => {}
            // A query is asked once, and its doubt shows that it has been.
            Code::Query if logged.contains(&(issue.path(), Reason::Queried)) => {}
            Code::Doubt if logged.contains(&(issue.path(), Reason::Check)) => {}
            Code::Doubt => doubts.push(Doubt::new(issue.path(), Reason::Check, issue.message())),
            _ => return Err(Lapse::Refused),
        }
    }
    done.add_doubts(doubts);
    Ok(())
}
