//! What goes into a run, and what goes out to a model: tasks, messages, attachments and requests.

mod attachment;
pub(crate) mod chat;
#[cfg(feature = "store")]
mod identity;
mod message;
mod request;
mod rung;
mod task;
mod transcript;

pub use attachment::Attachment;
#[cfg(feature = "wire")]
pub(crate) use attachment::Media;
pub(crate) use message::stored;
pub use message::{Message, Role};
pub use request::Request;
pub(crate) use request::{CallPurpose, Question};
pub use rung::{Cost, Price, Rung};
pub(crate) use task::Expected;
pub use task::Task;
pub(crate) use transcript::Transcript;
