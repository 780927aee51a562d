//! What to ask for when a server refuses a constraint, and the memory of what it took.

use super::Backend;
use super::failure::Refusal;
use crate::reply::Constraint;
use crate::schema::{ROOT, Schema};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A program that makes a schema for each task must not grow without end.
const MAX_REMEMBERED: usize = 4096;

/// The constraint that worked, for each model and schema whose first choice was refused.
#[derive(Default)]
pub(super) struct Memory(Mutex<HashMap<u64, Constraint>>);

impl Memory {
    pub(super) fn recall(&self, model: &str, schema: &Schema) -> Option<Constraint> {
        if self.entries().is_empty() {
            return None;
        }
        let key = fingerprint(model, schema);
        self.entries().get(&key).copied()
    }

    pub(super) fn remember(&self, model: &str, schema: &Schema, constraint: Constraint) {
        let key = fingerprint(model, schema);
        let mut entries = self.entries();
        if entries.len() >= MAX_REMEMBERED {
            entries.clear();
        }
        entries.insert(key, constraint);
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<u64, Constraint>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn fingerprint(model: &str, schema: &Schema) -> u64 {
    let mut hasher = DefaultHasher::new();
    (model, schema.to_json_schema().to_string()).hash(&mut hasher);
    hasher.finish()
}

impl Backend {
    /// `constraint`, unless it is a JSON mode that this API lacks or that would force an object
    /// where `schema` wants something else.
    pub(super) fn usable(&self, constraint: Constraint, schema: &Schema) -> Constraint {
        let is_object = schema.0[ROOT].object().is_some();
        match constraint {
            Constraint::Json if !self.wire.has_json_mode(is_object) => Constraint::PromptOnly,
            other => other,
        }
    }

    /// What to try after `refused`, if anything.
    pub(super) fn below(
        &self,
        refused: Constraint,
        refusal: Refusal,
        schema: &Schema,
    ) -> Option<Constraint> {
        let stricter = self.provider.stricter_dialect;
        let next = match (refused, refusal) {
            (Constraint::PromptOnly, _) => return None,
            (Constraint::Json, _) => Constraint::PromptOnly,
            (Constraint::Schema(dialect), Refusal::InvalidSchema) => match stricter? {
                other if other != dialect && schema.lower(other).is_ok() => {
                    Constraint::Schema(other)
                }
                _ => Constraint::Json,
            },
            (Constraint::Schema(_) | Constraint::Tool(_), _) => Constraint::Json,
        };
        Some(self.usable(next, schema))
    }
}
