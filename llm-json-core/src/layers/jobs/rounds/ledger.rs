//! Every result that the job has paid for, in one file that only grows.

use super::lines::Key;
use crate::base::reply::{Constraint, Reply, Usage};
use crate::layers::jobs::job::Spent;
use crate::model::conversation::{Cost, Price, Request};
use crate::model::record::{Attempt, ModelError};
use crate::provider::wire::{self, Api, Form};
use crate::run::{Recalled, ReplyStore};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    key: String,
    round: u64,
    usage: Usage,
    cost: Option<Cost>,
    outcome: Stored,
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

impl Entry {
    /// `input_tokens` is an estimate, for a reply that has no count.
    pub(super) fn new(
        key: Key,
        round: u64,
        outcome: Stored,
        price: Option<Price>,
        input_tokens: u64,
    ) -> Self {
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
        Self { key: key.to_string(), round, usage, cost, outcome }
    }
}

pub(super) struct Ledger {
    file: BufReader<File>,
    length: u64,
    /// Each entry's task, and where its line starts. Sixteen bytes a result are all that is held.
    index: Vec<(u64, u64)>,
    pub(super) spent: Spent,
}

impl Ledger {
    /// Opens the ledger at `path`, of which the first `length` bytes count.
    pub(super) fn open(path: &Path, length: u64) -> io::Result<Self> {
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let damaged = |what: &dyn std::fmt::Display| {
            io::Error::new(io::ErrorKind::InvalidData, format!("{}: {what}", path.display()))
        };
        if file.metadata()?.len() < length {
            return Err(damaged(&"it has lost results that were paid for"));
        }
        file.set_len(length)?;
        let mut ledger = Self {
            file: BufReader::new(file),
            length: 0,
            index: Vec::new(),
            spent: Spent::default(),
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
        self.length += bytes as u64;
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

    /// How long a reply has been so far, in tokens.
    pub(super) fn usual_reply(&self) -> Option<u64> {
        self.spent.usage.output_tokens.checked_div(self.index.len() as u64).filter(|&mean| mean > 0)
    }

    /// The results of `task`, in the order they came.
    pub(super) fn of(&mut self, task: u64, api: &Api) -> io::Result<Results> {
        let mut entries = Vec::new();
        let mut at = self.index.partition_point(|line| line.0 < task);
        while let Some(&(_, offset)) = self.index.get(at).filter(|line| line.0 == task) {
            self.file.seek(SeekFrom::Start(offset))?;
            entries.push(self.read()?.0);
            at += 1;
        }
        Ok(Results { task, api: api.clone(), unused: Arc::new(Mutex::new(entries)) })
    }
}

/// Answers a task's requests as the provider did.
#[derive(Clone)]
pub(super) struct Results {
    task: u64,
    api: Api,
    unused: Arc<Mutex<Vec<Entry>>>,
}

impl Results {
    fn unused(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.unused.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// How many rounds have answered a request that the run has not made.
    pub(super) fn unused_rounds(&self) -> usize {
        self.unused().iter().map(|entry| entry.round).collect::<BTreeSet<_>>().len()
    }
}

impl ReplyStore for Results {
    fn recall(&self, request: &Request) -> Option<Recalled> {
        let mut unused = self.unused();
        if unused.is_empty() {
            return None;
        }
        let key = Key::new(self.task, request).to_string();
        let at = unused.iter().position(|entry| entry.key == key)?;
        let Entry { outcome, usage, cost, .. } = unused.remove(at);
        let reply = match outcome {
            // It is read as it was asked, whatever the settings are now.
            Stored::Response { form, constraint, status, body } => {
                let mut api = self.api.clone().constraint(constraint);
                api.chosen_form = Some(form);
                api.reply(request, status, body)
            }
            Stored::Reply(reply) => Ok(*reply),
            Stored::Error(error) => Err(error),
        };
        Some(match reply {
            Ok(reply) => {
                Recalled::Paid { reply: reply.with_usage(usage), cost, is_reported: false }
            }
            Err(error) => Recalled::Failed(error.waited_out()),
        })
    }

    fn keep(&self, _: &Request, _: &Attempt) {}
}
