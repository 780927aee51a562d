//! Reading one reply with no model: what was repaired, or why it was rejected.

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
