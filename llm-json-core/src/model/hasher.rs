//! Works out fingerprints.

use super::fingerprint::Fingerprint;
use crate::base::order::Order;
use crate::base::tree::Kind;
use crate::schema::{Form, Notes, ROOT, Schema, Ty, TyId, TypeGraph};
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::fmt;

/// Hashes named values. Each goes in with its length, so `"ab", "c"` is not `"a", "bc"`.
///
/// Logs and caches hold these hashes. A setting that is added later must therefore write nothing
/// while it has its default, and no name here may change.
#[derive(Default)]
pub(crate) struct Hasher(Sha256);

impl Hasher {
    pub(crate) fn add(&mut self, name: &str, value: impl AsRef<[u8]>) -> &mut Self {
        for bytes in [name.as_bytes(), value.as_ref()] {
            self.0.update((bytes.len() as u64).to_le_bytes());
            self.0.update(bytes);
        }
        self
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
        let mut numbers = HashMap::from([(ROOT, 0)]);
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
        let mut keys = Vec::new();
        for object in graph.types.iter().filter_map(Ty::object) {
            let mut names: Vec<&str> = object.fields.iter().map(|field| &*field.name).collect();
            names.sort_unstable();
            for key in object.fields.iter().filter(|field| field.is_key) {
                keys.push(format!("{} of {}", key.name, names.join(",")));
            }
        }
        keys.sort_unstable();
        keys.dedup();
        for key in keys {
            self.add("key", key);
        }
    }

    /// Adds a type's own facts, and gives the types that it holds.
    fn add_type<'a>(&mut self, graph: &'a TypeGraph, id: TyId) -> Vec<(&'a str, TyId)> {
        self.add("type", [graph[id].takes.0]).add_notes(&graph[id].notes);
        match &graph[id].form {
            Form::List(list) => {
                list.prefix.iter().chain([&list.item]).map(|&item| ("[]", item)).collect()
            }
            Form::Object(object) => {
                // A schema that came from a `Value` has its keys in an order that a feature decides.
                let mut fields: Vec<_> = object.fields.iter().collect();
                fields.order_by_key(|&field| &field.name);
                for field in &fields {
                    self.add("field", &field.name).add_notes(&field.notes);
                }
                let fields = fields.into_iter().map(|field| (field.name.as_str(), field.ty));
                fields.chain(object.entry_types().map(|entry| ("{}", entry))).collect()
            }
            Form::Optional { some, .. } => vec![("?", *some)],
            Form::Union(union) => union.branches.iter().map(|&branch| ("|", branch)).collect(),
            // With one more to choose from, "other" may no longer be the answer.
            Form::Choice(choices) => {
                for value in &choices.values {
                    self.add("choice", value);
                }
                Vec::new()
            }
            _ => Vec::new(),
        }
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
