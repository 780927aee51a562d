//! The schema of a piece, which may have only a part of the answer.

use crate::base::tree::Kind;
use crate::schema::{Form, ROOT, Rule, Schema, TyId, TypeGraph};
use std::collections::{HashMap, HashSet};

/// `whole` with every field nullable, every list of any length, and no check on anything but a scalar.
/// Its types keep their numbers.
pub(super) fn loosened(whole: &TypeGraph) -> TypeGraph {
    let mut graph = TypeGraph { oracle: None, parse: None, ..whole.clone() };
    let mut variants: HashSet<TyId> = HashSet::new();
    for ty in &whole.types {
        if let Form::Union(union) = &ty.form {
            variants.extend(&union.branches);
        }
    }
    let mut nullables: HashMap<TyId, TyId> = HashMap::new();
    for (id, ty) in whole.types.iter().enumerate().filter(|(_, ty)| is_container(ty)) {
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
                let is_variant = variants.contains(&id);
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
                }
                object.required = object.fields.iter().filter(|field| field.required).count();
            }
            _ => {}
        }
        graph.types[id] = loose;
    }
    graph
}

fn is_container(ty: &crate::schema::Ty) -> bool {
    ty.takes(Kind::Array) || ty.takes(Kind::Object)
}

/// The schema that a piece is asked for. A piece may not have the answer at all, but a struct can
/// say so field by field.
pub(super) fn of_piece(loose: &TypeGraph) -> Schema {
    let mut graph = loose.clone();
    let can_be_empty = loose[ROOT].takes(Kind::Null) || loose[ROOT].object().is_some();
    let root = if can_be_empty { ROOT } else { graph.add_optional(ROOT) };
    graph.rooted_at(root).into()
}
