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
use std::ops::Range;

/// The progress of a streamed reply, for display. Only the final result has passed every check. An
/// event serializes as in `{"event": "item", "path": "[0]", "value": 7}`.
///
/// The accepted value never contradicts an event unless a `Restart` follows it. So a string pauses
/// at a backslash that may be raw, and JSON after the answer, such as `[1]`, is not shown. In
/// salvage mode, a part that will be dropped causes a `Restart` and ends that reply's events. A
/// value that was salvaged, merged from a retry, cached or read in pieces is shown whole at the
/// end, after a `Restart` if anything was shown before.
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
    /// Discard all that was shown: a retry begins, or the model has started another answer.
    Restart,
    /// The run is over, with the value's status, or `None` if it failed. This comes once, last.
    Finished(Option<Status>),
    /// A tool call of a [turn](crate::tools::Turn) begins, and its arguments follow under its path.
    /// Only display it, and run the calls of the turn's result.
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
                let name = if matches!(self, Self::Field(_)) { "field" } else { "item" };
                map.serialize_entry("event", name)?;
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
    /// Its path starts these bytes and its JSON ends them, unless they are `long`. Most parts are
    /// short and never looked at, so those cost no allocation.
    short: [u8; SHORT_BYTES],
    long: Option<Box<[u8]>>,
    path_len: u32,
    json_len: u32,
}

const SHORT_BYTES: usize = 48;

impl Part {
    /// The part whose JSON is at `span` in `text`.
    #[inline(always)]
    pub(super) fn new(path: &str, text: &str, span: Range<usize>) -> Self {
        let (path, text) = (path.as_bytes(), &text.as_bytes()[..span.end]);
        let (path_len, json_len) = (path.len() as u32, span.len() as u32);
        // A copy of a fixed size takes no call, so the JSON is copied with what stands before it.
        if let Some(mut short) = text.last_chunk().copied()
            && path.len() + span.len() <= SHORT_BYTES
        {
            short[..path.len()].copy_from_slice(path);
            return Self { short, long: None, path_len, json_len };
        }
        let mut long = Vec::with_capacity(path.len() + span.len());
        long.extend_from_slice(path);
        long.extend_from_slice(&text[span]);
        Self { short: [0; SHORT_BYTES], long: Some(long.into()), path_len, json_len }
    }

    fn bytes(&self) -> &[u8] {
        self.long.as_deref().unwrap_or(&self.short)
    }

    fn json(&self) -> &str {
        let bytes = self.bytes();
        str::from_utf8(&bytes[bytes.len() - self.json_len as usize..]).unwrap_or_default()
    }

    fn under(self, outer: &str) -> Self {
        Self::new(&joined(outer, self.path()), self.json(), 0..self.json_len as usize)
    }

    /// Shows `read` the value.
    pub(super) fn with_value<R>(&self, read: impl FnOnce(Cursor<'_>) -> Option<R>) -> Option<R> {
        // The parser finds a scalar only within brackets.
        let json = &format!("[{}]", self.json());
        let (mut parser, list) =
            syntax::lone_value(json, &Vocabulary::default(), Parser::new(usize::MAX, true))?;
        let result = read(parser.tree.at(json, list).only_child()?);
        parser.recycle();
        parser.tree.recycle();
        result
    }

    /// Where it stands, such as `items[1]`.
    pub fn path(&self) -> &str {
        str::from_utf8(&self.bytes()[..self.path_len as usize]).unwrap_or_default()
    }

    /// The value as a `U`, if it is one. Any value parses as a `serde_json::Value`.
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
