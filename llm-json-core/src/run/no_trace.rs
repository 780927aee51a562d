//! Stands in for `trace.rs` when the `tracing` feature is off.

use crate::model::conversation::Request;
use crate::model::record::{Attempt, Record};

#[derive(Clone)]
pub(super) struct Span;

impl Span {
    pub(super) fn in_scope<R>(&self, work: impl FnOnce() -> R) -> R {
        work()
    }

    pub(super) fn is_disabled(&self) -> bool {
        true
    }
}

pub(super) fn instrument<F: Future>(future: F, _: Span) -> F {
    future
}

pub(super) struct Trace;

impl Trace {
    pub(super) fn start(_: &str, _: Option<&str>, _: bool) -> Self {
        Self
    }

    pub(super) fn begin_attempt(&self, _: &Request) -> Span {
        Span
    }

    pub(super) fn end_attempt(&self, _: &Span, _: &Attempt) {}

    pub(super) fn end(&self, _: &Record) {}
}
