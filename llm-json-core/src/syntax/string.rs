//! Where a string ends, when its quotes may be of any kind and its inner quotes unescaped.

use super::escape::{self, Escapes};
use super::scan::{is_plain, skip_plain};
use super::source::{Quote, Token};
use super::value::Expect;
use super::{Halt, Observer, Run, Scan};
use crate::outcome::RepairKind;
use crate::tree::{Kind, Slice};
use std::ops::Range;

const ESCAPED_QUOTES: &str =
    "the string to be closed, and the quotes inside it to be written `\\\"`";

/// A string whose end has not been found yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpenString {
    quote: Quote,
    is_key: bool,
    start: usize,
    content: usize,
    pub(super) scanned: usize,
    has_backslash: bool,
    has_control: bool,
    inner: Inner,
    has_inner_quote: bool,
}

/// What the unescaped quotes so far have opened.
#[derive(Clone, Copy, Debug)]
enum Inner {
    Nothing,
    /// A quotation, whose text starts here.
    Quotation(usize),
    /// JSON or code, `depth` brackets deep at `since`.
    Brackets {
        depth: usize,
        since: usize,
    },
}

impl OpenString {
    /// Takes `chunk`, which starts at `at`, if it only adds plain text.
    #[inline]
    pub(super) fn absorb(&mut self, at: usize, chunk: &str) -> bool {
        let plain = self.quote == Quote::Double && self.scanned == at && is_plain(chunk.as_bytes());
        self.scanned += if plain { chunk.len() } else { 0 };
        plain
    }

    #[inline]
    pub(super) fn value_so_far(&self) -> Option<Range<usize>> {
        (!self.is_key && self.quote != Quote::Escaped).then_some(self.content..self.scanned)
    }
}

impl<O: Observer> Run<'_, O> {
    /// Reads the string whose `"` is at `start`.
    #[inline(always)]
    pub(super) fn double_quoted(&mut self, start: usize, is_key: bool) -> Scan {
        let (bytes, content) = (self.source.bytes(), start + 1);
        let end = skip_plain(bytes, content);
        if bytes.get(end) == Some(&b'"') && end > content {
            let text = Slice::new(content..end);
            if is_key {
                self.took_key(text, end + 1);
                return Ok(());
            }
            if self.surely_closes(end) {
                self.took_scalar(Kind::String, text, start, end + 1);
                return Ok(());
            }
        }
        if !is_key && bytes.get(end) == Some(&b'\\') && self.take_well_escaped(start, end) {
            return Ok(());
        }
        self.string(Quote::Double, start, content, end)
    }

    /// Reads a value whose escapes, from the one at `first`, need no repair, decoding as it scans.
    /// Any other string is left as it was, to be scanned first and decoded afterwards.
    #[inline(never)]
    fn take_well_escaped(&mut self, start: usize, first: usize) -> bool {
        let (text, owned) = (self.source.text, &mut self.parser.tree.owned);
        let owned_from = owned.len();
        if owned.capacity() == 0 {
            owned.reserve((text.len() - start).min(4096));
        }
        owned.push_str(&text[start + 1..first]);
        let end = escape::decode_valid(text, first, self.parser.literal_escapes, owned);
        let closed = text.as_bytes().get(end) == Some(&b'"') && self.surely_closes(end);
        if closed {
            let decoded = self.parser.tree.owned_since(owned_from);
            self.took_scalar(Kind::String, decoded, start, end + 1);
        } else {
            self.parser.tree.owned.truncate(owned_from);
        }
        closed
    }

    /// Reads any string, whose text is plain from `content` to `scanned`.
    #[inline(never)]
    pub(super) fn string(
        &mut self,
        mut quote: Quote,
        start: usize,
        mut content: usize,
        mut scanned: usize,
    ) -> Scan {
        let is_key = self.parser.draft.expect == Expect::Key;
        let bytes = self.source.bytes();
        if matches!(quote, Quote::Double | Quote::Single) && scanned == content && !is_key {
            let mark = bytes[start];
            if self.source.byte(content)? == Some(mark)
                && self.source.byte(content + 1)? == Some(mark)
            {
                (quote, content, scanned) = (Quote::Triple(mark), content + 2, content + 2);
            }
        }
        let (has_backslash, has_control, has_inner_quote, inner) =
            (false, false, false, Inner::Nothing);
        self.resume_string(OpenString {
            quote,
            is_key,
            start,
            content,
            scanned,
            has_backslash,
            has_control,
            inner,
            has_inner_quote,
        })
    }

    pub(super) fn resume_string(&mut self, mut string: OpenString) -> Scan {
        match self.find_end(&mut string) {
            Ok(end) => self.finish_string(&string, end),
            Err(halt) => {
                match halt {
                    Halt::NeedMore => self.parser.string = Some(string),
                    Halt::CutOff => self.parser.pos = self.source.text.len(),
                    Halt::Fault => {}
                }
                Err(halt)
            }
        }
    }

    /// Moves `string.scanned` to the closing quote, and gives that quote's end.
    fn find_end(&mut self, string: &mut OpenString) -> Scan<usize> {
        let source = self.source;
        loop {
            if matches!(string.quote, Quote::Double | Quote::Escaped) {
                string.scanned = skip_plain(source.bytes(), string.scanned);
            }
            if string.quote == Quote::Double {
                let at = string.scanned;
                match source.bytes()[at..] {
                    [b'\\', escaped, ..] if escaped.is_ascii() => {
                        (string.has_backslash, string.scanned) = (true, at + 2);
                        continue;
                    }
                    [b'"', ..]
                        if matches!(string.inner, Inner::Nothing) && self.surely_closes(at) =>
                    {
                        return Ok(at + 1);
                    }
                    _ => {}
                }
            }
            let at = string.scanned;
            let c = source.char(at)?.ok_or(Halt::CutOff)?;
            let mut end = at + c.len_utf8();
            if c == '\\' {
                let escaped = source.char(end)?.ok_or(Halt::CutOff)?;
                end += escaped.len_utf8();
                if string.quote == Quote::Escaped {
                    match escaped {
                        '"' => return Ok(end),
                        // An escape of the inner JSON, whose subject may be escaped in turn.
                        '\\' if source.has(end, "\\\"")? || source.has(end, "\\\\")? => end += 2,
                        _ => {}
                    }
                }
                string.has_backslash = true;
            } else if c < ' ' {
                string.has_control = true;
            } else if string.quote == Quote::Escaped {
                return self.malformed(at, "every quote to be escaped, or none");
            } else if string.quote.may_close_with(c) {
                match string.quote {
                    Quote::Triple(b'"') if source.has(end, "\"\"")? => return Ok(end + 2),
                    Quote::Triple(b'\'') if source.has(end, "''")? => return Ok(end + 2),
                    Quote::Triple(_) => {}
                    _ => {
                        if string.is_key || self.closes(string, at, end)? {
                            return Ok(end);
                        }
                        string.has_inner_quote = true;
                    }
                }
            }
            string.scanned = end;
        }
    }

    /// The commonest ways for the `"` at `at` to end a string with no inner quote open. No
    /// quotation starts in the middle of a word, or before JSON's own punctuation.
    #[inline(always)]
    fn surely_closes(&self, at: usize) -> bool {
        let bytes = self.source.bytes();
        bytes[at - 1].is_ascii_alphabetic()
            || matches!(
                bytes[at + 1..],
                [b'}' | b']', ..] | [b',', b'"' | b'}' | b']', ..] | [b',', b' ', b'"', ..]
            )
    }

    /// Whether the quote at `at..end` ends the string. If not, notes what it opens or closes.
    #[inline(never)]
    fn closes(&mut self, string: &mut OpenString, at: usize, end: usize) -> Scan<bool> {
        let text = self.source.text;
        let before = &text[string.content..at];
        let previous = before.chars().next_back();
        let single = matches!(string.quote, Quote::Single | Quote::CurlySingle);

        if let Inner::Brackets { depth, since } = string.inner {
            let depth = text[since..at].bytes().fold(depth, |depth, byte| match byte {
                b'{' | b'[' => depth + 1,
                b'}' | b']' => depth.saturating_sub(1),
                _ => depth,
            });
            if depth > 0 {
                string.inner = Inner::Brackets { depth, since: at };
                return Ok(false);
            }
            string.inner = Inner::Nothing;
        }
        let in_word = previous.is_some_and(|c| c.is_ascii_alphanumeric());
        if single && previous.is_some_and(char::is_alphanumeric) {
            // An apostrophe.
            if self.source.char(end)?.is_some_and(char::is_alphabetic) {
                return Ok(false);
            }
        }
        if let Inner::Quotation(start) = string.inner {
            if !self.ends_quotation(start, at, end)? {
                return self.malformed(at, ESCAPED_QUOTES);
            }
            string.inner = Inner::Nothing;
            return Ok(false);
        }
        let after_letter = !single && previous.is_some_and(|c| c.is_ascii_alphabetic());
        if after_letter || self.structure_follows(end, false)? {
            return Ok(true);
        }
        let next = self.source.char(end)?.unwrap_or(' ');
        if in_word && !matches!(next, '\r' | '\n') {
            // Inches, feet or a possessive, as in `3/4" pipe` or `the dogs' bowls`.
            return Ok(next == ':' || next.is_alphanumeric() && next != 'x');
        }
        if next.is_whitespace() && !matches!(previous, Some('(' | '=')) {
            return Ok(true);
        }
        string.inner = match before.trim_end().ends_with(['{', '[']) {
            true => Inner::Brackets { depth: 1, since: at },
            false => Inner::Quotation(end),
        };
        Ok(false)
    }

    /// Whether the quote at `at..end` can only be the end of the quotation that began at `start`.
    /// Otherwise the string's own closing quote may be missing, or it is really several strings.
    fn ends_quotation(&self, start: usize, at: usize, end: usize) -> Scan<bool> {
        let text = self.source.text;
        let quoted = &text[start..at];
        let next = self.source.ahead(end)?;
        let is_key = next.token == Token::Colon
            && (self.keys.knows(quoted) || {
                let value = self.source.ahead(next.end)?;
                value.token != Token::Other
                    || text[value.start..].starts_with(|c: char| c.is_ascii_digit())
            });
        let in_code = text[..start].chars().rev().nth(1).is_some_and(|c| "(= ".contains(c));
        let joins_strings = quoted.is_empty() && !in_code
            || quoted.trim().starts_with('+') && quoted.trim().ends_with('+')
            || quoted.len() > 2 && quoted.ends_with(char::is_whitespace);
        Ok(!is_key && !joins_strings && !self.structure_follows(end, true)?)
    }

    /// Whether what follows a quote reads as the JSON around a string. With a quotation open,
    /// that takes more: a key must have its colon, and if unquoted, be one of the schema's.
    fn structure_follows(&self, end: usize, in_quotation: bool) -> Scan<bool> {
        let in_object = self.parser.draft.in_object;
        let next = self.source.ahead(end)?;
        let gap = &self.source.bytes()[end..next.start];
        let is_known = |key: Option<&str>| key.is_some_and(|key| self.keys.knows(key));
        Ok(match next.token {
            Token::End | Token::Close(_) => true,
            Token::Comma => {
                let member = self.source.ahead(next.end)?;
                match member.token {
                    Token::Quote(_) if in_object && in_quotation => {
                        self.source.key(member.start)?.is_some()
                    }
                    Token::Other if in_object => {
                        let key = self.source.bare_key(member.start)?;
                        if in_quotation { is_known(key) } else { key.is_some() }
                    }
                    Token::Other | Token::Open(_) => !in_quotation,
                    _ => true,
                }
            }
            Token::Quote(_) if in_object && gap.is_empty() => {
                is_known(self.source.key(next.start)?)
            }
            Token::Quote(_) if in_object => self.source.key(next.start)?.is_some(),
            Token::Quote(_) | Token::Comment => !gap.is_empty(),
            Token::Fence | Token::Tag => {
                !in_quotation && (gap.contains(&b'\n') || self.source.has(next.start, "<|")?)
            }
            Token::Other if self.closes_tuple(next.start) => !in_quotation,
            Token::Other if in_object => {
                let any_key_will_do = self.keys.open && !in_quotation && gap.contains(&b'\n');
                let key = if gap.is_empty() { None } else { self.source.bare_key(next.start)? };
                is_known(key) || any_key_will_do && key.is_some()
            }
            _ => false,
        })
    }

    fn finish_string(&mut self, string: &OpenString, end: usize) -> Scan {
        let raw = string.content..string.scanned;
        let whole = string.start..end;
        let mut text = Slice::new(raw.clone());
        if string.has_backslash {
            let parser = &mut *self.parser;
            let escapes = Escapes {
                quote: string.quote,
                is_key: string.is_key,
                literal: parser.literal_escapes,
            };
            let owned_from = parser.tree.owned.len();
            match escape::decode(&self.source.text[raw], escapes, &mut parser.tree.owned) {
                Ok(repair) => {
                    text = parser.tree.owned_since(owned_from);
                    repair.into_iter().for_each(|kind| self.mark(kind, whole.clone()));
                }
                Err(expected) => {
                    // Resume after the string, whose brackets do not count.
                    self.parser.pos = end;
                    self.parser.draft.substantial = true;
                    return self.malformed(string.start, expected);
                }
            }
        }
        match string.quote {
            Quote::Double => {}
            Quote::Escaped => self.mark(RepairKind::EscapedJson, whole.clone()),
            _ => self.mark(RepairKind::Quotes, whole.clone()),
        }
        if string.has_control {
            self.mark(RepairKind::ControlCharacter, whole.clone());
        }
        if string.has_inner_quote {
            self.mark(RepairKind::InnerQuote, whole);
        }
        if string.is_key {
            self.took_key(text, end);
        } else {
            self.took_scalar(Kind::String, text, string.start, end);
        }
        Ok(())
    }
}
