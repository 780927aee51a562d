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
    let mut found = Vec::new();
    for row in rows {
        found.push(Missing { position: position(row, record), row: Some(row), other: None });
    }
    found.order_by_key(|missing| missing.position);
    for (other, place) in doubt.others().iter().zip(places) {
        if !other.is_item {
            continue;
        }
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
    let mut described = Vec::new();
    for Missing { position, row, other } in &found {
        let before = reached.partition_point(|item| position.is_none() || item <= position);
        described.push(json!({
            "before": before,
            "text": row.and_then(|row| text_of(row, record)).map(|text| clip(text, MAX_ROW_CHARS)),
            "json": other.map(|other| other.value.to_string()),
            "from": other.map(|other| &other.from),
        }));
    }
    described
}

impl Missing<'_> {
    fn holds(&self, place: &Span) -> bool {
        let Some(row) = self.row else { return false };
        row.source == place.source && row.range.contains(&place.range.start)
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
            if let Some(evidence) = record.evidence.get(&joined(&item_path, within)) {
                places.push(evidence.spans());
            }
        });
        if let Some(span) = surest(&places) {
            furthest = furthest.max(position(span, record));
        }
        reached.push(furthest);
    }
    reached
}

/// Of the places of an item's values, the first of the value that has the fewest.
pub(super) fn surest<'a>(places: &[&'a [Span]]) -> Option<&'a Span> {
    let mut fewest: &[Span] = &[];
    for &spans in places {
        if fewest.is_empty() || (!spans.is_empty() && spans.len() < fewest.len()) {
            fewest = spans;
        }
    }
    fewest.first()
}

fn position(span: &Span, record: &Record) -> Option<Position> {
    let source = record.sources.iter().position(|source| source.name() == span.source)?;
    Some((source, span.range.start))
}

fn text_of<'a>(span: &Span, record: &'a Record) -> Option<&'a str> {
    let (source, _) = position(span, record)?;
    Some(record.sources[source].text().get(span.range.clone())?.trim())
}
