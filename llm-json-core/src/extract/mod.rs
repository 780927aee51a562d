//! The capped loop: a stepper with no I/O, and thin drivers around it.
//!
//! A run is one [`account`] of calls, money and time, and one or more [`strand`]s. Each strand joins
//! an exchange, which says what is asked, to a [`climb`] up the ladder of models, which says who is
//! asked and when. The [`stepper`] adds the caller's checks.

mod account;
mod checks;
mod climb;
mod error;
mod extraction;
mod model_output;
mod plan;
mod strand;
mod trace;

// The page of `Extractor` lists its methods in the order of these groups.
mod builder;
mod drive;
mod streaming;
mod updates;

mod prompting;
mod reading;

mod checking;
mod limiting;
mod observing;
mod stepper;

pub use crate::pace::ManualClock;
pub use crate::record::{Attempt, ErrorKind, ModelError, Outcome, Record};
pub use builder::Extractor;
pub(crate) use builder::{Protocol, Values};
pub use error::ExtractError;
pub use extraction::{Extraction, Unverified};
pub use model_output::ModelOutput;
pub(crate) use plan::{Memory, Observer, Plan, Recalled};
pub use stepper::{Step, Stepper};
pub use updates::Update;
