//! Which rules each target takes as keywords.

use super::Target;
use super::json::Json;
use crate::basics::format::Format;
use crate::reply::Dialect::{Anthropic, Gemini, LlamaCpp, OpenAi};
use crate::schema::{Form, Rule, Ty};

/// Grammar engines unroll a length into that many states, and refuse or stall on large ones.
const MAX_UNROLLED: usize = 100;
const MAX_UNROLLED_CHARS: usize = 1000;

/// Adds `rule` to `schema` as far as `target` takes it, and gives whether that says all of it.
pub(super) fn express(target: Target, rule: &Rule, ty: &Ty, schema: &mut Json) -> bool {
    let json_type = schema.get("type").and_then(Json::as_str).unwrap_or_default().to_owned();
    let (min_len, max_len) = match json_type.as_str() {
        "array" => ("minItems", "maxItems"),
        "object" => ("minProperties", "maxProperties"),
        _ => ("minLength", "maxLength"),
    };
    let (keyword, value) = match rule {
        Rule::Min(bound) => (
            if bound.exclusive { "exclusiveMinimum" } else { "minimum" },
            Json::parsed(&bound.text),
        ),
        Rule::Max(bound) => (
            if bound.exclusive { "exclusiveMaximum" } else { "maximum" },
            Json::parsed(&bound.text),
        ),
        Rule::MultipleOf(_, step) => ("multipleOf", Json::parsed(step)),
        Rule::MinLen(len) => (min_len, Json::leaf(*len)),
        Rule::MaxLen(len) => (max_len, Json::leaf(*len)),
        Rule::NotBlank => ("pattern", Json::leaf(r"\S")),
        Rule::Pattern(pattern) if target == Target::Standard => {
            ("pattern", Json::leaf(pattern.source.as_str()))
        }
        Rule::Pattern(pattern) => ("pattern", Json::leaf(pattern.spelled_out())),
        Rule::Format(format) => ("format", Json::leaf(format.name())),
        Rule::Unique => ("uniqueItems", Json::leaf(true)),
        Rule::OneOf(values) => (
            "enum",
            Json::List(values.iter().map(|value| Json::parsed(&value.to_json())).collect()),
        ),
    };
    if takes(target, rule, ty, &json_type) {
        if schema.get(keyword).is_none() {
            schema.set(keyword, value);
            return true;
        }
        if target == Target::Standard {
            let mut others = schema.get("allOf").map(Json::items).unwrap_or_default().to_vec();
            others.push(Json::EMPTY.with(keyword, value));
            schema.set("allOf", Json::List(others));
            return true;
        }
    }
    // A weaker keyword still rules out the commonest fault, an empty value.
    let at_least_one = Rule::MinLen(1);
    if matches!(rule, Rule::NotBlank | Rule::MinLen(_))
        && schema.get(min_len).is_none()
        && takes(target, &at_least_one, ty, &json_type)
    {
        schema.set(min_len, Json::leaf(1));
    }
    false
}

fn takes(target: Target, rule: &Rule, ty: &Ty, json_type: &str) -> bool {
    if target == Target::Standard {
        return true;
    }
    // `None` is the mask.
    let dialect = target.dialect();
    match rule {
        Rule::Min(bound) | Rule::Max(bound) => match dialect {
            None => !bound.remote || bound.text.len() < 12,
            Some(OpenAi) => true,
            Some(Anthropic) => false,
            Some(Gemini) => !bound.exclusive,
            Some(LlamaCpp) => json_type == "integer" && bound.text.parse::<i32>().is_ok(),
        },
        Rule::MultipleOf(..) => matches!(dialect, None | Some(OpenAi)),
        Rule::MinLen(len) | Rule::MaxLen(len) => match (json_type, dialect) {
            ("array", None | Some(OpenAi)) => true,
            ("array", Some(Anthropic)) => matches!(rule, Rule::MinLen(1)),
            ("array", _) => *len <= MAX_UNROLLED || ty.tuple().is_some(),
            ("string", None | Some(LlamaCpp)) => *len <= MAX_UNROLLED_CHARS,
            _ => false,
        },
        Rule::Pattern(pattern) => {
            let pattern = pattern.spelled_out();
            is_portable(pattern)
                && match dialect {
                    None | Some(OpenAi) => true,
                    Some(Anthropic) => !has_large_range(pattern),
                    Some(Gemini) => false,
                    Some(LlamaCpp) => suits_llama_cpp(pattern),
                }
        }
        Rule::Format(format) => match dialect {
            None | Some(Anthropic) => true,
            Some(OpenAi) => *format != Format::Uri,
            Some(Gemini) => matches!(format, Format::Date | Format::Time | Format::DateTime),
            Some(LlamaCpp) => {
                matches!(format, Format::Date | Format::Time | Format::DateTime | Format::Uuid)
            }
        },
        Rule::OneOf(_) => match ty.form {
            Form::Integer | Form::Number | Form::Decimal => true,
            Form::Bool => dialect != Some(Gemini),
            _ => dialect.is_none(),
        },
        Rule::NotBlank | Rule::Unique => false,
    }
}

/// Whether `pattern` keeps to the syntax that all engines share.
fn is_portable(pattern: &str) -> bool {
    let flags_or_names = pattern.replace("(?:", "").contains("(?");
    let rust_only =
        [r"\p", r"\P", r"\b", r"\B", r"\A", r"\z", r"\x{", r"\u{", "[:", "&&", "--", "~~"];
    !flags_or_names
        && !rust_only.iter().any(|syntax| pattern.contains(syntax))
        && !has_nested_class(pattern)
}

fn has_nested_class(pattern: &str) -> bool {
    pattern.split(']').any(|piece| piece.replace(r"\[", "").matches('[').count() > 1)
}

fn has_large_range(pattern: &str) -> bool {
    let ranges = pattern.split('{').skip(1).filter_map(|rest| rest.split('}').next());
    ranges
        .flat_map(|range| range.split(','))
        .any(|count| count.parse().is_ok_and(|count: usize| count > MAX_UNROLLED))
}

/// llama.cpp needs both anchors, and copies the pattern into the grammar of the raw JSON text, where
/// anything that can match a quote or a backslash would break the string.
fn suits_llama_cpp(pattern: &str) -> bool {
    let Some(body) = pattern.strip_prefix('^').and_then(|rest| rest.strip_suffix('$')) else {
        return false;
    };
    let body = body.replace(r"\.", "");
    !body.contains(['.', '\\', '"', '^', '$']) && !body.contains("(?") && !has_large_range(&body)
}
