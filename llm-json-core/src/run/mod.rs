//! One run, step by step, and what is kept of it.

// The page of `Extractor` lists its methods in the order of the modules that add them.
pub(crate) mod extractor;

mod drive;
#[cfg(feature = "stream")]
mod streaming;
#[cfg(feature = "stream")]
pub(crate) mod updates;

mod settings;

mod answer_loop;
mod candidate;
mod checks;
mod config;
pub(crate) mod error;
pub(crate) mod exchange;
pub(crate) mod extraction;
#[cfg(feature = "jobs")]
mod in_job;
mod likelihood;
pub(crate) mod pace;
#[cfg(feature = "jobs")]
mod progress;
pub(crate) mod retry;
mod retry_state;
mod state;
mod stepper;
mod subtasks;
#[cfg_attr(not(feature = "tracing"), path = "no_trace.rs")]
mod trace;

pub use crate::base::outcome::Absence;
pub use crate::model::fingerprint::Fingerprint;
pub use crate::model::record::{Attempt, ErrorKind, Outcome, Record};
pub use extraction::Unverified;
#[cfg(feature = "jobs")]
pub use progress::Progress;
pub use stepper::{Step, Stepper};

#[cfg(feature = "store")]
pub(crate) use config::ReplyCache;
pub(crate) use config::{Observer, Recalled, ReplyStore, RunConfig};
pub(crate) use error::ExtractError;
pub(crate) use extraction::Extraction;
pub(crate) use extractor::{Extractor, Values, Workflow};
#[cfg(feature = "jobs")]
pub(crate) use in_job::Lapse;
