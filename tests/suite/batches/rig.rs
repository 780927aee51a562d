//! A provider and a folder, for one test.

use super::provider::{Fate, KEY, Kind, Provider};
use super::{Said, extractor, said, tasks};
use llm_json_core::backend::Backend;
use llm_json_core::batch::{Batches, JobError, Standing};
use llm_json_core::report::AttemptLog;
use llm_json_core::run::ErrorKind;
use std::collections::BTreeMap;
use tempfile::TempDir;

pub fn backend(kind: Kind, url: &str) -> Backend {
    let backend = match kind {
        Kind::OpenAi => Backend::openai("unnamed"),
        Kind::Anthropic => Backend::anthropic("unnamed"),
        Kind::Gemini => Backend::gemini("unnamed"),
    };
    backend.url(url).key(KEY)
}

pub fn faithful(task: u32, _: usize) -> Fate {
    Fate::Says(said(task))
}

/// Gets every third task wrong at first.
pub fn careless(task: u32, seen: usize) -> Fate {
    Fate::Says(said(if task.is_multiple_of(3) && seen == 0 { 1000 } else { task }))
}

pub struct Rig {
    pub provider: Provider,
    pub backend: Backend,
    pub folder: TempDir,
}

impl Rig {
    pub fn new(kind: Kind, model: impl FnMut(u32, usize) -> Fate + Send + 'static) -> Self {
        let provider = Provider::start(kind, model);
        Self { backend: backend(kind, &provider.url), provider, folder: TempDir::new().unwrap() }
    }

    pub fn batches(&self) -> Batches<Said> {
        extractor().job().in_batches(self.folder.path())
    }

    pub async fn advance(&self, count: u32) -> Result<Standing, JobError> {
        self.batches().advance(&self.backend, || tasks(count), drop).await
    }

    /// Waits for the end, and gives the tasks that failed. Each must be given once and logged once,
    /// each value must be its own task's, and nothing may be left at the provider.
    pub async fn finish(
        &self,
        batches: &Batches<Said>,
        count: u32,
    ) -> (Standing, Vec<(u32, ErrorKind)>) {
        let mut results = BTreeMap::new();
        let take = |finished: llm_json_core::batch::Finished<Said, _>| {
            let task: u32 = finished.id[4..].parse().unwrap();
            let result = finished.result.map(|done| assert_eq!(done.value.number, task));
            assert!(results.insert(task, result.err().map(|error| error.kind())).is_none());
        };
        let standing = batches.wait(&self.backend, || tasks(count), take, |_| {}).await.unwrap();
        let logged = AttemptLog::read(self.folder.path().join("log.jsonl")).unwrap().count();
        assert_eq!([results.len(), logged, standing.tally.finished as usize], [count as usize; 3]);
        assert_eq!(self.provider.world().litter(), [""; 0]);
        (standing, results.into_iter().filter_map(|(task, kind)| Some((task, kind?))).collect())
    }

    /// The tasks of the requests that were paid for, in order of task.
    pub fn billed(&self) -> Vec<u32> {
        let mut tasks: Vec<_> = self.provider.world().billed.iter().map(|one| one.task).collect();
        tasks.sort_unstable();
        tasks
    }

    pub fn batch_sizes(&self) -> Vec<usize> {
        self.provider.world().batches.iter().map(|batch| batch.requests.len()).collect()
    }
}
