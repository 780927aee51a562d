//! Finds the calls that are written in a reply's text, as open models write them when no server
//! parses them.
//!
//! A marked call counts at top level, and an unmarked one only where calls open the reply. Anywhere
//! else, a tool's name written as a call is a query, and so is markup that we do not know. So
//! nothing is run from an example, and nothing is skipped in silence.

#![allow(clippy::result_large_err, reason = "an issue is no larger than the call that holds it")]

mod context;
mod disowned;
mod envelope;
mod finder;
mod forms;
mod json;
mod known;
mod literals;
mod marked;
mod marks;
mod reader;
mod scan;
mod sentence;
mod suspects;
mod tagged;
mod unmarked;
mod words;
mod written;

pub(super) use finder::{Found, find};
pub(super) use known::Known;
pub(super) use words::Words;
pub(super) use written::{Arguments, Written};
