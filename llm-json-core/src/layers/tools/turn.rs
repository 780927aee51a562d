//! What a model did in one turn.

use crate::model::conversation::Message;

/// The path of a typed answer.
pub(super) const ANSWER: &str = "answer";

/// The path of the call at `index`.
pub(super) fn call_path(index: usize) -> String {
    format!("calls[{index}]")
}

/// What a model did in one turn, once all of it has passed its rules. `A` is the type of its calls,
/// and `T` that of a [typed answer](super::Toolbox::answering).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Turn<A, T = ()> {
    /// The calls to run, in order. With none, the model has answered.
    pub calls: Vec<Call<A>>,
    /// What the model said to the user. It is empty beside a typed answer.
    pub text: String,
    /// The typed answer. Where one is asked for, a turn has either this or calls.
    pub answer: Option<T>,
    /// What to append to the history: the task, if it had words, and then the model's turn as if it
    /// had been right at once. Each call's [result](Call::result) goes after them.
    pub messages: Vec<Message>,
}

/// A checked call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call<A> {
    /// What its result must quote. It is made up if the provider gives none.
    pub id: String,
    /// The tool and its arguments.
    pub value: A,
}

impl<A> Call<A> {
    /// What running it gave, as a message for the history. An error is marked as one.
    ///
    /// ```
    /// use llm_json_core::tools::{Tool, Toolbox};
    ///
    /// let tools = Toolbox::from_tools([Tool::new("ping", "", r#"{"type": "object"}"#.parse()?)])?;
    /// let turn = tools.extractor().run("Is it up?", |_| "[ping()]")?.value;
    /// assert!(turn.calls[0].result(Err::<&str, _>("timed out")).is_error);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn result(&self, outcome: Result<impl ToString, impl ToString>) -> Message {
        match outcome {
            Ok(output) => Message::tool_result(&self.id, output.to_string()),
            Err(error) => Message::tool_error(&self.id, error.to_string()),
        }
    }
}
