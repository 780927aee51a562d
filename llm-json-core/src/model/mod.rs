//! What passes between an extractor and a model, and what it costs.

pub(crate) mod conversation;
pub(crate) mod fingerprint;
#[cfg(feature = "store")]
pub(crate) mod hasher;
mod model_output;
pub(crate) mod prompt;
pub(crate) mod record;

pub use crate::base::reply::{CallFragment, Constraint, Finish, Token, ToolCall, Usage};
pub use conversation::{Attachment, Cost, Message, Price, Role};
pub use model_output::ModelOutput;
pub use record::ModelError;
