//! Which words of a reply may be shown while it is still being written.

use super::finder::find;
use super::known::Known;
use super::marks::{self, Role};
use super::scan::{self, NEAR_BYTES, name_end, skip_spaces};
use super::suspects;
use crate::base::reply::Viewable;
use crate::base::syntax;
use std::ops::Range;

/// Follows the words that open a reply, up to the first mark after them. They are how the words that
/// [`find`] gives start, unless a later tag makes reasoning of them.
#[derive(Default)]
pub(crate) struct Words {
    at: usize,
    state: State,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Start,
    Reasoning(&'static str),
    Words,
    /// The rest is known only when the reply is whole.
    Over,
}

impl Words {
    /// The bytes of `text` that have become safe to show. Each `text` must extend the last.
    pub(crate) fn advance(&mut self, text: &str, known: Known<'_>) -> Range<usize> {
        loop {
            let next = match self.state {
                State::Start => self.start(text, known),
                State::Reasoning(name) => self.reasoning(text, name),
                State::Words => return self.words(text, known),
                State::Over => None,
            };
            match next {
                Some(state) => self.state = state,
                None => return self.at..self.at,
            }
        }
    }

    /// What the reply opens with, once that is clear.
    fn start(&mut self, text: &str, known: Known<'_>) -> Option<State> {
        self.at = skip_spaces(text, self.at);
        let at = self.at;
        let near = scan::after(text, at);
        if syntax::THINKING.starts_with(near) || is_unfinished(near) {
            return None;
        }
        if let Some((name, len)) = syntax::opening_reasoning(text, at) {
            self.at += len;
            return Some(State::Reasoning(name));
        }
        let word_end = name_end(text, at);
        match marks::at(text, at) {
            Some((Role::Noise | Role::Joint | Role::Over, end)) if near.starts_with('<') => {
                self.at = end
            }
            // Its word may yet turn out to be gpt-oss's `analysis`.
            Some((Role::Header | Role::Speaker, end)) => match name_end(text, end) {
                end if end < text.len() => self.at = end,
                _ => return None,
            },
            _ if word_end + 1 >= text.len() => return None,
            _ if near.starts_with(char::is_alphanumeric)
                && !text[word_end..].starts_with(['(', '\\', '='])
                && !known.is_tool(&text[at..word_end]) =>
            {
                return Some(State::Words);
            }
            _ if text.len() < at + NEAR_BYTES => return None,
            _ => {
                let found = find(near.view(), known, false);
                let is_words = found.calls.is_empty() && found.queries.is_empty();
                return Some(if is_words { State::Words } else { State::Over });
            }
        }
        Some(State::Start)
    }

    fn reasoning(&mut self, text: &str, name: &'static str) -> Option<State> {
        let end = self.at + syntax::reasoning_len(&text[self.at..], name);
        if end < text.len() {
            self.at = end;
            return Some(State::Start);
        }
        // Its closing mark may have begun.
        self.at = self.at.max(end - scan::before(text, end).len());
        None
    }

    fn words(&mut self, text: &str, known: Known<'_>) -> Range<usize> {
        let start = self.at;
        self.at = text.len();
        for (len, _) in text[start..].match_indices(['<', '[', '◁']) {
            let at = start + len;
            let is_mark = marks::at(text, at).is_some()
                || syntax::framing(&text[at..])
                    .is_some_and(|(mark, _)| mark != syntax::Framing::Tag)
                || suspects::markup(text, at, known).is_some();
            if is_mark {
                self.state = State::Over;
            }
            if is_mark || is_unfinished(scan::after(text, at)) {
                self.at = at;
                break;
            }
        }
        start..self.at
    }
}

/// Whether `near`, the end of the text so far, may be the start of a mark.
fn is_unfinished(near: &str) -> bool {
    let mut chars = near.chars();
    let closer = match chars.next() {
        Some('<') => '>',
        Some('[') => ']',
        Some('◁') => '▷',
        _ => return false,
    };
    near.len() < NEAR_BYTES / 2 && chars.next() != Some(' ') && !near.contains([closer, '\n'])
}
