//! Tells the items that a model may have taken from a piece's context, and not from the piece.

use crate::read::answer::Node;
use crate::schema::TypeGraph;
use crate::source::{self, Excerpt, Sought, sought};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Provenance {
    Piece,
    /// All that it says is in the context, and not all is in the piece.
    Context,
    /// So is some of what it says. The rest is in neither, or is not copied at all.
    PerhapsContext,
}

/// The scalars that say which item `item` is: all but those of the lists and maps in it.
pub(super) fn own_scalars(item: &Node) -> Vec<&Node> {
    if !item.is_container() {
        return if item.is_null() { Vec::new() } else { vec![item] };
    }
    // The cells of a row.
    if item.children.iter().all(|child| !child.is_container()) {
        return item.children.iter().filter(|child| !child.is_null()).collect();
    }
    let is_own =
        |field: &&Node| !field.is_item && !field.children.iter().any(|child| child.is_item);
    item.children.iter().filter(is_own).flat_map(own_scalars).collect()
}

/// What to seek for `scalar`, unless it is a `bool`, a choice or worked out, whose place no search shows.
pub(super) fn copied(scalar: &Node, graph: &TypeGraph) -> Option<Sought> {
    let ty = &graph[scalar.ty?];
    sought(scalar, graph).filter(|_| !ty.is_choice() && ty.sourced != Some(false))
}

/// How often a value stands in a piece and in its context.
#[derive(Clone, Copy)]
struct Places {
    in_context: usize,
    in_piece: usize,
}

/// Where each of `items` came from, which are one list of the reply about `excerpt`.
pub(super) fn provenances(items: &[Node], excerpt: &Excerpt, graph: &TypeGraph) -> Vec<Provenance> {
    let of_item =
        |item| own_scalars(item).into_iter().filter_map(|scalar| copied(scalar, graph)).collect();
    let values: Vec<Vec<Sought>> = items.iter().map(of_item).collect();
    let all: Vec<Sought> = values.concat();
    let in_context = source::find_all(&excerpt.context, &all);
    let in_piece = source::find_all(std::slice::from_ref(&excerpt.text), &all);
    let mut places: HashMap<&Sought, Places> = HashMap::new();
    for (value, (context, piece)) in all.iter().zip(std::iter::zip(in_context, in_piece)) {
        let (in_context, in_piece) = (context.spans().len(), piece.spans().len());
        places.insert(value, Places { in_context, in_piece });
    }

    // The items that have nothing of the piece alone, by what they have of the context.
    let mut groups: HashMap<Vec<&Sought>, Vec<usize>> = HashMap::new();
    for (index, values) in values.iter().enumerate() {
        let (shared, others): (Vec<&Sought>, Vec<&Sought>) =
            values.iter().partition(|value| places[value].in_context > 0);
        if others.iter().all(|value| places[value].in_piece == 0) {
            groups.entry(shared).or_default().push(index);
        }
    }
    let mut provenances = vec![Provenance::Piece; items.len()];
    for (shared, indices) in groups {
        let Some(rarest) = shared.iter().map(|value| places[value]).min_by_key(|at| at.in_piece)
        else {
            continue;
        };
        // More than the context has room for are rows of the piece, which take a value from their heading.
        let surplus = indices.len().saturating_sub(rarest.in_piece);
        if surplus > rarest.in_context {
            continue;
        }
        for &index in &indices[..surplus] {
            let is_all = own_scalars(&items[index]).len() == shared.len();
            provenances[index] =
                if is_all { Provenance::Context } else { Provenance::PerhapsContext };
        }
    }
    provenances
}
