//! A lock between processes, which the system gives up when its holder dies.

use super::job::JobError;
use std::fs::{self, File};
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
            fs::create_dir_all(folder)?;
            let file = match File::options().append(true).read(true).create(true).open(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                file => file?,
            };
            if !system::try_lock(&file)? {
                break;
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
            let _ = self.path.parent().map(fs::remove_dir);
        }
    }
}

/// Closing is not enough: a child process that is being started has a copy of the file.
impl Drop for Lock {
    fn drop(&mut self) {
        system::unlock(&self.file);
    }
}

#[cfg(any(unix, windows))]
mod system {
    use super::{File, io};
    use fs4::{FileExt, TryLockError};

    pub(super) fn try_lock(file: &File) -> io::Result<bool> {
        match FileExt::try_lock(file) {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            // Some network file systems have no locks, and a job must still run on them.
            Err(TryLockError::Error(error)) if error.kind() == io::ErrorKind::Unsupported => {
                tracing::warn!(target: "llm_json_core", %error, "the job runs with no lock");
                Ok(true)
            }
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub(super) fn unlock(file: &File) {
        let _ = FileExt::unlock(file);
    }
}

#[cfg(not(any(unix, windows)))]
mod system {
    use super::{File, io};

    pub(super) fn try_lock(_: &File) -> io::Result<bool> {
        Ok(true)
    }

    pub(super) fn unlock(_: &File) {}
}
