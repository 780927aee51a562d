//! What may be meant as a call, though it does not count as one. Each check takes constant time.

use super::envelope::{is_arguments_key, is_label_key, is_name_key};
use super::known::{Known, Signature};
use super::marks::{self, Role};
use super::reader::Reader;
use super::scan::{self, name_end, skip_spaces, starts_keywords};
use super::written::Written;
use crate::base::names::words;
use std::ops::Range;

/// A tag or a label with one of these among its words is about calls.
const CALL_WORDS: &[&str] =
    &["tool", "function", "call", "invok", "action", "plugin", "toolcall", "functioncall"];

/// What may stand round a name, in Markdown, JSON or a tag.
const DECORATION: &[char] = &[' ', '\t', '"', '\'', '`', '*', '[', ']', '✿'];

/// Only this many calls, of up to [`MAX_QUOTED_BYTES`], are known again when a sentence quotes them.
const MAX_QUOTED_CALLS: usize = 32;
const MAX_QUOTED_BYTES: usize = 1024;

/// A word among the words of a reply.
pub(super) struct Suspect<'a> {
    pub(super) text: &'a str,
    pub(super) word: Range<usize>,
    pub(super) known: Known<'a>,
    /// The calls that the reply has made.
    pub(super) calls: &'a [Written],
    pub(super) is_in_fence: bool,
}

pub(super) enum Verdict {
    Word,
    /// A tool's name, or nearly one, written as a call.
    Call,
    /// A sentence describes a call to this tool, which is harmless if the reply makes one.
    Described(usize),
}

impl Suspect<'_> {
    pub(super) fn verdict(&self) -> Verdict {
        let Some((index, _)) = self.known.named(self.name()) else {
            return if self.is_slip() { Verdict::Call } else { Verdict::Word };
        };
        let tool = Signature(&self.known.tools[index]);
        let after = self.after();
        let has_brackets = after.starts_with('(') || starts_keywords(after);
        if has_brackets && self.is_quoted() {
            Verdict::Word
        } else if after.starts_with("()") && self.is_in_sentence() {
            if tool.needs_arguments() { Verdict::Word } else { Verdict::Described(index) }
        } else if has_brackets || self.has_body() || self.is_labelled(tool) || self.is_alone() {
            Verdict::Call
        } else if !self.has_arguments(tool) {
            Verdict::Word
        } else if self.heads_lines() {
            Verdict::Call
        } else {
            Verdict::Described(index)
        }
    }

    /// Whether a name that is no tool's is written as a call to one.
    fn is_slip(&self) -> bool {
        let name = self.name();
        let after = self.after();
        // A program's own functions may have any name.
        let is_near = || match name.rsplit_once('.') {
            Some((_, last)) if self.is_in_fence => self.known.is_tool(last),
            _ => !self.is_in_fence && self.known.is_near(name),
        };
        if starts_keywords(after) {
            return is_near() || !self.calls.is_empty() && !self.is_in_sentence();
        }
        let before = scan::before(self.text, self.word.start);
        name.contains("functions.") && (before.ends_with("to=") || self.is_before_joint())
            || after.starts_with(['"', '\''])
                && self.label().is_some_and(is_name_key)
                && keys(after).next().is_some_and(|(key, _)| is_arguments_key(key))
                && (!self.calls.is_empty() || self.known.is_near(name))
    }

    fn name(&self) -> &str {
        &self.text[self.word.clone()]
    }

    fn after(&self) -> &str {
        scan::after(self.text, self.word.end)
    }

    fn is_in_sentence(&self) -> bool {
        let before = scan::line_before(self.text, self.word.start).trim_end_matches(DECORATION);
        !self.is_in_fence && before.ends_with(char::is_alphabetic)
    }

    /// Whether a sentence quotes a call that has been made, letter for letter.
    fn is_quoted(&self) -> bool {
        let Self { text, word: Range { start, .. }, .. } = *self;
        let mut made =
            self.calls.iter().take(MAX_QUOTED_CALLS).map(|call| &text[call.span.clone()]);
        made.any(|call| {
            if call.len() > MAX_QUOTED_BYTES || !text[start..].starts_with(call) {
                return false;
            }
            let rest = scan::line_after(text, start + call.len());
            self.is_in_sentence() || rest.starts_with('`') && rest.contains(char::is_alphabetic)
        })
    }

    fn is_name_of_document(&self) -> bool {
        self.label() == Some("name") && self.after().starts_with(['"', '\''])
    }

    /// Whether it is a tag, or arguments follow at once, as in `get_order: {…}`.
    fn has_body(&self) -> bool {
        let body = self.after().trim_start_matches(is_joint);
        let body = body.strip_prefix("json").map_or(body, str::trim_start);
        self.text[..self.word.start].ends_with('<')
            || self.after().starts_with(['[', '{'])
            || self.is_before_joint()
            || !self.is_name_of_document() && (body.starts_with('{') || starts_keywords(body))
    }

    /// Whether a mark follows that stands between a name and its arguments.
    fn is_before_joint(&self) -> bool {
        let next = scan::skip_one(self.text, self.word.end, &[' ']);
        let mark = marks::at(self.text, next);
        matches!(mark, Some((Role::Header | Role::Joint | Role::Key { .. }, _)))
    }

    fn heads_lines(&self) -> bool {
        !self.is_in_sentence() && scan::line_after(self.text, self.word.end).chars().all(is_joint)
    }

    /// Whether arguments follow before long, as in `get_order with id=7`.
    fn has_arguments(&self, tool: Signature<'_>) -> bool {
        if self.is_name_of_document() {
            return false;
        }
        let mut after = self.after();
        for (at, _) in after.match_indices(['<', '[']) {
            if let Some((Role::Calls | Role::Name | Role::Header, _)) =
                marks::at(self.text, self.word.end + at)
            {
                after = &after[..at];
                break;
            }
        }
        for (key, is_code) in keys(after).take(2) {
            if (is_code || self.heads_lines()) && (tool.takes(key) || is_arguments_key(key)) {
                return true;
            }
        }
        false
    }

    /// The word before the name, if a colon, an `=` or the end of a tag stands between them.
    fn label(&self) -> Option<&str> {
        let before = scan::before(self.text, self.word.start).trim_end_matches(DECORATION);
        let before = before.trim_end().strip_suffix([':', '=', '>'])?.trim_end_matches(DECORATION);
        before.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
    }

    /// Whether it is given as a tool, as in `Action: get_order` or `"name": "get_order"`.
    fn is_labelled(&self, tool: Signature<'_>) -> bool {
        let Some(label) = self.label() else { return false };
        let rest = scan::line_after(self.text, self.word.end);
        let is_whole_value =
            rest.starts_with(['"', '\'', '<']) || rest.trim_matches(DECORATION).is_empty();
        if !label.eq_ignore_ascii_case("name") {
            return is_whole_value && (is_name_key(label) || is_about_calls(label));
        }
        // A document may have such a name, but then its other keys are not a call's.
        let is_of_a_call = |key: &str| is_arguments_key(key) || tool.takes(key);
        let object = self.after().split('}').next().unwrap_or_default();
        let mut has_own = false;
        let mut has_other = false;
        for (key, _) in keys(object) {
            has_own |= is_of_a_call(key);
            has_other |= !is_label_key(key);
        }
        let before = scan::before(self.text, self.word.start);
        if let Some((_, earlier)) = before.rsplit_once('{')
            && !earlier.contains('}')
        {
            for (key, _) in keys(earlier) {
                has_other |= !is_name_key(key) && !is_label_key(key) && !is_of_a_call(key);
            }
        }
        is_whole_value && (has_own || !has_other)
    }

    /// Whether it is all that the reply says.
    fn is_alone(&self) -> bool {
        let is_blank = |text: &str| text.trim().trim_matches(DECORATION).is_empty();
        self.word.start <= scan::NEAR_BYTES
            && is_blank(&self.text[..self.word.start])
            && is_blank(self.after())
    }
}

/// Whether `c` may stand between a name and its arguments.
fn is_joint(c: char) -> bool {
    c.is_whitespace() || DECORATION.contains(&c) || ":,=>".contains(c)
}

/// Each word in `text` that is given a value, and whether that is done as in code: `id=` or `"id":`.
fn keys(text: &str) -> impl Iterator<Item = (&str, bool)> {
    text.match_indices([':', '=']).filter_map(|(at, sign)| {
        let bare = text[..at].trim_end_matches(['"', '\'', '*', '`']);
        let key = bare.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_\\".contains(c)).next()?;
        (!key.is_empty()).then_some((key, sign == "=" || text[..at].ends_with(['"', '\''])))
    })
}

fn is_about_calls(name: &str) -> bool {
    words(name).iter().any(|word| CALL_WORDS.contains(&word.as_str()))
}

/// Where more arguments for `tool` stand with no name, after a call to it that ends at `end`, as in
/// `get_order {"id": 7} {"id": 8}`.
pub(super) fn more_arguments(text: &str, end: usize, tool: Signature<'_>) -> Option<usize> {
    let at = skip_spaces(text, scan::skip_one(text, skip_spaces(text, end), &[',', ';']));
    let at = scan::fence_opener(text, at).map_or(at, |(_, content)| skip_spaces(text, content));
    let (key, _) = keys(scan::after(text, at).strip_prefix('{')?).next()?;
    tool.takes(key).then_some(at)
}

/// Whether a call's first mark stands at `at` in HTML's escapes, as `&lt;tool_call&gt;` does.
pub(super) fn is_escaped_call(reader: Reader<'_>, at: usize) -> bool {
    const ESCAPES: [([&str; 4], &str); 2] = [
        (["&lt;", "&#60;", "&#x3c;", "&#x3C;"], "<"),
        (["&gt;", "&#62;", "&#x3e;", "&#x3E;"], ">"),
    ];
    let near = scan::after(reader.text, at);
    if !ESCAPES[0].0.iter().any(|escape| near.starts_with(escape)) {
        return false;
    }
    let mut text = near.to_owned();
    for (escapes, plain) in ESCAPES {
        for escape in escapes {
            text = text.replace(escape, plain);
        }
    }
    match marks::at(&text, 0) {
        Some((Role::Calls, end)) => !Reader { text: &text, ..reader }.is_mentioned(end),
        Some((Role::Name, _)) => true,
        _ => false,
    }
}

/// Markup that may hold a call.
pub(super) enum Markup {
    /// A special token, which ends here.
    Token(usize),
    /// A tag, likewise.
    Tag(usize),
}

/// The markup at `at`, which is no mark that we know. `<b>` and `Vec<Action>` are words.
pub(super) fn markup(text: &str, at: usize, known: Known<'_>) -> Option<Markup> {
    let near = scan::after(text, at);
    if let Some((inner, _)) = near.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        let is_token = inner.contains('_') && inner.chars().all(|c| c.is_uppercase() || c == '_');
        return (is_token && is_about_calls(inner)).then_some(Markup::Token(at + inner.len() + 2));
    }
    let (inner, _) = near.strip_prefix('<')?.split_once('>')?;
    let has_bar = inner.starts_with(['|', '｜']) || inner.ends_with(['|', '｜']);
    if has_bar && inner.contains(char::is_alphabetic) && !inner.contains([' ', '\n', '<', '(']) {
        return Some(Markup::Token(at + inner.len() + 2));
    }
    let name = inner.split([' ', '=', '\n']).next().unwrap_or_default();
    let is_name = name_end(name, 0) > 0 && !text[..at].ends_with(char::is_alphanumeric);
    let is_call = || is_about_calls(name) || name.contains('_') && known.is_near(name);
    (is_name && is_call()).then_some(Markup::Tag(at + inner.len() + 2))
}
