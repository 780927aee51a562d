//! Rust functions that a derived schema refers to.
//!
//! JSON cannot hold a function. While a type's schema is generated, the derive puts each function
//! in a registry and its index in a private keyword. That works through any `JsonSchema` type in
//! between, so no check is lost inside a list, a map or a generic.

use crate::base::tree::{Cursor, DeError};
use serde::de::DeserializeOwned;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

/// The prefix of a check's keyword. Each has its own, so merging two schemas keeps both.
pub(crate) const CHECK: &str = "x-llm-check-";
pub(crate) const PARSE: &str = "x-llm-parse";
/// A [`Parse`] that is only asked about the keys of the maps in its type.
pub(crate) const READER: &str = "x-llm-reader";
pub(crate) const TWINS: &str = "x-llm-twins";
pub(crate) const SELECT: &str = "x-llm-select";
/// The order of `properties`, which a `serde_json::Map` may not keep.
pub(crate) const ORDER: &str = "x-llm-order";
/// Other spellings of keys or choices, as `{spelling: name}`.
pub(crate) const ALIASES: &str = "x-llm-aliases";
pub(crate) const SYNONYMS: &str = "x-llm-synonyms";
/// Marks a field in whose strings a backslash always starts a JSON escape.
pub(crate) const VERBATIM: &str = "x-llm-verbatim";
/// Marks a key that serde would read, and that a model may neither see nor set.
pub(crate) const SKIP: &str = "x-llm-skip";
/// Marks an optional field for which null is not the same as leaving the key out.
pub(crate) const NULL_DIFFERS: &str = "x-llm-null-differs";
/// Says why a derived type cannot be used.
pub(crate) const DEFECT: &str = "x-llm-defect";
/// Whether a value, and all in it, must stand in the source (`true`) or need not be sought (`false`).
pub(crate) const SOURCED: &str = "x-llm-sourced";
/// Marks a field that identifies its object among the items of a list.
pub(crate) const KEY: &str = "x-llm-key";
/// Whether a list must have an item for each row of the source (`true`), or is a selection (`false`).
pub(crate) const COMPLETE: &str = "x-llm-complete";
/// The descriptions of choices, as `{choice: text}`.
pub(crate) const MEANINGS: &str = "x-llm-meanings";
/// Marks a `#[serde(other)]` choice, and lists the names that it does not catch.
pub(crate) const CATCH_ALL: &str = "x-llm-catch-all";
/// The prefix of a `pattern` that carries a reference to a map key's type. A pattern is all of a
/// key's schema that schemars keeps.
pub(crate) const KEY_TYPE: &str = "x-llm-key:";

/// The pattern that `not_blank` is written as.
pub(crate) const NOT_BLANK: &str = r"\S";

/// Deserializes a value and throws it away, to learn whether its type takes it.
pub(crate) type Parse = fn(Cursor<'_>) -> Result<(), DeError>;

/// Deserializes an untagged enum and gives the branch that serde took.
pub(crate) type Select = fn(Cursor<'_>) -> Option<usize>;

/// Reads the keys of a map's entries, and gives for each the place of the first that equals it.
/// Only their type knows that `1.0` is `1.00`, and serde's maps would keep the last in silence.
pub(crate) type Twins = fn(&[Cursor<'_>]) -> Vec<Result<usize, DeError>>;

pub(crate) fn hashed_twins<K: DeserializeOwned + Hash + Eq>(
    members: &[Cursor<'_>],
) -> Vec<Result<usize, DeError>> {
    let mut firsts = HashMap::<K, usize>::new();
    let mut places = Vec::with_capacity(members.len());
    for (place, member) in members.iter().enumerate() {
        places.push(member.key_as().map(|key| *firsts.entry(key).or_insert(place)));
    }
    places
}

pub(crate) fn ordered_twins<K: DeserializeOwned + Ord>(
    members: &[Cursor<'_>],
) -> Vec<Result<usize, DeError>> {
    let mut firsts = BTreeMap::<K, usize>::new();
    let mut places = Vec::with_capacity(members.len());
    for (place, member) in members.iter().enumerate() {
        places.push(member.key_as().map(|key| *firsts.entry(key).or_insert(place)));
    }
    places
}

/// A user's `check = path`.
#[derive(Clone, Copy, Debug)]
pub struct Check {
    /// The function's name; empty for a check that only parses.
    pub name: &'static str,
    /// Deserializes the value and calls the function.
    pub run: fn(Cursor<'_>) -> Result<Result<(), String>, DeError>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Hook {
    Check(Check),
    Parse(Parse),
    Select(Select),
    Twins(Twins),
}

thread_local! {
    static REGISTRY: RefCell<Option<Vec<Hook>>> = const { RefCell::new(None) };
}

/// Runs `generate` and gives the hooks that it registered.
pub(super) fn collect<R>(generate: impl FnOnce() -> R) -> (R, Vec<Hook>) {
    let outer = REGISTRY.replace(Some(Vec::new()));
    let generated = generate();
    (generated, REGISTRY.replace(outer).unwrap_or_default())
}

/// Whether the schema being generated is for this crate. Other users of the derived `JsonSchema`
/// get plain JSON Schema.
pub(crate) fn collecting() -> bool {
    REGISTRY.with_borrow(Option::is_some)
}

pub(crate) fn register(hook: Hook) -> Option<usize> {
    REGISTRY.with_borrow_mut(|hooks| {
        let hooks = hooks.as_mut()?;
        hooks.push(hook);
        Some(hooks.len() - 1)
    })
}
