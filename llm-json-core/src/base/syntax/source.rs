//! Looking ahead in text that may not be complete.

use super::{Halt, Scan};
use crate::base::text::IS_WORD;
use crate::base::tree::Kind;
use memchr::memchr;

/// Lookahead for a key stops here, so that it costs constant time.
pub(super) const MAX_KEY_BYTES: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quote {
    Double,
    Single,
    CurlyDouble,
    CurlySingle,
    Backtick,
    /// `\"`, in JSON that was escaped once too often.
    Escaped,
    /// Python's `"""` or `'''`.
    Triple(u8),
}

impl Quote {
    pub(super) fn opened_by(c: char) -> Option<Self> {
        match c {
            '"' => Some(Self::Double),
            '\'' => Some(Self::Single),
            '“' | '”' | '„' | '＂' => Some(Self::CurlyDouble),
            '‘' | '’' => Some(Self::CurlySingle),
            '`' => Some(Self::Backtick),
            _ => None,
        }
    }

    pub(super) fn may_close_with(self, c: char) -> bool {
        match self {
            Self::Triple(quote) => c == char::from(quote),
            Self::CurlyDouble if c == '"' => true,
            _ => Self::opened_by(c) == Some(self),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Open(Kind),
    Close(Kind),
    Comma,
    Colon,
    Quote(Quote),
    /// Whitespace that JSON does not allow.
    Space,
    Comment,
    Fence,
    /// An end-of-turn token or a closing tag.
    Tag,
    End,
    Other,
}

/// The next token past any whitespace.
#[derive(Clone, Copy)]
pub(super) struct Ahead {
    pub(super) token: Token,
    pub(super) start: usize,
    pub(super) end: usize,
}

pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'..='\u{200d}' | '\u{2060}')
}

/// Every method gives the answer that the complete text would, or [`Halt::NeedMore`].
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) text: &'a str,
    pub(super) complete: bool,
}

impl<'a> Source<'a> {
    pub(super) fn new(text: &'a str, complete: bool) -> Self {
        Self { text, complete }
    }

    #[inline]
    pub(super) fn bytes(self) -> &'a [u8] {
        self.text.as_bytes()
    }

    /// The answer at the end of the text, if that is really the end.
    #[inline]
    pub(super) fn at_end<T>(self, answer: T) -> Scan<T> {
        if self.complete { Ok(answer) } else { Err(Halt::NeedMore) }
    }

    #[inline]
    pub(super) fn byte(self, at: usize) -> Scan<Option<u8>> {
        let Some(&byte) = self.bytes().get(at) else { return self.at_end(None) };
        Ok(Some(byte))
    }

    pub(super) fn char(self, at: usize) -> Scan<Option<char>> {
        let Some(c) = self.text[at..].chars().next() else { return self.at_end(None) };
        Ok(Some(c))
    }

    /// Whether `word` stands at `at`, in any ASCII letter case.
    #[inline]
    pub(super) fn has(self, at: usize, word: &str) -> Scan<bool> {
        let rest = &self.bytes()[at..];
        let len = rest.len().min(word.len());
        if !rest[..len].eq_ignore_ascii_case(&word.as_bytes()[..len]) {
            return Ok(false);
        }
        if len == word.len() { Ok(true) } else { self.at_end(false) }
    }

    pub(super) fn has_any(self, at: usize, words: &[&str]) -> Scan<bool> {
        for word in words {
            if self.has(at, word)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a digit or a minus sign stands at `at`.
    pub(super) fn starts_number(self, at: usize) -> Scan<bool> {
        Ok(matches!(self.byte(at)?, Some(b'0'..=b'9' | b'-')))
    }

    /// Whether `true`, `false`, `null` or Python's `None` starts at `at`.
    pub(super) fn starts_literal(self, at: usize) -> Scan<bool> {
        self.has_any(at, &["true", "false", "null", "none"])
    }

    pub(super) fn starts_ellipsis(self, at: usize) -> Scan<bool> {
        self.has_any(at, &["..", "…"])
    }

    /// Where the comment at `at` ends, unless the text ends first.
    pub(super) fn comment_end(self, at: usize) -> Scan<Option<usize>> {
        let len = match self.text[at..].strip_prefix("/*") {
            Some(body) => body.find("*/").map(|len| len + 4),
            None => memchr(b'\n', &self.bytes()[at..]),
        };
        let Some(len) = len else { return self.at_end(None) };
        Ok(Some(at + len))
    }

    /// The end of the run of bytes from `start` that `skips` accepts.
    pub(super) fn skip_while(self, start: usize, skips: impl Fn(u8) -> bool) -> Scan<usize> {
        self.skip_at_most(usize::MAX, start, skips)
    }

    pub(super) fn skip_at_most(
        self,
        max_len: usize,
        start: usize,
        skips: impl Fn(u8) -> bool,
    ) -> Scan<usize> {
        let mut at = start;
        while at - start < max_len && self.byte(at)?.is_some_and(&skips) {
            at += 1;
        }
        Ok(at)
    }

    /// Skips JSON's own whitespace.
    #[inline]
    pub(super) fn skip_blanks(self, mut at: usize) -> usize {
        while let Some(b' ' | b'\n' | b'\r' | b'\t') = self.bytes().get(at) {
            at += 1;
        }
        at
    }

    /// The token at `at`, and where it ends.
    #[inline(always)]
    pub(super) fn token(self, at: usize) -> Scan<(Token, usize)> {
        let token = match self.byte(at)? {
            None => return Ok((Token::End, at)),
            Some(b'"') => Token::Quote(Quote::Double),
            Some(b'{') => Token::Open(Kind::Object),
            Some(b'[') => Token::Open(Kind::Array),
            Some(b'}') => Token::Close(Kind::Object),
            Some(b']') => Token::Close(Kind::Array),
            Some(b',') => Token::Comma,
            Some(b':') => Token::Colon,
            Some(b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'-') => Token::Other,
            Some(_) => return self.rare_token(at),
        };
        Ok((token, at + 1))
    }

    fn rare_token(self, at: usize) -> Scan<(Token, usize)> {
        let Some(c) = self.char(at)? else { return Ok((Token::End, at)) };
        let end = at + c.len_utf8();
        let token = match c {
            '｛' => Token::Open(Kind::Object),
            '［' => Token::Open(Kind::Array),
            '｝' => Token::Close(Kind::Object),
            '］' => Token::Close(Kind::Array),
            '，' | '、' | ';' | '；' => Token::Comma,
            '=' if self.has(end, ">")? => return Ok((Token::Colon, end + 1)),
            '：' | '=' => Token::Colon,
            '#' => Token::Comment,
            '/' if matches!(self.byte(end)?, Some(b'/' | b'*')) => Token::Comment,
            '`' if self.has(end, "``")? => return Ok((Token::Fence, end + 2)),
            '<' if self.ends_turn(end)? => Token::Tag,
            '\\' => match self.byte(end)? {
                Some(b'"') => return Ok((Token::Quote(Quote::Escaped), end + 1)),
                Some(b'n' | b'r' | b't') if !matches!(self.byte(end + 1)?, Some(b'a'..=b'z')) => {
                    return Ok((Token::Space, end + 1));
                }
                _ => Token::Other,
            },
            _ if is_space(c) => Token::Space,
            _ => Quote::opened_by(c).map_or(Token::Other, Token::Quote),
        };
        Ok((token, end))
    }

    fn ends_turn(self, after_bracket: usize) -> Scan<bool> {
        self.has_any(after_bracket, &["|", "｜", "/", "end_of_turn>", "eos>"])
    }

    #[inline]
    pub(super) fn ahead(self, mut at: usize) -> Scan<Ahead> {
        loop {
            let start = self.skip_blanks(at);
            match self.token(start)? {
                (Token::Space, end) => at = end,
                (token, end) => return Ok(Ahead { token, start, end }),
            }
        }
    }

    /// The key at `at`, quoted or not, if a colon follows it.
    pub(super) fn key(self, at: usize) -> Scan<Option<&'a str>> {
        let (Token::Quote(quote), start) = self.token(at)? else { return self.bare_key(at) };
        let Some((key, end)) = self.quoted(quote, start)? else { return Ok(None) };
        Ok((self.ahead(end)?.token == Token::Colon).then_some(key))
    }

    /// The text from `start` to a closing `quote`, and where that ends, if it could be a key.
    pub(super) fn quoted(self, quote: Quote, start: usize) -> Scan<Option<(&'a str, usize)>> {
        let mut end = start;
        while end - start < MAX_KEY_BYTES {
            let Some(c) = self.char(end)?.filter(|&c| c != '\n') else { break };
            if quote.may_close_with(c) {
                return Ok(Some((&self.text[start..end], end + c.len_utf8())));
            }
            if quote == Quote::Escaped && self.has(end, "\\\"")? {
                return Ok(Some((&self.text[start..end], end + 2)));
            }
            end += c.len_utf8();
        }
        Ok(None)
    }

    /// The end of the usual unquoted key: one ASCII word, with a colon right after it.
    #[inline]
    pub(super) fn word_before_colon(self, at: usize) -> Option<usize> {
        let rest = &self.bytes()[at..];
        let rest = &rest[..rest.len().min(MAX_KEY_BYTES)];
        let len = rest.iter().position(|&byte| !IS_WORD[usize::from(byte)])?;
        (len > 0 && rest[len] == b':').then_some(at + len)
    }

    /// The unquoted key at `at`, if a colon follows it.
    pub(super) fn bare_key(self, at: usize) -> Scan<Option<&'a str>> {
        if let Some(end) = self.word_before_colon(at) {
            return Ok(Some(&self.text[at..end]));
        }
        let mut end = at;
        while end - at < MAX_KEY_BYTES {
            match self.byte(end)? {
                Some(byte) if IS_WORD[usize::from(byte)] => end += 1,
                _ => match self.char(end)? {
                    Some('\\') if self.has(end + 1, "_")? => end += 2,
                    Some(c) if c.is_alphanumeric() || "$@-. ".contains(c) => end += c.len_utf8(),
                    _ => break,
                },
            }
        }
        let key = self.text[at..end].trim_ascii_end();
        Ok((!key.is_empty() && self.ahead(end)?.token == Token::Colon).then_some(key))
    }
}
