//! What a person decides about doubts, and how much doubts miss.

mod apply;
mod calibration;
mod decisions;
mod edits;
mod error;
mod fields;

pub use apply::{Refused, Reviewed};
pub use calibration::{Calibration, Calibrator, Row, Tally, Verdict};
pub(crate) use calibration::{Z, wilson};
pub use decisions::Decisions;
pub(crate) use edits::put;
pub use error::Error;
pub(crate) use fields::{answer_of, draft_of, key_of, key_with, shown_at};
