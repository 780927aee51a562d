//! One call, plain or streamed. A plain one is a stream of one frame.

use super::Backend;
use super::answer::Answer;
use super::failure::{Complaint, Failure, Secrets, in_transit};
use super::frames::Frames;
use super::truncation;
use super::wire::{Ask, merge};
use crate::conversation::Request;
use crate::extract::ModelError;
use crate::reply::{Constraint, Reply};
use futures_util::{Stream, StreamExt, stream};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Url};
use serde_json::Value;
use std::sync::Arc;
use std::time::{Duration, Instant};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest that a server may stay silent.
const READ_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) struct HttpCall {
    backend: Backend,
    request: Request,
    secrets: Secrets,
    started: Instant,
}

impl HttpCall {
    pub(super) fn new(mut backend: Backend, request: Request) -> Self {
        let key = backend.key.or_else(|| std::env::var(backend.provider.key_variable?).ok());
        backend.key = key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        backend.model = request.model().map_or(backend.model, str::to_owned);
        Self { secrets: Secrets::of(&backend), backend, request, started: Instant::now() }
    }

    pub(super) async fn whole(self) -> Result<Reply, ModelError> {
        let (mut reply, mut rest) = Arc::new(self).stepping_down(false).await?;
        while let Some(chunk) = rest.next().await.map_err(|failure| failure.error)? {
            let text = reply.absorb(chunk);
            reply.text.push_str(&text);
        }
        Ok(reply)
    }

    pub(super) async fn streamed(
        self,
    ) -> Result<impl Stream<Item = Result<Reply, ModelError>>, ModelError> {
        let (first, rest) = Arc::new(self).stepping_down(true).await?;
        let rest = stream::try_unfold(rest, |mut rest| async {
            let chunk = rest.next().await.map_err(|failure| failure.error)?;
            Ok(chunk.map(|chunk| (chunk, rest)))
        });
        Ok(stream::iter([Ok(first)]).chain(rest))
    }

    /// A weaker constraint is remembered only once it has worked, in case the fault lay elsewhere.
    async fn stepping_down(self: Arc<Self>, streamed: bool) -> Result<(Reply, Chunks), ModelError> {
        let (backend, schema) = (&self.backend, self.request.schema());
        let (model, memory) = (backend.model.as_str(), &backend.shared.stepped_down);
        tracing::Span::current().record("gen_ai.provider.name", backend.provider.name);
        let first = match self.request.tools() {
            Some(_) => Constraint::PromptOnly,
            None => (memory.recall(model, schema))
                .unwrap_or_else(|| backend.usable(backend.constraint, schema)),
        };
        let mut constraint = first;
        loop {
            let failure = match Arc::clone(&self).open(constraint, streamed).await {
                Ok(opened) => {
                    if constraint != first {
                        memory.remember(model, schema, constraint);
                    }
                    return Ok(opened);
                }
                Err(failure) => failure,
            };
            let below = |refusal| backend.below(constraint, refusal, schema);
            let next = failure.refusal.and_then(below).ok_or(failure.error)?;
            tracing::warn!(target: "llm_json_core", model, refused = ?constraint, ?next, "stepping down");
            constraint = next;
        }
    }

    /// Reads as far as the first chunk, since some servers refuse a request only there.
    async fn open(
        self: Arc<Self>,
        constraint: Constraint,
        streamed: bool,
    ) -> Result<(Reply, Chunks), Failure> {
        let sent = self.prepare(constraint, streamed).map_err(ModelError::permanent)?.send();
        let response = sent.await.map_err(in_transit)?;
        let rejected = (!response.status().is_success())
            .then(|| (response.status(), response.headers().clone()));
        let frames = Some(Frames::new(response, streamed));
        let mut chunks =
            Chunks { call: self, frames, rejected, answer: Answer::new(constraint), constraint };
        Ok((chunks.next().await?.unwrap_or_default(), chunks))
    }

    fn prepare(&self, constraint: Constraint, streamed: bool) -> Result<RequestBuilder, String> {
        let Backend { provider, wire, model, url, key, headers, body_fields, shared, .. } =
            &self.backend;
        let ask = Ask::new(model, &self.request, constraint, streamed)?;
        let mut body = wire.body(&ask)?;
        merge(&mut body, body_fields);

        let mut url = Url::parse(url).map_err(|error| format!("the URL is not valid: {error}"))?;
        wire.locate(&mut url, &ask);

        if let (None, Some(name)) = (key, provider.key_variable) {
            return Err(format!("no key: set {name}"));
        }
        let usual = wire.headers(key.as_deref());
        let usual = usual.iter().map(|(name, value)| (*name, value));
        let mut all = HeaderMap::new();
        for (name, value) in usual.chain(headers.iter().map(|(name, value)| (&name[..], value))) {
            let parsed = (HeaderName::try_from(name), HeaderValue::try_from(value.trim()));
            let (Ok(name), Ok(mut value)) = parsed else {
                return Err(format!(
                    "the header {name:?} has a character that HTTP does not allow"
                ));
            };
            value.set_sensitive(true);
            all.insert(name, value);
        }

        let client = shared.client.get_or_init(connect).as_ref()?;
        let builder = client.post(url).headers(all).json(&body);
        Ok(match self.request.time_left() {
            Some(left) => builder.timeout(left.saturating_sub(self.started.elapsed())),
            None => builder,
        })
    }
}

fn connect() -> Result<Client, String> {
    // A key in a header such as `x-api-key` must not follow a redirect to another server.
    let redirects = Policy::custom(|attempt| match attempt.previous() {
        [first, rest @ ..] if first.origin() == attempt.url().origin() && rest.len() < 5 => {
            attempt.follow()
        }
        _ => attempt.stop(),
    });
    let builder = Client::builder().connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT);
    builder.redirect(redirects).build().map_err(|error| error.to_string())
}

struct Chunks {
    call: Arc<HttpCall>,
    /// `None` once the reply has ended.
    frames: Option<Frames>,
    /// The head of a response whose status is an error.
    rejected: Option<(reqwest::StatusCode, HeaderMap)>,
    answer: Answer,
    constraint: Constraint,
}

impl Chunks {
    async fn next(&mut self) -> Result<Option<Reply>, Failure> {
        match self.read().await {
            Ok(chunk) => Ok(chunk.map(|chunk| chunk.with_constraint(self.constraint))),
            Err(Failure { error, refusal }) => {
                let billed = self.answer.billed(&self.call.request.question.transcript.text);
                Err(Failure {
                    error: billed.into_iter().fold(error, ModelError::with_usage),
                    refusal,
                })
            }
        }
    }

    async fn read(&mut self) -> Result<Option<Reply>, Failure> {
        let Some(frames) = &mut self.frames else { return Ok(None) };
        let (answer, is_stream) = (&mut self.answer, frames.is_stream);
        loop {
            let text = frames.next().await?.unwrap_or_default();
            let json: Value = text.parse().unwrap_or_default();
            let is_last = !is_stream || matches!(text.trim(), "" | "[DONE]");
            self.call.backend.wire.absorb(&text, &json, answer);
            if let Some(complaint) = Complaint::find(&text, &json, self.rejected.as_ref()) {
                match complaint.failed_generation().filter(|_| !answer.has_content()) {
                    Some(generated) => answer.write(generated),
                    None if complaint.is_content_filter() => answer.is_blocked = true,
                    None => return Err(complaint.into_failure(&self.call.secrets)),
                }
                break;
            }
            if is_last {
                match (answer.has_ended(), is_stream) {
                    (false, true) => {
                        return Err(ModelError::transient(
                            "the stream ended with no finish reason",
                        )
                        .into());
                    }
                    (false, false) if !answer.has_content() => {
                        let said = format!("the server's response has no reply: {text}");
                        return Err(ModelError::transient(self.call.secrets.hide(&said)).into());
                    }
                    _ => break,
                }
            }
            // To skip a frame that cannot be read would drop part of the text.
            if json.is_null() && text.trim_start().starts_with('{') {
                return Err(ModelError::transient("the stream has a broken event").into());
            }
            match answer.take_text() {
                text if text.is_empty() => {}
                text => return Ok(Some(Reply::new(text))),
            }
        }
        self.frames = None;
        let cuts_prompts = self.call.backend.provider.cuts_prompts || answer.cuts_prompts;
        let suspect = |usage| truncation::suspect(&self.call.request, usage, cuts_prompts);
        match answer.counted().and_then(suspect) {
            Some(reason) => Err(ModelError::unsuitable(reason).into()),
            None => Ok(Some(answer.conclude()?)),
        }
    }
}
