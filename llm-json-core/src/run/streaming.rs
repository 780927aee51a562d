//! The drivers for a model that answers in chunks.

use super::candidate::Candidate;
use super::error::ExtractError;
use super::extraction::Extraction;
use super::extractor::Extractor;
use super::stepper::{End, Stepper};
use super::trace::{Span, instrument};
use crate::base::options::Mode;
use crate::base::outcome::{Repair, RepairKind};
use crate::base::reply::{Reply, Thinking, View, Viewable};
use crate::model::ModelOutput;
use crate::model::conversation::{Request, Task};
use crate::model::record::Outcome;
use crate::read::decode::Options;
use crate::read::stream::{Event, Snapshot, StreamReader};
use crate::run::exchange::{Follower, Watch};
use crate::run::pace::{Clock, unless};
use futures_util::{Stream, StreamExt};
use std::fmt::Debug;
use std::ops::ControlFlow;
use std::pin::pin;
use std::time::Duration;

type OnEvent<'a> = &'a mut dyn FnMut(Event, Snapshot<'_>);

/// One streamed call.
struct StreamedCall<T, E> {
    watch: Watch<T>,
    /// What the chunks have said. Its text is kept here unless a reader keeps it.
    reply: Reply,
    max_bytes: usize,
    clock: Clock,
    /// When its time is up.
    due: Option<Duration>,
    end: End<E>,
}

/// What the caller has been shown.
struct Screen<T> {
    /// The last attempt that was shown as it came, if any was.
    attempt: Option<usize>,
    follower: Option<Box<dyn Follower<T>>>,
}

impl<T, E: Debug + 'static> Stepper<T, E> {
    fn open(
        &self,
        request: &Request,
        screen: &Screen<T>,
        on_event: OnEvent<'_>,
    ) -> StreamedCall<T, E> {
        let is_own = self.answer_loop.retries.call() == Some(request.serial);
        let mut watch = if is_own { self.answer_loop.exchange.watch() } else { Watch::Part };
        if request.asks_for_explanation()
            && let Watch::Value(reader) = &mut watch
        {
            reader.set_thinking(Thinking::Explained);
        }
        // While parts are asked for, the rest of what was shown still stands.
        if screen.attempt.is_some() && !matches!(watch, Watch::Part) {
            on_event(Event::Restart, Snapshot::EMPTY);
        }
        let max_bytes = self.extractor.decoder.options.limits.bytes;
        StreamedCall::new(watch, request, max_bytes, self.extractor.time())
    }

    fn close(&mut self, request: &Request, call: StreamedCall<T, E>, screen: &mut Screen<T>) {
        let StreamedCall { watch, mut reply, end, .. } = call;
        let attempt = Some(self.attempts().len());
        match watch {
            Watch::Value(reader) => {
                screen.attempt = attempt;
                reader.text().clone_into(&mut reply.text);
                return self.end_streamed_call(request.serial, reply, end, *reader);
            }
            Watch::Turn(follower) => *screen = Screen { attempt, follower: Some(follower) },
            Watch::Part => {}
        }
        self.end_call(request.serial, reply, end);
    }

    /// Ends a call of the run's own loop, whose reply `reader` has read already.
    fn end_streamed_call(
        &mut self,
        serial: usize,
        reply: Reply,
        end: End<E>,
        reader: StreamReader<T>,
    ) {
        let Some(ending) = self.ending(serial, end) else { return };
        let Self { answer_loop, state, .. } = self;
        let Some(attempt) = answer_loop.retries.end_call(state, reply, ending) else { return };
        let if_rejected = if reader.is_aborted() { Outcome::Aborted } else { Outcome::Rejected };
        answer_loop.read_with(state, attempt, if_rejected, |exchange, reply| {
            exchange.read_streamed(reply, attempt, reader)
        });
    }

    fn finish_stream(
        mut self,
        screen: Screen<T>,
        on_event: OnEvent<'_>,
    ) -> Result<Extraction<T>, ExtractError<E>> {
        let options = self.extractor.decoder.options.clone();
        let mut place = None;
        if let Some((value, candidate)) = &mut self.answer_loop.candidate {
            let Candidate { attempt, gathered, repairs, is_salvaged, .. } = candidate;
            let read = attempt.map(|index| &self.state.attempts[index]);
            let is_lossy = *is_salvaged || repairs.iter().any(Repair::is_lossy);
            // A stream finds the answer after an explanation only under its exact key.
            let respells_wrapper = |repair: &Repair| {
                repair.kind() == RepairKind::KeySpelling && repair.path().is_none_or(str::is_empty)
            };
            let was_shown = screen.attempt == *attempt
                && !is_lossy
                && !repairs.iter().any(respells_wrapper)
                && read.is_some_and(|read| read.merged.is_none() && !read.lacks_explanation());
            let mut follower = screen.follower;
            if screen.attempt.is_none()
                && let Watch::Turn(fresh) = self.answer_loop.exchange.watch()
            {
                follower = Some(fresh);
            }
            match follower {
                Some(mut follower) => follower.settle(value, on_event),
                None if was_shown => {}
                None => {
                    let text =
                        gathered.as_ref().map(Viewable::view).or(read.map(|read| read.view_read()));
                    if screen.attempt.is_some() {
                        on_event(Event::Restart, Snapshot::EMPTY);
                    }
                    show_afresh(&options, text, is_lossy, on_event);
                }
            }
            place = Some((*attempt, gathered.take()));
        }
        let result = self.finish();
        let done = result.as_ref().ok();
        let text = done.zip(place.as_ref()).and_then(|(done, (attempt, gathered))| {
            gathered
                .as_ref()
                .map(Viewable::view)
                .or_else(|| Some(done.attempts.get((*attempt)?)?.view_read()))
        });
        let snapshot = text.map_or(Snapshot::EMPTY, |text| Snapshot::of_answer(&options, text));
        on_event(Event::Finished(done.map(|done| done.status)), snapshot);
        result
    }
}

/// Shows the value that was read in `text` as if it had just been streamed.
fn show_afresh(options: &Options, text: Option<View<'_>>, is_lossy: bool, on_event: OnEvent<'_>) {
    let mode = if is_lossy { Mode::Salvage } else { Mode::Safe };
    let lenient = Options { mode, takes_queries: true, ..options.clone() };
    let Some(json) =
        text.and_then(|text| Some(lenient.answer(text, None).ok()?.value(text.text).to_json()))
    else {
        return;
    };
    let decoder = crate::read::decode::Decoder::<()>::with_options(options.rereading());
    let mut reader = decoder.stream().early_abort(false).with_events();
    let _ = reader.push(&json);
    reader.drain_events(&mut |event, snapshot: Snapshot<'_>| on_event(event, snapshot));
}

impl<T, E> StreamedCall<T, E> {
    fn new(watch: Watch<T>, request: &Request, max_bytes: usize, clock: &Clock) -> Self {
        let due = request.time_left().map(|left| clock.now().saturating_add(left));
        Self {
            watch,
            reply: Reply::default(),
            max_bytes,
            clock: clock.clone(),
            due,
            end: End::Whole,
        }
    }

    #[inline(always)]
    fn take(
        &mut self,
        chunk: impl ModelOutput<Error = E>,
        on_event: &mut impl FnMut(Event, Snapshot<'_>),
    ) -> ControlFlow<()> {
        let flow = match (chunk.as_text(), &mut self.watch) {
            (Some(text), Watch::Value(reader)) => {
                let flow = reader.push(text);
                reader.drain_events(on_event);
                flow
            }
            _ => match chunk.into_reply() {
                Ok(chunk) => self.join(chunk, on_event),
                Err(error) => return self.stop(End::Error(error)),
            },
        };
        match flow {
            ControlFlow::Break(()) => self.stop(End::Dropped),
            _ if self.due.is_some_and(|due| self.clock.now() >= due) => self.time_out(),
            _ => flow,
        }
    }

    fn join(
        &mut self,
        chunk: Reply,
        on_event: &mut impl FnMut(Event, Snapshot<'_>),
    ) -> ControlFlow<()> {
        match &mut self.watch {
            Watch::Value(reader) => {
                if let Some(constraint) = chunk.constraint {
                    reader.set_constraint(constraint);
                }
                if let Some(thinking) = chunk.thinking {
                    reader.set_thinking(thinking);
                }
                let text = self.reply.join(chunk, reader.text().len());
                let flow = reader.push(&text);
                reader.drain_events(on_event);
                return flow;
            }
            Watch::Turn(follower) => follower.follow(&chunk, on_event),
            Watch::Part => {}
        }
        let text = self.reply.join(chunk, self.reply.text.len());
        self.reply.text.push_str(&text);
        if self.reply.text.len() > self.max_bytes {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn stop(&mut self, end: End<E>) -> ControlFlow<()> {
        self.end = end;
        ControlFlow::Break(())
    }

    /// A model that has finished in time is not late for want of its server's last words.
    fn time_out(&mut self) -> ControlFlow<()> {
        self.stop(if self.reply.finish.is_none() { End::Late } else { End::Whole })
    }

    async fn read<O: ModelOutput<Error = E>>(
        &mut self,
        chunks: impl Stream<Item = O>,
        on_event: &mut impl FnMut(Event, Snapshot<'_>),
    ) -> ControlFlow<()> {
        let clock = self.clock.clone();
        let time_left = self.due.map(|due| due.saturating_sub(clock.now()));
        let mut alarm = pin!(clock.alarm(time_left));
        let mut chunks = pin!(chunks);
        loop {
            match unless(&mut alarm, chunks.next()).await {
                Some(Some(chunk)) => self.take(chunk, on_event)?,
                Some(None) => return ControlFlow::Continue(()),
                None => return self.time_out(),
            }
        }
    }
}

impl<T> Extractor<T> {
    /// As [`run`](Self::run), for a model that gives an iterator of chunks. A chunk is text, a
    /// [`Reply`] that adds a finish reason or usage, or a `Result` of either.
    ///
    /// An error fails the attempt, which keeps the text so far; give a failure to connect as the
    /// first chunk. A stream that stops inside its value with no finish reason is rejected as cut
    /// off, in salvage mode too. The deadline ends an endless stream. After an [early
    /// abort](StreamReader::early_abort), the attempt's outcome is `Aborted`, and the repair prompt
    /// includes the task.
    ///
    /// ```
    /// use llm_json_core::streaming::Event;
    /// use llm_json_core::Extractor;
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
        let mut screen = Screen { attempt: None, follower: None };
        while let Some((request, span)) = run.next_call() {
            let mut call = run.open(&request, &screen, &mut on_event);
            span.in_scope(|| {
                for chunk in model(&request) {
                    if call.take(chunk, &mut on_event).is_break() {
                        break;
                    }
                }
            });
            #[cfg(feature = "tracing")]
            drop(span); // It must close with its attempt, before the run's own span does.
            run.close(&request, call, &mut screen);
        }
        run.finish_stream(screen, &mut on_event)
    }

    /// As [`run_stream`](Self::run_stream), for a model that gives an async `Stream` of chunks. The
    /// deadline or a rung's timeout also ends a stream that has stalled.
    pub async fn run_stream_async<O: ModelOutput, S: Stream<Item = O>>(
        &self,
        task: impl Into<Task>,
        mut model: impl FnMut(Request) -> S,
        mut on_event: impl FnMut(Event, Snapshot<'_>),
    ) -> Result<Extraction<T>, ExtractError<O::Error>> {
        let mut run = Stepper::new(self, task.into(), true);
        let mut screen = Screen { attempt: None, follower: None };
        let max_bytes = self.decoder.options.limits.bytes;
        let clock = self.time();
        loop {
            // Nothing is shown of a piece or an opinion, so those can be read side by side.
            let subtask = |request: Request, span: Span| {
                let mut call = StreamedCall::<(), _>::new(Watch::Part, &request, max_bytes, clock);
                let chunks = span.in_scope(|| model(request));
                async move {
                    let _ = instrument(call.read(chunks, &mut ignore), span).await;
                    (call.reply, call.end)
                }
            };
            let Some((request, span)) = run.call_async(true, subtask).await else { break };
            let mut call = run.open(&request, &screen, &mut on_event);
            let chunks = span.in_scope(|| model(request.clone()));
            let _ = instrument(call.read(chunks, &mut on_event), span).await;
            run.close(&request, call, &mut screen);
        }
        run.finish_stream(screen, &mut on_event)
    }
}

fn ignore(_: Event, _: Snapshot<'_>) {}
