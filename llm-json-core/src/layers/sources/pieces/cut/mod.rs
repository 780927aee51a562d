//! Cuts a text into pieces that are mostly full and do not overlap.

mod records;
mod seams;

use crate::base::text::floor_boundary;
use crate::source::structure::{PLAIN, Role, Table, Text};
use crate::source::{Excerpt, Source};
use records::Records;
use seams::{Break, Seam, break_at};
use std::ops::Range;

/// A piece, and the bytes in the whole source of the table that it starts in.
pub(super) type Piece = (Excerpt, Option<Range<usize>>);

/// Pieces of at most `size` bytes, or of one character where that is more. There is always one.
///
/// The context of each is the headings that it stands under, and then its table's header.
pub(super) fn cut(source: &Source, size: usize) -> Vec<Piece> {
    if source.text().len() <= size {
        return vec![(Excerpt { text: source.clone(), context: Vec::new() }, None)];
    }
    let text = Text::of(std::slice::from_ref(source));
    let document = Document { raw: source.text(), seams: seams::seams(&text.lines), text, size };
    let Document { raw, text, .. } = &document;
    let by_lines = Records::of_lines(&document);
    let by_elements = Records::of_elements(&document);
    let mut line = 0;
    let mut open: Vec<(u8, Range<usize>)> = Vec::new();
    let mut pieces = Vec::new();
    let mut start = 0;
    while start < raw.len() {
        // A heading that opens the piece closes those of its level too.
        while line < text.lines.len() && document.start(line) <= start {
            if let Some((level, bytes)) = document.heading(line) {
                open.retain(|(outer, _)| *outer < level);
                open.push((level, bytes));
            }
            line += 1;
        }
        let mut context = Vec::new();
        let mut add_context = |bytes: &Range<usize>| {
            if !bytes.is_empty() && bytes.end <= start {
                context.push(text.part(bytes));
            }
        };
        for (_, heading) in &open {
            add_context(heading);
        }
        let table = document.table_at(start);
        if let Some(table) = table {
            add_context(&document.bytes(table.lines.start..table.body));
        }
        let end = if raw.len() - start <= size {
            raw.len()
        } else {
            // Tags and brackets are the surer sign, so they have the last word.
            by_elements.end_of(start..by_lines.end_of(start..document.end_of_piece(start)))
        };
        let table = table.map(|table| text.part(&document.bytes(table.lines.clone())).range());
        pieces.push((Excerpt { text: text.part(&(start..end)), context }, table));
        start = end;
    }
    pieces
}

/// A source that is to be cut into pieces of `size` bytes.
struct Document<'a> {
    raw: &'a str,
    text: Text<'a>,
    /// One for each line.
    seams: Vec<Seam>,
    size: usize,
}

impl Document<'_> {
    fn start(&self, line: usize) -> usize {
        self.text.line_bytes.get(line).map_or(self.raw.len(), |bytes| bytes.start)
    }

    /// With their last line break.
    fn bytes(&self, lines: Range<usize>) -> Range<usize> {
        self.start(lines.start)..self.start(lines.end)
    }

    fn table_at(&self, at: usize) -> Option<&Table> {
        self.text.table_at(self.text.line_at(at))
    }

    /// The level and the bytes of the heading at the line `index`. It has no bytes if it only ends the
    /// section before it.
    fn heading(&self, index: usize) -> Option<(u8, Range<usize>)> {
        let lines = &self.text.lines;
        let Role::Heading(level) = lines[index].role else { return None };
        // Three plain ones in a row are a table of contents, and nothing stands under the last.
        let is_listed = index >= 2
            && lines[index - 2..=index].iter().all(|line| line.role == Role::Heading(PLAIN));
        Some((level, self.bytes(index..if is_listed { index } else { index + 1 })))
    }

    /// The best boundary in the last third of the room, and of equal ones the last.
    fn end_of_piece(&self, start: usize) -> usize {
        let (raw, size) = (self.raw, self.size);
        let (half, near, limit) = (start + size / 2, start + size - size / 3, start + size);
        let lines = self.text.line_at(start) + 1..self.text.line_at(limit) + 1;
        let is_wanted = |&line: &usize| self.seams[line] > Seam::Unwanted;
        let mut best: Option<usize> = None;
        for line in lines.clone() {
            if self.start(line) >= near
                && best.is_none_or(|best| self.seams[line] >= self.seams[best])
            {
                best = Some(line);
            }
        }
        if let Some(line) = best.filter(is_wanted) {
            return self.start(line);
        }
        // A short piece is better than half a row, or half of any line that would fit in the next.
        let last = lines.clone().next_back().map(|line| self.start(line));
        let fitting = last.filter(|last| self.start(lines.end) - last <= size);
        let is_far_enough = |at: &usize| *at >= half || self.table_at(limit).is_some();
        if best.is_some() || fitting.as_ref().is_some_and(is_far_enough) {
            let wanted = lines.rev().find(is_wanted).map(|line| self.start(line));
            return wanted.filter(is_far_enough).or(last).unwrap_or(limit);
        }
        let from = floor_boundary(raw, half);
        let to = floor_boundary(raw, limit);
        let mut within = start + raw[start..].chars().next().map_or(1, char::len_utf8);
        let mut best_break = Break::Cluster;
        for (offset, c) in raw[from..to].char_indices() {
            let at = from + offset + c.len_utf8();
            let kind = break_at(raw, at);
            if kind >= best_break {
                within = at;
                best_break = kind;
            }
        }
        // A line that is no run of sentences may be a record, which is worth a short piece too.
        fitting.filter(|_| break_at(raw, within) < Break::Sentence).unwrap_or(within)
    }
}
