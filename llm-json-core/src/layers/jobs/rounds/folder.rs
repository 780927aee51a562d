//! The folder of a job in batches. Replacing `state.json` is the one step that commits a change.

use super::ledger::Ledger;
use super::state::{Batch, BatchRecord, Stage, State, VERSION};
use crate::layers::jobs::job::JobError;
use crate::layers::jobs::lock::Lock;
use crate::layers::store::private;
use serde::Deserialize;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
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
        private::create_dir_all(path)?;
        let _lock = Lock::of(path, path)?;
        let state =
            read_state(path).map_err(|error| private::at_path(&path.join(STATE), &error))?;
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
        let mut file = create(&draft)?;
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
        let mut stored = self.state.batches.iter_mut().chain(&mut self.state.incomplete);
        if let Some(stored) = stored.find(|one| one.name == record.name) {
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
        let was_sent = matches!(record.stage, Stage::HandedOut | Stage::Running { .. });
        if was_sent && record.taken < record.requests {
            let stage = Stage::Closed { litter: Vec::new() };
            self.state.incomplete.push(BatchRecord { stage, ..record.clone() });
        }
        self.move_on(record, Stage::Closed { litter })
    }
}

/// An empty file that only its owner can read.
pub(super) fn create(path: &Path) -> io::Result<File> {
    private::options().read(true).write(true).create(true).truncate(true).open(path)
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
            format!(
                "it has format version {other}, and this release reads up to {VERSION}; upgrade"
            ),
        )),
    }
}
