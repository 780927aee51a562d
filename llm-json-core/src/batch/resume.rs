//! The tasks that a job's log shows to be finished.

use super::job::Tally;
use crate::conversation::Task;
use crate::extract::{ErrorKind, ExtractError, Extraction, Extractor, Record};
use crate::outcome::Status;
use crate::report::{AttemptLog, LogLines, parse_line};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

pub(super) struct Resume {
    pub(super) log: AttemptLog,
    file: BufReader<File>,
    hasher: RandomState,
    /// The hash of each finished task's id, and where its line starts, in order of both. Sixteen
    /// bytes a task are all that is held.
    lines: Vec<(u64, u64)>,
}

impl Resume {
    /// Opens the log at `path`, and adds what the runs of `label` in it have spent to `tally`.
    pub(super) fn open(path: &Path, label: &str, tally: &mut Tally) -> io::Result<Self> {
        let (log, hasher, mut lines) =
            (AttemptLog::append_to(path)?, RandomState::new(), Vec::new());
        for line in LogLines::new(BufReader::new(File::open(path)?)) {
            let line = line?;
            let record = match parse_line(&line.bytes) {
                Ok(record) if record.label == label => record,
                // Paying for every task again would be a poor answer to a log from a later release.
                Err(fault) if fault.is_newer => return Err(fault.at_line(line.number)),
                // A torn line loses only itself.
                _ => continue,
            };
            if record.failure != Some(ErrorKind::Unverified) {
                tally.usage = tally.usage + record.usage();
                tally.cost = tally.cost + record.cost().unwrap_or_default();
            }
            lines.extend(
                record
                    .id
                    .as_ref()
                    .filter(|_| is_final(&record))
                    .map(|id| (hasher.hash_one(id), line.offset)),
            );
        }
        lines.sort_unstable();
        Ok(Self { log, file: BufReader::new(File::open(path)?), hasher, lines })
    }

    /// What `task` came to before, if it finished.
    pub(super) fn result<T, E>(
        &mut self,
        task: &Task,
        extractor: &Extractor<T>,
    ) -> io::Result<Option<Result<Extraction<T>, ExtractError<E>>>> {
        let hash = self.hasher.hash_one(task.id().unwrap_or_default());
        let up_to_hash = &self.lines[..self.lines.partition_point(|line| line.0 <= hash)];
        for &(_, offset) in up_to_hash.iter().rev().take_while(|line| line.0 == hash) {
            let mut bytes = Vec::new();
            self.file.seek(SeekFrom::Start(offset))?;
            self.file.read_until(b'\n', &mut bytes)?;
            if let Some(record) = parse_line(&bytes)
                .ok()
                .filter(|record| record.id == task.id && record.task == task.text)
            {
                return Ok(restored(record, task, extractor));
            }
        }
        Ok(None)
    }
}

/// Whether running the task again would only cost the same again.
fn is_final(record: &Record) -> bool {
    use ErrorKind::*;
    matches!(
        record.failure,
        None | Some(Exhausted | Refused | ContentFilter | TokenBudget | CostBudget | Unverified)
    )
}

fn restored<T, E>(
    record: Record,
    task: &Task,
    extractor: &Extractor<T>,
) -> Option<Result<Extraction<T>, ExtractError<E>>> {
    let (value, status) = match (record.failure, &record.answer) {
        (None, Some(answer)) => (extractor.restore(task, answer)?, record.status?),
        (None, None) => return None,
        (Some(cause), _) => match extractor.fall_back(cause, &task.text, &record.attempts) {
            Some(value) => (value, Status::Fallback),
            None => return Some(Err(ExtractError::new(cause, record.attempts))),
        },
    };
    Some(Ok(Extraction::restored(value, status, record)))
}
