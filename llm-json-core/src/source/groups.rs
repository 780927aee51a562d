//! Runs of digits with marks between them, and the number that they spell.

use super::fact::Number;
use super::notation::Notation::{self, DecimalComma, DecimalPoint};
use super::signs::DASHES;
use super::words::Word;
use super::{currency, scales};

/// More groups than these are the columns of a table.
const MAX_SPACED_GROUPS: usize = 6;

/// What stands between two runs of digits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Dot,
    Comma,
    /// Only ever before a fraction.
    Point,
    /// Only ever between thousands.
    Thousands,
}

/// A run of digits, and the mark before it unless it is the first.
pub(super) type Group<'a> = (Option<Mark>, Word<'a>);

pub(super) fn ends<'a>(groups: &[Group<'a>]) -> (Word<'a>, Word<'a>) {
    (groups[0].1, groups[groups.len() - 1].1)
}

/// The notation by which `$1,250` or `1.250 €` is over a thousand. Only a rate has three decimals:
/// `1,759 €/l`, `USD 1.085`.
pub(super) fn notation_of_price(first: Word<'_>, last: Word<'_>) -> Option<Notation> {
    let currency = currency::beside(first, last)?;
    let starts_per = |word: Word<'_>| {
        word.gap_after().contains('/') || word.precedes(&["per", "pro", "je", "le"])
    };
    let is_rate = starts_per(last) || last.next().is_some_and(starts_per);
    let is_round = last.spelling() == b"000";
    let has_scale = scales::after(first, last).is_some();
    match last.gap_before() {
        "," if currency != '€' || is_round || !is_rate && !has_scale => Some(DecimalPoint),
        "." if is_round || currency == '€' && !is_rate && !has_scale => Some(DecimalComma),
        _ => None,
    }
}

/// The runs of digits that marks join to `first`.
pub(super) fn collect<'a>(first: Word<'a>, over_spaces: bool, groups: &mut Vec<Group<'a>>) {
    groups.clear();
    groups.push((None, first));
    let mut last = (None, first);
    while let Some(next) = last.1.next()
        && next.is_digits()
    {
        let is_thousands = || {
            next.spelling().len() == 3
                && last.1.spelling().len() <= 3
                && matches!(last.0, None | Some(Mark::Thousands))
        };
        let mark = match next.gap_before() {
            "." | "．" => Mark::Dot,
            "," => Mark::Comma,
            "·" | "٫" => Mark::Point,
            "'" | "’" | "_" | "٬" | "，" | "\u{a0}" if is_thousands() => Mark::Thousands,
            " " if over_spaces && groups.len() < MAX_SPACED_GROUPS && is_thousands() => {
                Mark::Thousands
            }
            _ => break,
        };
        last = (Some(mark), next);
        groups.push(last);
    }
}

/// The number that `groups` spell where `point` starts a fraction.
pub(super) fn value(groups: &[Group<'_>], point: Mark) -> Option<Number> {
    let is_point = |mark: Option<Mark>| mark == Some(point) || mark == Some(Mark::Point);
    let (whole, places) = match groups {
        [whole @ .., (mark, fraction)] if !whole.is_empty() && is_point(*mark) => {
            (whole, fraction.spelling().len())
        }
        _ => (groups, 0),
    };
    if let [(_, first), middle @ .., (mark, last)] = whole {
        // India writes `12,34,567`.
        let width = middle.first().map_or(3, |(_, word)| word.spelling().len());
        let is_grouped = !is_point(*mark)
            && last.spelling().len() == 3
            && (width == 3 || width == 2 && *mark == Some(Mark::Comma))
            && first.spelling().len() <= width
            && first.spelling()[0] != b'0'
            && middle.iter().all(|(other, word)| other == mark && word.spelling().len() == width);
        if !is_grouped {
            return None;
        }
    }
    let mut number = Number::default();
    for (_, word) in groups {
        number = number.followed_by(word.spelling())?;
    }
    Some(number.scaled(-(places as i32)))
}

/// Whether its commas part the cells of a row that stands in no table, as in `Widget,3,125.50`.
pub(super) fn is_among_cells(groups: &[Group<'_>]) -> bool {
    let (first, last) = ends(groups);
    if groups.len() == 1 {
        return false;
    }
    let mut after = last.text[last.end()..].chars();
    let goes_on = match (after.next(), after.next()) {
        (Some(','), Some(c)) => !c.is_whitespace() && !DASHES.contains(&c) && c != '|',
        _ => false,
    };
    goes_on || first.gap_before().trim_end_matches(DASHES).ends_with(',')
}

/// The number that starts at `first` and ends in a fraction: `½`, `1½` or `1 1/2`. A bare `1/2` is
/// more often a count or a date.
pub(super) fn fraction(first: Word<'_>) -> Option<(Number, Word<'_>)> {
    let second = first.next()?;
    if !second.is_figure() || second.spelling().len() > 3 {
        return None;
    }
    let (whole, above) = match first.value(1..=9) {
        Some(whole) if matches!(second.gap_before(), "" | " " | "\u{a0}") => (whole, second),
        Some(_) => return None,
        None => (0, first),
    };
    let below = above.next()?;
    let (numerator, denominator) = match below.gap_before() {
        "" if below.overlaps_previous() => (above.small_value()?, below.small_value()?),
        "/" | "⁄" if !below.gap_after().starts_with('/') => {
            (above.value(1..=2)?, below.value(1..=2)?)
        }
        _ => return None,
    };
    let is_usual =
        matches!(denominator, 2 | 4 | 8 | 16) && numerator % 2 == 1 && numerator < denominator;
    if !is_usual {
        return None;
    }
    let part = u64::from(10_000 * numerator / denominator);
    Some((Number::whole(u64::from(whole) * 10_000 + part).scaled(-4), below))
}

/// Whether nothing but another figure follows `last` on its line.
pub(super) fn ends_column(last: Word<'_>) -> bool {
    matches!(last.gap_after(), "\n" | "\n\n")
        || last.next().is_none() && last.gap_after().is_empty()
        || last.next_digits(&[" "]).is_some()
}

/// Whether the text of `word` parts two figures by one space where they cannot be one: `Pin 2 12.50`.
pub(super) fn has_columns(mut word: Word<'_>) -> bool {
    while let Some(previous) = word.previous() {
        word = previous;
    }
    let mut groups = Vec::new();
    while let Some(next) = word.next() {
        let is_count = word.value(1..=3).is_some() && word.gap_before() == " ";
        if is_count && next.gap_before() == " " && next.value(1..=2).is_some() {
            collect(next, false, &mut groups);
            // A phone number starts with a zero or a plus.
            if ends_column(ends(&groups).1)
                && !word.previous().is_some_and(Word::is_digits)
                && word.spelling()[0] != b'0'
            {
                return true;
            }
        }
        word = next;
    }
    false
}

/// Whether `digits` end a name, as in `K2` and `B-12`, and so start no groups of thousands.
pub(super) fn ends_code(digits: Word<'_>) -> bool {
    matches!(digits.gap_before(), "" | "-")
        && digits.previous().is_some_and(|word| word.as_written().is_ascii() && !word.is_figure())
        && currency::before(digits).is_none()
}

pub(super) fn is_whole_line(first: Word<'_>, last: Word<'_>) -> bool {
    (first.start() == 0 || first.gap_before().ends_with('\n'))
        && (last.end() == last.text.len() || last.gap_after().starts_with('\n'))
}

/// Whether the line from `first` to `last` starts a text of such lines, or is under one with a comma.
pub(super) fn may_be_first_row(first: Word<'_>, last: Word<'_>) -> bool {
    if first.previous().is_none() {
        return matches!(last.next(), Some(next) if next.is_digits() && next.gap_after() == ",");
    }
    let above = first.text[..first.start() - 1].rsplit('\n').next().unwrap_or_default();
    above.matches(',').count() == 1 && above.contains(char::is_alphabetic)
}
