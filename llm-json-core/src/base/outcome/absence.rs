//! The required values that a task does not give.

use crate::base::path::joined;
use crate::base::text::one_line;
use serde::Serialize;
use serde_json::Value;
use std::fmt;

/// How many paths the message names.
const PATHS_PRINTED: usize = 8;

/// What a run that ended as [`ErrorKind::Absent`](crate::run::ErrorKind::Absent) did not find, and
/// what it did.
///
/// ```
/// use llm_json_core::{Extractor, LlmOutput};
///
/// #[derive(Debug, serde::Deserialize, LlmOutput)]
/// struct Bill {
///     seller: String,
///     total: f64,
/// }
///
/// // Asked again, this model makes a total up.
/// let replies = [r#"{"seller": "Acme", "total": null}"#, r#"{"total": 100}"#];
/// let run = Extractor::<Bill>::new().run("Read: Acme, with thanks.", |r| replies[r.attempt() - 1]);
///
/// let error = run.unwrap_err();
/// let absence = error.absence().unwrap();
/// assert_eq!(absence.paths(), ["total"]);
/// assert_eq!(absence.rest(), &serde_json::json!({"seller": "Acme", "total": null}));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
pub struct Absence {
    paths: Vec<String>,
    rest: Value,
}

impl Absence {
    pub(crate) fn new(paths: Vec<String>, rest: Value) -> Self {
        Self { paths, rest }
    }

    /// The fields that have no value, in JSON names, such as `lines[3].qty`. The empty path is the
    /// whole answer.
    pub fn paths(&self) -> &[String] {
        &self.paths
    }

    /// The rest of the answer. It has null at each path, and in place of any value that broke a rule.
    /// The extractor's checks have not seen it.
    pub fn rest(&self) -> &Value {
        &self.rest
    }

    /// This absence in a part of the answer, as one in the `whole` that has the part at `path`.
    pub(crate) fn under(&self, path: &str, whole: Value) -> Self {
        Self::new(self.paths.iter().map(|own| joined(path, own)).collect(), whole)
    }

    /// Whether the model said that the task has no answer at all.
    pub(crate) fn is_of_whole(&self) -> bool {
        self.paths.iter().any(String::is_empty)
    }
}

/// The paths, and what to do. The wording may change between releases.
impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const OTHERWISE: &str = "or treat the document as the wrong kind";
        if self.is_of_whole() {
            return write!(f, "the whole answer; ask for an `Option` of the type, {OTHERWISE}");
        }
        let shown = &self.paths[..self.paths.len().min(PATHS_PRINTED)];
        f.write_str(&one_line(&shown.join(", ")))?;
        if self.paths.len() > shown.len() {
            write!(f, " and {} more", self.paths.len() - shown.len())?;
        }
        write!(
            f,
            "; make the field an `Option`, mark it `sourced = false` if it is not copied, {OTHERWISE}"
        )
    }
}
