//! Which of the records that no item claims belong to the list. A total does not, nor does another table.

use super::claims;
use super::lists::{Family, Value};
use super::owners::Owners;
use super::records::Records;
use super::shape::Likeness;
use super::text::Text;
use super::totals;
use crate::base::table::HashSet;
use std::borrow::Cow;
use std::ops::Range;

/// The most lines that may interrupt a table, as a page's foot does.
const MAX_INTERRUPTION: usize = 12;
const MAX_TITLE_BYTES: usize = 40;

pub(super) struct Gaps<'a> {
    pub(super) family: &'a Family<'a>,
    pub(super) records: &'a Records,
    pub(super) owners: &'a Owners,
    pub(super) text: &'a Text<'a>,
}

impl Gaps<'_> {
    /// The records that the list lacks. The answer has the values at the offsets `taken`.
    pub(super) fn find(&self, taken: &[usize]) -> Vec<usize> {
        let Records { bytes, claims, blocks, is_sure, .. } = self.records;
        let mut accounted_for: HashSet<usize> =
            taken.iter().filter_map(|&offset| claims::region_at(bytes, offset)).collect();
        let is_anothers =
            |block: &Range<usize>| block.clone().any(|one| accounted_for.contains(&one));
        let mut rows = Vec::new();
        for (block, belongs) in std::iter::zip(blocks, self.belonging()) {
            let is_claimed = !self.records.claims_in(block).is_empty();
            if belongs && (is_claimed || !is_anothers(block)) {
                rows.extend(self.rows_of(block));
            }
        }
        accounted_for.extend(claims.iter().map(|&(record, _)| record));
        accounted_for.extend(self.merged_into_items());
        rows.retain(|record| !accounted_for.contains(record));
        // Items that are only mentioned in their records show a list of those by claiming most of them.
        let is_dense = claims.len() >= 3 && rows.len() <= claims.len() && self.has_clear_records();
        if *is_sure || is_dense { rows } else { Vec::new() }
    }

    fn has_clear_records(&self) -> bool {
        self.records.layout.has_marks || self.records.layout.shape.is_telling()
    }

    /// For each block, whether it is part of the list.
    fn belonging(&self) -> Vec<bool> {
        let Records { layout, blocks, .. } = self.records;
        let is_claimed = |block: &Range<usize>| {
            let first_line = layout.records[block.start].lines.start;
            !self.records.claims_in(block).is_empty()
                || self.family.items.is_empty() && layout.examples == [first_line]
        };
        let claimed: Vec<usize> =
            (0..blocks.len()).filter(|&one| is_claimed(&blocks[one])).collect();
        let headers = |block: &Range<usize>| {
            let lines = self.records.headers(block, self.text).into_iter();
            lines.map(|line| self.text.lines[line].visible().trim().to_owned())
        };
        let own_headers: HashSet<String> =
            claimed.iter().filter_map(|&block| headers(&blocks[block]).next()).collect();

        let is_alike = |block: &Range<usize>| {
            let owner = self.owners.list_at(self.records.bytes[block.start].start);
            owner.is_some_and(|list| self.owners.is_empty(list))
                || layout.is_labelled && self.is_mostly_alike(block)
        };
        let mut belongs: Vec<bool> =
            blocks.iter().map(|block| is_claimed(block) || is_alike(block)).collect();
        let goes_on = |later: usize, new: usize| {
            let has_own_header = headers(&blocks[new]).any(|line| own_headers.contains(&line));
            let is_near = self.records.lines_before(&blocks[later]).len() <= MAX_INTERRUPTION;
            let is_table = !layout.has_marks || layout.shape.is_telling();
            if has_own_header && claimed.len() >= 2 {
                return true;
            }
            is_near
                && (has_own_header && is_table && self.is_next_section(later, &own_headers)
                    || self.goes_on(later, new, &claimed))
        };
        for later in 1..blocks.len() {
            belongs[later] = belongs[later] || belongs[later - 1] && goes_on(later, later);
        }
        for later in (1..blocks.len()).rev() {
            belongs[later - 1] = belongs[later - 1] || belongs[later] && goes_on(later, later - 1);
        }
        belongs
    }

    /// Whether the block at `later` and the one before it, which have one of `headers`, are parts of one
    /// table. Under titles such as `Options` and `Events` they are two, but not under `Week 1` and `Week 2`.
    fn is_next_section(&self, later: usize, headers: &HashSet<String>) -> bool {
        let Records { blocks, bytes, claims, .. } = self.records;
        let titles = |block: usize| {
            let lines = self.records.headers(&blocks[block], self.text).into_iter();
            let lines = lines.map(|line| self.text.lines[line].visible());
            lines.filter(|line| !headers.contains(line.trim()))
        };
        let is_numbered = |block: usize| {
            let is_short = |title: &Cow<'_, str>| title.len() <= MAX_TITLE_BYTES;
            titles(block).take(1).any(|one| is_short(&one) && one.contains(char::is_numeric))
        };
        let takes_from_title = claims.first().is_some_and(|&(record, item)| {
            let values = &self.family.items[item].values;
            let is_above = |value: &Value<'_>| {
                let place = value.last_place_before(bytes[record].start, self.text);
                let line = place.and_then(|at| claims::region_at(&self.text.line_bytes, at));
                let titles = self.records.headers(self.records.block_of(record), self.text);
                !value.is_in(&bytes[record], self.text)
                    && line.is_some_and(|one| titles.contains(&one))
            };
            values.iter().any(is_above)
        });
        let source = |record: usize| self.text.part(&bytes[record]);
        let start = blocks[later].start;
        titles(later).next().is_none()
            || self.family.is_nested
            || takes_from_title
            || is_numbered(later - 1) && is_numbered(later)
            || source(start - 1).name() != source(start).name()
            || self.text.has_page_break(self.records.lines_before(&blocks[later]))
    }

    fn is_mostly_alike(&self, block: &Range<usize>) -> bool {
        let records = &self.records.layout.records[block.clone()];
        2 * records.iter().filter(|record| record.likeness == Likeness::Full).count()
            > records.len()
    }

    /// Whether one list runs on, with no header, from the block before `later` into that. `new` is the one of the two that
    /// is in question, and `claimed` are the blocks that items came from.
    fn goes_on(&self, later: usize, new: usize, claimed: &[usize]) -> bool {
        let Records { layout, blocks, .. } = self.records;
        let gap = self.records.lines_before(&blocks[later]);
        if !self.is_mostly_alike(&blocks[new]) {
            return false;
        }
        let lines = &self.text.lines[gap.clone()];
        let worded: Vec<Cow<'_, str>> =
            lines.iter().filter(|line| !line.is_wordless()).map(|line| line.visible()).collect();
        let starts_afresh =
            self.text.lines[gap.start..=gap.end].iter().any(|one| one.is_fresh_start);
        if starts_afresh || worded.iter().any(|line| layout.shape.has_columns(line)) {
            return false;
        }
        let is_enclosed = claimed.first() < Some(&new) && Some(&new) < claimed.last();
        if is_enclosed || claimed.len() >= 2 && layout.shape.is_telling() {
            return layout.shape.figures() > 0 || layout.shape.is_delimited();
        }
        let last_row = self.first_line(blocks[later].start - 1);
        if worded.iter().chain([&last_row]).any(|line| totals::names_total(line)) {
            return false;
        }
        let is_wrapped = |line: &str| line.starts_with(|c: char| c == ' ' || c.is_lowercase());
        let is_slight = worded.is_empty() || lines.len() == 1 && is_wrapped(&worded[0]);
        self.text.has_page_break(gap) || is_slight && layout.shape.is_telling()
    }

    fn first_line(&self, record: usize) -> Cow<'_, str> {
        self.text.lines[self.records.layout.records[record].lines.start].visible()
    }

    /// The records of `block` but for its totals, and what follows those.
    fn rows_of(&self, block: &Range<usize>) -> Vec<usize> {
        let layout = &self.records.layout;
        let last_claimed = self.records.claims_in(block).last().map(|&(record, _)| record);
        let mut rows = Vec::new();
        let mut sums = RunningSums::default();
        let mut is_past_total = false;
        for record in block.clone() {
            let likeness = layout.records[record].likeness;
            let line = self.first_line(record);
            let figure = layout.shape.last_figure(&line);
            let is_last = record + 1 == block.end;
            let is_total = totals::is_summary(&line)
                || is_last && sums.is_sum_of_all(figure)
                || totals::names_total(&line)
                    && (likeness != Likeness::Full
                        || is_last && sums.may_be_sum(figure)
                        || sums.is_sum_of_last(figure));
            if is_total && !layout.is_labelled {
                is_past_total = Some(record) > last_claimed;
                continue;
            }
            sums.add(figure);
            let is_row = if is_past_total {
                likeness == Likeness::Full && layout.shape.is_telling()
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
        let Family { items, keys, is_set, .. } = self.family;
        let mut seen = HashSet::default();
        let has_distinct_scalars = self.family.field_names.is_empty()
            && items
                .iter()
                .all(|item| matches!(&item.values[..], [only] if seen.insert(only.node)));
        let mut repeats = Vec::new();
        if !is_set && keys.is_empty() && !has_distinct_scalars {
            return repeats;
        }
        let bytes = &self.records.bytes;
        let identifies = |value: &&Value<'_>| keys.is_empty() || keys.contains(&&*value.node.key);
        for item in items {
            let identity: Vec<&Value<'_>> = item.values.iter().filter(identifies).collect();
            let rarest = identity.iter().map(|value| value.places).min_by_key(|all| all.len());
            for place in rarest.into_iter().flatten().take(claims::THOROUGH) {
                if let Some(record) = claims::region_at(bytes, self.text.offset(place))
                    && identity.iter().all(|value| value.is_in(&bytes[record], self.text))
                {
                    repeats.push(record);
                }
            }
        }
        repeats
    }
}

/// The sums of a column, from its top down to each row.
#[derive(Default)]
struct RunningSums {
    sum: i128,
    rows: usize,
    has_negative: bool,
    largest: i64,
    earlier: HashSet<i128>,
}

impl RunningSums {
    fn add(&mut self, figure: Option<i64>) {
        self.earlier.insert(self.sum);
        self.sum += i128::from(figure.unwrap_or(0));
        self.rows += 1;
        self.has_negative |= figure.is_some_and(i64::is_negative);
        self.largest = self.largest.max(figure.unwrap_or(0));
    }

    fn may_be_sum(&self, figure: Option<i64>) -> bool {
        self.has_negative || figure.is_none_or(|figure| figure >= self.largest)
    }

    /// Small numbers add up by chance.
    fn is_sum_of_all(&self, figure: Option<i64>) -> bool {
        self.rows >= 3 && self.sum >= 100 && figure.map(i128::from) == Some(self.sum)
    }

    fn is_sum_of_last(&self, figure: Option<i64>) -> bool {
        figure.is_some_and(|figure| self.earlier.contains(&(self.sum - i128::from(figure))))
    }
}
