//! How a dialect writes what its provider cannot express. Lowering a schema and reading the reply
//! back both follow this one table.

use super::{Field, Form, ROOT, TypeGraph};
use crate::reply::Dialect;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Encoding {
    /// The root must be an object, and every object lists all its keys. Any other root goes under
    /// [`Self::VALUE`], a map becomes a list of entries, and a free-form value becomes JSON text.
    pub(crate) closed_objects: bool,
    /// A tuple is an object with the keys `"0"`, `"1"` and so on.
    pub(crate) tuple_objects: bool,
    /// Null stands for an optional field that is absent.
    pub(crate) null_is_absent: bool,
    /// A recursive list or option is left out when it is empty.
    pub(crate) absent_is_empty: bool,
}

impl Encoding {
    pub(crate) const KEY: &str = "key";
    pub(crate) const VALUE: &str = "value";
    /// Where an object that has both fields and a map keeps the map's entries.
    pub(crate) const ENTRIES: &str = "additional_entries";

    pub(crate) fn of(dialect: Option<Dialect>) -> Self {
        let plain = Self::default();
        match dialect {
            None => plain,
            Some(Dialect::OpenAi | Dialect::Anthropic) => {
                Self { closed_objects: true, tuple_objects: true, null_is_absent: true, ..plain }
            }
            Some(Dialect::Gemini) => Self { absent_is_empty: true, ..plain },
            Some(Dialect::LlamaCpp) => Self { tuple_objects: true, ..plain },
        }
    }

    pub(crate) fn wraps_root(self, graph: &TypeGraph) -> bool {
        self.closed_objects
            && graph[ROOT].object().is_none_or(|root| root.is_map() && root.fields.is_empty())
    }

    /// Whether a required field may be left out to mean an empty list or null.
    pub(crate) fn may_omit(self, graph: &TypeGraph, field: &Field) -> bool {
        let ty = &graph[field.ty];
        let can_be_empty = match ty.form {
            Form::List(_) => ty.min_len() == 0,
            Form::Optional { .. } => true,
            _ => false,
        };
        self.absent_is_empty && ty.unbounded && can_be_empty
    }
}
