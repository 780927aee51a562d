//! What a user interface is told while a reply is written.

use crate::outcome::Status;
use crate::syntax::{Parser, decode_prefix};
use crate::tree::{Cursor, Kind, NodeId, Slice, Tree};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fmt;
use std::sync::Arc;

/// Progress of a streamed reply. Only the final result has passed every check.
///
/// See [`StreamReader::take_events`](crate::StreamReader::take_events) and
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
}

/// A complete value inside an answer, after local repair.
#[derive(Clone)]
pub struct Part {
    path: String,
    tree: Arc<Tree>,
    root: NodeId,
}

impl Part {
    pub(super) fn new(path: String, value: Cursor<'_>) -> Self {
        let mut tree = Tree::default();
        let root = tree.graft(value, Some(Slice::default()));
        Self { path, tree: Arc::new(tree), root }
    }

    fn value(&self) -> Cursor<'_> {
        self.tree.at("", self.root)
    }

    /// Where it stands, such as `items[1]`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The value as a `U`, if it is one. `serde_json::Value` suits any.
    pub fn parse<U: DeserializeOwned>(&self) -> Option<U> {
        U::deserialize(self.value()).ok()
    }
}

impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.value() == other.value()
    }
}

/// Prints the value as JSON.
impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.value().to_json())
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Part")
            .field("path", &self.path)
            .field("value", &format_args!("{self}"))
            .finish()
    }
}

/// A view of the value so far, which costs nothing until it is asked for.
///
/// ```
/// use llm_json_core::LlmOutput;
///
/// let mut reader = Vec::<String>::decoder().stream();
/// let _ = reader.push(r#"["one", "tw"#);
/// assert_eq!(reader.snapshot().to_value(), serde_json::json!(["one", "tw"]));
/// ```
#[derive(Clone, Copy)]
pub struct Snapshot<'a>(Option<(&'a Parser, &'a str)>);

impl<'a> Snapshot<'a> {
    pub(crate) const EMPTY: Self = Self(None);

    pub(super) fn new(parser: &'a Parser, text: &'a str) -> Self {
        Self(Some((parser, text)))
    }

    /// The value as written and unchecked, with any unfinished string and no unfinished number.
    /// Null before it starts. This copies all of it.
    pub fn to_value(&self) -> Value {
        let Some((parser, text)) = self.0 else { return Value::Null };
        let Some(root) = parser.latest_root().map(|root| parser.tree.at(text, root)) else {
            return Value::Null;
        };
        let open = parser.open_string(text).map(|(key, content)| {
            let mut so_far = String::new();
            decode_prefix(&text[content], &mut so_far);
            (key, Value::String(so_far))
        });
        with_open_string(root, parser.depth().saturating_sub(1), open)
    }
}

/// `value`, with `open` added to the container that is `depth` levels down its last children.
fn with_open_string(value: Cursor<'_>, depth: usize, mut open: Option<(&str, Value)>) -> Value {
    if open.is_none() {
        return Value::deserialize(value).unwrap_or_default();
    }
    let last = value.children().len().wrapping_sub(1);
    let mut members: Vec<(&str, Value)> = (value.children().enumerate())
        .map(|(index, child)| {
            (
                child.key(),
                with_open_string(
                    child,
                    depth.saturating_sub(1),
                    open.take_if(|_| depth > 0 && index == last),
                ),
            )
        })
        .collect();
    members.extend(open);
    match value.kind() {
        Kind::Object => members.into_iter().collect(),
        _ => members.into_iter().map(|(_, item)| item).collect(),
    }
}

impl fmt::Debug for Snapshot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Snapshot").field(&self.to_value()).finish()
    }
}
