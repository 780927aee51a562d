//! Which of a value's places is its own, where it stands in several.

use super::leaves::Leaf;
use crate::base::order::Order;
use crate::base::table::HashMap;
use crate::read::answer::Kind;
use crate::source::{Evidence, Span};
use std::iter::zip;

/// The leaves of an answer, and where their values stand.
pub(super) struct Found<'a, 'n> {
    pub(super) leaves: &'a [Leaf<'n>],
    /// The number of each leaf's value, which equal values share.
    pub(super) values: Vec<usize>,
    /// By those numbers.
    pub(super) places: Vec<Evidence>,
}

impl<'a, 'n> Found<'a, 'n> {
    pub(super) fn places_of(&self, leaf: usize) -> &Evidence {
        &self.places[self.values[leaf]]
    }

    /// The evidence of each leaf.
    ///
    /// Equal items of a list take their places in turn. Where there are more places than items, as for a
    /// quantity of 1, a field of a row prefers those on the line of the row's rarest value.
    pub(super) fn share_out(&self) -> Vec<Evidence> {
        let turns = self.turns();
        let mut anchors: HashMap<usize, (usize, &Span)> = HashMap::default();
        for (index, &(turn, equals)) in turns.iter().enumerate() {
            let Some(row) = self.leaves[index].row else { continue };
            let spans = self.places_of(index).spans();
            if spans.len() == equals && anchors.get(&row).is_none_or(|(rarest, _)| equals < *rarest)
            {
                anchors.insert(row, (equals, &spans[turn]));
            }
        }
        let mut rows_on: HashMap<_, usize> = HashMap::default();
        for (_, anchor) in anchors.values() {
            *rows_on.entry((&anchor.source, anchor.line)).or_default() += 1;
        }
        let mut in_row: HashMap<(Option<usize>, usize), usize> = HashMap::default();
        // By value, since many fields may have one that stands in many places.
        let mut unplaced = vec![None; self.places.len()];
        let mut evidence = Vec::with_capacity(turns.len());
        for (index, (leaf, (turn, equals))) in zip(self.leaves, turns).enumerate() {
            let spans = self.places_of(index).spans();
            if spans.len() <= 1 {
                evidence.push(self.places_of(index).clone());
                continue;
            }
            let mut own = Vec::new();
            // Rows that share one line, as in a sentence, are not told apart by it.
            if spans.len() != equals
                && let Some((_, anchor)) = leaf.row.and_then(|row| anchors.get(&row))
                && (equals == 1 || rows_on[&(&anchor.source, anchor.line)] == 1)
            {
                own = on_line_of(anchor, spans).to_vec();
            }
            // In `Pin 2 2.00`, the row's first 2 is its quantity, and its second its price.
            let earlier = in_row.entry((leaf.row, self.values[index])).or_default();
            let first = *earlier % own.len().max(1);
            *earlier += 1;
            own.rotate_left(first);
            evidence.push(if equals == 1 && own.is_empty() {
                let shared = &mut unplaced[self.values[index]];
                shared.get_or_insert_with(|| best_first(&[], spans)).clone()
            } else if equals == 1 {
                best_first(&own, spans)
            } else if own.is_empty() {
                Evidence::new([spans[turn % spans.len()].clone()])
            } else {
                Evidence::new(own)
            });
        }
        evidence
    }

    /// For each leaf, how many earlier ones have its value in its field, and how many do in all.
    fn turns(&self) -> Vec<(usize, usize)> {
        let keys = || zip(self.leaves, &self.values).map(|(leaf, &value)| (leaf.field, value));
        let mut counts: HashMap<(usize, usize), usize> = HashMap::default();
        counts.reserve(self.leaves.len());
        let mut turns = Vec::with_capacity(self.leaves.len());
        for key in keys() {
            let count = counts.entry(key).or_default();
            turns.push(*count);
            *count += 1;
        }
        zip(turns, keys()).map(|(turn, key)| (turn, counts[&key])).collect()
    }

    /// Leaves out the places where a number is only a part of another value, as the 2 of `Nut M2` is, or the
    /// 12 of a date, unless it has no others.
    pub(super) fn prefer_numbers_that_stand_alone(&mut self) {
        let of_kind = |is_text: bool| {
            let mut is_of_kind = vec![false; self.places.len()];
            for (leaf, &value) in zip(self.leaves, &self.values) {
                is_of_kind[value] |= (leaf.node.kind == Kind::Text) == is_text && !leaf.is_quote();
            }
            self.places.iter().enumerate().filter(move |&(value, _)| is_of_kind[value])
        };
        let mut taken: Vec<&Span> = of_kind(true).flat_map(|(_, all)| all.spans()).collect();
        taken.order_by_key(|&span| (&span.source, span.range.start, span.range.end));
        let stands_alone = |span: &&Span| {
            let before = taken.partition_point(|one| {
                (&one.source, one.range.start) <= (&span.source, span.range.start)
            });
            !taken[..before].last().is_some_and(|one| {
                span.range.end <= one.range.end
                    && one.range != span.range
                    && one.source == span.source
            })
        };
        let mut narrowed = Vec::new();
        for (value, all) in of_kind(false).filter(|(_, all)| all.spans().len() > 1) {
            let alone: Vec<&Span> = all.spans().iter().filter(stands_alone).collect();
            if (1..all.spans().len()).contains(&alone.len()) {
                narrowed.push((value, Evidence::new(alone.into_iter().cloned())));
            }
        }
        for (value, alone) in narrowed {
            self.places[value] = alone;
        }
    }

    /// The first leaf of each item that equals more earlier ones than the source has room for.
    pub(super) fn surplus(&self) -> Vec<&'a Leaf<'n>> {
        let leaves = self.leaves;
        let is_listed = |&index: &usize| leaves[index].row.is_some() || leaves[index].node.is_item;
        let mut listed: Vec<usize> = (0..leaves.len()).filter(is_listed).collect();
        listed.order_by_key(|&index| leaves[index].row);
        let values: Vec<usize> = listed.iter().map(|&index| self.values[index]).collect();
        let mut values = &values[..];
        let mut counts: HashMap<_, usize> = HashMap::default();
        counts.reserve(listed.len());
        let mut surplus = Vec::new();
        for row in
            listed.chunk_by(|&a, &b| leaves[a].row.is_some() && leaves[a].row == leaves[b].row)
        {
            let first = &leaves[row[0]];
            // The same tag under two headings is no repeat, so only the items of one list are counted.
            let list = first.path.rsplit_once('[').map_or("", |(list, _)| list);
            let count =
                counts.entry((list, first.field, values.split_off(..row.len()))).or_default();
            *count += 1;
            let copied = row.iter().filter(|&&index| leaves[index].is_copied());
            let room = copied.map(|&index| self.places_of(index).spans().len()).max().unwrap_or(0);
            if room > 0 && *count > room {
                surplus.push(first);
            }
        }
        surplus
    }
}

/// `own`, then the others of `all` that have one reading, then the rest.
fn best_first(own: &[Span], all: &[Span]) -> Evidence {
    let elsewhere = all.iter().filter(|span| !own.contains(span));
    let (doubtful, sure): (Vec<_>, Vec<_>) = elsewhere.partition(|span| span.has_two_readings);
    Evidence::new(own.iter().chain(sure).chain(doubtful).cloned())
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
