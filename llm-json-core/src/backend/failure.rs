//! What a failed call means: worth a retry, a weaker constraint or another model, or final.
//!
//! Messages are searched as their letters alone, in lower case, so `response_format` and
//! `responseFormat` are one word.

use super::Backend;
use crate::basics::text::{clip, one_line};
use crate::extract::ModelError;
use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;
use std::error::Error;
use std::time::{Duration, SystemTime};

/// How servers name a constraint that they refuse, or the grammar made from it.
const CONSTRAINTS: &[&str] = &[
    "responseformat",
    "textformat",
    "jsonschema",
    "jsonobject",
    "jsonmode",
    "outputconfig",
    "outputformat",
    "responsemimetype",
    "structuredoutput",
    "toolchoice",
    "supporttools",
    "grammar",
    "toomanystates",
    "schemaistoocomplex",
];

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
const SPENT_QUOTAS: &[&str] =
    &["insufficientquota", "creditbalance", "spendlimit", "perday", "billingerror"];

/// The types of error that are the caller's fault, where no status says so.
const CALLERS_FAULTS: &[&str] = &["invalidrequesterror", "authenticationerror", "permissionerror"];

pub(super) struct Failure {
    pub(super) error: ModelError,
    pub(super) refusal: Option<Refusal>,
}

/// How a server turned down the constraint that it was asked for.
#[derive(Clone, Copy)]
pub(super) enum Refusal {
    /// It has a validator like that of OpenAI's strict mode, which the schema fails.
    InvalidSchema,
    Unsupported,
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        Self { error, refusal: None }
    }
}

/// What no message may show. A server may echo any of it.
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn of(backend: &Backend) -> Self {
        let query = backend.url.split_once('?').map(|(_, query)| query);
        let in_query = query.into_iter().flat_map(|query| query.split(['&', '=']));
        let in_headers = backend.headers.iter().flat_map(|(_, value)| value.split_whitespace());
        // Hiding a value such as `1` would garble the message.
        let values = in_query.chain(in_headers).filter(|value| value.len() >= 8);
        let all = backend.key.as_deref().into_iter().chain(query).chain(values);
        Self(all.filter(|secret| !secret.is_empty()).map(str::to_owned).collect())
    }

    pub(super) fn hide(&self, message: &str) -> String {
        let hide = |text: String, secret: &String| text.replace(secret, "[hidden]");
        one_line(&clip(&self.0.iter().fold(message.to_owned(), hide), 500))
    }
}

/// The HTTP client's message alone does not say that, for one, the connection was refused.
pub(super) fn in_transit(error: reqwest::Error) -> ModelError {
    let error = error.without_url();
    let chain = std::iter::successors(Some::<&dyn Error>(&error), |&cause| cause.source());
    let message = chain.map(ToString::to_string).collect::<Vec<_>>().join(": ");
    if error.is_builder() { ModelError::permanent(message) } else { ModelError::transient(message) }
}

/// An error that a server reported, by its status or in a frame.
pub(super) struct Complaint<'a> {
    body: &'a str,
    details: &'a Value,
    head: Option<&'a (StatusCode, HeaderMap)>,
}

impl<'a> Complaint<'a> {
    pub(super) fn find(
        body: &'a str,
        json: &'a Value,
        head: Option<&'a (StatusCode, HeaderMap)>,
    ) -> Option<Self> {
        let places = [json, &json[0], &json["response"], &json["choices"][0]];
        let nested = places.into_iter().map(|place| &place["error"]).find(|error| !error.is_null());
        let is_error = head.is_some() || json["type"] == "error" || json["object"] == "error";
        Some(Self { body, details: nested.or(is_error.then_some(json))?, head })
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
        let message = secrets.hide(&match self.head {
            Some((status, _)) => format!("HTTP {status}: {said}"),
            None => format!("the server reported: {said}"),
        });
        let code = self.details["code"].as_u64().filter(|code| (400..600).contains(code));
        let status = self.head.map(|(status, _)| u64::from(status.as_u16())).or(code);
        let labels = ["type", "code", "param", "details"].map(|key| self.details[key].to_string());
        let words = letters(&format!("{} {}", labels.join(" "), clip(&said, 600)));
        let says = |list: &[&str]| list.iter().any(|word| words.contains(word));

        let is_unsuitable = says(OVERFLOWS) || says(SPENT_QUOTAS);
        let is_transient = match (self.header("x-should-retry"), status) {
            (Some(advice @ ("true" | "false")), _) => advice == "true",
            _ if is_unsuitable => false,
            (_, Some(status)) => matches!(status, 408 | 409 | 429 | 500 | 502..),
            (_, None) => !says(CALLERS_FAULTS),
        };
        let error = match (is_transient, is_unsuitable) {
            (true, _) => ModelError::transient(message),
            (false, true) => ModelError::unsuitable(message),
            (false, false) => ModelError::permanent(message),
        };
        let refusal = match status {
            _ if is_unsuitable => None,
            Some(400 | 422) if says(&["invalidschema"]) => Some(Refusal::InvalidSchema),
            Some(400 | 422 | 501) if says(CONSTRAINTS) => Some(Refusal::Unsupported),
            _ => None,
        };
        let error = self.retry_after().into_iter().fold(error, ModelError::with_retry_after);
        Failure { error, refusal }
    }

    /// Its message. OpenRouter's is `Provider returned error`, with the cause beside it.
    fn said(&self) -> String {
        let message = self.details["message"].as_str().or(self.details.as_str());
        let message = message.unwrap_or(self.body);
        match &self.details["metadata"]["raw"] {
            Value::Null => message.to_owned(),
            Value::String(cause) => format!("{message}: {cause}"),
            cause => format!("{message}: {cause}"),
        }
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.head?.1.get(name)?.to_str().ok()
    }

    /// From the headers, or from Gemini's `RetryInfo`.
    fn retry_after(&self) -> Option<Duration> {
        let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
        let until = |date: &str| {
            let time = httpdate::parse_http_date(date).ok()?;
            Some(time.duration_since(SystemTime::now()).unwrap_or_default())
        };
        let in_body = || {
            let mut entries = self.details["details"].as_array()?.iter();
            seconds(entries.find_map(|entry| entry["retryDelay"].as_str())?.trim_end_matches('s'))
        };
        (self.header("retry-after-ms").and_then(seconds).map(|thousandfold| thousandfold / 1000))
            .or_else(|| self.header("retry-after").and_then(|text| seconds(text).or(until(text))))
            .or_else(in_body)
    }
}

fn letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect()
}
