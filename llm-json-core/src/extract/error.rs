//! Why a run gave no value.

use super::model_error::{ModelError, as_error};
use super::record::{Attempt, ErrorKind, total_cost, total_usage};
use crate::basics::text::{clip, counted, one_line};
use crate::conversation::Cost;
use crate::outcome::Rejection;
use crate::reply::Usage;
use std::convert::Infallible;
use std::error::Error;
use std::fmt;

impl ErrorKind {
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
            Self::Check => "a check could not be run",
            Self::CostBudget => "the budget in money allows no further call",
            Self::Cancelled => "the run was cancelled",
            Self::Panicked => "the run panicked",
            Self::Unverified => "the value failed verification",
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
pub struct ExtractError<E = Infallible>(Box<Details<E>>);

#[derive(Clone)]
struct Details<E> {
    kind: ErrorKind,
    attempts: Vec<Attempt>,
    rejection: Option<Rejection>,
    model_error: Option<E>,
    /// A bad setting, a check's own error or a panic's message.
    fault: Option<ModelError>,
}

impl<E> ExtractError<E> {
    pub(crate) fn new(kind: ErrorKind, attempts: Vec<Attempt>) -> Self {
        Self(Box::new(Details { kind, attempts, rejection: None, model_error: None, fault: None }))
    }

    pub(crate) fn with_causes(
        mut self,
        rejection: Option<Rejection>,
        model_error: Option<E>,
        fault: Option<ModelError>,
    ) -> Self {
        (self.0.rejection, self.0.model_error, self.0.fault) = (rejection, model_error, fault);
        self
    }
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

    /// The cost of the attempts whose models have prices, if any has.
    pub fn cost(&self) -> Option<Cost> {
        total_cost(self.attempts())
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
        if let Some(fault) = &self.0.fault {
            return Some(fault.to_string());
        }
        let last = self.attempts().last()?;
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
        let found_within = || Some(self.attempts().last()?.error.as_ref()? as _);
        match (&self.0.fault, &self.0.model_error) {
            (Some(fault), _) => {
                fault.get_ref().filter(|_| self.kind() == ErrorKind::Check).map(|error| error as _)
            }
            (None, Some(error)) => as_error(error).or_else(found_within),
            (None, None) => Some(self.rejection()?),
        }
    }
}
