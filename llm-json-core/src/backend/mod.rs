//! A ready client for OpenAI, Anthropic, Gemini, Ollama and any OpenAI-compatible server, as a
//! thin adapter on the `genai` crate. It needs a Tokio runtime.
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

mod call;
mod ending;
mod failure;
mod provider;

use crate::extract::{ModelError, Request};
use crate::reply::{Constraint, Reply};
use futures_util::{Stream, TryFutureExt};
use provider::Provider;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

/// A provider and a model. Clones share their connections, and what they have learnt of the server.
///
/// It asks for native structured output. If the server refuses that parameter, it steps down to
/// JSON mode and then to the prompt alone, says so in [`Reply::constraint`], and remembers it for
/// that model.
#[derive(Clone)]
#[must_use]
pub struct Backend {
    provider: Provider,
    model: String,
    url: String,
    key: Option<String>,
    constraint: Constraint,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    client: OnceLock<Result<genai::Client, String>>,
    /// The constraint that worked, for each model that refused the first choice.
    stepped_down: Mutex<HashMap<String, Constraint>>,
}

impl Backend {
    fn new(provider: Provider, model: String) -> Self {
        let (url, constraint) = (provider.url().to_owned(), Constraint::Schema(provider.dialect()));
        Self { provider, model, url, key: None, constraint, shared: Arc::default() }
    }

    /// OpenAI, with the key in `OPENAI_API_KEY`.
    pub fn openai(model: impl Into<String>) -> Self {
        Self::new(Provider::OpenAi, model.into())
    }

    /// Anthropic, with the key in `ANTHROPIC_API_KEY`.
    pub fn anthropic(model: impl Into<String>) -> Self {
        Self::new(Provider::Anthropic, model.into())
    }

    /// Gemini, with the key in `GEMINI_API_KEY`.
    pub fn gemini(model: impl Into<String>) -> Self {
        Self::new(Provider::Gemini, model.into())
    }

    /// Ollama on this machine, through its OpenAI-compatible endpoint.
    pub fn ollama(model: impl Into<String>) -> Self {
        Self::new(Provider::Compatible, model.into())
    }

    /// Any OpenAI-compatible server, such as llama.cpp or vLLM. No key is read from the environment.
    pub fn compatible(url: impl AsRef<str>, model: impl Into<String>) -> Self {
        Self::new(Provider::Compatible, model.into()).url(url)
    }

    /// Sets the API's base URL, such as `http://127.0.0.1:8080/v1`. A URL with no path gets the
    /// provider's usual one.
    pub fn url(self, url: impl AsRef<str>) -> Self {
        Self { url: self.provider.base_url(url.as_ref()), shared: Arc::default(), ..self }
    }

    /// Sets the key, in place of the environment's.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets the first thing to ask for: another dialect, JSON mode, or nothing beyond the prompt.
    pub fn constraint(self, constraint: Constraint) -> Self {
        Self { constraint, shared: Arc::default(), ..self }
    }

    /// Makes one call, for [`Extractor::run_async`](crate::Extractor::run_async). A model named by
    /// the request's [`Rung`](crate::Rung) replaces this backend's.
    ///
    /// # Errors
    ///
    /// Rate limits, server faults and lost connections are transient; the rest are permanent. A
    /// schema that the dialect cannot express is refused before anything is sent.
    pub fn call(
        &self,
        request: Request,
    ) -> impl Future<Output = Result<Reply, ModelError>> + Send + use<> {
        call::Call::new(self.clone(), request).whole()
    }

    /// Makes one streamed call, for
    /// [`Extractor::run_stream_async`](crate::Extractor::run_stream_async). A stream that ends with
    /// no finish reason ends in a transient error.
    pub fn stream(
        &self,
        request: Request,
    ) -> impl Stream<Item = Result<Reply, ModelError>> + Send + use<> {
        call::Call::new(self.clone(), request).streamed().try_flatten_stream()
    }
}

/// The URL is left out with the key, since it may hold one.
impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backend")
            .field("provider", &self.provider)
            .field("model", &self.model)
            .field("constraint", &self.constraint)
            .finish_non_exhaustive()
    }
}
