//! A schema as the page's script reads it, to refuse at once what `apply` would.

use crate::base::path::key_step;
use crate::schema::{Field, Form, OwnFormat, Rest, Rule, Ty, TypeGraph};
use serde_json::{Value, json};

/// Each type of `graph`. Types name one another by their places in this list.
pub(super) fn types(graph: &TypeGraph) -> Value {
    let mut types = Vec::new();
    for ty in &graph.types {
        let mut described = form(ty, graph);
        described["rules"] = ty.rules.iter().map(rule).collect();
        described["name"] = json!(ty.name);
        types.push(described);
    }
    Value::Array(types)
}

fn form(ty: &Ty, graph: &TypeGraph) -> Value {
    match &ty.form {
        Form::Any => json!({"form": "any"}),
        Form::Never => json!({"form": "never"}),
        Form::Null => json!({"form": "null"}),
        Form::Bool => json!({"form": "bool"}),
        Form::String => json!({"form": "text"}),
        // A Rust integer has its limits among its rules. A `Value` holds 64 bits, or else a float.
        Form::Integer if graph.typed => json!({"form": "number", "held_as": "integer"}),
        Form::Integer => json!({"form": "number", "held_as": "64 bits"}),
        Form::Number if graph.typed => json!({"form": "number", "held_as": "float"}),
        Form::Number => json!({"form": "number", "held_as": "64 bits or float"}),
        Form::Decimal => json!({"form": "number", "held_as": "decimal"}),
        Form::Choice(choices) => {
            let is_open = choices.catch_all_but.is_some();
            json!({"form": "choice", "choices": choices.values, "is_open": is_open})
        }
        Form::List(list) => json!({"form": "list", "prefix": list.prefix, "item": list.item}),
        Form::Object(object) => {
            let mut fields = Vec::new();
            for possible in graph.possible_fields(object) {
                fields.push(field(possible));
            }
            let mut patterns = Vec::new();
            for pattern in &object.patterns {
                patterns.push(json!(pattern.source()));
            }
            let rest = if let Rest::Keep(rest) = object.rest { Some(rest) } else { None };
            json!({
                "form": "object",
                "fields": fields,
                "patterns": patterns,
                "patterned": object.patterned,
                "rest": rest,
                "key": object.key,
            })
        }
        Form::Optional { some, none } => json!({"form": "union", "branches": [some, none]}),
        Form::Union(union) => json!({"form": "union", "branches": union.branches}),
    }
}

fn field(Field { name, ty, required, notes, .. }: &Field) -> Value {
    json!({
        "key": name,
        "step": key_step(name),
        "type": ty,
        "is_required": required,
        "about": notes.description,
    })
}

fn rule(rule: &Rule) -> Value {
    let (name, limit) = match rule {
        Rule::Min(bound) if bound.exclusive => ("above", json!(bound.text)),
        Rule::Min(bound) => ("min", json!(bound.text)),
        Rule::Max(bound) if bound.exclusive => ("below", json!(bound.text)),
        Rule::Max(bound) => ("max", json!(bound.text)),
        Rule::MultipleOf(_, step) => ("multiple_of", json!(step)),
        Rule::NonZero => ("not_zero", Value::Null),
        Rule::SinglePrecision => ("single_precision", Value::Null),
        Rule::MinLen(length) => ("min_length", json!(length)),
        Rule::MaxLen(length) => ("max_length", json!(length)),
        Rule::NotBlank => ("not_blank", Value::Null),
        Rule::Pattern(pattern) => {
            ("pattern", json!(pattern.portable().as_deref().unwrap_or(pattern.source())))
        }
        Rule::Format(format) => ("format", json!(format.name())),
        Rule::OwnFormat(format) => ("format", json!(own_format(*format))),
        Rule::Unique => ("unique", Value::Null),
        Rule::OneOf(values) => ("one_of", values.iter().map(|value| value.to_json()).collect()),
    };
    json!({"name": name, "limit": limit})
}

fn own_format(format: OwnFormat) -> &'static str {
    match format {
        OwnFormat::NaiveDateTime => "partial-date-time",
        OwnFormat::NaiveTime | OwnFormat::FractionalTime => "partial-time",
        OwnFormat::Zoned => "zoned-date-time",
        OwnFormat::SpacedDateTime => "spaced-date-time",
        OwnFormat::SpacedNaiveDateTime => "spaced-partial-date-time",
    }
}
