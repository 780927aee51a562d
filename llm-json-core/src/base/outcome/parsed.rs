use super::{Repair, named_enum};

/// A value that passed every check, with the repairs that it took.
///
/// ```
/// use llm_json_core::{LlmOutput, Status};
///
/// let parsed = Vec::<u8>::from_reply("[1, 2,]").unwrap();
/// assert_eq!((parsed.status(), parsed.value), (Status::Repaired, vec![1, 2]));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parsed<T> {
    /// The checked value.
    pub value: T,
    /// Every local repair; empty for a clean reply.
    pub repairs: Vec<Repair>,
}

impl<T> Parsed<T> {
    /// [`Status::Clean`], [`Status::Repaired`] or [`Status::Salvaged`].
    pub fn status(&self) -> Status {
        if self.repairs.iter().any(Repair::is_lossy) {
            Status::Salvaged
        } else if self.repairs.is_empty() {
            Status::Clean
        } else {
            Status::Repaired
        }
    }
}

named_enum! {
    /// How a value was obtained.
    #[non_exhaustive]
    Status {
        /// The first reply was right as sent.
        Clean = "clean",
        /// The first reply was right after local repair.
        Repaired = "repaired",
        /// A later reply was right.
        Retried = "retried",
        /// Part of the reply was given up, so the value may be incomplete.
        Salvaged = "salvaged",
        /// No model gave a usable reply; this is the caller's fallback.
        Fallback = "fallback",
    }
}
