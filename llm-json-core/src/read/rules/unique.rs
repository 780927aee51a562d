//! Lists whose items must differ.

use crate::base::tree::Cursor;
use std::collections::HashSet;

/// Up to this many items, comparing each pair is quicker than hashing.
const FEW: usize = 8;

/// The first item that equals an earlier one, and its index.
pub(super) fn first_repeat(list: Cursor<'_>) -> Option<(usize, Cursor<'_>)> {
    if list.children().len() <= FEW {
        for (index, item) in list.children().enumerate() {
            if list.children().at_most(index).any(|earlier| earlier == item) {
                return Some((index, item));
            }
        }
        return None;
    }
    let mut seen = HashSet::with_capacity(list.children().len());
    for (index, item) in list.children().enumerate() {
        if !seen.insert(item) {
            return Some((index, item));
        }
    }
    None
}
