//! The issues of the syntax layer, in words.

use crate::base::options::Limits;
use crate::base::outcome::{Code, Issue, Mark, Rejection};
use crate::base::reply::{Finish, View};
use crate::base::syntax::Fault;
use crate::base::text::{excerpt, floor_boundary};
use std::ops::Range;

/// How much of an oversized reply a rejection keeps.
const KEPT_BYTES: usize = 1000;

pub(crate) fn too_large(text: &str, limits: Limits) -> Rejection {
    let issue = Issue::mismatch(Code::TooLarge, format!("at most {} bytes", limits.bytes), "more");
    Rejection::new(vec![issue], 0, &text[..floor_boundary(text, KEPT_BYTES.min(limits.bytes))])
}

pub(crate) fn too_deep(at: usize, max_depth: usize) -> Issue {
    Issue::mismatch(Code::TooDeep, format!("at most {max_depth} levels of nesting"), "more")
        .at(String::new(), at..at + 1)
}

#[inline]
pub(crate) fn withheld(reply: View<'_>) -> Option<Issue> {
    if let Some(fault) = reply.fault {
        return Some(Issue::mismatch(Code::NoJson, "an answer", format!("none: {fault}")));
    }
    let found = match reply.finish? {
        Finish::Refusal => "a refusal",
        Finish::ContentFilter => "a reply stopped by a content filter",
        Finish::Stop | Finish::Length => return None,
    };
    Some(Issue::mismatch(Code::Withheld, "an answer", found))
}

pub(super) fn no_json(text: &str, finish: Option<Finish>) -> Issue {
    if finish == Some(Finish::Length) {
        return cut_off(text.len(), finish);
    }
    Issue::mismatch(
        Code::NoJson,
        "a JSON value",
        if text.trim().is_empty() { "an empty reply" } else { "text with no JSON answer" },
    )
}

pub(crate) fn cut_off(at: usize, finish: Option<Finish>) -> Issue {
    let found = if finish == Some(Finish::Length) {
        "one cut off by the token limit"
    } else {
        "one that stops before its end"
    };
    Issue::mismatch(Code::CutOff, "a complete JSON value", found).at(String::new(), at..at)
}

pub(crate) fn broken(fault: Fault, text: &str) -> Issue {
    let rest = &text[fault.at..floor_boundary(text, fault.at + 24)];
    let found = rest.lines().next().unwrap_or_default();
    let width = rest.chars().next().map_or(0, char::len_utf8);
    Issue::mismatch(fault.code, fault.expected, excerpt(found))
        .at(String::new(), fault.at..fault.at + width)
}

pub(super) fn second_answer(span: Range<usize>) -> Issue {
    Issue::mismatch(Code::Ambiguous, "one answer", "a second one that differs from the first")
        .at(String::new(), span)
}

pub(super) fn scattered_items(span: Range<usize>) -> Issue {
    Issue::mismatch(Code::Ambiguous, "one list with every item in it", "items in several places")
        .at(String::new(), span)
}

pub(super) fn template(span: Range<usize>) -> Issue {
    Issue::mismatch(Code::SchemaEcho, "an answer with real values", "placeholders")
        .at(String::new(), span)
}

/// The issue for a repair that strict mode may not make.
pub(super) fn not_strict(mark: Mark, text: &str) -> Issue {
    let fault = mark.kind.as_str().replace('_', " ");
    let found = match &text[mark.span()] {
        "" => fault,
        found => format!("{} ({fault})", excerpt(found)),
    };
    Issue::mismatch(Code::Malformed, "plain JSON", found).at(String::new(), mark.span())
}
