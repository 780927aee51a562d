//! An answer that was rejected, as far as it can be read.

use crate::answer::{Kind, Node};
use crate::decode::Options;
use crate::outcome::{Code, Issue, Layer, Rejection, Repair};
use crate::reply::View;
use crate::schema::ROOT;

/// How much of the answer a rejected reply holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// All of it, so that mending its issues is all that is left to do.
    Whole,
    /// Its start, in which so many values are unfinished: the root, its last child, and so on.
    Start(usize),
    /// Its text is damaged, so a value may not stand where it was meant to.
    Doubtful,
}

#[derive(Clone)]
pub(crate) struct Rejected {
    pub(crate) root: Node,
    pub(crate) issues: Vec<Issue>,
    pub(super) extent: Extent,
    /// The local repairs that reading it took.
    pub(crate) repairs: Vec<Repair>,
}

impl Rejected {
    /// The answer in the reply to `attempt`, with the issues that reading finds, unless the reply
    /// has none or several.
    pub(crate) fn in_reply(options: &Options, reply: View<'_>, attempt: usize) -> Option<Self> {
        let draft = options.draft(reply)?;
        let root = Node::of(draft.value(), attempt).typed(options.graph(), ROOT);
        let extent = match (draft.is_whole && draft.unlisted == 0, draft.is_cut_off) {
            (true, _) => Extent::Whole,
            (false, true) => Extent::Start(unfinished(&root, reply.text.trim_end())),
            (false, false) => Extent::Doubtful,
        };
        Some(Self { root, extent, issues: draft.issues, repairs: draft.repairs })
    }

    /// An answer that was put together from parts.
    pub(crate) fn merged(root: Node) -> Self {
        Self { root, extent: Extent::Whole, issues: Vec::new(), repairs: Vec::new() }
    }

    /// Adds what others found: a check, the source, a query or a type's own parsing.
    pub(crate) fn with_issues_of(mut self, rejection: &Rejection) -> Self {
        let issues = rejection.issues();
        if self.extent == Extent::Whole {
            let is_complete = rejection.count() == issues.len();
            if !is_complete || issues.iter().any(|issue| issue.layer() == Layer::Syntax) {
                self.extent = Extent::Doubtful;
            }
            self.issues.clear();
        }
        self.issues.extend(issues.iter().filter(|issue| issue.code() != Code::ItemsLost).cloned());
        self
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.extent == Extent::Whole
    }
}

/// How many values are unfinished in `root`, which `text` stops in.
fn unfinished(root: &Node, text: &str) -> usize {
    let end = root.origin.span.end;
    let is_unfinished = |node: &&Node| match node.kind {
        // `12` may be the start of `125`.
        Kind::Number | Kind::Decimal => node.origin.span.end >= text.len(),
        Kind::Null | Kind::Bool | Kind::Text => false,
        // In `[{"a": {"b": 1}`, the last brace is not the item's.
        _ if node.children.last().is_some_and(|last| last.origin.span.end >= end) => true,
        _ => node.origin.span.end >= end && !text.get(..end).unwrap_or(text).ends_with([']', '}']),
    };
    let last_values = std::iter::successors(root.children.last(), |node| node.children.last());
    1 + last_values.take_while(is_unfinished).count()
}
