//! Settles what the parser let pass, now that the candidate is whole and fitted.

use super::faults;
use crate::base::outcome::{Code, Issue, RepairKind};
use crate::base::path::{push_index, push_key};
use crate::base::syntax::{Candidate, Caveat, EVERY_ITEM, Fault, Parser};
use crate::base::text::clip;
use crate::base::tree::{Cursor, Kind};
use crate::read::shape::{self, Findings, Settings};
use crate::schema::TypeGraph;

#[cold]
pub(super) fn settle(
    graph: &TypeGraph,
    settings: &Settings,
    value: Cursor<'_>,
    parser: &Parser,
    candidate: &Candidate,
    findings: &mut Findings,
) {
    let from = |at: usize| parser.caveats.partition_point(|caveat| caveat.0 < at);
    let caveats = &parser.caveats[from(candidate.span.start)..from(candidate.span.end)];
    if let Some(&(at, _)) = caveats.iter().find(|caveat| caveat.1 == Caveat::LastComment)
        && (graph.keys.open || shape::has_absent_field(graph, value))
    {
        let fault = Fault { code: Code::Elided, at, expected: EVERY_ITEM };
        findings.issues.push(faults::broken(fault, value.reply));
    }
    // Beside `"C:\Users"`, `"temp\new"` may be written raw too.
    let has_raw = parser.marks[candidate.marks.clone()]
        .iter()
        .any(|mark| mark.kind == RepairKind::RawBackslash);
    let mut strings = Vec::new();
    for &(at, caveat) in caveats {
        if caveat == Caveat::Escapes || has_raw && caveat == Caveat::EscapesBesideRaw {
            strings.push(at);
        }
    }
    if !strings.is_empty() {
        query_escapes(value, &strings, &mut String::new(), &mut |query| {
            findings.query(settings, query)
        });
    }
}

/// Queries each string of `value` that starts at one of `strings`. One that was dropped needs none.
fn query_escapes(
    value: Cursor<'_>,
    strings: &[usize],
    path: &mut String,
    query: &mut dyn FnMut(Issue),
) {
    if !value.kind().is_container() && strings.binary_search(&value.span().start).is_ok() {
        let expected = "each backslash of TeX or of a path to be doubled, since `\\n` is a new line and `\\t` a tab";
        let found = clip(&value.reply[value.span()], 60);
        query(Issue::mismatch(Code::Query, expected, found).at(path.clone(), value.span()));
    }
    let len = path.len();
    for (index, child) in value.children().enumerate() {
        if value.kind() == Kind::Object {
            push_key(path, child.key())
        } else {
            push_index(path, index)
        }
        query_escapes(child, strings, path, query);
        path.truncate(len);
    }
}
