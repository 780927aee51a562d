//! Words beside the answer that give it another value, as `Final answer: null` and `age = 31` do.

use super::prose::is_answer_label;
use crate::basics::names::fold;
use crate::basics::number::{self, Decimal};
use crate::basics::text::{floor_boundary, is_any_of};
use crate::syntax::{self, is_space};
use crate::tree::{Cursor, Kind};

/// A label and its value are no longer, so that each costs constant time.
const NEAR_BYTES: usize = 128;
const MAX_CHILDREN: usize = 64;
const BOXED: &str = "\\boxed{";
const NULLS: &[&str] = &["null", "none", "n/a"];

/// Whether `text` says that the answer, or one of its fields, is something that `answer` is not.
/// `is_key` knows the names of its fields, at any depth, if `text` comes after it.
pub(super) fn contradicts(
    text: &str,
    answer: Cursor<'_>,
    is_key: Option<&dyn Fn(&str) -> bool>,
) -> bool {
    let marks =
        [":", "：", "=", " is ", BOXED].into_iter().flat_map(|mark| text.match_indices(mark));
    answer.kind() != Kind::Null && text.lines().any(|line| line.trim() == "null")
        || marks.into_iter().any(|(at, mark)| {
            let label = &text[floor_boundary(text, at.saturating_sub(NEAR_BYTES))..at];
            let rest = &text[at + mark.len()..floor_boundary(text, at + NEAR_BYTES)];
            // After a colon, any one word may be a choice. After `is`, it may be `below`.
            let is_value = |said: &&str| {
                said.starts_with('"')
                    || syntax::is_literal(said)
                    || is_any_of(said, NULLS)
                    || !answer.kind().is_container()
                        && (mark != " is " || !said.starts_with(char::is_lowercase))
            };
            let label = if mark == BOXED { "answer" } else { label };
            lone_word(rest).filter(is_value).is_some_and(|said| {
                differs(answer, label, said)
                    || mark != " is "
                        && is_rival(answer, said)
                        && is_key.is_some_and(|is_key| !ends_in_key(label, is_key))
            })
        })
}

/// Whether `said` could stand in place of `answer`, so that it needs no known label: the ways to
/// say `Actually: null` or `Correction: 43` cannot be listed.
fn is_rival(answer: Cursor<'_>, said: &str) -> bool {
    let could_be_answer = match answer.kind() {
        Kind::Integer => number::classify(said) == Some(true),
        Kind::Float => number::classify(said).is_some(),
        Kind::True | Kind::False => is_any_of(said, &["true", "false"]),
        Kind::String | Kind::Bare => said.starts_with('"'),
        _ => false,
    };
    (could_be_answer || said == "null") && !holds(answer, said)
}

/// Whether the last words of `label` name a field, as in `- **Phone number**`.
fn ends_in_key(label: &str, is_key: &dyn Fn(&str) -> bool) -> bool {
    let label = label.trim_end_matches(|c: char| !c.is_alphanumeric());
    let mut breaks = label.rmatch_indices(|c: char| !c.is_alphanumeric());
    breaks.any(|(at, gap)| is_key(&label[at + gap.len()..])) || is_key(label)
}

/// The word or quotation that `text` starts with, unless its clause goes on.
fn lone_word(rest: &str) -> Option<&str> {
    let text = rest.trim_start_matches(|c| is_space(c) || "*`:".contains(c));
    let len = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"')? + 2,
        None => text.find(|c| is_space(c) || "*`{}$".contains(c)).unwrap_or(text.len()),
    };
    let word = text[..len].trim_end_matches(['.', ',', ';', '!', '。']);
    let next = text[word.len()..].lines().next().unwrap_or_default().trim_matches([' ', '*', '`']);
    // On a later line, `1. Add them` is a step.
    let is_on_same_line = !rest[..rest.len() - text.len()].contains('\n');
    let is_last = next.trim_matches(['.', '。']).is_empty()
        || is_on_same_line && next.starts_with(['.', ',', ';', '!', '。', '(', '}']);
    (is_last && !word.is_empty() && !word.starts_with('\\')).then_some(word)
}

fn differs(answer: Cursor<'_>, label: &str, said: &str) -> bool {
    let label = label.trim_end_matches([' ', '*', '`']);
    let name = label.rsplit(|c: char| !(c.is_alphanumeric() || c == '_')).next().map(fold);
    let mut members = answer.members().take(MAX_CHILDREN);
    match members.find(|member| member.key().len() < NEAR_BYTES && Some(fold(member.key())) == name)
    {
        Some(field) => !holds(field, said),
        None => is_answer_label(label) && !holds(answer, said),
    }
}

/// Whether `value` is what is `said`, or has it as a part. A null in it does not make it null.
fn holds(value: Cursor<'_>, said: &str) -> bool {
    let said = said.trim_matches('"');
    let is_said = |value: Cursor<'_>| match (value.kind(), number::classify(said)) {
        (Kind::Integer | Kind::Float, Some(_)) if value.text().len() < NEAR_BYTES => {
            Decimal::new(value.text()) == Decimal::new(said)
        }
        (Kind::True, _) => is_any_of(said, &["true", "yes"]),
        (Kind::False, _) => is_any_of(said, &["false", "no"]),
        (Kind::Null, _) => false,
        _ => {
            let text = &value.text()[..floor_boundary(value.text(), NEAR_BYTES)];
            fold(text) == fold(said) || text.split_whitespace().any(|word| word == said)
        }
    };
    let is_nothing = value.kind() == Kind::Null || value.children().len() + value.text().len() == 0;
    is_nothing && is_any_of(said, NULLS)
        || is_said(value)
        || value.children().take(MAX_CHILDREN).any(is_said)
}
