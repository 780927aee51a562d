//! x

mod basics;
mod decode;
mod dialect;
mod options;
mod outcome;
mod output;
mod prompt;
mod reply;
mod rules;
mod schema;
mod shape;
mod stream;
mod syntax;
mod tree;

pub use decode::Decoder;
pub use dialect::SchemaDocument;
pub use llm_json_derive::LlmOutput;
pub use options::{Limits, Mode};
pub use outcome::{Code, Issue, Layer, Parsed, Rejection, Repair, RepairKind, Status};
pub use output::LlmOutput;
pub use prompt::{RepairPrompt, Wording};
pub use reply::{AsReply, Constraint, Dialect, Finish, Reply, Usage};
pub use schema::{Schema, SchemaError};
pub use stream::{Event, Part, Snapshot, StreamReader};

#[doc(hidden)]
#[path = "derived/mod.rs"]
pub mod __private;
