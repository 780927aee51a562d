//! The part of a run that depends on what is asked for: one value, or a turn of tool calls.

use crate::conversation::Question;
use crate::outcome::{Issue, Parsed, Rejection};
use crate::reply::Reply;
use crate::stream::StreamReader;

/// What is said to the model in one run, and how its replies are read.
pub(crate) trait Exchange<T>: Send + Sync {
    /// The first question, which each new model starts afresh from. `last` is what its predecessor
    /// got wrong.
    fn open(&mut self, last: Option<&Rejection>) -> Question;

    /// The question after the latest reply was rejected, by [`Self::read`] or by a check.
    fn follow_up(&mut self, rejection: &Rejection, aborted: bool) -> Question;

    /// Reads the reply to the latest question. `streamed` is the reader of [`Self::watch`].
    fn read(&mut self, reply: &Reply, streamed: Option<StreamReader<T>>) -> Reading<T>;

    /// How to follow that reply while it is being written.
    fn watch(&self) -> Watch<T>;

    /// The value of an earlier run, from its [`Reading::answer`].
    fn restore(&mut self, answer: &str) -> Option<T>;

    /// The next best thing that can be made of the rejected replies, with its place among them.
    fn salvage(&mut self) -> Option<(usize, Reading<T>)> {
        None
    }
}

pub(crate) enum Watch<T> {
    /// It is the value, whose parts can be shown as they come.
    Value(Box<StreamReader<T>>),
    /// It is words for the user.
    Prose,
    /// It is only a part of the value, so nothing can be shown until it is merged.
    Part,
}

pub(crate) struct Reading<T> {
    pub(crate) result: Result<Parsed<T>, Rejection>,
    /// The value as JSON, if anyone will look.
    pub(crate) answer: Option<String>,
    /// The earlier answer with this reply's parts in it. It is then what was read.
    pub(crate) merged: Option<String>,
    pub(crate) warnings: Vec<Issue>,
}

impl<T> From<Result<Parsed<T>, Rejection>> for Reading<T> {
    fn from(result: Result<Parsed<T>, Rejection>) -> Self {
        Self { result, answer: None, merged: None, warnings: Vec::new() }
    }
}
