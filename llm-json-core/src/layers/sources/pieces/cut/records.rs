//! The records of a text: stretches that belong together, and that no piece should end in.
//!
//! Only a record that fits in a piece counts. So a cut moves to the start of the outermost one that
//! does, and the list that holds them all is cut like any text.

use super::layout::{Layout, Seam};
use super::markup::Element;
use super::rows::has_marker;
use crate::base::order::Order;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

const MAX_LABEL_BYTES: usize = 40;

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
    pub(super) fn of_lines(layout: &Layout<'_>, size: usize) -> Self {
        let count = layout.lines.len();
        let mut records = indented(layout);
        // An indented one is more likely a comment within a record.
        let is_heading = |&index: &usize| {
            let start = layout.lines[index].start;
            layout.headings.binary_search_by_key(&start, |heading| heading.range.start).is_ok()
                && layout.indent(index) == 0
        };
        let mut start = 0;
        for end in (1..count).filter(is_heading).chain([count]) {
            records.extend(of_section(layout, start..end));
            start = end;
        }
        records.retain(|lines| lines.len() > 1);
        Self::outermost(records.into_iter().map(|lines| layout.bytes(lines)).collect(), size)
    }

    /// Those that tags and brackets show.
    pub(super) fn of_elements(elements: &[Element<'_>], layout: &Layout<'_>, size: usize) -> Self {
        // A bracket in a row or a sentence is no place to cut, as the start of its line is.
        let with_its_lines = |Element { range, .. }: &Element<'_>| {
            let (first, last) =
                (layout.line_around(range.start), layout.line_around(range.end - 1));
            let takes_first = first.len() <= size && !layout.text[..range.start].ends_with('>');
            let takes_last = last.len() <= size && !layout.text[range.end..].starts_with('<');
            let start = if takes_first { first.start } else { range.start };
            start..if takes_last { last.end } else { range.end }
        };
        Self::outermost(elements.iter().map(with_its_lines).collect(), size)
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

/// The lines from one heading to the next, and the records among them.
fn of_section(layout: &Layout<'_>, section: Range<usize>) -> Vec<Range<usize>> {
    let mut records = between(section.clone(), |index| is_divider(layout, index));
    let is_break = |index: usize| layout.line(index).is_empty() || is_divider(layout, index);
    for paragraph in between(section.clone(), is_break) {
        // The heading may be the name of what follows it.
        if layout.lines[paragraph.start].seam == Seam::Unwanted {
            records.push(section.start..paragraph.end);
        }
        records.extend(opened(layout, paragraph.clone()));
        records.push(paragraph);
    }
    records
}

/// The runs of `lines` that are parted by those which are breaks.
fn between(lines: Range<usize>, is_break: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut start = lines.start;
    for end in lines.clone().filter(|&index| is_break(index)).chain([lines.end]) {
        if start < end {
            runs.push(start..end);
        }
        start = end + 1;
    }
    runs
}

/// Whether the line is such as `-----`, and does not underline a heading.
fn is_divider(layout: &Layout<'_>, index: usize) -> bool {
    let line = layout.line(index);
    line.len() >= 3
        && "-=*_~─━".chars().any(|mark| line.chars().all(|c| c == mark))
        && (index == 0 || layout.lines[index - 1].seam != Seam::Heading)
}

/// Each line that has deeper ones after it, with those.
fn indented(layout: &Layout<'_>) -> Vec<Range<usize>> {
    let mut records = Vec::new();
    let mut open: Vec<(usize, usize)> = Vec::new();
    for index in 0..=layout.lines.len() {
        let is_blank = layout.line(index).is_empty();
        let indent = if is_blank { 0 } else { layout.indent(index) };
        while let Some((first, _)) = open.pop_if(|(_, outer)| *outer >= indent) {
            if index > first + 1 {
                records.push(first..index);
            }
        }
        if !is_blank {
            open.push((index, indent));
        }
    }
    records
}

/// What a line begins with, by which it may open a record.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Opening<'a> {
    /// With its indentation.
    Label(&'a str),
    /// A bullet or a number, so far indented.
    Marker(usize),
}

fn openings<'a>(layout: &Layout<'a>, index: usize) -> impl Iterator<Item = Opening<'a>> {
    let marker = has_marker(layout.line(index)).then(|| Opening::Marker(layout.indent(index)));
    label(layout.raw(index)).map(Opening::Label).into_iter().chain(marker)
}

/// The `Name` of `Name: Ann`, `**Name:** Ann` or `Name = Ann`.
fn label(line: &str) -> Option<&str> {
    let end = memchr::memchr2(b':', b'=', line.as_bytes()).filter(|&end| end <= MAX_LABEL_BYTES)?;
    let label = &line[..end];
    // `12:30` and `https://` have none.
    let is_label = label.contains(char::is_alphabetic)
        && label.chars().all(|c| c.is_alphanumeric() || " \t-*_#.()/'".contains(c))
        && !line[end..].starts_with("://");
    is_label.then(|| label.trim_end())
}

/// The records of a paragraph in which each opens alike: with the first label or marker that recurs.
fn opened(layout: &Layout<'_>, paragraph: Range<usize>) -> Vec<Range<usize>> {
    if paragraph.len() < 2 {
        return Vec::new();
    }
    let all = || paragraph.clone().flat_map(|index| openings(layout, index));
    let mut counts: HashMap<Opening<'_>, usize> = HashMap::new();
    for opening in all() {
        *counts.entry(opening).or_default() += 1;
    }
    let Some(opening) = all().find(|opening| counts[opening] > 1) else { return Vec::new() };
    let opens = |index: &usize| openings(layout, *index).any(|own| own == opening);
    let starts: Vec<usize> = paragraph.clone().filter(opens).collect();

    // A line with no label before each is its title, unless the last record too ends in such a line.
    let has_label = |index: usize| label(layout.raw(index)).is_some();
    let has_titles = matches!(opening, Opening::Label(_))
        && has_label(paragraph.end - 1)
        && starts.iter().all(|&start| start > paragraph.start && !has_label(start - 1));
    let title = usize::from(has_titles);
    let ends = starts[1..].iter().map(|next| next - title).chain([paragraph.end]);
    let record = |(&start, end): (&usize, usize)| {
        let shallower = (start..end).find(|&index| layout.indent(index) < layout.indent(start));
        start - title..shallower.unwrap_or(end)
    };
    starts.iter().zip(ends).map(record).collect()
}
