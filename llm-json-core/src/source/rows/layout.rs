//! How a list's records are laid out, as its items show, and all the records of that layout.

use super::claims::{self, Search};
use super::frames::Frames;
use super::lists::{Family, Item};
use super::openings::Opening;
use super::{cells, frames, patterns};
use crate::base::table::HashSet;
use crate::source::structure::{Columns, Line, Text};
use std::ops::Range;

/// How many items a guess about the layout is tried on.
pub(super) const SAMPLE: usize = 24;

/// An item, and a line that it has a value on.
pub(super) type Placed<'a> = (&'a Item<'a>, usize);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Unlike,
    /// It may be a row, if it stands among rows.
    Partial,
    Full,
}

pub(super) struct Record {
    pub(super) lines: Range<usize>,
    pub(super) likeness: Likeness,
    /// Whether it follows the one before with nothing foreign between.
    pub(super) is_joined: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The rows of tables whose cells are delimited.
    Table(Columns),
    /// Lines with their figures in the same places.
    Pattern,
    /// Each record opens with a bullet, a number, a label or a heading, or is a paragraph.
    Opened,
    /// The same, and a record shows by several labels what it is, wherever it stands.
    Labelled,
}

pub(super) struct Layout {
    pub(super) kind: Kind,
    pub(super) records: Vec<Record>,
    /// How many figures each record's line has at least. With none, a heading looks just like a row.
    pub(super) figures: usize,
}

impl Layout {
    /// The layout, and the lines that it was learnt from, in order. `None` unless most of the items come
    /// from lines of their own.
    pub(super) fn of(family: &Family<'_>, text: &Text<'_>) -> Option<(Self, Vec<usize>)> {
        let homes = claims::homes(&family.items, &text.line_bytes, &|_| false, Search::Lines, text);
        let (mut placed, mut examples) = (Vec::new(), Vec::new());
        for (index, item) in family.items.iter().enumerate() {
            if let Some(line) = homes[index] {
                placed.push((item, line));
                examples.push(line);
            }
        }
        examples.sort_unstable();
        examples.dedup();
        if 3 * placed.len() < family.items.len() || 4 * examples.len() < 3 * placed.len() {
            return None;
        }
        if family.items.is_empty() {
            examples.push(first_row_under_fields(family, text)?);
        }
        let are_plain = most(&examples, &|line| text.lines[line].lead.is_plain());
        let opened = || Some(Opening::of(&placed, text)?.layout(&examples, text));
        let layout = if let Some(table) = cells::layout(family, &examples, text) {
            if are_plain { table } else { opened().unwrap_or(table) }
        } else {
            let (placed, lines) = on_figures(&placed, &examples, text);
            let frames = Frames::of(&lines, text);
            let pattern = || patterns::layout(&frames, family, &placed, &lines, text);
            let are_rows =
                are_plain && frames.figures() >= 2 && have_neighbours(&lines, &frames, text);
            if are_rows { pattern() } else { opened().unwrap_or_else(pattern) }
        };
        Some((layout, examples))
    }

    pub(super) fn is_table(&self) -> bool {
        matches!(self.kind, Kind::Table(_))
    }

    pub(super) fn has_marks(&self) -> bool {
        matches!(self.kind, Kind::Opened | Kind::Labelled)
    }

    /// Whether its figures are those of rows, and not of any line that ends in a number.
    pub(super) fn is_telling(&self) -> bool {
        self.figures >= if self.is_table() { 1 } else { 2 }
    }

    /// Whether `line`, which is no record, has columns, as the header of another table does.
    pub(super) fn has_columns(&self, line: &Line<'_>) -> bool {
        match self.kind {
            Kind::Table(columns) => line.columns == Some(columns) && line.filled_cells() >= 2,
            _ => line.visible.contains('\t') && frames::count_figures(line) == 0,
        }
    }

    /// How many cells or figures `line` has.
    pub(super) fn fullness(&self, line: &Line<'_>) -> usize {
        if self.is_table() { line.filled_cells() } else { frames::count_figures(line) }
    }
}

/// The first row of the first table whose header names most of an item's fields.
fn first_row_under_fields(family: &Family<'_>, text: &Text<'_>) -> Option<usize> {
    let least_named = family.fields.len().div_ceil(2).max(2);
    for table in &text.tables {
        let header = &text.lines[table.lines.start..table.body];
        if table.columns != Columns::Figures
            && table.lines.contains(&table.body)
            && header.iter().any(|line| family.fields_named_in(line) >= least_named)
        {
            return Some(table.body);
        }
    }
    None
}

/// `placed` and their `examples`, but for items that were placed on a line beside their figures, where
/// most were placed on those. Such a line, as the name on a receipt, does not show the pattern.
fn on_figures<'a>(
    placed: &[Placed<'a>],
    examples: &[usize],
    text: &Text<'_>,
) -> (Vec<Placed<'a>>, Vec<usize>) {
    let has_figure = |line: usize| frames::count_figures(&text.lines[line]) > 0;
    let have_figures = most(examples, &has_figure);
    let mut own = Vec::new();
    let mut beside = HashSet::default();
    for &(item, line) in placed {
        if have_figures && !has_figure(line) && !item.is_wholly_in(&text.line_bytes[line], text) {
            beside.insert(line);
        } else {
            own.push((item, line));
        }
    }
    let mut lines = examples.to_vec();
    lines.retain(|line| !beside.contains(line));
    (own, lines)
}

/// Whether most of `examples` have another line with their frame near them.
fn have_neighbours(examples: &[usize], frames: &Frames, text: &Text<'_>) -> bool {
    most(&examples[..examples.len().min(SAMPLE)], &|line| {
        let near = &text.lines[line.saturating_sub(2)..text.lines.len().min(line + 3)];
        near.iter().filter(|line| frames.likeness(line) == Likeness::Full).count() >= 2
    })
}

pub(super) fn most(lines: &[usize], test: &dyn Fn(usize) -> bool) -> bool {
    2 * lines.iter().filter(|&&line| test(line)).count() > lines.len()
}

pub(super) fn median(mut numbers: Vec<usize>) -> Option<usize> {
    numbers.sort_unstable();
    numbers.get(numbers.len().checked_sub(1)? / 2).copied()
}
