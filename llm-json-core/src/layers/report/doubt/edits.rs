//! A person's changes to an answer. A path always names a place in the answer as it was shown,
//! whatever the other changes add or remove.

use super::error::Error;
use super::fields::{lineage, parse};
use crate::base::order::Order;
use crate::base::path::{Segment, is_short_for, split_first, without_indices};
use crate::read::answer::{Kind, Node};
use crate::schema::{ROOT, TypeGraph};

#[derive(Clone, Copy)]
pub(super) struct Edit<'a> {
    pub(super) path: &'a str,
    pub(super) action: Action<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Action<'a> {
    /// Puts this JSON in the value's place.
    Correct(&'a str),
    Remove,
    /// Puts an item into the list, before the one that had this index.
    Add {
        before: usize,
        json: &'a str,
    },
}

impl Edit<'_> {
    /// Whether `error` lies in this edit's own value, so that no other edit could mend it.
    pub(super) fn is_cause_of(&self, error: &Error) -> bool {
        let Error::Rejected(rejection) = error else { return true };
        let own = match self.action {
            Action::Correct(_) => without_indices(self.path),
            Action::Add { .. } => without_indices(self.path) + "[]",
            Action::Remove => return false,
        };
        // Other edits may have moved the item, so indices are not compared.
        let is_own = |path: &str| lineage(path).any(|holder| without_indices(holder) == own);
        rejection.issues().iter().any(|issue| is_own(issue.path()))
    }
}

/// `answer` with all of `edits`, and its types.
pub(super) fn edited(
    mut answer: Node,
    edits: &[Edit<'_>],
    graph: &TypeGraph,
) -> Result<Node, Error> {
    // Each is the place of an item, and what goes in before it, or `None` to remove it.
    let mut moves: Vec<(Vec<usize>, Option<Node>)> = Vec::new();
    for &Edit { path, action } in edits {
        let no_place = || Error::NoPlace(path.to_owned());
        match action {
            Action::Correct(json) => {
                let value = parse(json).ok_or_else(no_place)?;
                put(&mut answer, path, value).ok_or_else(no_place)?;
            }
            Action::Remove => {
                let place = find(&answer, path).filter(|place| !place.is_empty());
                moves.push((place.ok_or_else(no_place)?, None));
            }
            Action::Add { before, json } => {
                let mut place = find(&answer, path).ok_or_else(no_place)?;
                let list = answer.at(&place);
                if !list.is_list() || before > list.children.len() {
                    return Err(no_place());
                }
                place.push(before);
                let item = parse(json).ok_or_else(no_place)?;
                moves.push((place, Some(Node { is_item: true, ..item })));
            }
        }
    }
    // From the last place to the first, so that no move shifts the place of one still to come.
    moves
        .order_by(|(a, added_a), (b, added_b)| (a, added_a.is_none()).cmp(&(b, added_b.is_none())));
    while let Some((place, added)) = moves.pop() {
        match (added, place.split_last()) {
            (Some(item), Some((&index, list))) => answer.at_mut(list).children.insert(index, item),
            _ => answer.remove(&place),
        }
    }
    let mut answer = answer.typed(graph, ROOT);
    remove_struck_items(&mut answer, graph);
    Ok(answer)
}

/// The one place that `path` names.
fn find(answer: &Node, path: &str) -> Option<Vec<usize>> {
    let (place, rest) = answer.locate(path);
    (rest.is_empty() && !is_ambiguous(answer, &place, path)).then_some(place)
}

/// Puts `value` at `path`, which may be a key that its object lacks.
pub(crate) fn put(answer: &mut Node, path: &str, value: Node) -> Option<()> {
    let (place, rest) = answer.locate(path);
    if is_ambiguous(answer, &place, path) {
        return None;
    }
    match split_first(rest) {
        None if rest.is_empty() => answer.replace(&place, value),
        // A path has only the start of a long key.
        Some((Segment::Key(key), _)) if key.contains('…') => return None,
        Some((Segment::Key(key), "")) if answer.at(&place).kind == Kind::Object => {
            answer.append(&place, value.keyed(&key));
        }
        _ => return None,
    }
    Some(())
}

/// Whether `path`, which leads to `place`, has a shortened key that fits several keys.
fn is_ambiguous(answer: &Node, place: &[usize], mut path: &str) -> bool {
    for depth in 0..place.len() {
        let Some((step, rest)) = split_first(path) else { break };
        if let Segment::Key(key) = step {
            let members = answer.at(&place[..depth]).children.iter();
            if members.filter(|member| is_short_for(&key, &member.key)).count() > 1 {
                return true;
            }
        }
        path = rest;
    }
    false
}

/// A file of version 1 removes an item that cannot be null by correcting it to null.
fn remove_struck_items(node: &mut Node, graph: &TypeGraph) {
    let is_struck = |child: &Node| {
        child.is_item && child.is_null() && child.slot.is_some() && !child.may_be_null(graph)
    };
    node.children.retain(|child| !is_struck(child));
    for child in &mut node.children {
        remove_struck_items(child, graph);
    }
}
