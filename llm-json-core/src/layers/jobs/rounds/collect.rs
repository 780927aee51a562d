//! Takes in the results of a batch, and closes it only once they are all there.

use super::folder::Folder;
use super::ledger::{Asked, Entry, Stored};
use super::lines::{Key, ResultLine, key_of_request};
use super::state::{BatchRecord, Stage, Terms};
use crate::layers::jobs::job::JobError;
use crate::layers::store::LogLines;
use crate::model::conversation::Price;
use crate::model::record::ModelError;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

/// The least that a whole download holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Promise {
    pub(super) lines: u64,
    /// The lines with a reply, which is what has been paid for.
    pub(super) replies: u64,
}

/// What a download was found to hold.
#[derive(Default)]
struct Found {
    lines: HashSet<Key>,
    replies: HashSet<Key>,
    has_foreign_lines: bool,
    ends_torn: bool,
}

impl Folder {
    /// What a short download does hold is kept. To take the rest for missing would pay for it
    /// again, and delete it at the provider.
    pub(super) fn collect(
        &mut self,
        record: &mut BatchRecord,
        results: impl Read,
        promise: Promise,
        litter: Vec<String>,
    ) -> Result<(), JobError> {
        let found = self.take_in(record, results)?;
        if !record.is_open() {
            self.note(record);
            self.withdraw_needless()?;
        }
        let name = &record.name;
        let lines = found.lines.len() as u64;
        if lines == 0 && found.has_foreign_lines {
            let fault = format!("no line of these results answers a request of the batch {name}");
            return Err(JobError::Provider(ModelError::permanent(fault)));
        }
        let is_short = lines < promise.lines
            || (found.replies.len() as u64) < promise.replies
            || found.ends_torn && lines < record.requests;
        if is_short {
            self.note(record);
            self.save()?;
            return Err(JobError::Provider(ModelError::transient(format!(
                "the results of the batch {name} are not all there: {lines} were read, for {} \
                 requests. Fetch them again or, if there are no more, call `assign` with `None`",
                record.requests
            ))));
        }
        if record.taken == 0 {
            self.state.empty_rounds.insert(self.state.rounds);
        }
        if record.is_open() {
            return Ok(self.close(record, litter)?);
        }
        Ok(self.save()?)
    }

    /// Closes each batch that is not known to have been sent, and that late results have answered.
    /// If the caller did send it, its own results can still be given.
    fn withdraw_needless(&mut self) -> io::Result<()> {
        self.save()?;
        for mut record in self.state.batches.clone() {
            if matches!(record.stage, Stage::Written | Stage::Uploaded | Stage::HandedOut)
                && self.is_answered(&record.name)?
            {
                self.close(&mut record, Vec::new())?;
            }
        }
        Ok(())
    }

    /// Whether every request of the open `batch` has had a reply since its round was written.
    fn is_answered(&mut self, batch: &str) -> io::Result<bool> {
        // A caller who has moved the lines away is sending them.
        let Ok(file) = File::open(self.lines_of(batch)) else { return Ok(false) };
        let round = self.state.rounds;
        for line in BufReader::new(file).lines() {
            let Some(key) = key_of_request(&line?, batch) else { return Ok(false) };
            let answers = |entry: &Entry| {
                entry.round == round && entry.key == key.to_string() && !entry.outcome.is_error()
            };
            if !self.ledger.of(key.task)?.iter().any(answers) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds each result that is new to the ledger.
    fn take_in(&mut self, record: &mut BatchRecord, results: impl Read) -> io::Result<Found> {
        let Terms { form, constraint, rates, model } = record.terms.clone();
        let price = rates.map(Price::from_rates);
        let input_tokens = record.input_tokens / record.requests.max(1);
        let asked = Asked { model, batch: record.name.clone(), input_tokens };
        let mut taken =
            if record.taken > 0 { self.ledger.keys_of(&record.name)? } else { HashSet::new() };
        let mut found = Found::default();
        for line in LogLines::new(BufReader::new(results)) {
            let line = line?;
            let bytes = line.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line.bytes);
            // Where two files were joined, one line may hold two results.
            let on_line = serde_json::Deserializer::from_slice(bytes).into_iter::<ResultLine<'_>>();
            for result in on_line {
                found.ends_torn = result.is_err();
                let result = match result {
                    Ok(result) => result,
                    Err(error) => {
                        tracing::warn!(target: "llm_json_core", line = line.number, %error, "a result is unreadable");
                        break;
                    }
                };
                let Some(key) = result.key(&record.name) else {
                    found.has_foreign_lines = true;
                    continue;
                };
                found.lines.insert(key);
                let Some((status, body)) = result.response(form) else { continue };
                if (200..300).contains(&status) {
                    found.replies.insert(key);
                } else if !record.is_open() {
                    // A late error cost nothing, and its request may have been sent again.
                    continue;
                }
                if taken.insert(key) {
                    let outcome = Stored::Response { form, constraint, status, body };
                    let entry = Entry::new(key, self.state.rounds, asked.clone(), outcome, price);
                    self.ledger.add(&entry)?;
                    self.state.empty_rounds.clear();
                    record.taken += 1;
                }
            }
        }
        Ok(found)
    }
}
