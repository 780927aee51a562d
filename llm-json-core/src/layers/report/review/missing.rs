//! The rows that a list may lack, each with the place where it would go.

use crate::base::order::Order;
use crate::base::outcome::{Doubt, Other, Reason};
use crate::base::path::joined;
use crate::base::text::clip;
use crate::model::record::Record;
use crate::read::answer::Node;
use crate::source::Span;
use serde_json::{Value, json};

const MAX_ROW_CHARS: usize = 1000;

/// A source's place among the run's, and a byte of it.
type Position = (usize, usize);

/// A row of the source, an item that another reply has, or both.
struct Missing<'a> {
    position: Option<Position>,
    row: Option<&'a Span>,
    other: Option<&'a Other>,
}

/// What `list` may lack, in the order of the source. `places` has a place in the source for each of
/// the doubt's other values, if one was found.
pub(super) fn missing(
    doubt: &Doubt,
    places: &[Option<Span>],
    list: &Node,
    record: &Record,
) -> Vec<Value> {
    let rows = if doubt.reasons().contains(&Reason::RowsLeftOut) { doubt.spans() } else { &[] };
    let of_row = |row| Missing { position: position(row, record), row: Some(row), other: None };
    let mut found: Vec<Missing<'_>> = rows.iter().map(of_row).collect();
    found.order_by_key(|missing| missing.position);
    for (other, place) in doubt.others().iter().zip(places).filter(|(other, _)| other.is_item) {
        let position = place.as_ref().and_then(|place| position(place, record));
        // An item that stands in a missing row is that row, and must not be added twice.
        let after = found[..rows.len()].partition_point(|row| row.position <= position);
        match (found[..after].last_mut(), place) {
            (Some(row), Some(place)) if row.holds(place) => row.other = row.other.or(Some(other)),
            _ => found.push(Missing { position, row: None, other: Some(other) }),
        }
    }
    if found.is_empty() || !list.is_list() {
        return Vec::new();
    }
    found.order_by_key(|missing| (missing.position.is_none(), missing.position));

    let reached = reached(list, doubt.path(), record);
    let describe = |Missing { position, row, other }: &Missing<'_>| {
        let before = reached.partition_point(|item| position.is_none() || item <= position);
        json!({
            "before": before,
            "text": row.and_then(|row| text_of(row, record)).map(|text| clip(text, MAX_ROW_CHARS)),
            "json": other.map(|other| other.value.to_string()),
            "from": other.map(|other| &other.from),
        })
    };
    found.iter().map(describe).collect()
}

impl Missing<'_> {
    fn holds(&self, place: &Span) -> bool {
        let holds =
            |row: &Span| row.source == place.source && row.range.contains(&place.range.start);
        self.row.is_some_and(holds)
    }
}

/// For each item, the furthest position that it or an earlier one has.
fn reached(list: &Node, path: &str, record: &Record) -> Vec<Option<Position>> {
    let mut reached = Vec::new();
    let mut furthest = None;
    for (index, item) in list.children.iter().enumerate() {
        let item_path = format!("{path}[{index}]");
        let mut places = Vec::new();
        item.for_each_leaf(&mut |within, _| {
            let evidence = record.evidence.get(&joined(&item_path, within));
            places.extend(evidence.map(|evidence| evidence.spans()));
        });
        furthest = furthest.max(surest(places).and_then(|span| position(span, record)));
        reached.push(furthest);
    }
    reached
}

/// Of the places of an item's values, the first of the value that has the fewest.
pub(super) fn surest(places: Vec<&[Span]>) -> Option<&Span> {
    places.into_iter().filter(|spans| !spans.is_empty()).min_by_key(|spans| spans.len())?.first()
}

fn position(span: &Span, record: &Record) -> Option<Position> {
    let source = record.sources.iter().position(|source| source.name() == span.source)?;
    Some((source, span.range.start))
}

fn text_of<'a>(span: &Span, record: &'a Record) -> Option<&'a str> {
    let (source, _) = position(span, record)?;
    Some(record.sources[source].text().get(span.range.clone())?.trim())
}
