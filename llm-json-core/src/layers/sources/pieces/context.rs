//! Tells the items that a model may have taken from a piece's context, and not from the piece.

use crate::base::table::HashMap;
use crate::read::answer::Node;
use crate::schema::TypeGraph;
use crate::source::{self, Excerpt, Sought, sought};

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
    let is_row_of_cells = !item.children.iter().any(Node::is_container);
    let mut scalars = Vec::new();
    for child in &item.children {
        if is_row_of_cells || !child.is_item && !child.children.iter().any(|inner| inner.is_item) {
            scalars.append(&mut own_scalars(child));
        }
    }
    scalars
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
    let mut all = Vec::new();
    // The part of `all` that each item has.
    let mut parts = Vec::with_capacity(items.len());
    for item in items {
        let start = all.len();
        for scalar in own_scalars(item) {
            if let Some(value) = copied(scalar, graph) {
                all.push(value);
            }
        }
        parts.push(start..all.len());
    }
    let in_context = source::find_all(&excerpt.context, &all);
    let in_piece = source::find_all(std::slice::from_ref(&excerpt.text), &all);

    // The items that have nothing of the piece alone, by what they have of the context. With them are
    // the places of that value which is rarest in the piece.
    let mut groups: HashMap<Vec<&Sought>, (Vec<usize>, Places)> = HashMap::default();
    for (index, part) in parts.iter().enumerate() {
        let mut shared = Vec::new();
        let mut rarest = Places { in_context: 0, in_piece: usize::MAX };
        let mut has_own_value = false;
        for value in part.clone() {
            let (in_context, in_piece) =
                (in_context[value].spans().len(), in_piece[value].spans().len());
            if in_context == 0 {
                has_own_value |= in_piece > 0;
                continue;
            }
            shared.push(&all[value]);
            if in_piece < rarest.in_piece {
                rarest = Places { in_context, in_piece };
            }
        }
        if !has_own_value && !shared.is_empty() {
            let (indices, _) = groups.entry(shared).or_insert((Vec::new(), rarest));
            indices.push(index);
        }
    }
    let mut provenances = vec![Provenance::Piece; items.len()];
    for (shared, (indices, rarest)) in &groups {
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
