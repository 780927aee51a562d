//! What a model sends back.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::hash::{Hash, Hasher};
use std::ops::Add;

/// A model's text, with what its server said about it.
///
/// A plain string does wherever a `Reply` does. The finish reason lets missing closing brackets be
/// supplied, and names refusals and cut-offs.
///
/// ```
/// use llm_json_core::{Finish, LlmOutput, Reply, Usage};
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
    /// Blocks that the provider wants sent back with this turn, such as signed reasoning.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub provider_state: Vec<Value>,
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

    /// Takes in the facts of a stream's next chunk, and gives that chunk's text.
    pub(crate) fn absorb(&mut self, chunk: Self) -> String {
        self.finish = chunk.finish.or(self.finish);
        self.usage = chunk.usage.or(self.usage);
        self.constraint = chunk.constraint.or(self.constraint);
        if chunk.model.is_some() {
            self.model = chunk.model;
        }
        self.tool_calls.extend(chunk.tool_calls);
        self.provider_state.extend(chunk.provider_state);
        chunk.text
    }

    /// A guess at the tokens that the model wrote.
    pub(crate) fn estimated_tokens(&self) -> u64 {
        let calls = self.tool_calls.iter().flat_map(|call| [&call.name, &call.arguments]);
        calls.chain([&self.text]).map(|text| estimate_tokens(text)).sum()
    }
}

/// A call to a tool, as the model wrote it and before any check.
///
/// ```
/// use llm_json_core::{Reply, ToolCall};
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

/// A count of tokens. Equality leaves out how many of them were cached or spent on reasoning.
#[derive(Clone, Copy, Debug, Default, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens of the prompt.
    pub input_tokens: u64,
    /// Tokens of the reply, with any reasoning.
    pub output_tokens: u64,
    /// Whether any part was estimated from text because the model reported none.
    pub estimated: bool,
    /// How many of the input tokens were read from the provider's cache.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cached_tokens: u64,
    /// How many of the output tokens were reasoning.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub reasoning_tokens: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// A token for every four ASCII characters, and one for each other character.
pub(crate) fn estimate_tokens(text: &str) -> u64 {
    let quarters = match text.is_ascii() {
        true => text.len() as u64,
        false => text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum(),
    };
    quarters.div_ceil(4)
}

impl Usage {
    /// Counts that a model reported.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, ..Self::default() }
    }

    /// Input and output together.
    pub fn total(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    pub(crate) fn estimate(prompt: &str, reply: &Reply) -> Self {
        Self { estimated: true, ..Self::new(estimate_tokens(prompt), reply.estimated_tokens()) }
    }

    fn identity(&self) -> (u64, u64, bool) {
        (self.input_tokens, self.output_tokens, self.estimated)
    }
}

impl PartialEq for Usage {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Hash for Usage {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            estimated: self.estimated || other.estimated,
            cached_tokens: self.cached_tokens.saturating_add(other.cached_tokens),
            reasoning_tokens: self.reasoning_tokens.saturating_add(other.reasoning_tokens),
        }
    }
}

/// A string or a [`Reply`], owned or borrowed. This trait is sealed.
pub trait AsReply: sealed::Viewable {}

impl<T: sealed::Viewable + ?Sized> AsReply for T {}

pub(crate) use sealed::View;

mod sealed {
    use super::{Constraint, Finish, Reply};
    use std::borrow::Cow;

    /// The parts of a reply that reading it depends on.
    #[derive(Clone, Copy)]
    pub struct View<'a> {
        pub(crate) text: &'a str,
        pub(crate) finish: Option<Finish>,
        pub(crate) constraint: Option<Constraint>,
    }

    pub trait Viewable {
        fn view(&self) -> View<'_>;
    }

    impl Viewable for Reply {
        fn view(&self) -> View<'_> {
            View { text: &self.text, finish: self.finish, constraint: self.constraint }
        }
    }

    macro_rules! view_text {
        ($($text:ty),*) => {$(
            impl Viewable for $text {
                fn view(&self) -> View<'_> {
                    View { text: self, finish: None, constraint: None }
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

pub(crate) use sealed::Viewable;
