//! Anthropic's Message Batches. It has no files, and its batches have no names.

use super::http::Http;
use super::protocol::{Collection, Listing, Protocol, Seen, sum};
use crate::layers::jobs::rounds::state::BatchRecord;
use crate::provider::wire::text;

use humantime_serde::re::humantime::parse_rfc3339;
use reqwest::{Method, RequestBuilder, Url};
use serde_json::Value;
use std::fs::File;
use std::io::{self, Read};

const BATCHES: &str = "messages/batches";

pub(super) struct Anthropic;

/// Reads lines of JSON as the items of an array.
struct WithCommas(File);

impl Read for WithCommas {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        for byte in &mut buffer[..length] {
            if *byte == b'\n' {
                *byte = b',';
            }
        }
        Ok(length)
    }
}

impl Protocol for Anthropic {
    fn create(&self, http: &Http<'_>, record: &BatchRecord, lines: File) -> RequestBuilder {
        let head: &[u8] = b"{\"requests\":[";
        let tail: &[u8] = b"]}";
        let items = WithCommas(lines).take(record.bytes.saturating_sub(1));
        let length = items.limit() + (head.len() + tail.len()) as u64;
        let request = http.request(Method::POST, http.url(BATCHES));
        let body = http.streamed(head.chain(items).chain(tail), length);
        request.header("content-type", "application/json").body(body)
    }

    fn path_of(&self, id: &str) -> String {
        format!("{BATCHES}/{id}")
    }

    fn listing(&self, what: Collection) -> Option<Listing> {
        let query = &[("limit", "1000")];
        let listing = Listing { path: BATCHES, query, cursor: "after_id", items: "data" };
        matches!(what, Collection::Batches).then_some(listing)
    }

    fn read(&self, batch: &Value) -> Seen {
        let id = text(&batch["id"]);
        let counts = &batch["request_counts"];
        Seen {
            id: id.to_owned(),
            name: None,
            requests: sum(counts, &["processing", "succeeded", "errored", "canceled", "expired"]),
            created: parse_rfc3339(text(&batch["created_at"])).ok(),
            answered: sum(counts, &["succeeded", "errored"]),
            replies: sum(counts, &["succeeded"]),
            is_complete: sum(counts, &["canceled", "expired"]) == 0,
            has_ended: batch["processing_status"] == "ended",
            failure: None,
            litter: vec![self.path_of(id)],
        }
    }

    /// Behind a gateway, `results_url` names Anthropic's own server, which is not to get that key.
    fn results(&self, http: &Http<'_>, batch: &Value) -> Vec<Url> {
        let usual = || http.url(&format!("{}/results", self.path_of(text(&batch["id"]))));
        let named = Url::parse(text(&batch["results_url"])).ok();
        vec![named.filter(|url| http.is_own(url)).unwrap_or_else(usual)]
    }
}
