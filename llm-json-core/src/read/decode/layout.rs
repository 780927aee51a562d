//! Where a value stands among the lines and fences of its reply.

use crate::base::syntax::{self, Parser, is_space};
use crate::base::text::{ceil_boundary, floor_boundary, is_among};
use std::ops::Range;

/// A line is looked at this far from a value, so that each look costs constant time.
const NEAR_BYTES: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Layout<'a> {
    pub(super) text: &'a str,
    pub(super) parser: &'a Parser,
}

impl<'a> Layout<'a> {
    /// The language of the fence that `at` is in, if it is in one.
    pub(super) fn fence_language(self, at: usize) -> Option<&'a str> {
        let opened = self.parser.fences.partition_point(|fence| fence.start < at);
        if opened.is_multiple_of(2) {
            return None;
        }
        let rest = self.text[self.parser.fences[opened - 1].end..].trim_start_matches(' ');
        Some(&rest[..language_len(&rest[..floor_boundary(rest, 32)])])
    }

    /// Whether `at` is in a code sample, as `queue = []` is.
    pub(super) fn is_in_other_language(self, at: usize) -> bool {
        const OURS: &str = "json jsonc json5 jsonl ndjson text txt plaintext output";
        self.fence_language(at).is_some_and(|name| !name.is_empty() && !is_among(name, OURS))
    }

    /// Whether a fence opens after `at` and never closes.
    pub(super) fn has_open_fence_after(self, at: usize) -> bool {
        self.parser.fences.len() % 2 == 1
            && self.parser.fences.last().is_some_and(|fence| fence.start >= at)
    }

    /// The stretches of `range` that are not reasoning.
    pub(super) fn outside_reasoning(self, range: Range<usize>) -> Vec<Range<usize>> {
        let blocks = &self.parser.reasoning;
        let first = blocks.partition_point(|block| block.end <= range.start);
        let mut stretches = Vec::new();
        let mut from = range.start;
        for block in blocks[first..].iter().take_while(|block| block.start < range.end) {
            if from < block.start {
                stretches.push(from..block.start);
            }
            from = block.end;
        }
        if from < range.end {
            stretches.push(from..range.end);
        }
        stretches
    }

    /// The text of the reasoning that comes after `at`, less its tags.
    pub(super) fn reasoning_after(self, at: usize) -> String {
        let mut reasoning = String::new();
        for block in &self.parser.reasoning {
            if block.start >= at {
                let end = block.end.min(self.text.len());
                reasoning.push_str(&without_framing(&self.text[block.start..end]));
            }
        }
        reasoning
    }

    /// The text of `range`, less reasoning, fences and tags.
    pub(super) fn content(self, range: Range<usize>) -> String {
        let mut stretches = Vec::new();
        for stretch in self.outside_reasoning(range) {
            stretches.push(without_framing(&self.text[stretch]));
        }
        stretches.join("\n")
    }
}

/// What stands before `at` on its line, after any fence or tag.
pub(crate) fn lead_in(text: &str, at: usize) -> &str {
    let from = ceil_boundary(text, at.saturating_sub(NEAR_BYTES));
    let mut line = text[from..at].rsplit(['\n', '\r']).next().unwrap_or_default();
    // In `[a] [b] [c]`, each value would otherwise try every earlier one as a mark.
    let mut next =
        line.rfind('[').map_or(0, |last| last - usize::from(line[..last].ends_with('[')));
    while let Some(c) = line[next..].chars().next() {
        match framing_len(&line[next..]) {
            Some(len) => {
                line = &line[next + len..];
                next = 0;
            }
            None => next += c.len_utf8(),
        }
    }
    let line = line.trim_matches(is_space);
    if is_among(line, "json > `") { "" } else { line }
}

/// What stands after `at` on its line, before any fence or tag.
pub(super) fn lead_out(text: &str, at: usize) -> &str {
    let to = floor_boundary(text, at + NEAR_BYTES);
    let line = text[at..to].split(['\n', '\r']).next().unwrap_or_default();
    let last = line.find('[').unwrap_or(line.len());
    for (at, _) in line.char_indices() {
        if at > last {
            break;
        }
        if framing_len(&line[at..]).is_some() {
            return line[..at].trim_matches(is_space);
        }
    }
    line.trim_matches(is_space)
}

/// Whether a value at `at` starts its line or follows a colon, as an answer does.
pub(crate) fn is_introduced(text: &str, at: usize) -> bool {
    let before = lead_in(text, at).trim_end_matches(['*', '`', ' ']);
    before.is_empty() || before.ends_with([':', '：'])
}

/// Whether nothing but a full stop follows `at` on its line.
pub(crate) fn ends_line(text: &str, at: usize) -> bool {
    lead_out(text, at).trim_matches(['.', '。', '`', '*', ';']).is_empty()
}

/// The length of the fence, with its language, or of the tag that `text` starts with.
#[inline]
fn framing_len(text: &str) -> Option<usize> {
    let Some(&mark @ (b'`' | b'~')) = text.as_bytes().first() else {
        return syntax::framing(text).map(|(_, len)| len);
    };
    let marks = text.len() - text.trim_start_matches(char::from(mark)).len();
    let language = language_len(&text[marks..]);
    let is_language =
        text[marks + language..].trim_start_matches(' ').starts_with(['\n', '\r', '{', '[', '"'])
            || text[marks..marks + language].eq_ignore_ascii_case("json");
    (marks >= 3).then_some(marks + if is_language { language } else { 0 })
}

/// The length of the name that `text` starts with, as it may after a fence.
fn language_len(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_alphanumeric).count()
}

/// `text` with a line break for each fence and tag.
fn without_framing(mut text: &str) -> String {
    let mut content = String::with_capacity(text.len());
    while let Some(at) = text.find(['`', '~', '<', '[']) {
        if let Some(len) = framing_len(&text[at..]) {
            content.push_str(&text[..at]);
            content.push('\n');
            text = &text[at + len..];
        } else {
            content.push_str(&text[..=at]);
            text = &text[at + 1..];
        }
    }
    content + text
}
