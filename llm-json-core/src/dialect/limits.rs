//! What a provider would refuse, found before any call.

use super::json::Json;
use crate::reply::Dialect;
use crate::schema::{Encoding, SchemaError, TypeGraph};

pub(super) const ANTHROPIC_OPTIONAL: usize = 24;

pub(super) fn check_recursion(
    graph: &TypeGraph,
    dialect: Dialect,
    encoding: Encoding,
) -> Result<(), SchemaError> {
    let (recursive, message) = match dialect {
        Dialect::Anthropic => {
            (graph.unbounded(|_| true), "Anthropic's structured output takes no recursive type")
        }
        Dialect::Gemini => (
            graph.unbounded(|field| field.required && !encoding.may_omit(graph, field)),
            "Gemini takes recursion only through a field that is optional or a list that may be empty",
        ),
        Dialect::OpenAi | Dialect::LlamaCpp => return Ok(()),
    };
    if recursive.is_empty() {
        return Ok(());
    }
    let name =
        recursive.iter().rev().find_map(|&id| graph[id].name.as_deref()).unwrap_or("this schema");
    Err(SchemaError::new(format!("{message}, and {name} is recursive; ask for it by prompt alone")))
}

pub(super) fn check_size(document: &Json, dialect: Dialect) -> Result<(), SchemaError> {
    let mut size = Size::default();
    size.add(document, 0);
    let (provider, limits) = match dialect {
        Dialect::OpenAi => (
            "OpenAI",
            vec![
                (size.properties, 5000, "properties"),
                (size.depth, 10, "levels of nested objects"),
                (size.enum_values, 1000, "enum values"),
                (size.characters, 120_000, "characters of names and enum values"),
                (
                    size.large_enum_characters,
                    15_000,
                    "characters in an enum of more than 250 values",
                ),
            ],
        ),
        Dialect::Anthropic => (
            "Anthropic",
            vec![
                (size.optional, ANTHROPIC_OPTIONAL, "optional properties"),
                (size.unions, 16, "nullable or union-typed properties"),
            ],
        ),
        Dialect::Gemini | Dialect::LlamaCpp => return Ok(()),
    };
    match limits.into_iter().find(|(count, limit, _)| count > limit) {
        Some((count, limit, what)) => Err(SchemaError::new(format!(
            "{provider} takes at most {limit} {what}, and this schema needs {count}"
        ))),
        None => Ok(()),
    }
}

#[derive(Default)]
struct Size {
    properties: usize,
    optional: usize,
    unions: usize,
    depth: usize,
    enum_values: usize,
    characters: usize,
    large_enum_characters: usize,
}

impl Size {
    fn add(&mut self, schema: &Json, outer_objects: usize) {
        let members = |keyword: &str| schema.get(keyword).map(Json::members).unwrap_or_default();
        let items = |keyword: &str| schema.get(keyword).map(Json::items).unwrap_or_default();
        let (properties, values) = (members("properties"), items("enum"));
        let depth = outer_objects + usize::from(schema.get("properties").is_some());
        let characters: usize =
            values.iter().filter_map(Json::as_str).map(|value| value.chars().count()).sum();

        self.depth = self.depth.max(depth);
        self.properties += properties.len();
        self.optional += properties.len() - items("required").len();
        self.unions +=
            properties.iter().filter(|(_, property)| property.get("anyOf").is_some()).count();
        self.enum_values += values.len();
        self.characters += characters;
        if values.len() > 250 {
            self.large_enum_characters = self.large_enum_characters.max(characters);
        }
        for (name, inner) in properties.iter().chain(members("$defs")) {
            self.characters += name.chars().count();
            self.add(inner, depth);
        }
        items("anyOf").iter().chain(schema.get("items")).for_each(|inner| self.add(inner, depth));
    }
}
