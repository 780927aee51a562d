//! Which keywords of a schema assert nothing in its draft.

use crate::base::path::{push_index, push_key};
use crate::base::tree::{Cursor, Kind};
use jsonschema::Draft::{self, Draft4, Draft6, Draft7, Draft201909, Draft202012};

/// What a keyword's value holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holds {
    /// Words about the schema, or its name.
    Remarks,
    Data,
    /// A schema, or a list of them.
    Schemas,
    /// Schemas by name.
    Named,
}

/// Each draft's new keywords.
const KEYWORDS: &[(Draft, Holds, &str)] = &[
    (
        Draft4,
        Holds::Remarks,
        "$schema id title description default $comment examples readOnly writeOnly deprecated",
    ),
    (Draft6, Holds::Remarks, "$id"),
    (Draft201909, Holds::Remarks, "$anchor $recursiveAnchor $dynamicAnchor $vocabulary"),
    (
        Draft4,
        Holds::Data,
        "$ref type enum format pattern required multipleOf uniqueItems minimum maximum",
    ),
    (
        Draft4,
        Holds::Data,
        "exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems minProperties maxProperties",
    ),
    (Draft6, Holds::Data, "const"),
    (Draft201909, Holds::Data, "$recursiveRef dependentRequired minContains maxContains"),
    (Draft202012, Holds::Data, "$dynamicRef"),
    (Draft4, Holds::Schemas, "allOf anyOf oneOf not items additionalItems additionalProperties"),
    (Draft6, Holds::Schemas, "contains propertyNames"),
    (Draft7, Holds::Schemas, "if then else"),
    (Draft201909, Holds::Schemas, "unevaluatedItems unevaluatedProperties"),
    (Draft202012, Holds::Schemas, "prefixItems"),
    (Draft4, Holds::Named, "properties patternProperties dependencies definitions $defs"),
    (Draft201909, Holds::Named, "dependentSchemas"),
];

/// What `keyword` holds, if `draft` has it.
pub(super) fn holds(keyword: &str, draft: Draft) -> Option<Holds> {
    let has_it = |(since, _, keywords): &&(Draft, Holds, &str)| {
        *since <= draft && keywords.split(' ').any(|known| known == keyword)
    };
    KEYWORDS.iter().find(has_it).map(|entry| entry.1)
}

/// The path of each unknown keyword and format in `schema`.
pub(super) fn within(schema: Cursor<'_>, draft: Draft) -> Vec<String> {
    let mut found = Vec::new();
    collect(schema, draft, "", &mut found);
    found
}

fn collect(schema: Cursor<'_>, draft: Draft, path: &str, found: &mut Vec<String>) {
    for member in schema.members() {
        let mut path = path.to_owned();
        push_key(&mut path, member.key());
        match holds(member.key(), draft) {
            None => found.push(path),
            Some(Holds::Data)
                if member.key() == "format"
                    && !jsonschema::options().is_known_format(draft, member.text()) =>
            {
                found.push(path)
            }
            Some(Holds::Data | Holds::Remarks) => {}
            Some(Holds::Schemas) if member.kind() != Kind::Array => {
                collect(member, draft, &path, found)
            }
            Some(Holds::Schemas | Holds::Named) => {
                for (index, inner) in member.children().enumerate() {
                    let mut path = path.clone();
                    if member.kind() == Kind::Array {
                        push_index(&mut path, index)
                    } else {
                        push_key(&mut path, inner.key())
                    }
                    collect(inner, draft, &path, found);
                }
            }
        }
    }
}
