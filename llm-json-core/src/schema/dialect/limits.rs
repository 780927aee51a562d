//! What a provider would refuse, found before any call.

use super::json::Json;
use crate::base::reply::Dialect;
use crate::schema::facts::{Measure, Recursion};
use crate::schema::{Encoding, SchemaError, TypeGraph};

pub(super) fn check_recursion(
    graph: &TypeGraph,
    dialect: Dialect,
    encoding: Encoding,
) -> Result<(), SchemaError> {
    let facts = dialect.facts();
    let (recursive, limit) = match facts.recursion {
        Recursion::Refused => (graph.unbounded(&|_| true), "no recursive type"),
        Recursion::ThroughOptionalFields => (
            graph.unbounded(&|field| field.required && !encoding.may_omit(graph, field)),
            "recursion only through a field that is optional or a list that may be empty",
        ),
        Recursion::Allowed => return Ok(()),
    };
    if recursive.is_empty() {
        return Ok(());
    }
    let name =
        recursive.iter().rev().find_map(|&id| graph[id].name.as_deref()).unwrap_or("this schema");
    let provider = facts.name;
    Err(SchemaError::new(format!(
        "{provider} takes {limit}, and {name} is recursive; ask for it by prompt alone"
    )))
}

pub(super) fn check_size(document: &Json, dialect: Dialect) -> Result<(), SchemaError> {
    let mut size = Size::default();
    size.add(document, 0);
    size.check(dialect)
}

/// What the strict tools of one request have used up of their provider's limits.
#[derive(Default)]
pub(super) struct ToolLimitUsage(Size);

impl ToolLimitUsage {
    /// Counts one more strict tool, if there is room for it.
    pub(super) fn take(&mut self, schema: &Json, dialect: Dialect) -> bool {
        let mut total = Size { strict_tools: self.0.strict_tools + 1, ..self.0 };
        total.add(schema, 0);
        let fits = total.check(dialect).is_ok();
        if fits {
            self.0 = total;
        }
        fits
    }
}

#[derive(Clone, Copy, Default)]
struct Size {
    strict_tools: usize,
    properties: usize,
    optional: usize,
    unions: usize,
    depth: usize,
    enum_values: usize,
    characters: usize,
    large_enum_characters: usize,
}

impl Size {
    fn check(&self, dialect: Dialect) -> Result<(), SchemaError> {
        let facts = dialect.facts();
        for &(measure, limit) in facts.limits {
            let (count, what) = match measure {
                Measure::Properties => (self.properties, "properties"),
                Measure::OptionalProperties => (self.optional, "optional properties"),
                Measure::UnionProperties => (self.unions, "nullable or union-typed properties"),
                Measure::Depth => (self.depth, "levels of nested objects"),
                Measure::EnumValues => (self.enum_values, "enum values"),
                Measure::Characters => (self.characters, "characters of names and enum values"),
                Measure::LargeEnumCharacters => {
                    (self.large_enum_characters, "characters in an enum of more than 250 values")
                }
                Measure::StrictTools => (self.strict_tools, "strict tools"),
            };
            if count > limit {
                return Err(SchemaError::new(format!(
                    "{} takes at most {limit} {what}, and this schema needs {count}",
                    facts.name
                )));
            }
        }
        Ok(())
    }

    fn add(&mut self, schema: &Json, outer_objects: usize) {
        let members = |keyword: &str| schema.get(keyword).map(Json::members).unwrap_or_default();
        let properties = members("properties");
        let values = schema.items_at("enum");
        let depth = outer_objects + usize::from(schema.get("properties").is_some());
        let mut characters = 0;
        for value in values {
            characters += value.as_str().unwrap_or_default().chars().count();
        }

        self.depth = self.depth.max(depth);
        self.properties += properties.len();
        self.optional += properties.len() - schema.items_at("required").len();
        for (_, property) in properties {
            self.unions += usize::from(property.get("anyOf").is_some());
        }
        self.enum_values += values.len();
        self.characters += characters;
        if values.len() > 250 {
            self.large_enum_characters = self.large_enum_characters.max(characters);
        }
        for (name, inner) in properties.iter().chain(members("$defs")) {
            self.characters += name.chars().count();
            self.add(inner, depth);
        }
        for inner in schema.items_at("anyOf") {
            self.add(inner, depth);
        }
        if let Some(item) = schema.get("items") {
            self.add(item, depth);
        }
    }
}
