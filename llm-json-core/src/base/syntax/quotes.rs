//! Whether a quote ends its string, or is an inner one that the model did not escape.

use super::source::{Quote, Token};
use super::{Observer, Run, Scan};
use crate::base::text::starts_with_digit;

const ESCAPED_QUOTES: &str =
    "the string to be closed, and the quotes inside it to be written `\\\"`";

/// What the unescaped quotes so far have opened.
#[derive(Clone, Copy, Debug)]
pub(super) enum Inner {
    Nothing,
    /// A quotation, whose text starts here.
    Quotation(usize),
    /// JSON or code, `depth` brackets deep at `since`.
    Brackets {
        depth: usize,
        since: usize,
    },
}

impl<O: Observer> Run<'_, O> {
    /// The commonest ways for the `"` at `at` to end a string with no inner quote open. No
    /// quotation starts before JSON's own punctuation.
    #[inline(always)]
    pub(super) fn surely_closes(&self, at: usize) -> bool {
        let bytes = self.source.bytes();
        match bytes[at + 1..] {
            [b'}' | b']', ..] | [b',', b'"' | b'}' | b']' | b'\n', ..] | [b',', b' ', b'"', ..] => {
                true
            }
            [b'\n' | b'\r', ..] | [b',', b'a'..=b'z', ..] => bytes[at - 1].is_ascii_alphabetic(),
            _ => false,
        }
    }

    /// Whether the quote at `at..end` ends the string whose text starts at `content`. If not, notes
    /// what it opens or closes.
    #[inline(never)]
    pub(super) fn closes(
        &mut self,
        quote: Quote,
        content: usize,
        inner: &mut Inner,
        at: usize,
        end: usize,
    ) -> Scan<bool> {
        let text = self.source.text;
        let before = &text[content..at];
        let previous = before.chars().next_back();
        let single = matches!(quote, Quote::Single | Quote::CurlySingle);

        if let Inner::Brackets { depth, since } = *inner {
            let depth = depth_after(&text[since..at], depth);
            if depth > 0 {
                *inner = Inner::Brackets { depth, since: at };
                return Ok(false);
            }
            *inner = Inner::Nothing;
            if quote == Quote::Double && self.surely_closes(at) {
                return Ok(true);
            }
        }
        let in_word = matches!(previous, Some('0'..='9' | 'a'..='z' | 'A'..='Z'));
        let is_apostrophe = single
            && previous.is_some_and(char::is_alphanumeric)
            && self.source.char(end)?.is_some_and(char::is_alphabetic);
        if is_apostrophe {
            return Ok(false);
        }
        if let Inner::Quotation(start) = *inner {
            if !self.ends_quotation(start, at, end)? {
                return self.malformed(at, ESCAPED_QUOTES);
            }
            *inner = Inner::Nothing;
            return Ok(false);
        }
        // `„Zima"` opens with one kind of quote and closes with another.
        let in_quotation = quote == Quote::Double && has_open_curly(before);
        let follows_letter = !single && matches!(previous, Some('a'..='z' | 'A'..='Z'));
        let ends = follows_letter && !in_quotation || self.structure_follows(end, in_quotation)?;
        if ends || in_quotation && self.parser.draft.in_object {
            return Ok(ends);
        }
        let next = self.source.char(end)?.unwrap_or(' ');
        // Among items, `"4" 5"` or `"да"/"нет"` may as well be two, so only a word in quotes will do.
        let opens_a_word = matches!(previous, Some(' ' | '(' | '=')) && next.is_alphanumeric();
        if !self.parser.draft.in_object && !opens_a_word || follows_letter {
            return Ok(true);
        }
        if in_word && !matches!(next, '\r' | '\n') {
            // Inches, feet or a possessive, as in `3/4" pipe` or `the dogs' bowls`.
            return Ok(matches!(next, ':' | '{' | '[') || next.is_alphanumeric() && next != 'x');
        }
        if next.is_whitespace()
            && !matches!(previous, Some('(' | '=' | '`'))
            && !before.ends_with("= ")
        {
            return Ok(true);
        }
        *inner = if before.trim_end().ends_with(['{', '[']) {
            Inner::Brackets { depth: 1, since: at }
        } else {
            Inner::Quotation(end)
        };
        Ok(false)
    }

    /// Where a string that opened with `"` has closed with `”`, if the text from `content` up to the
    /// line break or quote at `at` ends so, and a declared key or the closer stands next.
    pub(super) fn curly_end(&self, content: usize, at: usize) -> Scan<Option<usize>> {
        let before = self.source.text[content..at].trim_end_matches(' ');
        let text = before.strip_suffix(',');
        let Some(body) = text.unwrap_or(before).strip_suffix('”') else { return Ok(None) };
        if has_open_curly(body) {
            return Ok(None);
        }
        let next = self.source.ahead(at)?;
        let ends = match next.token {
            Token::Quote(_) => text.is_some() && self.has_declared_key(next.start)?,
            Token::Close(_) => {
                matches!(self.source.ahead(next.end)?.token, Token::End | Token::Fence)
            }
            _ => false,
        };
        Ok((ends && self.parser.draft.in_object).then_some(content + body.len()))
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
                value.token != Token::Other || starts_with_digit(&text[value.start..])
            });
        let in_code = matches!(text[..start].chars().rev().nth(1), Some('(' | '=' | ' ' | '`'));
        // `"abc "` may end in a space, but `"a, "b` has lost a quote.
        let runs_on = self.source.char(end)?.is_some_and(char::is_alphanumeric);
        // `"a"{},"b"` is two strings with a wrong bracket between them.
        let is_punctuation = quoted.chars().all(|c| "{}[],".contains(c));
        let joins_strings = is_punctuation && !in_code
            || quoted.trim().starts_with('+') && quoted.trim().ends_with('+')
            || quoted.len() > 2 && quoted.ends_with(char::is_whitespace) && (runs_on || !in_code);
        let opens_key = self.has_declared_key(at)?;
        Ok(!is_key && !opens_key && !joins_strings && !self.structure_follows(end, true)?)
    }

    /// Whether what follows a quote reads as the JSON around a string. With a quotation open,
    /// that takes more: a key must have its colon, and if unquoted, be one of the schema's.
    fn structure_follows(&self, end: usize, in_quotation: bool) -> Scan<bool> {
        let in_object = self.parser.draft.in_object;
        let next = self.source.ahead(end)?;
        let gap = &self.source.bytes()[end..next.start];
        let is_known = |key: Option<&str>| matches!(key, Some(key) if self.keys.knows(key));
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
            Token::Comment => {
                !gap.is_empty() || self.source.has_any(next.start, &["/* ", "// "])?
            }
            Token::Quote(_) => !gap.is_empty(),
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
}

/// How many brackets are open after `text`, if `depth` were before it.
fn depth_after(text: &str, mut depth: usize) -> usize {
    for byte in text.bytes() {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    depth
}

/// Whether the last quote in `text` is an opening `„` or `“`. In German, `“` closes `„`.
fn has_open_curly(text: &str) -> bool {
    let mut quotes = text.chars().rev().filter(|c| matches!(c, '„' | '“' | '”' | '"'));
    match quotes.next() {
        Some('„') => true,
        Some('“') => quotes.next() != Some('„'),
        _ => false,
    }
}
