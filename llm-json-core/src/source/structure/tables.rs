//! Tables: runs of lines whose cells are parted alike.

use super::headings::is_plain_heading;
use super::line::opens_with;
use super::{Line, Marker, Role, Text};
use crate::base::text::starts_with_digit;
use std::ops::Range;

const MAX_HEADER_BYTES: usize = 2000;
/// How many rows a header is compared with.
const MAX_COMPARED: usize = 100;

/// What parts the cells of a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Columns {
    /// `<td>` and its like.
    Tags,
    Pipes,
    /// A tab, a semicolon or a comma.
    Separator(char),
    /// Commas with a space after them, as prose has too.
    Commas,
    /// Runs of spaces, as where columns are aligned.
    Spaces,
    /// Single spaces, as in the text of a PDF, with a figure at either end.
    Figures,
}

pub(crate) struct Table {
    pub(crate) columns: Columns,
    /// Rules and closing tags are among them.
    pub(crate) lines: Range<usize>,
    /// The line after its header, or its first if it has no header.
    pub(crate) body: usize,
    /// Whether its header is written like its rows, and so may be one of them.
    pub(crate) has_doubtful_header: bool,
}

impl Columns {
    /// How `line` is divided, if it could be the first of a table.
    pub(super) fn of(line: &Line<'_>) -> Option<Self> {
        let text = line.visible;
        if line.columns.is_some() {
            return line.columns;
        }
        // Two spaces may also follow a full stop, or a label.
        let first_cell = text.split_once('\t').map(|(first, _)| first);
        if first_cell.is_some_and(|first| !first.ends_with([':', '!', '?'])) && !text.ends_with('.')
        {
            return Some(Self::Spaces);
        }
        for mark in [';', ','].into_iter().filter(|&mark| text.contains(mark)) {
            // Prose has long clauses between its commas, and `1,250` is one figure.
            let is_long = |cell: &str| cell.split_whitespace().count() > 4;
            let is_prose = text.ends_with(['.', ',', ';']) || text.split(mark).any(is_long);
            let is_figure = text.contains(' ') && text.split(mark).skip(1).all(starts_with_digit);
            if !is_prose && !is_figure {
                let is_spaced = mark == ',' && text.contains(", ");
                return Some(if is_spaced { Self::Commas } else { Self::Separator(mark) });
            }
        }
        ends_in_figure(text).then_some(Self::Figures)
    }

    /// Whether only a table would have them.
    pub(crate) fn are_delimited(self) -> bool {
        matches!(self, Self::Tags | Self::Pipes | Self::Separator(_))
    }

    fn cells<'a>(self, line: &Line<'a>) -> Vec<&'a str> {
        match self {
            _ if line.columns == Some(self) => line.cells.clone(),
            Self::Tags | Self::Pipes => Vec::new(),
            Self::Separator(mark) => line.visible.split(mark).map(str::trim).collect(),
            Self::Commas => line.visible.split(',').map(str::trim).collect(),
            Self::Spaces => line.visible.split('\t').collect(),
            Self::Figures => line.visible.split_whitespace().collect(),
        }
    }

    /// Whether `line` goes on with the table that `top` begins with `width` cells.
    fn goes_on(self, line: &Line<'_>, top: &Line<'_>, width: usize) -> bool {
        let is_marked_alike = line.columns == Some(self) && top.columns == Some(self);
        let cells = || self.cells(line).len();
        match self {
            Self::Tags => {
                is_marked_alike || line.is_wordless() && !opens_with(line.raw, &["/table"])
            }
            // A grid has a rule below each row.
            Self::Pipes => is_marked_alike || line.is_rule() && line.raw.contains('+'),
            _ if matches!(line.columns, Some(Self::Tags | Self::Pipes)) => false,
            // A row may lack its last cells, or have a comma that nobody quoted.
            Self::Separator(_) | Self::Commas => {
                let slack = usize::from(width > 2);
                !line.is_wordless() && (is_marked_alike || cells().abs_diff(width) <= slack)
            }
            Self::Spaces if cells() >= 2 => true,
            Self::Spaces | Self::Figures => {
                line.columns.is_none()
                    && ends_in_figure(line.visible)
                    && !is_plain_heading(line.visible, false)
            }
        }
    }
}

impl Text<'_> {
    /// Adds the table that starts at the line `first`, if one does, and gives the line after it.
    pub(super) fn add_table(&mut self, first: usize) -> Option<usize> {
        let top = Some(&self.lines[first]).filter(|top| !top.is_wordless())?;
        let is_ruled = self.lines.get(first + 1).is_some_and(Line::is_rule);
        let second = first + 1 + usize::from(is_ruled || self.is_header_over_gap(first));
        let heads_figures = || {
            let below = self.lines.get(second).and_then(Columns::of);
            (names_columns(top) && below == Some(Columns::Figures)).then_some(Columns::Figures)
        };
        let resumed = self.resumed_by(top);
        let columns = resumed.or_else(|| Columns::of(top)).or_else(heads_figures)?;
        let width = columns.cells(top).len();
        // Some programs write a blank line after each row of CSV.
        let is_double_spaced = matches!(top.columns, Some(Columns::Separator(_)))
            && self.trimmed(first + 1).is_empty()
            && self.trimmed(first + 3).is_empty();
        let mut end = second;
        while let Some(line) = self.lines.get(end)
            && !line.is_fresh_start
            && (columns.goes_on(line, top, width) || is_double_spaced && line.is_blank())
        {
            end += 1;
        }
        let mut rows = Vec::new();
        for row in first..end {
            if !self.lines[row].is_wordless() {
                rows.push(row);
            }
        }

        let least_rows = match columns {
            _ if top.columns.or(resumed).is_some() => 1,
            Columns::Commas | Columns::Figures if !is_ruled => 3,
            _ => 2,
        };
        if rows.len() < least_rows {
            return None;
        }
        for &row in &rows {
            self.lines[row].cells = columns.cells(&self.lines[row]);
            self.lines[row].columns = Some(columns);
        }
        let table = self.with_header(columns, first..end, &rows);
        for line in &mut self.lines[first..table.body] {
            line.role = Role::Header;
        }
        self.tables.push(table);
        Some(end)
    }

    /// Whether the line at `index` names aligned columns whose figures begin after a blank line.
    fn is_header_over_gap(&self, index: usize) -> bool {
        let Some([top, gap, row]) = self.lines.get(index..index + 3) else { return false };
        gap.is_blank()
            && names_columns(top)
            && row.visible.contains(char::is_numeric)
            && Columns::of(top) == Some(Columns::Spaces)
            && Columns::of(row) == Some(Columns::Spaces)
    }

    /// The columns of the last table, if `line` is one more row of it, as after a page's foot.
    fn resumed_by(&self, line: &Line<'_>) -> Option<Columns> {
        let last =
            self.tables.last().filter(|last| matches!(last.columns, Columns::Separator(_)))?;
        let width = self.lines[last.lines.start].cells.len();
        let is_bare =
            line.columns.is_none() && !line.visible.contains(", ") && !line.visible.contains('\t');
        (is_bare && last.columns.cells(line).len() == width).then_some(last.columns)
    }

    /// The table at `lines`, of which `rows` have words. Its header is the rows that a rule or `<th>`
    /// marks, or else a first row with no figure.
    fn with_header(&self, columns: Columns, lines: Range<usize>, rows: &[usize]) -> Table {
        let top = &self.lines[lines.start];
        let is_ruled = |row: usize| self.lines.get(row + 1).is_some_and(Line::is_rule);
        // In a grid, a rule marks nothing.
        let has_rule = is_ruled(lines.start) && (rows.len() < 2 || !is_ruled(rows[1]));
        let untagged = rows.iter().position(|&row| self.lines[row].role != Role::Header);
        let marked = untagged.unwrap_or(rows.len()).max(usize::from(has_rule));
        let is_guessed = marked == 0 && rows.len() >= 2 && may_head(top, &self.lines[rows[1]]);
        let body = rows.get(marked + usize::from(is_guessed)).copied().unwrap_or(lines.end);
        let is_short = self.line_bytes[body.max(lines.start + 1) - 1].end
            <= self.line_bytes[lines.start].start + MAX_HEADER_BYTES;
        let has_doubtful_header = is_guessed
            && !top.visible.contains(char::is_numeric)
            && self.is_written_like(top, &rows[1..rows.len().min(1 + MAX_COMPARED)]);
        Table {
            columns,
            body: if is_short { body } else { lines.start },
            lines,
            has_doubtful_header,
        }
    }

    /// Whether each cell of `top` that has words is written like that of one of `rows`.
    fn is_written_like(&self, top: &Line<'_>, rows: &[usize]) -> bool {
        for (column, cell) in top.cells.iter().enumerate() {
            let is_alike = |&row: &usize| {
                self.lines[row].cells.get(column).is_some_and(|own| style(own) == style(cell))
            };
            if cell.contains(char::is_alphanumeric) && !rows.iter().any(is_alike) {
                return false;
            }
        }
        true
    }
}

/// Whether `top` may name the columns of `row`: it has no figure but years.
fn may_head(top: &Line<'_>, row: &Line<'_>) -> bool {
    let is_name = |(column, name): (usize, &&str)| {
        let value = row.cells.get(column).copied().unwrap_or_default();
        !is_figure(name) || is_year(name.trim_matches('"')) && !is_year(value.trim_matches('"'))
    };
    match top.columns {
        _ if matches!(top.lead.marker, Marker::Bullet | Marker::Number(_)) => false,
        Some(Columns::Figures) => names_columns(top),
        _ => top.cells.iter().enumerate().all(is_name),
    }
}

/// The kinds of characters in `cell`.
fn style(cell: &str) -> [bool; 4] {
    [
        cell.contains(char::is_uppercase),
        cell.contains(char::is_lowercase),
        cell.contains(char::is_numeric),
        cell.contains(['.', '@', '/']),
    ]
}

fn names_columns(line: &Line<'_>) -> bool {
    !line.visible.contains(char::is_numeric)
        && !line.visible.ends_with(['.', ':', ','])
        && (2..=16).contains(&line.visible.split_whitespace().count())
}

/// Whether the first or the last word of `line` is a figure.
fn ends_in_figure(line: &str) -> bool {
    let mut words = line.split_whitespace();
    words.next().is_some_and(is_figure) || words.next_back().is_some_and(is_figure)
}

pub(crate) fn is_figure(word: &str) -> bool {
    word.contains(char::is_numeric) && !word.contains(char::is_alphabetic) && !word.ends_with('.')
}

pub(crate) fn is_year(word: &str) -> bool {
    word.len() == 4 && (word.starts_with("19") || word.starts_with("20"))
}

/// `text` from its first letter or digit to its last.
pub(crate) fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| !c.is_alphanumeric())
}
