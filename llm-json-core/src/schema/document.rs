//! The JSON Schema that is being compiled: its references, and the places of its faults.

use super::error::SchemaError;
use super::hooks::Hook;
use crate::base::path::pointer_steps;
use crate::base::text::excerpt;
use crate::base::tree::{Cursor, Kind, NodeId};
use std::collections::HashMap;

pub(super) struct Document<'t> {
    pub(super) root: Cursor<'t>,
    hooks: Option<&'t [Hook]>,
    members: HashMap<NodeId, HashMap<&'t str, Cursor<'t>>>,
}

impl<'t> Document<'t> {
    pub(super) fn new(root: Cursor<'t>, hooks: Option<&'t [Hook]>) -> Self {
        Self { root, hooks, members: HashMap::new() }
    }

    pub(super) fn typed(&self) -> bool {
        self.hooks.is_some()
    }

    pub(super) fn hook(&self, index: &str) -> Option<Hook> {
        self.hooks?.get(index.parse::<usize>().ok()?).copied()
    }

    pub(super) fn error(&self, at: Cursor<'t>, message: impl Into<String>) -> SchemaError {
        let message = message.into();
        let mut path = String::new();
        self.root.trace(at.id, &mut path);
        SchemaError::new(if path.is_empty() { message } else { format!("{message} (at {path})") })
    }

    /// Like [`Cursor::get`], for objects that may have thousands of keys.
    pub(super) fn member(&mut self, object: Cursor<'t>, key: &str) -> Option<Cursor<'t>> {
        let index = || object.members().map(|member| (member.key(), member)).collect();
        self.members.entry(object.id).or_insert_with(index).get(key).copied()
    }

    pub(super) fn resolve(
        &mut self,
        reference: &str,
        at: Cursor<'t>,
    ) -> Result<Cursor<'t>, SchemaError> {
        let pointer = reference
            .strip_prefix('#')
            .filter(|pointer| pointer.is_empty() || pointer.starts_with('/'));
        let target = pointer.and_then(|pointer| {
            let pointer = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
            pointer_steps(&pointer).try_fold(self.root, |parent, step| match parent.kind() {
                Kind::Array => parent.children().nth(step.parse().ok()?),
                _ => self.member(parent, &step),
            })
        });
        target.ok_or_else(|| {
            self.error(
                at,
                format!("{} is not a JSON pointer to a place in this schema", excerpt(reference)),
            )
        })
    }
}
