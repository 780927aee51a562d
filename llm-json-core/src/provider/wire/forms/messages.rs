//! Anthropic's Messages API.

use super::layout::{self, Turn};
use super::shared::{Protocol, arguments_object, attached, call_id, push_turn};
use crate::base::reply::{Constraint, ToolCall, Usage};
use crate::model::conversation::{Attachment, Message, Role};
use crate::provider::wire::answer::Answer;
use crate::provider::wire::ask::{ANSWER, Ask, Choice};
use crate::provider::wire::definitions;
use crate::provider::wire::json::{Members, append, given, items, joined, picked, raw, text};
use crate::provider::wire::state::{Piece, digest, pieces};
use crate::schema::dialect::ToolFormat;
use serde_json::{Value, json};

/// The API wants a limit, and its own SDK refuses a larger one unless the call is streamed.
const MAX_TOKENS: u32 = 21_333;
const MAX_STREAMED_TOKENS: u32 = 64_000;

/// Where the input of a server's own tool is gathered, until it is whole.
const PARTIAL_INPUT: &str = "partial_json";

pub(super) struct Messages;

impl Protocol for Messages {
    fn name(&self) -> &'static str {
        "messages"
    }

    /// A gateway's base, such as `/anthropic`, has no version either.
    fn base(&self, path: &str) -> String {
        if is_vertex(path) {
            return path.to_owned();
        }
        format!("{}/v1", path.trim_end_matches("/messages").trim_end_matches("/v1"))
    }

    fn endpoint(&self, ask: &Ask<'_>) -> String {
        if !is_vertex(ask.url.path()) {
            return "/messages".to_owned();
        }
        let method = if ask.streamed { "streamRawPredict" } else { "rawPredict" };
        format!("/models/{}:{method}", ask.model)
    }

    fn has_json_mode(&self, _: bool) -> bool {
        false
    }

    fn body(&self, ask: &Ask<'_>) -> Result<Value, String> {
        let request = ask.request;
        let is_vertex = is_vertex(ask.url.path());
        let has_state = ask.messages().any(|message| !message.provider_state.is_empty());
        let mut system = Vec::new();
        let mut turns = Vec::new();
        let mut tools = definitions::tools(ask, ToolFormat::Anthropic);
        let mut prefix = has_state.then(|| Prefix::after(&tools));
        let laid_out = layout::turns(ask, |_| true);
        for turn in &laid_out {
            let message = &*turn.message;
            let mut blocks = blocks(ask, message, &mut prefix)?;
            mark_for_cache(turn, &mut blocks);
            match message.role {
                Role::System => system.extend(blocks),
                Role::Assistant => push_turn(&mut turns, Role::Assistant, blocks),
                Role::User | Role::Tool => push_turn(&mut turns, Role::User, blocks),
            }
        }
        if ask.marks_cache()
            && system.is_empty()
            && let Some(last) = tools.as_array_mut().and_then(|tools| tools.last_mut())
        {
            let (key, marker) = marker();
            last[key] = marker;
        }
        let turns = turns.iter().map(|(role, blocks)| json!({ "role": role, "content": blocks }));
        let most =
            if ask.streamed && ask.plan.long_streams { MAX_STREAMED_TOKENS } else { MAX_TOKENS };
        let affordable = request.affordable_tokens.unwrap_or(most).clamp(1, most);
        let mut body = json!({
            "model": (!is_vertex).then_some(ask.model),
            "anthropic_version": is_vertex.then_some("vertex-2023-10-16"),
            "system": (!system.is_empty()).then_some(system),
            "messages": turns.collect::<Value>(),
            "tools": tools,
            "tool_choice": tool_choice(ask),
            "temperature": request.temperature(),
            "max_tokens": request.max_tokens().unwrap_or(affordable),
            "stream": ask.streamed.then_some(true),
        });
        match ask.plan.constraint {
            Constraint::Schema(_) => {
                body["output_config"] =
                    json!({ "format": { "type": "json_schema", "schema": ask.schema()? } });
            }
            Constraint::Tool(_) => {
                // A model that has a strict mode has a schema mode too.
                body["tools"] = json!([{ "name": ANSWER, "input_schema": ask.schema()? }]);
                body["tool_choice"] = json!({ "type": "tool", "name": ANSWER });
            }
            Constraint::Json | Constraint::PromptOnly => {}
        }
        Ok(given(body))
    }

    fn absorb(&self, source: &str, frame: &Value, answer: &mut Answer) {
        let key = frame["index"].to_string();
        let delta = &frame["delta"];
        match text(&frame["type"]) {
            "message_start" => {
                let source = raw(source, "message").unwrap_or_default();
                absorb_message(source, &frame["message"], answer);
            }
            "content_block_start" => {
                // It has `{}` where the arguments are still to come.
                let block = &frame["content_block"];
                let has_input = block["input"].as_object().is_some_and(|input| !input.is_empty());
                let input = if has_input { raw(source, "content_block/input") } else { None };
                absorb_block(&key, block, input, answer);
            }
            "content_block_delta" => absorb_delta(&key, delta, answer),
            "content_block_stop" => close_block(&key, answer),
            "message_delta" => absorb_end(delta, &frame["usage"], answer),
            "message" | "" => absorb_message(source, frame, answer),
            _ => {}
        }
    }

    fn prefixes(&self, ask: &Ask<'_>, turn: &Message) -> Vec<String> {
        let mut prefix = Some(Prefix::after(&definitions::tools(ask, ToolFormat::Anthropic)));
        for Turn { message, .. } in &layout::turns(ask, |_| true) {
            // Only the effect on `prefix` is wanted.
            let _ = blocks(ask, message, &mut prefix);
        }
        let mut prefix = prefix.unwrap_or_default();
        let mut all = Vec::new();
        for piece in pieces(turn, Some(&ask.maker), is_thinking) {
            if matches!(piece, Piece::Block { .. }) {
                all.push(prefix.stored());
            }
            if let Some(block) = block(piece) {
                prefix.add(turn.role, &block);
            }
        }
        all
    }
}

fn is_vertex(path: &str) -> bool {
    path.ends_with("/publishers/anthropic")
}

fn tool_choice(ask: &Ask<'_>) -> Value {
    let is_single = ask.is_one_at_a_time().then_some(true);
    let (kind, name) = match ask.choice() {
        Choice::Auto if is_single.is_none() => return Value::Null,
        Choice::Auto => ("auto", None),
        Choice::None => ("none", None),
        Choice::Any => ("any", None),
        Choice::Named(name) => ("tool", Some(name)),
    };
    given(json!({ "type": kind, "name": name, "disable_parallel_tool_use": is_single }))
}

fn marker() -> (&'static str, Value) {
    ("cache_control", json!({ "type": "ephemeral" }))
}

fn mark_for_cache(turn: &Turn<'_>, blocks: &mut Vec<Value>) {
    if turn.is_marked() && layout::is_input(&turn.message) {
        // Its files come first, and its text is the last block.
        blocks.truncate(turn.message.attachments.len());
        blocks.extend(turn.blocks("text", &marker()));
    } else if turn.is_marked()
        && let Some(last) =
            blocks.iter_mut().rfind(|block| block.is_object() && !is_thinking(block))
    {
        let (key, marker) = marker();
        last[key] = marker;
    }
}

/// A digest of the tools and the blocks so far. Newer models refuse thinking that comes back after any others.
#[derive(Default)]
struct Prefix {
    tools: String,
    said: String,
}

impl Prefix {
    fn after(tools: &Value) -> Self {
        let mut tools = tools.clone();
        tools.sort_all_objects();
        Self { tools: digest(&tools.to_string()), said: String::new() }
    }

    fn stored(&self) -> String {
        format!("{} {}", self.said, self.tools)
    }

    /// Older histories have no digest of the tools.
    fn is(&self, stored: &str) -> bool {
        stored == self.stored() || stored == self.said
    }

    fn add(&mut self, role: Role, block: &Value) {
        // A database may have sorted the keys, and a turn's words are trimmed.
        let mut block = block.clone();
        block.sort_all_objects();
        if let Some(Value::String(words)) = block.get_mut("text") {
            *words = words.trim().to_owned();
        }
        self.said = digest(&format!("{} {role} {block}", self.said));
    }
}

fn is_thinking(block: &Value) -> bool {
    matches!(text(&block["type"]), "thinking" | "redacted_thinking")
}

/// A message's blocks, which are added to `prefix`, less any thinking that was bound to another.
fn blocks(
    ask: &Ask<'_>,
    message: &Message,
    prefix: &mut Option<Prefix>,
) -> Result<Vec<Value>, String> {
    let Message { content, is_error, role, .. } = message;
    let unbound = |content| Piece::Block { content, after: None };
    let files = attached(message, "Anthropic's API", part)?.into_iter().map(unbound);
    let said = match &message.tool_call_id {
        Some(id) => vec![unbound(
            json!({ "type": "tool_result", "tool_use_id": own_id(id), "content": content, "is_error": is_error }),
        )],
        None => ask.pieces(message, is_thinking),
    };
    let mut all = Vec::new();
    for piece in files.chain(said) {
        if let (Piece::Block { content, after: Some(bound) }, Some(actual)) = (&piece, &prefix)
            && is_thinking(content)
            && !actual.is(bound)
        {
            continue;
        }
        if let Some(block) = block(piece) {
            if let Some(prefix) = prefix {
                prefix.add(*role, &block);
            }
            all.push(block);
        }
    }
    Ok(all)
}

fn block(piece: Piece<'_>) -> Option<Value> {
    Some(match piece {
        Piece::Block { content, .. } => content,
        // The API refuses a blank text.
        Piece::Text { text, .. } if text.trim().is_empty() => return None,
        Piece::Text { text, with } => joined(json!({ "type": "text", "text": text }), with),
        Piece::Call { call, with, .. } => joined(
            json!({ "type": "tool_use", "id": own_id(&call.id), "name": call.name, "input": arguments_object(call) }),
            with,
        ),
    })
}

fn own_id(id: &str) -> String {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    call_id(id, !id.is_empty() && id.bytes().all(is_allowed))
}

fn absorb_message(source: &str, message: &Value, answer: &mut Answer) {
    for (index, block) in items(&message["content"]).enumerate() {
        let input = if block["type"] == "tool_use" {
            raw(source, &format!("content/{index}/input"))
        } else {
            None
        };
        absorb_block(&index.to_string(), block, input, answer);
    }
    answer.name_model(&message["model"]);
    absorb_end(message, &message["usage"], answer);
}

fn absorb_block(key: &str, block: &Value, input: Option<&str>, answer: &mut Answer) {
    match text(&block["type"]) {
        "text" => {
            let is_cited = items(&block["citations"]).next().is_some();
            answer.open_text(if is_cited { picked(block, &["citations"]) } else { Members::new() });
            answer.write(text(&block["text"]));
        }
        "tool_use" => {
            let call =
                ToolCall::new(text(&block["id"]), text(&block["name"]), input.unwrap_or_default());
            let is_direct = block["caller"]["type"] == "direct";
            let with = if is_direct { Members::new() } else { picked(block, &["caller"]) };
            answer.open_call(key, call, with);
        }
        "" => {}
        _ => answer.keep(key, block.clone()),
    }
}

fn absorb_delta(key: &str, delta: &Value, answer: &mut Answer) {
    if let Some(block) = answer.block(key) {
        for (name, more) in delta.as_object().into_iter().flatten() {
            if name != "type" {
                append(block, name, more);
            }
        }
        return;
    }
    answer.write(text(&delta["text"]));
    answer.extend_call(key, text(&delta[PARTIAL_INPUT]));
    if let Some((citation, with)) = delta.get("citation").zip(answer.beside_text())
        && let Value::Array(all) = with.entry("citations").or_insert(json!([]))
    {
        all.push(citation.clone());
    }
}

fn close_block(key: &str, answer: &mut Answer) {
    if answer.call(key).is_some_and(|call| call.arguments.is_empty()) {
        answer.extend_call(key, "{}");
    }
    if let Some(Value::Object(block)) = answer.block(key)
        && let Some(partial) = block.shift_remove(PARTIAL_INPUT)
        && let Ok(input) = text(&partial).parse()
    {
        block.insert("input".to_owned(), input);
    }
}

/// A later count replaces an earlier one, and may leave some out.
fn absorb_end(end: &Value, counts: &Value, answer: &mut Answer) {
    answer.end(&end["stop_reason"]);
    let earlier = answer.usage.unwrap_or_default();
    let latest = |count: &Value, earlier: u64| count.as_u64().unwrap_or(earlier);
    let read = latest(&counts["cache_read_input_tokens"], earlier.cached_tokens);
    let written = latest(&counts["cache_creation_input_tokens"], earlier.cache_write_tokens);
    let fresh = earlier
        .input_tokens
        .saturating_sub(earlier.cached_tokens)
        .saturating_sub(earlier.cache_write_tokens);
    let input = latest(&counts["input_tokens"], fresh).saturating_add(read).saturating_add(written);
    // Servers that copy this API end with zeros for what they counted at the start.
    let input = match input {
        0 => earlier,
        _ => Usage {
            input_tokens: input,
            cached_tokens: read,
            cache_write_tokens: written,
            ..earlier
        },
    };
    answer.usage = Some(Usage {
        output_tokens: latest(&counts["output_tokens"], earlier.output_tokens),
        reasoning_tokens: latest(
            &counts["output_tokens_details"]["thinking_tokens"],
            earlier.reasoning_tokens,
        ),
        ..input
    });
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
