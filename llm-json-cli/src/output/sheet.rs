//! Results as the rows of a spreadsheet.

use super::columns::{self, Shape};
use super::{Line, cell};
use anyhow::Result;
use llm_json_core::Schema;
use llm_json_core::doubt::Doubt;
use serde_json::Value;
use std::collections::HashMap;

/// Without it, Excel takes UTF-8 for the system's old code page.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Sheet {
    shape: Shape,
    names: Vec<String>,
    delimiter: u8,
    decimal_mark: char,
    has_header: bool,
}

#[derive(Clone)]
struct Row {
    cells: Vec<String>,
    /// The empty path, and then that of each item that the row lies in, such as `lines[3]`.
    paths: Vec<String>,
}

/// The whole value, or an item of a list.
struct Part<'a> {
    shape: &'a Shape,
    value: &'a Value,
    path: String,
}

impl Sheet {
    pub fn new(schema: &Schema, delimiter: u8, decimal_mark: char) -> Result<Self> {
        let (shape, names) = columns::of(schema, &["id", "doubts", "error"])?;
        Ok(Self { shape, names, delimiter, decimal_mark, has_header: false })
    }

    /// The rows of `line`, after the header if they are the first.
    pub fn rows(&mut self, line: &Line) -> Result<Vec<u8>> {
        let start = if self.has_header { &[] } else { BYTE_ORDER_MARK };
        let mut writer = csv::WriterBuilder::new()
            .delimiter(self.delimiter)
            .terminator(csv::Terminator::CRLF)
            .from_writer(start.to_vec());
        let text = |text: &str| cell::text(text, self.decimal_mark);
        let mut write = |id: &str, cells: &[String], doubts: &str, error: &str| {
            let (first, last) = ([text(id)], [text(doubts), text(error)]);
            writer.write_record(first.iter().chain(cells).chain(&last))
        };
        if !self.has_header {
            let names: Vec<String> = self.names.iter().map(|name| text(name)).collect();
            write("id", &names, "doubts", "error")?;
            self.has_header = true;
        }
        let blank = Row { cells: vec![String::new(); self.names.len()], paths: Vec::new() };
        match line {
            Line::Error { id, error } => write(id, &blank.cells, "", error)?,
            Line::Value { id, value, doubts } => {
                let mut rows = Vec::new();
                self.spread(
                    Part { shape: &self.shape, value, path: String::new() },
                    blank,
                    &mut rows,
                );
                let doubts = doubts_by_part(doubts, &rows);
                for row in &rows {
                    let own = row.paths.iter().flat_map(|path| &doubts[path.as_str()]);
                    let own: Vec<&str> = own.map(String::as_str).collect();
                    write(id, &row.cells, &own.join(" | "), "")?;
                }
            }
        }
        Ok(writer.into_inner()?)
    }

    /// Adds a row for each item of the part's lists, or one if it has none. The items of two lists
    /// never share a row, since that would pair what has nothing to do with each other.
    fn spread(&self, part: Part, mut row: Row, rows: &mut Vec<Row>) {
        row.paths.push(part.path.clone());
        let mut items = Vec::new();
        self.fill(part, &mut row.cells, &mut items);
        if items.is_empty() {
            return rows.push(row);
        }
        for item in items {
            self.spread(item, row.clone(), rows);
        }
    }

    /// Fills the cells that lie in no list, and gathers the items of the lists.
    fn fill<'a>(&self, part: Part<'a>, cells: &mut [String], items: &mut Vec<Part<'a>>) {
        let Part { shape, value, path } = part;
        match shape {
            Shape::Cell(column) => cells[*column] = cell::of(value, self.decimal_mark),
            Shape::List(shape) => {
                for (index, value) in value.as_array().into_iter().flatten().enumerate() {
                    items.push(Part { shape, value, path: format!("{path}[{index}]") });
                }
            }
            Shape::Object { fields, rest } => {
                for (key, shape) in fields {
                    let path = path_to(key, &path);
                    self.fill(Part { shape, value: &value[key], path }, cells, items);
                }
                if let (Some(column), Some(object)) = (rest, value.as_object()) {
                    let mut others = object.clone();
                    others.retain(|key, _| fields.iter().all(|(named, _)| named != key));
                    if !others.is_empty() {
                        cells[*column] = Value::Object(others).to_string();
                    }
                }
            }
        }
    }
}

/// As a doubt's path has it. Were the two to differ, the doubt would show on more rows, not on fewer.
fn path_to(key: &str, outer: &str) -> String {
    let is_word = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-$".contains(c));
    match outer {
        _ if !is_word => format!("{outer}[{}]", Value::from(key)),
        "" => key.to_owned(),
        _ => format!("{outer}.{key}"),
    }
}

/// The doubts in words, by the path of the innermost part that each lies in.
fn doubts_by_part<'a>(doubts: &[Doubt], rows: &'a [Row]) -> HashMap<&'a str, Vec<String>> {
    let paths = rows.iter().flat_map(|row| &row.paths);
    let mut by_part: HashMap<_, _> = paths.map(|path| (path.as_str(), Vec::new())).collect();
    for doubt in doubts {
        let path = doubt.path();
        let mut outer_paths = path.rmatch_indices(']').map(|(end, _)| &path[..=end]);
        let part = outer_paths.find(|outer| by_part.contains_key(outer)).unwrap_or_default();
        let words = if path.is_empty() { doubt.to_string() } else { format!("{path}: {doubt}") };
        if let Some(own) = by_part.get_mut(part) {
            own.push(words);
        }
    }
    by_part
}
