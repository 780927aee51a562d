//! What each provider refuses.

use super::{Kind::*, Received, Signer, blocks, list};
use serde_json::Value;

type Verdict = Result<(), String>;

const STAND_IN: &str = "skip_thought_signature_validator";
const UNSIGNED: &str = "Function call is missing a thought_signature in functionCall parts.";

fn demand(holds: bool, message: &str) -> Verdict {
    if holds { Ok(()) } else { Err(message.to_owned()) }
}

pub fn check(signer: &Signer, request: &Received) -> Verdict {
    match signer.kind {
        Anthropic => messages(signer, &request.body),
        Gemini => generate_content(signer, &request.body),
        OpenAi if request.path.ends_with("/responses") => responses(signer, &request.body),
        _ => chat(signer, &request.body),
    }
}

fn has_only(object: &Value, keys: &[&[&str]]) -> Verdict {
    let mut all = object.as_object().unwrap().keys();
    match all.find(|key| !keys.concat().contains(&key.as_str())) {
        Some(key) => Err(format!("property '{key}' is unsupported")),
        None => Ok(()),
    }
}

/// Each call has one result, in order.
fn answered<'a>(
    calls: impl Iterator<Item = &'a Value>,
    results: impl Iterator<Item = &'a Value>,
) -> Verdict {
    demand(calls.eq(results), "Each call must be followed by its result.")
}

fn chat(signer: &Signer, body: &Value) -> Verdict {
    if signer.kind == OpenAi {
        let no_tools = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Please use /v1/responses instead.";
        demand(body["tools"].is_null(), no_tools)?;
        let renamed = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
        demand(body["max_tokens"].is_null(), renamed)?;
        demand(
            body["logprobs"].is_null(),
            "Unsupported parameter: 'logprobs' is not supported with this model.",
        )?;
        let format = &body["response_format"]["json_schema"];
        let is_closed = format["schema"]["additionalProperties"] == false
            && format["schema"]["properties"].as_object().map(|all| all.len())
                == Some(list(&format["schema"]["required"]).len());
        demand(
            format["strict"] != true || is_closed,
            "Invalid schema for response_format 'answer'.",
        )?;
    }
    let messages = list(&body["messages"]);
    for (place, message) in messages.iter().enumerate() {
        let state: &[&str] = match signer.kind {
            DeepSeek => &["reasoning_content"],
            OpenRouter => &["reasoning", "reasoning_details"],
            _ => &[],
        };
        has_only(message, &[&["role", "content", "tool_calls", "tool_call_id"], state])?;
        let calls = list(&message["tool_calls"]);
        for call in calls {
            has_only(
                call,
                &[
                    &["id", "type", "function"],
                    if signer.kind == GeminiChat { &["extra_content"] } else { &[] },
                ],
            )?;
            demand(
                call["function"]["arguments"].as_str().unwrap().parse::<Value>().is_ok(),
                "The arguments are not JSON.",
            )?;
        }
        let results = messages[place + 1..].iter().take_while(|next| next["role"] == "tool");
        if message["role"] != "tool" {
            answered(
                calls.iter().map(|call| &call["id"]),
                results.map(|result| &result["tool_call_id"]),
            )?;
        }
        for detail in list(&message["reasoning_details"]) {
            demand(
                signer.made(&detail["signature"]) && detail["text"] == "Hm, so.",
                "Invalid `signature` in `thinking` block",
            )?;
        }
        match (signer.kind, calls.first()) {
            (DeepSeek, Some(_)) => demand(
                message["reasoning_content"].is_string(),
                "The `reasoning_content` in the thinking mode must be passed back to the API.",
            )?,
            (GeminiChat, Some(first)) => {
                signed(signer, &first["extra_content"]["google"]["thought_signature"])?
            }
            _ => {}
        }
    }
    Ok(())
}

fn signed(signer: &Signer, signature: &Value) -> Verdict {
    demand(!signature.is_null(), UNSIGNED)?;
    demand(signature == STAND_IN || signer.made(signature), "Corrupted thought signature.")
}

fn responses(signer: &Signer, body: &Value) -> Verdict {
    demand(body["reasoning_effort"].is_null(), "Unknown parameter: 'reasoning_effort'.")?;
    let input = list(&body["input"]);
    for (place, item) in input.iter().enumerate() {
        if item["type"] == "reasoning" {
            demand(
                signer.made(&item["encrypted_content"]),
                "The encrypted content could not be verified.",
            )?;
            let is_followed = input.get(place + 1).is_some_and(|next| next["id"].is_string());
            demand(
                is_followed,
                "Item of type 'reasoning' was provided without its required following item.",
            )?;
        }
        demand(item["id"].is_null() || signer.made(&item["id"]), "Item not found.")?;
    }
    let ids = |kind: &'static str| {
        input.iter().filter(move |item| item["type"] == kind).map(|item| &item["call_id"])
    };
    answered(ids("function_call"), ids("function_call_output"))
}

fn messages(signer: &Signer, body: &Value) -> Verdict {
    let is_forced = body["tool_choice"]["type"] == "any" || body["tool_choice"]["type"] == "tool";
    demand(!is_forced, "tool_choice: type \"tool\" and \"any\" are not supported for this model.")?;
    let all = blocks(body);
    let marks = all.iter().filter(|block| block["cache_control"].is_object()).count();
    demand(marks <= 4, "A maximum of 4 blocks with cache_control may be provided.")?;
    for (place, block) in all.iter().enumerate() {
        match block["type"].as_str().unwrap() {
            "thinking" => {
                has_only(block, &[&["type", "thinking", "signature"]])?;
                demand(
                    signer.made(&block["signature"]) && block["thinking"] == "Hm, so.",
                    "Invalid `signature` in `thinking` block",
                )?;
                demand(
                    block["signature"] == signer.bind(&all[..place]),
                    "The block is bound to a different conversation",
                )?;
            }
            "text" => demand(
                !block["text"].as_str().unwrap().trim().is_empty(),
                "text content blocks must be non-empty",
            )?,
            "tool_use" => {
                let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
                demand(
                    block["id"].as_str().unwrap().chars().all(is_plain),
                    "tool_use.id: String should match pattern",
                )?;
            }
            "tool_result" | "image" | "document" => {}
            other => {
                return Err(format!("Input tag '{other}' does not match any of the expected tags"));
            }
        }
    }
    for pair in list(&body["messages"]).windows(2) {
        let calls = list(&pair[0]["content"]).iter().filter(|block| block["type"] == "tool_use");
        let results =
            list(&pair[1]["content"]).iter().take_while(|block| block["type"] == "tool_result");
        answered(calls.map(|call| &call["id"]), results.map(|result| &result["tool_use_id"]))?;
    }
    Ok(())
}

fn generate_content(signer: &Signer, body: &Value) -> Verdict {
    let contents = list(&body["contents"]);
    for (place, content) in contents.iter().enumerate() {
        let parts = list(&content["parts"]);
        for part in parts {
            has_only(
                part,
                &[&[
                    "text",
                    "inlineData",
                    "fileData",
                    "functionCall",
                    "functionResponse",
                    "thought",
                    "thoughtSignature",
                ]],
            )?;
            part.get("thoughtSignature").map_or(Ok(()), |signature| signed(signer, signature))?;
        }
        let calls: Vec<&Value> =
            parts.iter().filter(|part| part["functionCall"].is_object()).collect();
        if let Some(first) = calls.first() {
            signed(signer, &first["thoughtSignature"])?;
            // The real server takes words beside the results, but as the model's own.
            let results = list(&contents[place + 1]["parts"])
                .iter()
                .map(|part| &part["functionResponse"]["name"]);
            answered(calls.iter().map(|call| &call["functionCall"]["name"]), results)?;
        }
    }
    Ok(())
}
