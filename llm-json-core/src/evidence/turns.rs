//! Which of a value's places is its own, where it stands in several.

use super::leaves::Leaf;
use crate::basics::path::without_indices;
use crate::source::{Evidence, Sought, Span};
use std::collections::HashMap;

/// The evidence of each leaf, given the places of each distinct value.
///
/// Equal items of a list take their places in turn. Where there are more places than items, as for a
/// quantity of 1, a field of a row prefers those on the line of the row's rarest value.
pub(super) fn share_out(leaves: &[Leaf<'_>], places: &HashMap<&Sought, Evidence>) -> Vec<Evidence> {
    let spans = |leaf: &Leaf<'_>| places.get(&leaf.sought).map_or(&[][..], Evidence::spans);
    let mut counts: HashMap<(String, &Sought), usize> = HashMap::new();
    let turn = |leaf| {
        let leaf: &Leaf<'_> = leaf;
        let count = counts.entry((without_indices(&leaf.path), &leaf.sought)).or_default();
        std::mem::replace(count, *count + 1)
    };
    let turns: Vec<usize> = leaves.iter().map(turn).collect();
    let equals = |leaf: &Leaf<'_>| counts[&(without_indices(&leaf.path), &leaf.sought)];

    let mut anchors: HashMap<usize, (usize, &Span)> = HashMap::new();
    for (leaf, &turn) in std::iter::zip(leaves, &turns) {
        let (Some(row), spans) = (leaf.row, spans(leaf)) else { continue };
        if spans.len() == equals(leaf)
            && anchors.get(&row).is_none_or(|(rarest, _)| spans.len() < *rarest)
        {
            anchors.insert(row, (spans.len(), &spans[turn]));
        }
    }
    let own = |(leaf, turn): (&Leaf<'_>, usize)| {
        let (spans, equals) = (spans(leaf), equals(leaf));
        let anchor = leaf.row.and_then(|row| anchors.get(&row)).filter(|_| spans.len() != equals);
        let on_its_line = anchor.map_or(&[][..], |(_, anchor)| on_line_of(anchor, spans));
        Evidence::new(match (on_its_line, equals) {
            ([], 1) => spans.to_vec(),
            (_, 1) => on_its_line
                .iter()
                .chain(spans.iter().filter(|span| !on_its_line.contains(span)))
                .cloned()
                .collect(),
            ([only], _) => vec![only.clone()],
            ([], _) => spans.get(turn % spans.len().max(1)).into_iter().cloned().collect(),
            (several, _) => several.get(turn % several.len()).into_iter().cloned().collect(),
        })
    };
    std::iter::zip(leaves, turns.iter().copied()).map(own).collect()
}

/// `spans` are in the order of their sources, and then of the text.
fn on_line_of<'a>(anchor: &Span, spans: &'a [Span]) -> &'a [Span] {
    let mut sources = spans.chunk_by(|a, b| a.source == b.source);
    let is_of_one_source =
        spans.first().zip(spans.last()).is_some_and(|(a, b)| a.source == b.source);
    let own = if is_of_one_source {
        Some(spans)
    } else {
        sources.find(|spans| spans[0].source == anchor.source)
    };
    let own = own.filter(|spans| spans[0].source == anchor.source).unwrap_or_default();
    &own[own.partition_point(|span| span.line < anchor.line)
        ..own.partition_point(|span| span.line <= anchor.line)]
}
