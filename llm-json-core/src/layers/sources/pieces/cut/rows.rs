//! What one line says of the table that it may be a row of.

/// What the rows of one table have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Columns {
    Pipes,
    /// This many of a tab, a semicolon or a comma.
    Delimited(char, usize),
    /// Only spaces, as in the text of a PDF, and a figure at either end.
    Figures,
}

pub(super) fn cells(row: &str, delimiter: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    row.split(move |c| {
        is_quoted ^= c == '"';
        c == delimiter && !is_quoted
    })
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
    let delimiter = match kind {
        Columns::Pipes => '|',
        Columns::Delimited(delimiter, _) => delimiter,
        Columns::Figures => return names_columns(top),
    };
    let mut pairs = cells(top, delimiter).map(str::trim).zip(cells(row, delimiter).map(str::trim));
    pairs
        .all(|(name, value)| !is_figure(name.trim_matches('"')) || is_year(name) && !is_year(value))
}
