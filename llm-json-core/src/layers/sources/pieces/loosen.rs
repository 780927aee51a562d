//! The schema of a piece, which may have only a part of the answer.

use crate::base::tree::Kind;
use crate::schema::{Form, ROOT, Rule, Schema, TyId, TypeGraph};
use std::collections::{HashMap, HashSet};

/// `whole` with every field nullable, every list of any length, and no check on anything but a scalar.
/// Its types keep their numbers.
pub(super) fn loosened(whole: &TypeGraph) -> TypeGraph {
    let mut graph = TypeGraph { oracle: None, parse: None, ..whole.clone() };
    let unions = whole
        .types
        .iter()
        .filter_map(|ty| if let Form::Union(union) = &ty.form { Some(union) } else { None });
    let variants: HashSet<TyId> = unions.flat_map(|union| union.branches.iter().copied()).collect();
    let mut nullables: HashMap<TyId, TyId> = HashMap::new();
    for (id, ty) in whole.types.iter().enumerate().filter(|(_, ty)| is_container(ty)) {
        let mut loose = ty.clone();
        loose.checks.clear();
        if ty.tuple().is_none() {
            loose.rules.retain(|rule| !matches!(rule, Rule::MinLen(_) | Rule::MaxLen(_)));
        }
        match &mut loose.form {
            Form::Union(union) => (union.select, union.exclusive) = (None, false),
            Form::Object(object) => {
                // A variant is known by its keys and its tag.
                let is_variant = variants.contains(&id);
                for field in &mut object.fields {
                    let held = &whole[field.ty];
                    let is_tag = is_variant
                        && held.choices().is_some_and(|choices| choices.values.len() == 1);
                    if !is_tag && !held.takes(Kind::Null) && !matches!(held.form, Form::Never) {
                        field.ty = *nullables
                            .entry(field.ty)
                            .or_insert_with(|| graph.add_optional(field.ty));
                    }
                    (field.required, field.parse) = (field.required && is_variant, None);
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
    let (mut graph, root) = (loose.clone(), &loose[ROOT]);
    let can_be_empty = root.takes(Kind::Null) || root.object().is_some();
    let root = if can_be_empty { ROOT } else { graph.add_optional(ROOT) };
    graph.rooted_at(root).into()
}
