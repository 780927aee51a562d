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
        let Markup { marks, elements, asides, .. } = Markup::of(text);
        let entities = html::entities(text);
        let without_rest = || [all_but(&asides, text.len()), entities.clone()].concat();
        let asides = (!asides.is_empty()).then(|| Plain::of(text, without_rest()));
        let rows = delimited::rows(text);
        let cuts = [marks, elements, entities, bounds_of_cells(&rows, text)].concat();
        Self {
            lines: Lines::of(text),
            #[cfg(feature = "sources")]
            rows,
            shown: View::of(Plain::of(text, cuts), false),
            asides: asides.map(|plain| View::of(plain, false)),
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
    pub(super) fn views(
        &self,
        text: &str,
        with_elements: bool,
    ) -> impl Iterator<Item = &View> + use<'_> {
        let make = || View::of(Plain::of(text, Markup::of(text).marks), true);
        let with_elements = with_elements.then(|| self.with_elements.get_or_init(make));
        [Some(&self.shown), self.asides.as_ref(), with_elements].into_iter().flatten()
    }
}

fn bounds_of_cells(rows: &[delimited::Row], text: &str) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for row in rows {
        cuts.extend(row.separators.iter().map(|&at| (at..at + 1, Part::CellEnd)));
        if row.range.end < text.len() {
            cuts.push((row.range.end..row.range.end + 1, Part::BlockEnd));
        }
    }
    cuts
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
