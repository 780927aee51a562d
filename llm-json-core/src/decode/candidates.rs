//! Which of the bracketed things in a reply are attempts at the answer.

use crate::basics::text::floor_boundary;
use crate::outcome::{Code, Mark, RepairKind};
use crate::reply::{Finish, View};
use crate::schema::{Encoding, Form, ROOT, Rule, Ty, TyId, TypeGraph};
use crate::shape;
use crate::syntax::{self, Candidate, Ending, Fault, Parser};
use crate::tree::{Cursor, Kind, Node, Slice};

/// What a candidate counts for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// Brackets that prose uses too, such as `[1]`. It can contradict an answer but not be one.
    Aside,
    /// JSON about something else, or an echo of the schema. It counts only if it fits.
    Bystander,
    /// A try at the answer. If it fails, an earlier answer cannot stand.
    Attempt,
}

pub(super) fn standing(
    graph: &TypeGraph,
    encoding: Encoding,
    text: &str,
    value: Cursor<'_>,
    candidate: &Candidate,
) -> Standing {
    let intact = !matches!(candidate.ending, Ending::Broken(_));
    if intact && candidate.ending != Ending::CutOff && is_aside(text, value, candidate) {
        return Standing::Aside;
    }
    let is_placeholder =
        matches!(candidate.ending, Ending::Broken(Fault { code: Code::SchemaEcho, .. }));
    let wanted = graph[ROOT].takes(value.kind())
        || graph[ROOT].takes(Kind::Array) && holds(graph, value.kind());
    let has_own_key = match intact {
        true => value.has_key_within(&|key| graph.keys.knows(key)),
        false => text[candidate.span.clone()]
            .split([':', '：', '\n'])
            .any(|label| graph.keys.knows(last_word(label))),
    };
    let keyless = graph.keys.is_empty() || graph.keys.open || value.kind() == Kind::Array;
    let is_echo = is_placeholder || intact && shape::is_echo(graph, value);
    let attempt = !is_echo
        && (has_own_key
            || wanted && (keyless || candidate.ending == Ending::CutOff)
            || encoding.wraps_root(graph));
    if attempt { Standing::Attempt } else { Standing::Bystander }
}

/// The key that `label`, the text before a colon, ends in.
fn last_word(label: &str) -> &str {
    let label = label.trim_end().trim_end_matches(['"', '\'', '”', '\\']);
    label.rsplit(['"', '\'', '“', '{', ',']).next().unwrap_or_default().trim()
}

fn is_aside(text: &str, value: Cursor<'_>, candidate: &Candidate) -> bool {
    let (before, after) = (&text[..candidate.span.start], &text[candidate.span.end..]);
    let indexes_a_word = value.kind() == Kind::Array
        && before.ends_with(|c: char| c.is_ascii_alphanumeric())
        && !before.ends_with("json");
    if value.children().any(|child| {
        value.kind() == Kind::Object
            || matches!(child.kind(), Kind::String | Kind::Array | Kind::Object)
    }) {
        return indexes_a_word;
    }
    let before = before.trim_end_matches([' ', '\t', '\u{feff}']);
    let after = after.trim_start_matches([' ', '\t', '.', '。']);
    let starts_line =
        before.is_empty() || before.ends_with(['\n', '`', '>']) || before.ends_with("json");
    let ends_line = after.is_empty() || after.starts_with(['\r', '\n', '`', '<']);
    let introduced = starts_line || before.ends_with([':', '：']);
    let has_words = value.children().any(|child| child.kind() == Kind::Bare);
    indexes_a_word
        || !match value.children().len() {
            0 => ends_line,
            1 => starts_line && ends_line && !has_words,
            _ if has_words => introduced && ends_line,
            _ => introduced || ends_line,
        }
}

/// Whether the root is a list whose items may be of this kind.
fn holds(graph: &TypeGraph, kind: Kind) -> bool {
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
    let Some(item) = item_type(graph).filter(|_| holds(graph, value.kind())) else { return false };
    match value.kind() {
        Kind::Object => {
            let has_fields = graph.any_branch(item, &|ty| {
                ty.object().is_some_and(|object| !object.fields.is_empty())
            });
            !shape::is_echo(graph, value)
                && (!has_fields || value.members().any(|member| graph.declares(item, member.key())))
        }
        _ => {
            matches!(graph[item].form, Form::List(_))
                && !value.children().any(|child| child.kind() == Kind::Array)
        }
    }
}

/// Where a list is wanted, makes each run of adjacent values one candidate, all or nothing.
pub(super) fn join_adjacent(graph: &TypeGraph, reply: View<'_>, parser: &mut Parser) {
    let is_member = |candidate: &Candidate| {
        let value = parser.tree.at(reply.text, candidate.root);
        holds(graph, value.kind())
            && (candidate.ending != Ending::Closed || !shape::is_echo(graph, value))
    };
    let is_loose =
        |candidate: &Candidate| is_loose_item(graph, parser.tree.at(reply.text, candidate.root));
    if !parser.candidates.iter().any(|candidate| {
        candidate.ending != Ending::CutOff && is_member(candidate) && is_loose(candidate)
    }) {
        return;
    }
    let adjacent = |a: &Candidate, b: &Candidate| {
        is_member(a) && is_member(b) && only_separates(&reply.text[a.span.end..b.span.start])
    };
    let runs: Vec<(Vec<Candidate>, bool)> = (parser.candidates.chunk_by(adjacent))
        .map(|run| (run.to_vec(), run.iter().any(is_loose)))
        .collect();
    parser.candidates = (runs.into_iter())
        .flat_map(|(run, loose)| if loose { vec![join(&run, reply, parser)] } else { run })
        .collect();
}

/// Whether `gap` is only commas, or the bullet or number of a list.
fn only_separates(gap: &str) -> bool {
    let gap = gap.trim_matches(|c: char| c.is_whitespace() || c == ',');
    matches!(gap.trim_start_matches(|c: char| c.is_ascii_digit()), "" | "-" | "*" | "." | ")")
}

fn join(run: &[Candidate], reply: View<'_>, parser: &mut Parser) -> Candidate {
    let (first, last) = (&run[0], &run[run.len() - 1]);
    let span = first.span.start..last.span.end;
    // No closing bracket says that the list is over, so any sign of more counts against it.
    let after = reply.text[span.end..].trim_start();
    let after_comma = after.strip_prefix(',').map(str::trim_start);
    let rest = after_comma.unwrap_or(after);
    let comment = rest[..floor_boundary(rest, 128)].strip_prefix(['/', '#']);
    let comment = comment.and_then(|text| text.lines().next());
    let is_elided = ["..", "…", "etc"].iter().any(|sign| rest.starts_with(sign))
        || comment.is_some_and(syntax::comment_stands_for_items);
    let dangles = after_comma.is_some() && (rest.is_empty() || comment.is_some());
    let ending =
        match run.iter().map(|member| member.ending).find(|&ending| ending != Ending::Closed) {
            Some(ending) => ending,
            None if is_elided => {
                let at = reply.text.len() - rest.len();
                Ending::Broken(Fault { code: Code::Elided, at, expected: syntax::EVERY_ITEM })
            }
            None if dangles || reply.finish == Some(Finish::Length) => Ending::CutOff,
            None => Ending::Closed,
        };
    if let [only] = run {
        return Candidate { ending, ..only.clone() };
    }
    let first_mark = parser.marks.len();
    run.iter().for_each(|member| parser.marks.extend_from_within(member.marks.clone()));
    parser.marks.push(Mark::new(RepairKind::AdjacentValues, span.clone()));
    let items: Vec<Node> = run.iter().map(|member| parser.tree[member.root]).collect();
    let root = parser.tree.build(Kind::Array, &items, Slice::new(span.clone()));
    let rebracketed = run.iter().any(|member| member.rebracketed);
    Candidate {
        root,
        span,
        marks: first_mark..parser.marks.len(),
        ending,
        rebracketed,
        ..last.clone()
    }
}

/// Whether a reply that is only this unquoted text could be the value, and is not just prose.
pub(super) fn may_be_bare_answer(graph: &TypeGraph, text: &str) -> bool {
    let one_word = text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let fits = |ty: &Ty| match &ty.form {
        Form::Choice(choices) => one_word || choices.find(text).is_some(),
        Form::String => {
            one_word
                || ty.rules.iter().any(|rule| matches!(rule, Rule::Format(_) | Rule::Pattern(_)))
        }
        Form::Bool | Form::Integer | Form::Number | Form::Decimal => !text.contains(' '),
        _ => false,
    };
    graph.any_branch(ROOT, &fits)
}
