//! What a run needs of whatever is asked for.

use super::reading::Reading;
use super::report::{Failure, Report};
use crate::base::outcome::Rejection;
use crate::base::reply::Reply;
use crate::model::conversation::Question;
use crate::read::stream::{Event, Snapshot, StreamReader};
use crate::run::retry::Verdict;
use serde::de::IgnoredAny;

/// An exchange whose value is wanted only as a tree.
pub(crate) type Untyped = Box<dyn Exchange<IgnoredAny>>;

/// What is said to the model in one run, and how its replies are read.
pub(crate) trait Exchange<T>: Send + Sync {
    /// The first question, which each new model starts afresh from. `last` is what its predecessor
    /// got wrong.
    fn open(&mut self, last: Option<&Rejection>) -> Question;

    /// Takes the rejection of the latest reply, by [`Self::read`] or by a check, and says whether
    /// asking again can help.
    fn review(&mut self, _rejection: &Rejection) -> Verdict {
        Verdict::AskAgain
    }

    /// The question after that rejection.
    fn follow_up(&mut self, rejection: &Rejection, aborted: bool) -> Question;

    /// Whether the latest question is worth a call.
    fn can_ask(&self) -> bool {
        true
    }

    /// Reads the reply to the latest question, which is the run's attempt of this index. `streamed`
    /// is the reader of [`Self::watch`].
    fn read(
        &mut self,
        reply: &Reply,
        attempt: usize,
        streamed: Option<StreamReader<T>>,
    ) -> Reading<T>;

    /// How to follow that reply while it is being written.
    fn watch(&self) -> Watch<T>;

    /// The value of an earlier run, from its [`Reading::answer`].
    fn restore(&mut self, answer: &str) -> Option<T>;

    /// The next best thing that can be made of the rejected replies, with the index of its attempt.
    fn salvage(&mut self) -> Option<(usize, Reading<T>)> {
        None
    }

    /// The same exchange from its start, for a second opinion.
    fn twin(&self) -> Option<Untyped> {
        None
    }

    /// Who hands out the errands that stand for the first call, if any do.
    fn foreman(&mut self) -> Option<&mut dyn Subtasks> {
        None
    }

    /// What those errands came to, once they have all ended.
    fn gathered(&mut self) -> Option<Result<Reading<T>, Failure>> {
        None
    }

    /// Adds what it knows to the failure of its run.
    fn explain(&mut self, _failure: &mut Failure) {}
}

/// A run of its own, which shares the budgets, limits and deadline of the one that it is in.
pub(crate) struct Subtask {
    pub(crate) exchange: Untyped,
    pub(crate) piece: Option<usize>,
    /// The second opinion that it is, if it is not for the same model as its holder.
    pub(crate) opinion: Option<usize>,
    /// Whether its reply is taken or left, with no retry and no other model.
    pub(crate) asks_once: bool,
}

/// Hands out errands, and hears how they end.
pub(crate) trait Subtasks {
    /// The next errand, unless there is none until others have ended. When none is under way either,
    /// the work is done.
    fn next(&mut self) -> Option<Subtask>;

    /// Takes the report of an errand, by the order in which they were handed out.
    fn hear(&mut self, errand: usize, report: Report);
}

pub(crate) enum Watch<T> {
    /// It is the value, whose parts can be shown as they come.
    Value(Box<StreamReader<T>>),
    /// It is words for the user, and tool calls.
    Turn(Box<dyn Follower<T>>),
    /// It is only a part of the value, so nothing can be shown until it is merged.
    Part,
}

/// Shows a reply as it is written.
pub(crate) trait Follower<T>: Send + Sync {
    /// Takes one chunk of it.
    fn follow(&mut self, chunk: &Reply, on_event: &mut dyn FnMut(Event, Snapshot<'_>));

    /// Takes the value that it was read as.
    fn settle(&mut self, value: &T, on_event: &mut dyn FnMut(Event, Snapshot<'_>));
}
