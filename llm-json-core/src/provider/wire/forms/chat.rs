//! OpenAI's chat API, which most other servers have copied.

use super::layout::{self, Turn};
use super::shared::{NO_SIGNATURE, Protocol, absorb_tokens, call_id, openai_usage};
use crate::base::reply::{Constraint, ToolCall};
use crate::model::conversation::{Attachment, Media, Role};
use crate::provider::wire::answer::Answer;
use crate::provider::wire::ask::Ask;
use crate::provider::wire::definitions;
use crate::provider::wire::json::{
    Members, append, count, given, is_whole, items, merge, picked, raw, text,
};
use crate::provider::wire::state::Piece;
use crate::schema::dialect::ToolFormat;
use serde_json::{Value, json};

/// The fields in which servers put a message's reasoning, and want it back.
const STATE_FIELDS: [&str; 4] =
    ["reasoning_content", "reasoning", "reasoning_details", "extra_content"];
/// The keys of the block that holds those fields, and of the one that holds Mistral's thinking.
const FIELDS: &str = "fields";
const THINKING: &str = "thinking";

pub(super) struct Chat;

impl Protocol for Chat {
    fn name(&self) -> &'static str {
        "chat"
    }

    fn endpoint(&self, _: &Ask<'_>) -> String {
        "/chat/completions".to_owned()
    }

    fn body(&self, ask: &Ask<'_>) -> Result<Value, String> {
        if ask.provider.is_ollama
            && let Some(file) = ask.request.attachments().find(|file| !suits_ollama(file))
        {
            return Err(file.refused_by("Ollama"));
        }
        let messages: Result<Vec<Value>, String> =
            layout::turns(ask, layout::is_input).iter().map(|turn| message(ask, turn)).collect();
        let tools = definitions::tools(ask, ToolFormat::OpenAiChat);
        let named = |name: &str| json!({ "type": "function", "function": { "name": name } });
        let limit = if ask.plan.renames_limit { "max_completion_tokens" } else { "max_tokens" };
        let mut body = json!({
            "model": ask.model,
            "messages": messages?,
            "tools": tools,
            "tool_choice": if tools.is_null() { Value::Null } else { ask.choice().for_openai(named) },
            "parallel_tool_calls": ask.is_one_at_a_time().then_some(false),
            "temperature": ask.request.temperature(),
            limit: ask.request.max_tokens(),
            "logprobs": ask.wants_probabilities().then_some(true),
            // llama.cpp sends twenty alternatives by default, and for 0 no probability at all.
            "top_logprobs": ask.wants_probabilities().then_some(1),
            "stream": ask.streamed.then_some(true),
            "stream_options": ask.streamed.then(|| json!({ "include_usage": true })),
            "prompt_cache_options": layout::openai_cache_options(ask),
            // Left out, a project's logging setting decides.
            "store": ask.provider.is_openai.then_some(false),
        });
        match ask.plan.constraint {
            Constraint::Schema(_) => {
                let schema = ask.named_schema("schema")?;
                body["response_format"] = json!({ "type": "json_schema", "json_schema": schema });
            }
            Constraint::Tool(_) => {
                let function = ask.named_schema("parameters")?;
                body["tools"] = json!([{ "type": "function", "function": function }]);
                body["tool_choice"] = "required".into();
            }
            Constraint::Json => body["response_format"] = json!({ "type": "json_object" }),
            Constraint::PromptOnly => {}
        }
        Ok(given(body))
    }

    fn absorb(&self, source: &str, frame: &Value, answer: &mut Answer) {
        let choice = &frame["choices"][0];
        let key = if choice["delta"].is_object() { "delta" } else { "message" };
        let message = &choice[key];
        absorb_state(message, key == "delta", answer);
        answer.write(text(&message["content"]));
        // Mistral's reasoning models give a list of parts.
        for part in items(&message["content"]) {
            match answer.block(THINKING) {
                _ if part["type"] != THINKING => answer.write(text(&part["text"])),
                Some(so_far) => append(so_far, THINKING, &part[THINKING]),
                None => answer.keep(THINKING, part.clone()),
            }
        }
        answer.refuse(text(&message["refusal"]));
        for (position, call) in items(&message["tool_calls"]).enumerate() {
            let arguments = match &call["function"]["arguments"] {
                Value::String(_) | Value::Null => call["function"]["arguments"].as_str(),
                _ => raw(
                    source,
                    &format!("choices/0/{key}/tool_calls/{position}/function/arguments"),
                ),
            };
            let index = call["index"].as_u64().unwrap_or(position as u64).to_string();
            absorb_call(&index, call, arguments.unwrap_or_default(), key == "delta", answer);
        }
        absorb_tokens(&choice["logprobs"]["content"], answer);
        answer.end(&choice["finish_reason"]);
        answer.name_model(&frame["model"]);
        let usage = |counts| openai_usage(counts, "prompt", "completion");
        answer.usage = usage(&frame["usage"]).or(usage(&frame["x_groq"]["usage"])).or(answer.usage);
        answer.cuts_prompts |= frame["system_fingerprint"] == "fp_ollama";
    }
}

fn suits_ollama(file: &Attachment) -> bool {
    let is_image =
        matches!(file.media_type(), "image/jpeg" | "image/jpg" | "image/png" | "image/webp");
    file.as_url().is_none() && (is_image || file.media() == Media::Audio)
}

fn absorb_call(index: &str, call: &Value, arguments: &str, is_fragment: bool, answer: &mut Answer) {
    let id = text(&call["id"]);
    let name = text(&call["function"]["name"]);
    // Some servers give every call the index 0, and some repeat the id or the name in each fragment.
    let is_another = |open: &mut ToolCall| {
        let differs = |new: &str, old: &str| !new.is_empty() && !old.is_empty() && new != old;
        let has_no_ids = id.is_empty() && open.id.is_empty();
        let starts_anew =
            || has_no_ids && arguments.trim_start().starts_with('{') && is_whole(&open.arguments);
        !name.is_empty() && (differs(name, &open.name) || differs(id, &open.id) || starts_anew())
    };
    if !is_fragment || answer.call(index).is_none_or(is_another) {
        answer.open_call(index, ToolCall::new(id, name, ""), Members::new());
    }
    if let Some(open) = answer.call(index) {
        for (known, said) in [(&mut open.id, id), (&mut open.name, name)] {
            if known.is_empty() {
                known.push_str(said);
            }
        }
        if let Some(signature) = call["extra_content"]["google"]["thought_signature"].as_str() {
            open.signature = Some(signature.to_owned());
        }
    }
    answer.extend_call(index, arguments);
}

fn absorb_state(message: &Value, is_fragment: bool, answer: &mut Answer) {
    for key in STATE_FIELDS {
        let more = &message[key];
        if more.is_null() || more.as_array().is_some_and(Vec::is_empty) {
            continue;
        }
        if answer.block(FIELDS).is_none() {
            answer.keep(FIELDS, json!({}));
        }
        let Some(fields) = answer.block(FIELDS) else { continue };
        match more {
            Value::Array(details) if is_fragment => {
                for detail in details {
                    add_detail(fields, key, detail);
                }
            }
            _ => append(fields, key, more),
        }
    }
}

/// OpenRouter streams one entry of a list in pieces that share its index, the signature last.
fn add_detail(fields: &mut Value, key: &str, detail: &Value) {
    let is_same = |last: &&mut Value| {
        last["type"] == detail["type"]
            && count(&last["index"]) == count(&detail["index"])
            && detail["data"].is_null()
    };
    let last = fields.get_mut(key).and_then(Value::as_array_mut).and_then(|all| all.last_mut());
    match last.filter(is_same) {
        Some(last) => {
            for key in ["text", "summary", "signature"] {
                append(last, key, &detail[key]);
            }
        }
        None => append(fields, key, &json!([detail])),
    }
}

fn message(ask: &Ask<'_>, turn: &Turn<'_>) -> Result<Value, String> {
    let message = &*turn.message;
    let mut sent = serde_json::to_value(message).map_err(|error| error.to_string())?;
    if turn.is_marked() && layout::is_input(message) {
        // Its files come first, and its text is the last part.
        let files = items(&sent["content"]).take(message.attachments.len()).cloned();
        sent["content"] = files.chain(turn.blocks("text", &layout::openai_marker())).collect();
    }
    let is_taken = |id: &str| {
        if ask.plan.shortens_ids {
            id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
        } else {
            !ask.provider.is_openai || id.len() <= 40
        }
    };
    let id = |id: &str| call_id(id, is_taken(id));
    if let Some(answered) = &message.tool_call_id {
        sent["tool_call_id"] = id(answered).into();
    }
    if message.role != Role::Assistant {
        return Ok(sent);
    }
    let mut place = 0;
    for piece in ask.pieces(message, |_| false) {
        match piece {
            Piece::Block { content, .. } if content["type"] == THINKING => {
                let mut parts = vec![content];
                if !message.content.is_empty() {
                    parts.push(json!({ "type": "text", "text": message.content }));
                }
                sent["content"] = parts.into();
            }
            Piece::Block { content, .. } => {
                let mut fields = picked(&content, &STATE_FIELDS);
                // The one is the other's text.
                if fields.contains_key("reasoning_details") {
                    fields.shift_remove("reasoning");
                }
                merge(&mut sent, &fields.into());
            }
            Piece::Call { call, signature, .. } => {
                let sent = &mut sent["tool_calls"][place];
                sent["id"] = id(&call.id).into();
                let stand_in = (place == 0 && ask.plan.fills_signatures).then_some(NO_SIGNATURE);
                if let Some(signature) = signature.or(stand_in) {
                    sent["extra_content"] = json!({ "google": { "thought_signature": signature } });
                }
                place += 1;
            }
            Piece::Text { .. } => {}
        }
    }
    if ask.plan.fills_reasoning && place > 0 && sent.get("reasoning_content").is_none() {
        sent["reasoning_content"] = "".into();
    }
    Ok(sent)
}
