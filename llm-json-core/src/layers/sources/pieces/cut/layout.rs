//! The headings and tables of a plain text, and how well each line would start a piece.

use super::headings::is_plain_heading;
use super::rows::{
    Columns, cells, columns, ends_in_figure, is_header, is_rule, names_columns, spaced_cells,
};
use std::ops::Range;

const MAX_HEADING_BYTES: usize = 200;
pub(super) const MAX_HEADER_BYTES: usize = 2000;
/// Fewer lines with equal commas are chance.
const MIN_TABLE_LINES: usize = 3;
/// A quote that is still open after so many lines was never one.
const MAX_CELL_LINES: usize = 20;
/// The level of a heading that has no marks: below all that do.
const PLAIN: usize = 7;

/// How good a place to cut is, from the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Seam {
    /// Within a row, or after a heading or a header.
    Unwanted,
    /// Before an indented line, which goes on from the last.
    Continuation,
    Line,
    /// After a line that ends a sentence.
    FullStop,
    Paragraph,
    Heading,
}

pub(super) struct Line {
    pub(super) start: usize,
    pub(super) seam: Seam,
}

pub(super) struct Heading {
    /// Empty if it only ends the section before it.
    pub(super) range: Range<usize>,
    /// From 1, for the highest.
    pub(super) level: usize,
}

pub(super) struct Table {
    /// Empty if it has none.
    pub(super) header: Range<usize>,
    pub(super) end: usize,
}

/// Each list is in the order of the text.
pub(super) struct Layout<'a> {
    pub(super) text: &'a str,
    pub(super) lines: Vec<Line>,
    pub(super) headings: Vec<Heading>,
    pub(super) tables: Vec<Table>,
}

impl<'a> Layout<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let ends = memchr::memchr3_iter(b'\n', b'\r', b'\x0c', text.as_bytes());
        let starts = ends.filter(|&at| !text[at..].starts_with("\r\n")).map(|at| at + 1);
        let starts = [0].into_iter().chain(starts).filter(|&start| start < text.len());
        let lines = starts.map(|start| Line { start, seam: Seam::Line }).collect();
        let mut layout = Self { text, lines, headings: Vec::new(), tables: Vec::new() };
        for index in 1..layout.lines.len() {
            layout.lines[index].seam = layout.seam_before(index);
        }
        let mut index = 0;
        while index < layout.lines.len() {
            index =
                layout.add_heading(index).or_else(|| layout.add_table(index)).unwrap_or(index + 1);
        }
        layout
    }

    fn start(&self, index: usize) -> usize {
        self.lines.get(index).map_or(self.text.len(), |line| line.start)
    }

    pub(super) fn bytes(&self, lines: Range<usize>) -> Range<usize> {
        self.start(lines.start)..self.start(lines.end)
    }

    /// The bytes of the line that has the byte `at`.
    pub(super) fn line_around(&self, at: usize) -> Range<usize> {
        let next = self.lines.partition_point(|line| line.start <= at);
        self.bytes(next - 1..next)
    }

    /// With its line break. Past the last, a line is empty.
    pub(super) fn raw(&self, index: usize) -> &'a str {
        &self.text[self.bytes(index..index + 1)]
    }

    pub(super) fn indent(&self, index: usize) -> usize {
        self.raw(index).len() - self.raw(index).trim_start().len()
    }

    pub(super) fn line(&self, index: usize) -> &'a str {
        self.raw(index).trim_start_matches('\u{feff}').trim()
    }

    fn seam_before(&self, index: usize) -> Seam {
        let previous = self.line(index - 1);
        if self.line(index).is_empty() {
            Seam::Line
        } else if previous.is_empty() || self.raw(index - 1).ends_with('\x0c') {
            Seam::Paragraph
        } else if self.indent(index) > self.indent(index - 1) {
            Seam::Continuation
        } else if previous.ends_with(['.', '!', '?', '。', '！', '？']) {
            Seam::FullStop
        } else {
            Seam::Line
        }
    }

    /// Discourages a cut within `lines`, or between them and the next line that is not blank.
    fn keep_together(&mut self, lines: Range<usize>) {
        let filled = (lines.end..self.lines.len()).find(|&index| !self.line(index).is_empty());
        let end = filled.map_or(self.lines.len(), |index| index + 1);
        for line in &mut self.lines[lines.start + 1..end] {
            line.seam = Seam::Unwanted;
        }
    }

    /// Adds the heading at line `index`, if it is one, and gives the line after it.
    fn add_heading(&mut self, index: usize) -> Option<usize> {
        let line = self.line(index);
        if line.is_empty() || line.len() > MAX_HEADING_BYTES {
            return None;
        }
        let marks = line.len() - line.trim_start_matches('#').len();
        let below = self.line(index + 1);
        let is_underlined = |mark| {
            below.len() >= 3
                && below.chars().all(|c| c == mark)
                && columns(line).is_none()
                && !line.contains("  ")
        };
        let stands_apart = index == 0 || self.line(index - 1).is_empty();
        let (level, lines) = match marks {
            1..=6 if line[marks..].starts_with(' ') && !line[marks..].starts_with(" |") => {
                (marks, 1)
            }
            _ if stands_apart && is_underlined('=') => (1, 2),
            _ if stands_apart && is_underlined('-') => (2, 2),
            _ if is_plain_heading(line, stands_apart && below.is_empty()) => (PLAIN, 1),
            _ => return None,
        };
        // Three plain ones in a row are a table of contents, and nothing stands under the last.
        let is_listed = level == PLAIN
            && index >= 2
            && (index - 2..index).all(|above| is_plain_heading(self.line(above), false));
        let end = self.start(if is_listed { index } else { index + 1 });
        self.headings.push(Heading { range: self.start(index)..end, level });
        if self.lines[index].seam != Seam::Unwanted {
            self.lines[index].seam = Seam::Heading;
        }
        self.keep_together(index..index + lines);
        Some(index + lines)
    }

    /// Adds the table that starts at line `first`, if one does, and gives the line after it.
    fn add_table(&mut self, first: usize) -> Option<usize> {
        let is_ruled = is_rule(self.line(first + 1));
        let body = first + 1 + usize::from(is_ruled);
        let top = self.line(first);
        if top.is_empty() || is_rule(top) {
            return None;
        }
        let heads_figures =
            || names_columns(top) && columns(self.line(body)) == Some(Columns::Figures);
        let kind = columns(top).or_else(|| heads_figures().then_some(Columns::Figures))?;
        let mut end = body;
        let mut rows = 1;
        while let Some(next) = self.row_end(end, kind) {
            for line in &mut self.lines[end + 1..next] {
                line.seam = Seam::Unwanted;
            }
            end = next;
            rows += 1;
        }
        if rows < MIN_TABLE_LINES - usize::from(is_ruled || kind == Columns::Pipes) {
            return None;
        }
        let has_header =
            top.len() <= MAX_HEADER_BYTES && (is_ruled || is_header(top, self.line(body), kind));
        if has_header {
            self.keep_together(first..body);
        }
        let header = self.start(first)..self.start(if has_header { body } else { first });
        self.tables.push(Table { header, end: self.start(end) });
        Some(end)
    }

    /// The line after the row that starts at line `index`, if it is a row of this kind.
    fn row_end(&self, index: usize, kind: Columns) -> Option<usize> {
        let line = self.line(index);
        let is_row = match kind {
            _ if line.is_empty() => false,
            // A grid has a rule below each row.
            Columns::Pipes => line.contains('|') || line.starts_with('+') && is_rule(line),
            Columns::Spaced if spaced_cells(line).nth(1).is_some() => true,
            Columns::Spaced | Columns::Figures => {
                ends_in_figure(line) && !is_plain_heading(line, false)
            }
            Columns::Delimited(delimiter, count) => {
                if let Some(end) = self.quotes_end(index) {
                    let row = &self.text[self.start(index)..self.start(end)];
                    let found = cells(row, delimiter).count() - 1;
                    // A row may lack its last cells, or have a comma that nobody quoted.
                    if found == count || count > 1 && found.abs_diff(count) == 1 {
                        return Some(end);
                    }
                }
                line.matches(delimiter).count() == count
            }
        };
        is_row.then_some(index + 1)
    }

    /// The first line after `first` with no quote left open. A quoted cell may hold line breaks.
    fn quotes_end(&self, first: usize) -> Option<usize> {
        let mut quotes = 0;
        for index in first..self.lines.len().min(first + MAX_CELL_LINES) {
            quotes += self.raw(index).matches('"').count();
            if quotes % 2 == 0 {
                return Some(index + 1);
            }
        }
        None
    }
}
