//! Gemini's Batch API. The lines always go as a file, so the results always come as one.

use super::http::{Failure, Http};
use super::protocol::{Collection, Listing, Protocol, Seen, sum};
use crate::layers::jobs::rounds::state::BatchRecord;
use crate::model::record::ModelError;
use crate::provider::wire::text;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use reqwest::{Method, RequestBuilder, Response, Url};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{Cursor, Read};
use std::time::Duration;

/// Google's own SDK uploads this much at a time, and sends a piece this often.
const PIECE: u64 = 8 << 20;
const TRIES: usize = 3;
const PAUSE: Duration = Duration::from_secs(2);

pub(super) struct Gemini;

fn state(batch: &Value) -> &str {
    text(&batch["metadata"]["state"]).trim_start_matches("BATCH_STATE_")
}

/// The URL of a `path` of Google's own server, behind any gateway that the base names.
fn from_root(http: &Http<'_>, path: &str) -> Url {
    let mut url = http.url("");
    let gateway =
        url.path().trim_end_matches('/').rsplit_once('/').unwrap_or_default().0.to_owned();
    url.set_path(&format!("{gateway}{path}"));
    url
}

/// Begins an upload, and gives the URL for its pieces.
async fn start_upload(http: &Http<'_>, record: &BatchRecord) -> Result<Url, Failure> {
    let base = http.url("");
    let version = base.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let start = (http.request(Method::POST, from_root(http, &format!("/upload/{version}/files"))))
        .header("x-goog-upload-protocol", "resumable")
        .header("x-goog-upload-command", "start")
        .header("x-goog-upload-header-content-length", record.bytes)
        .header("x-goog-upload-header-content-type", "application/jsonl")
        .json(&json!({ "file": { "displayName": record.name } }));
    let started = http.send(start).await?;
    let named = started.headers().get("x-goog-upload-url").and_then(|url| url.to_str().ok());
    let named = Url::parse(named.unwrap_or_default())
        .map_err(|_| Failure::unexpected("a new upload has no URL"))?;
    if http.is_own(&named) {
        return Ok(named);
    }
    // A gateway passes on Google's own URL, which is not to get the gateway's key.
    let mut url = from_root(http, named.path());
    url.query_pairs_mut().extend_pairs(named.query_pairs());
    Ok(url)
}

/// Sends a request again while its failure may pass.
async fn persist(
    http: &Http<'_>,
    request: impl Fn() -> RequestBuilder,
) -> Result<Response, Failure> {
    for _ in 1..TRIES {
        match http.send(request()).await {
            Err(failure) if failure.error.is_transient() => http.clock.sleep_async(PAUSE).await,
            sent => return sent,
        }
    }
    http.send(request()).await
}

impl Protocol for Gemini {
    fn upload<'a>(
        &self,
        http: &'a Http<'a>,
        record: &'a BatchRecord,
        lines: File,
    ) -> BoxFuture<'a, Result<Option<String>, Failure>> {
        Box::pin(async move {
            let url = start_upload(http, record).await?;
            let mut offset = 0;
            let last = loop {
                let length = PIECE.min(record.bytes - offset);
                let mut piece = vec![0; length as usize];
                (&lines).read_exact(&mut piece).map_err(ModelError::permanent)?;
                let piece = Bytes::from(piece);
                let is_last = offset + length == record.bytes;
                let request = || {
                    (http.request(Method::POST, url.clone()))
                        .header(
                            "x-goog-upload-command",
                            if is_last { "upload, finalize" } else { "upload" },
                        )
                        .header("x-goog-upload-offset", offset)
                        .body(http.streamed(Cursor::new(piece.clone()), length))
                };
                let response = persist(http, request).await?;
                if is_last {
                    break response;
                }
                offset += length;
            };
            match http.object(last).await?["file"]["name"].as_str() {
                Some(path) => Ok(Some(path.to_owned())),
                None => Err(Failure::unexpected("a new file has no name")),
            }
        })
    }

    fn create(&self, http: &Http<'_>, record: &BatchRecord, _: File) -> RequestBuilder {
        let model = &record.terms.model;
        let collection = if model.contains('/') { "" } else { "models/" };
        let url = http.url(&format!("{collection}{model}:batchGenerateContent"));
        let batch =
            json!({ "displayName": record.name, "inputConfig": { "fileName": record.file } });
        http.request(Method::POST, url).json(&json!({ "batch": batch }))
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
        let is_complete = state(batch) == "SUCCEEDED";
        // One that has expired counts its replies, and does not give them.
        let has_replies = is_complete || facts["output"]["responsesFile"].is_string();
        let replies = sum(&facts["batchStats"], &["successfulRequestCount"]);
        Seen {
            id: id.to_owned(),
            name: Some(text(&facts["displayName"]).to_owned()),
            answered: sum(&facts["batchStats"], &["successfulRequestCount", "failedRequestCount"]),
            replies: if has_replies { replies } else { 0 },
            is_complete,
            has_ended: matches!(state(batch), "SUCCEEDED" | "FAILED" | "CANCELLED" | "EXPIRED"),
            failure: (state(batch) == "FAILED").then(|| batch["error"].clone()),
            litter: vec![self.path_of(id)],
            ..Seen::default()
        }
    }

    fn results(&self, http: &Http<'_>, batch: &Value) -> Vec<Url> {
        let Some(file) = batch["metadata"]["output"]["responsesFile"].as_str() else {
            return Vec::new();
        };
        let mut url = http.url(&format!("{file}:download"));
        url.query_pairs_mut().append_pair("alt", "media");
        vec![url]
    }
}
