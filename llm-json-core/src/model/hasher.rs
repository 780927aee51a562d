//! Works out fingerprints.

use super::fingerprint::Fingerprint;
use crate::base::order::Order;
use crate::base::table::HashMap;
use crate::base::tree::Kind;
use crate::schema::{Field, Form, Notes, ROOT, Schema, Ty, TyId, TypeGraph};
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;
use std::fmt;

/// Hashes named values. Each goes in with its length, so `"ab", "c"` is not `"a", "bc"`.
///
/// Logs and caches hold these hashes. A setting that is added later must therefore write nothing
/// while it has its default, and no name here may change.
#[derive(Default)]
pub(crate) struct Hasher(Sha256);

impl Hasher {
    pub(crate) fn add(&mut self, name: &str, value: impl AsRef<[u8]>) -> &mut Self {
        self.add_bytes(name.as_bytes());
        self.add_bytes(value.as_ref());
        self
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        self.0.update((bytes.len() as u64).to_le_bytes());
        self.0.update(bytes);
    }

    /// Adds `value` as it prints, if there is one.
    pub(crate) fn add_some(&mut self, name: &str, value: Option<impl fmt::Display>) -> &mut Self {
        match value {
            Some(value) => self.add(name, value.to_string()),
            None => self,
        }
    }

    /// Adds what a schema asks for: its keys, JSON types and descriptions. Its rules are left out,
    /// since they run again on any answer, and so are the names of its types.
    pub(crate) fn add_shape(&mut self, graph: &TypeGraph) -> &mut Self {
        let mut order = vec![ROOT];
        let mut numbers = HashMap::default();
        numbers.insert(ROOT, 0);
        let mut next = 0;
        while let Some(&id) = order.get(next) {
            for (name, held) in self.add_type(graph, id) {
                // A scalar goes in each time, since a rule may be all that keeps it from being shared.
                let is_scalar = !graph[held].takes(Kind::Array) && !graph[held].takes(Kind::Object);
                let number = if is_scalar {
                    order.len()
                } else {
                    *numbers.entry(held).or_insert(order.len())
                };
                if number == order.len() {
                    order.push(held);
                }
                self.add(name, number.to_string());
            }
            next += 1;
        }
        self
    }

    /// Adds the fields by which the items of different pieces are merged, if there are any.
    pub(crate) fn add_keys(&mut self, graph: &TypeGraph) {
        let mut keys = BTreeSet::new();
        for ty in &graph.types {
            let names: Vec<&str> = fields_by_name(ty).iter().map(|field| &*field.name).collect();
            for field in ty.fields() {
                if field.is_key {
                    keys.insert(format!("{} of {}", field.name, names.join(",")));
                }
            }
        }
        for key in &keys {
            self.add("key", key);
        }
    }

    /// Adds a type's own facts, and gives the types that it holds.
    fn add_type<'a>(&mut self, graph: &'a TypeGraph, id: TyId) -> Vec<(&'a str, TyId)> {
        self.add("type", [graph[id].takes.0]).add_notes(&graph[id].notes);
        let mut held = Vec::new();
        match &graph[id].form {
            Form::List(list) => {
                for &item in &list.prefix {
                    held.push(("[]", item));
                }
                held.push(("[]", list.item));
            }
            Form::Object(object) => {
                for field in fields_by_name(&graph[id]) {
                    self.add("field", &field.name).add_notes(&field.notes);
                    held.push((field.name.as_str(), field.ty));
                }
                for entry in object.entry_types() {
                    held.push(("{}", entry));
                }
            }
            Form::Optional { some, .. } => held.push(("?", *some)),
            Form::Union(union) => {
                for &branch in &union.branches {
                    held.push(("|", branch));
                }
            }
            // With one more to choose from, "other" may no longer be the answer.
            Form::Choice(choices) => {
                for value in &choices.values {
                    self.add("choice", value);
                }
            }
            _ => {}
        }
        held
    }

    fn add_notes(&mut self, notes: &Notes) {
        self.add_some("description", notes.description.as_ref());
        for example in &notes.examples {
            self.add("example", example);
        }
    }

    pub(crate) fn finish(self) -> Fingerprint {
        Fingerprint(self.0.finalize().into())
    }
}

/// A schema that came from a `Value` has its keys in an order that a feature decides.
fn fields_by_name(ty: &Ty) -> Vec<&Field> {
    let mut fields: Vec<&Field> = ty.fields().iter().collect();
    fields.order_by(|a, b| a.name.cmp(&b.name));
    fields
}

impl Schema {
    /// Names it, with its rules and descriptions.
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        Fingerprint(*self.0.memo.fingerprint.get_or_init(|| {
            let mut hasher = Hasher::default();
            hasher.add("schema", self.json_text());
            hasher.finish().0
        }))
    }
}
