//! Writes each API's requests and reads its responses, with no HTTP, for your own client, a queue
//! or a batch. The feature turns on `serde_json/preserve_order`, as `client` does, so that a
//! schema's fields keep their order.
//!
//! What a provider's schemas cannot express is re-encoded, and converted back on reading:
//!
//! | in your type | is sent as | to |
//! | --- | --- | --- |
//! | a list, enum or scalar at the root | `{"value": …}` | OpenAI, Anthropic |
//! | a map | a list of `{"key": …, "value": …}` | OpenAI, Anthropic |
//! | a free-form value | JSON in a string | OpenAI, Anthropic |
//! | a tuple | an object with the keys `"0"`, `"1"`, … | OpenAI, Anthropic, llama.cpp |
//! | an optional or defaulted field | a nullable one, where null means absent | OpenAI; Anthropic past 24 optional fields |
//! | a recursive list or option | an optional field, where absent means empty | Gemini |
//!
//! ```
//! use llm_json_core::wire::Api;
//! use llm_json_core::{Extractor, Request};
//!
//! # fn post(_: &str, _: &serde_json::Value) -> (u16, &'static str) {
//! #     (200, r#"{"content": [{"type": "text", "text": "{\"value\": [4, 30]}"}], "stop_reason": "end_turn"}"#)
//! # }
//! let api = Api::anthropic("claude-sonnet-5");
//! let done = Extractor::<Vec<u8>>::new().run("List the ages: Ann is 4, Bo is 30.", |request: &Request| {
//!     let (status, response) = post(&api.endpoint(request)?, &api.body(request)?);
//!     api.reply(request, status, response)
//! })?;
//! assert_eq!(done.value, [4, 30]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// What only a client needs, such as a server's objection to a request, is read here all the same.
#![cfg_attr(not(feature = "client"), allow(dead_code, unused_imports))]

mod answer;
mod api;
mod ask;
mod definitions;
mod ending;
mod failure;
mod forms;
mod frames;
mod json;
mod provider;
mod reader;
mod reading;
mod secrets;
mod state;
mod steps;
mod thinking;
mod truncation;

pub use api::Api;
pub(crate) use ask::Plan;
pub(crate) use failure::{Failure, Head, Objection, in_transit, objection};
pub(crate) use json::text;
pub(crate) use provider::Form;
pub(crate) use reader::{Next, Reader, billed};
pub(crate) use secrets::Secrets;
