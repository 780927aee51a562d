//! How a run ends, be it the caller's or one within it.

use super::reading::Findings;
use crate::base::outcome::{Absence, Issue, Rejection};
use crate::model::record::{ErrorKind, ModelError, Piece};

/// Why a run gave no value.
#[derive(Clone)]
pub(crate) struct Failure {
    pub(crate) cause: ErrorKind,
    pub(crate) rejection: Option<Rejection>,
    /// What ended it, if that was not a reply: a bad setting, a check's own error, a panic or a piece.
    pub(crate) fault: Option<ModelError>,
    pub(crate) pieces: Vec<Piece>,
    /// What the latest reply had no value for.
    pub(crate) absence: Option<Absence>,
}

impl From<ErrorKind> for Failure {
    fn from(cause: ErrorKind) -> Self {
        Self { cause, rejection: None, fault: None, pieces: Vec::new(), absence: None }
    }
}

impl Failure {
    /// What went wrong, in a few words.
    pub(crate) fn reason(&self) -> String {
        let issue = || Some(self.rejection.as_ref()?.issues().first()?.to_string());
        let detail = self.fault.as_ref().map(ToString::to_string).or_else(issue);
        detail.unwrap_or_else(|| self.cause.phrase().to_owned())
    }
}

/// What a subtask came to: what was found of its value, with its warnings.
pub(crate) type SubtaskResult = Result<(Findings, Vec<Issue>), Failure>;
