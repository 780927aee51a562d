//! One turn of a conversation.

use super::attachment::Attachment;
use crate::base::outcome::named_enum;
use crate::base::reply::ToolCall;
use serde_json::Value;

named_enum! {
    /// Who says a [`Message`].
    #[non_exhaustive]
    Role {
        /// The caller.
        User = "user",
        /// The model, in an earlier reply.
        Assistant = "assistant",
        /// The instructions that all of an extractor's runs share.
        System = "system",
        /// A tool, with the result of a call.
        Tool = "tool",
    }
}

/// One turn of a conversation.
///
/// It serializes as OpenAI's chat API expects, attachments included. One that this API has no form
/// for is an error, and is never left out.
///
/// ```
/// use llm_json_core::model::Message;
///
/// let json = serde_json::to_value(Message::user("Our year ends in June."))?;
/// assert_eq!(json, serde_json::json!({"role": "user", "content": "Our year ends in June."}));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Who says it.
    pub role: Role,
    /// What is said.
    pub content: String,
    /// The files that go with it.
    pub attachments: Vec<Attachment>,
    /// The calls that the model made in it.
    pub tool_calls: Vec<ToolCall>,
    /// The call whose result it is.
    pub tool_call_id: Option<String>,
    /// Whether that call failed.
    pub is_error: bool,
    /// See [`Reply::provider_state`](crate::Reply::provider_state).
    pub provider_state: Vec<Value>,
}

impl Message {
    pub(crate) fn new(role: Role, content: impl Into<String>) -> Self {
        Self {
            role,
            content: content.into(),
            attachments: Vec::new(),
            tool_calls: Vec::new(),
            tool_call_id: None,
            is_error: false,
            provider_state: Vec::new(),
        }
    }

    /// What the user said.
    pub fn user(content: impl Into<String>) -> Self {
        Self::new(Role::User, content)
    }

    /// What the model said.
    pub fn assistant(content: impl Into<String>) -> Self {
        Self::new(Role::Assistant, content)
    }

    /// What a tool gave for the call with this id.
    pub fn tool_result(call_id: impl Into<String>, content: impl Into<String>) -> Self {
        Self { tool_call_id: Some(call_id.into()), ..Self::new(Role::Tool, content) }
    }

    /// Why the call with this id failed.
    pub fn tool_error(call_id: impl Into<String>, content: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::tool_result(call_id, content) }
    }

    /// Adds a file. Providers take them from the user alone.
    #[must_use]
    pub fn with_attachment(mut self, attachment: Attachment) -> Self {
        self.attachments.push(attachment);
        self
    }

    pub(crate) fn without_attached_content(&self) -> Self {
        let attachments = self.attachments.iter().map(Attachment::without_content).collect();
        Self { attachments, ..self.clone() }
    }
}

/// Messages as a log holds them: field by field, where the chat form would lose some.
pub(crate) mod stored {
    use super::{Attachment, Message, Role, ToolCall, Value};
    #[cfg(feature = "store")]
    use serde::{Deserialize, Deserializer};
    use serde::{Serialize, Serializer};

    #[derive(Serialize)]
    #[cfg_attr(feature = "store", derive(serde::Deserialize))]
    #[serde(remote = "Message")]
    struct Fields {
        role: Role,
        content: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        attachments: Vec<Attachment>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ToolCall>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tool_call_id: Option<String>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        provider_state: Vec<Value>,
    }

    #[derive(Serialize)]
    #[cfg_attr(feature = "store", derive(serde::Deserialize))]
    struct Stored(#[serde(with = "Fields")] Message);

    pub(crate) fn serialize<S: Serializer>(
        messages: &[Message],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(messages.iter().cloned().map(Stored))
    }

    #[cfg(feature = "store")]
    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<Message>, D::Error> {
        let stored = Vec::deserialize(deserializer)?;
        let mut messages = Vec::with_capacity(stored.len());
        for Stored(message) in stored {
            messages.push(message);
        }
        Ok(messages)
    }
}
