//! The replies of the runs that have not reached the log yet, so that a killed process loses none.
//!
//! They lie in a folder beside the log. Each run has a file there, which is itself an attempt log
//! with one line for each call. It is removed once the run is logged and the caller has its result.

use super::job::JobError;
use super::lock::Lock;
use crate::layers::store::{log::AttemptLog, private};
use crate::model::conversation::Request;
use crate::model::hasher::Hasher;
use crate::run::{Attempt, Recalled, Record, ReplyStore};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub(super) struct InFlight {
    folder: PathBuf,
    begun: u64,
    lock: Lock,
    /// Why a reply could not be written down.
    fault: Arc<OnceLock<io::Error>>,
}

/// A run whose process died.
pub(super) struct Orphan {
    /// The length of the log when it began.
    pub(super) began_at: u64,
    pub(super) record: Record,
    pub(super) path: PathBuf,
}

impl InFlight {
    /// Claims the runs of `label` in the log at `log`, which exists.
    pub(super) fn claim(log: &Path, label: &str) -> Result<Self, JobError> {
        // The folder is found by the log's name, so a job under another name would miss its lock.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::nlink(&log.metadata()?) > 1 {
            return Err(JobError::Setup(format!(
                "the log {} has a hard link, through which another job could be using it; \
                 replace the link with a copy or a symbolic link",
                log.display()
            )));
        }
        let mut hasher = Hasher::default();
        hasher.add("label", label);
        let mut folder = log.canonicalize()?.into_os_string();
        folder.push(format!(".running-{:.8}", hasher.finish().to_string()));
        let folder = PathBuf::from(folder);
        Ok(Self { lock: Lock::of(&folder, log)?, folder, begun: 0, fault: Arc::default() })
    }

    /// Gives each run that an earlier process left here to `keeps`, and removes it unless that says so.
    pub(super) fn recover(
        &self,
        mut keeps: impl FnMut(Orphan) -> io::Result<bool>,
    ) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let Some(began_at) = began_at(&path) else { continue };
            let is_kept = match joined(&path)? {
                Some(record) => keeps(Orphan { began_at, record, path: path.clone() })?,
                None => false,
            };
            if !is_kept {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    /// A file for a run that begins now. `record` is what to log of it, should its process die.
    /// It is written at once, so that a full disk shows before any call.
    pub(super) fn begin(&mut self, log_length: u64, record: Record) -> io::Result<Notes> {
        self.begun += 1;
        let path = self.folder.join(format!("{log_length}-{}.jsonl", self.begun));
        AttemptLog::append_to(&path)?.write(&record)?;
        Ok(Notes { path, record, fault: Arc::clone(&self.fault) })
    }

    pub(super) fn fault(&self) -> Option<io::Error> {
        Some(private::at_path(&self.folder, self.fault.get()?))
    }
}

/// The length of the log when the run in the file at `path` began, if that is the file of a run.
fn began_at(path: &Path) -> Option<u64> {
    let (length, _) = path.file_name()?.to_str()?.split_once('-')?;
    length.parse().ok()
}

/// The first readable line of a run's file, with the attempts of all of them.
fn joined(path: &Path) -> io::Result<Option<Record>> {
    let mut joined: Option<Record> = None;
    for line in AttemptLog::read(path)? {
        let Ok(mut line) = line else { continue };
        match &mut joined {
            Some(record) => record.attempts.append(&mut line.attempts),
            None => joined = Some(line),
        }
    }
    Ok(joined)
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.lock.remove();
    }
}

/// Writes down each reply of one run as it comes.
pub(super) struct Notes {
    pub(super) path: PathBuf,
    record: Record,
    fault: Arc<OnceLock<io::Error>>,
}

impl ReplyStore for Notes {
    fn recall(&self, _: &Request) -> Option<Recalled> {
        None
    }

    fn keep(&self, _: &Request, attempt: &Attempt) {
        let line = Record { attempts: vec![attempt.clone()], ..self.record.clone() };
        if let Err(error) = AttemptLog::append_to(&self.path).and_then(|log| log.write(&line)) {
            let _ = self.fault.set(error);
        }
    }

    fn is_broken(&self) -> bool {
        self.fault.get().is_some()
    }
}
