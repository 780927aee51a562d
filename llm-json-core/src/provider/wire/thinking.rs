//! A provider's own thinking, which stands in for the explanation that `think_first` asks for.

use super::provider::Form;
use serde_json::{Value, json};

/// Whether `model` is known by its name to think when it is sent [`fields`].
pub(super) fn can_think(model: &str) -> bool {
    let is_at_least = |family, least| version(model, family).is_some_and(|found| found >= least);
    is_at_least("gpt-", (5, 0)) && !model.contains("-chat")
        || is_at_least("o", (3, 0))
        || is_at_least("claude-", (4, 6))
        || is_at_least("gemini-", (2, 5)) && !model.contains("-lite")
}

/// Whether the caller's `body_fields` undo [`fields`], or tell the model not to think.
pub(super) fn is_turned_off(body_fields: &Value) -> bool {
    let switches = [
        ("/reasoning_effort", json!("none")),
        ("/reasoning", Value::Null),
        ("/reasoning/effort", json!("none")),
        ("/thinking", Value::Null),
        ("/thinking/type", json!("disabled")),
        ("/generationConfig/thinkingConfig/thinkingBudget", json!(0)),
    ];
    switches.iter().any(|(path, off)| {
        body_fields.pointer(path).is_some_and(|value| value.is_null() || value == off)
    })
}

/// What to merge into a request's body.
pub(super) fn fields(form: Form) -> Value {
    match form {
        Form::Chat => json!({ "reasoning_effort": "medium" }),
        Form::Responses => json!({ "reasoning": { "effort": "medium" } }),
        Form::Messages => json!({ "thinking": { "type": "adaptive" } }),
        // These models think unasked.
        Form::GenerateContent => {
            json!({ "generationConfig": { "thinkingConfig": { "includeThoughts": true } } })
        }
    }
}

/// The version of a model of `family`, such as (5, 6) of `gpt-5.6-mini` or (4, 6) of `claude-opus-4-6`.
pub(super) fn version(model: &str, family: &str) -> Option<(u8, u8)> {
    let name = model.trim_start_matches("ft:").strip_prefix(family)?;
    let mut parts = name.split(['-', '.', ':']).skip_while(|part| part.parse::<u8>().is_err());
    // Azure writes GPT-3.5 as `gpt-35`.
    let major = parts.next().filter(|major| major.len() == 1)?.parse().ok()?;
    let minor = parts.next().filter(|minor| minor.len() <= 2).and_then(|minor| minor.parse().ok());
    Some((major, minor.unwrap_or(0)))
}
