//! What follows a figure and multiplies it: `1.2 million`, `5k`, `3万`, `1.5e3`.

use super::fact::Number;
use super::groups::{Mark, collect, ends_code, value};
use super::notation::Fit;
use super::plain::{SPACES, is_raised};
use super::signs::{DASHES, end_of_figure};
use super::words::Word;
use super::{currency, lexicon, numerals};

/// Thai has no spaces, so these are no words of their own.
const THAI: [(&str, i32); 4] = [("พัน", 3), ("หมื่น", 4), ("แสน", 5), ("ล้าน", 6)];

pub(super) struct Scale<'a> {
    pub(super) power: i32,
    pub(super) last: Word<'a>,
    pub(super) fit: Fit,
    /// Whether it may be a unit, so that the bare figure is another reading: `5k` may be a race.
    pub(super) may_be_unit: bool,
}

impl<'a> Scale<'a> {
    fn certain(power: i32, last: Word<'a>) -> Self {
        Self { power, last, fit: Fit::Sure, may_be_unit: false }
    }

    fn likely(power: i32, last: Word<'a>) -> Self {
        Self { power, last, fit: Fit::Sure, may_be_unit: true }
    }

    fn possible(power: i32, last: Word<'a>) -> Self {
        Self { power, last, fit: Fit::OneOfTwo, may_be_unit: true }
    }
}

/// The scale of the figure from `first` to `last`.
pub(super) fn after<'a>(first: Word<'a>, last: Word<'a>) -> Option<Scale<'a>> {
    let next = last.next()?;
    if next.is_digits() || next.is_any_of(&["x"]) {
        return times_ten(next);
    }
    let gap = next.gap_before();
    if !SPACES.contains(&gap) && !matches!(gap, "-" | "-\n") {
        return None;
    }
    if next.spelling() == b"e" && gap.is_empty() {
        let power = next.next_over(&["", "+", "-", "−"])?;
        let is_in_code = first.gap_before().is_empty() && first.previous().is_some()
            || power.gap_after().is_empty() && power.next().is_some();
        return (!is_in_code).then_some(Scale::certain(exponent(power)?, power));
    }
    let Some(scale) = in_words(next) else { return abbreviated(first, last, next) };
    // `5 mil millones`, `1.5千万`
    match scale.last.next_over(&["", " "]).and_then(in_words) {
        Some(second) if second.power >= scale.power => {
            Some(Scale { power: scale.power + second.power, ..second })
        }
        _ => Some(scale),
    }
}

/// `× 10^6`, of which `next` is the first word. `4.5 × 10⁹/L` may be 4.5 of a unit.
fn times_ten(next: Word<'_>) -> Option<Scale<'_>> {
    let ten = if next.is_digits() {
        matches!(next.gap_before(), "×" | " × " | " ×" | "× " | "*" | " * ").then_some(next)
    } else {
        next.next_over(SPACES)
    };
    let power = ten.filter(|ten| ten.spelling() == b"10")?.next()?;
    let is_power = power.gap_before().starts_with('^') || power.small_value().is_some();
    is_power.then_some(Scale::likely(exponent(power)?, power))
}

/// The power that the figure ending at `last` is raised to, and its word: `10⁶`, `10^-3`.
pub(super) fn power_of(last: Word<'_>) -> Option<(i32, Word<'_>)> {
    let next = last.next().filter(|next| next.is_figure())?;
    let is_power = match next.gap_before() {
        "" | "⁻" => next.as_written().starts_with(is_raised),
        gap => matches!(gap.trim_end_matches(DASHES), "^" | "^{" | "^("),
    };
    is_power.then_some((exponent(next)?, next))
}

/// The scale that `low`, the figure from `first` to `last`, shares with the end of its range: `5-10 million`.
pub(super) fn of_range<'a>(low: Number, first: Word<'a>, last: Word<'a>) -> Option<Scale<'a>> {
    let next = last.next()?;
    let gap = next.gap_before().trim_end_matches(currency::is_currency);
    let is_tight = gap.strip_prefix(DASHES) == Some("");
    let start = if next.is_digits() {
        let is_spaced = gap == " – " || gap == " - " && currency::before(first).is_some();
        (is_tight || is_spaced).then_some(next)?
    } else if next.is_any_of(&["to", "or", "bis"])
        || next.is_any_of(&["and"]) && first.follows(&["between"])
    {
        let start = next.next()?;
        (gap == " " && start.is_digits() && start.gap_before().len() <= 4).then_some(start)?
    } else {
        return None;
    };
    let end = end_of_figure(start);
    let scale = after(start, end)?;
    if scale.last.is_figure() || ends_code(first) {
        return None;
    }
    let mut groups = Vec::new();
    collect(start, false, &mut groups);
    let high = value(&groups, Mark::Dot).or(value(&groups, Mark::Comma))?;
    // `500 to 2 million` starts at 500.
    let may_be_unit = scale.may_be_unit || !is_tight || !next.is_digits();
    (low.roughly() < high.roughly()).then_some(Scale { last, may_be_unit, ..scale })
}

fn exponent(word: Word<'_>) -> Option<i32> {
    let is_negative = word.gap_before().ends_with('⁻') || word.gap_before().ends_with(DASHES);
    let power = word.value(1..=3).or(word.small_value())? as i32;
    Some(if is_negative { -power } else { power })
}

fn in_words(word: Word<'_>) -> Option<Scale<'_>> {
    let rest = &word.text[word.start()..];
    if let Some(&(name, power)) = THAI.iter().find(|(name, _)| rest.starts_with(name)) {
        let end = word.start() + name.len();
        let mut last = word;
        while last.end() < end {
            last = last.next()?;
        }
        return Some(Scale::certain(power, last));
    }
    let Some(power) = numerals::scale(word) else {
        let mut power = lexicon::scale(word);
        // `5 Mil` is a thickness, and `Mila` a name.
        if power.is_none() && word.as_written().starts_with(char::is_lowercase) {
            power = lexicon::scale_in_small_letters(word);
        }
        return Some(Scale::certain(power?, word));
    };
    let power = power as i32;
    let next = word.next_over(&["", " "]).map_or("", Word::as_written);
    match (word.as_written(), word.gap_before()) {
        (name, _) if name.is_ascii() => Some(Scale::certain(power, word)),
        // `5千克` is five kilograms.
        ("千", _) if !next.is_empty() && "克米瓦卡伏帕焦赫".contains(next) => None,
        // `5조` is also the fifth article, and `5兆` five megabytes.
        ("조" | "兆", _) if !matches!(next, "원" | "달" | "円" | "元" | "ド") => {
            Some(Scale::possible(power, word))
        }
        (_, "") | ("万" | "萬" | "亿" | "億" | "억", _) => Some(Scale::certain(power, word)),
        _ => Some(Scale::possible(power, word)),
    }
}

/// The letters at `next`, which are a scale beside a currency and elsewhere may be a unit.
fn abbreviated<'a>(first: Word<'a>, last: Word<'a>, next: Word<'a>) -> Option<Scale<'a>> {
    let power = lexicon::scale_of_money(next).or_else(|| lexicon::scale_in_small_letters(next))?;
    let (gap, letters) = (next.gap_before(), next.as_written());
    // `$5 T-shirt`, `$2 M&Ms`, `€9 m²`
    let starts_a_name = !gap.is_empty() && next.next_over(&["", "-", "&"]).is_some();
    if starts_a_name || letters == "t" {
        return None;
    }
    if currency::beside(first, next).is_none() {
        let is_usual =
            letters == "mn" || gap.is_empty() && matches!(letters, "k" | "K" | "M" | "B");
        return is_usual.then_some(Scale::likely(power, next));
    }
    // A receipt marks the tax on a price with a letter: `$4.50 B`.
    let may_mark_tax =
        matches!(letters, "B" | "T") && last.spelling().len() == 2 && last.start() > first.start();
    match gap {
        "" => Some(Scale::certain(power, next)),
        " " if !may_mark_tax => Some(Scale::certain(power, next)),
        "\n" if letters.starts_with(char::is_uppercase) => None,
        _ if letters.len() > 1 => Some(Scale::certain(power, next)),
        _ => Some(Scale::possible(power, next)),
    }
}
