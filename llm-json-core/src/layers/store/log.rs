//! Runs as JSON Lines.

use super::lines::{self, Records};
use super::private;
use crate::run::{Extractor, Fingerprint, Observer, Record};
use serde::Serialize;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    #[serde(flatten)]
    record: &'a Record,
    #[serde(skip_serializing_if = "Option::is_none")]
    checksum: Option<Fingerprint>,
}

/// Writes each run as a line of JSON, with every prompt and reply. Clones share their writer.
///
/// A [scripted model](crate::testing::ScriptedModel::replaying) plays a line back, which turns a
/// failure in production into a unit test.
///
/// ```
/// use llm_json_core::Extractor;
/// use llm_json_core::report::AttemptLog;
///
/// let path = std::env::temp_dir().join(format!("attempts-{}.jsonl", std::process::id()));
/// let log = AttemptLog::append_to(&path)?;
/// Extractor::<bool>::new().log_to(&log).run("Is 7 prime?", |_| "True")?;
///
/// let text = std::fs::read_to_string(&path)?;
/// let record = AttemptLog::parse(&text).next().unwrap()?;
/// assert_eq!(record.attempts[0].reply.text, "True");
/// # std::fs::remove_file(path)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct AttemptLog(Arc<Mutex<Sink>>);

struct Sink {
    writer: Box<dyn Write + Send>,
    /// Whether the last line may lack its end, so that the next must not be joined to it.
    torn: bool,
    error: Option<io::Error>,
}

impl AttemptLog {
    /// A log that writes to `writer`, flushing after each line.
    pub fn new(writer: impl Write + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(Sink { writer: Box::new(writer), torn: false, error: None })))
    }

    /// Opens a log that appends to the file at `path`. Only its owner can read a new file.
    pub fn append_to(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut file = private::options().read(true).append(true).create(true).open(path)?;
        let mut last = [b'\n'];
        if file.metadata()?.len() > 0 {
            file.seek(SeekFrom::End(-1))?;
            file.read_exact(&mut last)?;
        }
        let log = Self::new(file);
        log.sink().torn = last != [b'\n'];
        Ok(log)
    }

    fn sink(&self) -> MutexGuard<'_, Sink> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes one run, or gives the error of the writer.
    pub fn write(&self, record: &Record) -> io::Result<()> {
        let checksum = (!record.lacks_checksum).then(|| lines::checksum(record));
        let json =
            serde_json::to_string(&Line { version: lines::version_of(record), record, checksum })?;
        let mut sink = self.sink();
        let start = if sink.torn { "\n" } else { "" };
        sink.torn = true;
        sink.writer.write_all(format!("{start}{json}\n").as_bytes())?;
        sink.torn = false;
        sink.writer.flush()
    }

    /// Takes the first error that an extractor has had in writing to this log since the last call.
    /// Such an error is also a `tracing` warning, and never fails a run.
    pub fn take_error(&self) -> Option<io::Error> {
        self.sink().error.take()
    }

    /// The runs in a log's text. An unreadable line gives an error with its number, and later lines
    /// are still read. A run that failed [verification](crate::Extraction::verify) has a second
    /// line that says so, and only that line is given.
    pub fn parse(text: &str) -> impl Iterator<Item = io::Result<Record>> {
        Records::new(text.as_bytes(), text.as_bytes())
    }

    /// Opens a log file of any size, and reads it as [`parse`](Self::parse) does. A torn line may
    /// hold invalid UTF-8.
    pub fn read<P: AsRef<Path>>(
        path: P,
    ) -> io::Result<impl Iterator<Item = io::Result<Record>> + use<P>> {
        let open = || File::open(&path).map(BufReader::new);
        Ok(Records::new(open()?, open()?))
    }
}

impl Observer for AttemptLog {
    fn finished(&self, record: &Record) {
        if let Err(error) = self.write(record) {
            tracing::warn!(target: "llm_json_core", %error, "a run could not be logged");
            self.sink().error.get_or_insert(error);
        }
    }

    fn amended(&self, _: &Record, after: &Record) {
        self.finished(after);
    }
}

impl fmt::Debug for AttemptLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AttemptLog").finish_non_exhaustive()
    }
}

/// # Logs and reports
impl<T> Extractor<T> {
    /// Writes each run to `log`, on the thread that finishes it.
    pub fn log_to(self, log: &AttemptLog) -> Self {
        self.observed_by(log.clone())
    }
}
