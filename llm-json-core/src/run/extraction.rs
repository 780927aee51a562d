//! A run that gave a value, and the check of its facts.

use super::config::RunConfig;
use crate::base::outcome::{Doubt, Issue, Status};
use crate::base::reply::Usage;
use crate::model::conversation::Cost;
use crate::model::record::{Attempt, ErrorKind, Outcome, Record, total_cost, total_usage};
use crate::read::answer::Change;
use crate::source::Evidence;
use serde::ser::{Serialize, SerializeStruct, Serializer};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A checked value, with how it was obtained.
///
/// It serializes as what a browser may see: `value`, `status`, `fallback_cause`, `doubts`, `warnings`
/// and `evidence`, which maps each path to its [spans](crate::source::Span). An update adds `changes`, if
/// it made any. The attempts are left out, and with them every prompt, reply, source and price.
///
/// ```
/// use llm_json_core::{Extractor, Task};
///
/// let task = Task::new("List the people.").with_source("Ann met Bo.");
/// let done = Extractor::<Vec<String>>::new().run(task, |_| r#"["Bo", "Cy"]"#)?;
/// let json = serde_json::to_value(&done)?;
/// assert_eq!(json["evidence"]["[0]"][0]["column"], 9);
/// assert_eq!(
///     json["doubts"][0],
///     serde_json::json!({"path": "[1]", "reasons": ["not_in_source"], "messages": ["it is not in the source"]})
/// );
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
    doubts: Vec<Doubt>,
    evidence: BTreeMap<String, Evidence>,
    changes: Vec<Change>,
    receipt: Receipt,
}

/// What it takes to tell the run's observers of a failed verification. It is no part of the value.
#[derive(Clone)]
struct Receipt(Option<Arc<Shown>>);

struct Shown {
    config: Arc<RunConfig>,
    /// Without its attempts, doubts and evidence, which the extraction has.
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
        config: &Arc<RunConfig>,
    ) -> Self {
        let mut done = Self::taken_from(value, status, &mut record);
        if !config.observers.is_empty() {
            let shown = Shown { config: Arc::clone(config), record, is_amended: false.into() };
            done.receipt = Receipt(Some(Arc::new(shown)));
        }
        done
    }

    /// A run from a log, which no observer has been shown.
    pub(crate) fn restored(value: T, status: Status, mut record: Record) -> Self {
        Self::taken_from(value, status, &mut record)
    }

    #[cfg(feature = "jobs")]
    pub(super) fn add_doubts(&mut self, mut doubts: Vec<Doubt>) {
        self.doubts.append(&mut doubts);
        self.doubts = Doubt::merged(std::mem::take(&mut self.doubts));
    }

    fn taken_from(value: T, status: Status, record: &mut Record) -> Self {
        Self {
            value,
            status,
            attempts: std::mem::take(&mut record.attempts),
            fallback_cause: record.failure,
            doubts: std::mem::take(&mut record.doubts),
            evidence: std::mem::take(&mut record.evidence),
            changes: std::mem::take(&mut record.changes),
            receipt: Receipt(None),
        }
    }

    /// The fields that need a person's eye, each with all its reasons. See the
    /// [`doubt`](crate::doubt) module. A fallback's value is not looked at, and has none.
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }

    /// Where the value at `path`, such as `lines[3].qty`, stands in the task's
    /// [sources](crate::Task::with_source), if it was found there.
    pub fn evidence(&self, path: &str) -> Option<&Evidence> {
        self.evidence.get(path)
    }

    /// The path and [evidence](Self::evidence) of every value that was found, sorted by path as text.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Task};
    ///
    /// let task = Task::new("List the people.").with_source("Ann met Bo.");
    /// let done = Extractor::<Vec<String>>::new().run(task, |_| r#"["Ann", "Cy", "Bo"]"#)?;
    /// let columns = done.all_evidence().map(|(path, found)| (path, found.spans()[0].column));
    /// assert_eq!(columns.collect::<Vec<_>>(), [("[0]", 1), ("[2]", 9)]);
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn all_evidence(&self) -> impl Iterator<Item = (&str, &Evidence)> {
        self.evidence.iter().map(|(path, evidence)| (path.as_str(), evidence))
    }

    /// What the run changed in the task's [current value](crate::Task::with_current). It is empty
    /// for any other task, and for a fallback's value.
    #[cfg(feature = "update")]
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// What the checks remarked on in this value, and what a retry changed or confirmed in it.
    pub fn warnings(&self) -> &[Issue] {
        if self.status == Status::Fallback {
            return &[];
        }
        let gave_value = |attempt: &&Attempt| {
            let is_salvaged = attempt.repairs.iter().any(|repair| repair.is_lossy());
            attempt.opinion.is_none() && (attempt.outcome == Outcome::Accepted || is_salvaged)
        };
        self.attempts.iter().rfind(gave_value).map_or(&[], |attempt| &attempt.warnings)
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
            let before = Record {
                attempts: self.attempts.clone(),
                doubts: self.doubts.clone(),
                evidence: self.evidence.clone(),
                changes: self.changes.clone(),
                ..shown.record.clone()
            };
            let after = before.clone().unverified();
            for observer in &shown.config.observers {
                observer.amended(&before, &after);
            }
        }
        Err(Unverified { extraction: self, reason })
    }
}

impl<T: Serialize> Serialize for Extraction<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let has_changes = !self.changes.is_empty();
        let mut fields = serializer.serialize_struct("Extraction", 6 + usize::from(has_changes))?;
        fields.serialize_field("value", &self.value)?;
        fields.serialize_field("status", &self.status)?;
        fields.serialize_field("fallback_cause", &self.fallback_cause)?;
        fields.serialize_field("doubts", &self.doubts)?;
        fields.serialize_field("warnings", self.warnings())?;
        fields.serialize_field("evidence", &self.evidence)?;
        if has_changes {
            fields.serialize_field("changes", &self.changes)?;
        }
        fields.end()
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

impl<T, R> std::error::Error for Unverified<T, R> where Self: fmt::Debug + fmt::Display {}
