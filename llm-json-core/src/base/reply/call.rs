//! Tool calls as a model writes them, whole or in pieces.

use serde::{Deserialize, Serialize};

/// A call to a tool, as the model wrote it and before any check.
///
/// ```
/// use llm_json_core::model::ToolCall;
/// use llm_json_core::Reply;
///
/// let reply = Reply::default().with_tool_call(ToolCall::new("call_1", "get_order", r#"{"id": 7}"#));
/// assert_eq!(reply.tool_calls[0].name, "get_order");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// What its result must quote. Empty where the provider gives none.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments as text, which need not be valid JSON.
    pub arguments: String,
    /// Gemini's thought signature, which must be sent back with the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

/// An id for a call that came with none. It has nine letters and digits, as Mistral's templates want.
pub(crate) fn made_up_call_id(serial: usize) -> String {
    format!("{MADE_UP}{serial:05}")
}

pub(crate) const MADE_UP: &str = "llmj";

impl ToolCall {
    /// A call with no signature.
    pub fn new(
        id: impl Into<String>,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> Self {
        Self { id: id.into(), name: name.into(), arguments: arguments.into(), signature: None }
    }
}

/// A piece of a call that a stream is still writing. It is only to be shown: the whole call must
/// follow in [`Reply::tool_calls`](crate::Reply::tool_calls).
///
/// ```
/// use llm_json_core::Reply;
///
/// let chunk = Reply::default().with_call_fragment(0, "get_order", r#"{"id"#);
/// assert_eq!(chunk.call_fragments[0].arguments, r#"{"id"#);
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CallFragment {
    /// Which of the reply's calls it belongs to, from 0.
    pub index: usize,
    /// The tool's name. Only a call's first fragment needs it.
    pub name: String,
    /// What it adds to the arguments.
    pub arguments: String,
}
