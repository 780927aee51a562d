//! A reply as it is put together from a server's frames, in no provider's terms.

use super::ending::Ending;
use super::json::{Members, is_whole};
use super::state::{Part, State};
use crate::base::reply::{
    CallFragment, Constraint, Finish, Reply, Spelling, ToolCall, Usage, estimate_tokens,
};
use crate::model::ModelError;
use crate::model::conversation::Message;
use serde_json::Value;
use std::collections::HashMap;

/// Calls and blocks are found again by a `key`, which is whatever the server's frames name them by.
#[derive(Default)]
pub(super) struct Answer {
    /// Whether the answer is the arguments of a forced call, which then pass for its text.
    is_forced: bool,
    text: String,
    /// How much of the text has been handed on.
    handed: usize,
    /// What the calls have gained since then.
    fragments: Vec<CallFragment>,
    calls: Vec<ToolCall>,
    call_at: HashMap<String, usize>,
    parts: Vec<Part>,
    block_at: HashMap<String, usize>,
    refusal: String,
    reason: Option<String>,
    /// What the turn had cost when it was last paused.
    spent: Option<Usage>,
    pub(super) spelling: Spelling,
    /// The server's own words on why the reply ended.
    pub(super) remark: Option<String>,
    pub(super) is_blocked: bool,
    pub(super) is_faulty: bool,
    pub(super) usage: Option<Usage>,
    model: Option<String>,
    /// Whether the server has shown itself to be one that cuts long prompts.
    pub(super) cuts_prompts: bool,
}

impl Answer {
    pub(super) fn new(constraint: Constraint) -> Self {
        Self { is_forced: matches!(constraint, Constraint::Tool(_)), ..Self::default() }
    }

    pub(super) fn write(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        self.text.push_str(text);
        match self.parts.last_mut() {
            Some(Part::Text { end, .. }) => *end = self.text.len(),
            _ => self.open_text(Members::new()),
        }
    }

    /// Begins a part of the text that the provider keeps apart from the one before.
    pub(super) fn open_text(&mut self, with: Members) {
        self.parts.push(Part::Text { end: self.text.len(), with });
    }

    /// What goes with the text that is being written, if any is.
    pub(super) fn beside_text(&mut self) -> Option<&mut Members> {
        if let Part::Text { with, .. } = self.parts.last_mut()? { Some(with) } else { None }
    }

    /// Keeps a block for the provider, in the place of any that has this key.
    pub(super) fn keep(&mut self, key: &str, content: Value) {
        match self.block(key) {
            Some(earlier) => *earlier = content,
            None => {
                self.block_at.insert(key.to_owned(), self.parts.len());
                self.keep_whole(content);
            }
        }
    }

    /// Keeps a block that no later frame adds to.
    pub(super) fn keep_whole(&mut self, content: Value) {
        self.parts.push(Part::Block { content, after: None });
    }

    pub(super) fn block(&mut self, key: &str) -> Option<&mut Value> {
        let part = &mut self.parts[*self.block_at.get(key)?];
        if let Part::Block { content, .. } = part { Some(content) } else { None }
    }

    pub(super) fn call(&mut self, key: &str) -> Option<&mut ToolCall> {
        Some(&mut self.calls[*self.call_at.get(key)?])
    }

    pub(super) fn open_call(&mut self, key: &str, mut call: ToolCall, with: Members) {
        if self.is_forced && self.has_content() {
            self.text.push('\n');
        }
        let arguments = std::mem::take(&mut call.arguments);
        self.call_at.insert(key.to_owned(), self.calls.len());
        self.calls.push(call);
        self.parts.push(Part::Call { with });
        self.extend_call(key, &arguments);
    }

    pub(super) fn extend_call(&mut self, key: &str, arguments: &str) {
        let Some(&index) = self.call_at.get(key) else { return };
        let call = &mut self.calls[index];
        let name = if call.arguments.is_empty() { call.name.clone() } else { String::new() };
        call.arguments.push_str(arguments);
        match self.fragments.last_mut() {
            _ if self.is_forced => self.text.push_str(arguments),
            Some(last) if last.index == index => last.arguments.push_str(arguments),
            _ if name.is_empty() && arguments.is_empty() => {}
            _ => self.fragments.push(CallFragment { index, name, arguments: arguments.to_owned() }),
        }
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
        if self.model.is_none()
            && let Some(name) = name.as_str()
            && !name.is_empty()
        {
            self.model = Some(name.to_owned());
        }
    }

    /// What has been written since the last chunk, if anything.
    pub(super) fn chunk(&mut self) -> Option<Reply> {
        let text = &self.text[self.handed..];
        self.handed = self.text.len();
        let call_fragments = std::mem::take(&mut self.fragments);
        (!text.is_empty() || !call_fragments.is_empty())
            .then(|| Reply { call_fragments, ..Reply::new(text) })
    }

    pub(super) fn has_content(&self) -> bool {
        !self.text.is_empty() || !self.calls.is_empty()
    }

    pub(super) fn has_whole_calls(&self) -> bool {
        self.calls.iter().all(|call| is_whole(&call.arguments))
    }

    /// Whether the server said anything at all about the end.
    pub(super) fn has_ended(&self) -> bool {
        self.reason.is_some() || self.is_blocked || self.is_faulty || !self.refusal.is_empty()
    }

    pub(super) fn is_paused(&self) -> bool {
        self.reason.as_deref().and_then(Ending::named) == Some(Ending::Paused)
    }

    /// Makes ready for the response that goes on with a paused turn.
    pub(super) fn resume(&mut self) {
        self.spent = self.counted();
        self.usage = None;
        self.reason = None;
        self.call_at.clear();
        self.block_at.clear();
    }

    /// The server's count. Ollama gives zeros for a reply that it aborted.
    pub(super) fn counted(&self) -> Option<Usage> {
        let all = self.spent.into_iter().chain(self.usage).reduce(|spent, more| spent + more);
        all.filter(|usage| usage.total() > 0)
    }

    /// What a call that fails now has cost, if anything.
    pub(super) fn billed(&self, prompt: &str) -> Option<Usage> {
        let mut written = estimate_tokens(&self.text);
        if !self.is_forced {
            written += self.calls.iter().map(|call| estimate_tokens(&call.arguments)).sum::<u64>();
        }
        let guess = |known: Usage| Usage {
            output_tokens: known.output_tokens.max(written),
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

    /// A forced call is never sent back, so it needs none.
    pub(super) fn state(&self, maker: &str) -> Option<State> {
        if self.is_forced {
            return None;
        }
        State::new(maker, &self.text, &self.calls, &self.parts)
    }

    /// The turn so far.
    pub(super) fn message(&self, maker: &str) -> Message {
        let provider_state = self.state(maker).map(|state| state.to_values()).unwrap_or_default();
        Message { tool_calls: self.calls.clone(), provider_state, ..Message::assistant(&self.text) }
    }

    /// The last chunk, which has all that is known about the reply but its text and state.
    pub(super) fn conclude(&mut self, hide: impl Fn(&str) -> String) -> Result<Reply, ModelError> {
        let reason = self.reason.as_deref().unwrap_or_default();
        let remark = self.remark.as_ref().map(|remark| format!(": {remark}")).unwrap_or_default();
        let ended = || hide(&format!("the server ended the reply with `{reason}`{remark}"));
        let (finish, fault) = match Ending::named(reason) {
            _ if !self.refusal.is_empty() => (Some(Finish::Refusal), None),
            _ if self.is_blocked => (Some(Finish::ContentFilter), None),
            _ if self.is_faulty => (None, Some(hide(self.remark.as_deref().unwrap_or_default()))),
            // That the model went on to call a tool does not show that the arguments ended.
            Some(Ending::Finished(Finish::Stop)) if self.is_forced && !self.has_whole_calls() => {
                (None, None)
            }
            Some(Ending::Finished(finish)) => (Some(finish), None),
            Some(Ending::Interrupted) => (None, None),
            Some(Ending::Faulty) => (None, Some(ended())),
            Some(Ending::Paused | Ending::Pending) => {
                return Err(ModelError::permanent(format!("{}, before it was finished", ended())));
            }
            None if reason.is_empty() => (None, None),
            None => return Err(ModelError::transient(ended())),
        };
        let is_text = self.refusal.is_empty();
        Ok(Reply {
            finish,
            fault,
            usage: self.counted(),
            model: self.model.clone(),
            tool_calls: if self.is_forced { Vec::new() } else { self.calls.clone() },
            tokens: if is_text { self.spelling.placed_in(&self.text) } else { Vec::new() },
            ..Reply::new(&self.refusal)
        })
    }
}
