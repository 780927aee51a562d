//! What an update has changed.

use super::stored::stored_position;
use crate::read::answer::{Change, Kind, Node, align};

/// The differences between the stored value and the `new` one, whose serial numbers tell which item is which.
pub(super) fn changes(old: &Node, new: &Node) -> Vec<Change> {
    let mut changes = Vec::new();
    compare(old, new, ["", ""], &mut changes);
    changes
}

fn compare(old: &Node, new: &Node, [old_path, new_path]: [&str; 2], changes: &mut Vec<Change>) {
    let Some(partners) = partners(old, new) else {
        if old != new {
            changes.push(Change::new(new_path, Some(old), Some(new)));
        }
        return;
    };
    let step = |holder: &Node, path: &str, position: usize| {
        let mut path = path.to_owned();
        holder.push_step(&mut path, position);
        path
    };
    let mut is_added = vec![true; new.children.len()];
    for (position, (child, partner)) in std::iter::zip(&old.children, partners).enumerate() {
        let old_path = step(old, old_path, position);
        let Some(partner) = partner else {
            changes.push(Change::new(&old_path, Some(child), None));
            continue;
        };
        is_added[partner] = false;
        let new_path = step(new, new_path, partner);
        compare(child, &new.children[partner], [&old_path, &new_path], changes);
    }
    for (position, child) in new.children.iter().enumerate() {
        if is_added[position] {
            changes.push(Change::new(&step(new, new_path, position), None, Some(child)));
        }
    }
}

/// Where each child of `old` is in `new`, unless the two are compared as wholes. A list whose items have
/// changed their order is.
fn partners(old: &Node, new: &Node) -> Option<Vec<Option<usize>>> {
    if old.kind == Kind::Object && new.kind == Kind::Object {
        return Some(align(old, new, &|_| false));
    }
    if !old.is_list() || !new.is_list() {
        return None;
    }
    let mut partners = vec![None; old.children.len()];
    for (position, item) in new.children.iter().enumerate() {
        if let Some(own) = stored_position(old, item) {
            partners[own] = Some(position);
        }
    }
    partners.iter().flatten().is_sorted().then_some(partners)
}
