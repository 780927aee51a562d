//! Values that fit as they are, which takes no copy and no record to tell.

use super::swallowed::swallower;
use crate::basics::names::Match;
use crate::basics::text::same_bytes;
use crate::rules;
use crate::schema::{Form, Object, TyId, TypeGraph};
use crate::tree::{Cursor, Kind};

/// Whether `value` keeps every rule of `id` and needs no repair or conversion. `false` proves
/// nothing: only fitting can judge a union, a custom check or keys that are out of order.
#[inline(always)]
pub(crate) fn fits_as_is(graph: &TypeGraph, id: TyId, value: Cursor<'_>) -> bool {
    fits::<true>(graph, id, value)
}

/// The same, for a container whose children are known to fit as they are.
pub(crate) fn fits_round_its_children(graph: &TypeGraph, id: TyId, value: Cursor<'_>) -> bool {
    fits::<false>(graph, id, value)
}

#[inline(always)]
fn fits<const DEEP: bool>(graph: &TypeGraph, id: TyId, value: Cursor<'_>) -> bool {
    let ty = &graph[id];
    let has_form = match (&ty.form, value.kind()) {
        _ if !ty.checks.is_empty() => false,
        (Form::String, Kind::String)
        | (Form::Bool, Kind::True | Kind::False)
        | (Form::Null, Kind::Null) => true,
        (Form::Integer | Form::Number, Kind::Integer) | (Form::Number, Kind::Float)
            if rules::is_well_inside(ty, value.bytes()) =>
        {
            return true;
        }
        (Form::Integer, Kind::Integer) => graph.typed || rules::fits_64_bits(value.text()),
        (Form::Number, Kind::Integer | Kind::Float) => rules::is_in_float_range(value.text()),
        (Form::Choice(choices), Kind::String) => {
            choices.values.iter().take(8).any(|one| same_bytes(one.as_bytes(), value.bytes()))
                || matches!(choices.find(value.text()), Some((_, Match::Exact)))
        }
        (form, _) => holds_as_is::<DEEP>(graph, form, value),
    };
    has_form && (ty.rules.is_empty() || rules::all_hold(ty, value))
}

#[inline(never)]
fn holds_as_is<const DEEP: bool>(graph: &TypeGraph, form: &Form, value: Cursor<'_>) -> bool {
    match (form, value.kind()) {
        (&Form::Optional { some, none }, kind) => {
            // Python's `None` may be the choice "none".
            kind != Kind::Bare
                && value.text() != "None"
                && fits::<DEEP>(graph, if kind == Kind::Null { none } else { some }, value)
        }
        (Form::List(list), Kind::Array) => {
            !DEEP
                || value
                    .children()
                    .enumerate()
                    .all(|(index, item)| fits_as_is(graph, list.item_at(index), item))
        }
        (Form::Object(object), Kind::Object) => {
            in_declared_order(object, value, |index, member| {
                !DEEP || fits_as_is(graph, object.fields[index].ty, member)
            }) && (value.children().len() == object.fields.len()
                || swallower(object, value).is_none())
        }
        _ => false,
    }
}

/// Whether the keys of `value` are exactly those of fields, in their order and with no required
/// one missing, and each member passes `test`. No key then needs looking up.
#[inline(always)]
pub(super) fn in_declared_order<'t>(
    object: &Object,
    value: Cursor<'t>,
    mut test: impl FnMut(usize, Cursor<'t>) -> bool,
) -> bool {
    if object.fields.len() > MAX_ORDERED_FIELDS {
        return false;
    }
    let mut members = value.children();
    let mut member = members.next();
    for (index, field) in object.fields.iter().enumerate() {
        match member.filter(|member| member.has_key(&field.name)) {
            Some(given) if test(index, given) => member = members.next(),
            None if !field.required => {}
            _ => return false,
        }
    }
    member.is_none()
}

/// Which fields are present is kept as the bits of a `u64`.
const MAX_ORDERED_FIELDS: usize = u64::BITS as usize;
