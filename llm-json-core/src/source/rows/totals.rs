//! Lines that look like rows and only sum them up.

use crate::base::table::HashSet;
use crate::base::text::{is_any_of, starts_with_digit, words};

#[rustfmt::skip]
const TOTALS: &[&str] = &[
    "total", "totals", "subtotal", "sum", "summe", "gesamt", "gesamtbetrag", "gesamtsumme",
    "zwischensumme", "totale", "totaal", "subtotaal", "totalt", "summa", "suma", "razem", "celkem",
    "yhteensä", "toplam", "jumlah", "итого", "всего", "合計", "合计", "总计", "總計", "小計", "小计", "합계",
];
/// Other lines at the foot of a table, and the words that go with them.
const CHARGES: &[&str] = &[
    "tax", "vat", "gst", "mwst", "ust", "tva", "iva", "btw", "shipping", "postage", "discount",
    "rounding", "balance", "due", "paid", "payable", "cash", "change", "tip", "average", "mean",
    "overall", "forward",
];
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "grand", "sub", "net", "gross", "amount", "sales", "incl", "excl", "including", "before",
    "after", "opening", "closing", "carried", "brought", "and", "handling", "to", "pay", "of",
    "all", "items", "ht", "ttc", "usd", "eur", "gbp", "rm",
];
const PAGES: &[&str] = &["page", "seite", "página", "pagina"];

fn label(line: &str) -> impl Iterator<Item = &str> {
    words(line).filter(|word| word.starts_with(char::is_alphabetic))
}

fn is_among(word: &str, table: &[&str]) -> bool {
    is_any_of(word, table) || !word.is_ascii() && table.contains(&word.to_lowercase().as_str())
}

/// Whether all of its words are those of a table's foot, as in `Sales tax 8% 1.20`.
fn is_summary(line: &str) -> bool {
    let is_telling = |word: &str| is_among(word, TOTALS) || is_among(word, CHARGES);
    label(line).all(|word| is_telling(word) || is_among(word, QUALIFIERS))
        && label(line).any(is_telling)
}

/// Whether its words begin or end with "total", as those of a row may too: `Total Recall`.
pub(super) fn names_total(line: &str) -> bool {
    let mut words = label(line);
    let is_total = |word| is_among(word, TOTALS);
    words.next().is_some_and(is_total) || words.last().is_some_and(is_total)
}

pub(super) fn names_page(line: &str) -> bool {
    let mut previous = "";
    for word in words(line) {
        if starts_with_digit(word) && is_among(previous, PAGES) {
            return true;
        }
        previous = word;
    }
    false
}

/// The sums of the last column, from its top down to each row.
#[derive(Default)]
pub(super) struct RunningSums {
    sum: i128,
    rows: usize,
    has_negative: bool,
    largest: i128,
    earlier: HashSet<i128>,
}

impl RunningSums {
    pub(super) fn add(&mut self, row: &str) {
        let figure = last_figure(row).unwrap_or(0);
        self.earlier.insert(self.sum);
        self.sum += figure;
        self.rows += 1;
        self.has_negative |= figure < 0;
        self.largest = self.largest.max(figure);
    }

    /// Whether `line` sums up the rows so far. Where it `is_like_rows`, the word "total" alone does not show that.
    pub(super) fn is_total(&self, line: &str, is_like_rows: bool, is_last: bool) -> bool {
        let figure = last_figure(line);
        // Small numbers add up by chance.
        let is_sum_of_all = self.rows >= 3 && self.sum >= 100 && figure == Some(self.sum);
        let is_subtotal = figure.is_some_and(|figure| self.earlier.contains(&(self.sum - figure)));
        let may_be_sum = self.has_negative || figure.is_none_or(|figure| figure >= self.largest);
        is_summary(line)
            || is_last && is_sum_of_all
            || names_total(line) && (!is_like_rows || is_subtotal || is_last && may_be_sum)
    }
}

/// The digits of the last figure in `line` as one number, so that a column's figures add up.
fn last_figure(line: &str) -> Option<i128> {
    let line = line.trim_end_matches(|c: char| !c.is_ascii_digit());
    let before = line.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
    let digits: i64 = line[before.len()..].replace(['.', ','], "").parse().ok()?;
    Some(i128::from(if before.ends_with(['-', '(']) { -digits } else { digits }))
}
