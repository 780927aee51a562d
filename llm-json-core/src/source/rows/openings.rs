//! Records that open with a bullet, a number, a label or a heading, and may have several lines.

use super::frames::Frames;
use super::layout::{Kind, Layout, Likeness, Placed, Record, SAMPLE, median};
use crate::base::table::{HashMap, HashSet};
use crate::base::text::words;
use crate::source::structure::{Lead, Line, Marker, Text};
use std::cmp::Reverse;
use std::ops::Range;

/// The most lines that a record has.
const MAX_LINES: usize = 100;
/// How many items propose openings.
const PROPOSERS: usize = 3;
/// A line this long may have been wrapped.
const WRAPPED_BYTES: usize = 60;

/// What opens each record: a line with this lead, after `above` lines that have none. If the lead is plain,
/// each paragraph is a record.
#[derive(Clone, Copy)]
pub(super) struct Opening<'a> {
    lead: Lead<'a>,
    above: usize,
}

impl<'a> Opening<'a> {
    /// The opening that gives most items a record of their own with their values in it.
    pub(super) fn of(placed: &[Placed<'_>], text: &Text<'a>) -> Option<Self> {
        let sample = &placed[..placed.len().min(SAMPLE)];
        let mut fitting = Vec::new();
        let mut most_values = 0;
        for opening in Self::proposed_by(sample, text) {
            if let Some((values, records)) = opening.fit(sample, text) {
                most_values = most_values.max(values);
                fitting.push((opening, values, records));
            }
        }
        let mut on_one_line = 0;
        for &(item, line) in sample {
            on_one_line += item.values_in(&text.line_bytes[line], text);
        }
        let (mut best, mut best_rank) = (None, None);
        for &(opening, values, ref records) in &fitting {
            let is_needless =
                opening.lead.is_plain() && values < on_one_line + sample.len() / 2 + 1;
            if 5 * values < 2 * most_values || is_needless {
                continue;
            }
            // The lines of a record stand together, under one that is less indented or has a marker. Its
            // first label comes before its others.
            let gaps = records.iter().filter(|&lines| has_gap(&text.lines[lines.clone()])).count();
            let first = text.lines.iter().position(|line| opening.lead.covers(&line.lead));
            let has_label = !opening.lead.label.is_empty();
            let Lead { indent, marker, .. } = opening.lead;
            let is_heading = matches!(marker, Marker::Heading(_));
            let is_unbroken = 2 * gaps < records.len();
            let structure = (is_heading, is_unbroken, Reverse(indent), marker != Marker::None);
            let rank = (
                structure,
                values,
                !opening.lead.is_plain(),
                Reverse((opening.above, first)),
                has_label,
            );
            if Some(rank) > best_rank {
                best = Some(opening);
                best_rank = Some(rank);
            }
        }
        best
    }

    /// Paragraphs, and each opening that a line near one of the first items suggests.
    fn proposed_by(sample: &[Placed<'_>], text: &Text<'a>) -> Vec<Self> {
        let mut proposed = vec![Self { lead: Lead::default(), above: 0 }];
        for &(_, home) in sample.iter().take(PROPOSERS) {
            let near = home.saturating_sub(MAX_LINES)..text.lines.len().min(home + 3);
            for line in &text.lines[near] {
                for lead in line.lead.openings() {
                    if proposed.iter().any(|known| known.lead == lead) {
                        continue;
                    }
                    let most_above = if lead.marker == Marker::None { 2 } else { 0 };
                    for above in 0..=most_above {
                        proposed.push(Self { lead, above });
                    }
                }
            }
        }
        proposed
    }

    /// How many of the sample's values lie in their items' records, and those records, unless too few
    /// items have one of their own.
    fn fit(&self, sample: &[Placed<'_>], text: &Text<'_>) -> Option<(usize, Vec<Range<usize>>)> {
        let mut records: Vec<Range<usize>> = Vec::new();
        let mut values = 0;
        let mut has_neighbour = false;
        for &(item, home) in sample {
            let mut earlier = (home.saturating_sub(MAX_LINES)..=home).rev();
            let Some(start) = earlier.find(|&line| self.opens(line, text)) else { continue };
            let next = self.next_after(start, text);
            has_neighbour |= next.is_some() || earlier.any(|line| self.opens(line, text));
            let lines = start..next.unwrap_or_else(|| end_of_paragraph(home, text));
            if records.iter().all(|known| known.start != start) {
                values += item.values_in(&text.bytes_of_lines(&lines), text);
                records.push(lines);
            }
        }
        let is_repeated = has_neighbour || records.len() >= 2;
        (is_repeated && 4 * records.len() >= 3 * sample.len()).then_some((values, records))
    }

    /// All the records that open so, and how like those with `examples` in them each is.
    pub(super) fn layout(&self, examples: &[usize], text: &Text<'_>) -> Layout {
        let mut records = self.records(text);
        let mut claimed = Vec::new();
        let mut first_lines = Vec::new();
        let mut outline: Option<Outline> = None;
        for Record { lines, .. } in &records {
            let example = examples.partition_point(|&line| line < lines.start);
            if example < examples.len() && lines.contains(&examples[example]) {
                first_lines.push(lines.start);
                let lines = &text.lines[lines.clone()];
                claimed.push(lines);
                let own = Outline::of(lines);
                outline = Some(own.around(outline.unwrap_or(own)));
            }
        }
        let frames = Frames::of(&first_lines, text);
        let usual_labels = usual_labels(&claimed);
        let kind = if usual_labels.len() >= 2 { Kind::Labelled } else { Kind::Opened };
        let is_item = matches!(self.lead.marker, Marker::Bullet | Marker::Number(_));
        for record in &mut records {
            let lines = &text.lines[record.lines.clone()];
            let shared = labels(lines).intersection(&usual_labels).count();
            record.likeness = match outline.filter(|_| self.lead.is_plain()) {
                _ if lines.iter().all(Line::is_wordless) => Likeness::Unlike,
                Some(usual) if usual.admits(Outline::of(lines)) => Likeness::Full,
                Some(_) => Likeness::Unlike,
                None if kind == Kind::Opened => frames.likeness(&lines[0]).max(Likeness::Partial),
                None if shared == usual_labels.len() => Likeness::Full,
                None if is_item || 2 * shared > usual_labels.len() => Likeness::Partial,
                None => Likeness::Unlike,
            };
        }
        Layout { kind, records, figures: frames.figures() }
    }

    fn records(&self, text: &Text<'_>) -> Vec<Record> {
        let starts = self.starts(text);
        let mut records = Vec::new();
        let mut lengths = Vec::new();
        for (index, &start) in starts.iter().enumerate() {
            let is_joined = index > 0 && self.joins(starts[index - 1], start, text);
            if is_joined {
                lengths.push(start - starts[index - 1]);
            }
            let lines = start..starts.get(index + 1).copied().unwrap_or(text.lines.len());
            records.push(Record { lines, likeness: Likeness::Partial, is_joined });
        }
        let usual = median(lengths).unwrap_or(1);
        for block in records.chunk_by_mut(|_, later| later.is_joined) {
            let last = &mut block[block.len() - 1].lines;
            last.end = last.end.min(self.end_of_last(last.start, usual, text));
        }
        records
    }

    fn opens(&self, line: usize, text: &Text<'_>) -> bool {
        if self.lead.is_plain() {
            let is_break =
                |one: &Line<'_>| one.is_wordless() || matches!(one.lead.marker, Marker::Heading(_));
            return text.lines.get(line).is_some_and(|own| !is_break(own))
                && text.lines[..line].last().is_none_or(is_break);
        }
        let Some([above @ .., marked]) = text.lines.get(line..=line + self.above) else {
            return false;
        };
        self.lead.covers(&marked.lead)
            && above.iter().all(|line| line.lead.is_plain() && !line.is_blank())
            && above.first().is_none_or(|line| !line.is_wordless())
    }

    fn next_after(&self, start: usize, text: &Text<'_>) -> Option<usize> {
        (start + 1..=start + MAX_LINES).find(|&line| self.opens(line, text))
    }

    /// The first line of each record.
    fn starts(&self, text: &Text<'_>) -> Vec<usize> {
        let mut starts = Vec::new();
        for line in 0..text.lines.len() {
            if self.opens(line, text) {
                starts.push(line);
            }
        }
        if !matches!(self.lead.marker, Marker::Number(_)) {
            return starts;
        }
        // A wrapped line may begin with a year or a page number, which follows no other.
        let mut in_sequence = Vec::new();
        for (index, &own) in starts.iter().enumerate() {
            let near = &starts[index.saturating_sub(3)..starts.len().min(index + 4)];
            let is_neighbour = |&other: &usize| {
                other != own && numbers_follow(own.min(other), own.max(other), text)
            };
            if near.iter().any(is_neighbour) {
                in_sequence.push(own);
            }
        }
        in_sequence
    }

    /// Whether the record that opens at `next` follows the one at `start` with nothing foreign between.
    fn joins(&self, start: usize, next: usize, text: &Text<'_>) -> bool {
        let between = start + 1..next + 1;
        if between.len() > MAX_LINES || text.fresh_start_in(between.clone()).is_some() {
            return false;
        }
        match self.lead.marker {
            Marker::Number(_) => numbers_follow(start, next, text),
            Marker::Bullet => self.end_of_item(start, text) >= next,
            Marker::Heading(level) => {
                let is_above = |line: &Line<'_>| matches!(line.lead.marker, Marker::Heading(own) if own < level);
                !text.lines[between].iter().any(is_above)
            }
            Marker::None => true,
        }
    }

    /// The end of the record at `start`, which no other follows at once. Others have about `usual` lines.
    fn end_of_last(&self, start: usize, usual: usize, text: &Text<'_>) -> usize {
        let end = match self.lead.marker {
            Marker::Number(_) if usual > 1 => {
                let like_the_others = end_of_paragraph(start, text).min(start + usual + 1);
                self.end_of_item(start, text).max(like_the_others)
            }
            Marker::Bullet | Marker::Number(_) => self.end_of_item(start, text),
            _ => end_of_paragraph(start + usual.saturating_sub(2), text),
        };
        text.fresh_start_in(start + 1..end).unwrap_or(end)
    }

    /// Where the lines end that belong to the bullet or number at `start`.
    fn end_of_item(&self, start: usize, text: &Text<'_>) -> usize {
        let limit = text.lines.len().min(start + MAX_LINES);
        for index in start + 1..limit {
            let (above, line) = (&text.lines[index - 1], &text.lines[index]);
            let is_wrapped = above.raw.len() >= WRAPPED_BYTES
                && line.lead.marker == Marker::None
                && !line.raw.trim_end().ends_with(':');
            let belongs = line.is_wordless() || line.lead.indent > self.lead.indent || is_wrapped;
            if !belongs || self.opens(index, text) {
                return index;
            }
        }
        limit
    }
}

fn numbers_follow(earlier: usize, later: usize, text: &Text<'_>) -> bool {
    let number = |line: usize| words(text.lines[line].raw).next()?.parse::<u32>().ok();
    match (number(earlier), number(later)) {
        // Markdown lets every item be numbered 1.
        (Some(1), Some(1)) => true,
        (Some(earlier), Some(later)) => later.checked_sub(earlier) == Some(1),
        _ => false,
    }
}

fn end_of_paragraph(line: usize, text: &Text<'_>) -> usize {
    let limit = text.lines.len().min(line + MAX_LINES);
    let ends = |&index: &usize| text.lines[index].is_blank() || text.lines[index].is_fresh_start;
    (line + 1..limit).find(ends).unwrap_or(limit)
}

/// Whether a blank line or a rule stands between two of `lines` that have words.
fn has_gap(lines: &[Line<'_>]) -> bool {
    let mut from_gap = lines.iter().skip_while(|line| !line.is_blank() && !line.is_rule());
    from_gap.any(|line| !line.is_wordless())
}

/// The labels that most of `records` have.
fn usual_labels<'a>(records: &[&[Line<'a>]]) -> HashSet<&'a str> {
    let mut counts: HashMap<&str, usize> = HashMap::default();
    let mut usual = HashSet::default();
    for lines in records {
        for label in labels(lines) {
            let count = counts.entry(label).or_default();
            *count += 1;
            if 4 * *count > 3 * records.len() {
                usual.insert(label);
            }
        }
    }
    usual
}

fn labels<'a>(lines: &[Line<'a>]) -> HashSet<&'a str> {
    let mut labels = HashSet::default();
    for line in lines {
        if !line.lead.label.is_empty() {
            labels.insert(line.lead.label);
        }
    }
    labels
}

/// The size of a paragraph, by which one with no labels is told from a title or a sentence.
#[derive(Clone, Copy)]
struct Outline {
    lines: usize,
    width: usize,
    has_figure: bool,
}

impl Outline {
    fn of(lines: &[Line<'_>]) -> Self {
        let mut outline = Self { lines: 0, width: 0, has_figure: false };
        for line in lines {
            if line.is_wordless() {
                break;
            }
            outline.lines += 1;
            outline.width = outline.width.max(line.raw.len());
            outline.has_figure = outline.has_figure || line.raw.contains(char::is_numeric);
        }
        outline
    }

    /// One that is as large as both, and has a figure if both have.
    fn around(self, other: Self) -> Self {
        Self {
            lines: self.lines.max(other.lines),
            width: self.width.max(other.width),
            has_figure: self.has_figure && other.has_figure,
        }
    }

    fn admits(self, other: Self) -> bool {
        (2.max(self.lines / 2)..=self.lines + 1).contains(&other.lines)
            && other.width <= 2 * self.width
            && (other.has_figure || !self.has_figure)
    }
}
