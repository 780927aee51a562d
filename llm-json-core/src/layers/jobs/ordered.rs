//! A batch that fits in memory, whose results come back together and in order.

use crate::base::order::Order;
use crate::model::ModelOutput;
use crate::model::conversation::{Request, Task};
use crate::run::{ExtractError, Extraction, Extractor, Progress};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use std::sync::{Mutex, PoisonError, mpsc};

type Outcome<T, E> = Result<Extraction<T>, ExtractError<E>>;

/// Gathers results as they come, to give them back in their tasks' order.
struct Gathering<T, E> {
    results: Vec<(usize, Outcome<T, E>)>,
    progress: Progress,
}

impl<T, E> Gathering<T, E> {
    fn new(total: usize) -> Self {
        Self { results: Vec::new(), progress: Progress { finished: 0, failed: 0, total } }
    }

    fn add(&mut self, result: (usize, Outcome<T, E>)) -> Progress {
        self.progress.finished += 1;
        self.progress.failed += usize::from(result.1.is_err());
        self.results.push(result);
        self.progress
    }

    fn in_order(mut self) -> Vec<Outcome<T, E>> {
        self.results.order_by_key(|(index, _)| *index);
        self.results.into_iter().map(|(_, result)| result).collect()
    }
}

impl<T> Extractor<T> {
    /// Runs each task, on up to `concurrency` threads (at least one), and gives the results in the
    /// tasks' order. A task that fails does not stop the others.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Request};
    ///
    /// let model = |request: &Request| if request.prompt().contains("Is 7") { "true" } else { "?" };
    /// let results = Extractor::<bool>::new().run_batch(["Is 7 prime?", "Is π?"], 4, model, |progress| {
    ///     eprintln!("{} of {}", progress.finished, progress.total);
    /// });
    /// assert!(results[0].is_ok() && results[1].is_err());
    /// ```
    pub fn run_batch<O: ModelOutput<Error: Send>>(
        &self,
        tasks: impl IntoIterator<Item = impl Into<Task>>,
        concurrency: usize,
        model: impl Fn(&Request) -> O + Sync,
        mut on_progress: impl FnMut(Progress),
    ) -> Vec<Result<Extraction<T>, ExtractError<O::Error>>>
    where
        T: Send,
    {
        let tasks: Vec<Task> = tasks.into_iter().map(Into::into).collect();
        let (mut gathering, workers) =
            (Gathering::new(tasks.len()), concurrency.max(1).min(tasks.len()));
        let queue = Mutex::new(tasks.into_iter().enumerate());
        let next_task = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let (sender, results) = mpsc::channel();
        let (model, span) = (&model, &tracing::Span::current());
        std::thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, workers) {
                scope.spawn(move || {
                    let _entered = span.enter();
                    std::iter::from_fn(next_task)
                        .all(|(index, task)| sender.send((index, self.run(task, model))).is_ok())
                });
            }
            results.into_iter().for_each(|result| on_progress(gathering.add(result)));
        });
        gathering.in_order()
    }

    /// As [`run_batch`](Self::run_batch), with up to `concurrency` runs in flight in one future.
    pub async fn run_batch_async<O: ModelOutput, F: Future<Output = O>>(
        &self,
        tasks: impl IntoIterator<Item = impl Into<Task>>,
        concurrency: usize,
        model: impl Fn(Request) -> F,
        mut on_progress: impl FnMut(Progress),
    ) -> Vec<Result<Extraction<T>, ExtractError<O::Error>>> {
        let tasks: Vec<Task> = tasks.into_iter().map(Into::into).collect();
        let mut gathering = Gathering::new(tasks.len());
        let (mut queue, mut running) = (tasks.into_iter().enumerate(), FuturesUnordered::new());
        let model = &model;
        loop {
            for (index, task) in queue.by_ref().take(concurrency.max(1) - running.len()) {
                running.push(async move { (index, self.run_async(task, model).await) });
            }
            let Some(result) = running.next().await else { return gathering.in_order() };
            on_progress(gathering.add(result));
        }
    }
}
