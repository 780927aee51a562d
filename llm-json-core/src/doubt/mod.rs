//! Which fields need a person's eye.

mod signals;

pub use crate::outcome::{Doubt, Other, Probability, Reason};
