//! The reader that chunks are pushed into.

use super::event::Event;
use super::snapshot::Snapshot;
use super::watcher::{Watch, Watcher};
use crate::base::outcome::{Code, Issue, Parsed, Rejection};
use crate::base::reply::{Constraint, Finish, Reply, Thinking, Viewable};
use crate::base::syntax::{Input, Parser};
use crate::base::tree::Cursor;
use crate::read::decode::{self, Decoder};
use crate::read::shape::Settings;
use serde::de::DeserializeOwned;
use std::fmt;
use std::ops::ControlFlow;

/// This much whitespace in a row is a model stuck in a loop.
const RUNAWAY_BYTES: usize = 4096;

/// Reads one reply from chunks that you push, in linear time. A chunk may end anywhere. `push`
/// breaks on an [early abort](Self::early_abort), and [`finish`](Self::finish) always gives the
/// result.
///
/// ```
/// use llm_json_core::LlmOutput;
///
/// let mut reader = Vec::<u8>::decoder().stream();
/// for chunk in ["[1, 2", "0, 3", "00, 4", "]"] {
///     if reader.push(chunk).is_break() {
///         break;
///     }
/// }
/// assert_eq!(reader.text(), "[1, 20, 300, 4");
/// assert_eq!(reader.finish(None).unwrap_err().issues()[0].path(), "[2]");
/// ```
#[must_use]
pub struct StreamReader<T> {
    decoder: Decoder<T>,
    state: State,
}

/// All of a reader that does not depend on its type.
struct State {
    reply: Reply,
    /// The start of a character whose other bytes are to come.
    undecoded: Vec<u8>,
    parser: Parser,
    watch: Watch,
    settings: Settings,
    early_abort: bool,
    /// Where the text ends, but for any whitespace.
    content_end: usize,
    stop: Option<Stop>,
}

/// Why no more is read.
enum Stop {
    Fatal(Vec<Issue>),
    Runaway,
    TooLarge,
}

impl<T> Decoder<T> {
    /// A reader for one reply that arrives in chunks.
    pub fn stream(&self) -> StreamReader<T> {
        let state = State {
            // Room for a short reply, which saves growing to it from nothing.
            reply: Reply::new(String::with_capacity(512)),
            undecoded: Vec::new(),
            parser: self.options.parser(),
            watch: Watch::default(),
            settings: self.options.settings("".view()),
            early_abort: true,
            content_end: 0,
            stop: None,
        };
        StreamReader { decoder: self.clone(), state }
    }
}

impl<T> StreamReader<T> {
    /// Sets whether to stop at a fault that no repair can mend: a bad choice, a broken range, a
    /// string or list past its maximum, a forbidden key, or 4 KiB of whitespace. It is on by
    /// default.
    ///
    /// Prose, reasoning blocks, an echoed schema and queries never cause an abort, nor does a reply
    /// with one answer that would be accepted whole. Salvage mode and lenient schemas do not abort
    /// on a fault. With abort off, any chunking gives exactly the result of reading the whole text.
    pub fn early_abort(mut self, on: bool) -> Self {
        self.state.early_abort = on;
        self
    }

    /// Says how the server constrains the text, as [`Reply::with_constraint`] does.
    pub fn constraint(mut self, constraint: Constraint) -> Self {
        self.set_constraint(constraint);
        self
    }

    pub(crate) fn set_constraint(&mut self, constraint: Constraint) {
        if self.state.reply.constraint != Some(constraint) {
            self.state.reply.constraint = Some(constraint);
            self.state.settings = self.decoder.options.settings(self.state.reply.view());
        }
    }

    pub(crate) fn set_thinking(&mut self, thinking: Thinking) {
        self.state.reply.thinking = Some(thinking);
        self.state.settings = self.decoder.options.settings(self.state.reply.view());
    }

    /// Reads a chunk of text.
    #[inline]
    pub fn push(&mut self, chunk: &str) -> ControlFlow<()> {
        if !self.state.undecoded.is_empty() {
            return self.push_bytes(chunk.as_bytes());
        }
        self.state.push(&self.decoder.options, chunk)
    }

    /// Reads a chunk of UTF-8, which may end inside a character. Invalid UTF-8 is a rejection.
    pub fn push_bytes(&mut self, chunk: &[u8]) -> ControlFlow<()> {
        self.state.push_bytes(&self.decoder.options, chunk)
    }

    /// Makes the reader collect [`Event`]s, for [`take_events`](Self::take_events).
    pub fn with_events(mut self) -> Self {
        self.state.watch.events = Some(Vec::new());
        self
    }

    /// The events since the last call. There are none unless [`with_events`](Self::with_events)
    /// asked for them.
    ///
    /// ```
    /// use llm_json_core::streaming::Event;
    /// use llm_json_core::LlmOutput;
    ///
    /// let mut reader = Vec::<u8>::decoder().stream().with_events();
    /// let _ = reader.push("[7, 8, ");
    /// let items = reader.take_events().into_iter().filter_map(|event| match event {
    ///     Event::Item(item) => item.parse::<u8>(),
    ///     _ => None,
    /// });
    /// assert_eq!(items.collect::<Vec<_>>(), [7, 8]);
    /// ```
    pub fn take_events(&mut self) -> Vec<Event> {
        self.state.watch.events.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Hands over the events since the last call, and keeps their buffer.
    #[inline]
    pub(crate) fn drain_events(&mut self, on_event: &mut impl FnMut(Event, Snapshot<'_>)) {
        let State { watch, parser, reply, .. } = &mut self.state;
        let Some(events) = watch.events.as_mut().filter(|events| !events.is_empty()) else {
            return;
        };
        for event in events.drain(..) {
            on_event(event, Snapshot::new(&self.decoder.options, reply, parser));
        }
    }

    /// The value so far.
    pub fn snapshot(&self) -> Snapshot<'_> {
        Snapshot::new(&self.decoder.options, &self.state.reply, &self.state.parser)
    }

    /// The text so far.
    pub fn text(&self) -> &str {
        &self.state.reply.text
    }

    /// Whether the reader has stopped before the reply's end.
    pub fn is_aborted(&self) -> bool {
        self.state.stop.is_some()
    }
}

impl<T: DeserializeOwned> StreamReader<T> {
    /// Checks the whole value. `finish` is why the model stopped, if the server said. In salvage
    /// mode, a value that was cut off is salvaged.
    ///
    /// # Errors
    ///
    /// If the reader aborted, or the text has no one reading that passes all three layers.
    pub fn finish(self, finish: Option<Finish>) -> Result<Parsed<T>, Rejection> {
        self.finish_with(finish, |_| {})
    }

    pub(crate) fn finish_with(
        self,
        finish: Option<Finish>,
        inspect: impl FnOnce(Cursor<'_>),
    ) -> Result<Parsed<T>, Rejection> {
        let State { mut reply, undecoded, mut parser, watch, stop, .. } = self.state;
        parser.fitting_root = watch.fitting_root;
        reply.finish = finish;
        let rejection = |issues: Vec<Issue>| Rejection::new(issues, 0, &reply.text);
        let is_whole = parser.is_between_values();
        let read = || self.decoder.decode_with(reply.view(), Some(parser), inspect);
        match stop {
            None if undecoded.is_empty() => read(),
            None => Err(rejection(vec![decode::cut_off(reply.text.len(), finish)])),
            // The last chunk may have held the rest of the value, and with it more issues.
            Some(Stop::Fatal(issues)) if is_whole => {
                Err(read().err().unwrap_or_else(|| rejection(issues)))
            }
            Some(Stop::Fatal(issues)) => Err(rejection(issues)),
            Some(Stop::TooLarge) => {
                Err(decode::too_large(&reply.text, self.decoder.options.limits))
            }
            // The answer may have been whole before the whitespace began.
            Some(Stop::Runaway) => read().map_err(|_| {
                let issue =
                    Issue::mismatch(Code::Runaway, "a complete JSON value", "endless whitespace");
                Rejection::new(vec![issue], 0, reply.text.trim_end())
            }),
        }
    }
}

impl State {
    fn push_bytes(&mut self, options: &decode::Options, chunk: &[u8]) -> ControlFlow<()> {
        let mut bytes = std::mem::take(&mut self.undecoded);
        bytes.extend_from_slice(chunk);
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let flow = self.push(options, valid);
        bytes.drain(..valid.len());
        flow?;
        if str::from_utf8(&bytes).is_err_and(|error| error.error_len().is_some()) {
            let at = self.reply.text.len();
            let issue = Issue::mismatch(Code::Malformed, "UTF-8 text", "bytes that are not")
                .at(String::new(), at..at);
            return self.stop(Stop::Fatal(vec![issue]));
        }
        self.undecoded = bytes;
        ControlFlow::Continue(())
    }

    fn push(&mut self, options: &decode::Options, chunk: &str) -> ControlFlow<()> {
        if self.stop.is_some() {
            return ControlFlow::Break(());
        }
        let at = self.reply.text.len();
        self.reply.text.push_str(chunk);
        if self.reply.text.len() > options.limits.bytes {
            return self.stop(Stop::TooLarge);
        }
        if let Some(last) = chunk.bytes().rposition(|byte| !byte.is_ascii_whitespace()) {
            self.content_end = at + last + 1;
        }
        let is_absorbed = self.parser.absorb(at, chunk);
        self.read_on(options, is_absorbed);
        if self.watch.has_fatal_faults() || self.parser.too_deep.is_some() || self.has_run_away() {
            return self.consider_stopping(options);
        }
        ControlFlow::Continue(())
    }

    #[inline(always)]
    fn read_on(&mut self, options: &decode::Options, is_absorbed: bool) {
        if is_absorbed && self.watch.followed_string(&self.parser).is_none() {
            return;
        }
        let text = self.reply.text.as_str();
        let graph = options.graph();
        let input = Input { text, keys: &graph.keys, complete: false, finished: false };
        if !self.early_abort && self.watch.events.is_none() {
            self.watch.leave_candidate();
            return self.parser.feed(input, &mut ());
        }
        let Self { settings, watch, .. } = self;
        let mut watcher =
            Watcher { options, graph, settings, early_abort: self.early_abort, watch };
        if !is_absorbed {
            self.parser.feed(input, &mut watcher);
        }
        if let Some(content) = watcher.watch.followed_string(&self.parser) {
            watcher.follow_string(&self.parser, text, content);
        }
    }

    fn has_run_away(&self) -> bool {
        self.reply.text.len() - self.content_end >= RUNAWAY_BYTES
    }

    #[cold]
    fn consider_stopping(&mut self, options: &decode::Options) -> ControlFlow<()> {
        if !self.early_abort {
            return ControlFlow::Continue(());
        }
        if self.watch.has_fatal_faults() {
            let issues = std::mem::take(&mut self.watch.faults);
            return self.stop(Stop::Fatal(issues));
        }
        // The brackets in a reply that is one string are only text.
        if let Some(at) = self.parser.too_deep
            && !self.reply.text.trim_start().starts_with('"')
        {
            return self.stop(Stop::Fatal(vec![decode::too_deep(at, options.limits.depth)]));
        }
        if self.has_run_away() {
            return self.stop(Stop::Runaway);
        }
        ControlFlow::Continue(())
    }

    #[cold]
    fn stop(&mut self, stop: Stop) -> ControlFlow<()> {
        self.stop = Some(stop);
        ControlFlow::Break(())
    }
}

impl<T> fmt::Debug for StreamReader<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamReader")
            .field("decoder", &self.decoder)
            .field("bytes_read", &self.text().len())
            .field("aborted", &self.is_aborted())
            .finish_non_exhaustive()
    }
}
