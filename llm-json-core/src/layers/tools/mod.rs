//! Tool calls. One enum defines the tools, and the crate checks each call and tells the model what
//! to correct. You run the tools, and write the agent's loop.
//!
//! ```
//! use llm_json_core::LlmOutput;
//! use llm_json_core::tools::{ToolFormat, Toolbox};
//!
//! #[derive(Debug, PartialEq, serde::Deserialize, LlmOutput)]
//! #[serde(rename_all = "snake_case")]
//! enum Action {
//!     /// Looks up an order.
//!     GetOrder { #[llm(min = 1)] id: u32 },
//!     Escalate,
//! }
//!
//! let tools = Toolbox::<Action>::new()?;
//! assert_eq!(tools.definitions(ToolFormat::Anthropic).to_value()[0]["name"], "get_order");
//! assert_eq!(tools.read("get_order", "{id: '12',}")?.value, Action::GetOrder { id: 12 });
//! assert_eq!(tools.read_text("[escalate()]")?.value, [Action::Escalate]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod catalog;
mod choice;
mod correction;
mod dialogue;
mod entry;
mod exchange;
#[cfg(feature = "stream")]
mod follower;
mod guarding;
mod input;
mod ledger;
mod listener;
mod pairing;
mod remarks;
mod settings;
mod shortfall;
mod slot;
mod tagging;
mod text;
mod toolbox;
mod turn;
mod variants;
mod workflow;

pub use crate::schema::dialect::{Tool, ToolFormat, ToolSet};
pub use choice::ToolChoice;
pub use toolbox::{AnyCall, Toolbox};
pub use turn::{Call, Turn};
