//! Seeks the values that a retry gave in the task, and collects what speaks against them.

use super::faults::Faults;
use super::given::{Found, Given};
use super::written::Written;
use crate::base::outcome::{Code, Doubt, Issue, Reason};
use crate::base::path::joined;
use crate::base::suspect::Suspicion;
use crate::base::table::{HashMap, HashSet};
use crate::read::answer::Node;
use crate::schema::TypeGraph;
use std::cell::OnceCell;

const FILLED: &str = "the model gave it only when it was asked again";

/// What is wrong with, or to be said of, the values that a retry gave.
#[derive(Default)]
pub(crate) struct Objections {
    pub(crate) doubts: Vec<Doubt>,
    /// The values that may not pass.
    pub(crate) issues: Vec<Issue>,
    /// The paths that still have no value that the task gives.
    pub(super) absent: Vec<String>,
    /// Where a number of the task breaks its bound, and no other number of the task replaces it.
    pub(super) task_breaks_bound: Option<String>,
}

/// An answer, which is sought in the task when that is first needed.
pub(super) struct Search<'a> {
    pub(super) root: &'a Node,
    pub(super) given: &'a Given,
    pub(super) graph: &'a TypeGraph,
    found: OnceCell<HashMap<String, Found>>,
}

impl<'a> Search<'a> {
    pub(super) fn new(root: &'a Node, given: &'a Given, graph: &'a TypeGraph) -> Self {
        Self { root, given, graph, found: OnceCell::new() }
    }

    pub(super) fn has_source(&self) -> bool {
        self.given.has_source()
    }

    /// Whether the task has the scalar at `path`, if only as another value.
    pub(super) fn is_in_task(&self, path: &str) -> bool {
        self.found(path).is_some_and(|found| found != Found::Nowhere)
    }

    /// How the scalar at `path` is found, unless it cannot be sought.
    pub(super) fn found(&self, path: &str) -> Option<Found> {
        self.found.get_or_init(|| self.given.search(self.root, self.graph)).get(path).copied()
    }

    /// The scalars of `value`, which is at `path`, each with its path and how it is found.
    ///
    /// The fields of one object may well share a place, as a city does with its address. So they all
    /// count as having their own if any has.
    pub(super) fn scalars(
        &self,
        value: &'a Node,
        path: &str,
    ) -> Vec<(String, &'a Node, Option<Found>)> {
        let mut scalars = Vec::new();
        value.for_each_leaf(&mut |within, leaf| {
            // A value of the wrong type is a fault already.
            if !leaf.is_empty() && leaf.ty.is_some() {
                let path = joined(path, within);
                let found = self.found(&path);
                scalars.push((path, leaf, found));
            }
        });
        if value.is_container()
            && scalars.iter().any(|scalar| scalar.2.is_some_and(Found::has_own_place))
        {
            for (.., found) in &mut scalars {
                if matches!(found, Some(Found::Claimed | Found::AroundAnother)) {
                    *found = Some(Found::InOwnPlace);
                }
            }
        }
        scalars
    }
}

impl Objections {
    /// Several earlier answers may have had the same fault.
    pub(super) fn drop_repeats(&mut self) {
        let mut doubts = HashSet::default();
        let mut issues = HashSet::default();
        let mut absent = HashSet::default();
        self.doubts.retain(|doubt| doubts.insert(doubt.path().to_owned()));
        self.issues.retain(|issue| issues.insert(issue.path().to_owned()));
        self.absent.retain(|path| absent.insert(path.clone()));
    }

    pub(super) fn doubt(&mut self, path: &str, message: impl Into<String>) {
        self.doubts.push(Doubt::new(path, Reason::NotGiven, message));
    }

    /// Judges `later`, which may be the `earlier` answer again, less only what spoke against that.
    pub(super) fn judge_unwarned(&mut self, earlier: &Faults, later: &Node) {
        for warning in &earlier.warnings {
            let is_unanswered = match warning.suspicion() {
                Some(Suspicion::Incomplete) => later.values() <= earlier.root.values(),
                Some(_) => *later == earlier.root,
                // The model can only give in to a type that cannot hold its answer.
                None => {
                    if later.values() < earlier.root.values() {
                        self.issues.push(warning.clone().unplaced());
                    }
                    false
                }
            };
            if is_unanswered {
                let (holder, _) = later.locate(warning.path());
                let said = warning.found().unwrap_or_default();
                let message =
                    format!("an earlier reply had {said} beside it, and a retry added nothing");
                self.doubts.push(Doubt::new(later.spell(&holder), Reason::Queried, message));
            }
        }
    }

    /// Judges `value`, which stands at `path` of `later` in place of what could not be read, such as
    /// `{"total": }`. Each scalar whose key `was_begun` must be given, or have been `written` then.
    pub(super) fn judge_unread<'a>(
        &mut self,
        later: &Search<'a>,
        value: &'a Node,
        path: &str,
        written: &Written,
        was_begun: impl Fn(&str) -> bool,
    ) {
        let scalars = later.scalars(value, path);
        let mut nodes = Vec::new();
        for (_, node, _) in &scalars {
            nodes.push(*node);
        }
        let has_each = written.has_each(&nodes);
        for (index, (path, node, _)) in scalars.iter().enumerate() {
            let is_ungiven = matches!(later.found(path), Some(Found::Nowhere | Found::Claimed));
            if is_ungiven && !has_each[index] && was_begun(&node.key) {
                self.doubt(path, format!("{FILLED}, and the task does not give it"));
            }
        }
    }

    /// Judges `value`, which stands at `path` of `later` where there was none. If it `may_be_judgement`,
    /// it passes with a doubt even though the task lacks it.
    pub(super) fn judge_filling<'a>(
        &mut self,
        later: &Search<'a>,
        value: &'a Node,
        path: &str,
        may_be_judgement: bool,
    ) {
        let may_pass = may_be_judgement || later.given.has_attachment();
        for (path, scalar, found) in later.scalars(value, path) {
            let Some(why) = Found::weakness(found) else { continue };
            if may_pass || found.is_none_or(Found::has_own_place) {
                self.doubt(&path, format!("{FILLED}, and {why}"));
                continue;
            }
            let found = format!("{}, but {why}", scalar.shown());
            let issue = Issue::mismatch(Code::NotGiven, "what the task gives, or else null", found);
            self.issues.push(issue.with_path(path.clone()));
            if !scalar.may_be_null(later.graph) {
                self.absent.push(path);
            }
        }
    }
}
