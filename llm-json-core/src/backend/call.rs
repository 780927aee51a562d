//! One call through genai, plain or streamed.

use super::Backend;
use super::ending::Ending;
use super::failure::{self, Failure};
use crate::extract::{ModelError, Request, Role};
use crate::reply::{Constraint, Reply};
use futures_timer::Delay;
use futures_util::future::{Either, select};
use futures_util::{Stream, StreamExt, stream};
use genai::chat::{ChatMessage, ChatOptions, ChatRequest, ChatStream, ChatStreamEvent};
use genai::resolver::{AuthData, Endpoint};
use genai::{Client, Error, ServiceTarget, WebConfig};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tracing::Dispatch;
use tracing::instrument::{WithDispatch, WithSubscriber};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest that a server may stay silent.
const READ_TIMEOUT: Duration = Duration::from_secs(600);

pub(super) struct Call {
    backend: Backend,
    request: Request,
    /// What no message may show.
    secrets: Vec<String>,
}

/// genai logs the bodies of errors, in which a server may echo a key or a prompt.
fn unlogged<F: Future>(future: F) -> WithDispatch<F> {
    future.with_subscriber(Dispatch::none())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Call {
    pub(super) fn new(mut backend: Backend, request: Request) -> Self {
        let key = backend.key.or_else(|| std::env::var(backend.provider.key_variable()?).ok());
        backend.key = key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        backend.model = request.model().map_or(backend.model, str::to_owned);
        let query = backend.url.split_once('?').map(|(_, query)| query.to_owned());
        let secrets = backend.key.clone().into_iter().chain(query).filter(|one| !one.is_empty());
        Self { secrets: secrets.collect(), backend, request }
    }

    pub(super) async fn whole(self) -> Result<Reply, ModelError> {
        let sent = pin!(self.stepping_down(|constraint| self.send(constraint)));
        let limit = self.request.time_left().filter(|&left| left < READ_TIMEOUT);
        let Some(limit) = limit else { return sent.await };
        match select(sent, Delay::new(limit)).await {
            Either::Left((result, _)) => result,
            Either::Right(_) => Err(ModelError::transient("no reply came before the deadline")),
        }
    }

    pub(super) async fn streamed(
        self,
    ) -> Result<impl Stream<Item = Result<Reply, ModelError>>, ModelError> {
        let (first, rest) = self.stepping_down(|constraint| self.open(constraint)).await?;
        let rest = stream::try_unfold(rest, |mut rest| async {
            let chunk = rest.next().await.map_err(|failure| failure.error)?;
            Ok(chunk.map(|chunk| (chunk, rest)))
        });
        Ok(stream::iter(first.map(Ok)).chain(rest))
    }

    /// A weaker constraint is remembered only once it has worked, in case the fault lay elsewhere.
    async fn stepping_down<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        attempt: impl Fn(Constraint) -> F,
    ) -> Result<T, ModelError> {
        let Backend { provider, model, shared, constraint: wanted, .. } = &self.backend;
        let mut constraint = lock(&shared.stepped_down).get(model).copied().unwrap_or(*wanted);
        loop {
            match (attempt(constraint).await, provider.below(constraint)) {
                (Ok(done), _) => {
                    if constraint != *wanted {
                        lock(&shared.stepped_down).insert(model.clone(), constraint);
                    }
                    return Ok(done);
                }
                (Err(Failure { refuses_constraint: true, .. }), Some(weaker)) => {
                    tracing::warn!(target: "llm_json_core", model, refused = ?constraint, next = ?weaker, "stepping down");
                    constraint = weaker;
                }
                (Err(failure), _) => return Err(failure.error),
            }
        }
    }

    fn prepare(
        &self,
        constraint: Constraint,
    ) -> Result<(&Client, ServiceTarget, ChatRequest, ChatOptions), ModelError> {
        let Backend { provider, model, url, key, shared, .. } = &self.backend;
        let options =
            provider.options(model, &self.request, constraint).map_err(ModelError::permanent)?;
        let key = match (key, provider.key_variable()) {
            (Some(key), _) => key,
            (None, Some(name)) => return Err(ModelError::permanent(format!("no key: set {name}"))),
            // genai insists on one, and a server that needs none ignores it.
            (None, None) => "none",
        };
        let client = shared.client.get_or_init(|| {
            let (connect_timeout, read_timeout) = (Some(CONNECT_TIMEOUT), Some(READ_TIMEOUT));
            let config = WebConfig { connect_timeout, read_timeout, ..WebConfig::default() };
            Client::builder().with_web_config(config).build().map_err(|error| error.to_string())
        });
        let client = client.as_ref().map_err(|cause| ModelError::permanent(cause.as_str()))?;
        let target = ServiceTarget {
            endpoint: Endpoint::from_owned(url.as_str()),
            auth: AuthData::from_single(key),
            model: provider.model(model),
        };
        let messages = self.request.messages().iter().map(|message| match message.role {
            Role::User => ChatMessage::user(message.content.as_str()),
            Role::Assistant => ChatMessage::assistant(message.content.as_str()),
        });
        Ok((client, target, ChatRequest::new(messages.collect()), options))
    }

    async fn send(&self, constraint: Constraint) -> Result<Reply, Failure> {
        let (client, target, chat, options) = self.prepare(constraint)?;
        let options = options.with_capture_raw_body(true);
        let mut ending = Ending::default();
        let reply = match unlogged(client.exec_chat(target, chat, Some(&options))).await {
            Ok(response) => {
                let (text, body) =
                    (response.texts().concat(), response.captured_raw_body.unwrap_or_default());
                ending.reason = response.stop_reason;
                ending.observe(&body);
                if text.is_empty() && !ending.is_stated() {
                    let error = Error::ChatResponse { model_iden: response.model_iden, body };
                    return Err(failure::classify(&error, &self.secrets));
                }
                ending.into_reply(text, Some(&response.usage))?
            }
            Err(error) => {
                if let Error::ChatResponseGeneration { response_body, .. } = &error {
                    ending.observe(response_body);
                }
                if !ending.is_blocked {
                    return Err(failure::classify(&error, &self.secrets));
                }
                ending.into_reply(String::new(), None)?
            }
        };
        Ok(reply.with_constraint(constraint))
    }

    /// Reads as far as the first chunk, since a refused request shows only then.
    async fn open(&self, constraint: Constraint) -> Result<(Option<Reply>, Chunks), Failure> {
        let (client, target, chat, options) = self.prepare(constraint)?;
        let ending = Arc::<Mutex<Ending>>::default();
        let observer = Arc::clone(&ending);
        let options = options.with_raw_frame_fn(move |_, frame| {
            lock(&observer).observe(&frame.data.parse().unwrap_or_default());
        });
        let opened = unlogged(client.exec_chat_stream(target, chat, Some(&options))).await;
        let events = opened.map_err(|error| failure::classify(&error, &self.secrets))?.stream;
        let mut chunks =
            Chunks { events: Some(events), ending, constraint, secrets: self.secrets.clone() };
        Ok((chunks.next().await?, chunks))
    }
}

struct Chunks {
    /// `None` once the reply has ended.
    events: Option<ChatStream>,
    ending: Arc<Mutex<Ending>>,
    constraint: Constraint,
    secrets: Vec<String>,
}

impl Chunks {
    async fn next(&mut self) -> Result<Option<Reply>, Failure> {
        let Some(events) = &mut self.events else { return Ok(None) };
        let end = loop {
            match unlogged(events.next()).await {
                Some(Ok(ChatStreamEvent::Chunk(chunk))) => {
                    return Ok(Some(Reply::new(chunk.content).with_constraint(self.constraint)));
                }
                Some(Ok(ChatStreamEvent::End(end))) => break end,
                Some(Ok(_)) => {}
                Some(Err(error)) if !lock(&self.ending).is_blocked => {
                    return Err(failure::classify(&error, &self.secrets));
                }
                Some(Err(_)) | None => break Default::default(),
            }
        };
        self.events = None;
        let mut ending = std::mem::take(&mut *lock(&self.ending));
        ending.reason = ending.reason.or(end.captured_stop_reason);
        if !ending.is_stated() {
            return Err(ModelError::transient("the stream ended with no finish reason").into());
        }
        let last = ending.into_reply(String::new(), end.captured_usage.as_ref())?;
        Ok(Some(last.with_constraint(self.constraint)))
    }
}
