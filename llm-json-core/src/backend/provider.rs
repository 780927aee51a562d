//! What the client knows of each provider. A new one is one new entry here.

use super::wire::{self, Wire};
use crate::reply::Dialect;

pub(super) struct Provider {
    /// As OpenTelemetry's `gen_ai.provider.name` has it.
    pub(super) name: &'static str,
    pub(super) url: &'static str,
    pub(super) key_variable: Option<&'static str>,
    pub(super) wire: &'static dyn Wire,
    pub(super) dialect: Dialect,
    /// The dialect to try when the server calls a schema invalid, as one that copies OpenAI's
    /// validator does.
    pub(super) stricter_dialect: Option<Dialect>,
    /// Whether it cuts a prompt to the context's size, where others refuse it.
    pub(super) cuts_prompts: bool,
}

pub(super) static OPENAI: Provider = Provider {
    name: "openai",
    url: "https://api.openai.com/v1",
    key_variable: Some("OPENAI_API_KEY"),
    wire: &wire::Chat { limit_field: "max_completion_tokens" },
    dialect: Dialect::OpenAi,
    stricter_dialect: None,
    cuts_prompts: false,
};

pub(super) static ANTHROPIC: Provider = Provider {
    name: "anthropic",
    url: "https://api.anthropic.com/v1",
    key_variable: Some("ANTHROPIC_API_KEY"),
    wire: &wire::Messages,
    dialect: Dialect::Anthropic,
    stricter_dialect: None,
    cuts_prompts: false,
};

pub(super) static GEMINI: Provider = Provider {
    name: "gcp.gemini",
    url: "https://generativelanguage.googleapis.com/v1beta",
    key_variable: Some("GEMINI_API_KEY"),
    wire: &wire::GenerateContent,
    dialect: Dialect::Gemini,
    stricter_dialect: None,
    cuts_prompts: false,
};

pub(super) static COMPATIBLE: Provider = Provider {
    name: "openai_compatible",
    url: "",
    key_variable: None,
    wire: &wire::Chat { limit_field: "max_tokens" },
    dialect: Dialect::LlamaCpp,
    stricter_dialect: Some(Dialect::OpenAi),
    cuts_prompts: false,
};

pub(super) static OLLAMA: Provider =
    Provider { name: "ollama", url: "http://localhost:11434/v1", cuts_prompts: true, ..COMPATIBLE };
