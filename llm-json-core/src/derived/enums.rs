//! The schemas of enums, in serde's four taggings.

use super::description::{Attr, Data, Tagging, Variant};
use super::structs::{self, Property};
use super::{flatten, set_private, values};
use crate::schema::hooks::{self, Hook, Select};
use schemars::SchemaGenerator;
use serde_json::{Value, json};

/// With untagged variants, `select` gives their positions, after one branch for all tagged ones.
pub(super) fn schema(
    generator: &mut SchemaGenerator,
    tagging: &Tagging,
    variants: &[Variant<'_>],
    select: Option<Select>,
    closed: bool,
) -> Value {
    let mut tagged = Vec::new();
    let mut untagged = Vec::new();
    for variant in variants {
        if variant.attrs.iter().any(|attr| matches!(attr, Attr::Untagged)) {
            untagged.push(variant);
        } else {
            tagged.push(variant);
        }
    }
    let mut writer = Writer { generator, all: &tagged, closed };
    let by_tag = any_of(writer.branches(tagging));
    let Some(select) = select else { return by_tag };

    let mut branches = if tagged.is_empty() { Vec::new() } else { vec![by_tag] };
    for variant in &untagged {
        branches.push(variant.noted(writer.content(variant)));
    }
    let mut schema = json!({ "anyOf": branches });
    set_private(&mut schema, hooks::SELECT, json!(hooks::register(Hook::Select(select))));
    schema
}

fn any_of(mut branches: Vec<Value>) -> Value {
    match branches.len() {
        0 => json!(false),
        1 => json!({ "allOf": [branches.remove(0)] }),
        _ => json!({ "anyOf": branches }),
    }
}

impl Variant<'_> {
    fn noted(&self, schema: Value) -> Value {
        values::constrained(json!({ "allOf": [schema] }), self.attrs)
    }

    fn catches_all(&self) -> bool {
        self.attrs.iter().any(|attr| matches!(attr, Attr::Other))
    }

    fn is_unit(&self) -> bool {
        matches!(self.data, Data::Unit)
    }
}

struct Writer<'a> {
    generator: &'a mut SchemaGenerator,
    all: &'a [&'a Variant<'a>],
    closed: bool,
}

impl Writer<'_> {
    fn content(&mut self, variant: &Variant<'_>) -> Value {
        structs::schema(self.generator, &variant.data, self.closed)
    }

    /// A string that names one of `variants`.
    fn names(&self, variants: &[&Variant<'_>]) -> Value {
        let names: Value = variants.iter().map(|variant| variant.name).collect();
        let mut schema = json!({ "type": "string", "enum": names });
        for variant in variants {
            values::add_spellings(&mut schema, variant.name, variant.attrs);
        }
        if variants.iter().any(|variant| variant.catches_all()) {
            set_private(&mut schema, hooks::CATCH_ALL, self.uncaught());
        }
        schema
    }

    /// Every spelling of each variant but the catch-all.
    fn uncaught(&self) -> Value {
        let mut spellings = Vec::new();
        for variant in self.all {
            if variant.catches_all() {
                continue;
            }
            for attr in variant.attrs {
                if let Attr::Alias(spelling) | Attr::Synonym(spelling) = *attr {
                    spellings.push(Value::from(spelling));
                }
            }
            spellings.push(Value::from(variant.name));
        }
        Value::Array(spellings)
    }

    fn tag(&self, variant: &Variant<'_>, name: &'static str) -> Property<'static> {
        Property { name, schema: self.names(&[variant]), required: true, attrs: &[] }
    }

    fn branches(&mut self, tagging: &Tagging) -> Vec<Value> {
        let mut branches = Vec::new();
        match tagging {
            Tagging::External => {
                // Each run of unit variants is one set of choices.
                for run in self.all.chunk_by(|a, b| a.is_unit() && b.is_unit()) {
                    let first = run[0];
                    branches.push(if first.is_unit() {
                        self.units(run)
                    } else {
                        self.external(first)
                    });
                }
            }
            Tagging::Internal { tag } => {
                for variant in self.all {
                    branches.push(self.internal(variant, tag));
                }
            }
            Tagging::Adjacent { tag, content } => {
                for variant in self.all {
                    branches.push(self.adjacent(variant, tag, content));
                }
            }
        }
        branches
    }

    fn units(&self, units: &[&Variant<'_>]) -> Value {
        let mut meanings = json!({});
        for unit in units {
            if let Some(meaning) = values::doc(unit.attrs) {
                meanings[unit.name] = Value::from(meaning);
            }
        }
        let mut schema = self.names(units);
        set_private(&mut schema, hooks::MEANINGS, meanings);
        schema
    }

    fn external(&mut self, variant: &Variant<'_>) -> Value {
        let schema = self.content(variant);
        let only = Property { name: variant.name, schema, required: true, attrs: variant.attrs };
        variant.noted(structs::object(vec![only], true))
    }

    fn internal(&mut self, variant: &Variant<'_>, tag: &'static str) -> Value {
        let tag = self.tag(variant, tag);
        variant.noted(match &variant.data {
            Data::Named(fields) => structs::named(self.generator, Some(tag), fields, self.closed),
            Data::Newtype(field) => {
                let content = flatten::beside_tag(self.generator, field);
                flatten::merged(vec![structs::object(vec![tag], false), content])
            }
            // serde refuses a tuple variant here, and ignores whatever is beside a unit's tag.
            Data::Unit | Data::Tuple(_) => structs::object(vec![tag], false),
        })
    }

    fn adjacent(&mut self, variant: &Variant<'_>, tag: &'static str, name: &'static str) -> Value {
        let mut properties = vec![self.tag(variant, tag)];
        if !variant.is_unit() {
            let optional =
                matches!(&variant.data, Data::Newtype(field) if (field.wire.is_optional)());
            let schema = self.content(variant);
            properties.push(Property { name, schema, required: !optional, attrs: &[] });
        }
        variant.noted(structs::object(properties, self.closed))
    }
}
