//! OpenAI's chat API, which most other servers have copied.

use super::*;

pub(in crate::backend) struct Chat {
    /// OpenAI has renamed `max_tokens`, and the others have not followed.
    pub(in crate::backend) limit_field: &'static str,
}

impl Wire for Chat {
    fn locate(&self, url: &mut Url, _: &Ask<'_>) {
        append_path(url, "/v1", "/chat/completions");
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        bearer(key)
    }

    fn has_json_mode(&self, is_object: bool) -> bool {
        is_object
    }

    fn body(&self, ask: &Ask<'_>) -> Result<Value, String> {
        let mut body = json!({
            "model": ask.model,
            "messages": serde_json::to_value(ask.request.messages()).map_err(|error| error.to_string())?,
            "tools": ask.tools(ToolFormat::OpenAiChat),
            "temperature": ask.request.temperature(),
            self.limit_field: ask.request.max_tokens(),
            "stream": ask.streamed.then_some(true),
            "stream_options": ask.streamed.then(|| json!({ "include_usage": true })),
        });
        match ask.constraint {
            Constraint::Schema(_) => {
                let schema = ask.named_schema("schema", Dialect::OpenAi);
                body["response_format"] = json!({ "type": "json_schema", "json_schema": schema });
            }
            Constraint::Tool(_) => {
                let function = ask.named_schema("parameters", Dialect::OpenAi);
                body["tools"] = json!([{ "type": "function", "function": function }]);
                // llama.cpp ignores a choice that names the tool.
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
        answer.write(text(&message["content"]));
        // Mistral's reasoning models give a list of parts.
        items(&message["content"]).for_each(|(_, part)| answer.write(text(&part["text"])));
        answer.refuse(text(&message["refusal"]));
        for (position, call) in items(&message["tool_calls"]) {
            let index = call["index"].as_u64().unwrap_or(position);
            let (id, name) = (text(&call["id"]), text(&call["function"]["name"]));
            // Some servers give every call the index 0, and some repeat the id with each fragment.
            let is_new = |open: &ToolCall| !name.is_empty() && (id.is_empty() || id != open.id);
            if key == "message" || answer.call(index).is_none_or(is_new) {
                answer.open_call(index, ToolCall::new(id, name, ""));
            }
            let arguments = match &call["function"]["arguments"] {
                Value::String(_) | Value::Null => call["function"]["arguments"].as_str(),
                _ => raw(
                    source,
                    &format!("choices/0/{key}/tool_calls/{position}/function/arguments"),
                ),
            };
            answer.extend_call(index, arguments.unwrap_or_default());
        }
        answer.end(&choice["finish_reason"]);
        answer.name_model(&frame["model"]);
        answer.usage = openai_usage(&frame["usage"], "prompt", "completion").or(answer.usage);
        answer.cuts_prompts |= frame["system_fingerprint"] == "fp_ollama";
    }
}
