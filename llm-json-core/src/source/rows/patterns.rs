//! Records that only a pattern shows: aligned columns, the text of a PDF, a receipt or a log.

use super::frames::Frames;
use super::layout::{Kind, Layout, Likeness, Placed, Record, SAMPLE, median, most};
use super::lists::Family;
use super::totals;
use crate::source::structure::{Line, Text, is_year};

/// The most lines that such a record has.
const MAX_STRIDE: usize = 8;
/// How many letters a title has at most.
const MAX_TITLE_LETTERS: usize = 60;

/// The lines that are like `examples`, each with the lines around it that belong to it.
pub(super) fn layout(
    frames: &Frames,
    family: &Family<'_>,
    placed: &[Placed<'_>],
    examples: &[usize],
    text: &Text<'_>,
) -> Layout {
    let mut likeness = likeness_of_lines(frames, keyword(placed, text), family, examples, text);
    drop_guesses(&mut likeness, examples);
    let mut starts = Vec::new();
    for (line, &own) in likeness.iter().enumerate() {
        if own != Likeness::Unlike {
            starts.push(line);
        }
    }

    // Between two such lines there may be a rule, or more of the record.
    let mut distances = Vec::new();
    for (index, start) in starts.iter().enumerate() {
        if examples.binary_search(start).is_ok() {
            match starts[index.saturating_sub(1)..starts.len().min(index + 2)] {
                [before, own, after] => distances.push((own - before).min(after - own)),
                [earlier, later] => distances.push(later - earlier),
                _ => {}
            }
        }
    }
    let is_stride_sure = distances.len() >= 2;
    let stride = median(distances).filter(|&stride| stride <= MAX_STRIDE).unwrap_or(1);
    let length = if is_stride_sure { stride } else { 1 };
    let above = lines_above(length, placed, text);

    let mut records: Vec<Record> = Vec::new();
    for (index, &start) in starts.iter().enumerate() {
        let is_joined = starts[..index].last().is_some_and(|&previous| {
            start - previous <= stride
                && text.fresh_start_in(previous + 1..start + 1).is_none()
                && (is_stride_sure || text.lines[previous + 1..start].iter().all(Line::is_wordless))
        });
        let top = records.last().map_or(0, |last| last.lines.end).max(start.saturating_sub(above));
        let bottom =
            starts.get(index + 1).copied().unwrap_or(text.lines.len()).min(start + length - above);
        let first = (top..=start).rfind(|&line| text.lines[line].is_fresh_start).unwrap_or(top);
        let end = text.fresh_start_in(start + 1..bottom).unwrap_or(bottom);
        records.push(Record { lines: first..end, likeness: likeness[start], is_joined });
    }
    Layout { kind: Kind::Pattern, records, figures: frames.figures() }
}

/// How many of a record's `length` lines stand over its figures, as the name on a receipt does.
fn lines_above(length: usize, placed: &[Placed<'_>], text: &Text<'_>) -> usize {
    let (mut best, mut most_values) = (0, 0);
    for above in 0..length {
        let mut values = 0;
        for &(item, line) in placed.iter().take(SAMPLE) {
            let start = line.saturating_sub(above);
            let lines = start..text.lines.len().min(start + length);
            values += item.values_in(&text.bytes_of_lines(&lines), text);
        }
        if values > most_values {
            best = above;
            most_values = values;
        }
    }
    best
}

/// The word that the items' lines all begin with, as in a log, though it is none of their values.
fn keyword<'a>(placed: &[Placed<'_>], text: &Text<'a>) -> Option<&'a str> {
    let first_word = |&(item, line): &Placed<'_>| {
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
    (is_sure && others.iter().all(|one| first_word(one) == Some(word))).then_some(word)
}

/// How like the `examples` each line is. A header, a title or a page's number is unlike them.
fn likeness_of_lines(
    frames: &Frames,
    keyword: Option<&str>,
    family: &Family<'_>,
    examples: &[usize],
    text: &Text<'_>,
) -> Vec<Likeness> {
    let have_only_years = most(examples, &|line| has_only_years(&text.lines[line]));
    let are_plain = most(examples, &|line| text.lines[line].lead.is_plain());
    let is_title = |index: usize| {
        let line = &text.lines[index];
        let letters = line.visible.bytes().filter(u8::is_ascii_alphabetic).count();
        let opens_paragraph = line.is_fresh_start || text.lines[index - 1].is_blank();
        let may_be_title = opens_paragraph && frames.figures() == 0 && letters <= MAX_TITLE_LETTERS;
        family.is_header(index, text) || may_be_title && text.table_at(index).is_none()
    };
    let mut all = Vec::with_capacity(text.lines.len());
    for (index, line) in text.lines.iter().enumerate() {
        let likeness = frames.likeness(line);
        if examples.binary_search(&index).is_ok() && !family.is_header(index, text) {
            all.push(likeness.max(Likeness::Partial));
            continue;
        }
        let is_foreign = likeness == Likeness::Unlike
            || keyword.is_some_and(|keyword| !line.raw.starts_with(keyword))
            || are_plain && !line.lead.is_plain()
            || !have_only_years && has_only_years(line)
            || totals::names_page(line.visible)
            || is_title(index);
        all.push(if is_foreign { Likeness::Unlike } else { likeness });
    }
    all
}

/// Whether it has figures and they are all years, as in a title or in the header of a yearly table.
fn has_only_years(line: &Line<'_>) -> bool {
    let mut figures =
        line.visible.split(|c: char| !c.is_ascii_digit()).filter(|one| !one.is_empty());
    figures.next().is_some_and(is_year) && figures.all(is_year)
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
