//! How a reply is followed while it is being written.

use crate::base::reply::Reply;
use crate::read::stream::{Event, Snapshot, StreamReader};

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
