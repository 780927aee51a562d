//! Where in the schema the parser is.

use crate::base::options::Mode;
use crate::base::path::{push_index, push_key};
use crate::base::text::same_bytes;
use crate::base::tree::Kind;
use crate::read::shape::{Role, Settings, Slot};
use crate::schema::{Form, Rest, TyId, TypeGraph};
use std::collections::BTreeSet;

/// An open array or object.
pub(super) struct Frame {
    /// What it is being read as; `None` where that is not known.
    pub(super) ty: Option<TyId>,
    kind: Kind,
    pub(super) place: Option<Place>,
    /// How long the path was outside it.
    pub(super) outer_path_len: usize,
    /// How many of its values are complete.
    pub(super) children: usize,
    /// The field that comes next in declared order; above 0 once a field has been seen.
    pub(super) next_field: usize,
    /// The fields that have come, as bits, and any entries that were shown. A repeat has no place.
    fields: u128,
    pub(super) entries: BTreeSet<String>,
    /// Whether all of those values fit as they are.
    pub(super) is_plain: bool,
    /// How many repairs the parser had made before it.
    pub(super) earlier_repairs: usize,
}

/// Where a value stands in its container.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) ty: TyId,
    within: Within,
}

#[derive(Clone, Copy)]
enum Within {
    Item(usize),
    Field { owner: TyId, index: usize },
    Entry,
}

impl Place {
    pub(super) fn is_item(self) -> bool {
        matches!(self.within, Within::Item(_))
    }

    pub(super) fn is_entry(self) -> bool {
        matches!(self.within, Within::Entry)
    }

    #[inline]
    pub(super) fn slot(self, graph: &TypeGraph) -> Slot<'_> {
        let field = match self.within {
            Within::Field { owner, index } => {
                graph[owner].object().map(|owner| &owner.fields[index])
            }
            _ => None,
        };
        Slot { ty: self.ty, in_list: self.is_item(), field }
    }

    #[inline]
    pub(super) fn push_to(self, path: &mut String, graph: &TypeGraph, key: &str) {
        match self.within {
            Within::Item(index) => push_index(path, index),
            _ => push_key(path, self.slot(graph).field.map_or(key, |field| &field.name)),
        }
    }
}

impl Frame {
    /// A container of this kind, where a value of type `wanted` belongs.
    #[inline]
    pub(super) fn new(
        graph: &TypeGraph,
        settings: &Settings,
        wanted: Option<TyId>,
        kind: Kind,
    ) -> Self {
        let encoding = settings.encoding;
        let ty = wanted.map(|id| graph.present(id)).filter(|&id| match &graph[id].form {
            Form::List(_) => {
                kind == Kind::Array || encoding.tuple_objects && graph[id].tuple().is_some()
            }
            Form::Object(map) => {
                kind == Kind::Object || encoding.closed_objects && map.fields.is_empty()
            }
            Form::Union(union) => kind == Kind::Object && union.tag.is_some(),
            _ => false,
        });
        Self {
            ty,
            kind,
            place: None,
            outer_path_len: 0,
            children: 0,
            next_field: 0,
            fields: 0,
            entries: BTreeSet::new(),
            is_plain: true,
            earlier_repairs: 0,
        }
    }

    /// The place of its next value, if that is certain.
    #[inline(always)]
    pub(super) fn place_of(
        &self,
        key: &str,
        graph: &TypeGraph,
        settings: &Settings,
    ) -> Option<Place> {
        let owner = self.ty?;
        let index = self.next_field;
        if self.is_object()
            && self.fields & bit(index) == 0
            && let Some(field) = graph[owner].object().and_then(|object| object.fields.get(index))
            && same_bytes(field.name.as_bytes(), key.as_bytes())
        {
            return Some(Place { ty: field.ty, within: Within::Field { owner, index } });
        }
        self.look_up(owner, key, graph, settings)
    }

    fn look_up(
        &self,
        owner: TyId,
        key: &str,
        graph: &TypeGraph,
        settings: &Settings,
    ) -> Option<Place> {
        match (&graph[owner].form, self.kind) {
            (Form::List(list), kind) => {
                let index = if kind == Kind::Array { self.children } else { key.parse().ok()? };
                Some(Place { ty: list.item_at(index), within: Within::Item(index) })
            }
            (Form::Object(object), Kind::Object) => {
                // Whether a field is lacking shows only at the end.
                let index = match Role::of(key, object, settings.mode != Mode::Strict, |_| false) {
                    Role::Field(index, _) => index,
                    Role::Undeclared(Rest::Keep(ty))
                        if !object.declares(key) && !settings.encoding.closed_objects =>
                    {
                        let choices = object.key.and_then(|key| graph[key].choices());
                        let is_as_written = choices
                            .is_none_or(|choices| choices.values.iter().any(|one| one == key));
                        let is_new = !self.entries.contains(key);
                        return (is_as_written && is_new)
                            .then_some(Place { ty, within: Within::Entry });
                    }
                    _ => return None,
                };
                let place =
                    Place { ty: object.fields[index].ty, within: Within::Field { owner, index } };
                (self.fields & bit(index) == 0).then_some(place)
            }
            _ => None,
        }
    }

    /// The place of the entry `key`, if this is a map that is written as a list of entries.
    pub(super) fn place_of_entry(&self, key: &str, graph: &TypeGraph) -> Option<Place> {
        if self.kind != Kind::Array {
            return None;
        }
        let map = graph[self.ty?].object()?;
        let Rest::Keep(ty) = map.rest_for(key) else { return None };
        Some(Place { ty, within: Within::Entry })
    }

    pub(super) fn is_object(&self) -> bool {
        self.kind == Kind::Object
    }

    #[inline(always)]
    pub(super) fn advance_past(&mut self, place: Option<Place>, is_plain: bool) {
        self.children += 1;
        self.is_plain &= is_plain;
        if let Some(Place { within: Within::Field { index, .. }, .. }) = place {
            self.next_field = index + 1;
            self.fields |= bit(index);
        }
    }
}

#[inline]
fn bit(index: usize) -> u128 {
    if index < u128::BITS as usize { 1 << index } else { 0 }
}
