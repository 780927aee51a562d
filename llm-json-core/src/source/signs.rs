//! Whether a number is negative: `−3`, `-$3`, `(3)`, `3-`, but not `1-3`.

use super::numerals;
use super::words::{Word, is_unspaced};
use std::iter::successors;
use std::ops::Range;

pub(super) const DASHES: [char; 7] = ['-', '−', '–', '‐', '‑', '‒', '－'];

/// Those that are seldom the name of anything else, as `PHP` is in `PHP-8`.
const CURRENCY_CODES: &str = "AED ARS AUD BRL CAD CHF CLP CNY CZK DKK EGP EUR GBP HKD HUF IDR ILS INR \
    JPY KRW MXN MYR NGN NOK NZD PKR PLN RM RMB RUB SAR SEK SGD THB TWD UAH USD VND ZAR";

/// The range of the number at `digits` with what makes it negative, and whether that can mean
/// nothing else. `(3)` and `5.00-` are negative only in accounts.
pub(super) fn minus(
    first: Word<'_>,
    digits: Range<usize>,
    percent_end: Option<usize>,
) -> Option<(Range<usize>, bool)> {
    let text = first.text;
    let lead = lead(&text[..digits.start]);
    let unspaced = lead.strip_suffix([' ', '\u{a0}', '\u{2009}', '\u{202f}']).unwrap_or(lead);
    if let Some(before) = unspaced.strip_suffix(DASHES) {
        let range = before.len()..digits.end;
        // Markdown may escape any dash: `\-5`, `3\-5`.
        let before = before.strip_suffix('\\').unwrap_or(before);
        let is_minus_sign = unspaced.ends_with('−');
        let is_hyphenated = before.ends_with(char::is_alphabetic) && unit(before).is_empty();
        let is_range = ends_number(before) || repeats_unit(before, &text[digits.start..]);
        // `3-5`, `3度-5度`, `COVID-19` and `twenty-one`.
        if is_range || is_hyphenated && !is_minus_sign || !first.is_figure() {
            return None;
        }
        let is_certain = if unspaced.len() < lead.len() {
            // `3 - 5`
            let is_range = ends_number(before.strip_suffix(' ').unwrap_or(before));
            if is_range && !is_minus_sign {
                return None;
            }
            is_minus_sign && !is_range
        } else {
            awaits_number(without_markup(before)) || opens_negative_range(before)
        };
        return Some((range, is_certain));
    }
    if let Some(word) = first.previous()
        && word.is_any_of(&["minus", "negative"])
        && first.gap_before() == " "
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
    let rest = rest.strip_prefix(DASHES)?;
    let ends_word = rest.chars().next().is_none_or(char::is_whitespace);
    ends_word.then_some((digits.start..text.len() - rest.len(), false))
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
    if let Some((start, is_certain)) = minus_of_exponent(first) {
        return Some((start..digits.end, is_certain));
    }
    minus(first, digits.clone(), percent_end).or_else(|| {
        let lead = lead(&first.text[..digits.start]);
        let dash = lead.strip_suffix(' ').unwrap_or(lead).strip_suffix(DASHES).map(str::len);
        // A line may break within `minus 5`.
        let word = || first.previous().filter(|word| word.is_any_of(&["minus"])).map(Word::start);
        Some((dash.or_else(word)?..digits.end, false))
    })
}

/// `.5`, but not `No.5` or `...5`.
pub(super) fn has_leading_point(first: Word<'_>) -> bool {
    let is_open = |c: char| {
        c.is_whitespace() || is_currency(c) || DASHES.contains(&c) || "([=<>≤≥±+|".contains(c)
    };
    let before = first.text[..first.start()].strip_suffix('.');
    first.is_digits() && before.is_some_and(|before| before.chars().next_back().is_none_or(is_open))
}

/// Where the sign of `1e-5` or `10⁻³` starts, and whether it is certain: `¹⁻³` cites three notes.
fn minus_of_exponent(power: Word<'_>) -> Option<(usize, bool)> {
    let base = power.previous()?;
    let gap = power.gap_before();
    let is_scientific = base.is_any_of(&["e"])
        && gap.strip_suffix(DASHES) == Some("")
        && ends_number(&power.text[..base.start()])
        && power.spelling().len() <= 3;
    let rest = gap.strip_suffix('⁻').or(is_scientific.then_some(""))?;
    Some((base.end() + rest.len(), base.small_value().is_none()))
}

/// Whether `text` ends with a figure, or with one and the sign of its unit: `5%`, `5°`, `6"`.
fn ends_number(text: &str) -> bool {
    let figure = trim_end(text, 2, |c| "‰°℃℉\"'′″”’".contains(c));
    figure.ends_with(char::is_numeric) || text.ends_with('%')
}

/// Whether a dash after `text` can join nothing to it, and so is a sign.
fn awaits_number(text: &str) -> bool {
    const OPENERS: &str = "([{=<>≤≥|,;:/~≈^×→\"'“‘«（［＝＜＞，；：～、。";
    let unit = unit(text);
    // `1日-4月` and `5千円-1万円` are ranges, but `1日-4度` is not.
    let may_end_bound = unit.starts_with(is_unspaced)
        && unit.trim_start_matches(['百', '千', '万', '萬', '亿', '億']).chars().count() <= 1
        && ends_number(&text[..text.len() - unit.len()]);
    let is_open = |c: char| c.is_whitespace() || OPENERS.contains(c);
    text.chars().next_back().is_none_or(is_open) || !unit.is_empty() && !may_end_bound
}

/// What `text` ends with that takes no hyphen: a currency, or a little of a script with no spaces.
fn unit(text: &str) -> &str {
    let code = &text[trim_end(text, 4, |c| c.is_ascii_alphabetic()).len()..];
    if code.starts_with(char::is_uppercase) && CURRENCY_CODES.split(' ').any(|known| known == code)
    {
        return code;
    }
    &text[trim_end(text, 4, |c| is_unspaced(c) || is_currency(c)).len()..]
}

/// Whether the figures on both sides of a dash have one unit: `3度-5度`, `5 USD-10 USD`.
fn repeats_unit(before: &str, after: &str) -> bool {
    let unit = unit(before);
    let bound = trim_end(&before[..before.len() - unit.len()], 1, |c| c == ' ');
    let in_figure = |c: &char| c.is_numeric() || "., ".contains(*c);
    let figure = || after.chars().take(32).take_while(in_figure).map(char::len_utf8).sum::<usize>();
    !unit.is_empty() && ends_number(bound) && after[figure()..].starts_with(unit)
}

/// Whether `text` ends as `-0.9-` does. After `10-`, a second dash may be the rest of a long one.
fn opens_negative_range(text: &str) -> bool {
    text.strip_suffix(DASHES).is_some_and(|bound| {
        let sign = bound.trim_end_matches(|c: char| c.is_numeric() || ".,·%".contains(c));
        let before = sign.strip_suffix(DASHES);
        sign.len() < bound.len()
            && before.is_some_and(|before| !before.ends_with(char::is_alphanumeric))
    })
}

/// `text` without what may stand between a sign and its digits: `-$5`, `-**5**`, `-\$5`.
fn lead(text: &str) -> &str {
    let plain = without_markup(without_currency(without_markup(text)));
    if plain.ends_with(DASHES) { plain } else { without_currency(text) }
}

fn without_markup(text: &str) -> &str {
    trim_end(text, 4, |c| matches!(c, '*' | '_' | '`' | '\\'))
}

/// Takes off no more than `most` characters, so that each figure costs constant time.
fn trim_end(text: &str, most: usize, is_cut: impl Fn(char) -> bool) -> &str {
    let cut = text.char_indices().rev().take(most).take_while(|&(_, c)| is_cut(c));
    &text[..cut.last().map_or(text.len(), |(at, _)| at)]
}

/// `text` without the `$`, `US$ ` or `RM` that it ends with.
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
