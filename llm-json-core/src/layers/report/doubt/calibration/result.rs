//! What was measured, and its use on new runs.

use super::choice::{Choice, Verdict};
use super::setup::Setup;
use super::tally::Tally;
use crate::base::table::HashSet;
use crate::layers::report::doubt::error::{Error, read_versioned};
use crate::layers::report::doubt::fields::answer_of;
use crate::model::record::Record;
use serde::{Deserialize, Serialize};

pub(super) const VERSION: u32 = 1;

/// How often a field that is not in doubt is wrong, as a [`Calibrator`](super::Calibrator) measured it.
///
/// It prints as tables: each signal, and the worst fields. `{:#}` gives each signal for each field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub(super) version: u32,
    pub(super) runs: usize,
    pub(super) skipped: usize,
    pub(super) documents: usize,
    pub(super) ignores_spelling: bool,
    pub(super) schemas: usize,
    /// `None` if the runs are a mix.
    pub(super) setup: Option<Setup>,
    pub(super) choice: Option<Choice>,
    pub(super) rows: Vec<Row>,
}

/// What one signal does for one field, or for all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// `none`, the name of a [`Reason`](crate::doubt::Reason), a threshold such as
    /// `token_under_0.9`, or `all_doubts`.
    pub signal: String,
    /// The field's path without indices, or `None` for all fields together.
    pub field: Option<String>,
    /// The fields that the signal did not raise.
    pub tally: Tally,
}

impl Calibration {
    pub(super) const NONE: &str = "none";
    pub(super) const ALL: &str = "all_doubts";

    /// Each signal over all fields, and then for each of the first 1,000 fields. These are over all
    /// the runs, so the best of them looks better than it is: rely on [`held_out`](Self::held_out).
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The fields that have no doubt at all, over all the runs.
    pub fn undoubted(&self) -> Tally {
        let row = self.rows.iter().find(|row| row.field.is_none() && row.signal == Self::ALL);
        row.map(|row| row.tally).unwrap_or_default()
    }

    /// Whether the [target](super::Calibrator::target) is met, if there is one.
    pub fn verdict(&self) -> Option<Verdict> {
        self.choice.as_ref().map(|choice| choice.verdict)
    }

    /// How the signals that were chosen for the target did on the other half of the runs, if there
    /// is a target and there were enough runs to choose.
    pub fn held_out(&self) -> Option<Tally> {
        self.choice.as_ref().map(|choice| choice.held_out).filter(|tally| tally.fields > 0)
    }

    /// Whether these figures hold for a new run, as far as its record can tell.
    ///
    /// # Errors
    ///
    /// If the run's schema, models, opinions or use of a source are not those of nine in ten of the
    /// measured runs, or it has over twice the fields of the largest. So too if a reply names a model
    /// that gave under a tenth of its rung's measured replies, as happens when an alias moves.
    pub fn applies_to(&self, record: &Record) -> Result<(), Error> {
        self.setup.as_ref().ok_or(Error::Mixed)?.check(record)
    }

    /// The paths in a new run that a person must check, for the rest to be within the target. A
    /// path covers all that lies in it. A run in which no model gave a value has the empty path.
    ///
    /// # Errors
    ///
    /// If the target was not met, or the calibration does not [apply](Self::applies_to).
    pub fn fields_to_check(&self, record: &Record) -> Result<Vec<String>, Error> {
        let choice = self.choice.as_ref().filter(|choice| choice.verdict == Verdict::Met);
        let choice = choice.ok_or(Error::NotMet)?;
        let Some(answer) = answer_of(record) else { return Ok(vec![String::new()]) };
        self.applies_to(record)?;
        let mut paths = Vec::new();
        let mut doubted = HashSet::default();
        for doubt in &record.doubts {
            if doubt.reasons().iter().any(|reason| !choice.ignored.contains(reason)) {
                paths.push(doubt.path().to_owned());
                doubted.insert(doubt.path());
            }
        }
        answer.for_each_leaf(&mut |path, _| {
            if choice.is_too_unlikely(record, path) && !doubted.contains(path) {
                paths.push(path.to_owned());
            }
        });
        Ok(paths)
    }

    /// It as JSON, with a version. It holds the names of fields and models, and no value.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// Reads what [`to_json`](Self::to_json) gave, in this release or an earlier one.
    ///
    /// # Errors
    ///
    /// If it is no calibration, or a later release wrote it.
    #[inline] // Its derived readers are then compiled only by those who call it.
    pub fn from_json(json: &str) -> Result<Self, Error> {
        read_versioned(json, "a calibration", VERSION)
    }
}
