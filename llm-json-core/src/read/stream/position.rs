//! Where in the schema the parser is.

use crate::base::options::Mode;
use crate::base::path::{fnv1a, push_index, push_key};
use crate::base::table::HashSet;
use crate::base::text::same_bytes;
use crate::base::tree::{Kind, NodeId};
use crate::read::shape::{Role, Settings, Slot};
use crate::schema::{Form, Rest, Step, TyId, TypeGraph};

/// How a complete value fits its place.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// It has a fault or needs a repair, or was not checked.
    #[default]
    Unsure,
    /// Fitting found no fault in it and changed nothing, so what holds it need not fit it again.
    Unchanged,
    /// It passes the whole read's test of values that fit as they are.
    Plain,
}

/// An open array or object.
#[derive(Default)]
pub(super) struct Frame {
    /// What it is being read as; `None` where that is not known.
    pub(super) ty: Option<TyId>,
    pub(super) is_object: bool,
    /// Whether it is known to be an item of a list.
    pub(super) is_item: bool,
    /// The header, if it is a table. That is not among its values.
    pub(super) header: Option<NodeId>,
    /// Whether it is a row of a table, and so is read as an object.
    pub(super) is_row: bool,
    /// How long its path is.
    pub(super) path_len: usize,
    /// How many of its values are complete.
    pub(super) children: usize,
    /// The field that comes next in declared order; above 0 once a field has been seen.
    pub(super) next_field: usize,
    /// The fields that have come, as bits, and the hashed keys of any entries that were shown. A
    /// repeat has no place.
    fields: [u64; 2],
    entries: Option<HashSet<u64>>,
    /// The worst fit among its values.
    pub(super) fit: Fit,
    /// How many repairs the parser had made before it.
    pub(super) earlier_repairs: usize,
}

/// Where a value stands in its container.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) ty: TyId,
    within: Within<'a>,
}

#[derive(Clone, Copy)]
enum Within<'a> {
    Item(usize),
    Field(&'a Step),
    Entry(&'a str),
}

impl<'a> Place<'a> {
    pub(super) fn of_field(step: &'a Step) -> Self {
        Self { ty: step.ty, within: Within::Field(step) }
    }

    pub(super) fn is_item(self) -> bool {
        matches!(self.within, Within::Item(_))
    }

    pub(super) fn is_entry(self) -> bool {
        matches!(self.within, Within::Entry(_))
    }

    #[inline]
    pub(super) fn slot(self, graph: &TypeGraph) -> Slot<'_> {
        let field = match self.within {
            Within::Field(step) => {
                graph[step.owner].object().map(|owner| &owner.fields[step.index])
            }
            _ => None,
        };
        Slot { ty: self.ty, in_list: self.is_item(), field }
    }

    #[inline(always)]
    pub(super) fn push_to(self, path: &mut String) {
        match self.within {
            Within::Item(index) => push_index(path, index),
            Within::Entry(key) => push_key(path, key),
            Within::Field(step) if path.is_empty() => push_key(path, &step.key),
            Within::Field(step) => path.push_str(&step.text),
        }
    }
}

impl Frame {
    /// A container of this kind, where a value of type `wanted` belongs.
    #[inline(always)]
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
        Self { ty, is_object: kind == Kind::Object, fit: Fit::Plain, ..Self::default() }
    }

    /// The place of the field that is declared next, if `key` is its name.
    #[inline(always)]
    pub(super) fn next_declared<'a>(&self, key: &[u8], graph: &'a TypeGraph) -> Option<Place<'a>> {
        let step = graph.steps(self.ty?).get(self.next_field)?;
        let is_next = self.is_object
            && !self.has_field(self.next_field)
            && same_bytes(step.key.as_bytes(), key);
        is_next.then_some(Place::of_field(step))
    }

    /// The place of its next value, if that is certain.
    #[inline(always)]
    pub(super) fn place_of<'a>(
        &self,
        key: &'a str,
        graph: &'a TypeGraph,
        settings: &Settings,
    ) -> Option<Place<'a>> {
        if let Form::List(list) = &graph[self.ty?].form {
            let index = if self.is_object { key.parse().ok()? } else { self.children };
            return Some(Place { ty: list.item_at(index), within: Within::Item(index) });
        }
        self.next_declared(key.as_bytes(), graph).or_else(|| self.look_up(key, graph, settings))
    }

    #[inline(never)]
    fn look_up<'a>(
        &self,
        key: &'a str,
        graph: &'a TypeGraph,
        settings: &Settings,
    ) -> Option<Place<'a>> {
        if !self.is_object {
            return None;
        }
        let owner = self.ty?;
        let object = graph[owner].object()?;
        // Whether a field is lacking shows only at the end.
        match Role::of(key, object, settings.mode != Mode::Strict, |_| false) {
            Role::Field(index, _) if !self.has_field(index) => {
                Some(Place::of_field(&graph.steps(owner)[index]))
            }
            Role::Undeclared(Rest::Keep(ty))
                if !object.declares(key) && !settings.encoding.closed_objects =>
            {
                let choices = object.key.and_then(|key| graph[key].choices());
                let is_as_written =
                    choices.is_none_or(|choices| choices.values.iter().any(|one| one == key));
                let digest = fnv1a(key.as_bytes());
                let is_new = self.entries.as_ref().is_none_or(|shown| !shown.contains(&digest));
                (is_as_written && is_new).then_some(Place { ty, within: Within::Entry(key) })
            }
            _ => None,
        }
    }

    /// The place of the entry `key`, if this is a map that is written as a list of entries.
    pub(super) fn place_of_entry<'a>(&self, key: &'a str, graph: &TypeGraph) -> Option<Place<'a>> {
        if self.is_object {
            return None;
        }
        let map = graph[self.ty?].object()?;
        let Rest::Keep(ty) = map.rest_for(key) else { return None };
        Some(Place { ty, within: Within::Entry(key) })
    }

    #[inline(always)]
    fn has_field(&self, index: usize) -> bool {
        self.fields.get(index / 64).is_some_and(|bits| bits >> (index % 64) & 1 == 1)
    }

    #[inline(always)]
    pub(super) fn advance_past(&mut self, place: Option<Place<'_>>, fit: Fit, is_shown: bool) {
        self.children += 1;
        self.fit = self.fit.min(fit);
        match place.map(|place| place.within) {
            Some(Within::Field(&Step { index, .. })) => {
                self.next_field = index + 1;
                if let Some(bits) = self.fields.get_mut(index / 64) {
                    *bits |= 1 << (index % 64);
                }
            }
            Some(Within::Entry(key)) if is_shown => {
                self.entries.get_or_insert_default().insert(fnv1a(key.as_bytes()));
            }
            _ => {}
        }
    }
}
