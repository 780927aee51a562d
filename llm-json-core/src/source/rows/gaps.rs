//! Which of the records that no item claims belong to the list. A total does not, nor does another table.

use super::claims;
use super::layout::{Kind, Likeness};
use super::lists::Family;
use super::owners::Owners;
use super::records::Records;
use super::totals;
use crate::base::table::HashSet;
use crate::source::Span;
use crate::source::structure::is_figure;
use std::ops::Range;

/// The most lines that may interrupt a table, as a page's foot does.
const MAX_INTERRUPTION: usize = 12;
const MAX_TITLE_BYTES: usize = 40;

pub(super) struct Gaps<'a> {
    pub(super) records: &'a Records<'a>,
    pub(super) owners: &'a Owners,
}

impl Gaps<'_> {
    /// The records that the list lacks. The answer has the values at the offsets `taken`.
    pub(super) fn find(&self, taken: &[usize]) -> Vec<usize> {
        let Records { layout, bytes, claims, blocks, is_sure, .. } = self.records;
        let mut is_accounted_for = vec![false; bytes.len()];
        for &offset in taken {
            if let Some(record) = claims::region_at(bytes, offset) {
                is_accounted_for[record] = true;
            }
        }
        let belongs = self.belonging();
        let mut rows = Vec::new();
        for (index, block) in blocks.iter().enumerate() {
            let is_claimed = !self.records.claims_in(block).is_empty();
            let is_anothers = !is_claimed && is_accounted_for[block.clone()].contains(&true);
            if belongs[index] && !is_anothers {
                rows.append(&mut self.rows_of(block));
            }
        }
        for &(record, _) in claims {
            is_accounted_for[record] = true;
        }
        for record in self.merged_into_items() {
            is_accounted_for[record] = true;
        }
        rows.retain(|&record| !is_accounted_for[record]);
        // Items that are only mentioned in their records show a list of those by claiming most of them.
        let has_clear_records = layout.has_marks() || layout.is_telling();
        let is_dense = claims.len() >= 3 && rows.len() <= claims.len() && has_clear_records;
        if *is_sure || is_dense { rows } else { Vec::new() }
    }

    /// For each block, whether it is part of the list.
    fn belonging(&self) -> Vec<bool> {
        let Records { layout, blocks, bytes, claimed_blocks, .. } = self.records;
        let mut belongs = Vec::with_capacity(blocks.len());
        for block in blocks {
            let owner = self.owners.list_at(bytes[block.start].start);
            let has_empty_owner = owner.is_some_and(|list| self.owners.is_empty(list));
            belongs.push(
                has_empty_owner || layout.kind == Kind::Labelled && self.is_mostly_alike(block),
            );
        }
        let mut own_headers = HashSet::default();
        for &block in claimed_blocks {
            belongs[block] = true;
            if let Some(header) = self.lines_over(block).next() {
                own_headers.insert(header);
            }
        }
        // `new` is the one of `later` and the block before it that is in question.
        let goes_on = |later: usize, new: usize| {
            let has_own_header = self.lines_over(new).any(|line| own_headers.contains(line));
            if has_own_header && claimed_blocks.len() >= 2 {
                return true;
            }
            let is_table = !layout.has_marks() || layout.is_telling();
            self.records.lines_before(&blocks[later]).len() <= MAX_INTERRUPTION
                && (has_own_header && is_table && self.is_next_section(later, &own_headers)
                    || self.is_mostly_alike(&blocks[new]) && self.runs_on(later, new))
        };
        for later in 1..blocks.len() {
            belongs[later] = belongs[later] || belongs[later - 1] && goes_on(later, later);
        }
        for later in (1..blocks.len()).rev() {
            belongs[later - 1] = belongs[later - 1] || belongs[later] && goes_on(later, later - 1);
        }
        belongs
    }

    /// The header and the titles of a block, from the nearest up.
    fn lines_over(&self, block: usize) -> impl Iterator<Item = &str> {
        let lines = self.records.headers(&self.records.blocks[block]);
        lines.into_iter().map(|line| self.records.text.lines[line].visible)
    }

    /// Whether the block at `later` and the one before it, which have one of `headers`, are parts of one
    /// table. Under titles such as `Options` and `Events` they are two, but not under `Week 1` and `Week 2`.
    fn is_next_section(&self, later: usize, headers: &HashSet<&str>) -> bool {
        let Records { blocks, bytes, .. } = self.records;
        let title = |block: usize| self.lines_over(block).find(|line| !headers.contains(line));
        let source = |record: usize| self.records.text.part(&bytes[record]);
        let start = blocks[later].start;
        let Some(own) = title(later) else { return true };
        title(later - 1).is_some_and(|earlier| are_in_series(earlier, own))
            || self.records.family.is_nested
            || self.takes_from_title()
            || source(start - 1).name() != source(start).name()
            || self.has_page_break(later)
    }

    /// Whether the first item has a value from a line over its block.
    fn takes_from_title(&self) -> bool {
        let Records { family, text, bytes, claims, .. } = self.records;
        let Some(&(record, item)) = claims.first() else { return false };
        let titles = self.records.headers(self.records.block_of(record));
        family.items[item].values.iter().any(|value| {
            !value.is_in(&bytes[record], text)
                && titles.iter().any(|&line| value.is_in(&text.line_bytes[line], text))
        })
    }

    /// Whether a form feed or the word "page" stands before the block at `later`.
    fn has_page_break(&self, later: usize) -> bool {
        let gap = &self.records.text.lines[self.records.lines_before(&self.records.blocks[later])];
        gap.iter().any(|line| line.raw.contains('\x0c') || totals::names_page(line.visible))
    }

    fn is_mostly_alike(&self, block: &Range<usize>) -> bool {
        let records = &self.records.layout.records[block.clone()];
        2 * records.iter().filter(|record| record.likeness == Likeness::Full).count()
            > records.len()
    }

    /// Whether one list runs on, with no header, from the block before `later` into that.
    fn runs_on(&self, later: usize, new: usize) -> bool {
        let Records { text, layout, blocks, claimed_blocks: claimed, .. } = self.records;
        let gap = self.records.lines_before(&blocks[later]);
        if text.fresh_start_in(gap.start..gap.end + 1).is_some() {
            return false;
        }
        let mut worded = Vec::new();
        for line in &text.lines[gap.clone()] {
            if !line.is_wordless() {
                worded.push(line);
            }
        }
        if worded.iter().any(|line| layout.has_columns(line)) {
            return false;
        }
        let is_enclosed = claimed.first() < Some(&new) && Some(&new) < claimed.last();
        if is_enclosed || claimed.len() >= 2 && layout.is_telling() {
            return layout.figures > 0 || layout.is_table();
        }
        let last_row = self.records.first_line(blocks[later].start - 1);
        if totals::names_total(last_row.visible)
            || worded.iter().any(|line| totals::names_total(line.visible))
        {
            return false;
        }
        let is_wrapped = |line: &str| line.starts_with(|c: char| c == ' ' || c.is_lowercase());
        let is_slight = worded.is_empty() || gap.len() == 1 && is_wrapped(worded[0].raw);
        self.has_page_break(later) || is_slight && layout.is_telling()
    }

    /// The records of `block` but for its totals, and what follows those.
    fn rows_of(&self, block: &Range<usize>) -> Vec<usize> {
        let layout = &self.records.layout;
        let last_claimed = self.records.claims_in(block).last().map(|&(record, _)| record);
        let mut rows = Vec::new();
        let mut sums = totals::RunningSums::default();
        let mut is_past_total = false;
        for record in block.clone() {
            let likeness = layout.records[record].likeness;
            let line = self.records.first_line(record).visible;
            let is_full = likeness == Likeness::Full;
            if layout.kind != Kind::Labelled
                && sums.is_total(line, is_full, record + 1 == block.end)
            {
                is_past_total = Some(record) > last_claimed;
                continue;
            }
            sums.add(line);
            let is_row = if is_past_total {
                is_full && layout.is_telling()
            } else {
                likeness != Likeness::Unlike
            };
            if is_row {
                rows.push(record);
            }
        }
        rows
    }

    /// The records that repeat an item, in a list that has each thing once.
    fn merged_into_items(&self) -> Vec<usize> {
        let Family { items, fields, keys, is_set, .. } = self.records.family;
        let mut seen = HashSet::default();
        let has_distinct_scalars = fields.is_empty()
            && items
                .iter()
                .all(|item| matches!(&item.values[..], [only] if seen.insert(only.node)));
        let mut repeats = Vec::new();
        if !is_set && keys.is_empty() && !has_distinct_scalars {
            return repeats;
        }
        let Records { text, bytes, .. } = self.records;
        for item in items {
            let mut identity = Vec::new();
            let mut rarest: &[Span] = &[];
            for value in &item.values {
                if keys.is_empty() || keys.contains(&&*value.node.key) {
                    if identity.is_empty() || value.places.len() < rarest.len() {
                        rarest = value.places;
                    }
                    identity.push(value);
                }
            }
            for place in rarest.iter().take(claims::THOROUGH) {
                if let Some(record) = claims::region_at(bytes, text.offset(place))
                    && identity.iter().all(|value| value.is_in(&bytes[record], text))
                {
                    repeats.push(record);
                }
            }
        }
        repeats
    }
}

/// Whether two titles count something off, as `Week 1` and `Week 2` or two dates do. `CRC-32/AUTOSAR`
/// and `CRC-32/BZIP2` only have digits in their names.
fn are_in_series(one: &str, other: &str) -> bool {
    let is_dated =
        |title: &str| title.len() <= MAX_TITLE_BYTES && title.split_whitespace().any(is_figure);
    let stem = |title: &str| title.replace(char::is_numeric, "");
    stem(one) == stem(other) && one.contains(char::is_numeric) || is_dated(one) && is_dated(other)
}
