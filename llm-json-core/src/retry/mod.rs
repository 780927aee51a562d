//! A retry may change only what was at fault.
//!
//! [`Passed`](passed::Passed) knows what a rejected answer got right, and how a later one departs from that.
//! [`Precedent`] holds all the answers of a run to it. [`Targets`] and [`Rest`] ask for less than the
//! whole, and merge the reply in.

mod departure;
mod mends;
mod parts;
mod passed;
mod place;
mod precedent;
mod rejected;
mod relax;
mod renumber;
mod rest;

pub(crate) use parts::Targets;
pub(crate) use passed::Passed;
pub(crate) use precedent::{Precedent, Remarks};
pub(crate) use rejected::Rejected;
pub(crate) use relax::Relaxed;
pub(crate) use renumber::as_written;
pub(crate) use rest::Rest;
