//! Finds the candidate values in a reply and parses them tolerantly. It reports what it saw, and
//! leaves it to `decode` to judge which is the answer and whether that is whole.
//!
//! ```text
//! reply     = (prose | fence | mark | reasoning | container)*
//! container = "{" (key ":" value)* "}" | "[" value* "]" | "(" value* ")" inside another
//! key       = string | a word
//! value     = container | string | number | literal | text up to a comma, closer or line end
//! string    = "…" | '…' | “…” | `…` | """…""" | \"…\"
//! ```
//!
//! Commas between members may be missing, doubled or trailing, and comments may stand beside them.
//! The colon or one quote of a declared key may be missing. Punctuation may be full-width, braces
//! doubled, and a closer missing or of the wrong kind. Each departure from JSON leaves a mark. A
//! container that breaks these rules is a broken candidate, up to where its brackets balance.
//!
//! The parser is resumable. Each step either sees all the text that it depends on, or changes
//! nothing and waits for more, so the result never depends on how the text was cut into chunks.

mod backslash;
mod bare;
mod closer;
mod comment;
mod escape;
mod framing;
mod key;
mod prose;
mod quotes;
mod reasoning;
mod scan;
mod source;
mod string;
mod tex;
mod value;
mod whole;

pub(crate) use bare::{EVERY_ITEM, is_literal};
pub(crate) use comment::counts_what_is_left_out;
pub(crate) use escape::decode_prefix;
pub(crate) use framing::{Framing, THINKING, framing};
pub(crate) use reasoning::{opening_reasoning, reasoning_len, unopened_reasoning};
pub(crate) use source::is_space;
pub(crate) use whole::{lone_value, scalar, surroundings, unwrapped, value_at};

use crate::base::names::Vocabulary;
use crate::base::outcome::{Code, Mark, RepairKind};
use crate::base::tree::{Cursor, NodeId, Tree};
use source::Source;
use std::cell::Cell;
use std::ops::Range;
use string::OpenString;

/// A step that waits on more than this many bytes is retried only once they have doubled, which
/// keeps the total work linear however small the chunks are.
const EAGER_LOOKAHEAD: usize = 128;

/// An array or object found in a reply.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub(crate) root: NodeId,
    pub(crate) span: Range<usize>,
    /// Its repairs, as indices into the parser's marks.
    pub(crate) marks: Range<usize>,
    pub(crate) ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Closed,
    /// Only closers are missing, so it is whole if the model had finished.
    Unclosed,
    /// It stops in mid-value. The tree holds what was complete.
    CutOff,
    Broken(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub(crate) code: Code,
    pub(crate) at: usize,
    pub(crate) expected: &'static str,
}

/// Something that the parser has let pass, but that only the whole candidate can clear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Caveat {
    /// A string such as `"temp\new"`, which is in doubt should another be written raw.
    EscapesBesideRaw,
    /// A string such as `"$\nu$"`, whose valid escapes may not be meant as such.
    Escapes,
    /// A comment on an object's last line, where it may stand for more members.
    LastComment,
}

/// Why a step did not complete.
#[derive(Clone, Copy, Debug)]
enum Halt {
    NeedMore,
    CutOff,
    /// The fault is in [`Parser::fault`], to keep results in a register.
    Fault,
}

type Scan<T = ()> = Result<T, Halt>;

/// Told of each value as the parser reaches it.
pub(crate) trait Observer {
    /// `repairs` counts the parser's so far, here and below.
    fn opened(&mut self, _container: Cursor<'_>, _repairs: usize) {}
    fn scalar(&mut self, _value: Cursor<'_>, _repairs: usize) {}
    fn closed(&mut self, _container: Cursor<'_>, _repairs: usize) {}
    /// The candidate is over, whether or not its containers were closed.
    fn ended(&mut self) {}
    /// The text from `start` on has turned out to be reasoning.
    fn voided(&mut self, _start: usize) {}
}

impl Observer for () {}

/// The text so far, and what is known about it.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub(crate) text: &'a str,
    pub(crate) keys: &'a Vocabulary,
    /// No more text will come.
    pub(crate) complete: bool,
    /// The model is known to have finished.
    pub(crate) finished: bool,
}

#[derive(Debug, Default)]
enum State {
    #[default]
    Prose,
    /// Inside a reasoning block of this name.
    Reasoning(&'static str),
    Value,
    /// Inside a broken value, this many brackets deep.
    Debris(usize),
}

#[derive(Debug, Default)]
pub(crate) struct Parser {
    pub(crate) tree: Tree,
    pub(crate) marks: Vec<Mark>,
    pub(crate) candidates: Vec<Candidate>,
    /// Each reasoning block. One that is still open ends at `usize::MAX`.
    pub(crate) reasoning: Vec<Range<usize>>,
    /// The backticks of each fence outside those, opening and closing by turns.
    pub(crate) fences: Vec<Range<usize>>,
    /// Where each starts, in order.
    pub(crate) caveats: Vec<(usize, Caveat)>,
    /// Where nesting passed the limit; nothing is read after that.
    pub(crate) too_deep: Option<usize>,
    /// A candidate's root that an observer has checked, part by part, and found to fit as it is.
    pub(crate) fitting_root: Option<NodeId>,
    max_depth: usize,
    /// Take every valid escape at its word, even one that spells a TeX command.
    literal_escapes: bool,
    pos: usize,
    retry_at: usize,
    state: State,
    draft: value::Draft,
    stack: Vec<value::Frame>,
    string: Option<OpenString>,
    fault: Option<Fault>,
}

thread_local! {
    static SPARE: Cell<(Vec<Candidate>, Vec<value::Frame>)> = const { Cell::new((Vec::new(), Vec::new())) };
}

impl Parser {
    #[inline(always)]
    pub(crate) fn new(max_depth: usize, strict: bool) -> Self {
        let (candidates, stack) = SPARE.try_with(Cell::take).unwrap_or_default();
        Self {
            max_depth,
            literal_escapes: strict,
            tree: Tree::recycled(),
            candidates,
            stack,
            ..Self::default()
        }
    }

    /// Leaves its buffers for the thread's next parser.
    #[inline]
    pub(crate) fn recycle(&mut self) {
        let mut candidates = std::mem::take(&mut self.candidates);
        let mut stack = std::mem::take(&mut self.stack);
        if candidates.capacity() <= 16 {
            candidates.clear();
            stack.clear();
            let _ = SPARE.try_with(|spare| spare.set((candidates, stack)));
        }
    }

    /// Reads on as far as `input` allows. Each call's text must extend that of the last.
    #[inline]
    pub(crate) fn feed(&mut self, input: Input<'_>, observer: &mut impl Observer) {
        let len = input.text.len();
        if len < self.retry_at && !input.complete {
            return;
        }
        let source = Source::new(input.text, input.complete);
        let mut run =
            Run { parser: self, source, keys: input.keys, finished: input.finished, observer };
        while run.step() {}
        let pending = len - self.string.as_ref().map_or(self.pos, |string| string.scanned);
        self.retry_at = if pending > EAGER_LOOKAHEAD { len + pending } else { 0 };
    }

    /// Takes `chunk`, which starts at `at`, if it only adds plain text to an open string, as most
    /// chunks of a long one do. There is then no need to [`feed`](Self::feed).
    #[inline]
    pub(crate) fn absorb(&mut self, at: usize, chunk: &str) -> bool {
        self.string.as_mut().is_some_and(|string| string.absorb(at, chunk))
    }

    /// The key of the value being written, if that is in an object.
    pub(crate) fn open_key<'a>(&'a self, text: &'a str) -> &'a str {
        self.tree.text(text, self.draft.key)
    }

    /// The undecoded text so far of the string value being written.
    #[inline]
    pub(crate) fn open_content(&self) -> Option<Range<usize>> {
        self.string.as_ref()?.value_so_far()
    }

    /// The candidate being written, or else the last one.
    pub(crate) fn latest_root(&self) -> Option<NodeId> {
        self.stack.first().map(|frame| frame.node).or(self.candidates.last().map(|last| last.root))
    }

    /// How many arrays and objects are open.
    pub(crate) fn depth(&self) -> usize {
        self.stack.len()
    }

    fn is_in_fence(&self) -> bool {
        self.fences.len() % 2 == 1
    }

    /// Whether a candidate has ended and no other has begun.
    pub(crate) fn is_between_values(&self) -> bool {
        self.stack.is_empty() && !self.candidates.is_empty()
    }
}

/// The parser at work on one input.
struct Run<'a, O> {
    parser: &'a mut Parser,
    source: Source<'a>,
    keys: &'a Vocabulary,
    finished: bool,
    observer: &'a mut O,
}

impl<O: Observer> Run<'_, O> {
    /// Gives whether there is more that can be read now.
    #[inline]
    fn step(&mut self) -> bool {
        let step = match self.parser.state {
            _ if self.parser.too_deep.is_some() => return false,
            State::Value => self.value(),
            _ if self.parser.pos == self.source.text.len() => return false,
            State::Prose => self.prose(),
            State::Reasoning(name) => self.reasoning(name),
            State::Debris(depth) => self.debris(depth),
        };
        match step {
            Ok(()) => {}
            Err(Halt::NeedMore) => return false,
            Err(Halt::CutOff) => self.cut_off(),
            Err(Halt::Fault) => self.break_off(),
        }
        true
    }

    #[inline]
    fn mark(&mut self, kind: RepairKind, span: Range<usize>) {
        let marks = &mut self.parser.marks;
        if marks.capacity() == 0 {
            // One slip seldom comes alone.
            marks.reserve(32);
        }
        marks.push(Mark::new(kind, span));
    }

    #[cold]
    fn fail<T>(&mut self, code: Code, at: usize, expected: &'static str) -> Scan<T> {
        self.parser.fault = Some(Fault { code, at, expected });
        Err(Halt::Fault)
    }

    fn malformed<T>(&mut self, at: usize, expected: &'static str) -> Scan<T> {
        self.fail(Code::Malformed, at, expected)
    }
}
