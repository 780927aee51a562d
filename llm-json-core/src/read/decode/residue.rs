//! Accounts for the text outside the chosen value: nothing that is discarded may have been part
//! of the answer. What is not known to be harmless here costs a retry, and never a value.

use super::layout::Layout;
use super::overruling::{Earlier, contradiction};
use super::prose::{
    CLOSERS, COMMAS, QUOTES, has_unmatched_closer, is_answer_label, is_operation, is_sentence,
    past_punctuation, starts_json, starts_with_member, without_trailing_comment,
};
use crate::base::names::{Vocabulary, fold};
use crate::base::outcome::Code;
use crate::base::syntax::{self, EVERY_ITEM, Fault, is_space};
use crate::base::text::{floor_boundary, is_any_of};
use crate::base::tree::{Cursor, Kind};
use crate::read::shape::NEUTRAL_KEYS;
use crate::schema::Choices;
use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;

const ALL_INSIDE: &str = "all of the answer to be inside one pair of brackets";
const ONE_ANSWER: &str = "one answer, and no words that give another";
const NO_PROSE: &str = "the JSON alone, with no other text";

/// No key is longer, so that looking back from a colon costs constant time.
const MAX_KEY_BYTES: usize = 128;
/// Text this near a value touches it.
const TOUCHING_BYTES: usize = 512;

pub(super) struct Residue<'a> {
    pub(super) layout: Layout<'a>,
    pub(super) keys: &'a Vocabulary,
    /// What the answer, or its only field, is one of.
    pub(super) choices: Option<&'a Choices>,
    /// The chosen value, as fitted.
    pub(super) value: Cursor<'a>,
    /// Whether it is a list that was written without its brackets, so that nothing marks its end.
    pub(super) is_loose: bool,
    pub(super) allows_prose: bool,
    /// Every candidate, in order, and whether it is the answer or the same again.
    pub(super) candidates: &'a [(Range<usize>, bool)],
    /// The keys that the value has anywhere, folded.
    pub(super) given: OnceCell<HashSet<String>>,
}

/// The text between two candidates, less reasoning, fences and tags.
struct Gap {
    text: String,
    at: usize,
    /// Whether a candidate stands before it, and after it, and then whether that is the answer.
    sides: [Option<bool>; 2],
}

impl Residue<'_> {
    /// The first sign that the answer is not all in the value.
    pub(super) fn fault(&self) -> Option<Fault> {
        let start = self.candidates.iter().find(|one| one.1).map_or(0, |one| one.0.start);
        let follows_opener = self.layout.text[..start].contains(['{', '[']);
        let mut open = Vec::new();
        for index in 0..=self.candidates.len() {
            let mut range = 0..self.layout.text.len();
            let mut sides = [None; 2];
            if let Some((span, is_answer)) = self.candidates[..index].last() {
                range.start = span.end;
                sides[0] = Some(*is_answer);
            }
            if let Some((span, is_answer)) = self.candidates.get(index) {
                range.end = span.start;
                sides[1] = Some(*is_answer);
            }
            let at = range.end - self.layout.text[range.clone()].trim_start().len();
            let gap = Gap { text: self.layout.content(range), at, sides };
            // What opens before the answer does not excuse what closes after it.
            if gap.sides[0] == Some(true) {
                open.clear();
            }
            if let Some(fault) = self.fault_in(&gap, &mut open, follows_opener) {
                return Some(fault);
            }
            if let Some(at) = self.overruled_at(&gap, at > start) {
                return Some(Fault { code: Code::Malformed, at, expected: ONE_ANSWER });
            }
        }
        None
    }

    /// Where `gap` gives another answer. Words before an object or a list are the working that led to
    /// it. A scalar is too slight to outweigh them.
    fn overruled_at(&self, gap: &Gap, is_later: bool) -> Option<usize> {
        if is_later && gap.sides[1] == Some(false) && is_answer_label(&gap.text) {
            return Some(gap.at);
        }
        if !is_later && self.value.kind().is_container() {
            return None;
        }
        let earlier = Earlier {
            is_key: &|key| self.keys.knows(key) || self.given().contains(&fold(key)),
            choices: self.choices,
        };
        let words = contradiction(&gap.text, self.value, is_later.then_some(&earlier))?;
        Some(gap.at + self.layout.text[gap.at..].find(words).unwrap_or(0))
    }

    /// `follows_opener` says whether a bracket opens anywhere before the answer.
    fn fault_in(&self, gap: &Gap, open: &mut Vec<char>, follows_opener: bool) -> Option<Fault> {
        let fault = |code: Code, expected: &'static str| Some(Fault { code, at: gap.at, expected });
        let follows_answer = gap.sides[0] == Some(true);
        let precedes_answer = gap.sides[1] == Some(true);
        let is_between = matches!(gap.sides, [Some(_), Some(_)]);
        // A spare closer loses nothing, unless it may end what began before the answer did.
        if follows_answer
            && follows_opener
            && gap.text.trim_start_matches(is_space).starts_with(CLOSERS)
        {
            return fault(Code::Malformed, ALL_INSIDE);
        }
        let text = if follows_answer {
            gap.text.trim_start_matches(|c| CLOSERS.contains(&c) || c == ' ')
        } else {
            &gap.text
        };
        if !self.allows_prose
            && (!text.trim_matches(is_space).is_empty() || gap.sides.contains(&Some(false)))
        {
            return fault(Code::Malformed, NO_PROSE);
        }
        // In `[1] + [2]`, the operator has a candidate on each side.
        let is_operator = is_between && matches!(text.trim_matches(' '), "+" | "*" | "|" | "-");
        if is_operator && (follows_answer || precedes_answer) {
            return fault(Code::Malformed, ALL_INSIDE);
        }
        if follows_answer && self.promises_more(text) {
            return fault(Code::Elided, EVERY_ITEM);
        }
        let is_bare_joint = is_between && self.joins_two_values(text);
        let is_harmful = has_unmatched_closer(text, follows_answer, open)
            || self.has_member(text)
            || follows_answer && self.goes_on(text)
            || precedes_answer && self.began_earlier(text)
            || is_bare_joint && follows_answer != precedes_answer;
        if is_harmful { fault(Code::Malformed, ALL_INSIDE) } else { None }
    }

    /// Whether two values stand side by side as items do, as in `[], [2]`.
    fn joins_two_values(&self, text: &str) -> bool {
        let joint = text.trim_matches(' ');
        // `};` ends a line of code.
        !joint.starts_with(";\n")
            && joint.trim_matches(is_space).starts_with(COMMAS)
            && joint.trim_matches(|c| is_space(c) || COMMAS.contains(&c)).is_empty()
            || text.is_empty()
            || joint.is_empty() && self.value.kind() == Kind::Array
    }

    /// Whether a list is followed by `...`, or a list with no closer by a comma or a comment.
    fn promises_more(&self, text: &str) -> bool {
        let text = text.trim_start_matches(is_space);
        let rest = text.trim_start_matches(|c| COMMAS.contains(&c) || is_space(c));
        let has_comma = rest.len() < text.len();
        let is_elided = ["..", "…", "etc"].iter().any(|sign| rest.starts_with(sign));
        let counts_more =
            || syntax::counts_what_is_left_out(rest.lines().next().unwrap_or_default());
        is_elided && has_comma
            || self.is_loose
                && (is_elided
                    || has_comma && rest.is_empty()
                    || rest.starts_with("//")
                    || rest.starts_with("/*")
                    || counts_more())
    }

    /// Whether `text` has a key of the answer before a colon: a quoted one that is declared, or a
    /// bare one whose field is absent.
    fn has_member(&self, text: &str) -> bool {
        let paragraph = text.find("\n\n").or(text.find("\n\r\n")).unwrap_or(text.len());
        for (colon, mark) in text.match_indices([':', '：', '=']) {
            if self.is_member_at(text, colon, mark, colon > paragraph) {
                return true;
            }
        }
        false
    }

    /// The same for the one `mark` at `colon`, which may be past the first paragraph.
    fn is_member_at(&self, text: &str, colon: usize, mark: &str, is_later: bool) -> bool {
        let label = without_trailing_comment(
            &text[floor_boundary(text, colon.saturating_sub(MAX_KEY_BYTES))..colon],
        );
        let rest = text[colon + mark.len()..]
            .trim_start_matches(|c| is_space(c) || c == '>' && mark == "=");
        let label = label.trim_end_matches(['*', '`']);
        let quoted = label.strip_suffix(QUOTES);
        if mark == "=" {
            return starts_json(rest) && self.names_absent_field(quoted.unwrap_or(label), rest);
        }
        let Some(quoted) = quoted else { return self.names_absent_field(label, rest) };
        let (lead, key) = quoted.trim_end_matches('\\').rsplit_once(QUOTES).unwrap_or(("", quoted));
        // Markdown such as `- "age": in years` explains a field that is given.
        let words = rest[..floor_boundary(rest, MAX_KEY_BYTES)]
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches(['*', '`', ' ']);
        let is_explained = (lead.trim_end_matches(' ').ends_with(['-', '*', '`', '•', '.'])
            || is_later && words.split(' ').count() > 2)
            && !words.is_empty()
            && !starts_json(words)
            && self.given().contains(&fold(key));
        let is_entry = self.keys.open
            && self.value.kind() == Kind::Object
            && (rest.is_empty() || starts_json(rest));
        (self.keys.knows(key) || is_entry) && !is_explained && !self.restates(key, rest)
    }

    /// Whether `rest` starts with the value that `key` has in the answer, so that it adds nothing.
    fn restates(&self, key: &str, rest: &str) -> bool {
        let Some(member) = self.value.get_among_first(key) else { return false };
        let Some(rest) = rest.strip_prefix(&member.reply[member.span()]) else { return false };
        !rest.trim_start_matches('.').starts_with(char::is_alphanumeric)
    }

    fn given(&self) -> &HashSet<String> {
        self.given.get_or_init(|| keys_within(self.value))
    }

    fn names_absent_field(&self, label: &str, rest: &str) -> bool {
        /// How prose labels its remarks, whatever fields there are.
        const HEADINGS: &str =
            "Note Notes Explanation Example Output Result Answer Response Reasoning";
        let phrase = label
            .rsplit(|c: char| !(c.is_alphanumeric() || "_- ".contains(c)))
            .next()
            .unwrap_or_default();
        let word = phrase.rsplit(' ').next().unwrap_or_default();
        let phrase = phrase.trim_matches([' ', '-']);
        // Text that goes on from a closer belongs to the last object, at whatever depth.
        let last_lacks = |key: &str| {
            let mut last = Some(self.value);
            while let Some(value) = last {
                if value.get_among_first(key).is_some() {
                    return false;
                }
                last = value.children().at_most(64).last();
            }
            true
        };
        let is_absent = |key: &str| {
            if self.keys.knows_exactly(key) {
                return !self.given().contains(&fold(key)) || last_lacks(key);
            }
            let is_heading = HEADINGS.split(' ').any(|heading| heading == key);
            !is_heading && self.keys.knows(key) && !self.given().contains(&fold(key))
        };
        // In `the city: Paris`, the key is a word of a sentence unless JSON follows.
        is_absent(phrase) || word.len() < phrase.len() && starts_json(rest) && is_absent(word)
    }

    /// Whether the text after the answer reads as more of it, and not as prose.
    fn goes_on(&self, text: &str) -> bool {
        if !self.value.kind().is_container() {
            return false;
        }
        if is_operation(&text[..floor_boundary(text, TOUCHING_BYTES)]) {
            return true;
        }
        let (rest, has_comma) = past_punctuation(text);
        let line = rest[..floor_boundary(rest, TOUCHING_BYTES)].lines().next().unwrap_or_default();
        let line = line.split("//").next().unwrap_or_default().trim();
        let passed = &text[..text.len() - rest.len()];
        // In `{"text": "use "}" to close"`, the closer was inside a string.
        if passed.is_empty() && line.starts_with('"') && line[1..].contains(char::is_alphanumeric) {
            return true;
        }
        match self.value.kind() {
            _ if line.is_empty() => false,
            Kind::Object => {
                has_comma && (starts_json(line) && !is_sentence(line) || starts_with_member(line))
            }
            _ => {
                // A bullet right under the list is as good as a comma.
                let bulleted = line.strip_prefix(['-', '*', '•']).filter(|item| {
                    item.starts_with(' ') && passed.contains('\n') && !item.contains(':')
                });
                (has_comma || passed.matches('\n').count() < 2)
                    && self
                        .reads_as_items(bulleted.unwrap_or(line), has_comma || bulleted.is_some())
            }
        }
    }

    /// Whether the text before the answer reads as its start, as in `0, [1, 2]` and `"bar": {…}`.
    fn began_earlier(&self, text: &str) -> bool {
        let rest = text.trim_end_matches(is_space);
        let is_same_line = !text[rest.len()..].contains('\n');
        let has_comma = rest.ends_with(COMMAS);
        let rest = rest.trim_end_matches(COMMAS);
        let line = rest[floor_boundary(rest, rest.len().saturating_sub(TOUCHING_BYTES))..]
            .lines()
            .next_back()
            .unwrap_or_default()
            .trim();
        if line.is_empty() || !self.value.kind().is_container() {
            return false;
        }
        // What stands in `[{`, after `//` or after `1.` is part of something else.
        let is_numbered = self.value.children().len() == 1
            && line.strip_suffix(['.', ')']).is_some_and(syntax::is_literal);
        let is_opened = line.chars().all(|c| "[{ ".contains(c));
        // So is what stands in `sorted(` or after `3 *`.
        let is_operand = is_same_line && self.value.kind() == Kind::Array && awaits_operand(line);
        if is_opened || is_operand || self.is_loose && (is_numbered || line.ends_with("//")) {
            return true;
        }
        if let Some(label) = line.strip_suffix([':', '：']) {
            let label = label.trim_start_matches(|c| COMMAS.contains(&c) || c == '{' || c == ' ');
            // `…long text", "topics":` is a member too, though its line's start is out of sight.
            let is_quoted_key = label.strip_suffix(QUOTES).is_some_and(|key| {
                label.starts_with(QUOTES)
                    || match key.rsplit_once(QUOTES) {
                        Some((lead, _)) => lead.trim_end().ends_with(COMMAS),
                        None => rest.len() > TOUCHING_BYTES,
                    }
            });
            // Alone at the start, `"result": {…}` only names the value.
            let is_neutral = label.len() + 1 == line.len()
                && is_any_of(label.trim_matches(QUOTES), NEUTRAL_KEYS);
            return is_quoted_key && !is_neutral
                || self.keys.knows_exactly(label)
                    && self.value.get(label).is_none()
                    && self.value.kind() == Kind::Object;
        }
        let is_greeting = line.starts_with(char::is_uppercase) && !syntax::is_literal(line);
        (has_comma || is_same_line)
            && !is_greeting
            && (self.reads_as_items(line, has_comma) || has_comma && starts_with_member(line))
    }

    /// Whether `line` is only values and commas. After a comma, bare words may be items too.
    fn reads_as_items(&self, line: &str, has_comma: bool) -> bool {
        let takes_words = has_comma
            && self.value.kind() == Kind::Array
            && self.value.children().all(|item| item.kind().is_text());
        let is_item = |piece: &str| {
            let piece = piece.trim_matches(|c| is_space(c) || "[]()".contains(c));
            let piece = piece.strip_prefix("and ").unwrap_or(piece);
            let is_quoted = piece.starts_with(QUOTES)
                && piece.ends_with(QUOTES)
                && piece.contains(char::is_alphanumeric);
            piece.is_empty()
                || is_quoted
                || syntax::is_literal(piece)
                || takes_words && !is_sentence(piece)
        };
        line.contains(char::is_alphanumeric)
            && (has_comma && line.starts_with('"') || line.split(COMMAS).all(is_item))
    }
}

/// Whether `line` ends in the start of a call, or in an operator.
fn awaits_operand(line: &str) -> bool {
    if let Some(name) = line.strip_suffix('(') {
        return name.ends_with(|c: char| c.is_ascii_alphanumeric());
    }
    let Some(left) = line.strip_suffix(['*', '+']) else { return false };
    left.ends_with(' ') || left.ends_with(char::is_numeric)
}

fn keys_within(value: Cursor<'_>) -> HashSet<String> {
    let mut written = HashSet::new();
    let mut folded = HashSet::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        for child in value.children() {
            if value.kind() == Kind::Object && written.insert(child.key()) {
                folded.insert(fold(child.key()));
            }
            if child.kind().is_container() {
                pending.push(child);
            }
        }
    }
    folded
}
