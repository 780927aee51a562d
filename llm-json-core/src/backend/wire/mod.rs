//! The forms that requests and replies take: one module for each API.

mod chat;
mod generate_content;
mod messages;
mod responses;

pub(super) use chat::Chat;
pub(super) use generate_content::GenerateContent;
pub(super) use messages::Messages;
pub(super) use responses::Responses;

use super::answer::Answer;
use crate::conversation::{Attachment, Message, Request, Role};
use crate::dialect::ToolFormat;
use crate::facts::Encoding;
use crate::reply::{Constraint, Dialect, ToolCall, Usage};
use reqwest::Url;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::collections::HashMap;

/// The name of the schema, or of the tool that is forced.
const ANSWER: &str = "answer";

pub(super) trait Wire: Sync + std::panic::RefUnwindSafe {
    /// Makes the base URL into the endpoint's.
    fn locate(&self, url: &mut Url, ask: &Ask<'_>);

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)>;

    /// Whether it has a JSON mode for an answer that is, or is not, an object.
    fn has_json_mode(&self, is_object: bool) -> bool;

    /// The request's body, or what the API cannot take.
    fn body(&self, ask: &Ask<'_>) -> Result<Value, String>;

    /// Takes in a whole response or one event of a stream, given both as text and parsed.
    fn absorb(&self, text: &str, frame: &Value, answer: &mut Answer);
}

pub(super) struct Ask<'a> {
    model: &'a str,
    request: &'a Request,
    constraint: Constraint,
    /// The answer's schema, if the constraint has one.
    schema: Value,
    streamed: bool,
}

impl<'a> Ask<'a> {
    pub(super) fn new(
        model: &'a str,
        request: &'a Request,
        constraint: Constraint,
        streamed: bool,
    ) -> Result<Self, String> {
        let schema = match constraint {
            Constraint::Schema(dialect) | Constraint::Tool(dialect) => {
                let lowered = request.schema().lower_with(dialect, Encoding::of(Some(constraint)));
                lowered.map_err(|error| error.to_string())?.to_value()
            }
            Constraint::Json | Constraint::PromptOnly => Value::Null,
        };
        Ok(Self { model, request, constraint, schema, streamed })
    }

    /// The caller's tools, or null.
    fn tools(&self, format: ToolFormat) -> Value {
        self.request.tools().map(|tools| tools.definitions(format).to_value()).unwrap_or_default()
    }

    /// The answer's schema under `key`. It is `strict` only in the dialect that the API's strict
    /// mode takes.
    fn named_schema(&self, key: &str, strict_in: Dialect) -> Value {
        let is_strict =
            [Constraint::Schema(strict_in), Constraint::Tool(strict_in)].contains(&self.constraint);
        given(json!({ "name": ANSWER, "strict": is_strict.then_some(true), key: self.schema }))
    }
}

/// Appends `endpoint` to a base that may end in it already, or may have no path and so no version.
fn append_path(url: &mut Url, version: &str, endpoint: &str) {
    let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
    let base = base.strip_suffix(endpoint).unwrap_or(base);
    url.set_path(&format!("{}{endpoint}", if base.is_empty() { version } else { base }));
}

fn bearer(key: Option<&str>) -> Vec<(&'static str, String)> {
    key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
}

/// A message's files, each as `part` has it. One that it has no form for is an error.
fn attached(
    message: &Message,
    api: &str,
    part: impl Fn(&Attachment) -> Option<Value>,
) -> Result<Vec<Value>, String> {
    if message.role != Role::User && !message.attachments.is_empty() {
        return Err(format!("{api} takes no attachment in a message of the role {}", message.role));
    }
    message.attachments.iter().map(|file| part(file).ok_or_else(|| file.refused_by(api))).collect()
}

/// Adds `parts` to the last turn if it has this role, as the results of parallel calls must be.
fn push_turn(turns: &mut Vec<(&'static str, Vec<Value>)>, role: &'static str, parts: Vec<Value>) {
    match turns.last_mut() {
        _ if parts.is_empty() => {}
        Some((last, earlier)) if *last == role => earlier.extend(parts),
        _ => turns.push((role, parts)),
    }
}

/// A call's arguments, for an API that takes only an object.
fn arguments_object(call: &ToolCall) -> Value {
    match call.arguments.parse() {
        Ok(object @ Value::Object(_)) => object,
        _ if call.arguments.trim().is_empty() => json!({}),
        _ => json!({ "invalid_json": call.arguments }),
    }
}

/// The JSON text at `path`. Parsing and printing it again would round `0.10000000000000000001`,
/// and hide a repeated key.
fn raw<'a>(text: &'a str, path: &str) -> Option<&'a str> {
    path.split('/').try_fold(text, |text, step| match step.parse::<usize>() {
        Ok(index) => Some(serde_json::from_str::<Vec<&RawValue>>(text).ok()?.get(index)?.get()),
        Err(_) => {
            Some(serde_json::from_str::<HashMap<String, &RawValue>>(text).ok()?.get(step)?.get())
        }
    })
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> impl Iterator<Item = (u64, &Value)> {
    (0..).zip(value.as_array().into_iter().flatten())
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// The counts of either of OpenAI's APIs, which differ only in their words for the two sides.
fn openai_usage(usage: &Value, input: &str, output: &str) -> Option<Usage> {
    let input_tokens = usage[format!("{input}_tokens")].as_u64()?;
    // xAI leaves reasoning out of the output, but not out of the total.
    let rest = count(&usage["total_tokens"]).saturating_sub(input_tokens);
    let cached = count(&usage[format!("{input}_tokens_details")]["cached_tokens"]);
    Some(Usage {
        cached_tokens: cached.max(count(&usage["prompt_cache_hit_tokens"])),
        reasoning_tokens: count(&usage[format!("{output}_tokens_details")]["reasoning_tokens"]),
        ..Usage::new(input_tokens, count(&usage[format!("{output}_tokens")]).max(rest))
    })
}

/// `object` less its null members.
fn given(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// Applies a JSON merge patch (RFC 7396).
pub(super) fn merge(target: &mut Value, patch: &Value) {
    let (Value::Object(members), Value::Object(changes)) = (&mut *target, patch) else {
        return target.clone_from(patch);
    };
    for (key, change) in changes {
        match change {
            Value::Null => drop(members.shift_remove(key)),
            _ => merge(members.entry(key).or_insert(Value::Null), change),
        }
    }
}
