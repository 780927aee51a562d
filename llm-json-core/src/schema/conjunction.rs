//! A flat list of schemas that all apply to one value.

use super::audit::constrains;
use super::document::Document;
use super::{Notes, SchemaError, Types, hooks};
use crate::base::number::Decimal;
use crate::base::tree::{Cursor, Kind, NodeId};

/// How deep `$ref`, `allOf` and unions may nest around one value.
pub(super) const MAX_NESTING: usize = 32;
const MAX_PARTS: usize = 1024;

/// One schema of a conjunction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Part {
    pub(super) id: NodeId,
    /// Whether a branch of its `anyOf` and of its `oneOf` has been chosen.
    pub(super) decided: [bool; 2],
}

pub(super) const UNION_KEYWORDS: [&str; 2] = ["anyOf", "oneOf"];

/// The parts that some schemas come to, with what they say about themselves.
#[derive(Default)]
pub(super) struct Expansion {
    pub(super) parts: Vec<Part>,
    pub(super) name: Option<String>,
    pub(super) notes: Notes,
    seen: Vec<NodeId>,
}

pub(super) fn notes_of(schema: Cursor<'_>) -> Notes {
    let description = schema.get("description").and_then(Cursor::as_str).map(str::to_owned);
    let examples =
        schema.get("examples").into_iter().flat_map(Cursor::children).chain(schema.get("example"));
    Notes { description, examples: examples.map(Cursor::to_json).collect() }
}

/// The reference to a map key's type, if `pattern` carries one.
pub(super) fn key_type(pattern: &str) -> Option<&str> {
    pattern.strip_prefix(hooks::KEY_TYPE)
}

/// The branches under a union keyword, unless they only carry the type of a map's key.
pub(super) fn branches<'t>(schema: Cursor<'t>, keyword: &str) -> Option<Cursor<'t>> {
    let carries_key = |first: Cursor<'_>| {
        first.get("pattern").is_some_and(|pattern| key_type(pattern.text()).is_some())
    };
    schema.get(keyword).filter(|list| !list.children().next().is_some_and(carries_key))
}

impl<'t> Document<'t> {
    /// Follows `$ref` and `allOf` from `schema`. With `noted` false its own notes are left out,
    /// as they belong to a field and should not tell two uses of one type apart.
    pub(super) fn expand(
        &mut self,
        schema: Cursor<'t>,
        noted: bool,
        into: &mut Expansion,
    ) -> Result<(), SchemaError> {
        self.descend(schema, noted, &mut Vec::new(), into)
    }

    fn descend(
        &mut self,
        schema: Cursor<'t>,
        noted: bool,
        above: &mut Vec<NodeId>,
        into: &mut Expansion,
    ) -> Result<(), SchemaError> {
        if above.contains(&schema.id) {
            return Err(self.circular(schema));
        }
        if above.len() > MAX_NESTING || into.seen.len() > MAX_PARTS {
            return Err(self.error(schema, "\"$ref\" and \"allOf\" combine too many schemas"));
        }
        if into.seen.contains(&schema.id) {
            return Ok(());
        }
        into.seen.push(schema.id);
        self.audit(schema)?;

        let notes = if noted { notes_of(schema) } else { Notes::default() };
        let matters = |member: Cursor<'_>| {
            constrains(member.key())
                || [hooks::SOURCED, hooks::COMPLETE].contains(&member.key())
                || member.key().starts_with(hooks::CHECK)
        };
        if schema.kind() == Kind::False
            || schema.members().any(matters)
            || notes != Notes::default()
        {
            into.parts.push(Part { id: schema.id, decided: [false; 2] });
        }
        if into.notes.description.is_none() {
            into.notes.description = notes.description;
        }
        into.notes.examples.extend(notes.examples);
        if noted && into.name.is_none() {
            into.name = schema.get("title").and_then(Cursor::as_str).map(str::to_owned);
        }

        above.push(schema.id);
        if let Some(reference) = schema.get("$ref") {
            let target = self.resolve(reference.text(), reference)?;
            if into.name.is_none() && target.id != self.root.id {
                into.name = Some(target.key().to_owned());
            }
            self.descend(target, true, above, into)?;
        }
        for part in schema.get("allOf").into_iter().flat_map(Cursor::children) {
            self.descend(part, true, above, into)?;
        }
        above.pop();
        Ok(())
    }

    pub(super) fn circular(&self, schema: Cursor<'t>) -> SchemaError {
        self.error(schema, "the schema refers to itself with no array or object in between")
    }
}

/// The schemas of a conjunction whose unions are all decided.
pub(super) struct Conjunction<'t>(pub(super) Vec<Cursor<'t>>);

impl<'t> Conjunction<'t> {
    /// The value of `keyword` in each schema that has it.
    pub(super) fn all(&self, keyword: &str) -> impl Iterator<Item = Cursor<'t>> {
        self.0.iter().filter_map(move |schema| schema.get(keyword))
    }

    pub(super) fn has(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.all(keyword).next().is_some())
    }

    /// The value of a keyword that is true or false. If the schemas disagree, `true` wins.
    pub(super) fn flag(&self, keyword: &str) -> Option<bool> {
        self.all(keyword).map(|flag| flag.kind() == Kind::True).max()
    }

    /// The values that every `enum` and `const` allows.
    pub(super) fn constants(&self) -> Option<Vec<Cursor<'t>>> {
        let enums = self.all("enum").map(|values| values.children().collect::<Vec<_>>());
        enums.chain(self.all("const").map(|value| vec![value])).reduce(|mut common, values| {
            let values: std::collections::HashSet<Cursor<'t>> = values.into_iter().collect();
            common.retain(|value| values.contains(value));
            common
        })
    }

    /// The JSON types that every schema allows.
    pub(super) fn types(&self) -> Types {
        if self.0.iter().any(|schema| schema.kind() == Kind::False) {
            return Types::default();
        }
        let named = |names: Cursor<'_>| {
            let names = std::iter::once(names).chain(names.children());
            names.filter_map(|name| Types::named(name.text())).fold(Types::default(), Types::or)
        };
        let of_value = |value: Cursor<'_>| match value.kind() {
            Kind::Float if Decimal::new(value.text()).is_whole() => Types::INTEGER,
            kind => Types::of(kind),
        };
        let listed = self
            .constants()
            .map(|values| values.into_iter().map(of_value).fold(Types::default(), Types::or));
        self.all("type").map(named).chain(listed).reduce(Types::and).unwrap_or_else(|| {
            // To the letter these allow any other type too, but no author means that.
            if self.has(&["properties", "required"]) {
                Types::OBJECT
            } else if self.has(&["items", "prefixItems"]) {
                Types::ARRAY
            } else {
                Types::ALL
            }
        })
    }
}
