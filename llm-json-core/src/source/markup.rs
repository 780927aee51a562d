//! The Markdown and HTML of a text. No source says which it is, so only what is well formed counts.

use super::html;
use super::plain::{Cut, Part};
use super::words::is_unspaced;
use crate::base::table::HashMap;
use crate::base::text::run_end;
use std::ops::Range;

/// How far the end of an emphasis, or of a link's text, may be from its start.
const MAX_INLINE_BYTES: usize = 512;
const ESCAPE: u8 = 0x1b;

#[derive(Default)]
pub(super) struct Markup {
    /// Emphasis, colours and escapes, which hide no word.
    pub(super) marks: Vec<Cut>,
    /// Tags, comments and the targets of links.
    pub(super) elements: Vec<Cut>,
    /// What the elements say that is not shown in its place: a link's target, a picture's `alt`.
    pub(super) asides: Vec<Range<usize>>,
    /// The ends of elements that the rest of the text is known to lack.
    pub(super) lacks: Vec<&'static str>,
    /// By the name of their tags, the hidden elements that are open, and `None` for each other one in them.
    pub(super) hidden: HashMap<String, Vec<Option<html::Hidden>>>,
    /// The runs of `*`, `_` or `` ` `` that may yet be closed.
    emphases: Vec<Range<usize>>,
    brackets: Vec<usize>,
}

impl Markup {
    pub(super) fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        let mut markup = Self::default();
        let mut from = 0;
        for at in marks(bytes) {
            if at < from {
                continue;
            }
            let end = match bytes[at] {
                b'<' => html::add_element(text, at, &mut markup),
                b'*' | b'_' | b'`' => Some(markup.add_emphasis(text, at)),
                b'\\' => markup.add_escape(text, at),
                ESCAPE => markup.add_colour(text, at),
                b']' => markup.add_link(text, at),
                b'[' => {
                    markup.brackets.push(at);
                    None
                }
                _ => None,
            };
            from = end.unwrap_or(from);
        }
        markup
    }

    /// Gives the end of what it has read, as the other `add_` methods do.
    fn add_escape(&mut self, text: &str, at: usize) -> Option<usize> {
        if !b"-+$*_.#()[]<>~".contains(text.as_bytes().get(at + 1)?) {
            return None;
        }
        self.marks.push((at..at + 1, Part::Nothing));
        Some(at + 2)
    }

    /// A terminal's code for a colour, as in a saved log.
    fn add_colour(&mut self, text: &str, start: usize) -> Option<usize> {
        let code = text[start + 1..].strip_prefix('[')?;
        let len = run_end(code.as_bytes(), 0, |byte| matches!(byte, b'0'..=b'9' | b';'));
        let end = text.len() - code[len..].strip_prefix('m')?.len();
        self.marks.push((start..end, Part::Opening));
        Some(end)
    }

    fn add_emphasis(&mut self, text: &str, start: usize) -> usize {
        let mark = text.as_bytes()[start];
        let end = run_end(text.as_bytes(), start, |&byte| byte == mark);
        let before = text[..start].chars().next_back().unwrap_or(' ');
        let after = text[end..].chars().next().unwrap_or(' ');
        let is_in_word = |c: char| c.is_alphanumeric() && !is_unspaced(c);
        // `2*3`, `2**3` and `snake_case` have none, and `un**safe**` has.
        let may_be_in_word = mark == b'*' && end - start > 1 && !before.is_numeric();
        let is_open = |run: &mut Range<usize>| {
            text.as_bytes()[run.start] == mark && start - run.end <= MAX_INLINE_BYTES
        };
        if !before.is_whitespace()
            && (mark != b'_' || !is_in_word(after))
            && let Some(opening) = self.emphases.pop_if(is_open)
        {
            self.marks.push((opening, Part::Opening));
            self.marks.push((start..end, Part::Closing));
        } else if !after.is_whitespace() && (may_be_in_word || !is_in_word(before)) {
            self.emphases.push(start..end);
        }
        end
    }

    /// `[text](target)`, of which `at` is the `]`.
    fn add_link(&mut self, text: &str, at: usize) -> Option<usize> {
        let start = self.brackets.pop().filter(|start| at - start <= MAX_INLINE_BYTES)?;
        let rest = text[at + 1..].strip_prefix('(')?;
        let inside = &rest[..rest.find([')', ']', '\n'])?];
        let has_title = inside.contains(" \"") && inside.ends_with('"');
        if !rest[inside.len()..].starts_with(')') || inside.contains(' ') && !has_title {
            return None;
        }
        let target = at + 2..at + 2 + inside.len();
        let end = target.end + 1;
        self.elements.push((start..start + 1, Part::LinkOpening));
        self.elements.push((at..end, Part::Closing));
        self.asides.push(target);
        Some(end)
    }
}

/// Where the bytes stand that markup starts with, in order.
fn marks(text: &[u8]) -> impl Iterator<Item = usize> {
    let mut searches = [[b'<', b'*', b'_'], [b'[', b']', b'`'], [b'\\', ESCAPE, ESCAPE]]
        .map(|[a, b, c]| memchr::memchr3_iter(a, b, c, text).peekable());
    std::iter::from_fn(move || {
        let first = searches.iter_mut().filter_map(|search| search.peek().copied()).min()?;
        searches.iter_mut().find_map(|search| search.next_if_eq(&first))
    })
}
