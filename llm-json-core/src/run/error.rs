//! Why a run gave no value.

use crate::base::outcome::{Absence, Rejection};
use crate::base::reply::Usage;
use crate::base::text::{clip, counted, one_line};
use crate::model::conversation::Cost;
use crate::model::record::{Attempt, ErrorKind, Piece, Record, as_error, total_cost, total_usage};
use crate::run::exchange::Failure;
use serde::ser::{Serialize, SerializeStruct, Serializer};
use std::convert::Infallible;
use std::error::Error;
use std::fmt;

/// A run that gave no value, with every attempt. `E` is the model closure's own error.
///
/// It serializes as what a browser may see: its `kind`, a `message` that is the same for every error of
/// that kind, and its [`absence`](Self::absence) or null. The printed message can quote a server or a
/// reply, so it is left out.
///
/// ```
/// use llm_json_core::run::ErrorKind;
/// use llm_json_core::Extractor;
///
/// let offline = |_: &_| Err::<String, _>(std::io::Error::other("offline"));
/// let error = Extractor::<bool>::new().run("Is 7 prime?", offline).unwrap_err();
/// assert_eq!((error.kind(), error.attempts().len()), (ErrorKind::Model, 1));
/// assert_eq!(error.model_error().unwrap().kind(), std::io::ErrorKind::Other);
/// ```
#[derive(Clone)]
pub struct ExtractError<E = Infallible>(Box<Details<E>>);

#[derive(Clone)]
struct Details<E> {
    failure: Failure,
    attempts: Vec<Attempt>,
    model_error: Option<E>,
}

impl<E> ExtractError<E> {
    /// The error of a run that was logged.
    pub(crate) fn restored(kind: ErrorKind, record: Record) -> Self {
        Self::of(Failure { absence: record.absence, ..kind.into() }, record.attempts, None)
    }

    pub(crate) fn of(failure: Failure, attempts: Vec<Attempt>, model_error: Option<E>) -> Self {
        Self(Box::new(Details { failure, attempts, model_error }))
    }

    /// Why the run ended.
    pub fn kind(&self) -> ErrorKind {
        self.0.failure.cause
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
        self.0.failure.rejection.as_ref()
    }

    /// The paths that have no value, and the rest of the answer, if the kind is [`ErrorKind::Absent`].
    pub fn absence(&self) -> Option<&Absence> {
        self.0.failure.absence.as_ref()
    }

    /// For a source that was read in [pieces](crate::pieces), what each of them gave or why it failed.
    pub fn pieces(&self) -> &[Piece] {
        &self.0.failure.pieces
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
        if let Some(absence) = self.absence() {
            return Some(absence.to_string());
        }
        // A bad setting, a check's own error, a panic or a piece ended it, and no reply.
        if let Some(fault) = &self.0.failure.fault {
            return Some(fault.to_string());
        }
        let last = self.attempts().last()?;
        if let Some(error) = &last.error {
            return Some(error.to_string());
        }
        if matches!(self.kind(), ErrorKind::Refused | ErrorKind::ContentFilter) {
            return (!last.reply.text.is_empty()).then(|| last.reply.text.clone());
        }
        // The answer that was merged from pieces has no attempt of its own to hold its issues.
        let is_merged = last.issues.is_empty() && !self.pieces().is_empty();
        let issues = if is_merged { self.rejection()?.issues() } else { &last.issues };
        match issues {
            [] => None,
            [only] => Some(only.to_string()),
            [first, rest @ ..] => Some(format!("{first} (and {} more)", rest.len())),
        }
    }
}

impl<E> fmt::Display for ExtractError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind().phrase())?;
        if !self.attempts().is_empty() {
            write!(f, " ({})", counted(self.attempts().len(), "attempt"))?;
        }
        let Some(detail) = self.detail() else { return Ok(()) };
        write!(f, ": {}", one_line(&clip(&detail, 1000)))
    }
}

impl<E> Serialize for ExtractError<E> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("ExtractError", 3)?;
        fields.serialize_field("kind", &self.kind())?;
        fields.serialize_field("message", self.kind().phrase())?;
        fields.serialize_field("absence", &self.absence())?;
        fields.end()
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
        match (&self.0.failure.fault, &self.0.model_error) {
            (Some(fault), _) if self.kind() == ErrorKind::Check => {
                fault.get_ref().map(|error| error as _)
            }
            // The fault of a piece only names it, and has a call or a reply behind it.
            (Some(_), _) if self.pieces().is_empty() => None,
            // The closure's error is a source only if its type is one that `as_error` knows.
            (_, Some(error)) => as_error(error).or_else(found_within),
            (_, None) => Some(self.rejection()?),
        }
    }
}
