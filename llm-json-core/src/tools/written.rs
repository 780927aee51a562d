//! A call as the model wrote it, and where its parts stand in the reply.

use crate::basics::text::excerpt;
use crate::outcome::{Code, Issue};
use crate::reply::Finish;
use std::ops::Range;

pub(super) struct Written {
    pub(super) name: String,
    /// Where the name stands, if it is in the text.
    pub(super) name_span: Option<Range<usize>>,
    /// Or why they cannot be found.
    pub(super) arguments: Result<Arguments, Issue>,
    /// All of the call, in the text.
    pub(super) span: Range<usize>,
}

pub(super) enum Arguments {
    /// JSON at this place in the text, and what is known about its end.
    Json(Range<usize>, Option<Finish>),
    /// `(a='x', n=2)`.
    Python(Range<usize>),
    /// Keys, and values with no quotes.
    Parameters(Vec<(Range<usize>, Range<usize>)>),
}

impl Written {
    pub(super) fn new(
        text: &str,
        name: Range<usize>,
        arguments: Result<Arguments, Issue>,
        span: Range<usize>,
    ) -> Self {
        Self { name: text[name.clone()].to_owned(), name_span: Some(name), arguments, span }
    }

    /// A call that a server has parsed, whose `arguments` are then all of its text.
    pub(super) fn native(name: &str, arguments: &str, finish: Option<Finish>) -> Self {
        let span = 0..arguments.len();
        Self {
            name: name.to_owned(),
            name_span: None,
            arguments: Ok(Arguments::Json(span.clone(), finish)),
            span,
        }
    }

    /// What is surely meant as a call, but shows no name.
    pub(super) fn broken(issue: Issue, span: Range<usize>) -> Self {
        Self { name: String::new(), name_span: None, arguments: Err(issue), span }
    }
}

pub(super) fn malformed(expected: &str, text: &str, at: usize) -> Issue {
    let rest = text[at..].trim_start();
    match rest.lines().next() {
        Some(line) => Issue::mismatch(Code::Malformed, expected, excerpt(line)),
        None => Issue::mismatch(Code::CutOff, expected, "the end of the reply"),
    }
    .at(String::new(), at..at)
}

/// Where the tool's name that starts at `at` ends.
pub(super) fn name_end(text: &str, at: usize) -> usize {
    at + text[at..]
        .bytes()
        .take(256)
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(byte))
        .count()
}

pub(super) fn skip_spaces(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start().len()
}
