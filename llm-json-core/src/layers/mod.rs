//! What plugs into the loop: one folder for each feature. The loop imports none of them.

pub mod jobs;
pub mod report;
pub(crate) mod sources;
pub(crate) mod store;
pub mod tools;
