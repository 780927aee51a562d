//! What a model did in one turn.

use crate::model::conversation::Message;

/// The path of a typed answer.
pub(super) const ANSWER: &str = "answer";

/// The path of the call at `index`.
pub(super) fn call_path(index: usize) -> String {
    format!("calls[{index}]")
}

/// One checked reply of the model. `A` is the type of its calls, and `T` that of a [typed
/// answer](super::Toolbox::answering).
///
/// A streamed turn has events at `text`, at `calls[0]` and its arguments, and at `answer`. The
/// snapshot of a call's event is its arguments so far. A call that is written in the text, and any
/// words after it, are shown when the reply ends. Your own stream can show arguments early with
/// `Reply::with_call_fragment`, and must still give the whole call afterwards.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Turn<A, T = ()> {
    /// The calls to run, in order. With none, the model has answered.
    pub calls: Vec<Call<A>>,
    /// What the last reply said to the user, which is empty beside a typed answer. It has no
    /// reasoning, no special tokens, and no turn that the model made up after its calls, from a
    /// special token or a line such as `Observation: …` or `### User`.
    pub text: String,
    /// The typed answer. Where one is asked for, a turn has either this or calls.
    pub answer: Option<T>,
    /// What to append to the history: the task, if it had words, and the reply as if it had needed
    /// no retry. Add each call's [result](Call::result) after them. After a restart, type a stored
    /// message's `tool_calls` again with [`Toolbox::read`](super::Toolbox::read), and answer them
    /// with [`Message::tool_result`].
    pub messages: Vec<Message>,
}

/// A checked call.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Call<A> {
    /// The id that its result must quote. If the provider gave none, it is made up and unique only
    /// in its conversation, so it is no idempotency key by itself.
    pub id: String,
    /// The tool and its arguments.
    pub value: A,
}

impl<A> Call<A> {
    /// Makes the message that tells the model what the call gave. An `Err` is marked as the tool's
    /// own error, as by [`Message::tool_error`].
    pub fn result(&self, outcome: Result<impl ToString, impl ToString>) -> Message {
        match outcome {
            Ok(output) => Message::tool_result(&self.id, output.to_string()),
            Err(error) => Message::tool_error(&self.id, error.to_string()),
        }
    }
}
