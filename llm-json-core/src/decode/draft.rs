//! As much as can be read of a reply that was rejected.

use super::options::Options;
use crate::outcome::{Code, Issue};
use crate::reply::View;
use crate::shape::{self, Findings};
use crate::tree::{Cursor, NodeId, Tree};

/// A reply's attempt at the answer, fitted wherever it has no issue.
pub(crate) struct Draft {
    text: String,
    pub(crate) tree: Tree,
    root: NodeId,
    pub(crate) issues: Vec<Issue>,
    pub(crate) unlisted: usize,
    /// Whether it is all of the answer, so that mending its issues is all that is left to do.
    pub(crate) is_whole: bool,
}

impl Draft {
    pub(crate) fn value(&self) -> Cursor<'_> {
        self.at(self.root)
    }

    pub(crate) fn at(&self, node: NodeId) -> Cursor<'_> {
        self.tree.at(&self.text, node)
    }
}

impl Options {
    /// The draft in `reply`, unless it has none or several.
    pub(crate) fn draft(&self, reply: View<'_>) -> Option<Draft> {
        if reply.text.len() > self.limits.bytes {
            return None;
        }
        let settings = self.settings(reply);
        let mut selection = self.selection(reply, None, settings);
        let (root, issues, unlisted, is_whole) = match selection.choose() {
            Ok(fit) => (fit.candidate.root, Vec::new(), 0, true),
            Err(faults)
                if faults
                    .issues
                    .iter()
                    .any(|issue| issue.code() == Code::Ambiguous && issue.path().is_empty()) =>
            {
                return None;
            }
            Err(_) => {
                let is_alone =
                    selection.misfits.len() == 1 && !selection.places.iter().any(|place| place.1);
                let misfit = selection.misfits.pop()?;
                let (candidate, root) = (&misfit.candidate, misfit.candidate.root);
                if selection.is_readable(candidate)
                    && misfit.faults.issues.iter().all(|issue| issue.code() != Code::Malformed)
                {
                    selection
                        .places
                        .iter_mut()
                        .for_each(|place| place.1 = place.0 == candidate.span);
                    let is_whole = is_alone
                        && !selection.mending(candidate).moved_closers()
                        && selection
                            .residue_fault(candidate, selection.mending(candidate).joined)
                            .is_none();
                    (root, misfit.faults.issues, misfit.faults.unlisted, is_whole)
                } else {
                    let Findings { issues, unlisted, .. } = shape::fit(
                        self.graph(),
                        settings,
                        reply.text,
                        &mut selection.parser.tree,
                        root,
                    );
                    (root, issues, unlisted, false)
                }
            }
        };
        Some(Draft {
            text: reply.text.to_owned(),
            tree: selection.parser.tree,
            root,
            issues,
            unlisted,
            is_whole,
        })
    }
}
