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

/// A [`Job`] that sends its requests in a provider's batches, which are slow and cost half.
///
/// Each round has every request that can be made now, and retries go in the next. All progress is in
/// a folder, so the process may end at any moment. The tasks are not stored: each call is given the
/// same ones, and gives the result of every one that has ended. Those that an earlier call has
/// given are marked [`resumed`](Finished::resumed).
///
/// With the `client` feature, `wait` and `advance` do all the talking. Without it:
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

    /// Keeps each batch to this many bytes, if the provider allows more.
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { policy: Policy { max_bytes, ..self.policy }, ..self }
    }

    /// Gives the result of each task that has ended and, if no batch is open, writes the next round.
    /// Sending the [open](Standing::open) batches is up to the caller. They stay open, and are
    /// listed by each call, until they are [given their results](Self::give_results).
    ///
    /// # Errors
    ///
    /// If the folder cannot be used or is another model's, two tasks have one id, or the budget allows
    /// no request. If the provider or a check has failed the only tasks that are left, the next call
    /// takes those up again.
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

    /// Takes all the results of the batch `name`, as the provider's lines in any order, and closes
    /// it. [`chain`](Read::chain) OpenAI's error file to its output file. A request that expired or
    /// has no line is in the next round again, unless its line is given before that round is taken.
    /// If late lines answer all of a later batch that has no [id](Self::assign), that one is closed.
    ///
    /// # Errors
    ///
    /// If no such batch lacks results, no line is for it, or the last line is torn. An open batch
    /// then stays open.
    pub fn give_results(&self, name: &str, results: impl Read) -> Result<(), JobError> {
        let mut folder = Folder::open(&self.folder)?;
        let mut record = match folder.state.incomplete.iter().find(|record| record.name == name) {
            Some(closed) => closed.clone(),
            None => folder.open_record(name)?,
        };
        folder.collect(&mut record, results, Promise { lines: 1, replies: 0 }, Vec::new())
    }

    /// Says that the provider has the batch `name` under `id`. With `None`, says that it has no such
    /// batch, so that its requests are in the next round again.
    ///
    /// This settles a [`JobError::Unconfirmed`], and saves the id that a caller's own client got.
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
