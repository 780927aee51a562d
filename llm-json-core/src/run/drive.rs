//! The drivers for a model that answers all at once.

use super::answer_loop::Halt;
use super::error::ExtractError;
use super::extraction::Extraction;
use super::extractor::Extractor;
use super::pace::unless;
use super::stepper::{End, Stepper, ended};
use super::trace::{Span, instrument};
use crate::base::reply::Reply;
use crate::model::ModelOutput;
use crate::model::conversation::{Request, Task};
use crate::model::record::{ErrorKind, ModelError};
use std::fmt::Debug;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;

/// How many calls of one run the async drivers make at a time.
const WIDTH: usize = 8;

impl<T, E: Debug + 'static> Stepper<T, E> {
    /// Waits as long as it is told to, until calls are under way or the run is done.
    fn settle(&mut self, width: usize) {
        loop {
            match self.advance(width) {
                Halt::Wait(pause) if pause.is_zero() || self.state.calls.is_empty() => {
                    self.state.keep_wait(pause);
                    self.state.config.clock.sleep(pause);
                }
                Halt::Check => {}
                _ => return,
            }
        }
    }

    /// The next call to make, with its span.
    pub(super) fn next_call(&mut self) -> Option<(Request, Span)> {
        self.settle(1);
        self.state.calls.values().next().map(|call| (call.request.clone(), call.span.clone()))
    }

    /// Every call that could be made now, pieces and opinions side by side. With none, the run is done.
    #[cfg(feature = "wire")]
    pub(crate) fn due(&mut self) -> Vec<Request> {
        for is_replaying in [true, false] {
            self.state.is_replaying = is_replaying;
            self.settle(usize::MAX);
        }
        self.state.calls.values().map(|call| call.request.clone()).collect()
    }

    /// The same, for a run that may have async checks.
    #[cfg(feature = "wire")]
    pub(crate) async fn due_async(&mut self) -> Vec<Request> {
        self.state.is_replaying = true;
        loop {
            match self.advance(usize::MAX) {
                Halt::Wait(pause) if pause.is_zero() || self.state.calls.is_empty() => {
                    self.state.keep_wait(pause);
                    self.state.config.clock.sleep_async(pause).await;
                }
                Halt::Check => self.await_checks().await,
                _ if self.state.is_replaying => self.state.is_replaying = false,
                _ => return self.state.calls.values().map(|call| call.request.clone()).collect(),
            }
        }
    }

    /// Takes the result of one of the calls that are [due](Self::due_async).
    pub(crate) fn take_for(&mut self, request: &Request, output: impl ModelOutput<Error = E>) {
        let (reply, end) = ended(output);
        self.end_call(request.serial, reply, end);
    }

    async fn await_checks(&mut self) {
        let clock = self.state.config.clock.clone();
        for index in 0..self.extractor.checks.awaited.len() {
            let alarm = clock.alarm(self.state.until_deadline());
            // No reference to the value may be held over an await, or `T` would have to be `Sync`.
            let pending = match &self.answer_loop.candidate {
                Some((value, _)) => self.extractor.checks.awaited[index](value, &self.state.task),
                None => return,
            };
            match unless(alarm, pending).await {
                Some(finding) => self.take_finding(finding),
                None => self.leave_unchecked(
                    ErrorKind::Deadline,
                    ModelError::permanent("it passed during a check"),
                ),
            }
        }
    }

    /// Makes calls with `call`, side by side, until the run is done. If it `yields_its_own`, it stops
    /// at each call that is no subtask's, and gives that.
    pub(super) async fn call_async<F: Future<Output = (Reply, End<E>)>>(
        &mut self,
        yields_its_own: bool,
        mut call: impl FnMut(Request, Span) -> F,
    ) -> Option<(Request, Span)> {
        let clock = self.state.config.clock.clone();
        let mut unbegun = 0;
        let mut under_way: Vec<(usize, Pin<Box<F>>)> = Vec::new();
        loop {
            let halt = self.advance(WIDTH);
            for (&serial, due) in self.state.calls.range(unbegun..) {
                let request = due.request.clone();
                let span = due.span.clone();
                if yields_its_own && self.answer_loop.retries.call() == Some(serial) {
                    return Some((request, span));
                }
                under_way.push((serial, Box::pin(call(request, span))));
                unbegun = serial + 1;
            }
            let pause = match halt {
                Halt::Check => {
                    self.await_checks().await;
                    continue;
                }
                Halt::Wait(pause) => Some(pause),
                Halt::Busy if !under_way.is_empty() => None,
                Halt::Busy | Halt::Done => return None,
            };
            let first_to_end = poll_fn(|context| {
                for (place, (_, call)) in under_way.iter_mut().enumerate() {
                    if let Poll::Ready(ended) = call.as_mut().poll(context) {
                        return Poll::Ready((place, ended));
                    }
                }
                Poll::Pending
            });
            match unless(clock.sleep_if(pause), first_to_end).await {
                Some((place, (reply, end))) => {
                    let (serial, _) = under_way.remove(place);
                    self.end_call(serial, reply, end);
                }
                None => self.state.keep_wait(pause.unwrap_or(Duration::ZERO)),
            }
        }
    }

    pub(crate) fn drive<O: ModelOutput<Error = E>>(
        &mut self,
        mut model: impl FnMut(&Request) -> O,
    ) {
        while let Some((request, span)) = self.next_call() {
            let output = span.in_scope(|| model(&request));
            #[cfg(feature = "tracing")]
            drop(span); // It must close with its attempt, before the run's own span does.
            self.take_for(&request, output);
        }
    }

    pub(crate) async fn drive_async<O: ModelOutput<Error = E>, F: Future<Output = O>>(
        &mut self,
        mut model: impl FnMut(Request) -> F,
    ) {
        let clock = &self.state.config.clock.clone();
        let call = move |request: Request, span: Span| {
            let time_left = request.time_left;
            let call = instrument(span.in_scope(|| model(request)), span);
            async move {
                match unless(clock.alarm(time_left), call).await {
                    Some(output) => ended(output),
                    None => (Reply::default(), End::Late),
                }
            }
        };
        self.call_async(false, call).await;
    }
}

/// # Running
impl<T> Extractor<T> {
    /// Asks `model` for a value until one passes, making at most [`max_calls`](Self::max_calls).
    ///
    /// The model returns text, a [`Reply`](crate::Reply), or a `Result` of either. Return a `Reply` where you can: its
    /// finish reason shows a cut-off, and its usage replaces an estimate.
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
    /// Up to eight pieces or second opinions are asked for at a time.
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
