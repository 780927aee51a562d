//! The zone after a time: `Z`, `(GMT+2)`, `+02:00`, `CEST`.

use super::plain::SPACES;
use super::words::Word;

const MINUTE: i64 = 60_000_000;

#[rustfmt::skip]
const IN_WORDS: [(&str, &str); 14] = [
    ("eastern time", "ET"), ("eastern standard time", "EST"), ("eastern daylight time", "EDT"),
    ("central time", "CT"), ("central standard time", "CST"), ("central daylight time", "CDT"),
    ("mountain time", "MT"), ("mountain standard time", "MST"), ("mountain daylight time", "MDT"),
    ("pacific time", "PT"), ("pacific standard time", "PST"), ("pacific daylight time", "PDT"),
    ("central european time", "CET"), ("central european summer time", "CEST"),
];
const REGIONS: &[&str] =
    &["africa", "america", "asia", "atlantic", "australia", "europe", "pacific", "us"];

/// How many minutes a zone may be ahead of UTC, by its name.
fn named(name: &str) -> Option<&'static [i64]> {
    Some(match name {
        "HST" => &[-600],
        "AKST" => &[-540],
        "AKDT" | "PST" => &[-480],
        "MST" | "PDT" => &[-420],
        "MDT" => &[-360],
        "CDT" | "EST" => &[-300],
        "EDT" => &[-240],
        "BRT" => &[-180],
        "CET" | "MEZ" | "WAT" => &[60],
        "CEST" | "EET" | "MESZ" | "SAST" => &[120],
        "EAT" | "EEST" | "MSK" => &[180],
        "PKT" => &[300],
        "ICT" | "WIB" => &[420],
        "AWST" | "HKT" | "MYT" | "PHT" | "SGT" => &[480],
        "JST" | "KST" => &[540],
        "ACST" => &[570],
        "AEST" => &[600],
        "ACDT" => &[630],
        "AEDT" => &[660],
        "NZST" => &[720],
        "NZDT" => &[780],
        "AST" => &[-240, 180],
        "BST" => &[60, 360],
        "CST" => &[-360, -300, 480],
        "IST" => &[60, 120, 330],
        "PT" => &[-480, -420],
        "MT" => &[-420, -360],
        "CT" => &[-360, -300],
        "ET" => &[-300, -240],
        _ => return None,
    })
}

/// As [`named`], for the zone in words that starts at `first`, with its last word. It has no offsets
/// if it is only known to be a zone: `Europe/Paris`, `Tokyo time`.
fn in_words(first: Word<'_>) -> Option<(&'static [i64], Word<'_>)> {
    let before = first.previous()?;
    for (phrase, name) in IN_WORDS {
        if let Some(last) = before.next_phrase(phrase) {
            return Some((named(name)?, last));
        }
    }
    if first.is_any_of(REGIONS)
        && let Some(city) = first.next_over(&["/"])
    {
        return Some((&[], city));
    }
    if let Some(last) = named_time(first) {
        // `End time: 15:00` is a label.
        let is_label = last.gap_after().contains(':') || last.next_digits(&[" ", "\t"]).is_some();
        if !is_label && first.gap_before() != "\n" {
            return Some((&[], last));
        }
    }
    let is_bare = matches!(first.as_written(), "Eastern" | "Central" | "Mountain" | "Pacific")
        && first.next_over(&[" "]).is_none();
    is_bare.then_some((&[], first))
}

/// The `time` that follows up to three names from `name` on.
fn named_time(mut name: Word<'_>) -> Option<Word<'_>> {
    for _ in 0..3 {
        if !name.as_written().starts_with(char::is_uppercase) || name.is_any_of(&["local"]) {
            break;
        }
        if let Some(last) = name.next_phrase("time") {
            return Some(last);
        }
        name = name.next_over(&[" "])?;
    }
    None
}

/// How many microseconds the zone after `last` may be ahead of UTC, and its last word.
pub(super) fn after(last: Word<'_>, time: i64, is_stamp: bool) -> Option<(Vec<i64>, Word<'_>)> {
    let unit = last.next_among(SPACES, &["h", "hrs", "uhr", "uur"]);
    let next = unit.unwrap_or(last).next()?;
    // The dot is that of `p.m.`.
    let gap = next.gap_before();
    let gap = if last.spelling() == b"m" { gap.strip_prefix('.').unwrap_or(gap) } else { gap };
    if SPACES.contains(&gap.strip_suffix(['(', '[']).unwrap_or(gap)) {
        if next.is_any_of(&["z", "utc", "gmt"]) {
            let (offset, end) = next.next().and_then(offset).unwrap_or((0, next));
            return Some((vec![offset], end));
        }
        let (minutes, end) = match named(next.as_written()) {
            Some(minutes) => (minutes, next),
            None => in_words(next)?,
        };
        let mut offsets = Vec::with_capacity(minutes.len());
        for minutes in minutes {
            offsets.push(minutes * MINUTE);
        }
        return Some((offsets, end));
    }
    let (offset, end) = offset(next)?;
    // `10:00-11:00`, `10:00 -11:00` and `10:00:00-11:00:00` are ranges, and `14:30 -5` has no zone.
    let has_minutes = end.end() - next.start() >= 4;
    let is_signed = match next.gap_before() {
        "+" | " +" => true,
        " −" => has_minutes,
        " -" | "−" => has_minutes && -offset < time,
        _ => false,
    };
    (is_signed || is_stamp && !end.gap_after().starts_with(':')).then(|| (vec![offset], end))
}

fn offset(first: Word<'_>) -> Option<(i64, Word<'_>)> {
    let sign = match first.gap_before() {
        "+" | " +" => 1,
        "-" | " -" | "−" | " −" => -1,
        _ => return None,
    };
    let (hours, minutes, last) = match (first.value(4..=4), first.next_over(&[":", "："])) {
        (Some(both), _) => (both / 100, both % 100, first),
        (None, Some(minutes)) => (first.value(1..=2)?, minutes.value(2..=2)?, minutes),
        (None, None) => (first.value(1..=2)?, 0, first),
    };
    (hours <= 14 && minutes < 60).then_some((sign * i64::from(hours * 60 + minutes) * MINUTE, last))
}
