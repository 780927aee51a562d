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
//! | own the loop | [`run::Stepper`] |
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
//! With `default-features = false`, the crate is the derive, the reader and the retry loop. A feature
//! adds API, and never changes a result. These are on by default:
//!
//! - `jobs`: the [`batch`] module. It implies `store`.
//! - `pattern`: regular expressions as rules.
//! - `report`: the [`report`] module, reviews and calibration. It implies `sources`, `store` and `update`.
//! - `sources`: a task's sources, [`pieces`] and second opinions.
//! - `store`: the attempt log, the [`cache`], [`history`] and fingerprints, and `Deserialize` for records, issues and
//!   doubts. It implies `tracing`.
//! - `stream`: [`streaming`].
//! - `tools`: [`tools`].
//! - `tracing`: a span for each run and attempt.
//! - `update`: [`Task::with_current`], to update a stored value.
//!
//! These are off by default:
//!
//! - `chrono`, `jiff`, `jiff02`, `time`, `rust_decimal`, `url`, `uuid`: those crates' types as fields.
//! - `client`: the `backend` module, a ready client for the common providers.
//! - `lenient`: `Schema::lenient`, for JSON Schemas that others wrote.
//! - `mask`: the `mask` module, token masks for inference in your own process.
//! - `wire`: the `wire` module, each provider's JSON with no HTTP. `client` implies it.

#![cfg_attr(docsrs, feature(doc_cfg))]
// Much of the core is there for one layer, so only a build with every layer can tell what is unused.
#![cfg_attr(
    not(all(
        feature = "jobs",
        feature = "report",
        feature = "stream",
        feature = "tools",
        feature = "update"
    )),
    allow(dead_code, unused_imports)
)]

// Each module imports only those above it. `docs/architecture.md` says what each is for.
mod base;

mod schema;

pub mod read;

pub mod source;

pub mod model;

mod output;

mod provider;

pub mod run;

mod layers;

#[doc(hidden)]
#[path = "derived/mod.rs"]
pub mod __private;
pub mod testing;

pub use base::outcome::{Issue, Status};
pub use base::reply::Reply;
pub use llm_json_derive::LlmOutput;
pub use model::conversation::{Request, Rung, Task};
pub use output::LlmOutput;
pub use run::error::ExtractError;
pub use run::extraction::Extraction;
pub use run::extractor::Extractor;
pub use schema::Schema;

#[cfg(feature = "jobs")]
pub use layers::jobs as batch;
#[cfg(feature = "report")]
pub use layers::report;
#[cfg(feature = "sources")]
pub use layers::sources::{cited::Cited, evidence, pieces};
#[cfg(feature = "store")]
pub use layers::store::{cache, history};
#[cfg(feature = "tools")]
pub use layers::tools;
#[cfg(feature = "client")]
pub use provider::backend;
#[cfg(feature = "mask")]
pub use provider::mask;
#[cfg(feature = "wire")]
pub use provider::wire;

/// Which fields need a person's eye, and how often the others are wrong.
///
/// A [`Doubt`](doubt::Doubt) never changes a value and never fails a run. It comes from a
/// [source](crate::Task::with_source), a [second opinion](crate::Extractor::second_opinions), an
/// [improbable token](crate::Extractor::doubt_below), a retry or a [check](crate::Issue::doubt).
///
/// ```
/// use llm_json_core::{Extractor, Task};
///
/// let task = Task::new("List the ages.").with_source("Ann is 4, and Bo is 30.");
/// let done = Extractor::<Vec<u8>>::new().run(task, |_| "[4, 80]")?;
/// for doubt in done.doubts() {
///     println!("{}: {doubt}", doubt.path());
/// }
/// assert_eq!(done.doubts()[0].path(), "[1]");
/// # Ok::<(), llm_json_core::ExtractError>(())
/// ```
///
/// A person goes through them on a [report's page](crate::report::Report::to_html), which saves
/// [`Decisions`](doubt::Decisions). A [`Calibrator`](doubt::Calibrator) measures what they miss.
pub mod doubt {
    pub use crate::base::outcome::{Doubt, Other, Probability, Reason};
    #[cfg(feature = "report")]
    pub use crate::layers::report::doubt::{
        Calibration, Calibrator, Decisions, Error, Refused, Reviewed, Row, Tally, Verdict,
    };
}

/// The attempt log. The `report` feature adds the reports.
#[cfg(all(feature = "store", not(feature = "report")))]
pub mod report {
    pub use crate::layers::store::log::AttemptLog;
}

/// How a schema and a fault are put to a model, in words and as JSON Schema.
pub mod prompts {
    pub use crate::base::reply::Dialect;
    pub use crate::model::prompt::{FirstPrompt, RepairPrompt, Wording};
    pub use crate::schema::SchemaError;
    pub use crate::schema::dialect::SchemaDocument;
}

/// Following a reply while it is written.
#[cfg(feature = "stream")]
pub mod streaming {
    pub use crate::read::stream::{Event, HasPartial, Part, Partial, Snapshot, StreamReader};
    pub use crate::run::updates::Update;
}
