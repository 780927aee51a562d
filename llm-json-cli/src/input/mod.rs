//! The documents to read: files, folders, standard input, or the cells of a column.

mod quotes;
mod rows;
pub mod text;

use crate::spool::Spool;
use crate::terminal::say;
use crate::{output, work};
use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs::Encoding;
use llm_json_core::source::Source;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

const STANDARD_INPUT: &str = "-";

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Input")]
pub struct Options {
    /// Files, or folders of them [default: standard input]
    ///
    /// Each file is one document, and its name as typed is its id. PNG, JPEG, GIF, WebP and PDF files
    /// are sent as attachments. A folder is read with its subfolders, in order of name, without its
    /// hidden files.
    #[arg(value_name = "INPUT")]
    paths: Vec<PathBuf>,
    /// Take each cell of this column as a document. The inputs are then CSV or JSON Lines
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The column with each row's id, which keeps a decision with a row that moves [default: FILE:ROW]
    #[arg(long, value_name = "NAME", requires = "column")]
    id_column: Option<String>,
    /// The encoding of the inputs that are not UTF-8 and have no byte order mark, such as windows-1252
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
}

fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).context("no encoding has this name")
}

#[derive(Serialize, Deserialize)]
pub struct Document {
    pub id: String,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
pub enum Content {
    Text(String),
    /// The file that the id names, of this media type.
    Attachment(String),
    /// Why there is nothing to show a model.
    Fault(String),
}

impl Content {
    fn of(text: String) -> Self {
        if text.trim().is_empty() {
            return Self::Fault("it is empty".to_owned());
        }
        Self::Text(text)
    }
}

/// All the documents, in order. They are gathered before any call, so that a fault in the input
/// costs nothing.
pub struct Documents {
    pub spool: Spool<Document>,
    /// The hash of each id.
    ids: HashSet<u64>,
    hasher: RandomState,
}

impl Documents {
    pub fn count(&self) -> usize {
        self.ids.len()
    }

    pub fn has(&self, id: &str) -> bool {
        self.ids.contains(&self.hasher.hash_one(id))
    }

    fn add(&mut self, id: String, content: Content) -> Result<()> {
        let is_new = self.ids.insert(self.hasher.hash_one(&id));
        ensure!(is_new, "an earlier document has the id {id:?} too");
        self.spool.push(&Document { id, content })?;
        Ok(())
    }
}

impl Options {
    /// Gathers the documents, less the `schema` and the `out` file where a folder holds those.
    pub fn gather(&self, schema: Option<&Path>, out: Option<&Path>) -> Result<Documents> {
        let mut documents =
            Documents { spool: Spool::new()?, ids: HashSet::new(), hasher: RandomState::new() };
        let schema = schema.and_then(|path| path.canonicalize().ok());
        let out = out.and_then(|path| path.canonicalize().ok());
        // The shell has created it already, after `> scans/results.jsonl`.
        let redirected = fs::canonicalize("/dev/stdout").ok();
        if self.paths.is_empty() && io::stdin().is_terminal() {
            bail!("there is no input; name files or folders, or pipe a document in");
        }
        let standard_input = [PathBuf::from(STANDARD_INPUT)];
        for path in if self.paths.is_empty() { &standard_input } else { &self.paths[..] } {
            if path.is_dir() {
                self.add_folder(path, &[&schema, &out, &redirected], &mut documents)?;
            } else if out.is_some() && path.canonicalize().ok() == out {
                bail!("{} is an input, and --out would overwrite it", path.display());
            } else {
                self.add_file(path, &mut documents)?;
            }
        }
        ensure!(documents.count() > 0, "the input has no documents");
        Ok(documents)
    }

    fn add_folder(
        &self,
        folder: &Path,
        left_out: &[&Option<PathBuf>],
        documents: &mut Documents,
    ) -> Result<()> {
        let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(may_hold_documents) {
            // Its message has its cause in it already.
            let entry = entry.map_err(|error| anyhow!("{error}"))?;
            let path = entry.path();
            if !entry.file_type().is_file() || left_out.contains(&&Some(path.canonicalize()?)) {
                continue;
            }
            // Read as a document, it would give one of its totals a second time.
            if self.column.is_none() && output::holds_results(path) {
                say(format_args!("{} holds results, and is left out.", path.display()));
                continue;
            }
            self.add_file(path, documents)?;
        }
        Ok(())
    }

    fn add_file(&self, path: &Path, documents: &mut Documents) -> Result<()> {
        let mut add = || {
            let name = path.to_str().context("its name is not valid Unicode; rename it")?;
            let bytes: Box<dyn Read> = match name {
                STANDARD_INPUT => Box::new(io::stdin()),
                _ => Box::new(File::open(path)?),
            };
            let text = || text::of_input(bytes, self.encoding);
            if let Some(column) = &self.column {
                let columns = rows::Columns { text: column, id: self.id_column.as_deref() };
                return rows::read(text()?, &columns, |row| {
                    let id = row.id.unwrap_or_else(|| format!("{name}:{}", row.number));
                    documents.add(id, Content::of(row.text))
                });
            }
            let content = match media_type(path) {
                Some(_) if fs::metadata(path)?.len() == 0 => Content::of(String::new()),
                Some(media_type) => Content::Attachment(media_type.to_owned()),
                None => whole(text()?)?,
            };
            documents.add(name.to_owned(), content)
        };
        add().with_context(|| path.display().to_string())
    }
}

fn may_hold_documents(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    // Windows hides the last three by an attribute, which a copy to another system loses.
    let is_hidden = name.starts_with('.')
        || name.starts_with("~$")
        || name == "thumbs.db"
        || name == "desktop.ini";
    let is_work = entry.file_type().is_dir() && work::is_work_folder(entry.path());
    !is_work && (entry.depth() == 0 || !is_hidden)
}

fn media_type(path: &Path) -> Option<&'static str> {
    Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "gif" => "image/gif",
        "jpeg" | "jpg" => "image/jpeg",
        "pdf" => "application/pdf",
        "png" => "image/png",
        "webp" => "image/webp",
        _ => return None,
    })
}

fn whole(text: impl Read) -> Result<Content> {
    let mut bytes = Vec::new();
    text.take(Source::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > Source::MAX_BYTES {
        return Ok(Content::Fault(format!("it is larger than {} MiB", Source::MAX_BYTES >> 20)));
    }
    if bytes.contains(&0) {
        let fault = "it is not plain text, PDF, JPEG, PNG, GIF or WebP; save it as one of those, or \
            name its encoding with --encoding";
        return Ok(Content::Fault(fault.to_owned()));
    }
    Ok(text::plain(&bytes).map_or_else(|fault| Content::Fault(fault.to_string()), Content::of))
}
