//! Reaching a model: each API's JSON, the ready client that carries it, and token masks.

#[cfg(feature = "client")]
pub mod backend;
#[cfg(feature = "mask")]
pub mod mask;
#[cfg(feature = "wire")]
pub mod wire;
