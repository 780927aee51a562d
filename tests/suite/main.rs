//! The integration tests, in one binary so that they link once.

mod agent;
#[cfg(feature = "client")]
mod backend;
#[cfg(feature = "wire")]
mod batches;
mod cache;
mod calibration;
mod cases;
#[cfg(feature = "client")]
mod clouds;
mod conversation;
mod damage;
mod derive_rules;
mod derive_serde;
mod dialects;
mod doubts;
mod extract;
mod history;
mod inventions;
mod jobs;
mod ladder;
mod limits;
mod map_keys;
#[cfg(feature = "mask")]
mod mask;
mod mends;
mod mutations;
#[cfg(feature = "wire")]
mod own_client;
mod partial;
mod patterns;
mod pieces;
mod pins;
mod prompts;
mod properties;
#[cfg(feature = "client")]
mod provider_faults;
#[cfg(feature = "client")]
mod provider_state;
mod queries;
mod repairs;
mod report;
mod resuming;
mod review;
mod rows;
mod runtime_schema;
#[cfg(feature = "client")]
mod server_faults;
mod sources;
mod streaming;
mod support;
mod suspects;
mod tables;
mod targeted;
mod text_calls;
#[cfg(feature = "client")]
mod tool_choice;
mod tools;
mod turns;
mod typed_cases;
mod typed_faults;
mod unfaithful;
mod updates;
#[cfg(feature = "client")]
mod wire;
