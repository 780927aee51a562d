//! The JSON of a call: where it ends, and whether it is whole.

use super::envelope;
use super::known::Known;
use super::marks::{self, Role};
use super::reader::{Reader, Run};
use super::scan::{self, name_end, skip_spaces};
use super::written::{Arguments, Written, malformed};
use crate::base::outcome::{Issue, RepairKind};
use crate::base::reply::Finish;
use crate::base::syntax::{self, Candidate, Ending, Input, Parser};
use crate::base::tree::Cursor;
use crate::read::decode;
use std::ops::Range;

/// A list, a wrapper, an envelope and OpenAI's `function` may stand above the arguments.
const ENVELOPE_DEPTH: usize = 4;

struct Value {
    parser: Parser,
    candidate: Candidate,
}

impl Value {
    fn root<'t>(&'t self, text: &'t str) -> Cursor<'t> {
        self.parser.tree.at(text, self.candidate.root)
    }
}

impl Reader<'_> {
    /// The calls in the JSON at `at`. With no mark before it, it must hold nothing else.
    pub(super) fn json_calls(&self, at: usize, is_marked: bool) -> Option<Run> {
        const FORM: &str = r#"a call as {"name": …, "arguments": {…}}"#;
        let Self { text, known, .. } = *self;
        let (end, value) = self.value_at(at);
        let value = match value {
            Ok(value) => value,
            Err(issue) if is_marked => return Some(Run::of(Written::broken(issue, at..end))),
            Err(_) => return None,
        };
        let items = envelope::items(value.root(text));
        let broken = |issue, name: Option<Cursor<'_>>, span| match name {
            Some(name) => Written::named(name.text(), name.span(), Err(issue), span),
            None => Written::broken(issue, span),
        };
        if let Some(issue) = self.fault_of(&value) {
            // `{"name": "get_or` stops before it can show what it is.
            let mut is_cut_short = value.candidate.ending == Ending::CutOff
                && end - at < scan::NEAR_BYTES
                && text[at..end].contains('{');
            let mut is_meant = false;
            for &item in &items {
                is_cut_short &= item.members().all(|one| envelope::is_name_key(one.key()));
                if let Some(name) = envelope::name(item, known) {
                    is_meant |= known.is_tool(name.text());
                }
            }
            if !is_marked && !is_meant && !is_cut_short {
                return None;
            }
            let name = if let [only] = items[..] { envelope::name(only, known) } else { None };
            return Some(Run::of(broken(issue, name, at..end)));
        }
        let mut run = Run::at(end);
        let finish = self.finish_after(end);
        for &item in &items {
            match envelope::calls(item, known, finish) {
                Some(mut calls) => run.calls.append(&mut calls),
                None if is_marked => {
                    let issue = malformed(FORM, text, item.span().start);
                    run.calls.push(broken(issue, envelope::name(item, known), item.span()));
                }
                None => return None,
            }
        }
        // `{"name": "Ann"}` is a document.
        let is_document = items.iter().all(|&item| {
            let Some(name) = envelope::name(item, known) else { return false };
            !known.is_tool(name.text())
                && !item.members().any(|member| envelope::is_arguments_key(member.key()))
        });
        (is_marked || !is_document).then_some(run)
    }

    /// The arguments of the tool `name`, and where they end.
    pub(super) fn json_arguments(
        &self,
        name: &str,
        at: usize,
    ) -> (Result<Arguments, Issue>, usize) {
        let (end, value) = self.value_at(at);
        match value.map(|value| self.fault_of(&value)) {
            Ok(None) => {
                (envelope::arguments(self.text, at..end, name, self.finish_after(end)), end)
            }
            Ok(Some(fault)) | Err(fault) => (Err(fault), end),
        }
    }

    fn value_at(&self, at: usize) -> (usize, Result<Value, Issue>) {
        let text = self.text;
        let finished = self.finish == Some(Finish::Stop);
        let input = Input { text, keys: self.known.keys, complete: true, finished };
        let mut parser = Parser::new(self.known.max_depth + ENVELOPE_DEPTH, false);
        let (end, candidate) = syntax::value_at(input, at, &mut parser);
        match (parser.too_deep, candidate) {
            (Some(at), _) => (text.len(), Err(decode::too_deep(at, self.known.max_depth))),
            (None, Some(candidate)) => (end, Ok(Value { parser, candidate })),
            (None, None) => (end, Err(malformed("a tool call", text, at))),
        }
    }

    /// A closing tag shows that the model had finished a call, whatever came of the reply.
    fn finish_after(&self, end: usize) -> Option<Finish> {
        match marks::at(self.text, skip_spaces(self.text, end)) {
            Some((Role::End | Role::Over, _)) => Some(Finish::Stop),
            _ => self.finish.filter(|&finish| finish == Finish::Stop),
        }
    }

    /// Whether a string that lacks its end may have run on into the next call, as in
    /// `f {"a": "x} f {"a": "y"}`, where its quotes would pass for inner ones.
    fn has_swallowed_a_call(&self, value: &Value) -> bool {
        fn holds_call(value: Cursor<'_>, known: Known<'_>) -> bool {
            let mut words =
                value.text().split(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c));
            value.text().contains('{') && words.any(|word| known.is_tool(word))
                || value.children().any(|child| holds_call(child, known))
        }
        value.parser.marks.iter().any(|mark| mark.kind == RepairKind::InnerQuote)
            && holds_call(value.root(self.text), self.known)
    }

    /// Why `value` may not be all of its call.
    fn fault_of(&self, value: &Value) -> Option<Issue> {
        let text = self.text;
        let Range { start, end } = value.candidate.span;
        let rest = scan::after(text, skip_spaces(text, end));
        let next = rest.trim_start_matches([',', ' ', '\n', '\r']);
        let goes_on = next.starts_with(['}', ']'])
            || rest.starts_with(',') && next[name_end(next, 0)..].starts_with(':')
            || next.strip_prefix(['"', '\'']).is_some_and(|key| {
                key[name_end(key, 0)..].trim_start_matches(['"', '\'', ' ']).starts_with(':')
            });
        match value.candidate.ending {
            Ending::Broken(fault) => Some(decode::broken(fault, text)),
            Ending::Unclosed if self.finish_after(end).is_none() => {
                Some(decode::cut_off(end, self.finish))
            }
            Ending::CutOff => Some(decode::cut_off(end, self.finish)),
            _ if self.has_swallowed_a_call(value) => Some(malformed(
                "each string to be closed, and each `\"` in it escaped",
                text,
                start,
            )),
            _ if goes_on => {
                Some(malformed("the call to end at its last closing bracket", text, end))
            }
            _ => None,
        }
    }
}
