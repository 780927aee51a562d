//! Which of a value's places is its own, where it stands in several.

use super::leaves::Leaf;
use crate::base::order::Order;
use crate::base::table::HashMap;
use crate::read::answer::Kind;
use crate::source::{Evidence, Span};

/// Stands for the row of the leaves that are in none.
const NO_ROW: usize = usize::MAX;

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
        let anchors = self.anchors(&turns);
        let place_of = |leaf: usize| &self.places_of(leaf).spans()[turns[leaf].0];
        let mut rows_on: HashMap<(usize, &str), usize> = HashMap::default();
        for &anchor in anchors.values() {
            *rows_on.entry(line_of(place_of(anchor))).or_insert(0) += 1;
        }
        let mut in_row: HashMap<(usize, usize), usize> = HashMap::default();
        // By value, since many fields may have one that stands in many places.
        let mut unplaced = vec![Evidence::default(); self.places.len()];
        let mut evidence = Vec::with_capacity(turns.len());
        let mut own = Vec::new();
        for (index, &(turn, equals)) in turns.iter().enumerate() {
            let (row, value) = (self.leaves[index].row.unwrap_or(NO_ROW), self.values[index]);
            let spans = self.places[value].spans();
            if spans.len() <= 1 {
                evidence.push(self.places[value].clone());
                continue;
            }
            // Rows that share one line, as in a sentence, are not told apart by it.
            let mut on_line: &[Span] = &[];
            if spans.len() != equals
                && let Some(&anchor) = anchors.get(&row)
                && (equals == 1 || rows_on[&line_of(place_of(anchor))] == 1)
            {
                on_line = on_line_of(place_of(anchor), spans);
            }
            // In `Pin 2 2.00`, the row's first 2 is its quantity, and its second its price.
            let earlier = in_row.entry((row, value)).or_insert(0);
            own.extend_from_slice(on_line);
            own.rotate_left(*earlier % on_line.len().max(1));
            *earlier += 1;
            if equals == 1 && own.is_empty() {
                if !unplaced[value].is_found() {
                    add_others(&mut own, spans);
                    unplaced[value] = Evidence::take(&mut own);
                }
                evidence.push(unplaced[value].clone());
                continue;
            }
            if equals == 1 {
                add_others(&mut own, spans);
            } else if own.is_empty() {
                own.push(spans[turn % spans.len()].clone());
            }
            evidence.push(Evidence::take(&mut own));
        }
        evidence
    }

    /// For each leaf, how many earlier ones have its value in its field, and how many do in all.
    fn turns(&self) -> Vec<(usize, usize)> {
        let key = |leaf: usize| (self.leaves[leaf].field, self.values[leaf]);
        let mut counts: HashMap<(usize, usize), usize> = HashMap::default();
        counts.reserve(self.leaves.len());
        let mut turns = Vec::with_capacity(self.leaves.len());
        for leaf in 0..self.leaves.len() {
            let count = counts.entry(key(leaf)).or_insert(0);
            turns.push((*count, 0));
            *count += 1;
        }
        for (leaf, (_, equals)) in turns.iter_mut().enumerate() {
            *equals = counts[&key(leaf)];
        }
        turns
    }

    /// By row, the leaf with its rarest value, among those whose equals have one place each.
    fn anchors(&self, turns: &[(usize, usize)]) -> HashMap<usize, usize> {
        let mut anchors: HashMap<usize, usize> = HashMap::default();
        for (index, &(_, equals)) in turns.iter().enumerate() {
            if let Some(row) = self.leaves[index].row
                && self.places_of(index).spans().len() == equals
            {
                let rarest = anchors.entry(row).or_insert(index);
                if equals < turns[*rarest].1 {
                    *rarest = index;
                }
            }
        }
        anchors
    }

    /// Leaves out the places where a number is only a part of another value, as the 2 of `Nut M2` is, or the
    /// 12 of a date, unless it has no others.
    pub(super) fn prefer_numbers_that_stand_alone(&mut self) {
        let mut is_text = vec![false; self.places.len()];
        let mut is_number = vec![false; self.places.len()];
        for (index, leaf) in self.leaves.iter().enumerate() {
            let kind = if leaf.node.kind == Kind::Text { &mut is_text } else { &mut is_number };
            kind[self.values[index]] |= !leaf.is_quote();
        }
        let mut taken = Vec::new();
        for (value, all) in self.places.iter().enumerate() {
            if is_text[value] {
                for span in all.spans() {
                    taken.push(span);
                }
            }
        }
        taken.order_by_key(|&span| (&span.source, span.range.start, span.range.end));
        let mut narrowed = Vec::new();
        let mut alone = Vec::new();
        for (value, all) in self.places.iter().enumerate() {
            let spans = all.spans();
            if !is_number[value]
                || spans.len() <= 1
                || !spans.iter().any(|span| is_part(span, &taken))
            {
                continue;
            }
            for span in spans {
                if !is_part(span, &taken) {
                    alone.push(span.clone());
                }
            }
            if !alone.is_empty() {
                narrowed.push((value, Evidence::take(&mut alone)));
            }
        }
        while let Some((value, alone)) = narrowed.pop() {
            self.places[value] = alone;
        }
    }

    /// The first leaf of each item that equals more earlier ones than the source has room for.
    pub(super) fn surplus(&self) -> Vec<&'a Leaf<'n>> {
        let leaves = self.leaves;
        let mut listed = Vec::new();
        for (index, leaf) in leaves.iter().enumerate() {
            if leaf.row.is_some() || leaf.node.is_item {
                listed.push(index);
            }
        }
        listed.order_by_key(|&index| leaves[index].row);
        let mut values = Vec::with_capacity(listed.len());
        for &index in &listed {
            values.push(self.values[index]);
        }
        let mut start = 0;
        let mut counts: HashMap<_, usize> = HashMap::default();
        counts.reserve(listed.len());
        let mut surplus = Vec::new();
        for row in
            listed.chunk_by(|&a, &b| leaves[a].row.is_some() && leaves[a].row == leaves[b].row)
        {
            let first = &leaves[row[0]];
            let values = &values[start..start + row.len()];
            start += row.len();
            // The same tag under two headings is no repeat, so only the items of one list are counted.
            let (list, _) = first.path.rsplit_once('[').unwrap_or_default();
            let count = counts.entry((list, first.field, values)).or_insert(0);
            *count += 1;
            let mut room = 0;
            for &index in row {
                if leaves[index].is_copied() {
                    room = room.max(self.places_of(index).spans().len());
                }
            }
            if room > 0 && *count > room {
                surplus.push(first);
            }
        }
        surplus
    }
}

/// Whether `span` is only a part of the last of `taken` that starts with it or before.
fn is_part(span: &Span, taken: &[&Span]) -> bool {
    let start = (&span.source, span.range.start);
    let before = taken.partition_point(|one| (&one.source, one.range.start) <= start);
    let Some(one) = taken[..before].last() else { return false };
    span.range.end <= one.range.end && one.range != span.range && one.source == span.source
}

/// Adds to `own` the others of `all` that have one reading, and then the rest.
fn add_others(own: &mut Vec<Span>, all: &[Span]) {
    let count = own.len();
    for has_two_readings in [false, true] {
        for span in all {
            if span.has_two_readings == has_two_readings && !own[..count].contains(span) {
                own.push(span.clone());
            }
        }
    }
}

fn line_of(span: &Span) -> (usize, &str) {
    (span.line, &span.source)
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
    let above = |line: usize| own.partition_point(|span| span.line < line);
    &own[above(anchor.line)..above(anchor.line + 1)]
}
