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
            let calls = self.tool_calls.iter().map(|call| {
                let function = json!({ "name": call.name, "arguments": call.arguments });
                json!({ "id": call.id, "type": "function", "function": function })
            });
            map.serialize_entry("tool_calls", &calls.collect::<Value>())?;
        }
        map.end()
    }
}

/// A message's text, for an API that has no flag for a call that failed.
pub(crate) fn flagged_text(message: &Message) -> String {
    format!("{}{}", if message.is_error { "Error: " } else { "" }, message.content)
}

fn content(message: &Message) -> Result<Value, String> {
    match (&message.attachments[..], message.role) {
        ([], _) => Ok(flagged_text(message).into()),
        (attachments, Role::User) => {
            let mut parts = attachments.iter().map(part).collect::<Result<Vec<_>, _>>()?;
            if !message.content.is_empty() {
                parts.push(json!({ "type": "text", "text": message.content }));
            }
            Ok(parts.into())
        }
        (_, role) => Err(format!("{API} takes no attachment in a message of the role {role}")),
    }
}

fn part(attachment: &Attachment) -> Result<Value, String> {
    let part = match attachment.media() {
        Media::Image => (attachment.data_url().or(attachment.as_url().map(str::to_owned)))
            .map(|url| json!({ "type": "image_url", "image_url": { "url": url } })),
        Media::Pdf => attachment.data_url().map(
            |data| json!({ "type": "file", "file": { "filename": "attachment.pdf", "file_data": data } }),
        ),
        Media::Audio => audio_format(attachment).zip(attachment.base64()).map(|(format, data)| {
            json!({ "type": "input_audio", "input_audio": { "data": data, "format": format } })
        }),
        Media::Video | Media::Other => None,
    };
    part.ok_or_else(|| attachment.refused_by(API))
}

fn audio_format(attachment: &Attachment) -> Option<&'static str> {
    match attachment.media_type() {
        "audio/wav" | "audio/x-wav" | "audio/wave" => Some("wav"),
        "audio/mpeg" | "audio/mp3" => Some("mp3"),
        _ => None,
    }
}
