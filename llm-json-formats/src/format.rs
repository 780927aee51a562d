//! The string formats that can be enforced.

use email_address::EmailAddress;
use std::net::{Ipv4Addr, Ipv6Addr};
use toml_datetime::{Datetime, Offset};

/// A string format of JSON Schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Format {
    Date,
    Time,
    DateTime,
    Duration,
    Email,
    Hostname,
    Ipv4,
    Ipv6,
    Uri,
    Uuid,
}

use Format::*;

impl Format {
    /// Every format.
    pub const ALL: [Self; 10] =
        [Date, Time, DateTime, Duration, Email, Hostname, Ipv4, Ipv6, Uri, Uuid];

    /// The format that JSON Schema calls `name`.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|format| format.name() == name)
    }

    /// Its name in JSON Schema.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// How it is put to a model.
    pub fn phrase(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Date => ("date", "date as YYYY-MM-DD"),
            Time => ("time", "time as hh:mm:ssZ"),
            DateTime => ("date-time", "date-time as YYYY-MM-DDThh:mm:ssZ"),
            Duration => ("duration", "duration in whole numbers, as P3DT4H30M"),
            Email => ("email", "email address"),
            Hostname => ("hostname", "hostname"),
            Ipv4 => ("ipv4", "IPv4 address"),
            Ipv6 => ("ipv6", "IPv6 address"),
            Uri => ("uri", "absolute URI"),
            Uuid => ("uuid", "UUID"),
        }
    }

    /// Whether `text` is in this format.
    pub fn accepts(self, text: &str) -> bool {
        match self {
            Date => text.len() == 10 && is_date_time(&format!("{text}T00:00:00Z")),
            // A leap second ends a month in UTC, which is on one of these two days in any zone.
            Time => ["2016-12-31", "2017-01-01"]
                .iter()
                .any(|day| is_date_time(&format!("{day}T{text}"))),
            DateTime => is_date_time(text),
            Duration => is_duration(text),
            Email => is_email(text),
            Hostname => is_hostname(text),
            Ipv4 => text.parse::<Ipv4Addr>().is_ok(),
            Ipv6 => text.parse::<Ipv6Addr>().is_ok(),
            Uri => fluent_uri::Uri::parse(text).is_ok(),
            Uuid => is_uuid(text),
        }
    }
}

fn is_date_time(text: &str) -> bool {
    // TOML's are those of RFC 3339, but may have a space between the halves, and no seconds.
    let Ok(Datetime { date: Some(date), time: Some(time), offset: Some(offset) }) = text.parse()
    else {
        return false;
    };
    let ends_a_month_in_utc = || {
        let ahead = if let Offset::Custom { minutes } = offset { minutes } else { 0 };
        match i16::from(time.hour) * 60 + i16::from(time.minute) + 1 - ahead {
            0 => date.day == 1,
            1440 => !Date.accepts(&format!("{}{:02}", &text[..8], date.day + 1)),
            _ => false,
        }
    };
    text.as_bytes().get(10) != Some(&b' ')
        && time.second.is_some_and(|second| second < 60 || ends_a_month_in_utc())
}

fn is_duration(text: &str) -> bool {
    let Some(rest) = text.strip_prefix('P') else { return false };
    let (date, time) = rest.split_once('T').unwrap_or((rest, ""));
    !text.ends_with(['P', 'T'])
        && (is_counts_of("W", rest) || is_counts_of("YMD", date) && is_counts_of("HMS", time))
}

/// Whether `text` is only counts such as `3D`, with each of `units` at most once, and in order.
fn is_counts_of(units: &str, mut text: &str) -> bool {
    for unit in units.chars() {
        let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
        if after_digits.len() < text.len()
            && let Some(rest) = after_digits.strip_prefix(unit)
        {
            text = rest;
        }
    }
    text.is_empty()
}

fn is_email(text: &str) -> bool {
    let Some((local, domain)) = text.rsplit_once('@') else { return false };
    let is_domain = match domain.strip_prefix('[').and_then(|literal| literal.strip_suffix(']')) {
        Some(literal) => literal
            .strip_prefix("IPv6:")
            .map_or(Ipv4.accepts(literal), |address| Ipv6.accepts(address)),
        None => is_hostname(domain),
    };
    is_domain && local.is_ascii() && EmailAddress::is_valid_local_part(local)
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
            && label.trim_matches('-') == label
    };
    text.len() <= 253 && text.split('.').all(is_label)
}

#[cfg(test)]
mod tests {
    use super::Format::{self, *};

    #[test]
    fn formats_tell_good_from_bad() {
        let table: [(Format, &[&str], &[&str]); 10] = [
            (Date, &["2024-02-29"], &["2023-02-29", "2024-1-05", "2024-00-01", "2024-04-31"]),
            (
                Time,
                &["23:59:60Z", "01:29:60+01:30", "08:00:00.5+01:00"],
                &["08:00:00", "24:00:00Z", "12:00:60Z"],
            ),
            (
                DateTime,
                &["2024-01-05T10:00:00Z", "2024-02-29t23:59:60z", "2024-03-01T00:59:60+01:00"],
                &[
                    "2024-01-05",
                    "2024-01-05T10:00:00",
                    "2024-01-05 10:00:00Z",
                    "2024-01-05T10:00Z",
                    "2024-02-28T23:59:60Z",
                    "2024-03-02T00:59:60+01:00",
                ],
            ),
            (
                Duration,
                &["P1Y2M3DT4H", "PT5M", "P2W"],
                &[
                    "P", "PT", "P1DT", "P1D2Y", "PT1.5S", "3 days", "PD", "P1", "P1W2D", "P1WT1H",
                    "PT1HT1M", "P1D1D", "P1H", "P1D\n",
                ],
            ),
            (
                Email,
                &["a.b+c@example.com", "\"a b\"@example.com", "a@[1.2.3.4]", "a@[IPv6:::1]"],
                &["a..b@example.com", "a@", "a b@c.d", "a@b@c", "a@[1.2.3]", "Ann <a@b.c>"],
            ),
            (Hostname, &["a-1.example"], &["-a.example", "a..b", ""]),
            (Ipv4, &["10.0.0.1"], &["10.0.0.01", "10.0.0", "256.0.0.1"]),
            (Ipv6, &["::1", "::ffff:1.2.3.4"], &["1::2::3", "fffff::"]),
            (
                Uri,
                &["https://example.com/a%20b?q=1", "urn:isbn:1"],
                &["example.com", "http://a b", "a:%zz", "http://[x", "http://a:port/", "a:#b#c"],
            ),
            (
                Uuid,
                &["31ee7c02-9a4b-4d10-8f55-0b6c2d7e91aa"],
                &[
                    "31ee7c029a4b4d108f550b6c2d7e91aa",
                    "31ee7c0-29a4b-4d10-8f55-0b6c2d7e91aa",
                    "31ee7c02-9a4b-4d10-8f55-0b6c2d7e91ag",
                    "x",
                ],
            ),
        ];
        for (format, good, bad) in table {
            assert_eq!(Format::named(format.name()), Some(format));
            for text in good {
                assert!(format.accepts(text), "{text}");
            }
            for text in bad {
                assert!(!format.accepts(text), "{text}");
            }
        }
    }
}
