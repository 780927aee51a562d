//! Runs as JSON Lines: the attempt log, and lines for fine-tuning.

use crate::extract::{Extractor, Record};
use crate::outcome::Status;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Every later release reads the lines of this version.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Line<'a> {
    version: u32,
    #[serde(flatten)]
    record: &'a Record,
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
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

    /// A log that adds to the file at `path`, creating it if need be.
    ///
    /// # Errors
    ///
    /// If the file cannot be opened.
    pub fn append_to(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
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

    /// Writes one run.
    ///
    /// # Errors
    ///
    /// If the writer fails.
    pub fn write(&self, record: &Record) -> io::Result<()> {
        let json = serde_json::to_string(&Line { version: VERSION, record })?;
        let mut sink = self.sink();
        let start = if std::mem::replace(&mut sink.torn, true) { "\n" } else { "" };
        sink.writer.write_all(format!("{start}{json}\n").as_bytes())?;
        sink.torn = false;
        sink.writer.flush()
    }

    /// The first error that an extractor met in writing here since this was last called. Such an
    /// error never fails a run; it is also a `tracing` warning.
    pub fn take_error(&self) -> Option<io::Error> {
        self.sink().error.take()
    }

    /// The runs in a log's text. A line that cannot be read gives an error with its number, and
    /// the lines after it are still read.
    pub fn parse(text: &str) -> impl Iterator<Item = io::Result<Record>> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        lines.filter(|(_, line)| !line.trim().is_empty()).map(|(number, line): (u64, &str)| {
            parse_line(line).map_err(|cause| {
                io::Error::new(
                    io::ErrorKind::InvalidData,
                    format!("line {number} of the log: {cause}"),
                )
            })
        })
    }
}

fn parse_line(line: &str) -> Result<Record, String> {
    let describe =
        |error: serde_json::Error| error.to_string().replace(" line 1 column", " column");
    match serde_json::from_str::<Versioned>(line).map_err(describe)?.version {
        VERSION => serde_json::from_str(line).map_err(describe),
        other => Err(format!("it has format version {other}, and this release reads {VERSION}")),
    }
}

impl fmt::Debug for AttemptLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AttemptLog").finish_non_exhaustive()
    }
}

impl<T> Extractor<T> {
    /// Writes each run to `log`, on the thread that finishes it.
    pub fn log_to(self, log: &AttemptLog) -> Self {
        let log = log.clone();
        self.on_finish(move |record| {
            if let Err(error) = log.write(record) {
                tracing::warn!(target: "llm_json_core", %error, "a run could not be logged");
                log.sink().error.get_or_insert(error);
            }
        })
    }
}

impl Record {
    /// The first prompt and the final, checked answer, as a line of chat-format fine-tuning data.
    /// A run that failed, was salvaged or fell back has none.
    ///
    /// ```
    /// use llm_json_core::Extractor;
    ///
    /// let extractor = Extractor::<Vec<u8>>::new().on_finish(|record| {
    ///     let line = record.fine_tuning_line().unwrap();
    ///     assert!(line.starts_with(r#"{"messages":["#) && line.contains(r#""content":"[4]""#));
    /// });
    /// extractor.run("List the ages.", |_| "Sure: ['4',]")?;
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn fine_tuning_line(&self) -> Option<String> {
        let answer = self.answer.as_ref().filter(|_| self.status != Some(Status::Salvaged))?;
        let prompt = &self.attempts.first()?.prompt;
        let messages = json!([{ "role": "user", "content": prompt }, { "role": "assistant", "content": answer }]);
        Some(json!({ "messages": messages }).to_string())
    }
}
