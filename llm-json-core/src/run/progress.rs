//! The progress of a batch.

/// How far a [batch](crate::Extractor::run_batch) has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The tasks that have ended, with a value or without.
    pub finished: usize,
    /// Those among them that gave no value.
    pub failed: usize,
    /// All tasks.
    pub total: usize,
}
