//! OpenAI's Responses API.

use super::layout::{self, Turn};
use super::shared::{Protocol, absorb_tokens, attached, call_id, openai_usage};
use crate::base::reply::{Constraint, ToolCall};
use crate::model::conversation::chat::flagged_text;
use crate::model::conversation::{Attachment, Media, Message, Role};
use crate::provider::wire::answer::Answer;
use crate::provider::wire::ask::Ask;
use crate::provider::wire::definitions;
use crate::provider::wire::json::{given, items, joined, merge, picked, text};
use crate::provider::wire::state::Piece;
use crate::schema::dialect::ToolFormat;
use serde_json::{Value, json};

pub(super) struct Responses;

impl Protocol for Responses {
    fn name(&self) -> &'static str {
        "responses"
    }

    fn endpoint(&self, _: &Ask<'_>) -> String {
        "/responses".to_owned()
    }

    fn body(&self, ask: &Ask<'_>) -> Result<Value, String> {
        let input: Result<Vec<Vec<Value>>, String> =
            layout::turns(ask, layout::is_input).iter().map(|turn| input(ask, turn)).collect();
        let tools = definitions::tools(ask, ToolFormat::OpenAiResponses);
        let named = |name: &str| json!({ "type": "function", "name": name });
        let mut body = json!({
            "model": ask.model,
            "input": input?.concat(),
            "tools": tools,
            "tool_choice": if tools.is_null() { Value::Null } else { ask.choice().for_openai(named) },
            "parallel_tool_calls": ask.is_one_at_a_time().then_some(false),
            "temperature": ask.request.temperature(),
            "max_output_tokens": ask.request.max_tokens(),
            "include": ask.wants_probabilities().then_some(["message.output_text.logprobs"]),
            "stream": ask.streamed.then_some(true),
            "prompt_cache_options": layout::openai_cache_options(ask),
            "store": false,
        });
        let typed = |kind: &str, key: &str| {
            let mut named = ask.named_schema(key)?;
            named["type"] = kind.into();
            named["strict"] = named["strict"].is_boolean().into();
            Ok::<_, String>(named)
        };
        match ask.plan.constraint {
            Constraint::Schema(_) => {
                body["text"] = json!({ "format": typed("json_schema", "schema")? })
            }
            Constraint::Tool(_) => {
                body["tools"] = json!([typed("function", "parameters")?]);
                body["tool_choice"] = "required".into();
            }
            Constraint::Json => body["text"] = json!({ "format": { "type": "json_object" } }),
            Constraint::PromptOnly => {}
        }
        Ok(given(body))
    }

    fn absorb(&self, _: &str, frame: &Value, answer: &mut Answer) {
        let item = &frame["item"];
        // llama.cpp numbers no item.
        let names = [&frame["output_index"], &frame["item_id"], &item["id"], &item["call_id"]];
        let key = names
            .into_iter()
            .find(|name| !name.is_null())
            .map(Value::to_string)
            .unwrap_or_default();
        match text(&frame["type"]) {
            "response.output_item.added" => open_item(&key, item, answer),
            "response.output_text.delta"
                if answer.block(&key).is_none_or(|item| !is_commentary(item)) =>
            {
                answer.write(text(&frame["delta"]));
                absorb_tokens(&frame["logprobs"], answer);
            }
            "response.refusal.delta" => answer.refuse(text(&frame["delta"])),
            "response.function_call_arguments.delta" => {
                answer.extend_call(&key, text(&frame["delta"]))
            }
            "response.output_item.done" => close_item(&key, item, answer),
            "response.completed" | "response.incomplete" | "response.failed" => {
                absorb_end(&frame["response"], answer);
            }
            "" => absorb_end(frame, answer),
            _ => {}
        }
    }
}

/// Moves the chat API's fields to where this one has them.
pub(in crate::provider::wire) fn rename_chat_fields(body: &mut Value) {
    let mut take = |key| body.as_object_mut().and_then(|members| members.shift_remove(key));
    let moved = [
        take("reasoning_effort").map(|effort| json!({ "reasoning": { "effort": effort } })),
        take("verbosity").map(|verbosity| json!({ "text": { "verbosity": verbosity } })),
        take("max_completion_tokens").map(|limit| json!({ "max_output_tokens": limit })),
    ];
    for field in moved.iter().flatten() {
        merge(body, field);
    }
}

/// What a model says on its way to the answer. It may fit the schema too.
fn is_commentary(item: &Value) -> bool {
    item["type"] == "message" && !matches!(text(&item["phase"]), "" | "final_answer")
}

/// A stream's last event repeats the output, which is read from there only if nothing came before.
fn absorb_end(response: &Value, answer: &mut Answer) {
    if !answer.has_content() && !answer.has_ended() {
        for (index, item) in items(&response["output"]).enumerate() {
            open_item(&index.to_string(), item, answer);
            if item["type"] != "message" || is_commentary(item) {
                continue;
            }
            for part in items(&item["content"]) {
                answer.write(text(&part["text"]));
                answer.refuse(text(&part["refusal"]));
                absorb_tokens(&part["logprobs"], answer);
            }
        }
    }
    answer.end(&response["status"]);
    answer.end(&response["incomplete_details"]["reason"]);
    answer.name_model(&response["model"]);
    answer.usage = openai_usage(&response["usage"], "input", "output").or(answer.usage);
}

fn open_item(key: &str, item: &Value, answer: &mut Answer) {
    match text(&item["type"]) {
        "function_call" => {
            let [id, name, arguments] =
                ["call_id", "name", "arguments"].map(|key| text(&item[key]));
            let call = ToolCall::new(id, name, arguments);
            answer.open_call(key, call, picked(item, &["id", "namespace"]));
        }
        "message" if !is_commentary(item) => answer.open_text(picked(item, &["id", "phase"])),
        "" => {}
        _ => answer.keep(key, item.clone()),
    }
}

/// Only here is an item whole, and some servers send no other event about it.
fn close_item(key: &str, item: &Value, answer: &mut Answer) {
    let whole = text(&item["arguments"]);
    if let Some(call) = answer.call(key).filter(|call| call.id == text(&item["call_id"])) {
        match whole.strip_prefix(&call.arguments) {
            Some(rest) => answer.extend_call(key, rest),
            None => whole.clone_into(&mut call.arguments),
        }
    } else if item["type"] != "message" || answer.block(key).is_some() {
        open_item(key, item, answer);
    } else if let Some(with) = answer.beside_text() {
        with.extend(picked(item, &["id", "phase"]));
    }
}

fn input(ask: &Ask<'_>, turn: &Turn<'_>) -> Result<Vec<Value>, String> {
    let message = &*turn.message;
    let mut parts = attached(message, "OpenAI's Responses API", part)?;
    if let Some(id) = &message.tool_call_id {
        let id = own_id(id);
        let output = flagged_text(message);
        return Ok(vec![
            json!({ "type": "function_call_output", "call_id": id, "output": output }),
        ]);
    }
    if message.role == Role::Assistant {
        return Ok(output(ask, message));
    }
    let content = if parts.is_empty() && !turn.is_marked() {
        json!(message.content)
    } else {
        parts.extend(turn.blocks("input_text", &layout::openai_marker()));
        parts.into()
    };
    Ok(vec![json!({ "type": "message", "role": message.role, "content": content })])
}

fn own_id(id: &str) -> String {
    call_id(id, id.len() <= 64)
}

/// A model's turn, as the items that it came in.
fn output(ask: &Ask<'_>, message: &Message) -> Vec<Value> {
    let is_reasoning = |item: &Value| item["type"] == "reasoning";
    let item = |piece| match piece {
        Piece::Block { content, .. } => Some(content),
        Piece::Text { text: "", .. } => None,
        Piece::Text { text, with } if with.is_empty() => {
            Some(json!({ "type": "message", "role": "assistant", "content": text }))
        }
        Piece::Text { text, with } => {
            let content = json!([{ "type": "output_text", "text": text, "annotations": [] }]);
            let item = json!({ "type": "message", "role": "assistant", "status": "completed", "content": content });
            Some(joined(item, with))
        }
        Piece::Call { call, with, .. } => {
            let item = json!({ "type": "function_call", "call_id": own_id(&call.id), "name": call.name, "arguments": call.arguments });
            Some(joined(item, with))
        }
    };
    let mut all: Vec<Value> =
        ask.pieces(message, is_reasoning).into_iter().filter_map(item).collect();
    // Reasoning is refused without the item that followed it.
    while all.last().is_some_and(is_reasoning) {
        all.pop();
    }
    // Reasoning that is only an id names what the server was told not to store. An item that
    // followed it is refused without it, unless that loses its own id.
    let is_lost = |item: &Value| {
        is_reasoning(item)
            && item["encrypted_content"].is_null()
            && items(&item["content"]).next().is_none()
    };
    if all.iter().any(is_lost) {
        all.retain(|item| !is_lost(item));
        for item in &mut all {
            if matches!(text(&item["type"]), "message" | "function_call") {
                merge(item, &json!({ "id": null }));
            }
        }
    }
    all
}

fn part(file: &Attachment) -> Option<Value> {
    let image = |url: &str| json!({ "type": "input_image", "image_url": url, "detail": "auto" });
    Some(match (file.media(), file.as_url()) {
        (Media::Image, Some(url)) => image(url),
        (Media::Image, None) => image(&file.data_url()?),
        (Media::Pdf, Some(url)) => json!({ "type": "input_file", "file_url": url }),
        (Media::Pdf, None) => {
            json!({ "type": "input_file", "filename": "attachment.pdf", "file_data": file.data_url()? })
        }
        (Media::Audio | Media::Video | Media::Other, _) => return None,
    })
}
