//! What an [`Encoding`] means for a given schema.

use super::graph::{Field, Form, ROOT, TypeGraph};
use crate::base::reply::Dialect;
use crate::schema::facts::{Encoding, Optionals};

impl TypeGraph {
    /// Whether `dialect` would make a model write null for an optional field that passes `test`.
    pub(crate) fn forces_null(&self, dialect: Dialect, test: impl Fn(&Field) -> bool) -> bool {
        let is_forced = |field: &Field| !field.required && test(field);
        dialect.facts().optionals == Optionals::AsNullable
            && self.has_type(|ty| ty.fields().iter().any(is_forced))
    }
}

impl Encoding {
    pub(crate) fn wraps_root(self, graph: &TypeGraph) -> bool {
        self.object_root
            && graph[ROOT].object().is_none_or(|root| root.is_map() && root.fields.is_empty())
    }

    pub(crate) fn may_wrap_root(self, graph: &TypeGraph) -> bool {
        self.is_explained || self.wraps_root(graph)
    }

    /// Whether a required field may be left out to mean an empty list or null.
    pub(crate) fn may_omit(self, graph: &TypeGraph, field: &Field) -> bool {
        let ty = &graph[field.ty];
        let can_be_empty = || match ty.form {
            Form::List(_) => ty.min_len() == 0,
            Form::Optional { .. } => true,
            _ => false,
        };
        self.absent_is_empty && ty.unbounded && can_be_empty()
    }
}
