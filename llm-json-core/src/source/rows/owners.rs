//! The records that inner lists belong to, as the members of a team stand under its heading.

use super::Mixed;
use super::claims::region_at;
use super::lists::Family;
use super::records::Records;
use crate::base::order::Order;
use crate::base::table::HashMap;
use crate::read::answer::{Node, Path};
use std::ops::Range;

/// The record of each item of the outer lists, by the item's path.
#[derive(Default)]
pub(super) struct Homes(HashMap<Path, Range<usize>>);

/// The record of the item that holds each list of one family, in the order of the source.
#[derive(Default)]
pub(super) struct Owners {
    bytes: Vec<Range<usize>>,
    lists: Vec<usize>,
    /// For each of the family's lists.
    are_empty: Vec<bool>,
}

impl Homes {
    pub(super) fn add(&mut self, records: &Records<'_>) {
        // Only a record that opens with a mark is known to reach over the lines below it.
        if !records.layout.has_marks() {
            return;
        }
        for &(record, item) in &records.claims {
            self.0.insert(records.family.path_of(item), records.bytes[record].clone());
        }
    }

    pub(super) fn owners_of(&self, family: &Family<'_>, root: &Node) -> Owners {
        let mut owned = Vec::new();
        for (list, path) in family.lists.iter().enumerate() {
            let item =
                (1..=path.len()).rev().map(|len| &path[..len]).find(|way| root.at(way).is_item);
            if let Some(home) = item.and_then(|item| self.0.get(item)) {
                owned.push((home.clone(), list));
            }
        }
        owned.order_by_key(|(bytes, _)| bytes.start);
        let (bytes, lists) = owned.into_iter().unzip();
        let are_empty = family.lists.iter().map(|path| root.at(path).children.is_empty()).collect();
        Owners { bytes, lists, are_empty }
    }
}

impl Owners {
    /// The list whose owner's record has `offset`.
    pub(super) fn list_at(&self, offset: usize) -> Option<usize> {
        Some(self.lists[region_at(&self.bytes, offset)?])
    }

    pub(super) fn is_empty(&self, list: usize) -> bool {
        self.are_empty[list]
    }

    /// The items that stand in the record of another list's owner, and not in their own's.
    pub(super) fn strays(&self, records: &Records<'_>) -> Vec<Mixed> {
        let &Records { family, text, .. } = records;
        let own_bytes: HashMap<usize, &Range<usize>> =
            std::iter::zip(self.lists.iter().copied(), &self.bytes).collect();
        let mut strays = Vec::new();
        for &(record, index) in &records.claims {
            let (item, bytes) = (&family.items[index], &records.bytes[record]);
            if let Some(own) = own_bytes.get(&item.list)
                && self.list_at(bytes.start).is_some_and(|list| list != item.list)
                && item.is_wholly_in(bytes, text)
                && item.values_in(own, text) == 0
            {
                let item = family.path_of(index);
                strays.push(Mixed { strays: vec![item.clone()], item, record: text.span(bytes) });
            }
        }
        strays
    }
}
