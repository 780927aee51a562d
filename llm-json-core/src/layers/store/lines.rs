//! Reads the lines of an attempt log, of any version.

use crate::base::table::HashMap;
use crate::model::fingerprint::Fingerprint;
use crate::model::hasher::Hasher;
use crate::model::record::{ErrorKind, Record};
use serde::Deserialize;
use std::hash::{BuildHasher, Hash, Hasher as _, RandomState};
use std::io::{self, BufRead};

/// Each version only adds keys and names, so one type reads them all. Every later release reads them too.
const VERSION: u32 = 4;

/// A run that was read from an earlier version lacks what every later run has, and is written as
/// it was.
pub(super) fn version_of(record: &Record) -> u32 {
    match (record.fingerprint, record.timestamp) {
        (Some(_), _) => VERSION,
        (None, Some(_)) => 2,
        (None, None) => 1,
    }
}

/// A digit that has changed on disk would still be JSON, and a wrong value. This covers all that a
/// resume makes a value of, and holds however the line is laid out.
pub(super) fn checksum(record: &Record) -> Fingerprint {
    let mut hasher = Hasher::default();
    hasher.add_some("answer", record.answer.as_ref());
    for attempt in &record.attempts {
        hasher.add("reply", &attempt.reply.text);
        for call in &attempt.reply.tool_calls {
            hasher.add("arguments", &call.arguments);
        }
    }
    hasher.finish()
}

#[derive(Deserialize)]
struct Versioned {
    version: u32,
    checksum: Option<Fingerprint>,
}

pub(crate) struct LogLine {
    pub(crate) number: u64,
    /// Where it starts in the log.
    pub(crate) offset: u64,
    pub(crate) bytes: Vec<u8>,
}

impl LogLine {
    /// Whether it is a run of any version, or what a crash has left of one: its start, or zeros.
    pub(crate) fn may_be_a_run(&self) -> bool {
        const START: &[u8] = br#"{"version":"#;
        let text = content(&self.bytes);
        let is_ended = self.bytes.ends_with(b"\n");
        // A `{` on a line of its own starts any JSON that is laid out.
        let is_torn =
            text.starts_with(START) || START.starts_with(text) && !(is_ended && text == b"{");
        match parse_line(text) {
            Ok(_) => true,
            Err(fault) if fault.is_newer || fault.is_altered => true,
            Err(_) => {
                text.starts_with(&[0])
                    || is_torn && serde_json::from_slice::<Versioned>(text).is_err()
            }
        }
    }
}

/// The lines that are not blank. After an error of its reader, it ends.
pub(crate) struct LogLines<R> {
    reader: Option<R>,
    number: u64,
    offset: u64,
}

impl<R> LogLines<R> {
    pub(crate) fn new(reader: R) -> Self {
        Self { reader: Some(reader), number: 0, offset: 0 }
    }
}

impl<R: BufRead> Iterator for LogLines<R> {
    type Item = io::Result<LogLine>;

    fn next(&mut self) -> Option<io::Result<LogLine>> {
        loop {
            let mut bytes = Vec::new();
            let offset = self.offset;
            match self.reader.as_mut()?.read_until(b'\n', &mut bytes) {
                Ok(0) => return None,
                Ok(len) => self.offset += len as u64,
                Err(error) => {
                    self.reader = None;
                    return Some(Err(error));
                }
            }
            self.number += 1;
            if !content(&bytes).is_empty() {
                return Some(Ok(LogLine { number: self.number, offset, bytes }));
            }
        }
    }
}

fn content(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

pub(crate) struct BadLine {
    cause: String,
    /// Whether a later release wrote it.
    pub(crate) is_newer: bool,
    /// Whether it is a run that does not match its checksum.
    is_altered: bool,
}

impl BadLine {
    pub(crate) fn at_line(self, number: u64) -> io::Error {
        io::Error::new(
            io::ErrorKind::InvalidData,
            format!("line {number} of the log: {}", self.cause),
        )
    }
}

/// Whether `line` was written before a type's keys were in the fingerprint.
#[cfg(feature = "jobs")]
pub(crate) fn predates_keys(line: &[u8]) -> bool {
    serde_json::from_slice::<Versioned>(content(line)).is_ok_and(|line| line.version < 4)
}

pub(crate) fn parse_line(line: &[u8]) -> Result<Record, BadLine> {
    let bad = |error: serde_json::Error| BadLine {
        cause: error.to_string().replace(" line 1 column", " column"),
        is_newer: false,
        is_altered: false,
    };
    let Versioned { version, checksum: stated } =
        serde_json::from_slice(content(line)).map_err(bad)?;
    if !(1..=VERSION).contains(&version) {
        let cause =
            format!("it has format version {version}, and this release reads up to {VERSION}");
        return Err(BadLine { cause, is_newer: version > VERSION, is_altered: false });
    }
    let mut record: Record = serde_json::from_slice(content(line)).map_err(bad)?;
    record.lacks_checksum = stated.is_none();
    if let Some(stated) = stated
        && stated != checksum(&record)
    {
        let cause = "its answer or a reply has changed since it was written".to_owned();
        return Err(BadLine { cause, is_newer: false, is_altered: true });
    }
    Ok(record)
}

/// The runs of a log, which is read twice: first for those that failed verification later.
pub(super) struct Records<R> {
    lines: LogLines<R>,
    amendments: Amendments,
}

impl<R: BufRead> Records<R> {
    pub(super) fn new(first: R, second: R) -> Self {
        let mut amendments = Amendments::default();
        let mut lines = LogLines::new(first);
        while let Some(Ok(line)) = lines.next() {
            amendments.note(&line.bytes);
        }
        Self { lines: LogLines::new(second), amendments }
    }
}

impl<R: BufRead> Iterator for Records<R> {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<io::Result<Record>> {
        loop {
            let line = match self.lines.next()? {
                Ok(line) => line,
                Err(error) => return Some(Err(error)),
            };
            let record = match parse_line(&line.bytes) {
                Ok(record) => record,
                Err(bad) => return Some(Err(bad.at_line(line.number))),
            };
            if !self.amendments.supersede(&record) {
                return Some(Ok(record));
            }
        }
    }
}

/// The lines that say that a run failed verification, counted by the identity of that run.
#[derive(Default)]
struct Amendments {
    hasher: RandomState,
    counts: HashMap<u64, usize>,
}

impl Amendments {
    fn note(&mut self, line: &[u8]) {
        if memchr::memmem::find(line, b"\"unverified\"").is_some()
            && let Ok(record) = parse_line(line)
            && record.failure == Some(ErrorKind::Unverified)
        {
            *self.counts.entry(self.identity(&record)).or_default() += 1;
        }
    }

    /// Whether one of them takes the place of `record`. Each does so once.
    fn supersede(&mut self, record: &Record) -> bool {
        if record.status.is_some()
            && !self.counts.is_empty()
            && let Some(count @ 1..) = self.counts.get_mut(&self.identity(record))
        {
            *count -= 1;
            return true;
        }
        false
    }

    fn identity(&self, record: &Record) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        (&record.label, &record.id, record.timestamp, &record.task).hash(&mut hasher);
        for attempt in &record.attempts {
            attempt.reply.text.hash(&mut hasher);
        }
        hasher.finish()
    }
}
