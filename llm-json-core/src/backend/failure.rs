//! What a failed call means: worth a retry, worth a weaker constraint, or final.

use crate::basics::text::{clip, one_line};
use crate::extract::ModelError;
use genai::{Error, webc};
use serde_json::Value;
use std::time::{Duration, SystemTime};

/// How servers name the structured-output parameters, in lower case and without separators.
const PARAMETERS: &[&str] = &[
    "responseformat",
    "jsonschema",
    "jsonobject",
    "jsonmode",
    "outputconfig",
    "outputformat",
    "responsemimetype",
    "structuredoutput",
];

/// Faults whose messages name those parameters although the server takes them.
const OTHER_FAULTS: &[&str] = &["invalidschema", "contextlength", "contextsize"];

/// Errors in a 429, or in mid-stream, that waiting will not mend.
const LASTING: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit_exceeded",
    "PerDay",
    "invalid_request_error",
    "authentication_error",
    "permission_error",
    "billing_error",
    "exceed_context_size_error",
];

pub(super) struct Failure {
    pub(super) error: ModelError,
    /// Whether the server does not take the constraint that it was asked for.
    pub(super) refuses_constraint: bool,
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        Self { error, refuses_constraint: false }
    }
}

/// genai's own error is not kept: it can hold the request, and a server may echo a key.
pub(super) fn classify(error: &Error, secrets: &[String]) -> Failure {
    let error = match error {
        Error::WebStream { error: inner, .. } => inner.downcast_ref().unwrap_or(error),
        _ => error,
    };
    let body = match error {
        Error::HttpError { body, .. }
        | Error::WebModelCall {
            webc_error: webc::Error::ResponseFailedStatus { body, .. }, ..
        } => body.clone(),
        Error::ChatResponse { body, .. } => body.to_string(),
        Error::ChatResponseGeneration { response_body, .. } => response_body.to_string(),
        _ => String::new(),
    };
    let json: Value = body.parse().unwrap_or_default();
    let details =
        [&json["error"], &json[0]["error"]].into_iter().find(|at| !at.is_null()).unwrap_or(&json);
    let said = details["message"].as_str().or(details.as_str()).unwrap_or(&body);
    let header = |name: &str| error.headers()?.get(name)?.to_str().ok();
    let status = error.status().map(|status| status.as_u16());

    let lasting = LASTING.iter().any(|word| body.contains(word));
    let transient = match (header("x-should-retry"), status) {
        (Some(advice @ ("true" | "false")), _) => advice == "true",
        (_, Some(429)) => !lasting,
        (_, Some(status)) => matches!(status, 408 | 409 | 500 | 502..),
        (_, None) => !lasting && is_in_transit(error),
    };
    let message = match error.status() {
        Some(status) => format!("HTTP {status}: {said}"),
        None if said.is_empty() => describe(error),
        None => format!("the server reported: {said}"),
    };
    let message = secrets.iter().fold(message, |text, secret| text.replace(secret, "[hidden]"));
    let message = one_line(&clip(&message, 500));
    let mut failure =
        if transient { ModelError::transient(message) } else { ModelError::permanent(message) };
    if let Some(wait) = retry_after(header, details) {
        failure = failure.with_retry_after(wait);
    }
    let refuses_constraint = matches!(status, Some(400 | 422 | 501))
        && names_parameter(&format!("{} {}", details["param"], clip(said, 300)));
    Failure { error: failure, refuses_constraint }
}

fn is_in_transit(error: &Error) -> bool {
    match error {
        Error::WebModelCall { webc_error: webc::Error::Reqwest(cause), .. } => !cause.is_builder(),
        Error::WebModelCall { .. }
        | Error::WebStream { .. }
        | Error::StreamParse { .. }
        | Error::ChatResponse { .. }
        | Error::ChatResponseGeneration { .. } => true,
        _ => false,
    }
}

/// The HTTP client's message alone does not say that, for one, the connection was refused.
fn describe(error: &Error) -> String {
    let cause: &dyn std::error::Error = match error {
        Error::WebModelCall { webc_error: webc::Error::Reqwest(cause), .. } => cause,
        Error::WebModelCall { webc_error, .. } => webc_error,
        Error::WebStream { error, .. } => &**error,
        _ => error,
    };
    let chain = std::iter::successors(Some(cause), |&cause| cause.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

fn names_parameter(message: &str) -> bool {
    let letters = message.to_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
    let has_any = |words: &[&str]| words.iter().any(|word| letters.contains(word));
    has_any(PARAMETERS) && !has_any(OTHER_FAULTS)
}

/// From the headers, or from Gemini's `RetryInfo`.
fn retry_after<'a>(header: impl Fn(&str) -> Option<&'a str>, details: &Value) -> Option<Duration> {
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until = |date: &str| {
        Some(
            httpdate::parse_http_date(date)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    };
    let in_body = || {
        let delay =
            details["details"].as_array()?.iter().find_map(|entry| entry["retryDelay"].as_str())?;
        seconds(delay.trim_end_matches('s'))
    };
    (header("retry-after-ms").and_then(seconds).map(|thousandfold| thousandfold / 1000))
        .or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| until(text))))
        .or_else(in_body)
}
