//! A failed call, and how one is found inside the caller's own error.

use crate::base::reply::Usage;
use serde::Serialize;
use std::any::Any;
use std::cell::RefCell;
use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// A failed call, and whether it is worth making again.
///
/// A closure may return any error type, and the run then ends at once. To have a call retried,
/// return this one: as it is, boxed, or inside an error whose `Debug` shows it, as that of a
/// `thiserror` enum or an `anyhow::Error` does.
///
/// ```
/// use llm_json_core::model::ModelError;
/// use std::time::Duration;
///
/// let error = ModelError::transient("429 Too Many Requests").with_retry_after(Duration::from_secs(3));
/// assert!(error.is_transient());
/// ```
#[derive(Clone, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
pub struct ModelError {
    message: String,
    transient: bool,
    retry_after: Option<Duration>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    escalates: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    spent_quota: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    usage: Option<Box<Usage>>,
    #[serde(skip)]
    cause: Option<Arc<dyn Error + Send + Sync>>,
}

impl ModelError {
    /// A failure that may pass, such as a rate limit, an overloaded server or a lost connection.
    pub fn transient(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self { transient: true, ..Self::permanent(cause) }
    }

    /// A failure that would only happen again, such as a wrong key.
    pub fn permanent(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        let cause = cause.into();
        Self {
            message: cause.to_string(),
            transient: false,
            retry_after: None,
            escalates: false,
            spent_quota: false,
            usage: None,
            cause: Some(cause.into()),
        }
    }

    /// A failure of this task with this model, such as a prompt that is too long for it. The run goes
    /// on to the next model, if any. However many there are, they stop no [job](crate::batch::Job).
    pub fn unsuitable(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self { escalates: true, ..Self::permanent(cause) }
    }

    /// As [`unsuitable`](Self::unsuitable), for a failure that every task would meet with this model. A
    /// job stops after a hundred in a row.
    pub fn spent_quota(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self { spent_quota: true, ..Self::unsuitable(cause) }
    }

    /// Whether the task is to blame, so that other tasks may well pass.
    pub(crate) fn is_of_task(&self) -> bool {
        self.escalates && !self.spent_quota
    }

    /// Sets the tokens that the call was billed for, so that budgets count them.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage: Some(Box::new(usage)), ..self }
    }

    pub(crate) fn usage(&self) -> Option<Usage> {
        self.usage.as_deref().copied()
    }

    pub(crate) fn escalates(&self) -> bool {
        self.escalates
    }

    /// Sets how long the server asked to be left alone.
    #[must_use]
    pub fn with_retry_after(self, retry_after: Duration) -> Self {
        Self { retry_after: Some(retry_after), ..self }
    }

    /// The same error, once any wait that it asked for is over.
    #[cfg(feature = "wire")]
    pub(crate) fn waited_out(self) -> Self {
        Self { retry_after: None, ..self }
    }

    /// Whether the call is worth making again.
    pub fn is_transient(&self) -> bool {
        self.transient
    }

    /// How long the server asked to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// The error that this was made from, to downcast. One read from a log has none.
    pub fn get_ref(&self) -> Option<&(dyn Error + Send + Sync + 'static)> {
        self.cause.as_deref()
    }

    /// What a closure's own error amounts to.
    pub(crate) fn of<E: fmt::Debug + 'static>(error: &E) -> Self {
        let (printed, inner) = Self::printed_within(error);
        let any: &dyn Any = error;
        let mut chain = std::iter::successors(as_error(any), |&error| error.source());
        if let Some(found) = chain.find_map(|error| error.downcast_ref::<Self>()).cloned().or(inner)
        {
            return found;
        }
        let text = any.downcast_ref::<String>().map(String::as_str).or(any.downcast_ref().copied());
        let message = as_error(any).map(ToString::to_string).or(text.map(str::to_owned));
        Self { cause: None, ..Self::permanent(message.unwrap_or(printed)) }
    }

    /// The `Debug` text of `error`, and the first `ModelError` that was printed in the course of it.
    ///
    /// `Debug` is all that a closure's error must have, since no one bound takes `impl Error`,
    /// `Box<dyn Error>` and `anyhow::Error`. It also reaches what `source` does not: the content of
    /// an `#[error(transparent)]` variant.
    fn printed_within(error: &impl fmt::Debug) -> (String, Option<Self>) {
        let outer = SIGHTINGS.replace(Some(Vec::new()));
        let printed = format!("{error:?}");
        let seen = SIGHTINGS.replace(outer).unwrap_or_default();
        (printed, seen.into_iter().next())
    }

    fn note_sighting(&self) {
        let _ = SIGHTINGS.try_with(|seen| {
            if let Some(seen) = &mut *seen.borrow_mut() {
                seen.push(self.clone());
            }
        });
    }
}

thread_local! {
    /// The errors printed on this thread, while [`ModelError::printed_within`] is looking.
    static SIGHTINGS: RefCell<Option<Vec<ModelError>>> = const { RefCell::new(None) };
}

/// No one bound takes both `Box<dyn Error>` and `impl Error`, so the common types are recognised.
pub(crate) fn as_error(any: &dyn Any) -> Option<&(dyn Error + 'static)> {
    fn exactly<E: Error + 'static>(any: &dyn Any) -> Option<&(dyn Error + 'static)> {
        Some(any.downcast_ref::<E>()?)
    }
    (exactly::<ModelError>(any).or(exactly::<std::io::Error>(any)))
        .or(any.downcast_ref::<Box<dyn Error>>().map(|boxed| &**boxed))
        .or(any.downcast_ref::<Box<dyn Error + Send + Sync>>().map(|boxed| &**boxed as _))
}

/// The original error is left out, as it is in a log.
impl PartialEq for ModelError {
    fn eq(&self, other: &Self) -> bool {
        self.message == other.message
            && self.transient == other.transient
            && self.retry_after == other.retry_after
            && self.escalates == other.escalates
            && self.spent_quota == other.spent_quota
            && self.usage == other.usage
    }
}

impl Eq for ModelError {}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.note_sighting();
        f.write_str(&self.message)
    }
}

impl fmt::Debug for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.note_sighting();
        f.debug_struct("ModelError")
            .field("message", &self.message)
            .field("transient", &self.transient)
            .field("retry_after", &self.retry_after)
            .field("cause", &self.cause)
            .finish_non_exhaustive()
    }
}

impl Error for ModelError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.cause.as_ref()?.source()
    }
}
