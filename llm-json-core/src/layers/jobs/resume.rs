//! What a job's log shows of each task.

use super::in_flight::{InFlight, Notes, Orphan};
use super::job::{JobError, Outcome, Spent};
use super::logged::{is_final, is_of_stranger, is_same_text_alone, restored, was_killed};
use super::replay::Earlier;
use crate::base::table::HashMap;
use crate::layers::store::{LogLines, log::AttemptLog, parse_line, predates_keys, private};
use crate::model::conversation::Task;
use crate::run::pace::Spending;
use crate::run::{ErrorKind, Extractor, Record};
use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

pub(super) struct Resume {
    pub(super) log: AttemptLog,
    path: PathBuf,
    file: BufReader<File>,
    /// How long the log has been seen to be.
    longest: u64,
    in_flight: InFlight,
    hasher: RandomState,
    /// The hash of each run's id, and where its line starts, in order of both. Sixteen bytes a run
    /// are all that is held.
    lines: Vec<(u64, u64)>,
    /// Where the last run that shows the provider at work starts.
    last_answered: u64,
    /// Where this job's own lines start. What they say stands, unless a run was killed or unchecked.
    pub(super) own_from: u64,
    has_fresh_limits: bool,
    /// What the runs before this job's own have spent.
    pub(super) spent_before: Spent,
    spending: Spending,
    /// The models that have answered where none was named, as their servers call them.
    pub(super) unnamed_models: BTreeSet<String>,
    /// The notes of each task whose run was logged, and whose result may never have reached the caller.
    pub(super) untaken: HashMap<String, PathBuf>,
}

pub(super) enum Past<T, E> {
    /// Its value has passed the type's rules, and has yet to be [checked](super::guard::rechecked).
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
        claim_as_log(path).map_err(|error| private::at_path(path, &error))?;
        let in_flight = InFlight::claim(path, label)?;
        let mut resume = Self {
            log: AttemptLog::append_to(path)?,
            path: path.canonicalize()?,
            file: BufReader::new(File::open(path)?),
            longest: 0,
            in_flight,
            hasher: RandomState::new(),
            lines: Vec::new(),
            last_answered: 0,
            own_from: own_from.unwrap_or(u64::MAX),
            has_fresh_limits,
            spent_before: Spent::default(),
            spending: Spending::default(),
            unnamed_models: BTreeSet::new(),
            untaken: HashMap::default(),
        };
        let read = resume.length()?;
        resume.index(path, label, 0)?;
        let mut untaken = HashMap::default();
        resume.in_flight.recover(|Orphan { began_at, record, path }| {
            // A log that was removed is a new start.
            if is_new || began_at > read {
                return Ok(false);
            }
            let offsets = Name::of(&record).map_or(Vec::new(), |name| resume.offsets(name));
            let is_logged = offsets.last().is_some_and(|&last| last >= began_at);
            if is_logged {
                untaken.insert(record.id.unwrap_or_default(), path);
            } else if !record.attempts.is_empty() {
                resume.log.write(&record)?;
            }
            Ok(is_logged)
        })?;
        resume.untaken = untaken;
        resume.index(path, label, read)?;
        resume.own_from = resume.own_from.min(resume.length()?);
        Ok(resume)
    }

    fn length(&self) -> io::Result<u64> {
        Ok(self.file.get_ref().metadata()?.len())
    }

    /// What counts against the job's budget.
    pub(super) fn spending(&self) -> Spending {
        if self.has_fresh_limits { self.spending.forgiven() } else { self.spending }
    }

    /// Fails if a run or a reply could not be written, or the log is gone.
    pub(super) fn check_files(&mut self) -> io::Result<()> {
        if let Some(error) = self.log.take_error().or_else(|| self.in_flight.fault()) {
            return Err(error);
        }
        self.longest = self.longest.max(self.length()?);
        if !self.path.metadata().is_ok_and(|file| file.len() >= self.longest) {
            let fault = format!("{}: it was removed or cut short", self.path.display());
            return Err(io::Error::new(io::ErrorKind::NotFound, fault));
        }
        Ok(())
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
                for attempt in &record.attempts {
                    self.spending.add(attempt);
                }
            }
            if !is_of_stranger(&record) {
                for attempt in &record.attempts {
                    if let Some(model) = attempt.unnamed_model() {
                        self.unnamed_models.insert(model.to_owned());
                    }
                }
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
    fn offsets(&self, name: Name<'_>) -> Vec<u64> {
        let hash = self.hasher.hash_one(name);
        let first = self.lines.partition_point(|line| line.0 < hash);
        let mut offsets = Vec::new();
        for &(other, offset) in &self.lines[first..] {
            if other != hash {
                break;
            }
            offsets.push(offset);
        }
        offsets
    }

    /// The logged runs of `task`, in order, each with where its line starts.
    fn runs<T>(&mut self, task: &Task, extractor: &Extractor<T>) -> io::Result<Vec<(u64, Record)>> {
        let mut runs = Vec::new();
        let fingerprint = LazyCell::new(|| extractor.fingerprint(task));
        let names = [Name::Text(&task.text), Name::Id(task.id().unwrap_or_default())];
        let mut offsets = self.offsets(names[0]);
        offsets.append(&mut self.offsets(names[1]));
        for offset in offsets {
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
                None => is_same_text_alone(&record, task, extractor),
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
        if let Some((offset, last)) = runs.last()
            && (self.is_own(*offset, last) || is_final(last) && !self.starts_afresh(*offset, last))
            && let Some(outcome) = restored(last.clone(), task, extractor)
        {
            return Ok(Past::Finished(outcome));
        }
        Ok(Past::Unfinished(self.brought_from(&runs)))
    }

    /// What `task` brings to a new run, once a check has refused its value.
    pub(super) fn earlier<T>(
        &mut self,
        task: &Task,
        extractor: &Extractor<T>,
    ) -> io::Result<Earlier> {
        let runs = self.runs(task, extractor)?;
        Ok(self.brought_from(&runs))
    }

    fn is_own(&self, offset: u64, run: &Record) -> bool {
        offset >= self.own_from && !was_killed(run) && run.failure != Some(ErrorKind::Check)
    }

    /// Whether a task whose last run this is gets a new cap.
    fn starts_afresh(&self, offset: u64, run: &Record) -> bool {
        let fell_short = run.failure.or(run.interruption).is_some();
        self.has_fresh_limits && fell_short && !was_killed(run) && offset < self.own_from
    }

    fn brought_from(&self, runs: &[(u64, Record)]) -> Earlier {
        let mut earlier = Earlier::default();
        let Some((offset, last)) = runs.last() else { return earlier };
        earlier.starts_afresh = self.starts_afresh(*offset, last);
        for (at, run) in runs.iter().filter(|(_, run)| !is_of_stranger(run)) {
            earlier.add(&run.attempts);
            if is_final(run) || at == offset && earlier.starts_afresh {
                earlier.forgive(run);
            }
            let was_stopped = was_killed(run) || run.interruption == Some(ErrorKind::CostBudget);
            earlier.has_failed = !is_final(run) && !was_stopped;
            earlier.failed_alone |= earlier.has_failed && *at < self.last_answered;
        }
        earlier
    }

    /// Where a run of `task` that begins now is to write down its replies.
    pub(super) fn begin<T>(&mut self, task: &Task, extractor: &Extractor<T>) -> io::Result<Notes> {
        self.check_files()?;
        let record = Record {
            label: extractor.label_text().to_owned(),
            task: task.text.clone(),
            id: task.id.clone(),
            fingerprint: Some(extractor.fingerprint(task)),
            failure: Some(ErrorKind::Cancelled),
            timestamp: Some(extractor.time().timestamp()),
            ..Record::EMPTY
        };
        self.in_flight.begin(self.length()?, record)
    }
}

/// Creates the file if need be, and refuses one that plainly holds something else, as `tickets.csv` does.
fn claim_as_log(path: &Path) -> io::Result<()> {
    let file = private::options().read(true).append(true).create(true).open(path)?;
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
