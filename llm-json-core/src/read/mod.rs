//! Reading one reply with no model: what was repaired, or why it was rejected.
//!
//! # Finding the answer
//!
//! A reply may hold several JSON values, and the one that fits the schema is the answer. The reply is
//! rejected if two different ones fit, if a later try is invalid or cut off, or if an earlier one is
//! invalid and may have said something else. It is also rejected if the other text could be part of the
//! answer, as an unmatched bracket, a declared key with a value, or `Actually: 43` could.
//!
//! The answer is never taken from a broken value, a code sample or reasoning. A tag such as `<think>`
//! or `<scratchpad>` opens reasoning at the start of a line, outside code, and a closing tag with none
//! open makes reasoning of the text before it.
//!
//! A bare scalar counts if it has the reply or a fence to itself, or if it concludes the text on the
//! last line. `[]` and `[42]` may be citations, so they need a line of their own or a label such as
//! `Here is the list:`.
//!
//! # Fitting it
//!
//! Repairs work inside tagged, untagged and flattened types, and an exact match beats a repaired one.
//! serde reads an untagged enum as the first variant that it can. If that would lose keys, the reply is
//! rejected with [`Code::UnsupportedSchema`]: put the fuller variant first, or deny unknown fields.
//! A long string is searched for a leaked token or a missed end only at its start and in its last 512 bytes.

pub(crate) mod answer;
pub(crate) mod decode;
pub(crate) mod rules;
pub(crate) mod shape;
#[cfg(feature = "stream")]
pub(crate) mod stream;

pub use crate::base::options::{Limits, Mode};
pub use crate::base::outcome::{Code, Layer, Parsed, Rejection, Repair, RepairKind};
pub use crate::base::reply::AsReply;
pub use decode::Decoder;
