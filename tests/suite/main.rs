//! The integration tests, in one binary so that they link once.

#[cfg(feature = "client")]
mod backend;
mod cases;
mod conversation;
mod damage;
mod derive_rules;
mod derive_serde;
mod dialects;
mod extract;
mod jobs;
mod ladder;
mod limits;
#[cfg(feature = "mask")]
mod mask;
mod partial;
mod patterns;
mod prompts;
mod properties;
mod repairs;
mod report;
mod runtime_schema;
#[cfg(feature = "client")]
mod server_faults;
mod streaming;
mod support;
mod targeted;
mod tools;
mod typed_cases;
mod typed_faults;
#[cfg(feature = "client")]
mod wire;
