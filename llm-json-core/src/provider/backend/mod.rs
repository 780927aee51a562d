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
/// A call fails after 10 s with no connection, or 10 minutes of silence; `Rung::timeout` sets a
/// shorter limit. The system's proxy settings apply, except to a server on this machine.
///
/// # Stepping down
///
/// When a server refuses a request, the client logs a warning and sends a simpler one. It remembers
/// what worked for that model and schema or set of tools. Each step is taken once in a call, and
/// refused requests do not count in `max_calls`.
///
/// | the server refuses | the client goes on with |
/// | --- | --- |
/// | the schema | OpenAI's dialect, if a compatible server calls it invalid; then JSON mode; then the prompt alone. [`Reply::constraint`] says which. |
/// | strict tools, a forced call, or one call at a time | no such demand, though the reply is still checked |
/// | token probabilities, or the temperature | none |
/// | `max_tokens` | `max_completion_tokens`, or on Anthropic the lower default |
/// | one of OpenAI's two APIs | the other, unless you fixed one |
/// | a turn that lacks the provider's signature or reasoning | a placeholder |
/// | the provider state that was sent back | none, for this call |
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

    /// OpenAI, with the key in `OPENAI_API_KEY`. See [`Api::openai`] for which API it speaks.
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

    /// Ollama on this machine. See [`Api::ollama`] for its limits.
    pub fn ollama(model: impl Into<String>) -> Self {
        Self::new(Api::ollama(model))
    }

    /// Any OpenAI-compatible server, such as llama.cpp or vLLM. No key is read from the environment.
    pub fn compatible(url: impl AsRef<str>, model: impl Into<String>) -> Self {
        Self::new(Api::compatible(url, model))
    }

    /// Uses OpenAI's Responses API for every request.
    pub fn responses_api(self) -> Self {
        self.changed(Api::responses_api)
    }

    /// Uses OpenAI's chat API for every request.
    pub fn chat_api(self) -> Self {
        self.changed(Api::chat_api)
    }

    /// Sets the API's base URL, such as `http://127.0.0.1:8080/v1`. See [`Api::url`].
    pub fn url(self, url: impl AsRef<str>) -> Self {
        self.changed(|api| api.url(url))
    }

    /// Sets what to ask for first. See [`Api::constraint`].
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

    /// Calls `token` before each request for a bearer token, which replaces the environment's key.
    /// Cache the token until it expires, as the clouds' libraries do. An error ends the run, unless
    /// it is [transient](ModelError::transient).
    ///
    /// ```
    /// use llm_json_core::backend::Backend;
    /// # async fn token() -> std::io::Result<String> { Ok(String::new()) }
    ///
    /// // Azure takes an Entra token, or `.header("api-key", …)`. The model is the deployment's name.
    /// let azure = Backend::openai("my-deployment").url("https://my-resource.openai.azure.com/openai/v1").bearer(token);
    ///
    /// let vertex = "https://aiplatform.googleapis.com/v1/projects/my-project/locations/global/publishers";
    /// let gemini = Backend::gemini("gemini-3-flash").url(format!("{vertex}/google")).bearer(token);
    /// let claude = Backend::anthropic("claude-sonnet-5").url(format!("{vertex}/anthropic")).bearer(token);
    ///
    /// // Bedrock takes an API key as the token. Its Converse and invoke APIs are not supported.
    /// let bedrock = "https://bedrock-mantle.us-east-1.api.aws";
    /// let claude = Backend::anthropic("anthropic.claude-sonnet-5").url(format!("{bedrock}/anthropic")).bearer(token);
    /// let gpt = Backend::openai("openai.gpt-5.5").url(format!("{bedrock}/openai/v1")).bearer(token);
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

    /// Sets a field of every request's body. See [`Api::body_field`].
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

    /// The model, for [`Extractor::model`](crate::Extractor::model). See [`Api::rung`]. Keys and
    /// headers make no difference to it.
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

    /// Makes one call, for [`Extractor::run_async`](crate::Extractor::run_async). A turn that
    /// Anthropic pauses is continued, eight times at most. A response in OpenAI's background mode
    /// is waited for only if it is streamed.
    ///
    /// # Errors
    ///
    /// Those of [`Api::body`], before anything is sent, and of [`Api::reply`]. A lost connection is
    /// transient. An error has the server's retry-after, and the tokens that were billed.
    pub fn call(
        &self,
        request: Request,
    ) -> impl Future<Output = Result<Reply, ModelError>> + Send + use<> {
        call::HttpCall::new(self.clone(), request, false).whole()
    }

    /// Makes one streamed call, for
    /// [`Extractor::run_stream_async`](crate::Extractor::run_stream_async). Tool calls come in
    /// [fragments](Reply::call_fragments), and then whole with the last chunk. A stream with no
    /// finish reason is a transient error, unless it ends in `[DONE]` and its calls are whole JSON.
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
