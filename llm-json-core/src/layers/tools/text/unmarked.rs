//! Calls with no mark, which count only where they open the reply and stand by themselves.

use super::marks::{self, Role};
use super::reader::{Reader, Run};
use super::scan::{self, skip_one, skip_spaces};
use super::sentence::is_separator;
use std::collections::HashSet;
use std::ops::Range;

/// The calls that open a reply.
pub(super) struct Opening {
    pub(super) run: Run,
    /// The fences that hold some of them.
    pub(super) fences: Vec<Range<usize>>,
    /// Calls after those, or in place of them, that are part of a sentence or a program.
    pub(super) doubtful: Option<Run>,
}

impl Reader<'_> {
    pub(super) fn opening(&self, start: usize) -> Opening {
        let text = self.text;
        let mut run = Run::at(start);
        let mut seen = HashSet::new();
        let mut fences = Vec::new();
        loop {
            let at = skip_spaces(text, run.end);
            let (block, stands_apart) = match scan::fence_opener(text, at) {
                Some((language, content)) => self.fenced(language, content),
                None => self.line(at),
            };
            if block.calls.is_empty() {
                return Opening { run, fences, doubtful: None };
            }
            // A list holds all the calls, so the same one again may only be a model that goes on.
            let written = text[at..block.end].trim_end_matches([',', ';', ' ']);
            let is_repeat = written.ends_with([']', '`']) && !seen.insert(written.replace(' ', ""));
            if !stands_apart || is_repeat || self.runs_into_words(block.end) {
                return Opening { run, fences, doubtful: Some(block) };
            }
            if scan::fence(text, at).is_some() {
                fences.push(at..block.end);
            }
            run.append(block);
        }
    }

    /// The calls in a fence, and whether it holds nothing else.
    fn fenced(&self, language: &str, content: usize) -> (Run, bool) {
        let text = self.text;
        let mut run = Run::at(content);
        loop {
            let at = run.next(text);
            if let Some(fence) = scan::fence(text, at) {
                run.end = at + fence.len();
                return (run, true);
            }
            if self.ends_turn(at) {
                run.end = at;
                return (run, true);
            }
            // Gemini and Gemma write `print(get_order(id=7))`.
            let is_printed = language == "tool_code" && text[at..].starts_with("print(");
            let start = if is_printed { at + "print(".len() } else { at };
            let Some(next) = self.calls(start, false) else { return (run, false) };
            run.append(next);
            if is_printed {
                run.end = skip_one(text, run.end, &[')']);
            }
        }
    }

    /// The calls from `start` to the end of a line, and whether it holds nothing else.
    fn line(&self, start: usize) -> (Run, bool) {
        let text = self.text;
        let mut run = Run::at(start);
        loop {
            let at = skip_one(text, run.end, &['`']);
            let is_code = at > run.end;
            let Some(next) = self.calls(at, false) else {
                // After a list, a new sentence may start on the same line.
                let is_after_list = text[..run.end].trim_end_matches([' ', '.']).ends_with(']');
                let stands_apart = is_after_list && text[run.end..].starts_with(char::is_uppercase);
                return (run, stands_apart);
            };
            run.append(next);
            if is_code {
                run.end = skip_one(text, run.end, &['`']);
            }
            let mut rest = text[run.end..].trim_start_matches(is_separator);
            if rest.starts_with('.') && !rest[1..].starts_with(char::is_alphabetic) {
                rest = &rest[1..];
            }
            run.end = text.len() - rest.trim_start_matches([' ', '\t']).len();
            if scan::starts_comment(&text[run.end..]) {
                run.end = run.add_comment(text, run.end);
            }
            if text[run.end..].starts_with(['\n', '\r']) || self.ends_turn(run.end) {
                return (run, true);
            }
        }
    }

    fn ends_turn(&self, at: usize) -> bool {
        use Role::{End, Noise, Other, Over, Speaker};
        at == self.text.len()
            || matches!(marks::at(self.text, at), Some((End | Noise | Other | Over | Speaker, _)))
    }

    /// Whether the calls that end at `end` begin a sentence, which goes on `is how to list them`.
    fn runs_into_words(&self, end: usize) -> bool {
        let at = skip_spaces(self.text, end);
        let is_new_paragraph = self.text[end..at].matches('\n').nth(1).is_some();
        !is_new_paragraph
            && self.text[at..].starts_with(char::is_lowercase)
            && !self.starts_named(at)
    }
}
