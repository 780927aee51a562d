//! The numbers of a text, each with every reading that it may have.

use super::fact::{Fact, Habit, Habits, Number, Reading};
use super::numerals;
use super::signs::{DASHES, has_leading_point, is_currency, minus};
use super::words::Word;
use std::ops::Range;

/// More groups than these are the columns of a table.
const MAX_SPACED_GROUPS: usize = 6;
const SPACES: &[&str] = &["", " ", "\u{a0}", "\u{2009}", "\u{202f}"];
const PARTS: &[&str] = &["half", "third", "thirds", "quarter", "quarters", "tenth", "tenths"];

#[derive(Default)]
pub(super) struct Figures {
    pub(super) readings: Vec<Reading>,
    /// Where in the folded text a number goes on after a separator, as `1,250` does.
    pub(super) joints: Vec<usize>,
    habits: Habits,
}

/// What stands between two runs of digits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Dot,
    Comma,
    /// Only ever before a fraction.
    Point,
    /// Only ever between thousands.
    Thousands,
}

/// A run of digits, and the mark before it unless it is the first.
type Group<'a> = (Option<Mark>, Word<'a>);

impl Figures {
    pub(super) fn of(first: Option<Word<'_>>) -> Self {
        let mut figures = Self::default();
        let mut groups = Vec::new();
        let mut next = first;
        while let Some(word) = next {
            let last = if word.is_digits() {
                figures.add_digits(word, &mut groups)
            } else if word.small_value().is_some() {
                figures.add_fraction(word).unwrap_or(word)
            } else {
                figures.add_words(word)
            };
            next = last.next();
        }
        figures.habits.settle(&mut figures.readings);
        figures
    }

    fn add(&mut self, number: Number, range: Range<usize>, habit: Option<Habit>) {
        self.readings.push(Reading::new(Fact::Number(number), range, habit));
    }

    /// Gives the last word that it has used, as the other `add_` methods do.
    fn add_words<'a>(&mut self, first: Word<'a>) -> Word<'a> {
        let Some((value, last)) = numerals::read(first) else { return first };
        let article = first
            .previous()
            .filter(|word| word.is_any_of(&["a"]) && numerals::scale(first).is_some());
        let first = article.unwrap_or(first);
        let before = |word: Word<'a>, spellings: &[&str]| {
            word.previous().filter(|other| word.gap_before() == " " && other.is_any_of(spellings))
        };
        let of = before(first, &["of"]).unwrap_or(first);
        if article.is_some()
            && let Some(part) = before(of, PARTS)
        {
            // `three quarters of a million` is not read, and is no million.
            if part.is_any_of(&["half"]) {
                self.add_signed(Number::whole(value / 2), part, last, None);
            }
            return last;
        }
        let (number, last) =
            numerals::and_a_half(value, last).unwrap_or((Number::whole(value), last));
        self.add_signed(number, first, last, None);
        last
    }

    fn add_fraction<'a>(&mut self, first: Word<'a>) -> Option<Word<'a>> {
        let (number, last) = fraction(first)?;
        self.add_signed(number, first, last, None);
        Some(last)
    }

    fn add_digits<'a>(&mut self, first: Word<'a>, groups: &mut Vec<Group<'a>>) -> Word<'a> {
        let compound = fraction(first)
            .or_else(|| numerals::and_a_half(first.value(1..=9)?.into(), first))
            .or_else(|| numerals::read_mixed(first).map(|(sum, last)| (Number::whole(sum), last)));
        if let Some((number, last)) = compound {
            self.add_signed(number, first, last, None);
            return last;
        }
        // `1 250` may be two numbers, but `1 000` is one.
        if first.gap_after() == " " {
            collect(first, true, groups);
            let has_padding = groups
                .iter()
                .any(|(mark, word)| *mark == Some(Mark::Thousands) && word.spelling()[0] == b'0');
            if groups.len() > 1
                && let Some(last) = self.add_groups(groups)
                && has_padding
            {
                return last;
            }
        }
        collect(first, false, groups);
        let last = groups[groups.len() - 1].1;
        if !is_among_cells(groups)
            && let Some(end) = self.add_groups(groups)
        {
            self.joints.extend(groups[1..].iter().map(|(_, word)| word.folded_start()));
            return end;
        }
        for cell in groups.chunk_by(|_, (mark, _)| *mark != Some(Mark::Comma)) {
            self.add_groups(cell);
        }
        last
    }

    /// Adds the one number that `groups` spell, if they do.
    fn add_groups<'a>(&mut self, groups: &[Group<'a>]) -> Option<Word<'a>> {
        let (first, last) = (groups[0].1, groups[groups.len() - 1].1);
        let american = value(groups, Mark::Dot);
        let european = if groups.len() == 1 { american } else { value(groups, Mark::Comma) };
        let (number, habit) = match (american, european) {
            (Some(a), Some(b)) if a == b => return Some(self.add_scaled(a, first, last, None)),
            // No price is written with three zeros for its cents: `$5,000` is not 5.
            (Some(a), Some(b)) if last.spelling() == b"000" && is_money(first) => {
                let thousands = if groups[1].0 == Some(Mark::Comma) { a } else { b };
                return Some(self.add_scaled(thousands, first, last, None));
            }
            (Some(a), Some(b)) => {
                self.add_scaled(a, first, last, Some(Habit::American));
                return Some(self.add_scaled(b, first, last, Some(Habit::European)));
            }
            (Some(number), None) => (number, Habit::American),
            (None, number) => (number?, Habit::European),
        };
        // A price shows the habit. `2.1` may be a section, and `12.03.` a date.
        let is_price = last.spelling().len() == 2 && !last.gap_after().starts_with('.');
        self.habits.note(habit, groups.len() > 2 || is_price);
        Some(self.add_scaled(number, first, last, None))
    }

    /// Adds `number` as what follows it makes it: `1.2 million`, `5k`, `1.5e3`.
    fn add_scaled<'a>(
        &mut self,
        mut number: Number,
        first: Word<'a>,
        last: Word<'a>,
        habit: Option<Habit>,
    ) -> Word<'a> {
        if has_leading_point(first) && first.start() == last.start() {
            number = number.scaled(-(first.spelling().len() as i32));
        }
        let Some((power, end, is_certain)) = scale_after(first, last) else {
            self.add_signed(number, first, last, habit);
            return last;
        };
        self.add_signed(number.scaled(power), first, end, habit);
        if is_certain {
            return end;
        }
        self.add_signed(number, first, last, habit);
        last
    }

    fn add_signed(
        &mut self,
        number: Number,
        first: Word<'_>,
        last: Word<'_>,
        habit: Option<Habit>,
    ) {
        let start = first.start() - usize::from(has_leading_point(first));
        let after = last.gap_after();
        let unspaced = after.strip_prefix([' ', '\u{a0}', '\u{202f}']).unwrap_or(after);
        let percent = unspaced.strip_prefix(['%', '％', '٪']);
        let percent_end = percent.map(|rest| last.end() + after.len() - rest.len());
        let mut add = |number: Number, range: Range<usize>| {
            self.add(number, range.clone(), habit);
            if let Some(end) = percent_end {
                self.add(number.scaled(-2), range.start..end.max(range.end), habit);
            }
        };
        let minus = minus(first, start..last.end(), percent_end);
        if let Some((range, _)) = &minus
            && number != number.negated()
        {
            add(number.negated(), range.clone());
        }
        if minus.is_none_or(|(_, is_certain)| !is_certain || number == number.negated()) {
            add(number, start..last.end());
        }
    }
}

/// The runs of digits that marks join to `first`.
fn collect<'a>(first: Word<'a>, over_spaces: bool, groups: &mut Vec<Group<'a>>) {
    groups.clear();
    groups.push((None, first));
    let mut last = (None, first);
    while let Some(next) = last.1.next().filter(|next| next.is_digits()) {
        let is_thousands = || {
            next.spelling().len() == 3
                && last.1.spelling().len() <= 3
                && matches!(last.0, None | Some(Mark::Thousands))
        };
        let mark = match next.gap_before() {
            "." | "．" => Mark::Dot,
            "," => Mark::Comma,
            "·" | "٫" => Mark::Point,
            "'" | "’" | "_" | "٬" | "，" | "\u{a0}" | "\u{2009}" | "\u{202f}" if is_thousands() => {
                Mark::Thousands
            }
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
fn value(groups: &[Group<'_>], point: Mark) -> Option<Number> {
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
    let number = Number::of_digits(groups.iter().flat_map(|(_, word)| word.spelling()))?;
    Some(number.scaled(-(places as i32)))
}

/// Whether its commas part the cells of a row, as in `Widget,3,125.50`.
fn is_among_cells(groups: &[Group<'_>]) -> bool {
    let (first, last) = (groups[0].1, groups[groups.len() - 1].1);
    let goes_on =
        |rest: &str| rest.starts_with(|c: char| !c.is_whitespace() && !DASHES.contains(&c));
    groups.len() > 1
        && (first.gap_before().trim_end_matches(DASHES).ends_with(',')
            || last.text[last.end()..].strip_prefix(',').is_some_and(goes_on))
}

/// The number that starts at `first` and ends in a fraction: `½`, `1½` or `1 1/2`. A bare `1/2` is
/// more often a count or a date.
fn fraction(first: Word<'_>) -> Option<(Number, Word<'_>)> {
    let (whole, above) = match first.value(1..=9) {
        Some(whole) => (whole, first.next_over(SPACES)?),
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
        [2, 4, 8, 16].contains(&denominator) && numerator % 2 == 1 && numerator < denominator;
    let part = is_usual.then(|| u64::from(10_000 * numerator / denominator))?;
    Some((Number::whole(u64::from(whole) * 10_000 + part).scaled(-4), below))
}

fn is_money(first: Word<'_>) -> bool {
    first.gap_before().trim_end().ends_with(is_currency)
}

/// The power of ten that follows a number, its last word, and whether it can be nothing else.
fn scale_after<'a>(first: Word<'a>, last: Word<'a>) -> Option<(i32, Word<'a>, bool)> {
    let next = last.next()?;
    let exponent = |word: Word<'a>| {
        let is_negative = word.gap_before().ends_with(|c| c == '⁻' || DASHES.contains(&c));
        let power = word.value(1..=3).or(word.small_value())? as i32;
        Some(if is_negative { -power } else { power })
    };
    if next.is_digits() || next.is_any_of(&["x"]) {
        let ten = if next.is_digits() {
            matches!(next.gap_before().trim(), "×" | "*").then_some(next)
        } else {
            next.next_over(SPACES)
        };
        let power = ten.filter(|ten| ten.spelling() == b"10")?.next()?;
        let is_power = power.gap_before().starts_with('^') || power.small_value().is_some();
        // `4.5 × 10⁹/L` may be 4.5 of a unit.
        return is_power.then_some((exponent(power)?, power, false));
    }
    let gap = next.gap_before();
    if !SPACES.contains(&gap) && !matches!(gap, "\n" | "\r\n" | "-") {
        return None;
    }
    if let Some(power) = numerals::scale(next) {
        // `5千克` is five kilograms.
        return Some((power as i32, next, next.as_written().is_ascii()));
    }
    let is_money = is_money(first);
    let power = match next.spelling() {
        b"e" if gap.is_empty() => {
            let power = next.next_over(&["", "+", "-", "−"])?;
            let is_in_code = first.gap_before().is_empty() && first.previous().is_some()
                || power.gap_after().is_empty() && power.next().is_some();
            return (!is_in_code).then_some((exponent(power)?, power, true));
        }
        b"k" if gap.is_empty() || is_money => 3,
        b"m" | b"mm" if is_money || gap.is_empty() && next.as_written() == "M" => 6,
        b"b" if is_money || gap.is_empty() && next.as_written() == "B" => 9,
        b"tsd" => 3,
        b"mn" | b"mln" | b"mio" | b"millions" | b"millionen" | b"millones" | b"milioni" => 6,
        b"bn" | b"bln" | b"mrd" | b"milliard" | b"milliards" | b"milliarden" => 9,
        _ => return None,
    };
    // `5k` may be a race and `5 mN` a force, but `$5k` and `5 Mio.` are amounts.
    let is_word = next.spelling().len() > 2 || next.as_written() == "bn";
    Some((power, next, is_money && gap.is_empty() || is_word && SPACES.contains(&gap)))
}
