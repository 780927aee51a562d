//! What a user interface is told while a reply is written.

use crate::base::names::Vocabulary;
use crate::base::outcome::Status;
use crate::base::path::joined;
use crate::base::syntax::{self, Parser};
use crate::base::tree::Cursor;
use serde::de::DeserializeOwned;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;
use std::fmt;

/// Progress of a streamed reply. Only the final result has passed every check.
///
/// It serializes as an object whose `event` is its name, such as
/// `{"event": "item", "path": "[0]", "value": 7}`.
///
/// See [`StreamReader::take_events`](crate::streaming::StreamReader::take_events) and
/// [`Extractor::run_stream`](crate::Extractor::run_stream).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A string grew. Its rules have not run yet.
    #[non_exhaustive]
    Text {
        /// The string's path.
        path: String,
        /// The new text.
        delta: String,
    },
    /// A field or map entry is complete and has passed its rules.
    Field(Part),
    /// An item of a list is complete and has passed its rules.
    Item(Part),
    /// All that was shown is void: a retry begins, or the model has started another answer.
    Restart,
    /// The run is over, with the value's status or with none. An extractor sends this once, last.
    Finished(Option<Status>),
    /// A tool call of a [turn](crate::tools::Turn) begins, and its arguments follow under its path.
    /// It is only to be shown: run the calls of the turn's result.
    #[non_exhaustive]
    Call {
        /// Its path, such as `calls[0]`.
        path: String,
        /// Its tool's own name.
        name: String,
    },
}

impl Event {
    /// This event of a part, as one of the value that has the part at `outer`.
    pub(crate) fn under(self, outer: &str) -> Self {
        match self {
            Self::Text { path, delta } => Self::Text { path: joined(outer, &path), delta },
            Self::Call { path, name } => Self::Call { path: joined(outer, &path), name },
            Self::Field(part) => Self::Field(part.under(outer)),
            Self::Item(part) => Self::Item(part.under(outer)),
            Self::Restart | Self::Finished(_) => self,
        }
    }
}

impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self {
            Self::Text { path, delta } => {
                map.serialize_entry("event", "text")?;
                map.serialize_entry("path", path)?;
                map.serialize_entry("delta", delta)?;
            }
            Self::Field(part) | Self::Item(part) => {
                map.serialize_entry(
                    "event",
                    if matches!(self, Self::Field(_)) { "field" } else { "item" },
                )?;
                map.serialize_entry("path", part.path())?;
                map.serialize_entry("value", &part.parse::<Value>())?;
            }
            Self::Call { path, name } => {
                map.serialize_entry("event", "call")?;
                map.serialize_entry("path", path)?;
                map.serialize_entry("name", name)?;
            }
            Self::Restart => map.serialize_entry("event", "restart")?,
            Self::Finished(status) => {
                map.serialize_entry("event", "finished")?;
                map.serialize_entry("status", status)?;
            }
        }
        map.end()
    }
}

/// A complete value inside an answer, after local repair.
#[derive(Clone)]
pub struct Part {
    /// Its path and then its JSON.
    text: Text,
    path_len: usize,
}

/// Most parts are short and never looked at, so those cost no allocation.
#[derive(Clone)]
enum Text {
    Short(u8, [u8; SHORT_BYTES]),
    Long(Box<str>),
}

const SHORT_BYTES: usize = 46;

impl Part {
    /// `is_json` says that the value's text in the reply needed no repair, and so can be copied.
    #[inline(always)]
    pub(super) fn new(path: &str, value: Cursor<'_>, is_json: bool) -> Self {
        if is_json {
            Self::of(path, &value.reply[value.span()])
        } else {
            Self::of(path, &value.to_json())
        }
    }

    #[inline(always)]
    fn of(path: &str, json: &str) -> Self {
        let len = path.len() + json.len();
        let text = if len <= SHORT_BYTES {
            let mut bytes = [0; SHORT_BYTES];
            bytes[..path.len()].copy_from_slice(path.as_bytes());
            bytes[path.len()..len].copy_from_slice(json.as_bytes());
            Text::Short(len as u8, bytes)
        } else {
            Text::Long([path, json].concat().into())
        };
        Self { text, path_len: path.len() }
    }

    fn text(&self) -> &str {
        match &self.text {
            Text::Short(len, bytes) => {
                str::from_utf8(&bytes[..usize::from(*len)]).unwrap_or_default()
            }
            Text::Long(text) => text,
        }
    }

    fn under(self, outer: &str) -> Self {
        Self::of(&joined(outer, self.path()), &self.text()[self.path_len..])
    }

    /// Shows `read` the value.
    pub(super) fn with_value<R>(&self, read: impl FnOnce(Cursor<'_>) -> Option<R>) -> Option<R> {
        // The parser finds a scalar only within brackets.
        let json = &format!("[{}]", &self.text()[self.path_len..]);
        let (mut parser, list) =
            syntax::lone_value(json, &Vocabulary::default(), Parser::new(usize::MAX, true))?;
        let result = read(parser.tree.at(json, list).only_child()?);
        parser.recycle();
        parser.tree.recycle();
        result
    }

    /// Where it stands, such as `items[1]`.
    pub fn path(&self) -> &str {
        &self.text()[..self.path_len]
    }

    /// The value as a `U`, if it is one. `serde_json::Value` suits any.
    pub fn parse<U: DeserializeOwned>(&self) -> Option<U> {
        self.with_value(|value| U::deserialize(value).ok())
    }
}

impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        let equal = self.with_value(|own| other.with_value(|others| Some(own == others)));
        self.path() == other.path() && equal == Some(true)
    }
}

/// Prints the value as JSON.
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.with_value(|value| Some(value.to_json())).unwrap_or_default())
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Part")
            .field("path", &self.path())
            .field("value", &format_args!("{self}"))
            .finish()
    }
}
