//! A lock between processes, which the system gives up when its holder dies.

use super::job::JobError;
use crate::layers::store::private;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(super) struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Takes the lock of `folder`, creating that if need be. `guarded` is what an error names.
    pub(super) fn of(folder: &Path, guarded: &Path) -> Result<Self, JobError> {
        let path = folder.join("lock");
        for _ in 0..3 {
            private::create_dir_all(folder)?;
            let file = match private::options().append(true).read(true).create(true).open(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                file => file?,
            };
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => break,
                // Some targets and network file systems have no locks, and a job must still run there.
                Err(TryLockError::Error(error)) if error.kind() == io::ErrorKind::Unsupported => {
                    tracing::warn!(target: "llm_json_core", %error, "the job runs with no lock");
                }
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
            if file.metadata()?.len() == 0 {
                return Ok(Self { file, path });
            }
        }
        Err(JobError::InUse(guarded.to_owned()))
    }

    /// Removes its file, and its folder if that is then empty. A process that has just opened the
    /// file finds it marked, and makes a new one.
    pub(super) fn remove(&mut self) {
        if fs::remove_file(&self.path).is_ok() {
            let _ = self.file.write_all(b"removed");
            if let Some(folder) = self.path.parent() {
                let _ = fs::remove_dir(folder);
            }
        }
    }
}

/// Closing is not enough: a child process that is being started has a copy of the file.
impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
