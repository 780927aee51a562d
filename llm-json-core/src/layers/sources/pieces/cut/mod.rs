//! Cuts a text into pieces that are mostly full and do not overlap.

mod headings;
mod layout;
mod markup;
mod records;
mod rows;
#[cfg(test)]
mod tests;

use crate::base::text::floor_boundary;
use crate::source::Source;
use layout::{Heading, Layout, Seam, Table};
use records::Records;
use std::ops::Range;
use unicode_normalization::char::is_combining_mark;

/// Its ranges are in the whole source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Piece {
    pub(crate) range: Range<usize>,
    /// The earlier lines that it needs: the headings that it stands under, then its table's header.
    pub(crate) context: Vec<Range<usize>>,
    /// The table that it starts in.
    pub(crate) table: Option<Range<usize>>,
}

/// Pieces of at most `size` bytes, or of one character where that is more. There is always one.
pub(crate) fn cut(source: &Source, size: usize) -> Vec<Piece> {
    let text = source.text();
    let offset = source.range().start;
    if text.len() <= size || text.is_empty() {
        return vec![Piece { range: source.range(), context: Vec::new(), table: None }];
    }
    let layout = Layout::of(text);
    let elements = markup::elements(text);
    let html_tables = markup::tables(text, &elements);
    let by_lines = Records::of_lines(&layout, size);
    let by_elements = Records::of_elements(&elements, &layout, size);
    let mut headings = layout.headings.iter().peekable();
    let mut open: Vec<&Heading> = Vec::new();
    let mut pieces = Vec::new();
    let mut start = 0;
    while start < text.len() {
        // A heading that opens the piece closes those of its level too.
        while let Some(heading) = headings.next_if(|heading| heading.range.start <= start) {
            open.retain(|outer| outer.level < heading.level);
            open.push(heading);
        }
        let table = table_at(&html_tables, start).or_else(|| table_at(&layout.tables, start));
        let header = table.map(|table| &table.header);
        let context = open.iter().map(|heading| &heading.range).chain(header);
        let context = context.filter(|lines| !lines.is_empty() && lines.end <= start);
        let end = if text.len() - start <= size {
            text.len()
        } else {
            let end = end_of_piece(text, &layout, start, size);
            // Tags and brackets are the surer sign, so they have the last word.
            by_elements.end_of(start..by_lines.end_of(start..end))
        };
        let shifted = |range: &Range<usize>| range.start + offset..range.end + offset;
        let context = context.map(shifted).collect();
        let table = table.map(|table| shifted(&(table.header.start..table.end)));
        pieces.push(Piece { range: shifted(&(start..end)), context, table });
        start = end;
    }
    pieces
}

fn table_at(tables: &[Table], at: usize) -> Option<&Table> {
    let index = tables.partition_point(|table| table.end <= at);
    tables.get(index).filter(|table| table.header.start <= at)
}

/// The best boundary in the last third of the room, and of equal ones the last.
fn end_of_piece(text: &str, layout: &Layout<'_>, start: usize, size: usize) -> usize {
    let limit = start + size;
    let near = limit - size / 3;
    let up_to = |at: usize| layout.lines.partition_point(|line| line.start <= at);
    let lines = &layout.lines[up_to(start)..up_to(limit)];
    let best = lines.iter().filter(|line| line.start >= near).max_by_key(|line| line.seam);
    if let Some(line) = best.filter(|line| line.seam > Seam::Unwanted) {
        return line.start;
    }
    // A short piece is better than half a row, or half of any line that would fit in the next.
    let line_end = layout.lines.get(up_to(limit)).map_or(text.len(), |line| line.start);
    let fits = lines.last().is_some_and(|last| line_end - last.start <= size);
    let half = start + size / 2;
    let is_short = lines.last().is_some_and(|last| last.start < half);
    let is_in_table = table_at(&layout.tables, limit).is_some();
    if best.is_some() || fits && (!is_short || is_in_table) {
        let wanted = lines.iter().rfind(|line| line.seam > Seam::Unwanted);
        let wanted = wanted.filter(|line| line.start >= half || is_in_table);
        if let Some(line) = wanted.or(lines.last()) {
            return line.start;
        }
    }
    let from = floor_boundary(text, half);
    let to = floor_boundary(text, limit);
    let places = text[from..to].char_indices().map(|(at, c)| from + at + c.len_utf8());
    let first_character = || start + text[start..].chars().next().map_or(1, char::len_utf8);
    let within = places.max_by_key(|&at| break_at(text, at)).unwrap_or_else(first_character);
    // A line that is no run of sentences may be a record, which is worth a short piece too.
    match lines.last() {
        Some(line) if fits && break_at(text, within) < Break::Sentence => line.start,
        _ => within,
    }
}

/// How good a place within a line is, from the worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Break {
    /// Before an accent, or within a CRLF or an emoji.
    Cluster,
    Word,
    Punctuation,
    /// Between two figures, as in `1 250`.
    Figures,
    Space,
    Clause,
    Sentence,
}

fn break_at(text: &str, at: usize) -> Break {
    let (before, after) = text.split_at(at);
    let mut behind = before.chars().rev();
    let (Some(last), Some(next)) = (behind.next(), after.chars().next()) else {
        return Break::Word;
    };
    let earlier = behind.next().unwrap_or(' ');
    let is_joined = [last, next].contains(&'\u{200d}') || (last, next) == ('\r', '\n');
    if is_combining_mark(next) || is_joined {
        return Break::Cluster;
    }
    match last {
        '。' | '！' | '？' | '\n' => Break::Sentence,
        '，' | '、' | '；' if !next.is_numeric() => Break::Clause,
        ' ' | '\t'
            if matches!(earlier, '.' | '!' | '?' | '।' | '؟')
                && !next.is_lowercase()
                && !next.is_numeric() =>
        {
            Break::Sentence
        }
        ' ' | '\t' if earlier.is_numeric() && next.is_numeric() => Break::Figures,
        ' ' | '\t' if matches!(earlier, ';' | '}') => Break::Clause,
        ' ' | '\t' => Break::Space,
        _ if !last.is_alphanumeric() && !next.is_numeric() => Break::Punctuation,
        _ => Break::Word,
    }
}
