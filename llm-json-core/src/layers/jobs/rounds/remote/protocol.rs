//! What differs between the providers' batch APIs.

use super::http::{Failure, Http};
use crate::layers::jobs::rounds::collect::Promise;
use crate::layers::jobs::rounds::state::BatchRecord;
use crate::provider::wire::text;
use futures_util::future::BoxFuture;
use reqwest::{RequestBuilder, Url};
use serde_json::Value;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::SystemTime;

/// A path here is relative to the API's base, as `files/abc` is.
pub(super) trait Protocol: Sync {
    /// Uploads a batch's lines and gives the file's path, if the API takes them as a file.
    fn upload<'a>(
        &self,
        _http: &'a Http<'a>,
        _record: &'a BatchRecord,
        _lines: File,
    ) -> BoxFuture<'a, Result<Option<String>, Failure>> {
        Box::pin(async { Ok(None) })
    }

    fn create(&self, http: &Http<'_>, record: &BatchRecord, lines: File) -> RequestBuilder;

    fn path_of(&self, id: &str) -> String;

    /// What makes a batch's path into the one that cancels it.
    fn cancel_suffix(&self) -> &'static str {
        "/cancel"
    }

    fn listing(&self, what: Collection) -> Option<Listing>;

    /// The path of a listed `file`, if it holds the lines of `batch`.
    fn file_of(&self, _batch: &str, _file: &Value) -> Option<String> {
        None
    }

    fn read(&self, batch: &Value) -> Seen;

    /// Where the results of a batch that has ended are.
    fn results(&self, http: &Http<'_>, batch: &Value) -> Vec<Url>;

    /// Adds a result for each of `lines` that made the provider refuse the whole batch.
    fn add_refused(&self, _batch: &Value, _lines: &Path, _results: &mut File) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(super) enum Collection {
    Batches,
    Files,
}

pub(super) struct Listing {
    pub(super) path: &'static str,
    pub(super) query: &'static [(&'static str, &'static str)],
    /// The parameter that asks for a later page.
    pub(super) cursor: &'static str,
    /// The key of a page's items.
    pub(super) items: &'static str,
}

/// A batch, as the provider shows it.
#[derive(Default)]
pub(super) struct Seen {
    pub(super) id: String,
    /// What it was named when it was created, unless the API has no names.
    pub(super) name: Option<String>,
    /// With no name, these two say whether it could be ours.
    pub(super) requests: u64,
    pub(super) created: Option<SystemTime>,
    pub(super) answered: u64,
    /// How many replies there are to fetch, once it has ended.
    pub(super) replies: u64,
    /// Whether it ended with all its requests run.
    pub(super) is_complete: bool,
    /// A status that we do not know is taken as running.
    pub(super) has_ended: bool,
    /// The error of the batch as a whole.
    pub(super) failure: Option<Value>,
    /// The paths to delete once its results are safe.
    pub(super) litter: Vec<String>,
}

impl Seen {
    /// What its results must hold. A provider may name their file only at a later look.
    pub(super) fn promise(&self, record: &BatchRecord) -> Promise {
        let lines = match self.answered {
            _ if !self.is_complete => 0,
            0 => record.requests,
            answered => answered,
        };
        Promise { lines, replies: self.replies }
    }
}

/// The sum of these members of `counts`. Gemini writes its own as strings.
pub(super) fn sum(counts: &Value, keys: &[&str]) -> u64 {
    let count = |key: &&str| counts[*key].as_u64().or_else(|| text(&counts[*key]).parse().ok());
    keys.iter().filter_map(count).fold(0, u64::saturating_add)
}
