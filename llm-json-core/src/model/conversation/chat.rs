//! Messages in the form of OpenAI's chat API, which most other servers and tools have copied.

use super::attachment::{Attachment, Media};
use super::message::{Message, Role};
use serde::ser::{Error as _, SerializeMap};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

const API: &str = "OpenAI's chat API";

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("role", &self.role)?;
        map.serialize_entry("content", &content(self).map_err(S::Error::custom)?)?;
        if let Some(id) = &self.tool_call_id {
            map.serialize_entry("tool_call_id", id)?;
        }
        if !self.tool_calls.is_empty() {
            let mut calls = Vec::new();
            for call in &self.tool_calls {
                let function = json!({ "name": call.name, "arguments": call.arguments });
                calls.push(json!({ "id": call.id, "type": "function", "function": function }));
            }
            map.serialize_entry("tool_calls", &Value::Array(calls))?;
        }
        map.end()
    }
}

/// A message's text, for an API that has no flag for a call that failed.
pub(crate) fn flagged_text(message: &Message) -> String {
    format!("{}{}", if message.is_error { "Error: " } else { "" }, message.content)
}

fn content(message: &Message) -> Result<Value, String> {
    if message.attachments.is_empty() {
        return Ok(Value::String(flagged_text(message)));
    }
    if message.role != Role::User {
        return Err(format!("{API} takes no attachment in a message of the role {}", message.role));
    }
    let mut parts = Vec::new();
    for attachment in &message.attachments {
        let Some(part) = part(attachment) else { return Err(attachment.refused_by(API)) };
        parts.push(part);
    }
    if !message.content.is_empty() {
        parts.push(json!({ "type": "text", "text": message.content }));
    }
    Ok(Value::Array(parts))
}

fn part(attachment: &Attachment) -> Option<Value> {
    match attachment.media() {
        Media::Image => {
            let url = match attachment.as_url() {
                Some(url) => url.to_owned(),
                None => attachment.data_url()?,
            };
            Some(json!({ "type": "image_url", "image_url": { "url": url } }))
        }
        Media::Pdf => {
            let data = attachment.data_url()?;
            Some(
                json!({ "type": "file", "file": { "filename": "attachment.pdf", "file_data": data } }),
            )
        }
        Media::Audio => {
            let format = audio_format(attachment)?;
            let data = attachment.base64()?;
            Some(
                json!({ "type": "input_audio", "input_audio": { "data": data, "format": format } }),
            )
        }
        Media::Video | Media::Other => None,
    }
}

fn audio_format(attachment: &Attachment) -> Option<&'static str> {
    match attachment.media_type() {
        "audio/wav" | "audio/x-wav" | "audio/wave" => Some("wav"),
        "audio/mpeg" | "audio/mp3" => Some("mp3"),
        _ => None,
    }
}
