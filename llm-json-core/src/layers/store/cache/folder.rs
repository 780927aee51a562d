//! A cache on disk.

use super::Store;
use crate::base::order::Order;
use crate::layers::store::private;
use crate::model::fingerprint::Fingerprint;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The store of [`Extractor::cache_in`](crate::Extractor::cache_in): a file for each reply. Any
/// number of processes can use and prune one folder at once.
///
/// ```
/// use llm_json_core::cache::Folder;
/// use std::time::Duration;
///
/// let cache = Folder::new(std::env::temp_dir().join("no-replies-yet"));
/// cache.prune_older_than(Duration::from_secs(30 * 24 * 3600))?;
/// assert_eq!(cache.prune_to_size(500_000_000)?, 0);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

struct Stored {
    written: SystemTime,
    bytes: u64,
    path: PathBuf,
}

impl Folder {
    /// The cache at `path`, which is created when the first reply is kept.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self(path.as_ref().to_owned())
    }

    /// Removes the entries that were written more than `age` ago, and gives their number.
    ///
    /// # Errors
    ///
    /// If the folder cannot be read, or an entry cannot be removed.
    pub fn prune_older_than(&self, age: Duration) -> io::Result<usize> {
        self.prune(&mut |entry| entry.written.elapsed().is_ok_and(|elapsed| elapsed > age))
    }

    /// As [`prune_older_than`](Self::prune_older_than), for the oldest entries until the rest hold
    /// at most `bytes`.
    pub fn prune_to_size(&self, bytes: u64) -> io::Result<usize> {
        let mut total = 0;
        self.prune(&mut |entry| {
            total += entry.bytes;
            total > bytes
        })
    }

    /// Shows each entry to `is_unwanted`, the newest first.
    fn prune(&self, is_unwanted: &mut dyn FnMut(&Stored) -> bool) -> io::Result<usize> {
        let mut entries = Vec::new();
        for subfolder in named_in_hex(&self.0, 2)? {
            if !subfolder.is_dir() {
                continue;
            }
            for path in named_in_hex(&subfolder, 64)? {
                let Some(file) = unless_gone(fs::metadata(&path))? else { continue };
                entries.push(Stored { written: file.modified()?, bytes: file.len(), path });
            }
        }
        entries.order_by_key(|entry| std::cmp::Reverse(entry.written));
        let mut removed = 0;
        for entry in &entries {
            if is_unwanted(entry) {
                unless_gone(fs::remove_file(&entry.path))?;
                removed += 1;
            }
        }
        Ok(removed)
    }

    fn path_of(&self, key: Fingerprint) -> PathBuf {
        let name = format!("{key}.json");
        self.0.join(&name[..2]).join(name)
    }
}

impl Store for Folder {
    fn get(&self, key: Fingerprint) -> io::Result<Option<Vec<u8>>> {
        unless_gone(fs::read(self.path_of(key)))
    }

    fn put(&self, key: Fingerprint, entry: &[u8]) -> io::Result<()> {
        let path = self.path_of(key);
        private::create_dir_all(path.parent().unwrap_or(&self.0))?;
        private::replace(&path, entry)
    }
}

/// What `folder` holds under our own names, so that pruning never touches a file of the user's.
fn named_in_hex(folder: &Path, digits: usize) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    let Some(entries) = unless_gone(fs::read_dir(folder))? else { return Ok(paths) };
    for entry in entries {
        let entry = entry?;
        let name = entry.file_name();
        let Some(name) = name.to_str() else { continue };
        let stem = name.split('.').next().unwrap_or_default();
        if stem.len() == digits && stem.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            paths.push(entry.path());
        }
    }
    Ok(paths)
}

fn unless_gone<R>(result: io::Result<R>) -> io::Result<Option<R>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}
