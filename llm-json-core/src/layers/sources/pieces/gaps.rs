//! The nulls by which a piece says "not here", and what stands for them in the whole.

use crate::base::tree;
use crate::read::answer::{Kind, Node};
use crate::schema::{Form, Object, ROOT, TyId, TypeGraph};

/// A required struct that no piece gave is made of its empty lists, down to this depth.
pub(super) const MAX_MADE_DEPTH: usize = 8;

/// Whether it is a null that stood for "not in this piece". The type may have a default for that.
pub(super) fn is_placeholder(value: &Node, graph: &TypeGraph) -> bool {
    value.is_null() && value.slot.is_some_and(|slot| !graph[slot].takes(tree::Kind::Null))
}

/// `value` as it would be had only one piece given it.
pub(super) fn completed(mut value: Node, graph: &TypeGraph) -> Node {
    let children = std::mem::take(&mut value.children);
    value.children.reserve_exact(children.len());
    for child in children {
        if child.is_item || !is_placeholder(&child, graph) {
            value.children.push(completed(child, graph));
        }
    }
    if let Some(object) = value.ty.and_then(|ty| graph[ty].object()) {
        complete(&mut value.children, object, graph, MAX_MADE_DEPTH);
    }
    value
}

/// Whether `value` is a piece's way to say that it has nothing here, as `{"name": null}` is where a
/// name is required.
pub(super) fn says_nothing(value: &Node, graph: &TypeGraph) -> bool {
    let needs_a_scalar = |object: &Object| {
        let non_scalars = [tree::Kind::Null, tree::Kind::Array, tree::Kind::Object];
        let is_scalar = |id: TyId| !non_scalars.iter().any(|&kind| graph[id].takes(kind));
        object.fields.iter().any(|field| field.required && is_scalar(field.ty))
    };
    let object =
        value.ty.filter(|&ty| ty != ROOT || value.is_item).and_then(|ty| graph[ty].object());
    value.is_null() || value.is_empty() && object.is_some_and(needs_a_scalar)
}

/// Adds each required field that is missing and can be empty.
pub(super) fn complete(members: &mut Vec<Node>, object: &Object, graph: &TypeGraph, depth: usize) {
    if depth == 0 {
        return;
    }
    for field in &object.fields {
        if !field.required || members.iter().any(|member| *member.key == field.name) {
            continue;
        }
        let ty = &graph[field.ty];
        let mut children = Vec::new();
        let kind = match &ty.form {
            _ if ty.takes(tree::Kind::Null) => Kind::Null,
            Form::List(_) if ty.tuple().is_none() => Kind::List,
            Form::Object(inner) => {
                complete(&mut children, inner, graph, depth - 1);
                if children.len() < inner.required {
                    continue;
                }
                Kind::Object
            }
            _ => continue,
        };
        members.push(Node { kind, children, ..Node::default() }.keyed(&field.name));
    }
}
