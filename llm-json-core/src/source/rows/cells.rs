//! Records that are the rows of a table with delimited cells.

use super::EmptyField;
use super::layout::{Kind, Layout, Likeness, Record, median};
use super::lists::Family;
use super::records::Records;
use crate::base::suspect::is_filler;
use crate::base::table::HashMap;
use crate::read::answer::{self, Node};
use crate::source::structure::{Line, Text, bare};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Empty,
    Text,
    Figure,
}

impl Cell {
    fn of(text: &str) -> Self {
        match text.chars().find(|c| c.is_alphanumeric()) {
            None => Self::Empty,
            Some(first) if first.is_numeric() => Self::Figure,
            Some(_) => Self::Text,
        }
    }
}

/// The rows of the tables that are like those of `examples`, if most of these lie in such tables.
pub(super) fn layout(family: &Family<'_>, examples: &[usize], text: &Text<'_>) -> Option<Layout> {
    let mut in_tables = Vec::new();
    for &line in examples {
        if let Some(table) = text.table_at(line)
            && table.columns.are_delimited()
        {
            in_tables.push((line, table.columns));
        }
    }
    let &(_, columns) = in_tables.get(in_tables.len() / 2)?;
    let (mut rows, mut widths) = (Vec::new(), Vec::new());
    for &(line, own_columns) in &in_tables {
        if own_columns == columns {
            rows.push(&text.lines[line]);
            widths.push(text.lines[line].cells.len());
        }
    }
    if 2 * rows.len() <= examples.len() {
        return None;
    }
    let width = median(widths)?;
    let mut least = vec![Cell::Figure; width];
    for row in &rows {
        if row.cells.len() == width {
            for (column, cell) in row.cells.iter().enumerate() {
                least[column] = least[column].min(Cell::of(cell));
            }
        }
    }
    let figures = least.iter().filter(|&&cell| cell == Cell::Figure).count();

    let mut records = Vec::new();
    for table in text.tables.iter().filter(|table| table.columns == columns) {
        if text.lines[table.lines.clone()].iter().all(|row| row.cells.len() != width) {
            continue;
        }
        let mut is_joined = false;
        for index in table.lines.clone().filter(|&index| !text.lines[index].is_wordless()) {
            let mut likeness = likeness(&text.lines[index], &least, figures > 0);
            if examples.binary_search(&index).is_ok() {
                likeness = likeness.max(Likeness::Partial);
            } else if family.is_header(index, text) {
                likeness = Likeness::Unlike;
            }
            if likeness != Likeness::Unlike {
                records.push(Record { lines: index..index + 1, likeness, is_joined });
            }
            is_joined = likeness != Likeness::Unlike;
        }
    }
    Some(Layout { kind: Kind::Table(columns), records, figures })
}

/// How like the claimed rows `row` is. They have at `least` these cells.
fn likeness(row: &Line<'_>, least: &[Cell], has_figures: bool) -> Likeness {
    let is_as_wide = row.cells.len() == least.len();
    let pairs = || std::iter::zip(&row.cells, least);
    if is_as_wide && pairs().all(|(cell, &least)| Cell::of(cell) >= least) {
        return Likeness::Full;
    }
    // A header has words in place of figures, and a subheading is bold or ends in a colon.
    let is_figure = |cell: &&str| Cell::of(cell) == Cell::Figure;
    let lacks_only_figures = || {
        is_as_wide
            && has_figures
            && pairs().all(|(cell, &least)| least != Cell::Figure || is_blank(cell))
    };
    let is_row = if row.filled_cells() >= 2 {
        !has_figures || row.cells.iter().any(is_figure) || lacks_only_figures()
    } else {
        lacks_only_figures() && !row.raw.contains('*') && !row.visible.contains(':')
    };
    if is_row { Likeness::Partial } else { Likeness::Unlike }
}

fn is_blank(cell: &str) -> bool {
    Cell::of(cell) == Cell::Empty || is_filler(cell)
}

fn is_left_empty(value: &Node) -> bool {
    value.is_null() || value.kind == answer::Kind::Text && value.text.trim().is_empty()
}

/// The fields that an item leaves empty, though its row fills the column that other items have them from.
pub(super) fn empty_fields(records: &Records<'_>, root: &Node) -> Vec<EmptyField> {
    let &Records { family, text, .. } = records;
    let mut rows = Vec::new();
    for &(record, item) in &records.claims {
        let Record { lines, likeness, .. } = &records.layout.records[record];
        if *likeness == Likeness::Full && records.layout.is_table() {
            rows.push((record, item, &text.lines[lines.start].cells));
        }
    }
    // For each field, the columns whose cell is just its value in every row, and the kind of those cells.
    let mut sources: Vec<Vec<(usize, Cell)>> = Vec::new();
    let mut indices: HashMap<&str, usize> = HashMap::default();
    for &(record, item, cells) in &rows {
        for value in &family.items[item].values {
            let Some(place) = value.place_in(&records.bytes[record], text) else { continue };
            let start = text.offset(place);
            let written = text.part(&(start..start + place.range.len()));
            let index = *indices.entry(&value.node.key).or_insert(sources.len());
            if index == sources.len() {
                sources.push(Vec::new());
                for (column, cell) in cells.iter().enumerate() {
                    sources[index].push((column, Cell::of(cell)));
                }
            }
            sources[index].retain(|&(column, _)| bare(cells[column]) == bare(written.text()));
        }
    }
    let mut empty = Vec::new();
    for field in &family.fields {
        let Some(&index) = indices.get(field) else { continue };
        let [(column, kind)] = sources[index][..] else { continue };
        for &(record, item, cells) in &rows {
            let item = family.path_of(item);
            let is_given = root.at(&item).member(field).is_some_and(|value| !is_left_empty(value));
            if !is_given && Cell::of(cells[column]) == kind && !is_blank(cells[column]) {
                let record = text.span(&records.bytes[record]);
                empty.push(EmptyField { item, field: (*field).to_owned(), record });
            }
        }
    }
    empty
}
