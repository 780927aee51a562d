//! Gemini's Batch API. The lines always go as a file, so the results always come as one.

use super::http::{Failure, Http, streamed};
use super::protocol::{Collection, Listing, Protocol, Seen, sum};
use crate::layers::jobs::rounds::state::BatchRecord;
use crate::provider::wire::text;
use futures_util::future::BoxFuture;
use reqwest::{Method, RequestBuilder, Url};
use serde_json::{Value, json};
use std::fs::File;

pub(super) struct Gemini;

fn state(batch: &Value) -> &str {
    text(&batch["metadata"]["state"]).trim_start_matches("BATCH_STATE_")
}

impl Protocol for Gemini {
    fn upload<'a>(
        &self,
        http: &'a Http<'a>,
        record: &'a BatchRecord,
        lines: File,
    ) -> BoxFuture<'a, Result<Option<String>, Failure>> {
        Box::pin(async move {
            // `/v1beta/files` becomes `/upload/v1beta/files`.
            let mut url = http.url("files");
            let version = url.path().rmatch_indices('/').nth(1).map_or(0, |(at, _)| at);
            let (gateway, rest) = url.path().split_at(version);
            url.set_path(&format!("{gateway}/upload{rest}"));
            let start = (http.request(Method::POST, url)?)
                .header("x-goog-upload-protocol", "resumable")
                .header("x-goog-upload-command", "start")
                .header("x-goog-upload-header-content-length", record.bytes)
                .header("x-goog-upload-header-content-type", "application/jsonl")
                .json(&json!({ "file": { "displayName": record.name } }));
            let started = http.send(start).await?;
            let url = started.headers().get("x-goog-upload-url").and_then(|url| url.to_str().ok());
            let upload = (http.request(Method::POST, http.own_url(url.unwrap_or_default())?)?)
                .header("x-goog-upload-command", "upload, finalize")
                .header("x-goog-upload-offset", 0)
                .body(streamed(lines, record.bytes));
            match http.json(upload).await?["file"]["name"].as_str() {
                Some(path) => Ok(Some(path.to_owned())),
                None => Err(Failure::unexpected("a new file has no name")),
            }
        })
    }

    fn create(
        &self,
        http: &Http<'_>,
        record: &BatchRecord,
        _: File,
    ) -> Result<RequestBuilder, Failure> {
        let model = &record.terms.model;
        let collection = if model.contains('/') { "" } else { "models/" };
        let url = http.url(&format!("{collection}{model}:batchGenerateContent"));
        let batch =
            json!({ "displayName": record.name, "inputConfig": { "fileName": record.file } });
        Ok(http.request(Method::POST, url)?.json(&json!({ "batch": batch })))
    }

    fn path_of(&self, id: &str) -> String {
        format!("batches/{}", id.trim_start_matches("batches/"))
    }

    fn cancel_suffix(&self) -> &'static str {
        ":cancel"
    }

    fn listing(&self, what: Collection) -> Option<Listing> {
        let (path, items) = match what {
            Collection::Batches => ("batches", "operations"),
            Collection::Files => ("files", "files"),
        };
        Some(Listing { path, query: &[("pageSize", "100")], cursor: "pageToken", items })
    }

    fn file_of(&self, batch: &str, file: &Value) -> Option<String> {
        (file["displayName"] == batch).then(|| text(&file["name"]).to_owned())
    }

    fn read(&self, batch: &Value) -> Seen {
        let id = text(&batch["name"]);
        let facts = &batch["metadata"];
        Seen {
            id: id.to_owned(),
            name: Some(text(&facts["displayName"]).to_owned()),
            answered: sum(&facts["batchStats"], &["successfulRequestCount", "failedRequestCount"]),
            has_ended: matches!(state(batch), "SUCCEEDED" | "FAILED" | "CANCELLED" | "EXPIRED"),
            failure: (state(batch) == "FAILED").then(|| batch["error"].clone()),
            litter: vec![self.path_of(id)],
            ..Seen::default()
        }
    }

    fn results(&self, http: &Http<'_>, batch: &Value) -> Result<Vec<Url>, Failure> {
        match batch["metadata"]["output"]["responsesFile"].as_str() {
            Some(file) => {
                let mut url = http.url(&format!("{file}:download"));
                url.query_pairs_mut().append_pair("alt", "media");
                Ok(vec![url])
            }
            // To take its results for missing would pay for them again.
            None if state(batch) == "SUCCEEDED" => Err(Failure::unexpected("it names no results")),
            None => Ok(Vec::new()),
        }
    }
}
