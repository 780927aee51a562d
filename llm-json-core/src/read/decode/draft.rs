//! As much as can be read of a reply that was rejected.

use super::options::Options;
use super::select::Faults;
use crate::base::outcome::{Code, Issue, Marks, Repair};
use crate::base::reply::View;
use crate::base::syntax::Ending;
use crate::base::tree::{Cursor, NodeId, Tree};
use crate::read::shape::{self, Findings, Settings};

/// A reply's attempt at the answer, fitted wherever it has no issue.
pub(crate) struct Draft {
    text: String,
    tree: Tree,
    root: NodeId,
    pub(crate) issues: Vec<Issue>,
    pub(crate) unlisted: usize,
    /// Whether it is all of the answer, so that mending its issues is all that is left to do.
    pub(crate) is_whole: bool,
    /// Whether it is sound as far as it goes, and stops before its end.
    pub(crate) is_cut_off: bool,
    pub(crate) repairs: Vec<Repair>,
}

impl Draft {
    pub(crate) fn value(&self) -> Cursor<'_> {
        self.tree.at(&self.text, self.root)
    }
}

impl Options {
    /// The draft in `reply`, unless it has none or several.
    pub(crate) fn draft(&self, reply: View<'_>) -> Option<Draft> {
        if reply.text.len() > self.limits.bytes {
            return None;
        }
        // A suspect is no reason to distrust what stands round it, and a rejection lists it.
        let settings = Settings { seeks_suspects: false, ..self.settings(reply) };
        let text = reply.text.to_owned();
        let mut selection = self.selection(reply, None, settings);
        let is_several = |issue: &Issue| issue.code() == Code::Ambiguous && issue.path().is_empty();
        let misfit = match selection.choose() {
            Ok(fit) => {
                let issues = selection.remark(&fit.candidate).as_slice().to_vec();
                let (tree, root, marks) = selection.into_parts(fit);
                return Some(Draft {
                    text,
                    tree,
                    root,
                    issues,
                    unlisted: 0,
                    is_whole: true,
                    is_cut_off: false,
                    repairs: marks.into_repairs(reply.text),
                });
            }
            Err(faults) if faults.issues.iter().any(is_several) => return None,
            Err(_) => selection.misfits.pop()?,
        };
        let is_alone =
            selection.misfits.is_empty() && !selection.places.iter().any(|place| place.1);
        let candidate = &misfit.candidate;
        let root = misfit.candidate.root;
        let is_readable = selection.is_readable(candidate);
        let is_cut_off = is_alone && !is_readable && !matches!(candidate.ending, Ending::Broken(_));
        let warning = selection.warning(candidate);
        let Faults { issues, unlisted, repairs } = misfit.faults;
        let (mut issues, unlisted, shape, is_whole) = if is_readable
            && issues.iter().all(|issue| issue.code() != Code::Malformed)
        {
            for (span, is_answer) in &mut selection.places {
                *is_answer = *span == candidate.span;
            }
            let mending = selection.mending(candidate);
            let is_whole = is_alone
                && !mending.moved_closers()
                && selection.residue_fault(candidate, mending.joined).is_none();
            (issues, unlisted, *repairs, is_whole)
        } else {
            let Findings { issues, unlisted, repairs, .. } =
                shape::fit(self.graph(), settings, reply.text, &mut selection.parser.tree, root);
            (issues, unlisted, repairs, false)
        };
        if let Some(warning) = warning {
            issues.push(warning);
        }
        let syntax = selection.parser.marks[candidate.marks.clone()].to_vec();
        let tree = selection.parser.tree;
        let repairs = Marks { syntax, shape }.into_repairs(reply.text);
        Some(Draft { text, tree, root, issues, unlisted, is_whole, is_cut_off, repairs })
    }
}
