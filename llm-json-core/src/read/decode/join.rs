//! Items of a list that were written one after another, without its brackets.

use super::candidate_kind::{holds, is_loose_item};
use super::layout::Layout;
use crate::base::outcome::{Mark, RepairKind};
use crate::base::reply::{Finish, View};
use crate::base::syntax::{Candidate, Ending, Parser};
use crate::base::tree::{Kind, Slice};
use crate::read::shape;
use crate::schema::TypeGraph;

/// Where a list is wanted, makes each run of adjacent values one candidate, all or nothing.
pub(super) fn join_adjacent(graph: &TypeGraph, reply: View<'_>, parser: &mut Parser) {
    let is_member = |candidate: &Candidate| {
        let value = parser.tree.at(reply.text, candidate.root);
        holds(graph, value.kind())
            && (candidate.ending != Ending::Closed || !shape::is_echo(graph, value))
    };
    let is_loose =
        |candidate: &Candidate| is_loose_item(graph, parser.tree.at(reply.text, candidate.root));
    let starts_a_run =
        |one: &Candidate| one.ending != Ending::CutOff && is_member(one) && is_loose(one);
    if !parser.candidates.iter().any(starts_a_run) {
        return;
    }
    let layout = Layout { text: reply.text, parser };
    let adjacent = |a: &Candidate, b: &Candidate| {
        is_member(a) && is_member(b) && only_separates(&layout.content(a.span.end..b.span.start))
    };
    let mut runs = Vec::new();
    for run in parser.candidates.chunk_by(adjacent) {
        runs.push((run.len(), run.iter().any(is_loose)));
    }
    let candidates = std::mem::take(&mut parser.candidates);
    let mut start = 0;
    for &(len, has_loose_item) in &runs {
        let run = &candidates[start..start + len];
        start += len;
        if has_loose_item {
            let list = join(run, reply, parser);
            parser.candidates.push(list);
        } else {
            parser.candidates.extend_from_slice(run);
        }
    }
}

/// Whether `gap` is only commas, or the bullet or number of a list.
fn only_separates(gap: &str) -> bool {
    let gap = gap.trim_matches(|c: char| c.is_whitespace() || c == ',' || c == ';');
    let bullet = gap.trim_start_matches(|c: char| c.is_ascii_digit());
    if bullet.len() < gap.len() {
        matches!(bullet, "." | ")")
    } else {
        matches!(gap, "" | "-" | "*")
    }
}

fn join(run: &[Candidate], reply: View<'_>, parser: &mut Parser) -> Candidate {
    let (first, last) = (&run[0], &run[run.len() - 1]);
    let span = first.span.start..last.span.end;
    // No closing bracket says that the list is over, so the token limit may have cut it.
    let whole = if reply.finish == Some(Finish::Length) { Ending::CutOff } else { Ending::Closed };
    let ending = match run.iter().find(|member| member.ending != Ending::Closed) {
        Some(member) => member.ending,
        None => whole,
    };
    if let [only] = run {
        return Candidate { ending, ..only.clone() };
    }
    let first_mark = parser.marks.len();
    let mut items = Vec::with_capacity(run.len());
    for member in run {
        items.push(parser.tree[member.root]);
        parser.marks.extend_from_within(member.marks.clone());
    }
    parser.marks.push(Mark::new(RepairKind::AdjacentValues, span.clone()));
    let root = parser.tree.build(Kind::Array, &items, Slice::new(span.clone()));
    Candidate { root, span, marks: first_mark..parser.marks.len(), ending }
}
