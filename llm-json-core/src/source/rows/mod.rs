//! Rows that a list leaves out, and items that mix two rows.
//!
//! The places of an item's values tell which record of the source it came from. Those records show
//! what a record looks like, and one that looks the same and that no item claims may have been left out.

mod cells;
mod claims;
mod frames;
mod gaps;
mod layout;
mod lists;
mod objections;
mod openings;
mod owners;
mod patterns;
mod records;
mod totals;

use super::structure::Text;
use super::{Source, Span};
use crate::read::answer::{Node, Path};
use crate::schema::{TyId, TypeGraph};
use gaps::Gaps;
pub(super) use lists::Places;
use lists::{Family, Item};
pub(crate) use objections::{RowObjections, RowQueries};
use owners::{Homes, Owners};
use records::Records;
use std::ops::Range;

/// What is amiss in one list, or in all the lists at one place of the schema.
pub(crate) struct ListFindings {
    /// Whether the schema says that the list must have every record.
    must_be_complete: bool,
    pub(crate) item_type: TyId,
    pub(crate) unclaimed: Vec<Unclaimed>,
    /// The lines that a model needs beside those records, such as their table's header, by their offsets.
    context: Vec<(usize, Source)>,
    mixed: Vec<Mixed>,
    empty_fields: Vec<EmptyField>,
}

impl ListFindings {
    /// The unclaimed records, each after its context.
    pub(crate) fn lines_to_show(&self) -> Vec<Source> {
        let mut context = self.context.iter().peekable();
        let mut lines = Vec::new();
        for unclaimed in &self.unclaimed {
            while let Some((_, line)) = context.next_if(|(offset, _)| *offset < unclaimed.offset) {
                lines.push(line.clone());
            }
            lines.push(unclaimed.record.clone());
        }
        lines.retain(Source::is_in_prompt);
        lines
    }
}

/// A record that no item stands for.
#[derive(Clone)]
pub(crate) struct Unclaimed {
    pub(crate) record: Source,
    span: Span,
    offset: usize,
    /// The list that seems to lack it.
    pub(crate) list: Path,
    /// The index at which its item belongs, if the list and the index are beyond doubt.
    pub(crate) index: Option<usize>,
}

/// An item with values that stand in other records than its own.
struct Mixed {
    item: Path,
    strays: Vec<Path>,
    record: Span,
}

/// A field that an item leaves out or gives as null, though its record has a value for it.
struct EmptyField {
    item: Path,
    field: String,
    record: Span,
}

/// Holds each list of `root` to the records of `sources`.
pub(super) fn check(
    root: &Node,
    graph: &TypeGraph,
    sources: &[Source],
    places: &Places,
) -> Vec<ListFindings> {
    let answer = lists::Answer::of(root, graph, places);
    let may_be_amiss = |family: &Family<'_>| {
        let can_be_mixed =
            family.is_nested || family.items.iter().any(|item| item.values.len() > 1);
        family.complete != Some(false) || can_be_mixed
    };
    if !answer.families.iter().any(may_be_amiss) {
        return Vec::new();
    }
    let text = Text::of(sources);
    let mut findings = Vec::new();
    let accounted_for = answer.sole_places(&text);
    let mut homes = Homes::default();
    let has_inner_lists = answer.families.iter().any(|family| family.is_nested);
    for family in &answer.families {
        let Some(records) = Records::of(family, &text) else { continue };
        let Some(mut mixed) = claims::mixed(&records, root) else { continue };
        let owners = homes.owners_of(family, root);
        mixed.append(&mut owners.strays(&records));
        if has_inner_lists {
            homes.add(&records);
        }
        let mut unclaimed = Vec::new();
        if family.complete != Some(false) {
            unclaimed = Gaps { records: &records, owners: &owners }.find(&accounted_for);
        }
        let empty_fields = cells::empty_fields(&records, root);
        if !unclaimed.is_empty() || !mixed.is_empty() || !empty_fields.is_empty() {
            findings.push(ListFindings {
                must_be_complete: family.complete == Some(true),
                item_type: family.item_type,
                context: context(&unclaimed, &records),
                unclaimed: placed(&unclaimed, &records, &owners),
                mixed,
                empty_fields,
            });
        }
    }
    findings
}

/// The records at `unclaimed`, each with the place of its item.
fn placed(unclaimed: &[usize], records: &Records<'_>, owners: &Owners) -> Vec<Unclaimed> {
    let &Records { family, text, .. } = records;
    let is_in_order = records.are_claimed_in_order();
    let mut placed = Vec::new();
    for &record in unclaimed {
        let block = records.block_of(record);
        let beside = |claim: Option<(usize, usize)>, offset: usize| {
            let (home, item) = claim?;
            let Item { list, index, .. } = family.items[item];
            Some((block.contains(&home), list, index + offset))
        };
        let [before, after] = records.neighbours(record);
        // The item before it shows its place, unless only the one after it is in its block.
        let (list, index) = match (beside(before, 1), beside(after, 0)) {
            (Some((false, ..)), Some((true, list, index))) => (list, index),
            (Some((_, list, index)), _) | (None, Some((_, list, index))) => (list, index),
            (None, None) => (0, 0),
        };
        // Where there are several lists, only the rows under one header are known to be of one.
        let is_of_list = |claim: Option<&(usize, usize)>| {
            claim.is_some_and(|&(_, item)| family.items[item].list == list)
        };
        let in_block = records.claims_in(block);
        let has_sure_list =
            !family.is_nested || is_of_list(in_block.first()) && is_of_list(in_block.last());
        let bytes = &records.bytes[record];
        let (list, index) = match owners.list_at(bytes.start) {
            Some(owner) if owners.is_empty(owner) => (owner, Some(0)),
            _ => (list, (is_in_order && has_sure_list).then_some(index)),
        };
        placed.push(Unclaimed {
            record: text.part(bytes),
            span: text.span(bytes),
            offset: bytes.start,
            list: family.lists[list].clone(),
            index,
        });
    }
    placed
}

/// The headers of the `unclaimed` records, and the other lines that their neighbours took values from.
fn context(unclaimed: &[usize], records: &Records<'_>) -> Vec<(usize, Source)> {
    let &Records { family, text, .. } = records;
    let mut is_needed = vec![false; text.lines.len()];
    for &record in unclaimed {
        for line in records.headers(records.block_of(record)) {
            is_needed[line] = true;
        }
        let [before, after] = records.neighbours(record);
        let Some((home, item)) = before.or(after) else { continue };
        for line in records.headers(records.block_of(home)) {
            is_needed[line] = true;
        }
        for value in &family.items[item].values {
            if !value.is_in(&records.bytes[home], text)
                && let (_, [.., place]) = value.places_around(records.bytes[record].start, text)
            {
                is_needed[text.line_of(place)] = true;
            }
        }
    }
    let mut context = Vec::new();
    for (line, bytes) in text.line_bytes.iter().enumerate() {
        if is_needed[line] && claims::region_at(&records.bytes, bytes.start).is_none() {
            context.push((bytes.start, text.part(bytes)));
        }
    }
    context
}

/// Which of `records` each item of `list` stands for, if any. No two items stand for the same.
/// One that `is_known` already must have all its values in the record.
pub(crate) fn match_up(
    list: &Node,
    is_known: &dyn Fn(&Node) -> bool,
    graph: &TypeGraph,
    records: &[Source],
) -> Vec<Option<usize>> {
    let mut covers: Vec<Source> = Vec::new();
    for run in records.chunk_by(|a, b| a.name() == b.name()) {
        covers.push(run[0].part(run[0].range().start..run[run.len() - 1].range().end));
    }
    let places = Places::sought_in(list, graph, &covers);
    let answer = lists::Answer::of(list, graph, &places);
    let mut claimed = vec![None; list.children.len()];
    let Some(family) = answer.families.first().filter(|family| !family.is_nested) else {
        return claimed;
    };
    let text = Text::of(&covers);
    let regions: Vec<Range<usize>> = records.iter().map(|record| text.bytes_of(record)).collect();
    let items = &family.items;
    let mut is_taken = vec![false; regions.len()];
    let nearest = claims::homes(items, &regions, &|_| false, claims::Search::Records, &text);
    let mut homes = vec![None; items.len()];
    // The items that a record bears out in full have the first choice.
    for must_be_whole in [true, false] {
        for (index, item) in items.iter().enumerate() {
            let Some(record) = nearest[index].filter(|&record| !is_taken[record]) else { continue };
            let fits = if must_be_whole {
                item.is_wholly_in(&regions[record], &text)
            } else {
                !is_known(&list.children[index]) && item.is_mostly_in(&regions[record], &text)
            };
            if fits {
                homes[index] = Some(record);
                is_taken[record] = true;
            }
        }
    }
    claimed.clone_from(&homes);
    claims::place_by_words(items, &mut homes, &regions, &text);
    for (index, home) in homes.into_iter().enumerate() {
        if !is_known(&list.children[index]) {
            claimed[index] = home;
        }
    }
    claimed
}
