//! Lengths: characters for a string, items or keys for a container.
//!
//! A character takes one to four bytes, so the byte length usually settles it without counting.

use crate::tree::Cursor;

#[inline]
pub(super) fn is_at_least(value: Cursor<'_>, text: &str, min: usize) -> bool {
    match value.kind().is_container() {
        true => value.children().len() >= min,
        false => text.len().div_ceil(4) >= min || text.chars().count() >= min,
    }
}

#[inline]
pub(super) fn is_at_most(value: Cursor<'_>, text: &str, max: usize) -> bool {
    match value.kind().is_container() {
        true => value.children().len() <= max,
        false => text.len() <= max || text.chars().count() <= max,
    }
}
