//! What plugs into the loop: one folder for each feature. The loop imports none of them.

#[cfg(feature = "jobs")]
pub mod jobs;
#[cfg(feature = "report")]
pub mod report;
#[cfg(feature = "sources")]
pub(crate) mod sources;
#[cfg(feature = "store")]
pub(crate) mod store;
#[cfg(feature = "tools")]
pub mod tools;
#[cfg(feature = "update")]
mod update;
