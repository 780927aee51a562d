//! The folder of a job in batches. Replacing `state.json` is the one step that commits a change.

use super::ledger::{Entry, Ledger, Stored};
use super::lines::ResultLine;
use super::state::{Batch, BatchRecord, Stage, State, Terms, VERSION};
use crate::layers::jobs::job::JobError;
use crate::layers::jobs::lock::Lock;
use crate::layers::store::LogLines;
use crate::model::conversation::Price;
use crate::model::record::ModelError;
use serde::Deserialize;
use std::collections::HashSet;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const STATE: &str = "state.json";
const LEDGER: &str = "results.jsonl";

pub(super) struct Folder {
    pub(super) path: PathBuf,
    pub(super) state: State,
    pub(super) ledger: Ledger,
    _lock: Lock,
}

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self, JobError> {
        let _lock = Lock::of(path, path)?;
        let state = read_state(path).map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", path.join(STATE).display()))
        })?;
        let ledger = Ledger::open(&path.join(LEDGER), state.ledger_length)?;
        let mut folder = Self { path: path.to_owned(), state, ledger, _lock };
        folder.save()?;
        Ok(folder)
    }

    /// Commits the state and the ledger, and removes the lines of any batch that is not open.
    pub(super) fn save(&mut self) -> io::Result<()> {
        self.state.ledger_length = self.ledger.commit()?;
        self.state.batches.retain(|record| record.stage != Stage::Closed { litter: Vec::new() });
        let draft = self.path.join("state.tmp");
        let mut file = File::create(&draft)?;
        file.write_all(&serde_json::to_vec_pretty(&self.state)?)?;
        file.sync_all()?;
        fs::rename(draft, self.path.join(STATE))?;
        // Not every system can open a folder, and there the rename is as safe as it gets.
        let _ = File::open(&self.path).and_then(|folder| folder.sync_all());

        let ours = format!("batch-{}-", self.state.job);
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            let is_open =
                self.open_records().any(|record| self.lines_of(&record.name) == entry.path());
            if !is_open && entry.file_name().to_string_lossy().starts_with(&ours) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }

    pub(super) fn lines_of(&self, batch: &str) -> PathBuf {
        self.path.join(format!("batch-{batch}.jsonl"))
    }

    pub(super) fn open_records(&self) -> impl Iterator<Item = &BatchRecord> {
        self.state.batches.iter().filter(|record| record.is_open())
    }

    pub(super) fn open_batches(&self) -> Vec<Batch> {
        let shown = |record: &BatchRecord| Batch {
            name: record.name.clone(),
            id: if let Stage::Running { id } = &record.stage { Some(id.clone()) } else { None },
            model: record.terms.model.clone(),
            path: self.lines_of(&record.name),
            requests: record.requests,
            answered: record.answered,
        };
        self.open_records().map(shown).collect()
    }

    /// The open batch of this name.
    pub(super) fn open_record(&self, name: &str) -> Result<BatchRecord, JobError> {
        self.open_records().find(|record| record.name == name).cloned().ok_or_else(|| {
            JobError::Setup(format!("{} has no open batch named {name:?}", self.path.display()))
        })
    }

    /// Takes what has changed in `record`, without saving it.
    pub(super) fn note(&mut self, record: &BatchRecord) {
        if let Some(stored) = self.state.batches.iter_mut().find(|one| one.name == record.name) {
            stored.clone_from(record);
        }
    }

    pub(super) fn move_on(&mut self, record: &mut BatchRecord, stage: Stage) -> io::Result<()> {
        if let Stage::Running { id } = &stage {
            self.state.ids.push(id.clone());
        }
        record.stage = stage;
        self.note(record);
        self.save()
    }

    /// Closes a batch. Whatever it has no result for is asked again in the next round.
    pub(super) fn close(
        &mut self,
        record: &mut BatchRecord,
        mut litter: Vec<String>,
    ) -> io::Result<()> {
        litter.extend(record.file.take());
        self.move_on(record, Stage::Closed { litter })
    }

    /// Takes in the results of a batch, and closes it.
    pub(super) fn collect(
        &mut self,
        record: &mut BatchRecord,
        results: impl Read,
        litter: Vec<String>,
    ) -> Result<(), JobError> {
        let Terms { form, constraint, rates, .. } = record.terms;
        let price = rates.map(Price::from_rates);
        let round = self.state.rounds;
        let input_tokens = record.input_tokens / record.requests.max(1);
        let mut taken = HashSet::new();
        let mut has_lines = false;
        let mut has_ours = false;
        for line in LogLines::new(BufReader::new(results)) {
            let line = line?;
            has_lines = true;
            let bytes = line.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line.bytes);
            // Where two files were joined, one line may hold two results.
            let on_line = serde_json::Deserializer::from_slice(bytes).into_iter::<ResultLine<'_>>();
            for result in on_line {
                let result = match result {
                    Ok(result) => result,
                    Err(error) => {
                        tracing::warn!(target: "llm_json_core", line = line.number, %error, "a result is unreadable");
                        break;
                    }
                };
                let Some(key) = result.key(&record.name) else { continue };
                has_ours = true;
                let Some((status, body)) = result.response(form) else { continue };
                if taken.insert(key) {
                    let outcome = Stored::Response { form, constraint, status, body };
                    self.ledger.add(&Entry::new(key, round, outcome, price, input_tokens))?;
                }
            }
        }
        // To take these for missing would pay for the whole batch again, and delete another's.
        if has_lines && !has_ours {
            return Err(JobError::Provider(ModelError::permanent(format!(
                "no line of these results answers a request of the batch {}",
                record.name
            ))));
        }
        if taken.is_empty() {
            self.state.empty_rounds.insert(round);
        } else {
            self.state.empty_rounds.clear();
        }
        Ok(self.close(record, litter)?)
    }
}

fn read_state(folder: &Path) -> io::Result<State> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let has_results = fs::metadata(folder.join(LEDGER)).is_ok_and(|ledger| ledger.len() > 0);
    let bytes = match fs::read(folder.join(STATE)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !has_results => {
            let random = RandomState::new().hash_one(SystemTime::now()) >> 16;
            let job = format!("{random:012x}");
            return Ok(State { version: VERSION, job, ..State::default() });
        }
        bytes => bytes?,
    };
    match serde_json::from_slice::<Versioned>(&bytes)?.version {
        VERSION => Ok(serde_json::from_slice(&bytes)?),
        other => Err(io::Error::new(
            io::ErrorKind::InvalidData,
            format!("it has format version {other}, and this release reads up to {VERSION}"),
        )),
    }
}
