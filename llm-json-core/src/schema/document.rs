//! The JSON Schema that is being compiled: its references, and the places of its faults.

use super::error::SchemaError;
use super::hooks::Hook;
use crate::base::path::pointer_steps;
use crate::base::table::HashMap;
use crate::base::text::excerpt;
use crate::base::tree::{Cursor, Kind, NodeId};

pub(super) struct Document<'t> {
    pub(super) root: Cursor<'t>,
    hooks: Option<&'t [Hook]>,
    members: HashMap<NodeId, HashMap<&'t str, Cursor<'t>>>,
}

impl<'t> Document<'t> {
    pub(super) fn new(root: Cursor<'t>, hooks: Option<&'t [Hook]>) -> Self {
        Self { root, hooks, members: HashMap::default() }
    }

    pub(super) fn typed(&self) -> bool {
        self.hooks.is_some()
    }

    pub(super) fn hook(&self, index: &str) -> Option<Hook> {
        self.hooks?.get(index.parse::<usize>().ok()?).copied()
    }

    /// The hook whose index `schema` has under `keyword`.
    pub(super) fn hook_of(&self, schema: Cursor<'t>, keyword: &str) -> Option<Hook> {
        self.hook(schema.get(keyword)?.text())
    }

    pub(super) fn error(&self, at: Cursor<'t>, message: impl Into<String>) -> SchemaError {
        let message = message.into();
        let mut path = String::new();
        self.root.trace(at.id, &mut path);
        SchemaError::new(if path.is_empty() { message } else { format!("{message} (at {path})") })
    }

    /// Like [`Cursor::get`], for objects that may have thousands of keys.
    pub(super) fn member(&mut self, object: Cursor<'t>, key: &str) -> Option<Cursor<'t>> {
        let index = self.members.entry(object.id).or_default();
        if index.is_empty() {
            for member in object.members() {
                index.insert(member.key(), member);
            }
        }
        index.get(key).copied()
    }

    pub(super) fn resolve(
        &mut self,
        reference: &str,
        at: Cursor<'t>,
    ) -> Result<Cursor<'t>, SchemaError> {
        if let Some(target) = self.follow(reference) {
            return Ok(target);
        }
        let reference = excerpt(reference);
        Err(self.error(at, format!("{reference} is not a JSON pointer to a place in this schema")))
    }

    fn follow(&mut self, reference: &str) -> Option<Cursor<'t>> {
        let pointer = reference.strip_prefix('#')?;
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return None;
        }
        let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
        let mut place = self.root;
        for step in pointer_steps(&pointer) {
            place = match place.kind() {
                Kind::Array => place.children().nth(step.parse().ok()?)?,
                _ => self.member(place, &step)?,
            };
        }
        Some(place)
    }
}
