//! Reads a string, in quotes of any kind.

use super::escape::{self, Escapes};
use super::quotes::Inner;
use super::scan::{is_plain, skip_plain};
use super::source::Quote;
use super::value::Expect;
use super::{Halt, Observer, Run, Scan};
use crate::base::names::Backslashes;
use crate::base::outcome::RepairKind;
use crate::base::tree::{Kind, Slice};
use std::ops::Range;

/// A string whose end has not been found yet.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpenString {
    quote: Quote,
    is_key: bool,
    start: usize,
    content: usize,
    pub(super) scanned: usize,
    /// It is a value in double quotes, and the text ended before anything in it needed attention.
    is_plain: bool,
    has_backslash: bool,
    has_control: bool,
    inner: Inner,
    has_inner_quote: bool,
}

impl OpenString {
    /// One whose text is plain from `content` to `scanned`.
    #[inline]
    fn new(quote: Quote, start: usize, content: usize, scanned: usize) -> Self {
        Self {
            quote,
            is_key: false,
            start,
            content,
            scanned,
            is_plain: false,
            has_backslash: false,
            has_control: false,
            inner: Inner::Nothing,
            has_inner_quote: false,
        }
    }

    /// Takes `chunk`, which starts at `at`, if it only adds plain text.
    #[inline]
    pub(super) fn absorb(&mut self, at: usize, chunk: &str) -> bool {
        let plain = self.quote == Quote::Double && self.scanned == at && is_plain(chunk.as_bytes());
        if plain {
            self.scanned += chunk.len();
        }
        plain
    }

    #[inline]
    pub(super) fn value_so_far(&self) -> Option<Range<usize>> {
        (!self.is_key && self.quote != Quote::Escaped).then_some(self.content..self.scanned)
    }
}

impl<O: Observer> Run<'_, O> {
    /// Reads the value whose `"` is at `start`, and whose text is plain up to `scanned`.
    #[inline(always)]
    pub(super) fn double_quoted(&mut self, start: usize, scanned: usize) -> Scan {
        let bytes = self.source.bytes();
        let content = start + 1;
        let end = skip_plain(bytes, scanned);
        if bytes.get(end) == Some(&b'"') && end > content && self.surely_closes(end) {
            self.took_scalar(Kind::String, Slice::new(content..end), start, end + 1);
            return Ok(());
        }
        if bytes.get(end) == Some(&b'\\') && self.take_well_escaped(start, end) {
            return Ok(());
        }
        if end == bytes.len() && end > content && !self.source.complete {
            let string = OpenString::new(Quote::Double, start, content, end);
            self.parser.string = Some(OpenString { is_plain: true, ..string });
            return Err(Halt::NeedMore);
        }
        self.string(Quote::Double, start, content, end)
    }

    /// Reads a value whose escapes, from the one at `first`, need no repair, decoding as it scans.
    /// Any other string is left as it was, to be scanned first and decoded afterwards.
    #[inline(never)]
    fn take_well_escaped(&mut self, start: usize, first: usize) -> bool {
        let text = self.source.text;
        let closes = |run: &Self, end: usize| {
            text.as_bytes().get(end) == Some(&b'"') && run.surely_closes(end)
        };
        let Some((decoded, end)) = self.well_escaped(text, start + 1..first, closes) else {
            return false;
        };
        self.took_scalar(Kind::String, decoded, start, end + 1);
        true
    }

    /// Decodes the `plain` start of a string in `text`, and on while its escapes are beyond doubt.
    /// Gives the result and where it stopped, or leaves nothing behind if that is not its end.
    #[inline(always)]
    fn well_escaped(
        &mut self,
        text: &str,
        plain: Range<usize>,
        is_end: impl Fn(&Self, usize) -> bool,
    ) -> Option<(Slice, usize)> {
        let owned = &mut self.parser.tree.owned;
        let owned_from = owned.len();
        if owned.capacity() == 0 {
            owned.reserve((text.len() - plain.start).min(4096));
        }
        owned.push_str(&text[plain.clone()]);
        let end = escape::decode_valid(text, plain.end, owned);
        if is_end(self, end) {
            return Some((self.parser.tree.owned_since(owned_from), end));
        }
        self.parser.tree.owned.truncate(owned_from);
        None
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
                quote = Quote::Triple(mark);
                content += 2;
                scanned = content;
            }
        }
        self.read_string(OpenString { is_key, ..OpenString::new(quote, start, content, scanned) })
    }

    /// Goes on with the string that the last chunk ended in, if there is one.
    #[inline(always)]
    pub(super) fn resume_string(&mut self) -> Scan {
        let Some(string) = self.parser.string else { return Ok(()) };
        self.parser.string = None;
        if string.is_plain {
            self.double_quoted(string.start, string.scanned)
        } else {
            self.read_string(string)
        }
    }

    fn read_string(&mut self, mut string: OpenString) -> Scan {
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
                        string.has_backslash = true;
                        string.scanned = at + 2;
                        continue;
                    }
                    [b'"', ..]
                        if matches!(string.inner, Inner::Nothing) && self.surely_closes(at) =>
                    {
                        return Ok(at + 1);
                    }
                    [] => return source.at_end(()).and(Err(Halt::CutOff)),
                    [b'"' | b'\n' | b'\r', ..] if !string.is_key => {
                        if let Some(quote) = self.curly_end(string.content, at)? {
                            string.quote = Quote::CurlyDouble;
                            string.scanned = quote;
                            return Ok(quote + '”'.len_utf8());
                        }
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
                    _ if string.is_key => return Ok(end),
                    quote => {
                        if self.closes(quote, string.content, &mut string.inner, at, end)? {
                            return Ok(end);
                        }
                        string.has_inner_quote = true;
                    }
                }
            }
            string.scanned = end;
        }
    }

    /// What the backslashes of the string being read may be, going by the field that it is in.
    fn backslashes(&self) -> Backslashes {
        let parser = &*self.parser;
        if parser.literal_escapes {
            return Backslashes::Escapes;
        }
        if !self.keys.has_verbatim() {
            return Backslashes::MayBeRaw;
        }
        // The innermost key that is declared decides.
        let under = |key| self.keys.backslashes(parser.tree.text(self.source.text, key));
        if parser.draft.in_object
            && let Some(backslashes) = under(parser.draft.key)
        {
            return backslashes;
        }
        for pair in parser.stack.windows(2).rev() {
            if pair[0].kind == Kind::Object
                && let Some(backslashes) = under(parser.tree[pair[1].node].key)
            {
                return backslashes;
            }
        }
        Backslashes::MayBeRaw
    }

    fn finish_string(&mut self, string: &OpenString, end: usize) -> Scan {
        let raw = string.content..string.scanned;
        let whole = string.start..end;
        let mut text = Slice::new(raw.clone());
        let so_far = &self.source.text[..raw.end];
        let plain = || raw.start..skip_plain(so_far.as_bytes(), raw.start);
        if string.has_backslash
            && string.quote == Quote::Double
            && let Some((decoded, _)) = self.well_escaped(so_far, plain(), |_, end| end == raw.end)
        {
            text = decoded;
        } else if string.has_backslash {
            let backslashes = self.backslashes();
            let escapes = Escapes { quote: string.quote, is_key: string.is_key, backslashes };
            let parser = &mut *self.parser;
            let owned_from = parser.tree.owned.len();
            match escape::decode(&self.source.text[raw], escapes, &mut parser.tree.owned) {
                Ok(decoded) => {
                    text = parser.tree.owned_since(owned_from);
                    if let Some(caveat) = decoded.caveat {
                        parser.caveats.push((string.start, caveat));
                    }
                    if let Some(kind) = decoded.repair {
                        self.mark(kind, whole.clone());
                    }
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
