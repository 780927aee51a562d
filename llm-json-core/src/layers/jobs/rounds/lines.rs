//! The lines of a batch as each provider has them: requests in, and results out.

use crate::base::reply::Constraint;
use crate::model::conversation::Request;
use crate::model::fingerprint::Fingerprint;
use crate::model::hasher::Hasher;
use crate::provider::wire::{Api, Form, Plan};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::fmt;

/// Names one request of one task.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    pub(super) task: u64,
    request: u128,
}

impl Key {
    pub(super) fn of_task(id: &str, fingerprint: Fingerprint) -> u64 {
        let mut hasher = Hasher::default();
        hasher.add("id", id).add("task", fingerprint.0);
        first_bytes(hasher.finish(), 8) as u64
    }

    pub(super) fn new(task: u64, request: &Request) -> Self {
        Self { task, request: first_bytes(request.fingerprint(), 12) }
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let (task, request) = text.split_once('-')?;
        let task = u64::from_str_radix(task, 16).ok()?;
        Some(Self { task, request: u128::from_str_radix(request, 16).ok()? })
    }
}

fn first_bytes(fingerprint: Fingerprint, count: usize) -> u128 {
    fingerprint.0[..count].iter().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

/// With a batch's name before it, this fits the 64 characters that Anthropic allows.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}-{:024x}", self.task, self.request)
    }
}

/// The most that one batch may hold.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) requests: u64,
    pub(super) bytes: u64,
}

/// The most that a line, or a batch, adds to the bodies in it.
pub(super) const WRAPPING: u64 = 200;

impl Limits {
    pub(super) fn of(form: Form) -> Self {
        let (requests, megabytes) = match form {
            Form::Chat | Form::Responses => (50_000, 200),
            Form::Messages => (100_000, 256),
            Form::GenerateContent => (u64::MAX, 2000),
        };
        Self { requests, bytes: megabytes * 1_000_000 - WRAPPING }
    }
}

/// OpenAI's name for the endpoint that a batch is for.
pub(super) fn endpoint(form: Form) -> &'static str {
    if form == Form::Responses { "/v1/responses" } else { "/v1/chat/completions" }
}

/// The first way in which a batch puts `request`.
pub(super) fn first_plan(api: &Api, request: &Request) -> Plan {
    let plan = api.plan(request);
    match (plan.form, plan.constraint) {
        // Gemini's batches have answered a `responseJsonSchema` with nulls, which look like an answer.
        (Form::GenerateContent, Constraint::Schema(_)) => {
            Plan { constraint: Constraint::Json, ..plan }
        }
        _ => plan,
    }
}

/// The line that asks `body`, which is JSON on one line.
pub(super) fn request(form: Form, batch: &str, key: Key, body: &str) -> String {
    let id = format!("\"{batch}-{key}\"");
    let url = endpoint(form);
    match form {
        Form::Chat | Form::Responses => {
            format!(
                "{{\"custom_id\":{id},\"method\":\"POST\",\"url\":\"{url}\",\"body\":{body}}}\n"
            )
        }
        Form::Messages => format!("{{\"custom_id\":{id},\"params\":{body}}}\n"),
        Form::GenerateContent => format!("{{\"key\":{id},\"request\":{body}}}\n"),
    }
}

/// The request that a `line` of `batch` asks. Its id is its first value.
pub(super) fn key_of_request(line: &str, batch: &str) -> Option<Key> {
    Key::parse(line.split('"').nth(3)?.strip_prefix(batch)?.strip_prefix('-')?)
}

/// A line of results. Bodies stay text, since parsing would round the numbers in a tool call.
#[derive(Deserialize)]
pub(super) struct ResultLine<'a> {
    #[serde(alias = "key")]
    custom_id: String,
    #[serde(borrow, alias = "result")]
    response: Option<&'a RawValue>,
    #[serde(default)]
    error: Value,
}

/// What OpenAI's `response` or Anthropic's `result` holds.
#[derive(Deserialize)]
struct Envelope<'a> {
    /// A table library may have made it `200.0` or `"200"`.
    #[serde(default)]
    status_code: Value,
    #[serde(borrow, alias = "message")]
    body: Option<&'a RawValue>,
    #[serde(default)]
    error: Value,
}

impl ResultLine<'_> {
    /// The request that it answers, if that is one of `batch`. The request's own line answers none.
    pub(super) fn key(&self, batch: &str) -> Option<Key> {
        if self.response.is_none() && self.error.is_null() {
            return None;
        }
        Key::parse(self.custom_id.strip_prefix(batch)?.strip_prefix('-')?)
    }

    /// The status and body that the request would have had outside a batch, unless it was never run.
    pub(super) fn response(&self, form: Form) -> Option<(u16, String)> {
        let failed =
            |error: &Value| Some((status_of(error)?, json!({ "error": error }).to_string()));
        match self.response {
            None => failed(&self.error),
            Some(body) if form == Form::GenerateContent => Some((200, body.get().to_owned())),
            Some(envelope) => match serde_json::from_str(envelope.get()) {
                Ok(Envelope { status_code, body: Some(body), .. }) => {
                    let status =
                        status_code.as_f64().or_else(|| status_code.as_str()?.parse().ok());
                    Some((status.unwrap_or(200.0) as u16, body.get().to_owned()))
                }
                Ok(Envelope { error, .. }) => failed(error.get("error").unwrap_or(&self.error)),
                // It may have been paid for, so it must show as an attempt that failed.
                Err(_) => Some((200, envelope.get().to_owned())),
            },
        }
    }
}

/// The HTTP status that an error would have had outside a batch, unless it only says that the batch
/// ended first. Anthropic gives a type, and Gemini one of gRPC's codes.
fn status_of(error: &Value) -> Option<u16> {
    let word = error["type"].as_str().or(error["code"].as_str()).unwrap_or_default();
    Some(match (word, error["code"].as_u64().unwrap_or(0)) {
        _ if error.is_null() => return None,
        ("batch_expired" | "batch_cancelled", _) | (_, 1) => return None,
        ("invalid_request_error" | "billing_error", _) | (_, 3 | 9 | 11) => 400,
        ("authentication_error", _) | (_, 16) => 401,
        ("permission_error", _) | (_, 7) => 403,
        ("not_found_error", _) | (_, 5) => 404,
        ("request_too_large", _) => 413,
        ("rate_limit_error", _) | (_, 8) => 429,
        (_, status @ 400..600) => status as u16,
        _ => 500,
    })
}
