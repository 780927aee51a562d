//! One call of a turn, as it was read.

use crate::base::outcome::{Doubt, Issue, Repair};
use crate::base::reply::ToolCall;
use crate::read::answer::Node;

#[derive(Clone, Default)]
pub(super) struct Entry {
    /// The call as a provider will take it back.
    pub(super) call: ToolCall,
    /// What the model wrote, if `call` could not hold that.
    pub(super) unreadable: Option<String>,
    /// Its tool, if that is one of those offered.
    pub(super) tool: Option<usize>,
    /// Its arguments, fitted wherever they have no fault, unless they cannot be read whole.
    pub(super) arguments: Option<Node>,
    /// Their paths start at the arguments.
    pub(super) faults: Vec<Issue>,
    /// The queries that the model has answered by writing the same again.
    pub(super) confirmed: Vec<Issue>,
    /// What is to be said of the values that it has in place of earlier faults.
    pub(super) doubts: Vec<Doubt>,
    pub(super) repairs: Vec<Repair>,
    /// The attempt that made it, by its place in the run.
    pub(super) attempt: usize,
    /// Whether it is text with no name in it, which may stand for several calls.
    pub(super) is_nameless: bool,
    /// Whether an earlier call of its reply has the same id and arguments.
    pub(super) is_resent: bool,
    /// Its place among the values that reading the latest reply has built.
    pub(super) built: Option<usize>,
}

impl Entry {
    pub(super) fn is_good(&self) -> bool {
        self.faults.is_empty()
    }

    /// Whether both are calls to one tool with arguments that are equal as typed values.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.tool == other.tool && self.arguments.is_some() && self.arguments == other.arguments
    }
}
