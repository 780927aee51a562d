//! The records of a text: stretches that belong together, and that no piece should end in.
//!
//! Only a record that fits in a piece counts. So a cut moves to the start of the outermost one that
//! does, and the list that holds them all is cut like any text.

use super::Document;
use super::seams::Seam;
use crate::base::order::Order;
use crate::base::table::HashMap;
use crate::source::structure::{Lead, Line, Role, tag_name};
use std::cmp::Reverse;
use std::ops::Range;

/// None lies within another, so their starts and their ends are both in order.
pub(super) struct Records(Vec<Range<usize>>);

impl Records {
    fn outermost(mut ranges: Vec<Range<usize>>, size: usize) -> Self {
        ranges.retain(|range| range.len() <= size);
        ranges.order_by_key(|range| (range.start, Reverse(range.end)));
        ranges.dedup_by(|later, earlier| later.end <= earlier.end);
        Self(ranges)
    }

    /// Those that headings, indentation, blank lines, rules, bullets and labels show.
    pub(super) fn of_lines(document: &Document<'_>) -> Self {
        let lines = &document.text.lines;
        let mut records = indented(lines);
        let mut start = 0;
        for (index, line) in lines.iter().enumerate() {
            // An indented one is more likely a comment within a record.
            if index > 0 && matches!(line.role, Role::Heading(_)) && line.indent() == 0 {
                records.append(&mut of_section(document, start..index));
                start = index;
            }
        }
        records.append(&mut of_section(document, start..lines.len()));
        let mut ranges = Vec::new();
        for lines in records {
            if lines.len() > 1 {
                ranges.push(document.bytes(lines));
            }
        }
        Self::outermost(ranges, document.size)
    }

    /// Those that tags and brackets enclose, as in HTML, XML and JSON.
    pub(super) fn of_elements(document: &Document<'_>) -> Self {
        let &Document { raw, size, .. } = document;
        let line_around = |at: usize| {
            let line = document.text.line_at(at);
            document.bytes(line..line + 1)
        };
        let mut ranges = elements(raw);
        // A bracket in a row or a sentence is no place to cut, as the start of its line is.
        for range in &mut ranges {
            let (first, last) = (line_around(range.start), line_around(range.end - 1));
            if first.len() <= size && !raw[..range.start].ends_with('>') {
                range.start = first.start;
            }
            if last.len() <= size && !raw[range.end..].starts_with('<') {
                range.end = last.end;
            }
        }
        Self::outermost(ranges, size)
    }

    /// The end of `piece`, moved out of the record that it is in.
    pub(super) fn end_of(&self, piece: Range<usize>) -> usize {
        match self.0.get(self.0.partition_point(|record| record.end <= piece.end)) {
            Some(record) if record.start <= piece.start => record.end,
            Some(record) => record.start.min(piece.end),
            None => piece.end,
        }
    }
}

/// The bytes of each element and each pair of brackets that is closed.
fn elements(text: &str) -> Vec<Range<usize>> {
    let mut elements = Vec::new();
    let mut open: HashMap<&str, Vec<usize>> = HashMap::default();
    for (at, mark) in text.match_indices(['<', '{', '[', '}', ']']) {
        let tag = tag_name(&text[at..]);
        let (name, end) = match (mark, tag.strip_prefix('/')) {
            ("}", _) => ("{", Some(at + 1)),
            ("]", _) => ("[", Some(at + 1)),
            ("<", Some(name)) => {
                let after = at + 1 + tag.len();
                (name, Some(after + usize::from(text[after..].starts_with('>'))))
            }
            ("<", None) => (tag, None),
            _ => (mark, None),
        };
        let starts = open.entry(name).or_default();
        match end {
            Some(end) => elements.extend(starts.pop().map(|start| start..end)),
            None => starts.push(at),
        }
    }
    elements
}

/// The lines from one heading to the next, and the records among them.
fn of_section(document: &Document<'_>, section: Range<usize>) -> Vec<Range<usize>> {
    let Document { text, seams, .. } = document;
    let is_divider = |index: usize| {
        let line = &text.lines[index];
        line.is_rule() && line.role == Role::Text && text.table_at(index).is_none()
    };
    let mut records = between(section.clone(), &is_divider);
    let is_break = |index: usize| text.lines[index].is_blank() || is_divider(index);
    for paragraph in between(section.clone(), &is_break) {
        // The heading may be the name of what follows it.
        if seams[paragraph.start] == Seam::Unwanted {
            records.push(section.start..paragraph.end);
        }
        records.append(&mut opened(&text.lines, paragraph.clone()));
        records.push(paragraph);
    }
    records
}

/// The runs of `lines` that are parted by those which are breaks.
fn between(lines: Range<usize>, is_break: &dyn Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut start = lines.start;
    for end in lines.start..=lines.end {
        if end == lines.end || is_break(end) {
            if start < end {
                runs.push(start..end);
            }
            start = end + 1;
        }
    }
    runs
}

/// Each line that has deeper ones after it, with those.
fn indented(lines: &[Line<'_>]) -> Vec<Range<usize>> {
    let mut records = Vec::new();
    let mut open: Vec<(usize, usize)> = Vec::new();
    for index in 0..=lines.len() {
        let indent = lines.get(index).filter(|line| !line.is_blank()).map(Line::indent);
        while let Some((first, _)) = open.pop_if(|(_, outer)| Some(*outer) >= indent) {
            records.push(first..index);
        }
        open.extend(indent.map(|indent| (index, indent)));
    }
    records
}

/// The records of a paragraph in which each opens alike: with the first label or marker that recurs.
fn opened(lines: &[Line<'_>], paragraph: Range<usize>) -> Vec<Range<usize>> {
    let Some(opening) = first_recurring(&lines[paragraph.clone()]) else { return Vec::new() };
    let mut starts = Vec::new();
    for index in paragraph.clone() {
        if opening.covers(&lines[index].lead) {
            starts.push(index);
        }
    }

    // A line with no label before each is its title, unless the last record too ends in such a line.
    let has_label = |index: usize| !lines[index].lead.label.is_empty();
    let has_titles = !opening.label.is_empty()
        && has_label(paragraph.end - 1)
        && starts.iter().all(|&start| start > paragraph.start && !has_label(start - 1));
    let title = usize::from(has_titles);
    let mut records = Vec::new();
    for (index, &start) in starts.iter().enumerate() {
        let end = starts.get(index + 1).map_or(paragraph.end, |next| next - title);
        let shallower = (start..end).find(|&line| lines[line].indent() < lines[start].indent());
        records.push(start - title..shallower.unwrap_or(end));
    }
    records
}

fn first_recurring<'a>(lines: &[Line<'a>]) -> Option<Lead<'a>> {
    let mut counts: HashMap<Lead<'_>, usize> = HashMap::default();
    for line in lines {
        for lead in line.lead.openings() {
            *counts.entry(lead).or_default() += 1;
        }
    }
    lines.iter().find_map(|line| line.lead.openings().find(|lead| counts[lead] > 1))
}
