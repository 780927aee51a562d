//! How arrays and objects end: with the right closer, the wrong one, or none.

use super::source::Token;
use super::value::{Bracket, Expect, Frame};
use super::{Ending, Halt, Observer, Run, Scan, State};
use crate::base::outcome::RepairKind;
use crate::base::tree::{Kind, NodeId};

impl<O: Observer> Run<'_, O> {
    #[inline]
    pub(super) fn closer(&mut self, kind: Kind, at: usize, mut end: usize) -> Scan {
        let Some(&frame) = self.parser.stack.last() else { return Ok(()) };
        if self.parser.draft.expect != Expect::Separator && !self.is_between_members() {
            return self.unexpected(at);
        }
        match frame.bracket {
            Bracket::Plain if kind == frame.kind => {}
            Bracket::Plain => return self.wrong_closer(kind, at, end),
            Bracket::Doubled if self.source.has(at, "}}")? => end += 1,
            // In `{{"a": 1}`, the prompt had written the first brace for the model.
            Bracket::Doubled if kind == Kind::Object && self.parser.stack.len() == 1 => {}
            Bracket::Doubled | Bracket::Round => return self.unexpected(at),
        }
        self.drop_trailing_comma();
        self.punctuation(at, end);
        self.close(end, Ending::Closed);
        Ok(())
    }

    #[inline(always)]
    fn drop_trailing_comma(&mut self) {
        if let Some(comma) = self.parser.draft.comma.take() {
            let len = self.source.text[comma..].chars().next().map_or(1, char::len_utf8);
            self.mark(RepairKind::TrailingComma, comma..comma + len);
        }
    }

    /// Closes the innermost container, and the candidate with `ending` if that was its root.
    #[inline]
    fn close(&mut self, end: usize, ending: Ending) {
        let Some(node) = self.seal(end) else { return };
        self.observer.closed(self.parser.tree.at(self.source.text, node), self.parser.marks.len());
        match self.parser.stack.last() {
            Some(parent) => {
                self.parser.draft.in_object = parent.kind == Kind::Object;
                self.after_value(end);
            }
            None => {
                self.parser.pos = end;
                self.end_candidate(ending);
            }
        }
    }

    #[inline]
    fn seal(&mut self, end: usize) -> Option<NodeId> {
        let id = self.parser.stack.pop()?.node;
        let next = self.parser.tree.nodes.len() as NodeId;
        let node = &mut self.parser.tree[id];
        node.span.len = end as u32 - node.span.start;
        node.next = next;
        Some(id)
    }

    pub(super) fn closes_tuple(&self, at: usize) -> bool {
        self.source.bytes().get(at) == Some(&b')') && self.in_tuple()
    }

    pub(super) fn in_tuple(&self) -> bool {
        matches!(self.parser.stack.last(), Some(Frame { bracket: Bracket::Round, .. }))
    }

    pub(super) fn close_tuple(&mut self, at: usize) -> Scan {
        let items =
            self.parser.stack.last().map_or(0, |frame| self.parser.tree[frame.node].body.len);
        // `(5)` is no tuple: it is five, or to an accountant minus five.
        if items < 2 && self.parser.draft.comma.is_none() {
            return self.malformed(at, "a value with no round brackets");
        }
        self.drop_trailing_comma();
        self.punctuation(at, at + 1);
        self.close(at + 1, Ending::Closed);
        Ok(())
    }

    /// A closer of the wrong kind is a slip for the right one, or the right one is missing before
    /// it, or it is one too many. What follows tells which; if that misleads, the brackets end
    /// up unbalanced and the candidate is refused.
    #[cold]
    fn wrong_closer(&mut self, kind: Kind, at: usize, end: usize) -> Scan {
        let mut open = self.parser.stack.iter().rev().map(|frame| frame.kind);
        let (inner, parent, grandparent) = (open.next(), open.next(), open.next());
        let next = self.source.ahead(end)?;
        let key_follows = next.token == Token::Comma
            && self.source.key(self.source.ahead(next.end)?.start)?.is_some();
        let closes_inner = inner.map(Token::Close) == Some(next.token);
        let fenced = self.is_closing_fence(next.token, next.end)?;
        let ending = if fenced { Ending::Closed } else { Ending::Unclosed };
        // `[}]` may be `[{}]`, and `[{]` may be `[]`.
        let is_empty = self.source.text[..at].trim_end().ends_with(['[', '{']);
        if !self.parser.draft.substantial || is_empty {
            return self.unexpected(at);
        }

        self.drop_trailing_comma();
        self.parser.draft.mismatch.get_or_insert(self.parser.tree.nodes.len());
        if parent.is_none() && (closes_inner || next.token == Token::Comma) {
            self.mark(RepairKind::MismatchedCloser, at..end);
            self.after_value(end);
        } else if parent == Some(kind) && closes_inner && grandparent != inner {
            self.mark(RepairKind::MismatchedCloser, at..next.end);
            self.close(end, Ending::Closed);
            self.close(next.end, Ending::Closed);
        } else if parent != Some(kind)
            || next.token == Token::Close(kind)
            || next.token == Token::Comma && key_follows == (kind == Kind::Object)
        {
            self.mark(RepairKind::MismatchedCloser, at..end);
            self.close(end, Ending::Closed);
        } else {
            self.mark(RepairKind::MissingCloser, at..at);
            self.close(at, ending);
            self.close(end, ending);
        }
        Ok(())
    }

    fn is_closing_fence(&self, token: Token, end: usize) -> Scan<bool> {
        Ok(token == Token::Fence
            && self.parser.is_in_fence()
            && !self.source.char(end)?.is_some_and(char::is_alphanumeric))
    }

    /// The text, its fence or its turn ends with containers still open.
    pub(super) fn run_out(&mut self, token: Token, at: usize, end: usize) -> Scan {
        let fenced = self.is_closing_fence(token, end)?;
        if self.parser.draft.expect != Expect::Separator {
            return Err(Halt::CutOff);
        }
        if self.parser.draft.mismatch.is_some_and(|nodes| nodes < self.parser.tree.nodes.len()) {
            return self.malformed(at, "brackets that match");
        }
        let end = self.source.text[..at].trim_end().len();
        while !self.parser.stack.is_empty() {
            self.mark(RepairKind::MissingCloser, end..end);
            self.close(end, if fenced { Ending::Closed } else { Ending::Unclosed });
        }
        Ok(())
    }

    /// Ends the candidate after its last complete value.
    pub(super) fn cut_off(&mut self) {
        self.parser.string = None;
        let end = self.parser.pos;
        while let Some(id) = self.seal(end) {
            if let Some(parent) = self.parser.stack.last()
                && self.parser.tree[id].body.len == 0
            {
                self.parser.tree[parent.node].body.len -= 1;
            }
        }
        if self.reasoning_ended_in(self.parser.draft.start..end).is_some() {
            self.parser.candidates.clear();
        }
        self.end_candidate(Ending::CutOff);
    }

    /// Ends the candidate at a fault, and arranges to pass over the rest of it.
    pub(super) fn break_off(&mut self) {
        let Some(fault) = self.parser.fault.take() else { return };
        let depth = self.parser.stack.len();
        let failed = self.parser.pos..fault.at.max(self.parser.pos);
        self.parser.string = None;

        if let Some(block) = self.reasoning_ended_in(failed.clone()) {
            self.abandon_candidate();
            self.leave_unopened_reasoning(block);
        } else if self.parser.draft.substantial {
            self.parser.pos = failed.end;
            self.end_candidate(Ending::Broken(fault));
            self.parser.state = State::Debris(depth);
        } else {
            self.abandon_candidate();
            self.parser.pos = failed.end;
        }
    }

    /// Forgets brackets that turned out to be prose.
    fn abandon_candidate(&mut self) {
        let parser = &mut *self.parser;
        parser.tree.nodes.truncate(parser.draft.root as usize);
        parser.marks.truncate(parser.draft.first_mark);
        parser.stack.clear();
        parser.state = State::Prose;
        self.observer.ended();
    }
}
