//! The values of an answer that can be sought in a source.

use crate::answer::{Kind, Node};
use crate::schema::{Rule, Ty, TypeGraph};
use crate::source::{self, Sought};

/// What follows if a value is not found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Absence {
    /// It is a choice or a summary, which need not stand there.
    Nothing,
    Doubt,
    Fault,
}

pub(super) struct Leaf<'a> {
    pub(super) node: &'a Node,
    pub(super) path: String,
    pub(super) sought: Sought,
    pub(super) absence: Absence,
    /// Whether the model could give null for it, or for the judgement that it is the quote of.
    pub(super) may_be_null: bool,
    /// The path of that judgement.
    pub(super) quote_of: Option<String>,
    /// A number for the innermost item that it is a field of.
    pub(super) row: Option<usize>,
}

pub(crate) fn sought(node: &Node, graph: &TypeGraph) -> Option<Sought> {
    let ty = &graph[node.ty?];
    matches!(node.kind, Kind::Text | Kind::Number | Kind::Decimal)
        .then(|| Sought::of(&node.text, ty, node.kind != Kind::Text))
}

/// Whether two scalars differ only as a value may from its source: in case, spacing or notation.
pub(crate) fn reads_the_same(a: &Node, b: &Node, graph: &TypeGraph) -> bool {
    let is_choice = |node: &Node| node.ty.is_some_and(|ty| is_choice(&graph[ty]));
    !is_choice(a)
        && sought(a, graph).zip(sought(b, graph)).is_some_and(|(a, b)| source::same(&a, &b))
}

fn is_choice(ty: &Ty) -> bool {
    ty.choices().is_some() || ty.rules.iter().any(|rule| matches!(rule, Rule::OneOf(_)))
}

/// Every string and number in `root`, in order.
pub(super) fn leaves<'a>(root: &'a Node, graph: &TypeGraph) -> Vec<Leaf<'a>> {
    let mut walk = Walk { graph, path: String::new(), rows: 0, leaves: Vec::new() };
    walk.visit(root, None, None, None);
    walk.leaves
}

struct Walk<'a, 'g> {
    graph: &'g TypeGraph,
    path: String,
    rows: usize,
    leaves: Vec<Leaf<'a>>,
}

impl<'a> Walk<'a, '_> {
    /// `holder` is what holds `node`, and the length of its path.
    fn visit(
        &mut self,
        node: &'a Node,
        holder: Option<(&Node, usize)>,
        sourced: Option<bool>,
        mut row: Option<usize>,
    ) {
        let (graph, len) = (self.graph, self.path.len());
        let sourced = node.ty.and_then(|ty| graph[ty].sourced).or(sourced);
        if let Some(sought) = sought(node, graph) {
            let absence = match sourced {
                Some(true) => Absence::Fault,
                None if !node.text.trim().is_empty()
                    && !node.ty.is_some_and(|ty| is_choice(&graph[ty])) =>
                {
                    Absence::Doubt
                }
                _ => Absence::Nothing,
            };
            let judgement =
                holder.filter(|(holder, _)| sourced == Some(true) && holder.has_as_quote(node));
            let slot = judgement.map_or(node.slot, |(judgement, _)| judgement.slot);
            let may_be_null = slot.is_some_and(|slot| graph[slot].takes(crate::tree::Kind::Null));
            let quote_of = judgement.map(|(_, len)| self.path[..len].to_owned());
            let (path, row) = (self.path.clone(), row.filter(|_| !node.is_item));
            self.leaves.push(Leaf { node, path, sought, absence, may_be_null, quote_of, row });
        }
        if node.is_item && node.kind == Kind::Object {
            (row, self.rows) = (Some(self.rows), self.rows + 1);
        }
        for (index, child) in node.children.iter().enumerate() {
            node.push_step(&mut self.path, index);
            self.visit(child, Some((node, len)), sourced, row);
            self.path.truncate(len);
        }
    }
}
