//! A response as one reply or as chunks, from bytes that the user's own client has fetched.

use super::api::Api;
use super::failure::{Head, in_transit};
use super::reader::{Next, Reader};
use crate::base::reply::Reply;
use crate::model::ModelError;
use crate::model::conversation::Request;
use futures_util::{Stream, StreamExt, stream};
use std::error::Error;
use std::io::{ErrorKind, Read};
use std::task::Poll;

impl Api {
    /// Reads the response to `request`, whose `body` is JSON or a whole stream of events. Billed
    /// tokens are counted however it ends, reasoning included. A reply that the server finds fault
    /// with, such as Gemini's `MALFORMED_FUNCTION_CALL`, is rejected like any bad reply, and the
    /// model is told why.
    ///
    /// # Errors
    ///
    /// If the server reported one. Rate limits, server faults and unknown endings are transient. A
    /// prompt that is too long for the model, or its spent quota, is
    /// [unsuitable](ModelError::unsuitable). The rest are permanent. Add a `Retry-After` header's
    /// wait with [`ModelError::with_retry_after`].
    pub fn reply(
        &self,
        request: &Request,
        status: u16,
        body: impl AsRef<[u8]>,
    ) -> Result<Reply, ModelError> {
        let mut reply = Reply::default();
        for chunk in self.chunks(request, status, body.as_ref()) {
            reply.append(chunk?);
        }
        Ok(reply)
    }

    /// The reply as it is read from `body`, for [`Extractor::run_stream`](crate::Extractor::run_stream).
    /// Errors are those of [`reply`](Self::reply), and a failure to read is transient.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Request, wire::Api};
    ///
    /// let events = r#"data: {"choices": [{"delta": {"content": "[4, "}}]}
    ///
    /// data: {"choices": [{"delta": {"content": "30]"}, "finish_reason": "stop"}]}
    /// "#;
    /// let api = Api::ollama("qwen3");
    /// let model = |request: &Request| api.chunks(request, 200, events.as_bytes());
    /// assert_eq!(Extractor::<Vec<u8>>::new().run_stream("List the ages.", model, |_, _| {})?.value, [4, 30]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn chunks<R: Read>(
        &self,
        request: &Request,
        status: u16,
        mut body: R,
    ) -> impl Iterator<Item = Result<Reply, ModelError>> + use<R> {
        let mut reader = self.reader(request, status);
        let mut buffer = vec![0; 8192];
        std::iter::from_fn(move || {
            loop {
                if let Poll::Ready(chunk) = reader.poll() {
                    return chunk;
                }
                match body.read(&mut buffer) {
                    Ok(length) => reader.push((length > 0).then(|| &buffer[..length])),
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    Err(error) => return Some(Err(reader.lost(&error))),
                }
            }
        })
    }

    /// As [`chunks`](Self::chunks), from a stream of bytes, for
    /// [`Extractor::run_stream_async`](crate::Extractor::run_stream_async).
    pub fn chunks_async<S, B, E>(
        &self,
        request: &Request,
        status: u16,
        body: S,
    ) -> impl Stream<Item = Result<Reply, ModelError>> + use<S, B, E>
    where
        S: Stream<Item = Result<B, E>>,
        B: AsRef<[u8]>,
        E: Into<Box<dyn Error + Send + Sync>>,
    {
        let start = (self.reader(request, status), Box::pin(body));
        stream::unfold(start, |(mut reader, mut body)| async {
            let chunk = loop {
                if let Poll::Ready(chunk) = reader.poll() {
                    break chunk?;
                }
                match body.next().await.transpose() {
                    Ok(bytes) => reader.push(bytes.as_ref().map(B::as_ref)),
                    Err(error) => break Err(reader.lost(&*error.into())),
                }
            };
            Some((chunk, (reader, body)))
        })
    }

    fn reader(&self, request: &Request, status: u16) -> Reader {
        let head = Head { status, ..Head::default() };
        Reader::new(self.clone(), request.clone(), self.plan(request), head, self.secrets())
    }
}

impl Reader {
    fn poll(&mut self) -> Poll<Option<Result<Reply, ModelError>>> {
        Poll::Ready(match self.next() {
            Ok(Next::WantsBytes) => return Poll::Pending,
            Ok(Next::Chunk(chunk)) => Some(Ok(*chunk)),
            Ok(Next::Paused(_)) => Some(Err(self.give_up())),
            Ok(Next::Done) => None,
            Err(failure) => Some(Err(failure.error)),
        })
    }

    fn lost(&mut self, error: &(dyn Error + 'static)) -> ModelError {
        self.fail(ModelError::transient(self.hide(&in_transit(error))))
    }
}
