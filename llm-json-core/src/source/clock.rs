//! Times of day: `14:30`, `2:30:15 p.m.`, `14h30`, `14時30分`, each perhaps with its zone.

use super::fact::Zone;
use super::numerals::is_numeral;
use super::words::Word;
use std::ops::Range;

const SECOND: i64 = 1_000_000;
pub(super) const DAY: i64 = 86_400 * SECOND;

const SPACES: &[&str] = &["", " ", "\u{a0}", "\u{202f}"];
const COLONS: &[&str] = &[":", "："];

pub(super) struct Time {
    /// In microseconds since midnight.
    on_the_clock: i64,
    /// How far its zone is ahead of UTC, if that is stated.
    offset: Option<i64>,
    pub(super) range: Range<usize>,
}

impl Time {
    /// What each clock shows. UTC may be on another day.
    pub(super) fn readings(&self) -> impl Iterator<Item = (i64, Zone)> + use<> {
        let own = if self.offset.is_some() { Zone::Own } else { Zone::Unstated };
        let utc = self.offset.map(|offset| (self.on_the_clock - offset, Zone::Utc));
        [(self.on_the_clock, own)].into_iter().chain(utc)
    }
}

/// The time that starts at `first`, and its last word.
pub(super) fn read(first: Word<'_>) -> Option<(Time, Word<'_>)> {
    let Some(hour) = first.value(1..=2) else {
        let hour = match first.spelling() {
            b"noon" | b"midday" => 12,
            b"midnight" => 0,
            _ => return None,
        };
        let range = first.start()..first.end();
        return Some((Time { on_the_clock: hour * 3600 * SECOND, offset: None, range }, first));
    };
    if first.previous().is_some_and(Word::is_digits) && matches!(first.gap_before(), ":" | ".") {
        return None;
    }
    let Face { past_the_hour, mut last, is_a_time, has_seconds } = face(first)?;
    let mut start = first.start();
    let is_afternoon = match (half_after(last), half_before(first)) {
        (Some((is_afternoon, end)), _) => {
            last = end;
            Some(is_afternoon)
        }
        (_, Some((is_afternoon, word))) if is_a_time => {
            start = word.start();
            Some(is_afternoon)
        }
        _ if is_a_time => None,
        _ => {
            last = last.next_over(SPACES).filter(|word| word.is_any_of(&["uhr", "uur"]))?;
            None
        }
    };
    let hour = match is_afternoon {
        Some(is_afternoon) if hour <= 12 => hour % 12 + if is_afternoon { 12 } else { 0 },
        _ => Some(hour).filter(|&hour| hour < 24)?,
    };
    let zone = zone_after(last, has_seconds);
    let last = zone.map_or(last, |(_, end)| end);
    let on_the_clock = i64::from(hour) * 3600 * SECOND + past_the_hour;
    Some((
        Time { on_the_clock, offset: zone.map(|(offset, _)| offset), range: start..last.end() },
        last,
    ))
}

/// What follows an hour.
struct Face<'a> {
    past_the_hour: i64,
    last: Word<'a>,
    /// `3` and `3.30` are times only before a word such as `pm`.
    is_a_time: bool,
    has_seconds: bool,
}

fn face(hour: Word<'_>) -> Option<Face<'_>> {
    let mut face = Face { past_the_hour: 0, last: hour, is_a_time: false, has_seconds: false };
    let below =
        |limit, word: Word<'_>| word.value(2..=2).filter(|&count| count < limit).map(i64::from);
    let next = hour.next()?;
    if next.is_digits() && (COLONS.contains(&next.gap_before()) || next.gap_before() == ".") {
        (face.past_the_hour, face.last) = (below(60, next)? * 60 * SECOND, next);
        face.is_a_time = next.gap_before() != ".";
        if let Some(second) = next.next_over(COLONS).filter(|word| word.is_digits()) {
            // A minute may have a leap second.
            face.past_the_hour += below(61, second)? * SECOND;
            (face.last, face.has_seconds) = (second, true);
            if let Some(part) = second.next_over(&["."]).filter(|word| word.is_digits()) {
                let digits = part.spelling().iter().chain(b"00000").take(6);
                face.past_the_hour +=
                    digits.fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
                face.last = part;
            }
        }
    } else if next.is_any_of(&["h"]) {
        let minute = next.next_over(SPACES).filter(|_| SPACES.contains(&next.gap_before()))?;
        (face.past_the_hour, face.last, face.is_a_time) =
            (below(60, minute)? * 60 * SECOND, minute, true);
    } else if matches!(next.as_written(), "時" | "时" | "点" | "點" | "시") {
        return face_in_units(next);
    }
    Some(face)
}

/// What follows the `時` of `3時20分`, unless that is a length of time or goes on in a way that is
/// not read: `3点20` and `3点一刻` are not three o'clock.
fn face_in_units(mut last: Word<'_>) -> Option<Face<'_>> {
    let (mut past_the_hour, mut least) = (0, 3600 * SECOND);
    for (units, length) in [(["分", "분"], 60 * SECOND), (["秒", "초"], SECOND)] {
        let count = last.next_over(SPACES).filter(|&word| word.is_digits() || is_numeral(word));
        let unit = count.and_then(Word::next).filter(|unit| units.contains(&unit.as_written()));
        let (Some(count), Some(unit)) = (count, unit) else { break };
        let count = count.value(1..=2).filter(|&count| count < 60)?;
        (past_the_hour, least, last) = (past_the_hour + i64::from(count) * length, length, unit);
    }
    if let Some(half) = last.next_over(&[""]).filter(|word| word.is_any_of(&["半"])) {
        (past_the_hour, last) = (past_the_hour + least / 2, half);
    }
    let goes_on = |next: Word<'_>| {
        let is_counted = |word: Word<'_>| is_numeral(word) || word.as_written() == "刻";
        next.is_digits()
            || matches!(next.as_written(), "間" | "间" | "간")
            || is_numeral(next) && next.next().is_some_and(is_counted)
    };
    let face = Face { past_the_hour, last, is_a_time: true, has_seconds: false };
    // Korean's `반`, or `半` after a space, is a half or the start of another word.
    let may_be_half =
        last.next_over(SPACES).is_some_and(|word| matches!(word.as_written(), "반" | "半"));
    (!may_be_half && !last.next_over(&[""]).is_some_and(goes_on)).then_some(face)
}

/// Whether `pm` or `am` follows, and its last word.
fn half_after(last: Word<'_>) -> Option<(bool, Word<'_>)> {
    let next = last.next_over(SPACES)?;
    let end = match next.spelling() {
        b"am" | b"pm" => next,
        b"a" | b"p" => next.next_over(&[".", ". "]).filter(|word| word.spelling() == b"m")?,
        _ => return None,
    };
    Some((next.spelling()[0] == b'p', end))
}

/// As [`half_after`], for Chinese, Japanese and Korean, and its first word.
fn half_before(hour: Word<'_>) -> Option<(bool, Word<'_>)> {
    let second = hour.previous()?;
    let first = second.previous()?;
    match (first.as_written(), second.as_written()) {
        ("上", "午") | ("午", "前") | ("오", "전") => Some((false, first)),
        ("下", "午") | ("晚", "上") | ("午", "後") | ("오", "후") => Some((true, first)),
        _ => None,
    }
}

/// `Z`, `UTC`, `(GMT+2)` or `+02:00`. A name such as `CST` has several meanings, and is not read.
fn zone_after(last: Word<'_>, has_seconds: bool) -> Option<(i64, Word<'_>)> {
    let next = last.next()?;
    let gap = next.gap_before();
    let gap = gap.strip_suffix(['(', '[']).unwrap_or(gap);
    if next.is_any_of(&["z", "utc", "gmt"]) && SPACES.contains(&gap) {
        return next.next().and_then(offset).or(Some((0, next)));
    }
    // `10:00-11:00` and `10:00:00-11:00:00` are ranges.
    let is_offset = |end: Word<'_>| {
        has_seconds && !end.gap_after().starts_with(':') || next.gap_before().ends_with('+')
    };
    offset(next).filter(|&(_, end)| is_offset(end))
}

fn offset(first: Word<'_>) -> Option<(i64, Word<'_>)> {
    let sign = match first.gap_before() {
        "+" | " +" => 1,
        "-" | " -" | "−" => -1,
        _ => return None,
    };
    let (hours, minutes, last) = match (first.value(4..=4), first.next_over(COLONS)) {
        (Some(both), _) => (both / 100, both % 100, first),
        (None, Some(minutes)) => (first.value(1..=2)?, minutes.value(2..=2)?, minutes),
        (None, None) => (first.value(1..=2)?, 0, first),
    };
    (hours <= 14 && minutes < 60)
        .then(|| (sign * i64::from(hours * 60 + minutes) * 60 * SECOND, last))
}
