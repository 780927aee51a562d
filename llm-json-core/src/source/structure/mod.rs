//! The lines of sources, with their leads, cells, headings and tables.
//!
//! The search for rows and the cutting of pieces both read this one model. What a line shows and
//! where the cells of CSV end come from the source's index, so both see what the matcher sees.

mod headings;
mod lead;
mod line;
mod tables;

pub(crate) use headings::PLAIN;
pub(crate) use lead::{Lead, Marker};
pub(crate) use line::{Line, Role, tag_name};
pub(crate) use tables::{Columns, Table, bare, is_figure, is_year};

use super::{Source, Span};
use crate::base::table::HashMap;
use std::ops::Range;

/// Sources as one run of lines. An offset counts bytes from the start of the first source.
#[derive(Default)]
pub(crate) struct Text<'a> {
    sources: &'a [Source],
    /// The offset of each source's first byte.
    starts: Vec<usize>,
    by_name: HashMap<&'a str, usize>,
    pub(crate) lines: Vec<Line<'a>>,
    /// The offsets of each line, without its line break.
    pub(crate) line_bytes: Vec<Range<usize>>,
    pub(crate) tables: Vec<Table>,
}

impl<'a> Text<'a> {
    pub(crate) fn of(sources: &'a [Source]) -> Self {
        let mut text = Self { sources, ..Self::default() };
        let mut start = 0;
        for (index, source) in sources.iter().enumerate() {
            text.starts.push(start);
            text.by_name.insert(source.name(), index);
            for (at, line) in line::lines_of(source) {
                text.line_bytes.push(start + at..start + at + line.raw.len());
                text.lines.push(line);
            }
            start += source.text().len() + 1;
        }
        let mut index = 0;
        while index < text.lines.len() {
            index = text.add_heading(index).or_else(|| text.add_table(index)).unwrap_or(index + 1);
        }
        text
    }

    /// The table that has the line at `index`.
    pub(crate) fn table_at(&self, index: usize) -> Option<&Table> {
        let table = self.tables.get(self.tables.partition_point(|one| one.lines.end <= index))?;
        table.lines.contains(&index).then_some(table)
    }

    /// The first of `lines` with which a source or an HTML table or list begins.
    pub(super) fn fresh_start_in(&self, mut lines: Range<usize>) -> Option<usize> {
        lines.find(|&line| self.lines[line].is_fresh_start)
    }

    /// The line at `index` without white space around it. Past the last, a line is empty.
    fn trimmed(&self, index: usize) -> &'a str {
        self.lines.get(index).map_or("", |line| line.raw.trim())
    }

    pub(super) fn offset(&self, span: &Span) -> usize {
        self.offset_in(&span.source, span.range.start)
    }

    /// The line on which `span` starts.
    pub(super) fn line_of(&self, span: &Span) -> usize {
        self.line_at(self.offset(span))
    }

    /// The line that has `offset`, in itself or in its line break.
    pub(crate) fn line_at(&self, offset: usize) -> usize {
        self.line_bytes.partition_point(|bytes| bytes.start <= offset).saturating_sub(1)
    }

    fn offset_in(&self, source: &str, byte: usize) -> usize {
        let index = if self.sources.len() == 1 { 0 } else { self.by_name[source] };
        self.starts[index] + byte.saturating_sub(self.sources[index].range().start)
    }

    pub(super) fn bytes_of(&self, part: &Source) -> Range<usize> {
        let start = self.offset_in(part.name(), part.range().start);
        start..start + part.range().len()
    }

    pub(super) fn bytes_of_lines(&self, lines: &Range<usize>) -> Range<usize> {
        self.line_bytes[lines.start].start..self.line_bytes[lines.end - 1].end
    }

    /// The text at `bytes`, which lie in one source.
    pub(crate) fn part(&self, bytes: &Range<usize>) -> Source {
        let index = self.starts.partition_point(|&start| start <= bytes.start) - 1;
        let source = &self.sources[index];
        let start = source.range().start + bytes.start - self.starts[index];
        source.part(start..start + bytes.len())
    }

    pub(super) fn span(&self, bytes: &Range<usize>) -> Span {
        self.part(bytes).span()
    }
}
