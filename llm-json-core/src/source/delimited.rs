//! The tables of a text whose cells a comma, a semicolon or a tab parts.
//!
//! One line cannot tell `7,5` from 7.5. A table can: it starts at a line with a separator that no
//! number or sentence would have, and the lines after that have as many.

use super::html;
use crate::base::text::{starts_with_digit, trailing};
use std::ops::Range;

/// In the order in which they are tried, since the cells between semicolons may hold commas.
const SEPARATORS: [u8; 3] = [b'\t', b';', b','];
/// A table goes on after this many lines that are no rows, such as a subheading.
const MAX_ODD_LINES: usize = 2;

pub(super) struct Row {
    /// Its bytes, without its line's end.
    pub(super) range: Range<usize>,
    /// Where the byte stands that parts each two of its cells. There is at least one.
    pub(super) separators: Vec<usize>,
}

/// The rows of all the tables of `text`, in order.
pub(super) fn rows(text: &str) -> Vec<Row> {
    let bytes = text.as_bytes();
    let mut rows = Vec::new();
    let mut from = 0;
    for at in memchr::memchr3_iter(b'\t', b';', b',', bytes) {
        if at < from || !is_bare(text, at) {
            continue;
        }
        let start = memchr::memrchr2(b'\n', b'\r', &bytes[..at]).map_or(0, |end| end + 1);
        let start = if text[start..].starts_with('\u{feff}') { start + 3 } else { start };
        from = line_end(text, at);
        // Markup, JSON and a table of pipes have bounds of their own.
        let line = &text[start..from];
        if line.trim_start().starts_with(['<', '{']) || line.contains('|') {
            continue;
        }
        if let Some(table) = SEPARATORS.iter().find_map(|&one| table_at(text, start, one)) {
            for Record { range, separators, .. } in table {
                from = range.end;
                rows.push(Row { range, separators });
            }
        }
    }
    rows
}

fn table_at(text: &str, start: usize, separator: u8) -> Option<Vec<Record<'_>>> {
    let top = Record::at(text, start, separator);
    if !top.has_bare_separator() {
        return None;
    }
    let mut rows: Vec<Record<'_>> = Vec::new();
    let mut end = top.range.end;
    let mut odd_lines = 0;
    while odd_lines <= MAX_ODD_LINES {
        let rest = text[end..].trim_start_matches(['\n', '\r']);
        if rest.is_empty() {
            break;
        }
        let record = Record::at(text, text.len() - rest.len(), separator);
        let is_adjacent =
            odd_lines == 0 && matches!(&text[end..record.range.start], "\n" | "\r" | "\r\n");
        end = record.range.end;
        if record.is_row_under(&top, rows.last(), is_adjacent) {
            rows.push(record);
            odd_lines = 0;
        } else {
            odd_lines += 1;
        }
    }
    let is_table = match &rows[..] {
        [] => false,
        // Two lines may have as many commas by chance, as an address and `Total 12,50` do.
        [row] => top.names_columns() && row.is_plainly_a_row(),
        _ => true,
    };
    rows.insert(0, top);
    is_table.then_some(rows)
}

/// A line, or several where a quoted cell has line breaks.
struct Record<'a> {
    text: &'a str,
    range: Range<usize>,
    separators: Vec<usize>,
}

impl<'a> Record<'a> {
    fn at(text: &'a str, start: usize, separator: u8) -> Self {
        let bytes = text.as_bytes();
        let mut separators = Vec::new();
        let mut at = after_quotes(bytes, start, separator);
        loop {
            let len = memchr::memchr3(separator, b'\n', b'\r', &bytes[at..]);
            at = len.map_or(bytes.len(), |len| at + len);
            if bytes.get(at) != Some(&separator) {
                return Self { text, range: start..at, separators };
            }
            if ends_entity(text, at) {
                at += 1;
            } else {
                separators.push(at);
                at = after_quotes(bytes, at + 1, separator);
            }
        }
    }

    fn has_bare_separator(&self) -> bool {
        self.separators.iter().any(|&at| is_bare(self.text, at))
    }

    fn line(&self) -> &str {
        self.text[self.range.clone()].trim_matches(' ')
    }

    fn is_plainly_a_row(&self) -> bool {
        self.has_bare_separator() || !self.line().contains(' ')
    }

    /// How many separators it has before the empty cells at its end.
    fn filled(&self) -> usize {
        let mut filled = &self.separators[..];
        let mut end = self.range.end;
        while let [earlier @ .., last] = filled
            && last + 1 == end
        {
            filled = earlier;
            end -= 1;
        }
        filled.len()
    }

    fn names_columns(&self) -> bool {
        !self.separators.iter().any(|&at| starts_with_digit(&self.text[at + 1..]))
    }

    fn is_row_under(&self, top: &Self, previous: Option<&Self>, is_adjacent: bool) -> bool {
        if self.separators.is_empty() {
            return false;
        }
        if self.separators.len() != top.separators.len() && self.filled() != top.filled() {
            // A row may lack its last cells.
            return previous.is_some() && is_adjacent && self.is_plainly_a_row();
        }
        if self.is_plainly_a_row() {
            return true;
        }
        // `Pump 3,5` is a row among its like, and `Total: 1,250` is none.
        let above = previous.unwrap_or(self);
        let is_like = starts_with_digit(above.line()) == starts_with_digit(self.line());
        let is_sentence = self.line().contains(": ") || self.line().ends_with('.');
        is_adjacent && is_like && !is_sentence
    }
}

/// Whether the separator at `at` is no part of a figure, a sentence or an indent.
fn is_bare(text: &str, at: usize) -> bool {
    let bytes = text.as_bytes();
    let (before, after) =
        (bytes[..at].last().unwrap_or(&b'\n'), bytes.get(at + 1).unwrap_or(&b'\n'));
    let is_in_figure = bytes[at] == b',' && before.is_ascii_digit() && after.is_ascii_digit();
    let is_indent = bytes[at] == b'\t' && before.is_ascii_whitespace();
    !is_in_figure && !is_indent && !after.is_ascii_whitespace() && !ends_entity(text, at)
}

/// Whether `at` is the semicolon of `&amp;` or `&#39;`. That of `R&D;` is a separator.
fn ends_entity(text: &str, at: usize) -> bool {
    if text.as_bytes()[at] != b';' {
        return false;
    }
    let name = trailing(&text[..at], usize::MAX, html::is_of_entity);
    let Some(before) = text[..at - name.len()].strip_suffix('&') else { return false };
    html::entity(&text[before.len()..]).is_some()
}

/// The end of the cell at `start` if it is quoted, and else `start`.
fn after_quotes(bytes: &[u8], start: usize, separator: u8) -> usize {
    if bytes.get(start) != Some(&b'"') {
        return start;
    }
    let mut at = start + 1;
    while let Some(len) = memchr::memchr(b'"', &bytes[at..]) {
        at += len + 1;
        match bytes.get(at) {
            Some(b'"') => at += 1,
            None | Some(b'\n' | b'\r') => return at,
            Some(&next) => return if next == separator { at } else { start },
        }
    }
    start
}

fn line_end(text: &str, from: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text.as_bytes()[from..]).map_or(text.len(), |len| from + len)
}
