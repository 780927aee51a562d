//! Splits a source into lines, and a row into the cells that its markup shows.
//!
//! A row of HTML or CSV and an `<li>` are one line each, however they are broken. XML and JSON on
//! one line are broken as if they were indented.

use super::{Columns, Lead};
use crate::base::text::is_any_of;
use crate::source::Source;
use crate::source::delimited::Row;
use crate::source::index::Index;
use std::ops::Range;

const CELL_TAGS: &[&str] = &["td", "th", "cell", "entry"];
/// Tags that say how a text looks, and not what it is.
pub(super) const LAYOUT_TAGS: &[&str] =
    &["p", "div", "span", "b", "i", "a", "em", "strong", "br", "code", "dd", "dt"];

pub(crate) struct Line<'a> {
    /// With any form feed that ends it.
    pub(crate) raw: &'a str,
    /// What a reader sees, with its gaps written as in [`Plain`](crate::source::plain::Plain).
    pub(crate) visible: &'a str,
    pub(crate) lead: Lead<'a>,
    pub(crate) role: Role,
    /// What parts its cells, if it is a row.
    pub(crate) columns: Option<Columns>,
    pub(crate) cells: Vec<&'a str>,
    /// Whether a source or an HTML table or list begins with it.
    pub(crate) is_fresh_start: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Text,
    /// With its level, from 1 for the highest.
    Heading(u8),
    /// The rule under a heading.
    Underline,
    /// A row that names the columns of a table, or the rule under it.
    Header,
}

impl<'a> Line<'a> {
    fn at(whole: &'a str, bytes: Range<usize>, row: Option<&Row>, index: &'a Index) -> Self {
        let raw = &whole[bytes.clone()];
        let has = |names: &[&str]| tags(raw).any(|(_, name)| is_any_of(name, names));
        let shown = |part: Range<usize>| {
            let shown = index.shown(&(bytes.start + part.start..bytes.start + part.end));
            shown.trim_matches(|c: char| c.is_whitespace() || c == '|')
        };
        let (columns, cells) = if let Some(row) = row {
            let separators = row.separators.iter().map(|at| at - bytes.start);
            let mark = char::from(whole.as_bytes()[row.separators[0]]);
            (Some(Columns::Separator(mark)), between(separators, raw.len()))
        } else if opens_with(raw, &["tr"]) || opens_with(raw, &["row"]) && has(CELL_TAGS) {
            (Some(Columns::Tags), tagged_cells(raw))
        } else if raw.contains('|') {
            let pipes = raw.match_indices('|').filter(|&(at, _)| !raw[..at].ends_with('\\'));
            (Some(Columns::Pipes), between(pipes.map(|(at, _)| at), raw.len()))
        } else {
            (None, Vec::new())
        };
        let is_tagged = columns == Some(Columns::Tags);
        let has_lead = !is_tagged && !raw.trim_start().starts_with('|');
        Self {
            raw,
            visible: shown(0..raw.len()),
            lead: if has_lead { Lead::of(raw) } else { Lead::default() },
            role: if is_tagged && has(&["th"]) && !has(&["td"]) {
                Role::Header
            } else {
                Role::Text
            },
            columns,
            cells: cells.into_iter().map(shown).collect(),
            is_fresh_start: !is_tagged && has(&["table", "ul", "ol"]),
        }
    }

    /// Whether it shows no letter or digit, as a blank line, a rule or `</table>` does not.
    pub(crate) fn is_wordless(&self) -> bool {
        !self.visible.contains(char::is_alphanumeric)
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.raw.trim().is_empty()
    }

    /// Whether it is such as `-----`, `* * *` or `|---|:--|`.
    pub(crate) fn is_rule(&self) -> bool {
        const STROKES: &str = "-=*_~─━";
        self.raw.trim().len() >= 3
            && self.raw.contains(|c| STROKES.contains(c))
            && self.raw.chars().all(|c| STROKES.contains(c) || "|:+┼ \t".contains(c))
    }

    pub(crate) fn indent(&self) -> usize {
        self.raw.len() - self.raw.trim_start().len()
    }

    /// How many of its cells have a letter or a digit.
    pub(crate) fn filled_cells(&self) -> usize {
        self.cells.iter().filter(|cell| cell.contains(char::is_alphanumeric)).count()
    }
}

/// The lines of `source`, each with its place in it.
pub(super) fn lines_of(source: &Source) -> Vec<(usize, Line<'_>)> {
    let mut lines = Vec::new();
    let Some((whole, index)) = source.indexed() else { return lines };
    let Range { start: origin, end: limit } = source.range();
    let mut start = limit - source.text().trim_start_matches('\u{feff}').len();
    loop {
        let next_row = index.rows.partition_point(|row| row.range.start < start);
        let (row, end) = match index.rows.get(next_row) {
            Some(row) if row.range.start == start && row.range.end <= limit => {
                (Some(row), row.range.end)
            }
            _ => (None, start + line_length(&whole[start..limit])),
        };
        let mut line = Line::at(whole, start..end, row, index);
        line.is_fresh_start |= lines.is_empty();
        lines.push((start - origin, line));
        if end == limit {
            return lines;
        }
        start = match whole.as_bytes()[end..limit] {
            [b'\r', b'\n', ..] => end + 2,
            [b'\r' | b'\n', ..] => end + 1,
            _ => end,
        };
    }
}

/// The length of the line that `text` begins with.
fn line_length(text: &str) -> usize {
    let indent = text.len() - text.trim_start_matches([' ', '\t']).len();
    let up_to = |enders: &[&str]| {
        let end = tags(text).skip(1).find(|(_, name)| is_any_of(name, enders));
        end.map_or(text.len(), |(at, _)| at)
    };
    if opens_with(text, &["tr"]) {
        return up_to(&["tr", "/tr", "/table"]);
    }
    if opens_with(text, &["li"]) {
        return up_to(&["li", "/li", "tr", "ul", "/ul", "ol", "/ol"]);
    }
    let is_piped = text[indent..].starts_with('|');
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'\n' | b'\r' => return at,
            b'\x0c' => return at + 1,
            b'<' | b'{' if !is_piped && opens_line(&text[..at], &text[at..]) => return at,
            _ => {}
        }
    }
    text.len()
}

/// Whether `rest` opens a row, an item or an element of XML, just after the end of other markup.
fn opens_line(before: &str, rest: &str) -> bool {
    if rest.starts_with('{') {
        return before.trim_end().ends_with('[') || before.trim_end().ends_with("},");
    }
    let name = tag_name(rest);
    let is_element = name.starts_with(char::is_alphabetic)
        && !is_any_of(name, CELL_TAGS)
        && !is_any_of(name, LAYOUT_TAGS);
    let before = if is_any_of(name, &["tr", "li"]) { before.trim_end() } else { before };
    is_element && before.ends_with('>')
}

/// What lies between `separators`, in a line of `length` bytes.
fn between(separators: impl Iterator<Item = usize>, length: usize) -> Vec<Range<usize>> {
    let mut cells = Vec::new();
    let mut start = 0;
    for end in separators {
        cells.push(start..end);
        start = end + 1;
    }
    cells.push(start..length);
    cells
}

fn tagged_cells(row: &str) -> Vec<Range<usize>> {
    let mut cells: Vec<Range<usize>> = Vec::new();
    for (at, name) in tags(row).filter(|(_, name)| is_any_of(name.trim_matches('/'), CELL_TAGS)) {
        if let Some(previous) = cells.last_mut() {
            previous.end = previous.end.min(at);
        }
        if !name.starts_with('/') {
            cells.push(at + 1 + name.len()..row.len());
        }
    }
    cells
}

/// The place and the name of each tag of `text`.
fn tags(text: &str) -> impl Iterator<Item = (usize, &str)> {
    memchr::memchr_iter(b'<', text.as_bytes()).map(|at| (at, tag_name(&text[at..])))
}

pub(super) fn opens_with(line: &str, names: &[&str]) -> bool {
    is_any_of(tag_name(line.trim_start_matches([' ', '\t'])), names)
}

/// The name of the tag that `text` begins with, such as `td` or `/td`. It is empty if there is none.
pub(crate) fn tag_name(text: &str) -> &str {
    let Some(tag) = text.strip_prefix('<') else { return "" };
    let name = tag.strip_prefix('/').unwrap_or(tag);
    let rest = name.trim_start_matches(|c: char| c.is_alphanumeric() || "-_:.".contains(c));
    &tag[..tag.len() - rest.len()]
}
