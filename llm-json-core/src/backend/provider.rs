//! What differs between the providers' requests.

use crate::extract::Request;
use crate::reply::{Constraint, Dialect};
use crate::schema::SchemaError;
use genai::ModelIden;
use genai::adapter::AdapterKind;
use genai::chat::ChatOptions;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
    Compatible,
}

impl Provider {
    pub(super) fn url(self) -> &'static str {
        match self {
            Self::OpenAi => "https://api.openai.com/v1/",
            Self::Anthropic => "https://api.anthropic.com/v1/",
            Self::Gemini => "https://generativelanguage.googleapis.com/v1beta/",
            Self::Compatible => "http://localhost:11434/v1/",
        }
    }

    /// `url` as genai needs it, ending in a slash before any query.
    pub(super) fn base_url(self, url: &str) -> String {
        let url = url.trim();
        let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let base = base.trim_end_matches('/').trim_end_matches("/chat/completions");
        let version = match self {
            _ if base.matches('/').count() > 2 => "",
            Self::Gemini => "/v1beta",
            _ => "/v1",
        };
        format!("{base}{version}/{query}")
    }

    pub(super) fn key_variable(self) -> Option<&'static str> {
        match self {
            Self::OpenAi => Some("OPENAI_API_KEY"),
            Self::Anthropic => Some("ANTHROPIC_API_KEY"),
            Self::Gemini => Some("GEMINI_API_KEY"),
            Self::Compatible => None,
        }
    }

    pub(super) fn dialect(self) -> Dialect {
        match self {
            Self::OpenAi => Dialect::OpenAi,
            Self::Anthropic => Dialect::Anthropic,
            Self::Gemini => Dialect::Gemini,
            Self::Compatible => Dialect::LlamaCpp,
        }
    }

    /// genai reads settings into some names, such as an effort into `mistral-medium`. Where the
    /// name goes in the body, it is shown none.
    pub(super) fn model(self, name: &str) -> ModelIden {
        match self {
            Self::OpenAi | Self::Compatible => ModelIden::new(AdapterKind::OpenAI, "model"),
            Self::Anthropic => ModelIden::new(AdapterKind::Anthropic, name),
            Self::Gemini => ModelIden::new(AdapterKind::Gemini, name),
        }
    }

    /// The next weaker constraint. Anthropic has no JSON mode.
    pub(super) fn below(self, constraint: Constraint) -> Option<Constraint> {
        match constraint {
            Constraint::Schema(_) if self != Self::Anthropic => Some(Constraint::Json),
            Constraint::Schema(_) | Constraint::Json => Some(Constraint::PromptOnly),
            Constraint::PromptOnly => None,
        }
    }

    /// The schema goes straight into the body, because genai's own option rewrites it.
    pub(super) fn options(
        self,
        model: &str,
        request: &Request,
        constraint: Constraint,
    ) -> Result<ChatOptions, SchemaError> {
        let schema = match constraint {
            Constraint::Schema(dialect) => Some(request.schema().lower(dialect)?.to_value()),
            _ => None,
        };
        let (temperature, max_tokens) = (request.temperature(), request.max_tokens());
        let wants_json = constraint != Constraint::PromptOnly;
        let body = match self {
            Self::OpenAi | Self::Compatible => {
                let format = schema.map_or(json!({ "type": "json_object" }), |schema| {
                    let spec = json!({ "name": "answer", "strict": true, "schema": schema });
                    json!({ "type": "json_schema", "json_schema": spec })
                });
                let limit =
                    if self == Self::OpenAi { "max_completion_tokens" } else { "max_tokens" };
                given(json!({
                    "model": model,
                    "temperature": temperature,
                    limit: max_tokens,
                    "response_format": wants_json.then_some(format),
                }))
            }
            Self::Anthropic => given(json!({
                "temperature": temperature,
                "max_tokens": max_tokens,
                "output_config": schema.map(|schema| json!({ "format": { "type": "json_schema", "schema": schema } })),
            })),
            Self::Gemini => json!({
                "generationConfig": given(json!({
                    "temperature": temperature,
                    "maxOutputTokens": max_tokens,
                    "responseMimeType": wants_json.then_some("application/json"),
                    "responseJsonSchema": schema,
                })),
            }),
        };
        Ok(ChatOptions::default().with_extra_body(body).with_capture_usage(true))
    }
}

/// `object` less its null members.
fn given(mut object: Value) -> Value {
    object
        .as_object_mut()
        .into_iter()
        .for_each(|members| members.retain(|_, value| !value.is_null()));
    object
}
