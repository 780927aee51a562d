//! A value's schema, with its rules and notes.

use super::description::{Attr, Field, Source};
use super::probe;
use crate::schema::hooks::{self, Check, Hook};
use schemars::SchemaGenerator;
use serde_json::{Value, json};

impl Field<'_> {
    pub(super) fn schema(&self, generator: &mut SchemaGenerator) -> Value {
        let schema = match self.wire.source {
            Source::Type { reference, .. } => reference(generator).into(),
            Source::Function { read, own } => probe::schema(generator, read, own),
        };
        constrained(self.with_reader(schema), self.attrs)
    }

    /// `schema` with the field's own `Deserialize`, which an untagged enum around it would silence.
    pub(super) fn with_reader(&self, mut schema: Value) -> Value {
        if schema.get("type").or(schema.get("anyOf")).is_some() {
            let index = hooks::register(Hook::Parse(self.wire.parse));
            super::set_private(&mut schema, hooks::READER, json!(index));
        }
        schema
    }

    pub(super) fn has_default(&self) -> bool {
        self.attrs.iter().any(|attr| matches!(attr, Attr::Default { .. }))
    }
}

/// `schema` with the rules and notes among `attrs`. Each rule is a schema of its own beside it, so
/// that none replaces a keyword that is already there.
pub(super) fn constrained(mut schema: Value, attrs: &[Attr<'_>]) -> Value {
    let mut rules = Vec::new();
    for attr in attrs {
        if let Some(rule) = rule(attr) {
            rules.push(rule);
        }
    }
    if !rules.is_empty() || !schema.is_object() {
        rules.insert(0, schema);
        schema = json!({ "allOf": rules });
    }
    if let Some(text) = doc(attrs) {
        schema["description"] = json!(text);
    }
    let mut examples = Vec::new();
    for attr in attrs {
        if let Attr::Example(example) = attr {
            examples.push(example());
        }
    }
    if !examples.is_empty() {
        schema["examples"] = Value::Array(examples);
    }
    schema
}

pub(super) fn doc(attrs: &[Attr<'_>]) -> Option<&'static str> {
    attrs.iter().find_map(|attr| if let Attr::Doc(text) = attr { Some(*text) } else { None })
}

/// The derive has made sure that the value's type is one that the rule applies to.
fn rule(attr: &Attr<'_>) -> Option<Value> {
    Some(match attr {
        Attr::OneOf(values, synonyms) => {
            // Null is left to the type, which allows it only for an `Option`.
            let mut values = values();
            values.as_array_mut()?.push(Value::Null);
            let mut schema = json!({ "enum": values });
            let mut spellings = json!({});
            for &(synonym, value) in *synonyms {
                spellings[synonym] = Value::from(value);
            }
            super::set_private(&mut schema, hooks::SYNONYMS, spellings);
            schema
        }
        Attr::Min(bound) => json!({ "minimum": bound() }),
        Attr::Max(bound) => json!({ "maximum": bound() }),
        Attr::ExclusiveMin(bound) => json!({ "exclusiveMinimum": bound() }),
        Attr::ExclusiveMax(bound) => json!({ "exclusiveMaximum": bound() }),
        Attr::MultipleOf(step) => json!({ "multipleOf": step() }),
        Attr::MinLen(len) => json!({ "minLength": len, "minItems": len, "minProperties": len }),
        Attr::MaxLen(len) => json!({ "maxLength": len, "maxItems": len, "maxProperties": len }),
        Attr::NotBlank => json!({ "pattern": hooks::NOT_BLANK }),
        Attr::Pattern(pattern) => json!({ "pattern": pattern }),
        Attr::Format(format) => json!({ "format": format }),
        Attr::Unique => json!({ "uniqueItems": true }),
        Attr::Sourced(flag) if hooks::collecting() => json!({ hooks::SOURCED: flag }),
        Attr::Complete(flag) if hooks::collecting() => json!({ hooks::COMPLETE: flag }),
        Attr::Each(attrs) => {
            let item = constrained(json!({}), attrs);
            json!({ "items": item, "additionalProperties": item })
        }
        Attr::Check(check) => return check_schema(*check),
        _ => return None,
    })
}

pub(super) fn check_schema(check: Check) -> Option<Value> {
    let index = hooks::register(Hook::Check(check))?;
    Some(json!({ format!("{}{index}", hooks::CHECK): [] }))
}

/// Lists the aliases and synonyms among `attrs` as other spellings of `name`.
pub(super) fn add_spellings(schema: &mut Value, name: &str, attrs: &[Attr<'_>]) {
    if !hooks::collecting() {
        return;
    }
    for attr in attrs {
        match attr {
            Attr::Alias(alias) => schema[hooks::ALIASES][*alias] = json!(name),
            Attr::Synonym(synonym) => schema[hooks::SYNONYMS][*synonym] = json!(name),
            _ => {}
        }
    }
}
