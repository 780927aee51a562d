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
    /// The record of each list's owner, if it has one.
    homes: Vec<Option<Range<usize>>>,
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
        let mut owners = Owners::default();
        let mut owned = Vec::new();
        for (list, path) in family.lists.iter().enumerate() {
            let mut item = &path[..];
            while !item.is_empty() && !root.at(item).is_item {
                item = &item[..item.len() - 1];
            }
            let home = self.0.get(item);
            if let Some(home) = home {
                owned.push((home, list));
            }
            owners.homes.push(home.cloned());
            owners.are_empty.push(root.at(path).children.is_empty());
        }
        owned.order_by_key(|(home, _)| home.start);
        for &(home, list) in &owned {
            owners.bytes.push(home.clone());
            owners.lists.push(list);
        }
        owners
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
        let mut strays = Vec::new();
        for &(record, index) in &records.claims {
            let (item, bytes) = (&family.items[index], &records.bytes[record]);
            if let Some(own) = &self.homes[item.list]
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
