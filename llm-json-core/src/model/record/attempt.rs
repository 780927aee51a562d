//! One call to a model.

use super::model_error::ModelError;
use crate::base::names::fold;
use crate::base::outcome::{Issue, Layer, Repair, named_enum};
use crate::base::reply::{Finish, Reply, Usage, View, Viewable};
use crate::model::conversation::Cost;
use crate::read::decode::Options;
use crate::schema::{Encoding, Schema};
use serde::Serialize;
use std::borrow::Cow;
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
        /// Its reply was read, but the run ended before the checks did.
        Unchecked = "unchecked",
    }
}

/// One call to a model, and what came of it.
///
/// ```
/// use llm_json_core::read::Layer;
/// use llm_json_core::run::Outcome;
/// use llm_json_core::Extractor;
///
/// let error = Extractor::<u8>::new().max_retries(0).run("Pick a byte.", |_| "300").unwrap_err();
/// let attempt = &error.attempts()[0];
/// assert_eq!((attempt.outcome, attempt.layer()), (Outcome::Rejected, Some(Layer::Semantic)));
/// assert_eq!(attempt.reply.text, "300");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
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
    /// The local repairs of a reply that gave the value, or a part of it.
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
    /// Whether the reply had been paid for before, as one from a [cache](crate::cache) has. It then
    /// has no usage and no cost.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cached: bool,
    /// Whether the [cache](crate::cache) failed to keep the reply, so that it may be paid for again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uncached: bool,
    /// Which [piece](crate::Extractor::piece_size) of a long source it was about, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub piece: Option<usize>,
    /// Which [second opinion](crate::Extractor::second_opinions) it was for, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opinion: Option<usize>,
}

impl Attempt {
    /// The text that the rules and checks were run on.
    pub(crate) fn text_read(&self) -> &str {
        self.view_read().text
    }

    pub(crate) fn view_read(&self) -> View<'_> {
        self.merged.as_ref().map_or_else(|| self.reply.view(), Viewable::view)
    }

    /// Whether its reply was rejected for saying nothing, which is the provider's doing.
    pub(crate) fn is_lost(&self) -> bool {
        self.outcome != Outcome::Accepted && self.error.is_none() && is_blank(&self.reply)
    }

    /// What the server calls the model, if that was asked for the answer and has no name of ours.
    pub(crate) fn unnamed_model(&self) -> Option<&str> {
        self.reply.model.as_deref().filter(|_| self.model.is_none() && self.opinion.is_none())
    }

    /// What the model wrote before its answer under [`think_first`](crate::Extractor::think_first). A
    /// provider's own thinking is in the reply's [`provider_state`](Reply::provider_state) instead.
    pub fn explanation(&self) -> Option<String> {
        let reply = self.reply.view();
        if !reply.is_explained {
            return None;
        }
        let anything = Options::new(Cow::Borrowed(Schema::of::<serde_json::Value>())).trusting();
        let read = anything.answer(View { is_explained: false, ..reply }, None).ok()?;
        let mut members = read.value(reply.text).members();
        let explanation = members.find(|member| fold(member.key()) == Encoding::EXPLANATION)?;
        Some(if explanation.kind().is_text() {
            explanation.text().to_owned()
        } else {
            explanation.to_json()
        })
    }

    pub(crate) fn lacks_explanation(&self) -> bool {
        self.reply.view().is_explained && self.explanation().is_none()
    }

    /// The layer that rejected the reply, if one did.
    pub fn layer(&self) -> Option<Layer> {
        self.issues.iter().map(Issue::layer).min()
    }
}

/// Whether `reply` says nothing, and gives no reason such as a limit or a filter.
pub(crate) fn is_blank(reply: &Reply) -> bool {
    let has_reason = reply.fault.is_some() || !matches!(reply.finish, None | Some(Finish::Stop));
    reply.text.trim().is_empty() && reply.tool_calls.is_empty() && !has_reason
}

pub(crate) fn total_usage(attempts: &[Attempt]) -> Usage {
    attempts.iter().fold(Usage::default(), |total, attempt| total + attempt.usage)
}

pub(crate) fn total_cost(attempts: &[Attempt]) -> Option<Cost> {
    attempts.iter().filter_map(|attempt| attempt.cost).reduce(|total, cost| total + cost)
}
