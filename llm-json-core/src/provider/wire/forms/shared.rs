//! What each API's module must do, and what several do alike.

use crate::base::reply::{ToolCall, Usage};
use crate::model::conversation::{Attachment, Message, Role};
use crate::provider::wire::answer::Answer;
use crate::provider::wire::ask::Ask;
use crate::provider::wire::json::{count, items, text};
use crate::provider::wire::state::digest;
use serde_json::{Value, json};

/// What Gemini takes for the signature of a call that it did not make.
pub(super) const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub(in crate::provider::wire) trait Protocol {
    /// Stored state has this name, so it may not change.
    fn name(&self) -> &'static str;

    /// The path of the API's base, from one that may lack the version or end in the endpoint.
    fn base(&self, path: &str) -> String {
        let path = path.strip_suffix("/responses").unwrap_or(path);
        if path.is_empty() { "/v1" } else { path }.to_owned()
    }

    /// The path of the call, under the base.
    fn endpoint(&self, ask: &Ask<'_>) -> String;

    /// Whether it has a JSON mode for an answer that is, or is not, an object.
    fn has_json_mode(&self, is_object: bool) -> bool {
        is_object
    }

    /// The request's body, or what the API cannot take.
    fn body(&self, ask: &Ask<'_>) -> Result<Value, String>;

    /// Takes in a whole response or one event of a stream, given both as text and parsed.
    fn absorb(&self, source: &str, frame: &Value, answer: &mut Answer);

    /// For each block of the turn that answers `ask`, a digest of all that the API binds it to.
    fn prefixes(&self, _: &Ask<'_>, _turn: &Message) -> Vec<String> {
        Vec::new()
    }
}

/// A message's files, each as `part` has it. One that it has no form for is an error.
pub(super) fn attached(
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
pub(super) fn push_turn(turns: &mut Vec<(Role, Vec<Value>)>, role: Role, parts: Vec<Value>) {
    match turns.last_mut() {
        _ if parts.is_empty() => {}
        Some((last, earlier)) if *last == role => earlier.extend(parts),
        _ => turns.push((role, parts)),
    }
}

/// A call's arguments, for an API that takes only an object.
pub(super) fn arguments_object(call: &ToolCall) -> Value {
    match call.arguments.parse() {
        Ok(object @ Value::Object(_)) => object,
        _ if call.arguments.trim().is_empty() => json!({}),
        _ => json!({ "invalid_json": call.arguments }),
    }
}

/// A call's id if the API takes it, and else one that any does. Another provider may have made it,
/// as Kimi does `functions.search:0`.
pub(super) fn call_id(id: &str, is_taken: bool) -> String {
    if is_taken { id.to_owned() } else { digest(id)[..9].to_owned() }
}

/// The counts of either of OpenAI's APIs, which differ only in their words for the two sides.
pub(super) fn openai_usage(usage: &Value, input: &str, output: &str) -> Option<Usage> {
    let input_tokens = usage[format!("{input}_tokens")].as_u64()?;
    // xAI leaves reasoning out of the output, but not out of the total.
    let rest = count(&usage["total_tokens"]).saturating_sub(input_tokens);
    let details = &usage[format!("{input}_tokens_details")];
    // DeepSeek and Mistral each have a name of their own.
    let cached =
        [&details["cached_tokens"], &usage["prompt_cache_hit_tokens"], &usage["num_cached_tokens"]];
    Some(Usage {
        cached_tokens: cached.into_iter().map(count).max().unwrap_or(0),
        cache_write_tokens: count(&details["cache_write_tokens"]),
        reasoning_tokens: count(&usage[format!("{output}_tokens_details")]["reasoning_tokens"]),
        ..Usage::new(input_tokens, count(&usage[format!("{output}_tokens")]).max(rest))
    })
}

/// Takes in a list of tokens as either of OpenAI's APIs has it. Only `bytes` can hold half of a
/// character.
pub(super) fn absorb_tokens(tokens: &Value, answer: &mut Answer) {
    for token in items(tokens) {
        let bytes: Vec<u8> = items(&token["bytes"]).map(|byte| count(byte) as u8).collect();
        let bytes = if bytes.is_empty() { text(&token["token"]).as_bytes() } else { &bytes };
        answer.spelling.push(bytes, token["logprob"].as_f64().unwrap_or(f64::NAN));
    }
}
