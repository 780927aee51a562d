//! The settings of a job in batches, and the calls for a caller with a client of their own.

use super::collect::Promise;
use super::folder::Folder;
use super::round::Policy;
use super::session::Session;
use super::state::{Stage, Standing};
use crate::layers::jobs::job::{Finished, Job, JobError};
use crate::model::conversation::Task;
use crate::model::record::ModelError;
use crate::provider::wire::Api;
use futures_util::FutureExt;
use std::fmt;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

/// A [`Job`] that sends its requests through a provider's batch API, which is slow and costs half.
///
/// All progress is in a folder, so the process may end at any moment; only a direct call in flight
/// is then paid for again. The folder holds `state.json`, `results.jsonl`, `log.jsonl` and the open
/// batches' requests, but no key and no tasks. Give every call the same tasks: it gives the result
/// of each one that has ended, marked [`resumed`](Finished::resumed) if an earlier call gave it. If
/// the prompt changes, unfinished tasks are paid for again. If the extractor names no model, the
/// folder refuses any but the client's first.
///
/// # Rounds
///
/// A round holds every request that can be made now, with all pieces. Retries, escalations and
/// opinions go in the next. Deadlines, rate limits and the circuit breaker do not apply. Each round
/// replays a task's replies, so a check must give the same message for the same reply, or the task
/// ends in an error. A refused request steps down as a direct call does, for that task and model;
/// each step takes a round but no attempt. Gemini's batches start in JSON mode, since they have
/// been reported to answer a schema with nulls.
///
/// A round is split by model and by these limits. When the provider's queue is full, the ready
/// client holds a batch until one of the job's own has ended, or halves it if none is queued.
///
/// | provider | requests | bytes | deleted afterwards |
/// | --- | --- | --- | --- |
/// | OpenAI | 50,000 | 200 MB | the input, output and error files |
/// | Anthropic | 100,000 | 256 MB | the batch |
/// | Gemini | any number | 2 GB | the input file and the batch |
///
/// A round takes a request only if the job's budget has room for it, and a held batch is withdrawn
/// if earlier ones use up its room. A prompt is reckoned at its estimate, raised by what that model
/// has counted beyond the estimates. A reply is reckoned at its `max_tokens`, the model's mean, or
/// else 128,000 tokens (its prompt's length for a round's first request). So a tight budget starts
/// with a small round. A run's own budgets apply as usual.
///
/// # Failures
///
/// | when | the job |
/// | --- | --- |
/// | a request expired, was cancelled or has no readable line | sends it again, and counts no attempt |
/// | a run ends in transient errors, or three rounds in a row bring no result | gives [`JobError::Outage`] |
/// | a quota is spent, a line has the status 401, 403 or 404, a model refuses a whole round of eight or more, or a check returns an error | gives [`JobError::Failing`] |
/// | a batch is refused, or fails as a whole | gives [`JobError::Provider`], and fails only the tasks whose lines the provider names |
/// | a download is short or not yet named, or a transfer stands still for 10 minutes | keeps what it read, deletes nothing, and gives a transient `Provider` error. Gemini's uploads go in pieces of 8 MiB, with three tries each. |
/// | the response to creating a batch is lost | looks in the provider's list, and creates it again only if it is not there after a minute. On Anthropic it gives [`JobError::Unconfirmed`]. |
/// | the provider has lost a batch or its results | gives `Provider` until you [`assign`](Self::assign) it `None` |
///
/// A task that the provider or a check holds up gets no result or fallback yet. The error comes
/// once the other tasks have ended, and the next call takes the task up again. A transient error is
/// the task's own only if it was the sole error in a round with replies, or was among fewer than
/// eight there and has stopped the job before. Such a task stays failed in this folder. To ask
/// again, resume another job from this one's log with [`fresh_limits`](Job::fresh_limits).
///
/// # With your own client
///
/// ```
/// use llm_json_core::Extractor;
/// use llm_json_core::wire::Api;
/// use serde_json::{Value, json};
///
/// # let folder = std::env::temp_dir().join(format!("batches-{}", std::process::id()));
/// let (batches, api) = (Extractor::<bool>::new().job().in_batches(&folder), Api::openai("gpt-5"));
/// let tasks = || ["Is 7 prime?"];
///
/// for batch in batches.take_round(&api, tasks, drop)?.open {
///     // Your own client sends this file, and fetches the results hours later.
///     let line: Value = std::fs::read_to_string(&batch.path)?.parse()?;
///     let body = json!({"choices": [{"message": {"content": "{\"value\": true}"}, "finish_reason": "stop"}]});
///     let results = json!({"custom_id": line["custom_id"], "response": {"status_code": 200, "body": body}});
///     batches.give_results(&batch.name, results.to_string().as_bytes())?;
/// }
///
/// let standing = batches.take_round(&api, tasks, |finished| assert!(finished.result.unwrap().value))?;
/// assert!(standing.is_done());
/// # std::fs::remove_dir_all(folder)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Batches<T> {
    pub(super) job: Job<T>,
    pub(super) folder: PathBuf,
    pub(super) policy: Policy,
    pub(super) poll_every: Duration,
}

impl<T> Job<T> {
    /// Makes this a job in [`Batches`], with its progress in `folder`. Its log is `log.jsonl` there,
    /// unless [`resume_from`](Self::resume_from) names another.
    pub fn in_batches(self, folder: impl Into<PathBuf>) -> Batches<T> {
        let policy = Policy {
            price_factor: 0.5,
            max_requests: u64::MAX,
            max_bytes: u64::MAX,
            direct_up_to: 0,
        };
        Batches { job: self, folder: folder.into(), policy, poll_every: Duration::from_secs(60) }
    }
}

impl<T> Batches<T> {
    /// Sets what a batch costs, as a share of each model's [price](crate::Rung::price): 0.5 by default.
    pub fn price_factor(self, price_factor: f64) -> Self {
        Self { policy: Policy { price_factor, ..self.policy }, ..self }
    }

    /// Keeps each batch to this many requests (at least one), if the provider allows more.
    pub fn max_requests(self, requests: u64) -> Self {
        Self { policy: Policy { max_requests: requests.max(1), ..self.policy }, ..self }
    }

    /// Keeps each batch to this many bytes. Staying below your queue's limit spares refused
    /// uploads.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { policy: Policy { max_bytes, ..self.policy }, ..self }
    }

    /// Gives the result of each task that has ended and, if no batch is open, writes the next
    /// round. You send the [open](Standing::open) batches. Each call lists them until you [give
    /// their results](Self::give_results).
    ///
    /// # Errors
    ///
    /// If two tasks have one id, the budget allows no request, or for the [failures](Self#failures)
    /// above.
    pub fn take_round<I: IntoIterator<Item: Into<Task>>>(
        &self,
        api: &Api,
        tasks: impl Fn() -> I,
        mut on_finished: impl FnMut(Finished<T, ModelError>),
    ) -> Result<Standing, JobError> {
        let mut session = Session::open(&self.job, api, &self.folder, false)?;
        let round = session.next_round(self.policy, tasks(), &mut on_finished);
        let round = round.now_or_never().expect("a session that cannot await awaits nothing");
        if let Some(round) = round? {
            round.commit(&mut session.folder, &Stage::HandedOut)?;
        }
        Ok(session.standing())
    }

    /// Reads the provider's result lines for the batch `name`, in any order, and closes the batch.
    /// [`chain`](Read::chain) OpenAI's error file to its output file. A request with no line goes
    /// in the next round. You can still give its line later, which closes any later batch that is
    /// then fully answered and has no [id](Self::assign).
    ///
    /// # Errors
    ///
    /// If no such batch lacks results, or the input has no line for it or ends within a line. An
    /// open batch then stays open.
    pub fn give_results(&self, name: &str, results: impl Read) -> Result<(), JobError> {
        let mut folder = Folder::open(&self.folder)?;
        let mut record = match folder.state.incomplete.iter().find(|record| record.name == name) {
            Some(closed) => closed.clone(),
            None => folder.open_record(name)?,
        };
        folder.collect(&mut record, results, Promise { lines: 1, replies: 0 }, Vec::new())
    }

    /// Records the provider's `id` for the batch `name`, which settles a [`JobError::Unconfirmed`].
    /// `None` says that the provider has no such batch, so its requests with no result are sent
    /// again.
    ///
    /// # Errors
    ///
    /// If no such batch is open.
    pub fn assign(&self, name: &str, id: Option<&str>) -> Result<(), JobError> {
        let mut folder = Folder::open(&self.folder)?;
        let mut record = folder.open_record(name)?;
        match id {
            Some(id) => folder.move_on(&mut record, Stage::Running { id: id.trim().to_owned() })?,
            None => folder.close(&mut record, Vec::new())?,
        }
        Ok(())
    }
}

impl<T> fmt::Debug for Batches<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches")
            .field("job", &self.job)
            .field("folder", &self.folder)
            .field("policy", &self.policy)
            .field("poll_every", &self.poll_every)
            .finish()
    }
}
