//! What is written to disk: the attempt log, the cache of replies, and histories.

pub mod cache;
pub mod history;
mod lines;
pub(crate) mod log;
pub(crate) mod private;

#[cfg(feature = "jobs")]
pub(crate) use lines::predates_keys;
pub(crate) use lines::{LogLines, parse_line};
