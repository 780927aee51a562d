//! Creates files and folders that only their owner can read, since they hold whole documents.
//!
//! What exists already keeps its permissions, so an owner can share it on purpose.

use std::fs::{self, DirBuilder, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

/// As [`std::fs::create_dir_all`], with mode 0700 on Unix.
pub(crate) fn create_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

/// As [`OpenOptions::new`], with mode 0600 on Unix.
pub(crate) fn options() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.mode(0o600);
    options
}

/// As [`std::fs::write`], with mode 0600 on Unix.
pub(crate) fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> io::Result<()> {
    options().write(true).create(true).truncate(true).open(path)?.write_all(content.as_ref())
}

/// As [`write()`], but a reader or a crash finds all of the old content or all of the new.
pub(crate) fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let draft = path.with_extension(format!("{:x}.tmp", RandomState::new().hash_one(path)));
    let write_and_move = || {
        let mut file = options().write(true).create_new(true).open(&draft)?;
        file.write_all(content)?;
        if let Ok(old) = path.symlink_metadata()
            && old.is_file()
        {
            file.set_permissions(old.permissions())?;
            file.sync_all()?;
        }
        fs::rename(&draft, path)
    };
    write_and_move().inspect_err(|_| _ = fs::remove_file(&draft))
}

/// `error`, with the path of the file that it is about.
#[cfg(feature = "jobs")]
pub(crate) fn at_path(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
