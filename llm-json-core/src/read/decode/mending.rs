//! What was done to a candidate's brackets, and whether the text allows another reading of them.
//! Repairs must not stack into a guess.

use super::joints;
use crate::base::outcome::{Code, Mark, RepairKind};
use crate::base::syntax::{Candidate, Fault, Parser};
use crate::base::tree::{Cursor, Kind};
use crate::read::shape::Mending;

const MATCHING: &str = "brackets that match";

fn has_spare_closer(text: &str, candidate: &Candidate) -> bool {
    text[candidate.span.end..]
        .trim_start_matches([' ', '\t', '\r', '\n', ','])
        .starts_with([']', '}'])
}

pub(super) fn of(text: &str, candidate: &Candidate, marks: &[Mark]) -> Mending {
    let mut mending =
        Mending { dropped_closer: has_spare_closer(text, candidate), ..Mending::default() };
    for mark in marks {
        match mark.kind {
            RepairKind::MissingCloser | RepairKind::ClosedCutOff => mending.supplied_closer = true,
            RepairKind::MismatchedCloser => {
                mending.supplied_closer = true;
                mending.dropped_closer = true;
            }
            RepairKind::AdjacentValues => mending.joined = true,
            _ => {}
        }
    }
    mending
}

/// Why the repairs to the text of `candidate`, taken together, may have misread it.
pub(super) fn second_reading(
    text: &str,
    parser: &Parser,
    candidate: &Candidate,
    mending: Mending,
) -> Option<Fault> {
    let marks = &parser.marks[candidate.marks.clone()];
    let fault = |at: usize, expected: &'static str| Fault { code: Code::Malformed, at, expected };
    if let Some(fault) = joints::doubtful(parser.tree.at(text, candidate.root), marks) {
        return Some(fault);
    }
    if !mending.moved_closers() || marks.iter().any(|mark| mark.kind == RepairKind::ClosedCutOff) {
        return None;
    }
    // With a closer too many as well, the one that seemed to be missing was not.
    if mending.supplied_closer && has_spare_closer(text, candidate) {
        return Some(fault(candidate.span.end, MATCHING));
    }
    // In `[1, 2[` and `[[, [3]]`, the comma seems wrong only because a bracket is.
    let touches_bracket = |mark: &&Mark| {
        let before = text[..mark.start as usize].trim_end();
        let after = text[mark.end as usize..].trim_start();
        let is_bracket = |c: char| "[]{}".contains(c);
        match mark.kind {
            RepairKind::MissingComma
            | RepairKind::ExtraComma
            | RepairKind::TrailingComma
            | RepairKind::MissingColon => {
                before.ends_with(is_bracket) || after.starts_with(is_bracket)
            }
            _ => false,
        }
    };
    if let Some(mark) = marks.iter().find(touches_bracket) {
        return Some(fault(mark.start as usize, MATCHING));
    }
    if !mending.supplied_closer {
        return None;
    }
    swallows_a_closer(parser.tree.at(text, candidate.root)).map(|at| fault(at, MATCHING))
}

/// Where a string has a closer that it does not open, as the last one of `["Ann", "Bob]"` has. The
/// closer that seems to be missing may be that one.
fn swallows_a_closer(value: Cursor<'_>) -> Option<usize> {
    if value.kind() != Kind::String {
        return value.children().last().and_then(swallows_a_closer);
    }
    let text = value.text();
    (text.matches([']', '}']).count() > text.matches(['[', '{']).count())
        .then_some(value.span().start)
}
