//! Which record each item stands for.

use super::Mixed;
use super::layout::Kind;
use super::lists::{Item, Value};
use super::records::Records;
use crate::base::order::Order;
use crate::base::table::{HashMap, HashSet};
use crate::base::text::lowercase_words;
use crate::read::answer::{Node, Path};
use crate::source::find::BASE_PLACES;
use crate::source::structure::Text;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

/// How many places of a value are tried: enough to learn a layout from, or to find an item's own record.
const QUICK: usize = 16;
pub(super) const THOROUGH: usize = 1024;
/// How many free records are compared, word by word, with an item that was not found.
const MAX_COMPARED: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    /// Before the records are known. A short line is more likely to state a value than to mention it.
    Lines,
    Records,
}

pub(super) fn region_at(regions: &[Range<usize>], offset: usize) -> Option<usize> {
    let index = regions.partition_point(|region| region.end <= offset);
    regions.get(index)?.contains(&offset).then_some(index)
}

/// For each item, the region that has most of its values. Of equals it takes one that is still free,
/// and then the first after the previous item's, so that equal items take equal records in turn.
pub(super) fn homes(
    items: &[Item<'_>],
    regions: &[Range<usize>],
    is_last_choice: &dyn Fn(usize) -> bool,
    search: Search,
    text: &Text<'_>,
) -> Vec<Option<usize>> {
    let tries = if search == Search::Lines { QUICK } else { THOROUGH };
    let mut is_taken = vec![false; regions.len()];
    let mut homes = Vec::with_capacity(items.len());
    let mut from = 0;
    for item in items {
        let mut own = Vec::new();
        for value in &item.values {
            if value.has_own_place {
                own.push(value);
            }
        }
        own.order_by_key(|value| value.places.len());
        let mut home = None;
        let mut best = (0, false, false, Reverse(0));
        'search: for rare in own.iter().take(2) {
            let (later, earlier) = rare.places_around(from, text);
            for place in later.iter().chain(earlier).take(tries) {
                let Some(region) = region_at(regions, text.offset(place)) else { continue };
                let found = own.iter().filter(|value| value.is_in(&regions[region], text)).count();
                let length = if search == Search::Lines { regions[region].len() } else { 0 };
                let rank = (found, !is_taken[region], !is_last_choice(region), Reverse(length));
                if rank > best {
                    home = Some(region);
                    best = rank;
                }
                if found == own.len() && !is_taken[region] && !is_last_choice(region) {
                    break 'search;
                }
            }
        }
        if let Some(region) = home {
            is_taken[region] = true;
            from = regions[region].end;
        }
        homes.push(home);
    }
    homes
}

/// Gives each item that has no home the free region that has most of its words, if that is half of
/// them. A long text is not found if the model has changed one word of it.
pub(super) fn place_by_words(
    items: &[Item<'_>],
    homes: &mut [Option<usize>],
    regions: &[Range<usize>],
    text: &Text<'_>,
) {
    if !homes.contains(&None) {
        return;
    }
    let mut is_taken = vec![false; regions.len()];
    for &region in homes.iter().flatten() {
        is_taken[region] = true;
    }
    let mut free = BTreeSet::new();
    let mut words_of_regions: Vec<Option<HashSet<String>>> = Vec::with_capacity(regions.len());
    for (region, &is_taken) in is_taken.iter().enumerate() {
        words_of_regions.push(None);
        if !is_taken {
            free.insert(region);
        }
    }
    let mut from = 0;
    for (item, home) in std::iter::zip(items, homes) {
        if home.is_none() {
            let mut own = HashSet::default();
            for value in item.values.iter().filter(|value| value.is_copied) {
                own.extend(lowercase_words(&value.node.text));
            }
            let mut most = own.len().saturating_sub(1) / 2;
            for &region in free.range(from..).chain(free.range(..from)).take(MAX_COMPARED) {
                let theirs = words_of_regions[region].get_or_insert_with(|| {
                    lowercase_words(text.part(&regions[region]).text()).collect()
                });
                let shared = own.intersection(theirs).count();
                if shared > most {
                    *home = Some(region);
                    most = shared;
                }
            }
        }
        if let Some(region) = *home {
            free.remove(&region);
            from = region;
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lies {
    InOwnRecord,
    InAnother,
    Elsewhere,
}

/// The items with a value that stands in other records and not in their own. `None` if that is so of most
/// items, and more likely means that their records were not told apart rightly.
pub(super) fn mixed(records: &Records<'_>, root: &Node) -> Option<Vec<Mixed>> {
    let &Records { family, text, ref layout, .. } = records;
    let has_clear_bounds = layout.is_table() || layout.is_telling();
    if !records.is_sure || layout.kind == Kind::Pattern && layout.figures == 0 {
        return Some(Vec::new());
    }
    let lies = |value: &Value<'_>, home: usize| {
        let own = &records.bytes[home];
        let is_in_record = |place| region_at(&records.bytes, text.offset(place)).is_some();
        let may_be_unlisted =
            value.places.len() >= BASE_PLACES && value.places_around(own.start, text).0.is_empty();
        // The matcher takes `6 3/8` as one number, though it may be two cells.
        let is_written =
            || text.part(own).text().split_whitespace().any(|word| *word == *value.node.text);
        if value.is_in(own, text) || may_be_unlisted || is_written() {
            Lies::InOwnRecord
        } else if value.places.iter().any(is_in_record) {
            Lies::InAnother
        } else {
            Lies::Elsewhere
        }
    };
    // For each field, how many values it has, and how many of those are in no record.
    let mut all: HashMap<&str, usize> = HashMap::default();
    let mut elsewhere: HashMap<&str, usize> = HashMap::default();
    let mut strays = Vec::new();
    for (index, item) in family.items.iter().enumerate() {
        let Some(home) = records.homes[index] else { continue };
        for value in item.values.iter().filter(|value| value.is_copied) {
            *all.entry(&value.node.key).or_default() += 1;
            match lies(value, home) {
                Lies::InAnother if !may_be_implied(value, index, records) => {
                    strays.push((index, home, value.node));
                }
                Lies::Elsewhere => *elsewhere.entry(&value.node.key).or_default() += 1,
                _ => {}
            }
        }
    }
    let mut mixed: Vec<Mixed> = Vec::new();
    for (index, home, node) in strays {
        // A field that is worked out, or taken from a heading, is found in some record only by chance.
        if 4 * elsewhere.get(&*node.key).unwrap_or(&0) > all[&*node.key] {
            continue;
        }
        let item = family.path_of(index);
        let Some(way) = way_to(node, root.at(&item)) else { continue };
        let stray = [&item[..], &way].concat();
        match mixed.last_mut() {
            Some(last) if last.item == item => last.strays.push(stray),
            _ => {
                let record = text.span(&records.bytes[home]);
                mixed.push(Mixed { item, strays: vec![stray], record });
            }
        }
    }
    let in_claimed_blocks: usize =
        records.claimed_blocks.iter().map(|&one| records.blocks[one].len()).sum();
    let has_spare_records = 2 * in_claimed_blocks >= 3 * family.items.len();
    let is_vague = !has_clear_bounds && layout.kind != Kind::Labelled;
    let may_be_misread = !layout.is_table() && (is_vague || has_spare_records);
    let is_misread = may_be_misread && mixed.len() > 2.max(family.items.len() / 2);
    (!is_misread).then_some(mixed)
}

/// Whether the record of the item at `index` may mean `value` by leaving it out: a date that is the
/// same as in the row above, or a quantity of 1.
fn may_be_implied(value: &Value<'_>, index: usize, records: &Records<'_>) -> bool {
    let &Records { family, text, .. } = records;
    let is_same = |other: &Value<'_>| other.node.key == value.node.key && other.node == value.node;
    let is_as_above = index > 0 && family.items[index - 1].values.iter().any(is_same);
    let is_default =
        value.node.text.parse().is_ok_and(|number: f64| number == 0.0 || number == 1.0);
    if !is_as_above && !is_default {
        return false;
    }
    let Some(home) = records.homes[index] else { return true };
    let (later, earlier) = value.places_around(records.bytes[home].start, text);
    for place in earlier.iter().rev().chain(later).take(QUICK) {
        if let Some(stated) = region_at(&records.bytes, text.offset(place)) {
            return records.fullness(home) < records.fullness(stated);
        }
    }
    true
}

fn way_to(wanted: &Node, from: &Node) -> Option<Path> {
    if std::ptr::eq(wanted, from) {
        return Some(Path::new());
    }
    for (index, child) in from.children.iter().enumerate() {
        if let Some(mut way) = way_to(wanted, child) {
            way.insert(0, index);
            return Some(way);
        }
    }
    None
}
