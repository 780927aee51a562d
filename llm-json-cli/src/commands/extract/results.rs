//! Takes results as they come, and writes them in the order of the input.

use super::asking::Asking;
use super::progress::Progress;
use crate::input::{Content, Document, Documents};
use crate::output::{Line, Output};
use crate::spool::{Place, Spool};
use crate::work::{Entry, NewResults};
use anyhow::{Context, Result};
use llm_json_core::ExtractError;
use llm_json_core::batch::Finished;
use llm_json_core::model::ModelError;
use serde_json::Value;
use std::collections::{HashMap, HashSet};

pub struct Results<'a> {
    documents: &'a Documents,
    asking: &'a Asking<'a>,
    progress: &'a Progress,
    output: Output,
    /// For the work folder, if there is one.
    kept: Option<NewResults>,
    /// The document whose result is to be written next, and the place after it.
    next: Option<(Document, Place)>,
    next_place: Place,
    /// The results that came before their turn. One slow document can hold up all the rest.
    early: Spool<Line>,
    early_by_id: HashMap<String, Place>,
    pub has_value: bool,
    /// Whether it has a value that no earlier run has given.
    pub has_new_value: bool,
    pub provider_has_failed: bool,
}

impl<'a> Results<'a> {
    pub fn new(
        documents: &'a Documents,
        asking: &'a Asking,
        progress: &'a Progress,
        output: Output,
        kept: Option<NewResults>,
    ) -> Result<Self> {
        Ok(Self {
            documents,
            asking,
            progress,
            output,
            kept,
            next: documents.spool.get(Place::default())?,
            next_place: Place::default(),
            early: Spool::new()?,
            early_by_id: HashMap::new(),
            has_value: false,
            has_new_value: false,
            provider_has_failed: false,
        })
    }

    pub fn take(&mut self, finished: Finished<Value, ModelError>) -> Result<()> {
        self.provider_has_failed |= finished.provider_failed();
        self.has_new_value |= finished.result.is_ok() && !finished.resumed;
        self.progress.spent(finished.tally);
        self.take_earlier(finished)
    }

    /// Takes a result that says nothing of how this run went.
    pub fn take_earlier(&mut self, finished: Finished<Value, ModelError>) -> Result<()> {
        let Finished { id, result, .. } = finished;
        let line = match result {
            Ok(done) => Line::Value { id, doubts: done.doubts().to_vec(), value: done.value },
            Err(error) => Line::Error { id, error: describe(&error) },
        };
        self.has_value |= line.has_value();
        self.progress.count(&line);
        self.early_by_id.insert(line.id().to_owned(), self.early.push(&line)?);
        while let Some(line) = self.next_result()? {
            self.write(line)?;
        }
        Ok(())
    }

    /// The documents that have no result now.
    pub fn missing(&self) -> impl Iterator<Item = Result<Document>> + use<'a> {
        let spool = &self.documents.spool;
        let early: HashSet<String> = self.early_by_id.keys().cloned().collect();
        let rest = self.next.as_ref().map(|_| spool.iter_from(self.next_place));
        let rest = rest.into_iter().flatten();
        rest.filter(move |document| !document.as_ref().is_ok_and(|one| early.contains(&one.id)))
    }

    /// The result whose turn it is, if that is known.
    fn next_result(&mut self) -> Result<Option<Line>> {
        let Some((Document { id, content }, _)) = &self.next else { return Ok(None) };
        if let Content::Fault(fault) = content {
            let line = Line::Error { id: id.clone(), error: fault.clone() };
            self.progress.count(&line);
            return Ok(Some(line));
        }
        let Some(place) = self.early_by_id.remove(id) else { return Ok(None) };
        Ok(self.early.get(place)?.map(|(line, _)| line))
    }

    fn write(&mut self, line: Line) -> Result<()> {
        let (document, after) = self.next.take().context("a result has no document")?;
        self.progress.aside(|| self.output.write(&line))?;
        if let Some(kept) = &mut self.kept {
            let task = self.asking.task(&document).ok().flatten();
            let task = task.map(|task| self.asking.extractor.fingerprint(&task));
            kept.add(&Entry { result: line, task })?;
        }
        self.next = self.documents.spool.get(after)?;
        self.next_place = after;
        Ok(())
    }

    /// Gives each document that the run did not reach a line that says so.
    fn write_the_rest(&mut self) -> Result<()> {
        while let Some((Document { id, .. }, _)) = &self.next {
            let unread = Line::Error {
                id: id.clone(),
                error: "the run ended without reading it".to_owned(),
            };
            let line = self.next_result()?.unwrap_or(unread);
            self.write(line)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.write_the_rest()?;
        self.kept.map(NewResults::finish).transpose()?;
        self.output.finish()
    }

    /// Leaves the files as they were. Standard output still gets a line for each document.
    pub fn abandon(mut self) -> Result<()> {
        self.write_the_rest()?;
        if let Some(path) = self.output.path() {
            let path = path.display();
            self.progress
                .say(format_args!("{path} was not written, since this run got no new value."));
        }
        Ok(())
    }
}

/// The library's advice on an absent value is about Rust's types.
fn describe(error: &ExtractError<ModelError>) -> String {
    match error.absence().map(|absence| absence.paths()) {
        None => error.to_string(),
        Some(paths) if paths.iter().any(String::is_empty) => {
            "the document does not give what the schema asks for".to_owned()
        }
        Some(paths) => format!(
            "the document does not give {}; if that may be missing, let the schema allow null there",
            paths.join(", ")
        ),
    }
}
