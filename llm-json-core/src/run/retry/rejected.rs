//! An answer that was rejected, as far as it can be read.

use crate::base::outcome::{Code, Issue, Layer, Rejection, Repair, RepairKind};
use crate::base::reply::{Finish, View};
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
        let last = Self::last_in(options, reply, attempt);
        if reply.finish != Some(Finish::Length)
            || last.as_ref().is_some_and(|last| last.extent != Extent::Doubtful)
        {
            return last;
        }
        // The limit may have cut a second block, after one that had more.
        let start = last.as_ref().map_or(reply.text.len(), |last| last.root.origin.span.start);
        let before = View { text: less_open_fence(&reply.text[..start]), finish: None, ..reply };
        let earlier = match Self::last_in(options, before, attempt) {
            Some(earlier) if earlier.is_whole() => earlier,
            _ => return last,
        };
        match last {
            Some(last) if last.root.values() >= earlier.root.values() => Some(last),
            _ => Some(Self { extent: Extent::Doubtful, ..earlier }),
        }
    }

    fn last_in(options: &Options, reply: View<'_>, attempt: usize) -> Option<Self> {
        let Some(draft) = options.draft(reply) else {
            return Self::begun_string(options, reply, attempt);
        };
        let root = Node::of(draft.value(), attempt).typed(options.graph(), ROOT);
        let extent = if draft.is_whole && draft.unlisted == 0 {
            Extent::Whole
        } else if draft.is_cut_off {
            Extent::Start(unfinished(&root, reply.text.trim_end()))
        } else {
            Extent::Doubtful
        };
        let begun = match extent {
            Extent::Start(unfinished) => begun(options, reply, &root, unfinished),
            _ => None,
        };
        Some(Self { root, extent, begun, issues: draft.issues, repairs: draft.repairs })
    }

    /// The start of an answer that is one string, as in `"The tenant shall not`.
    fn begun_string(options: &Options, reply: View<'_>, attempt: usize) -> Option<Self> {
        let mut root = read_with_ending(options, View { finish: None, ..reply }, "\"", attempt)?;
        root.text = unfinished_text(&root.text, "\"");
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
        for issue in issues {
            if issue.code() != Code::ItemsLost {
                self.issues.push(issue.clone());
            }
        }
        self
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.extent == Extent::Whole
    }

    /// Whether a key that it lacks was left out, and neither cut off nor perhaps given another name.
    pub(super) fn lacks_only_what_it_left_out(&self) -> bool {
        let has_stray_key = self.issues.iter().any(|issue| issue.code() == Code::UnknownKey)
            || self.repairs.iter().any(|repair| repair.kind() == RepairKind::UnknownKey);
        self.is_whole() && !has_stray_key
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

/// `text` up to the code fence that it leaves open, if it does.
fn less_open_fence(text: &str) -> &str {
    match text.rsplit_once("```") {
        Some((before, _)) if before.matches("```").count() % 2 == 0 => before,
        _ => text,
    }
}

/// The value that `reply` stops in, which `root` lacks.
fn begun(options: &Options, reply: View<'_>, root: &Node, unfinished: usize) -> Option<Node> {
    let holder = root.last_at(unfinished - 1).filter(|holder| holder.is_container())?;
    let ended_with = |ending: &str| {
        let again = read_with_ending(options, reply, ending, root.origin.attempt)?;
        let mut value = again.last_at(unfinished - 1)?.children.get(holder.children.len())?.clone();
        let last = value.last_at_mut(usize::MAX);
        if !last.is_container() {
            // `4.` is no number, and a doubt that shows it must not pass it off as whole.
            last.kind = Kind::Text;
            last.text = unfinished_text(&last.text, ending);
        }
        (holder.is_list() || !value.key.is_empty()).then_some(value)
    };
    for ending in [BARE_ENDING, "\"", "'"] {
        if let Some(value) = ended_with(ending) {
            return Some(value);
        }
    }
    // Of the item in `[1, {"na`, we know only that there is one.
    let tail = reply.text.get(holder.children.last()?.origin.span.end..)?;
    if !holder.is_list() || !tail.trim_start().starts_with(',') {
        return None;
    }
    Some(Node { kind: Kind::Text, is_item: true, ..Node::default() })
}

/// Reads a cut-off `reply` with `ending` appended, since the parser gives only whole values.
fn read_with_ending(
    options: &Options,
    reply: View<'_>,
    ending: &str,
    attempt: usize,
) -> Option<Node> {
    // Half of `\u00e9` is no text yet.
    let half_escape = reply.text.rfind('\\').filter(|at| reply.text.len() - at < 6);
    let start = reply.text[..half_escape.unwrap_or(reply.text.len())].trim_end_matches('\\');
    let text = format!("{start}{ending}");
    let draft = options.draft(View { text: &text, ..reply })?;
    Some(Node::of(draft.value(), attempt).typed(options.graph(), ROOT))
}

/// What the whole value must start with, given `text` as it was read with `ending`, and then `…`.
fn unfinished_text(text: &str, ending: &str) -> Box<str> {
    let start = if ending == BARE_ENDING {
        let start = text.strip_suffix('1').unwrap_or_default();
        if ["null", "None"].iter().any(|null| null.starts_with(start)) { "" } else { start }
    } else {
        text
    };
    format!("{start}{UNFINISHED}").into()
}

impl Node {
    /// The last child of its last child, and so on, `depth` times.
    fn last_at(&self, depth: usize) -> Option<&Self> {
        let mut node = self;
        for _ in 0..depth {
            node = node.children.last()?;
        }
        Some(node)
    }

    /// The same, or the deepest that there is.
    pub(super) fn last_at_mut(&mut self, depth: usize) -> &mut Self {
        if depth == 0 || self.children.is_empty() {
            return self;
        }
        let last = self.children.len() - 1;
        self.children[last].last_at_mut(depth - 1)
    }
}

/// Whether `container` ends in a closer of its own, and not in one inside a string that was cut off.
fn is_closed(container: &Node, text: &str) -> bool {
    let span = &container.origin.span;
    let start = container.children.last().map_or(span.start, |last| last.origin.span.end);
    let tail = text.get(start..span.end.min(text.len())).unwrap_or_default();
    let quotes = tail.matches('"').count() - tail.matches("\\\"").count();
    tail.ends_with([']', '}']) && quotes % 2 == 0
}

/// How many values are unfinished in `root`, which `text` stops in.
fn unfinished(root: &Node, text: &str) -> usize {
    let end = root.origin.span.end;
    let is_unfinished = |node: &Node| match node.kind {
        // `12` may be the start of `125`.
        Kind::Number | Kind::Decimal => node.origin.span.end >= text.len(),
        Kind::Null | Kind::Bool | Kind::Text => false,
        // In `[{"a": {"b": 1}`, the last brace is not the item's.
        _ if node.children.last().is_some_and(|last| last.origin.span.end >= end) => true,
        _ => node.origin.span.end >= end && !is_closed(node, text),
    };
    let mut count = 1;
    let mut holder = root;
    while let Some(last) = holder.children.last()
        && is_unfinished(last)
    {
        count += 1;
        holder = last;
    }
    count
}
