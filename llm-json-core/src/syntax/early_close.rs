//! Signs that a value's closer came too early, so that what was read is only a part of it.
//!
//! No scan here looks further than for a key, so that many candidates on one line cost linear time.

use super::source::{Ahead, MAX_KEY_BYTES, Token};
use super::{Observer, Run, Step};

impl<O: Observer> Run<'_, O> {
    /// Where the last candidate goes on, if it does, past its closer that ends at `end`.
    pub(super) fn rest_of_value(&self, end: usize) -> Step<Option<usize>> {
        let next = self.past_remark(end)?;
        let goes_on = match next.token {
            Token::Comma => {
                let member = self.past_remark(next.end)?;
                matches!(member.token, Token::Quote(_))
                    || self.is_lone_number(member.start)?
                    || self.source.bare_key(member.start)?.is_some_and(|key| self.keys.knows(key))
            }
            // In `{"text": "use "}" to close"}` the closer was part of a string.
            Token::Quote(quote) if next.start == end => {
                let start = self.parser.candidates.last().map_or(0, |last| last.span.start);
                let quoted_whole = self.source.text[..start].ends_with(|c| quote.may_close_with(c));
                !quoted_whole
                    && self.source.char(next.end)?.is_some_and(|c| !matches!(c, '\r' | '\n'))
            }
            Token::Quote(_) | Token::Other => self.is_member(next)?,
            _ => false,
        };
        Ok(goes_on.then_some(next.start))
    }

    /// The next token, past a short comment at the end of the line.
    fn past_remark(&self, at: usize) -> Step<Ahead> {
        let next = self.source.ahead(at)?;
        if next.token != Token::Comment || self.source.text[at..next.start].contains('\n') {
            return Ok(next);
        }
        let end = self.source.skip_at_most(MAX_KEY_BYTES, next.end, |byte| byte != b'\n')?;
        if self.source.byte(end)? == Some(b'\n') { self.source.ahead(end) } else { Ok(next) }
    }

    /// Whether a number stands at `at` as an item would, and not as in `3 in all`.
    fn is_lone_number(&self, at: usize) -> Step<bool> {
        let in_number = |byte| matches!(byte, b'0'..=b'9' | b'-' | b'.');
        let end = self.source.skip_at_most(MAX_KEY_BYTES, at, in_number)?;
        Ok(self.source.bytes()[at..end].last().is_some_and(u8::is_ascii_digit)
            && matches!(self.source.byte(end)?, None | Some(b',' | b'\r' | b'\n')))
    }

    /// Whether a key of the schema and a JSON value start at `next`. A remark such as `Note: …` is
    /// none.
    fn is_member(&self, next: Ahead) -> Step<bool> {
        let Some(key) = self.source.key(next.start)? else { return Ok(false) };
        let key_end = match next.token {
            Token::Quote(_) if self.keys.open || self.keys.knows(key) => {
                self.source.token(next.end + key.len())?.1
            }
            Token::Other if self.keys.knows_exactly(key) => next.start + key.len(),
            _ => return Ok(false),
        };
        let value = self.source.ahead(self.source.ahead(key_end)?.end)?;
        Ok(matches!(value.token, Token::Quote(_) | Token::Open(_))
            || self.source.starts_number(value.start)?
            || self.source.has(value.start, "true")?
            || self.source.has(value.start, "false")?)
    }
}
