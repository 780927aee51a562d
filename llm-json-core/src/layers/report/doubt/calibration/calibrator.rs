//! Makes a calibration from runs with expected values.

use super::choice::Choice;
use super::filter::{Filter, Labelled, bit, under};
use super::labels::Labels;
use super::result::{Calibration, Row, VERSION};
use super::setup::Census;
use super::tally::Counter;
use crate::base::order::Order;
use crate::layers::report::doubt::error::Error;
use crate::model::record::Record;
use std::borrow::Borrow;

/// Measures how well doubts find the wrong fields of your own job.
///
/// Each scalar, null or empty list is a field, except the quote of a [`Cited`](crate::Cited). Lists
/// are aligned with the expected ones first, and each field of a missing item is one more wrong
/// field. A doubt on a list or object covers all that is in it.
///
/// ```
/// use llm_json_core::doubt::{Calibrator, Verdict};
/// use llm_json_core::{Extractor, Task};
///
/// let (sender, records) = std::sync::mpsc::channel();
/// let extractor = Extractor::<u32>::new().on_finish(move |run| _ = sender.send(run.clone()));
/// // The model misreads one number in ten, and the source shows it.
/// for n in 0..1000_u32 {
///     let task = Task::new("How many?").with_source(format!("{n} boxes")).with_expected(&n);
///     let reply = if n % 10 == 0 { n + 1 } else { n }.to_string();
///     extractor.run(task, |_| reply.clone())?;
/// }
/// let calibration = Calibrator::new().target(0.05).calibrate(records.try_iter())?;
/// assert_eq!(calibration.verdict(), Some(Verdict::Met));
/// assert_eq!((calibration.undoubted().kept, calibration.undoubted().wrong), (900, 0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Calibrator {
    target: Option<f64>,
    ignores_spelling: bool,
}

impl Calibrator {
    /// One with no target, for which a field is right only if it equals its expected value.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the share of unchecked fields that may be wrong, such as 0.01. Signals and a threshold
    /// are then chosen on one half of the documents, and their rate is stated on the other.
    ///
    /// A signal is a doubt's reason, or a threshold on token probability from 0.3 to 0.999. The choice
    /// keeps the most fields within the target, or else comes nearest to it.
    pub fn target(self, error_rate: f64) -> Self {
        Self { target: Some(error_rate), ..self }
    }

    /// Sets whether a value is right if it differs from the expected one only as it may from its
    /// source: in letter case, spacing, punctuation or notation. No signal sees such a difference.
    pub fn ignore_spelling(self, on: bool) -> Self {
        Self { ignores_spelling: on, ..self }
    }

    /// Counts the runs that have a value and an [expected one](crate::Task::with_expected), in any
    /// order. They must be a fair sample of the job, and not only those that were in doubt.
    ///
    /// # Errors
    ///
    /// If the target is not between 0 and 1.
    pub fn calibrate(
        &self,
        records: impl IntoIterator<Item = impl Borrow<Record>>,
    ) -> Result<Calibration, Error> {
        if let Some(target) = self.target.filter(|&target| !(target > 0.0 && target < 1.0)) {
            return Err(Error::Target(target));
        }
        let mut labels = Labels::default();
        let mut census = Census::default();
        let mut runs = 0;
        let mut skipped = 0;
        for record in records {
            let record = record.borrow();
            let mistakes = if self.ignores_spelling { &record.unlike } else { &record.wrong };
            if labels.add(record, mistakes).is_some() {
                census.add(record);
                runs += 1;
            } else {
                skipped += 1;
            }
        }
        Ok(Calibration {
            version: VERSION,
            runs,
            skipped,
            documents: labels.documents.len(),
            ignores_spelling: self.ignores_spelling,
            schemas: census.schemas(),
            setup: census.finish(),
            choice: self.target.map(|target| Choice::make(&labels, target)),
            rows: rows(labels),
        })
    }
}

fn signals(labels: &Labels) -> Vec<(String, Filter)> {
    let heeding = |signals| Filter { signals, threshold: 0.0 };
    let mut signals = vec![(Calibration::NONE.to_owned(), heeding(0))];
    for &reason in &labels.reasons {
        signals.push((reason.to_string(), heeding(bit(reason))));
    }
    for &threshold in labels.thresholds() {
        signals.push((under(threshold), Filter { signals: 0, threshold }));
    }
    signals.push((Calibration::ALL.to_owned(), heeding(u32::MAX)));
    signals
}

/// Each signal over all fields, and then for each field.
fn rows(mut labels: Labels) -> Vec<Row> {
    let signals = signals(&labels);
    let count = |fields: &[Labelled], counters: &mut [Counter]| {
        for ((_, filter), counter) in std::iter::zip(&signals, counters) {
            filter.count(fields, counter);
        }
    };
    let mut overall = vec![Counter::default(); signals.len()];
    let mut by_field = vec![overall.clone(); labels.fields.len() + 1];
    for document in labels.documents.values_mut() {
        count(document, &mut overall);
        document.order_by_key(|labelled| labelled.field);
        for same in document.chunk_by(|a, b| a.field == b.field) {
            count(same, &mut by_field[same[0].field]);
        }
    }
    let mut rows = Vec::new();
    let mut add_rows = |field: Option<String>, counters: &[Counter]| {
        for ((signal, _), counter) in std::iter::zip(&signals, counters) {
            let tally = counter.finish();
            rows.push(Row { signal: signal.clone(), field: field.clone(), tally });
        }
    };
    add_rows(None, &overall);
    let mut fields = Vec::new();
    for field in labels.fields.keys() {
        fields.push(field.as_str());
    }
    fields.order_by(Ord::cmp);
    for field in fields {
        add_rows(Some(field.to_owned()), &by_field[labels.fields[field]]);
    }
    rows
}
