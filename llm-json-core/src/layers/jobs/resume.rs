//! What a job's log shows of each task.

use super::in_flight::{InFlight, Notes, Orphan};
use super::job::{JobError, Outcome, Spent};
use super::replay::Earlier;
use crate::base::options::Mode;
use crate::base::outcome::Status;
use crate::layers::store::{LogLines, log::AttemptLog, parse_line, predates_keys};
use crate::model::conversation::Task;
use crate::run::{ErrorKind, ExtractError, Extraction, Extractor, Record};
use std::cell::LazyCell;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

pub(super) struct Resume {
    pub(super) log: AttemptLog,
    file: BufReader<File>,
    in_flight: InFlight,
    hasher: RandomState,
    /// The hash of each run's id, and where its line starts, in order of both. Sixteen bytes a run
    /// are all that is held.
    lines: Vec<(u64, u64)>,
    /// Where the last run that shows the provider at work starts.
    last_answered: u64,
    /// Where this job's own lines start. Whatever they say stands.
    pub(super) own_from: u64,
    has_fresh_limits: bool,
    /// What the runs before this job's own have spent.
    pub(super) spent_before: Spent,
}

pub(super) enum Past<T, E> {
    Finished(Outcome<T, E>),
    Unfinished(Earlier),
}

/// What a run is looked up by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'a> {
    Id(&'a str),
    Text(&'a str),
}

impl<'a> Name<'a> {
    /// A log of version 1, which alone has no timestamps, has no ids either.
    fn of(record: &'a Record) -> Option<Self> {
        match &record.id {
            Some(id) => Some(Self::Id(id)),
            None => record.timestamp.is_none().then_some(Self::Text(&record.task)),
        }
    }
}

impl Resume {
    /// Opens the log at `path` for the runs of `label`. A job that spans several processes says
    /// where its own lines start.
    pub(super) fn open(
        path: &Path,
        label: &str,
        has_fresh_limits: bool,
        own_from: Option<u64>,
    ) -> Result<Self, JobError> {
        let is_new = !path.exists();
        let named =
            |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
        claim_as_log(path).map_err(named)?;
        let in_flight = InFlight::claim(path, label)?;
        let mut resume = Self {
            log: AttemptLog::append_to(path)?,
            file: BufReader::new(File::open(path)?),
            in_flight,
            hasher: RandomState::new(),
            lines: Vec::new(),
            last_answered: 0,
            own_from: own_from.unwrap_or(u64::MAX),
            has_fresh_limits,
            spent_before: Spent::default(),
        };
        let read = resume.length()?;
        resume.index(path, label, 0)?;
        resume.in_flight.recover(|Orphan { began_at, record }| {
            // Its process may have died just after logging it. A log that was removed is a new start.
            let last = Name::of(&record).and_then(|name| resume.offsets(name).last());
            let is_stale = is_new || began_at > read || last.is_some_and(|at| at >= began_at);
            if is_stale { Ok(()) } else { resume.log.write(&record) }
        })?;
        resume.index(path, label, read)?;
        resume.own_from = resume.own_from.min(resume.length()?);
        Ok(resume)
    }

    fn length(&self) -> io::Result<u64> {
        Ok(self.file.get_ref().metadata()?.len())
    }

    fn index(&mut self, path: &Path, label: &str, start: u64) -> io::Result<()> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(start))?;
        for line in LogLines::new(BufReader::new(file)) {
            let line = line?;
            let record = match parse_line(&line.bytes) {
                Ok(record) if record.label == label => record,
                // Paying for every task again would be a poor answer to a log from a later release.
                Err(fault) if fault.is_newer => return Err(fault.at_line(line.number)),
                // A torn line loses only itself.
                _ => continue,
            };
            let offset = start + line.offset;
            if record.failure != Some(ErrorKind::Unverified) && offset < self.own_from {
                self.spent_before = self.spent_before + Spent::on(&record.attempts);
            }
            if is_final(&record) && record.attempts.iter().any(|attempt| !attempt.cached) {
                self.last_answered = offset;
            }
            if let Some(name) = Name::of(&record) {
                self.lines.push((self.hasher.hash_one(name), offset));
            }
        }
        self.lines.sort_unstable();
        Ok(())
    }

    /// Where the lines that may be those of `name` start, in order.
    fn offsets(&self, name: Name<'_>) -> impl Iterator<Item = u64> + use<'_> {
        let hash = self.hasher.hash_one(name);
        let from_hash = &self.lines[self.lines.partition_point(|line| line.0 < hash)..];
        from_hash.iter().take_while(move |line| line.0 == hash).map(|line| line.1)
    }

    /// The logged runs of `task`, in order, each with where its line starts.
    fn runs<T>(&mut self, task: &Task, extractor: &Extractor<T>) -> io::Result<Vec<(u64, Record)>> {
        let mut runs = Vec::new();
        let fingerprint = LazyCell::new(|| extractor.fingerprint(task));
        let names = [Name::Text(&task.text), Name::Id(task.id().unwrap_or_default())];
        for offset in names.iter().flat_map(|&name| self.offsets(name)).collect::<Vec<_>>() {
            let mut bytes = Vec::new();
            self.file.seek(SeekFrom::Start(offset))?;
            self.file.read_until(b'\n', &mut bytes)?;
            let Ok(record) = parse_line(&bytes) else { continue };
            if !Name::of(&record).is_some_and(|name| names.contains(&name)) {
                continue;
            }
            let is_same_task = match record.fingerprint {
                Some(logged) if logged == *fingerprint => true,
                Some(logged) => {
                    predates_keys(&bytes) && logged == extractor.fingerprint_less_keys(task)
                }
                None => is_same_text_alone(&record, task, extractor.prompts.system.as_deref()),
            };
            if is_same_task {
                runs.push((offset, record));
            }
        }
        Ok(runs)
    }

    /// What `task` has come to so far.
    pub(super) fn past<T, E>(
        &mut self,
        task: &Task,
        extractor: &Extractor<T>,
    ) -> io::Result<Past<T, E>> {
        let runs = self.runs(task, extractor)?;
        let mut earlier = Earlier::default();
        let Some((offset, last)) = runs.last() else { return Ok(Past::Unfinished(earlier)) };
        let was_interrupted = last.failure == Some(ErrorKind::Cancelled);
        let is_own = *offset >= self.own_from && !was_interrupted;
        earlier.starts_afresh =
            self.has_fresh_limits && last.failure.is_some() && !was_interrupted && !is_own;
        if (is_own || is_final(last) && !earlier.starts_afresh)
            && let Some(outcome) = restored(last.clone(), task, extractor)
        {
            return Ok(Past::Finished(outcome));
        }
        for (at, run) in &runs {
            earlier.add(&run.attempts);
            if is_final(run) || at == offset && earlier.starts_afresh {
                earlier.forgive(run);
            }
            let has_failed = !is_final(run) && run.failure != Some(ErrorKind::Cancelled);
            earlier.failed_alone |= has_failed && *at < self.last_answered;
        }
        Ok(Past::Unfinished(earlier))
    }

    /// Where a run of `task` that begins now is to write down its replies.
    pub(super) fn begin<T>(&mut self, task: &Task, extractor: &Extractor<T>) -> io::Result<Notes> {
        let record = Record {
            label: extractor.label_text().to_owned(),
            task: task.text.clone(),
            id: task.id.clone(),
            fingerprint: Some(extractor.fingerprint(task)),
            failure: Some(ErrorKind::Cancelled),
            timestamp: Some(extractor.time().timestamp()),
            ..Record::EMPTY
        };
        Ok(self.in_flight.begin(self.length()?, record))
    }
}

/// A log of version 1 or 2 has no fingerprint. It shows the task's text and the system prompt, with
/// the schema after it, but not what an attachment held.
fn is_same_text_alone(record: &Record, task: &Task, system: Option<&str>) -> bool {
    /// How the schema began there, under a heading or bare.
    const SCHEMA_OPENINGS: [&str; 6] =
        ["Answer format:", "Answer with JSON", "{", "[", "<", "type "];
    let rest = record.system.as_deref().zip(system);
    let rest = rest.and_then(|(sent, system)| sent.strip_prefix(system)?.strip_prefix("\n\n"));
    let has_same_system = record.system.as_deref() == system
        || rest.is_some_and(|rest| SCHEMA_OPENINGS.iter().any(|start| rest.starts_with(start)));
    let was_text_alone = record.history.is_empty() && record.attachments.is_empty();
    record.task == task.text && has_same_system && was_text_alone && task.is_text_alone()
}

/// Whether running the task again would only cost the same again.
fn is_final(record: &Record) -> bool {
    use ErrorKind::*;
    matches!(
        record.failure,
        None | Some(
            Exhausted | Absent | Refused | ContentFilter | TokenBudget | CostBudget | Unverified
        )
    )
}

fn restored<T, E>(record: Record, task: &Task, extractor: &Extractor<T>) -> Option<Outcome<T, E>> {
    let salvages =
        extractor.prompts.salvages_last || extractor.decoder.options.mode == Mode::Salvage;
    let (value, status) = match (record.failure, &record.answer) {
        (None, Some(_)) if record.status == Some(Status::Salvaged) && !salvages => return None,
        (None, Some(answer)) => (extractor.restore(task, answer)?, record.status?),
        (None, None) => return None,
        (Some(cause), _) => match extractor.fall_back(cause, &task.text, &record.attempts) {
            Some(value) => (value, Status::Fallback),
            None => return Some(Err(ExtractError::restored(cause, record))),
        },
    };
    Some(Ok(Extraction::restored(value, status, record)))
}

/// Creates the file if need be, and refuses one that plainly holds something else, as `tickets.csv` does.
fn claim_as_log(path: &Path) -> io::Result<()> {
    let file = File::options().read(true).append(true).create(true).open(path)?;
    let mut is_foreign = false;
    for line in LogLines::new(BufReader::new(file)) {
        if line?.may_be_a_run() {
            return Ok(());
        }
        is_foreign = true;
    }
    if is_foreign {
        return Err(io::Error::new(io::ErrorKind::InvalidData, "it is not an attempt log"));
    }
    Ok(())
}
