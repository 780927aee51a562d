//! Which rules each target takes as keywords.

use super::json::Json;
use super::target::Target;
use crate::schema::{Form, Rule, Ty};

/// Above this, a float skips integers, and llguidance soon fails.
const MAX_MASKED_BOUND: f64 = 1e15;
/// llguidance unrolls a string's length into that many states, and stalls on large ones.
const MAX_MASKED_LENGTH: usize = 1000;

/// Adds `rule` to `schema` as far as `target` takes it, and gives whether that says all of it.
pub(super) fn express(target: Target, rule: &Rule, ty: &Ty, schema: &mut Json) -> bool {
    let json_type = schema.str_at("type").unwrap_or_default().to_owned();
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
        Rule::NonZero => ("not", Json::EMPTY.with("const", Json::leaf(0))),
        Rule::SinglePrecision => return true,
        Rule::OwnFormat(_) => return false,
        Rule::Pattern(pattern) if target == Target::Standard => {
            ("pattern", Json::leaf(pattern.source()))
        }
        Rule::Pattern(pattern) => match pattern.portable() {
            Some(portable) => ("pattern", Json::leaf(portable)),
            None => return false,
        },
        Rule::Format(format) => ("format", Json::leaf(format.name())),
        Rule::Unique => ("uniqueItems", Json::leaf(true)),
        Rule::OneOf(values) => ("enum", Json::parsed_list(&values.texts())),
    };
    if takes(target, rule, ty, &json_type) {
        if schema.get(keyword).is_none() {
            schema.set(keyword, value);
            return true;
        }
        if target == Target::Standard {
            let mut others = schema.items_at("allOf").to_vec();
            others.push(Json::EMPTY.with(keyword, value));
            schema.set("allOf", Json::List(others));
            return true;
        }
    }
    // A weaker keyword still rules out the commonest fault, an empty value.
    let at_least_one = Rule::MinLen(1);
    if target == Target::Mask
        && matches!(rule, Rule::NotBlank | Rule::MinLen(_))
        && schema.get(min_len).is_none()
        && takes(target, &at_least_one, ty, &json_type)
    {
        schema.set(min_len, Json::leaf(1));
    }
    false
}

fn takes(target: Target, rule: &Rule, ty: &Ty, json_type: &str) -> bool {
    let Some(facts) = target.facts() else { return true };
    match rule {
        Rule::OneOf(_) => match ty.form {
            Form::Integer | Form::Number | Form::Decimal => true,
            Form::Bool => facts.takes_boolean_enum,
            _ => facts.takes_compound_enum,
        },
        _ if target != Target::Mask => rule.is_of_form(ty),
        Rule::Min(bound) | Rule::Max(bound) => {
            bound.text.parse::<f64>().is_ok_and(|bound| bound.abs() < MAX_MASKED_BOUND)
        }
        Rule::MinLen(len) | Rule::MaxLen(len) => {
            json_type == "array" || json_type == "string" && *len <= MAX_MASKED_LENGTH
        }
        Rule::MultipleOf(..) | Rule::Pattern(_) | Rule::Format(_) => true,
        Rule::NotBlank
        | Rule::Unique
        | Rule::NonZero
        | Rule::SinglePrecision
        | Rule::OwnFormat(_) => false,
    }
}
