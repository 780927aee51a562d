//! Whether a candidate is an attempt at the answer. Until it proves to be, its faults prove nothing.
//!
//! Whole reading judges a finished candidate. This asks the same questions of the start of one, and
//! stays in doubt wherever the rest could change the answer.

use crate::base::names::is_type_name;
use crate::base::tree::Kind;
use crate::read::decode;
use crate::read::shape;
use crate::schema::is_keyword;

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
    /// The trust in the bracket at `at`. An answer's is set off from the prose.
    pub(super) fn at(text: &str, at: usize) -> Self {
        if at == 0 || decode::is_introduced(text, at) { Self::Unproven } else { Self::Doubtful }
    }

    /// What a member of the root object shows. An echoed schema has keywords there.
    pub(super) fn of_member(
        key: &str,
        text: &str,
        kind: Kind,
        is_field: bool,
        is_entry: bool,
    ) -> Self {
        // A schema has `"type": "object"` and `"items": {…}`, but no `"type": "bug"` or `"items": […]`.
        let is_answer = key == "type" && !text.is_empty() && !is_type_name(text)
            || key == "items" && kind == Kind::Array;
        match (is_keyword(key) || key == "$id", is_field) {
            (true, true) if is_answer => Self::Attempt,
            (true, false) => Self::Doubtful,
            (false, _) if is_field || is_entry => Self::Attempt,
            _ => Self::Unproven,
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

/// Whether `text`, which may be unfinished, may have been copied from a schema's wording, as
/// `<string, max`, `string`, `...` and `bug|feature` may.
pub(super) fn may_be_placeholder(text: &str) -> bool {
    /// A choice is shorter, so a list of them has its first bar by then.
    const CHOICE_BYTES: usize = 64;
    text.starts_with(['<', '…'])
        || text.starts_with("..")
        || is_type_name(text)
        || shape::is_placeholder(text)
        || text.as_bytes()[..text.len().min(CHOICE_BYTES)].contains(&b'|')
}
