//! The drivers for a model that answers all at once.

use super::builder::Extractor;
use super::error::ExtractError;
use super::extraction::Extraction;
use super::model_output::ModelOutput;
use super::stepper::{Step, Stepper};
use crate::conversation::{Request, Task};
use crate::reply::Reply;
use futures_util::future::{Either, select};
use std::fmt::Debug;
use std::pin::pin;
use tracing::Instrument;

impl<T, E: Debug + 'static> Stepper<T, E> {
    /// A run that waits its turn, where a lone one would give up.
    pub(crate) fn in_job(extractor: &Extractor<T>, task: Task, can_await: bool) -> Self {
        let mut stepper = Self::new(extractor, task, can_await);
        stepper.machine.is_patient = true;
        stepper
    }

    /// Waits as long as it is told to, and gives the next call to make.
    pub(super) fn next_call(&mut self) -> Option<Request> {
        loop {
            match self.step() {
                Step::Call(request) => return Some(request),
                Step::Wait(pause) => self.machine.plan.clock.sleep(pause),
                Step::Check(_) => {}
                Step::Done => return None,
            }
        }
    }

    pub(super) async fn next_call_async(&mut self) -> Option<Request> {
        loop {
            // No reference to the value may be held over an await, or `T` would have to be `Sync`.
            let pause = match self.step() {
                Step::Call(request) => return Some(request),
                Step::Wait(pause) => Some(pause),
                Step::Check(_) => None,
                Step::Done => return None,
            };
            match pause {
                Some(pause) => self.machine.plan.clock.sleep_async(pause).await,
                None => self.await_checks().await,
            }
        }
    }

    async fn await_checks(&mut self) {
        for index in 0..self.extractor.checks.awaited.len() {
            let pending = match &self.candidate {
                Some(one) => {
                    self.extractor.checks.awaited[index](&one.parsed.value, &self.machine.task)
                }
                None => return,
            };
            let finding = pending.await;
            self.take_finding(finding);
        }
    }

    pub(crate) fn drive<O: ModelOutput<Error = E>>(
        &mut self,
        mut model: impl FnMut(&Request) -> O,
    ) {
        while let Some(request) = self.next_call() {
            self.take(self.machine.trace.attempt.in_scope(|| model(&request)));
        }
    }

    pub(crate) async fn drive_async<O: ModelOutput<Error = E>, F: Future<Output = O>>(
        &mut self,
        mut model: impl FnMut(Request) -> F,
    ) {
        while let Some(request) = self.next_call_async().await {
            let (span, clock) =
                (self.machine.trace.attempt.clone(), self.machine.plan.clock.clone());
            let alarm = pin!(clock.alarm(request.rung.timeout.and(request.time_left)));
            let call = pin!(span.in_scope(|| model(request)).instrument(span));
            match select(call, alarm).await {
                Either::Left((output, _)) => self.take(output),
                Either::Right(_) => self.time_out(Reply::default()),
            }
        }
    }
}

impl<T> Extractor<T> {
    /// Asks `model` for a value until one passes, making at most [`max_calls`](Self::max_calls).
    ///
    /// # Errors
    ///
    /// If no reply passed and no fallback applies. The error has every attempt.
    pub fn run<O: ModelOutput>(
        &self,
        task: impl Into<Task>,
        model: impl FnMut(&Request) -> O,
    ) -> Result<Extraction<T>, ExtractError<O::Error>> {
        let mut run = self.start(task);
        run.drive(model);
        run.finish()
    }

    /// As [`run`](Self::run), on any async runtime. The future is `Send` when the model's is.
    ///
    /// # Errors
    ///
    /// If no reply passed and no fallback applies. The error has every attempt.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Request};
    ///
    /// async fn complete(_prompt: String) -> std::io::Result<String> {
    ///     Ok("true".to_owned())
    /// }
    ///
    /// # futures_util::FutureExt::now_or_never(async {
    /// let model = |request: Request| complete(request.prompt());
    /// assert!(Extractor::<bool>::new().run_async("Is 7 prime?", model).await?.value);
    /// # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap().unwrap();
    /// ```
    pub async fn run_async<O: ModelOutput, F: Future<Output = O>>(
        &self,
        task: impl Into<Task>,
        model: impl FnMut(Request) -> F,
    ) -> Result<Extraction<T>, ExtractError<O::Error>> {
        let mut run = Stepper::new(self, task.into(), true);
        run.drive_async(model).await;
        run.finish()
    }
}
