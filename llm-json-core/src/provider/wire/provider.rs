//! What is known of each provider. A new one is one new entry here.

use crate::base::reply::Dialect;
use serde::{Deserialize, Serialize};

/// The APIs that providers speak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Form {
    Chat,
    Responses,
    Messages,
    GenerateContent,
}

pub(crate) struct Provider {
    /// As OpenTelemetry's `gen_ai.provider.name` has it.
    pub(crate) name: &'static str,
    pub(super) url: &'static str,
    /// The first of these that is set holds the key.
    pub(crate) key_variables: &'static [&'static str],
    pub(crate) form: Form,
    pub(super) dialect: Dialect,
    /// The dialect to try when the server calls a schema invalid, as one that copies OpenAI's
    /// validator does.
    pub(crate) stricter_dialect: Option<Dialect>,
    /// Whether it has followed OpenAI's changes: `max_completion_tokens`, `store`, and tools that
    /// work only on the Responses API.
    pub(super) is_openai: bool,
    /// Whether it has Ollama's limits: it cuts a long prompt where others refuse it, fetches no
    /// URL, and knows no tool choice and few keywords of a tool's schema.
    pub(super) is_ollama: bool,
}

pub(super) static COMPATIBLE: Provider = Provider {
    name: "openai_compatible",
    url: "",
    key_variables: &[],
    form: Form::Chat,
    dialect: Dialect::LlamaCpp,
    stricter_dialect: Some(Dialect::OpenAi),
    is_openai: false,
    is_ollama: false,
};

pub(super) static OLLAMA: Provider =
    Provider { name: "ollama", url: "http://localhost:11434/v1", is_ollama: true, ..COMPATIBLE };

pub(super) static OPENAI: Provider = Provider {
    name: "openai",
    url: "https://api.openai.com/v1",
    key_variables: &["OPENAI_API_KEY"],
    dialect: Dialect::OpenAi,
    stricter_dialect: None,
    is_openai: true,
    ..COMPATIBLE
};

pub(super) static ANTHROPIC: Provider = Provider {
    name: "anthropic",
    url: "https://api.anthropic.com/v1",
    key_variables: &["ANTHROPIC_API_KEY"],
    form: Form::Messages,
    dialect: Dialect::Anthropic,
    stricter_dialect: None,
    ..COMPATIBLE
};

pub(super) static GEMINI: Provider = Provider {
    name: "gcp.gemini",
    url: "https://generativelanguage.googleapis.com/v1beta",
    // The second is often set for another of Google's services.
    key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    form: Form::GenerateContent,
    dialect: Dialect::Gemini,
    stricter_dialect: None,
    ..COMPATIBLE
};

/// Whether this is one of OpenAI's models that have no chat API, such as `gpt-5.5-pro`.
pub(super) fn lacks_chat_api(model: &str) -> bool {
    ["gpt-", "o1-", "o3-", "o4-", "codex-"].iter().any(|family| model.starts_with(family))
        && model.split('-').any(|word| matches!(word, "pro" | "codex" | "research"))
}
