//! Calls that a tag or a special token announces.

use super::marks::{self, Role};
use super::reader::{Reader, Run};
use super::scan::{self, skip_spaces};
use super::written::{Written, malformed};

impl Reader<'_> {
    /// The calls from the mark at `start`, up to the first thing that is neither call nor mark.
    pub(super) fn marked(&self, start: usize) -> Run {
        let text = self.text;
        let mut run = Run::at(start);
        let mut is_due = false; // A mark still lacks its call.
        let mut is_open = false; // More calls may follow with no new mark.
        let mut is_fenced = false;
        loop {
            let mut at = skip_spaces(text, run.end);
            if is_open {
                at = skip_spaces(text, scan::skip_one(text, at, &[',', ';']));
            }
            let next = match (marks::at(text, at), scan::fence_opener(text, at)) {
                (Some((Role::Calls, end)), _) => {
                    run.end = end;
                    is_due = true;
                    is_open = true;
                    continue;
                }
                (Some((Role::End, end)), _) if !is_due => {
                    run.end = end;
                    is_open = false;
                    continue;
                }
                (_, Some((_, end))) if is_due || is_fenced => {
                    run.end = end;
                    is_fenced = !is_fenced;
                    continue;
                }
                (Some((Role::Name, end)), _) => Some(Run::of(self.named(at, end, false))),
                (Some((Role::Recipient, end)), _) if at == start => {
                    Some(Run::of(self.named(at, end, false)))
                }
                (Some((Role::Prefix { has_literals }, end)), _) if is_open => {
                    Some(Run::of(self.named(at, skip_spaces(text, end), has_literals)))
                }
                _ if is_open => self.calls(at, is_due || text[at..].starts_with('{')),
                _ => None,
            };
            match next {
                Some(next) => run.append(next),
                None if is_due => {
                    let issue = malformed("a tool call", text, at);
                    run.append(Run::of(Written::broken(issue, start..at)));
                    return run;
                }
                None => return run,
            }
            is_due = false;
        }
    }

    /// Whether the mark that ends at `end` is a word of a sentence, as in `use <tool_call> tags`.
    pub(super) fn is_mentioned(&self, end: usize) -> bool {
        let rest = scan::after(self.text, end);
        let next = rest.trim_start_matches(' ');
        let at = end + rest.len() - next.len();
        let is_call =
            || self.is_tool_at(at) || self.starts_named(at) || marks::at(self.text, at).is_some();
        match next.chars().next() {
            Some('.' | ',' | ';' | ':' | '?' | '!' | ')' | '…' | '”' | '’' | '。' | '，') => {
                true
            }
            Some('`' | '"' | '\'') => at == end && !next.starts_with("```"),
            Some(c) => (at > end || !c.is_ascii()) && c.is_alphabetic() && !is_call(),
            None => false,
        }
    }
}
