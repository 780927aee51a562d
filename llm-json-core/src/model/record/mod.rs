//! What is kept of a run: its attempts, its errors and its grades.

mod attempt;
#[cfg(feature = "report")]
mod grade;
mod heading;
mod model_error;
mod piece;
mod run;
#[cfg(feature = "report")]
mod ungraded;

pub use attempt::{Attempt, Outcome};
pub(crate) use attempt::{is_blank, total_cost, total_usage};
pub use model_error::ModelError;
pub(crate) use model_error::as_error;
pub use piece::Piece;
pub use run::{ErrorKind, Record};
