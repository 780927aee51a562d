//! The operations of a patch, and which of them can stand together.

use super::pointer::{Spot, Target};
use crate::base::outcome::{Code, Issue};
use crate::base::table::{HashMap, HashSet};
use crate::read::answer::Node;
use std::collections::VecDeque;

#[derive(Clone, Default)]
pub(super) struct Operation {
    /// As the model wrote it. A whole value in reply has no words of its own.
    pub(super) written: Option<Node>,
    /// What it does, unless it names no place or cannot be done.
    pub(super) edit: Option<Edit>,
    /// With paths within its value, or in the stored value if it has no edit.
    pub(super) faults: Vec<Issue>,
    /// Whether it contradicts another, so that neither is applied.
    pub(super) is_in_conflict: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Edit {
    pub(super) target: Target,
    /// What goes there, or none if what is there is removed.
    pub(super) value: Option<Node>,
}

impl Edit {
    pub(super) fn takes_away(&self) -> bool {
        self.value.as_ref().is_none_or(Node::is_empty)
    }
}

/// The `op` of an operation as it was `written`.
pub(super) fn verb(written: &Node) -> String {
    let Some(op) = written.member("op") else { return String::new() };
    op.text.to_lowercase()
}

impl Operation {
    pub(super) fn verb(&self) -> String {
        self.written.as_ref().map(verb).unwrap_or_default()
    }

    /// The member of this `key`, as it was written.
    pub(super) fn member(&self, key: &str) -> Option<&Node> {
        self.written.as_ref()?.member(key)
    }

    /// What it puts in its place.
    pub(super) fn value(&self) -> Option<&Node> {
        self.edit.as_ref()?.value.as_ref()
    }

    pub(super) fn target(&self) -> Option<&Target> {
        self.edit.as_ref().map(|edit| &edit.target)
    }

    pub(super) fn shown(&self) -> String {
        self.written.as_ref().map_or_else(|| "the whole value".to_owned(), Node::shown)
    }

    /// Its list and its item, if it adds an item.
    fn insertion(&self) -> Option<(Vec<usize>, u64)> {
        let Edit { target, value } = self.edit.as_ref().filter(|edit| edit.target.is_gap())?;
        Some((target.path.clone(), value.as_ref()?.digest()))
    }

    /// Whether one of `places` is its own, or holds it.
    fn is_covered_by(&self, places: &HashSet<Target>) -> bool {
        let Some(target) = self.target() else { return false };
        target.covers().any(|cover| places.contains(&cover))
    }
}

impl Target {
    /// Whether any number of values can go there.
    pub(super) fn is_gap(&self) -> bool {
        matches!(self.spot, Spot::Before(_))
    }

    /// The places at which an operation settles this one too: itself, and the values that hold it.
    pub(super) fn covers(&self) -> impl Iterator<Item = Self> {
        let holder = |len| Self { path: self.path[..len].to_vec(), spot: Spot::Value };
        let key = matches!(self.spot, Spot::Key(_)).then(|| self.clone());
        (0..=self.path.len()).map(holder).chain(key)
    }
}

/// Faults each pair of operations of which one undoes the other, or works in what the other takes away.
pub(super) fn mark_conflicts(operations: &mut Vec<Operation>) {
    // To set a value twice is harmless. To remove an item twice may be meant for its neighbour.
    let mut seen = HashSet::default();
    operations.retain(|one| match &one.edit {
        Some(edit) if edit.value.is_some() && !edit.target.is_gap() => seen.insert(edit.clone()),
        _ => true,
    });
    let mut owners = HashMap::default();
    for (index, one) in operations.iter().enumerate() {
        if let Some(target) = one.target() {
            owners.insert(target.clone(), index);
        }
    }
    let mut pairs = Vec::new();
    for (index, one) in operations.iter().enumerate() {
        let Some(target) = one.target() else { continue };
        for cover in target.covers() {
            if let Some(&rival) = owners.get(&cover)
                && rival != index
            {
                pairs.push((index, rival));
                pairs.push((rival, index));
                break;
            }
        }
    }
    for (index, rival) in pairs {
        if !operations[index].is_in_conflict {
            let found = format!("{} as well", operations[rival].shown());
            let issue = Issue::mismatch(Code::DuplicateKey, "one operation for each place", found);
            let hint = "a path always means what is shown at it, whatever other operations do";
            operations[index].faults.push(issue.hint(Some(hint.to_owned())));
            operations[index].is_in_conflict = true;
        }
    }
}

/// The `earlier` patch with a retry's operations in place of those that were asked for again. A model may
/// send the others too, and none of those counts twice.
pub(super) fn mended(earlier: &[(Operation, bool)], mut retry: Vec<Operation>) -> Vec<Operation> {
    let mut places = HashSet::default();
    for one in &retry {
        if let Some(target) = one.target() {
            places.insert(target.clone());
        }
    }
    let stands = |(one, is_asked): &(Operation, bool)| !is_asked && !one.is_covered_by(&places);
    let mut kept_items: HashMap<_, usize> = HashMap::default();
    for one in earlier {
        if stands(one)
            && let Some(insertion) = one.0.insertion()
        {
            *kept_items.entry(insertion).or_default() += 1;
        }
    }
    retry.retain(|one| match one.insertion().and_then(|item| kept_items.get_mut(&item)) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    });

    // Items that go in one gap keep the order of the first patch.
    let mut mends: HashMap<Target, VecDeque<usize>> = HashMap::default();
    for (index, one) in retry.iter().enumerate() {
        if let Some(target) = one.target() {
            mends.entry(target.clone()).or_default().push_back(index);
        }
    }
    let mut retry: Vec<Option<Operation>> = retry.into_iter().map(Some).collect();
    let mut operations = Vec::new();
    for one in earlier {
        if stands(one) {
            operations.push(one.0.clone());
        } else if let Some(index) = one.0.target().and_then(|at| mends.get_mut(at)?.pop_front()) {
            operations.extend(retry[index].take());
        }
    }
    for one in retry.into_iter().flatten() {
        operations.push(one);
    }
    operations
}
