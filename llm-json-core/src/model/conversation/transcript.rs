//! A conversation as it is sent: as messages, and as one text for a model that takes no others.

use super::message::{Message, Role};
use crate::base::reply::estimate_tokens;
use crate::base::text::{one_line, quoted};
use crate::model::prompt::block;
use crate::schema::Schema;
use crate::schema::dialect::ToolSet;
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub(crate) struct Transcript {
    pub(crate) messages: Vec<Message>,
    pub(crate) text: String,
    /// How many messages, from the first, come before the task's own.
    pub(crate) shared: usize,
    pub(crate) layout: Layout,
}

/// Where the parts of a conversation lie, for a provider's cache.
#[derive(Clone, Debug, Default)]
#[cfg_attr(not(feature = "wire"), allow(dead_code))]
pub(crate) struct Layout {
    /// The bytes of the first message that say no more than the answer's schema does.
    pub(crate) format: Range<usize>,
    /// That schema, if the request asks for less than the answer.
    pub(crate) whole: Option<Schema>,
    pub(crate) has_examples: bool,
    /// How many bytes at the start of the task's message all tasks share.
    pub(crate) briefing_bytes: usize,
    /// How many bytes at the start of that message a retry repeats.
    pub(crate) task_bytes: usize,
    /// Whether it asks for something other than the answer, whose schema no later request has.
    pub(crate) has_own_schema: bool,
    /// The tools of the conversation's other turns, if this one is held to one of them.
    pub(crate) listed_tools: Option<ToolSet>,
}

impl Transcript {
    /// The start of a conversation, which providers can cache.
    pub(crate) fn after(system: Option<&str>, history: &[Message]) -> Self {
        let mut transcript = Self::default();
        if let Some(system) = system {
            transcript.push_worded(Message::new(Role::System, system));
        }
        for message in history {
            transcript.push(message.clone());
        }
        Self { shared: transcript.messages.len(), ..transcript }
    }

    /// Adds a prompt, in which any text of others is fenced already.
    pub(crate) fn push_worded(&mut self, message: Message) {
        self.write(&message.content);
        self.messages.push(message);
    }

    /// Adds what someone else said. In the one text it is fenced, so that it cannot pass for
    /// another turn.
    pub(crate) fn push(&mut self, message: Message) {
        let heading = match message.role {
            Role::System => "Instructions:".to_owned(),
            Role::User => "User:".to_owned(),
            Role::Assistant => "Your reply:".to_owned(),
            Role::Tool => {
                let outcome = if message.is_error { "Error" } else { "Result" };
                let id = message.tool_call_id.as_deref().unwrap_or_default();
                format!("{outcome} of call {}:", one_line(id))
            }
        };
        if !message.content.is_empty() || message.role == Role::Tool {
            self.write(&block(&heading, &message.content));
        }
        for call in &message.tool_calls {
            let heading = format!("Your call {} to {}:", one_line(&call.id), quoted(&call.name));
            self.write(&block(&heading, &call.arguments));
        }
        self.messages.push(message);
    }

    /// Adds `words` to the task's message, or as a message of their own if the task has none.
    pub(crate) fn append(&mut self, words: &str) {
        match self.messages[self.shared..].last_mut() {
            Some(last) => last.content = format!("{}\n\n{words}", last.content),
            None => self.messages.push(Message::user(words)),
        }
        self.write(words);
    }

    /// Puts `format` in the place of the answer's format.
    pub(crate) fn replace_format(&mut self, format: &str) {
        let old = self.layout.format.clone();
        for text in [&mut self.messages[0].content, &mut self.text] {
            *text = format!("{}{format}{}", &text[..old.start], &text[old.end..]);
        }
        self.layout.format = old.start..old.start + format.len();
        if self.shared == 0 {
            for end in [&mut self.layout.briefing_bytes, &mut self.layout.task_bytes] {
                *end = (*end + format.len()).saturating_sub(old.len());
            }
        }
    }

    /// A guess at its tokens, with those of its attachments.
    pub(crate) fn estimated_tokens(&self) -> u64 {
        let mut tokens = estimate_tokens(&self.text);
        for message in &self.messages {
            for attachment in &message.attachments {
                tokens = tokens.saturating_add(attachment.estimated_tokens());
            }
        }
        tokens
    }

    /// Adds to the one text alone.
    pub(crate) fn write(&mut self, section: &str) {
        if !self.text.is_empty() {
            self.text.push_str("\n\n");
        }
        self.text.push_str(section);
    }
}
