//! The dates and times of a text, each with every reading that it may have.

use super::clock::{self, DAY, Time};
use super::fact::{Fact, Habit, Habits, Reading, Zone};
use super::words::Word;
use crate::base::order::Order;
use std::ops::Range;

/// How many bytes may lie between a date and its time.
const MAX_APART: usize = 80;

/// In English, German, French, Spanish, Italian, Portuguese and Dutch, with no accents. Three letters
/// or more of a name stand for it.
const MONTHS: [&[&str]; 12] = [
    &["january", "janner", "janvier", "enero", "gennaio", "janeiro", "januari"],
    &["february", "fevrier", "febrero", "febbraio", "fevereiro", "februari"],
    &["march", "marzo", "maerz", "mrz", "mars", "marco", "maart", "mrt"],
    &["april", "avril", "abril", "aprile"],
    &["mayo", "maio", "maggio", "mei"],
    &["june", "junio", "juin", "giugno", "junho"],
    &["july", "julio", "juillet", "luglio", "julho"],
    &["augustus", "aout", "agosto"],
    &["september", "septembre", "septiembre", "settembre", "setembro"],
    &["october", "oktober", "octobre", "octubre", "ottobre", "outubro"],
    &["november", "novembre", "noviembre", "novembro"],
    &["december", "dezember", "decembre", "diciembre", "dicembre", "dezembro"],
];

/// What may stand between the parts of a date: `3rd day of April`, `1er avril`, `3 de abril de 2025`.
const FILLERS: &[&str] = &["st", "nd", "rd", "th", "day", "of", "the", "er", "o", "de", "del"];

/// In the order of their starts.
pub(super) fn readings(first: Option<Word<'_>>) -> Vec<Reading> {
    let mut dates = Dates::default();
    let mut times = Vec::new();
    let mut next = first;
    while let Some(word) = next {
        next = if let Some(last) = dates.add(word) {
            last.next()
        } else if let Some((time, last)) = clock::read(word, times.last()) {
            times.push(time);
            last.next()
        } else {
            word.next()
        };
    }
    let Dates { mut readings, habits } = dates;
    habits.settle(&mut readings);
    readings.extend(moments(&readings, &times));
    for time in &times {
        for (micros, zone) in time.readings() {
            let fact = Fact::Time(micros.rem_euclid(DAY), zone);
            readings.push(Reading::new(fact, time.range.clone(), None));
        }
    }
    readings.order_by_key(|reading| reading.range().start);
    readings
}

/// Each date with the times that follow it, or else with the one before it, or else at midnight.
fn moments(dates: &[Reading], times: &[Time]) -> Vec<Reading> {
    let mut moments = Vec::new();
    let mut places = dates.chunk_by(|a, b| a.range() == b.range()).peekable();
    let mut free_from = 0;
    while let Some(readings) = places.next() {
        let date = readings[0].range();
        let next_date = places.peek().map_or(usize::MAX, |next| next[0].range().start);
        let limit = next_date.min(date.end + MAX_APART);
        let (earlier, later) =
            times.split_at(times.partition_point(|time| time.range.start < date.end));
        let after = later.iter().take_while(|time| time.range.start < limit);
        // `10:30 on 3 April`. Across a line, a time belongs to the date before it, if there is one.
        let is_before = |time: &&Time| {
            let apart = date.start.saturating_sub(time.range.end);
            time.range.start >= free_from && apart <= MAX_APART
        };
        let own: Vec<&Time> = earlier.last().filter(is_before).into_iter().chain(after).collect();
        // The time that stands right after a date is no other's.
        let nearest = later.first().filter(|time| time.range.start < limit.min(date.end + 5));
        free_from = nearest.map_or(date.end, |time| time.range.end);
        // `24:00 on 3 April` is not the midnight at which that day starts.
        let follows_time =
            own.iter().any(|time| (time.range.end..time.range.end + 5).contains(&date.start));
        for reading in readings {
            let Fact::Date(day) = reading.fact else { continue };
            let mut add = |micros: i64, zone, range| {
                moments.push(Reading::new(Fact::Moment(day * DAY + micros, zone), range, None))
            };
            for time in &own {
                let range = date.start.min(time.range.start)..date.end.max(time.range.end);
                let later = if time.is_overnight && date.end <= time.range.start { DAY } else { 0 };
                for (micros, zone) in time.readings() {
                    add(micros + later, zone, range.clone());
                }
            }
            if nearest.is_none() && !follows_time {
                add(0, Zone::Unstated, date.clone());
            }
        }
    }
    moments
}

#[derive(Default)]
struct Dates {
    readings: Vec<Reading>,
    habits: Habits,
}

impl Dates {
    /// Adds the date that starts at `first`, and gives its last word.
    fn add<'a>(&mut self, first: Word<'a>) -> Option<Word<'a>> {
        let second = following(first);
        if !first.is_digits() {
            // `April 3, 2025`
            let day = second?.value(1..=2)?;
            let month = month(first)?;
            let year = following(second?)?;
            return self.add_ending_in_year(first, year, &[(month, day, None)]);
        }
        if let Some(all) = first.value(8..=8).filter(|all| (1900..2100).contains(&(all / 10_000))) {
            let range = first.start()..first.end();
            let is_date = self.add_day(range, all / 10_000, all / 100 % 100, all % 100, None);
            return is_date.then_some(first);
        }
        let second = second?;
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
            let is_date = self.add_day(range, year, month, day.value(1..=2)?, None);
            return is_date.then_some(last);
        }
        let a = first.value(1..=2)?;
        if let Some(month) = month(second) {
            return self.add_ending_in_year(first, third, &[(month, a, None)]);
        }
        if second.is_any_of(&["tha\u{301}ng"]) {
            let year = third.next().filter(|word| word.is_any_of(&["na\u{306}m"]))?.next()?;
            return self.add_ending_in_year(first, year, &[(third.value(1..=2)?, a, None)]);
        }
        let b = second.value(1..=2)?;
        if !is_numeric_date(first, second, third) {
            return None;
        }
        if a <= 12 && b <= 12 {
            let both = [(a, b, Some(Habit::American)), (b, a, Some(Habit::European))];
            let days: &[_] = if a == b { &[(a, b, None)] } else { &both };
            return self.add_ending_in_year(first, third, days);
        }
        let (habit, month, day) =
            if a <= 12 { (Habit::American, a, b) } else { (Habit::European, b, a) };
        let last = self.add_ending_in_year(first, third, &[(month, day, None)])?;
        // `1.15.10` may be a version, and `20-11-34` a bank's code.
        self.habits.note(habit, third.spelling().len() == 4 || second.gap_before() == "/");
        Some(last)
    }

    /// A year of two digits may be of this century or the last.
    fn add_ending_in_year<'a>(
        &mut self,
        first: Word<'a>,
        year: Word<'a>,
        days: &[(u32, u32, Option<Habit>)],
    ) -> Option<Word<'a>> {
        let is_hour = year.gap_after() == ":" && year.next().is_some_and(Word::is_digits);
        let years: &[u32] = match (year.value(4..=4), year.value(2..=2)) {
            (Some(full), _) => &[full],
            (_, Some(short)) if !is_hour && !is_count(year) => &[2000 + short, 1900 + short],
            _ => return None,
        };
        let range = first.start()..year.end();
        let mut is_date = false;
        for &year in years {
            for &(month, day, habit) in days {
                is_date |= self.add_day(range.clone(), year, month, day, habit);
            }
        }
        is_date.then_some(year)
    }

    fn add_day(
        &mut self,
        range: Range<usize>,
        year: u32,
        month: u32,
        day: u32,
        habit: Option<Habit>,
    ) -> bool {
        let Some(day) = day_number(year, month, day) else { return false };
        self.readings.push(Reading::new(Fact::Date(day), range, habit));
        true
    }
}

/// Whether two digits that stand apart belong to what follows them: `April 3, 20 people came`.
fn is_count(digits: Word<'_>) -> bool {
    const LINKS: &[&str] = &["at", "to", "and", "or", "until", "from", "by", "in", "for"];
    let is_counted = |word: Word<'_>| {
        word.as_written().starts_with(char::is_lowercase) && !word.is_any_of(LINKS)
    };
    digits.gap_before().ends_with(char::is_whitespace)
        && (digits.gap_after().starts_with('%')
            || digits.next_over(&[".", ","]).is_some_and(Word::is_digits)
            || digits.next_over(&[" "]).is_some_and(is_counted))
}

fn unit_after<'a>(word: Word<'a>, units: &[&str]) -> Option<Word<'a>> {
    word.next().filter(|unit| units.contains(&unit.as_written()))
}

/// The next part of a date.
fn following(word: Word<'_>) -> Option<Word<'_>> {
    let is_slight = |gap: &str| {
        let mut marks = gap.chars().filter(|c| !c.is_whitespace());
        marks.by_ref().take(2).all(|c| ".,-/'’–‐‑°．／－".contains(c)) && marks.next().is_none()
    };
    let near = std::iter::successors(word.next(), |word| word.next()).take(4);
    near.take_while(|word| word.gap_before() == " " || is_slight(word.gap_before()))
        .find(|word| !word.is_any_of(FILLERS))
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

fn month(word: Word<'_>) -> Option<u32> {
    let spelling = word.spelling();
    if word.is_digits() || !(3..=12).contains(&spelling.len()) {
        return None;
    }
    // Accents take two bytes each, and start with this one.
    let accents = spelling.iter().filter(|&&byte| byte == 0xcc).count();
    let letters = || spelling.iter().copied().filter(u8::is_ascii);
    let len = letters().count();
    if len < 3 || len + 2 * accents != spelling.len() {
        return None;
    }
    let starts = |name: &&str| name.bytes().take(len).eq(letters());
    (1..).zip(MONTHS).find_map(|(month, names)| names.iter().any(starts).then_some(month))
}

/// The days since a fixed one, if there is such a date.
fn day_number(year: u32, month: u32, day: u32) -> Option<i64> {
    // With the year starting in March, a leap day is its last.
    let first_of = |month: u32| {
        let year = i64::from(year) + 400 - i64::from(month < 3);
        let month = i64::from(month + 9) % 12;
        year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5
    };
    let number = (1..=12).contains(&month).then(|| first_of(month) + i64::from(day) - 1)?;
    (day > 0 && number < first_of(month + 1)).then_some(number)
}
