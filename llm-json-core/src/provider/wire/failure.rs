//! What a failed call means: worth a retry, another request or another model, or final.
//!
//! Messages are searched as their letters alone, in lower case, so `response_format` and
//! `responseFormat` are one word.

use super::secrets::Secrets;
use crate::base::text::clip;
use crate::model::ModelError;
use serde_json::Value;
use std::error::Error;
use std::time::Duration;

/// Faults of one model, which waiting will not mend and another model may not have.
const OVERFLOWS: &[&str] = &[
    "contextlength",
    "contextsize",
    "contextwindow",
    "promptistoolong",
    "inputistoolong",
    "maximumnumberoftokens",
    "maximumpromptlength",
    "requesttoolarge",
];
const SPENT_QUOTAS: &[&str] = &[
    "insufficientquota",
    "creditbalance",
    "spendlimit",
    "usagelimit",
    "perday",
    "billingerror",
    "billinghardlimit",
];

/// The types and codes of error that are the caller's fault, where no status says so.
const CALLERS_FAULTS: &[&str] = &[
    "invalid",
    "authenticationerror",
    "permissionerror",
    "notfound",
    "policy",
    "image",
    "unsupported",
    "mismatch",
];

/// What a response says before its body.
#[derive(Default)]
pub(crate) struct Head {
    pub(crate) status: u16,
    pub(crate) should_retry: Option<bool>,
    pub(crate) retry_after: Option<Duration>,
}

impl Head {
    /// What a response with an error's status means, on any of a provider's endpoints.
    pub(crate) fn complaint(&self, body: &str, secrets: &Secrets) -> ModelError {
        let json = body.parse().unwrap_or_default();
        let whole = Complaint { body, details: &json, head: self };
        Complaint::find(body, &json, self).unwrap_or(whole).into_failure(secrets).error
    }

    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

pub(crate) struct Failure {
    pub(crate) error: ModelError,
    /// What the server had against the request, if another might do.
    pub(crate) objection: Option<Objection>,
}

#[derive(PartialEq)]
pub(crate) struct Objection {
    pub(crate) status: u16,
    words: String,
}

impl Objection {
    pub(crate) fn says(&self, any_of: &[&str]) -> bool {
        any_of.iter().any(|word| self.words.contains(word))
    }
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        Self { error, objection: None }
    }
}

/// What a whole response has against its request, if another request might do.
pub(crate) fn objection(status: u16, body: &str) -> Option<Objection> {
    let head = Head { status, ..Head::default() };
    if head.is_success() {
        return None;
    }
    let json = body.parse().unwrap_or_default();
    let complaint = Complaint::find(body, &json, &head)?;
    if complaint.failed_generation().is_some() || complaint.is_content_filter() {
        return None;
    }
    complaint.into_failure(&Secrets::default()).objection
}

/// An HTTP client's message alone does not say that, for one, the connection was refused.
pub(crate) fn in_transit(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&cause| cause.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// An error that a server reported, by its status or in a frame.
pub(super) struct Complaint<'a> {
    body: &'a str,
    details: &'a Value,
    head: &'a Head,
}

impl<'a> Complaint<'a> {
    pub(super) fn find(body: &'a str, json: &'a Value, head: &'a Head) -> Option<Self> {
        let places = [json, &json[0], &json["response"], &json["choices"][0]];
        let nested = places.into_iter().map(|place| &place["error"]).find(|error| !error.is_null());
        let is_error = !head.is_success() || json["type"] == "error" || json["object"] == "error";
        let details = match nested {
            Some(error) => error,
            None if is_error => json,
            None => return None,
        };
        Some(Self { body, details, head })
    }

    /// The text that Groq generated and then found fault with.
    pub(super) fn failed_generation(&self) -> Option<&'a str> {
        self.details["failed_generation"].as_str()
    }

    /// Azure answers so with a 400.
    pub(super) fn is_content_filter(&self) -> bool {
        self.details["code"] == "content_filter"
    }

    pub(super) fn into_failure(self, secrets: &Secrets) -> Failure {
        let said = self.said();
        let head = self.head;
        let stated = (!head.is_success()).then_some(head.status);
        let message = secrets.hide(&match stated {
            Some(status) => format!("HTTP {status}: {said}"),
            None => format!("the server reported: {said}"),
        });
        let code = self.details["code"].as_u64().filter(|code| (400..600).contains(code));
        let status = stated.or(code.map(|code| code as u16));
        let labels = ["type", "code", "param", "details"].map(|key| self.details[key].to_string());
        let words = letters(&format!("{} {}", labels.join(" "), clip(&said, 600)));
        let objection = Objection { status: status.unwrap_or(400), words };

        let is_spent = status == Some(402) || objection.says(SPENT_QUOTAS);
        let is_unsuitable = is_spent || objection.says(OVERFLOWS);
        let is_transient = head.should_retry.unwrap_or_else(|| match status {
            _ if is_unsuitable => false,
            Some(status) => matches!(status, 408 | 409 | 429 | 500 | 502..),
            None => {
                let kind = letters(&labels[..2].concat());
                !CALLERS_FAULTS.iter().any(|word| kind.contains(word))
            }
        });
        let mut error = if is_transient {
            ModelError::transient(message)
        } else if is_spent {
            ModelError::spent_quota(message)
        } else if is_unsuitable {
            ModelError::unsuitable(message)
        } else {
            ModelError::permanent(message)
        };
        if let Some(wait) = head.retry_after.or_else(|| self.retry_delay()) {
            error = error.with_retry_after(wait);
        }
        Failure { error, objection: (!is_transient && !is_unsuitable).then_some(objection) }
    }

    /// Its message. OpenRouter's is `Provider returned error`, with the cause beside it.
    pub(super) fn said(&self) -> String {
        let message = self.details["message"].as_str().or(self.details.as_str());
        let message = message.unwrap_or(self.body);
        match &self.details["metadata"]["raw"] {
            Value::Null => message.to_owned(),
            Value::String(cause) => format!("{message}: {cause}"),
            cause => format!("{message}: {cause}"),
        }
    }

    /// From Gemini's `RetryInfo`.
    fn retry_delay(&self) -> Option<Duration> {
        let mut entries = self.details["details"].as_array()?.iter();
        let delay = entries.find_map(|entry| entry["retryDelay"].as_str())?;
        Duration::try_from_secs_f64(delay.trim_end_matches('s').parse().ok()?).ok()
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect()
}
