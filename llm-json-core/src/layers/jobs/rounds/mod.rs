//! A job whose requests go out in rounds of provider batches.
//!
//! No stepper is ever stored. The folder holds the results so far, and each pass over the tasks
//! replays them into new steppers, which then either finish or say what the next round must ask.

mod batches;
mod blame;
mod collect;
#[cfg(feature = "client")]
mod drive;
mod folder;
mod ledger;
mod lines;
#[cfg(feature = "client")]
mod remote;
mod results;
mod round;
mod session;
mod state;

pub use batches::Batches;
pub use state::{Batch, Standing};
