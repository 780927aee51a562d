//! Numbers that each piece worked out for itself, such as a count of its rows. None of them is the
//! number of the whole.

use super::notes::Notes;
use crate::base::number::to_f64;
use crate::base::table::HashMap;
use crate::read::answer::{Kind, Node};
use crate::schema::{Rule, TypeGraph};

/// What it means that several pieces gave a number for one field.
#[derive(PartialEq, Eq)]
pub(super) enum Numbers {
    /// They are stated in the source, or are judgements on a scale.
    OfWhole,
    /// They are worked out and equal, as a year would be, and as the counts of equal pieces would.
    PerhapsOfPieces,
    OfPieces,
}

pub(super) fn is_zero(value: &Node) -> bool {
    is_number(value) && to_f64(&value.text) == 0.0
}

fn is_number(value: &Node) -> bool {
    matches!(value.kind, Kind::Number | Kind::Decimal)
}

/// For each list that is within no other, the pieces that gave it items, and how many.
#[derive(Default)]
pub(super) struct Lengths(HashMap<Box<str>, Vec<(Option<usize>, usize)>>);

impl Lengths {
    pub(super) fn add(&mut self, answer: &Node) {
        if answer.is_list() && !answer.children.is_empty() {
            let pieces = self.0.entry(answer.key.clone()).or_default();
            pieces.push((answer.origin.piece, answer.children.len()));
        }
        for field in answer.children.iter().filter(|child| !child.is_item) {
            self.add(field);
        }
    }

    /// Whether `numbers` are those of one list, piece by piece, and not all 1.
    fn are(&self, numbers: &[&Node]) -> bool {
        let mut counts = Vec::new();
        for number in numbers {
            let Ok(count) = number.text.parse() else { return false };
            counts.push((number.origin.piece, count));
        }
        counts.iter().any(|&(_, count)| count > 1)
            && self.0.values().any(|lengths| *lengths == counts)
    }
}

/// Judges the `values` that the pieces gave for one field.
pub(super) fn judge(
    values: &[Node],
    lengths: &Lengths,
    notes: &Notes,
    graph: &TypeGraph,
) -> Numbers {
    let numbers = Vec::from_iter(values.iter().filter(|value| is_number(value) && !is_zero(value)));
    let [first, _, ..] = numbers[..] else { return Numbers::OfWhole };
    let Some(ty) = first.ty.map(|ty| &graph[ty]) else { return Numbers::OfWhole };
    let has_scale = ty.rules.iter().any(|rule| matches!(rule, Rule::Max(most) if !most.of_type));
    if ty.sourced == Some(true) || has_scale || ty.is_choice() {
        return Numbers::OfWhole;
    }
    // A count may well stand in its piece by chance.
    let are_counts = !first.is_item && lengths.are(&numbers);
    let are_worked_out =
        ty.sourced == Some(false) || !numbers.iter().any(|number| notes.is_found(number));
    if are_counts || are_worked_out && numbers.iter().any(|number| *number != first) {
        Numbers::OfPieces
    } else if are_worked_out {
        Numbers::PerhapsOfPieces
    } else {
        Numbers::OfWhole
    }
}
