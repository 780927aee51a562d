//! The account of a run.

use super::{ErrorKind, ModelError};
use crate::outcome::{Issue, Layer, Repair, Status, named_enum};
use crate::reply::{Reply, Usage};
use serde::{Deserialize, Serialize};
use std::time::Duration;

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
    /// How long the call and the reading took.
    pub elapsed: Duration,
}

impl Attempt {
    /// The layer that rejected the reply, if one did.
    pub fn layer(&self) -> Option<Layer> {
        self.issues.iter().map(Issue::layer).min()
    }
}

pub(super) fn total_usage(attempts: &[Attempt]) -> Usage {
    attempts.iter().fold(Usage::default(), |total, attempt| total + attempt.usage)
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
}

impl Record {
    /// The tokens of all attempts.
    pub fn usage(&self) -> Usage {
        total_usage(&self.attempts)
    }
}
