//! Runs the job, and stops it without losing a reply that was paid for.

use super::asking::Asking;
use super::interrupts::Interrupts;
use super::progress::Progress;
use super::results::Results;
use crate::input::{Document, Documents};
use crate::models::Models;
use crate::work::{Log, Work};
use anyhow::Result;
use futures_util::{StreamExt, stream};
use llm_json_core::batch::{Batches, Job, JobError};
use llm_json_core::model::ModelError;
use llm_json_core::{Request, Task};
use serde_json::Value;
use std::cell::{Cell, OnceCell};
use std::time::Duration;

/// How often to look for an interrupt.
const TICK: Duration = Duration::from_millis(50);

pub enum Ending {
    Done,
    Interrupted,
    Stopped(JobError),
}

impl Ending {
    /// Whether a run that was well set up has left documents unread.
    pub fn is_early(&self) -> bool {
        !matches!(
            self,
            Self::Done | Self::Stopped(JobError::Setup(_) | JobError::Log(_) | JobError::InUse(_))
        )
    }
}

pub struct Driver<'a> {
    pub documents: &'a Documents,
    pub asking: &'a Asking<'a>,
    pub models: &'a Models,
    pub progress: &'a Progress,
    pub interrupts: Interrupts,
}

/// The first error in reading a document or writing a result.
type Trouble = OnceCell<anyhow::Error>;

impl Driver<'_> {
    /// Makes ordinary calls. When it must stop, it waits for the calls under way. With a log, that is
    /// all, since the log keeps their replies. With none, their documents are seen through to the end.
    pub async fn directly(
        &self,
        job: &Job<Value>,
        has_log: bool,
        results: &mut Results<'_>,
    ) -> Result<Ending> {
        let trouble = Trouble::new();
        let must_stop = || self.interrupts.count() > 0 || trouble.get().is_some();
        let calls_under_way = Cell::new(0);
        let call = async |request: Request| {
            if has_log && must_stop() {
                std::future::pending::<()>().await;
            }
            calls_under_way.set(calls_under_way.get() + 1);
            let reply = self.models.backend_for(&request).call(request).await;
            calls_under_way.set(calls_under_way.get() - 1);
            if let Err(error) = &reply {
                self.progress.call_failed(error);
            }
            reply
        };
        let tasks = self.tasks(self.documents.spool.iter(), &trouble).take_while(|_| !must_stop());
        let mut finished = job.run_async(stream::iter(tasks), &call);

        let mut has_said_so = false;
        let ending = loop {
            match tokio::time::timeout(TICK, finished.next()).await {
                Ok(Some(Ok(one))) => note(results.take(one), &trouble),
                Ok(Some(Err(error))) => break Ending::Stopped(error),
                Ok(None) if must_stop() => break Ending::Interrupted,
                Ok(None) => break Ending::Done,
                Err(_) if has_log && must_stop() && calls_under_way.get() == 0 => {
                    break Ending::Interrupted;
                }
                Err(_) => {}
            }
            match self.interrupts.count() {
                0 => {}
                1 if has_said_so => {}
                1 => {
                    self.progress.say(
                        "Waiting for the calls under way. Press Ctrl-C again to give them up.",
                    );
                    has_said_so = true;
                }
                _ => break Ending::Interrupted,
            }
        };
        drop(finished);
        trouble.into_inner().map_or(Ok(ending), Err)
    }

    /// Goes through the provider's batches. Their folder lets it stop at any moment.
    pub async fn in_batches(
        &self,
        batches: &Batches<Value>,
        results: &mut Results<'_>,
    ) -> Result<Ending> {
        let trouble = Trouble::new();
        let waiting = batches.wait(
            &self.models.first.backend,
            || self.tasks(self.documents.spool.iter(), &trouble),
            |one| note(results.take(one), &trouble),
            |standing| self.progress.batches(standing),
        );
        let stopped = async {
            while self.interrupts.count() == 0 && trouble.get().is_none() {
                tokio::time::sleep(TICK).await;
            }
        };
        let ending = tokio::select! {
            ended = waiting => ended.map_or_else(Ending::Stopped, |_| Ending::Done),
            () = stopped => Ending::Interrupted,
        };
        trouble.into_inner().map_or(Ok(ending), Err)
    }

    /// Gives the documents that a stopped run did not reach the results that `work` has for them.
    pub fn recall_the_rest(&self, work: &Work, results: &mut Results<'_>) -> Result<()> {
        let extractor = &self.asking.offline;
        let log = Log::index(&work.log(), &self.asking.label)?;
        let no_call = || Err::<String, _>(ModelError::unsuitable("the run was stopped"));
        let is_known = |task: &Task| {
            if log.has_value(task.id().unwrap_or_default(), extractor.fingerprint(task)) {
                return true;
            }
            let has_all_replies = Cell::new(true);
            let _ = extractor.run(task.clone(), |_| {
                has_all_replies.set(false);
                no_call()
            });
            has_all_replies.get()
        };
        let trouble = Trouble::new();
        let tasks = self.tasks(results.missing(), &trouble).filter(is_known);
        let job = extractor.job().resume_from(work.log());
        job.run(tasks, |_| no_call(), |one| note(results.take_earlier(one), &trouble))?;
        trouble.into_inner().map_or(Ok(()), Err)
    }

    /// An attachment that has gone since the start is passed over, and ends as a document not read.
    fn tasks(
        &self,
        documents: impl Iterator<Item = Result<Document>>,
        trouble: &Trouble,
    ) -> impl Iterator<Item = Task> {
        documents.filter_map(|document| {
            let document = document.map_err(|error| trouble.set(error)).ok()?;
            let task = self.asking.task(&document);
            task.inspect_err(|error| self.progress.say(format_args!("{error:#}"))).ok()?
        })
    }
}

fn note(result: Result<()>, trouble: &Trouble) {
    if let Err(error) = result {
        trouble.get_or_init(|| error);
    }
}
