//! The text between candidates: prose, fences, reasoning blocks and the remains of broken values.

use super::source::{Token, is_space};
use super::{Ending, Fault, Observer, Run, Scan, State};
use crate::basics::text::floor_boundary;
use std::ops::Range;

/// The opening and closing marks of reasoning blocks.
const REASONING: [(&str, &str); 13] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<thoughts>", "</thoughts>"),
    ("<reasoning>", "</reasoning>"),
    ("<reflection>", "</reflection>"),
    ("<analysis>", "</analysis>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis", "<|channel|>final"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
];

#[derive(Debug, Default)]
pub(super) struct Context {
    /// Where the last reasoning block ended; `usize::MAX` inside one.
    pub(super) answer_start: usize,
    pub(super) fenced: bool,
    /// Brackets that prose opened and has not closed.
    pub(super) open_brackets: usize,
    /// Whether a broken value came before, whose end may have been misjudged.
    pub(super) after_breakage: bool,
    /// How far the remains of an object that closed too early are known to run.
    pub(super) remains: Option<usize>,
    /// Where the text not yet examined for the last candidate's remains starts.
    gap_start: usize,
    just_ended: bool,
}

impl Context {
    pub(super) fn after_candidate(&mut self, end: usize) {
        (self.gap_start, self.just_ended) = (end, true);
    }
}

impl<O: Observer> Run<'_, O> {
    /// Moves to the next byte that may start a bracket, a tag or a fence.
    fn next_landmark(&mut self) -> usize {
        let rest = &self.source.bytes()[self.parser.pos..];
        // 0xEF starts the full-width brackets, and 0xE2 starts `◁`.
        let is_landmark = |byte: &u8| b"{}[]<`\xEF\xE2".contains(byte);
        self.parser.pos += rest.iter().position(is_landmark).unwrap_or(rest.len());
        self.parser.pos
    }

    pub(super) fn prose(&mut self) -> Scan {
        if self.parser.prose.just_ended {
            self.look_past_closer()?;
            self.parser.prose.just_ended = false;
        }
        let at = self.next_landmark();
        if self.reasoning_mark(at)? {
            return Ok(());
        }
        let (token, mut end) = self.source.token(at)?;
        match token {
            Token::Open(kind) => return self.begin_candidate(kind, at, end),
            Token::Close(_) => self.stray_closer(at, end),
            Token::Fence => {
                end = self.source.skip_while(end, |byte| byte == b'`')?;
                if !self.parser.prose.fenced && self.source.has(end, "think")? {
                    self.enter_reasoning("```", end);
                    return Ok(());
                }
                self.parser.prose.fenced ^= true;
            }
            _ => {}
        }
        self.parser.pos = end;
        Ok(())
    }

    /// Takes a mark that opens or closes reasoning, if one is at `at`.
    fn reasoning_mark(&mut self, at: usize) -> Scan<bool> {
        if !matches!(self.source.byte(at)?, Some(b'<' | b'[' | 0xE2)) {
            return Ok(false);
        }
        for (opener, closer) in REASONING {
            if self.source.has(at, opener)? {
                self.enter_reasoning(closer, at + opener.len());
                return Ok(true);
            }
            if self.source.has(at, closer)? {
                self.leave_reasoning(at + closer.len());
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn enter_reasoning(&mut self, closer: &'static str, pos: usize) {
        self.parser.prose.answer_start = usize::MAX;
        (self.parser.state, self.parser.pos) = (State::Reasoning(closer), pos);
    }

    /// A closing mark with no opener: the template opened the block, so all before it was reasoning.
    pub(super) fn leave_reasoning(&mut self, end: usize) {
        self.parser.candidates.clear();
        self.parser.prose = Context { answer_start: end, gap_start: end, ..Context::default() };
        (self.parser.state, self.parser.pos) = (State::Prose, end);
    }

    pub(super) fn reasoning(&mut self, closer: &'static str) -> Scan {
        let at = self.next_landmark();
        if self.source.has(at, closer)? {
            let end = at + closer.len();
            (self.parser.prose.answer_start, self.parser.prose.gap_start) = (end, end);
            (self.parser.state, self.parser.pos) = (State::Prose, end);
        } else {
            self.parser.pos += self.source.char(at)?.map_or(0, char::len_utf8);
        }
        Ok(())
    }

    /// The end of the last mark in `range` that closes reasoning.
    pub(super) fn reasoning_end(&self, range: Range<usize>) -> Option<usize> {
        let bytes = &self.source.bytes()[..range.end];
        range.rev().filter(|&at| matches!(bytes[at], b'<' | b'[' | 0xE2)).find_map(|at| {
            let stands_here = |closer: &&str| {
                bytes
                    .get(at..at + closer.len())
                    .is_some_and(|text| text.eq_ignore_ascii_case(closer.as_bytes()))
            };
            REASONING.iter().map(|marks| marks.1).find(stands_here).map(|closer| at + closer.len())
        })
    }

    /// Passes over the rest of a broken value, so that no piece of it is taken for the answer.
    pub(super) fn debris(&mut self, depth: usize) -> Scan {
        let at = self.next_landmark();
        // This may be the last step, if a stream ends here.
        self.extend_broken_value();
        if self.reasoning_mark(at)? {
            return Ok(());
        }
        let (token, end) = self.source.token(at)?;
        (self.parser.state, self.parser.pos) = match token {
            Token::Fence => (State::Prose, at),
            Token::Close(_) if depth <= 1 => (State::Prose, end),
            Token::Close(_) => (State::Debris(depth - 1), end),
            Token::Open(_) => (State::Debris(depth + 1), end),
            _ => (State::Debris(depth), end),
        };
        self.extend_broken_value();
        Ok(())
    }

    fn extend_broken_value(&mut self) {
        if let Some(broken) = self.parser.candidates.last_mut() {
            broken.span.end = self.parser.pos;
        }
        self.parser.prose.gap_start = self.parser.pos;
    }

    /// A closer that nothing opened is harmless, unless content stands before it.
    fn stray_closer(&mut self, at: usize, end: usize) {
        let prose = &mut self.parser.prose;
        if prose.open_brackets > 0 {
            prose.open_brackets -= 1;
            return;
        }
        let gap = self.source.text[prose.gap_start.min(at)..at].trim_matches(is_space);
        let has_content = gap.len() > 1 && gap.starts_with(',')
            || gap.contains('"')
            || gap.ends_with(['\'', '”'])
            || gap.trim_end_matches([':', '-']).contains(':');
        let unsure = prose.after_breakage
            || self.parser.candidates.last().is_some_and(|last| last.rebracketed);
        prose.gap_start = end;
        prose.remains.take_if(|from| has_content && *from < at);
        if let Some(last) = self.parser.candidates.last_mut() {
            last.before_stray_closer |= has_content || gap.is_empty();
        }
        if has_content || unsure {
            self.tear_last_candidate(Fault::early_closer(at));
        }
    }

    /// Whether the text before `at` is the start of a member or item whose container is broken.
    pub(super) fn continues_a_broken_value(&self, at: usize) -> bool {
        let prose = &self.parser.prose;
        let before = self.source.text[prose.gap_start.min(at)..at].trim_end_matches(is_space);
        let in_brackets = prose.open_brackets > 0 || prose.after_breakage;
        let Some(label) = before.strip_suffix([':', '：']) else {
            return in_brackets && before.ends_with(',');
        };
        let label = label[floor_boundary(label, label.len().saturating_sub(128))..].trim_end();
        if let Some(quoted) = label.strip_suffix(['"', '\'', '”']) {
            let key = quoted.rsplit(['"', '\'', '“']).next().unwrap_or_default();
            return prose.after_breakage || self.keys.knows(key);
        }
        let separators: &[char] = if in_brackets { &['\n', ',', '{', ' '] } else { &['\n'] };
        label.rsplit(separators).next().is_some_and(|key| self.keys.knows_exactly(key.trim()))
    }

    pub(super) fn tear_last_candidate(&mut self, fault: Fault) {
        if let Some(last) = self.parser.candidates.last_mut()
            && !matches!(last.ending, Ending::Broken(_))
        {
            last.ending = Ending::Broken(fault);
        }
    }
}
