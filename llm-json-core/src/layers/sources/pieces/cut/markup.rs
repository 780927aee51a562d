//! What tags and brackets enclose, as in HTML, XML and JSON.

use super::layout::{MAX_HEADER_BYTES, Table};
use std::collections::HashMap;
use std::ops::Range;

pub(super) struct Element<'a> {
    /// The name of its tag, or its opening bracket.
    name: &'a str,
    pub(super) range: Range<usize>,
}

/// Each one that is closed, in the order of their ends.
pub(super) fn elements(text: &str) -> Vec<Element<'_>> {
    let mut elements = Vec::new();
    let mut open: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, byte) in text.bytes().enumerate() {
        let (name, end) = match byte {
            b'{' | b'[' => (&text[at..=at], None),
            b'}' => ("{", Some(at + 1)),
            b']' => ("[", Some(at + 1)),
            b'<' if text[at..].starts_with("</") => {
                let name = tag_name(&text[at + 2..]);
                let after = at + 2 + name.len();
                (name, Some(after + usize::from(text[after..].starts_with('>'))))
            }
            b'<' => (tag_name(&text[at + 1..]), None),
            _ => continue,
        };
        let starts = open.entry(name).or_default();
        match end {
            Some(end) => {
                elements.extend(starts.pop().map(|start| Element { name, range: start..end }))
            }
            None => starts.push(at),
        }
    }
    elements
}

fn tag_name(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_alphanumeric() && !"-_:.".contains(c));
    &text[..end.unwrap_or(text.len())]
}

/// The tables of HTML among `elements`, in the order of their ends.
pub(super) fn tables(text: &str, elements: &[Element<'_>]) -> Vec<Table> {
    let mut tables = Vec::new();
    let mut rows: Vec<Range<usize>> = Vec::new();
    for Element { name, range } in elements {
        if name.eq_ignore_ascii_case("tr") {
            rows.push(range.clone());
        } else if name.eq_ignore_ascii_case("table") {
            let own = rows.split_off(rows.partition_point(|row| row.end <= range.start));
            if let Some(first) = own.first() {
                let header = first.start..header_end(text, &own).unwrap_or(first.start);
                tables.push(Table { header, end: range.end });
            }
        }
    }
    tables
}

/// A header is the first rows that have only `<th>`, or else a row with no figure above one that has.
fn header_end(text: &str, rows: &[Range<usize>]) -> Option<usize> {
    let start = rows.first()?.start;
    let short = rows.iter().take_while(|row| row.end - start <= MAX_HEADER_BYTES);
    let has_cells =
        |row: &Range<usize>| ["<td", "<TD"].iter().any(|td| text[row.clone()].contains(td));
    let has_figure = |row: &Range<usize>| {
        let mut contents = text[row.clone()].split('<').filter_map(|tag| tag.split_once('>'));
        contents.any(|(_, content)| content.contains(char::is_numeric))
    };
    let marked = short.clone().take_while(|row| !has_cells(row)).last();
    let plain = || {
        short.clone().next().filter(|top| !has_figure(top) && rows.get(1).is_some_and(has_figure))
    };
    marked.or_else(plain).map(|row| row.end)
}
