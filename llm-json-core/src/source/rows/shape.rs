//! What the rows of a table look like: their cells, or else the figures around their words.

use super::text::{Line, is_html_row};
use crate::base::suspect::is_filler;
use crate::base::table::HashSet;
use crate::base::text::words;

const SEPARATORS: [char; 4] = ['|', '\t', ';', ','];
const MAX_FRAMES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Unlike,
    /// It may be a row, if it stands among rows.
    Partial,
    Full,
}

pub(super) enum Shape {
    Cells(Columns),
    Words(Frames),
}

/// What all the claimed rows of a delimited table have.
pub(super) struct Columns {
    separator: char,
    least: Vec<Cell>,
    /// Whether its commas have spaces after them, as in prose.
    is_spaced: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Empty,
    Text,
    Figure,
}

/// The claimed rows of any other table or list.
pub(super) struct Frames {
    frames: Vec<Frame>,
    /// The words that they all have, if they are sentences.
    template: Option<HashSet<String>>,
    /// The word that they all begin with, as the entries of one kind in a log do.
    keyword: Option<String>,
}

/// The kinds of the figures before a line's first word and after its last.
#[derive(Default, PartialEq, Eq)]
struct Frame {
    leading: Vec<Figure>,
    trailing: Vec<Figure>,
    has_words: bool,
    has_inner_figure: bool,
    /// A full stop or a colon at its end.
    stop: Option<char>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Figure {
    Whole,
    Decimal,
    /// A date, a time or a range.
    Joined,
}

impl Shape {
    /// The shape of the `claimed` lines, of which there is at least one.
    pub(super) fn of(claimed: &[&Line<'_>]) -> Self {
        let lines: Vec<_> = claimed.iter().map(|line| line.visible()).collect();
        let is_html = 2 * claimed.iter().filter(|line| is_html_row(line.raw)).count() > lines.len();
        for separator in if is_html { &['\t'][..] } else { &SEPARATORS } {
            let separator = *separator;
            // Commas also stand in names and in `1,250.00`.
            let is_aligned = |line: &str| {
                separator == ','
                    && has_only_plain_commas(line)
                    && Frame::of(line).outer_figures() >= 2
            };
            let rows: Vec<Vec<Cell>> = lines
                .iter()
                .filter(|line| !is_aligned(line))
                .map(|line| cells(line, separator))
                .collect();
            let mut widths: Vec<usize> = rows.iter().map(Vec::len).collect();
            widths.sort_unstable();
            let width = widths.get(widths.len() / 2).copied().unwrap_or(0);
            let rows: Vec<&Vec<Cell>> = rows.iter().filter(|row| row.len() == width).collect();
            if width >= 2 && (is_html || 4 * rows.len() >= 3 * lines.len()) {
                let least =
                    |column| rows.iter().map(|row| row[column]).fold(Cell::Figure, Ord::min);
                let least = (0..width).map(least).collect();
                let is_spaced = separator == ',' && lines.iter().all(|line| !has_bare_comma(line));
                return Self::Cells(Columns { separator, least, is_spaced });
            }
        }
        Self::of_words(claimed)
    }

    pub(super) fn of_words(claimed: &[&Line<'_>]) -> Self {
        let mut frames = Vec::new();
        for frame in claimed.iter().map(|line| Frame::of(&line.visible())) {
            if frames.len() < MAX_FRAMES && !frames.contains(&frame) {
                frames.push(frame);
            }
        }
        let mut template = None;
        if frames.iter().all(|frame| frame.stop == Some('.')) {
            let words_of_lines = claimed.iter().map(|line| lowercase_words(&line.visible()));
            template = words_of_lines.reduce(|shared, own| &shared & &own);
        }
        Self::Words(Frames { frames, template, keyword: None })
    }

    pub(super) fn opening_with(self, keyword: Option<String>) -> Self {
        match self {
            Self::Words(frames) => Self::Words(Frames { keyword, ..frames }),
            cells @ Self::Cells(_) => cells,
        }
    }

    pub(super) fn likeness(&self, line: &str) -> Likeness {
        match self {
            Self::Cells(columns) => columns.likeness(line),
            Self::Words(frames) => frames.likeness(line),
        }
    }

    /// How many figures each row has at least. With none, a heading looks just like a row.
    pub(super) fn figures(&self) -> usize {
        match self {
            Self::Cells(columns) => {
                columns.least.iter().filter(|&&one| one == Cell::Figure).count()
            }
            Self::Words(Frames { frames, .. }) => {
                frames.iter().map(Frame::figures).min().unwrap_or(0)
            }
        }
    }

    pub(super) fn is_delimited(&self) -> bool {
        matches!(self, Self::Cells(Columns { is_spaced: false, .. }))
    }

    /// Whether `line`, which this is the shape of, could be a row of a table.
    pub(super) fn is_row(&self, line: &str) -> bool {
        match self {
            Self::Cells(_) => {
                self.fullness(line) >= 2 && (self.is_delimited() || self.is_telling())
            }
            Self::Words(_) => self.figures() > 0 && line.trim().contains("  "),
        }
    }

    /// The digits of the last figure in `line` as one number, so that a column's figures add up.
    pub(super) fn last_figure(&self, line: &str) -> Option<i64> {
        let has_commas = !matches!(self, Self::Cells(Columns { separator: ',', .. }));
        let is_mark = |c: char| c == '.' || c == ',' && has_commas;
        let line = line.trim_end_matches(|c: char| !c.is_ascii_digit());
        let before = line.trim_end_matches(|c: char| c.is_ascii_digit() || is_mark(c));
        let digits: i64 = line[before.len()..].replace(is_mark, "").parse().ok()?;
        Some(if before.ends_with(['-', '(']) { -digits } else { digits })
    }

    /// Whether it is the shape of rows, and not of any line that ends in a number.
    pub(super) fn is_telling(&self) -> bool {
        self.figures() >= if matches!(self, Self::Cells(_)) { 1 } else { 2 }
    }

    /// Whether `line`, which is no row, has columns, as the header of a table does.
    pub(super) fn has_columns(&self, line: &str) -> bool {
        match self {
            Self::Cells(columns) => filled(&cells(line, columns.separator)) >= 2,
            Self::Words(_) => line.trim().contains("  ") && Frame::of(line).figures() == 0,
        }
    }

    /// How many cells or figures `line` has.
    pub(super) fn fullness(&self, line: &str) -> usize {
        match self {
            Self::Cells(columns) => filled(&cells(line, columns.separator)),
            Self::Words(_) => line.split_whitespace().filter_map(figure).count(),
        }
    }
}

impl Columns {
    fn likeness(&self, line: &str) -> Likeness {
        let mut row = cells(line, self.separator);
        // The last row of SQL or JSON has no comma after it.
        if row.len() + 1 == self.least.len() && self.least.last() == Some(&Cell::Empty) {
            row.push(Cell::Empty);
        }
        if filled(&row) == 0 {
            return Likeness::Unlike;
        }
        if row.len() != self.least.len() {
            // A cell may span rows, or hold the separator. A comma may be in any sentence.
            let is_near = self.separator != ',' && row.len().abs_diff(self.least.len()) == 1;
            let is_row = is_near
                && filled(&row) >= 2.max(self.least.len() - 2)
                && (row.contains(&Cell::Figure) || !self.least.contains(&Cell::Figure));
            return if is_row { Likeness::Partial } else { Likeness::Unlike };
        }
        let pairs = || std::iter::zip(&row, &self.least);
        let has_a_figure = pairs().any(|pair| pair == (&Cell::Figure, &Cell::Figure));
        // A header has words in place of figures, and a subheading is bold or ends in a colon.
        let only_lacks_figures = || {
            let mut texts = std::iter::zip(line.split(self.separator), &self.least);
            texts.all(|(text, &least)| least != Cell::Figure || is_blank_cell(text))
                && self.least.contains(&Cell::Figure)
                && (filled(&row) >= 2 || !line.contains(['*', ':']))
        };
        if pairs().all(|(cell, least)| cell >= least) {
            Likeness::Full
        } else if filled(&row) >= 2 && (has_a_figure || !self.least.contains(&Cell::Figure))
            || only_lacks_figures()
        {
            Likeness::Partial
        } else {
            Likeness::Unlike
        }
    }
}

fn cells(line: &str, separator: char) -> Vec<Cell> {
    let mut cells = vec![Cell::Empty];
    let mut is_quoted = false;
    let mut previous = separator;
    for c in line.chars() {
        let last = cells.len() - 1;
        if c == '"' && (is_quoted || previous == separator || previous == '"') {
            is_quoted = !is_quoted;
        } else if c == separator && !is_quoted && previous != '\\' {
            cells.push(Cell::Empty);
        } else if cells[last] == Cell::Empty && c.is_alphanumeric() {
            cells[last] = if c.is_numeric() { Cell::Figure } else { Cell::Text };
        }
        previous = c;
    }
    cells
}

fn has_bare_comma(line: &str) -> bool {
    line.split(',').skip(1).any(|cell| !cell.starts_with(' '))
}

/// Whether each comma has a space or a group of two or three digits after it.
fn has_only_plain_commas(line: &str) -> bool {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    line.split(',').skip(1).all(|rest| rest.starts_with(' ') || matches!(digits(rest), 2 | 3))
}

fn is_blank_cell(text: &str) -> bool {
    !text.contains(char::is_alphanumeric) || is_filler(text.trim())
}

fn filled(row: &[Cell]) -> usize {
    row.iter().filter(|&&cell| cell != Cell::Empty).count()
}

impl Frames {
    /// Whether `line` has a number for a name, or `n/a` for its last figure.
    fn is_odd_row(&self, line: &str, own: &Frame) -> bool {
        let Some(first) = self.frames.first().filter(|frame| !frame.trailing.is_empty()) else {
            return false;
        };
        let ends_blank = line.trim().rsplit_once("  ").is_some_and(|(_, last)| is_blank_cell(last));
        ends_blank || !own.has_words && own.figures() > first.outer_figures()
    }

    fn likeness(&self, line: &str) -> Likeness {
        if self.keyword.as_ref().is_some_and(|keyword| !line.starts_with(keyword)) {
            return Likeness::Unlike;
        }
        let own = Frame::of(line);
        if let Some(template) = &self.template
            && 2 * template.intersection(&lowercase_words(line)).count() <= template.len()
        {
            return Likeness::Unlike;
        }
        // In a wide table, any cell may be empty or have no decimals.
        let are_many = |own: &[Figure], theirs: &[Figure]| own.len().min(theirs.len()) >= 4;
        let fits = |frame: &Frame| {
            frame.outer_figures() > 0
                && (frame.has_words, frame.stop) == (own.has_words, own.stop)
                && (own.has_inner_figure || !frame.has_inner_figure || frame.outer_figures() >= 2)
                && (own.leading.starts_with(&frame.leading)
                    || are_many(&own.leading, &frame.leading))
                && (own.trailing.ends_with(&frame.trailing)
                    || are_many(&own.trailing, &frame.trailing))
        };
        let nearly_has = |own: &[Figure], theirs: &[Figure]| {
            theirs.is_empty() || !own.is_empty() && own.len() + 1 >= theirs.len()
        };
        let nearly_fits = |frame: &Frame| {
            frame.outer_figures() > 0
                && (frame.has_words, frame.stop) == (own.has_words, own.stop)
                && nearly_has(&own.leading, &frame.leading)
                && nearly_has(&own.trailing, &frame.trailing)
        };
        if !own.has_words && own.figures() == 0 {
            Likeness::Unlike
        } else if self.frames.contains(&own) || self.frames.iter().any(fits) {
            Likeness::Full
        } else if self.frames.iter().any(nearly_fits) || self.is_odd_row(line, &own) {
            Likeness::Partial
        } else {
            Likeness::Unlike
        }
    }
}

impl Frame {
    fn of(line: &str) -> Self {
        let stop = line.trim_end().chars().next_back().filter(|c| ".:".contains(*c));
        let mut frame = Self { stop, ..Self::default() };
        for token in line.split(|c: char| c.is_whitespace() || "，、：".contains(c)) {
            if let Some(figure) = figure(token) {
                let side = if frame.has_words { &mut frame.trailing } else { &mut frame.leading };
                side.push(figure);
            } else if token.contains(char::is_alphabetic) {
                frame.has_inner_figure |= !frame.trailing.is_empty();
                frame.trailing.clear();
                frame.has_words = true;
            }
        }
        frame
    }

    fn outer_figures(&self) -> usize {
        self.leading.len() + self.trailing.len()
    }

    fn figures(&self) -> usize {
        self.outer_figures() + usize::from(self.has_inner_figure)
    }
}

/// The kind of figure that `token` is, with any sign, currency symbol or unit.
fn figure(token: &str) -> Option<Figure> {
    let token = token.trim_matches(|c: char| !c.is_alphanumeric());
    if !token.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let last_group = token.rsplit_once(['.', ',']).map(|(_, digits)| digits.len());
    Some(if token.contains(['/', ':', '-']) || token.matches('.').count() == 2 {
        Figure::Joined
    } else if last_group.is_some_and(|digits| digits != 3) {
        Figure::Decimal
    } else {
        Figure::Whole
    })
}

/// Whether it has figures and they are all years, as in a title or in the header of a yearly table.
pub(super) fn has_only_years(line: &str) -> bool {
    let mut figures = line.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let is_year = |digits: &str| digits.len() == 4 && matches!(&digits[..2], "19" | "20");
    figures.next().is_some_and(is_year) && figures.all(is_year)
}

fn lowercase_words(line: &str) -> HashSet<String> {
    let words = words(line).filter(|word| word.starts_with(char::is_alphabetic));
    words.map(str::to_lowercase).collect()
}
