//! What a model sends back.

use serde::{Deserialize, Serialize};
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

/// A count of tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens of the prompt.
    pub input_tokens: u64,
    /// Tokens of the reply, with any reasoning.
    pub output_tokens: u64,
    /// Whether any part was estimated from text because the model reported none.
    pub estimated: bool,
}

impl Usage {
    /// Counts that a model reported.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, estimated: false }
    }

    /// Input and output together.
    pub fn total(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// A token for every four ASCII characters, and one for each other character.
    pub(crate) fn estimate(prompt: &str, reply: &str) -> Self {
        let tokens = |text: &str| {
            text.chars().map(|c| if c.is_ascii() { 1 } else { 4 }).sum::<u64>().div_ceil(4)
        };
        Self { input_tokens: tokens(prompt), output_tokens: tokens(reply), estimated: true }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            estimated: self.estimated || other.estimated,
        }
    }
}

/// A string or a [`Reply`], owned or borrowed. This trait is sealed.
pub trait AsReply: sealed::Viewable {}

impl<T: sealed::Viewable + ?Sized> AsReply for T {}

pub(crate) use sealed::View;

mod sealed {
    use super::{Constraint, Dialect, Finish, Reply};
    use std::borrow::Cow;

    /// The parts of a reply that reading it depends on.
    #[derive(Clone, Copy)]
    pub struct View<'a> {
        pub(crate) text: &'a str,
        pub(crate) finish: Option<Finish>,
        pub(crate) dialect: Option<Dialect>,
    }

    pub trait Viewable {
        fn view(&self) -> View<'_>;
    }

    impl Viewable for Reply {
        fn view(&self) -> View<'_> {
            let dialect = match self.constraint {
                Some(Constraint::Schema(dialect)) => Some(dialect),
                _ => None,
            };
            View { text: &self.text, finish: self.finish, dialect }
        }
    }

    macro_rules! view_text {
        ($($text:ty),*) => {$(
            impl Viewable for $text {
                fn view(&self) -> View<'_> {
                    View { text: self, finish: None, dialect: None }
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
