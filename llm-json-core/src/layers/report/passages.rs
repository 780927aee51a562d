//! The stretches of a run's sources that a page shows.

use crate::base::order::Order;
use crate::base::text::floor_boundary;
use crate::source::{Source, Span};
use std::ops::Range;

/// A source of up to this many bytes is shown whole, and passages are joined up to this length.
const MAX_BYTES: usize = 4096;
/// How much is shown on either side of a value.
const CONTEXT_BYTES: usize = 300;

pub(super) struct Passage<'a> {
    pub(super) source: &'a Source,
    range: Range<usize>,
    /// The line that it starts in, from 1.
    line: usize,
}

impl<'a> Passage<'a> {
    /// The start of each source, which is all of a short one.
    pub(super) fn heads(sources: &'a [Source]) -> Vec<Self> {
        Self::starts(sources, MAX_BYTES)
    }

    pub(super) fn starts(sources: &'a [Source], bytes: usize) -> Vec<Self> {
        sources.iter().map(|source| Self::start(source, bytes)).collect()
    }

    fn start(source: &'a Source, bytes: usize) -> Self {
        Self { source, range: 0..floor_boundary(source.text(), bytes), line: 1 }
    }

    /// Passages that hold each of `spans`, in the order of the sources and their text.
    pub(super) fn around(sources: &'a [Source], spans: &[&Span]) -> Vec<Self> {
        let mut passages = Vec::new();
        for source in sources {
            let mut own = Vec::new();
            for &span in spans {
                if lies_in(span, source) {
                    own.push(span);
                }
            }
            own.order_by_key(|span| span.range.start);
            let mut joined: Vec<Self> = Vec::new();
            for span in &own {
                let next = Self::of(source, span);
                match joined.last_mut() {
                    Some(last) if next.range.end <= last.range.end => {}
                    Some(last) if last.can_join(&next) => last.range.end = next.range.end,
                    _ => joined.push(next),
                }
            }
            passages.append(&mut joined);
        }
        passages
    }

    fn of(source: &'a Source, Span { range, line, .. }: &Span) -> Self {
        let text = source.text();
        if text.len() <= MAX_BYTES {
            return Self::start(source, MAX_BYTES);
        }
        let start = floor_boundary(text, range.start.saturating_sub(CONTEXT_BYTES));
        let line = line.saturating_sub(text[start..range.start].matches('\n').count());
        Self { source, range: start..floor_boundary(text, range.end + CONTEXT_BYTES), line }
    }

    fn can_join(&self, next: &Self) -> bool {
        next.range.start <= self.range.end && next.range.end - self.range.start <= MAX_BYTES
    }

    pub(super) fn text(&self) -> &'a str {
        &self.source.text()[self.range.clone()]
    }

    /// The source's name and, unless this is all of it, where it starts.
    pub(super) fn caption(&self) -> String {
        let name = if self.source.name().is_empty() { "The document" } else { self.source.name() };
        if self.range.len() == self.source.text().len() {
            return name.to_owned();
        }
        format!("{name}, a part from line {}", self.line)
    }

    /// The bytes of [`Self::text`] that `span` covers, if it lies in this passage.
    pub(super) fn place_of(&self, span: &Span) -> Option<Range<usize>> {
        let Range { start, end } = span.range;
        let is_inside =
            self.range.start <= start && end <= self.range.end && lies_in(span, self.source);
        is_inside.then(|| start - self.range.start..end - self.range.start)
    }
}

/// A span from a log may point anywhere.
fn lies_in(span: &Span, source: &Source) -> bool {
    span.source == source.name() && source.text().get(span.range.clone()).is_some()
}
