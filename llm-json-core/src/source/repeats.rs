//! Which of a value's places is its own, where it stands in several.

use super::leaves::{IfMissing, Leaf};
use crate::base::order::Order;
use crate::base::path::without_indices;
use crate::read::answer::Kind;
use crate::source::{Evidence, Sought, Span};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The evidence of each leaf, given the places of each distinct value.
///
/// Equal items of a list take their places in turn. Where there are more places than items, as for a
/// quantity of 1, a field of a row prefers those on the line of the row's rarest value.
pub(super) fn share_out<'a>(
    leaves: &'a [Leaf<'_>],
    places: &HashMap<&Sought, Evidence>,
) -> Vec<Evidence> {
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
    let mut rows_on: HashMap<_, usize> = HashMap::new();
    anchors
        .values()
        .for_each(|(_, anchor)| *rows_on.entry((&anchor.source, anchor.line)).or_default() += 1);
    let mut in_row: HashMap<(Option<usize>, &Sought), usize> = HashMap::new();
    let own = |(leaf, turn): (&'a Leaf<'_>, usize)| {
        let (spans, equals) = (spans(leaf), equals(leaf));
        let anchor = leaf.row.and_then(|row| anchors.get(&row)).filter(|_| spans.len() != equals);
        // Rows that share one line, as in a sentence, are not told apart by it.
        let anchor = anchor
            .filter(|(_, anchor)| equals == 1 || rows_on[&(&anchor.source, anchor.line)] == 1);
        let on_its_line = anchor.map_or(&[][..], |(_, anchor)| on_line_of(anchor, spans));
        // In `Pin 2 2.00`, the row's first 2 is its quantity, and its second its price.
        let mut on_its_line = on_its_line.to_vec();
        let earlier = in_row.entry((leaf.row, &leaf.sought)).or_default();
        let first = std::mem::replace(earlier, *earlier + 1) % on_its_line.len().max(1);
        on_its_line.rotate_left(first);
        Evidence::new(match equals {
            1 => {
                let elsewhere = spans.iter().filter(|span| !on_its_line.contains(span));
                on_its_line.iter().chain(elsewhere).cloned().collect()
            }
            _ if on_its_line.is_empty() => {
                spans.get(turn % spans.len().max(1)).into_iter().cloned().collect()
            }
            _ => on_its_line,
        })
    };
    std::iter::zip(leaves, turns.iter().copied()).map(own).collect()
}

/// Leaves out the places where a number is only a part of another value, as the 2 of `Nut M2` is, or the
/// 12 of a date, unless it has no others.
pub(super) fn prefer_numbers_that_stand_alone(
    leaves: &[Leaf<'_>],
    places: &mut HashMap<&Sought, Evidence>,
) {
    let of_kind = |is_text: bool| -> HashSet<&Sought> {
        let is_wanted =
            |leaf: &&Leaf<'_>| (leaf.node.kind == Kind::Text) == is_text && leaf.quote_of.is_none();
        leaves.iter().filter(is_wanted).map(|leaf| &leaf.sought).collect()
    };
    let texts = of_kind(true).into_iter().filter_map(|sought| places.get(sought));
    let mut taken: Vec<Span> = texts.flat_map(Evidence::spans).cloned().collect();
    taken.order_by(|a, b| {
        (&a.source, a.range.start, a.range.end).cmp(&(&b.source, b.range.start, b.range.end))
    });
    let stands_alone = |span: &&Span| {
        let before = taken.partition_point(|one| {
            (&one.source, one.range.start) <= (&span.source, span.range.start)
        });
        !taken[..before].last().is_some_and(|one| {
            one.source == span.source && span.range.end <= one.range.end && one.range != span.range
        })
    };
    for sought in of_kind(false) {
        let Some(evidence) = places.get_mut(sought).filter(|evidence| evidence.spans().len() > 1)
        else {
            continue;
        };
        let alone: Vec<Span> = evidence.spans().iter().filter(stands_alone).cloned().collect();
        if !alone.is_empty() {
            *evidence = Evidence::new(alone);
        }
    }
}

/// The first leaf of each item that equals more earlier ones than the source has room for.
pub(super) fn surplus<'a, 'n>(
    leaves: &'a [Leaf<'n>],
    places: &HashMap<&Sought, Evidence>,
) -> Vec<&'a Leaf<'n>> {
    let mut rows: BTreeMap<(Option<usize>, usize), Vec<&Leaf<'_>>> = BTreeMap::new();
    for (index, leaf) in
        leaves.iter().enumerate().filter(|(_, leaf)| leaf.row.is_some() || leaf.node.is_item)
    {
        rows.entry((leaf.row, if leaf.row.is_some() { 0 } else { index })).or_default().push(leaf);
    }
    let mut counts: HashMap<(String, Vec<&Sought>), usize> = HashMap::new();
    let mut is_surplus = |row: &Vec<&'a Leaf<'n>>| {
        // The same tag under two headings is no repeat, so only the items of one list are counted.
        let (list, rest) = row[0].path.rsplit_once('[').unwrap_or(("", &row[0].path));
        let list = format!("{list}{}", rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        let count =
            counts.entry((list, row.iter().map(|leaf| &leaf.sought).collect())).or_default();
        *count += 1;
        let sought = row.iter().filter(|leaf| leaf.if_missing != IfMissing::Nothing);
        let room = sought
            .filter_map(|leaf| places.get(&leaf.sought))
            .map(|found| found.spans().len())
            .max();
        room.is_some_and(|room| (1..*count).contains(&room))
    };
    rows.into_values().filter(|row| is_surplus(row)).map(|row| row[0]).collect()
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
