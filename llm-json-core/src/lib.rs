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
//! Give a task its document, and the result says where each value stands in it, and which need a
//! person's eye:
//!
//! ```
//! use llm_json_core::{Extractor, Task};
//!
//! let task = Task::new("List the people.").with_source("Ann met Bo.");
//! let done = Extractor::<Vec<String>>::new().run(task, |_| r#"["Bo", "Cy"]"#)?;
//! assert_eq!(done.evidence("[0]").unwrap().spans()[0].range, 8..10);
//! assert_eq!(done.doubts()[0].path(), "[1]"); // Cy is not in the source.
//! # Ok::<(), llm_json_core::ExtractError>(())
//! ```
//!
//! | To | See |
//! | --- | --- |
//! | declare rules | the [derive](macro@LlmOutput) |
//! | retry, escalate, fall back | [`Extractor`] |
//! | see where each value stands in its document | [`Task::with_source`], [`Cited`], [`source`] |
//! | learn which fields need a person's eye | [`Extraction::doubts`], [`doubt`] |
//! | read a long document | [`pieces`] |
//! | read a reply with no model | [`LlmOutput::from_reply`], [`read`], [`evidence`] |
//! | hold a conversation, attach files | [`Task`], [`Extractor::system`], [`history`] |
//! | own the loop | [`Stepper`] |
//! | call tools | [`tools`] |
//! | work through many documents, and pay for each once | [`batch`], [`cache`] |
//! | stream | [`Extractor::run_stream`], [`streaming`] |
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

pub use cited::Cited;
pub use conversation::{Request, Rung, Task};
pub use extract::{ExtractError, Extraction, Extractor};
pub use llm_json_derive::LlmOutput;
pub use outcome::{Issue, Status};
pub use output::LlmOutput;
pub use reply::Reply;
pub use schema::Schema;

/// What passes between an extractor and a model, and what it costs.
pub mod model {
    pub use crate::conversation::{Attachment, Cost, Message, Price, Role};
    pub use crate::extract::{ModelError, ModelOutput};
    pub use crate::reply::{CallFragment, Constraint, Finish, Token, ToolCall, Usage};
}

/// How a schema and a fault are put to a model, in words and as JSON Schema.
pub mod prompts {
    pub use crate::dialect::SchemaDocument;
    pub use crate::prompt::{FirstPrompt, RepairPrompt, Wording};
    pub use crate::reply::Dialect;
    pub use crate::schema::SchemaError;
}

/// Reading one reply with no model: what was repaired, or why it was rejected.
pub mod read {
    pub use crate::decode::Decoder;
    pub use crate::options::{Limits, Mode};
    pub use crate::outcome::{Code, Layer, Parsed, Rejection, Repair, RepairKind};
    pub use crate::reply::AsReply;
}

/// One run, step by step, and what is kept of it.
pub mod run {
    pub use crate::batch::ordered::Progress;
    pub use crate::extract::{Attempt, ErrorKind, Outcome, Record, Step, Stepper, Unverified};
    pub use crate::fingerprint::Fingerprint;
    pub use crate::outcome::Absence;
}

/// Following a reply while it is written.
pub mod streaming {
    pub use crate::extract::Update;
    pub use crate::stream::{Event, HasPartial, Part, Partial, Snapshot, StreamReader};
}

// These work from the root too, for good.
#[doc(hidden)]
pub use {
    model::{
        Attachment, Constraint, Cost, Finish, Message, ModelError, ModelOutput, Price, Role,
        ToolCall, Usage,
    },
    prompts::{Dialect, FirstPrompt, RepairPrompt, SchemaDocument, SchemaError, Wording},
    read::{AsReply, Code, Decoder, Layer, Limits, Mode, Parsed, Rejection, Repair, RepairKind},
    run::{Attempt, ErrorKind, Outcome, Progress, Record, Step, Stepper, Unverified},
    streaming::{Event, HasPartial, Part, Partial, Snapshot, StreamReader, Update},
};
