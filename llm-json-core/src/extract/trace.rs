//! `tracing` spans. Paths, issues and errors can quote a reply, so they count as its text.

use super::{Attempt, Record};
use tracing::field::Empty;
use tracing::{Span, info_span};

pub(super) struct Trace {
    extraction: Span,
    pub(super) attempt: Span,
    with_text: bool,
}

impl Trace {
    pub(super) fn start(label: &str, with_text: bool) -> Self {
        let extraction = info_span!(target: "llm_json_core", "extraction", label, status = Empty, failure = Empty, attempts = Empty, tokens = Empty);
        Self { extraction, attempt: Span::none(), with_text }
    }

    pub(super) fn begin_attempt(&mut self, number: usize, model: Option<&str>) {
        self.attempt = info_span!(
            target: "llm_json_core",
            parent: &self.extraction,
            "attempt",
            number,
            model,
            outcome = Empty,
            layer = Empty,
            issues = Empty,
            repairs = Empty,
            input_tokens = Empty,
            output_tokens = Empty,
            prompt = Empty,
            reply = Empty,
            error = Empty,
        );
    }

    pub(super) fn end_attempt(&mut self, attempt: &Attempt) {
        let span = std::mem::replace(&mut self.attempt, Span::none());
        span.record("outcome", attempt.outcome.as_str())
            .record("layer", attempt.layer().map(|layer| layer.as_str()))
            .record("issues", attempt.issues.len())
            .record("repairs", attempt.repairs.len())
            .record("input_tokens", attempt.usage.input_tokens)
            .record("output_tokens", attempt.usage.output_tokens);
        if self.with_text {
            span.record("prompt", attempt.prompt.as_str())
                .record("reply", attempt.reply.text.as_str())
                .record("error", attempt.error.as_ref().map(ToString::to_string));
        }
    }

    pub(super) fn end(&self, record: &Record) {
        (self.extraction.record("status", record.status.map(|status| status.as_str())))
            .record("failure", record.failure.map(|kind| kind.as_str()))
            .record("attempts", record.attempts.len())
            .record("tokens", record.usage().total());
    }
}
