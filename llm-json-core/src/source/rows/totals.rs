//! Lines that look like rows and only sum them up.

use crate::base::text::{is_any_of, words};

const TOTALS: &[&str] = &[
    "total",
    "totals",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtbetrag",
    "gesamtsumme",
    "zwischensumme",
    "totale",
    "totaal",
    "subtotaal",
    "totalt",
    "summa",
    "suma",
    "razem",
    "celkem",
    "yhteensä",
    "toplam",
    "jumlah",
    "итого",
    "всего",
    "合計",
    "合计",
    "总计",
    "總計",
    "小計",
    "小计",
    "합계",
];
/// Other lines at the foot of a table, and the words that go with them.
const CHARGES: &[&str] = &[
    "tax", "vat", "gst", "mwst", "ust", "tva", "iva", "btw", "shipping", "postage", "discount",
    "rounding", "balance", "due", "paid", "payable", "cash", "change", "tip", "average", "mean",
    "overall", "forward",
];
const QUALIFIERS: &[&str] = &[
    "grand",
    "sub",
    "net",
    "gross",
    "amount",
    "sales",
    "incl",
    "excl",
    "including",
    "before",
    "after",
    "opening",
    "closing",
    "carried",
    "brought",
    "and",
    "handling",
    "to",
    "pay",
    "of",
    "all",
    "items",
    "ht",
    "ttc",
    "usd",
    "eur",
    "gbp",
    "rm",
];
const PAGES: &[&str] = &["page", "seite", "página", "pagina"];

fn label(line: &str) -> impl Iterator<Item = &str> {
    words(line).filter(|word| word.starts_with(char::is_alphabetic))
}

fn is_among(word: &str, table: &[&str]) -> bool {
    is_any_of(word, table) || !word.is_ascii() && table.contains(&word.to_lowercase().as_str())
}

/// Whether all of its words are those of a table's foot, as in `Sales tax 8% 1.20`.
pub(super) fn is_summary(line: &str) -> bool {
    let is_telling = |word: &str| is_among(word, TOTALS) || is_among(word, CHARGES);
    label(line).all(|word| is_telling(word) || is_among(word, QUALIFIERS))
        && label(line).any(is_telling)
}

/// Whether its words begin or end with "total", as those of a row may too: `Total Recall`.
pub(super) fn names_total(line: &str) -> bool {
    label(line).take(1).chain(label(line).last()).any(|word| is_among(word, TOTALS))
}

pub(super) fn names_page(line: &str) -> bool {
    let is_page_number = |(word, next): (&str, &str)| {
        is_among(word, PAGES) && next.starts_with(|c: char| c.is_ascii_digit())
    };
    std::iter::zip(words(line), words(line).skip(1)).any(is_page_number)
}
