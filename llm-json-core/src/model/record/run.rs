//! The record of a run.

use super::attempt::{Attempt, total_cost, total_usage};
use crate::base::outcome::{Absence, Doubt, Probability, Status, named_enum};
use crate::base::reply::Usage;
use crate::model::conversation::{Attachment, Cost, Message, stored};
use crate::model::fingerprint::Fingerprint;
use crate::read::answer::Change;
use crate::source::{Evidence, Source};
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::SystemTime;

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
        /// A setting is at fault, such as an example that breaks the rules, or a model that lacks a name.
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
        /// The task does not give a required value. The error's [`Absence`] names it.
        Absent = "absent",
    }
}

impl ErrorKind {
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Exhausted => "no reply was usable",
            Self::Model => "the model call failed",
            Self::Unavailable => "the model stayed unavailable",
            Self::Refused => "the model refused the task",
            Self::ContentFilter => "a content filter stopped the reply",
            Self::TokenBudget => "the token budget allows no further call",
            Self::Deadline => "the deadline allows no further call",
            Self::CircuitOpen => "the model is paused after repeated failures",
            Self::Setup => "the extractor cannot run",
            Self::Check => "a check could not be run",
            Self::CostBudget => "the budget in money allows no further call",
            Self::Cancelled => "the run was cancelled",
            Self::Panicked => "the run panicked",
            Self::Unverified => "the value failed verification",
            Self::Absent => "the task does not give a required value",
        }
    }

    /// Whether running the task again would only cost the same again.
    pub(crate) fn would_recur(self) -> bool {
        use ErrorKind::*;
        matches!(
            self,
            Exhausted | Absent | Refused | ContentFilter | TokenBudget | CostBudget | Unverified
        )
    }

    /// A fallback would hide a fault that someone must mend, or a refusal that they must hear of.
    pub(crate) fn allows_fallback(self) -> bool {
        use ErrorKind::*;
        matches!(
            self,
            Exhausted | Absent | Unavailable | TokenBudget | CostBudget | Deadline | CircuitOpen
        )
    }
}

/// A finished run, without its type: what [reports and logs](crate::report) are made of.
///
/// See [`Extractor::on_finish`](crate::Extractor::on_finish).
///
/// A line of the attempt log has these fields, less some that are empty, and these keys besides:
///
/// | key | holds |
/// | --- | --- |
/// | `version`, `checksum` | the format's version, and a hash of the answer and the replies |
/// | `user_prompt`, `tools` | the first user message, if the prompt had more, and a turn's tool definitions |
/// | `current` | the value that an update began with |
/// | `schema`, `opinions` | a hash of the schema, and the models that were to give opinions |
/// | `expected`, `ungraded` | the expected value, and the paths that are left out of grading |
/// | `wrong`, `unlike` | the paths that differ from it, and those that differ by more than spelling |
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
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
    /// The task's [fingerprint](crate::Extractor::fingerprint). A log before version 3 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Fingerprint>,
    /// The task's [sources](crate::Task::with_source).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    /// Where each value that was found stands in those, by its path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub evidence: BTreeMap<String, Evidence>,
    /// The fields that need a person's eye.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
    /// The value that an update began with, as JSON text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) current: Option<String>,
    /// What an update changed in the task's current value.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// The probability of each value's least likely token, by its path, where the replies say.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub probabilities: BTreeMap<String, Probability>,
    /// What the task does not give, if the run ended as [`ErrorKind::Absent`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub absence: Option<Absence>,
    /// What kept the run from some of its calls, where `failure` does not show that a later run could
    /// do better: an opinion's model that was down, empty replies, or a job's budget.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interruption: Option<ErrorKind>,
    /// Whether it was read from a line that has none, so that it is written as it was.
    #[serde(skip)]
    pub(crate) lacks_checksum: bool,
    /// Names the schema, with its rules and descriptions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) schema: Option<Fingerprint>,
    /// The models that were to give second opinions, whether or not they could.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) opinions: Vec<String>,
    /// The expected value, as JSON text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) expected: Option<String>,
    /// The paths in the answer at which it differs from that. A missing item has its list's path,
    /// once for each of its fields.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) wrong: Vec<String>,
    /// Those at which it differs by more than case, spacing or notation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unlike: Vec<String>,
    /// The paths that its task leaves out of grading.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) ungraded: Vec<String>,
}

impl Record {
    pub(crate) const EMPTY: Self = Self {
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
        fingerprint: None,
        sources: Vec::new(),
        evidence: BTreeMap::new(),
        doubts: Vec::new(),
        current: None,
        changes: Vec::new(),
        probabilities: BTreeMap::new(),
        absence: None,
        interruption: None,
        lacks_checksum: false,
        schema: None,
        opinions: Vec::new(),
        expected: None,
        wrong: Vec::new(),
        unlike: Vec::new(),
        ungraded: Vec::new(),
    };

    /// This run, once its value has failed verification.
    pub(crate) fn unverified(mut self) -> Self {
        if let Some(is_right) = self.grades.get_mut("") {
            *is_right = false;
        }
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
