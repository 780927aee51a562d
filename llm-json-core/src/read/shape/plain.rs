//! Values that fit as they are, which takes no copy and no record to tell.

use super::list::may_split_numbers;
use super::suspects;
use super::swallowed::swallower;
use crate::base::names::Match;
use crate::base::text::same_bytes;
use crate::base::tree::{Cursor, Kind, NodeId, Tree};
use crate::read::rules;
use crate::schema::{Choices, Field, Form, Object, Ty, TyId, TypeGraph};

/// Whether `value` keeps every rule of `id` and needs no repair or conversion. `false` proves
/// nothing: only fitting can judge a union, a custom check or keys that are out of order.
#[inline(always)]
pub(crate) fn fits_as_is(graph: &TypeGraph, id: TyId, value: Cursor<'_>) -> bool {
    fits::<true, false>(graph, id, value)
}

/// The same, and nothing in it may be suspect.
#[inline(always)]
pub(crate) fn fits_beyond_suspicion(graph: &TypeGraph, id: TyId, value: Cursor<'_>) -> bool {
    fits::<true, true>(graph, id, value)
}

/// The same, for a container whose children are known to fit as they are.
pub(crate) fn fits_round_its_children(graph: &TypeGraph, id: TyId, value: Cursor<'_>) -> bool {
    fits::<false, true>(graph, id, value)
}

/// The usual values are told here, in the loop over their container, with no call.
#[inline(always)]
fn fits<const DEEP: bool, const WARY: bool>(
    graph: &TypeGraph,
    id: TyId,
    value: Cursor<'_>,
) -> bool {
    let ty = &graph[id];
    let is_usual = match value.kind() {
        Kind::String => match &ty.form {
            Form::String if WARY && suspects::has_sign(value) => return false,
            Form::String => rules::is_well_sized(ty, value.bytes()),
            Form::Choice(choices) => ty.rules.is_empty() && is_among_first(choices, value.bytes()),
            _ => false,
        },
        Kind::Integer => {
            matches!(ty.form, Form::Integer | Form::Number)
                && rules::is_well_inside(ty, value.bytes())
        }
        Kind::Float => matches!(ty.form, Form::Number) && rules::is_well_inside(ty, value.bytes()),
        Kind::True | Kind::False => matches!(ty.form, Form::Bool) && ty.rules.is_empty(),
        _ => false,
    };
    ty.checks.is_empty()
        && (is_usual || holds_as_is::<DEEP, WARY>(graph, ty, value.tree, value.reply, value.id))
}

#[inline(always)]
fn is_among_first(choices: &Choices, text: &[u8]) -> bool {
    for choice in choices.values.iter().take(8) {
        if same_bytes(choice.as_bytes(), text) {
            return true;
        }
    }
    false
}

/// It takes a cursor's parts, which tells the compiler that the tree does not change meanwhile.
#[inline(never)]
fn holds_as_is<const DEEP: bool, const WARY: bool>(
    graph: &TypeGraph,
    ty: &Ty,
    tree: &Tree,
    reply: &str,
    node: NodeId,
) -> bool {
    let value = tree.at(reply, node);
    let has_form = match (&ty.form, value.kind()) {
        (Form::Object(object), Kind::Object) => {
            in_declared_order(
                object,
                value,
                #[inline(always)]
                |_, field, member| {
                    (!DEEP || fits::<true, WARY>(graph, field.ty, member))
                        && !(WARY && suspects::echoes(member, field))
                },
            ) && (!WARY
                || value.children().len() == object.fields.len()
                || swallower(object, value).is_none())
        }
        (Form::List(list), Kind::Array) => {
            if DEEP {
                for (index, item) in value.children().enumerate() {
                    if !fits::<true, WARY>(graph, list.item_at(index), item) {
                        return false;
                    }
                }
            }
            !may_split_numbers(value) && (!WARY || suspects::of_list(graph, list, value).is_none())
        }
        (&Form::Optional { some, none }, kind) => {
            // Python's `None` may be the choice "none".
            kind != Kind::Bare
                && value.text() != "None"
                && fits::<DEEP, WARY>(graph, if kind == Kind::Null { none } else { some }, value)
        }
        (Form::String, Kind::String)
        | (Form::Bool, Kind::True | Kind::False)
        | (Form::Null, Kind::Null) => true,
        (Form::Integer, Kind::Integer) => graph.typed || rules::fits_64_bits(value.text()),
        (Form::Number, Kind::Integer | Kind::Float) => rules::is_in_float_range(value.text()),
        (Form::Choice(choices), Kind::String) => {
            matches!(choices.find(value.text()), Some((_, Match::Exact)))
        }
        _ => false,
    };
    has_form && (ty.rules.is_empty() || rules::all_hold(ty, value))
}

/// Whether the keys of `value` are exactly those of fields, in their order and with no required
/// one missing, and each member passes `test`. No key then needs looking up.
#[inline(always)]
pub(super) fn in_declared_order<'t>(
    object: &Object,
    value: Cursor<'t>,
    mut test: impl FnMut(usize, &Field, Cursor<'t>) -> bool,
) -> bool {
    if object.fields.len() > MAX_ORDERED_FIELDS {
        return false;
    }
    let mut fields = object.fields.iter().enumerate();
    for member in value.children() {
        let (index, field) = loop {
            match fields.next() {
                Some((index, field)) if member.has_key(&field.name) => break (index, field),
                Some((_, field)) if !field.required => {}
                _ => return false,
            }
        };
        if !test(index, field, member) {
            return false;
        }
    }
    fields.all(|(_, field)| !field.required)
}

/// Which fields are present is kept as the bits of a `u64`.
const MAX_ORDERED_FIELDS: usize = u64::BITS as usize;
