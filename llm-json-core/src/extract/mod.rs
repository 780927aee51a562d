//! The capped loop: a stepper with no I/O, and thin drivers around it.
//!
//! The [`machine`] decides who is called and when, an [`exchange`] what is said and how a reply is
//! read, and the [`stepper`] joins the two to the caller's checks.

mod breaker;
mod builder;
mod checks;
mod clock;
mod drive;
mod error;
mod exchange;
mod extraction;
mod grade;
mod ladder;
mod limiting;
mod machine;
mod model_error;
mod model_output;
mod plan;
mod prompting;
mod record;
mod stepper;
mod streaming;
mod throttle;
mod trace;
mod updates;
mod value_exchange;

pub use builder::Extractor;
pub use clock::ManualClock;
pub use error::ExtractError;
pub(crate) use exchange::{Exchange, Reading, Watch};
pub use extraction::{Extraction, Unverified};
pub use model_error::ModelError;
pub use model_output::ModelOutput;
pub(crate) use plan::Observer;
pub use record::{Attempt, ErrorKind, Outcome, Record};
pub use stepper::{Step, Stepper};
pub use updates::Update;
