//! What a person decides about doubts, and how much doubts miss.

mod calibration;
mod decisions;
mod error;
mod fields;

pub use calibration::{Calibration, Calibrator, Row, Tally, Verdict};
pub(crate) use calibration::{Z, wilson};
pub use decisions::{Decisions, Reviewed};
pub use error::Error;
pub(crate) use fields::{answer_of, key_of};
