//! How far a job in batches has come: as its folder stores it, and as its caller sees it.

use crate::base::reply::Constraint;
use crate::layers::jobs::job::Tally;
use crate::model::conversation::Cost;
use crate::provider::wire::Form;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

/// The version of the whole folder, less its attempt log.
pub(super) const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) version: u32,
    /// Random, so that a batch's name is like no other at the provider.
    pub(super) job: String,
    /// Where the job's own lines start in its log.
    pub(super) log_start: Option<u64>,
    /// How much of the ledger counts. The rest is from a process that died while adding to it.
    pub(super) ledger_length: u64,
    pub(super) rounds: u64,
    /// How many batches have been given a name.
    pub(super) named: u64,
    /// The rounds with a batch that brought nothing, since the last result came.
    pub(super) empty_rounds: BTreeSet<u64>,
    /// The errors up to this round have stopped the job, and count against no task.
    #[serde(default)]
    pub(super) forgiven_rounds: u64,
    /// The provider's id of every batch so far.
    pub(super) ids: Vec<String>,
    pub(super) batches: Vec<BatchRecord>,
    /// The batches that were closed with results missing, which may yet be given.
    #[serde(default)]
    pub(super) incomplete: Vec<BatchRecord>,
    /// The client's model, if it was asked because the extractor named none.
    #[serde(default)]
    pub(super) unnamed_model: Option<String>,
}

impl State {
    /// The name of a new batch, `after` some others that are not in the state yet.
    pub(super) fn name(&self, after: usize) -> String {
        format!("{}-{}", self.job, self.named + 1 + after as u64)
    }
}

/// What the requests of one batch have in common, which is all that it takes to read their results.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    pub(super) form: Form,
    pub(super) model: String,
    pub(super) constraint: Constraint,
    /// The model's prices, at the batch's rate.
    pub(super) rates: Option<[f64; 4]>,
}

/// What the folder stores about one batch.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct BatchRecord {
    pub(super) name: String,
    pub(super) terms: Terms,
    pub(super) requests: u64,
    pub(super) bytes: u64,
    /// The estimate for all its requests, for a result that has no count.
    pub(super) input_tokens: u64,
    /// What its requests are expected to cost.
    #[serde(default)]
    pub(super) reserved: Cost,
    /// How many of its results are in the ledger.
    #[serde(default)]
    pub(super) taken: u64,
    /// How many of our batches were in its model's queue when it was last sent.
    #[serde(default)]
    pub(super) behind: usize,
    /// The provider's id of its uploaded lines.
    pub(super) file: Option<String>,
    pub(super) stage: Stage,
    #[serde(skip)]
    pub(super) answered: u64,
}

/// A step that changes something at the provider is saved before it is taken, so that a later
/// process knows to look for its effect.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stage {
    Written,
    Uploading,
    Uploaded,
    Creating {
        #[serde(with = "humantime_serde")]
        since: SystemTime,
    },
    /// The caller has its lines, and may have sent them.
    HandedOut,
    Running {
        id: String,
    },
    /// Its results are in the ledger. These paths are still to be deleted at the provider.
    Closed {
        litter: Vec<String>,
    },
}

impl BatchRecord {
    pub(super) fn new(name: String, terms: Terms) -> Self {
        Self {
            name,
            terms,
            requests: 0,
            bytes: 0,
            input_tokens: 0,
            reserved: Cost::default(),
            taken: 0,
            behind: 0,
            file: None,
            stage: Stage::Written,
            answered: 0,
        }
    }

    /// Whether it was sent with none of ours in the queue, and cannot be made smaller.
    #[cfg(feature = "client")]
    pub(super) fn is_one_request_alone(&self) -> bool {
        self.behind == 0 && self.requests == 1
    }

    /// Whether the provider surely has no such batch yet.
    #[cfg(feature = "client")]
    pub(super) fn is_unsent(&self) -> bool {
        matches!(self.stage, Stage::Written | Stage::Uploading | Stage::Uploaded)
    }

    pub(super) fn is_open(&self) -> bool {
        !matches!(self.stage, Stage::Closed { .. })
    }
}

/// The progress of a job in [`Batches`](super::Batches).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// The tasks that have ended, and all that the job has spent.
    pub tally: Tally,
    /// The tasks that have not ended.
    pub waiting: u64,
    /// How many rounds have been made.
    pub rounds: u64,
    /// The batches whose results have not been collected.
    pub open: Vec<Batch>,
}

impl Standing {
    /// Whether every task has its result.
    pub fn is_done(&self) -> bool {
        self.waiting == 0 && self.open.is_empty()
    }
}

/// One batch of a round. It is for one model, and within the provider's limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Batch {
    /// Our name for it. The id of each of its requests starts with this.
    pub name: String,
    /// The provider's id for it, once that is known.
    pub id: Option<String>,
    /// The model that it is for.
    pub model: String,
    /// The file with its requests, one to a line, in the provider's form.
    pub path: PathBuf,
    /// How many requests it has.
    pub requests: u64,
    /// How many of them the provider says it has worked on.
    pub answered: u64,
}
