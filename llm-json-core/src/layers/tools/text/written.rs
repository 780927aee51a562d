//! A call as the model wrote it, and where its parts stand in the reply.

use super::scan;
use crate::base::outcome::{Code, Issue};
use crate::base::reply::{Finish, View};
use crate::base::text::excerpt;
use std::ops::Range;

pub(crate) struct Written {
    pub(crate) name: String,
    /// Where the name stands, if it is in the text.
    pub(crate) name_span: Option<Range<usize>>,
    /// The arguments, or why they cannot be found.
    pub(crate) arguments: Result<Arguments, Issue>,
    /// All of the call, in the text.
    pub(crate) span: Range<usize>,
}

impl Written {
    /// A call that a server has parsed, whose `arguments` are then all of its text.
    pub(crate) fn native(name: &str, arguments: &str, finish: Option<Finish>) -> Self {
        let span = 0..arguments.len();
        let arguments = Ok(Arguments::json(arguments, span.clone(), finish));
        Self { name: name.to_owned(), name_span: None, arguments, span }
    }

    /// A call whose name stands in the text, at `name_span`.
    pub(super) fn named(
        name: &str,
        name_span: Range<usize>,
        arguments: Result<Arguments, Issue>,
        span: Range<usize>,
    ) -> Self {
        Self { name: name.to_owned(), name_span: Some(name_span), arguments, span }
    }

    /// What is surely meant as a call, but shows no name.
    pub(super) fn broken(issue: Issue, span: Range<usize>) -> Self {
        Self { name: String::new(), name_span: None, arguments: Err(issue), span }
    }
}

/// A call's arguments as JSON, whatever their notation, for the reader of all other replies.
#[derive(Default)]
pub(crate) struct Arguments {
    json: String,
    finish: Option<Finish>,
    /// Each piece of `json`, and its place in the reply, which is exact if it is as long.
    pieces: Vec<(Range<usize>, Range<usize>)>,
    /// Whether the notation has no escapes, so that each one in `json` is ours.
    pub(crate) is_exact: bool,
    /// Whether a value between tags has `<![CDATA[…]]>` round it, which may be markup or its text.
    pub(super) has_cdata: bool,
}

impl Arguments {
    /// The JSON at `span`. `finish` is what is known about its end.
    pub(super) fn json(reply: &str, span: Range<usize>, finish: Option<Finish>) -> Self {
        let mut arguments = Self::default();
        match reply[span.clone()].trim() {
            "" | "null" | "\"\"" if finish != Some(Finish::Length) => {
                arguments.push("{}", span.start..span.start);
            }
            _ => {
                arguments.push(&reply[span.clone()], span);
                arguments.finish = finish;
            }
        }
        arguments
    }

    /// Appends `json`, which stands for what is at `place` in the reply.
    pub(super) fn push(&mut self, json: &str, place: Range<usize>) {
        self.pieces.push((self.json.len()..self.json.len() + json.len(), place));
        self.json.push_str(json);
    }

    pub(crate) fn view(&self) -> View<'_> {
        let finish = self.finish;
        View { text: &self.json, finish, constraint: None, fault: None, is_explained: false }
    }

    /// The place in `reply` of a span of the JSON.
    pub(crate) fn in_reply(&self, span: Range<usize>, reply: &str) -> Option<Range<usize>> {
        let index = self.pieces.partition_point(|(own, _)| own.start <= span.start);
        let (own, place) = self.pieces.get(index.checked_sub(1)?)?;
        let exact = place.start + (span.start - own.start)..place.start + (span.end - own.start);
        let is_exact =
            own.len() == place.len() && span.end <= own.end && reply.get(exact.clone()).is_some();
        Some(if is_exact { exact } else { place.clone() })
    }
}

pub(super) fn malformed(expected: &str, text: &str, at: usize) -> Issue {
    match scan::skip_spaces(text, at) {
        end if end == text.len() => Issue::mismatch(Code::CutOff, expected, "the end of the reply"),
        next => Issue::mismatch(Code::Malformed, expected, excerpt(scan::line_after(text, next))),
    }
    .at(String::new(), at..at)
}
