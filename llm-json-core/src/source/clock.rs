//! Times of day: `14:30`, `2:30:15 p.m.`, `14h30`, `14時30分`, each perhaps with its zone.

use super::fact::Zone;
use super::notation::Fit;
use super::numerals::is_numeral;
use super::plain::SPACES;
use super::signs::DASHES;
use super::words::Word;
use super::zones;
use std::ops::Range;

const SECOND: i64 = 1_000_000;
const HOUR: i64 = 3600 * SECOND;
pub(super) const DAY: i64 = 24 * HOUR;

const COLONS: &[&str] = &[":", "："];

#[rustfmt::skip]
const MORNING: &[&str] = &["in the morning", "this morning", "morgens", "du matin", "утра"];
#[rustfmt::skip]
const AFTERNOON: &[&str] = &[
    "in the afternoon", "this afternoon", "nachmittags", "am nachmittag", "de la tarde", "da tarde", "del pomeriggio",
];
/// These go on past midnight.
#[rustfmt::skip]
const NIGHT: &[&str] = &[
    "in the evening", "this evening", "that evening", "at night", "tonight", "abends", "am abend", "nachts", "du soir",
    "de la noche", "da noite", "di sera", "вечера",
];

#[derive(Default)]
pub(super) struct Time {
    /// In microseconds since midnight. `24:00` is on the next day.
    on_the_clock: i64,
    /// How far its zone may be ahead of UTC, if one is stated. `CST` has several meanings, and
    /// `Tokyo time` none that is known.
    offsets: Option<Vec<i64>>,
    /// Where the time starts that ends its range: the `3:00` of `2:00 pm-3:00`.
    reaches: Option<usize>,
    /// Whether it has an `am` or `pm`, which then holds for that one too.
    has_half: bool,
    /// Whether it ends a range that began the day before, as in `22:00-02:00`.
    pub(super) is_overnight: bool,
    pub(super) range: Range<usize>,
}

impl Time {
    /// Gives `found` what each clock shows. UTC may be on another day.
    pub(super) fn for_each_reading(&self, found: &mut dyn FnMut(i64, Zone, Fit)) {
        let Some(offsets) = &self.offsets else {
            return found(self.on_the_clock, Zone::Unstated, Fit::Sure);
        };
        found(self.on_the_clock, Zone::Own, Fit::Sure);
        for offset in offsets {
            found(self.on_the_clock - offset, Zone::Utc, Fit::sure_if(offsets.len() == 1));
        }
        // A zone that is not known may or may not be the value's.
        if offsets.is_empty() {
            found(self.on_the_clock, Zone::Unstated, Fit::OneOfTwo);
        }
    }
}

/// The time that starts at `first`, and its last word.
pub(super) fn read<'a>(first: Word<'a>, previous: Option<&Time>) -> Option<(Time, Word<'a>)> {
    let Some(face) = face(first) else {
        let on_the_clock = match first.spelling() {
            b"noon" | b"midday" => 12 * HOUR,
            b"midnight" => 0,
            _ => return None,
        };
        let range = first.start()..first.end();
        return Some((Time { on_the_clock, range, ..Time::default() }, first));
    };
    // A log has `03/Apr/2025:14:30`.
    let is_year = |word: Word<'_>| word.spelling().len() == 4 && word.gap_before() == "/";
    if let Some(word) = first.previous()
        && word.is_digits()
        && !is_year(word)
        && matches!(first.gap_before(), ":" | ".")
    {
        return None;
    }
    let mut start = first.start();
    let mut last = face.last;
    // `2-3 pm` starts with a time, and `Room 2 - 3 pm` does not.
    let may_start = face.is_a_time || last.gap_after().strip_prefix(DASHES) == Some("");
    let end =
        if may_start && face.is_of_twelve() { range_end(last).and_then(with_half) } else { None };
    let is_afternoon = match (half_after(&face), half_before(first)) {
        (Some((is_afternoon, end)), _) => {
            last = end;
            Some(is_afternoon)
        }
        // The night goes on past its half of the day: `晚上12点` is not noon.
        (_, Some((_, word))) if word.as_written() == "晚" && matches!(face.hour, 12 | 1..=4) => {
            return None;
        }
        (_, Some((is_afternoon, word))) if face.is_a_time => {
            start = word.start();
            Some(is_afternoon)
        }
        _ if face.is_a_time || end.is_some() => None,
        _ => {
            last = last.next_among(SPACES, &["uhr", "uur"])?;
            None
        }
    };
    // A range with one `am` or `pm` is the shortest that it can be: `11:00-1:00 pm` takes two hours.
    let length = |from: i64, to: i64| (to - from - 1).rem_euclid(12 * HOUR) + 1;
    let written = face.hour * HOUR + face.past_the_hour;
    let previous = previous.filter(|time| time.reaches == Some(start));
    let from = previous.filter(|time| time.has_half && face.is_of_twelve());
    let on_the_clock = match (is_afternoon, end, from) {
        (Some(is_afternoon), ..) if face.hour <= 12 => face.in_half(is_afternoon),
        (_, Some(end), _) => (end - length(written, end)).rem_euclid(DAY),
        (.., Some(from)) => from.on_the_clock + length(from.on_the_clock, written),
        _ if written <= DAY => written,
        _ => return None,
    };
    let is_stamp = face.has_seconds || is_after_t(first);
    let zone = if end.is_none() { zones::after(last, on_the_clock, is_stamp) } else { None };
    let (offsets, last) = match zone {
        Some((offsets, end)) => (Some(offsets), end),
        None => (None, last),
    };
    // `3 pm and 10:00` may be on two days.
    let reaches = if last.precedes(&["and"]) { None } else { range_end(last).map(Word::start) };
    let is_overnight = previous.is_some_and(|from| on_the_clock < from.on_the_clock % DAY);
    let has_half = is_afternoon.is_some();
    let range = start..last.end();
    Some((Time { on_the_clock, offsets, reaches, has_half, is_overnight, range }, last))
}

/// The word after the dash or the `to` that follows `last`.
fn range_end(last: Word<'_>) -> Option<Word<'_>> {
    let next = last.next()?;
    let gap = next.gap_before().trim_matches([' ', '.']);
    if gap.is_empty() && next.is_any_of(&["to", "until", "till", "through", "and", "到", "至"]) {
        return next.next_over(SPACES);
    }
    let is_dash = gap.strip_prefix(DASHES) == Some("") || matches!(gap, "—" | "~" | "〜" | "～");
    is_dash.then_some(next)
}

/// The time that starts at `first`, if `am` or `pm` follows it.
fn with_half(first: Word<'_>) -> Option<i64> {
    let face = face(first).filter(Face::is_of_twelve)?;
    Some(face.in_half(half_after(&face)?.0))
}

/// Whether it follows the `T` that ISO 8601 puts after a date.
fn is_after_t(first: Word<'_>) -> bool {
    matches!(first.text.as_bytes()[..first.start()], [.., b'0'..=b'9', b'T'])
}

/// The figures of a time.
struct Face<'a> {
    hour: i64,
    past_the_hour: i64,
    last: Word<'a>,
    /// `3` and `3.30` are times only before a word such as `pm`.
    is_a_time: bool,
    has_seconds: bool,
}

impl Face<'_> {
    fn is_of_twelve(&self) -> bool {
        matches!(self.hour, 1..=12)
    }

    fn in_half(&self, is_afternoon: bool) -> i64 {
        (self.hour % 12 + if is_afternoon { 12 } else { 0 }) * HOUR + self.past_the_hour
    }
}

fn face(first: Word<'_>) -> Option<Face<'_>> {
    // `20250403T143000`
    if let Some(all) = first.value(6..=6).map(i64::from)
        && is_after_t(first)
    {
        let (hour, minute, second) = (all / 10_000, all / 100 % 100, all % 100);
        let (part, last) = part_of_second(first);
        let past_the_hour = (minute * 60 + second) * SECOND + part;
        let face = Face { hour, past_the_hour, last, is_a_time: true, has_seconds: true };
        return (minute < 60 && second <= 60).then_some(face);
    }
    let hour = first.value(1..=2)?.into();
    let mut face =
        Face { hour, past_the_hour: 0, last: first, is_a_time: false, has_seconds: false };
    let below =
        |limit, word: Word<'_>| word.value(2..=2).filter(|&count| count < limit).map(i64::from);
    let next = first.next()?;
    if next.is_digits() && (COLONS.contains(&next.gap_before()) || next.gap_before() == ".") {
        face.past_the_hour = below(60, next)? * 60 * SECOND;
        face.last = next;
        face.is_a_time = next.gap_before() != ".";
        if let Some(second) = next.next_digits(COLONS) {
            let (part, last) = part_of_second(second);
            // A minute may have a leap second.
            face.past_the_hour += below(61, second)? * SECOND + part;
            face.last = last;
            face.has_seconds = true;
        }
    } else if next.is_any_of(&["h"]) {
        let minute = first.next_over(&["", " "])?.next_over(&["", " "])?;
        face.past_the_hour = below(60, minute)? * 60 * SECOND;
        face.last = minute;
        face.is_a_time = true;
    } else if matches!(next.as_written(), "時" | "时" | "点" | "點" | "시") {
        return face_in_units(hour, next);
    }
    Some(face)
}

/// What follows the `時` of `3時20分`, unless that is a length of time or goes on in a way that is
/// not read: `3点20` and `3点一刻` are not three o'clock.
fn face_in_units(hour: i64, mut last: Word<'_>) -> Option<Face<'_>> {
    let mut past_the_hour = 0;
    let mut least = HOUR;
    for (units, length) in [(["分", "분"], 60 * SECOND), (["秒", "초"], SECOND)] {
        let Some(count) = last.next_over(SPACES) else { break };
        let Some(unit) = count.next() else { break };
        if !count.is_digits() && !is_numeral(count) || !units.contains(&unit.as_written()) {
            break;
        }
        let count = count.value(1..=2).filter(|&count| count < 60)?;
        past_the_hour += i64::from(count) * length;
        least = length;
        last = unit;
    }
    if let Some(half) = last.next_among(&[""], &["半"]) {
        past_the_hour += least / 2;
        last = half;
    }
    let goes_on = |next: Word<'_>| {
        let is_counted = |word: Word<'_>| is_numeral(word) || word.as_written() == "刻";
        next.is_digits()
            || matches!(next.as_written(), "間" | "间" | "간")
            || is_numeral(next) && next.next().is_some_and(is_counted)
    };
    let face = Face { hour, past_the_hour, last, is_a_time: true, has_seconds: false };
    // Korean's `반`, or `半` after a space, is a half or the start of another word.
    let may_be_half =
        last.next_over(SPACES).is_some_and(|word| matches!(word.as_written(), "반" | "半"));
    (!may_be_half && !last.next_over(&[""]).is_some_and(goes_on)).then_some(face)
}

/// The microseconds that follow `second`, and the last word of the two.
fn part_of_second(second: Word<'_>) -> (i64, Word<'_>) {
    let Some(part) = second.next_digits(&["."]) else { return (0, second) };
    let mut micros = 0;
    let mut unit = SECOND;
    for digit in part.spelling() {
        unit /= 10;
        micros += i64::from(digit - b'0') * unit;
    }
    (micros, part)
}

/// Whether `pm`, `am` or words that say as much follow, and the last of them.
fn half_after<'a>(face: &Face<'a>) -> Option<(bool, Word<'a>)> {
    let next = face.last.next_over(SPACES)?;
    let unit = any_phrase_after(face.last, &["o clock", "uhr", "uur"]);
    // `Take 2 in the morning` has no time.
    if (face.is_a_time || unit.is_some()) && !next.is_digits() {
        let last = unit.unwrap_or(face.last);
        let is_before_midnight = (5..12).contains(&face.hour);
        for (phrases, is_afternoon) in
            [(MORNING, false), (AFTERNOON, true), (NIGHT, is_before_midnight)]
        {
            if let Some(end) = any_phrase_after(last, phrases) {
                return Some((is_afternoon, end));
            }
        }
    }
    let end = match next.spelling() {
        b"am" | b"pm" => next,
        b"a" | b"p" => {
            // `3:00p` is a time, and `3p` a price.
            let is_short =
                face.is_a_time && next.gap_before().is_empty() && next.next_digits(&[""]).is_none();
            next.next_among(&[".", ". "], &["m"]).or(is_short.then_some(next))?
        }
        _ => return None,
    };
    Some((next.spelling()[0] == b'p', end))
}

/// The last word of the first of `phrases` that follows `word`.
fn any_phrase_after<'a>(word: Word<'a>, phrases: &[&str]) -> Option<Word<'a>> {
    phrases.iter().find_map(|phrase| word.next_phrase(phrase))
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
