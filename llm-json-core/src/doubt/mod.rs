//! Which fields need a person's eye, and how often the others are wrong.
//!
//! A [`Doubt`] never changes a value and never fails a run. It comes from a
//! [source](crate::Task::with_source), a [second opinion](crate::Extractor::second_opinions), an
//! [improbable token](crate::Extractor::doubt_below), a retry or a [check](crate::Issue::doubt).
//!
//! ```
//! use llm_json_core::{Extractor, Task};
//!
//! let task = Task::new("List the ages.").with_source("Ann is 4, and Bo is 30.");
//! let done = Extractor::<Vec<u8>>::new().run(task, |_| "[4, 80]")?;
//! for doubt in done.doubts() {
//!     println!("{}: {doubt}", doubt.path());
//! }
//! assert_eq!(done.doubts()[0].path(), "[1]");
//! # Ok::<(), llm_json_core::ExtractError>(())
//! ```
//!
//! A person goes through them on a [report's page](crate::report::Report::to_html), which saves
//! [`Decisions`]. A [`Calibrator`] measures what they miss.

mod calibration;
mod decisions;
mod error;
mod fields;
mod signals;

pub use crate::outcome::{Doubt, Other, Probability, Reason};
pub use calibration::{Calibration, Calibrator, Row, Tally, Verdict};
pub(crate) use calibration::{Z, wilson};
pub use decisions::{Decisions, Reviewed};
pub use error::Error;
pub(crate) use fields::{answer_of, key_of};
