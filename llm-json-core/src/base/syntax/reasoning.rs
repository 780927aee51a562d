//! Which marks really open and close reasoning, and which are only mentioned in a sentence.

use super::Scan;
use super::framing::Framing::{Closes, Ends, Opens};
use super::framing::{REASONING_WORDS, framing};
use super::source::{Source, is_space};
use crate::base::text::floor_boundary;
use std::ops::Range;

/// The name of reasoning that stands in a fence, as in "```thinking".
const FENCED: &str = "```";

/// A line is looked at this far back from a mark, so that each look costs constant time.
const NEAR_BYTES: usize = 256;

/// The name of the reasoning that opens at `at` of a reply, and the mark's length. The caller knows
/// whether `at` is in a fence, where none does.
pub(crate) fn opening_reasoning(text: &str, at: usize) -> Option<(&'static str, usize)> {
    let (name, end) = Source::new(text, true).opening_reasoning(at).ok()??;
    Some((name, end - at))
}

/// How much of `text` is the rest of the reasoning `name`, with its closing mark.
pub(crate) fn reasoning_len(text: &str, name: &'static str) -> usize {
    let source = Source::new(text, true);
    for (at, _) in text.char_indices() {
        if let Ok(Some(end)) = source.closing_reasoning(at, name) {
            return end;
        }
    }
    text.len()
}

/// What turns out to have been reasoning, if the mark at `at` closes some that was not open. Earlier
/// reasoning ended at `since`.
pub(crate) fn unopened_reasoning(text: &str, since: usize, at: usize) -> Option<Range<usize>> {
    Source::new(text, true).unopened_reasoning(since, at).ok().flatten()
}

impl<'a> Source<'a> {
    /// The name of the reasoning that opens at `at`, and where its mark ends.
    pub(super) fn opening_reasoning(self, at: usize) -> Scan<Option<(&'static str, usize)>> {
        const CHANNEL: &str = "analysis";
        let opener = match self.bytes().get(at) {
            // With its special tokens stripped, gpt-oss begins `analysisWe need to…`.
            Some(b'a') if at == 0 => {
                let is_channel = self.has(0, CHANNEL)?
                    && self.char(CHANNEL.len())?.is_some_and(char::is_uppercase);
                is_channel.then_some(("analysis channel", CHANNEL.len()))
            }
            Some(b'`') => {
                let end = at + FENCED.len();
                (self.has(at, FENCED)? && self.has_any(end, &REASONING_WORDS)?)
                    .then_some((FENCED, end))
            }
            _ => match self.framing(at)? {
                Some((Opens(name), end)) => Some((name, end)),
                _ => None,
            },
        };
        // gpt-oss's stripped header follows the last message at once.
        Ok(if opener.is_some() && (self.bytes()[at] == b'a' || self.starts_line(at)) {
            opener
        } else {
            None
        })
    }

    /// Where the mark at `at` ends, if it closes the reasoning `name`.
    pub(super) fn closing_reasoning(self, at: usize, name: &'static str) -> Scan<Option<usize>> {
        Ok(match self.framing(at)? {
            Some((Closes(closed) | Ends(closed), end)) if closed == name => {
                let is_code = self.text[..at].ends_with(" `") && self.has(end, "`")?;
                (!is_code).then_some(end)
            }
            _ => (name == FENCED && self.has(at, FENCED)?).then_some(at + FENCED.len()),
        })
    }

    /// Such reasoning runs from an opener in mid-line, as in `Well, <think>`. With none, the
    /// template opened it in the prompt.
    pub(super) fn unopened_reasoning(self, since: usize, at: usize) -> Scan<Option<Range<usize>>> {
        let Some((Closes(name), end)) = self.framing(at)? else { return Ok(None) };
        if self.is_mentioned(at..end)? {
            return Ok(None);
        }
        for (offset, c) in self.text[since..at].char_indices().rev() {
            let start = since + offset;
            if matches!(c, '<' | '[' | '◁')
                && let Some((mark, len)) = framing(&self.text[start..at])
                && mark == Opens(name)
                && let Ok(false) = self.is_mentioned(start..start + len)
            {
                return Ok(Some(start..end));
            }
        }
        Ok(Some(0..end))
    }

    fn line_before(self, at: usize) -> &'a str {
        let near = &self.text[floor_boundary(self.text, at.saturating_sub(NEAR_BYTES))..at];
        near.rsplit(['\n', '\r']).next().unwrap_or_default().trim_start_matches(is_space)
    }

    /// Whether only other marks stand before `at` on its line, as `<|start|>assistant` does.
    pub(super) fn starts_line(self, at: usize) -> bool {
        let before = self.line_before(at).trim_end();
        let last_word = before.rsplit(' ').next().unwrap_or_default();
        before.is_empty()
            || before.starts_with('<') && last_word == before
            || last_word.contains("<|") && !last_word.contains('`')
    }

    /// Whether the mark is a word of a sentence, as in ``the `</think>` tag`` and `use </think> to end`.
    fn is_mentioned(self, mark: Range<usize>) -> Scan<bool> {
        let before = self.line_before(mark.start);
        if before.is_empty() {
            return Ok(false);
        }
        let is_in_sentence =
            before.ends_with(' ') && !before.trim_end().ends_with(['.', '!', '?', '}', ']']);
        let next = self.skip_at_most(NEAR_BYTES, mark.end, |byte| byte == b' ')?;
        Ok(match self.char(next)? {
            Some(quote @ ('`' | '"' | '\'')) if next == mark.end => {
                before.replace(FENCED, "").matches(quote).count() % 2 == 1
            }
            Some('.' | ',' | ';' | ':' | '?' | '!' | ')' | '”' | '’' | '」' | '。' | '，') => {
                true
            }
            Some(c) => is_in_sentence && next > mark.end && c.is_alphabetic(),
            None => false,
        })
    }
}
