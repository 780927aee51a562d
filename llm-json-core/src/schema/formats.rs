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

const NAIVE_DATE_TIME: &str = "date-time as YYYY-MM-DDThh:mm:ss, with no zone";
const NAIVE_TIME: &str = "time as hh:mm:ss, with no zone";

/// How to ask for the formats that schemars gives dates and times with no zone.
pub(super) fn own_format(format: &str) -> Option<&'static str> {
    match format {
        "partial-date-time" => Some(NAIVE_DATE_TIME),
        "partial-time" => Some(NAIVE_TIME),
        _ => None,
    }
}

/// Whether `text` is what `words` ask for: the format with a zone, less the zone. chrono alone would
/// take `25-04-03` for the year 25, and `14:30:60` for a leap second. `9:30` has one reading.
pub(crate) fn is_in_own_format(words: &str, text: &str) -> bool {
    let zoned = |time: &str| format!("{}{time}Z", if time.find(':') == Some(1) { "0" } else { "" });
    match text.split_once('T') {
        Some((date, time)) => {
            words == NAIVE_DATE_TIME && Format::DateTime.accepts(&format!("{date}T{}", zoned(time)))
        }
        None => {
            let seconds = if text.matches(':').count() == 1 { ":00" } else { "" };
            words == NAIVE_TIME && Format::Time.accepts(&zoned(&format!("{text}{seconds}")))
        }
    }
}
