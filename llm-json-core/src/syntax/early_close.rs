//! Signs that a value's closer came too early, so that what was read is only a part of it.

use super::source::{Ahead, MAX_KEY_BYTES, Token};
use super::{Fault, Observer, Run, Scan, bare};
use crate::outcome::Code;
use crate::tree::Kind;

/// The spaces, comments, commas and spare closers after a candidate.
struct Gap {
    next: Ahead,
    has_comma: bool,
    /// Where its last comment ends, or where it starts if it has none.
    comments_end: usize,
}

impl Fault {
    /// A value goes on at `at`, past its closer.
    pub(crate) fn early_closer(at: usize) -> Self {
        let expected = "the value's closing bracket to come after all of its content";
        Self { code: Code::Malformed, at, expected }
    }
}

impl<O: Observer> Run<'_, O> {
    /// Tears the candidate that has just ended, if it goes on past its closer.
    pub(super) fn look_past_closer(&mut self) -> Scan {
        let end = self.parser.pos;
        let gap = self.gap(end)?;
        if self.goes_on(end, &gap)? {
            self.tear_last_candidate(Fault::early_closer(gap.next.start));
            // The comments are inside the value, so nothing in them is another answer.
            self.parser.pos = gap.comments_end;
            self.parser.prose.after_breakage = true;
            // Prose has lists too, as in `see [1], "Notes"`, and the answer may follow them.
            if self.parser.tree[self.parser.draft.root].kind == Kind::Object {
                self.parser.prose.remains = Some(gap.next.start);
            }
        }
        self.parser.comments_end = self.parser.comments_end.max(gap.comments_end);
        Ok(())
    }

    /// Whether `at` is among a torn object's other members, which run to the end of the paragraph.
    pub(super) fn is_in_remains(&mut self, at: usize) -> bool {
        let remains = &mut self.parser.prose.remains;
        let Some(from) = *remains else { return false };
        let passed = &self.source.text[from.min(at)..at];
        let ended = ["\n\n", "\n\r\n", "```"].iter().any(|end| passed.contains(end));
        *remains = (!ended).then_some(at);
        !ended
    }

    /// The gap from `at`. It stops at a comment that an earlier gap took in, since reading that
    /// again for each candidate inside it would take quadratic time.
    fn gap(&self, mut at: usize) -> Scan<Gap> {
        let (mut has_comma, mut comments_end) = (false, at);
        loop {
            let next = self.source.ahead(at)?;
            at = next.end;
            match next.token {
                Token::Comma => has_comma = true,
                Token::Close(_) if self.parser.prose.open_brackets == 0 => {}
                Token::Comment if next.start >= self.parser.comments_end => {
                    at = self.source.comment_end(next.start)?.unwrap_or(self.source.text.len());
                    comments_end = at;
                }
                _ => return Ok(Gap { next, has_comma, comments_end }),
            }
        }
    }

    fn goes_on(&self, end: usize, &Gap { next, has_comma, .. }: &Gap) -> Scan<bool> {
        Ok(match next.token {
            // What follows it was not read, and may be anything.
            Token::Comment => true,
            Token::Quote(_) if has_comma => true,
            // In `{"text": "use "}" to close"}` the closer was part of a string.
            Token::Quote(quote) if next.start == end => {
                let start = self.parser.candidates.last().map_or(0, |last| last.span.start);
                let quoted_whole = self.source.text[..start].ends_with(|c| quote.may_close_with(c));
                !quoted_whole
                    && self.source.char(next.end)?.is_some_and(|c| !matches!(c, '\r' | '\n'))
            }
            Token::Quote(quote) => match self.source.quoted(quote, next.end)? {
                Some((key, end)) if self.keys.open || self.keys.knows(key) => {
                    self.value_after(end)?.is_some()
                }
                _ => false,
            },
            Token::Other => match self.source.bare_key(next.start)? {
                Some(key) if has_comma && self.keys.knows(key) => true,
                Some(key) if self.keys.knows_exactly(key) => {
                    self.value_after(next.start + key.len())?.is_some()
                }
                Some(key) if has_comma => self.is_unknown_member(next.start, key)?,
                _ => has_comma && self.is_lone_item(next.start)?,
            },
            _ => false,
        })
    }

    /// Whether the bare `key` at `at` starts a member, and is not prose that leads to the answer, as
    /// in `{…}, giving: {…}`.
    fn is_unknown_member(&self, at: usize, key: &str) -> Scan<bool> {
        let Some(value) = self.value_after(at + key.len())? else { return Ok(false) };
        let may_be_answer = matches!(value, Token::Open(_)) && !self.keys.open;
        Ok(!key.contains(' ') && !may_be_answer)
    }

    /// The start of the JSON value of the key that ends at `at`, or a comment before it. A remark
    /// such as `note: this is short` has none.
    fn value_after(&self, at: usize) -> Scan<Option<Token>> {
        let colon = self.source.ahead(at)?;
        if colon.token != Token::Colon {
            return Ok((colon.token == Token::Comment).then_some(Token::Comment));
        }
        let value = self.source.ahead(colon.end)?;
        let is_json = matches!(value.token, Token::Quote(_) | Token::Open(_) | Token::Comment)
            || self.source.starts_number(value.start)?
            || self.source.starts_literal(value.start)?;
        Ok(is_json.then_some(value.token))
    }

    /// Whether a number, a literal or an ellipsis stands at `at` as an item would, and not as in
    /// `3 in all`.
    fn is_lone_item(&self, at: usize) -> Scan<bool> {
        if self.source.starts_ellipsis(at)? {
            return Ok(true);
        }
        let end = self.source.skip_at_most(MAX_KEY_BYTES, at, bare::in_literal)?;
        if bare::literal(&self.source.text[at..end]).is_none() {
            return Ok(false);
        }
        let next = self.source.ahead(end)?;
        Ok(next.token != Token::Other || self.source.text[end..next.start].contains('\n'))
    }
}
