//! What a model closure gives back.

use crate::reply::Reply;
use serde::{Deserialize, Serialize};
use std::any::Any;
use std::convert::Infallible;
use std::error::Error;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// What a model closure may return, or a stream yield: a `String`, a `&str`, a [`Reply`], or a
/// `Result` of one. This trait is sealed.
pub trait ModelOutput: sealed::Sealed {
    /// The closure's own error, which comes back in [`ExtractError`](crate::ExtractError).
    type Error: fmt::Debug + 'static;

    #[doc(hidden)]
    fn into_reply(self) -> Result<Reply, Self::Error>;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! infallible {
    ($($output:ty),*) => {$(
        impl sealed::Sealed for $output {}

        impl ModelOutput for $output {
            type Error = Infallible;

            fn into_reply(self) -> Result<Reply, Infallible> {
                Ok(self.into())
            }
        }
    )*};
}
infallible!(String, &str, Reply);

impl<R, E> sealed::Sealed for Result<R, E> {}

impl<R: Into<Reply>, E: fmt::Debug + 'static> ModelOutput for Result<R, E> {
    type Error = E;

    fn into_reply(self) -> Result<Reply, E> {
        self.map(Into::into)
    }
}

/// A failed call, and whether it is worth making again.
///
/// A closure may return any error type, and the run then ends at once. To have a call retried,
/// return this one, as it is or inside a `Box<dyn Error>`.
///
/// ```
/// use llm_json_core::ModelError;
/// use std::time::Duration;
///
/// let error = ModelError::transient("429 Too Many Requests").with_retry_after(Duration::from_secs(3));
/// assert!(error.is_transient());
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelError {
    message: String,
    transient: bool,
    retry_after: Option<Duration>,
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
            cause: Some(cause.into()),
        }
    }

    /// Sets how long the server asked to be left alone.
    #[must_use]
    pub fn with_retry_after(self, retry_after: Duration) -> Self {
        Self { retry_after: Some(retry_after), ..self }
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
    pub(super) fn of<E: fmt::Debug + 'static>(error: &E) -> Self {
        let any: &dyn Any = error;
        let mut chain = std::iter::successors(as_error(any), |&error| error.source());
        let text = any.downcast_ref::<String>().map(String::as_str).or(any.downcast_ref().copied());
        chain.find_map(|error| error.downcast_ref::<Self>()).cloned().unwrap_or_else(|| {
            let message = as_error(any).map(ToString::to_string).or(text.map(str::to_owned));
            let message = message.unwrap_or_else(|| format!("{error:?}"));
            Self { message, transient: false, retry_after: None, cause: None }
        })
    }
}

/// No one bound takes both `Box<dyn Error>` and `impl Error`, so the common types are recognised.
pub(super) fn as_error(any: &dyn Any) -> Option<&(dyn Error + 'static)> {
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
        (&self.message, self.transient, self.retry_after)
            == (&other.message, other.transient, other.retry_after)
    }
}

impl Eq for ModelError {}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for ModelError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.cause.as_ref()?.source()
    }
}
