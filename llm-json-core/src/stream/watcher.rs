//! Follows the parser through the schema, checking each value as it closes.
//!
//! It never changes the parser's tree, so it cannot change the final result. Where it cannot be sure
//! what a value will be read as, it looks away.

use super::event::{Event, Part};
use super::open_string::OpenString;
use super::suspicion::{is_introduced, is_placeholder};
use crate::basics::names::Match;
use crate::basics::path::{push_index, push_key};
use crate::basics::text::{excerpt, is_any_of, quoted};
use crate::options::Mode;
use crate::outcome::{Code, Issue, Layer};
use crate::rules;
use crate::schema::{Form, Model, Object, ROOT, Rest, Rule, Tag, TyId, alternatives, is_keyword};
use crate::shape::{self, NEUTRAL_KEYS, Settings, Slot};
use crate::syntax::Observer;
use crate::tree::{Cursor, Kind, Tree};

/// A container is checked as a whole once for each level above it, so deeper ones wait for the end.
const MAX_CHECKED_DEPTH: usize = 8;

/// What is known between chunks.
#[derive(Default)]
pub(super) struct Watch {
    pub(super) events: Option<Vec<Event>>,
    /// The faults that doom the reply.
    pub(super) verdict: Option<Vec<Issue>>,
    pub(super) string: OpenString,
    frames: Vec<Frame>,
    trust: Trust,
    /// Faults that count once the candidate proves to be an attempt.
    pending: Vec<Issue>,
    has_shown: bool,
    scratch: Tree,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Trust {
    /// It may be prose or an echo of the schema.
    #[default]
    Unproven,
    Attempt,
    /// Its values are shown, but its faults prove nothing.
    Doubtful,
    /// It is an echo of the schema.
    Ignored,
}

/// An open array or object.
struct Frame {
    /// What it is being read as; `None` where that is not known.
    ty: Option<TyId>,
    /// Its last step of the path.
    step: Step,
    children: usize,
    /// The field that comes next in declared order.
    next_field: usize,
    has_known_key: bool,
}

#[derive(Clone, Copy)]
enum Step {
    Root,
    Field(TyId, usize),
    Key(crate::tree::Slice),
    Index(usize),
}

pub(super) struct Watcher<'a> {
    pub(super) model: &'a Model,
    pub(super) settings: Settings,
    pub(super) may_abort: bool,
    pub(super) watch: &'a mut Watch,
}
