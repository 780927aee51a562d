//! Runs a job in batches through the ready client.

use super::batches::Batches;
use super::ledger::{Asked, Entry, Stored};
use super::remote::{Aim, Remote};
use super::round::{Direct, Policy};
use super::session::Session;
use super::state::{Stage, Standing};
use crate::layers::jobs::job::{Finished, JobError, Outage};
use crate::model::conversation::{Cost, Task};
use crate::model::record::ModelError;
use crate::provider::backend::Backend;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use std::io;
use std::time::Duration;

/// The pause after a direct call has failed for now, if the server names none, and the longest.
const DIRECT_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_DIRECT_PAUSE: Duration = Duration::from_secs(120);

/// These methods use the ready client. They read and write the folder on the calling thread.
impl<T> Batches<T> {
    /// Sends a round of at most this many requests as ordinary calls, at the full price and the
    /// job's concurrency. The default is 0.
    pub fn direct_up_to(self, requests: usize) -> Self {
        Self { policy: Policy { direct_up_to: requests, ..self.policy }, ..self }
    }

    /// Sets how often [`wait`](Self::wait) asks the provider: once a minute by default.
    pub fn poll_every(self, poll_every: Duration) -> Self {
        Self { poll_every, ..self }
    }

    /// Collects the batches that have ended, gives the result of each finished task, sends the next
    /// round if it is due, and returns. Call it from cron until [`Standing::is_done`].
    ///
    /// # Errors
    ///
    /// As for [`take_round`](Self::take_round). Nothing is lost, and the next call goes on from
    /// there.
    pub async fn advance<I: IntoIterator<Item: Into<Task>>>(
        &self,
        backend: &Backend,
        tasks: impl Fn() -> I,
        mut on_finished: impl FnMut(Finished<T, ModelError>),
    ) -> Result<Standing, JobError> {
        let mut driver = Driver::open(self, backend)?;
        driver.step(Aim::Finish, &tasks, &mut on_finished).await?;
        Ok(driver.session.standing())
    }

    /// Repeats [`advance`](Self::advance) until every task has its result, and calls `on_progress`
    /// each time. Each result is given once. A transient failure of the batch API is waited out, as
    /// [`on_outage`](crate::batch::Job::on_outage) says, and any other error is returned.
    pub async fn wait<I: IntoIterator<Item: Into<Task>>>(
        &self,
        backend: &Backend,
        tasks: impl Fn() -> I,
        on_finished: impl FnMut(Finished<T, ModelError>),
        on_progress: impl FnMut(&Standing),
    ) -> Result<Standing, JobError> {
        Driver::open(self, backend)?.repeat(Aim::Finish, tasks, on_finished, on_progress).await
    }

    /// Cancels the open batches, waits for them as [`wait`](Self::wait) does, and keeps their
    /// results. A later [`advance`](Self::advance) asks only for the rest. Stop a running `wait`
    /// first.
    pub async fn cancel<I: IntoIterator<Item: Into<Task>>>(
        &self,
        backend: &Backend,
        tasks: impl Fn() -> I,
        on_finished: impl FnMut(Finished<T, ModelError>),
    ) -> Result<Standing, JobError> {
        Driver::open(self, backend)?.repeat(Aim::Cancel, tasks, on_finished, |_| {}).await
    }
}

struct Driver<'a, T> {
    batches: &'a Batches<T>,
    backend: &'a Backend,
    remote: Remote<'a>,
    session: Session<T>,
    /// How many batches were open after the last pass. Another is of use only once one has closed.
    open_at_last_pass: Option<usize>,
}

impl<'a, T> Driver<'a, T> {
    fn open(batches: &'a Batches<T>, backend: &'a Backend) -> Result<Self, JobError> {
        let session = Session::open(&batches.job, backend.api(), &batches.folder, true)?;
        let remote = Remote::new(backend, session.extractor.time().clone(), session.cost_limit)?;
        Ok(Self { batches, backend, remote, session, open_at_last_pass: None })
    }

    fn open_batches(&self) -> usize {
        self.session.folder.open_records().count()
    }

    async fn step<I: IntoIterator<Item: Into<Task>>>(
        &mut self,
        aim: Aim,
        tasks: &impl Fn() -> I,
        on_finished: &mut impl FnMut(Finished<T, ModelError>),
    ) -> Result<(), JobError> {
        self.remote.advance(&mut self.session.folder, aim).await?;
        if self.open_at_last_pass == Some(self.open_batches()) && self.open_batches() > 0 {
            return Ok(());
        }
        if aim == Aim::Cancel {
            self.session.pass(None, tasks(), on_finished).await?;
            self.open_at_last_pass = Some(self.open_batches());
            return Ok(());
        }
        while let Some(mut round) =
            self.session.next_round(self.batches.policy, tasks(), on_finished).await?
        {
            let Some(few) = round.take_few() else {
                round.commit(&mut self.session.folder, &Stage::Written)?;
                self.open_at_last_pass = Some(self.open_batches());
                return self.remote.advance(&mut self.session.folder, aim).await;
            };
            drop(round);
            self.call_directly(few).await?;
        }
        self.open_at_last_pass = Some(self.open_batches());
        Ok(())
    }

    /// A request for which the budget no longer has room waits for the next round.
    async fn call_directly(&mut self, requests: Vec<Direct>) -> io::Result<()> {
        let Session { folder, cost_limit, .. } = &mut self.session;
        let backend = self.backend;
        folder.state.rounds += 1;
        let mut requests = requests.into_iter().peekable();
        let mut calls = FuturesUnordered::new();
        let mut reserved = Cost::default();
        let mut pause = None;
        loop {
            let room = cost_limit.map(|limit| limit.saturating_sub(folder.ledger.spent.cost));
            while calls.len() < self.batches.job.concurrency
                && let Some(one) =
                    requests.next_if(|one| room.is_none_or(|room| reserved + one.cost <= room))
            {
                reserved = reserved + one.cost;
                calls.push(async move { (backend.call(one.request.clone()).await, one) });
            }
            let Some((outcome, Direct { key, request, cost })) = calls.next().await else { break };
            reserved = reserved.saturating_sub(cost);
            if let Err(error) = &outcome
                && error.is_transient()
            {
                pause = pause.max(Some(error.retry_after().unwrap_or(DIRECT_PAUSE)));
            }
            let outcome =
                outcome.map_or_else(Stored::Error, |reply| Stored::Reply(Box::new(reply)));
            let asked = Asked {
                model: backend.api().model(&request).to_owned(),
                batch: String::new(),
                input_tokens: request.estimated_tokens(),
            };
            let entry = Entry::new(key, folder.state.rounds, asked, outcome, request.rung.price);
            folder.ledger.add(&entry)?;
            folder.save()?;
        }
        if let Some(pause) = pause {
            self.session.extractor.time().sleep_async(pause.min(LONGEST_DIRECT_PAUSE)).await;
        }
        Ok(())
    }

    async fn repeat<I: IntoIterator<Item: Into<Task>>>(
        mut self,
        aim: Aim,
        tasks: impl Fn() -> I,
        mut on_finished: impl FnMut(Finished<T, ModelError>),
        mut on_progress: impl FnMut(&Standing),
    ) -> Result<Standing, JobError> {
        let clock = self.session.extractor.time().clone();
        let mut down_since = None;
        loop {
            match self.step(aim, &tasks, &mut on_finished).await {
                Ok(()) => {
                    down_since = None;
                    let standing = self.session.standing();
                    on_progress(&standing);
                    if standing.is_done() || aim == Aim::Cancel && standing.open.is_empty() {
                        return Ok(standing);
                    }
                }
                Err(JobError::Provider(error)) if error.is_transient() => {
                    let now = clock.now();
                    let down_for = now.saturating_sub(*down_since.get_or_insert(now));
                    match self.batches.job.outage {
                        Outage::WaitUpTo(patience) if down_for < patience => {
                            tracing::warn!(target: "llm_json_core", %error, "waiting for the provider");
                        }
                        _ => return Err(JobError::Provider(error)),
                    }
                }
                Err(error) => return Err(error),
            }
            clock.sleep_async(self.batches.poll_every).await;
        }
    }
}
