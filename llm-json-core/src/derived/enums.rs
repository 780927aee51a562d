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
    let (untagged, tagged): (Vec<&Variant<'_>>, Vec<&Variant<'_>>) = (variants.iter())
        .partition(|variant| variant.attrs.iter().any(|attr| matches!(attr, Attr::Untagged)));
    let mut writer = Writer { generator, all: &tagged, closed };
    let by_tag = any_of(match tagging {
        Tagging::External => writer.external(),
        Tagging::Internal { tag } => tagged.iter().map(|one| writer.internal(one, tag)).collect(),
        Tagging::Adjacent { tag, content } => {
            tagged.iter().map(|one| writer.adjacent(one, tag, content)).collect()
        }
    });
    let Some(select) = select else { return by_tag };

    let mut branches = if tagged.is_empty() { Vec::new() } else { vec![by_tag] };
    for variant in untagged {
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

    fn spellings(&self) -> impl Iterator<Item = &'static str> {
        let others = self.attrs.iter().filter_map(|attr| match attr {
            Attr::Alias(spelling) | Attr::Synonym(spelling) => Some(*spelling),
            _ => None,
        });
        others.chain([self.name])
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
        let names: Vec<&str> = variants.iter().map(|variant| variant.name).collect();
        let mut schema = json!({ "type": "string", "enum": names });
        for variant in variants {
            values::add_spellings(&mut schema, variant.name, variant.attrs);
        }
        if variants.iter().any(|variant| variant.catches_all()) {
            let others = self.all.iter().filter(|variant| !variant.catches_all());
            let others = others.flat_map(|variant| variant.spellings()).collect();
            set_private(&mut schema, hooks::CATCH_ALL, others);
        }
        schema
    }

    fn tag(&self, variant: &Variant<'_>, name: &'static str) -> Property<'static> {
        Property { name, schema: self.names(&[variant]), required: true, attrs: &[] }
    }

    /// Each run of unit variants is one set of choices.
    fn external(&mut self) -> Vec<Value> {
        let is_unit = |variant: &Variant<'_>| matches!(variant.data, Data::Unit);
        let runs = self.all.chunk_by(|a, b| is_unit(a) && is_unit(b));
        let branch = |run: &[&Variant<'_>]| {
            let first = run[0];
            if !is_unit(first) {
                let schema = self.content(first);
                let only =
                    Property { name: first.name, schema, required: true, attrs: first.attrs };
                return first.noted(structs::object(vec![only], true));
            }
            let mut schema = self.names(run);
            let meanings =
                run.iter().filter_map(|unit| Some((unit.name, values::doc(unit.attrs)?)));
            set_private(&mut schema, hooks::MEANINGS, meanings.collect());
            schema
        };
        runs.map(branch).collect()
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
        if !matches!(variant.data, Data::Unit) {
            let optional =
                matches!(&variant.data, Data::Newtype(field) if (field.wire.is_optional)());
            let schema = self.content(variant);
            properties.push(Property { name, schema, required: !optional, attrs: &[] });
        }
        variant.noted(structs::object(properties, self.closed))
    }
}
