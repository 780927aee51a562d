//! The part of a run that depends on what is asked for: what is said, and how a reply is read.
//!
//! An [`Exchange`] is for one value, one turn of tool calls or one long source. It knows nothing of
//! models, time or money.

mod asked;
mod config;
mod dialogue;
mod ending;
mod prompter;
mod reader;
mod reading;
mod traits;
mod value;
#[cfg(feature = "stream")]
mod watch;

pub(crate) use config::PromptConfig;
pub(crate) use dialogue::Dialogue;
pub(crate) use ending::{Failure, SubtaskResult};
pub(crate) use reading::{Findings, Reading};
pub(crate) use traits::{Exchange, Gather, Opinions, Subtask, Subtasks, Untyped};
pub(crate) use value::ValueExchange;
#[cfg(feature = "stream")]
pub(crate) use watch::{Follower, Watch};
