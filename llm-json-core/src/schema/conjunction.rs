//! A flat list of schemas that all apply to one value.

use super::audit::constrains;
use super::document::Document;
use super::{Notes, SchemaError, Types, hooks};
use crate::base::number::Decimal;
use crate::base::table::HashSet;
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

/// The items or members of the value that `schema` has under `keyword`, if it has one.
pub(super) fn listed<'t>(schema: Cursor<'t>, keyword: &str) -> Vec<Cursor<'t>> {
    match schema.get(keyword) {
        Some(list) => list.children().collect(),
        None => Vec::new(),
    }
}

fn string_of(schema: Cursor<'_>, keyword: &str) -> Option<String> {
    Some(schema.get(keyword)?.as_str()?.to_owned())
}

pub(super) fn notes_of(schema: Cursor<'_>) -> Notes {
    let mut examples = Vec::new();
    for example in listed(schema, "examples") {
        examples.push(example.to_json());
    }
    if let Some(example) = schema.get("example") {
        examples.push(example.to_json());
    }
    Notes { description: string_of(schema, "description"), examples }
}

/// The reference to a map key's type, if `pattern` carries one.
pub(super) fn key_type(pattern: &str) -> Option<&str> {
    pattern.strip_prefix(hooks::KEY_TYPE)
}

/// The branches under a union keyword, unless they only carry the type of a map's key.
pub(super) fn branches<'t>(schema: Cursor<'t>, keyword: &str) -> Option<Cursor<'t>> {
    let list = schema.get(keyword)?;
    if let Some(first) = list.children().next()
        && let Some(pattern) = first.get("pattern")
        && key_type(pattern.text()).is_some()
    {
        return None;
    }
    Some(list)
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
            into.name = string_of(schema, "title");
        }

        above.push(schema.id);
        if let Some(reference) = schema.get("$ref") {
            let target = self.resolve(reference.text(), reference)?;
            if into.name.is_none() && target.id != self.root.id {
                into.name = Some(target.key().to_owned());
            }
            self.descend(target, true, above, into)?;
        }
        for part in listed(schema, "allOf") {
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
    pub(super) fn all(&self, keyword: &str) -> Vec<Cursor<'t>> {
        let mut values = Vec::new();
        for schema in &self.0 {
            if let Some(value) = schema.get(keyword) {
                values.push(value);
            }
        }
        values
    }

    /// The value of `keyword` in each schema, or `None` in its place.
    pub(super) fn by_schema(&self, keyword: &str) -> Vec<Option<Cursor<'t>>> {
        self.0.iter().map(|schema| schema.get(keyword)).collect()
    }

    pub(super) fn has(&self, keyword: &str) -> bool {
        self.0.iter().any(|schema| schema.get(keyword).is_some())
    }

    /// The first value of `keyword` that is of this kind.
    pub(super) fn find(&self, keyword: &str, kind: Kind) -> Option<Cursor<'t>> {
        self.all(keyword).iter().find(|value| value.kind() == kind).copied()
    }

    pub(super) fn is_true(&self, keyword: &str) -> bool {
        self.find(keyword, Kind::True).is_some()
    }

    /// The value of a keyword that is true or false. If the schemas disagree, `true` wins.
    pub(super) fn flag(&self, keyword: &str) -> Option<bool> {
        if self.has(keyword) { Some(self.is_true(keyword)) } else { None }
    }

    /// The values that every `enum` and `const` allows.
    pub(super) fn constants(&self) -> Option<Vec<Cursor<'t>>> {
        let mut common = None;
        for values in self.all("enum") {
            common = Some(intersection(common, values.children().collect()));
        }
        for value in self.all("const") {
            common = Some(intersection(common, vec![value]));
        }
        common
    }

    /// The JSON types that every schema allows.
    pub(super) fn types(&self) -> Types {
        if self.0.iter().any(|schema| schema.kind() == Kind::False) {
            return Types::default();
        }
        let mut types = Types::ALL;
        for names in self.all("type") {
            types = types.and(types_named(names));
        }
        if let Some(values) = self.constants() {
            return types.and(types_of(&values));
        }
        if self.has("type") {
            return types;
        }
        // To the letter these allow any other type too, but no author means that.
        if self.has("properties") || self.has("required") {
            Types::OBJECT
        } else if self.has("items") || self.has("prefixItems") {
            Types::ARRAY
        } else {
            Types::ALL
        }
    }
}

/// Those of the `earlier` values that are among `values`, or all `values` if they come first.
fn intersection<'t>(earlier: Option<Vec<Cursor<'t>>>, values: Vec<Cursor<'t>>) -> Vec<Cursor<'t>> {
    let Some(mut common) = earlier else { return values };
    let mut allowed = HashSet::default();
    for value in values {
        allowed.insert(value);
    }
    common.retain(|value| allowed.contains(value));
    common
}

/// `names` is the name of one type, or a list of names.
fn types_named(names: Cursor<'_>) -> Types {
    let mut types = Types::named(names.text()).unwrap_or_default();
    for name in names.children() {
        types = types.or(Types::named(name.text()).unwrap_or_default());
    }
    types
}

fn types_of(values: &[Cursor<'_>]) -> Types {
    let mut types = Types::default();
    for value in values {
        types = types.or(match value.kind() {
            Kind::Float if Decimal::new(value.text()).is_whole() => Types::INTEGER,
            kind => Types::of(kind),
        });
    }
    types
}
