//! What goes into a run, and what goes out to a model.

use super::Rung;
use crate::outcome::named_enum;
use crate::reply::Reply;
use crate::schema::Schema;
use serde::Serialize;
use std::time::Duration;

/// What a model is asked to do. A string does wherever a `Task` does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    pub(super) text: String,
    pub(super) reply: Option<Reply>,
}

impl Task {
    /// A task in the caller's words. The schema is added to it.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), reply: None }
    }

    /// Starts from a reply that the caller already has. It stands for the first call.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Status, Task};
    ///
    /// let task = Task::new("List the ages.").with_reply("[4, 300]");
    /// let done = Extractor::<Vec<u8>>::new().run(task, |_| "[4, 30]")?;
    /// assert_eq!((done.value, done.status), (vec![4, 30], Status::Retried));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    #[must_use]
    pub fn with_reply(self, reply: impl Into<Reply>) -> Self {
        Self { reply: Some(reply.into()), ..self }
    }
}

impl<S: AsRef<str>> From<S> for Task {
    fn from(text: S) -> Self {
        Self::new(text.as_ref())
    }
}

named_enum! {
    /// Who says a [`Message`].
    #[non_exhaustive]
    Role {
        /// The caller.
        User = "user",
        /// The model, in an earlier reply.
        Assistant = "assistant",
    }
}

/// One turn of a conversation. It serializes as chat APIs expect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Message {
    /// Who says it.
    pub role: Role,
    /// What is said.
    pub content: String,
}

/// One call to a model, for the caller's closure to make.
///
/// ```
/// use llm_json_core::{Extractor, Request};
///
/// Extractor::<bool>::new().model("small").run("Is 7 prime?", |request: &Request| {
///     assert!(request.prompt().contains("Is 7 prime?"));
///     assert_eq!((request.attempt(), request.model()), (1, Some("small")));
///     "true"
/// })?;
/// # Ok::<(), llm_json_core::ExtractError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Request {
    pub(super) messages: Vec<Message>,
    pub(super) schema: Schema,
    pub(super) attempt: usize,
    pub(super) rung: Rung,
    pub(super) time_left: Option<Duration>,
}

impl Request {
    /// Everything to send, as one string.
    pub fn prompt(&self) -> String {
        super::conversation::flattened(&self.messages)
    }

    /// The same as messages: one from the user, unless the
    /// [conversation is replayed](crate::Extractor::replay_conversation).
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// The schema, to [lower](Schema::lower) for a provider's structured output.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Which attempt of the run this is, from 1.
    pub fn attempt(&self) -> usize {
        self.attempt
    }

    /// The name of the model that this call is for, if its [`Rung`] has one.
    pub fn model(&self) -> Option<&str> {
        self.rung.name.as_deref()
    }

    /// The temperature to send, if one was asked for.
    pub fn temperature(&self) -> Option<f64> {
        self.rung.temperature
    }

    /// The limit on the reply's tokens, if one was asked for. It is doubled after a cut-off reply,
    /// and lowered to what is left of the token budget.
    pub fn max_tokens(&self) -> Option<u32> {
        self.rung.max_tokens
    }

    /// The time until the deadline, if there is one. Use it as the call's timeout.
    pub fn time_left(&self) -> Option<Duration> {
        self.time_left
    }
}
