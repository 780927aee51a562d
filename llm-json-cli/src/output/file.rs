//! Files that are replaced whole or not at all.

use anyhow::{Context, Result, bail, ensure};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// A file's next content, which lies beside it under a hidden name until it is finished.
pub struct Replacement {
    pub(super) path: PathBuf,
    writer: BufWriter<File>,
    /// `None` for a device or a pipe, which is written directly.
    draft: Option<TempPath>,
}

impl Replacement {
    pub fn of(path: &Path) -> Result<Self> {
        Self::open(path).with_context(|| format!("{} cannot be written", path.display()))
    }

    fn open(path: &Path) -> Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|file| !file.is_file()) {
            let writer = BufWriter::new(File::create(path)?);
            return Ok(Self { path: path.to_owned(), writer, draft: None });
        }
        // A link stays a link.
        let path = resolved(path)?;
        let folder = path.parent().filter(|folder| folder.is_dir());
        let folder = folder.context("its folder does not exist")?;
        let (file, draft) =
            tempfile::Builder::new().prefix(".llm-json-").tempfile_in(folder)?.into_parts();
        if let Some(existing) = existing {
            ensure!(!existing.permissions().readonly(), "it is read-only");
            file.set_permissions(existing.permissions())?;
        }
        Ok(Self { path, writer: BufWriter::new(file), draft: Some(draft) })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).with_context(|| self.path.display().to_string())
    }

    pub fn finish(self) -> Result<()> {
        let Self { path, mut writer, draft } = self;
        writer.flush().with_context(|| path.display().to_string())?;
        drop(writer);
        let Some(Err(refusal)) = draft.map(|draft| draft.persist(&path)) else { return Ok(()) };
        // On Windows, this is what a file that is open in a spreadsheet does.
        bail!(
            "{} cannot be replaced ({}), so its new content is in {}",
            path.display(),
            refusal.error,
            refusal.path.keep()?.display()
        )
    }
}

/// The absolute path of a file that need not exist yet, past any link.
fn resolved(path: &Path) -> std::io::Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    let mut file = Replacement::of(path)?;
    file.write(text.as_bytes())?;
    file.finish()
}

/// Refuses an `out` that is one of the files that the command `needs`.
pub fn check_apart(out: Option<&Path>, needs: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let Some(out) = out else { return Ok(()) };
    for needed in needs {
        let is_apart = resolved(out)? != resolved(&needed)?;
        ensure!(is_apart, "the output would overwrite {}; name another file", needed.display());
    }
    Ok(())
}
