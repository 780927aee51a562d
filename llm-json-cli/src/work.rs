//! The work folder: the library's log and cache, and what the last `extract` came to.

use crate::input::text;
use crate::output::Line;
use crate::output::file::{self, Replacement};
use crate::schema::Loaded;
use anyhow::{Context, Result, ensure};
use llm_json_core::Extractor;
use llm_json_core::cache;
use llm_json_core::report::AttemptLog;
use llm_json_core::run::{Fingerprint, Record};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const LOG: &str = "log.jsonl";
/// A [`Header`], and then an [`Entry`] for each document. Empty until an `extract` has ended.
const RESULTS: &str = "llm-json-results.jsonl";

#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    /// The label of its runs in the log.
    label: String,
    /// As JSON text.
    schema: String,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub result: Line,
    /// The fingerprint of its task, if it was run.
    pub task: Option<Fingerprint>,
}

pub fn is_work_folder(path: &Path) -> bool {
    path.join(RESULTS).is_file()
}

/// The replies that were paid for, by request. The log knows a run by its id and all its settings, so
/// these spare the calls for a document that has moved, and the first model's when an opinion is added.
pub fn replies_in(folder: &Path) -> cache::Folder {
    cache::Folder::new(folder.join("replies"))
}

pub struct Work {
    pub folder: PathBuf,
}

impl Work {
    /// Opens a work folder, or makes one of a folder that is new or empty.
    pub fn create(folder: &Path) -> Result<Self> {
        let work = Self { folder: folder.to_owned() };
        let create = || {
            if is_work_folder(folder) {
                // A later release's results are not to be overwritten.
                return work.header().map(drop);
            }
            let mut builder = fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(folder)?;
            let is_empty = fs::read_dir(folder)?.next().is_none();
            ensure!(is_empty, "it holds other files; give --work a folder of its own");
            file::write(&folder.join(RESULTS), "")
        };
        create().with_context(|| folder.display().to_string())?;
        Ok(work)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let name = folder.display();
        ensure!(is_work_folder(folder), "{name} is not a folder that `extract --work` has made");
        Ok(Self { folder: folder.to_owned() })
    }

    pub fn log(&self) -> PathBuf {
        self.folder.join(LOG)
    }

    /// The files that no output may replace.
    pub fn files(&self) -> [PathBuf; 2] {
        [self.log(), self.folder.join(RESULTS)]
    }

    /// Begins the results that are to replace the last ones.
    pub fn begin(&self, label: &str, schema: &Loaded) -> Result<NewResults> {
        let mut results = NewResults(Replacement::of(&self.folder.join(RESULTS))?);
        results.write(&Header {
            version: VERSION,
            label: label.to_owned(),
            schema: schema.json.clone(),
        })?;
        Ok(results)
    }

    fn lines(&self) -> Result<impl Iterator<Item = Result<(usize, String)>> + use<>> {
        Ok(text::lines(BufReader::new(File::open(self.folder.join(RESULTS))?)))
    }

    fn header(&self) -> Result<Option<Header>> {
        let Some((_, line)) = self.lines()?.next().transpose()? else { return Ok(None) };
        let damaged = || format!("{RESULTS} is damaged; empty that file, and run `extract` again");
        let Versioned { version } = serde_json::from_str(&line).with_context(damaged)?;
        ensure!(
            version <= VERSION,
            "it has format version {version}, and this release reads up to {VERSION}; update llm-json"
        );
        serde_json::from_str(&line).with_context(damaged)
    }

    /// The ids that the last `extract` had.
    pub fn last_ids(&self) -> Result<impl Iterator<Item = String>> {
        let lines = self.lines()?.skip(1).map_while(Result::ok);
        let entries = lines.filter_map(|(_, line)| serde_json::from_str::<Entry>(&line).ok());
        Ok(entries.map(|entry| entry.result.id().to_owned()))
    }

    pub fn last_results(&self) -> Result<LastResults<'_>> {
        let open = || -> Result<_> {
            let header = self.header()?.context("it has no results yet; run `extract` again")?;
            let schema = Loaded::from_json(&header.schema)?.schema;
            let extractor = Extractor::from_schema(schema).label(&header.label);
            let log = Log::index(&self.log(), &header.label).context(LOG)?;
            Ok(LastResults { work: self, extractor, log })
        };
        open().with_context(|| self.folder.display().to_string())
    }
}

pub struct NewResults(Replacement);

impl NewResults {
    pub fn add(&mut self, entry: &Entry) -> Result<()> {
        self.write(entry)
    }

    fn write(&mut self, line: &impl Serialize) -> Result<()> {
        self.0.write((serde_json::to_string(line)? + "\n").as_bytes())
    }

    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}

/// The log may also have runs of documents that have changed or gone since. These are only the runs
/// that the last `extract` gave.
pub struct LastResults<'a> {
    work: &'a Work,
    /// It has their schema and their label.
    pub extractor: Extractor<Value>,
    log: Log,
}

impl LastResults<'_> {
    /// Each document's result, in order, with its run if it had one.
    pub fn iter(&self) -> Result<impl Iterator<Item = Result<(Line, Option<Record>)>>> {
        let read = |line: Result<(usize, String)>| {
            let (number, line) = line?;
            let Entry { result, task } =
                serde_json::from_str(&line).with_context(|| format!("{RESULTS}, line {number}"))?;
            let record = self.log.find(result.id(), task, result.has_value())?;
            ensure!(
                record.is_some() || !result.has_value(),
                "{LOG} has lost the run of {:?}; run `extract` again",
                result.id()
            );
            Ok((result, record))
        };
        let named = || self.work.folder.display().to_string();
        Ok(self.work.lines()?.skip(1).map(move |line| read(line).with_context(named)))
    }
}

pub struct Log {
    file: File,
    hasher: RandomState,
    /// Where the last run starts, by the hash of its id, its fingerprint and whether it has a value.
    starts: HashMap<u64, u64>,
}

impl Log {
    pub fn index(path: &Path, label: &str) -> Result<Self> {
        let file = File::open(path)?;
        let hasher = RandomState::new();
        let mut starts = HashMap::new();
        let mut start = 0;
        for line in BufReader::new(&file).split(b'\n') {
            let line = line?;
            if let Some(record) = parse(&line).filter(|record| record.label == label) {
                let id = record.id.as_deref().unwrap_or_default();
                starts.insert(
                    hasher.hash_one((id, record.fingerprint, record.answer.is_some())),
                    start,
                );
            }
            start += line.len() as u64 + 1;
        }
        Ok(Self { file, hasher, starts })
    }

    pub fn has_value(&self, id: &str, task: Fingerprint) -> bool {
        self.starts.contains_key(&self.hasher.hash_one((id, Some(task), true)))
    }

    fn find(&self, id: &str, task: Option<Fingerprint>, has_value: bool) -> Result<Option<Record>> {
        let key = self.hasher.hash_one((id, task, has_value));
        let Some(&start) = self.starts.get(&key) else { return Ok(None) };
        let mut reader = BufReader::new(&self.file);
        reader.seek(SeekFrom::Start(start))?;
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line)?;
        Ok(parse(&line))
    }
}

/// `None` for a line that a crash has torn.
fn parse(line: &[u8]) -> Option<Record> {
    AttemptLog::parse(str::from_utf8(line).ok()?).next()?.ok()
}
