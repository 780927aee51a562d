//! The grammar of arrays and objects.

use super::source::{Quote, Token};
use super::{Candidate, Ending, Halt, Observer, Run, Scan, State, bare};
use crate::base::outcome::{Code, RepairKind};
use crate::base::tree::{Kind, Node, NodeId, Slice};

/// An open array or object.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub(super) node: NodeId,
    pub(super) kind: Kind,
    pub(super) bracket: Bracket,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bracket {
    Plain,
    /// `{{`, as in a format string.
    Doubled,
    /// A Python tuple.
    Round,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Expect {
    Key,
    Colon,
    #[default]
    Value,
    Separator,
}

/// The candidate being read.
#[derive(Debug, Default)]
pub(super) struct Draft {
    pub(super) start: usize,
    pub(super) root: NodeId,
    pub(super) first_mark: usize,
    pub(super) expect: Expect,
    pub(super) in_object: bool,
    pub(super) key: Slice,
    /// The comma since the last value.
    pub(super) comma: Option<usize>,
    /// Where the last unquoted text ended.
    pub(super) bare_text_end: Option<usize>,
    /// The tree's size when a closer of the wrong kind was first read.
    pub(super) mismatch: Option<usize>,
    /// Whether it has a key, a string or a number, and so is more than brackets in prose.
    pub(super) substantial: bool,
}

impl<O: Observer> Run<'_, O> {
    /// Reads until the candidate ends.
    #[inline(never)]
    pub(super) fn value(&mut self) -> Scan {
        self.resume_string()?;
        // Most turns take a key and then its value, so those are tried first, in that order.
        loop {
            let mut byte = self.next_byte();
            if byte == b'"' && self.parser.draft.expect == Expect::Key {
                self.quoted_key(self.parser.pos)?;
                byte = self.next_byte();
            }
            let at = self.parser.pos;
            let expect = self.parser.draft.expect;
            if expect == Expect::Value && byte == b'"' {
                self.double_quoted(at, at + 1)?;
            } else if expect == Expect::Value
                && (byte.is_ascii_digit() || byte.is_ascii_lowercase())
            {
                self.unquoted(at)?;
            } else if expect == Expect::Key && byte.is_ascii_lowercase() {
                self.bare_key(at)?;
            } else {
                self.token(at)?;
                if self.parser.stack.is_empty() {
                    return Ok(());
                }
            }
        }
    }

    /// Moves past JSON's own whitespace, and gives the byte there, or zero at the end.
    #[inline(always)]
    fn next_byte(&mut self) -> u8 {
        loop {
            match self.source.bytes().get(self.parser.pos) {
                Some(&byte) if byte > b' ' => return byte,
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.parser.pos += 1,
                _ => return 0,
            }
        }
    }

    #[inline(always)]
    fn token(&mut self, at: usize) -> Scan {
        let (token, end) = self.source.token(at)?;
        match (self.parser.draft.expect, token) {
            (Expect::Key, Token::Quote(Quote::Double)) => self.quoted_key(at)?,
            (Expect::Key | Expect::Value, Token::Quote(quote)) => {
                self.string(quote, at, end, end)?
            }
            (Expect::Value, Token::Other) => self.unquoted(at)?,
            (Expect::Key, Token::Other) if !self.closes_tuple(at) => self.bare_key(at)?,
            (Expect::Value, Token::Open(kind)) => self.open(kind, at, end)?,
            (Expect::Colon, Token::Colon) => {
                self.punctuation(at, end);
                self.parser.draft.expect = Expect::Value;
            }
            (Expect::Separator, Token::Comma) => {
                self.punctuation(at, end);
                self.expect_member(Some(at));
            }
            (_, Token::Close(kind)) => self.closer(kind, at, end)?,
            _ => self.irregular(token, at, end)?,
        }
        Ok(())
    }

    /// Whatever JSON has no place for.
    #[inline(never)]
    fn irregular(&mut self, token: Token, at: usize, end: usize) -> Scan {
        let Draft { expect, in_object, .. } = self.parser.draft;
        match token {
            Token::Space => self.punctuation(at, end),
            Token::Comment if expect == Expect::Value && self.is_hash_word(at)? => {
                return self.unquoted(at);
            }
            Token::Comment => return self.comment(at),
            Token::End | Token::Tag | Token::Fence => return self.run_out(token, at, end),
            Token::Comma if self.is_between_members() => {
                self.mark(RepairKind::ExtraComma, at..end);
                self.parser.pos = end;
            }
            Token::Open(Kind::Object) if expect == Expect::Key && self.double_brace(at) => {}
            Token::Other if self.closes_tuple(at) => return self.close_tuple(at),
            Token::Quote(_) | Token::Open(_) | Token::Other if expect == Expect::Colon => {
                return self.missing_colon(token, at);
            }
            Token::Quote(_) | Token::Open(_) | Token::Other if expect == Expect::Separator => {
                if self.source.starts_ellipsis(at)? {
                    return self.fail(Code::Elided, at, bare::EVERY_ITEM);
                }
                if !in_object && !self.item_may_follow(token, at)? {
                    return self.malformed(at, "`,` or `]`");
                }
                self.mark(RepairKind::MissingComma, at..at);
                self.expect_member(None);
            }
            _ => return self.unexpected(at),
        }
        Ok(())
    }

    pub(super) fn unexpected<T>(&mut self, at: usize) -> Scan<T> {
        // `"bug" | "feature"` is a type.
        if self.source.has(at, "| \"")? {
            return self.fail(Code::SchemaEcho, at, "one value in place of this choice");
        }
        let expected = match self.parser.draft.expect {
            Expect::Key => "a key in double quotes",
            Expect::Colon => "`:`",
            Expect::Value => "a value",
            Expect::Separator if self.parser.draft.in_object => "`,` or `}`",
            Expect::Separator => "`,` or `]`",
        };
        self.malformed(at, expected)
    }

    /// Whether a key or an item is due, so that a closer could stand here too.
    pub(super) fn is_between_members(&self) -> bool {
        let draft = &self.parser.draft;
        draft.expect == if draft.in_object { Expect::Key } else { Expect::Value }
    }

    #[inline]
    fn expect_member(&mut self, comma: Option<usize>) {
        let draft = &mut self.parser.draft;
        draft.comma = comma;
        draft.expect = if draft.in_object { Expect::Key } else { Expect::Value };
    }

    /// Steps over a bracket, separator or space, noting it if JSON spells it otherwise.
    #[inline(always)]
    pub(super) fn punctuation(&mut self, at: usize, end: usize) {
        if !matches!(self.source.bytes()[at], b'{' | b'}' | b'[' | b']' | b',' | b':') {
            self.mark(RepairKind::Punctuation, at..end);
        }
        self.parser.pos = end;
    }

    /// Whether a list's next item can start at `at` with no comma before it. Words there are more
    /// likely the rest of a misquoted string, or a remark.
    fn item_may_follow(&self, token: Token, at: usize) -> Scan<bool> {
        let before = self.source.text[..at].trim_end();
        let apart = before.len() < at;
        Ok(match token {
            Token::Open(_) => true,
            Token::Quote(_) => apart,
            _ => {
                let after_word = before.ends_with(char::is_alphanumeric);
                let numeric = self.source.starts_number(at)?;
                let is_literal = numeric || self.source.starts_literal(at)?;
                let on_new_line = self.source.text[before.len()..at].contains('\n');
                apart
                    && is_literal
                    && (after_word || on_new_line || numeric && before.ends_with('.'))
            }
        })
    }

    /// Whether a `#` starts a value such as `#ff0000`, not a comment.
    fn is_hash_word(&self, at: usize) -> Scan<bool> {
        Ok(self.source.has(at, "#")?
            && self.source.char(at + 1)?.is_some_and(char::is_alphanumeric))
    }

    #[inline(always)]
    pub(super) fn took_scalar(&mut self, kind: Kind, text: Slice, at: usize, end: usize) {
        let id = self.attach(Node::new(kind, text, Slice::new(at..end)));
        self.observer.scalar(self.parser.tree.at(self.source.text, id), self.parser.marks.len());
        self.parser.draft.substantial |= kind != Kind::Bare;
        self.after_value(end);
    }

    #[inline(always)]
    pub(super) fn after_value(&mut self, end: usize) {
        if self.source.bytes().get(end) == Some(&b',') {
            self.parser.pos = end + 1;
            self.expect_member(Some(end));
        } else {
            self.parser.pos = end;
            self.parser.draft.expect = Expect::Separator;
            self.parser.draft.comma = None;
        }
    }

    #[inline(always)]
    fn attach(&mut self, node: Node) -> NodeId {
        let parser = &mut *self.parser;
        if parser.tree.nodes.len() == parser.tree.nodes.capacity() {
            let more = nodes_to_come(parser.tree.nodes.len(), parser.pos, self.source.text.len());
            parser.tree.nodes.reserve_exact(more);
        }
        if let Some(parent) = parser.stack.last() {
            parser.tree[parent.node].body.len += 1;
        }
        let next = parser.tree.nodes.len() as NodeId + 1;
        parser.tree.push(Node { key: parser.draft.key, next, ..node })
    }

    #[inline(always)]
    pub(super) fn open(&mut self, kind: Kind, at: usize, end: usize) -> Scan {
        if self.parser.stack.len() >= self.parser.max_depth {
            self.parser.too_deep = Some(at);
            return Err(Halt::NeedMore);
        }
        let children = Slice { start: self.parser.tree.nodes.len() as NodeId + 1, len: 0 };
        let node = self.attach(Node::new(kind, children, Slice::new(at..end)));
        let bracket = if self.source.bytes()[at] == b'(' { Bracket::Round } else { Bracket::Plain };
        self.parser.stack.push(Frame { node, kind, bracket });
        self.observer.opened(self.parser.tree.at(self.source.text, node), self.parser.marks.len());
        self.punctuation(at, end);
        self.parser.draft.in_object = kind == Kind::Object;
        self.expect_member(None);
        Ok(())
    }

    /// Takes a second `{` directly after the first.
    fn double_brace(&mut self, at: usize) -> bool {
        let Some(frame) = self.parser.stack.last_mut() else { return false };
        let doubles = self.parser.tree[frame.node].span.start as usize + 1 == at
            && self.source.bytes()[at] == b'{';
        if doubles {
            frame.bracket = Bracket::Doubled;
            self.mark(RepairKind::DoubledBraces, at - 1..at + 1);
            self.parser.pos = at + 1;
        }
        doubles
    }

    pub(super) fn begin_candidate(&mut self, kind: Kind, at: usize, end: usize) -> Scan {
        let root = self.parser.tree.nodes.len() as NodeId;
        let first_mark = self.parser.marks.len();
        self.parser.draft = Draft { start: at, root, first_mark, ..Draft::default() };
        self.parser.state = State::Value;
        self.open(kind, at, end)
    }

    pub(super) fn end_candidate(&mut self, ending: Ending) {
        let parser = &mut *self.parser;
        let Draft { start, root, first_mark, .. } = parser.draft;
        let marks = first_mark..parser.marks.len();
        parser.candidates.push(Candidate { root, span: start..parser.pos, marks, ending });
        parser.stack.clear();
        parser.state = State::Prose;
        self.observer.ended();
    }
}

/// How many more nodes to make room for, going by the density so far. Doubling would take up to
/// twice the memory, and copy more.
#[cold]
#[inline(never)]
fn nodes_to_come(nodes: usize, read: usize, len: usize) -> usize {
    if nodes == 0 {
        return (len / 16).clamp(16, 256);
    }
    let projected = (nodes as u64 * (len - read) as u64 / read.max(1) as u64) as usize;
    // One node for every eight bytes is dense already; a denser start says little of the rest.
    (projected + projected / 16).min((len - read) / 8).max(nodes / 2)
}
