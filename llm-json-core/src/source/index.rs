//! All that is worked out about a text once, for every value and attempt.

use super::lines::Lines;
use super::markup::Markup;
use super::plain::{Cut, Part, Plain};
use super::view::View;
use super::{delimited, html};
use std::ops::Range;
use std::sync::OnceLock;

pub(super) struct Index {
    pub(super) lines: Lines,
    /// The rows of its CSV and TSV, in order.
    #[cfg(feature = "sources")]
    pub(super) rows: Vec<delimited::Row>,
    /// What a reader sees.
    shown: View,
    /// What its tags and links say besides, if anything.
    asides: Option<View>,
    /// The text with its tags, links and entities, for a value that was copied with them.
    with_elements: OnceLock<View>,
}

impl Index {
    pub(super) fn of(text: &str) -> Self {
        let Markup { marks: mut cuts, elements, asides: aside_ranges, .. } = Markup::of(text);
        let entities = html::entities(text);
        let mut asides = None;
        if !aside_ranges.is_empty() {
            let mut cuts = all_but(&aside_ranges, text.len());
            for entity in &entities {
                cuts.push(entity.clone());
            }
            asides = Some(View::of(Plain::of(text, cuts), false));
        }
        let rows = delimited::rows(text);
        cuts.extend(elements);
        cuts.extend(entities);
        add_bounds_of_cells(&rows, text, &mut cuts);
        Self {
            lines: Lines::of(text),
            #[cfg(feature = "sources")]
            rows,
            shown: View::of(Plain::of(text, cuts), false),
            asides,
            with_elements: OnceLock::new(),
        }
    }

    /// What a reader sees of the text at `bytes`.
    #[cfg(feature = "sources")]
    pub(super) fn shown(&self, bytes: &Range<usize>) -> &str {
        let plain = &self.shown.plain;
        plain.text.get(plain.in_plain(bytes)).unwrap_or_default()
    }

    /// The ways to see `text`, which this is the index of.
    pub(super) fn views(&self, text: &str, with_elements: bool) -> Vec<&View> {
        let mut views = vec![&self.shown];
        if let Some(asides) = &self.asides {
            views.push(asides);
        }
        if with_elements {
            let make = || View::of(Plain::of(text, Markup::of(text).marks), true);
            views.push(self.with_elements.get_or_init(make));
        }
        views
    }
}

fn add_bounds_of_cells(rows: &[delimited::Row], text: &str, cuts: &mut Vec<Cut>) {
    for row in rows {
        for &at in &row.separators {
            cuts.push((at..at + 1, Part::CellEnd));
        }
        if row.range.end < text.len() {
            cuts.push((row.range.end..row.range.end + 1, Part::BlockEnd));
        }
    }
}

/// Cuts out all of a text of `len` bytes that is not in `kept`.
fn all_but(kept: &[Range<usize>], len: usize) -> Vec<Cut> {
    let mut cuts = Vec::new();
    let mut start = 0;
    for range in kept {
        cuts.push((start..range.start, Part::BlockEnd));
        start = range.end;
    }
    cuts.push((start..len, Part::BlockEnd));
    cuts
}
