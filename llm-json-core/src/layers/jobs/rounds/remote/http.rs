//! Requests to a provider's batch API, with the backend's key and headers.

use crate::layers::jobs::job::JobError;
use crate::model::record::ModelError;
use crate::provider::backend::{Backend, in_transit};
use bytes::Bytes;
use http_body::{Frame, SizeHint};
use reqwest::{Body, Method, RequestBuilder, Response, Url};
use serde_json::Value;
use std::io::{self, Read};
use std::pin::Pin;
use std::task::{Context, Poll};

pub(super) struct Http<'a> {
    backend: &'a Backend,
    base: Url,
}

pub(super) struct Failure {
    pub(super) error: ModelError,
    pub(super) status: Option<u16>,
    /// Whether the provider surely did not act on the request.
    pub(super) had_no_effect: bool,
}

impl Failure {
    /// A response that is not what the API describes.
    pub(super) fn unexpected(what: &str) -> Self {
        let error = ModelError::permanent(format!("the provider's response is odd: {what}"));
        Self { error, status: None, had_no_effect: false }
    }

    /// A response whose body broke off.
    pub(super) fn lost(error: reqwest::Error) -> Self {
        Self { error: in_transit(error), status: None, had_no_effect: false }
    }

    pub(super) fn about(self, name: &str, id: &str) -> Self {
        let message = format!("the batch {name} ({id}): {}", self.error);
        Self { error: error(self.error.is_transient(), message), ..self }
    }
}

fn error(is_transient: bool, message: String) -> ModelError {
    if is_transient { ModelError::transient(message) } else { ModelError::permanent(message) }
}

/// A request that could not be made.
impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        Self { error, status: None, had_no_effect: true }
    }
}

impl From<Failure> for JobError {
    fn from(failure: Failure) -> Self {
        Self::Provider(failure.error)
    }
}

impl<'a> Http<'a> {
    pub(super) fn new(backend: &'a Backend) -> Result<Self, Failure> {
        Ok(Self { backend, base: backend.api().resource("")? })
    }

    pub(super) fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path.split('/'));
        }
        url
    }

    /// A URL that a response gave. The key goes to no other server.
    pub(super) fn own_url(&self, url: &str) -> Result<Url, Failure> {
        let own = Url::parse(url).ok().filter(|url| url.origin() == self.base.origin());
        own.ok_or_else(|| Failure::unexpected("it points to another server, or to none"))
    }

    pub(super) fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, Failure> {
        Ok(self.backend.http(method, url)?)
    }

    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        self.backend.send(request).await.map_err(|(status, error)| {
            // With no status, a permanent error is one of the request's own, such as a missing key.
            let had_no_effect = status
                .map_or(!error.is_transient(), |status| matches!(status, 400..=407 | 410..=499));
            Failure { error, status, had_no_effect }
        })
    }

    pub(super) async fn json(&self, request: RequestBuilder) -> Result<Value, Failure> {
        let bytes = self.send(request).await?.bytes().await.map_err(Failure::lost)?;
        let object = serde_json::from_slice(&bytes).ok().filter(Value::is_object);
        object.ok_or_else(|| Failure::unexpected("it is not a JSON object"))
    }

    /// The error of a batch that failed as a whole. A full queue is the one that passes.
    pub(super) fn reported(&self, cause: &Value) -> Failure {
        let is_queue_full = cause["code"] == "token_limit_exceeded" || cause["code"] == 8;
        let said = cause["message"].as_str().map_or_else(|| cause.to_string(), str::to_owned);
        error(is_queue_full, format!("it failed: {}", self.backend.hide(&said))).into()
    }
}

/// A body of `length` bytes that is read as it is sent, so that a batch is never held in memory.
pub(super) fn streamed(reader: impl Read + Send + Sync + Unpin + 'static, length: u64) -> Body {
    Body::wrap(Streamed(reader.take(length)))
}

struct Streamed<R>(io::Take<R>);

impl<R: Read + Unpin> http_body::Body for Streamed<R> {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let mut chunk = Vec::with_capacity(1 << 16);
        Poll::Ready(match self.0.by_ref().take(1 << 16).read_to_end(&mut chunk) {
            Ok(0) => None,
            read => Some(read.map(|_| Frame::data(chunk.into()))),
        })
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.0.limit())
    }
}
