//! The text between candidates: prose, fences, reasoning blocks and the rest of broken values.

use super::framing::may_start_mark;
use super::reasoning::unopened_reasoning;
use super::source::Token;
use super::{Observer, Parser, Run, Scan, State};
use crate::base::tree::Kind;
use std::ops::Range;

impl Parser {
    fn forget_from(&mut self, start: usize) {
        let is_before = |range: &Range<usize>| range.start < start;
        self.candidates.truncate(self.candidates.partition_point(|one| one.span.end <= start));
        self.fences.truncate(self.fences.partition_point(is_before));
        self.reasoning.truncate(self.reasoning.partition_point(is_before));
    }
}

impl<O: Observer> Run<'_, O> {
    /// Moves to the next byte that may start a bracket, a mark or a fence.
    fn next_landmark(&mut self) -> usize {
        let bytes = self.source.bytes();
        let mut at = self.parser.pos.min(bytes.len());
        // 0xEF starts the full-width brackets.
        while at < bytes.len()
            && !matches!(bytes[at], b'{' | b'}' | b']' | b'`' | 0xEF)
            && !may_start_mark(&bytes[at..])
        {
            at += 1;
        }
        self.parser.pos = at;
        at
    }

    pub(super) fn prose(&mut self) -> Scan {
        let starts_with_word = self.parser.pos == 0 && self.source.text.starts_with('a');
        let at = if starts_with_word { 0 } else { self.next_landmark() };
        // Most replies start with their value.
        if self.source.bytes().get(at) == Some(&b'{') {
            return self.begin_candidate(Kind::Object, at, at + 1);
        }
        let closes_fence = self.parser.is_in_fence() && self.source.bytes().get(at) == Some(&b'`');
        if !closes_fence && !self.is_in_code() {
            if let Some((name, end)) = self.source.opening_reasoning(at)? {
                self.parser.reasoning.push(at..usize::MAX);
                self.parser.state = State::Reasoning(name);
                self.parser.pos = end;
                return Ok(());
            }
            if let Some(block) = self.source.unopened_reasoning(self.last_reasoning_end(), at)? {
                self.leave_unopened_reasoning(block);
                return Ok(());
            }
        }
        if let Some((_, end)) = self.source.framing(at)? {
            self.parser.pos = end;
            return Ok(());
        }
        match self.source.token(at)? {
            (Token::Open(kind), end) => return self.begin_candidate(kind, at, end),
            (Token::Fence, end) => {
                self.parser.pos = self.source.skip_while(end, |byte| byte == b'`')?;
                self.parser.fences.push(at..self.parser.pos);
            }
            (_, end) => self.parser.pos = end,
        }
        Ok(())
    }

    /// Whether a fence is open. One in mid-line may be only mentioned, and never closed.
    fn is_in_code(&self) -> bool {
        let Some(fence) = self.parser.fences.last() else { return false };
        self.parser.is_in_fence() && self.source.starts_line(fence.start)
    }

    fn last_reasoning_end(&self) -> usize {
        self.parser.reasoning.last().map_or(0, |block| block.end)
    }

    /// Forgets what was found in `block`, which has turned out to be reasoning.
    pub(super) fn leave_unopened_reasoning(&mut self, block: Range<usize>) {
        let parser = &mut *self.parser;
        parser.forget_from(block.start);
        parser.state = State::Prose;
        parser.pos = block.end;
        self.observer.voided(block.start);
        parser.reasoning.push(block);
    }

    pub(super) fn reasoning(&mut self, name: &'static str) -> Scan {
        let at = self.next_landmark();
        let Some(end) = self.source.closing_reasoning(at, name)? else {
            self.parser.pos += self.source.char(at)?.map_or(0, char::len_utf8);
            return Ok(());
        };
        if let Some(block) = self.parser.reasoning.last_mut() {
            block.end = end;
        }
        self.parser.state = State::Prose;
        self.parser.pos = end;
        Ok(())
    }

    /// The reasoning that the last closing mark in `range` ends.
    pub(super) fn reasoning_ended_in(&self, range: Range<usize>) -> Option<Range<usize>> {
        let text = self.source.text.get(..range.end)?;
        for at in range.rev() {
            if may_start_mark(&text.as_bytes()[at..])
                && let Some(block) = unopened_reasoning(text, self.last_reasoning_end().min(at), at)
            {
                return Some(block);
            }
        }
        None
    }

    /// Passes over the rest of a broken value, so that no piece of it is taken for the answer.
    pub(super) fn debris(&mut self, depth: usize) -> Scan {
        let at = self.next_landmark();
        // This may be the last step, if a stream ends here.
        self.extend_broken_value();
        if let Some(block) = self.source.unopened_reasoning(self.last_reasoning_end(), at)? {
            self.leave_unopened_reasoning(block);
            return Ok(());
        }
        let (token, end) = self.source.token(at)?;
        self.parser.pos = if token == Token::Fence { at } else { end };
        self.parser.state = match token {
            Token::Fence => State::Prose,
            Token::Close(_) if depth <= 1 => State::Prose,
            Token::Close(_) => State::Debris(depth - 1),
            Token::Open(_) => State::Debris(depth + 1),
            _ => State::Debris(depth),
        };
        self.extend_broken_value();
        Ok(())
    }

    fn extend_broken_value(&mut self) {
        if let Some(broken) = self.parser.candidates.last_mut() {
            broken.span.end = self.parser.pos;
        }
    }
}
