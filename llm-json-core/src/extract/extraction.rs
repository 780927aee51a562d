//! A run that gave a value, and the check of its facts.

use super::attempt::total_usage;
use super::{Attempt, ErrorKind};
use crate::outcome::Status;
use crate::reply::Usage;
use std::fmt;

/// A checked value, with how it was obtained.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Extraction<T> {
    /// The value.
    pub value: T,
    /// How it was obtained.
    pub status: Status,
    /// Every attempt, in order.
    pub attempts: Vec<Attempt>,
    /// Why no model gave a value, when the status is [`Status::Fallback`].
    pub fallback_cause: Option<ErrorKind>,
}

impl<T> Extraction<T> {
    /// The tokens of all attempts.
    pub fn usage(&self) -> Usage {
        total_usage(&self.attempts)
    }

    /// Checks the value's facts. A failure is never sent for repair: a repaired falsehood only
    /// looks tidier.
    ///
    /// # Errors
    ///
    /// What `check` found, with the value.
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let done = Extractor::<u32>::new().run("What is 6 × 7?", |_| "41")?;
    /// let failed = done.verify(|&n| if n == 6 * 7 { Ok(()) } else { Err("wrong") }).unwrap_err();
    /// assert_eq!((failed.extraction.value, failed.reason), (41, "wrong"));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn verify<R>(
        self,
        check: impl FnOnce(&T) -> Result<(), R>,
    ) -> Result<Self, Unverified<T, R>> {
        let verdict = check(&self.value);
        self.judged(verdict)
    }

    /// As [`verify`](Self::verify), with a check such as `async |value| ...`.
    ///
    /// # Errors
    ///
    /// What `check` found, with the value.
    pub async fn verify_async<R>(
        self,
        check: impl AsyncFnOnce(&T) -> Result<(), R>,
    ) -> Result<Self, Unverified<T, R>> {
        let verdict = check(&self.value).await;
        self.judged(verdict)
    }

    fn judged<R>(self, verdict: Result<(), R>) -> Result<Self, Unverified<T, R>> {
        match verdict {
            Ok(()) => Ok(self),
            Err(reason) => Err(Unverified { extraction: self, reason }),
        }
    }
}

/// A well-formed value that failed [verification](Extraction::verify).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Unverified<T, R> {
    /// The value and its attempts.
    pub extraction: Extraction<T>,
    /// What the check found.
    pub reason: R,
}

impl<T, R: fmt::Display> fmt::Display for Unverified<T, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the value failed verification: {}", self.reason)
    }
}

impl<T: fmt::Debug, R: fmt::Debug + fmt::Display> std::error::Error for Unverified<T, R> {}
