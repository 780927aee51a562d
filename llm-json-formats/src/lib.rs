//! String formats and patterns. The derive holds an example to them at compile time with the code
//! that checks replies at run time, so the two cannot disagree.
//!
//! This is a part of `llm-json-core`, and has no stable API of its own.

#[cfg(feature = "pattern")]
mod ecma;
#[cfg_attr(not(feature = "pattern"), path = "no_engine.rs")]
mod engine;
mod format;
mod pattern;
#[cfg(feature = "pattern")]
mod portable;

pub use format::Format;
pub use pattern::Pattern;
