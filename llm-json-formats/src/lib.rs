//! String formats and patterns. The derive holds an example to them at compile time with the code
//! that checks replies at run time, so the two cannot disagree.
//!
//! This is a part of `llm-json-core`, and has no stable API of its own.

mod ecma;
mod format;
mod pattern;
mod portable;

pub use format::Format;
pub use pattern::Pattern;
