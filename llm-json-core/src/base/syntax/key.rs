//! An object's keys, with their quotes and colons or without.

use super::scan::skip_plain;
use super::source::{MAX_KEY_BYTES, Quote, Token};
use super::value::Expect;
use super::{Halt, Observer, Run, Scan, bare};
use crate::base::outcome::{Code, RepairKind};
use crate::base::tree::Slice;
use std::ops::Range;

impl<O: Observer> Run<'_, O> {
    /// Reads the key whose `"` is at `start`.
    #[inline(always)]
    pub(super) fn quoted_key(&mut self, start: usize) -> Scan {
        let end = skip_plain(self.source.bytes(), start + 1);
        if let [b'"', b':', ..] = self.source.bytes()[end..] {
            self.took_key(Slice::new(start + 1..end), end + 1);
            return Ok(());
        }
        if self.source.text.len() <= end + 1 {
            self.source.at_end(())?;
        }
        self.unusual_quoted_key(start)
    }

    #[inline(never)]
    fn unusual_quoted_key(&mut self, start: usize) -> Scan {
        let source = self.source;
        let content = start + 1;
        if source.key(start)?.is_none() {
            // `"score: 3` has lost its closing quote.
            if let Some(key) = source.bare_key(content)?
                && self.keys.knows_exactly(key)
            {
                self.mark(RepairKind::Quotes, start..content + key.len());
                self.took_key(Slice::new(content..content + key.len()), content + key.len());
                return Ok(());
            }
            // In `{"{"a": 1}`, the prompt had written `{"` for the model.
            if source.text[..start].ends_with('{')
                && source.has(content, "{\"")?
                && self.has_declared_key(content + 1)?
            {
                self.mark(RepairKind::DoubledBraces, start..content + 1);
                self.parser.pos = content + 1;
                return Ok(());
            }
        }
        self.string(Quote::Double, start, content, content)
    }

    /// Whether a key stands at `at` with its colon, spelled just as it is declared.
    pub(super) fn has_declared_key(&self, at: usize) -> Scan<bool> {
        Ok(matches!(self.source.key(at)?, Some(key) if self.keys.knows_exactly(key)))
    }

    #[inline(always)]
    pub(super) fn bare_key(&mut self, at: usize) -> Scan {
        match self.source.word_before_colon(at) {
            Some(end) if self.parser.draft.bare_text_end.is_none() => {
                self.took_bare_key(Slice::new(at..end), at..end);
                Ok(())
            }
            _ => self.unusual_bare_key(at),
        }
    }

    #[inline(always)]
    fn took_bare_key(&mut self, key: Slice, span: Range<usize>) {
        self.took_key(key, span.end);
        self.mark(RepairKind::BareKey, span);
    }

    #[inline(never)]
    fn unusual_bare_key(&mut self, at: usize) -> Scan {
        let Some(key) = self.source.bare_key(at)? else { return self.keyless(at) };
        let span = at..at + key.len();
        let mut slice = Slice::new(span.clone());
        if let Some(end) = self.parser.draft.bare_text_end.take() {
            // In `summary: it fails, reason: unknown`, the comma may belong to the text.
            let continues_line =
                self.source.text[end..at].trim_matches([' ', ',', '，', ';']).is_empty();
            if continues_line && !self.keys.open && !self.keys.knows(key) {
                return self.malformed(end, "the text before this comma to be in double quotes");
            }
        }
        if key.as_bytes().contains(&b'\\') {
            slice = self.parser.tree.own(&key.replace('\\', ""));
        }
        self.took_bare_key(slice, span);
        Ok(())
    }

    /// What stands at `at` has no colon after it.
    fn keyless(&mut self, at: usize) -> Scan {
        if self.source.starts_ellipsis(at)? {
            return self.fail(Code::Elided, at, bare::EVERY_ITEM);
        }
        // `score": 3` has lost its opening quote.
        if let Some((key, end)) = self.source.quoted(Quote::Double, at)?
            && self.keys.knows_exactly(key)
            && self.source.ahead(end)?.token == Token::Colon
        {
            self.mark(RepairKind::Quotes, at..end);
            self.took_key(Slice::new(at..at + key.len()), end);
            return Ok(());
        }
        let rest = &self.source.text[at..];
        if rest.len() < MAX_KEY_BYTES && rest.chars().all(bare::in_name) {
            self.parser.pos = self.source.text.len();
            return Err(Halt::CutOff);
        }
        self.unexpected(at)
    }

    /// Supplies the colon of `"crop" "leek"`, where the key is declared and JSON follows it.
    pub(super) fn missing_colon(&mut self, token: Token, at: usize) -> Scan {
        let key = self.parser.tree.text(self.source.text, self.parser.draft.key);
        let is_json = token != Token::Other
            || matches!(self.source.byte(at)?, Some(b'0'..=b'9'))
            || self.source.starts_literal(at)?;
        if !is_json || !self.keys.knows_exactly(key) || !self.source.text[..at].ends_with(' ') {
            return self.unexpected(at);
        }
        self.mark(RepairKind::MissingColon, at..at);
        self.parser.draft.expect = Expect::Value;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn took_key(&mut self, key: Slice, end: usize) {
        let colon = self.source.bytes().get(end) == Some(&b':');
        self.parser.pos = end + usize::from(colon);
        let draft = &mut self.parser.draft;
        draft.expect = if colon { Expect::Value } else { Expect::Colon };
        draft.key = key;
        draft.substantial = true;
    }
}
