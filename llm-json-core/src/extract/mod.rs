//! The capped loop: a state machine with no I/O, and thin drivers around it.

mod attempt;
mod batch;
mod breaker;
mod builder;
mod clock;
mod conversation;
mod drive;
mod error;
mod extraction;
mod ladder;
mod machine;
mod model;
mod request;
mod run;
mod streaming;
mod trace;

pub use attempt::{Attempt, Outcome, Record};
pub use batch::Progress;
pub use builder::Extractor;
pub use clock::ManualClock;
pub use error::{ErrorKind, ExtractError};
pub use extraction::{Extraction, Unverified};
pub use ladder::Rung;
pub use model::{ModelError, ModelOutput};
pub use request::{Message, Request, Role, Task};
