//! What one line says of the table that it may be a row of.

use std::iter::repeat;

/// What the rows of one table have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Columns {
    Pipes,
    /// This many of a tab, a semicolon or a comma.
    Delimited(char, usize),
    /// Runs of spaces, as where columns are aligned.
    Spaced,
    /// Single spaces, as in the text of a PDF, and a figure at either end.
    Figures,
}

pub(super) fn cells(row: &str, delimiter: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    row.split(move |c| {
        is_quoted ^= c == '"';
        c == delimiter && !is_quoted
    })
}

pub(super) fn spaced_cells(row: &str) -> impl Iterator<Item = &str> {
    row.split("  ").map(str::trim).filter(|cell| !cell.is_empty())
}

/// Whether `line` begins with a bullet, or with a number such as `3.`, `(3)` or `[3]`.
pub(super) fn has_marker(line: &str) -> bool {
    let Some((first, _)) = line.split_once([' ', '\t']) else { return false };
    let number = first.trim_start_matches(['(', '[']).strip_suffix(['.', ')', ']']);
    matches!(first, "-" | "*" | "+" | "•" | "–")
        || number.is_some_and(|number| number.len() <= 3 && number.parse::<u16>().is_ok())
}

/// How `line` is divided, if it could be the first of a table.
pub(super) fn columns(line: &str) -> Option<Columns> {
    if line.contains('|') {
        return Some(Columns::Pipes);
    }
    for delimiter in ['\t', ';', ','] {
        if !line.contains(delimiter) {
            continue;
        }
        let cells = || cells(line, delimiter);
        let count = cells().count() - 1;
        // Prose has long clauses between its commas, and `1,250` is one figure.
        let is_long = |cell: &str| cell.split_whitespace().count() > 4;
        let is_prose = || line.ends_with(['.', ',', ';']) || cells().any(is_long);
        let has_digit_first = |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit());
        let is_figure = || line.contains(' ') && cells().skip(1).all(has_digit_first);
        if count > 0 && (delimiter == '\t' || !is_prose() && !is_figure()) {
            return Some(Columns::Delimited(delimiter, count));
        }
    }
    // Two spaces may also follow a full stop, or a label.
    let is_spaced =
        line.split_once("  ").is_some_and(|(first, _)| !first.ends_with([':', '!', '?']))
            && !line.ends_with('.');
    if is_spaced {
        return Some(Columns::Spaced);
    }
    ends_in_figure(line).then_some(Columns::Figures)
}

/// Whether the first or the last word of `line` is a figure.
pub(super) fn ends_in_figure(line: &str) -> bool {
    let mut words = line.split_whitespace();
    [words.next(), words.next_back()].into_iter().flatten().any(is_figure)
}

pub(super) fn is_figure(word: &str) -> bool {
    word.contains(char::is_numeric) && !word.contains(char::is_alphabetic) && !word.ends_with('.')
}

/// `|---|:--|` or `-----  ----`.
pub(super) fn is_rule(line: &str) -> bool {
    line.chars().all(|c| "-=|:+ \t─━┼".contains(c))
        && line.contains(['-', '=', '─', '━'])
        && line.len() >= 3
}

pub(super) fn names_columns(line: &str) -> bool {
    !line.contains(char::is_numeric)
        && !line.ends_with(['.', ':', ','])
        && (2..=16).contains(&line.split_whitespace().count())
}

/// Whether `top` names the columns of `row`, and is not a row itself: it has no figure but years.
pub(super) fn is_header(top: &str, row: &str, kind: Columns) -> bool {
    let is_year =
        |cell: &str| cell.len() == 4 && (cell.starts_with("19") || cell.starts_with("20"));
    let is_name = |(name, value): (&str, &str)| {
        let (name, value) = (name.trim(), value.trim());
        !is_figure(name.trim_matches('"')) || is_year(name) && !is_year(value)
    };
    match kind {
        _ if has_marker(top) => false,
        Columns::Pipes => cells(top, '|').zip(cells(row, '|')).all(is_name),
        Columns::Delimited(mark, _) => cells(top, mark).zip(cells(row, mark)).all(is_name),
        Columns::Spaced => spaced_cells(top).zip(spaced_cells(row).chain(repeat(""))).all(is_name),
        Columns::Figures => names_columns(top),
    }
}
