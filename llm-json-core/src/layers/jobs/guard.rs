//! Runs one task so that a panic in the caller's code is that task's error.

use super::job::Outcome;
use super::schedule::Ticket;
use crate::model::conversation::Request;
use crate::model::{ModelError, ModelOutput};
use crate::run::exchange::Failure;
use crate::run::{ErrorKind, ExtractError, Extractor, Stepper};
use futures_util::FutureExt;
use std::any::Any;
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(super) fn run_one<T, O: ModelOutput>(
    extractor: &Extractor<T>,
    ticket: &Ticket,
    model: impl Fn(&Request) -> O,
) -> Outcome<T, O::Error> {
    let mut run = start(extractor, ticket, false)?;
    let driven = catch_unwind(AssertUnwindSafe(|| run.drive(model)));
    conclude(run, driven)
}

pub(super) async fn run_one_async<T, O: ModelOutput, F: Future<Output = O>>(
    extractor: &Extractor<T>,
    ticket: &Ticket,
    model: impl Fn(Request) -> F,
) -> Outcome<T, O::Error> {
    let mut run = start(extractor, ticket, true)?;
    let driven = AssertUnwindSafe(run.drive_async(model)).catch_unwind().await;
    conclude(run, driven)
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
