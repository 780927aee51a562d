//! Gemini's `generateContent`.

use super::*;
use crate::conversation::Media;
use crate::reply::MADE_UP;

pub(in crate::backend) struct GenerateContent;

impl Wire for GenerateContent {
    fn locate(&self, url: &mut Url, ask: &Ask<'_>) {
        let collection = if ask.model.contains('/') { "" } else { "models/" };
        let method = if ask.streamed { "streamGenerateContent" } else { "generateContent" };
        append_path(url, "/v1beta", &format!("/{collection}{}:{method}", ask.model));
        if ask.streamed {
            url.query_pairs_mut().append_pair("alt", "sse");
        }
    }

    fn headers(&self, key: Option<&str>) -> Vec<(&'static str, String)> {
        key.map(|key| ("x-goog-api-key", key.to_owned())).into_iter().collect()
    }

    fn has_json_mode(&self, _: bool) -> bool {
        true
    }

    fn body(&self, ask: &Ask<'_>) -> Result<Value, String> {
        let (mut system, mut turns, mut names) = (Vec::new(), Vec::new(), HashMap::new());
        for message in ask.request.messages() {
            names.extend(message.tool_calls.iter().map(|call| (&call.id[..], &call.name[..])));
            let parts = parts(message, &names)?;
            match message.role {
                Role::System => system.extend(parts),
                Role::Assistant => push_turn(&mut turns, "model", parts),
                Role::User | Role::Tool => push_turn(&mut turns, "user", parts),
            }
        }
        let turns = turns.iter().map(|(role, parts)| json!({ "role": role, "parts": parts }));
        let mut body = json!({
            "systemInstruction": (!system.is_empty()).then(|| json!({ "parts": system })),
            "contents": turns.collect::<Value>(),
            "tools": ask.tools(ToolFormat::Gemini),
        });
        let mut settings = json!({
            "temperature": ask.request.temperature(),
            "maxOutputTokens": ask.request.max_tokens(),
        });
        match ask.constraint {
            Constraint::Schema(_) | Constraint::Json => {
                settings["responseMimeType"] = "application/json".into();
                settings["responseJsonSchema"] = ask.schema.clone();
            }
            Constraint::Tool(_) => {
                let function = json!({ "name": ANSWER, "parametersJsonSchema": ask.schema });
                body["tools"] = json!([{ "functionDeclarations": [function] }]);
                body["toolConfig"] = json!({ "functionCallingConfig": { "mode": "ANY", "allowedFunctionNames": [ANSWER] } });
            }
            Constraint::PromptOnly => {}
        }
        body["generationConfig"] = given(settings);
        Ok(given(body))
    }

    fn absorb(&self, source: &str, frame: &Value, answer: &mut Answer) {
        let candidate = &frame["candidates"][0];
        for (index, part) in items(&candidate["content"]["parts"]) {
            if let Some(call) = part.get("functionCall").filter(|call| call.is_object()) {
                let path = format!("candidates/0/content/parts/{index}/functionCall/args");
                let arguments = raw(source, &path).unwrap_or("{}");
                let signature = part["thoughtSignature"].as_str().map(str::to_owned);
                let call = ToolCall::new(text(&call["id"]), text(&call["name"]), arguments);
                answer.open_call(index, ToolCall { signature, ..call });
            } else if part["thought"] != true {
                answer.write(text(&part["text"]));
            }
        }
        answer.end(&candidate["finishReason"]);
        answer.is_blocked |= frame["promptFeedback"]["blockReason"].is_string();
        answer.name_model(&frame["modelVersion"]);
        answer.usage = usage(&frame["usageMetadata"]).or(answer.usage);
    }
}

fn usage(counts: &Value) -> Option<Usage> {
    let input = counts["promptTokenCount"].as_u64()?;
    let input = input.saturating_add(count(&counts["toolUsePromptTokenCount"]));
    let thoughts = count(&counts["thoughtsTokenCount"]);
    let output = count(&counts["candidatesTokenCount"]).saturating_add(thoughts);
    Some(Usage {
        cached_tokens: count(&counts["cachedContentTokenCount"]),
        reasoning_tokens: thoughts,
        ..Usage::new(input, output.max(count(&counts["totalTokenCount"]).saturating_sub(input)))
    })
}

/// `names` has the tool of each earlier call, which a result must name.
fn parts(message: &Message, names: &HashMap<&str, &str>) -> Result<Vec<Value>, String> {
    let mut parts = attached(message, "Gemini's API", part)?;
    let own_id = |id: &str| (!id.is_empty() && !id.starts_with(MADE_UP)).then(|| id.to_owned());
    if let Some(id) = message.tool_call_id.as_deref() {
        let name = names.get(id).ok_or_else(|| format!("no earlier call has the id {id:?}"))?;
        let response =
            json!({ if message.is_error { "error" } else { "output" }: message.content });
        let result = given(json!({ "id": own_id(id), "name": name, "response": response }));
        parts.push(json!({ "functionResponse": result }));
    } else if !message.content.is_empty() {
        parts.push(json!({ "text": message.content }));
    }
    parts.extend(message.tool_calls.iter().map(|call| {
        let function =
            json!({ "id": own_id(&call.id), "name": call.name, "args": arguments_object(call) });
        given(json!({ "functionCall": given(function), "thoughtSignature": call.signature }))
    }));
    Ok(parts)
}

fn part(file: &Attachment) -> Option<Value> {
    let kind = file.media_type();
    if file.media() == Media::Other && !kind.starts_with("text/") && !kind.starts_with("video/") {
        return None;
    }
    Some(match file.as_url() {
        Some(url) => json!({ "fileData": { "mimeType": kind, "fileUri": url } }),
        None => json!({ "inlineData": { "mimeType": kind, "data": file.base64()? } }),
    })
}
