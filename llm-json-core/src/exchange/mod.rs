//! The part of a run that depends on what is asked for: what is said, and how a reply is read.
//!
//! An [`Exchange`] is for one value, one turn of tool calls or one long source. It knows nothing of
//! models, time or money.

mod asked;
mod dialogue;
mod panel;
mod prompter;
mod reader;
mod reading;
mod report;
mod style;
mod traits;
mod value;

pub(crate) use dialogue::Dialogue;
pub(crate) use panel::Panel;
pub(crate) use reading::{Findings, Reading};
pub(crate) use report::{Failure, Report};
pub(crate) use style::Style;
pub(crate) use traits::{Errand, Exchange, Follower, Foreman, Untyped, Watch};
pub(crate) use value::ValueExchange;
