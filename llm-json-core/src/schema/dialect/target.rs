//! What a JSON Schema is written for.

use crate::base::reply::Dialect;
use crate::schema::facts::{Facts, LLGUIDANCE};

/// Who will read the JSON Schema.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Standard,
    Provider(Dialect),
    Mask,
}

impl Target {
    /// What it can express, unless that is everything.
    pub(super) fn facts(self) -> Option<&'static Facts> {
        match self {
            Self::Standard => None,
            Self::Provider(dialect) => Some(dialect.facts()),
            Self::Mask => Some(&LLGUIDANCE),
        }
    }

    pub(super) fn has(self, fact: impl FnOnce(&Facts) -> bool) -> bool {
        self.facts().is_some_and(fact)
    }
}
