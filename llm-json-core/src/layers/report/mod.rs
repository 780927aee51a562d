//! Success rates, accuracy, cost, alerts and logs.
//!
//! ```
//! use llm_json_core::Extractor;
//! use llm_json_core::report::Report;
//!
//! let report = Report::new();
//! let extractor = Extractor::<Vec<u8>>::new().label("ages").report_to(&report);
//! for reply in ["[4]", "[4,]", "Nobody knows."] {
//!     let _ = extractor.run("List the ages.", |_| reply);
//! }
//! let ages = report.summary("ages").unwrap();
//! assert_eq!((ages.clean, ages.repaired, ages.failed), (1, 1, 1));
//! println!("{report}");
//! ```

mod accuracy;
mod alert;
mod comparison;
pub(crate) mod doubt;
mod examples;
mod html;
mod markup;
mod passages;
mod review;
mod samples;
mod summary;
mod table;
mod tuning;

pub use crate::layers::store::log::AttemptLog;
pub use accuracy::Accuracy;
pub use alert::{Alert, Rate};
pub use comparison::Comparison;
pub use summary::Summary;

use crate::base::table::HashMap;
use crate::run::{Extractor, Observer, Record};
use alert::Alarm;
use comparison::Results;
use review::Queue;
use samples::Samples;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

/// Counts how runs end, by [label](Extractor::label). Clones share their counts, across threads.
///
/// It prints as a table with the labels side by side, followed by the [comparison](Self::compare) of
/// each two that ran the same tasks. It serializes as a map from each label to its [`Summary`].
/// For its [page](Self::to_html) it also keeps a few runs of each label, and up to
/// 64 MiB of runs to review.
#[derive(Clone, Default)]
pub struct Report(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    summaries: BTreeMap<String, Summary>,
    samples: HashMap<String, Samples>,
    results: Results,
    queue: Queue,
    alarms: Vec<Alarm>,
}

impl Report {
    /// An empty report.
    pub fn new() -> Self {
        Self::default()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls `callback` when `rate`, over a label's last `window` runs, rises above `threshold`
    /// (from 0 to 1). It is not called again until the rate has come back down.
    ///
    /// Until a label has had `window` runs, the missing ones count as good.
    ///
    /// ```
    /// use llm_json_core::report::{Rate, Report};
    ///
    /// let report = Report::new().alert(Rate::Failure, 0.05, 200, |alert| eprintln!("{alert}"));
    /// ```
    #[must_use]
    pub fn alert(
        self,
        rate: Rate,
        threshold: f64,
        window: usize,
        callback: impl Fn(&Alert) + Send + Sync + 'static,
    ) -> Self {
        self.state().alarms.push(Alarm::new(rate, threshold, window, Arc::new(callback)));
        self
    }

    /// Sets how many runs are drawn at random for a person to check whole on the
    /// [page](Self::to_html). The default is 200, among the labels that have sources, attachments,
    /// opinions, token probabilities or doubts. Set it before any run is counted.
    #[must_use]
    pub fn spot_checks(self, runs: usize) -> Self {
        self.state().queue.sample_size = runs;
        self
    }

    /// Tells the [page](Self::to_html) the types and rules of `extractor`'s answers, so that it
    /// refuses at once a correction that [`Decisions`](crate::doubt::Decisions) would. They apply to
    /// the runs that have its schema, or else its label.
    ///
    /// A report that is made from a log needs this. [`Extractor::report_to`] does it itself.
    ///
    /// ```
    /// use llm_json_core::{Extractor, report::Report};
    ///
    /// let extractor = Extractor::from_schema(r#"{"type": "number", "minimum": 0}"#.parse()?);
    /// let report = Report::new().with_rules_of(&extractor);
    /// # Ok::<(), llm_json_core::prompts::SchemaError>(())
    /// ```
    #[must_use]
    pub fn with_rules_of<T>(self, extractor: &Extractor<T>) -> Self {
        self.state().queue.learn(extractor.label_text(), extractor.schema());
        self
    }

    /// Counts a run, such as one read from an [`AttemptLog`].
    pub fn add(&self, record: &Record) {
        let mut state = self.state();
        state.summaries.entry(record.label.clone()).or_default().add(record);
        state.samples.entry(record.label.clone()).or_default().offer(record);
        state.results.add(record);
        state.queue.offer(record);
        let mut due = Vec::new();
        for alarm in &mut state.alarms {
            if let Some(call) = alarm.add(record) {
                due.push(call);
            }
        }
        // A callback may well print the report.
        drop(state);
        for (callback, alert) in &due {
            callback(alert);
        }
    }

    /// Counts every run in the [`AttemptLog`] at `path`, and gives the errors of the lines that
    /// could not be read, such as one that a crash tore.
    ///
    /// ```no_run
    /// let report = llm_json_core::report::Report::new();
    /// let unread = report.add_log("attempts.jsonl")?;
    /// println!("{report}\n{} lines were not read", unread.len());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the file cannot be opened.
    pub fn add_log(&self, path: impl AsRef<Path>) -> io::Result<Vec<io::Error>> {
        let mut unread = Vec::new();
        for record in AttemptLog::read(path)? {
            match record {
                Ok(record) => self.add(&record),
                Err(error) => unread.push(error),
            }
        }
        Ok(unread)
    }

    /// The counts of one label, if it has had a run.
    pub fn summary(&self, label: &str) -> Option<Summary> {
        self.state().summaries.get(label).cloned()
    }

    /// The counts of every label.
    pub fn summaries(&self) -> BTreeMap<String, Summary> {
        self.state().summaries.clone()
    }

    /// Compares two labels in pairs, on the tasks with [expected values](crate::Task::with_expected)
    /// that both ran. It is `None` if there are no such tasks.
    ///
    /// Two runs are of the same task if they have the same expected value and the same
    /// [id](crate::Task::with_id) or, with no id, the same text, sources and history. Of a task that a
    /// label ran twice, the later result counts. A run whose replies gave no value is wrong. One that
    /// was stopped by a failed call, a deadline or the like has no result. Of a label with over 100,000
    /// tasks, a sample of that many is kept.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Task, report::Report};
    ///
    /// let report = Report::new();
    /// for (label, cap) in [("old", 90), ("new", 97)] {
    ///     let extractor = Extractor::<u8>::new().label(label).report_to(&report);
    ///     for n in 1..=100 {
    ///         extractor.run(Task::new(format!("Say {n}.")).with_expected(&n), |_| cap.min(n).to_string())?;
    ///     }
    /// }
    /// let comparison = report.compare("old", "new").unwrap();
    /// assert_eq!((comparison.wins, comparison.better()), ([0, 7], Some("new")));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn compare(&self, first: &str, second: &str) -> Option<Comparison> {
        self.state().results.compare(first, second)
    }

    /// One HTML page that needs no other file: the labels side by side, and a few runs of each,
    /// attempt by attempt, with each fault marked in its reply. It shows those runs' text.
    ///
    /// If there are [doubts](crate::doubt) or [spot checks](Self::spot_checks), it opens with the
    /// review, whose result a person saves as [`Decisions`](crate::doubt::Decisions). That shows a
    /// source of up to 4 KiB whole, and else 300 bytes on either side of each value. For a failed run
    /// it shows up to 64 KiB.
    ///
    /// ```
    /// let report = llm_json_core::report::Report::new();
    /// assert!(report.to_html().starts_with("<!doctype html>"));
    /// ```
    pub fn to_html(&self) -> String {
        let state = self.state();
        html::page(&state.summaries, &state.results.sentences(), &state.samples, &state.queue)
    }

    /// Writes [that page](Self::to_html) to the file at `path`. Since it holds whole documents, a new
    /// file can be read by its owner alone.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn save_html(&self, path: impl AsRef<std::path::Path>) -> std::io::Result<()> {
        crate::layers::store::private::write(path, self.to_html())
    }
}

impl Observer for Report {
    fn finished(&self, record: &Record) {
        self.add(record);
    }

    fn amended(&self, before: &Record, after: &Record) {
        let mut state = self.state();
        state.summaries.entry(after.label.clone()).or_default().amend(before, after);
        let samples = state.samples.entry(after.label.clone()).or_default();
        samples.withdraw(before);
        samples.offer(after);
        state.results.add(after);
        state.queue.withdraw(before);
        state.queue.offer(after);
    }
}

impl<T> Extractor<T> {
    /// Counts each run in `report`.
    pub fn report_to(self, report: &Report) -> Self {
        let report = report.clone().with_rules_of(&self);
        self.observed_by(report)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = self.state();
        let table = table::render(&state.summaries);
        let comparisons = state.results.sentences();
        drop(state);
        f.write_str(&table)?;
        if !comparisons.is_empty() {
            write!(f, "\n\n{}", comparisons.join("\n"))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Report").field(&self.summaries()).finish()
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.summaries().serialize(serializer)
    }
}
