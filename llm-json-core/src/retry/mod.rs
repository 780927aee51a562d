//! What a rejected answer got right, so that a retry neither pays for it again nor loses it.

mod item_counts;
mod renumber;
mod targets;

pub(crate) use item_counts::ItemCounts;
pub(crate) use renumber::as_written;
pub(crate) use targets::Targets;
