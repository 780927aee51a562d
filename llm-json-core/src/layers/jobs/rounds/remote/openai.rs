//! OpenAI's Batch API.

use super::http::{Failure, Http};
use super::protocol::{Collection, Listing, Protocol, Seen, sum};
use crate::layers::jobs::rounds::lines::endpoint;
use crate::layers::jobs::rounds::state::BatchRecord;
use crate::provider::wire::text;
use futures_util::future::BoxFuture;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder, Url};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

/// The key of a batch's name in its metadata.
const NAME: &str = "llm_json_batch";

pub(super) struct OpenAi;

fn file_path(id: &Value) -> Option<String> {
    id.as_str().filter(|id| !id.is_empty()).map(|id| format!("files/{id}"))
}

fn result_files(batch: &Value) -> impl Iterator<Item = String> {
    ["output_file_id", "error_file_id"].into_iter().filter_map(|key| file_path(&batch[key]))
}

impl Protocol for OpenAi {
    fn upload<'a>(
        &self,
        http: &'a Http<'a>,
        record: &'a BatchRecord,
        lines: File,
    ) -> BoxFuture<'a, Result<Option<String>, Failure>> {
        Box::pin(async move {
            let file = Part::stream_with_length(http.streamed(lines, record.bytes), record.bytes);
            let file = file.file_name(format!("{}.jsonl", record.name));
            let form = Form::new().text("purpose", "batch").part("file", file);
            let request = http.request(Method::POST, http.url("files")).multipart(form);
            let path = file_path(&http.json(request).await?["id"]);
            path.map(Some).ok_or_else(|| Failure::unexpected("a new file has no id"))
        })
    }

    fn create(&self, http: &Http<'_>, record: &BatchRecord, _: File) -> RequestBuilder {
        http.request(Method::POST, http.url("batches")).json(&json!({
            "input_file_id": record.file.as_ref().and_then(|path| path.strip_prefix("files/")),
            "endpoint": endpoint(record.terms.form),
            "completion_window": "24h",
            "metadata": { NAME: record.name },
        }))
    }

    fn path_of(&self, id: &str) -> String {
        format!("batches/{id}")
    }

    fn listing(&self, what: Collection) -> Option<Listing> {
        let (path, query): (_, &[_]) = match what {
            Collection::Batches => ("batches", &[("limit", "100")]),
            Collection::Files => ("files", &[("purpose", "batch")]),
        };
        Some(Listing { path, query, cursor: "after", items: "data" })
    }

    fn file_of(&self, batch: &str, file: &Value) -> Option<String> {
        if file["filename"] == format!("{batch}.jsonl") { file_path(&file["id"]) } else { None }
    }

    fn read(&self, batch: &Value) -> Seen {
        let status = text(&batch["status"]);
        Seen {
            id: text(&batch["id"]).to_owned(),
            name: Some(text(&batch["metadata"][NAME]).to_owned()),
            answered: sum(&batch["request_counts"], &["completed", "failed"]),
            replies: sum(&batch["request_counts"], &["completed"]),
            is_complete: status == "completed",
            has_ended: matches!(status, "completed" | "failed" | "expired" | "cancelled"),
            failure: (status == "failed").then(|| batch["errors"]["data"][0].clone()),
            litter: result_files(batch).collect(),
            ..Seen::default()
        }
    }

    fn results(&self, http: &Http<'_>, batch: &Value) -> Vec<Url> {
        result_files(batch).map(|path| http.url(&format!("{path}/content"))).collect()
    }

    /// Without this, one line that fails validation would fail every later round too.
    fn add_refused(&self, batch: &Value, lines: &Path, results: &mut File) -> io::Result<()> {
        if batch["status"] != "failed" {
            return Ok(());
        }
        let Some(errors) = batch["errors"]["data"].as_array() else { return Ok(()) };
        for (number, line) in (1u64..).zip(BufReader::new(File::open(lines)?).lines()) {
            if let Some(error) = errors.iter().find(|error| error["line"] == number) {
                let request: Value = line?.parse()?;
                let response = json!({ "status_code": 400, "body": { "error": error } });
                let result = json!({ "custom_id": request["custom_id"], "response": response });
                results.write_all(format!("{result}\n").as_bytes())?;
            }
        }
        Ok(())
    }
}
