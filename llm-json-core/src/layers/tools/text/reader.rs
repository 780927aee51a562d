//! Reads the calls at one place, in any notation. Whether they count is for others to say.

use super::known::Known;
use super::marks::{self, Role};
use super::scan::{self, name_end, skip_one, skip_spaces};
use super::written::{Arguments, Written, malformed};
use super::{literals, tagged};
use crate::base::outcome::Issue;
use crate::base::reply::Finish;
use std::ops::Range;

/// Calls that stand together.
#[derive(Default)]
pub(super) struct Run {
    pub(super) calls: Vec<Written>,
    /// The comments among them, which may speak of more.
    pub(super) comments: Vec<Range<usize>>,
    pub(super) end: usize,
}

impl Run {
    pub(super) fn at(end: usize) -> Self {
        Self { end, ..Self::default() }
    }

    pub(super) fn of(call: Written) -> Self {
        Self { end: call.span.end, calls: vec![call], comments: Vec::new() }
    }

    pub(super) fn append(&mut self, mut next: Self) {
        self.calls.append(&mut next.calls);
        self.comments.append(&mut next.comments);
        self.end = next.end;
    }

    /// Where the next thing after the run stands, past spaces, separators and comments.
    pub(super) fn next(&mut self, text: &str) -> usize {
        let mut at = self.end;
        loop {
            at = skip_spaces(text, at);
            if text[at..].starts_with([',', ';']) {
                at += 1;
            } else if scan::starts_comment(&text[at..]) {
                at = self.add_comment(text, at);
            } else {
                return at;
            }
        }
    }

    /// Records the comment that starts at `at`, and gives where it ends.
    pub(super) fn add_comment(&mut self, text: &str, at: usize) -> usize {
        let end = scan::line_end(text, at);
        self.comments.push(at..end);
        end
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) text: &'a str,
    pub(super) known: Known<'a>,
    pub(super) finish: Option<Finish>,
}

impl Reader<'_> {
    /// Whether a tool's name starts at `at`.
    pub(super) fn is_tool_at(&self, at: usize) -> bool {
        self.known.is_tool(scan::name(self.text, at))
    }

    /// The call, or the list of them, that starts at `at`. With no mark before it, it must look like
    /// nothing else.
    pub(super) fn calls(&self, at: usize, is_marked: bool) -> Option<Run> {
        if self.starts_list(at) {
            Some(self.list(at))
        } else if self.text[at..].starts_with(['{', '[']) {
            self.json_calls(at, is_marked)
        } else {
            let is_call = is_marked && name_end(self.text, at) > at || self.starts_named(at);
            is_call.then(|| Run::of(self.named(at, at, false)))
        }
    }

    /// Whether a name and its round bracket stand at `at`.
    fn starts_python(&self, at: usize) -> bool {
        let rest = scan::after(self.text, name_end(self.text, at));
        self.text[at..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && (rest.starts_with('(') || scan::starts_keywords(rest))
    }

    /// Whether `get_order(id=7)` or `get_order {"id": 7}` starts at `at`.
    pub(super) fn starts_named(&self, at: usize) -> bool {
        let text = self.text;
        let end = name_end(text, at);
        if self.starts_python(at) {
            return scan::starts_keywords(scan::after(text, end))
                || text[at..end].contains(['_', '.']) && !scan::before(text, at).contains("```")
                || self.is_tool_at(at);
        }
        let (body, _) = self.skip_header(end);
        let is_object = text[body..].strip_prefix('{').is_some_and(|inner| {
            let inner = inner.trim_start();
            inner.starts_with(['"', '\'', '}']) || inner[name_end(inner, 0)..].starts_with(':')
        });
        is_object && self.is_tool_at(at)
    }

    /// Whether `[f(`, `["f(` or `"[f(` stands at `at`.
    fn starts_list(&self, at: usize) -> bool {
        let near = scan::after(self.text, at);
        let mut rest = near;
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "[\"'".contains(c));
            match rest.split_once('\n') {
                Some((_, next_line)) if scan::starts_comment(rest) => rest = next_line,
                _ => break,
            }
        }
        let openers = &near[..near.len() - rest.len()];
        openers.trim_start_matches(['"', '\'']).starts_with('[')
            && self.starts_python(at + openers.len())
    }

    fn list(&self, start: usize) -> Run {
        let text = self.text;
        let mut run = Run::at(start);
        let mut closers = Vec::new();
        let mut quotes = 0;
        loop {
            let at = run.next(text);
            match text[at..].chars().next() {
                Some(c) if closers.last() == Some(&c) => {
                    quotes -= usize::from(c != ']');
                    closers.pop();
                }
                Some('[') => closers.push(']'),
                Some(quote @ ('"' | '\'')) => {
                    quotes += 1;
                    closers.push(quote);
                }
                _ if self.starts_python(at) => {
                    let mut call = self.named(at, at, false);
                    // Its strings may have been escaped once, or twice.
                    if quotes > 0 && text[call.span.clone()].contains("\\\\") {
                        call.arguments = Err(malformed("a call with no quotes round it", text, at));
                    }
                    run.append(Run::of(call));
                    continue;
                }
                None if run.calls.last().is_some_and(|last| last.arguments.is_err()) => return run,
                None if closers == [']'] && self.has_finished(run.end) => return run,
                _ => {
                    let issue = malformed("another call, or `]`", text, at);
                    run.append(Run::of(Written::broken(issue, at..text.len())));
                    return run;
                }
            }
            run.end = at + 1;
            if closers.is_empty() {
                return run;
            }
        }
    }

    /// The call from `start`, whose name stands at `at` and before its arguments. With
    /// `has_literals`, those are not JSON even if they stand in braces.
    pub(super) fn named(&self, start: usize, at: usize, has_literals: bool) -> Written {
        let text = self.text;
        let at = skip_one(text, at, &['"', '\'']);
        let mut name = at..name_end(text, at);
        let mut header = skip_one(text, skip_one(text, name.end, &['"', '\'']), &['>']);
        // Kimi numbers its calls, as in `get_order:0`.
        if let [b':', b'0'..=b'9', ..] = text.as_bytes()[header..] {
            header = name_end(text, header + 1);
        }
        // Llama calls its built-in tools as `search.call(…)`. With its special tokens stripped, gpt-oss
        // runs the name into the next word of its header.
        let whole = &text[name.clone()];
        let is_added = |ending: &&str| {
            whole
                .strip_suffix(ending)
                .is_some_and(|name| *ending == ".call" || name.starts_with("functions."))
        };
        if let Some(ending) = [".call", "json", "commentary"].into_iter().find(is_added)
            && !self.known.is_tool(whole)
        {
            name.end -= ending.len();
        }
        let written = &text[name.clone()];
        let (body, is_fenced) = self.skip_header(header);
        let (arguments, mut end) = self.arguments(written, body, has_literals);
        if is_fenced && let Some(fence) = scan::fence(text, skip_spaces(text, end)) {
            end = skip_spaces(text, end) + fence.len();
        }
        match arguments {
            Err(issue) if !self.known.is_tool(written) => Written::broken(issue, start..end),
            _ => Written::named(written, name, arguments, start..end),
        }
    }

    /// Where the arguments start after a name that ends at `at`, and whether they are in a fence.
    fn skip_header(&self, mut at: usize) -> (usize, bool) {
        let text = self.text;
        // gpt-oss has the most between the two: a channel, a content type and a joint.
        for _ in 0..4 {
            at = skip_spaces(text, at);
            at = match marks::at(text, at) {
                Some((Role::Joint, end)) => end,
                Some((Role::Header, end)) => name_end(text, skip_spaces(text, end)),
                _ if matches!(scan::name(text, at), "json" | "code") => name_end(text, at),
                _ => break,
            };
        }
        at = skip_spaces(text, at);
        scan::fence_opener(text, at).map_or((at, false), |(_, end)| (skip_spaces(text, end), true))
    }

    fn arguments(
        &self,
        name: &str,
        at: usize,
        has_literals: bool,
    ) -> (Result<Arguments, Issue>, usize) {
        let text = self.text;
        let is_markdown = name.contains("\\_");
        match text[at..].chars().next() {
            // JavaScript passes them as one object.
            Some('(') if text[skip_spaces(text, at + 1)..].starts_with('{') => {
                let (arguments, end) = literals::read(text, skip_spaces(text, at + 1), is_markdown);
                match skip_spaces(text, end) {
                    end if text[end..].starts_with(')') => (arguments, end + 1),
                    end => (Err(malformed("the call's `)`", text, end)), text.len()),
                }
            }
            Some('(') => literals::read(text, at, is_markdown),
            Some('{') if has_literals => literals::read(text, at, is_markdown),
            Some('{') => self.json_arguments(name, at),
            _ => {
                let tool = self.known.signature(name);
                let has_finished = self.finish == Some(Finish::Stop);
                match tagged::read(text, at, has_finished, &|key| tool?.type_of(key)) {
                    Ok((arguments, end)) => (Ok(arguments), end),
                    // A broken value may hold anything, so nothing after it is a call.
                    Err(issue) if marks::at(text, at).is_some() => (Err(issue), text.len()),
                    Err(issue) => (Err(issue), at),
                }
            }
        }
    }

    /// Whether the model is known to have stopped of itself, right at `end`.
    fn has_finished(&self, end: usize) -> bool {
        self.finish == Some(Finish::Stop) && skip_spaces(self.text, end) == self.text.len()
    }
}
