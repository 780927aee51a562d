//! Applies all the operations of a patch at once, to a copy of the stored value.

use super::operation::{Edit, Operation};
use super::pointer::Spot;
use super::stored::{Key, Stored, is_stored};
use crate::base::outcome::{Code, Issue};
use crate::base::path::{push_index, push_key};
use crate::base::table::HashMap;
use crate::base::text::excerpt;
use crate::read::answer::{Kind, Node};
use crate::schema::{ROOT, TypeGraph};

pub(super) struct Applied {
    pub(super) root: Node,
    /// The path in that of each operation's value. That of an item which is removed is its list's.
    pub(super) paths: Vec<String>,
}

pub(super) fn apply(stored: &Stored, operations: &[Operation], graph: &TypeGraph) -> Applied {
    let paths = vec![String::new(); operations.len()];
    let mut walk = Walk { edits: HashMap::default(), removed: HashMap::default(), paths };
    for (index, operation) in operations.iter().enumerate() {
        let Operation { edit: Some(edit), is_in_conflict: false, .. } = operation else {
            continue;
        };
        let node = stored.root.at(&edit.target.path);
        let place = match edit.target.spot {
            Spot::Value => Place::At(node.serial),
            Spot::Before(position) => Place::Before(node.serial, position),
            Spot::Key(_) => Place::Before(node.serial, node.children.len()),
        };
        walk.edits.entry(place).or_default().push((index, edit));
        if edit.value.is_none() {
            walk.removed.entry(node).or_default().push(node);
        }
    }
    let root = walk.value(&stored.root, "").unwrap_or_default();
    Applied { root: root.typed(graph, ROOT), paths: walk.paths }
}

/// By the serial number of a value, or that of its holder and a position.
#[derive(PartialEq, Eq, Hash)]
enum Place {
    At(u32),
    Before(u32, usize),
}

struct Walk<'a> {
    edits: HashMap<Place, Vec<(usize, &'a Edit)>>,
    /// The stored values that are removed, by what they equal.
    removed: HashMap<&'a Node, Vec<&'a Node>>,
    paths: Vec<String>,
}

impl Walk<'_> {
    /// What becomes of `old`, whose place is at `path` in the result.
    fn value(&mut self, old: &Node, path: &str) -> Option<Node> {
        if let Some(edits) = self.edits.remove(&Place::At(old.serial)) {
            let (index, edit) = edits[0];
            let is_item_gone = edit.value.is_none() && old.is_item && old.key.is_empty();
            let end = path.rfind('[').filter(|_| is_item_gone).unwrap_or(path.len());
            path[..end].clone_into(&mut self.paths[index]);
            return edit.value.clone();
        }
        let mut new = Node {
            key: old.key.clone(),
            text: old.text.clone(),
            children: Vec::with_capacity(old.children.len()),
            origin: old.origin.clone(),
            ..*old
        };
        for position in 0..=old.children.len() {
            let added = self.edits.remove(&Place::Before(old.serial, position));
            for &(index, edit) in &added.unwrap_or_default() {
                let child = self.added(edit);
                self.paths[index] = next_path(path, &new, &child.key);
                new.children.push(child);
            }
            if let Some(child) = old.children.get(position)
                && let Some(child) = self.value(child, &next_path(path, &new, &child.key))
            {
                new.children.push(child);
            }
        }
        Some(new)
    }

    /// A value that is removed in one place and added in another has moved, and is still the stored one.
    fn added(&mut self, edit: &Edit) -> Node {
        let mut value = edit.value.clone().unwrap_or_default();
        if let Some(equals) = self.removed.get_mut(&value)
            && let Some(moved) = equals.pop_if(|old| old.slot == value.slot)
        {
            value = moved.clone();
        }
        match &edit.target.spot {
            Spot::Key(key) => value.keyed(key),
            _ => Node { is_item: true, ..value.keyed("") },
        }
    }
}

/// The path of the next child of `holder`, which is at `path`.
fn next_path(path: &str, holder: &Node, key: &str) -> String {
    let mut path = path.to_owned();
    if holder.kind == Kind::Object {
        push_key(&mut path, key);
    } else {
        push_index(&mut path, holder.children.len());
    }
    path
}

/// A fault for each item to which the patch has given the key of another, or a query if only case differs.
pub(super) fn repeated_keys(result: &Node, graph: &TypeGraph) -> Vec<Issue> {
    let mut issues = Vec::new();
    result.for_each_with_path(&mut |path, list| {
        if !list.is_list() {
            return;
        }
        let mut holders: HashMap<String, usize> = HashMap::default();
        let mut caseless: HashMap<String, usize> = HashMap::default();
        let mut new_keys = Vec::new();
        for (index, item) in list.children.iter().enumerate() {
            let Some(Key { full, .. }) = Key::of(item, graph) else { continue };
            *holders.entry(full.clone()).or_default() += 1;
            *caseless.entry(full.to_lowercase()).or_default() += 1;
            if has_new_key(item, graph) {
                new_keys.push((index, full));
            }
        }
        for (index, key) in new_keys {
            if caseless[&key.to_lowercase()] == 1 {
                continue;
            }
            let code = if holders[&key] > 1 { Code::NotUnique } else { Code::Query };
            let mut path = path.to_owned();
            push_index(&mut path, index);
            let found = format!("{} again", excerpt(&key));
            let issue = Issue::mismatch(code, "a key that no other item has", found);
            let hint = "to change the item that is there, replace its fields";
            issues.push(issue.hint(Some(hint.to_owned())).with_path(path));
        }
    });
    issues
}

/// Whether the patch has written one of the key fields of `item`.
fn has_new_key(item: &Node, graph: &TypeGraph) -> bool {
    let Some(object) = item.ty.and_then(|ty| graph[ty].object()) else { return false };
    for field in &object.fields {
        if field.is_key
            && let Some(member) = item.member(&field.name)
            && !is_stored(member.judged())
        {
            return true;
        }
    }
    false
}
