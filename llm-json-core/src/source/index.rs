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
        let cuts = [marks, elements, entities, bounds_of_cells(text)].concat();
        Self {
            lines: Lines::of(text),
            shown: View::of(Plain::of(text, cuts), false),
            asides: asides.map(|plain| View::of(plain, false)),
            with_elements: OnceLock::new(),
        }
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

fn bounds_of_cells(text: &str) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for row in delimited::tables(text).into_iter().flat_map(|table| table.rows) {
        cuts.extend(row.separators.into_iter().map(|at| (at..at + 1, Part::CellEnd)));
        if row.range.end < text.len() {
            cuts.push((row.range.end..row.range.end + 1, Part::BlockEnd));
        }
    }
    cuts
}

/// Cuts out all of a text of `len` bytes that is not in `kept`.
fn all_but(kept: &[Range<usize>], len: usize) -> Vec<Cut> {
    let starts = [0].into_iter().chain(kept.iter().map(|range| range.end));
    let ends = kept.iter().map(|range| range.start).chain([len]);
    starts.zip(ends).map(|(start, end)| (start..end, Part::BlockEnd)).collect()
}
