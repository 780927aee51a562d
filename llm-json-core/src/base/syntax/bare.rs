//! Values with no quotes: numbers, literals and bare text.

use super::source::{Quote, Token, is_space};
use super::{Halt, Observer, Run, Scan};
use crate::base::names::is_type_name;
use crate::base::number;
use crate::base::outcome::{Code, RepairKind};
use crate::base::text::{is_any_of, leading, run_end, starts_with_ellipsis, trailing};
use crate::base::tree::{Kind, Slice};

pub(crate) const EVERY_ITEM: &str = "every item to be written out";
const NO_PLACEHOLDER: &str = "a value in place of this placeholder";
const QUOTED_TEXT: &str = "a JSON value, with text in double quotes";

/// The value that `word` spells, and whether JSON spells it so.
#[inline]
pub(super) fn literal(word: &str) -> Option<(Kind, bool)> {
    match word {
        "true" => Some((Kind::True, true)),
        "false" => Some((Kind::False, true)),
        "null" => Some((Kind::Null, true)),
        "True" | "TRUE" => Some((Kind::True, false)),
        "False" | "FALSE" => Some((Kind::False, false)),
        "None" | "Null" | "NULL" | "undefined" => Some((Kind::Null, false)),
        _ => number::classify(word).map(|integer| (Kind::number(integer), true)),
    }
}

/// Whether `word` is a number, a boolean or null.
pub(crate) fn is_literal(word: &str) -> bool {
    literal(word).is_some()
}

/// Whether `byte` may be part of a number or a literal.
#[inline]
pub(super) fn in_literal(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+-.".contains(&byte)
}

pub(super) fn in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether bare text is code or a non-value, which no quotes would make right.
fn is_expression(text: &str) -> bool {
    if let Some((name, _)) = text.split_once('(')
        && name.as_bytes().last().is_some_and(u8::is_ascii_alphanumeric)
    {
        return true;
    }
    for operator in [" * ", " + ", " / ", " - "] {
        if let Some((left, _)) = text.split_once(operator)
            && number::classify(left).is_some()
        {
            return true;
        }
    }
    // `null (not given)` is a null with a remark as likely as it is text.
    let first_word = leading(text, usize::MAX, char::is_alphanumeric);
    matches!(literal(first_word), Some((kind, _)) if !kind.is_number())
        || text.ends_with(':')
        || is_any_of(text.trim_start_matches(['-', '+']), &["nan", "infinity", "inf", "nil"])
        || !text.contains(char::is_alphanumeric)
}

impl<O: Observer> Run<'_, O> {
    #[inline(always)]
    pub(super) fn unquoted(&mut self, at: usize) -> Scan {
        let rest = &self.source.bytes()[at..];
        let json = match rest {
            [b't', b'r', b'u', b'e', ..] => Some((Kind::True, 4)),
            [b'f', b'a', b'l', b's', b'e', ..] => Some((Kind::False, 5)),
            [b'n', b'u', b'l', b'l', ..] => Some((Kind::Null, 4)),
            _ => number::scan(rest).map(|(len, integer)| (Kind::number(integer), len)),
        };
        match json {
            Some((kind, len))
                if matches!(rest.get(len), Some(b',' | b'}' | b']' | b'\n' | b'\r')) =>
            {
                self.took_scalar(kind, Slice::new(at..at + len), at, at + len);
                Ok(())
            }
            Some((_, len)) if len == rest.len() => {
                self.source.at_end(())?;
                self.word_or_text(at)
            }
            _ => self.word_or_text(at),
        }
    }

    #[inline(never)]
    fn word_or_text(&mut self, at: usize) -> Scan {
        if self.closes_tuple(at) {
            return self.close_tuple(at);
        }
        if self.opens_tuple(at)? {
            return self.open(Kind::Array, at, at + 1);
        }
        let end = self.source.skip_while(at, in_literal)?;
        if end == self.source.text.len() && !self.finished {
            self.parser.pos = end;
            return Err(Halt::CutOff);
        }
        if self.source.has(end, ")")? && self.is_interval() {
            self.parser.draft.substantial = false;
            return self.malformed(end, QUOTED_TEXT);
        }
        match literal(&self.source.text[at..end]) {
            Some((kind, is_json)) if self.ends_literal(end)? => {
                if !is_json {
                    self.mark(RepairKind::Literal, at..end);
                }
                self.took_scalar(kind, Slice::new(at..end), at, end);
                Ok(())
            }
            _ => self.bare_text(at),
        }
    }

    /// Whether a `)` would end prose such as `[0, 1)`.
    fn is_interval(&self) -> bool {
        let [only] = self.parser.stack[..] else { return false };
        let list = self.parser.tree.at(self.source.text, only.node);
        only.kind == Kind::Array && list.only_child().is_some_and(|low| low.kind().is_number())
    }

    fn opens_tuple(&self, at: usize) -> Scan<bool> {
        if !self.source.has(at, "(")? {
            return Ok(false);
        }
        let first = self.source.ahead(at + 1)?;
        Ok(first.token != Token::Other || self.source.starts_number(first.start)?)
    }

    /// Whether a number or literal that ends at `end` is the whole value.
    fn ends_literal(&self, end: usize) -> Scan<bool> {
        let next = self.source.ahead(end)?;
        let gap = &self.source.text[end..next.start];
        Ok(match next.token {
            _ if gap.contains('\n') || self.closes_tuple(next.start) => true,
            Token::Colon => false,
            Token::Other if gap.is_empty() => false,
            Token::Other if self.parser.draft.in_object => {
                matches!(self.source.bare_key(next.start)?, Some(key) if self.keys.knows(key))
            }
            Token::Other => {
                let in_word = |b: u8| b.is_ascii_alphanumeric() || b"-.".contains(&b);
                let word_end = self.source.skip_while(next.start, in_word)?;
                // `[1 2]` lacks a comma, but `[1 250]` may be one number.
                let word = &self.source.text[next.start..word_end];
                literal(word).is_some() && run_end(word.as_bytes(), 0, u8::is_ascii_digit) < 3
            }
            Token::Quote(_) if gap.is_empty() => self.source.key(next.start)?.is_some(),
            Token::Comment => !gap.is_empty() || self.source.has(next.start, "/")?,
            _ => true,
        })
    }

    /// Text with no quotes runs to the next comma, closer, comment or line end.
    fn bare_text(&mut self, at: usize) -> Scan {
        let source = self.source;
        if source.has(at, "<")? {
            return self.fail(Code::SchemaEcho, at, NO_PLACEHOLDER);
        }
        let mut end = at;
        while !matches!(source.byte(end)?, Some(b'\n' | b'\r')) && !self.closes_tuple(end) {
            let (token, token_end) = source.token(end)?;
            let before = &source.text[at..end];
            match token {
                Token::End | Token::Tag | Token::Fence => {
                    self.parser.pos = end;
                    return Err(Halt::CutOff);
                }
                Token::Comma | Token::Close(_) => break,
                Token::Comment if before.ends_with(' ') && source.has(end, "/")? => break,
                // A comment, or part of `issue #12`.
                Token::Comment if before.ends_with(' ') => return self.malformed(end, QUOTED_TEXT),
                Token::Open(_) if is_type_name(before) => break,
                Token::Open(_) | Token::Quote(Quote::Double | Quote::Escaped) => {
                    return self.malformed(end, QUOTED_TEXT);
                }
                Token::Colon if self.ends_in_key(before, token_end)? => {
                    return self.malformed(end, QUOTED_TEXT);
                }
                _ => end = token_end,
            }
        }
        let text = source.text[at..end].trim_end_matches(is_space);
        if is_type_name(text) || text.contains(" | ") {
            return self.fail(Code::SchemaEcho, at, NO_PLACEHOLDER);
        }
        let trails_off = text.ends_with("...") || text.ends_with('…');
        if starts_with_ellipsis(text) || trails_off {
            return self.fail(Code::Elided, at, EVERY_ITEM);
        }
        let stray_quote = text.ends_with(['\'', '”', '`']) && !text.contains('“');
        if is_expression(text) || stray_quote || text.starts_with(['「', '『', '«']) {
            return self.malformed(at, QUOTED_TEXT);
        }
        let end = at + text.len();
        self.mark(RepairKind::BareValue, at..end);
        self.parser.draft.bare_text_end = Some(end);
        self.parser.tree.has_bare_text = true;
        self.took_scalar(Kind::Bare, Slice::new(at..end), at, end);
        Ok(())
    }

    /// Whether bare text up to a colon has run into a key, so that a comma or brace is missing.
    fn ends_in_key(&self, before: &str, after_colon: usize) -> Scan<bool> {
        if !self.parser.draft.in_object || self.keys.open {
            return Ok(self.source.char(after_colon)?.is_some_and(is_space));
        }
        let words = before.trim_end_matches([' ', '\'', '”']);
        Ok(self.keys.knows(trailing(words, 64, in_name)))
    }
}
