//! The part of a run that depends on what is asked for: what is said, and how a reply is read.
//!
//! An [`Exchange`] is for one value, one turn of tool calls or one long source. It knows nothing of
//! models, time or money.

mod asked;
mod config;
mod dialogue;
mod prompter;
mod reader;
mod reading;
mod report;
mod traits;
mod value;

pub(crate) use config::PromptConfig;
pub(crate) use dialogue::Dialogue;
pub(crate) use reading::{Findings, Reading};
pub(crate) use report::{Failure, Report};
pub(crate) use traits::{Exchange, Follower, Subtask, Subtasks, Untyped, Watch};
pub(crate) use value::ValueExchange;
