//! The formats that schemars gives Rust's own types.

use llm_json_formats::Format;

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

/// The formats that schemars gives dates and times with no zone, which JSON Schema lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OwnFormat {
    NaiveDateTime,
    NaiveTime,
}

impl OwnFormat {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "partial-date-time" => Some(Self::NaiveDateTime),
            "partial-time" => Some(Self::NaiveTime),
            _ => None,
        }
    }

    /// How it is put to a model.
    pub(super) fn phrase(self) -> &'static str {
        match self {
            Self::NaiveDateTime => "date-time as YYYY-MM-DDThh:mm:ss, with no zone",
            Self::NaiveTime => "time as hh:mm:ss, with no zone",
        }
    }
}

/// Whether `text` would be in the standard format once a zone is added. chrono alone would
/// take `25-04-03` for the year 25, and `14:30:60` for a leap second. `9:30` has one reading.
pub(crate) fn is_in_own_format(format: OwnFormat, text: &str) -> bool {
    let zoned = |time: &str| format!("{}{time}Z", if time.find(':') == Some(1) { "0" } else { "" });
    match (format, text.split_once('T')) {
        (OwnFormat::NaiveDateTime, Some((date, time))) => {
            Format::DateTime.accepts(&format!("{date}T{}", zoned(time)))
        }
        (OwnFormat::NaiveTime, None) => {
            let seconds = if text.matches(':').count() == 1 { ":00" } else { "" };
            Format::Time.accepts(&zoned(&format!("{text}{seconds}")))
        }
        _ => false,
    }
}
