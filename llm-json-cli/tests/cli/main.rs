//! The built binary, as a person uses it, against a server on loopback.

mod batches;
mod calls;
mod input;
mod live;
mod review;
mod sheet;
#[cfg(unix)]
mod stopping;
mod support;
mod work;
