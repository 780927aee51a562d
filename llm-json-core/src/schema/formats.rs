//! The formats that schemars gives Rust's own types.

use llm_json_formats::Format;
use std::borrow::Cow;

/// The limits of the Rust number that schemars calls `format`.
pub(super) fn limits(format: &str) -> Option<[String; 2]> {
    macro_rules! of {
        ($number:ty) => {
            [format!("{:?}", <$number>::MIN), format!("{:?}", <$number>::MAX)]
        };
    }
    Some(match format {
        "int8" => of!(i8),
        "int16" => of!(i16),
        "int32" => of!(i32),
        "int64" => of!(i64),
        "int128" => of!(i128),
        "int" => of!(isize),
        "uint8" => of!(u8),
        "uint16" => of!(u16),
        "uint32" => of!(u32),
        "uint64" => of!(u64),
        "uint128" => of!(u128),
        "uint" => of!(usize),
        "float" => of!(f32),
        _ => return None,
    })
}

pub(super) fn is_known_format(format: &str) -> bool {
    format == "double" || Format::named(format).is_some() || limits(format).is_some()
}

/// The formats of Rust's dates and times that JSON Schema lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OwnFormat {
    NaiveDateTime,
    NaiveTime,
    /// `2024-01-05T10:00:00+01:00[Europe/Paris]`.
    Zoned,
    // The `time` crate reads only these spellings. A model is asked for the usual one, which is
    // respelled for serde.
    /// `2024-01-05 10:00:00.0 +01:00:00`.
    SpacedDateTime,
    /// `2024-01-05 10:00:00.0`.
    SpacedNaiveDateTime,
    /// `10:00:00.0`.
    FractionalTime,
}

impl OwnFormat {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "partial-date-time" => Some(Self::NaiveDateTime),
            "partial-time" => Some(Self::NaiveTime),
            "zoned-date-time" => Some(Self::Zoned),
            "spaced-date-time" => Some(Self::SpacedDateTime),
            "spaced-partial-date-time" => Some(Self::SpacedNaiveDateTime),
            "fractional-time" => Some(Self::FractionalTime),
            _ => None,
        }
    }

    /// How it is put to a model.
    pub(super) fn phrase(self) -> &'static str {
        match self {
            Self::NaiveDateTime | Self::SpacedNaiveDateTime => {
                "date-time as YYYY-MM-DDThh:mm:ss, with no zone"
            }
            Self::NaiveTime | Self::FractionalTime => "time as hh:mm:ss, with no zone",
            Self::Zoned => "date-time as YYYY-MM-DDThh:mm:ss+hh:mm[Area/City]",
            Self::SpacedDateTime => Format::DateTime.phrase(),
        }
    }

    /// Whether `text` is in this format. chrono alone would take `25-04-03` for the year 25, and
    /// `14:30:60` for a leap second.
    pub(crate) fn accepts(self, text: &str) -> bool {
        match self {
            Self::NaiveDateTime => naive_date_time(text).is_some(),
            Self::NaiveTime => naive_time(text).is_some(),
            Self::Zoned => {
                // With `Z` for an offset, the clock may be meant as that of UTC or of the zone.
                let moment = self.usual(text);
                text.ends_with(']')
                    && !moment.ends_with(['Z', 'z'])
                    && Format::DateTime.accepts(&moment)
            }
            _ => self.respelled(&self.usual(text)).is_some_and(|respelled| respelled == text),
        }
    }

    /// `text`, which is in this format, as RFC 3339 spells it.
    pub(crate) fn usual(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Zoned => text.split_once('[').map_or(text, |(moment, _)| moment).into(),
            Self::SpacedDateTime => {
                let text = text.strip_suffix(":00").unwrap_or(text);
                text.replacen(' ', "T", 1).replacen(' ', "", 1).into()
            }
            Self::SpacedNaiveDateTime => text.replacen(' ', "T", 1).into(),
            _ => text.into(),
        }
    }

    /// `usual` in this format, if a model is asked for the one and serde needs the other.
    pub(crate) fn respelled(self, usual: &str) -> Option<String> {
        let fractional =
            |time: &str| format!("{time}{}", if time.contains('.') { "" } else { ".0" });
        match self {
            Self::SpacedDateTime if Format::DateTime.accepts(usual) => {
                let (date, rest) = usual.split_once(['T', 't'])?;
                let (time, offset) = rest.split_at(rest.find(['Z', 'z', '+', '-'])?);
                let offset = if offset.eq_ignore_ascii_case("Z") { "+00:00" } else { offset };
                Some(format!("{date} {} {offset}:00", fractional(time)))
            }
            Self::SpacedNaiveDateTime => {
                Some(fractional(&naive_date_time(usual)?.replace('T', " ")))
            }
            Self::FractionalTime => Some(fractional(&naive_time(usual)?)),
            _ => None,
        }
    }
}

/// `text` with a two-digit hour, if it is then RFC 3339 less its zone.
fn naive_date_time(text: &str) -> Option<String> {
    let (date, time) = text.split_once('T')?;
    let full = format!("{date}T{}", with_two_digit_hour(time));
    Format::DateTime.accepts(&format!("{full}Z")).then_some(full)
}

/// The same for a time, which may also lack its seconds: `9:30` has one reading.
fn naive_time(text: &str) -> Option<String> {
    let seconds = if text.matches(':').count() == 1 { ":00" } else { "" };
    let full = with_two_digit_hour(text) + seconds;
    Format::Time.accepts(&format!("{full}Z")).then_some(full)
}

fn with_two_digit_hour(time: &str) -> String {
    format!("{}{time}", if time.find(':') == Some(1) { "0" } else { "" })
}
