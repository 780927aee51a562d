//! Requests to a provider's batch API, with the backend's key and headers.

use crate::layers::jobs::job::JobError;
use crate::model::record::ModelError;
use crate::provider::backend::{Backend, MAX_SILENCE, in_transit};
use crate::run::pace::{Clock, unless};
use bytes::Bytes;
use futures_timer::Delay;
use http_body::{Frame, SizeHint};
use reqwest::{Body, Client, Method, RequestBuilder, Response, Url};
use serde_json::Value;
use std::io::{self, Read};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

/// How often an exchange is looked at for progress.
const WATCH_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Http<'a> {
    backend: &'a Backend,
    client: Client,
    base: Url,
    pub(super) clock: Clock,
    /// The bytes of all streamed bodies so far.
    uploaded: Arc<AtomicU64>,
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
        Self::unsure(ModelError::permanent(format!("unexpected response: {what}")))
    }

    /// A failure after which the provider may or may not have acted on the request.
    fn unsure(error: ModelError) -> Self {
        Self { error, status: None, had_no_effect: false }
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
    pub(super) fn new(backend: &'a Backend, clock: Clock) -> Result<Self, Failure> {
        let base = backend.api().resource("")?;
        Ok(Self {
            backend,
            client: backend.untimed_client()?,
            base,
            clock,
            uploaded: Arc::default(),
        })
    }

    pub(super) fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path.split('/'));
        }
        url
    }

    /// Whether a URL that a response gave may have the key.
    pub(super) fn is_own(&self, url: &Url) -> bool {
        url.origin() == self.base.origin()
    }

    pub(super) fn request(&self, method: Method, url: Url) -> RequestBuilder {
        self.client.request(method, url)
    }

    /// A body of `length` bytes that is read as it is sent, so that a batch is never held in memory.
    pub(super) fn streamed(
        &self,
        reader: impl Read + Send + Sync + Unpin + 'static,
        length: u64,
    ) -> Body {
        Body::wrap(Streamed { reader: reader.take(length), uploaded: Arc::clone(&self.uploaded) })
    }

    /// What `work` gives, however long it takes, unless it stands still for too long.
    async fn watched<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let silence = async {
            let mut uploaded = self.uploaded.load(Relaxed);
            let mut since = self.clock.now();
            while self.clock.now().saturating_sub(since) < MAX_SILENCE {
                Delay::new(WATCH_EVERY).await;
                if self.uploaded.load(Relaxed) > uploaded {
                    uploaded = self.uploaded.load(Relaxed);
                    since = self.clock.now();
                }
            }
        };
        let stalled = || ModelError::transient("the connection to the provider has stood still");
        unless(silence, work).await.ok_or_else(stalled).map_err(Failure::unsure)
    }

    pub(super) async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        self.watched(self.backend.send(request)).await?.map_err(|(status, error)| {
            // With no status, a permanent error is one of the request's own, such as a missing key.
            let had_no_effect = status
                .map_or(!error.is_transient(), |status| matches!(status, 400..=407 | 410..=499));
            Failure { error, status, had_no_effect }
        })
    }

    pub(super) async fn chunk(&self, response: &mut Response) -> Result<Option<Bytes>, Failure> {
        self.watched(response.chunk()).await?.map_err(in_transit).map_err(Failure::unsure)
    }

    pub(super) async fn json(&self, request: RequestBuilder) -> Result<Value, Failure> {
        self.object(self.send(request).await?).await
    }

    pub(super) async fn object(&self, response: Response) -> Result<Value, Failure> {
        let bytes =
            self.watched(response.bytes()).await?.map_err(in_transit).map_err(Failure::unsure)?;
        let object = serde_json::from_slice(&bytes).ok().filter(Value::is_object);
        object.ok_or_else(|| Failure::unexpected("it is not a JSON object"))
    }

    /// The error of a batch that failed as a whole. A full queue is the one that passes.
    pub(super) fn reported(&self, cause: &Value) -> Failure {
        let said = cause["message"].as_str().map_or_else(|| cause.to_string(), str::to_owned);
        error(is_full_queue(cause), format!("it failed: {}", self.backend.hide(&said))).into()
    }
}

/// Whether this is why a batch failed as a whole, in OpenAI's code or in gRPC's.
pub(super) fn is_full_queue(cause: &Value) -> bool {
    cause["code"] == "token_limit_exceeded" || cause["code"] == 8
}

struct Streamed<R> {
    reader: io::Take<R>,
    uploaded: Arc<AtomicU64>,
}

impl<R: Read + Unpin> http_body::Body for Streamed<R> {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let mut chunk = Vec::with_capacity(1 << 16);
        let read = self.reader.by_ref().take(1 << 16).read_to_end(&mut chunk);
        self.uploaded.fetch_add(chunk.len() as u64, Relaxed);
        Poll::Ready(match read {
            Ok(0) => None,
            read => Some(read.map(|_| Frame::data(chunk.into()))),
        })
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.reader.limit())
    }
}
