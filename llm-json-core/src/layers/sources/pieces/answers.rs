//! What each piece gave, made ready for merging.

use super::notes::is_of_source;
use crate::base::outcome::{Doubt, Issue, Reason, Span};
use crate::read::answer::Node;
use crate::run::exchange::Findings;
use crate::schema::{ROOT, TypeGraph};
use crate::source::SourceCheck;
use std::ops::Range;

pub(super) struct Answer {
    /// With the types of the whole.
    pub(super) root: Node,
    pub(super) findings: Findings,
    pub(super) warnings: Vec<Issue>,
    /// Whether any of its values may come from the context that was shown beside the piece.
    pub(super) may_use_context: bool,
}

impl Answer {
    /// The answer about the piece `index` of `whole`. If it `was_sought` there, `findings` have its evidence.
    pub(super) fn new(
        index: usize,
        (mut findings, warnings): (Findings, Vec<Issue>),
        was_sought: bool,
        whole: &SourceCheck,
        graph: &TypeGraph,
    ) -> Self {
        let mut root = findings.tree.take().unwrap_or_default().typed(graph, ROOT);
        root.set_piece(index);
        let excerpt = &whole.pieces[index];
        let start = excerpt.text.range().start;
        let may_use_context =
            !excerpt.context.is_empty() && (!was_sought || has_evidence_in(&findings, &(0..start)));
        // The piece's own search took a place in the context for as good as one in the piece.
        if may_use_context || !was_sought {
            let found = whole.ground(&root, graph);
            findings.doubts.retain(|doubt| !is_of_source(doubt));
            findings.doubts.extend(found.doubts);
            findings.evidence = found.evidence;
            findings.places = found.places;
        }
        Self { root, findings, warnings, may_use_context }
    }
}

fn has_evidence_in(findings: &Findings, bytes: &Range<usize>) -> bool {
    let is_there = |span: &Span| bytes.contains(&span.range.start);
    findings.evidence.values().any(|evidence| evidence.spans().iter().any(is_there))
}

/// Doubts the pieces that gave nothing in the midst of a table whose rows the others gave. `tables` has
/// the table that each piece starts in.
pub(super) fn doubt_gaps(answers: &mut [Answer], tables: &[Option<Range<usize>>]) {
    let mut last_full = None;
    for after in 0..answers.len() {
        if answers[after].root.is_empty() {
            continue;
        }
        let Some(before) = last_full.replace(after) else { continue };
        let gap = before + 1..after;
        if let Some(table) = &tables[after]
            && !gap.is_empty()
            && tables[gap.start] == tables[after]
            && has_evidence_in(&answers[before].findings, table)
            && has_evidence_in(&answers[after].findings, table)
        {
            for index in gap {
                let message = format!("piece {} gave none of its table's rows", index + 1);
                answers[index].findings.doubts.push(Doubt::new("", Reason::Seam, message));
            }
        }
    }
}
