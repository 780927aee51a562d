//! An answer that was rejected, as far as it can be read.

use crate::base::outcome::{Code, Issue, Layer, Rejection, Repair};
use crate::base::reply::View;
use crate::read::answer::{Kind, Node};
use crate::read::decode::Options;
use crate::schema::ROOT;

/// Ends a value that has no quotes, even one that stops at `-` or `4.`.
const BARE_ENDING: &str = "1,";
/// Follows the text of a scalar that was half written.
pub(super) const UNFINISHED: char = '…';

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
    /// What was written of the next value in the innermost unfinished one: `"da…"` for `["c", "da`.
    pub(super) begun: Option<Node>,
    /// The local repairs that reading it took.
    pub(crate) repairs: Vec<Repair>,
}

impl Rejected {
    /// The answer in the reply to `attempt`, with the issues that reading finds, unless the reply
    /// has none or several.
    pub(crate) fn in_reply(options: &Options, reply: View<'_>, attempt: usize) -> Option<Self> {
        let Some(draft) = options.draft(reply) else {
            return Self::begun_string(options, reply, attempt);
        };
        let root = Node::of(draft.value(), attempt).typed(options.graph(), ROOT);
        let extent = match (draft.is_whole && draft.unlisted == 0, draft.is_cut_off) {
            (true, _) => Extent::Whole,
            (false, true) => Extent::Start(unfinished(&root, reply.text.trim_end())),
            (false, false) => Extent::Doubtful,
        };
        let begun = match extent {
            Extent::Start(unfinished) => begun(options, reply, &root, unfinished),
            _ => None,
        };
        Some(Self { root, extent, begun, issues: draft.issues, repairs: draft.repairs })
    }

    /// The start of an answer that is one string, as in `"The tenant shall not`.
    fn begun_string(options: &Options, reply: View<'_>, attempt: usize) -> Option<Self> {
        let text = format!("{}\"", without_half_escape(reply.text));
        let draft = options.draft(View { text: &text, finish: None, ..reply })?;
        let mut root = Node::of(draft.value(), attempt).typed(options.graph(), ROOT);
        root.text = format!("{}{UNFINISHED}", certain_start(&root.text, "\"")).into();
        (root.kind == Kind::Text).then(|| Self { extent: Extent::Start(1), ..Self::merged(root) })
    }

    /// An answer that was put together from parts.
    pub(crate) fn merged(root: Node) -> Self {
        Self { root, extent: Extent::Whole, begun: None, issues: Vec::new(), repairs: Vec::new() }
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

    /// Whether each of its issues would be found again in its tree. A repeated key would not be.
    pub(super) fn is_sound(&self) -> bool {
        let shows_in_tree = |issue: &Issue| {
            issue.layer() == Layer::Semantic
                || matches!(issue.code(), Code::MissingKey | Code::WrongType | Code::CutOff)
        };
        self.extent != Extent::Doubtful && self.issues.iter().all(shows_in_tree)
    }

    pub(super) fn if_whole_and_sound(self) -> Option<Self> {
        (self.is_whole() && self.is_sound()).then_some(self)
    }

    /// Whether each value in it is as the model meant it, as in a stream that we dropped at a fault.
    pub(super) fn has_only_whole_values(&self) -> bool {
        match self.extent {
            Extent::Whole => true,
            Extent::Start(_) => self.issues.iter().all(|issue| issue.code() != Code::CutOff),
            Extent::Doubtful => false,
        }
    }
}

/// The value that `reply` stops in, which `root` lacks. The parser gives only whole values, so the
/// text is read again with that one ended.
fn begun(options: &Options, reply: View<'_>, root: &Node, unfinished: usize) -> Option<Node> {
    let holder = root.last_at(unfinished - 1).filter(|holder| holder.is_container())?;
    let start = without_half_escape(reply.text);
    let ended_with = |ending: &str| {
        let text = format!("{start}{ending}");
        let draft = options.draft(View { text: &text, ..reply })?;
        let again = Node::of(draft.value(), root.origin.attempt).typed(options.graph(), ROOT);
        let mut value = again.last_at(unfinished - 1)?.children.get(holder.children.len())?.clone();
        let last = value.last_at_mut(usize::MAX);
        if !last.is_container() {
            // `4.` is no number, and a doubt that shows it must not pass it off as whole.
            let text = format!("{}{UNFINISHED}", certain_start(&last.text, ending));
            (last.kind, last.text) = (Kind::Text, text.into());
        }
        (holder.is_list() || !value.key.is_empty()).then_some(value)
    };
    // Of the item in `[1, {"na`, we know only that there is one.
    let any_item = || {
        let tail = reply.text.get(holder.children.last()?.origin.span.end..)?;
        (holder.is_list() && tail.trim_start().starts_with(',')).then(|| Node {
            kind: Kind::Text,
            is_item: true,
            ..Node::default()
        })
    };
    [BARE_ENDING, "\"", "'"].into_iter().find_map(ended_with).or_else(any_item)
}

/// Half of `\u00e9` is no text yet.
fn without_half_escape(text: &str) -> &str {
    &text[..text.rfind('\\').filter(|at| text.len() - at < 6).unwrap_or(text.len())]
}

/// What the whole value must start with, given `text` as it was read with `ending`.
fn certain_start<'a>(text: &'a str, ending: &str) -> &'a str {
    if ending != BARE_ENDING {
        // In `{a: 'x', b`, the string may have ended at its second quote.
        return text.split(['"', '\'']).next().unwrap_or_default();
    }
    let start = text.strip_suffix('1').unwrap_or_default();
    if ["null", "None"].iter().any(|null| null.starts_with(start)) { "" } else { start }
}

impl Node {
    /// The last child of its last child, and so on, `depth` times.
    fn last_at(&self, depth: usize) -> Option<&Self> {
        std::iter::successors(Some(self), |node| node.children.last()).nth(depth)
    }

    /// The same, or the deepest that there is.
    pub(super) fn last_at_mut(&mut self, depth: usize) -> &mut Self {
        match self.children.len().checked_sub(1).filter(|_| depth > 0) {
            Some(last) => self.children[last].last_at_mut(depth - 1),
            None => self,
        }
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
