//! The traits by which values, pieces, opinions and tools plug into the loop.

use super::ending::{Failure, SubtaskResult};
use super::reading::{Findings, Reading};
#[cfg(feature = "stream")]
use super::watch::Watch;
use crate::base::outcome::Rejection;
use crate::base::reply::Reply;
use crate::model::conversation::{Question, Rung, Task};
#[cfg(feature = "stream")]
use crate::read::stream::StreamReader;
use crate::run::retry::Verdict;
use crate::schema::TypeGraph;
use serde::de::IgnoredAny;

/// An exchange whose value is wanted only as a tree.
pub(crate) type Untyped = Box<dyn Exchange<IgnoredAny>>;

/// What is said to the model in one run, and how its replies are read. The first three methods are
/// all that an exchange needs.
pub(crate) trait Exchange<T>: Send + Sync {
    /// The first question, which each new model starts afresh from. `last` is what its predecessor
    /// got wrong.
    fn open(&mut self, last: Option<&Rejection>) -> Question;

    /// Reads the reply to the latest question, which is the run's attempt of this index.
    fn read(&mut self, reply: &Reply, attempt: usize) -> Reading<T>;

    /// The question after the rejection of that reply, by [`Self::read`] or by a check.
    fn follow_up(&mut self, rejection: &Rejection, aborted: bool) -> Question;

    /// Why it cannot do what `task` asks.
    fn setup_fault(&self, task: &Task) -> Option<String> {
        let fault = "a task with a current value cannot be read in pieces or given tools; \
                     use an extractor without them";
        task.current.is_some().then(|| fault.to_owned())
    }

    /// Takes each rejection first, and says whether asking again can help.
    fn review(&mut self, _rejection: &Rejection) -> Verdict {
        Verdict::AskAgain
    }

    /// The value of an earlier run, from its [`Reading::answer`].
    fn restore(&mut self, _answer: &str) -> Option<T> {
        None
    }

    /// The next best thing that can be made of the rejected replies, with the index of its attempt.
    fn salvage(&mut self) -> Option<(usize, Reading<T>)> {
        None
    }

    /// The same exchange from its start, for a second opinion.
    fn for_opinion(&self) -> Option<Untyped> {
        None
    }

    /// The subtasks that stand for the first call, if any do.
    fn subtasks(&mut self) -> Option<&mut dyn Gather<T>> {
        None
    }

    /// How to follow the next reply while it is being written.
    #[cfg(feature = "stream")]
    fn watch(&self) -> Watch<T> {
        Watch::Part
    }

    /// As [`Self::read`], for a reply that the reader of [`Self::watch`] has followed.
    #[cfg(feature = "stream")]
    fn read_streamed(&mut self, reply: &Reply, attempt: usize, _: StreamReader<T>) -> Reading<T> {
        self.read(reply, attempt)
    }
}

/// A run of its own, which shares the budgets, limits and deadline of the one that it is in.
pub(crate) struct Subtask {
    pub(crate) exchange: Untyped,
    pub(crate) piece: Option<usize>,
    /// The second opinion that it is, if it is not for the same model as its parent.
    pub(crate) opinion: Option<usize>,
    /// Whether its reply is taken or left, with no retry and no other model.
    pub(crate) asks_once: bool,
}

/// Hands out subtasks, and hears how they end.
pub(crate) trait Subtasks: Send + Sync {
    /// The next subtask, unless there is none until others have ended. When none is under way either,
    /// the work is done.
    fn next(&mut self) -> Option<Subtask>;

    /// Takes the result of a subtask, by its place in the order in which they were handed out.
    fn ended(&mut self, index: usize, result: SubtaskResult);
}

/// Subtasks whose answers make up one value.
pub(crate) trait Gather<T>: Subtasks {
    /// What they came to, once they have all ended.
    #[allow(clippy::result_large_err, reason = "its value is as large")]
    fn gather(&mut self) -> Result<Reading<T>, Failure>;

    /// Whether the latest question about that value is small enough to put to a model.
    fn can_ask(&self) -> bool;

    /// Adds what each of them gave to the failure of the run.
    fn explain(&self, failure: &mut Failure);
}

/// Subtasks that ask other models for a value that has been accepted.
pub(crate) trait Opinions: Subtasks {
    /// Adds to `findings` what the opinions of `rungs` say of its answer.
    fn weigh(&self, rungs: &[Rung], findings: &mut Findings, graph: &TypeGraph);
}
