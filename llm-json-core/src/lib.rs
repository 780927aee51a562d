//! x

mod basics;
mod decode;
mod options;
mod outcome;
mod reply;
mod rules;
mod schema;
mod shape;
mod syntax;
mod tree;

pub use decode::Decoder;
pub use options::{Limits, Mode};
pub use outcome::{Code, Issue, Layer, Parsed, Rejection, Repair, RepairKind, Status};
pub use reply::{AsReply, Constraint, Dialect, Finish, Reply, Usage};
pub use schema::{Schema, SchemaError};
