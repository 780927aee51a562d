//! Stands in for the regex engines when the `pattern` feature is off.

const NEEDS_FEATURE: &str = "it needs the `pattern` feature of llm-json-core";

#[derive(Clone, Debug)]
pub(crate) enum Engine {}

impl Engine {
    pub(crate) fn ecma(_: &str) -> Result<Self, String> {
        Err(NEEDS_FEATURE.to_owned())
    }

    pub(crate) fn rust(_: &str) -> Result<Self, String> {
        Err(NEEDS_FEATURE.to_owned())
    }

    pub(crate) fn is_match(&self, _: &str) -> bool {
        match *self {}
    }

    pub(crate) fn portable(&self) -> Option<String> {
        match *self {}
    }
}
