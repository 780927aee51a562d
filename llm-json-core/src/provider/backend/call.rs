//! One call, plain or streamed.

use super::Backend;
use super::http::{head, in_transit};
use crate::base::reply::Reply;
use crate::model::ModelError;
use crate::model::conversation::{Message, Request};
use crate::provider::wire::{Failure, Next, Plan, Reader, Secrets};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use reqwest::Response;
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;

/// How often a turn that the server has paused is handed back to it.
const MAX_PAUSES: usize = 8;

pub(super) struct HttpCall {
    backend: Backend,
    request: Request,
    streamed: bool,
    started: Instant,
}

impl HttpCall {
    pub(super) fn new(backend: Backend, request: Request, streamed: bool) -> Self {
        Self { backend, request, streamed, started: Instant::now() }
    }

    pub(super) async fn whole(self) -> Result<Reply, ModelError> {
        let mut chunks = pin!(self.chunks().await?);
        let mut reply = Reply::default();
        while let Some(chunk) = chunks.try_next().await? {
            reply.append(chunk);
        }
        Ok(reply)
    }

    pub(super) async fn chunks(
        self,
    ) -> Result<impl Stream<Item = Result<Reply, ModelError>>, ModelError> {
        let (first, rest) = Arc::new(self).stepping_down().await?;
        let rest = stream::try_unfold(rest, |mut rest| async {
            let chunk = rest.next().await.map_err(|failure| failure.error)?;
            Ok(chunk.map(|chunk| (chunk, rest)))
        });
        Ok(stream::iter([Ok(first)]).chain(rest))
    }

    /// A plan is remembered only once it has worked, in case the fault lay elsewhere.
    async fn stepping_down(self: Arc<Self>) -> Result<(Reply, Chunks), ModelError> {
        let Self { backend, request, .. } = &*self;
        let api = &backend.api;
        let memory = &backend.shared.plans;
        tracing::Span::current().record("gen_ai.provider.name", api.provider.name);
        let first = memory.recall(api, request).unwrap_or_else(|| api.plan(request));
        let mut plan = first;
        loop {
            let Failure { error, objection } = match Arc::clone(&self).open(plan).await {
                Ok(opened) => {
                    if plan != first {
                        memory.remember(api, request, plan);
                    }
                    return Ok(opened);
                }
                Err(failure) => failure,
            };
            let step = |objection| api.plan_after(plan, &objection, request, self.streamed);
            let Some(next) = objection.and_then(step) else { return Err(error) };
            tracing::warn!(target: "llm_json_core", model = api.model(request), refusal = %error, ?next, "stepping down");
            plan = next;
        }
    }

    /// Reads as far as the first chunk, since some servers refuse a request only there.
    async fn open(self: Arc<Self>, plan: Plan) -> Result<(Reply, Chunks), Failure> {
        let (response, secrets) = self.post(plan, None).await?;
        let api = self.backend.api.clone();
        let reader = Reader::new(api, self.request.clone(), plan, head(&response), secrets);
        let mut chunks = Chunks { call: self, plan, response, reader, pauses: 0 };
        Ok((chunks.next().await?.unwrap_or_default(), chunks))
    }

    async fn post(
        &self,
        plan: Plan,
        paused: Option<&Message>,
    ) -> Result<(Response, Secrets), ModelError> {
        let Self { backend, request, streamed, started } = self;
        let body = backend.api.written(request, plan, *streamed, paused)?;
        let url = backend.api.located(request, plan, *streamed)?;
        let mut post = backend.client()?.post(url).json(&body);
        if let Some(left) = request.time_left() {
            post = post.timeout(left.saturating_sub(started.elapsed()));
        }
        backend.exchange(post).await
    }
}

struct Chunks {
    call: Arc<HttpCall>,
    plan: Plan,
    response: Response,
    reader: Reader,
    pauses: usize,
}

impl Chunks {
    async fn next(&mut self) -> Result<Option<Reply>, Failure> {
        loop {
            match self.reader.next()? {
                Next::Chunk(chunk) => return Ok(Some(*chunk)),
                Next::Done => return Ok(None),
                Next::WantsBytes => match self.response.chunk().await {
                    Ok(bytes) => self.reader.push(bytes.as_deref()),
                    Err(error) => return Err(self.reader.fail(in_transit(error)).into()),
                },
                Next::Paused(_) if self.pauses == MAX_PAUSES => {
                    return Err(self.reader.give_up().into());
                }
                Next::Paused(turn) => {
                    let posted = self.call.post(self.plan, Some(&turn)).await;
                    let (response, secrets) = posted.map_err(|error| self.reader.fail(error))?;
                    self.reader.resume(head(&response), secrets);
                    self.response = response;
                    self.pauses += 1;
                }
            }
        }
    }
}
