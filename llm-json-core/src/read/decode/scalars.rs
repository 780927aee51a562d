//! Answers that have no brackets to show where they are.

use super::layout::Layout;
use super::prose::is_answer_label;
use crate::base::number;
use crate::base::order::Order;
use crate::base::outcome::{Mark, RepairKind};
use crate::base::reply::{Finish, View};
use crate::base::syntax::{self, Candidate, Parser, is_space};
use crate::base::text::{is_any_of, undecorated};
use crate::base::tree::{Cursor, Kind};
use crate::schema::{Choices, Form, ROOT, Rule, Ty, TypeGraph};
use std::ops::Range;

/// The scalar that is the whole reply, reasoning and wrappings aside, if there is one.
pub(super) fn whole_reply(
    graph: &TypeGraph,
    reply: View<'_>,
    parser: &mut Parser,
) -> Option<Candidate> {
    let text = reply.text;
    // Beside brackets, only a string can be the answer, and its quote would stand outside them.
    if let [only] = &parser.candidates[..]
        && !text[..only.span.start].contains('"')
        && !text[only.span.end..].contains('"')
    {
        return None;
    }
    let after_reasoning = parser.reasoning.last().map_or(0, |block| block.end.min(text.len()));
    // Tags inside a reply that is one JSON string are its content, not reasoning.
    let is_quoted = text.trim_start_matches(is_space).starts_with('"');
    let starts: &[usize] = if is_quoted { &[0, after_reasoning] } else { &[after_reasoning] };
    starts.iter().find_map(|&start| {
        let span = syntax::unwrapped(text, start..text.len());
        // Quotes of another kind around JSON are only decoration.
        if !parser.candidates.is_empty() && !text[span.clone()].starts_with('"') {
            return None;
        }
        let scalar = read(graph, text, span, parser)?;
        let value = parser.tree.at(text, scalar.root);
        // Only a string shows where it ends.
        let may_be_cut = reply.finish == Some(Finish::Length) && value.kind() != Kind::String;
        let is_prose = value.kind() == Kind::Bare && !may_be_bare_answer(graph, value.text());
        (!may_be_cut && !is_prose).then_some(scalar)
    })
}

/// Adds the `null` of a reply such as `null (this is a letter, not a bill)`.
pub(super) fn add_explained_null(graph: &TypeGraph, reply: View<'_>, parser: &mut Parser) {
    const NULL: &str = "null";
    const LEADS: [&str; 12] =
        ["\n", "\r", ". ", ".\n", ".\r", ": ", "; ", ", ", "(", "- ", "–", "—"];
    // Where null is no answer, it must not stand in the way of one.
    if !graph[ROOT].takes(Kind::Null) && !parser.candidates.is_empty() {
        return;
    }
    let text = reply.text;
    let after_reasoning = parser.reasoning.last().map_or(0, |block| block.end.min(text.len()));
    let opening = text[after_reasoning..].trim_start_matches(|c| is_space(c) || "`*".contains(c));
    let Some(after) = opening.strip_prefix(NULL) else { return };
    let explanation = after.trim_start_matches([' ', '`', '*']);
    if LEADS.iter().any(|lead| explanation.starts_with(lead))
        && !has_rival(graph, explanation, NULL)
    {
        let start = text.len() - opening.len();
        if let Some(null) = syntax::scalar(text, start..start + NULL.len(), parser) {
            parser.candidates.push(null);
        }
        put_in_order(&mut parser.candidates);
    }
}

fn put_in_order(candidates: &mut [Candidate]) {
    candidates.order_by_key(|candidate| candidate.span.start);
}

/// Adds the scalars that have a line to themselves and that the root could be, if one of them has
/// a fence or the last line. The others can then contradict it, as the lines of a menu would.
pub(super) fn add_set_apart(graph: &TypeGraph, reply: View<'_>, parser: &mut Parser) {
    const SCALARS: [Kind; 4] = [Kind::Null, Kind::True, Kind::Integer, Kind::String];
    if !SCALARS.iter().any(|&kind| graph[ROOT].takes(kind)) {
        return;
    }
    let text = reply.text;
    let layout = Layout { text, parser };
    let mut gaps = Vec::new();
    let mut from = 0;
    for candidate in &parser.candidates {
        gaps.append(&mut layout.outside_reasoning(from..candidate.span.start));
        from = candidate.span.end;
    }
    gaps.append(&mut layout.outside_reasoning(from..text.len()));
    let mut scalars = Vec::new();
    let mut has_answer = false;
    for line in gaps.into_iter().flat_map(|gap| whole_lines(text, gap)) {
        let span = syntax::unwrapped(text, line);
        let before = text[..span.start].trim_end();
        let after = text[span.end..].trim_start();
        let layout = Layout { text, parser };
        let has_fence = layout
            .fence_language(span.start)
            .is_some_and(|language| before.trim_end_matches(language).ends_with("```"))
            && after.starts_with("```");
        let is_last = after.len() < 128 && syntax::unwrapped(text, span.end..text.len()).is_empty();
        if span.is_empty() || layout.is_in_other_language(span.start) {
            continue;
        }
        let node_count = parser.tree.nodes.len();
        let mark_count = parser.marks.len();
        match read(graph, text, span, parser) {
            Some(scalar) if could_be_root(graph, parser.tree.at(text, scalar.root)) => {
                has_answer |= has_fence
                    || is_last
                        && reply.finish != Some(Finish::Length)
                        && concludes(graph, Layout { text, parser }, &scalar);
                scalars.push(scalar);
            }
            _ => {
                parser.tree.nodes.truncate(node_count);
                parser.marks.truncate(mark_count);
            }
        }
    }
    if has_answer {
        parser.candidates.append(&mut scalars);
        put_in_order(&mut parser.candidates);
    }
}

/// Whether a scalar on the last line is what the text before it comes to. It may as well be a page
/// number, a confidence or the end of a sentence.
fn concludes(graph: &TypeGraph, layout: Layout<'_>, scalar: &Candidate) -> bool {
    let before = layout.content(0..scalar.span.start);
    let value = layout.parser.tree.at(layout.text, scalar.root);
    let lead = before.trim_end_matches(|c| is_space(c) || c == '*');
    if lead.is_empty() || is_answer_label(lead) {
        return true;
    }
    let is_set_off = lead.ends_with(['.', '!', '。', '！'])
        || before[lead.len()..].matches('\n').count() > 1
            && !lead.ends_with([':', '：', '?', '？']);
    is_set_off && !has_rival(graph, lead, value.text())
}

/// Whether `prose` has words that could be the root's value, and are not `own`.
fn has_rival(graph: &TypeGraph, prose: &str, own: &str) -> bool {
    let root = &graph[ROOT];
    let truth = |word: &str| position_in(word, &["yes", "true", "no", "false"]).map(|at| at < 2);
    let is_rival = |word: &str| {
        // `one` is more often a pronoun.
        const COUNTS: &[&str] =
            &["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
        let word = word.trim_matches(['.', ',']).trim_end_matches('-');
        let is_other_number = word.contains(char::is_numeric) && word != own
            || position_in(word, COUNTS).is_some_and(|at| own.parse() != Ok(at + 2));
        root.takes(Kind::True) && truth(word).is_some() && truth(word) != truth(own)
            || root.takes(Kind::Integer) && is_other_number
    };
    // Any words could be the string, unless it is one of several choices.
    let has_rival_text = |ty: &Ty| match ty.choices() {
        Some(choices) => names_other_choice(prose, choices, own),
        None => ty.takes(Kind::String) && !matches!(ty.form, Form::Decimal),
    };
    prose.split(|c: char| !(c.is_alphanumeric() || ".,-".contains(c))).any(is_rival)
        || graph.any_branch(ROOT, &has_rival_text)
}

fn names_other_choice(prose: &str, choices: &Choices, own: &str) -> bool {
    let own = choices.find(own).map(|(index, _)| index);
    let lower = prose.to_lowercase().replace(['_', '-'], " ");
    for (index, choice) in choices.values.iter().enumerate() {
        if Some(index) == own {
            continue;
        }
        let is_named = match choice.len() {
            1 => {
                has_word(prose, choice) || has_word(&lower, &format!("{})", choice.to_lowercase()))
            }
            _ => has_word(&lower, &choice.to_lowercase().replace(['_', '-'], " ")),
        };
        if is_named {
            return true;
        }
    }
    false
}

fn position_in(word: &str, words: &[&str]) -> Option<usize> {
    words.iter().position(|one| one.eq_ignore_ascii_case(word))
}

fn has_word(text: &str, word: &str) -> bool {
    let in_word = |c: char| c.is_ascii_alphanumeric();
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(in_word) && !text[at + word.len()..].starts_with(in_word)
    })
}

/// The lines of `text` that lie wholly in `gap`.
fn whole_lines(text: &str, gap: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut from = gap.start;
    let start = gap.start;
    let lines = text[gap].split_inclusive('\n').map(move |line| {
        from += line.len();
        from - line.len()..from
    });
    lines.filter(move |line| {
        let starts = line.start > start || start == 0 || text[..start].ends_with('>');
        starts && (line.end == text.len() || text[..line.end].ends_with('\n'))
    })
}

/// Reads `span` as a scalar. A word such as `**Routine.**` loses its decoration, unless the root is
/// free text, which could be any sentence.
fn read(
    graph: &TypeGraph,
    text: &str,
    span: Range<usize>,
    parser: &mut Parser,
) -> Option<Candidate> {
    let written = &text[span.clone()];
    let plain = undecorated(written);
    let is_free_text = graph.any_branch(ROOT, &|ty| matches!(ty.form, Form::String | Form::Any));
    if plain.len() == written.len()
        || is_free_text && !plain.starts_with('"')
        || is_choice(graph, written)
    {
        return syntax::scalar(text, span, parser);
    }
    let start = plain.as_ptr().addr() - text.as_ptr().addr();
    let scalar = syntax::scalar(text, start..start + plain.len(), parser)?;
    parser.marks.push(Mark::new(RepairKind::Decoration, span.clone()));
    Some(Candidate { span, marks: scalar.marks.start..parser.marks.len(), ..scalar })
}

fn is_choice(graph: &TypeGraph, text: &str) -> bool {
    graph.any_branch(ROOT, &|ty| ty.choices().is_some_and(|choices| choices.find(text).is_some()))
}

/// Whether a line among prose is a value of the root's own type, and not just more prose.
fn could_be_root(graph: &TypeGraph, value: Cursor<'_>) -> bool {
    let root = &graph[ROOT];
    let text = value.text();
    match value.kind() {
        Kind::Bare => {
            is_choice(graph, text)
                || !root.takes(Kind::String)
                    && (root.takes(Kind::True) && is_any_of(text, &["yes", "no"])
                        || root.takes(Kind::Integer) && number::respell(text).is_some())
        }
        Kind::Float => root.takes(Kind::Integer),
        kind => root.takes(kind),
    }
}

/// Whether a reply that is only this unquoted text could be the value, and is not just prose.
fn may_be_bare_answer(graph: &TypeGraph, text: &str) -> bool {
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
