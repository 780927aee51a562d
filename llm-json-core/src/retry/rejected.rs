//! An answer that was rejected, as far as it can be read.

use crate::answer::Node;
use crate::decode::Options;
use crate::outcome::{Code, Issue, Layer, Rejection, Repair};
use crate::reply::View;
use crate::schema::ROOT;

/// How much of the answer a rejected reply holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// All of it, so that mending its issues is all that is left to do.
    Whole,
    /// Its start.
    Start,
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
            (false, true) => Extent::Start,
            (false, false) => Extent::Doubtful,
        };
        Some(Self { root, extent, issues: draft.issues, repairs: draft.repairs })
    }

    /// An answer that was put together from parts.
    pub(crate) fn merged(root: Node, is_whole: bool) -> Self {
        let extent = if is_whole { Extent::Whole } else { Extent::Start };
        Self { root, extent, issues: Vec::new(), repairs: Vec::new() }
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
