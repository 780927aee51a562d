//! A place in a document.

use serde::Serialize;
use std::ops::Range;

/// One place in a source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
#[non_exhaustive]
pub struct Span {
    /// The source's name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// In bytes of the source's text, on character bounds.
    pub range: Range<usize>,
    /// The line on which it starts, from 1.
    pub line: usize,
    /// The character of that line at which it starts, from 1.
    pub column: usize,
    /// Whether this place may as well mean something else, as `05/06/2024` and `1,250` may.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_two_readings: bool,
}
