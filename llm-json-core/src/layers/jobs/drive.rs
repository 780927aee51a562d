//! The drivers of a job, on threads and in one async stream, and the batches that run on them.

use super::guard::Work;
use super::job::{Finished, Job, JobError, Outcome, Tally};
use super::schedule::{Order, Schedule};
use crate::base::order::Order as _;
use crate::model::ModelOutput;
use crate::model::conversation::{Request, Task};
use crate::run::{ExtractError, Extraction, Extractor, Progress};
use futures_util::future::{Either, select};
use futures_util::stream::{self, FuturesUnordered};
use futures_util::{Stream, StreamExt};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

impl<T> Job<T> {
    /// Runs the tasks on threads. `tasks` and `on_finished` are used only on the calling thread.
    ///
    /// # Errors
    ///
    /// If the job stopped before its tasks ran out. A task that fails is not such an error.
    pub fn run<O: ModelOutput<Error: Send>>(
        &self,
        tasks: impl IntoIterator<Item = impl Into<Task>>,
        model: impl Fn(&Request) -> O + Sync,
        mut on_finished: impl FnMut(Finished<T, O::Error>),
    ) -> Result<Tally, JobError>
    where
        T: Send,
    {
        let mut schedule = Schedule::new(self, false);
        let mut tasks = tasks.into_iter();
        let span = tracing::Span::current();
        let (orders, queue) = mpsc::channel::<Work<T>>();
        let (reports, ended) = mpsc::channel();
        let queue = Mutex::new(queue);
        let next_work = || queue.lock().unwrap_or_else(PoisonError::into_inner).recv().ok();
        let work = || {
            let _entered = span.enter();
            while let Some(work) = next_work() {
                let _ = reports.send(work.run(&model));
            }
        };
        std::thread::scope(|scope| {
            // The workers end once this is dropped, even by a panic in the caller's own code.
            let orders = orders;
            let mut workers = 0;
            let mut running = 0;
            loop {
                match schedule.next() {
                    Order::Fetch => schedule.admit(tasks.next().map(Into::into)),
                    Order::Do(next) => {
                        running += 1;
                        if workers < running {
                            scope.spawn(work);
                            workers += 1;
                        }
                        let _ = orders.send(next);
                    }
                    Order::Collect => {
                        running -= 1;
                        if let Ok((ticket, report)) = ended.recv() {
                            schedule.settle(ticket, report);
                        }
                    }
                    Order::Emit(finished) => on_finished(finished),
                    Order::Sleep(pause) => schedule.extractor.time().sleep(pause),
                    Order::End(result) => return result,
                }
            }
        })
    }

    /// Runs a `Stream` of tasks on any runtime, and gives a `Stream` of results. Calls make
    /// progress only while you poll it. If the job stops early, the last item is the error.
    ///
    /// ```
    /// use futures_util::{TryStreamExt, stream};
    /// use llm_json_core::Extractor;
    ///
    /// # futures_util::FutureExt::now_or_never(async {
    /// let job = Extractor::<bool>::new().job();
    /// let mut results = job.run_async(stream::iter(["Is 7 prime?"]), async |_| "true");
    /// while let Some(finished) = results.try_next().await? {
    ///     assert_eq!((finished.id.as_str(), finished.result?.value), ("0", true));
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap().unwrap();
    /// ```
    pub fn run_async<S, M, F, O>(
        &self,
        tasks: S,
        model: M,
    ) -> impl Stream<Item = Result<Finished<T, O::Error>, JobError>> + Unpin + use<T, S, M, F, O>
    where
        S: Stream<Item: Into<Task>>,
        M: Fn(Request) -> F,
        F: Future<Output = O>,
        O: ModelOutput,
    {
        let state =
            (Schedule::new(self, true), Box::pin(tasks), FuturesUnordered::new(), Arc::new(model));
        let results = stream::unfold(Some(state), |state| async move {
            let (mut schedule, mut tasks, mut running, model) = state?;
            loop {
                match schedule.next() {
                    // A slow input must not keep the calls in flight from going on.
                    Order::Fetch => match select(tasks.next(), running.next()).await {
                        Either::Left((task, _)) => schedule.admit(task.map(Into::into)),
                        Either::Right((Some((ticket, report)), _)) => {
                            schedule.settle(ticket, report)
                        }
                        Either::Right((None, task)) => schedule.admit(task.await.map(Into::into)),
                    },
                    Order::Do(work) => {
                        let model = Arc::clone(&model);
                        running.push(work.run_async(move |request| model(request)));
                    }
                    Order::Collect => {
                        if let Some((ticket, report)) = running.next().await {
                            schedule.settle(ticket, report);
                        }
                    }
                    Order::Emit(finished) => {
                        return Some((Ok(finished), Some((schedule, tasks, running, model))));
                    }
                    Order::Sleep(pause) => schedule.extractor.time().sleep_async(pause).await,
                    Order::End(Ok(_)) => return None,
                    Order::End(Err(error)) => return Some((Err(error), None)),
                }
            }
        });
        Box::pin(results.fuse())
    }
}

impl<T> Extractor<T> {
    /// Runs each task once, as [`run`](Self::run) would, on up to `concurrency` threads (at least
    /// one), and gives the results in the tasks' order. It never stops early. A task that panics
    /// gives a [`Panicked`](crate::run::ErrorKind::Panicked) error.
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
        let total = tasks.len();
        let mut results = Vec::new();
        // A batch never stops early, so the job has no error to give.
        let _ = self.batch_job(concurrency).run(tasks, model, |finished| {
            on_progress(progress(finished.tally, total));
            results.push(finished);
        });
        in_order(results)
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
        let total = tasks.len();
        let mut results = Vec::new();
        let mut running = self.batch_job(concurrency).run_async(stream::iter(tasks), model);
        while let Some(Ok(finished)) = running.next().await {
            on_progress(progress(finished.tally, total));
            results.push(finished);
        }
        in_order(results)
    }

    fn batch_job(&self, concurrency: usize) -> Job<T> {
        Job { is_batch: true, ..self.job().concurrency(concurrency) }
    }
}

fn progress(tally: Tally, total: usize) -> Progress {
    Progress { finished: tally.finished as usize, failed: tally.failed as usize, total }
}

fn in_order<T, E>(mut results: Vec<Finished<T, E>>) -> Vec<Outcome<T, E>> {
    results.order_by_key(|finished| finished.id.parse::<usize>().ok());
    results.into_iter().map(|finished| finished.result).collect()
}
