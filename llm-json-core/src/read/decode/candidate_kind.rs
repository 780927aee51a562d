//! Which of the bracketed things in a reply are attempts at the answer.

use super::layout::{self, Layout};
use super::prose::{is_list_label, past_punctuation};
use crate::base::outcome::Code;
use crate::base::syntax::{Candidate, Ending, Fault};
use crate::base::text::floor_boundary;
use crate::base::tree::{Cursor, Kind};
use crate::read::shape;
use crate::schema::{Encoding, Form, ROOT, TyId, TypeGraph};

/// What a candidate counts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum CandidateKind {
    /// Part of a code sample, such as `queue = []`. It counts for nothing.
    Sample,
    /// Brackets that prose uses too, such as `[1]`. It can contradict an answer but not be one.
    Aside,
    /// JSON about something else, or an echo of the schema. It counts only if it fits.
    Bystander,
    /// A try at the answer. If it fails, an earlier answer cannot stand.
    Attempt,
}

pub(super) fn classify(
    graph: &TypeGraph,
    encoding: Encoding,
    layout: Layout<'_>,
    candidate: &Candidate,
) -> CandidateKind {
    let text = layout.text;
    let span = &candidate.span;
    let value = layout.parser.tree.at(text, candidate.root);
    let intact = !matches!(candidate.ending, Ending::Broken(_));
    let has_own_key = if intact {
        value.has_key_within(&|key| graph.keys.knows(key))
    } else {
        text[span.clone()].split([':', '：', '\n']).any(|label| graph.keys.knows(last_word(label)))
    };
    if !has_own_key && layout.is_in_other_language(span.start) {
        let stands_alone =
            layout::lead_in(text, span.start).is_empty() && layout::ends_line(text, span.end);
        if !stands_alone || value.children().len() == 0 {
            return CandidateKind::Sample;
        }
    }
    if intact
        && candidate.ending != Ending::CutOff
        && value.kind().is_container()
        && is_aside(layout, value)
    {
        return CandidateKind::Aside;
    }
    let is_placeholder =
        matches!(candidate.ending, Ending::Broken(Fault { code: Code::SchemaEcho, .. }));
    let wanted = graph[ROOT].takes(value.kind())
        || graph[ROOT].takes(Kind::Array) && holds(graph, value.kind());
    let keyless = graph.keys.is_empty() || graph.keys.open || value.kind() != Kind::Object;
    let is_echo = is_placeholder || intact && shape::is_echo(graph, value);
    let attempt = !is_echo
        && (has_own_key
            || graph.has_table && has_list(value)
            || wanted
                && (keyless && !lacks_objects(graph, value) || candidate.ending == Ending::CutOff)
            || encoding.wraps_root(graph)
            || encoding.is_explained && value.get(Encoding::EXPLANATION).is_some());
    if attempt { CandidateKind::Attempt } else { CandidateKind::Bystander }
}

/// Whether `value` is of the wanted kind, and could be no aside or loose item.
#[inline]
pub(super) fn is_plainly_wanted(graph: &TypeGraph, value: Cursor<'_>) -> bool {
    value.children().next().is_some_and(|first| match value.kind() {
        Kind::Object => graph[ROOT].object().is_some(),
        _ => graph[ROOT].takes(Kind::Array) && first.kind() == Kind::Object,
    })
}

/// Whether `value` may hold rows of a table, which have no keys to be known by.
fn has_list(value: Cursor<'_>) -> bool {
    value.kind() == Kind::Array || value.members().any(has_list)
}

/// The key that `label`, the text before a colon, ends in.
fn last_word(label: &str) -> &str {
    let label = label.trim_end().trim_end_matches(['"', '\'', '”', '\\']);
    label.rsplit(['"', '\'', '“', '{', ',']).next().unwrap_or_default().trim()
}

/// Whether `value` is a list such as `[0, 3]`, where a list of objects is wanted.
fn lacks_objects(graph: &TypeGraph, value: Cursor<'_>) -> bool {
    let wants_objects = item_type(graph).is_some_and(|item| graph[item].takes(Kind::Object));
    let is_foreign = |item: Cursor<'_>| item.kind() != Kind::Object && !holds(graph, item.kind());
    wants_objects
        && value.kind() == Kind::Array
        && value.children().len() > 0
        && value.children().all(is_foreign)
}

fn is_aside(Layout { text, parser }: Layout<'_>, value: Cursor<'_>) -> bool {
    let span = value.span();
    let before = layout::lead_in(text, span.start);
    let indexes_a_word = value.kind() == Kind::Array
        && !before.is_empty()
        && text[..span.start].ends_with(|c: char| c.is_ascii_alphanumeric());
    let is_json = |child: Cursor<'_>| {
        value.kind() == Kind::Object || child.kind() == Kind::String || child.kind().is_container()
    };
    if value.children().any(is_json) {
        return indexes_a_word;
    }
    let introduced = layout::is_introduced(text, span.start);
    // A spare closer is judged with the residue.
    let near = &text[span.end..floor_boundary(text, span.end + 8)];
    let end = span.end + near.len() - near.trim_start_matches([']', '}']).len();
    let is_only_commented = || {
        let is_framing = |text: &str| matches!(text.trim(), "" | "```" | "```json");
        let start = parser.reasoning.last().map_or(0, |block| block.end);
        // Only the first value is asked about what follows it, so the cost stays linear.
        (start..start.saturating_add(64)).contains(&span.start)
            && is_framing(&text[start..span.start])
            && is_framing(past_punctuation(&text[end..]).0)
    };
    let ends_line = layout::ends_line(text, end) || is_only_commented();
    let has_words = value.children().any(|child| child.kind() == Kind::Bare);
    // After any label but the answer's own, such as `Source:`, `[1]` is a citation.
    let cites = !before.is_empty() && !is_list_label(before);
    indexes_a_word
        || !match value.children().len() {
            0 => introduced && ends_line,
            1 => introduced && ends_line && !has_words && !cites,
            _ if has_words => introduced && ends_line,
            _ => introduced || ends_line,
        }
}

/// Whether the root is a list whose items may be of this kind.
pub(super) fn holds(graph: &TypeGraph, kind: Kind) -> bool {
    item_type(graph).is_some_and(|item| graph[item].takes(kind))
}

fn item_type(graph: &TypeGraph) -> Option<TyId> {
    match &graph[graph.present(ROOT)].form {
        Form::List(list) if list.prefix.is_empty() => Some(list.item),
        _ => None,
    }
}

/// Whether `value` is an item of the wanted list, written without the list.
pub(super) fn is_loose_item(graph: &TypeGraph, value: Cursor<'_>) -> bool {
    let Some(item) = item_type(graph).filter(|&item| graph[item].takes(value.kind())) else {
        return false;
    };
    match value.kind() {
        Kind::Object => {
            let has_fields = graph.any_branch(item, &|ty| {
                ty.object().is_some_and(|object| !object.fields.is_empty())
            });
            !shape::is_echo(graph, value)
                && (!has_fields || value.members().any(|member| graph.declares(item, member.key())))
        }
        Kind::Array => {
            matches!(graph[item].form, Form::List(_))
                && !value.children().any(|child| child.kind() == Kind::Array)
        }
        _ => false,
    }
}
