//! Words beside the answer that give it another value, as `Final answer: null` and `age = 31` do.

use super::prose::is_answer_label;
use crate::base::names::{fold, is_type_name};
use crate::base::number::{self, Decimal};
use crate::base::syntax::{self, is_space};
use crate::base::text::{floor_boundary, is_any_of};
use crate::base::tree::{Cursor, Kind};
use crate::schema::Choices;

/// A label and its value are no longer, so that each costs constant time.
const NEAR_BYTES: usize = 128;
const MAX_CHILDREN: usize = 64;
const BOXED: &str = "\\boxed{";
const COLONS: [&str; 2] = [":", "："];
const ASCII_QUOTES: [char; 2] = ['"', '\''];
const EMPHASIS: [char; 3] = [' ', '*', '`'];
const NULLS: &[&str] = &["null", "none", "n/a"];

/// What is known of an answer that words come after.
pub(super) struct Earlier<'a> {
    /// Knows the names of its fields, at any depth.
    pub(super) is_key: &'a dyn Fn(&str) -> bool,
    /// What it, or its only field, is one of.
    pub(super) choices: Option<&'a Choices>,
}

/// The words of `text` which say that the answer, or one of its fields, is something that `answer` is
/// not. `earlier` is given if `text` comes after it.
pub(super) fn contradiction<'t>(
    text: &'t str,
    answer: Cursor<'_>,
    earlier: Option<&Earlier<'_>>,
) -> Option<&'t str> {
    let is_rival = |said: &str| earlier.is_some_and(|earlier| earlier.is_rival(answer, said));
    for line in text.lines() {
        let line = line.trim();
        if answer.kind() != Kind::Null && line == "null"
            || lone_word(line) == Some(line) && is_rival(line)
        {
            return Some(line);
        }
    }
    let labelled = |at: usize, mark: &str| {
        let label = &text[floor_boundary(text, at.saturating_sub(NEAR_BYTES))..at];
        let rest = &text[at + mark.len()..floor_boundary(text, at + NEAR_BYTES)];
        // After a colon, any one word may be a value. After `is` it may be `below`, and after `=` a
        // variable.
        let is_value = |said: &&str| {
            said.starts_with('"')
                || syntax::is_literal(said)
                || is_any_of(said, NULLS)
                || if answer.kind().is_container() {
                    COLONS.contains(&mark)
                        && !is_type_name(said)
                        && is_about_one_value(answer, label)
                } else {
                    mark != " is " || !said.starts_with(char::is_lowercase)
                }
        };
        let label = if mark == BOXED { "answer" } else { label };
        let said = lone_word(rest).filter(is_value)?;
        let is_unlabelled = || earlier.is_some_and(|earlier| !ends_in_key(label, earlier.is_key));
        let contradicts = differs(answer, label, said)
            || is_answer_label(label) && is_another_list(answer, rest)
            || (COLONS.contains(&mark) || mark == BOXED) && is_rival(said) && is_unlabelled();
        if contradicts { text[at..at + mark.len() + rest.len()].lines().next() } else { None }
    };
    for mark in COLONS.into_iter().chain(["=", " is ", BOXED]) {
        for (at, _) in text.match_indices(mark) {
            if let Some(words) = labelled(at, mark) {
                return Some(words);
            }
        }
    }
    None
}

/// The line of `text` that gives a field of `answer` another value in several words, as
/// `firm: Fernhill Paper Mills` and `The city should be Le Mans.` do.
pub(super) fn restatement<'t>(text: &'t str, answer: Cursor<'_>) -> Option<&'t str> {
    text.lines().map(str::trim).find(|line| restates(line, answer))
}

fn restates(line: &str, answer: Cursor<'_>) -> bool {
    /// An explanation of a field starts so.
    const OPENERS: &[&str] =
        &["the", "a", "an", "this", "it", "we", "i", "as", "since", "from", "based"];
    let Some((label, said)) = label_and_value(line) else { return false };
    let Some(field) = field_named(answer, label) else { return false };
    let said = said.trim().trim_end_matches('.');
    let first = said.split(' ').next().unwrap_or_default();
    let is_explanation = first.is_empty() || is_any_of(first, OPENERS);
    let given = &field.text()[..floor_boundary(field.text(), NEAR_BYTES)];
    let rest = said.trim_start_matches(ASCII_QUOTES).strip_prefix(given);
    // `Lyon (from the header)` says the same, and `Lyon Perrache` does not.
    let is_same = rest.is_some_and(|rest| !rest.trim_start().starts_with(char::is_uppercase));
    let is_text = field.kind().is_text() && given.len() == field.text().len();
    let is_value = !is_explanation
        && (!said.starts_with(char::is_lowercase) || given.starts_with(char::is_lowercase));
    is_value && !is_same && !holds(field, said) && (is_text || syntax::is_literal(said))
}

/// The two sides of `line`, if it is written as a member or as a correction.
fn label_and_value(line: &str) -> Option<(&str, &str)> {
    // A heading or a bullet explains its field, as in `- **firm**: Named at the top`.
    if let Some((label, said)) = line.split_once([':', '：', '='])
        && label.trim_end().chars().all(|c| c.is_alphanumeric() || c == '_')
    {
        return Some((label, said));
    }
    [" should be ", " should have been ", " is actually "]
        .iter()
        .find_map(|verb| line.split_once(verb))
}

impl Earlier<'_> {
    /// Whether `said` could stand in place of `answer`, or of its only field, so that it needs no known
    /// label: the ways to say `Actually: null` or `Correction: 43` cannot be listed.
    fn is_rival(&self, answer: Cursor<'_>, said: &str) -> bool {
        let only_field = if answer.kind() == Kind::Object { answer.only_child() } else { None };
        let could_be_answer = match only_field.unwrap_or(answer).kind() {
            Kind::Integer => number::classify(said) == Some(true),
            Kind::Float => number::classify(said).is_some(),
            Kind::True | Kind::False => is_any_of(said, &["true", "false"]),
            Kind::String | Kind::Bare => {
                self.choices.map_or(said.starts_with(ASCII_QUOTES), |choices| {
                    choices.find(said.trim_matches(ASCII_QUOTES)).is_some()
                })
            }
            _ => false,
        };
        (could_be_answer || said == "null") && !holds(answer, said)
    }
}

/// Whether `label` is about a value that one word could replace. `Result: success` is not, after an
/// answer of several fields, nor is `email: unknown` after a null.
fn is_about_one_value(answer: Cursor<'_>, label: &str) -> bool {
    let Some(value) = field_named(answer, label).or(answer.only_child()) else { return false };
    value.kind() != Kind::Null && !value.kind().is_container()
}

/// Whether `rest` starts with a line such as `1, 2, 4`, and `answer` is a list of something else.
fn is_another_list(answer: Cursor<'_>, rest: &str) -> bool {
    let line = rest.lines().next().unwrap_or_default().trim_matches([' ', '*', '`', '.']);
    if answer.kind() != Kind::Array || !line.contains(", ") {
        return false;
    }
    let mut items = answer.children();
    let mut is_same = true;
    for said in line.split(',') {
        let said = said.trim();
        if !syntax::is_literal(said) {
            return false;
        }
        is_same = is_same && items.next().is_some_and(|item| holds(item, said));
    }
    !is_same || items.len() > 0
}

/// Whether the last words of `label` name a field, as in `- **Phone number**`.
fn ends_in_key(label: &str, is_key: &dyn Fn(&str) -> bool) -> bool {
    let label = label.trim_end_matches(|c: char| !c.is_alphanumeric());
    for (at, c) in label.char_indices().rev() {
        if !c.is_alphanumeric() && is_key(&label[at + c.len_utf8()..]) {
            return true;
        }
    }
    is_key(label)
}

/// The word or quotation that `text` starts with, unless its clause goes on.
fn lone_word(rest: &str) -> Option<&str> {
    let text = rest.trim_start_matches(|c| is_space(c) || "*`:".contains(c));
    let len = match text.strip_prefix(ASCII_QUOTES) {
        Some(quoted) => quoted.find(&text[..1])? + 2,
        None => text.find(|c| is_space(c) || "*`{}$".contains(c)).unwrap_or(text.len()),
    };
    let word = text[..len].trim_end_matches(['.', ',', ';', '!', '。']);
    let next = text[word.len()..].lines().next().unwrap_or_default().trim_matches(EMPHASIS);
    // On a later line, `1. Add them` is a step.
    let is_on_same_line = !rest[..rest.len() - text.len()].contains('\n');
    let is_last = next.trim_matches(['.', '。']).is_empty()
        || is_on_same_line && next.starts_with(['.', ',', ';', '!', '。', '(', '}']);
    (is_last && !word.is_empty() && !word.starts_with('\\')).then_some(word)
}

fn differs(answer: Cursor<'_>, label: &str, said: &str) -> bool {
    match field_named(answer, label) {
        Some(field) => !holds(field, said),
        None => is_answer_label(label.trim_end_matches(EMPHASIS)) && !holds(answer, said),
    }
}

/// The field that the last word of `label` names.
fn field_named<'t>(answer: Cursor<'t>, label: &str) -> Option<Cursor<'t>> {
    let label = label.trim_end_matches(EMPHASIS);
    let name = fold(label.rsplit(|c: char| !(c.is_alphanumeric() || c == '_')).next()?);
    let mut members = answer.members().at_most(MAX_CHILDREN);
    members.find(|member| member.key().len() < NEAR_BYTES && fold(member.key()) == name)
}

/// Whether `value` is what is `said`, or has it as a part. A null in it does not make it null.
fn holds(value: Cursor<'_>, said: &str) -> bool {
    let said = said.trim_matches(ASCII_QUOTES);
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
        || value.children().at_most(MAX_CHILDREN).any(is_said)
}
