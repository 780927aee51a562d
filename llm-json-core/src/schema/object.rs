//! Compiles the keywords of an object.

use super::compile::Compiler;
use super::conjunction::{Conjunction, key_type, notes_of};
use super::hooks::{self, Hook};
use super::{Field, Notes, Object, Rest, SchemaError};
use crate::base::names::{Match, Spellings};
use crate::base::tree::{Cursor, Kind};
use llm_json_formats::Pattern;
use std::collections::HashSet;

/// Each set of patterns that a key can match gets its own type.
const MAX_PATTERNS: usize = 8;

/// One entry of a `patternProperties`.
struct Patterned<'t> {
    /// Which schema of the conjunction has it.
    owner: usize,
    pattern: Pattern,
    schema: Cursor<'t>,
}

/// What the schemas of a conjunction say about the keys that they do not declare.
struct Undeclared<'t> {
    patterns: Vec<Patterned<'t>>,
    /// One for each schema.
    additional: Vec<Option<Cursor<'t>>>,
    /// Schemas for the values of keys that no schema declares.
    unevaluated: Vec<Cursor<'t>>,
    keys: Vec<Cursor<'t>>,
}

impl<'t> Undeclared<'t> {
    /// The schemas for a key, given which patterns it matches and what each schema declares.
    fn schemas(
        &self,
        matches: impl Fn(usize) -> bool,
        declared: &[Option<Cursor<'t>>],
    ) -> Vec<Cursor<'t>> {
        let mut schemas = Vec::new();
        for (owner, additional) in self.additional.iter().enumerate() {
            let before = schemas.len();
            schemas.extend(declared.get(owner).copied().flatten());
            let own = self
                .patterns
                .iter()
                .enumerate()
                .filter(|(index, entry)| entry.owner == owner && matches(*index));
            schemas.extend(own.map(|(_, entry)| entry.schema));
            if schemas.len() == before {
                schemas.extend(additional);
            }
        }
        schemas
    }
}

impl<'t> Compiler<'t> {
    pub(super) fn object(&mut self, all: &Conjunction<'t>) -> Result<Object, SchemaError> {
        let undeclared = self.undeclared(all)?;
        let required = || all.all("required").flat_map(Cursor::children).map(Cursor::text);
        let is_required: HashSet<&str> = required().collect();
        let properties: Vec<Option<Cursor<'t>>> =
            all.0.iter().map(|schema| schema.get("properties")).collect();
        let names: Vec<&str> = all
            .0
            .iter()
            .flat_map(|&schema| self.names_in_order(schema))
            .chain(required())
            .collect();

        let mut fields = Vec::new();
        let mut skipped = Vec::new();
        let mut spellings = Spellings::default();
        let mut seen = HashSet::new();
        for name in names {
            if !seen.insert(name) {
                continue;
            }
            let declared: Vec<Option<Cursor<'t>>> = properties
                .iter()
                .map(|properties| self.document.member((*properties)?, name))
                .collect();
            if self.is_skipped(&declared)? {
                skipped.push(name.to_owned());
                continue;
            }
            let matches = |index: usize| undeclared.patterns[index].pattern.is_match(name);
            let ty = self.type_of_field(&undeclared.schemas(matches, &declared))?;
            let own = || declared.iter().flatten();
            let notes =
                own().map(|&schema| notes_of(schema)).find(|notes| *notes != Notes::default());
            let parse = own().find_map(|schema| {
                match self.document.hook(schema.get(hooks::PARSE)?.text())? {
                    Hook::Parse(parse) => Some(parse),
                    _ => None,
                }
            });
            spellings.insert(name, fields.len(), Match::Exact);
            let is_marked = |keyword| {
                own()
                    .any(|schema| schema.get(keyword).is_some_and(|flag| flag.kind() == Kind::True))
            };
            let has_other_default =
                own().filter_map(|schema| schema.get("default")).any(|it| it.kind() != Kind::Null);
            fields.push(Field {
                name: name.to_owned(),
                ty,
                required: is_required.contains(name),
                notes: notes.unwrap_or_default(),
                parse,
                verbatim: is_marked(hooks::VERBATIM),
                is_key: is_marked(hooks::KEY),
                is_offered_null: false,
                null_differs: is_marked(hooks::NULL_DIFFERS) || has_other_default,
            });
        }
        all.add_spellings(&mut spellings);

        let patterned = (1..1_usize << undeclared.patterns.len())
            .map(|set| self.type_of(&undeclared.schemas(|index| set >> index & 1 == 1, &[])))
            .collect::<Result<_, _>>()?;
        let rest = [undeclared.schemas(|_| false, &[]), undeclared.unevaluated].concat();
        let rest = if rest.iter().any(|schema| schema.kind() == Kind::False) {
            Rest::Deny
        } else if rest.is_empty() && undeclared.keys.is_empty() && self.lists_its_keys(all) {
            Rest::Drop
        } else {
            Rest::Keep(self.type_of(&rest)?)
        };
        let key =
            if undeclared.keys.is_empty() { None } else { Some(self.type_of(&undeclared.keys)?) };
        let twins = undeclared.keys.iter().find_map(|key| {
            match self.document.hook(key.get(hooks::TWINS)?.text())? {
                Hook::Twins(twins) => Some(twins),
                _ => None,
            }
        });
        let patterns = undeclared.patterns.into_iter().map(|entry| entry.pattern).collect();
        let required = fields.iter().filter(|field| field.required).count();
        let is_foreign = |schema: &Cursor<'t>| {
            schema.get("properties").is_some() && schema.get(hooks::ORDER).is_none()
        };
        let may_hide_aliases = self.document.typed() && all.0.iter().any(is_foreign);
        Ok(Object {
            fields,
            required,
            may_hide_aliases,
            spellings,
            skipped,
            patterns,
            patterned,
            rest,
            key,
            twins,
        })
    }

    /// Whether the key that has these schemas is that of an `#[llm(skip)]` field.
    fn is_skipped(&self, declared: &[Option<Cursor<'t>>]) -> Result<bool, SchemaError> {
        let own = || declared.iter().flatten();
        let is_mark = |schema: &Cursor<'t>| schema.get(hooks::SKIP).is_some();
        if !self.document.typed() || !own().any(is_mark) {
            return Ok(false);
        }
        // Flattened types share their keys, and serde may give this one to the skipped field.
        if let Some(&other) = own().find(|schema| !is_mark(schema) && schema.kind() != Kind::False)
        {
            let message = "a skipped field has the same key as this field; rename one of them";
            return Err(self.document.error(other, message));
        }
        Ok(true)
    }

    /// An object with no properties is free-form, unless it is a Rust struct with no fields.
    fn lists_its_keys(&self, all: &Conjunction<'t>) -> bool {
        all.all("properties")
            .any(|properties| self.document.typed() || properties.members().len() > 0)
    }

    fn undeclared(&mut self, all: &Conjunction<'t>) -> Result<Undeclared<'t>, SchemaError> {
        let mut undeclared = Undeclared {
            patterns: Vec::new(),
            additional: all.0.iter().map(|schema| schema.get("additionalProperties")).collect(),
            unevaluated: all.all("unevaluatedProperties").collect(),
            keys: all.all("propertyNames").collect(),
        };
        for (owner, schema) in all.0.iter().enumerate() {
            for entry in schema.get("patternProperties").into_iter().flat_map(Cursor::members) {
                if let Some(reference) = key_type(entry.key()) {
                    undeclared.keys.push(self.document.resolve(reference, entry)?);
                    undeclared.additional[owner] = None;
                    undeclared.unevaluated.push(entry);
                } else if undeclared.patterns.len() < MAX_PATTERNS {
                    let pattern = self.document.pattern(entry.key(), entry)?;
                    undeclared.patterns.push(Patterned { owner, pattern, schema: entry });
                } else {
                    return Err(self.document.error(
                        entry,
                        format!("an object can have at most {MAX_PATTERNS} key patterns"),
                    ));
                }
            }
        }
        Ok(undeclared)
    }

    fn names_in_order(&self, schema: Cursor<'t>) -> Vec<&'t str> {
        let listed = |keyword: &str| schema.get(keyword).into_iter().flat_map(Cursor::children);
        let written: Vec<&str> = listed("properties").map(Cursor::key).collect();
        // schemars may have sorted the properties, but never sorts `required`.
        let sorted =
            self.document.typed() && written.is_sorted() && schema.get(hooks::ORDER).is_none();
        listed(if sorted { "required" } else { hooks::ORDER })
            .map(Cursor::text)
            .chain(written)
            .collect()
    }
}
