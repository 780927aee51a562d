//! Reads a reply while it is being written, with the parser that reads whole replies.

mod complete;
mod event;
mod open_string;
pub(crate) mod partial;
mod position;
mod reader;
mod showing;
mod snapshot;
mod table;
mod trust;
mod watcher;

pub use event::{Event, Part};
pub use partial::{HasPartial, Partial};
pub use reader::StreamReader;
pub use snapshot::Snapshot;
