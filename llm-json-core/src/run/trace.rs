//! `tracing` spans, with the `gen_ai.*` fields of OpenTelemetry's conventions. Paths, issues and
//! errors can quote a reply, so they count as its text.

use crate::base::reply::Finish;
use crate::model::conversation::Request;
use crate::model::record::{Attempt, Record};
use tracing::field::Empty;
use tracing::{Instrument, info_span};

pub(super) use tracing::Span;

/// Enters `span` whenever `future` is polled.
pub(super) fn instrument<F: Future>(future: F, span: Span) -> impl Future<Output = F::Output> {
    future.instrument(span)
}

pub(super) struct Trace {
    extraction: Span,
    with_text: bool,
}

impl Trace {
    pub(super) fn start(label: &str, task_id: Option<&str>, with_text: bool) -> Self {
        let extraction = info_span!(
            target: "llm_json_core",
            "extraction",
            label,
            task_id,
            status = Empty,
            failure = Empty,
            attempts = Empty,
            tokens = Empty,
            cost = Empty,
            doubts = Empty,
        );
        Self { extraction, with_text }
    }

    pub(super) fn begin_attempt(&self, request: &Request) -> Span {
        let rung = &request.rung;
        info_span!(
            target: "llm_json_core",
            parent: &self.extraction,
            "attempt",
            number = request.attempt,
            piece = request.piece(),
            opinion = request.opinion(),
            cached = Empty,
            model = rung.name,
            outcome = Empty,
            layer = Empty,
            issues = Empty,
            repairs = Empty,
            input_tokens = Empty,
            output_tokens = Empty,
            prompt = Empty,
            reply = Empty,
            error = Empty,
            otel.kind = "client",
            "error.type" = Empty,
            gen_ai.operation.name = "chat",
            gen_ai.provider.name = Empty,
            "gen_ai.output.type" = "json",
            gen_ai.request.model = rung.name,
            gen_ai.request.temperature = rung.temperature,
            gen_ai.request.max_tokens = rung.max_tokens,
            gen_ai.response.model = Empty,
            gen_ai.response.finish_reasons = Empty,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            gen_ai.usage.cache_read.input_tokens = Empty,
            gen_ai.usage.reasoning.output_tokens = Empty,
        )
    }

    pub(super) fn end_attempt(&self, span: &Span, attempt: &Attempt) {
        if span.is_disabled() {
            return;
        }
        let error_type = attempt
            .error
            .as_ref()
            .map(|error| if error.is_transient() { "transient" } else { "permanent" });
        span.record("outcome", attempt.outcome.as_str())
            .record("layer", attempt.layer().map(|layer| layer.as_str()))
            .record("issues", attempt.issues.len())
            .record("cached", attempt.cached.then_some(true))
            .record("repairs", attempt.repairs.len())
            .record("input_tokens", attempt.usage.input_tokens)
            .record("output_tokens", attempt.usage.output_tokens)
            .record("error.type", error_type)
            .record("gen_ai.response.model", &attempt.reply.model)
            .record("gen_ai.response.finish_reasons", attempt.reply.finish.map(finish_reason));
        // The conventions are for what a server counted.
        if !attempt.usage.estimated && !attempt.cached {
            span.record("gen_ai.usage.input_tokens", attempt.usage.input_tokens)
                .record("gen_ai.usage.output_tokens", attempt.usage.output_tokens)
                .record("gen_ai.usage.cache_read.input_tokens", attempt.usage.cached_tokens)
                .record("gen_ai.usage.reasoning.output_tokens", attempt.usage.reasoning_tokens);
        }
        if self.with_text {
            span.record("prompt", attempt.prompt.as_str())
                .record("reply", attempt.reply.text.as_str())
                .record("error", attempt.error.as_ref().map(ToString::to_string));
        }
    }

    pub(super) fn end(&self, record: &Record) {
        self.extraction
            .record("status", record.status.map(|status| status.as_str()))
            .record("failure", record.failure.map(|kind| kind.as_str()))
            .record("attempts", record.attempts.len())
            .record("doubts", record.status.map(|_| record.doubts.len()))
            .record("tokens", record.usage().total())
            .record("cost", record.cost().map(|cost| cost.amount()));
    }
}

fn finish_reason(finish: Finish) -> &'static str {
    match finish {
        Finish::Stop => "stop",
        Finish::Length => "length",
        Finish::Refusal => "refusal",
        Finish::ContentFilter => "content_filter",
    }
}
