//! A scripted model, a manual clock and assertions, for tests that need no key and no network.
//!
//! ```
//! use llm_json_core::read::Code;
//! use llm_json_core::testing::{ScriptedModel, assert_accepts, assert_rejects};
//! use llm_json_core::Extractor;
//!
//! assert_eq!(assert_accepts::<Vec<u8>>("[4, '30']"), [4, 30]);
//! assert_rejects::<Vec<u8>>("[4, 300]", "[1]", Code::OutOfRange);
//!
//! let model = ScriptedModel::new(["[4, 300]", "[4, 30]"]);
//! Extractor::<Vec<u8>>::new().run("List the ages.", |request| model.reply(request))?;
//! model.assert_calls(2);
//! model.assert_prompt_contains(2, "expected at most 255");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The assertions take no source, so test a sourced field with a run. A [`ManualClock`] makes backoff and deadlines
//! take no real time. [`ScriptedModel::replaying`] turns a run from a production log into a test.

mod assertions;
mod scripted;

pub use crate::run::pace::ManualClock;
pub use assertions::{assert_accepts, assert_rejects, assert_repairs};
pub use scripted::ScriptedModel;
