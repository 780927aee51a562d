//! A run that gave a value, and the check of its facts.

use super::builder::Extractor;
use super::plan::Plan;
use super::record::{Attempt, ErrorKind, Outcome, Record, total_cost, total_usage};
use crate::conversation::Cost;
use crate::outcome::{Issue, Status};
use crate::reply::Usage;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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
    receipt: Receipt,
}

/// What it takes to tell the run's observers of a failed verification. It is no part of the value.
#[derive(Clone)]
struct Receipt(Option<Arc<Shown>>);

struct Shown {
    plan: Arc<Plan>,
    /// Without its attempts, which the extraction has.
    record: Record,
    is_amended: AtomicBool,
}

impl PartialEq for Receipt {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl<T> Extraction<T> {
    pub(super) fn new(
        value: T,
        status: Status,
        mut record: Record,
        extractor: &Extractor<T>,
    ) -> Self {
        let (attempts, fallback_cause) = (std::mem::take(&mut record.attempts), record.failure);
        let shown = (!extractor.plan.observers.is_empty()).then(|| {
            Arc::new(Shown { plan: Arc::clone(&extractor.plan), record, is_amended: false.into() })
        });
        Self { value, status, attempts, fallback_cause, receipt: Receipt(shown) }
    }

    /// A run from a log, which no observer has been shown.
    pub(crate) fn restored(value: T, status: Status, record: Record) -> Self {
        Self {
            value,
            status,
            attempts: record.attempts,
            fallback_cause: record.failure,
            receipt: Receipt(None),
        }
    }

    /// What the checks remarked on in this value.
    pub fn warnings(&self) -> &[Issue] {
        let gave_value = |attempt: &&Attempt| {
            attempt.outcome == Outcome::Accepted
                || attempt.repairs.iter().any(|repair| repair.is_lossy())
        };
        let source =
            self.attempts.iter().rfind(gave_value).filter(|_| self.status != Status::Fallback);
        source.map_or(&[], |attempt| &attempt.warnings)
    }

    /// The cost of the attempts whose models have prices, if any has.
    pub fn cost(&self) -> Option<Cost> {
        total_cost(&self.attempts)
    }
    /// The tokens of all attempts.
    pub fn usage(&self) -> Usage {
        total_usage(&self.attempts)
    }

    /// Checks the value's facts. A failure is never sent for repair: a repaired falsehood only
    /// looks tidier. It counts against the run in the extractor's reports and logs.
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
        let Err(reason) = verdict else { return Ok(self) };
        if let Some(shown) = &self.receipt.0
            && !shown.is_amended.swap(true, Ordering::Relaxed)
        {
            let before = Record { attempts: self.attempts.clone(), ..shown.record.clone() };
            let after = before.clone().unverified();
            shown.plan.observers.iter().for_each(|observer| observer.amended(&before, &after));
        }
        Err(Unverified { extraction: self, reason })
    }
}

/// A well-formed value that failed [verification](Extraction::verify).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the value failed verification: {reason}")]
#[non_exhaustive]
pub struct Unverified<T, R> {
    /// The value and its attempts.
    pub extraction: Extraction<T>,
    /// What the check found.
    pub reason: R,
}
