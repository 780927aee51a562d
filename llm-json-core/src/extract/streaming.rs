//! The drivers for a model that answers in chunks.

use super::machine::Verdict;
use super::run::Run;
use super::{ExtractError, Extraction, Extractor, ModelOutput, Request, Task};
use crate::options::Mode;
use crate::outcome::RepairKind;
use crate::reply::Reply;
use crate::stream::{Event, Snapshot, StreamReader};
use futures_util::future::{Either, select};
use futures_util::{Stream, StreamExt};
use serde::de::DeserializeOwned;
use std::fmt::Debug;
use std::ops::ControlFlow;
use std::pin::pin;
use std::time::Duration;
use tracing::Instrument;

/// One streamed call.
struct Call<T, E> {
    reader: StreamReader<T>,
    /// What the chunks have said, apart from their text.
    facts: Reply,
    error: Option<E>,
    late: bool,
}

impl<T: DeserializeOwned, E: Debug + 'static> Run<'_, T, E> {
    fn open(&self, on_event: &mut impl FnMut(Event, Snapshot<'_>)) -> Call<T, E> {
        if !self.machine.attempts.is_empty() {
            on_event(Event::Restart, Snapshot::EMPTY);
        }
        let reader = self.extractor.decoder.stream().early_abort(self.extractor.early_abort);
        Call { reader: reader.with_events(), facts: Reply::default(), error: None, late: false }
    }

    fn close(&mut self, Call { reader, facts, error, late }: Call<T, E>) {
        let reply = Reply { text: reader.text().to_owned(), ..facts };
        if let Some(error) = error {
            return self.take_error(reply, error);
        }
        if late {
            return self.record(reply, Verdict::Late);
        }
        let aborted = reader.is_aborted();
        let mut read = reader.finish_with(reply.finish, self.keep_answer());
        // A stream that just stops has lost its end in transit, which salvage must not paper over.
        let was_closed = read.as_ref().is_ok_and(|parsed| {
            parsed.repairs.iter().any(|repair| repair.kind() == RepairKind::ClosedCutOff)
        });
        if was_closed && reply.finish.is_none() {
            read = self.extractor.decoder.clone().mode(Mode::Safe).decode(&reply);
        }
        self.take_reading(reply, read, aborted);
    }

    fn finish_stream(
        self,
        mut on_event: impl FnMut(Event, Snapshot<'_>),
    ) -> Result<Extraction<T>, ExtractError<E>> {
        let result = self.finish();
        on_event(Event::Finished(result.as_ref().ok().map(|done| done.status)), Snapshot::EMPTY);
        result
    }
}

impl<T, E> Call<T, E> {
    fn take(
        &mut self,
        chunk: Result<Reply, E>,
        time_left: Option<Duration>,
        on_event: &mut impl FnMut(Event, Snapshot<'_>),
    ) -> ControlFlow<()> {
        let Reply { text, finish, usage, constraint } = match chunk {
            Ok(chunk) => chunk,
            Err(error) => {
                self.error = Some(error);
                return ControlFlow::Break(());
            }
        };
        let facts = &mut self.facts;
        (facts.finish, facts.usage) = (finish.or(facts.finish), usage.or(facts.usage));
        if let Some(constraint) = constraint {
            facts.constraint = Some(constraint);
            self.reader.set_constraint(constraint);
        }
        let flow = self.reader.push(&text);
        for event in self.reader.take_events() {
            on_event(event, self.reader.snapshot());
        }
        flow?;
        if time_left == Some(Duration::ZERO) { self.time_out() } else { ControlFlow::Continue(()) }
    }

    /// A model that has finished in time is not late for want of its server's last words.
    fn time_out(&mut self) -> ControlFlow<()> {
        self.late = self.facts.finish.is_none();
        ControlFlow::Break(())
    }
}

impl<T: DeserializeOwned> Extractor<T> {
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
        let mut run = Run::start(self, task.into());
        while let Some(request) = run.next_call() {
            let mut call = run.open(&mut on_event);
            let _ = run.trace.attempt.in_scope(|| {
                model(&request).into_iter().try_for_each(|chunk| {
                    let time_left = run.machine.time_left(self.clock.now());
                    call.take(chunk.into_reply(), time_left, &mut on_event)
                })
            });
            run.close(call);
        }
        run.finish_stream(on_event)
    }

    /// As [`run_stream`](Self::run_stream), for a model that gives an async `Stream` of chunks.
    /// The deadline also ends a stream that has stalled.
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
        let mut run = Run::start(self, task.into());
        while let Some(request) = run.next_call_async().await {
            let mut call = run.open(&mut on_event);
            let (span, machine) = (run.trace.attempt.clone(), &run.machine);
            let read = async {
                let mut alarm = pin!(self.clock.alarm(request.time_left()));
                let mut chunks = pin!(model(request));
                loop {
                    match select(chunks.next(), &mut alarm).await {
                        Either::Left((Some(chunk), _)) => {
                            let time_left = machine.time_left(self.clock.now());
                            call.take(chunk.into_reply(), time_left, &mut on_event)?;
                        }
                        Either::Left((None, _)) => return ControlFlow::Continue(()),
                        Either::Right(_) => return call.time_out(),
                    }
                }
            };
            let _ = read.instrument(span).await;
            run.close(call);
        }
        run.finish_stream(on_event)
    }
}
