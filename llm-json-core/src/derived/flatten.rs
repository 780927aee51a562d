//! Types that share one object: flattened fields, and the content of an internally tagged variant.

use super::description::{Attr, Field, Source};
use super::{probe, values};
use crate::schema::hooks::{self, Check};
use schemars::SchemaGenerator;
use serde_json::{Map, Value, json};
use std::cell::Cell;
use std::collections::BTreeSet;

/// Past this, a type must be holding itself. It is then referred to, which the compiler reports.
const MAX_NESTING: usize = 16;

const COMBINERS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

thread_local! {
    static NESTING: Cell<usize> = const { Cell::new(0) };
}

/// A copy of the field's schema, which can be changed without changing its type's.
fn inlined(generator: &mut SchemaGenerator, field: &Field<'_>) -> Value {
    field.with_reader(match field.wire.source {
        Source::Function { read, own } => probe::schema(generator, read, own),
        Source::Type { reference, .. } if NESTING.get() == MAX_NESTING => {
            reference(generator).into()
        }
        Source::Type { inline, .. } => {
            NESTING.set(NESTING.get() + 1);
            let schema = inline(generator).into();
            NESTING.set(NESTING.get() - 1);
            schema
        }
    })
}

/// The content of an internally tagged variant, which still denies unknown keys if its type does.
pub(super) fn beside_tag(generator: &mut SchemaGenerator, field: &Field<'_>) -> Value {
    let mut schema = values::constrained(inlined(generator, field), field.attrs);
    Opener { generator, keeps_denial: true }.open(&mut schema, 0);
    schema
}

pub(super) fn flattened(generator: &mut SchemaGenerator, field: &Field<'_>) -> Value {
    let mut schema = inlined(generator, field);
    let optional = (field.wire.is_optional)();
    if optional {
        remove_null(&mut schema);
    }
    Opener { generator, keeps_denial: false }.open(&mut schema, 0);
    let keys = keys(&schema);
    if !optional || keys.is_empty() {
        return schema;
    }
    // serde turns any fault into `None`. So the value must be sound, or have none of its keys.
    let mut absent = json!({ "properties": {} });
    for key in &keys {
        absent["properties"][key] = json!(false);
    }
    // A skipped key is dropped either way, so it does not show that the value is there.
    visit(&mut schema, &mut |part| {
        let Some(Value::Object(properties)) = part.get("properties") else { return };
        for (key, property) in properties {
            if property.get(hooks::SKIP).is_some() {
                absent["properties"][key] = property.clone();
            }
        }
    });
    for keyword in [hooks::ALIASES, hooks::SYNONYMS] {
        visit(&mut schema, &mut |part| {
            let Some(Value::Object(spellings)) = part.get(keyword) else { return };
            for (spelling, name) in spellings {
                absent[keyword][spelling] = name.clone();
            }
        });
    }
    let mut present = vec![schema];
    for attr in field.attrs {
        if let Attr::Check(check @ Check { name: "", .. }) = attr
            && let Some(parses) = values::check_schema(*check)
        {
            present.push(parses);
        }
    }
    json!({ "anyOf": [{ "allOf": present }, absent] })
}

fn remove_null(schema: &mut Value) {
    if let Some(Value::Array(branches)) = schema.get_mut("anyOf") {
        branches.retain(|branch| branch["type"] != "null");
    }
}

/// One object that holds all of `parts`. A part's checks are told which keys are not its own.
pub(super) fn merged(mut parts: Vec<Value>) -> Value {
    let mut keys_by_part = Vec::new();
    for part in &parts {
        keys_by_part.push(keys(part));
    }
    for (index, part) in parts.iter_mut().enumerate() {
        let mut foreign = Vec::new();
        for keys in &keys_by_part {
            for key in keys {
                if !keys_by_part[index].contains(key) {
                    foreign.push(Value::from(key.as_str()));
                }
            }
        }
        visit(part, &mut |schema| {
            for (keyword, value) in schema {
                if keyword.starts_with(hooks::CHECK)
                    && let Value::Array(listed) = value
                {
                    listed.extend_from_slice(&foreign);
                }
            }
        });
    }
    json!({ "type": "object", "allOf": parts })
}

/// Calls `action` on each schema that applies to the same value as `schema`.
fn visit(schema: &mut Value, action: &mut dyn FnMut(&mut Map<String, Value>)) {
    let Value::Object(schema) = schema else { return };
    action(schema);
    for keyword in COMBINERS {
        let Some(Value::Array(parts)) = schema.get_mut(keyword) else { continue };
        for part in parts {
            visit(part, action);
        }
    }
}

/// The keys that `schema` declares, in any of its branches.
fn keys(schema: &Value) -> BTreeSet<String> {
    let mut all = BTreeSet::new();
    let mut open = vec![schema];
    while let Some(schema) = open.pop() {
        if let Some(properties) = schema["properties"].as_object() {
            for (key, _) in properties {
                all.insert(key.clone());
            }
        }
        for keyword in COMBINERS {
            let Value::Array(parts) = &schema[keyword] else { continue };
            for part in parts {
                open.push(part);
            }
        }
    }
    all
}

/// Rewrites a schema so that it speaks only of its own keys.
struct Opener<'a> {
    generator: &'a SchemaGenerator,
    keeps_denial: bool,
}

impl Opener<'_> {
    fn open(&self, value: &mut Value, references: usize) {
        if *value == json!(true) || *value == json!({}) {
            *value = json!({ "unevaluatedProperties": true });
            return;
        }
        let Value::Object(schema) = value else { return };
        if schema.get("anyOf").is_some_and(is_key_marker) {
            schema.remove("anyOf");
        }
        let target = schema.get("$ref").and_then(|reference| self.definition(reference.as_str()?));
        let references = references + usize::from(target.is_some());
        if let Some(target) = target
            && references < MAX_NESTING
        {
            schema.remove("$ref");
            if let Value::Array(parts) = schema.entry("allOf").or_insert(json!([])) {
                parts.push(target.clone());
            }
        }
        for keyword in COMBINERS {
            let Some(Value::Array(parts)) = schema.get_mut(keyword) else { continue };
            for part in parts {
                self.open(part, references);
            }
        }
        let additional = schema.remove("additionalProperties");
        let unevaluated = schema.remove("unevaluatedProperties");
        if let Some(rest) = additional.or(unevaluated)
            && (self.keeps_denial || rest != json!(false))
        {
            schema.insert("unevaluatedProperties".to_owned(), rest);
        }
        if value["type"] == "null" {
            *value = json!({ "type": "object", "properties": {} });
        } else if value["type"] == "string"
            && let Some(variants) = unit_variants(value)
        {
            *value = variants;
        }
    }

    /// A definition that is finished. One that is still being generated is not an object yet.
    fn definition(&self, reference: &str) -> Option<&Value> {
        let name = percent_encoding::percent_decode_str(reference.rsplit('/').next()?);
        self.generator
            .definitions()
            .get(&*name.decode_utf8_lossy())
            .filter(|found| found.is_object())
    }
}

fn is_key_marker(branches: &Value) -> bool {
    branches[0]["pattern"].as_str().is_some_and(|pattern| pattern.starts_with(hooks::KEY_TYPE))
}

/// Within an object, serde reads the unit variant `A` from `"A": null`.
fn unit_variants(choices: &Value) -> Option<Value> {
    let names = match &choices["enum"] {
        Value::Array(names) => names,
        _ => std::slice::from_ref(&choices["const"]),
    };
    let mut branches = Vec::new();
    for name in names {
        let name = name.as_str()?;
        branches.push(json!({ "properties": { name: { "type": "null" } }, "required": [name] }));
    }
    Some(json!({ "anyOf": branches }))
}
