//! Gemini's `generateContent`.

use super::layout::{self, Turn};
use super::shared::{NO_SIGNATURE, Protocol, arguments_object, attached, push_turn};
use crate::base::reply::{Constraint, MADE_UP, ToolCall, Usage};
use crate::model::conversation::{Attachment, Media, Message, Role};
use crate::provider::wire::answer::Answer;
use crate::provider::wire::ask::{ANSWER, Ask, Choice};
use crate::provider::wire::definitions;
use crate::provider::wire::json::{Members, count, given, items, joined, picked, raw, text};
use crate::provider::wire::state::Piece;
use crate::schema::dialect::ToolFormat;
use serde_json::{Value, json};
use std::collections::HashMap;

const SIGNATURE: &str = "thoughtSignature";

pub(super) struct GenerateContent;

impl Protocol for GenerateContent {
    fn name(&self) -> &'static str {
        "generate_content"
    }

    fn base(&self, path: &str) -> String {
        let is_endpoint = |(_, model): &(&str, &str)| model.contains(':');
        let path = path.rsplit_once("/models/").filter(is_endpoint).map_or(path, |(base, _)| base);
        if path.is_empty() { "/v1beta" } else { path }.to_owned()
    }

    fn endpoint(&self, ask: &Ask<'_>) -> String {
        let collection = if ask.model.contains('/') { "" } else { "models/" };
        let method = if ask.streamed { "streamGenerateContent" } else { "generateContent" };
        format!("/{collection}{}:{method}", ask.model)
    }

    fn has_json_mode(&self, _: bool) -> bool {
        true
    }

    fn body(&self, ask: &Ask<'_>) -> Result<Value, String> {
        let mut system = Vec::new();
        let mut turns = Vec::new();
        let mut names = HashMap::new();
        let laid_out = layout::turns(ask, |_| false);
        for Turn { message, .. } in &laid_out {
            names.extend(message.tool_calls.iter().map(|call| (&call.id[..], &call.name[..])));
            let parts = parts(ask, message, &names)?;
            match message.role {
                Role::System => system.extend(parts),
                // Results get a turn to themselves: words beside them pass for the model's own.
                role => push_turn(&mut turns, role, parts),
            }
        }
        let turns = turns.iter().map(|(role, parts)| {
            json!({ "role": if *role == Role::Assistant { "model" } else { "user" }, "parts": parts })
        });
        let calling = match ask.choice() {
            Choice::Auto => None,
            Choice::None => Some(json!({ "mode": "NONE" })),
            Choice::Any => Some(json!({ "mode": "ANY" })),
            Choice::Named(name) => Some(json!({ "mode": "ANY", "allowedFunctionNames": [name] })),
        };
        let mut body = json!({
            "systemInstruction": (!system.is_empty()).then(|| json!({ "parts": system })),
            "contents": turns.collect::<Value>(),
            "tools": definitions::tools(ask, ToolFormat::Gemini),
            "toolConfig": calling.map(|calling| json!({ "functionCallingConfig": calling })),
        });
        let mut settings = json!({
            "temperature": ask.request.temperature(),
            "maxOutputTokens": ask.request.max_tokens(),
            "responseLogprobs": ask.wants_probabilities().then_some(true),
        });
        match ask.plan.constraint {
            Constraint::Schema(_) | Constraint::Json => {
                settings["responseMimeType"] = "application/json".into();
                settings["responseJsonSchema"] = ask.schema()?;
            }
            Constraint::Tool(_) => {
                let function = json!({ "name": ANSWER, "parametersJsonSchema": ask.schema()? });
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
        for (index, part) in items(&candidate["content"]["parts"]).enumerate() {
            if let Some(call) = part.get("functionCall").filter(|call| call.is_object()) {
                let path = format!("candidates/0/content/parts/{index}/functionCall/args");
                let arguments =
                    if call["args"].is_null() { "{}" } else { raw(source, &path).unwrap_or("{}") };
                let signature = part[SIGNATURE].as_str().map(str::to_owned);
                let call = ToolCall::new(text(&call["id"]), text(&call["name"]), arguments);
                answer.open_call("", ToolCall { signature, ..call }, Members::new());
            } else if part["text"].is_string() && part["thought"] != true {
                absorb_text(part, answer);
            } else if part.as_object().is_some_and(|members| !members.is_empty()) {
                answer.keep_whole(part.clone());
            }
        }
        for token in items(&candidate["logprobsResult"]["chosenCandidates"]) {
            // Its JSON leaves out a zero.
            let log_probability = token["logProbability"].as_f64().unwrap_or(0.0);
            answer.spelling.push(text(&token["token"]).as_bytes(), log_probability);
        }
        answer.end(&candidate["finishReason"]);
        if let Some(remark) = candidate["finishMessage"].as_str() {
            answer.remark = Some(remark.to_owned());
        }
        answer.is_blocked |= frame["promptFeedback"]["blockReason"].is_string();
        answer.name_model(&frame["modelVersion"]);
        answer.usage = usage(&frame["usageMetadata"]).or(answer.usage);
    }
}

/// A stream signs a text with its last piece, which may be empty. What comes after is another text.
fn absorb_text(part: &Value, answer: &mut Answer) {
    let words = text(&part["text"]);
    let signature = picked(part, &[SIGNATURE]);
    match answer.beside_text() {
        _ if words.is_empty() && signature.is_empty() => {}
        Some(with) if with.is_empty() => *with = signature,
        _ => answer.open_text(signature),
    }
    answer.write(words);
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
fn parts(
    ask: &Ask<'_>,
    message: &Message,
    names: &HashMap<&str, &str>,
) -> Result<Vec<Value>, String> {
    let mut parts = attached(message, "Gemini's API", part)?;
    let own_id = |id: &str| (!id.is_empty() && !id.starts_with(MADE_UP)).then(|| id.to_owned());
    if let Some(id) = message.tool_call_id.as_deref() {
        let name = names
            .get(id)
            .ok_or_else(|| format!("no earlier call has the id {id:?}; add it to the history"))?;
        let response =
            json!({ if message.is_error { "error" } else { "output" }: message.content });
        let result = given(json!({ "id": own_id(id), "name": name, "response": response }));
        return Ok(vec![json!({ "functionResponse": result })]);
    }
    // A turn is refused unless its first call is signed.
    let mut stand_in = Some(NO_SIGNATURE);
    for piece in ask.pieces(message, |_| false) {
        match piece {
            Piece::Block { content, .. } => parts.push(content),
            Piece::Text { text: "", with } if with.is_empty() => {}
            Piece::Text { text, with } => parts.push(joined(json!({ "text": text }), with)),
            Piece::Call { call, signature, .. } => {
                let args = arguments_object(call);
                let function =
                    given(json!({ "id": own_id(&call.id), "name": call.name, "args": args }));
                let signature = signature.or(stand_in);
                parts.push(given(json!({ "functionCall": function, SIGNATURE: signature })));
                stand_in = None;
            }
        }
    }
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
