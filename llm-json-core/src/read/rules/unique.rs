//! Lists whose items must differ.

use crate::base::tree::Cursor;
use std::collections::HashSet;

/// Up to this many items, comparing each pair is quicker than hashing.
const FEW: usize = 8;

/// The first item that equals an earlier one, and its index.
pub(super) fn first_repeat(list: Cursor<'_>) -> Option<(usize, Cursor<'_>)> {
    let mut items = list.children().enumerate();
    if list.children().len() <= FEW {
        return items
            .find(|&(index, item)| list.children().take(index).any(|earlier| earlier == item));
    }
    let mut seen = HashSet::with_capacity(list.children().len());
    items.find(|&(_, item)| !seen.insert(item))
}
