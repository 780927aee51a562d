//! The dates and times of a text, each with every reading that it may have.

use super::clock::{self, DAY, Time};
use super::dates::Dates;
use super::fact::{Fact, Reading, Readings, Zone};
use super::notation::{Basis, Fit};
use super::words::Word;

/// How many bytes may lie between a date and its time.
const MAX_APART: usize = 80;

pub(super) fn readings(first: Option<Word<'_>>) -> Readings {
    let mut dates = Dates::default();
    let mut times = Vec::new();
    let mut next = first;
    while let Some(word) = next {
        next = if let Some(last) = dates.add(word) {
            last.next()
        } else if let Some((time, last)) =
            dates.add_around_time(word).or_else(|| clock::read(word, times.last()))
        {
            times.push(time);
            last.next()
        } else {
            word.next()
        };
    }
    let Dates(mut readings) = dates;
    let mut moments = moments(&readings.all, &times);
    readings.all.append(&mut moments);
    for time in &times {
        time.for_each_reading(&mut |micros, zone, fit| {
            let basis = Basis::default().at_best(fit);
            readings.add(Fact::Time(micros.rem_euclid(DAY), zone), time.range.clone(), basis);
        });
    }
    readings.sort();
    readings
}

/// Only the readings of the date that starts at `first`.
pub(super) fn days_at(first: Option<Word<'_>>) -> Readings {
    let mut dates = Dates::default();
    if let Some(first) = first
        && dates.add(first).is_none()
    {
        dates.add_around_time(first);
    }
    dates.0
}

/// Each date with the times that follow it, or else with the one before it, or else at midnight.
fn moments(dates: &[Reading], times: &[Time]) -> Vec<Reading> {
    let mut moments = Vec::new();
    let starting_before = |at: usize| times.partition_point(|time| time.range.start < at);
    let mut places = dates.chunk_by(|a, b| a.range() == b.range()).peekable();
    let mut free_from = 0;
    while let Some(readings) = places.next() {
        let date = readings[0].range();
        let next_date = places.peek().map_or(usize::MAX, |next| next[0].range().start);
        let limit = next_date.min(date.end + MAX_APART);
        let (earlier, later) = times.split_at(starting_before(date.end));
        let after = starting_before(limit).saturating_sub(earlier.len());
        // `10:30 on 3 April`. Across a line, a time belongs to the date before it, if there is one.
        let is_before = |time: &Time| {
            let apart = date.start.saturating_sub(time.range.end);
            time.range.start >= free_from && apart <= MAX_APART
        };
        let before = usize::from(earlier.last().is_some_and(is_before));
        let own = &times[earlier.len() - before..earlier.len() + after];
        // The time that stands right after a date is no other's.
        let nearest = later.first().filter(|time| time.range.start < limit.min(date.end + 5));
        free_from = nearest.map_or(date.end, |time| time.range.end);
        // `24:00 on 3 April` is not the midnight at which that day starts.
        let follows_time =
            own.iter().any(|time| time.range.end <= date.end && date.start < time.range.end + 5);
        for reading in readings {
            let Fact::Date(day) = reading.fact else { continue };
            let mut add = |micros: i64, zone, fit, range| {
                let fact = Fact::Moment(day * DAY + micros, zone);
                moments.push(Reading::new(fact, range, reading.basis.at_best(fit)));
            };
            for time in own {
                let range = date.start.min(time.range.start)..date.end.max(time.range.end);
                let later = if time.is_overnight && date.end <= time.range.start { DAY } else { 0 };
                time.for_each_reading(&mut |micros, zone, fit| {
                    add(micros + later, zone, fit, range.clone());
                });
            }
            if nearest.is_none() && !follows_time {
                add(0, Zone::Unstated, Fit::Sure, date.clone());
            }
        }
    }
    moments
}
