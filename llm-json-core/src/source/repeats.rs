//! Which of a value's places is its own, where it stands in several.

use super::leaves::{IfMissing, Leaf};
use crate::base::order::Order;
use crate::base::path::without_indices;
use crate::base::table::{HashMap, HashSet};
use crate::read::answer::Kind;
use crate::source::{Evidence, Sought, Span};
use std::collections::BTreeMap;

/// The evidence of each leaf, given the places of each distinct value.
///
/// Equal items of a list take their places in turn. Where there are more places than items, as for a
/// quantity of 1, a field of a row prefers those on the line of the row's rarest value.
pub(super) fn share_out(leaves: &[Leaf<'_>], places: &HashMap<&Sought, Evidence>) -> Vec<Evidence> {
    let spans = |leaf: &Leaf<'_>| places.get(&leaf.sought).map_or(&[][..], Evidence::spans);
    let mut fields: HashMap<(String, &Sought), usize> = HashMap::default();
    let mut counts: Vec<usize> = Vec::new();
    let mut turns = Vec::with_capacity(leaves.len());
    for leaf in leaves {
        let key = (without_indices(&leaf.path), &leaf.sought);
        let field = *fields.entry(key).or_insert(counts.len());
        counts.resize(counts.len().max(field + 1), 0);
        turns.push((counts[field], field));
        counts[field] += 1;
    }

    let mut anchors: HashMap<usize, (usize, &Span)> = HashMap::default();
    for (leaf, &(turn, field)) in std::iter::zip(leaves, &turns) {
        let Some(row) = leaf.row else { continue };
        let spans = spans(leaf);
        if spans.len() == counts[field]
            && anchors.get(&row).is_none_or(|(rarest, _)| spans.len() < *rarest)
        {
            anchors.insert(row, (spans.len(), &spans[turn]));
        }
    }
    let mut rows_on: HashMap<_, usize> = HashMap::default();
    for (_, anchor) in anchors.values() {
        *rows_on.entry((&anchor.source, anchor.line)).or_default() += 1;
    }
    let mut in_row: HashMap<(Option<usize>, &Sought), usize> = HashMap::default();
    let mut evidence = Vec::with_capacity(leaves.len());
    for (leaf, (turn, field)) in std::iter::zip(leaves, turns) {
        let spans = spans(leaf);
        let equals = counts[field];
        let mut own = Vec::new();
        // Rows that share one line, as in a sentence, are not told apart by it.
        if spans.len() != equals
            && let Some((_, anchor)) = leaf.row.and_then(|row| anchors.get(&row))
            && (equals == 1 || rows_on[&(&anchor.source, anchor.line)] == 1)
        {
            own = on_line_of(anchor, spans).to_vec();
        }
        // In `Pin 2 2.00`, the row's first 2 is its quantity, and its second its price.
        let earlier = in_row.entry((leaf.row, &leaf.sought)).or_default();
        let first = *earlier % own.len().max(1);
        *earlier += 1;
        own.rotate_left(first);
        if equals == 1 {
            let elsewhere = spans.iter().filter(|span| !own.contains(span));
            let (doubtful, sure): (Vec<_>, Vec<_>) =
                elsewhere.partition(|span| span.has_two_readings);
            own = own.iter().chain(sure).chain(doubtful).cloned().collect();
        } else if own.is_empty() && !spans.is_empty() {
            own = vec![spans[turn % spans.len()].clone()];
        }
        evidence.push(Evidence::new(own));
    }
    evidence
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
        if let Some(evidence) = places.get_mut(sought)
            && evidence.spans().len() > 1
        {
            let alone: Vec<Span> = evidence.spans().iter().filter(stands_alone).cloned().collect();
            if !alone.is_empty() {
                *evidence = Evidence::new(alone);
            }
        }
    }
}

/// The first leaf of each item that equals more earlier ones than the source has room for.
pub(super) fn surplus<'a, 'n>(
    leaves: &'a [Leaf<'n>],
    places: &HashMap<&Sought, Evidence>,
) -> Vec<&'a Leaf<'n>> {
    let mut rows: BTreeMap<(Option<usize>, usize), Vec<&Leaf<'_>>> = BTreeMap::new();
    for (index, leaf) in leaves.iter().enumerate() {
        if leaf.row.is_some() {
            rows.entry((leaf.row, 0)).or_default().push(leaf);
        } else if leaf.node.is_item {
            rows.insert((None, index), vec![leaf]);
        }
    }
    let mut counts: HashMap<(String, Vec<&Sought>), usize> = HashMap::default();
    let mut surplus = Vec::new();
    for row in rows.into_values() {
        // The same tag under two headings is no repeat, so only the items of one list are counted.
        let (list, rest) = row[0].path.rsplit_once('[').unwrap_or(("", &row[0].path));
        let list = format!("{list}{}", rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        let count =
            counts.entry((list, row.iter().map(|leaf| &leaf.sought).collect())).or_default();
        *count += 1;
        let sought = row.iter().filter(|leaf| leaf.if_missing != IfMissing::Nothing);
        let found = sought.filter_map(|leaf| places.get(&leaf.sought));
        let room = found.map(|found| found.spans().len()).max().unwrap_or(0);
        if room > 0 && *count > room {
            surplus.push(row[0]);
        }
    }
    surplus
}

/// `spans` are in the order of their sources, and then of the text.
fn on_line_of<'a>(anchor: &Span, spans: &'a [Span]) -> &'a [Span] {
    let own = match spans {
        [first, .., last] if first.source != last.source => {
            let mut sources = spans.chunk_by(|a, b| a.source == b.source);
            sources.find(|spans| spans[0].source == anchor.source).unwrap_or_default()
        }
        [first, ..] if first.source == anchor.source => spans,
        _ => &[],
    };
    let start = own.partition_point(|span| span.line < anchor.line);
    &own[start..own.partition_point(|span| span.line <= anchor.line)]
}
