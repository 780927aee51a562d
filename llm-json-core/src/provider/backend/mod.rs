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

mod call;
mod credentials;
mod http;
mod memory;

pub use credentials::Unsigned;
pub(crate) use http::{MAX_SILENCE, in_transit};

use crate::base::reply::{Constraint, Reply};
use crate::model::ModelError;
use crate::model::conversation::{Request, Rung};
use crate::provider::wire::Api;
use credentials::Credentials;
use futures_util::{FutureExt, Stream, TryFutureExt};
use serde_json::Value;
use std::error::Error;
use std::fmt;
use std::sync::{Arc, OnceLock};

/// A provider and a model. Clones share their connections, and what they have learnt of the server.
///
/// It asks for native structured output. If the server refuses that, it steps down to JSON mode and
/// then to the prompt alone, says so in [`Reply::constraint`], and remembers it for that model and
/// schema. It does likewise without strict tools, a forced choice, a temperature or token
/// probabilities.
#[derive(Clone)]
#[must_use]
pub struct Backend {
    api: Api,
    credentials: Credentials,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    client: OnceLock<Result<reqwest::Client, ModelError>>,
    untimed_client: OnceLock<Result<reqwest::Client, ModelError>>,
    plans: memory::Memory,
}

impl Backend {
    fn new(api: Api) -> Self {
        Self { api, credentials: Credentials::default(), shared: Arc::default() }
    }

    /// What was learnt of the server may not hold after a change.
    fn changed(self, change: impl FnOnce(Api) -> Api) -> Self {
        Self { api: change(self.api), shared: Arc::default(), ..self }
    }

    pub(crate) fn api(&self) -> &Api {
        &self.api
    }

    /// OpenAI, with the key in `OPENAI_API_KEY`. Tools go to its Responses API, and so does anything
    /// else that its chat API will not take.
    pub fn openai(model: impl Into<String>) -> Self {
        Self::new(Api::openai(model))
    }

    /// Anthropic, with the key in `ANTHROPIC_API_KEY`.
    pub fn anthropic(model: impl Into<String>) -> Self {
        Self::new(Api::anthropic(model))
    }

    /// Gemini, with the key in `GEMINI_API_KEY` or else `GOOGLE_API_KEY`.
    pub fn gemini(model: impl Into<String>) -> Self {
        Self::new(Api::gemini(model))
    }

    /// Ollama on this machine, through its OpenAI-compatible endpoint.
    pub fn ollama(model: impl Into<String>) -> Self {
        Self::new(Api::ollama(model))
    }

    /// Any OpenAI-compatible server, such as llama.cpp or vLLM. No key is read from the environment.
    pub fn compatible(url: impl AsRef<str>, model: impl Into<String>) -> Self {
        Self::new(Api::compatible(url, model))
    }

    /// Speaks OpenAI's Responses API, whatever the request.
    ///
    /// ```
    /// let backend = llm_json_core::backend::Backend::openai("gpt-5").responses_api();
    /// ```
    pub fn responses_api(self) -> Self {
        self.changed(Api::responses_api)
    }

    /// Speaks OpenAI's chat API, whatever the request.
    pub fn chat_api(self) -> Self {
        self.changed(Api::chat_api)
    }

    /// Sets the API's base URL, such as `http://127.0.0.1:8080/v1`. A URL with no path gets the
    /// provider's usual one.
    pub fn url(self, url: impl AsRef<str>) -> Self {
        self.changed(|api| api.url(url))
    }

    /// Sets the first thing to ask for: another dialect, a forced tool call, JSON mode, or nothing
    /// beyond the prompt.
    pub fn constraint(self, constraint: Constraint) -> Self {
        self.changed(|api| api.constraint(constraint))
    }

    /// Sets whether a task is marked for the provider's cache. See [`Api::cache_tasks`].
    pub fn cache_tasks(self, caches_tasks: bool) -> Self {
        self.changed(|api| api.cache_tasks(caches_tasks))
    }

    /// Sets the key, in place of the environment's.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.credentials.key = Some(key.into());
        self
    }

    /// Sets a header on every request. Its value is kept out of errors, as a key is. One that
    /// carries a credential, such as `authorization` or `api-key`, replaces the environment's key.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.credentials.headers.push((name.into(), value.into()));
        self
    }

    /// Asks `token` for a bearer token before each request, in place of the environment's key. Keep
    /// a token until it expires, as the clouds' own libraries do.
    ///
    /// An error ends the run, unless it is a [transient](ModelError::transient) one.
    ///
    /// ```
    /// # async fn entra_token() -> std::io::Result<String> { Ok(String::new()) }
    /// let azure = llm_json_core::backend::Backend::openai("my-deployment")
    ///     .url("https://my-resource.openai.azure.com/openai/v1")
    ///     .bearer(entra_token);
    /// ```
    pub fn bearer<F, T, E>(self, token: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<T, E>> + Send + 'static,
        T: Into<String>,
        E: Into<Box<dyn Error + Send + Sync>>,
    {
        let header = |token: T| {
            vec![("authorization".to_owned(), format!("Bearer {}", token.into().trim()))]
        };
        self.sign(move |_| token().map_ok(header))
    }

    /// As [`bearer`](Self::bearer), for any headers that `sign` makes from the request, such as
    /// those of AWS's Signature Version 4. Their values are kept out of errors.
    ///
    /// ```
    /// # fn signature(_: &[u8]) -> String { String::new() }
    /// let backend = llm_json_core::backend::Backend::anthropic("claude-sonnet-5").sign(|request| async move {
    ///     Ok::<_, std::io::Error>(vec![("x-signature".to_owned(), signature(&request.body))])
    /// });
    /// ```
    pub fn sign<F, E>(mut self, sign: impl Fn(Unsigned) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Vec<(String, String)>, E>> + Send + 'static,
        E: Into<Box<dyn Error + Send + Sync>>,
    {
        let signer = move |request| sign(request).map_err(|error| error.into()).boxed();
        self.credentials.signer = Some(Arc::new(signer));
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
    pub fn body_field(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        Self { api: self.api.body_field(name, value), ..self }
    }

    /// Its model, for [`Extractor::model`](crate::Extractor::model). Caches and logs then keep its
    /// replies apart from those of another model, address or set of [fields](Self::body_field). Keys
    /// and headers make no difference.
    ///
    /// ```
    /// use llm_json_core::{Extractor, backend::Backend};
    ///
    /// let backend = Backend::openai("gpt-5").body_field("reasoning_effort", "low");
    /// let extractor = Extractor::<bool>::new().model(backend.rung().max_tokens(2000));
    /// assert_ne!(backend.rung(), Backend::openai("gpt-5").rung());
    /// ```
    pub fn rung(&self) -> Rung {
        self.api.rung()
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
        call::HttpCall::new(self.clone(), request, false).whole()
    }

    /// Makes one streamed call, for
    /// [`Extractor::run_stream_async`](crate::Extractor::run_stream_async). Tool calls come in
    /// [fragments](Reply::call_fragments), and then whole with the last chunk. A stream that breaks
    /// off ends in a transient error.
    pub fn stream(
        &self,
        request: Request,
    ) -> impl Stream<Item = Result<Reply, ModelError>> + Send + use<> {
        call::HttpCall::new(self.clone(), request, true).chunks().try_flatten_stream()
    }
}

/// The headers are left out with the key, since they may hold one.
impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backend").field("api", &self.api).finish_non_exhaustive()
    }
}
