//! A reviewed run as a few-shot example.

use super::doubt::{Decisions, Error};
use crate::model::conversation::Task;
use crate::model::record::Record;
use crate::run::Extractor;
use serde::Serialize;
use serde::de::DeserializeOwned;

impl Decisions {
    /// A reviewed run's task, with its sources, and its [corrected](Self::apply) value, to give to
    /// [`Extractor::example`]. Do not measure accuracy on the tasks that became examples.
    ///
    /// It is `None` unless the run was reviewed and each of its doubts was decided. It is also `None` if:
    ///
    /// - the run was salvaged or missed its expected value, and was not checked whole as a spot check;
    /// - it was read in pieces, or had history, attachments or a current value;
    /// - `extractor` would refuse the example, as when a corrected value must be in the source and is not.
    ///
    /// ```no_run
    /// use llm_json_core::{Extractor, doubt::Decisions, report::AttemptLog};
    ///
    /// let mut extractor = Extractor::<Vec<u8>>::new();
    /// let decisions = Decisions::from_json(&std::fs::read_to_string("decisions.json")?)?;
    /// for record in AttemptLog::read("attempts.jsonl")? {
    ///     if let Some((task, value)) = decisions.example(&record?, &extractor)? {
    ///         extractor = extractor.example(task, &value);
    ///     }
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`apply`](Self::apply).
    pub fn example<T: Serialize + DeserializeOwned>(
        &self,
        record: &Record,
        extractor: &Extractor<T>,
    ) -> Result<Option<(Task, T)>, Error> {
        let Some(reviewed) = self.apply(record, extractor)? else { return Ok(None) };
        let is_sound = reviewed.labelled.is_some() || record.is_sound();
        let is_plain =
            record.history.is_empty() && record.attachments.is_empty() && record.current.is_none();
        if !reviewed.undecided.is_empty() || !is_sound || !is_plain || record.is_in_pieces() {
            return Ok(None);
        }
        let task = record.sources.iter().cloned().fold(Task::new(&record.task), Task::with_source);
        // One example that is refused would fail every later run.
        let taught = extractor.clone().example(task.clone(), &reviewed.value);
        let is_taken = taught.setup_fault(false, true) == extractor.setup_fault(false, true);
        Ok(is_taken.then_some((task, reviewed.value)))
    }
}
