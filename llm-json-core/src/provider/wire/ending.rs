//! What each provider's word for the end of a reply means.

use crate::base::reply::Finish;
use crate::base::text::is_any_of;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Finished(Finish),
    /// The caller's own stop sequence, which may have come in the middle of the value.
    Interrupted,
    /// The server found fault with what the model wrote.
    Faulty,
    /// The server's own tools are still at work, and it wants the turn back to go on with it.
    Paused,
    /// The reply is being written in the background.
    Pending,
}

const ENDINGS: &[(Ending, &[&str])] = &[
    (
        Ending::Finished(Finish::Stop),
        &[
            "stop",
            "end_turn",
            "completed",
            "eos",
            "eos_token",
            "tool_calls",
            "function_call",
            "tool_use",
        ],
    ),
    (
        Ending::Finished(Finish::Length),
        &[
            "length",
            "max_tokens",
            "max_output_tokens",
            "model_length",
            "model_context_window_exceeded",
            "continuation",
        ],
    ),
    (Ending::Finished(Finish::Refusal), &["refusal"]),
    (
        Ending::Finished(Finish::ContentFilter),
        &[
            "content_filter",
            "sensitive",
            "safety",
            "image_safety",
            "recitation",
            "image_recitation",
            "blocklist",
            "prohibited_content",
            "image_prohibited_content",
            "spii",
            "language",
            "escalation",
            "model_armor",
            "pup_limited_disabled",
        ],
    ),
    (Ending::Interrupted, &["stop_sequence"]),
    (
        Ending::Faulty,
        &[
            "malformed_function_call",
            "malformed_response",
            "unexpected_tool_call",
            "too_many_tool_calls",
            "schema_enforcement_failed",
        ],
    ),
    (Ending::Paused, &["pause_turn"]),
    (Ending::Pending, &["queued", "in_progress"]),
];

impl Ending {
    pub(super) fn named(reason: &str) -> Option<Self> {
        ENDINGS.iter().find(|(_, words)| is_any_of(reason, words)).map(|(ending, _)| *ending)
    }
}
