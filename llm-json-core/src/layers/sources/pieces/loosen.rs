//! The schema of a piece, which may have only a part of the answer.

use crate::base::table::HashMap;
use crate::base::tree::Kind;
use crate::schema::{Form, ROOT, Rule, Schema, TyId, TypeGraph};

/// `whole` with every field nullable, every list of any length, and no check on anything but a scalar.
/// Its types keep their numbers.
pub(super) fn loosened(whole: &TypeGraph) -> TypeGraph {
    let mut graph = TypeGraph { oracle: None, parse: None, ..whole.clone() };
    let mut are_variants = vec![false; whole.types.len()];
    for ty in &whole.types {
        if let Form::Union(union) = &ty.form {
            for &branch in &union.branches {
                are_variants[branch] = true;
            }
        }
    }
    let mut nullables: HashMap<TyId, TyId> = HashMap::default();
    for (id, ty) in whole.types.iter().enumerate() {
        if !ty.takes(Kind::Array) && !ty.takes(Kind::Object) {
            continue;
        }
        let mut loose = ty.clone();
        loose.checks.clear();
        if ty.tuple().is_none() {
            loose.rules.retain(|rule| !matches!(rule, Rule::MinLen(_) | Rule::MaxLen(_)));
        }
        match &mut loose.form {
            Form::Union(union) => {
                union.select = None;
                union.exclusive = false;
            }
            Form::Object(object) => {
                // A variant is known by its keys and its tag.
                let is_variant = are_variants[id];
                object.required = 0;
                for field in &mut object.fields {
                    let held = &whole[field.ty];
                    let is_tag = is_variant
                        && held.choices().is_some_and(|choices| choices.values.len() == 1);
                    if !is_tag && !held.takes(Kind::Null) && !matches!(held.form, Form::Never) {
                        let nullable = nullables.entry(field.ty);
                        field.ty = *nullable.or_insert_with(|| graph.add_optional(field.ty));
                    }
                    field.required &= is_variant;
                    field.parse = None;
                    object.required += usize::from(field.required);
                }
            }
            _ => {}
        }
        graph.types[id] = loose;
    }
    graph
}

/// The schema that a piece is asked for. A piece may not have the answer at all, but a struct can
/// say so field by field.
pub(super) fn of_piece(loose: &TypeGraph) -> Schema {
    let mut graph = loose.clone();
    let can_be_empty = loose[ROOT].takes(Kind::Null) || loose[ROOT].object().is_some();
    let root = if can_be_empty { ROOT } else { graph.add_optional(ROOT) };
    graph.rooted_at(root).into()
}
