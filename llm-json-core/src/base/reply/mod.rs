//! What a model sends back.

mod call;
mod token;
mod usage;

#[cfg(feature = "wire")]
pub(crate) use call::MADE_UP;
pub(crate) use call::made_up_call_id;
pub use call::{CallFragment, ToolCall};
#[cfg(feature = "wire")]
pub(crate) use token::Spelling;
pub use token::Token;
pub use usage::Usage;
pub(crate) use usage::estimate_tokens;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A model's text, with what its server said about it.
///
/// A plain string does wherever a `Reply` does. The finish reason lets missing closing brackets be
/// supplied, and names refusals and cut-offs.
///
/// ```
/// use llm_json_core::model::{Finish, Usage};
/// use llm_json_core::{LlmOutput, Reply};
///
/// let reply = Reply::new("[1, 2").with_finish(Finish::Stop).with_usage(Usage::new(40, 5));
/// assert_eq!(Vec::<u8>::from_reply(&reply).unwrap().value, [1, 2]);
/// assert!(Vec::<u8>::from_reply("[1, 2").is_err());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply {
    /// What the model wrote.
    pub text: String,
    /// Why it stopped, if known.
    pub finish: Option<Finish>,
    /// The tokens that the server counted.
    pub usage: Option<Usage>,
    /// How the server was asked to constrain the text, if the client says.
    pub constraint: Option<Constraint>,
    /// The name of the model that answered, as its server gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The tool calls that the server parsed out of the reply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// What the provider wants sent back with this turn, such as signed reasoning. Copy it into the
    /// turn's [`Message`](crate::model::Message) as it is. The ready client's names the provider that made
    /// it, and goes to no other.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub provider_state: Vec<Value>,
    /// How likely the model found each token of the text, in order, if its server says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tokens: Vec<Token>,
    /// Whether the request's tools were sent as definitions, so that calls are not expected in the
    /// text. In a stream, the first chunk says so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub native_tools: bool,
    /// In a stream's chunk, what it adds to calls that are still being written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub call_fragments: Vec<CallFragment>,
    /// What the server itself found wrong with the reply, such as a call that it could not parse.
    /// Such a reply is never accepted, and the model is told why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) thinking: Option<Thinking>,
}

/// How a model was asked to think before it answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Thinking {
    /// In the text, which is to be `{"explanation": …, "value": …}`.
    Explained,
    /// In its provider's own way, outside the text.
    Native,
}

impl Reply {
    /// A reply of which only the text is known.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Sets why the model stopped.
    #[must_use]
    pub fn with_finish(self, finish: Finish) -> Self {
        Self { finish: Some(finish), ..self }
    }

    /// Sets the tokens that the server counted.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }

    /// Sets how the text was constrained. With [`Constraint::Schema`], whatever that dialect
    /// re-encodes is converted back on reading.
    #[must_use]
    pub fn with_constraint(self, constraint: Constraint) -> Self {
        Self { constraint: Some(constraint), ..self }
    }

    /// Adds a tool call.
    #[must_use]
    pub fn with_tool_call(mut self, call: ToolCall) -> Self {
        self.tool_calls.push(call);
        self
    }

    /// Adds a piece of the call at `index`, for a stream's chunk.
    #[must_use]
    pub fn with_call_fragment(
        mut self,
        index: usize,
        name: impl Into<String>,
        arguments: impl Into<String>,
    ) -> Self {
        let fragment = CallFragment { index, name: name.into(), arguments: arguments.into() };
        self.call_fragments.push(fragment);
        self
    }

    /// Says that the request's tools were sent as definitions.
    #[must_use]
    pub fn with_native_tools(self) -> Self {
        Self { native_tools: true, ..self }
    }

    /// Sets the text's tokens, each as its text or bytes and the natural logarithm of its
    /// probability. A stream's chunk takes the tokens of its own text.
    ///
    /// Tokens before and after the text, such as reasoning, are left out. So are all from the first
    /// that does not spell the text.
    ///
    /// ```
    /// use llm_json_core::Reply;
    ///
    /// let reply = Reply::new("[42]").with_tokens([("[", 0.0), ("42", -0.7), ("]", 0.0)]);
    /// assert_eq!(&reply.text[reply.tokens[1].range.clone()], "42");
    /// assert!(reply.tokens[1].probability() < 0.5);
    /// ```
    #[must_use]
    pub fn with_tokens(self, tokens: impl IntoIterator<Item = (impl AsRef<[u8]>, f64)>) -> Self {
        let mut spelling = token::Spelling::default();
        for (bytes, log) in tokens {
            spelling.push(bytes.as_ref(), log);
        }
        Self { tokens: spelling.placed_in(&self.text), ..self }
    }

    /// Takes in a stream's next chunk, text and all.
    #[cfg(feature = "wire")]
    pub(crate) fn append(&mut self, chunk: Self) {
        let text = self.join(chunk, self.text.len());
        self.text.push_str(&text);
    }

    /// Takes in the facts of a stream's next chunk, which follows `written` bytes of text, and
    /// gives that chunk's text.
    pub(crate) fn join(&mut self, mut chunk: Self, written: usize) -> String {
        let offset = if chunk.text.is_empty() { 0 } else { written };
        for token in &chunk.tokens {
            self.tokens.push(token.after(offset));
        }
        self.native_tools |= chunk.native_tools;
        self.fault = chunk.fault.or(self.fault.take());
        self.thinking = chunk.thinking.or(self.thinking);
        self.finish = chunk.finish.or(self.finish);
        self.usage = chunk.usage.or(self.usage);
        self.constraint = chunk.constraint.or(self.constraint);
        if chunk.model.is_some() {
            self.model = chunk.model;
        }
        self.tool_calls.append(&mut chunk.tool_calls);
        self.provider_state.append(&mut chunk.provider_state);
        chunk.text
    }

    /// A guess at the tokens that the model wrote.
    pub(crate) fn estimated_tokens(&self) -> u64 {
        let mut tokens = estimate_tokens(&self.text);
        for call in &self.tool_calls {
            tokens += estimate_tokens(&call.name) + estimate_tokens(&call.arguments);
        }
        tokens
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

/// Why a model stopped writing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Finish {
    /// It had finished.
    Stop,
    /// It reached the token limit.
    Length,
    /// It declined the task.
    Refusal,
    /// The provider withheld or cut the text.
    ContentFilter,
}

/// How a server was asked to constrain a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Constraint {
    /// To the schema, as [lowered](crate::Schema::lower) for this dialect.
    Schema(Dialect),
    /// To any JSON.
    Json,
    /// Not at all: only the prompt asks for JSON.
    PromptOnly,
    /// By forcing a call to one tool, whose arguments are the schema as lowered for this dialect.
    /// It suits a model that has tools and no schema mode.
    Tool(Dialect),
}

/// The subset of JSON Schema that a provider's structured output takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Dialect {
    /// OpenAI's strict mode.
    #[serde(rename = "openai")]
    OpenAi,
    /// Anthropic's structured outputs.
    Anthropic,
    /// Gemini's `responseJsonSchema`.
    Gemini,
    /// llama.cpp, and servers like it such as Ollama.
    LlamaCpp,
}

/// A string or a [`Reply`], owned or borrowed. This trait is sealed.
pub trait AsReply: sealed::Viewable {}

impl<T: sealed::Viewable + ?Sized> AsReply for T {}

pub(crate) use sealed::{View, Viewable};

mod sealed {
    use super::{Constraint, Finish, Reply, Thinking};
    use std::borrow::Cow;

    /// The parts of a reply that reading it depends on.
    #[derive(Clone, Copy)]
    pub struct View<'a> {
        pub(crate) text: &'a str,
        pub(crate) finish: Option<Finish>,
        pub(crate) constraint: Option<Constraint>,
        pub(crate) fault: Option<&'a str>,
        /// Whether the answer was asked for after an explanation.
        pub(crate) is_explained: bool,
    }

    pub trait Viewable {
        fn view(&self) -> View<'_>;
    }

    impl Viewable for Reply {
        fn view(&self) -> View<'_> {
            let text = if self.fault.is_some() { "" } else { &self.text };
            let fault = self.fault.as_deref();
            let is_explained = self.thinking == Some(Thinking::Explained);
            View { text, finish: self.finish, constraint: self.constraint, fault, is_explained }
        }
    }

    macro_rules! view_text {
        ($($text:ty),*) => {$(
            impl Viewable for $text {
                fn view(&self) -> View<'_> {
                    View { text: self, finish: None, constraint: None, fault: None, is_explained: false }
                }
            }
        )*};
    }
    view_text!(str, String, Box<str>, Cow<'_, str>);

    impl<T: Viewable + ?Sized> Viewable for &T {
        fn view(&self) -> View<'_> {
            (**self).view()
        }
    }
}
