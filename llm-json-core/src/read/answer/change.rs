//! One change to a stored value.

use super::node::Node;
use crate::base::text::one_line;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use std::fmt;

/// One value that an update has added, replaced or removed. It prints as a line such as
/// `age: changed from 41 to 42`, and its JSON leaves out an `old` or `new` that there is not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// Where it is in the new value, such as `lines[3].qty`, or where it was if it has been removed.
    pub path: String,
    /// What was there, unless it has been added.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "even_null")]
    pub old: Option<Value>,
    /// What is there now, unless it has been removed.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "even_null")]
    pub new: Option<Value>,
}

impl Change {
    pub(crate) fn new(path: &str, old: Option<&Node>, new: Option<&Node>) -> Self {
        Self { path: path.to_owned(), old: old.map(Node::to_value), new: new.map(Node::to_value) }
    }
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match (&self.old, &self.new) {
            (Some(old), Some(new)) => format!("changed from {old} to {new}"),
            (Some(old), None) => format!("removed {old}"),
            (None, new) => format!("added {}", new.as_ref().unwrap_or(&Value::Null)),
        };
        if !self.path.is_empty() {
            write!(f, "{}: ", one_line(&self.path))?;
        }
        f.write_str(&one_line(&what))
    }
}
