//! The stored form of a reply: one JSON object. It holds nothing of the request but its fingerprint.

use crate::base::reply::Reply;
use crate::model::fingerprint::Fingerprint;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use std::io;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    version: u32,
    request: Fingerprint,
    /// A digit that has changed on disk would still be JSON, and a wrong value.
    sha256: String,
    #[serde(borrow)]
    reply: &'a RawValue,
}

fn checksum(reply: &RawValue) -> String {
    Fingerprint(Sha256::digest(reply.get()).into()).to_string()
}

pub(super) fn write(request: Fingerprint, reply: &Reply) -> io::Result<Vec<u8>> {
    let reply = &*serde_json::value::to_raw_value(reply)?;
    Ok(serde_json::to_vec(&Entry { version: VERSION, request, sha256: checksum(reply), reply })?)
}

/// The reply in `bytes`, unless they are damaged, a later release's or another request's.
pub(super) fn read(request: Fingerprint, bytes: &[u8]) -> Option<Reply> {
    let entry: Entry<'_> = serde_json::from_slice(bytes).ok()?;
    let is_sound = entry.request == request && entry.sha256 == checksum(entry.reply);
    if entry.version != VERSION || !is_sound {
        return None;
    }
    // As bytes, so that a reply shares the deserializer that is compiled for the log.
    serde_json::from_slice(entry.reply.get().as_bytes()).ok()
}
