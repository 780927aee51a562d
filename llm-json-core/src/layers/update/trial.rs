//! One patch with its result, and which of its operations each fault is owed to.

use super::apply::{Applied, apply};
use super::operation::{Operation, mark_conflicts};
use super::stored::{Stored, is_stored};
use crate::base::outcome::{Code, Issue};
use crate::base::path::is_within;
use crate::read::answer::Node;
use crate::schema::TypeGraph;

pub(super) struct Trial {
    pub(super) operations: Vec<Operation>,
    pub(super) result: Node,
    /// The result with no types on its stored scalars. A value with none is not sought in the task.
    pub(super) news: Node,
    /// The path of each operation in the result.
    pub(super) paths: Vec<String>,
    /// The faults that are no one operation's own.
    pub(super) faults: Vec<Issue>,
    /// Whether only the caller's checks are left to judge it.
    pub(super) has_passed: bool,
}

impl Trial {
    pub(super) fn of(mut operations: Vec<Operation>, stored: &Stored, graph: &TypeGraph) -> Self {
        mark_conflicts(&mut operations);
        let Applied { root: result, paths } = apply(stored, &operations, graph);
        let mut news = result.clone();
        untype_stored(&mut news);
        Self { operations, result, news, paths, faults: Vec::new(), has_passed: false }
    }

    /// The own faults of the operation at `index`, with their paths in the result.
    pub(super) fn own_faults(&self, index: usize) -> Vec<Issue> {
        let mut faults = Vec::new();
        for fault in &self.operations[index].faults {
            faults.push(fault.clone().under(&self.paths[index]));
        }
        faults
    }

    /// All its faults, with their paths in the result.
    pub(super) fn all_faults(&self) -> Vec<Issue> {
        let mut faults = Vec::new();
        for index in 0..self.operations.len() {
            faults.append(&mut self.own_faults(index));
        }
        faults.extend_from_slice(&self.faults);
        faults
    }

    /// Whether the scalar at `path` is as it was stored.
    pub(super) fn is_untouched(&self, path: &str) -> bool {
        let Some(node) = self.news.get(path) else { return false };
        is_stored(node) && !node.is_container() && (node.ty.is_none() || node.is_null())
    }

    /// The faults for which the operation at `index` is to be written again.
    pub(super) fn faults_of(&self, index: usize) -> impl Iterator<Item = &Issue> {
        let path = &self.paths[index];
        let has_value = self.operations[index].value().is_some();
        let bears_on_it = move |fault: &&Issue| {
            let is_in_value = has_value && is_within(fault.path(), path);
            let is_of_holder = is_within(path, fault.path()) && fault.code() != Code::ItemsLost;
            // A check sees the whole value, so the cause may lie anywhere.
            is_in_value || is_of_holder || fault.is_from_check()
        };
        self.operations[index].faults.iter().chain(self.faults.iter().filter(bears_on_it))
    }
}

fn untype_stored(node: &mut Node) {
    // An old quote does not speak for a new value.
    if node.is_cited() && has_new_scalar(node.judged()) {
        return;
    }
    if is_stored(node) && !node.is_container() && !node.is_null() {
        node.ty = None;
    }
    for child in &mut node.children {
        untype_stored(child);
    }
}

pub(super) fn has_new_scalar(node: &Node) -> bool {
    if node.is_container() { node.children.iter().any(has_new_scalar) } else { !is_stored(node) }
}
