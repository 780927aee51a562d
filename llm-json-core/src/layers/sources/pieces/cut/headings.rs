//! Headings that have no marks, as in the text of a PDF.

use super::rows::is_figure;
use crate::base::text::is_any_of;

const MAX_BYTES: usize = 100;

const DIVISIONS: &[&str] = &[
    "article", "section", "chapter", "part", "note", "schedule", "exhibit", "annex", "appendix",
    "§",
];
const BACK_MATTER: &[&str] =
    &["references", "bibliography", "acknowledgments", "acknowledgements", "appendix"];

/// `ARTICLE IV`, `Note 9. Goodwill`, `3.3 Low precision`, or capitals that stand alone between blank lines.
pub(super) fn is_plain_heading(line: &str, stands_alone: bool) -> bool {
    if line.len() > MAX_BYTES || line.ends_with([',', ';']) || line.contains(['|', '\t']) {
        return false;
    }
    let mut words = line.split_whitespace();
    let [first, second, third] = [(); 3].map(|()| words.next().unwrap_or_default());
    let is_ordinal = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_digit() || ".:IVXABCDEF".contains(c))
    };
    let is_title = |word: &str| word.starts_with(|c: char| c.is_uppercase() || "-–—§".contains(c));
    // A figure among its words makes it a row.
    let has_words_from = |index| !line.split_whitespace().skip(index).any(is_figure);

    if is_title(first)
        && (is_any_of(first, DIVISIONS) || first == "Item" && second.ends_with('.'))
        && is_ordinal(second)
    {
        (third.is_empty() || is_title(third)) && has_words_from(2)
    } else if first.contains('.') && first.len() <= 8 && is_figure(first) {
        is_title(second) && has_words_from(1) && !line.ends_with('.')
    } else {
        is_title(first) && is_any_of(line, BACK_MATTER)
            || stands_alone
                && line.contains(char::is_uppercase)
                && !line.contains(char::is_lowercase)
    }
}
