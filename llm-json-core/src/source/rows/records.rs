//! A list's records, with the items that claim them.

use super::claims::{self, Search};
use super::layout::{Kind, Layout, Likeness, Record, SAMPLE};
use super::lists::{Family, Item};
use crate::base::order::Order;
use crate::base::table::HashSet;
use crate::source::structure::{Columns, Line, Text};
use std::ops::Range;

/// How far above its first record a table's header is sought, and how many lines it may have.
const HEADER_REACH: usize = 6;
const HEADER_LINES: usize = 3;

pub(super) struct Records<'a> {
    pub(super) family: &'a Family<'a>,
    pub(super) text: &'a Text<'a>,
    pub(super) layout: Layout,
    pub(super) bytes: Vec<Range<usize>>,
    /// The record of each item.
    pub(super) homes: Vec<Option<usize>>,
    /// Each record that is claimed, with its item, in order.
    pub(super) claims: Vec<(usize, usize)>,
    /// The runs of records that are joined.
    pub(super) blocks: Vec<Range<usize>>,
    /// The blocks that the layout was learnt from, or that items claim records of.
    pub(super) claimed_blocks: Vec<usize>,
    /// Whether the items plainly stand for their records, and are not just mentioned in them.
    pub(super) is_sure: bool,
}

impl<'a> Records<'a> {
    pub(super) fn of(family: &'a Family<'a>, text: &'a Text<'a>) -> Option<Self> {
        let (mut layout, examples) = Layout::of(family, text)?;
        add_odd_lines(&mut layout, &examples);
        let mut bytes = Vec::with_capacity(layout.records.len());
        let mut blocks: Vec<Range<usize>> = Vec::new();
        for (index, record) in layout.records.iter().enumerate() {
            bytes.push(text.bytes_of_lines(&record.lines));
            match blocks.last_mut() {
                Some(block) if record.is_joined => block.end += 1,
                _ => blocks.push(index..index + 1),
            }
        }
        // A value that stands in a row and in a sentence about it came from the row.
        let is_odd = |record: usize| layout.records[record].likeness == Likeness::Unlike;
        let mut homes = claims::homes(&family.items, &bytes, &is_odd, Search::Records, text);
        // And one that stands in two tables came from the one that the other items did.
        if let Some(main) = main_block(&homes, &blocks) {
            let is_aside = |record: usize| is_odd(record) || !main.contains(&record);
            homes = claims::homes(&family.items, &bytes, &is_aside, Search::Records, text);
        }
        let is_sure = family.items.is_empty() || stand_for(&family.items, &homes, &layout, text);
        claims::place_by_words(&family.items, &mut homes, &bytes, text);

        let mut claims = Vec::new();
        for (item, home) in homes.iter().enumerate() {
            if let Some(record) = *home {
                claims.push((record, item));
            }
        }
        claims.order_by(Ord::cmp);
        let block_at = |record: usize| blocks.partition_point(|block| block.end <= record);
        let mut claimed_blocks = Vec::with_capacity(claims.len());
        for &(record, _) in &claims {
            claimed_blocks.push(block_at(record));
        }
        if family.items.is_empty()
            && let Some(record) = claims::region_at(&bytes, text.line_bytes[examples[0]].start)
        {
            claimed_blocks.push(block_at(record));
        }
        claimed_blocks.dedup();
        Some(Self { family, text, layout, bytes, homes, claims, blocks, claimed_blocks, is_sure })
    }

    /// The nearest claims before and after `record`.
    pub(super) fn neighbours(&self, record: usize) -> [Option<(usize, usize)>; 2] {
        let after = self.claims.partition_point(|&(claimed, _)| claimed < record);
        [self.claims[..after].last().copied(), self.claims.get(after).copied()]
    }

    pub(super) fn claims_in(&self, records: &Range<usize>) -> &[(usize, usize)] {
        let before = |end: usize| self.claims.partition_point(|&(claimed, _)| claimed < end);
        &self.claims[before(records.start)..before(records.end)]
    }

    pub(super) fn block_of(&self, record: usize) -> &Range<usize> {
        &self.blocks[self.blocks.partition_point(|block| block.end <= record)]
    }

    /// Whether nearly all the items come in the order of the source.
    pub(super) fn are_claimed_in_order(&self) -> bool {
        let steps_back = self.claims.windows(2).filter(|pair| pair[0].1 > pair[1].1).count();
        10 * steps_back <= self.claims.len()
    }

    /// The lines between `block` and the record before it.
    pub(super) fn lines_before(&self, block: &Range<usize>) -> Range<usize> {
        let records = &self.layout.records;
        let start = records[..block.start].last().map_or(0, |previous| previous.lines.end);
        start..records[block.start].lines.start
    }

    /// The lines with words that stand over `block`, from the nearest up.
    pub(super) fn headers(&self, block: &Range<usize>) -> Vec<usize> {
        let mut headers = Vec::new();
        for line in self.lines_before(block).rev().take(HEADER_REACH) {
            if headers.len() < HEADER_LINES && !self.text.lines[line].is_wordless() {
                headers.push(line);
            }
        }
        headers
    }

    pub(super) fn first_line(&self, record: usize) -> &'a Line<'a> {
        &self.text.lines[self.layout.records[record].lines.start]
    }

    /// How many cells, figures or lines `record` has.
    pub(super) fn fullness(&self, record: usize) -> usize {
        let lines = &self.text.lines[self.layout.records[record].lines.clone()];
        let worded = lines.iter().filter(|line| !line.is_wordless());
        worded.map(|line| 1 + self.layout.fullness(line)).sum()
    }
}

/// The block that has all of the `homes` but one or two.
fn main_block<'a>(homes: &[Option<usize>], blocks: &'a [Range<usize>]) -> Option<&'a Range<usize>> {
    let middle = homes[homes.len() / 2..].iter().flatten().next()?;
    let block = &blocks[claims::region_at(blocks, *middle)?];
    let (inside, outside): (Vec<usize>, Vec<usize>) =
        homes.iter().flatten().partition(|home| block.contains(home));
    (matches!(outside.len(), 1 | 2) && inside.len() > outside.len()).then_some(block)
}

/// Adds the lines that items came from and that lie in no record, so that those items claim no other.
fn add_odd_lines(layout: &mut Layout, examples: &[usize]) {
    let mut records = Vec::with_capacity(layout.records.len());
    for record in &layout.records {
        records.push(record.lines.clone());
    }
    for &line in examples {
        if claims::region_at(&records, line).is_none() {
            let odd =
                Record { lines: line..line + 1, likeness: Likeness::Unlike, is_joined: false };
            layout.records.push(odd);
        }
    }
    layout.records.order_by_key(|record| record.lines.start);
}

/// Whether `items` take so much of the lines that they came from that they stand for their records.
fn stand_for(
    items: &[Item<'_>],
    homes: &[Option<usize>],
    layout: &Layout,
    text: &Text<'_>,
) -> bool {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).count();
    let (mut sampled, mut values, mut values_elsewhere) = (0, 0, 0);
    let (mut letters_taken, mut letters_there) = (0, 0);
    let mut are_aligned = true;
    for (index, item) in items.iter().enumerate() {
        if sampled == SAMPLE {
            break;
        }
        let Some(home) = homes[index] else { continue };
        are_aligned &=
            text.lines[layout.records[home].lines.start].columns == Some(Columns::Spaces);
        let record = text.bytes_of_lines(&layout.records[home].lines);
        let mut lines = HashSet::default();
        for value in &item.values {
            let Some(place) = value.place_in(&record, text) else {
                values_elsewhere += usize::from(value.has_own_place);
                continue;
            };
            values += 1;
            letters_taken += letters(&value.node.text);
            let line = text.line_of(place);
            if lines.insert(line) {
                let Line { visible, lead, .. } = text.lines[line];
                letters_there += letters(visible).saturating_sub(letters(lead.label));
            }
        }
        sampled += 1;
    }
    let percent = 100 * letters_taken / letters_there.max(1);
    let are_several = sampled >= 2;
    let have_several_values = 2 * values > 3 * sampled;
    match layout.kind {
        Kind::Table(_) if are_several || have_several_values => true,
        _ if (layout.is_telling() || are_aligned) && are_several && have_several_values => true,
        // Any line of prose is like these.
        Kind::Pattern if layout.figures == 0 => {
            are_several && percent >= 80 && values_elsewhere < sampled
        }
        _ => percent >= if are_several { 30 } else { 50 },
    }
}
