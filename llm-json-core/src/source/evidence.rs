//! The places where a value stands.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::ops::Range;
use std::sync::Arc;

/// One place in a source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Span {
    /// The source's [name](super::Source::named).
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// In bytes of the source's text, on character bounds.
    pub range: Range<usize>,
    /// The line on which it starts, from 1.
    pub line: usize,
    /// The character of that line at which it starts, from 1.
    pub column: usize,
}

/// Where a value stands in its sources. That it stands there does not prove it the right one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Evidence(Arc<[Span]>);

impl Evidence {
    pub(crate) fn new(spans: Vec<Span>) -> Self {
        Self(spans.into())
    }

    /// Its places. Of a value that stands in over a hundred, the later ones may be left out.
    pub fn spans(&self) -> &[Span] {
        &self.0
    }

    /// Whether it has any.
    pub fn is_found(&self) -> bool {
        !self.0.is_empty()
    }
}

impl Serialize for Evidence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.spans().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Evidence {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::new)
    }
}
