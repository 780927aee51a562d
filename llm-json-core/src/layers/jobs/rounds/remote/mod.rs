//! Takes each batch through its stages at the provider, and never creates one twice.

mod anthropic;
mod gemini;
mod http;
mod openai;
mod protocol;
mod queue;

use super::folder::{Folder, create};
use super::state::{BatchRecord, Stage};
use crate::layers::jobs::job::JobError;
use crate::model::conversation::Cost;
use crate::provider::backend::Backend;
use crate::provider::wire::Form;
use crate::run::pace::Clock;
use http::{Failure, Http, is_full_queue};
use protocol::{Collection, Protocol, Seen};
use reqwest::Method;
use serde_json::Value;
use std::collections::HashSet;
use std::fs::File;
use std::io::{Seek, Write};
use std::time::{Duration, SystemTime};

/// How long a batch may take to be listed, after a create whose reply never came.
const LISTED_WITHIN: Duration = Duration::from_secs(60);
/// How far our clock may be ahead of the provider's.
const CLOCK_SKEW: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Aim {
    Finish,
    Cancel,
}

pub(super) struct Remote<'a> {
    http: Http<'a>,
    form: Form,
    protocol: &'static dyn Protocol,
    /// What the results in the folder may cost in all.
    cost_limit: Option<Cost>,
    /// The ids of the batches that have been told to stop.
    cancelled: HashSet<String>,
    /// The models for which nothing more is sent until the next look.
    full_queues: HashSet<String>,
}

impl<'a> Remote<'a> {
    pub(super) fn new(
        backend: &'a Backend,
        clock: Clock,
        cost_limit: Option<Cost>,
    ) -> Result<Self, JobError> {
        let form = backend.api().provider.form;
        let protocol: &dyn Protocol = match form {
            Form::Chat | Form::Responses => &openai::OpenAi,
            Form::Messages => &anthropic::Anthropic,
            Form::GenerateContent => &gemini::Gemini,
        };
        let http = Http::new(backend, clock)?;
        Ok(Self {
            http,
            form,
            protocol,
            cost_limit,
            cancelled: HashSet::new(),
            full_queues: HashSet::new(),
        })
    }

    fn speaks(&self, form: Form) -> bool {
        form == self.form || (form, self.form) == (Form::Responses, Form::Chat)
    }

    /// Takes every batch as far as it can go now. The provider's refusing one stops no other.
    pub(super) async fn advance(&mut self, folder: &mut Folder, aim: Aim) -> Result<(), JobError> {
        if let Some(other) = folder.open_records().find(|record| !self.speaks(record.terms.form)) {
            let fault =
                format!("the batch {} is open with another provider; use that one", other.name);
            return Err(JobError::Setup(fault));
        }
        let mut worst: Option<JobError> = None;
        self.full_queues.clear();
        // What has ended makes room in the queue and shows what was spent, so it comes first.
        for are_unsent in [false, true] {
            let chosen = folder.state.batches.iter().filter(|one| one.is_unsent() == are_unsent);
            for name in Vec::from_iter(chosen.map(|one| one.name.clone())) {
                let stored = folder.state.batches.iter().find(|one| one.name == name);
                let Some(mut record) = stored.cloned() else { continue };
                match self.advance_one(folder, &mut record, aim).await {
                    Err(error @ JobError::Log(_)) => return Err(error),
                    Err(error) if worst.as_ref().is_none_or(may_pass) => worst = Some(error),
                    _ => {}
                }
                self.clean_up(folder, &mut record).await?;
            }
        }
        worst.map_or(Ok(()), Err)
    }

    async fn advance_one(
        &mut self,
        folder: &mut Folder,
        record: &mut BatchRecord,
        aim: Aim,
    ) -> Result<(), JobError> {
        loop {
            let next = match record.stage.clone() {
                Stage::Uploading => {
                    record.file = self.find_file(&record.name).await;
                    if record.file.is_some() { Stage::Uploaded } else { Stage::Written }
                }
                Stage::Written | Stage::Uploaded
                    if aim == Aim::Cancel || self.is_over_budget(folder) =>
                {
                    return Ok(folder.close(record, Vec::new())?);
                }
                Stage::Written | Stage::Uploaded
                    if self.full_queues.contains(&record.terms.model) =>
                {
                    return Ok(());
                }
                Stage::Written if folder.must_hold(record) => {
                    self.full_queues.insert(record.terms.model.clone());
                    return Ok(());
                }
                Stage::Written => {
                    folder.move_on(record, Stage::Uploading)?;
                    let lines = File::open(folder.lines_of(&record.name))?;
                    match self.protocol.upload(&self.http, record, lines).await {
                        Ok(file) => record.file = file,
                        Err(failure) => return give_up(folder, record, failure, Stage::Written),
                    }
                    Stage::Uploaded
                }
                Stage::Uploaded => return self.create(folder, record).await,
                Stage::Creating { since } => match self.find(folder, record, since).await? {
                    Some(stage) => stage,
                    None => return Ok(()),
                },
                Stage::HandedOut => {
                    let reason =
                        "`take_round` handed it out, so ask the provider for its id".to_owned();
                    return Err(JobError::Unconfirmed { batch: record.name.clone(), reason });
                }
                Stage::Running { id } => return self.poll(folder, record, &id, aim).await,
                Stage::Closed { .. } => return Ok(()),
            };
            folder.move_on(record, next)?;
        }
    }

    /// A batch may be held for days, while those before it turn out to cost more than was expected.
    fn is_over_budget(&self, folder: &Folder) -> bool {
        let reserved: Cost = folder.open_records().map(|record| record.reserved).sum();
        self.cost_limit.is_some_and(|limit| folder.ledger.spent.cost + reserved > limit)
    }

    async fn create(
        &mut self,
        folder: &mut Folder,
        record: &mut BatchRecord,
    ) -> Result<(), JobError> {
        let lines = File::open(folder.lines_of(&record.name))?;
        let request = self.protocol.create(&self.http, record, lines);
        record.behind = folder.queued_with(record);
        folder.move_on(record, Stage::Creating { since: self.http.clock.timestamp() })?;
        match self.http.json(request).await.map(|batch| self.protocol.read(&batch).id) {
            Ok(id) if id.is_empty() => Err(Failure::unexpected("a new batch has no id").into()),
            Ok(id) => Ok(folder.move_on(record, Stage::Running { id })?),
            Err(failure) if failure.status == Some(429) && failure.error.is_transient() => {
                self.full_queues.insert(record.terms.model.clone());
                if record.is_one_request_alone() {
                    return give_up(folder, record, failure, Stage::Uploaded);
                }
                Ok(folder.requeue(record, Vec::new())?)
            }
            Err(failure) => give_up(folder, record, failure, Stage::Uploaded),
        }
    }

    /// What became of a create whose reply never came, unless it is too early to say.
    async fn find(
        &self,
        folder: &Folder,
        record: &BatchRecord,
        since: SystemTime,
    ) -> Result<Option<Stage>, JobError> {
        let waited = self.http.clock.timestamp().duration_since(since);
        let mut likely = Vec::new();
        self.list(Collection::Batches, |batch| {
            let seen = self.protocol.read(batch);
            let could_be = seen.requests == record.requests
                && seen.created.is_none_or(|created| created + CLOCK_SKEW >= since)
                && !folder.state.ids.contains(&seen.id);
            if seen.name.as_ref().map_or(could_be, |name| *name == record.name) {
                likely.push(seen);
            }
        })
        .await?;
        match likely.first() {
            Some(Seen { id, name: Some(_), .. }) => Ok(Some(Stage::Running { id: id.clone() })),
            Some(_) => {
                let ids: Vec<_> = likely.iter().map(|seen| seen.id.as_str()).collect();
                let reason = format!(
                    "the reply to creating it was lost, and the provider's batches have no names. \
                     It has {} requests, whose ids start with its name. Look at {}",
                    record.requests,
                    ids.join(", ")
                );
                Err(JobError::Unconfirmed { batch: record.name.clone(), reason })
            }
            None if waited.is_ok_and(|waited| waited < LISTED_WITHIN) => Ok(None),
            None => Ok(Some(Stage::Uploaded)),
        }
    }

    /// A file that is uploaded twice costs nothing, so a list that fails is no error.
    async fn find_file(&self, batch: &str) -> Option<String> {
        let mut found = None;
        let look = |file: &Value| {
            if found.is_none() {
                found = self.protocol.file_of(batch, file);
            }
        };
        let _ = self.list(Collection::Files, look).await;
        found
    }

    async fn list(&self, what: Collection, mut take: impl FnMut(&Value)) -> Result<(), Failure> {
        let Some(listing) = self.protocol.listing(what) else { return Ok(()) };
        let mut cursor: Option<String> = None;
        let mut cursors = HashSet::new();
        loop {
            let mut url = self.http.url(listing.path);
            let after = cursor.as_deref().map(|cursor| (listing.cursor, cursor));
            url.query_pairs_mut().extend_pairs(listing.query).extend_pairs(after);
            let page = self.http.json(self.http.request(Method::GET, url)).await?;
            let items = page[listing.items].as_array().map_or(&[][..], Vec::as_slice);
            for item in items {
                take(item);
            }
            let next = match items.last() {
                Some(last) if page["has_more"] == true => &last["id"],
                _ => &page["nextPageToken"],
            };
            cursor = match next.as_str() {
                None | Some("") => return Ok(()),
                Some(next) if cursors.insert(next.to_owned()) => Some(next.to_owned()),
                Some(_) => return Err(Failure::unexpected("a list repeats its pages")),
            };
        }
    }

    async fn poll(
        &mut self,
        folder: &mut Folder,
        record: &mut BatchRecord,
        id: &str,
        aim: Aim,
    ) -> Result<(), JobError> {
        let http = &self.http;
        let path = self.protocol.path_of(id);
        let about = |failure: Failure| failure.about(&record.name, id);
        let batch = http.json(http.request(Method::GET, http.url(&path))).await.map_err(about)?;
        let seen = self.protocol.read(&batch);
        if !seen.has_ended {
            if aim == Aim::Cancel && !self.cancelled.contains(id) {
                let url = http.url(&(path + self.protocol.cancel_suffix()));
                let request = http.request(Method::POST, url).json(&serde_json::json!({}));
                match http.send(request).await {
                    // It has ended since, or is stopping already.
                    Ok(_) | Err(Failure { status: Some(400 | 409), .. }) => {}
                    Err(failure) => return Err(about(failure).into()),
                }
                self.cancelled.insert(id.to_owned());
            }
            record.answered = seen.answered;
            folder.note(record);
            return Ok(());
        }

        if seen.failure.as_ref().is_some_and(is_full_queue) && !record.is_one_request_alone() {
            return Ok(folder.requeue(record, seen.litter)?);
        }

        // Beside the batch's lines, so that the folder removes it as it does them.
        let mut results = create(&folder.lines_of(&format!("{}-results", record.name)))?;
        for url in self.protocol.results(http, &batch) {
            let mut response = http.send(http.request(Method::GET, url)).await.map_err(about)?;
            while let Some(chunk) = http.chunk(&mut response).await? {
                results.write_all(&chunk)?;
            }
            results.write_all(b"\n")?;
        }
        self.protocol.add_refused(&batch, &folder.lines_of(&record.name), &mut results)?;
        results.rewind()?;
        folder.collect(record, results, seen.promise(record), seen.litter)?;
        match seen.failure {
            Some(error) if aim == Aim::Finish => {
                Err(http.reported(&error).about(&record.name, id).into())
            }
            _ => Ok(()),
        }
    }

    /// Deletes what a closed batch has left at the provider. A failure holds up nothing.
    async fn clean_up(
        &self,
        folder: &mut Folder,
        record: &mut BatchRecord,
    ) -> Result<(), JobError> {
        let Stage::Closed { litter } = &record.stage else { return Ok(()) };
        if !self.speaks(record.terms.form) {
            return Ok(());
        }
        let mut left = Vec::new();
        for path in litter {
            match self.http.send(self.http.request(Method::DELETE, self.http.url(path))).await {
                Ok(_) | Err(Failure { status: Some(404), .. }) => {}
                Err(Failure { error, .. }) => {
                    tracing::warn!(target: "llm_json_core", path, %error, "could not be deleted");
                    if error.is_transient() {
                        left.push(path.clone());
                    }
                }
            }
        }
        Ok(folder.move_on(record, Stage::Closed { litter: left })?)
    }
}

fn may_pass(error: &JobError) -> bool {
    matches!(error, JobError::Provider(error) if error.is_transient())
}

/// Ends a step that failed. One that surely had no effect goes back to the stage `before`. One that
/// would fail again closes the batch, so that the next round is written with mended settings.
fn give_up(
    folder: &mut Folder,
    record: &mut BatchRecord,
    failure: Failure,
    before: Stage,
) -> Result<(), JobError> {
    if failure.had_no_effect && failure.error.is_transient() {
        folder.move_on(record, before)?;
    } else if failure.had_no_effect {
        folder.close(record, Vec::new())?;
    }
    Err(failure.into())
}
