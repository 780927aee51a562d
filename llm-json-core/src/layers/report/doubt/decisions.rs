//! What a person decided on the review page.

use super::edits::{Action, Edit};
use super::error::{Error, read_versioned};
use super::fields::key_of;
use crate::model::fingerprint::Fingerprint;
use crate::model::record::Record;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// The page's script writes this version too. Version 1 had no `added` and no `removed`.
const VERSION: u32 = 2;

/// The file that the [review page](crate::report::Report::to_html) saves.
///
/// ```no_run
/// use llm_json_core::Extractor;
/// use llm_json_core::doubt::Decisions;
/// use llm_json_core::report::AttemptLog;
///
/// let extractor = Extractor::<Vec<u8>>::new();
/// let decisions = Decisions::from_json(&std::fs::read_to_string("decisions.json")?)?;
/// for record in AttemptLog::read("attempts.jsonl")? {
///     if let Some(reviewed) = decisions.apply_valid(&record?, &extractor)? {
///         println!("{:?}, without {:?}", reviewed.value, reviewed.refused);
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The file is `{"version": 2, "runs": [...]}`, with these keys for each run. An index always means
/// the item as it was in the run's answer. Only the page can name a run, so start from its file.
///
/// | key | holds |
/// | --- | --- |
/// | `run`, `id` | A hash of the run's label, id, task and answer; and its id, for whoever reads the file. |
/// | `accepted` | The paths that were accepted. |
/// | `corrected` | The right value, by its path. A failed run is filled in at the empty path. |
/// | `added` | New items, each as `{"list": path, "before": index, "value": item}`. |
/// | `removed` | The paths of the items that do not belong. |
/// | `spot_checked` | Whether the run was drawn at random, and all its fields were decided. |
#[derive(Clone, Debug)]
pub struct Decisions(BTreeMap<Fingerprint, Decided>);

/// A key that is misspelt by hand would lose a correction, so none is passed over.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Decided {
    run: Fingerprint,
    /// For whoever reads the file.
    #[serde(default, rename = "id")]
    _id: Option<String>,
    /// Whether the run was drawn at random, and all its fields were decided.
    #[serde(default)]
    pub(super) spot_checked: bool,
    #[serde(default)]
    pub(super) accepted: BTreeSet<String>,
    #[serde(default, deserialize_with = "each_path_once")]
    corrected: Corrections,
    #[serde(default)]
    added: Vec<Added>,
    #[serde(default)]
    removed: BTreeSet<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Added {
    list: String,
    before: usize,
    value: Box<RawValue>,
    /// Lets the page tell this item from others when it merges two files.
    #[serde(default, rename = "number")]
    _number: i64,
}

type Corrections = BTreeMap<String, Box<RawValue>>;

fn each_path_once<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Corrections, D::Error> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Corrections;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a map from paths to values")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Corrections, A::Error> {
            let mut corrections = Corrections::new();
            while let Some((path, value)) = entries.next_entry::<String, _>()? {
                if corrections.insert(path.clone(), value).is_some() {
                    return Err(de::Error::custom(format!("{path:?} is corrected twice")));
                }
            }
            Ok(corrections)
        }
    }
    deserializer.deserialize_map(Entries)
}

impl Decisions {
    /// Reads the file's text.
    ///
    /// # Errors
    ///
    /// If it is not such a file, or a later release wrote it.
    #[inline] // Its derived readers are then compiled only by those who call it.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct File {
            runs: Vec<Decided>,
        }
        let File { runs } = read_versioned(json, "a file of decisions", VERSION)?;
        let mut by_key = BTreeMap::new();
        for decided in runs {
            if let Some(Decided { run, .. }) = by_key.insert(decided.run, decided) {
                return Err(Error::Format(format!("the run {run} is decided twice")));
            }
        }
        Ok(Self(by_key))
    }

    /// How many runs have a decision. If it [covers](Self::covers) fewer, some are of another log.
    pub fn runs(&self) -> usize {
        self.0.len()
    }

    /// Whether the file has a decision about this run, with this answer.
    pub fn covers(&self, record: &Record) -> bool {
        self.of(record).is_some()
    }

    pub(super) fn of(&self, record: &Record) -> Option<&Decided> {
        self.0.get(&key_of(record))
    }
}

impl Decided {
    pub(super) fn edits(&self) -> Vec<Edit<'_>> {
        let mut edits = Vec::new();
        for (path, json) in &self.corrected {
            edits.push(Edit { path, action: Action::Correct(json.get()) });
        }
        for Added { list, before, value, .. } in &self.added {
            let action = Action::Add { before: *before, json: value.get() };
            edits.push(Edit { path: list, action });
        }
        for path in &self.removed {
            edits.push(Edit { path, action: Action::Remove });
        }
        edits
    }
}
