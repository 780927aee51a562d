//! A model that is told that a path does not exist will pick one that does, be it the one meant or not.

use super::intent::withdrawal;
use super::operation::{Edit, Operation};
use super::stored::Stored;
use super::trial::Trial;
use crate::base::outcome::{Doubt, Reason};
use crate::base::path::pointer_steps;
use crate::base::table::HashSet;
use crate::read::answer::{Kind, Node};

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
    let mut names = HashSet::default();
    for operation in unplaced {
        add_names(operation, &mut names);
    }
    for (edit, path) in afterthoughts {
        if !is_named(edit, &names, stored) {
            let message = "a retry chose this place after it had named one that is not there";
            doubts.push(Doubt::new(*path, Reason::Changed, message));
        }
    }
    // What was meant for an item of a list is not mended outside that list.
    let mut touched = HashSet::default();
    for operation in &later.operations {
        let Some(target) = operation.target() else { continue };
        for len in 0..=target.path.len() {
            touched.insert(stored.root.at(&target.path[..len]).serial as usize);
        }
    }
    for operation in unplaced {
        let Some(fault) = operation.faults.first() else { continue };
        let (path, _) = stored.root.locate(fault.path());
        let holder = stored.root.at(&path);
        if holder.is_list() && !touched.contains(&(holder.serial as usize)) {
            doubts.push(withdrawal(operation, ""));
        }
    }
    doubts
}

/// Adds what `operation` may have called its place by: the steps of its paths, and its value.
fn add_names(operation: &Operation, names: &mut HashSet<String>) {
    for key in &["path", "from"] {
        let Some(pointer) = operation.member(key) else { continue };
        for step in pointer_steps(&format!("/{}", pointer.text)) {
            for part in step.split(['.', '[', ']']) {
                names.insert(part.to_lowercase());
            }
            names.insert(step.to_lowercase());
        }
    }
    // A new value does not say where it belongs.
    if let Some(value) = operation.member("value")
        && operation.verb() == "remove"
    {
        value.for_each(&mut |node| _ = names.insert(node.text.to_lowercase()));
    }
}

/// Whether `names` has one for each item that `edit` works in, and for what it takes away.
fn is_named(edit: &Edit, names: &HashSet<String>, stored: &Stored) -> bool {
    let is_name = |text: &str| !text.is_empty() && names.contains(&text.to_lowercase());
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
