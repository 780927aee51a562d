//! Dates: `2025-04-03`, `03/04/2025`, `3rd of April, 2025`, `2025年4月3日`.

use super::clock::{self, Time};
use super::fact::{Fact, Readings};
use super::lexicon::{self, month};
use super::notation::Notation::{DayFirst, MonthFirst};
use super::notation::{Basis, Fit, Notation, Shown};
use super::words::Word;
use std::ops::Range;

/// What may stand between the parts of a date: `3rd day of April`, `1er avril`, `3 de abril de 2025`.
const FILLERS: &[&str] = &["st", "nd", "rd", "th", "day", "of", "the", "er", "o", "de", "del"];

/// `3.4.21` after one of these is no date.
#[rustfmt::skip]
const NUMBERED: &[&str] = &[
    "v", "ver", "version", "versions", "versione", "versie", "release", "build", "firmware", "rev", "revision",
    "section", "sections", "sec", "chapter", "clause", "article", "paragraph", "para", "rule", "item", "table",
    "figure", "abschnitt", "kapitel", "ziffer",
];

/// A year of two digits is more likely of this century if it is below this.
const FIRST_OLD_YEAR: u32 = 50;

#[derive(Default)]
pub(super) struct Dates(pub(super) Readings);

impl Dates {
    /// Adds the date that starts at `first`, and gives its last word.
    pub(super) fn add<'a>(&mut self, first: Word<'a>) -> Option<Word<'a>> {
        if !first.is_digits() {
            if let Some(notation) = format_at(first) {
                self.0.habits.note(notation, Shown::InWords);
            }
            let (month, day, last) = month_and_day(first)?;
            return self.add_ending_in_year(first, following(last)?, month, day, Basis::default());
        }
        if let Some(all) = first.value(8..=8)
            && (1900..2100).contains(&(all / 10_000))
        {
            let range = first.start()..first.end();
            let is_date =
                self.add_day(range, all / 10_000, all / 100 % 100, all % 100, Basis::default());
            return is_date.then_some(first);
        }
        let second = following(first)?;
        let third = following(second)?;
        if let Some(year) = first.value(4..=4) {
            let (month, day, last) = match (month(second), second.as_written()) {
                (Some(month), _) => (month, third, third),
                (_, "年" | "년") => {
                    let day = unit_after(third, &["月", "월"])?.next()?;
                    let unit = unit_after(day, &["日", "号", "號", "일"]);
                    (third.value(1..=2)?, day, unit.unwrap_or(day))
                }
                _ if is_numeric_date(first, second, third) => (second.value(1..=2)?, third, third),
                _ => return None,
            };
            let range = first.start()..last.end();
            let is_date = self.add_day(range, year, month, day.value(1..=2)?, Basis::default());
            return is_date.then_some(last);
        }
        let day = first.value(1..=2)?;
        if let Some(month) = month(second).or_else(|| month_that_is_a_word(second, third)) {
            return self.add_ending_in_year(first, third, month, day, Basis::default());
        }
        if second.is_any_of(&["tha\u{301}ng"]) && third.precedes(&["na\u{306}m"]) {
            let (month, year) = (third.value(1..=2)?, third.next()?.next()?);
            return self.add_ending_in_year(first, year, month, day, Basis::default());
        }
        self.add_figures(first, second, third)
    }

    /// Adds `Apr 3 14:30:00 UTC 2025`, and gives its time and its last word.
    pub(super) fn add_around_time<'a>(&mut self, first: Word<'a>) -> Option<(Time, Word<'a>)> {
        let (month, day, last) = month_and_day(first)?;
        let (time, last) = clock::read(last.next_over(&[" ", "\t"])?, None)?;
        let year = last.next_over(&[" ", "\t"])?;
        let Some(1900..2100) = year.value(4..=4) else { return None };
        Some((time, self.add_ending_in_year(first, year, month, day, Basis::default())?))
    }

    /// Adds `03/04/2025`, in each order that it may have.
    fn add_figures<'a>(
        &mut self,
        first: Word<'a>,
        second: Word<'a>,
        year: Word<'a>,
    ) -> Option<Word<'a>> {
        let (a, b) = (first.value(1..=2)?, second.value(1..=2)?);
        let (is_dotted, is_full) =
            (second.gap_before().starts_with('.'), year.spelling().len() == 4);
        let is_numbered = first.gap_before().trim_end().ends_with('§') || first.follows(NUMBERED);
        if !is_numeric_date(first, second, year) || is_dotted && !is_full && is_numbered {
            return None;
        }
        let order = if a > 12 || b > 12 {
            Some(if a > 12 { DayFirst } else { MonthFirst })
        } else if a == b {
            return self.add_ending_in_year(first, year, a, b, Basis::default());
        } else {
            order_by_weekday(first, year, a, b)
        };
        let Some(order) = order else {
            let hint = (is_dotted && is_full).then_some(DayFirst);
            let basis = |needs| Basis { needs: Some(needs), hint, fit: Fit::Sure };
            self.add_ending_in_year(first, year, a, b, basis(MonthFirst));
            return self.add_ending_in_year(first, year, b, a, basis(DayFirst));
        };
        let (month, day) = if order == MonthFirst { (a, b) } else { (b, a) };
        // `1.15.10` may be a version, and `20-11-34` a bank's code.
        let fit = Fit::sure_if(is_full || !is_dotted || order == DayFirst);
        self.add_ending_in_year(first, year, month, day, Basis::default().at_best(fit))?;
        let is_clear = is_full || second.gap_before() == "/";
        self.0.habits.note(order, if is_clear { Shown::Clearly } else { Shown::Weakly });
        Some(year)
    }

    fn add_ending_in_year<'a>(
        &mut self,
        first: Word<'a>,
        year: Word<'a>,
        month: u32,
        day: u32,
        basis: Basis,
    ) -> Option<Word<'a>> {
        let range = first.start()..year.end();
        let (likely, other) = years(year)?;
        let mut is_date = self.add_day(range.clone(), likely, month, day, basis);
        if let Some(other) = other {
            is_date |= self.add_day(range, other, month, day, basis.at_best(Fit::OneOfTwo));
        }
        is_date.then_some(year)
    }

    fn add_day(
        &mut self,
        range: Range<usize>,
        year: u32,
        month: u32,
        day: u32,
        basis: Basis,
    ) -> bool {
        let Some(day) = day_number(year, month, day) else { return false };
        self.0.add(Fact::Date(day), range, basis);
        true
    }
}

/// The year that `word` is, and the other that two digits may mean.
fn years(word: Word<'_>) -> Option<(u32, Option<u32>)> {
    if let Some(full) = word.value(4..=4) {
        return Some((full, None));
    }
    let short = word.value(2..=2)?;
    let is_hour = word.next_digits(&[":"]).is_some();
    if is_hour || is_count(word) {
        return None;
    }
    let (likely, other) = if short < FIRST_OLD_YEAR { (2000, 1900) } else { (1900, 2000) };
    Some((likely + short, Some(other + short)))
}

/// `April 3`, and its last word.
fn month_and_day(first: Word<'_>) -> Option<(u32, u32, Word<'_>)> {
    let last = following(first)?;
    let day = last.value(1..=2)?;
    Some((month(first)?, day, last))
}

/// The month of `7 de out. de 10`, `7-out-10` and `7 out 2010`, but not of `7 out of 10`.
fn month_that_is_a_word(name: Word<'_>, year: Word<'_>) -> Option<u32> {
    let next = name.next()?;
    let is_joined = year.spelling().len() == 4
        || matches!(name.gap_after().trim_end(), "." | "-" | "/")
        || name.gap_after().is_empty();
    let is_in_date = next.is_any_of(&["de", "del"]) || next.is_digits() && is_joined;
    if is_in_date { lexicon::month_or_word(name) } else { None }
}

/// The order that a format at `first` states: `DD/MM/YYYY`, `TT.MM.JJJJ`, `month/day/year`.
fn format_at(first: Word<'_>) -> Option<Notation> {
    const DAYS: &[&str] = &["d", "dd", "day", "tt", "jj", "gg", "дд"];
    const MONTHS: &[&str] = &["m", "mm", "month", "мм"];
    const YEARS: &[&str] = &["y", "yy", "yyyy", "year", "jj", "jjjj", "aa", "aaaa", "гг", "гггг"];
    let second = first.next_over(&["/", ".", "-", " / "])?;
    second.next_among(&[second.gap_before()], YEARS)?;
    if first.is_any_of(DAYS) && second.is_any_of(MONTHS) {
        return Some(DayFirst);
    }
    (first.is_any_of(MONTHS) && second.is_any_of(DAYS)).then_some(MonthFirst)
}

/// The one order by which the figures `a` and `b` fall on the weekday that stands beside them.
fn order_by_weekday(first: Word<'_>, last: Word<'_>, a: u32, b: u32) -> Option<Notation> {
    let weekday = weekday_beside(first, last)?;
    let (year, a_monday) = (years(last)?.0, day_number(2024, 1, 1)?);
    let falls_on_it = |month, day| {
        Some((day_number(year, month, day)? - a_monday).rem_euclid(7) == i64::from(weekday))
    };
    match (falls_on_it(a, b)?, falls_on_it(b, a)?) {
        (true, false) => Some(MonthFirst),
        (false, true) => Some(DayFirst),
        _ => None,
    }
}

fn weekday_beside(first: Word<'_>, last: Word<'_>) -> Option<u32> {
    let is_near = |gap: &str| gap.len() <= 3 && !gap.contains('\n');
    // In `05/06/2024 Wed, 07/06/2024`, it belongs to the date before.
    let is_taken =
        |name: Word<'_>| name.gap_before() == " " && name.previous().is_some_and(Word::is_digits);
    let start = if first.follows(&["den", "der", "the", "le"]) { first.previous()? } else { first };
    if let Some(before) = start.previous()
        && is_near(start.gap_before())
        && !is_taken(before)
        && let Some(weekday) = lexicon::weekday(before)
    {
        return Some(weekday);
    }
    let after = last.next()?;
    if is_near(after.gap_before()) { lexicon::weekday(after) } else { None }
}

/// Whether two digits that stand apart belong to what follows them: `April 3, 20 people came`.
fn is_count(digits: Word<'_>) -> bool {
    const LINKS: &[&str] = &["at", "to", "and", "or", "until", "from", "by", "in", "for"];
    let is_counted = |word: Word<'_>| {
        word.as_written().starts_with(char::is_lowercase) && !word.is_any_of(LINKS)
    };
    digits.gap_before().ends_with(char::is_whitespace)
        && (digits.gap_after().starts_with('%')
            || digits.next_digits(&[".", ","]).is_some()
            || digits.next_over(&[" "]).is_some_and(is_counted))
}

fn unit_after<'a>(word: Word<'a>, units: &[&str]) -> Option<Word<'a>> {
    word.next().filter(|unit| units.contains(&unit.as_written()))
}

/// The next part of a date.
fn following(mut word: Word<'_>) -> Option<Word<'_>> {
    for _ in 0..4 {
        word = word.next()?;
        if word.gap_before() != " " && !is_slight(word.gap_before()) {
            return None;
        }
        if !word.is_any_of(FILLERS) {
            return Some(word);
        }
    }
    None
}

/// Whether `gap` has only white space, and up to two of the marks that a date may have.
fn is_slight(gap: &str) -> bool {
    let mut marks = 0;
    for c in gap.chars() {
        if marks < 2 && ".,-/'’–‐‑°．／－".contains(c) {
            marks += 1;
        } else if !c.is_whitespace() {
            return false;
        }
    }
    true
}

/// Whether one separator joins these three runs of digits, and no fourth: `1.2.3.4` is an address.
fn is_numeric_date(first: Word<'_>, second: Word<'_>, third: Word<'_>) -> bool {
    let separator = second.gap_before().trim_matches(' ');
    let goes_on = |gap: &str, word: Option<Word<'_>>| {
        gap == "." && separator == "." && word.is_some_and(Word::is_digits)
    };
    matches!(separator, "/" | "-" | "." | "–" | "‐" | "‑" | "／" | "－" | "．")
        && third.gap_before().trim_matches(' ') == separator
        && !goes_on(first.gap_before(), first.previous())
        && !goes_on(third.gap_after(), third.next())
}

/// The days since a fixed one, if there is such a date.
fn day_number(year: u32, month: u32, day: u32) -> Option<i64> {
    // With the year starting in March, a leap day is its last.
    let first_of = |month: u32| {
        let year = i64::from(year) + 400 - i64::from(month < 3);
        let month = i64::from(month + 9) % 12;
        year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5
    };
    if !(1..=12).contains(&month) || day == 0 {
        return None;
    }
    let number = first_of(month) + i64::from(day) - 1;
    (number < first_of(month + 1)).then_some(number)
}
