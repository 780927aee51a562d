//! Where in the schema the parser is.

use crate::basics::names::Match;
use crate::basics::path::{push_index, push_key};
use crate::options::Mode;
use crate::schema::{Form, Object, Rest, TyId, TypeGraph};
use crate::shape::{Settings, Slot};
use crate::tree::Kind;

/// An open array or object.
pub(super) struct Frame {
    /// What it is being read as; `None` where that is not known.
    pub(super) ty: Option<TyId>,
    /// Its key, unless it is an item, a declared field or the answer itself.
    pub(super) key: String,
    pub(super) place: Option<Place>,
    /// How many of its values are complete.
    pub(super) children: usize,
    /// The field that comes next in declared order; above 0 once a field has been seen.
    pub(super) next_field: usize,
}

/// Where a value stands in its container.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) ty: TyId,
    seat: Seat,
}

#[derive(Clone, Copy)]
enum Seat {
    Item(usize),
    Field { owner: TyId, index: usize },
    Entry,
}

impl Place {
    pub(super) fn is_item(self) -> bool {
        matches!(self.seat, Seat::Item(_))
    }

    pub(super) fn is_entry(self) -> bool {
        matches!(self.seat, Seat::Entry)
    }

    pub(super) fn slot(self, graph: &TypeGraph) -> Slot<'_> {
        let field = match self.seat {
            Seat::Field { owner, index } => graph[owner].object().map(|owner| &owner.fields[index]),
            _ => None,
        };
        Slot { ty: self.ty, in_list: self.is_item(), field }
    }

    fn push_to(self, path: &mut String, graph: &TypeGraph, key: &str) {
        match self.seat {
            Seat::Item(index) => push_index(path, index),
            _ => push_key(path, self.slot(graph).field.map_or(key, |field| &field.name)),
        }
    }
}

impl Frame {
    /// A container of this kind, where a value of type `wanted` belongs.
    #[inline]
    pub(super) fn new(graph: &TypeGraph, wanted: Option<TyId>, kind: Kind) -> Self {
        let ty = wanted.map(|id| graph.present(id)).filter(|&id| match &graph[id].form {
            Form::List(_) => kind == Kind::Array,
            Form::Object(_) => kind == Kind::Object,
            Form::Union(union) => kind == Kind::Object && union.tag.is_some(),
            _ => false,
        });
        Self { ty, key: String::new(), place: None, children: 0, next_field: 0 }
    }

    /// The place of its next value, if that is certain.
    #[inline]
    pub(super) fn place_of(
        &self,
        key: &str,
        graph: &TypeGraph,
        settings: &Settings,
    ) -> Option<Place> {
        let owner = self.ty?;
        match &graph[owner].form {
            Form::List(list) => {
                Some(Place { ty: list.item_at(self.children), seat: Seat::Item(self.children) })
            }
            Form::Object(object) => match object.fields.get(self.next_field) {
                Some(field) if field.name == key => Some(Place {
                    ty: field.ty,
                    seat: Seat::Field { owner, index: self.next_field },
                }),
                _ => out_of_order(key, owner, object, settings),
            },
            _ => None,
        }
    }

    #[inline]
    pub(super) fn advance_past(&mut self, place: Option<Place>) {
        self.children += 1;
        if let Some(Place { seat: Seat::Field { index, .. }, .. }) = place {
            self.next_field = index + 1;
        }
    }
}

fn out_of_order(key: &str, owner: TyId, object: &Object, settings: &Settings) -> Option<Place> {
    match (object.spellings.find(key), object.rest_for(key)) {
        (Some((index, how)), _)
            if how <= Match::Alias || settings.mode != Mode::Strict && !object.is_map() =>
        {
            Some(Place { ty: object.fields[index].ty, seat: Seat::Field { owner, index } })
        }
        (None, Rest::Keep(ty)) if !settings.encoding.closed_objects => {
            Some(Place { ty, seat: Seat::Entry })
        }
        _ => None,
    }
}

/// The path of the innermost of `frames`, or of the value at `last` within it.
pub(super) fn path(frames: &[Frame], last: Option<(Place, &str)>, graph: &TypeGraph) -> String {
    let steps = frames.iter().filter_map(|frame| Some((frame.place?, frame.key.as_str())));
    let mut path = String::new();
    steps.chain(last).for_each(|(place, key)| place.push_to(&mut path, graph, key));
    path
}
