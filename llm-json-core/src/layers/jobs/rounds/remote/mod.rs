//! Takes each batch through its stages at the provider, and never creates one twice.

mod anthropic;
mod gemini;
mod http;
mod openai;
mod protocol;

use super::folder::Folder;
use super::state::{BatchRecord, Stage};
use crate::layers::jobs::job::JobError;
use crate::provider::backend::Backend;
use crate::provider::wire::Form;
use crate::run::pace::Clock;
use http::{Failure, Http};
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
    clock: Clock,
    /// The ids of the batches that have been told to stop.
    cancelled: HashSet<String>,
}

impl<'a> Remote<'a> {
    pub(super) fn new(backend: &'a Backend, clock: Clock) -> Result<Self, JobError> {
        let form = backend.api().provider.form;
        let protocol: &dyn Protocol = match form {
            Form::Chat | Form::Responses => &openai::OpenAi,
            Form::Messages => &anthropic::Anthropic,
            Form::GenerateContent => &gemini::Gemini,
        };
        Ok(Self { http: Http::new(backend)?, form, protocol, clock, cancelled: HashSet::new() })
    }

    fn speaks(&self, form: Form) -> bool {
        form == self.form || (form, self.form) == (Form::Responses, Form::Chat)
    }

    /// Takes every batch as far as it can go now. The provider's refusing one stops no other.
    pub(super) async fn tend(&mut self, folder: &mut Folder, aim: Aim) -> Result<(), JobError> {
        if let Some(other) = folder.open_sheets().find(|sheet| !self.speaks(sheet.terms.form)) {
            let fault = format!("the batch {} is open with another provider", other.name);
            return Err(JobError::Setup(fault));
        }
        let mut gravest: Option<JobError> = None;
        for mut sheet in folder.state.batches.clone() {
            match self.tend_one(folder, &mut sheet, aim).await {
                Err(error @ JobError::Log(_)) => return Err(error),
                Err(error) if gravest.as_ref().is_none_or(may_pass) => gravest = Some(error),
                _ => {}
            }
            self.clean_up(folder, &mut sheet).await?;
        }
        gravest.map_or(Ok(()), Err)
    }

    async fn tend_one(
        &mut self,
        folder: &mut Folder,
        sheet: &mut BatchRecord,
        aim: Aim,
    ) -> Result<(), JobError> {
        loop {
            let next = match sheet.stage.clone() {
                Stage::Uploading => {
                    sheet.file = self.find_file(&sheet.name).await;
                    if sheet.file.is_some() { Stage::Uploaded } else { Stage::Written }
                }
                Stage::Written | Stage::Uploaded if aim == Aim::Cancel => {
                    return Ok(folder.close(sheet, Vec::new())?);
                }
                Stage::Written => {
                    folder.move_on(sheet, Stage::Uploading)?;
                    let lines = File::open(folder.lines_of(&sheet.name))?;
                    match self.protocol.upload(&self.http, sheet, lines).await {
                        Ok(file) => sheet.file = file,
                        Err(failure) => return give_up(folder, sheet, failure, Stage::Written),
                    }
                    Stage::Uploaded
                }
                Stage::Uploaded => return self.create(folder, sheet).await,
                Stage::Creating { since } => match self.find(folder, sheet, since).await? {
                    Some(stage) => stage,
                    None => return Ok(()),
                },
                Stage::HandedOut => {
                    let reason = "its lines were taken out for another client".to_owned();
                    return Err(JobError::Unconfirmed { batch: sheet.name.clone(), reason });
                }
                Stage::Running { id } => return self.poll(folder, sheet, &id, aim).await,
                Stage::Closed { .. } => return Ok(()),
            };
            folder.move_on(sheet, next)?;
        }
    }

    async fn create(&self, folder: &mut Folder, sheet: &mut BatchRecord) -> Result<(), JobError> {
        let lines = File::open(folder.lines_of(&sheet.name))?;
        let request = self.protocol.create(&self.http, sheet, lines)?;
        folder.move_on(sheet, Stage::Creating { since: self.clock.timestamp() })?;
        match self.http.json(request).await.map(|batch| self.protocol.read(&batch).id) {
            Ok(id) if id.is_empty() => Err(Failure::unexpected("a new batch has no id").into()),
            Ok(id) => Ok(folder.move_on(sheet, Stage::Running { id })?),
            Err(failure) => give_up(folder, sheet, failure, Stage::Uploaded),
        }
    }

    /// What became of a create whose reply never came, unless it is too early to say.
    async fn find(
        &self,
        folder: &Folder,
        sheet: &BatchRecord,
        since: SystemTime,
    ) -> Result<Option<Stage>, JobError> {
        let waited = self.clock.timestamp().duration_since(since);
        let mut likely = Vec::new();
        self.list(Collection::Batches, |batch| {
            let seen = self.protocol.read(batch);
            let could_be = seen.requests == sheet.requests
                && seen.created.is_none_or(|created| created + CLOCK_SKEW >= since)
                && !folder.state.ids.contains(&seen.id);
            if seen.name.as_ref().map_or(could_be, |name| *name == sheet.name) {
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
                    sheet.requests,
                    ids.join(", ")
                );
                Err(JobError::Unconfirmed { batch: sheet.name.clone(), reason })
            }
            None if waited.is_ok_and(|waited| waited < LISTED_WITHIN) => Ok(None),
            None => Ok(Some(Stage::Uploaded)),
        }
    }

    /// A file that is uploaded twice costs nothing, so a list that fails is no error.
    async fn find_file(&self, batch: &str) -> Option<String> {
        let mut found = None;
        let look = |file: &Value| found = found.take().or(self.protocol.file_of(batch, file));
        let _ = self.list(Collection::Files, look).await;
        found
    }

    async fn list(&self, what: Collection, mut take: impl FnMut(&Value)) -> Result<(), Failure> {
        let Some(listing) = self.protocol.listing(what) else { return Ok(()) };
        let (mut cursor, mut cursors) = (None::<String>, HashSet::new());
        loop {
            let mut url = self.http.url(listing.path);
            let after = cursor.as_deref().map(|cursor| (listing.cursor, cursor));
            url.query_pairs_mut().extend_pairs(listing.query).extend_pairs(after);
            let page = self.http.json(self.http.request(Method::GET, url)?).await?;
            let items = page[listing.items].as_array().map_or(&[][..], Vec::as_slice);
            items.iter().for_each(&mut take);
            let last = items.last().map(|item| &item["id"]).filter(|_| page["has_more"] == true);
            cursor = match last.unwrap_or(&page["nextPageToken"]).as_str() {
                None | Some("") => return Ok(()),
                Some(next) if cursors.insert(next.to_owned()) => Some(next.to_owned()),
                Some(_) => return Err(Failure::unexpected("a list repeats its pages")),
            };
        }
    }

    async fn poll(
        &mut self,
        folder: &mut Folder,
        sheet: &mut BatchRecord,
        id: &str,
        aim: Aim,
    ) -> Result<(), JobError> {
        let (http, path) = (&self.http, self.protocol.path_of(id));
        let about = |failure: Failure| failure.about(&sheet.name, id);
        let batch = http.json(http.request(Method::GET, http.url(&path))?).await.map_err(about)?;
        let seen = self.protocol.read(&batch);
        if !seen.has_ended {
            if aim == Aim::Cancel && !self.cancelled.contains(id) {
                let url = http.url(&(path + self.protocol.cancel_suffix()));
                match http.send(http.request(Method::POST, url)?.json(&serde_json::json!({}))).await
                {
                    // It has ended since, or is stopping already.
                    Ok(_) | Err(Failure { status: Some(400 | 409), .. }) => {}
                    Err(failure) => return Err(about(failure).into()),
                }
                self.cancelled.insert(id.to_owned());
            }
            sheet.answered = seen.answered;
            folder.note(sheet);
            return Ok(());
        }

        // Beside the batch's lines, so that the folder removes it as it does them.
        let path = folder.lines_of(&format!("{}-results", sheet.name));
        let mut results =
            File::options().read(true).write(true).create(true).truncate(true).open(path)?;
        let urls = self.protocol.results(http, &batch).map_err(about)?;
        for url in urls {
            let mut response = http.send(http.request(Method::GET, url)?).await.map_err(about)?;
            while let Some(chunk) = response.chunk().await.map_err(Failure::lost)? {
                results.write_all(&chunk)?;
            }
            results.write_all(b"\n")?;
        }
        self.protocol.add_refused(&batch, &folder.lines_of(&sheet.name), &mut results)?;
        results.rewind()?;
        folder.collect(sheet, results, seen.litter)?;
        match seen.failure {
            Some(error) if aim == Aim::Finish => {
                Err(http.reported(&error).about(&sheet.name, id).into())
            }
            _ => Ok(()),
        }
    }

    /// Deletes what a closed batch has left at the provider. A failure holds up nothing.
    async fn clean_up(&self, folder: &mut Folder, sheet: &mut BatchRecord) -> Result<(), JobError> {
        let Stage::Closed { litter } = &sheet.stage else { return Ok(()) };
        if !self.speaks(sheet.terms.form) {
            return Ok(());
        }
        let mut left = Vec::new();
        for path in litter {
            match self.http.send(self.http.request(Method::DELETE, self.http.url(path))?).await {
                Ok(_) | Err(Failure { status: Some(404), .. }) => {}
                Err(Failure { error, .. }) => {
                    tracing::warn!(target: "llm_json_core", path, %error, "could not be deleted");
                    left.extend(error.is_transient().then(|| path.clone()));
                }
            }
        }
        Ok(folder.move_on(sheet, Stage::Closed { litter: left })?)
    }
}

fn may_pass(error: &JobError) -> bool {
    matches!(error, JobError::Provider(error) if error.is_transient())
}

/// Ends a step that failed. One that surely had no effect goes back to the stage `before`. One that
/// would fail again closes the batch, so that the next round is written with mended settings.
fn give_up(
    folder: &mut Folder,
    sheet: &mut BatchRecord,
    failure: Failure,
    before: Stage,
) -> Result<(), JobError> {
    match (failure.had_no_effect, failure.error.is_transient()) {
        (true, true) => folder.move_on(sheet, before)?,
        (true, false) => folder.close(sheet, Vec::new())?,
        (false, _) => {}
    }
    Err(failure.into())
}
