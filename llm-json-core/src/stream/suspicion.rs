//! Whether a candidate is an attempt at the answer. Until it proves to be, its faults prove nothing.

use crate::basics::names::is_type_name;
use crate::tree::Kind;

/// What an echoed schema of an object has at its root.
const ECHO_KEYS: &[&str] = &[
    "$defs",
    "$id",
    "$ref",
    "$schema",
    "additionalProperties",
    "anyOf",
    "definitions",
    "description",
    "examples",
    "oneOf",
    "properties",
    "propertyNames",
    "required",
    "title",
    "type",
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Trust {
    /// It may yet be prose or an echo of the schema.
    #[default]
    Unproven,
    Attempt,
    /// Its values are shown, but it never aborts the reply.
    Doubtful,
}

impl Trust {
    /// The trust in a bracket that follows `before`. An answer's is set off from the prose.
    pub(super) fn after(before: &str) -> Self {
        let line = before.trim_end_matches([' ', '\t', '\u{feff}']);
        let introduced = line.is_empty()
            || line.ends_with(['\n', '\r', '>', ':', '：'])
            || line.strip_suffix("json").unwrap_or(line).ends_with("```");
        if introduced { Self::Unproven } else { Self::Doubtful }
    }

    /// What a member of the root object shows.
    pub(super) fn of_member(key: &str, text: &str, is_field: bool, is_entry: bool) -> Self {
        match (ECHO_KEYS.contains(&key), is_field) {
            (true, true) if key == "type" && !text.is_empty() && !is_type_name(text) => {
                Self::Attempt
            }
            (true, true) => Self::Unproven,
            (true, false) => Self::Doubtful,
            (false, _) if is_field || is_entry => Self::Attempt,
            (false, _) => Self::Unproven,
        }
    }

    /// What an item of the root list shows. Prose has `[1]` and `[sic]`; an object proves itself
    /// by its keys.
    pub(super) fn of_item(kind: Kind, index: usize, is_wanted_kind: bool) -> Self {
        match kind {
            Kind::Bare => Self::Doubtful,
            _ if !is_wanted_kind && index == 0 => Self::Doubtful,
            Kind::String | Kind::Array => Self::Attempt,
            _ if index > 0 => Self::Attempt,
            _ => Self::Unproven,
        }
    }
}

/// Whether `text` was copied from a schema's wording in place of a value.
pub(super) fn is_placeholder(text: &str) -> bool {
    let start = &text.as_bytes()[..text.len().min(64)];
    is_type_name(text)
        || text.starts_with(['<', '…'])
        || text.starts_with("..")
        || start.contains(&b'|')
}
