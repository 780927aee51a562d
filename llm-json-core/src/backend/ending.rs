//! Why a reply ended. genai drops refusals and blocked prompts, so those come from the raw body.

use crate::extract::ModelError;
use crate::reply::{Finish, Reply, Usage};
use genai::chat::StopReason;
use serde_json::Value;

/// Stop reasons that say the text is not to be trusted.
const FAILURES: &[&str] =
    &["schema_enforcement_failed", "MALFORMED_RESPONSE", "OTHER", "abort", "error"];

#[derive(Default)]
pub(super) struct Ending {
    refusal: String,
    pub(super) is_blocked: bool,
    pub(super) reason: Option<StopReason>,
}

impl Ending {
    /// Looks at a whole body, or at one frame of a stream.
    pub(super) fn observe(&mut self, body: &Value) {
        let choice = &body["choices"][0];
        let refusal = choice["message"]["refusal"].as_str().or(choice["delta"]["refusal"].as_str());
        self.refusal.extend(refusal);
        self.is_blocked |= body["promptFeedback"]["blockReason"].is_string();
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty()) {
            self.reason = Some(reason.to_owned().into());
        }
    }

    /// Whether the server said anything at all about the end.
    pub(super) fn is_stated(&self) -> bool {
        self.reason.is_some() || self.is_blocked || !self.refusal.is_empty()
    }

    pub(super) fn into_reply(
        self,
        text: String,
        usage: Option<&genai::chat::Usage>,
    ) -> Result<Reply, ModelError> {
        let finish = match self.reason.as_ref().map(|reason| (reason, reason.raw())) {
            _ if !self.refusal.is_empty() => Some(Finish::Refusal),
            _ if self.is_blocked => Some(Finish::ContentFilter),
            Some((_, "refusal")) => Some(Finish::Refusal),
            Some((StopReason::ContentFilter(_), _) | (_, "ESCALATION")) => {
                Some(Finish::ContentFilter)
            }
            Some((StopReason::MaxTokens(_), _) | (_, "CONTINUATION")) => Some(Finish::Length),
            Some((StopReason::Completed(_), _)) => Some(Finish::Stop),
            Some((_, raw)) if FAILURES.contains(&raw) => {
                return Err(ModelError::transient(format!(
                    "the server ended the reply with `{raw}`"
                )));
            }
            _ => None,
        };
        let count = |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok());
        let usage = usage.and_then(|usage| {
            Some(Usage::new(
                count(usage.prompt_tokens)?,
                count(usage.completion_tokens).unwrap_or(0),
            ))
        });
        Ok(Reply { text: text + &self.refusal, finish, usage, constraint: None })
    }
}
