//! Works on one task so that a panic in the caller's code is that task's error.

use super::job::Outcome;
use super::replay::Earlier;
use crate::model::conversation::{Request, Task};
use crate::model::{ModelError, ModelOutput};
use crate::run::exchange::Failure;
use crate::run::{ErrorKind, ExtractError, Extraction, Extractor, Lapse, Stepper};
use futures_util::FutureExt;
use std::any::Any;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

/// A task on its way through the job.
pub(super) struct Ticket {
    pub(super) task: Task,
    /// Its index in the input, if the job [is a batch](super::Job::is_batch).
    pub(super) batch_index: Option<usize>,
    pub(super) earlier: Earlier,
    /// The file that has the replies of its last run, until the caller has taken its result.
    pub(super) notes: Option<PathBuf>,
    pub(super) was_held: bool,
    /// How often it has been run again outside an outage.
    pub(super) chances_used: usize,
}

impl Ticket {
    pub(super) fn new(task: Task, batch_index: Option<usize>) -> Self {
        let earlier = Earlier::default();
        Self { task, batch_index, earlier, notes: None, was_held: false, chances_used: 0 }
    }
}

pub(super) struct Work<T> {
    pub(super) ticket: Ticket,
    pub(super) extractor: Extractor<T>,
    /// A value from the log to check, in place of a run.
    pub(super) logged: Option<Extraction<T>>,
}

pub(super) enum Ended<T, E> {
    /// With what kept it from some of its calls, if anything did.
    Run(Outcome<T, E>, Option<ErrorKind>),
    /// With no outcome if the task is to be asked again.
    Check(Option<Outcome<T, E>>),
}

impl<T> Work<T> {
    pub(super) fn run<O: ModelOutput>(
        self,
        model: impl Fn(&Request) -> O,
    ) -> (Ticket, Ended<T, O::Error>) {
        let Self { ticket, extractor, logged } = self;
        if let Some(done) = logged {
            // This driver has no async checks, so nothing is pending.
            let checked = rechecked(&extractor, &ticket.task, done).now_or_never();
            return (ticket, Ended::Check(checked.flatten()));
        }
        let mut run = match start(&extractor, &ticket, false) {
            Ok(run) => run,
            Err(error) => return (ticket, Ended::Run(Err(error), None)),
        };
        let driven = catch_unwind(AssertUnwindSafe(|| run.drive_in_job(model)));
        (ticket, ended(run, driven))
    }

    pub(super) async fn run_async<O: ModelOutput, F: Future<Output = O>>(
        self,
        model: impl Fn(Request) -> F,
    ) -> (Ticket, Ended<T, O::Error>) {
        let Self { ticket, extractor, logged } = self;
        if let Some(done) = logged {
            let checked = rechecked(&extractor, &ticket.task, done).await;
            return (ticket, Ended::Check(checked));
        }
        let mut run = match start(&extractor, &ticket, true) {
            Ok(run) => run,
            Err(error) => return (ticket, Ended::Run(Err(error), None)),
        };
        let driven = AssertUnwindSafe(run.drive_in_job_async(model)).catch_unwind().await;
        (ticket, ended(run, driven))
    }
}

/// What a value from the log comes to under today's checks, unless they have it asked for again.
pub(super) async fn rechecked<T, E>(
    extractor: &Extractor<T>,
    task: &Task,
    mut done: Extraction<T>,
) -> Option<Outcome<T, E>> {
    let verdict = AssertUnwindSafe(extractor.recheck(task, &mut done)).catch_unwind().await;
    match verdict {
        Ok(Ok(())) => Some(Ok(done)),
        Ok(Err(Lapse::Refused)) => None,
        Ok(Err(Lapse::Unchecked(cause, fault))) => {
            let failure = Failure { fault: Some(fault), ..cause.into() };
            Some(Err(ExtractError::of(failure, done.attempts, None)))
        }
        Err(panic) => Some(Err(panicked(panic))),
    }
}

fn start<T, E: Debug + 'static>(
    extractor: &Extractor<T>,
    ticket: &Ticket,
    can_await: bool,
) -> Result<Stepper<T, E>, ExtractError<E>> {
    // A task of a batch gives up where a lone run would.
    let start = if ticket.batch_index.is_some() { Stepper::new } else { Stepper::in_job };
    guarded(|| start(extractor, ticket.task.clone(), can_await))
}

fn ended<T, E: Debug + 'static>(
    run: Stepper<T, E>,
    driven: std::thread::Result<()>,
) -> Ended<T, E> {
    let interruption = run.interruption();
    Ended::Run(conclude(run, driven), interruption)
}

/// Finishes `run`, which keeps its attempts even if driving it panicked.
pub(super) fn conclude<T, E: Debug + 'static>(
    mut run: Stepper<T, E>,
    driven: std::thread::Result<()>,
) -> Outcome<T, E> {
    if let Err(panic) = driven {
        run.end_with(ErrorKind::Panicked, ModelError::permanent(described(&*panic)));
    }
    guarded(|| run.finish())?
}

/// Runs code that calls the caller's own, such as a wording or an observer.
pub(super) fn guarded<R, E>(work: impl FnOnce() -> R) -> Result<R, ExtractError<E>> {
    catch_unwind(AssertUnwindSafe(work)).map_err(panicked)
}

fn panicked<E>(panic: Box<dyn Any + Send>) -> ExtractError<E> {
    unstarted(ErrorKind::Panicked, described(&*panic))
}

/// The error of a task with no attempts to show.
pub(super) fn unstarted<E>(kind: ErrorKind, fault: String) -> ExtractError<E> {
    let failure = Failure { fault: Some(ModelError::permanent(fault)), ..kind.into() };
    ExtractError::of(failure, Vec::new(), None)
}

fn described(panic: &(dyn Any + Send)) -> String {
    let message =
        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
    message.unwrap_or("with no message").to_owned()
}
