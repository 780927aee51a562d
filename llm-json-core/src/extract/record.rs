//! The account of a run.

use super::model_error::ModelError;
use crate::conversation::{Attachment, Cost, Message, stored};
use crate::outcome::{Issue, Layer, Repair, Status, named_enum};
use crate::reply::{Reply, Usage, View, Viewable};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

named_enum! {
    /// Why no model gave a value.
    #[non_exhaustive]
    ErrorKind {
        /// Every reply was rejected, and no retry is left.
        Exhausted = "exhausted",
        /// The model closure returned a permanent error.
        Model = "model",
        /// Transient errors outlasted their retries, or the last model's call timed out.
        Unavailable = "unavailable",
        /// The model declined the task.
        Refused = "refused",
        /// The provider withheld the reply.
        ContentFilter = "content_filter",
        /// The next call would pass the token budget.
        TokenBudget = "token_budget",
        /// The deadline passed, or would have during a wait.
        Deadline = "deadline",
        /// The first model is paused after repeated failures, and there is no other.
        CircuitOpen = "circuit_open",
        /// A setting is at fault, such as an example that breaks the rules. No call was made.
        Setup = "setup",
        /// A check could not do its work, so the value was neither accepted nor rejected.
        Check = "check",
        /// The next call would pass the budget in money.
        CostBudget = "cost_budget",
        /// The run was dropped or finished before its end.
        Cancelled = "cancelled",
        /// The model closure or a check panicked.
        Panicked = "panicked",
        /// The value failed [verification](crate::Extraction::verify) after the run.
        Unverified = "unverified",
    }
}

impl ErrorKind {
    /// A fallback would hide a fault that someone must mend, or a refusal that they must hear of.
    pub(super) fn allows_fallback(self) -> bool {
        use ErrorKind::*;
        matches!(self, Exhausted | Unavailable | TokenBudget | CostBudget | Deadline | CircuitOpen)
    }
}

named_enum! {
    /// How an [`Attempt`] ended.
    #[non_exhaustive]
    Outcome {
        /// Its reply gave the value.
        Accepted = "accepted",
        /// Its reply had issues.
        Rejected = "rejected",
        /// Its stream was dropped, since what had come could not be mended.
        Aborted = "aborted",
        /// The call or its stream failed.
        Failed = "failed",
        /// Its reply was read, but the run ended before the checks did.
        Unchecked = "unchecked",
    }
}

/// One call to a model, and what came of it.
///
/// ```
/// use llm_json_core::{Extractor, Layer, Outcome};
///
/// let error = Extractor::<u8>::new().max_retries(0).run("Pick a byte.", |_| "300").unwrap_err();
/// let attempt = &error.attempts()[0];
/// assert_eq!((attempt.outcome, attempt.layer()), (Outcome::Rejected, Some(Layer::Semantic)));
/// assert_eq!(attempt.reply.text, "300");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attempt {
    /// The name of the model, if its [`Rung`](crate::Rung) has one.
    pub model: Option<String>,
    /// What was sent, as [`Request::prompt`](crate::Request::prompt) gives it.
    pub prompt: String,
    /// What came back; after a failure, as much as had.
    pub reply: Reply,
    /// How it ended.
    pub outcome: Outcome,
    /// The local repairs of a reply that was read as a value.
    pub repairs: Vec<Repair>,
    /// Why the reply was rejected.
    pub issues: Vec<Issue>,
    /// Why the call failed.
    pub error: Option<ModelError>,
    /// The tokens that the model reported, or else an estimate.
    pub usage: Usage,
    /// How long the call took.
    pub elapsed: Duration,
    /// What the checks remarked on without rejecting it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Issue>,
    /// After a [targeted retry](crate::Extractor::targeted_retries), the earlier answer with this
    /// reply's parts in it. The spans of `issues` then point into this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged: Option<String>,
    /// What it cost, if its model has a [price](crate::Rung::price).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
}

impl Attempt {
    /// The text that the rules and checks were run on.
    pub(crate) fn text_read(&self) -> &str {
        self.view_read().text
    }

    pub(crate) fn view_read(&self) -> View<'_> {
        self.merged.as_ref().map_or_else(|| self.reply.view(), Viewable::view)
    }
    /// The layer that rejected the reply, if one did.
    pub fn layer(&self) -> Option<Layer> {
        self.issues.iter().map(Issue::layer).min()
    }
}

pub(super) fn total_usage(attempts: &[Attempt]) -> Usage {
    attempts.iter().fold(Usage::default(), |total, attempt| total + attempt.usage)
}

pub(super) fn total_cost(attempts: &[Attempt]) -> Option<Cost> {
    attempts.iter().filter_map(|attempt| attempt.cost).reduce(|total, cost| total + cost)
}

/// A finished run, without its type: what [reports and logs](crate::report) are made of.
///
/// See [`Extractor::on_finish`](crate::Extractor::on_finish).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The extractor's [label](crate::Extractor::label).
    pub label: String,
    /// The task, in the caller's words.
    pub task: String,
    /// How the value was obtained, if there is one.
    pub status: Option<Status>,
    /// Why no model gave a value, if none did.
    pub failure: Option<ErrorKind>,
    /// The accepted reply as JSON text, after local repair.
    pub answer: Option<String>,
    /// Every attempt, in order.
    pub attempts: Vec<Attempt>,
    /// The task's [id](crate::Task::with_id).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// When the run began. A log of version 1 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "humantime_serde")]
    pub timestamp: Option<SystemTime>,
    /// The system prompt as it was sent, with the schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// The turns before the task. Their attachments have no content.
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "stored")]
    pub history: Vec<Message>,
    /// The type and size of each of the task's attachments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// The user's message in the first call, where that was not the whole of its prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) user_prompt: Option<String>,
    /// The definitions of a turn's tools, in the form of OpenAI's chat API.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) tools: Vec<Value>,
    /// For a task with an [expected value](crate::Task::with_expected), whether each field was
    /// right, by its path without indices. The empty path is the whole answer.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub grades: BTreeMap<String, bool>,
}

impl Record {
    pub(super) const EMPTY: Self = Self {
        label: String::new(),
        task: String::new(),
        status: None,
        failure: None,
        answer: None,
        attempts: Vec::new(),
        id: None,
        timestamp: None,
        system: None,
        history: Vec::new(),
        attachments: Vec::new(),
        user_prompt: None,
        tools: Vec::new(),
        grades: BTreeMap::new(),
    };

    /// This run, once its value has failed verification.
    pub(crate) fn unverified(mut self) -> Self {
        self.grades.entry(String::new()).and_modify(|is_right| *is_right = false);
        Self { status: None, failure: Some(ErrorKind::Unverified), answer: None, ..self }
    }

    /// The cost of the attempts whose models have prices, if any has.
    pub fn cost(&self) -> Option<Cost> {
        total_cost(&self.attempts)
    }
    /// The tokens of all attempts.
    pub fn usage(&self) -> Usage {
        total_usage(&self.attempts)
    }
}
