//! A retry may change only what was at fault, and may not make a value up.
//!
//! [`Passed`] knows what a rejected answer got right, and [`EarlierAnswers`] holds all the answers of a run
//! to it. [`Guard`] judges what they put in place of its faults. [`Targets`] and [`Rest`] ask for less
//! than the whole, and merge the reply in.

mod departure;
mod earlier;
mod faults;
mod given;
mod guard;
mod mends;
mod objections;
mod overlap;
mod parts;
mod passed;
mod place;
mod rejected;
mod renumber;
mod replacements;
mod rest;
#[cfg(feature = "sources")]
mod rows;
mod written;

pub(crate) use earlier::{EarlierAnswers, Remarks};
pub(crate) use given::Given;
pub(crate) use guard::{Guard, Verdict};
pub(crate) use parts::{Merged, Targets};
pub(crate) use passed::Passed;
pub(crate) use place::scalar_afresh;
pub(crate) use rejected::Rejected;
pub(crate) use renumber::as_written;
pub(crate) use rest::Rest;
#[cfg(feature = "sources")]
pub(crate) use rows::Rows;
