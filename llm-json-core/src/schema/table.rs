//! Which lists are written as tables: a header row of keys, and a row of cells for each item.

use super::graph::{Form, Object, Ty, TyId, TypeGraph};
use crate::base::text::quoted;
use crate::base::tree::Kind;

/// What a model is told of each table.
pub(crate) const TABLE_IN_WORDS: &str =
    "an array of arrays: first the column names, then one row for each item";

impl TypeGraph {
    /// This graph, with each list of flat structs as a table, or with none.
    pub(crate) fn with_tables(mut self, on: bool) -> Self {
        // The outline of a lenient schema may lack some of an item's keys.
        let on = on && self.oracle.is_none();
        for id in 0..self.types.len() {
            self.types[id].is_row = on && self.is_flat(&self[id]);
        }
        for union in self.reachable() {
            for id in self.mistakable_within(union) {
                self.types[id].is_row = false;
            }
        }
        self.indexed()
    }

    /// The type of the items of `ty` and its fields, if `ty` is a table.
    #[inline]
    pub(crate) fn row_of(&self, ty: &Ty) -> Option<(TyId, &Object)> {
        let Form::List(list) = &ty.form else { return None };
        let row = &self[list.item];
        if !row.is_row || !list.prefix.is_empty() || ty.is_choice() {
            return None;
        }
        Some((list.item, row.object()?))
    }

    /// The header over items of the type `row`, as JSON.
    pub(crate) fn header(&self, row: &Object) -> String {
        let names: Vec<_> = self.possible_fields(row).map(|field| quoted(&field.name)).collect();
        format!("[{}]", names.join(","))
    }

    /// Whether `ty` is a struct whose values can each be a cell. The parser knows a verbatim string by
    /// its key, and a cell has none. A cell cannot be left out either, so null must mean the same.
    fn is_flat(&self, ty: &Ty) -> bool {
        let Some(object) = ty.object() else { return false };
        let is_scalar = |id: TyId| !self[id].takes(Kind::Array) && !self[id].takes(Kind::Object);
        ty.rules.is_empty()
            && !object.is_map()
            && self.possible_fields(object).next().is_some()
            && object.fields.iter().all(|field| is_scalar(field.ty))
            && !object.fields.iter().any(|field| field.verbatim || field.null_differs)
    }

    /// The types in `id`, if it is a union in which a table could be taken for a plain list of lists.
    fn mistakable_within(&self, id: TyId) -> Vec<TyId> {
        if !matches!(&self[id].form, Form::Union(union) if union.tag.is_none()) {
            return Vec::new();
        }
        let takes_rows = |&id: &TyId| match &self[id].form {
            Form::List(list) => self[list.item_at(0)].takes(Kind::Array),
            form => matches!(form, Form::Any),
        };
        let within = self.reachable_from(id);
        if within.iter().any(takes_rows) { within } else { Vec::new() }
    }
}
