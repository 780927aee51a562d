//! Why a run gave no value.

use super::attempt::total_usage;
use super::{Attempt, model};
use crate::basics::text::{clip, counted, one_line};
use crate::outcome::{Rejection, named_enum};
use crate::reply::Usage;
use std::convert::Infallible;
use std::error::Error;
use std::fmt;

named_enum! {
    /// Why no model gave a value.
    #[non_exhaustive]
    ErrorKind {
        /// Every reply was rejected, and no retry is left.
        Exhausted = "exhausted",
        /// The model closure returned a permanent error.
        Model = "model",
        /// Transient errors outlasted their retries.
        Unavailable = "unavailable",
        /// The model declined the task.
        Refused = "refused",
        /// The provider withheld the reply.
        ContentFilter = "content_filter",
        /// The next call would pass the token budget.
        TokenBudget = "token_budget",
        /// The deadline passed, or would have during a wait.
        Deadline = "deadline",
        /// The first model is paused after repeated failures, and there is no other.
        CircuitOpen = "circuit_open",
        /// An example breaks the rules, or the type's schema cannot be enforced. No call was made.
        Setup = "setup",
    }
}

impl ErrorKind {
    /// A fallback would hide a fault that someone must mend, or a refusal that they must hear of.
    pub(super) fn allows_fallback(self) -> bool {
        !matches!(self, Self::Model | Self::Refused | Self::ContentFilter | Self::Setup)
    }

    fn phrase(self) -> &'static str {
        match self {
            Self::Exhausted => "no reply was usable",
            Self::Model => "the model call failed",
            Self::Unavailable => "the model stayed unavailable",
            Self::Refused => "the model refused the task",
            Self::ContentFilter => "a content filter stopped the reply",
            Self::TokenBudget => "the token budget allows no further call",
            Self::Deadline => "the deadline allows no further call",
            Self::CircuitOpen => "the model is paused after repeated failures",
            Self::Setup => "the extractor cannot run",
        }
    }
}

/// A run that gave no value, with every attempt. `E` is the model closure's own error.
///
/// ```
/// use llm_json_core::{ErrorKind, Extractor};
///
/// let offline = |_: &_| Err::<String, _>(std::io::Error::other("offline"));
/// let error = Extractor::<bool>::new().run("Is 7 prime?", offline).unwrap_err();
/// assert_eq!((error.kind(), error.attempts().len()), (ErrorKind::Model, 1));
/// assert_eq!(error.model_error().unwrap().kind(), std::io::ErrorKind::Other);
/// ```
pub struct ExtractError<E = Infallible>(pub(super) Box<Failure<E>>);

#[derive(Clone)]
pub(super) struct Failure<E> {
    pub(super) kind: ErrorKind,
    pub(super) attempts: Vec<Attempt>,
    pub(super) rejection: Option<Rejection>,
    pub(super) model_error: Option<E>,
    pub(super) setup_fault: Option<String>,
}

impl<E> ExtractError<E> {
    /// Why the run ended.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Every attempt, in order.
    pub fn attempts(&self) -> &[Attempt] {
        &self.0.attempts
    }

    /// The tokens of all attempts.
    pub fn usage(&self) -> Usage {
        total_usage(self.attempts())
    }

    /// Why the latest reply was rejected, if any was.
    pub fn rejection(&self) -> Option<&Rejection> {
        self.0.rejection.as_ref()
    }

    /// The closure's error, if the last call ended in one.
    pub fn model_error(&self) -> Option<&E> {
        self.0.model_error.as_ref()
    }

    /// The closure's error by value, if the last call ended in one.
    pub fn into_model_error(self) -> Option<E> {
        self.0.model_error
    }

    fn detail(&self) -> Option<String> {
        let Some(last) = self.attempts().last() else { return self.0.setup_fault.clone() };
        match (&last.error, &last.issues[..]) {
            (Some(error), _) => Some(error.to_string()),
            (None, _) if matches!(self.kind(), ErrorKind::Refused | ErrorKind::ContentFilter) => {
                Some(last.reply.text.clone()).filter(|text| !text.is_empty())
            }
            (None, []) => None,
            (None, [only]) => Some(only.to_string()),
            (None, [first, rest @ ..]) => Some(format!("{first} (and {} more)", rest.len())),
        }
    }
}

impl<E: Clone> Clone for ExtractError<E> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<E> fmt::Display for ExtractError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind().phrase())?;
        if !self.attempts().is_empty() {
            write!(f, " ({})", counted(self.attempts().len(), "attempt"))?;
        }
        self.detail().map_or(Ok(()), |detail| write!(f, ": {}", one_line(&clip(&detail, 1000))))
    }
}

/// Short enough to read when `main` returns it. The prompts and replies are in `attempts`.
impl<E: fmt::Debug> fmt::Debug for ExtractError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExtractError")
            .field("kind", &self.kind())
            .field("message", &self.to_string())
            .field("model_error", &self.0.model_error)
            .finish_non_exhaustive()
    }
}

impl<E: fmt::Debug + 'static> Error for ExtractError<E> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match &self.0.model_error {
            Some(error) => model::as_error(error),
            None => Some(self.rejection()?),
        }
    }
}
