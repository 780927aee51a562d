//! The error rate among the fields that nobody checks.

mod calibrator;
mod choice;
mod filter;
mod labels;
mod print;
mod result;
mod setup;
mod tally;

pub use calibrator::Calibrator;
pub use choice::Verdict;
pub use result::{Calibration, Row};
pub use tally::Tally;
pub(crate) use tally::{Z, wilson};
