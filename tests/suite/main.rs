//! The integration tests, in one binary so that they link once.

#[cfg(feature = "client")]
mod backend;
mod cases;
mod derive_rules;
mod derive_serde;
mod dialects;
mod extract;
mod ladder;
mod limits;
#[cfg(feature = "mask")]
mod mask;
mod prompts;
mod properties;
mod repairs;
mod report;
mod runtime_schema;
mod streaming;
mod support;
