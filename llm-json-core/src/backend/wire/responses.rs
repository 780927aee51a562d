//! OpenAI's Responses API.

use super::*;
use crate::conversation::Media;
use crate::conversation::chat::flagged_text;

pub(in crate::backend) struct Responses;

impl Wire for Responses {
    fn locate(&self, url: &mut Url, _: &Ask<'_>) {
        append_path(url, "/v1", "/responses");
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        bearer(key)
    }

    fn has_json_mode(&self, is_object: bool) -> bool {
        is_object
    }

    fn body(&self, ask: &Ask<'_>) -> Result<Value, String> {
        let input: Result<Vec<Vec<Value>>, String> =
            ask.request.messages().iter().map(input).collect();
        let mut body = json!({
            "model": ask.model,
            "input": input?.concat(),
            "tools": ask.tools(ToolFormat::OpenAiResponses),
            "temperature": ask.request.temperature(),
            "max_output_tokens": ask.request.max_tokens(),
            "stream": ask.streamed.then_some(true),
            // Unlike the chat API, this one keeps conversations unless it is told not to.
            "store": false,
        });
        let typed = |kind: &str, key: &str| {
            let mut named = ask.named_schema(key, Dialect::OpenAi);
            named["type"] = kind.into();
            named["strict"] = named["strict"].is_boolean().into();
            named
        };
        match ask.constraint {
            Constraint::Schema(_) => {
                body["text"] = json!({ "format": typed("json_schema", "schema") })
            }
            Constraint::Tool(_) => {
                body["tools"] = json!([typed("function", "parameters")]);
                body["tool_choice"] = "required".into();
            }
            Constraint::Json => body["text"] = json!({ "format": { "type": "json_object" } }),
            Constraint::PromptOnly => {}
        }
        Ok(given(body))
    }

    fn absorb(&self, _: &str, frame: &Value, answer: &mut Answer) {
        let index = count(&frame["output_index"]);
        match text(&frame["type"]) {
            "response.output_text.delta" => answer.write(text(&frame["delta"])),
            "response.refusal.delta" => answer.refuse(text(&frame["delta"])),
            "response.output_item.done" => absorb_item(index, &frame["item"], answer),
            "response.completed" | "response.incomplete" | "response.failed" => {
                absorb_end(&frame["response"], answer);
            }
            "" => absorb_end(frame, answer),
            _ => {}
        }
    }
}

/// A stream's last event repeats the output, which is read from there only if nothing came before.
fn absorb_end(response: &Value, answer: &mut Answer) {
    if !answer.has_content() && !answer.has_ended() {
        for (index, item) in items(&response["output"]) {
            absorb_item(index, item, answer);
            for (_, part) in items(&item["content"]).filter(|_| item["type"] == "message") {
                answer.write(text(&part["text"]));
                answer.refuse(text(&part["refusal"]));
            }
        }
    }
    answer.end(&response["status"]);
    answer.end(&response["incomplete_details"]["reason"]);
    answer.name_model(&response["model"]);
    answer.usage = openai_usage(&response["usage"], "input", "output").or(answer.usage);
}

fn absorb_item(index: u64, item: &Value, answer: &mut Answer) {
    if item["type"] == "function_call" {
        let [id, name, arguments] = ["call_id", "name", "arguments"].map(|key| text(&item[key]));
        answer.open_call(index, ToolCall::new(id, name, arguments));
    } else if item["type"] == "reasoning" && item["encrypted_content"].is_string() {
        answer.provider_state.insert(index, item.clone());
    }
}

fn input(message: &Message) -> Result<Vec<Value>, String> {
    let mut parts = attached(message, "OpenAI's Responses API", part)?;
    if let Some(id) = &message.tool_call_id {
        let output = flagged_text(message);
        return Ok(vec![
            json!({ "type": "function_call_output", "call_id": id, "output": output }),
        ]);
    }
    let content = match (parts.is_empty(), message.content.is_empty()) {
        (true, true) if message.role == Role::Assistant => None,
        (true, _) => Some(json!(message.content)),
        (false, _) => {
            parts.push(json!({ "type": "input_text", "text": message.content }));
            Some(parts.into())
        }
    };
    let said = content
        .map(|content| json!({ "type": "message", "role": message.role, "content": content }));
    let calls = message.tool_calls.iter().map(|call| {
        json!({ "type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments })
    });
    let reasoning = message.provider_state.iter().filter(|item| item["type"] == "reasoning");
    Ok(reasoning.cloned().chain(said).chain(calls).collect())
}

fn part(file: &Attachment) -> Option<Value> {
    Some(match (file.media(), file.as_url()) {
        (Media::Image, Some(url)) => json!({ "type": "input_image", "image_url": url }),
        (Media::Image, None) => json!({ "type": "input_image", "image_url": file.data_url()? }),
        (Media::Pdf, Some(url)) => json!({ "type": "input_file", "file_url": url }),
        (Media::Pdf, None) => {
            json!({ "type": "input_file", "filename": "attachment.pdf", "file_data": file.data_url()? })
        }
        (Media::Audio | Media::Video | Media::Other, _) => return None,
    })
}
