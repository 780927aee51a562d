//! A streamed run as a `Stream` of its own.

use super::error::ExtractError;
use super::extraction::Extraction;
use super::extractor::Extractor;
use crate::model::ModelOutput;
use crate::model::conversation::{Request, Task};
use crate::read::stream::Event;
use futures_util::{Stream, stream};
use serde::{Serialize, Serializer};
use std::sync::mpsc;
use std::task::Poll;

/// An item of [`Extractor::updates`].
///
/// It serializes as its event does. The last one is the [`Extraction`] with `"event": "value"` added,
/// or the [`ExtractError`] with `"event": "error"`.
#[derive(Debug)]
pub enum Update<T, E> {
    /// Progress.
    Event(Event),
    /// The run's result. It comes once, last.
    Done(Result<Extraction<T>, ExtractError<E>>),
}

impl<T> Extractor<T> {
    /// As [`run_stream_async`](Self::run_stream_async), giving the events and then the result as a
    /// `Stream`. It borrows nothing, so a web handler can return it. Dropping it ends the run.
    ///
    /// ```
    /// use futures_util::{FutureExt, StreamExt, stream};
    /// use llm_json_core::Extractor;
    ///
    /// let updates = Extractor::<Vec<u8>>::new().updates("Ages?", |_| stream::iter(["[4, ", "30]"]));
    /// let lines: Vec<String> = updates.map(|update| serde_json::to_string(&update).unwrap()).collect().now_or_never().unwrap();
    /// assert_eq!(lines[0], r#"{"event":"item","path":"[0]","value":4}"#);
    /// assert!(lines[3].starts_with(r#"{"event":"value","value":[4,30],"status":"clean","#));
    /// ```
    pub fn updates<K, M, S, O>(
        &self,
        task: K,
        model: M,
    ) -> impl Stream<Item = Update<T, O::Error>> + Unpin + use<T, K, M, S, O>
    where
        K: Into<Task>,
        M: FnMut(Request) -> S,
        S: Stream<Item = O>,
        O: ModelOutput,
    {
        let extractor = self.clone();
        let task = task.into();
        let (sender, ready) = mpsc::channel();
        let mut run = Some(Box::pin(async move {
            let events = sender.clone();
            let run = extractor.run_stream_async(task, model, move |event, _| {
                let _ = events.send(Update::Event(event));
            });
            let result = run.await;
            let _ = sender.send(Update::Done(result));
        }));
        stream::poll_fn(move |context| {
            // The run goes on only once all that it gave has been taken.
            if let Ok(update) = ready.try_recv() {
                return Poll::Ready(Some(update));
            }
            if let Some(future) = &mut run
                && future.as_mut().poll(context).is_ready()
            {
                run = None;
            }
            match ready.try_recv() {
                Err(_) if run.is_some() => Poll::Pending,
                update => Poll::Ready(update.ok()),
            }
        })
    }
}

impl<T: Serialize, E> Serialize for Update<T, E> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        #[serde(tag = "event", rename_all = "snake_case")]
        enum Last<V, E> {
            Value(V),
            Error(E),
        }
        match self {
            Self::Event(event) => event.serialize(serializer),
            Self::Done(done) => {
                done.as_ref().map_or_else(Last::Error, Last::Value).serialize(serializer)
            }
        }
    }
}
