//! Refuses whatever in a JSON Schema would otherwise go unenforced.

use super::document::Document;
use super::formats::is_known_format;
use super::{SchemaError, Types, hooks};
use crate::base::names::resembles;
use crate::base::number::Decimal;
use crate::base::text::excerpt;
use crate::base::tree::{Cursor, Kind};

/// What a keyword's value must be.
#[derive(Clone, Copy)]
enum Value {
    Anything,
    Schema,
    Schemas,
    SchemaOrSchemas,
    Object,
    List,
    Strings,
    Text,
    Number,
    Count,
    Step,
    Flag,
    TypeNames,
}

const CONSTRAINTS: &[(&str, Value)] = &[
    ("type", Value::TypeNames),
    ("enum", Value::List),
    ("const", Value::Anything),
    ("anyOf", Value::Schemas),
    ("oneOf", Value::Schemas),
    ("minimum", Value::Number),
    ("maximum", Value::Number),
    ("exclusiveMinimum", Value::Number),
    ("exclusiveMaximum", Value::Number),
    ("multipleOf", Value::Step),
    ("minLength", Value::Count),
    ("maxLength", Value::Count),
    ("pattern", Value::Text),
    ("format", Value::Text),
    ("items", Value::SchemaOrSchemas),
    ("prefixItems", Value::List),
    ("additionalItems", Value::Schema),
    ("minItems", Value::Count),
    ("maxItems", Value::Count),
    ("uniqueItems", Value::Flag),
    ("properties", Value::Object),
    ("required", Value::Strings),
    ("additionalProperties", Value::Schema),
    ("patternProperties", Value::Object),
    ("propertyNames", Value::Schema),
    ("minProperties", Value::Count),
    ("maxProperties", Value::Count),
];

const REFERENCES: &[(&str, Value)] = &[("$ref", Value::Text), ("allOf", Value::Schemas)];

const MARKS: &[(&str, Value)] =
    &[(hooks::SOURCED, Value::Flag), (hooks::KEY, Value::Flag), (hooks::COMPLETE, Value::Flag)];

const ANNOTATIONS: &[&str] = &[
    "$anchor",
    "$comment",
    "$defs",
    "$schema",
    "contentEncoding",
    "contentMediaType",
    "default",
    "definitions",
    "deprecated",
    "description",
    "discriminator",
    "example",
    "examples",
    "propertyOrdering",
    "readOnly",
    "title",
    "writeOnly",
];

/// Whether `keyword` restricts a value directly.
pub(super) fn constrains(keyword: &str) -> bool {
    CONSTRAINTS.iter().any(|entry| entry.0 == keyword) || keyword == "unevaluatedProperties"
}

/// Whether `key` means something in a JSON Schema, so that an echoed one may have it.
pub(crate) fn is_keyword(key: &str) -> bool {
    constrains(key) || ANNOTATIONS.contains(&key) || REFERENCES.iter().any(|entry| entry.0 == key)
}

/// The first keyword with a checked value that passes `test`.
fn find_keyword(test: &dyn Fn(&str) -> bool) -> Option<(&'static str, Value)> {
    for table in [CONSTRAINTS, REFERENCES, MARKS] {
        for &(keyword, value) in table {
            if test(keyword) {
                return Some((keyword, value));
            }
        }
    }
    None
}

/// Whether `member` is a keyword of a schema that the compiler takes as it is.
#[cfg(feature = "lenient")]
pub(super) fn is_well_formed(member: Cursor<'_>) -> bool {
    CONSTRAINTS
        .iter()
        .chain(REFERENCES)
        .any(|(keyword, value)| *keyword == member.key() && value.unmet(member).is_none())
}

impl Value {
    /// What `value` should have been, if it is not.
    fn unmet(self, value: Cursor<'_>) -> Option<&'static str> {
        let kind = value.kind();
        let is_schema = matches!(kind, Kind::Object | Kind::True | Kind::False);
        let is_list = kind == Kind::Array;
        let is_type = |name: Cursor<'_>| name.as_str().and_then(Types::named).is_some();
        let number = || Decimal::new(value.text());
        let (met, wanted) = match self {
            Self::Anything => (true, ""),
            Self::Schema => (is_schema, "a schema"),
            Self::Schemas => (is_list && value.children().len() > 0, "a list of schemas"),
            Self::SchemaOrSchemas => (is_schema || is_list, "a schema"),
            Self::Object => (kind == Kind::Object, "an object"),
            Self::List => (is_list, "a list"),
            Self::Strings => {
                (is_list && value.children().all(|item| item.kind().is_text()), "a list of strings")
            }
            Self::Text => (kind.is_text(), "a string"),
            Self::Number => (kind.is_number(), "a number"),
            Self::Count => (
                kind.is_number() && number().is_whole() && !value.text().starts_with('-'),
                "a count",
            ),
            Self::Step => (kind.is_number() && number().is_usable_step(), "a positive number"),
            Self::Flag => (matches!(kind, Kind::True | Kind::False), "true or false"),
            Self::TypeNames => (
                is_type(value) || is_list && value.children().all(is_type),
                "JSON Schema type names",
            ),
        };
        if met { None } else { Some(wanted) }
    }
}

impl<'t> Document<'t> {
    /// Checks the keywords of one schema, but not its subschemas.
    pub(super) fn audit(&self, schema: Cursor<'t>) -> Result<(), SchemaError> {
        if let Some(wanted) = Value::Schema.unmet(schema) {
            return Err(
                self.error(schema, format!("expected {wanted}, found {}", schema.describe()))
            );
        }
        for member in schema.members() {
            self.audit_keyword(schema, member)?;
        }
        Ok(())
    }

    fn audit_keyword(&self, schema: Cursor<'t>, member: Cursor<'t>) -> Result<(), SchemaError> {
        let keyword = member.key();
        if keyword == hooks::DEFECT && self.typed() {
            return Err(self.error(schema, member.text()));
        }
        let Some((_, value)) = find_keyword(&|known| known == keyword) else {
            // As schemars writes it, for flattened types, this is the same as `additionalProperties`.
            // Its `not` for a `NonZero` becomes a rule.
            let is_zero = |value: Cursor<'_>| value.key() == "const" && value.text() == "0";
            let harmless = self.typed()
                && (keyword == "unevaluatedProperties"
                    || keyword == "not" && member.only_child().is_some_and(is_zero))
                || keyword == "$id" && schema.id == self.root.id
                || keyword.starts_with("x-")
                || ANNOTATIONS.contains(&keyword);
            if harmless {
                return Ok(());
            }
            let is_near = |known: &str| known.len() == keyword.len() && resembles(keyword, known);
            let hint = match find_keyword(&is_near) {
                Some((near, _)) => format!("; did you mean \"{near}\"?"),
                None => String::new(),
            };
            return Err(self.error(
                member,
                format!("the keyword {} cannot be enforced{hint}", excerpt(keyword)),
            ));
        };
        if let Some(wanted) = value.unmet(member) {
            return Err(
                self.error(member, format!("expected {wanted}, found {}", member.describe()))
            );
        }
        if schema.get(keyword).is_some_and(|first| first.id != member.id) {
            return Err(self.error(member, format!("the keyword \"{keyword}\" is given twice")));
        }
        let is_mark = MARKS.iter().any(|entry| entry.0 == keyword);
        if is_mark && member.kind() == Kind::True && !cfg!(feature = "sources") {
            let message =
                format!("the keyword \"{keyword}\" needs the `sources` feature of llm-json-core");
            return Err(self.error(member, message));
        }
        // A Rust type with a format of its own parses it itself.
        if keyword == "format" && !self.typed() && !is_known_format(member.text()) {
            return Err(
                self.error(member, format!("the format {} cannot be enforced", member.describe()))
            );
        }
        Ok(())
    }
}
