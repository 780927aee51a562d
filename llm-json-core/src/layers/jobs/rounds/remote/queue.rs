//! A provider queues only so many tokens for each model, and does not say how many. So a batch that
//! it refuses for that waits for one of ours to end or, if none was there, is halved.

use crate::layers::jobs::rounds::folder::{Folder, create};
use crate::layers::jobs::rounds::state::{BatchRecord, Stage};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};

impl Folder {
    /// How many of our batches the provider has for the model of `record`.
    pub(super) fn queued_with(&self, record: &BatchRecord) -> usize {
        let is_queued =
            |one: &&BatchRecord| !one.is_unsent() && one.terms.model == record.terms.model;
        self.open_records().filter(is_queued).count()
    }

    /// Whether the queue has no fewer of our batches than when it had no room for `record`.
    pub(super) fn must_hold(&self, record: &BatchRecord) -> bool {
        record.behind > 0 && self.queued_with(record) >= record.behind
    }

    /// Puts new batches in the place of one that the queue had no room for.
    pub(super) fn requeue(
        &mut self,
        record: &mut BatchRecord,
        mut litter: Vec<String>,
    ) -> io::Result<()> {
        let half = if record.behind == 0 { record.requests / 2 } else { 0 };
        let mut lines = BufReader::new(File::open(self.lines_of(&record.name))?).lines();
        let mut parts = Vec::new();
        for requests in [half, record.requests - half].into_iter().filter(|&requests| requests > 0)
        {
            let name = self.state.name(parts.len());
            let mut file = BufWriter::new(create(&self.lines_of(&name))?);
            let mut share = 0.0;
            for line in lines.by_ref().take(requests as usize) {
                let line = line?;
                share += line.len() as f64 / record.bytes as f64;
                // A line starts with its id, and that with its batch's name.
                writeln!(file, "{}", line.replacen(&record.name, &name, 1))?;
            }
            let file = file.into_inner()?;
            file.sync_data()?;
            parts.push(BatchRecord {
                requests,
                bytes: file.metadata()?.len(),
                input_tokens: (record.input_tokens as f64 * share).ceil() as u64,
                reserved: (record.reserved.amount() * share).into(),
                behind: record.behind,
                ..BatchRecord::new(name, record.terms.clone())
            });
        }
        self.state.named += parts.len() as u64;

        let batches = &mut self.state.batches;
        // It took no room from those that were sent after it.
        for other in batches.iter_mut() {
            let is_queued = !other.is_unsent() && other.terms.model == record.terms.model;
            if is_queued && other.behind > record.behind {
                other.behind -= 1;
            }
        }
        let at = batches.iter().position(|one| one.name == record.name).unwrap_or_default();
        batches.splice(at..at, parts);
        litter.extend(record.file.take());
        self.move_on(record, Stage::Closed { litter })
    }
}
