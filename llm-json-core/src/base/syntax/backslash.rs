//! Whether a valid escape is meant as one, as in `"a\nb"`, or is a backslash that the model did not
//! double, as in `"$a \neq b$"` and `"C:\temp"`.

use super::tex::{self, Command};
use crate::base::text::{ceil_boundary, run_end};
use Reading::{Either, Escape, LikelyEscape, Raw};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Escape,
    /// An escape, unless another string of the reply turns out to be written raw.
    LikelyEscape,
    Raw,
    /// A query if the string is valid JSON, and otherwise a fault.
    Either,
}

/// Whether the valid escape at `at` needs its whole string to be looked at. Nearly none does.
#[inline]
pub(super) fn needs_context(text: &str, at: usize) -> bool {
    let bytes = text.as_bytes();
    match bytes[at + 1..] {
        [b'b', ..] => true,
        [b'n', b'a'..=b'z', ..] if may_be_command(&text[at..]) => true,
        [b'n', b'a'..=b'z' | b'0'..=b'9' | b'_', ..] => {
            // A path has no space for a while, and text soon does.
            !has_near_space(&bytes[..at])
                || word_start(text, at) < at && has_drive(&text[word_start(text, at)..])
        }
        [b't' | b'r' | b'f', next, ..] => {
            next.is_ascii_lowercase() || next.is_ascii_digit() || next == b'_'
        }
        _ => false,
    }
}

/// Whether there is a space near the end of `before`, and within the same string.
fn has_near_space(before: &[u8]) -> bool {
    for byte in before.iter().rev().take(MAX_WORD_BYTES) {
        match byte {
            b' ' => return true,
            b'"' => break,
            _ => {}
        }
    }
    false
}

fn may_be_command(text: &str) -> bool {
    tex::command(text).is_some() || tex::takes_argument(text)
}

/// Whether the rest of an unfinished string could show the valid escape at `at` to be raw.
pub(super) fn may_turn_raw(raw: &str, at: usize) -> bool {
    let may_be_path = is_relative_path(raw)
        || matches!(raw.as_bytes(), [_, b':', b'\\', ..] | [b'%', b'A'..=b'Z' | b'a'..=b'z', ..]);
    match raw.as_bytes()[at + 1..] {
        [b'\\', next, ..] => !next.is_ascii_graphic() || next.is_ascii_digit() || next == b'\\',
        [b'\\' | b'b', ..] => true,
        _ if may_be_path => true,
        [b'f' | b'n' | b'r' | b't', ..] => {
            let (name, rest) = tex::word(&raw[at..]);
            rest.is_empty() && name.len() < MAX_WORD_BYTES || tex::command(&raw[at..]).is_some()
        }
        _ => false,
    }
}

fn is_relative_path(raw: &str) -> bool {
    raw.starts_with(".\\") || raw.starts_with("..\\")
}

/// How far a path is followed on either side of a backslash.
const MAX_WORD_BYTES: usize = 128;

fn in_path(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"\\._-:%~".contains(byte)
}

/// Where the run of a path's characters that holds `at` starts.
fn word_start(text: &str, at: usize) -> usize {
    let mut start = at;
    while start > at.saturating_sub(MAX_WORD_BYTES) && in_path(&text.as_bytes()[start - 1]) {
        start -= 1;
    }
    ceil_boundary(text, start).min(at)
}

/// `A:` and `Q:` are more often labels, and `x:` a key.
fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [b'C'..=b'P' | b'R'..=b'Z' | b'c'..=b'e', b':', b'\\', next, ..] if *next != b'\\')
}

/// Whether `text` starts as `%APPDATA%\temp` does. `%d%\n` is a format.
fn has_variable(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('%') else { return false };
    let Some((name, _)) = rest.split_once("%\\") else { return false };
    name.len() > 2 && !name.contains(['%', '\\'])
}

/// Each backslash of `raw` that no other escapes, with the byte after it.
fn backslashes(raw: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let at = from + memchr::memchr(b'\\', raw.as_bytes().get(from..)?)?;
        from = at + 2;
        Some((at, raw.as_bytes().get(at + 1).copied().unwrap_or(0)))
    })
}

fn is_invalid(raw: &str, at: usize) -> bool {
    match raw.as_bytes()[at + 1..] {
        [b'u', ref digits @ ..] => {
            digits.len() < 4 || !digits[..4].iter().all(u8::is_ascii_hexdigit)
        }
        [next, ..] => !b"\"'\\/bfnrt".contains(&next),
        [] => true,
    }
}

/// Whether `raw` is one Windows path and nothing else, with none of its backslashes doubled.
pub(super) fn is_windows_path(raw: &str) -> bool {
    let has_invalid = || backslashes(raw).any(|(at, _)| is_invalid(raw, at));
    let is_rooted = match raw.as_bytes() {
        [drive, b':', b'\\', ..] => has_drive(raw) || drive.is_ascii_alphabetic() && has_invalid(),
        _ => (is_relative_path(raw) || raw.starts_with('%')) && has_invalid(),
    };
    // `\nDone.` is a new line, and `\notes` a folder.
    let is_name = |name: &str| {
        !name.is_empty()
            && !name.contains(['/', ':', '*', '?', '"', '<', '>', '|', '\n'])
            && !name.ends_with([' ', '.', ',', '!'])
            && name.split(' ').count() <= 4
            && (!name.starts_with(['n', 'r', 't', 'f'])
                || matches!(name.as_bytes(), [_, b'a'..=b'z' | b'0'..=b'9' | b'_', ..]))
    };
    is_rooted && raw.split('\\').skip(1).all(is_name) && (!raw.contains(' ') || has_invalid())
}

/// What a whole string shows about its backslashes.
#[derive(Default)]
pub(super) struct Evidence<'a> {
    raw: &'a str,
    math: Vec<Range<usize>>,
    /// Where each `\n` is that can only be a new line.
    newlines: Vec<usize>,
    /// From each raw `\begin` to its `\end`.
    environments: Vec<Range<usize>>,
    /// It is not valid JSON, so none of its escapes has to be taken at its word.
    pub(super) has_invalid: bool,
    /// It has a backslash that is surely no escape.
    has_raw: bool,
    /// That one is TeX's.
    has_raw_tex: bool,
    /// It has a command whose backslash is doubled, as JSON wants.
    has_doubled: bool,
    /// It has a `\t` that can only be a tab.
    has_tab: bool,
}

impl<'a> Evidence<'a> {
    pub(super) fn of(raw: &'a str) -> Self {
        let mut seen = Self { raw, math: tex::math(raw), ..Self::default() };
        let mut open = Vec::new();
        for (at, next) in backslashes(raw) {
            let command = tex::command(&raw[at..]);
            let (name, rest) = tex::word(&raw[at..]);
            seen.has_invalid |= is_invalid(raw, at);
            let is_raw = is_invalid(raw, at) || command == Some(Command::Unmistakable);
            seen.has_raw |= is_raw;
            seen.has_raw_tex |= is_raw
                && (command.is_some()
                    || !name.is_empty() && rest.starts_with('{')
                    || seen.math_around(at + 2).is_some());
            match (next, name) {
                (b'n', _) if command.is_none() && !tex::takes_argument(&raw[at..]) => {
                    seen.newlines.push(at)
                }
                (b't', _) if command.is_none() => seen.has_tab = true,
                (b'\\', _) if open.is_empty() => {
                    seen.has_doubled |=
                        matches!(raw.as_bytes()[at + 2..], [b'a'..=b'z' | b'A'..=b'Z' | b'(', ..]);
                }
                (_, "begin") => open.push(at),
                (_, "end") => {
                    if let Some(start) = open.pop()
                        && open.is_empty()
                    {
                        seen.environments.push(start..at);
                    }
                }
                _ => {}
            }
        }
        if let Some(&start) = open.first() {
            seen.environments.push(start..raw.len());
        }
        seen
    }

    /// In a script, two `$` with lines or statements between them are no delimiters.
    fn math_around(&self, at: usize) -> Option<&Range<usize>> {
        const MAX_FORMULA_BYTES: usize = 512;
        let math = around(&self.math, at)?;
        let before = &self.raw[..math.start];
        let is_display = before.ends_with("$$") || before.ends_with('[');
        let is_formula = self.has_raw
            || math.len() < MAX_FORMULA_BYTES
                && !self.raw[math.clone()].contains(['"', ';', '#'])
                && (is_display || !self.has_newline(math));
        is_formula.then_some(math)
    }

    fn has_newline(&self, within: &Range<usize>) -> bool {
        let next = self.newlines.partition_point(|&newline| newline < within.start);
        next < self.newlines.len() && self.newlines[next] < within.end
    }

    /// How to read the `\\` at `at`: as one backslash, or as TeX's line break.
    pub(super) fn pair(&self, at: usize) -> Reading {
        let after = &self.raw[at + 2..];
        let is_doubled_again = after.starts_with("\\\\") || self.raw[..at].ends_with('\\');
        let starts_word = after.starts_with(char::is_alphabetic);
        let ends_row = matches!(after.as_bytes(), [] | [b'0'..=b'9' | b'\\', ..])
            || after.starts_with(char::is_whitespace);
        if !self.has_raw || is_doubled_again {
            return Escape;
        }
        // `\\server\share` may have lost half of its first two.
        let may_be_share = at == 0 && !self.has_raw_tex && self.raw.as_bytes().iter().all(in_path);
        let in_environment = around(&self.environments, at).is_some();
        if starts_word && (may_be_share || in_environment) {
            Either
        } else if !self.has_doubled && (in_environment || ends_row && self.has_raw_tex) {
            Raw
        } else if ends_row {
            Either
        } else {
            Escape
        }
    }

    /// How to read the `\b`, `\f`, `\n`, `\r` or `\t` at `at`.
    pub(super) fn control(&self, at: usize) -> Reading {
        let reading = self.likeliest(at);
        // In valid JSON, a new line or an indent is never changed, nor a tab among other tabs.
        let is_layout = self.raw[at..].starts_with("\\n")
            || self.indents(at)
            || self.has_tab && self.raw[at..].starts_with("\\t");
        if reading == Raw && is_layout && !self.has_invalid { Either } else { reading }
    }

    fn indents(&self, at: usize) -> bool {
        let before = self.raw[..at].trim_end_matches(' ');
        self.raw[at..].starts_with("\\t")
            && (before.is_empty()
                || ["\\n", "\\t", "\n"].iter().any(|start| before.ends_with(start)))
    }

    fn likeliest(&self, at: usize) -> Reading {
        let (before, text) = self.raw.split_at(at);
        let (name, rest) = tex::word(text);
        let math = self.math_around(at);
        match tex::command(text) {
            Some(Command::Unmistakable) => Raw,
            Some(Command::Mistakable) => self.mistakable(at, math),
            // Only a list of escapes, as in a test of a parser, plainly means its backspace.
            None if name.starts_with('b') => {
                let is_listed = name == "b"
                    && rest.starts_with('\\')
                    && before.as_bytes().iter().rev().nth(1) == Some(&b'\\');
                if self.has_raw || math.is_some() && name.len() > 2 {
                    Raw
                } else if is_listed {
                    Escape
                } else {
                    Either
                }
            }
            None => {
                // `\frametitle{` and `\todo{` need no other TeX, but code has `\nbody{`.
                let has_argument = tex::takes_argument(text) && !name.starts_with('n');
                let looks_like_tex = math.is_some() || self.has_raw_tex || has_argument;
                // A `\t` at the very start passes for an indent, unless an argument follows.
                let opens_string = at == 0 && name.starts_with('t') && has_argument;
                if looks_like_tex && self.may_be_unlisted(at) || opens_string {
                    return Either;
                }
                self.in_word(at)
            }
        }
    }

    /// Whether, amid TeX, the escape at `at` could start a command that is not listed, as `\rank` does.
    /// Lines start with small letters all the time, so `\norm` needs its `{`.
    fn may_be_unlisted(&self, at: usize) -> bool {
        match tex::word(&self.raw[at..]).0.as_bytes() {
            [b'n', b'a'..=b'z', ..] => tex::takes_argument(&self.raw[at..]),
            [b't' | b'r' | b'f', b'a'..=b'z', more @ ..] => {
                (self.has_raw_tex || !more.is_empty()) && !self.indents(at)
            }
            _ => false,
        }
    }

    fn mistakable(&self, at: usize, math: Option<&Range<usize>>) -> Reading {
        let (before, text) = self.raw.split_at(at);
        // A line seldom ends in a space, and where no other ends in `\n`, this one hardly does.
        let may_be_newline = |within: &Range<usize>| {
            text.starts_with("\\n")
                && tex::word(text).0.len() == 2
                && !before.ends_with(' ')
                && self.has_newline(within)
        };
        if let Some(math) = math {
            // In `cost $5\top $`, the signs are no delimiters.
            let may_be_prose =
                !self.has_raw && (self.has_newline(math) || self.raw[..math.end].ends_with(' '));
            return if may_be_newline(math) || may_be_prose { Either } else { Raw };
        }
        // A superscript or a subscript is math without delimiters: `1000^{\rm th}`.
        let is_script = before.ends_with("^{") || before.ends_with("_{");
        if is_script || self.has_raw_tex && !may_be_newline(&(0..self.raw.len())) {
            return Raw;
        }
        let may_be_raw = self.has_raw
            || text.starts_with("\\r")
            || before.ends_with(' ')
            || before.is_empty() && tex::word(text).0.len() > 2
            || self.in_word(at) == Either;
        if may_be_raw { Either } else { LikelyEscape }
    }

    /// An escape in the middle of a word may be part of a path, as in `lib\tests\Parser.cs`.
    fn in_word(&self, at: usize) -> Reading {
        let start = word_start(self.raw, at);
        let bytes = self.raw.as_bytes();
        let end = run_end(&bytes[..bytes.len().min(at + MAX_WORD_BYTES)], at, in_path);
        let Some(word) = self.raw.get(start..end) else { return Escape };
        if start == at
            || self.has_raw_tex
            || !matches!(bytes.get(at + 2), Some(b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_'))
        {
            return Escape;
        }
        let has_raw_folder = backslashes(word)
            .any(|(at, next)| at > 0 && next.is_ascii_alphanumeric() && is_invalid(word, at));
        let is_lower = !bytes[at + 2].is_ascii_uppercase();
        let is_domain = at - start > 1 && bytes[start..at].iter().all(u8::is_ascii_uppercase);
        let is_one_line_break = bytes[at + 1] == b'n'
            && word.matches('\\').count() == 1
            && !word.trim_end_matches('.').contains('.');
        // A form feed or a lone return is seldom in what looks like `.\tmp\foo` or `CORP\ralph`.
        let is_odd_control =
            matches!(bytes[at + 1], b'f' | b'r') && (word.matches('\\').count() > 1 || is_domain);
        let is_rooted = (has_drive(word) || has_variable(word)) && !is_one_line_break;
        if has_raw_folder || is_lower && (is_odd_control || is_rooted) {
            Either
        } else if is_lower && word.len() == self.raw.len() {
            LikelyEscape
        } else {
            Escape
        }
    }
}

/// The one of `spans`, which are in order, that holds `at`.
fn around(spans: &[Range<usize>], at: usize) -> Option<&Range<usize>> {
    let span = spans.get(spans.partition_point(|span| span.end <= at))?;
    span.contains(&at).then_some(span)
}
