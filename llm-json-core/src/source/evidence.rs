//! The places where a value stands.

pub use crate::base::outcome::Span;
#[cfg(feature = "store")]
use serde::{Deserialize, Deserializer};
use serde::{Serialize, Serializer};
use std::sync::Arc;

/// Where a value stands in its sources. That it stands there does not prove it the right one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Evidence(Arc<[Span]>);

impl Evidence {
    /// Leaves `spans` empty, to be filled for the next value.
    pub(super) fn take(spans: &mut Vec<Span>) -> Self {
        Self(spans.drain(..).collect())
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

#[cfg(feature = "store")]
impl<'de> Deserialize<'de> for Evidence {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::take(&mut Vec::deserialize(deserializer)?))
    }
}
