//! A value that was written out in place of a stored one, and mostly repeats it.

use super::stored::{Key, Stored};
use crate::base::outcome::{Code, Issue};
use crate::read::answer::{Kind, Node, align};
use crate::schema::TypeGraph;

/// `new`, with each value that it repeats taken from `old`, and the values of `old` that it drops.
pub(super) fn rewritten<'a>(old: &'a Node, new: Node, graph: &TypeGraph) -> (Node, Vec<&'a Node>) {
    let mut rewrite = Rewrite { graph, lost: Vec::new() };
    (rewrite.value(old, new), rewrite.lost)
}

/// How far an index may be off, for a model that miscounts or counts after its other operations.
const MISCOUNT: usize = 8;

/// A query if `new` is another object than the item at `path`, and may not be meant for its place.
pub(super) fn query_other_item(
    stored: &Stored,
    path: &[usize],
    new: &Node,
    graph: &TypeGraph,
) -> Option<Issue> {
    let (&position, list) = path.split_last()?;
    let list = stored.root.at(list);
    let old = &list.children[position];
    let are_objects = old.kind == Kind::Object && new.kind == Kind::Object;
    if !list.is_list() || list.is_tuple || !are_objects || is_same_item(old, new, graph) {
        return None;
    }
    let end = list.children.len().min(position + MISCOUNT + 1);
    let near = &list.children[position.saturating_sub(MISCOUNT)..end];
    let hint = if near.iter().any(|item| is_same_item(item, new, graph)) {
        "it is like another item, and a path always means what is shown at it"
    } else if stored.has_hidden_keys(old) {
        // The hidden keys belong to a renamed item, and not to its successor.
        "to change this item, replace its fields; for another item, remove this one and add that"
    } else {
        return None;
    };
    let expected = format!("a change to {}", old.shown());
    Some(Issue::mismatch(Code::Query, expected, new.shown()).hint(Some(hint.to_owned())))
}

struct Rewrite<'a, 'g> {
    graph: &'g TypeGraph,
    lost: Vec<&'a Node>,
}

impl<'a> Rewrite<'a, '_> {
    fn value(&mut self, old: &'a Node, new: Node) -> Node {
        if !old.is_container() && *old == new {
            return old.clone();
        }
        let mut new = Node { key: old.key.clone(), is_item: old.is_item, ..new };
        // An item with another key is another item, and inherits nothing.
        if old.is_item
            && let Some(old_key) = Key::of(old, self.graph)
            && let Some(new_key) = Key::of(&new, self.graph)
            && old_key != new_key
        {
            return new;
        }
        new.serial = old.serial;
        if old.kind == Kind::Object && new.kind == Kind::Object {
            self.members(old, &mut new);
        } else if old.is_list() && new.is_list() {
            self.items(old, &mut new);
        }
        new
    }

    /// The members keep their old order, and a field that has no value stays null or absent as it was.
    fn members(&mut self, old: &'a Node, new: &mut Node) {
        let object = new.ty.and_then(|ty| self.graph[ty].object());
        let partners = align(old, new, &|_| false);
        let mut written: Vec<Option<Node>> = new.children.drain(..).map(Some).collect();
        for (member, partner) in std::iter::zip(&old.children, partners) {
            let is_of_other_variant =
                old.ty != new.ty && object.is_some_and(|it| it.type_of(&member.key).is_none());
            match partner.and_then(|position| written[position].take()) {
                Some(own) => {
                    if own.is_null() && !member.is_empty() {
                        self.lost.push(member);
                    }
                    new.children.push(self.value(member, own));
                }
                None if is_of_other_variant => {}
                None if member.is_empty() && !member.is_item => new.children.push(member.clone()),
                None => self.lost.push(member),
            }
        }
        let says_nothing = |member: &Node| {
            let field = object.and_then(|object| object.field(&member.key));
            member.is_null() && !member.is_stated_null && field.is_some_and(|field| !field.required)
        };
        for member in written.into_iter().flatten() {
            if !says_nothing(&member) {
                new.children.push(member);
            }
        }
    }

    fn items(&mut self, old: &'a Node, new: &mut Node) {
        let partners =
            if old.is_tuple { align_by_position(old, new) } else { align(old, new, &|_| false) };
        for (item, partner) in std::iter::zip(&old.children, partners) {
            match partner.map(|position| &mut new.children[position]) {
                Some(own) if old.is_tuple || is_same_item(item, own, self.graph) => {
                    *own = self.value(item, std::mem::take(own));
                }
                _ => self.lost.push(item),
            }
        }
    }
}

/// For each child of `old`, its own position, if `new` has a child there.
pub(super) fn align_by_position(old: &Node, new: &Node) -> Vec<Option<usize>> {
    (0..old.children.len()).map(|at| (at < new.children.len()).then_some(at)).collect()
}

/// Whether `new` is `old` with some changes, and not another item where `old` was forgotten.
fn is_same_item(old: &Node, new: &Node, graph: &TypeGraph) -> bool {
    if old == new {
        return true;
    }
    if let Some(key) = Key::of(old, graph) {
        return Key::of(new, graph) == Some(key);
    }
    if old.kind != Kind::Object || new.kind != Kind::Object {
        return old.is_list() && new.is_list();
    }
    let is_name = |member: &&Node| {
        member.kind == Kind::Text && !member.ty.is_some_and(|ty| graph[ty].is_choice())
    };
    let pairs = std::iter::zip(&old.children, align(old, new, &|_| false));
    let repeated =
        pairs.filter(|(member, at)| at.is_some_and(|at| new.children[at] == **member)).count();
    let name = old.children.iter().find(is_name);
    2 * repeated >= old.children.len()
        && name.is_none_or(|name| new.member(&name.key) == Some(name))
}
