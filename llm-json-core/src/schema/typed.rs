//! The schemas of Rust types, compiled once each.

use super::hooks::{self, Parse};
use super::{Schema, Ty, TypeGraph, compile};
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use std::any::TypeId;
use std::cell::RefCell;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

type Generate = fn(&mut SchemaGenerator) -> schemars::Schema;

type Slot = &'static OnceLock<Schema>;

/// The slot of each type, sorted by the type's id.
struct Slots(Vec<(TypeId, Slot)>);

impl Slots {
    fn search(&self, id: TypeId) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| other.cmp(&id))
    }

    fn get(&self, id: TypeId) -> Option<Slot> {
        Some(self.0[self.search(id).ok()?].1)
    }

    fn insert(&mut self, id: TypeId, slot: Slot) {
        if let Err(place) = self.search(id) {
            self.0.insert(place, (id, slot));
        }
    }
}

static SHARED: Mutex<Slots> = Mutex::new(Slots(Vec::new()));

thread_local! {
    /// Each thread takes the lock once for each type.
    static SEEN: RefCell<Slots> = const { RefCell::new(Slots(Vec::new())) };
}

impl Schema {
    pub(crate) fn of<T: JsonSchema + DeserializeOwned + 'static>() -> &'static Self {
        cached(TypeId::of::<T>(), SchemaGenerator::subschema_for::<T>, |value| {
            T::deserialize(value).map(drop)
        })
    }
}

fn cached(id: TypeId, generate: Generate, parse: Parse) -> &'static Schema {
    if let Ok(Some(schema)) = SEEN.try_with(|seen| seen.borrow().get(id)?.get()) {
        return schema;
    }
    let slot = shared_slot(id);
    let schema = slot.get_or_init(|| {
        Schema(Arc::new(TypeGraph { parse: Some(parse), ..build(generate, parse) }))
    });
    let _ = SEEN.try_with(|seen| seen.borrow_mut().insert(id, slot));
    schema
}

fn shared_slot(id: TypeId) -> Slot {
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(slot) = shared.get(id) {
        return slot;
    }
    let slot = Box::leak(Box::default());
    shared.insert(id, slot);
    slot
}

fn build(generate: Generate, parse: Parse) -> TypeGraph {
    let (document, hooks) = hooks::collect(|| {
        let mut generator = SchemaGenerator::default();
        let root = generate(&mut generator);
        serde_json::json!({ "allOf": [root], "$defs": generator.take_definitions(false) })
    });
    match compile::compile(&document.to_string(), Some(&hooks)) {
        // Compiling has asked each derived field about its keys. The root is asked about any map that
        // is still unknown, even inside those fields, since it may read them in its own way.
        Ok(graph) => {
            let of_root = vec![parse];
            graph.with_key_types(&[of_root])
        }
        Err(defect) => {
            TypeGraph { types: vec![Ty::default()], defect: Some(defect), ..TypeGraph::default() }
        }
    }
}
