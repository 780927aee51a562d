//! Turns a language model's reply into a checked value of your type, or into an error that says
//! exactly why not, at a cost with a known ceiling.
//!
//! **It repairs what has one reading, asks the model about the rest, and never guesses.**
//!
//! ```
//! use llm_json_core::{Extractor, LlmOutput, Request, Status};
//!
//! /// A support ticket.
//! #[derive(Debug, serde::Deserialize, LlmOutput)]
//! struct Ticket {
//!     #[llm(one_of = ["bug", "feature", "question"], synonyms("defect" = "bug"))]
//!     category: String,
//!     #[llm(min = 1, max = 5)]
//!     priority: u8,
//! }
//!
//! // Any closure will do as the model. This one is sloppy, but can be read only one way.
//! let model = |_: &Request| "Sure! {category: 'Defect', priority: '2',}";
//!
//! let done = Extractor::<Ticket>::new().run("Classify: the app crashes on start.", model)?;
//! assert_eq!((done.value.category.as_str(), done.status), ("bug", Status::Repaired));
//! # Ok::<(), llm_json_core::ExtractError>(())
//! ```
//!
//! | To | See |
//! | --- | --- |
//! | declare rules | the [derive](macro@LlmOutput) |
//! | read a reply with no model | [`LlmOutput::from_reply`], [`Decoder`] |
//! | retry, escalate, fall back | [`Extractor`] |
//! | hold a conversation, attach files | [`Task`], [`Extractor::system`] |
//! | own the loop | [`Stepper`] |
//! | call tools | [`tools`] |
//! | work through many documents | [`batch`] |
//! | stream | [`Extractor::run_stream`], [`Partial`], [`StreamReader`] |
//! | use a JSON Schema known only at run time | [`Schema`] |
//! | use a provider's structured output | [`Schema::lower`] |
//! | measure and log | [`report`] |
//! | test | [`testing`] |
//!
//! # Features
//!
//! None is on by default.
//!
//! - `chrono`, `rust_decimal`, `url`, `uuid`: those crates' types as fields.
//! - `client` (or `genai`): the `backend` module, a ready client for the common providers.
//! - `lenient`: `Schema::lenient`, for JSON Schemas that others wrote.
//! - `mask`: the `mask` module, token masks for inference in your own process.
//! - `wire`: the `wire` module, each provider's JSON with no HTTP. `client` implies it.

#![cfg_attr(docsrs, feature(doc_cfg))]

// Imports run one way, in the order that `docs/architecture.md` lists.
mod answer;
mod basics;
mod cited;
mod conversation;
mod decode;
mod dialect;
mod exchange;
mod extract;
mod facts;
mod fingerprint;
mod options;
mod outcome;
mod output;
mod pace;
mod prompt;
mod record;
mod reply;
mod retry;
mod rules;
mod schema;
mod shape;
mod stream;
mod syntax;
mod tree;

#[cfg(feature = "client")]
pub mod backend;
pub mod batch;
pub mod cache;
pub mod doubt;
pub mod evidence;
pub mod history;
#[cfg(feature = "mask")]
pub mod mask;
pub mod pieces;
pub mod report;
pub mod source;
pub mod testing;
pub mod tools;
#[cfg(feature = "wire")]
pub mod wire;

#[doc(hidden)]
#[path = "derived/mod.rs"]
pub mod __private;

pub use batch::ordered::Progress;
pub use cited::Cited;
pub use conversation::{Attachment, Cost, Message, Price, Request, Role, Rung, Task};
pub use decode::Decoder;
pub use dialect::SchemaDocument;
pub use extract::{
    Attempt, ErrorKind, ExtractError, Extraction, Extractor, ModelError, ModelOutput, Outcome,
    Record, Step, Stepper, Unverified, Update,
};
pub use fingerprint::Fingerprint;
pub use llm_json_derive::LlmOutput;
pub use options::{Limits, Mode};
pub use outcome::{Code, Issue, Layer, Parsed, Rejection, Repair, RepairKind, Status};
pub use output::LlmOutput;
pub use prompt::{FirstPrompt, RepairPrompt, Wording};
pub use reply::{
    AsReply, CallFragment, Constraint, Dialect, Finish, Reply, Token, ToolCall, Usage,
};
pub use schema::{Schema, SchemaError};
pub use stream::{Event, HasPartial, Part, Partial, Snapshot, StreamReader};
