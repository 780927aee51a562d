//! The string formats that can be enforced.
//!
//! Everything is `const`, so that the derive can hold a literal example to its format at compile
//! time with the code that checks replies.

/// Like `?`, which `const fn` lacks.
macro_rules! need {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return None,
        }
    };
}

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

impl Format {
    /// Each format with its JSON Schema name and how it is put to a model.
    const ALL: [(Self, &str, &str); 10] = [
        (Self::Date, "date", "date as YYYY-MM-DD"),
        (Self::Time, "time", "time as hh:mm:ssZ"),
        (Self::DateTime, "date-time", "date-time as YYYY-MM-DDThh:mm:ssZ"),
        (Self::Duration, "duration", "ISO 8601 duration"),
        (Self::Email, "email", "email address"),
        (Self::Hostname, "hostname", "hostname"),
        (Self::Ipv4, "ipv4", "IPv4 address"),
        (Self::Ipv6, "ipv6", "IPv6 address"),
        (Self::Uri, "uri", "absolute URI"),
        (Self::Uuid, "uuid", "UUID"),
    ];

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub(crate) fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(crate) fn phrase(self) -> &'static str {
        Self::ALL[self as usize].2
    }

    /// Whether `text` is in this format.
    pub const fn accepts(self, text: &str) -> bool {
        let text = text.as_bytes();
        let rest = match self {
            Self::Date => date(text),
            Self::Time => time(text),
            Self::DateTime => match date(text) {
                Some([b'T' | b't', rest @ ..]) => time(rest),
                _ => None,
            },
            Self::Duration => duration(text),
            Self::Email => email(text),
            Self::Hostname => hostname(text),
            Self::Ipv4 => ipv4(text),
            Self::Ipv6 => ipv6(text),
            Self::Uri => uri(text),
            Self::Uuid => uuid(text),
        };
        matches!(rest, Some([]))
    }
}

/// What follows the part that was read, or `None` if it is not there.
type Rest<'a> = Option<&'a [u8]>;

#[derive(Clone, Copy)]
enum Class {
    Digit,
    Hex,
    /// Letters, digits and these bytes.
    Word(&'static [u8]),
}

/// Splits off the longest run of `class`.
const fn run(text: &[u8], class: Class) -> (&[u8], &[u8]) {
    let mut len = 0;
    while len < text.len()
        && match class {
            Class::Digit => text[len].is_ascii_digit(),
            Class::Hex => text[len].is_ascii_hexdigit(),
            Class::Word(more) => {
                text[len].is_ascii_alphanumeric() || after(more, text[len]).is_some()
            }
        }
    {
        len += 1;
    }
    text.split_at(len)
}

/// What follows the first `byte` in `text`.
const fn after(mut text: &[u8], byte: u8) -> Rest<'_> {
    while let [first, rest @ ..] = text {
        if *first == byte {
            return Some(rest);
        }
        text = rest;
    }
    None
}

const fn expect(text: &[u8], byte: u8) -> Rest<'_> {
    match text {
        [first, rest @ ..] if *first == byte => Some(rest),
        _ => None,
    }
}

/// A number of exactly `len` digits that is at most `max`.
const fn number(text: &[u8], len: usize, max: u32) -> Option<(u32, &[u8])> {
    let (mut digits, rest) = run(text, Class::Digit);
    if digits.len() != len {
        return None;
    }
    let mut value = 0;
    while let [digit, more @ ..] = digits {
        value = value * 10 + (*digit - b'0') as u32;
        digits = more;
    }
    if value <= max { Some((value, rest)) } else { None }
}

const fn date(text: &[u8]) -> Rest<'_> {
    let (year, text) = need!(number(text, 4, 9999));
    let (month, text) = need!(number(need!(expect(text, b'-')), 2, 12));
    let days = match month {
        0 => return None,
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    };
    let (day, text) = need!(number(need!(expect(text, b'-')), 2, days));
    if day == 0 { None } else { Some(text) }
}

/// `hh:mm`, as minutes.
const fn clock(text: &[u8]) -> Option<(u32, &[u8])> {
    let (hours, text) = need!(number(text, 2, 23));
    let (minutes, text) = need!(number(need!(expect(text, b':')), 2, 59));
    Some((hours * 60 + minutes, text))
}

const fn time(text: &[u8]) -> Rest<'_> {
    const DAY: u32 = 24 * 60;
    let (local, text) = need!(clock(text));
    let (seconds, mut text) = need!(number(need!(expect(text, b':')), 2, 60));
    if let [b'.', b'0'..=b'9', rest @ ..] = text {
        text = run(rest, Class::Digit).1;
    }
    let (utc, text) = match text {
        [b'Z' | b'z', rest @ ..] => (local, rest),
        [sign @ (b'+' | b'-'), rest @ ..] => {
            let (offset, rest) = need!(clock(rest));
            (if *sign == b'+' { local + DAY - offset } else { local + offset }, rest)
        }
        _ => return None,
    };
    // A leap second ends a UTC day.
    if seconds < 60 || utc % DAY == DAY - 1 { Some(text) } else { None }
}

const fn duration(text: &[u8]) -> Rest<'_> {
    let text = need!(expect(text, b'P'));
    if let ([_, ..], [b'W']) = run(text, Class::Digit) {
        return Some(&[]);
    }
    match amounts(text, b"YMD") {
        Some([b'T', rest @ ..]) => amounts(rest, b"HMS"),
        None => amounts(need!(expect(text, b'T')), b"HMS"),
        rest => rest,
    }
}

/// One or more amounts such as `3D`, with units in the order of `units`.
const fn amounts<'a>(mut text: &'a [u8], mut units: &[u8]) -> Rest<'a> {
    loop {
        let ([_, ..], [unit, rest @ ..]) = run(text, Class::Digit) else { return None };
        units = need!(after(units, *unit));
        text = rest;
        if !matches!(text, [b'0'..=b'9', ..]) {
            return Some(text);
        }
    }
}

const fn email(mut text: &[u8]) -> Rest<'_> {
    loop {
        match run(text, Class::Word(b"!#$%&'*+-/=?^_`{|}~")) {
            ([_, ..], [b'.', rest @ ..]) => text = rest,
            ([_, ..], [b'@', rest @ ..]) => return hostname(rest),
            _ => return None,
        }
    }
}

const fn hostname(mut text: &[u8]) -> Rest<'_> {
    if text.len() > 253 {
        return None;
    }
    loop {
        let (label, rest) = run(text, Class::Word(b"-"));
        if matches!(label, [] | [b'-', ..] | [.., b'-']) || label.len() > 63 {
            return None;
        }
        let [b'.', more @ ..] = rest else { return Some(rest) };
        text = more;
    }
}

const fn ipv4(mut text: &[u8]) -> Rest<'_> {
    let mut parts = 0;
    loop {
        let digits = run(text, Class::Digit).0;
        if matches!(digits, [] | [b'0', _, ..] | [_, _, _, _, ..]) {
            return None;
        }
        text = need!(number(text, digits.len(), 255)).1;
        parts += 1;
        if parts == 4 {
            return Some(text);
        }
        text = need!(expect(text, b'.'));
    }
}

const fn ipv6(mut text: &[u8]) -> Rest<'_> {
    let (mut groups, mut elided) = (0, false);
    while !text.is_empty() {
        match text {
            [b':', b':', rest @ ..] if !elided => (text, elided) = (rest, true),
            [b':', rest @ ..] if groups > 0 && !rest.is_empty() => text = rest,
            _ => {}
        }
        match (ipv4(text), run(text, Class::Hex)) {
            (Some([]), _) => (text, groups) = (&[], groups + 2),
            (_, ([], [])) => {}
            (_, ([] | [_, _, _, _, _, ..], _)) => return None,
            (_, (_, rest)) => (text, groups) = (rest, groups + 1),
        }
    }
    if (elided && groups < 8) || (!elided && groups == 8) { Some(text) } else { None }
}

const fn uri(text: &[u8]) -> Rest<'_> {
    let ([b'a'..=b'z' | b'A'..=b'Z', ..], [b':', rest @ ..]) = run(text, Class::Word(b"+-."))
    else {
        return None;
    };
    let mut text = rest;
    loop {
        match run(text, Class::Word(b"-._~:/?#[]@!$&'()*+,;=")).1 {
            [b'%', a, b, rest @ ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit() => {
                text = rest
            }
            rest => return Some(rest),
        }
    }
}

const fn uuid(mut text: &[u8]) -> Rest<'_> {
    let mut lengths: &[usize] = &[8, 4, 4, 4, 12];
    while let [len, more @ ..] = lengths {
        let (digits, rest) = run(text, Class::Hex);
        if digits.len() != *len {
            return None;
        }
        text = if more.is_empty() { rest } else { need!(expect(rest, b'-')) };
        lengths = more;
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::Format::{self, *};

    #[test]
    fn formats_tell_good_from_bad() {
        let table: [(Format, &[&str], &[&str]); 8] = [
            (Date, &["2024-02-29"], &["2023-02-29", "2024-1-05", "2024-00-01", "2024-04-31"]),
            (Time, &["23:59:60Z", "08:00:00.5+01:00"], &["08:00:00", "24:00:00Z", "12:00:60Z"]),
            (DateTime, &["2024-01-05T10:00:00Z"], &["2024-01-05", "2024-01-05T10:00:00"]),
            (Duration, &["P1Y2M3DT4H", "PT5M", "P2W"], &["P", "PT", "P1DT", "P1D2Y", "3 days"]),
            (Email, &["a.b+c@example.com"], &["a..b@example.com", "a@", "a b@c.d", "a@b@c"]),
            (Hostname, &["a-1.example"], &["-a.example", "a..b", ""]),
            (Uri, &["https://example.com/a%20b?q=1"], &["example.com", "http://a b", "a:%zz"]),
            (Uuid, &["31ee7c02-9a4b-4d10-8f55-0b6c2d7e91aa"], &["31ee7c02-9a4b", "x"]),
        ];
        for (format, good, bad) in table {
            assert_eq!(Format::named(format.name()), Some(format));
            good.iter().for_each(|text| assert!(format.accepts(text), "{text}"));
            bad.iter().for_each(|text| assert!(!format.accepts(text), "{text}"));
        }
    }

    #[test]
    fn addresses_agree_with_the_standard_library() {
        let mut rng = fastrand::Rng::with_seed(1);
        let pieces =
            [":", ":", "::", "1", "ab:", "0:0:0:", "fffff", "1.2.3.4", ".", "01", "256", "9."];
        for _ in 0..50_000 {
            let text: String = (0..rng.usize(..9)).map(|_| rng.choice(pieces).unwrap()).collect();
            assert_eq!(Ipv4.accepts(&text), text.parse::<std::net::Ipv4Addr>().is_ok(), "{text}");
            assert_eq!(Ipv6.accepts(&text), text.parse::<std::net::Ipv6Addr>().is_ok(), "{text}");
        }
    }
}
