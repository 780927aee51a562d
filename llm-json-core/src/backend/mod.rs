//! A ready client for OpenAI, Anthropic, Gemini, Ollama and any OpenAI-compatible server. It needs
//! a Tokio runtime.
//!
//! ```no_run
//! use llm_json_core::Extractor;
//! use llm_json_core::backend::Backend;
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let backend = Backend::compatible("http://127.0.0.1:8080/v1", "smollm2");
//! let done = Extractor::<Vec<u8>>::new()
//!     .run_async("List the ages: Ann is 4, Bo is 30.", |request| backend.call(request))
//!     .await?;
//! # Ok(()) }
//! ```

mod answer;
mod call;
mod failure;
mod frames;
mod provider;
mod steps;
mod truncation;
mod wire;

use crate::conversation::Request;
use crate::extract::ModelError;
use crate::reply::{Constraint, Reply};
use futures_util::{Stream, TryFutureExt};
use provider::Provider;
use serde_json::Value;
use std::fmt;
use std::sync::{Arc, OnceLock};
use wire::Wire;

/// A provider and a model. Clones share their connections, and what they have learnt of the server.
///
/// It asks for native structured output. If the server refuses that, it steps down to JSON mode and
/// then to the prompt alone, says so in [`Reply::constraint`], and remembers it for that model and
/// schema. Stepping down adds at most three refused requests to a call.
#[derive(Clone)]
#[must_use]
pub struct Backend {
    provider: &'static Provider,
    wire: &'static dyn Wire,
    model: String,
    url: String,
    key: Option<String>,
    constraint: Constraint,
    headers: Vec<(String, String)>,
    body_fields: Value,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    client: OnceLock<Result<reqwest::Client, String>>,
    stepped_down: steps::Memory,
}

impl Backend {
    fn new(provider: &'static Provider, model: String) -> Self {
        Self {
            provider,
            wire: provider.wire,
            model,
            url: provider.url.to_owned(),
            key: None,
            constraint: Constraint::Schema(provider.dialect),
            headers: Vec::new(),
            body_fields: serde_json::json!({}),
            shared: Arc::default(),
        }
    }

    /// OpenAI, with the key in `OPENAI_API_KEY`.
    pub fn openai(model: impl Into<String>) -> Self {
        Self::new(&provider::OPENAI, model.into())
    }

    /// Anthropic, with the key in `ANTHROPIC_API_KEY`.
    pub fn anthropic(model: impl Into<String>) -> Self {
        Self::new(&provider::ANTHROPIC, model.into())
    }

    /// Gemini, with the key in `GEMINI_API_KEY`.
    pub fn gemini(model: impl Into<String>) -> Self {
        Self::new(&provider::GEMINI, model.into())
    }

    /// Ollama on this machine, through its OpenAI-compatible endpoint.
    pub fn ollama(model: impl Into<String>) -> Self {
        Self::new(&provider::OLLAMA, model.into())
    }

    /// Any OpenAI-compatible server, such as llama.cpp or vLLM. No key is read from the environment.
    pub fn compatible(url: impl AsRef<str>, model: impl Into<String>) -> Self {
        Self::new(&provider::COMPATIBLE, model.into()).url(url)
    }

    /// Speaks OpenAI's Responses API, which is the only way to some of its models.
    ///
    /// ```
    /// let backend = llm_json_core::backend::Backend::openai("gpt-5-pro").responses_api();
    /// ```
    pub fn responses_api(self) -> Self {
        Self { wire: &wire::Responses, shared: Arc::default(), ..self }
    }

    /// Sets the API's base URL, such as `http://127.0.0.1:8080/v1`. A URL with no path gets the
    /// provider's usual one.
    pub fn url(self, url: impl AsRef<str>) -> Self {
        Self { url: url.as_ref().trim().to_owned(), shared: Arc::default(), ..self }
    }

    /// Sets the key, in place of the environment's.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets the first thing to ask for: another dialect, a forced tool call, JSON mode, or nothing
    /// beyond the prompt.
    pub fn constraint(self, constraint: Constraint) -> Self {
        Self { constraint, shared: Arc::default(), ..self }
    }

    /// Sets a header on every request. Its value is kept out of errors, as a key is.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets a field of every request's body. An object is merged into the one that is there, and a
    /// null removes a field.
    ///
    /// ```
    /// use llm_json_core::backend::Backend;
    /// use serde_json::json;
    ///
    /// let openai = Backend::openai("gpt-5").body_field("reasoning_effort", "low");
    /// let gemini = Backend::gemini("gemini-3-flash").body_field("generationConfig", json!({"seed": 7}));
    /// ```
    pub fn body_field(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.body_fields[name.into()] = value.into();
        self
    }

    /// Makes one call, for [`Extractor::run_async`](crate::Extractor::run_async). A model named by
    /// the request's [`Rung`](crate::Rung) replaces this backend's.
    ///
    /// # Errors
    ///
    /// Rate limits, server faults, lost connections and unknown endings are transient. A prompt that
    /// is too long for the model, or its spent quota, is [unsuitable](ModelError::unsuitable). The
    /// rest are permanent. A schema or an attachment that the provider cannot take is refused
    /// before anything is sent.
    pub fn call(
        &self,
        request: Request,
    ) -> impl Future<Output = Result<Reply, ModelError>> + Send + use<> {
        call::HttpCall::new(self.clone(), request).whole()
    }

    /// Makes one streamed call, for
    /// [`Extractor::run_stream_async`](crate::Extractor::run_stream_async). Tool calls come whole,
    /// with the last chunk. A stream that ends with no finish reason ends in a transient error.
    pub fn stream(
        &self,
        request: Request,
    ) -> impl Stream<Item = Result<Reply, ModelError>> + Send + use<> {
        call::HttpCall::new(self.clone(), request).streamed().try_flatten_stream()
    }
}

/// The URL and the headers are left out with the key, since they may hold one.
impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backend")
            .field("provider", &self.provider.name)
            .field("model", &self.model)
            .field("constraint", &self.constraint)
            .finish_non_exhaustive()
    }
}
