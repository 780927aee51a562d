//! Tells the items that a model took from a piece's context, and not from the piece.

use crate::read::answer::Node;
use crate::schema::TypeGraph;
use crate::source::{self, Excerpt, Sought, sought};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Provenance {
    Piece,
    /// All that it says is in the context, and not all is in the piece.
    Context,
    /// So is some of what it says, and the rest is in neither.
    PerhapsContext,
}

/// The scalars that say which item `item` is: all but those of the lists and maps in it.
pub(super) fn own_scalars(item: &Node) -> Vec<&Node> {
    if !item.is_container() {
        return if item.is_null() { Vec::new() } else { vec![item] };
    }
    // The cells of a row.
    if item.children.iter().all(|child| !child.is_container()) {
        return item.children.iter().flat_map(own_scalars).collect();
    }
    let is_own =
        |field: &&Node| !field.is_item && !field.children.iter().any(|child| child.is_item);
    item.children.iter().filter(is_own).flat_map(own_scalars).collect()
}

/// Where each of `items` came from, which are one list of the reply about `excerpt`.
pub(super) fn provenances(items: &[Node], excerpt: &Excerpt, graph: &TypeGraph) -> Vec<Provenance> {
    let of_item =
        |item| own_scalars(item).into_iter().filter_map(|scalar| sought(scalar, graph)).collect();
    let values: Vec<Vec<Sought>> =
        if excerpt.context.is_empty() { Vec::new() } else { items.iter().map(of_item).collect() };
    let all: Vec<Sought> = values.concat();
    let in_context = source::find_all(&excerpt.context, &all);
    if !in_context.iter().any(source::Evidence::is_found) {
        return vec![Provenance::Piece; items.len()];
    }
    let in_piece = source::find_all(std::slice::from_ref(&excerpt.text), &all);
    let mut places = std::iter::zip(in_context, in_piece)
        .map(|(context, piece)| (context.is_found(), piece.spans().len()));
    // Of equal items, as many are the piece's own as it has room for. The context comes first.
    let mut unplaced: HashMap<&[Sought], usize> = HashMap::new();
    for values in &values {
        *unplaced.entry(values).or_default() += 1;
    }
    let mut provenances = Vec::with_capacity(values.len());
    for values in &values {
        let places: Vec<(bool, usize)> = places.by_ref().take(values.len()).collect();
        let left = unplaced.entry(values).or_default();
        let equals = *left;
        *left -= 1;
        let needs_context =
            places.iter().any(|&(in_context, in_piece)| in_context && in_piece < equals);
        let needs_piece = places.iter().any(|&(in_context, in_piece)| !in_context && in_piece > 0);
        provenances.push(if !needs_context || needs_piece {
            Provenance::Piece
        } else if places.iter().all(|&(in_context, _)| in_context) {
            Provenance::Context
        } else {
            Provenance::PerhapsContext
        });
    }
    provenances
}
