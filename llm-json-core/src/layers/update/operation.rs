//! The operations of a patch, and which of them can stand together.

use super::pointer::{Spot, Target};
use crate::base::outcome::{Code, Issue};
use crate::base::table::{HashMap, HashSet};
use crate::read::answer::{Node, hash};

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

    /// A hash of its list and its item, if it adds an item.
    fn insertion(&self) -> Option<u64> {
        match &self.edit {
            Some(Edit { target, value: Some(item) }) if target.is_gap() => {
                Some(hash((&target.path, item.digest())))
            }
            _ => None,
        }
    }

    /// Whether one of `places` is its own, or holds it.
    pub(super) fn is_covered_by(&self, places: &Places) -> bool {
        let Some(target) = self.target() else { return false };
        target.covers().iter().any(|cover| places.contains_key(cover))
    }
}

impl Target {
    /// Whether any number of values can go there.
    pub(super) fn is_gap(&self) -> bool {
        matches!(self.spot, Spot::Before(_))
    }

    /// The places at which an operation settles this one too: itself, and the values that hold it.
    fn covers(&self) -> Vec<Self> {
        let mut covers = Vec::new();
        for len in 0..=self.path.len() {
            covers.push(Self { path: self.path[..len].to_vec(), spot: Spot::Value });
        }
        if matches!(self.spot, Spot::Key(_)) {
            covers.push(self.clone());
        }
        covers
    }
}

/// The indices of the operations at each place, from the last to the first.
pub(super) type Places = HashMap<Target, Vec<usize>>;

pub(super) fn places_of(operations: &[Operation]) -> Places {
    let mut places = Places::default();
    for (index, one) in operations.iter().enumerate().rev() {
        if let Some(target) = one.target() {
            places.entry(target.clone()).or_default().push(index);
        }
    }
    places
}

/// Faults each pair of operations of which one undoes the other, or works in what the other takes away.
pub(super) fn mark_conflicts(operations: &mut Vec<Operation>) {
    // To set a value twice is harmless. To remove an item twice may be meant for its neighbour.
    let mut seen = HashSet::default();
    for one in std::mem::take(operations) {
        let is_new = match &one.edit {
            Some(edit) if edit.value.is_some() && !edit.target.is_gap() => {
                seen.insert(edit.clone())
            }
            _ => true,
        };
        if is_new {
            operations.push(one);
        }
    }
    let places = places_of(operations);
    for index in 0..operations.len() {
        let Some(target) = operations[index].target() else { continue };
        for cover in &target.covers() {
            if let Some(indices) = places.get(cover)
                && indices[0] != index
            {
                mark_conflict(operations, index, indices[0]);
                mark_conflict(operations, indices[0], index);
                break;
            }
        }
    }
}

fn mark_conflict(operations: &mut [Operation], index: usize, rival: usize) {
    if operations[index].is_in_conflict {
        return;
    }
    let found = format!("{} as well", operations[rival].shown());
    let issue = Issue::mismatch(Code::DuplicateKey, "one operation for each place", found);
    let hint = "a path always means what is shown at it, whatever other operations do";
    operations[index].faults.push(issue.hint(Some(hint.to_owned())));
    operations[index].is_in_conflict = true;
}

/// The `earlier` patch with a retry's operations in place of those that were asked for again. A model may
/// send the others too, and none of those counts twice.
pub(super) fn mended(earlier: &[(Operation, bool)], retry: Vec<Operation>) -> Vec<Operation> {
    let places = places_of(&retry);
    let mut kept_items: HashMap<u64, usize> = HashMap::default();
    let mut stands = vec![false; earlier.len()];
    for (index, (one, is_asked)) in earlier.iter().enumerate() {
        stands[index] = !is_asked && !one.is_covered_by(&places);
        if stands[index]
            && let Some(item) = one.insertion()
        {
            *kept_items.entry(item).or_default() += 1;
        }
    }
    let mut mends = Vec::new();
    for one in retry {
        if let Some(item) = one.insertion()
            && let Some(count @ 1..) = kept_items.get_mut(&item)
        {
            *count -= 1;
        } else {
            mends.push(one);
        }
    }

    // Items that go in one gap keep the order of the first patch.
    let mut waiting = places_of(&mends);
    let mut is_placed = vec![false; mends.len()];
    let mut operations = Vec::new();
    for (index, (one, _)) in earlier.iter().enumerate() {
        if stands[index] {
            operations.push(one.clone());
        } else if let Some(target) = one.target()
            && let Some(indices) = waiting.get_mut(target)
            && let Some(mend) = indices.pop()
        {
            operations.push(std::mem::take(&mut mends[mend]));
            is_placed[mend] = true;
        }
    }
    for (index, one) in mends.into_iter().enumerate() {
        if !is_placed[index] {
            operations.push(one);
        }
    }
    operations
}
