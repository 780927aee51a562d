//! Lengths: characters for a string, items or keys for a container.
//!
//! A character takes one to four bytes, so the byte length usually settles it without counting.

use crate::base::tree::Cursor;
use crate::schema::{Rule, Ty};

/// Whether all of a type's rules are on length, and a string's bytes alone show that it keeps
/// them. `false` proves nothing.
#[inline(always)]
pub(crate) fn is_well_sized(ty: &Ty, text: &[u8]) -> bool {
    for rule in &ty.rules {
        match *rule {
            Rule::MaxLen(max) if text.len() <= max => {}
            Rule::MinLen(min) if text.len().div_ceil(4) >= min => {}
            Rule::NotBlank if text.first().is_some_and(u8::is_ascii_graphic) => {}
            _ => return false,
        }
    }
    true
}

#[inline]
pub(super) fn is_at_least(value: Cursor<'_>, min: usize) -> bool {
    let size = value.node().body.len as usize;
    size.div_ceil(4) >= min || size >= min && length(value) >= min
}

#[inline]
pub(super) fn is_at_most(value: Cursor<'_>, max: usize) -> bool {
    value.node().body.len as usize <= max || length(value) <= max
}

#[inline]
fn length(value: Cursor<'_>) -> usize {
    if value.kind().is_container() { value.children().len() } else { value.text().chars().count() }
}

#[inline]
pub(super) fn is_blank(text: &str) -> bool {
    // No space starts with one of these bytes.
    !matches!(text.as_bytes().first(), Some(b'!'..=b'~' | 0xC3..=0xE0 | 0xE4..=0xEE))
        && text.chars().all(|c| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_space_is_blank() {
        let mut spaces = ('\0'..=char::MAX).filter(|c| c.is_whitespace()).chain(['\u{feff}']);
        assert!(spaces.all(|space| super::is_blank(&space.to_string())));
    }
}
