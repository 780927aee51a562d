//! The drivers for a model that answers in chunks.

use super::builder::Extractor;
use super::error::ExtractError;
use super::exchange::Watch;
use super::extraction::Extraction;
use super::model_output::ModelOutput;
use super::stepper::Stepper;
use crate::conversation::{Request, Task};
use crate::reply::Reply;
use crate::stream::{Event, Snapshot};
use futures_util::future::{Either, select};
use futures_util::{Stream, StreamExt};
use std::fmt::Debug;
use std::ops::ControlFlow;
use std::pin::pin;
use tracing::Instrument;

/// One streamed call.
struct StreamedCall<T, E> {
    watch: Watch<T>,
    /// What the chunks have said. Its text is kept here unless a reader keeps it.
    reply: Reply,
    max_bytes: usize,
    error: Option<E>,
    late: bool,
}

impl<T, E: Debug + 'static> Stepper<T, E> {
    fn open(&self, on_event: &mut impl FnMut(Event, Snapshot<'_>)) -> StreamedCall<T, E> {
        let watch = self.exchange.watch();
        // While parts are asked for, the rest of what was shown still stands.
        if !self.attempts().is_empty() && !matches!(watch, Watch::Part) {
            on_event(Event::Restart, Snapshot::EMPTY);
        }
        let max_bytes = self.extractor.decoder.options.limits.bytes;
        StreamedCall { watch, reply: Reply::default(), max_bytes, error: None, late: false }
    }

    fn close(&mut self, call: StreamedCall<T, E>, on_event: &mut impl FnMut(Event, Snapshot<'_>)) {
        let StreamedCall { watch, mut reply, error, late, .. } = call;
        let was_hidden = matches!(watch, Watch::Part);
        let reader = if let Watch::Value(reader) = watch { Some(*reader) } else { None };
        if let Some(reader) = &reader {
            reader.text().clone_into(&mut reply.text);
        }
        match error {
            Some(error) => self.take_error(reply, error),
            None if late => self.time_out(reply),
            None => self.take_reply(reply, reader),
        }
        if was_hidden {
            self.show_afresh(on_event);
        }
    }

    /// Shows the value that was read as if it had just been streamed.
    fn show_afresh(&self, on_event: &mut impl FnMut(Event, Snapshot<'_>)) {
        let Some(attempt) = self.attempts().last().filter(|_| self.candidate.is_some()) else {
            return;
        };
        on_event(Event::Restart, Snapshot::EMPTY);
        let mut reader = self.extractor.decoder.stream().early_abort(false).with_events();
        if let Some(constraint) = attempt.reply.constraint.filter(|_| attempt.merged.is_none()) {
            reader.set_constraint(constraint);
        }
        let _ = reader.push(attempt.text_read());
        reader.drain_events(on_event);
    }

    fn finish_stream(
        self,
        mut on_event: impl FnMut(Event, Snapshot<'_>),
    ) -> Result<Extraction<T>, ExtractError<E>> {
        let options = self.extractor.decoder.options.clone();
        let source = self.candidate.as_ref().map(|candidate| candidate.salvaged_from);
        let result = self.finish();
        let done = result.as_ref().ok();
        let attempt = done.zip(source).and_then(|(done, salvaged_from)| {
            salvaged_from.map_or(done.attempts.last(), |index| done.attempts.get(index))
        });
        let snapshot = attempt
            .map_or(Snapshot::EMPTY, |attempt| Snapshot::of_answer(&options, attempt.view_read()));
        on_event(Event::Finished(done.map(|done| done.status)), snapshot);
        result
    }
}

impl<T, E> StreamedCall<T, E> {
    fn take(
        &mut self,
        chunk: impl ModelOutput<Error = E>,
        is_late: bool,
        on_event: &mut impl FnMut(Event, Snapshot<'_>),
    ) -> ControlFlow<()> {
        if let Some(text) = chunk.as_text() {
            self.push(text, on_event)?;
        } else {
            let chunk = match chunk.into_reply() {
                Ok(chunk) => chunk,
                Err(error) => {
                    self.error = Some(error);
                    return ControlFlow::Break(());
                }
            };
            if let (Watch::Value(reader), Some(constraint)) = (&mut self.watch, chunk.constraint) {
                reader.set_constraint(constraint);
            }
            let text = self.reply.absorb(chunk);
            self.push(&text, on_event)?;
        }
        if is_late { self.time_out() } else { ControlFlow::Continue(()) }
    }

    fn push(
        &mut self,
        text: &str,
        on_event: &mut impl FnMut(Event, Snapshot<'_>),
    ) -> ControlFlow<()> {
        if let Watch::Value(reader) = &mut self.watch {
            let flow = reader.push(text);
            reader.drain_events(on_event);
            return flow;
        }
        if matches!(self.watch, Watch::Prose) && !text.is_empty() {
            on_event(
                Event::Text { path: "text".to_owned(), delta: text.to_owned() },
                Snapshot::EMPTY,
            );
        }
        self.reply.text.push_str(text);
        if self.reply.text.len() > self.max_bytes {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    /// A model that has finished in time is not late for want of its server's last words.
    fn time_out(&mut self) -> ControlFlow<()> {
        self.late = self.reply.finish.is_none();
        ControlFlow::Break(())
    }
}

impl<T> Extractor<T> {
    /// As [`run`](Self::run), for a model that gives an iterator of chunks.
    ///
    /// A chunk is text, a [`Reply`] that adds a finish reason or usage to its text, or a `Result`
    /// of one; a failure to connect is a first chunk that is an error. The iterator is dropped at
    /// the first fault that no repair can mend, unless [`early_abort`](Self::early_abort) is off.
    ///
    /// # Errors
    ///
    /// If no reply passed and no fallback applies. The error has every attempt.
    ///
    /// ```
    /// use llm_json_core::{Event, Extractor};
    ///
    /// let mut shown = String::new();
    /// let done = Extractor::<Vec<String>>::new().run_stream(
    ///     "Greet the world.",
    ///     |_| [r#"["hel"#, r#"lo"]"#],
    ///     |event, _snapshot| {
    ///         if let Event::Text { delta, .. } = event {
    ///             shown += &delta;
    ///         }
    ///     },
    /// )?;
    /// assert_eq!(done.value, [shown]);
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn run_stream<O: ModelOutput, I: IntoIterator<Item = O>>(
        &self,
        task: impl Into<Task>,
        mut model: impl FnMut(&Request) -> I,
        mut on_event: impl FnMut(Event, Snapshot<'_>),
    ) -> Result<Extraction<T>, ExtractError<O::Error>> {
        let mut run = self.start(task);
        while let Some(request) = run.next_call() {
            let mut call = run.open(&mut on_event);
            let _ = run.machine.trace.attempt.in_scope(|| {
                let mut chunks = model(&request).into_iter();
                chunks.try_for_each(|chunk| call.take(chunk, run.machine.is_late(), &mut on_event))
            });
            run.close(call, &mut on_event);
        }
        run.finish_stream(on_event)
    }

    /// As [`run_stream`](Self::run_stream), for a model that gives an async `Stream` of chunks.
    /// The deadline or a rung's timeout also ends a stream that has stalled.
    ///
    /// # Errors
    ///
    /// If no reply passed and no fallback applies. The error has every attempt.
    pub async fn run_stream_async<O: ModelOutput, S: Stream<Item = O>>(
        &self,
        task: impl Into<Task>,
        mut model: impl FnMut(Request) -> S,
        mut on_event: impl FnMut(Event, Snapshot<'_>),
    ) -> Result<Extraction<T>, ExtractError<O::Error>> {
        let mut run = Stepper::new(self, task.into(), true);
        while let Some(request) = run.next_call_async().await {
            let mut call = run.open(&mut on_event);
            let (span, machine) = (run.machine.trace.attempt.clone(), &run.machine);
            let read = async {
                let mut alarm = pin!(self.time().alarm(request.time_left()));
                let mut chunks = pin!(model(request));
                loop {
                    match select(chunks.next(), &mut alarm).await {
                        Either::Left((Some(chunk), _)) => {
                            call.take(chunk, machine.is_late(), &mut on_event)?;
                        }
                        Either::Left((None, _)) => return ControlFlow::Continue(()),
                        Either::Right(_) => return call.time_out(),
                    }
                }
            };
            let _ = read.instrument(span).await;
            run.close(call, &mut on_event);
        }
        run.finish_stream(on_event)
    }
}
