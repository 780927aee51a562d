//! Finds the calls that are written in a reply's text, as open models write them when no server
//! parses them. Whatever is surely meant as a call is one, even if it cannot be read.

use super::written::{Arguments, Written, malformed, name_end, skip_spaces};
use super::{envelope, python, tagged};
use crate::basics::names::Vocabulary;
use crate::basics::text::floor_boundary;
use crate::decode;
use crate::outcome::Issue;
use crate::reply::{Finish, View};
use crate::shape::{ARGUMENT_KEYS, NAME_KEYS};
use crate::syntax::{self, Candidate, Ending, Framing, Input, Parser};
use crate::tree::{Cursor, Kind};
use std::ops::Range;

const FUNCTION: &str = "<function=";
const RECIPIENT: &str = "to=functions.";
/// gpt-oss has only a channel and a content type between a call's name and its arguments.
const MAX_HEADER_BYTES: usize = 128;

#[derive(Default)]
pub(super) struct Found {
    pub(super) calls: Vec<Written>,
    /// The words for the user: the rest of the reply, less reasoning and special tokens.
    pub(super) prose: String,
    /// What may be meant as a call, and has been left in the words.
    pub(super) queries: Vec<Issue>,
}

pub(super) fn find(
    reply: View<'_>,
    keys: &Vocabulary,
    max_depth: usize,
    is_tool: &dyn Fn(&str) -> bool,
) -> Found {
    let parser = Parser::new(max_depth, false);
    let mut finder = Finder {
        text: reply.text,
        finish: reply.finish,
        keys,
        max_depth,
        is_tool,
        parser,
        found: Found::default(),
    };
    let mut at = 0;
    while let Some(c) = reply.text[at..].chars().next() {
        at = finder.take(at).unwrap_or_else(|| {
            finder.found.prose.push(c);
            at + c.len_utf8()
        });
    }
    let Found { calls, prose, queries } = finder.found;
    let prose = if calls.is_empty() {
        prose
    } else {
        prose.split_inclusive('\n').filter(|line| !is_left_by_calls(line)).collect()
    };
    Found { calls, prose: prose.trim().to_owned(), queries }
}

/// Whether `line` is only the fence or the separator of calls that have been taken out.
fn is_left_by_calls(line: &str) -> bool {
    let line = line.trim();
    line.strip_prefix("```").map_or(matches!(line, ";" | ","), |language| !language.contains(' '))
}

struct Finder<'a> {
    text: &'a str,
    finish: Option<Finish>,
    keys: &'a Vocabulary,
    max_depth: usize,
    is_tool: &'a dyn Fn(&str) -> bool,
    parser: Parser,
    found: Found,
}

impl Finder<'_> {
    /// Takes whatever starts at `at` and is not plain prose, and gives where that ends.
    fn take(&mut self, at: usize) -> Option<usize> {
        let (text, rest) = (self.text, &self.text[at..]);
        if let Some((name, len)) = syntax::opening_reasoning(text, at) {
            // gpt-oss sometimes addresses a call from its reasoning channel.
            let is_header = rest[len..].trim_start_matches(' ').starts_with(RECIPIENT);
            return Some(
                at + len + if is_header { 0 } else { syntax::reasoning_len(&rest[len..], name) },
            );
        }
        if rest.starts_with(FUNCTION) {
            return Some(self.function_tag(at));
        }
        if rest.starts_with(RECIPIENT) {
            return Some(self.addressed(at));
        }
        match syntax::framing(rest) {
            Some((Framing::Closes(_), len)) => {
                self.found = Found::default();
                Some(at + len)
            }
            Some((Framing::Call, len)) => Some(self.after_mark(at, at + len)),
            Some((_, len)) => special_token_len(rest, len).map(|len| at + len),
            None if rest.starts_with('[')
                && python::starts_call(text, skip_spaces(text, at + 1)) =>
            {
                self.unmarked_python_list(at)
            }
            None if rest.starts_with(['{', '[']) => Some(self.json(at, false)),
            None => self.unmarked_python_call(at),
        }
    }

    /// A mark says that a call follows, in any form.
    fn after_mark(&mut self, mark: usize, end: usize) -> usize {
        let text = self.text;
        let mut at = skip_spaces(text, end);
        if text[at..].starts_with("```") {
            at = skip_spaces(text, name_end(text, at + 3));
        }
        let (rest, name) = (&text[at..], at..name_end(text, at));
        if rest.starts_with(FUNCTION) || matches!(syntax::framing(rest), Some((Framing::Call, _))) {
            return at;
        }
        if rest.starts_with('[') && python::starts_call(text, skip_spaces(text, at + 1)) {
            return self.python_list(at);
        }
        if rest.starts_with(['{', '[']) {
            return self.json(at, true);
        }
        if python::starts_call(text, at) {
            return self.add(python::call(text, at));
        }
        // Mistral writes `NAME[ARGS]{…}`, perhaps with `[CALL_ID]id` between.
        let header = text[name.end..floor_boundary(text, name.end + MAX_HEADER_BYTES)]
            .split_once('{')
            .map(|(header, _)| header);
        match header.filter(|header| {
            !name.is_empty() && (header.trim().is_empty() || header.trim_end().ends_with("[ARGS]"))
        }) {
            Some(header) => self.named_json(mark, name.clone(), name.end + header.len()),
            None => self.add(Written::broken(malformed("a tool call", text, at), mark..at)),
        }
    }

    /// `<function=NAME>`, then JSON or parameters.
    fn function_tag(&mut self, start: usize) -> usize {
        let text = self.text;
        let name = start + FUNCTION.len()..name_end(text, start + FUNCTION.len());
        let body = skip_spaces(text, name.end + usize::from(text[name.end..].starts_with('>')));
        if text[body..].starts_with('{') {
            return self.named_json(start, name, body);
        }
        let (arguments, end) = tagged::parameters(text, body);
        self.add(Written::new(text, name, arguments, start..end))
    }

    /// `to=functions.NAME`, then the rest of a header, then JSON.
    fn addressed(&mut self, start: usize) -> usize {
        let text = self.text;
        let name = start + RECIPIENT.len()..name_end(text, start + RECIPIENT.len());
        let header = &text[name.end..floor_boundary(text, name.end + MAX_HEADER_BYTES)];
        let body = header
            .find("<|message|>")
            .map(|len| skip_spaces(text, name.end + len + "<|message|>".len()));
        match body.or(header.find('{').map(|len| name.end + len)) {
            Some(body) if text[body..].starts_with('{') => self.named_json(start, name, body),
            Some(body) if text[body..].starts_with("<|call|>") => self.add(Written::new(
                text,
                name,
                Ok(Arguments::Json(body..body, None)),
                start..body,
            )),
            body => {
                let at = body.unwrap_or(name.end);
                self.add(Written::new(
                    text,
                    name,
                    Err(malformed("the call's arguments", text, at)),
                    start..at,
                ))
            }
        }
    }

    /// A call whose name stands before its arguments, which start at `at`.
    fn named_json(&mut self, start: usize, name: Range<usize>, at: usize) -> usize {
        let (end, candidate) = self.value_at(at);
        let arguments = match &candidate {
            Some(candidate) => self
                .fault_of(candidate)
                .map_or(Ok(Arguments::Json(at..end, self.finish_after(end))), Err),
            None => Err(malformed("the call's arguments", self.text, at)),
        };
        self.add(Written::new(self.text, name, arguments, start..end))
    }

    /// JSON at `at`: calls, if a mark or their own form says so, and otherwise prose.
    fn json(&mut self, at: usize, is_marked: bool) -> usize {
        let (text, (end, candidate)) = (self.text, self.value_at(at));
        let items = candidate
            .as_ref()
            .map(|candidate| envelope::items(self.parser.tree.at(text, candidate.root)));
        let is_call = |item: &Cursor<'_>| {
            envelope::name(*item).is_some_and(|name| {
                (self.is_tool)(name.text())
                    || envelope::arguments(*item)
                        .is_some_and(|arguments| arguments.kind() == Kind::Object)
            })
        };
        let is_whole =
            candidate.as_ref().is_some_and(|candidate| candidate.ending == Ending::Closed);
        let has_call = items.iter().flatten().any(is_call);
        if !(is_marked || has_call || !is_whole && self.looks_like_a_call(at, end)) {
            self.found.prose.push_str(&text[at..end]);
            return end;
        }
        let fault = match &candidate {
            None => Some(malformed("a tool call", text, at)),
            Some(candidate) if !is_marked && !self.is_set_apart(at, end) => self
                .fault_of(candidate)
                .or_else(|| Some(malformed("a call on a line of its own, or none", text, at))),
            Some(candidate) => self.fault_of(candidate),
        };
        let (items, finish) = (items.unwrap_or_default(), self.finish_after(end));
        let calls = match (fault, &items[..]) {
            (None, _) => items.iter().map(|&item| envelope::call(item, finish)).collect(),
            (Some(issue), [only]) => vec![Written {
                arguments: Err(issue),
                span: at..end,
                ..envelope::call(*only, finish)
            }],
            (Some(issue), _) => vec![Written::broken(issue, at..end)],
        };
        self.found.calls.extend(calls);
        end
    }

    /// Whether JSON that could not be read has the keys of an envelope, or stops before it can show.
    fn looks_like_a_call(&self, at: usize, end: usize) -> bool {
        let written = &self.text[at..end];
        let words = || {
            written
                .split(|c: char| !(c.is_alphanumeric() || "_.-".contains(c)))
                .filter(|word| !word.is_empty())
        };
        let is_cut_in_name = end == self.text.len()
            && written.contains('{')
            && words().nth(2).is_none()
            && words().next().is_none_or(|word| "name".starts_with(word));
        is_cut_in_name && decode::is_introduced(self.text, at)
            || words().any(|word| NAME_KEYS.contains(&word))
                && words().any(|word| ARGUMENT_KEYS.contains(&word) || (self.is_tool)(word))
    }

    fn unmarked_python_list(&mut self, at: usize) -> Option<usize> {
        let first = skip_spaces(self.text, at + 1);
        let name = &self.text[first..name_end(self.text, first)];
        let arguments = self.text[first + name.len() + 1..].trim_start();
        let has_keywords = arguments.starts_with(')')
            || arguments[name_end(arguments, 0)..].trim_start().starts_with('=');
        ((self.is_tool)(name) || has_keywords && decode::is_introduced(self.text, at)).then(|| {
            let (first, end) = (self.found.calls.len(), self.python_list(at));
            if !self.is_set_apart(at, end) {
                self.found.calls[first].arguments =
                    Err(malformed("a call on a line of its own, or none", self.text, at));
            }
            end
        })
    }

    fn python_list(&mut self, at: usize) -> usize {
        let (calls, end) = python::list(self.text, at);
        self.found.calls.extend(calls);
        end
    }

    /// `get_order(id=7)` is a call if it has its line to itself, and prose in a sentence.
    fn unmarked_python_call(&mut self, at: usize) -> Option<usize> {
        let text = self.text;
        let starts_line =
            (at == 0 || text[..at].ends_with(['\n', '>'])) && python::starts_call(text, at);
        if !starts_line || !(self.is_tool)(text[at..name_end(text, at)].trim_end_matches(".call")) {
            return None;
        }
        let call = python::call(text, at);
        if decode::ends_line(text, call.span.end) {
            return Some(self.add(call));
        }
        self.found.prose.push_str(&text[call.span.clone()]);
        Some(call.span.end)
    }

    /// Whether unmarked JSON stands as calls do, and not as an example does in a sentence.
    fn is_set_apart(&self, at: usize, end: usize) -> bool {
        let is_joint = |text: &str| text.trim().trim_matches([';', ',']).is_empty();
        let follows_call = self
            .found
            .calls
            .last()
            .is_some_and(|last| self.text.get(last.span.end..at).is_some_and(is_joint));
        let precedes_call = self.text[end..].trim_start_matches([' ', ';', ',']).starts_with('{');
        (follows_call || decode::is_introduced(self.text, at))
            && (precedes_call || decode::ends_line(self.text, end))
    }

    fn value_at(&mut self, at: usize) -> (usize, Option<Candidate>) {
        let input = Input {
            text: self.text,
            keys: self.keys,
            complete: true,
            finished: self.finish == Some(Finish::Stop),
        };
        let found = syntax::value_at(input, at, &mut self.parser);
        if let Some(at) = self.parser.too_deep.take() {
            self.found.calls.push(Written::broken(decode::too_deep(at, self.max_depth), at..at));
            return (self.text.len(), None);
        }
        found
    }

    /// A closing tag shows that the model had finished a call, whatever came of the reply.
    fn finish_after(&self, end: usize) -> Option<Finish> {
        let rest = self.text[end..].trim_start();
        if rest.starts_with("</") || rest.starts_with("<|") {
            Some(Finish::Stop)
        } else {
            self.finish.filter(|&finish| finish == Finish::Stop)
        }
    }

    /// Why `candidate` may not be all of its call.
    fn fault_of(&self, candidate: &Candidate) -> Option<Issue> {
        let (text, end) = (self.text, candidate.span.end);
        let after = text[end..].trim_start().trim_start_matches([',', ' ', '\n', '\r']);
        let has_comma = text[end..].trim_start().starts_with(',');
        let goes_on = after.starts_with(['}', ']', '"'])
            || has_comma && after[name_end(after, 0)..].starts_with(':');
        match candidate.ending {
            Ending::Broken(fault) => Some(decode::broken(fault, text)),
            Ending::Unclosed if self.finish_after(end).is_none() => {
                Some(decode::cut_off(end, self.finish))
            }
            Ending::CutOff => Some(decode::cut_off(end, self.finish)),
            _ => {
                goes_on.then(|| malformed("the call to end at its last closing bracket", text, end))
            }
        }
    }

    fn add(&mut self, call: Written) -> usize {
        let end = call.span.end;
        self.found.calls.push(call);
        end
    }
}

/// How much to leave out of the prose, if the tag of length `len` that `rest` starts with is a
/// special token. Markup such as `<b>` is the user's to see.
fn special_token_len(rest: &str, len: usize) -> Option<usize> {
    let tag = &rest[..len];
    let is_special = tag.contains(['|', '｜', '['])
        || tag.contains("call")
        || [tagged::END, "</s>", "<eos>", "<end_of_turn>"].contains(&tag);
    // These are followed by the name of a role or a channel.
    let is_header = ["<|start|>", "<|channel|>", "<|constrain|>"].contains(&tag);
    is_special.then(|| if is_header { name_end(rest, len) } else { len })
}
