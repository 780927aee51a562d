//! Reads the calls and the words of one reply in a turn.

use super::catalog::{Build, Catalog};
use super::entry::Entry;
use super::input::Input;
use super::text::{self, Found, Written};
use crate::base::outcome::{Code, Issue, Rejection};
use crate::base::reply::{Finish, Reply, ToolCall, Viewable};
use crate::base::table::HashSet;
use crate::read::answer::Node;
use crate::read::decode;
use crate::schema::ROOT;
use crate::schema::dialect::{ToolSet, wire_name};
use serde_json::{Map, Value};

/// A reply with more calls is a model stuck in a loop.
const MAX_CALLS: usize = 256;

/// The queries that a model has been asked in this turn, each with the tool that it was about.
#[derive(Default)]
pub(super) struct Asked(HashSet<(Option<usize>, String, String)>);

impl Asked {
    fn key(tool: Option<usize>, query: &Issue) -> (Option<usize>, String, String) {
        (tool, query.path().to_owned(), query.found().unwrap_or_default().to_owned())
    }

    pub(super) fn note(&mut self, tool: Option<usize>, issues: &[Issue]) {
        for issue in issues {
            if issue.code() == Code::Query {
                self.0.insert(Self::key(tool, issue));
            }
        }
    }

    pub(super) fn has(&self, tool: Option<usize>, issue: &Issue) -> bool {
        issue.code() == Code::Query && self.0.contains(&Self::key(tool, issue))
    }
}

/// What one reply says.
pub(super) struct Heard {
    /// Native ones first.
    pub(super) calls: Vec<Entry>,
    pub(super) words: String,
    /// What may be meant as a call, and has been taken as words.
    pub(super) queries: Vec<Issue>,
    /// Why none of it can be used, if that is so.
    pub(super) rejection: Option<Rejection>,
}

/// What a reply is read against.
pub(super) struct Listener<'a, 'b> {
    pub(super) catalog: &'a Catalog,
    pub(super) offered: &'a ToolSet,
    pub(super) asked: &'a Asked,
    /// Whether the reply is a settled turn from a log, whose text is only words.
    pub(super) is_logged: bool,
    /// Whether a reply with no calls is a typed answer, which has a reader of its own.
    pub(super) has_answer: bool,
    /// Is handed each call that passes its rules.
    pub(super) build: &'a mut Build<'b>,
    /// How many values that has made.
    pub(super) built: usize,
}

impl Listener<'_, '_> {
    pub(super) fn hear(mut self, reply: &Reply) -> Heard {
        let natively = reply.native_tools || !reply.tool_calls.is_empty();
        let view = self.catalog.within_limits(reply.view());
        let found = match &view {
            Ok(view) if !self.is_logged => text::find(*view, self.catalog.known(), natively),
            Ok(_) => Found { prose: reply.text.clone(), ..Found::default() },
            Err(_) => Found::default(),
        };
        let count = reply.tool_calls.len() + found.calls.len();
        let fault = if count == 0 && self.has_answer && !found.prose.is_empty() {
            None
        } else if reply.finish == Some(Finish::Length) {
            Some(decode::cut_off(reply.text.len(), reply.finish))
        } else if count > MAX_CALLS {
            let expected = format!("at most {MAX_CALLS} calls");
            Some(Issue::mismatch(Code::TooLarge, expected, count.to_string()))
        } else if count == 0 && found.prose.is_empty() {
            Some(Issue::mismatch(Code::NoJson, "a tool call or an answer", "an empty reply"))
        } else {
            None
        };
        let rejection = match (view, fault) {
            (Err(rejection), _) => Some(rejection),
            (Ok(_), Some(fault)) => Some(Rejection::new(vec![fault], 0, &reply.text)),
            (Ok(_), None) => None,
        };
        let mut calls: Vec<Entry> = Vec::new();
        for call in reply.tool_calls.iter().take(MAX_CALLS) {
            let entry = self.native(call);
            let is_twin = |other: &Entry| other.call.id == call.id && other.is_same(&entry);
            let is_resent = !call.id.is_empty() && calls.iter().any(is_twin);
            calls.push(Entry { is_resent, ..entry });
        }
        // Some servers leave in the text what they have parsed out of it, once for each call.
        let mut unechoed: Vec<usize> = (0..calls.len()).collect();
        for call in found.calls.iter().take(MAX_CALLS - calls.len()) {
            let entry = self.written(call, &reply.text);
            match unechoed.iter().position(|&native| calls[native].is_same(&entry)) {
                Some(echoed) => _ = unechoed.remove(echoed),
                None => calls.push(entry),
            }
        }
        Heard { calls, words: found.prose, queries: found.queries, rejection }
    }

    /// Reads a call that a server has parsed. Why the reply ended does not show that its arguments
    /// did, so they are never closed.
    fn native(&mut self, call: &ToolCall) -> Entry {
        let written = Written::native(&call.name, &call.arguments, None);
        let mut entry = self.written(&written, &call.arguments);
        let is_json = if entry.is_good() {
            entry.repairs.is_empty() && call.arguments.trim_start().starts_with('{')
        } else {
            serde_json::from_str::<Map<String, Value>>(&call.arguments).is_ok()
        };
        if is_json {
            entry.call.arguments = call.arguments.clone();
            entry.unreadable = None;
        }
        entry.call.id = call.id.clone();
        entry.call.signature = call.signature.clone();
        // Their spans point into the arguments, and not into the reply.
        entry.faults = entry.faults.into_iter().map(Issue::unplaced).collect();
        Entry { is_nameless: false, ..entry }
    }

    /// Reads a call that stands in `reply`.
    fn written(&mut self, written: &Written, reply: &str) -> Entry {
        let mut entry = Entry { is_nameless: written.name.is_empty(), ..Entry::default() };
        let named = self.catalog.named(&written.name).map(|(tool, _)| tool);
        entry.tool = named.filter(|&tool| self.offered.has(self.catalog.tool(tool)));
        match Input::of(self.catalog, self.offered, written, reply) {
            Ok(input) => self.fill(&mut entry, input),
            Err(faults) => entry.faults = faults,
        }
        entry.call.name = match named {
            Some(tool) => self.catalog.tool(tool).wire_name.clone(),
            None => wire_name(&written.name),
        };
        match &entry.arguments {
            Some(arguments) if entry.is_good() => entry.call.arguments = arguments.to_json(),
            // Servers refuse a history whose arguments are not JSON.
            _ => {
                entry.call.arguments = "{}".to_owned();
                entry.unreadable = Some(reply[written.span.clone()].to_owned());
            }
        }
        entry
    }

    fn fill(&mut self, entry: &mut Entry, mut input: Input<'_>) {
        let mut fitted = input.fit();
        let is_asked = |issue: &Issue| self.asked.has(entry.tool, issue);
        if let Err(issues) = &fitted
            && issues.iter().all(is_asked)
        {
            input.options.takes_queries = true;
            fitted = input.fit();
            if let Ok(answer) = &fitted {
                entry.confirmed = answer.queries().to_vec();
            }
        }
        let built = match fitted {
            Ok(fitted) => {
                entry.arguments =
                    Some(Node::of(input.value(&fitted), 0).typed(input.options.graph(), ROOT));
                input.build(fitted, "", &mut |tool, json| {
                    (self.build)(tool, json)?;
                    entry.built = Some(self.built);
                    self.built += 1;
                    Ok(())
                })
            }
            Err(faults) => {
                entry.arguments = input.draft();
                Err(faults)
            }
        };
        match built {
            Ok(repairs) => entry.repairs = repairs,
            Err(faults) => entry.faults = faults,
        }
    }
}
