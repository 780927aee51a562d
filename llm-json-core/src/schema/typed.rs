//! The schemas of Rust types, compiled once each.

use super::hooks::{self, Parse};
use super::{ROOT, Schema, Ty, TypeGraph, compile};
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use std::any::TypeId;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

type Generate = fn(&mut SchemaGenerator) -> schemars::Schema;

type Slots = BTreeMap<TypeId, &'static OnceLock<Schema>>;

static SHARED: Mutex<Slots> = Mutex::new(BTreeMap::new());

thread_local! {
    /// Each thread takes the lock once for each type.
    static SEEN: RefCell<Slots> = const { RefCell::new(BTreeMap::new()) };
}

impl Schema {
    pub(crate) fn of<T: JsonSchema + DeserializeOwned + 'static>() -> &'static Self {
        cached(TypeId::of::<T>(), SchemaGenerator::subschema_for::<T>, |value| {
            T::deserialize(value).map(drop)
        })
    }
}

fn cached(id: TypeId, generate: Generate, parse: Parse) -> &'static Schema {
    if let Ok(Some(schema)) =
        SEEN.try_with(|seen| seen.borrow().get(&id).and_then(|slot| slot.get()))
    {
        return schema;
    }
    let slot: &OnceLock<Schema> = {
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        shared.entry(id).or_insert_with(|| Box::leak(Box::default()))
    };
    let schema = slot.get_or_init(|| {
        Schema(Arc::new(TypeGraph { parse: Some(parse), ..build(generate, parse) }))
    });
    let _ = SEEN.try_with(|seen| seen.borrow_mut().insert(id, slot));
    schema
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
            let mut readers = vec![Vec::new(); graph.types.len()];
            readers[ROOT].push(parse);
            graph.with_key_types(&readers)
        }
        Err(defect) => {
            TypeGraph { types: vec![Ty::default()], defect: Some(defect), ..TypeGraph::default() }
        }
    }
}
