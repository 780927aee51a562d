//! A model that is told that a path does not exist will pick one that does, be it the one meant or not.

use super::intent::withdrawal;
use super::operation::{Edit, Operation};
use super::pointer::Target;
use super::stored::Stored;
use super::trial::Trial;
use crate::base::outcome::{Doubt, Reason};
use crate::base::path::pointer_steps;
use crate::read::answer::{Kind, Node, Path};
use std::collections::HashSet;

/// The doubts about the `afterthoughts` of a `later` patch, which stand in for the `unplaced` operations.
pub(super) fn strays(
    unplaced: &[&Operation],
    later: &Trial,
    afterthoughts: &[(&Edit, &str)],
    stored: &Stored,
) -> Vec<Doubt> {
    if unplaced.is_empty() {
        return Vec::new();
    }
    let mut doubts = Vec::new();
    let names: HashSet<String> = unplaced.iter().flat_map(|one| names_in(one)).collect();
    for (edit, path) in afterthoughts {
        if !is_named(edit, &names, stored) {
            let message = "a retry chose this place after it had named one that is not there";
            doubts.push(Doubt::new(*path, Reason::Changed, message));
        }
    }
    // What was meant for an item of a list is not mended outside that list.
    let targets = later.operations.iter().filter_map(Operation::target);
    let touched: HashSet<Path> = targets.flat_map(Target::covers).map(|cover| cover.path).collect();
    for operation in unplaced {
        let Some(fault) = operation.faults.first() else { continue };
        let (holder, _) = stored.root.locate(fault.path());
        if stored.root.at(&holder).is_list() && !touched.contains(&holder) {
            doubts.push(withdrawal(operation, ""));
        }
    }
    doubts
}

/// What `operation` may have called its place by: the steps of its paths, and its value.
fn names_in(operation: &Operation) -> Vec<String> {
    let member = |key| operation.written.as_ref()?.member(key);
    let mut names = Vec::new();
    for pointer in ["path", "from"].into_iter().filter_map(member) {
        for step in pointer_steps(&format!("/{}", pointer.text)) {
            names.extend(step.split(['.', '[', ']']).map(str::to_lowercase));
            names.push(step.to_lowercase());
        }
    }
    // A new value does not say where it belongs.
    if let Some(value) = member("value").filter(|_| operation.verb() == "remove") {
        value.for_each(&mut |node| names.push(node.text.to_lowercase()));
    }
    names.retain(|name| !name.is_empty());
    names
}

/// Whether `names` has one for each item that `edit` works in, and for what it takes away.
fn is_named(edit: &Edit, names: &HashSet<String>, stored: &Stored) -> bool {
    let is_name = |text: &str| names.contains(&text.to_lowercase());
    let mut node = &stored.root;
    for (depth, &position) in edit.target.path.iter().enumerate() {
        node = &node.children[position];
        let is_taken = edit.takes_away() && depth + 1 == edit.target.path.len();
        let is_called = |node: &Node| {
            let mut fields = node.children.iter().take_while(|part| !part.is_item);
            is_name(&node.key)
                || is_name(&node.text)
                || node.key.is_empty() && is_name(&position.to_string())
                || fields.any(|field| field.kind == Kind::Text && is_name(&field.text))
        };
        if (node.is_item || is_taken) && !is_called(node) {
            return false;
        }
    }
    true
}
