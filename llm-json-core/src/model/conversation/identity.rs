//! What goes into the fingerprints of requests and tasks.

use super::attachment::Attachment;
use super::message::Message;
use super::request::Request;
use super::rung::Rung;
use super::task::Task;
use crate::base::order::Order;
use crate::base::tree::{Cursor, Kind};
use crate::model::fingerprint::Fingerprint;
use crate::model::hasher::Hasher;
use crate::schema::dialect::ToolFormat;
use crate::schema::with_parsed;

impl Request {
    /// Names all that can change the reply: the messages with their attachments' bytes, the schema,
    /// the tools, the model and its settings, though not a limit that a budget has lowered.
    ///
    /// A run that asks the same again, as for a second opinion, wants another sample. Each such
    /// request has a fingerprint of its own.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Request};
    ///
    /// let mut seen = Vec::new();
    /// for task in ["Is 7 prime?", "Is 7 prime?", "Is 9 prime?"] {
    ///     Extractor::<bool>::new().run(task, |request: &Request| {
    ///         seen.push(request.fingerprint());
    ///         "true"
    ///     })?;
    /// }
    /// assert!(seen[0] == seen[1] && seen[1] != seen[2]);
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn fingerprint(&self) -> Fingerprint {
        let mut hasher = Hasher::default();
        hasher.add("request", &self.question.transcript.text);
        for message in self.messages() {
            message.identify(&mut hasher);
        }
        hasher.add("schema", self.question.schema.json_text());
        if let Some(tools) = self.tools() {
            hasher.add("tools", tools.definitions(ToolFormat::OpenAiChat).to_string());
            let calls = [
                u8::from(tools.may_call()),
                u8::from(tools.must_call()),
                u8::from(tools.is_one_at_a_time()),
            ];
            hasher.add("calls", calls);
        }
        Rung { max_tokens: self.wanted_tokens, ..self.rung.clone() }.identify(&mut hasher);
        hasher.add_some("opinion", self.purpose.opinion);
        hasher.add_some("piece", self.purpose.piece);
        hasher.add_some("repeat", (self.repeat > 0).then_some(self.repeat));
        hasher.add_some("probabilities", self.wants_probabilities.then_some(true));
        hasher.finish()
    }
}

impl Task {
    pub(crate) fn identify(&self, hasher: &mut Hasher) {
        hasher.add("task", &self.text);
        for attachment in &self.attachments {
            attachment.identify(hasher);
        }
        for message in &self.history {
            message.identify(hasher);
        }
        for source in &self.sources {
            hasher.add("source", source.text()).add("name", source.name());
            hasher.add_some("out of prompt", (!source.is_in_prompt()).then_some(true));
            for notation in source.notations() {
                hasher.add("notation", notation.as_str());
            }
        }
        if let Some(Ok(json)) = &self.current
            && with_parsed(json, |value| identify_value(value, hasher)).is_err()
        {
            hasher.add("current", json);
        }
        if let Some(reply) = &self.reply {
            hasher.add("given", &reply.text);
            Message { tool_calls: reply.tool_calls.clone(), ..Message::assistant("") }
                .identify(hasher);
        }
    }
}

/// Adds the members of an object by their keys, since a `HashMap` has another order in each process.
fn identify_value(value: Cursor<'_>, hasher: &mut Hasher) {
    if !value.kind().is_container() {
        hasher.add("current", value.to_json());
        return;
    }
    let mut children: Vec<_> = value.children().collect();
    children.order_by_key(|child| child.key());
    hasher.add(
        if value.kind() == Kind::Object { "members" } else { "items" },
        children.len().to_string(),
    );
    for child in children {
        identify_value(child, hasher.add("key", child.key()));
    }
}

impl Rung {
    pub(crate) fn identify(&self, hasher: &mut Hasher) {
        hasher.add("model", self.name.as_deref().unwrap_or_default());
        hasher.add_some("identity", self.identity.as_ref());
        hasher.add_some("temperature", self.temperature);
        hasher.add_some("max tokens", self.max_tokens);
    }
}

impl Message {
    fn identify(&self, hasher: &mut Hasher) {
        hasher.add(self.role.as_str(), &self.content);
        hasher.add_some("result of", self.tool_call_id.as_ref());
        hasher.add_some("error", self.is_error.then_some(true));
        for attachment in &self.attachments {
            attachment.identify(hasher);
        }
        for call in &self.tool_calls {
            hasher.add("call", &call.id).add("name", &call.name).add("arguments", &call.arguments);
            hasher.add_some("signature", call.signature.as_ref());
        }
        for state in &self.provider_state {
            hasher.add("state", state.to_string());
        }
    }
}

impl Attachment {
    fn identify(&self, hasher: &mut Hasher) {
        hasher.add("attachment", self.media_type()).add_some("url", self.as_url());
        hasher.add("bytes", self.as_bytes().unwrap_or_default());
    }
}
