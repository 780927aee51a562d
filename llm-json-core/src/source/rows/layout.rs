//! How a list's records are laid out, as its items show, and all the records of that layout.

use super::claims::{self, Search};
use super::lead::Marker;
use super::lists::{Family, Item};
use super::openings::{self, Opening, Outline};
use super::shape::{Likeness, Shape, has_only_years};
use super::text::{Line, Text};
use super::totals;
use crate::base::names;
use crate::base::table::HashSet;
use crate::base::text::words;
use std::cmp::Reverse;
use std::ops::Range;

/// The most lines that a row has which opens with no mark.
const MAX_STRIDE: usize = 8;
/// How many items show where such a row begins.
const SAMPLE: usize = 24;
/// How long the cells of a table's header are at most, on average.
const MAX_HEADING_LETTERS: usize = 30;

pub(super) struct Record {
    pub(super) lines: Range<usize>,
    pub(super) likeness: Likeness,
    /// Whether it follows the one before with nothing foreign between.
    pub(super) is_joined: bool,
}

pub(super) struct Layout {
    pub(super) records: Vec<Record>,
    /// That of the lines that the items came from.
    pub(super) shape: Shape,
    /// Whether its records open with a bullet, a number, a label or a heading.
    pub(super) has_marks: bool,
    /// Whether a record shows by several labels what it is, wherever it stands.
    pub(super) is_labelled: bool,
    /// The lines that it was learnt from, in order.
    pub(super) examples: Vec<usize>,
}

impl Layout {
    /// `None` unless most of the items come from lines of their own.
    pub(super) fn of(family: &Family<'_>, text: &Text<'_>) -> Option<Self> {
        if family.items.is_empty() {
            return Self::under_header(family, text);
        }
        let homes = claims::homes(&family.items, &text.line_bytes, &|_| false, Search::Lines, text);
        let placed: Vec<(&Item<'_>, usize)> = std::iter::zip(&family.items, homes)
            .filter_map(|(item, home)| Some((item, home?)))
            .collect();
        let mut examples: Vec<usize> = placed.iter().map(|&(_, line)| line).collect();
        examples.sort_unstable();
        examples.dedup();
        if 3 * placed.len() < family.items.len() || 4 * examples.len() < 3 * placed.len() {
            return None;
        }
        let lines: Vec<&Line<'_>> = examples.iter().map(|&line| &text.lines[line]).collect();
        let shape = Shape::of(&lines).opening_with(keyword(&placed, text));
        if !is_table(&examples, &shape, text)
            && let Some(opening) = Opening::of(&placed, text)
        {
            return Some(Self::opened(opening, examples, text));
        }
        Some(Self::of_rows(shape, examples, text).with_lines_above(&placed, text))
    }

    /// That of the first table whose header names most of an item's fields.
    fn under_header(family: &Family<'_>, text: &Text<'_>) -> Option<Self> {
        let least_named = family.field_names.len().div_ceil(2).max(2);
        for (index, line) in text.lines.iter().enumerate() {
            let header = line.visible();
            let has_columns =
                header.contains(['|', '\t', ';', ',']) || header.trim().contains("  ");
            if !has_columns || header.contains(|c: char| c.is_ascii_digit()) {
                continue;
            }
            let named: HashSet<String> = words(&header).flat_map(names::words).collect();
            let is_named = |field: &&Vec<String>| field.iter().any(|word| named.contains(word));
            if family.field_names.iter().filter(is_named).count() < least_named {
                continue;
            }
            let mut below = index + 1..text.lines.len().min(index + 5);
            let Some(first) = below.find(|&line| !text.lines[line].is_wordless()) else { continue };
            let shape = Shape::of(&[&text.lines[first]]);
            if shape.has_columns(&header) && shape.is_row(&text.lines[first].visible()) {
                return Some(Self::of_rows(shape, vec![first], text));
            }
        }
        None
    }

    fn opened(opening: Opening<'_>, examples: Vec<usize>, text: &Text<'_>) -> Self {
        let starts = opening.starts(text);
        let joins = |pair: &[usize]| opening.joins(pair[0], pair[1], text);
        let mut joined: Vec<bool> = starts.windows(2).map(joins).collect();
        let lengths =
            std::iter::zip(starts.windows(2), &joined).filter(|(_, is_joined)| **is_joined);
        let usual = median(lengths.map(|(pair, _)| pair[1] - pair[0]).collect()).unwrap_or(1);
        joined.insert(0, false);

        let mut records = Vec::new();
        for (index, &start) in starts.iter().enumerate() {
            let next = starts.get(index + 1).copied().unwrap_or(usize::MAX);
            let is_followed = joined.get(index + 1) == Some(&true);
            let end = if is_followed { next } else { opening.end_of_last(start, usual, text) };
            let lines = start..end.min(next);
            records.push(Record { lines, likeness: Likeness::Partial, is_joined: joined[index] });
        }

        let has_example = |lines: &Range<usize>| {
            let first = examples.partition_point(|&line| line < lines.start);
            examples.get(first).is_some_and(|line| lines.contains(line))
        };
        let mut claimed: Vec<Range<usize>> = records.iter().map(|one| one.lines.clone()).collect();
        claimed.retain(has_example);
        let first_lines: Vec<&Line<'_>> =
            claimed.iter().map(|one| &text.lines[one.start]).collect();
        let shape = Shape::of_words(&first_lines);
        let usual_labels = openings::usual_labels(&claimed, text);
        let is_labelled = usual_labels.len() >= 2;
        let paragraphs = if opening.lead.is_plain() { &claimed[..] } else { &[] };
        let outline =
            paragraphs.iter().map(|lines| Outline::of(lines, text)).reduce(Outline::around);
        for record in &mut records {
            let own = openings::labels(&record.lines, text);
            let shared = usual_labels.iter().filter(|label| own.contains(*label)).count();
            let first_line = text.lines[record.lines.start].visible();
            if text.lines[record.lines.clone()].iter().all(Line::is_wordless) {
                record.likeness = Likeness::Unlike;
            } else if let Some(usual) = outline {
                let is_alike = usual.admits(Outline::of(&record.lines, text));
                record.likeness = if is_alike { Likeness::Full } else { Likeness::Unlike };
            } else if !is_labelled {
                record.likeness = shape.likeness(&first_line).max(Likeness::Partial);
            } else if shared == usual_labels.len() {
                record.likeness = Likeness::Full;
            } else if 2 * shared <= usual_labels.len()
                && !matches!(opening.lead.marker, Marker::Bullet | Marker::Number(_))
            {
                record.likeness = Likeness::Unlike;
            }
        }
        Self { records, shape, has_marks: true, is_labelled, examples }
    }

    fn of_rows(shape: Shape, examples: Vec<usize>, text: &Text<'_>) -> Self {
        let likeness = likeness_of_lines(&shape, &examples, text);
        let starts: Vec<usize> =
            (0..likeness.len()).filter(|&line| likeness[line] != Likeness::Unlike).collect();

        // Between the first lines of two rows there may be a rule, or more of the row.
        let mut distances = Vec::new();
        for (index, start) in starts.iter().enumerate() {
            if examples.binary_search(start).is_ok() {
                let near = &starts[index.saturating_sub(1)..starts.len().min(index + 2)];
                distances.extend(near.windows(2).map(|pair| pair[1] - pair[0]).min());
            }
        }
        let has_several_lines = distances.len() >= 2 && matches!(shape, Shape::Words(_));
        let stride = median(distances).filter(|&stride| stride <= MAX_STRIDE).unwrap_or(1);

        let mut records: Vec<Record> = Vec::new();
        for (index, &start) in starts.iter().enumerate() {
            let is_joined = index > 0 && {
                let between = &text.lines[starts[index - 1] + 1..start];
                between.len() < stride
                    && !text.lines[starts[index - 1] + 1..=start]
                        .iter()
                        .any(|one| one.is_fresh_start)
                    && (has_several_lines || between.iter().all(Line::is_wordless))
            };
            let next = starts.get(index + 1).copied().unwrap_or(text.lines.len());
            let length = if has_several_lines { stride } else { 1 };
            let mut rest = start + 1..next.min(start + length);
            let end = rest.find(|&line| text.lines[line].is_fresh_start);
            let lines = start..end.unwrap_or(next.min(start + length));
            records.push(Record { lines, likeness: likeness[start], is_joined });
        }
        Self { records, shape, has_marks: false, is_labelled: false, examples }
    }

    /// Moves the records up if more of their values then lie in them, as where a receipt has each name
    /// over its figures.
    fn with_lines_above(mut self, placed: &[(&Item<'_>, usize)], text: &Text<'_>) -> Self {
        let lengths = self.records.iter().map(|record| record.lines.len());
        let length = lengths.max().unwrap_or(1);
        let values_with = |&above: &usize| {
            let values = placed.iter().take(SAMPLE).map(|&(item, line)| {
                let start = line.saturating_sub(above);
                let lines = start..text.lines.len().min(start + length);
                item.values_in(&text.bytes_of_lines(&lines), text)
            });
            (values.sum::<usize>(), Reverse(above))
        };
        let above = (0..length).max_by_key(values_with).unwrap_or(0);
        if above == 0 {
            return self;
        }
        let mut previous_end = 0;
        for Record { lines, .. } in &mut self.records {
            let end = lines.end.min(lines.start + length - above);
            let top = previous_end.max(lines.start.saturating_sub(above));
            while lines.start > top && !text.lines[lines.start].is_fresh_start {
                lines.start -= 1;
            }
            lines.end = end;
            previous_end = end;
        }
        self
    }
}

/// The word that the items' lines all begin with, though it is none of their values.
fn keyword(placed: &[(&Item<'_>, usize)], text: &Text<'_>) -> Option<String> {
    let first_word = |&(item, line): &(&Item<'_>, usize)| {
        let (word, _) = text.lines[line].raw.split_once(' ')?;
        let start = text.line_bytes[line].start;
        let is_keyword = word.starts_with(char::is_alphabetic)
            && item.values_in(&(start..start + word.len()), text) == 0;
        is_keyword.then_some(word)
    };
    let [first, others @ ..] = placed else { return None };
    let word = first_word(first)?;
    // The first word of a single line may as well be a name that was not asked for.
    let is_sure = !others.is_empty() || word.starts_with(char::is_lowercase);
    let is_shared = is_sure && others.iter().all(|one| first_word(one) == Some(word));
    is_shared.then(|| word.to_owned())
}

/// Whether the lines at `examples` are rows with no bullet or label, with more such beside them.
fn is_table(examples: &[usize], shape: &Shape, text: &Text<'_>) -> bool {
    let is_row = |line: &Line<'_>| shape.likeness(&line.visible()) == Likeness::Full;
    let has_neighbour = |&line: &usize| {
        let near = line.saturating_sub(2)..text.lines.len().min(line + 3);
        text.lines[near].iter().filter(|line| is_row(line)).count() >= 2
    };
    let plain = examples.iter().filter(|&&line| text.lines[line].lead.is_plain()).count();
    2 * plain > examples.len()
        && (shape.is_delimited() || shape.is_telling())
        && 2 * examples.iter().take(16).filter(|line| has_neighbour(line)).count()
            > examples.len().min(16)
}

/// How like the `examples` each line is. A header, a title or a page's number is unlike them.
fn likeness_of_lines(shape: &Shape, examples: &[usize], text: &Text<'_>) -> Vec<Likeness> {
    let is_underlined = |line: usize| {
        text.lines
            .get(line + 1)
            .is_some_and(|below| below.raw.contains("--") && below.is_wordless())
    };
    let most_have = |test: &dyn Fn(usize) -> bool| {
        2 * examples.iter().filter(|&&line| test(line)).count() > examples.len()
    };
    let are_ruled = examples.len() >= 2 && most_have(&is_underlined);
    let have_only_years = most_have(&|line| has_only_years(&text.lines[line].visible()));
    let are_plain = most_have(&|line| text.lines[line].lead.is_plain());
    let is_of_words = matches!(shape, Shape::Words(_));

    let mut all = Vec::with_capacity(text.lines.len());
    let mut is_under_row_or_header = false;
    for (index, line) in text.lines.iter().enumerate() {
        let visible = line.visible();
        let mut likeness = shape.likeness(&visible);
        if examples.binary_search(&index).is_ok() {
            likeness = likeness.max(Likeness::Partial);
        } else if likeness != Likeness::Unlike {
            let letters = visible.bytes().filter(u8::is_ascii_alphabetic).count();
            let has_long_cells = letters > MAX_HEADING_LETTERS * shape.fullness(&visible).max(2);
            let is_top = (!is_under_row_or_header || line.is_fresh_start) && !has_long_cells;
            let is_header = line.is_html_header()
                || is_top && (shape.figures() == 0 || is_underlined(index) && !are_ruled)
                || !have_only_years && has_only_years(&visible);
            let is_foreign =
                is_of_words && (are_plain && !line.lead.is_plain() || totals::names_page(&visible));
            if is_header || is_foreign {
                likeness = Likeness::Unlike;
            }
        }
        if line.is_blank() || line.is_fresh_start && line.is_wordless() {
            is_under_row_or_header = false;
        } else if !line.is_wordless() {
            is_under_row_or_header = is_of_words || shape.has_columns(&visible);
        }
        all.push(likeness);
    }
    if is_of_words {
        drop_guesses(&mut all, examples);
    }
    all
}

/// Any line may have words and a figure. Such a one is a row only between two others, and not where
/// most rows are followed by one, which is then their second line.
fn drop_guesses(all: &mut [Likeness], examples: &[usize]) {
    let is_guess = |all: &[Likeness], line: usize| {
        all.get(line) == Some(&Likeness::Partial) && examples.binary_search(&line).is_err()
    };
    let followed = examples.iter().filter(|&&line| is_guess(all, line + 1)).count();
    let are_second_lines = followed >= 2 && 2 * followed > examples.len();
    for line in 0..all.len() {
        let is_full = |line: usize| all.get(line) == Some(&Likeness::Full);
        let is_among_rows = line > 0 && is_full(line - 1) && is_full(line + 1);
        if is_guess(all, line) && (are_second_lines || !is_among_rows) {
            all[line] = Likeness::Unlike;
        }
    }
}

fn median(mut numbers: Vec<usize>) -> Option<usize> {
    numbers.sort_unstable();
    numbers.get(numbers.len().checked_sub(1)? / 2).copied()
}
