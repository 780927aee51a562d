//! Signs that a candidate is not the answer, so that its faults prove nothing.

use crate::basics::names::is_type_name;

/// Whether a bracket after `before` is set off from the prose, as an answer's is.
pub(super) fn is_introduced(before: &str) -> bool {
    let line = before.trim_end_matches([' ', '\t', '\u{feff}']);
    line.is_empty() || line.ends_with(['\n', '\r', '>', ':', '：']) || line.trim_end_matches("json").ends_with("```")
}

/// Whether `text` was copied from a schema's wording in place of a value.
pub(super) fn is_placeholder(text: &str) -> bool {
    let start = &text.as_bytes()[..text.len().min(64)];
    is_type_name(text) || text.starts_with(['<', '…']) || text.starts_with("..") || start.contains(&b'|')
}
