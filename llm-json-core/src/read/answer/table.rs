//! An answer as a model that is asked for tables should write it.

use super::node::{Kind, Node};
use crate::schema::{Object, TypeGraph};

impl Node {
    /// This typed value, with each table in it as a header and rows.
    pub(crate) fn tabulated(mut self, graph: &TypeGraph) -> Self {
        let items = std::mem::take(&mut self.children);
        let Some((_, row)) = self.ty.and_then(|ty| graph.row_of(&graph[ty])) else {
            for child in items {
                self.children.push(child.tabulated(graph));
            }
            return self;
        };
        let name = |name: &str| Self { kind: Kind::Text, text: name.into(), ..Self::default() };
        self.children.push(cells(graph, row, &name));
        for item in items {
            if item.kind == Kind::Object {
                let cell = |name: &str| item.member(name).cloned().unwrap_or_default();
                self.children.push(cells(graph, row, &cell));
            } else {
                self.children.push(item);
            }
        }
        self
    }
}

/// A row with a `cell` for the name of each column.
fn cells(graph: &TypeGraph, row: &Object, cell: &dyn Fn(&str) -> Node) -> Node {
    let mut children = Vec::new();
    for field in graph.possible_fields(row) {
        children.push(cell(&field.name));
    }
    Node { kind: Kind::List, children, ..Node::default() }
}
