//! A reply as it is put together from a server's frames, in no provider's terms.

use crate::extract::ModelError;
use crate::reply::{Constraint, Finish, Reply, ToolCall, Usage, estimate_tokens};
use serde_json::Value;
use std::collections::BTreeMap;

/// What each known stop reason means, in lower case. Any other is a failure.
const ENDINGS: &[(Option<Finish>, &[&str])] = &[
    (
        Some(Finish::Stop),
        &[
            "stop",
            "end_turn",
            "completed",
            "eos",
            "eos_token",
            "tool_calls",
            "function_call",
            "tool_use",
        ],
    ),
    (
        Some(Finish::Length),
        &[
            "length",
            "max_tokens",
            "max_output_tokens",
            "model_length",
            "model_context_window_exceeded",
            "continuation",
        ],
    ),
    (Some(Finish::Refusal), &["refusal"]),
    (
        Some(Finish::ContentFilter),
        &[
            "content_filter",
            "sensitive",
            "safety",
            "image_safety",
            "recitation",
            "blocklist",
            "prohibited_content",
            "spii",
            "language",
            "escalation",
            "model_armor",
            "pup_limited_disabled",
        ],
    ),
    // The caller's own stop sequence may have come in the middle of the value.
    (None, &["stop_sequence"]),
];

#[derive(Default)]
pub(super) struct Answer {
    /// Whether the answer is the arguments of a forced call, which then pass for its text.
    is_forced: bool,
    /// The text that has not been handed on yet.
    pending: String,
    /// A guess at the tokens of all that the model has written.
    written_tokens: u64,
    calls: Vec<ToolCall>,
    /// Which of `calls` each of the server's indices means.
    call_at: BTreeMap<u64, usize>,
    refusal: String,
    reason: Option<String>,
    pub(super) is_blocked: bool,
    pub(super) model: Option<String>,
    pub(super) usage: Option<Usage>,
    pub(super) provider_state: BTreeMap<u64, Value>,
    /// Whether the server has shown itself to be one that cuts long prompts.
    pub(super) cuts_prompts: bool,
}

impl Answer {
    pub(super) fn new(constraint: Constraint) -> Self {
        Self { is_forced: matches!(constraint, Constraint::Tool(_)), ..Self::default() }
    }

    pub(super) fn write(&mut self, text: &str) {
        self.written_tokens += estimate_tokens(text);
        self.pending.push_str(text);
    }

    pub(super) fn refuse(&mut self, text: &str) {
        self.refusal.push_str(text);
    }

    pub(super) fn end(&mut self, reason: &Value) {
        if let Some(reason) = reason.as_str().filter(|reason| !reason.is_empty()) {
            self.reason = Some(reason.to_owned());
        }
    }

    pub(super) fn name_model(&mut self, name: &Value) {
        if let (None, Some(name)) = (&self.model, name.as_str().filter(|name| !name.is_empty())) {
            self.model = Some(name.to_owned());
        }
    }

    pub(super) fn call(&self, index: u64) -> Option<&ToolCall> {
        Some(&self.calls[*self.call_at.get(&index)?])
    }

    pub(super) fn open_call(&mut self, index: u64, mut call: ToolCall) {
        if self.is_forced && self.has_content() {
            self.pending.push('\n');
        }
        let arguments = std::mem::take(&mut call.arguments);
        self.call_at.insert(index, self.calls.len());
        self.calls.push(call);
        self.extend_call(index, &arguments);
    }

    pub(super) fn extend_call(&mut self, index: u64, arguments: &str) {
        let Some(&at) = self.call_at.get(&index) else { return };
        self.calls[at].arguments.push_str(arguments);
        self.written_tokens += estimate_tokens(arguments);
        self.pending.push_str(if self.is_forced { arguments } else { "" });
    }

    pub(super) fn take_text(&mut self) -> String {
        std::mem::take(&mut self.pending)
    }

    pub(super) fn has_content(&self) -> bool {
        self.written_tokens > 0 || !self.calls.is_empty()
    }

    /// Whether the server said anything at all about the end.
    pub(super) fn has_ended(&self) -> bool {
        self.reason.is_some() || self.is_blocked || !self.refusal.is_empty()
    }

    /// The server's count. Ollama gives zeros for a reply that it aborted.
    pub(super) fn counted(&self) -> Option<Usage> {
        self.usage.filter(|usage| usage.input_tokens > 0)
    }

    /// What a call that fails now has cost, if anything.
    pub(super) fn billed(&self, prompt: &str) -> Option<Usage> {
        let guess = |known: Usage| Usage {
            output_tokens: known.output_tokens.max(self.written_tokens),
            estimated: true,
            ..known
        };
        match self.counted() {
            Some(usage) if self.has_ended() => Some(usage),
            Some(so_far) => Some(guess(so_far)),
            None => (self.has_content() || self.has_ended())
                .then(|| guess(Usage::new(estimate_tokens(prompt), 0))),
        }
    }

    /// The last chunk: the rest of the text, and all that is known about the reply.
    pub(super) fn conclude(&mut self) -> Result<Reply, ModelError> {
        let finish = match &self.reason {
            _ if !self.refusal.is_empty() => Some(Finish::Refusal),
            _ if self.is_blocked => Some(Finish::ContentFilter),
            None => None,
            Some(reason) => {
                let word = reason.to_ascii_lowercase();
                let known = ENDINGS.iter().find(|(_, words)| words.contains(&word.as_str()));
                let unknown = || format!("the server ended the reply with `{reason}`");
                known.ok_or_else(|| ModelError::transient(unknown()))?.0
            }
        };
        let tool_calls = if self.is_forced { Vec::new() } else { std::mem::take(&mut self.calls) };
        // Only a turn with calls has to be sent back with its reasoning.
        let provider_state = self.provider_state.values().filter(|_| !tool_calls.is_empty());
        Ok(Reply {
            provider_state: provider_state.cloned().collect(),
            text: self.take_text() + &self.refusal,
            finish,
            usage: self.counted(),
            constraint: None,
            model: self.model.clone(),
            tool_calls,
            ..Reply::default()
        })
    }
}
