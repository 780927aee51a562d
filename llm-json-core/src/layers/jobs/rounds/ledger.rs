//! Every result that the job has paid for, in one file that only grows.

use super::lines::Key;
use crate::base::reply::{Constraint, Reply, Usage};
use crate::layers::jobs::job::Spent;
use crate::layers::store::private;
use crate::model::conversation::{Cost, Price};
use crate::model::record::ModelError;
use crate::provider::wire::{self, Form};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::Path;

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) key: String,
    pub(super) round: u64,
    #[serde(default)]
    pub(super) asked: Asked,
    pub(super) usage: Usage,
    pub(super) cost: Option<Cost>,
    pub(super) outcome: Stored,
}

/// How a request was sent. The entries of earlier releases do not say.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Asked {
    pub(super) model: String,
    /// It is empty for an ordinary call.
    pub(super) batch: String,
    /// Our own estimate, which stands in for a count that a reply lacks.
    pub(super) input_tokens: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Stored {
    /// From a batch. It takes the request to make a reply of it, and only replaying gives that.
    Response {
        form: Form,
        constraint: Constraint,
        status: u16,
        body: String,
    },
    /// From an ordinary call.
    Reply(Box<Reply>),
    Error(ModelError),
}

impl Stored {
    pub(super) fn is_error(&self) -> bool {
        match self {
            Self::Response { status, .. } => !(200..300).contains(status),
            Self::Reply(_) => false,
            Self::Error(_) => true,
        }
    }
}

impl Entry {
    pub(super) fn new(
        key: Key,
        round: u64,
        asked: Asked,
        outcome: Stored,
        price: Option<Price>,
    ) -> Self {
        let input_tokens = asked.input_tokens;
        let usage = match &outcome {
            Stored::Response { form, body, .. } => wire::billed(*form, body),
            Stored::Reply(reply) => {
                let guess = Usage { estimated: true, ..Usage::new(0, reply.estimated_tokens()) };
                reply.usage.or(Some(guess))
            }
            Stored::Error(error) => error.usage(),
        };
        let usage = match usage {
            Some(usage) if usage.input_tokens == 0 => Usage { input_tokens, ..usage },
            usage => usage.unwrap_or_default(),
        };
        let cost = price.map(|price| price.of(usage));
        Self { key: key.to_string(), round, asked, usage, cost, outcome }
    }
}

/// The sums over one model's replies.
#[derive(Default)]
struct Replies {
    count: u64,
    usage: Usage,
    estimated_input: u64,
}

/// How one model's requests fared in one round.
#[derive(Clone, Copy, Default)]
pub(super) struct Turnout {
    pub(super) replies: usize,
    pub(super) errors: usize,
}

pub(super) struct Ledger {
    file: BufReader<File>,
    length: u64,
    /// Each entry's task, and where its line starts. Sixteen bytes a result are all that is held.
    index: Vec<(u64, u64)>,
    pub(super) spent: Spent,
    replies: HashMap<String, Replies>,
    turnouts: HashMap<(String, u64), Turnout>,
}

impl Ledger {
    /// Opens the ledger at `path`, of which the first `length` bytes count.
    pub(super) fn open(path: &Path, length: u64) -> io::Result<Self> {
        let file =
            private::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let damaged = |what: &dyn std::fmt::Display| {
            io::Error::new(io::ErrorKind::InvalidData, format!("{}: {what}", path.display()))
        };
        if file.metadata()?.len() < length {
            return Err(damaged(
                &"it has lost results that were paid for; restore it, or use a new folder",
            ));
        }
        file.set_len(length)?;
        let mut ledger = Self {
            file: BufReader::new(file),
            length: 0,
            index: Vec::new(),
            spent: Spent::default(),
            replies: HashMap::new(),
            turnouts: HashMap::new(),
        };
        while ledger.length < length {
            let (entry, bytes) = ledger.read().map_err(|error| damaged(&error))?;
            ledger.count(&entry, bytes);
        }
        ledger.index.sort_unstable();
        Ok(ledger)
    }

    fn read(&mut self) -> io::Result<(Entry, usize)> {
        let mut line = Vec::new();
        self.file.read_until(b'\n', &mut line)?;
        Ok((serde_json::from_slice(&line)?, line.len()))
    }

    fn count(&mut self, entry: &Entry, bytes: usize) {
        if let Some(key) = Key::parse(&entry.key) {
            self.index.push((key.task, self.length));
        }
        self.spent =
            self.spent + Spent { usage: entry.usage, cost: entry.cost.unwrap_or_default() };
        if entry.usage.output_tokens > 0 {
            let replies = self.replies.entry(entry.asked.model.clone()).or_default();
            replies.count += 1;
            replies.usage = replies.usage + entry.usage;
            replies.estimated_input += entry.asked.input_tokens;
        }
        let turnout = self.turnouts.entry((entry.asked.model.clone(), entry.round)).or_default();
        if entry.outcome.is_error() {
            turnout.errors += 1;
        } else {
            turnout.replies += 1;
        }
        self.length += bytes as u64;
    }

    /// The turnout of the model and round of `entry`.
    pub(super) fn turnout(&self, entry: &Entry) -> Turnout {
        self.turnouts.get(&(entry.asked.model.clone(), entry.round)).copied().unwrap_or_default()
    }

    pub(super) fn add(&mut self, entry: &Entry) -> io::Result<()> {
        let line = serde_json::to_string(entry)? + "\n";
        self.file.seek(SeekFrom::Start(self.length))?;
        self.file.get_mut().write_all(line.as_bytes())?;
        self.count(entry, line.len());
        Ok(())
    }

    /// Puts what was added on disk, and gives the length to open it with.
    pub(super) fn commit(&mut self) -> io::Result<u64> {
        self.index.sort_unstable();
        self.file.get_ref().sync_data()?;
        Ok(self.length)
    }

    /// What a request of `model` is expected to take, going by its replies so far. `input_tokens` is
    /// our own estimate.
    pub(super) fn expected(&self, model: &str, input_tokens: u64) -> Option<Usage> {
        let Replies { count, usage, estimated_input } = self.replies.get(model)?;
        let scaled = input_tokens.saturating_mul(usage.input_tokens) / estimated_input.max(&1);
        // What was counted beyond the estimates may be the same for a short prompt, as a file's tokens are.
        let beyond = usage.input_tokens.saturating_sub(*estimated_input).div_ceil(*count);
        let counted = scaled.max(input_tokens.saturating_add(beyond));
        Some(Usage::new(counted, usage.output_tokens.div_ceil(*count)))
    }

    /// The results of `task`, in the order they came.
    pub(super) fn of(&mut self, task: u64) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let mut at = self.index.partition_point(|line| line.0 < task);
        while let Some(&(_, offset)) = self.index.get(at).filter(|line| line.0 == task) {
            self.file.seek(SeekFrom::Start(offset))?;
            entries.push(self.read()?.0);
            at += 1;
        }
        Ok(entries)
    }

    /// The requests of `batch` whose results it has.
    pub(super) fn keys_of(&mut self, batch: &str) -> io::Result<HashSet<Key>> {
        let mut keys = HashSet::new();
        self.file.rewind()?;
        for _ in 0..self.index.len() {
            let Entry { key, asked, .. } = self.read()?.0;
            if asked.batch == batch {
                keys.extend(Key::parse(&key));
            }
        }
        Ok(keys)
    }
}
