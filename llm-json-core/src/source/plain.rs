//! A text as a reader sees it, with a map back to its bytes. Every scanner works on this.
//!
//! Entities are decoded, and markup, format characters and the marks of footnotes are gone. A word
//! that a line's end broke is whole. Each run of white space is one of these:
//!
//! | gap | stands for |
//! | --- | --- |
//! | `" "` | one space of any kind |
//! | `"\u{a0}"` | one that is thin or does not break, between digits |
//! | `"\t"` | more than one, or a tab |
//! | `"\n"` | a line's end |
//! | `"\n\n"` | the end of a paragraph, or of a table's row |
//! | `"|"` | the end of a cell |

use super::numerals;
use crate::base::order::Order;
use crate::base::text::{ceil_boundary, leading, run_end, trailing};
use std::ops::Range;

/// The gaps that may stand between a figure and a word of its own, such as `million` or `pm`.
pub(super) const SPACES: &[&str] = &["", " ", "\t", "\n"];

/// A hyphen before one of these was there before the line was broken.
const AFTER_A_HYPHEN: &[&str] = &["and", "und", "oder", "based", "owned", "related", "year", "old"];
const MAX_WORD_CHARS: usize = 32;

/// What a stretch of the original is to a reader.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Char(char),
    Nothing,
    SoftHyphen,
    /// Where markup within a line starts.
    Opening,
    Closing,
    LinkOpening,
    Space,
    NoBreakSpace,
    Tab,
    LineEnd,
    CellEnd,
    BlockEnd,
}

impl Part {
    pub(super) fn of(c: char) -> Self {
        match c {
            '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => Self::LineEnd,
            '\t' => Self::Tab,
            '\u{a0}' | '\u{2007}' | '\u{2009}' | '\u{202f}' => Self::NoBreakSpace,
            '\u{ad}' => Self::SoftHyphen,
            // Joiners, marks of direction, variation selectors and the Arabic stretch.
            '\u{34f}'
            | '\u{61c}'
            | '\u{640}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}' => Self::Nothing,
            '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' => Self::Nothing,
            '\u{e0100}'..='\u{e01ef}' => Self::Nothing,
            _ if c.is_whitespace() => Self::Space,
            _ => Self::Char(c),
        }
    }
}

/// A stretch of the original that is markup, an entity or a table's separator.
pub(super) type Cut = (Range<usize>, Part);

pub(super) struct Plain {
    pub(super) text: String,
    /// In order. Between them, each byte stands for one of the original.
    edits: Vec<Edit>,
}

struct Edit {
    plain: Range<u32>,
    original: Range<u32>,
}

impl Plain {
    pub(super) fn of(original: &str, mut cuts: Vec<Cut>) -> Self {
        if !cuts.is_sorted_by(|(a, _), (b, _)| a.start <= b.start) {
            cuts.order_by_key(|(range, _)| range.start);
        }
        let mut plain = Self { text: String::with_capacity(original.len()), edits: Vec::new() };
        let mut reader = Reader { text: original, cuts: &cuts, at: 0 };
        while reader.at < original.len() {
            plain.text.push_str(reader.take_ordinary());
            let start = reader.at;
            if let Some((Part::Char(c), end)) = reader.peek() {
                let is_footnote = is_raised(c) && takes_footnote(&plain.text);
                let mut bytes = [0; 4];
                plain.put(if is_footnote { "" } else { c.encode_utf8(&mut bytes) }, start..end);
                reader.move_to(end);
            }
            plain.put_gap(&mut reader);
        }
        plain
    }

    fn put(&mut self, text: &str, original: Range<usize>) {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        if text.len() != original.len() {
            let original = original.start as u32..original.end as u32;
            self.edits.push(Edit { plain: start..self.text.len() as u32, original });
        }
    }

    /// Puts one gap for all the white space and markup that comes next.
    fn put_gap(&mut self, reader: &mut Reader<'_>) {
        let start = reader.at;
        let gap = reader.take_gap();
        let (before, rest) = (&reader.text[..start], &reader.text[reader.at..]);
        if gap.lines == 1 && !gap.ends_cell && !gap.ends_block {
            if gap.has_soft_hyphen {
                return self.put("", start..reader.at);
            }
            if let Some(hyphen @ ('-' | '‐')) = before.chars().next_back()
                && let Some(head) = self.text.strip_suffix(hyphen)
                && is_one_word(last_word(head), first_word(rest))
            {
                self.text.pop();
                return self.put("", start - hyphen.len_utf8()..reader.at);
            }
        }
        self.put(gap.between(self.text.chars().next_back().unwrap_or(' ')), start..reader.at);
    }

    /// Where `range` of the plain text stands in the original.
    pub(super) fn in_original(&self, range: &Range<usize>) -> Range<usize> {
        let (start, end) = (range.start as u32, range.end as u32);
        let start = match self.last_edit_before(start + 1) {
            Some(edit) if start < edit.plain.end => edit.original.start,
            Some(edit) => edit.original.end + (start - edit.plain.end),
            None => start,
        };
        let end = match self.last_edit_before(end) {
            Some(edit) => edit.original.end + end.saturating_sub(edit.plain.end),
            None => end,
        };
        start as usize..end as usize
    }

    /// The last edit that starts before the byte `at` of the plain text.
    fn last_edit_before(&self, at: u32) -> Option<&Edit> {
        self.edits[..self.edits.partition_point(|edit| edit.plain.start < at)].last()
    }

    /// Where `range` of the original stands in the plain text.
    pub(super) fn in_plain(&self, range: &Range<usize>) -> Range<usize> {
        let place = |at: u32| {
            let earlier =
                &self.edits[..self.edits.partition_point(|edit| edit.original.start < at)];
            let at = match earlier.last() {
                Some(edit) => (edit.plain.end + at.saturating_sub(edit.original.end)) as usize,
                None => at as usize,
            };
            ceil_boundary(&self.text, at)
        };
        place(range.start as u32)..place(range.end as u32)
    }
}

struct Reader<'a> {
    text: &'a str,
    /// Those that start at `at` or later.
    cuts: &'a [Cut],
    at: usize,
}

impl<'a> Reader<'a> {
    fn move_to(&mut self, at: usize) {
        self.at = at;
        while let [(range, _), later @ ..] = self.cuts
            && range.start < at
        {
            self.cuts = later;
        }
    }

    fn before_next_cut(&self) -> &'a str {
        &self.text[self.at..self.cuts.first().map_or(self.text.len(), |(range, _)| range.start)]
    }

    /// Takes text that is plain as it is, which nearly all is.
    fn take_ordinary(&mut self) -> &'a str {
        // The first bytes of the characters that `Part::of` and `is_raised` know.
        let is_rare = |byte: u8| {
            (byte < b' ') & (byte != b'\n')
                | matches!(byte, 0xc2 | 0xcd | 0xd8 | 0xd9 | 0xe2 | 0xe3 | 0xef | 0xf3)
        };
        let needs_care = |byte: u8, next: u8| {
            is_rare(byte)
                | (byte <= b' ') & ((next <= b' ') | is_rare(next))
                | (byte == b'-') & (next == b'\n')
        };
        let rest = self.before_next_cut();
        let len = len_before(rest.as_bytes(), needs_care);
        self.at += len;
        &rest[..len]
    }

    /// The next part, and its end.
    fn peek(&self) -> Option<(Part, usize)> {
        if let Some((range, part)) = self.cuts.first()
            && range.start == self.at
        {
            return Some((*part, range.end));
        }
        let rest = &self.text[self.at..];
        let (c, len) = match rest.chars().next()? {
            '\r' if rest.starts_with("\r\n") => ('\n', 2),
            c => (c, c.len_utf8()),
        };
        Some((Part::of(c), self.at + len))
    }

    fn take_gap(&mut self) -> Gap {
        let mut gap = Gap::default();
        while let Some((part, mut end)) = self.peek() {
            match part {
                Part::Char(next) => return Gap { next, ..gap },
                Part::Nothing => {}
                Part::SoftHyphen => gap.has_soft_hyphen = true,
                Part::Opening => gap.opens = true,
                Part::Closing => gap.closes = true,
                Part::LinkOpening => gap.opens_link = true,
                Part::Space => {
                    // The padding of a table is taken at once.
                    let run = run_end(self.before_next_cut().as_bytes(), 0, |&byte| byte == b' ');
                    gap.width += run.max(1);
                    end = end.max(self.at + run);
                }
                Part::NoBreakSpace => {
                    gap.width += 1;
                    gap.has_no_break = true;
                }
                Part::Tab => gap.width += 2,
                Part::LineEnd => gap.lines += 1,
                Part::CellEnd => gap.ends_cell = true,
                Part::BlockEnd => gap.ends_block = true,
            }
            self.move_to(end);
        }
        gap
    }
}

/// All that stands between two characters that are seen.
#[derive(Default)]
struct Gap {
    /// In spaces.
    width: usize,
    lines: usize,
    has_no_break: bool,
    has_soft_hyphen: bool,
    opens: bool,
    opens_link: bool,
    closes: bool,
    ends_cell: bool,
    ends_block: bool,
    next: char,
}

impl Gap {
    /// What it is after `previous`.
    fn between(&self, previous: char) -> &'static str {
        if self.ends_block {
            "\n\n"
        } else if self.ends_cell {
            "|"
        } else if self.lines > 1 && !self.next.is_lowercase() {
            "\n\n"
        } else if self.lines > 0 {
            "\n"
        } else if self.width > 1 {
            "\t"
        } else if self.has_no_break && previous.is_numeric() && self.next.is_numeric() {
            "\u{a0}"
        } else if self.width > 0 {
            " "
        } else if self.has_markup_that_parts(previous) {
            "\t"
        } else {
            ""
        }
    }

    /// `<b>un</b>safe` is one word. `<b>12</b><b>34</b>` is two, as is `12.<a>1</a>` with its note.
    fn has_markup_that_parts(&self, previous: char) -> bool {
        let opens = self.opens || self.opens_link;
        (opens || self.closes) && previous.is_ascii_digit() && self.next.is_ascii_digit()
            || opens && self.closes && previous.is_alphanumeric() && self.next.is_alphanumeric()
            || self.opens_link && matches!(previous, '.' | ',') && self.next.is_numeric()
    }
}

/// How many bytes come before the first that `stops` at, given the one after it. After the last
/// there may be a gap.
#[inline]
fn len_before(bytes: &[u8], stops: impl Fn(u8, u8) -> bool) -> usize {
    // With no branch in it, a whole chunk is tested in a few instructions.
    const CHUNK: usize = 16;
    let mut len = 0;
    while let Some(chunk) = bytes[len..].first_chunk::<{ CHUNK + 1 }>()
        && !(0..CHUNK).fold(false, |any, at| any | stops(chunk[at], chunk[at + 1]))
    {
        len += CHUNK;
    }
    while len < bytes.len() && !stops(bytes[len], bytes.get(len + 1).copied().unwrap_or(b' ')) {
        len += 1;
    }
    len
}

/// Whether these two, with a hyphen and a line's end between them, are one word.
fn is_one_word(head: &str, tail: &str) -> bool {
    let is_number = |word: &str| numerals::is_spelled(word.to_ascii_lowercase().as_bytes());
    // A line may end in the grade `BBB-`.
    let is_small = head.ends_with(char::is_lowercase);
    head.chars().count() >= if is_small { 2 } else { 4 }
        && tail.chars().nth(1).is_some()
        && tail.starts_with(char::is_lowercase) == is_small
        && !AFTER_A_HYPHEN.contains(&tail)
        // `twenty-one` has its own hyphen, and `six-teen` has not.
        && (!is_number(head) || is_number(&format!("{head}{tail}")))
}

/// Whether a raised figure after `text` marks a note, and is no power of a unit as in `5 feet²`.
fn takes_footnote(text: &str) -> bool {
    let text = text.strip_suffix(['.', ',']).unwrap_or(text);
    let word = last_word(text);
    let before = &text[..text.len() - word.len()];
    let before = before.strip_suffix(' ').unwrap_or(before);
    let is_unit = before.ends_with('/') || before.ends_with(char::is_numeric);
    word.chars().nth(2).is_some() && !is_unit
}

pub(super) fn is_raised(c: char) -> bool {
    matches!(c, '⁰' | '¹' | '²' | '³' | '⁴'..='⁹' | '⁻')
}

fn has_case(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}

fn first_word(text: &str) -> &str {
    leading(text, MAX_WORD_CHARS, has_case)
}

fn last_word(text: &str) -> &str {
    trailing(text, MAX_WORD_CHARS, has_case)
}
