//! What one piece of a long source came to.

use super::run::ErrorKind;
use serde_json::Value;
use std::ops::Range;

/// One piece of a long source, and what came of it. See the [`pieces`](crate::pieces) module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// Its place among the pieces, from 0.
    pub index: usize,
    /// How many pieces there are.
    pub count: usize,
    /// The name of its source, which is empty if that has none.
    pub source: String,
    /// Its bytes in that source.
    pub range: Range<usize>,
    /// What it gave, in which any field may be null, or why it failed. A piece that was never asked
    /// for has [`ErrorKind::Cancelled`].
    pub result: Result<Value, ErrorKind>,
}
