//! Whether a number is negative: `−3`, `-$3`, `(3)`, `3-`, but not `1-3`.

use super::currency::{self, is_currency};
use super::numerals;
use super::plain::SPACES;
use super::words::{Word, is_unspaced};
use crate::base::text::{leading, trailing};
use std::ops::Range;

pub(super) const DASHES: [char; 7] = ['-', '−', '–', '‐', '‑', '‒', '－'];

/// The words for a minus sign in scripts with no spaces.
const UNSPACED_SIGNS: &[&str] = &["零下", "氷点下", "マイナス", "负", "負", "영하", "마이너스"];
/// A dash between two of these makes a range: `30分钟-1小时`.
const UNSPACED_UNITS: &[&str] = &[
    "秒", "秒钟", "分钟", "小时", "時間", "天", "周", "週間", "个月", "ヶ月", "米", "公里", "千米",
    "厘米", "克", "千克", "公斤", "毫升", "升", "초", "분", "시간", "주", "개월",
];
/// A dash after one of these is part of a model's name: `歼-20`.
const SERIES: &[&str] = &["歼", "殲", "轰", "运", "直", "苏", "米格", "东风", "红旗"];

/// How far what stands by a number is its minus sign.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Minus {
    Certain,
    /// As in `Net: (5.00)`, which is negative in accounts.
    Likely,
    /// As in `five (5)`, or after the bullet of `- 5`.
    Unlikely,
}

impl Minus {
    fn certain_if(is_certain: bool) -> Self {
        if is_certain { Self::Certain } else { Self::Unlikely }
    }

    fn likely_if(is_likely: bool) -> Self {
        if is_likely { Self::Likely } else { Self::Unlikely }
    }
}

/// The range of the number at `digits` with what may make it negative.
pub(super) fn minus(
    first: Word<'_>,
    digits: Range<usize>,
    percent_end: Option<usize>,
) -> Option<(Range<usize>, Minus)> {
    let text = first.text;
    let lead = without_currency(&text[..digits.start]);
    let unspaced = lead.strip_suffix(' ').unwrap_or(lead);
    if let Some(before) = unspaced.strip_suffix(DASHES) {
        let is_minus_sign = unspaced.ends_with('−');
        let is_hyphenated = before.ends_with(char::is_alphabetic) && unit(before).is_empty()
            || SERIES.iter().any(|name| before.ends_with(name));
        let is_range = ends_number(before) || joins_units(before, &text[digits.start..]);
        // `3-5`, `3度-5度`, `COVID-19` and `twenty-one`.
        if is_range || is_hyphenated && !is_minus_sign || !first.is_figure() {
            return None;
        }
        let label = before.strip_suffix(' ').unwrap_or(before);
        let minus = match (unspaced.len() < lead.len(), ends_number(label)) {
            (false, _) => Minus::certain_if(awaits_number(before) || opens_negative_range(before)),
            // `3 - 5`
            (true, true) if !is_minus_sign => return None,
            (true, is_range) if is_minus_sign => Minus::certain_if(!is_range),
            (true, _) => Minus::likely_if(label.ends_with([':', '=', '(', '|'])),
        };
        return Some((before.len()..digits.end, minus));
    }
    if let Some((start, minus)) = in_words(first, lead) {
        return Some((start..digits.end, minus));
    }
    let rest = &text[percent_end.unwrap_or(digits.end)..];
    let is_amount = || text[digits.clone()].contains(['.', ',']) && percent_end.is_none();
    let closed = rest.strip_prefix(' ').unwrap_or(rest).strip_prefix(')');
    if let (Some(before), Some(rest)) = (unspaced.strip_suffix('('), closed) {
        // The brackets of `mean (SD)` follow a figure, and those of an account stand in a column.
        let label = before.strip_suffix(' ').unwrap_or(before);
        let is_set_apart = label.ends_with([':', '|', '\t']) || is_amount() && !ends_number(label);
        let ends_cell = matches!(rest.chars().next(), None | Some('\n' | '\t' | '|' | '"'));
        let follows_currency = match label.strip_suffix(is_currency) {
            Some(rest) => !ends_number(rest.trim_end_matches(' ')) || label == before,
            None => false,
        };
        let is_in_account = is_set_apart && ends_cell || follows_currency;
        return Some((before.len()..text.len() - rest.len(), Minus::likely_if(is_in_account)));
    }
    let rest = rest.strip_prefix(DASHES)?;
    let ends_word =
        rest.is_empty() || rest.starts_with(char::is_whitespace) || rest.starts_with(['|', '"']);
    if !ends_word || !ends_number(&text[..digits.end]) {
        return None;
    }
    Some((digits.start..text.len() - rest.len(), Minus::likely_if(is_amount())))
}

/// Where the word for a minus sign starts that ends `lead`, the text before the number at `first`.
fn in_words(first: Word<'_>, lead: &str) -> Option<(usize, Minus)> {
    let lead = lead.strip_suffix([' ', '\t', '\n']).unwrap_or(lead);
    if lead.ends_with(is_unspaced) {
        let before = UNSPACED_SIGNS.iter().find_map(|sign| lead.strip_suffix(sign))?;
        // `正负5` is ±5, and `3胜2负5平` is a team's record.
        let is_certain =
            !before.ends_with(char::is_numeric) && !before.ends_with(['正', '胜', '勝']);
        return Some((before.len(), Minus::certain_if(is_certain)));
    }
    let mut word = first.previous()?;
    // A currency may stand between.
    if word.end() != lead.len() {
        word = word.previous()?;
    }
    if word.end() != lead.len() {
        return None;
    }
    let previous = if SPACES.contains(&word.gap_before()) { word.previous() } else { None };
    let is_small = word.as_written().starts_with(char::is_lowercase);
    let minus = match str::from_utf8(word.spelling()).ok()? {
        _ if !is_small && first.gap_before().contains('\n') => Minus::Unlikely,
        "minus" | "минус" | "мінус" | "moins" | "menos" | "meno" | "eksi" => {
            // `ten minus five` and `plus or minus 5` have a 5, and `au moins 5` is at least 5.
            const LINKS: &[&str] =
                &["plus", "or", "плюс", "au", "du", "ou", "al", "ao", "lo", "pelo", "o"];
            let is_operand = |word: Word<'_>| word.is_digits() || numerals::is_numeral(word);
            Minus::certain_if(!word.follows(LINKS) && !previous.is_some_and(is_operand))
        }
        "negative" | "negativ" => {
            // `HER2 negative 45` is a count, as is a row `Negative   45`.
            const TESTS: &[&str] =
                &["and", "or", "false", "true", "node", "gram", "tested", "triple"];
            let is_test = |word: Word<'_>| {
                word.is_any_of(TESTS) || !word.as_written().ends_with(char::is_lowercase)
            };
            if first.gap_before().contains('\t')
                || word.gap_before() == "-"
                || previous.is_some_and(is_test)
            {
                Minus::Unlikely
            } else if is_small {
                Minus::Certain
            } else {
                Minus::Likely
            }
        }
        _ => return None,
    };
    Some((word.start(), minus))
}

/// The [`minus`] of the figure that starts at `first` in a text, as `1,250.50` does in `(1,250.50)`.
/// A text may be copied from anywhere, so the dash of `AB-5` may be a sign too.
pub(super) fn minus_of_figure(first: Word<'_>) -> Option<(Range<usize>, Minus)> {
    let last = end_of_figure(first);
    let percent_end = last.gap_after().starts_with('%').then_some(last.end() + 1);
    let digits = first.start() - usize::from(has_leading_point(first))..last.end();
    if let Some((start, is_certain)) = minus_of_exponent(first) {
        return Some((start..digits.end, Minus::certain_if(is_certain)));
    }
    if let Some(found) = minus(first, digits.clone(), percent_end) {
        return Some(found);
    }
    let lead = without_currency(&first.text[..digits.start]);
    let before = lead.strip_suffix(' ').unwrap_or(lead).strip_suffix(DASHES)?;
    Some((before.len()..digits.end, Minus::Unlikely))
}

/// The last run of digits of the figure that starts at `first`.
pub(super) fn end_of_figure(first: Word<'_>) -> Word<'_> {
    /// So that each group of `1.1.1.…` costs constant time.
    const MAX_GROUPS: usize = 8;
    let mut last = first;
    for _ in 1..MAX_GROUPS {
        let Some(next) = last.next() else { break };
        match next.gap_before() {
            "." | "," | "·" if next.is_digits() => last = next,
            " " | "'" | "’" | "\u{a0}" if next.value(3..=3).is_some() => last = next,
            _ => break,
        }
    }
    last
}

/// `.5`, but not `No.5` or `...5`.
pub(super) fn has_leading_point(first: Word<'_>) -> bool {
    let Some(before) = first.text[..first.start()].strip_suffix('.') else { return false };
    let c = before.chars().next_back().unwrap_or(' ');
    let is_open =
        c.is_whitespace() || is_currency(c) || DASHES.contains(&c) || "([=<>≤≥±+|\"".contains(c);
    is_open && first.is_digits()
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
    let unit = trailing(text, 2, |c| "‰°℃℉\"'′″”’".contains(c));
    text[..text.len() - unit.len()].ends_with(char::is_numeric) || text.ends_with('%')
}

/// Whether a dash after `text` can join nothing to it, and so is a sign.
fn awaits_number(text: &str) -> bool {
    const OPENERS: &str = "([{=<>≤≥|,;:/~≈^×→\"'“‘«（［＝＜＞，；：～、。";
    let unit = unit(text);
    // `1日-4月` and `5千円-1万円` are ranges, but `1日-4度` is not.
    let may_end_bound = unit.starts_with(is_unspaced)
        && unit.trim_start_matches(['百', '千', '万', '萬', '亿', '億']).chars().count() <= 1
        && ends_number(&text[..text.len() - unit.len()]);
    let last = text.chars().next_back().unwrap_or(' ');
    last.is_whitespace() || OPENERS.contains(last) || !unit.is_empty() && !may_end_bound
}

/// What `text` ends with that takes no hyphen: a currency, or a little of a script with no spaces.
/// Only a few characters are looked at, so that each figure costs constant time.
fn unit(text: &str) -> &str {
    let code = trailing(text, 4, |c| c.is_ascii_alphabetic());
    if currency::of_code(code).is_some() {
        return code;
    }
    trailing(text, 4, |c| is_unspaced(c) || is_currency(c))
}

/// Whether the figures on both sides of a dash have like units: `3度-5度`, `5 USD-10 USD`.
fn joins_units(before: &str, after: &str) -> bool {
    let unit = unit(before);
    let bound = &before[..before.len() - unit.len()];
    if unit.is_empty() || !ends_number(bound.strip_suffix(' ').unwrap_or(bound)) {
        return false;
    }
    let figure = leading(after, 32, |c| c.is_numeric() || "., ".contains(c));
    let rest = &after[figure.len()..];
    rest.starts_with(unit)
        || UNSPACED_UNITS.contains(&unit)
            && UNSPACED_UNITS.iter().any(|other| rest.starts_with(other))
}

/// Whether `text` ends as `-0.9-` does. After `10-`, a second dash may be the rest of a long one.
fn opens_negative_range(text: &str) -> bool {
    let Some(bound) = text.strip_suffix(DASHES) else { return false };
    let figure = trailing(bound, usize::MAX, |c| c.is_numeric() || ".,·%".contains(c));
    let Some(before) = bound[..bound.len() - figure.len()].strip_suffix(DASHES) else {
        return false;
    };
    !figure.is_empty() && !before.ends_with(char::is_alphanumeric)
}

/// `text` without the `$`, `US$ ` or `RM` that it ends with.
fn without_currency(text: &str) -> &str {
    let unspaced = text.strip_suffix(' ').unwrap_or(text);
    let unsigned = unspaced.strip_suffix(is_currency);
    let rest = unsigned.unwrap_or(unspaced);
    let capitals = trailing(rest, 4, |c| c.is_ascii_uppercase()).len();
    match (unsigned, capitals) {
        (Some(_), ..=3) | (None, 2..=3) => &rest[..rest.len() - capitals],
        _ => text,
    }
}
