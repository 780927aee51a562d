//! Whether a number is negative: `−3`, `-$3`, `(3)`, `3-`, but not `1-3`.

use super::figures::has_leading_point;
use super::numerals;
use super::words::Word;
use std::iter::successors;
use std::ops::Range;

pub(super) const DASHES: [char; 7] = ['-', '−', '–', '‐', '‑', '‒', '－'];

/// The range of the number at `digits` with what makes it negative, and whether that can mean
/// nothing else. `(3)` and `5.00-` are negative only in accounts.
pub(super) fn minus(
    first: Word<'_>,
    digits: Range<usize>,
    percent_end: Option<usize>,
) -> Option<(Range<usize>, bool)> {
    let text = first.text;
    let lead = without_currency(&text[..digits.start]);
    let unspaced = lead.strip_suffix([' ', '\u{a0}', '\u{2009}', '\u{202f}']).unwrap_or(lead);
    if let Some(before) = unspaced.strip_suffix(DASHES) {
        let is_minus_sign = unspaced.ends_with('−');
        let ends_number = |text: &str| text.ends_with(|c: char| c.is_numeric() || c == '%');
        let is_open =
            |c: char| c.is_whitespace() || is_currency(c) || "([{=<>≤≥|,;:/~≈\"'".contains(c);
        let is_certain = match before.chars().next_back() {
            // `3-5`, `3 - 5`, `COVID-19` and `twenty-one`.
            _ if ends_number(before) || !first.is_digits() => return None,
            Some(c) if c.is_alphabetic() && !is_minus_sign => return None,
            _ if unspaced.len() < lead.len() => {
                let is_range = ends_number(before.strip_suffix(' ').unwrap_or(before));
                (is_minus_sign || !is_range).then_some(is_minus_sign && !is_range)?
            }
            c => c.is_none_or(is_open) || opens_negative_range(before),
        };
        return Some((before.len()..digits.end, is_certain));
    }
    if let Some(word) = first
        .previous()
        .filter(|word| word.is_any_of(&["minus", "negative"]) && first.gap_before() == " ")
    {
        // `ten minus five` and `plus or minus 5` have a 5, and `HER2 negative 45` is a count.
        let is_operand = |word: Word<'_>| {
            word.is_digits() || numerals::is_numeral(word) || word.is_any_of(&["plus", "or"])
        };
        let is_certain = word.is_any_of(&["minus"]) && !word.previous().is_some_and(is_operand);
        return Some((word.start()..digits.end, is_certain));
    }
    let end = percent_end.unwrap_or(digits.end);
    let rest = &text[end..];
    let closed = rest.strip_prefix(' ').unwrap_or(rest).strip_prefix(')');
    if let (Some(before), Some(rest)) = (unspaced.strip_suffix('('), closed) {
        return Some((before.len()..text.len() - rest.len(), false));
    }
    let rest = rest
        .strip_prefix(DASHES)
        .filter(|rest| rest.chars().next().is_none_or(char::is_whitespace))?;
    Some((digits.start..text.len() - rest.len(), false))
}

/// The [`minus`] of the figure that starts at `first` in a text, as `1,250.50` does in `(1,250.50)`.
/// A text may be copied from anywhere, so the dash of `AB-5` may be a sign too.
pub(super) fn minus_of_figure(first: Word<'_>) -> Option<(Range<usize>, bool)> {
    /// So that each group of `1.1.1.…` costs constant time.
    const MAX_GROUPS: usize = 8;
    let goes_on = |next: &Word<'_>| match next.gap_before() {
        "." | "," | "·" => next.is_digits(),
        " " | "'" | "’" | "\u{a0}" | "\u{202f}" => next.value(3..=3).is_some(),
        _ => false,
    };
    let last =
        successors(Some(first), |word| word.next().filter(goes_on)).take(MAX_GROUPS).last()?;
    let percent_end = last.gap_after().starts_with('%').then_some(last.end() + 1);
    let digits = first.start() - usize::from(has_leading_point(first))..last.end();
    minus(first, digits.clone(), percent_end).or_else(|| {
        let lead = without_currency(&first.text[..digits.start]);
        let dash = lead.strip_suffix(' ').unwrap_or(lead).strip_suffix(DASHES).map(str::len);
        // A line may break within `minus 5`.
        let word = || first.previous().filter(|word| word.is_any_of(&["minus"])).map(Word::start);
        Some((dash.or_else(word)?..digits.end, false))
    })
}

/// Whether `text` ends as `-0.9-` does. After `10-`, a second dash may be the rest of a long one.
fn opens_negative_range(text: &str) -> bool {
    text.strip_suffix(DASHES).is_some_and(|bound| {
        let sign = bound.trim_end_matches(|c: char| c.is_numeric() || ".,·%".contains(c));
        let before = sign.strip_suffix(DASHES).filter(|_| sign.len() < bound.len());
        before.is_some_and(|before| !before.ends_with(char::is_alphanumeric))
    })
}

/// `text` less the `$`, `US$ ` or `RM` that it ends with.
fn without_currency(text: &str) -> &str {
    let unspaced = text.strip_suffix([' ', '\u{a0}']).unwrap_or(text);
    let unsigned = unspaced.strip_suffix(is_currency);
    let rest = unsigned.unwrap_or(unspaced);
    let capitals = rest.bytes().rev().take(4).take_while(u8::is_ascii_uppercase).count();
    match (unsigned, capitals) {
        (Some(_), ..=3) | (None, 2..=3) => &rest[..rest.len() - capitals],
        _ => text,
    }
}

pub(super) fn is_currency(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20cf}' | '＄' | '￥')
}
