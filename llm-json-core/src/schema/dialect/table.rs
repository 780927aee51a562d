//! Writes a list that is a table.

use super::json::Json;
use super::writer::{Writer, nullable};
use crate::schema::{Object, Rule, TABLE_IN_WORDS, TyId};

impl Writer<'_> {
    pub(super) fn table(&mut self, (id, row): (TyId, &Object), remarks: &mut Vec<String>) -> Json {
        let graph = self.graph;
        let array = Json::of_type("array");
        if self.encoding.tuple_objects {
            // With no tuples, nothing can be said of a column.
            let cell = ["string", "number", "boolean", "null"].map(Json::of_type);
            let cell = Json::EMPTY.with("anyOf", Json::List(cell.into()));
            remarks.push(format!("a table: the header row {}, then the items", graph.header(row)));
            return array.clone().with("items", array.with("items", cell));
        }
        let mut names = Vec::new();
        let mut cells = Vec::new();
        for field in graph.possible_fields(row) {
            let name = Json::leaf(field.name.as_str());
            names.push(Json::of_type("string").with("enum", Json::List(vec![name])));
            let mut cell = self.write(field.ty);
            if graph.is_absent_if_null(field) {
                cell = nullable(cell);
            }
            cells.push(self.annotate(cell, &field.notes, Vec::new()));
        }
        remarks.push(TABLE_IN_WORDS.to_owned());
        let cells = self.annotate(tuple(cells), &graph[id].notes, Vec::new());
        array.with("prefixItems", Json::List(vec![tuple(names)])).with("items", cells)
    }
}

fn tuple(items: Vec<Json>) -> Json {
    let len = items.len();
    Json::of_type("array")
        .with("prefixItems", Json::List(items))
        .with("minItems", Json::leaf(len))
        .with("maxItems", Json::leaf(len))
}

/// A rule of a table's items, as one of its rows. The header is a row too.
pub(super) fn counting_header(rule: &Rule) -> Rule {
    match *rule {
        Rule::MinLen(len @ 1..) => Rule::MinLen(len.saturating_add(1)),
        Rule::MaxLen(len) => Rule::MaxLen(len.saturating_add(1)),
        _ => rule.clone(),
    }
}
