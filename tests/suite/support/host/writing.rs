//! A reply in each API's form: whole, and as the events of a stream.

use super::{Kind::*, Received, Said, Signer, blocks, list};
use serde_json::{Value, json};

pub fn write(signer: &Signer, request: &Received, turn: usize, said: &Said) -> (Value, Vec<Value>) {
    let calls = said.calls.iter().enumerate().map(|(place, &(name, arguments))| {
        // Some hosts' ids have characters that others refuse.
        let id = if signer.kind == Plain {
            format!("functions.{name}:{turn}.{place}")
        } else {
            signer.sign(format!("{turn}-{place}")).replace("SIGNED", "call")
        };
        Call { id, name, arguments }
    });
    let reply = Reply { signer, turn, text: said.text, calls: calls.collect() };
    match signer.kind {
        Anthropic => reply.messages(&request.body),
        Gemini => reply.generate_content(),
        OpenAi if request.path.ends_with("/responses") => reply.responses(),
        _ => reply.chat(),
    }
}

struct Call {
    id: String,
    name: &'static str,
    arguments: &'static str,
}

struct Reply<'a> {
    signer: &'a Signer,
    turn: usize,
    text: &'static str,
    calls: Vec<Call>,
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.len() / 2).into()
}

impl Reply<'_> {
    fn chat(&self) -> (Value, Vec<Value>) {
        let signature = self.signer.sign(self.turn);
        let detail = |text: &str, signature: &str| json!([{"type": "reasoning.text", "index": 0, "text": text, "signature": signature}]);
        let (mut message, mut deltas) = match self.signer.kind {
            DeepSeek => (
                json!({"reasoning_content": signature}),
                halves(&signature).map(|half| json!({"reasoning_content": half})).to_vec(),
            ),
            OpenRouter => (
                json!({"reasoning_details": detail("Hm, so.", &signature)}),
                [("Hm, ", ""), ("so.", ""), ("", &signature)]
                    .map(|(text, signature)| json!({"reasoning_details": detail(text, signature)}))
                    .to_vec(),
            ),
            _ => (json!({}), Vec::new()),
        };
        message["content"] = self.text.into();
        deltas.extend(halves(self.text).map(|half| json!({"content": half})));
        let mut calls = Vec::new();
        for (index, Call { id, name, arguments }) in self.calls.iter().enumerate() {
            let mut call =
                json!({"index": index, "id": id, "function": {"name": name, "arguments": ""}});
            if self.signer.kind == GeminiChat && index == 0 {
                call["extra_content"] = json!({"google": {"thought_signature": signature}});
            }
            deltas.push(json!({"tool_calls": [call]}));
            deltas.extend(halves(arguments).map(
                |half| json!({"tool_calls": [{"index": index, "function": {"arguments": half}}]}),
            ));
            call["function"]["arguments"] = (*arguments).into();
            calls.push(call);
        }
        let reason = if calls.is_empty() { "stop" } else { "tool_calls" };
        message["tool_calls"] = calls.into();
        let frames = deltas.into_iter().map(|delta| json!({"choices": [{"delta": delta}]}));
        let end = [json!({"choices": [{"delta": {}, "finish_reason": reason}]}), json!("[DONE]")];
        (
            json!({"choices": [{"message": message, "finish_reason": reason}]}),
            frames.chain(end).collect(),
        )
    }

    fn responses(&self) -> (Value, Vec<Value>) {
        let id = |place: usize| self.signer.sign(format!("item-{}-{place}", self.turn));
        let mut output = vec![
            json!({"type": "reasoning", "id": id(0), "summary": [], "encrypted_content": self.signer.sign(self.turn)}),
        ];
        if !self.text.is_empty() {
            let content = json!([{"type": "output_text", "text": self.text}]);
            output.push(json!({"type": "message", "role": "assistant", "id": id(1), "phase": "final_answer", "content": content}));
        }
        for call in &self.calls {
            output.push(json!({"type": "function_call", "id": id(output.len()), "call_id": call.id, "name": call.name, "arguments": call.arguments}));
        }
        let mut frames = Vec::new();
        for (index, item) in output.iter().enumerate() {
            let (kind, key, text) = match item["type"].as_str().unwrap() {
                "message" => ("response.output_text.delta", "content", self.text),
                "function_call" => (
                    "response.function_call_arguments.delta",
                    "arguments",
                    item["arguments"].as_str().unwrap(),
                ),
                _ => ("response.reasoning_summary_text.delta", "encrypted_content", "Hm, so."),
            };
            let mut opened = item.clone();
            opened[key] = "".into();
            frames.push(json!({"type": "response.output_item.added", "output_index": index, "item": opened}));
            frames.extend(
                halves(text)
                    .map(|half| json!({"type": kind, "output_index": index, "delta": half})),
            );
            frames.push(
                json!({"type": "response.output_item.done", "output_index": index, "item": item}),
            );
        }
        let whole = json!({"status": "completed", "output": output});
        frames.push(json!({"type": "response.completed", "response": whole}));
        (whole, frames)
    }

    /// It thinks before its words and before each call.
    fn messages(&self, request: &Value) -> (Value, Vec<Value>) {
        let words = (!self.text.is_empty()).then(|| json!({"type": "text", "text": self.text}));
        let calls = self.calls.iter().map(|call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments.parse::<Value>().unwrap()}));
        let mut all = blocks(request);
        let start = all.len();
        for block in words.into_iter().chain(calls) {
            all.extend([json!({"type": "thinking", "thinking": "Hm, so.", "signature": self.signer.bind(&all)}), block]);
        }
        let reason = if self.calls.is_empty() { "end_turn" } else { "tool_use" };
        let whole = json!({"type": "message", "content": all[start..], "stop_reason": reason});
        let mut frames = vec![json!({"type": "message_start", "message": {"content": []}})];
        for (index, block) in list(&whole["content"]).iter().enumerate() {
            let (mut opened, mut deltas) = (block.clone(), Vec::new());
            for key in ["thinking", "signature", "text"] {
                if let Some(text) = block[key].as_str() {
                    opened[key] = "".into();
                    deltas.extend(
                        halves(text).map(|half| json!({"type": format!("{key}_delta"), key: half})),
                    );
                }
            }
            if let Some(input) = block.get("input") {
                opened["input"] = json!({});
                deltas.extend(
                    halves(&input.to_string())
                        .map(|half| json!({"type": "input_json_delta", "partial_json": half})),
                );
            }
            frames.push(
                json!({"type": "content_block_start", "index": index, "content_block": opened}),
            );
            frames.extend(deltas.into_iter().map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ));
            frames.push(json!({"type": "content_block_stop", "index": index}));
        }
        frames.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}}));
        (whole, frames)
    }

    /// It signs its first call, or else its words: in a stream, with an empty piece after them.
    fn generate_content(&self) -> (Value, Vec<Value>) {
        let call = |call: &Call| json!({"functionCall": {"name": call.name, "args": call.arguments.parse::<Value>().unwrap()}});
        let written = |texts: &[&str]| {
            let mut parts: Vec<Value> = texts
                .iter()
                .map(|text| json!({"text": text}))
                .chain(self.calls.iter().map(call))
                .collect();
            parts[texts.len() - usize::from(self.calls.is_empty())]["thoughtSignature"] =
                self.signer.sign(self.turn).into();
            parts
        };
        let response = |parts: &[Value], reason: Option<&str>| json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}]});
        let [first, second] = halves(self.text);
        let mut frames: Vec<Value> =
            written(&[first, second, ""]).chunks(1).map(|part| response(part, None)).collect();
        frames.push(response(&[], Some("STOP")));
        (response(&written(&[self.text]), Some("STOP")), frames)
    }
}
