//! Compiles the keywords of an object.

use super::compile::Compiler;
use super::conjunction::{Conjunction, key_type, listed, notes_of};
use super::hooks::{self, Hook};
use super::{Field, Notes, Object, Rest, SchemaError, TyId};
use crate::base::names::{Match, Spellings};
use crate::base::table::HashSet;
use crate::base::tree::{Cursor, Kind};
use llm_json_formats::Pattern;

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
    /// The set of patterns that `key` matches, as bits.
    fn matched_by(&self, key: &str) -> usize {
        let mut set = 0;
        for (index, entry) in self.patterns.iter().enumerate() {
            if entry.pattern.is_match(key) {
                set |= 1 << index;
            }
        }
        set
    }

    /// The schemas for a key, given the set of patterns that it matches and what each schema declares.
    fn schemas(&self, set: usize, declared: &[Option<Cursor<'t>>]) -> Vec<Cursor<'t>> {
        let mut schemas = Vec::new();
        for (owner, &additional) in self.additional.iter().enumerate() {
            let before = schemas.len();
            if let Some(&Some(schema)) = declared.get(owner) {
                schemas.push(schema);
            }
            for (index, entry) in self.patterns.iter().enumerate() {
                if entry.owner == owner && set & (1 << index) != 0 {
                    schemas.push(entry.schema);
                }
            }
            if schemas.len() == before
                && let Some(schema) = additional
            {
                schemas.push(schema);
            }
        }
        schemas
    }
}

impl<'t> Compiler<'t> {
    pub(super) fn object(&mut self, all: &Conjunction<'t>) -> Result<Object, SchemaError> {
        let undeclared = self.undeclared(all)?;
        let properties = all.by_schema("properties");
        let mut names = Vec::new();
        for &schema in &all.0 {
            self.add_names_in_order(schema, &mut names);
        }
        let mut required_names = HashSet::default();
        for list in all.all("required") {
            for name in list.children() {
                required_names.insert(name.text());
                names.push(name.text());
            }
        }

        let mut fields = Vec::new();
        let mut required = 0;
        let mut skipped = Vec::new();
        let mut spellings = Spellings::default();
        let mut seen = HashSet::default();
        for name in names {
            if !seen.insert(name) {
                continue;
            }
            let mut declared = vec![None; properties.len()];
            let mut own = Conjunction(Vec::new());
            for (owner, &properties) in properties.iter().enumerate() {
                if let Some(properties) = properties
                    && let Some(schema) = self.document.member(properties, name)
                {
                    declared[owner] = Some(schema);
                    own.0.push(schema);
                }
            }
            if self.is_skipped(&own)? {
                skipped.push(name.to_owned());
                continue;
            }
            let ty =
                self.type_of_field(&undeclared.schemas(undeclared.matched_by(name), &declared))?;
            let is_required = required_names.contains(name);
            required += usize::from(is_required);
            spellings.insert(name, fields.len(), Match::Exact);
            fields.push(self.field(name, ty, is_required, &own));
        }
        all.add_spellings(&mut spellings);

        let mut patterned = Vec::new();
        for set in 1..1_usize << undeclared.patterns.len() {
            patterned.push(self.type_of(&undeclared.schemas(set, &[]))?);
        }
        let mut rest = undeclared.schemas(0, &[]);
        rest.extend_from_slice(&undeclared.unevaluated);
        let rest = if rest.iter().any(|schema| schema.kind() == Kind::False) {
            Rest::Deny
        } else if rest.is_empty() && undeclared.keys.is_empty() && self.lists_its_keys(all) {
            Rest::Drop
        } else {
            Rest::Keep(self.type_of(&rest)?)
        };
        let key =
            if undeclared.keys.is_empty() { None } else { Some(self.type_of(&undeclared.keys)?) };
        let mut twins = None;
        for &key in &undeclared.keys {
            if let Some(Hook::Twins(found)) = self.document.hook_of(key, hooks::TWINS) {
                twins = Some(found);
                break;
            }
        }
        let mut patterns = Vec::new();
        for entry in undeclared.patterns {
            patterns.push(entry.pattern);
        }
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

    /// The field whose schemas under `properties` are `own`.
    fn field(&self, name: &str, ty: TyId, required: bool, own: &Conjunction<'t>) -> Field {
        let mut notes = Notes::default();
        let mut parse = None;
        for &schema in &own.0 {
            if notes == Notes::default() {
                notes = notes_of(schema);
            }
            if parse.is_none()
                && let Some(Hook::Parse(found)) = self.document.hook_of(schema, hooks::PARSE)
            {
                parse = Some(found);
            }
        }
        let has_other_default = own.all("default").iter().any(|value| value.kind() != Kind::Null);
        Field {
            name: name.to_owned(),
            ty,
            required,
            notes,
            parse,
            verbatim: own.is_true(hooks::VERBATIM),
            is_key: own.is_true(hooks::KEY),
            is_offered_null: false,
            null_differs: own.is_true(hooks::NULL_DIFFERS) || has_other_default,
        }
    }

    /// Whether the key that has these schemas is that of an `#[llm(skip)]` field.
    fn is_skipped(&self, own: &Conjunction<'t>) -> Result<bool, SchemaError> {
        if !self.document.typed() || !own.has(hooks::SKIP) {
            return Ok(false);
        }
        // Flattened types share their keys, and serde may give this one to the skipped field.
        let is_other = |schema: &&Cursor<'t>| {
            schema.get(hooks::SKIP).is_none() && schema.kind() != Kind::False
        };
        if let Some(&other) = own.0.iter().find(is_other) {
            let message = "a skipped field has the same key as this field; rename one of them";
            return Err(self.document.error(other, message));
        }
        Ok(true)
    }

    /// An object with no properties is free-form, unless it is a Rust struct with no fields.
    fn lists_its_keys(&self, all: &Conjunction<'t>) -> bool {
        all.all("properties")
            .iter()
            .any(|properties| self.document.typed() || properties.members().len() > 0)
    }

    fn undeclared(&mut self, all: &Conjunction<'t>) -> Result<Undeclared<'t>, SchemaError> {
        let mut undeclared = Undeclared {
            patterns: Vec::new(),
            additional: all.by_schema("additionalProperties"),
            unevaluated: all.all("unevaluatedProperties"),
            keys: all.all("propertyNames"),
        };
        for (owner, schema) in all.0.iter().enumerate() {
            let Some(entries) = schema.get("patternProperties") else { continue };
            for entry in entries.members() {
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

    fn add_names_in_order(&self, schema: Cursor<'t>, names: &mut Vec<&'t str>) {
        let mut written: Vec<&str> =
            listed(schema, "properties").iter().map(|it| it.key()).collect();
        // schemars may have sorted the properties, but never sorts `required`.
        let sorted =
            self.document.typed() && written.is_sorted() && schema.get(hooks::ORDER).is_none();
        for name in listed(schema, if sorted { "required" } else { hooks::ORDER }) {
            names.push(name.text());
        }
        names.append(&mut written);
    }
}
