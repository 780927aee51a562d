//! What the client has learnt by stepping down.

use crate::model::conversation::Request;
use crate::provider::wire::{Api, Plan};
use crate::schema::dialect::ToolFormat;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A program that makes a schema for each task must not grow without end.
const MAX_REMEMBERED: usize = 4096;

/// The plan that worked, for each model and schema or set of tools whose first was refused.
#[derive(Default)]
pub(super) struct Memory(Mutex<HashMap<u64, Plan>>);

impl Memory {
    pub(super) fn recall(&self, api: &Api, request: &Request) -> Option<Plan> {
        if self.entries().is_empty() {
            return None;
        }
        let key = key(api, request);
        self.entries().get(&key).copied()
    }

    /// That one conversation's state was refused says nothing of the next.
    pub(super) fn remember(&self, api: &Api, request: &Request, plan: Plan) {
        let key = key(api, request);
        let mut entries = self.entries();
        if entries.len() >= MAX_REMEMBERED {
            entries.clear();
        }
        entries.insert(key, Plan { replays: true, ..plan });
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<u64, Plan>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn key(api: &Api, request: &Request) -> u64 {
    let asked = match request.tools() {
        Some(tools) => tools.definitions(ToolFormat::Mcp),
        None => request.schema().to_json_schema(),
    };
    let mut hasher = DefaultHasher::new();
    (api.model(request), api.form(request), asked.to_string()).hash(&mut hasher);
    // A model that refuses one temperature may take another.
    request.temperature().map(f64::to_bits).hash(&mut hasher);
    hasher.finish()
}
