//! Headings, with marks or without, as in the text of a PDF.

use super::{Columns, Marker, Role, Text, is_figure};
use crate::base::text::is_any_of;

/// The level of a heading that has no marks: below all that do.
pub(crate) const PLAIN: u8 = 7;
const MAX_BYTES: usize = 200;
const MAX_PLAIN_BYTES: usize = 100;

const DIVISIONS: &[&str] = &[
    "article", "section", "chapter", "part", "note", "schedule", "exhibit", "annex", "appendix",
    "§",
];
const BACK_MATTER: &[&str] =
    &["references", "bibliography", "acknowledgments", "acknowledgements", "appendix"];

impl Text<'_> {
    /// Marks the heading at the line `index`, if it is one, and gives the line after it.
    pub(super) fn add_heading(&mut self, index: usize) -> Option<usize> {
        let (line, below) = (&self.lines[index], self.trimmed(index + 1));
        let title = line.raw.trim();
        if title.is_empty() || title.len() > MAX_BYTES || title.starts_with("# |") {
            return None;
        }
        let stands_apart = line.is_fresh_start || self.trimmed(index - 1).is_empty();
        let is_underlined =
            |mark| stands_apart && below.len() >= 3 && below.chars().all(|c| c == mark);
        // A table's header may have such a rule under it too.
        let columns = || Columns::of(line);
        let (level, length) = match line.lead.marker {
            Marker::Heading(level) => (level, 1),
            _ if line.columns.is_some() => return None,
            _ if is_underlined('=') && columns() != Some(Columns::Spaces) => (1, 2),
            _ if is_underlined('-') && columns().is_none() => (2, 2),
            _ if is_plain_heading(title, stands_apart && below.is_empty()) => (PLAIN, 1),
            _ => return None,
        };
        self.lines[index].role = Role::Heading(level);
        if length == 2 {
            self.lines[index].lead.marker = Marker::Heading(level);
            self.lines[index + 1].role = Role::Underline;
        }
        Some(index + length)
    }
}

/// `ARTICLE IV`, `Note 9. Goodwill`, `3.3 Low precision`, or capitals that stand alone between blank lines.
pub(super) fn is_plain_heading(line: &str, stands_alone: bool) -> bool {
    if line.len() > MAX_PLAIN_BYTES || line.ends_with([',', ';']) || line.contains(['|', '\t']) {
        return false;
    }
    let mut words = line.split_whitespace();
    let first = words.next().unwrap_or_default();
    let second = words.next().unwrap_or_default();
    let third = words.next().unwrap_or_default();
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
