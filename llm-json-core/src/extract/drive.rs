//! The drivers for a model that answers all at once.

use super::machine::Step;
use super::run::Run;
use super::{ExtractError, Extraction, Extractor, ModelOutput, Request, Task};
use serde::de::DeserializeOwned;
use std::fmt::Debug;
use tracing::Instrument;

impl<T: DeserializeOwned, E: Debug + 'static> Run<'_, T, E> {
    /// Waits as long as the machine says, and gives the next call to make.
    pub(super) fn next_call(&mut self) -> Option<Request> {
        loop {
            match self.step() {
                Step::Call(request) => return Some(request),
                Step::Wait(pause) => self.extractor.clock.sleep(pause),
                Step::Stop => return None,
            }
        }
    }

    pub(super) async fn next_call_async(&mut self) -> Option<Request> {
        loop {
            match self.step() {
                Step::Call(request) => return Some(request),
                Step::Wait(pause) => self.extractor.clock.sleep_async(pause).await,
                Step::Stop => return None,
            }
        }
    }
}

impl<T: DeserializeOwned> Extractor<T> {
    /// Asks `model` for a value until one passes, making at most [`max_calls`](Self::max_calls).
    ///
    /// # Errors
    ///
    /// If no reply passed and no fallback applies. The error has every attempt.
    pub fn run<O: ModelOutput>(
        &self,
        task: impl Into<Task>,
        mut model: impl FnMut(&Request) -> O,
    ) -> Result<Extraction<T>, ExtractError<O::Error>> {
        let mut run = Run::start(self, task.into());
        while let Some(request) = run.next_call() {
            run.take(run.trace.attempt.in_scope(|| model(&request)).into_reply());
        }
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
        mut model: impl FnMut(Request) -> F,
    ) -> Result<Extraction<T>, ExtractError<O::Error>> {
        let mut run = Run::start(self, task.into());
        while let Some(request) = run.next_call_async().await {
            let span = run.trace.attempt.clone();
            let output = span.in_scope(|| model(request)).instrument(span).await;
            run.take(output.into_reply());
        }
        run.finish()
    }
}
