//! Anthropic's Messages API.

use super::*;

/// The API wants a limit, and its own SDK refuses a larger one unless the call is streamed.
const DEFAULT_MAX_TOKENS: u32 = 21_333;

pub(in crate::backend) struct Messages;

impl Wire for Messages {
    /// A gateway's base, such as `/anthropic`, has no version either.
    fn locate(&self, url: &mut Url, _: &Ask<'_>) {
        let base = url.path().trim_end_matches('/').trim_end_matches("/messages");
        url.set_path(&format!("{}/v1/messages", base.trim_end_matches("/v1")));
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        let key = key.map(|key| ("x-api-key", key.to_owned()));
        key.into_iter().chain([("anthropic-version", "2023-06-01".to_owned())]).collect()
    }

    fn has_json_mode(&self, _: bool) -> bool {
        false
    }

    fn body(&self, ask: &Ask<'_>) -> Result<Value, String> {
        let request = ask.request;
        let (mut system, mut turns) = (Vec::new(), Vec::new());
        for (number, message) in (1..).zip(request.messages()) {
            let mut blocks = blocks(message)?;
            let ends_prefix = number == request.question.transcript.shared
                || number == 1 && message.role == Role::System;
            if let Some(last) = blocks.last_mut().filter(|_| ends_prefix) {
                last["cache_control"] = json!({ "type": "ephemeral" });
            }
            match message.role {
                Role::System => system.extend(blocks),
                Role::Assistant => push_turn(&mut turns, "assistant", blocks),
                Role::User | Role::Tool => push_turn(&mut turns, "user", blocks),
            }
        }
        let turns = turns.iter().map(|(role, blocks)| json!({ "role": role, "content": blocks }));
        let affordable = request.affordable_tokens.unwrap_or(u32::MAX).clamp(1, DEFAULT_MAX_TOKENS);
        let mut body = json!({
            "model": ask.model,
            "system": (!system.is_empty()).then_some(system),
            "messages": turns.collect::<Value>(),
            "tools": ask.tools(ToolFormat::Anthropic),
            "temperature": request.temperature(),
            "max_tokens": request.max_tokens().unwrap_or(affordable),
            "stream": ask.streamed.then_some(true),
        });
        match ask.constraint {
            Constraint::Schema(_) => {
                body["output_config"] =
                    json!({ "format": { "type": "json_schema", "schema": ask.schema } });
            }
            Constraint::Tool(_) => {
                // A model that has a strict mode has a schema mode too.
                body["tools"] = json!([{ "name": ANSWER, "input_schema": ask.schema }]);
                body["tool_choice"] = json!({ "type": "tool", "name": ANSWER });
            }
            Constraint::Json | Constraint::PromptOnly => {}
        }
        Ok(given(body))
    }

    fn absorb(&self, source: &str, frame: &Value, answer: &mut Answer) {
        let (index, delta) = (count(&frame["index"]), &frame["delta"]);
        match text(&frame["type"]) {
            "message_start" => absorb_message(source, &frame["message"], answer),
            "content_block_start" => {
                // It has `{}` where the arguments are still to come.
                let block = &frame["content_block"];
                let has_input = block["input"].as_object().is_some_and(|input| !input.is_empty());
                let input = raw(source, "content_block/input").filter(|_| has_input);
                absorb_block(index, block, input, answer);
            }
            "content_block_delta" => {
                answer.write(text(&delta["text"]));
                answer.extend_call(index, text(&delta["partial_json"]));
                for key in ["thinking", "signature"] {
                    let block = answer.provider_state.get_mut(&index);
                    match (block.map(|block| &mut block[key]), &delta[key]) {
                        (Some(Value::String(so_far)), Value::String(more)) => so_far.push_str(more),
                        (Some(slot), first @ Value::String(_)) => slot.clone_from(first),
                        _ => {}
                    }
                }
            }
            "content_block_stop"
                if answer.call(index).is_some_and(|call| call.arguments.is_empty()) =>
            {
                answer.extend_call(index, "{}");
            }
            "message_delta" => {
                answer.end(&delta["stop_reason"]);
                absorb_usage(&frame["usage"], answer);
            }
            "message" | "" => absorb_message(source, frame, answer),
            _ => {}
        }
    }
}

fn absorb_message(source: &str, message: &Value, answer: &mut Answer) {
    for (index, block) in items(&message["content"]) {
        let input = block.get("input").and_then(|_| raw(source, &format!("content/{index}/input")));
        absorb_block(index, block, input, answer);
    }
    answer.end(&message["stop_reason"]);
    answer.name_model(&message["model"]);
    absorb_usage(&message["usage"], answer);
}

fn absorb_block(index: u64, block: &Value, input: Option<&str>, answer: &mut Answer) {
    match text(&block["type"]) {
        "text" => answer.write(text(&block["text"])),
        "tool_use" => {
            let call =
                ToolCall::new(text(&block["id"]), text(&block["name"]), input.unwrap_or_default());
            answer.open_call(index, call);
        }
        _ if is_thinking(block) => drop(answer.provider_state.insert(index, block.clone())),
        _ => {}
    }
}

/// Counts are running totals, and a later event may leave some out.
fn absorb_usage(usage: &Value, answer: &mut Answer) {
    let [fresh, written, read, output] =
        ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"]
            .map(|key| count(&usage[key]));
    let reasoning = count(&usage["output_tokens_details"]["thinking_tokens"]);
    let total = answer.usage.get_or_insert_default();
    total.input_tokens = total.input_tokens.max(fresh.saturating_add(written).saturating_add(read));
    total.cached_tokens = total.cached_tokens.max(read);
    total.output_tokens = total.output_tokens.max(output);
    total.reasoning_tokens = total.reasoning_tokens.max(reasoning);
}

fn is_thinking(block: &Value) -> bool {
    matches!(text(&block["type"]), "thinking" | "redacted_thinking")
}

fn blocks(message: &Message) -> Result<Vec<Value>, String> {
    let files = attached(message, "Anthropic's API", part)?;
    let Message { content, is_error, .. } = message;
    let said = match &message.tool_call_id {
        Some(id) => Some(
            json!({ "type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error }),
        ),
        // The API refuses a blank text.
        None => (!content.trim().is_empty()).then(|| json!({ "type": "text", "text": content })),
    };
    let calls = message.tool_calls.iter().map(|call| {
        json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call) })
    });
    let thinking = message.provider_state.iter().filter(|block| is_thinking(block));
    Ok(thinking.cloned().chain(files).chain(said).chain(calls).collect())
}

fn part(file: &Attachment) -> Option<Value> {
    let kind = match file.media_type() {
        "image/jpeg" | "image/png" | "image/gif" | "image/webp" => "image",
        "application/pdf" => "document",
        _ => return None,
    };
    let source = match file.as_url() {
        Some(url) => json!({ "type": "url", "url": url }),
        None => {
            json!({ "type": "base64", "media_type": file.media_type(), "data": file.base64()? })
        }
    };
    Some(json!({ "type": kind, "source": source }))
}
