//! A conversation that you can store, and continue in another process or with another provider.
//!
//! A turn's messages hold *provider state*, which is what a provider wants back with that turn, in
//! order: reasoning, signatures, phases, commentary and the work of its own tools.
//!
//! - The state goes back only to the API and base URL that made it. Any other gets the words and
//!   the calls, with ids that it accepts and a placeholder where it demands a signature.
//! - You may edit or shorten a history. Anthropic binds thinking to all that came before it, so
//!   thinking after an edit is left out.
//! - The state may hold reasoning as plain text. To remove something from a turn for good, clear
//!   its `provider_state` too.
//!
//! ```
//! use llm_json_core::history::History;
//! use llm_json_core::model::{Attachment, Message};
//! use llm_json_core::Task;
//!
//! let mut history = History::new();
//! history.push(Message::user("What is this?").with_attachment(Attachment::bytes("image/png", b"PNG")));
//! history.push(Message::assistant("A receipt."));
//! let stored = serde_json::to_string(&history)?;
//!
//! let history: History = serde_json::from_str(&stored)?;
//! assert_eq!(history[0].attachments[0].as_bytes(), Some(&b"PNG"[..]));
//! let task = Task::new("What is its total?").with_history(history);
//! # Ok::<(), serde_json::Error>(())
//! ```

use super::private;
use crate::model::conversation::{Attachment, Message, stored};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::Error as _;
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};
use std::io;
use std::ops::{Deref, DerefMut};
use std::path::Path;

const VERSION: u64 = 1;

/// A `Vec<Message>` that serializes with its tool calls, attachments' content and provider state. A
/// bare `Message` serializes in OpenAI's chat form, which loses some of that. Use a self-describing
/// format, such as JSON. Every later release can read it. An attachment's URL is stored as it is,
/// with any secret in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History(Vec<Message>);

impl History {
    /// An empty conversation.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes the history as JSON to `path`, to be read again with `serde_json`. An existing file
    /// is replaced in one step, so a crash leaves the old history. Only its owner can read a new
    /// file.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, or an attachment came from a log and so lacks its content.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let json = serde_json::to_vec(self)?;
        match path.as_ref().canonicalize() {
            Ok(old) if old.is_file() => private::replace(&old, &json),
            // A new file, a device or a pipe has no content to lose.
            _ => private::write(path, json),
        }
    }

    /// The messages as a log has them, with each attachment's content beside its type and size.
    fn to_stored(&self) -> serde_json::Result<Value> {
        let mut messages = stored::serialize(self, serde_json::value::Serializer)?;
        for (index, message) in self.iter().enumerate() {
            for (place, file) in message.attachments.iter().enumerate() {
                let entry = &mut messages[index]["attachments"][place];
                match (file.base64(), file.as_url()) {
                    (Some(content), _) => entry["base64"] = content.into(),
                    (None, Some(url)) => entry["url"] = url.into(),
                    (None, None) => {
                        return Err(serde::ser::Error::custom(incomplete(index, place)));
                    }
                }
            }
        }
        Ok(json!({ "version": VERSION, "messages": messages }))
    }

    fn from_stored(history: &Value) -> Result<Self, String> {
        match history["version"].as_u64() {
            Some(VERSION) => {}
            Some(other) => {
                return Err(format!(
                    "the history has version {other}, and this release reads up to {VERSION}; upgrade"
                ));
            }
            None => return Err("not a stored history: it has no version".to_owned()),
        }
        let entries = &history["messages"];
        let mut messages = stored::deserialize(entries).map_err(|error| error.to_string())?;
        for (index, message) in messages.iter_mut().enumerate() {
            for (place, file) in message.attachments.iter_mut().enumerate() {
                let entry = &entries[index]["attachments"][place];
                if let Some(content) = entry["base64"].as_str() {
                    let bytes = BASE64_STANDARD.decode(content).map_err(|error| {
                        format!("messages[{index}].attachments[{place}] is not base64: {error}")
                    })?;
                    if file.size().is_some_and(|size| size != bytes.len()) {
                        return Err(incomplete(index, place));
                    }
                    *file = Attachment::bytes(file.media_type(), bytes);
                } else if let Some(url) = entry["url"].as_str() {
                    *file = Attachment::url(file.media_type(), url);
                } else {
                    return Err(incomplete(index, place));
                }
            }
        }
        Ok(Self(messages))
    }
}

fn incomplete(message: usize, attachment: usize) -> String {
    format!("messages[{message}].attachments[{attachment}] lacks its content, or a part of it")
}

impl Serialize for History {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_stored().map_err(S::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for History {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_stored(&Value::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl Deref for History {
    type Target = Vec<Message>;

    fn deref(&self) -> &Vec<Message> {
        &self.0
    }
}

impl DerefMut for History {
    fn deref_mut(&mut self) -> &mut Vec<Message> {
        &mut self.0
    }
}

impl From<Vec<Message>> for History {
    fn from(messages: Vec<Message>) -> Self {
        Self(messages)
    }
}

impl From<History> for Vec<Message> {
    fn from(history: History) -> Self {
        history.0
    }
}

impl FromIterator<Message> for History {
    fn from_iter<I: IntoIterator<Item = Message>>(messages: I) -> Self {
        Self(messages.into_iter().collect())
    }
}

impl IntoIterator for History {
    type Item = Message;
    type IntoIter = std::vec::IntoIter<Message>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
