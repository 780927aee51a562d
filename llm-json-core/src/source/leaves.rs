//! The values of an answer that can be sought in a source.

use crate::base::table::HashMap;
use crate::read::answer::{Kind, Node};
use crate::schema::TypeGraph;
use crate::source::{self, Sought};

/// What follows if a value is not found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfMissing {
    /// It is a choice or a summary, which need not stand there.
    Nothing,
    Doubt,
    Fault,
}

pub(crate) struct Leaf<'a> {
    pub(super) node: &'a Node,
    pub(crate) path: String,
    pub(crate) sought: Sought,
    pub(super) if_missing: IfMissing,
    /// Whether the model could give null for it, or for the `Cited` that it is the quote of.
    pub(super) may_be_null: bool,
    /// The path of that `Cited`.
    pub(super) quote_of: Option<String>,
    /// A number for the innermost item that it is a field of.
    pub(super) row: Option<usize>,
    /// A number for its path without the indices.
    pub(super) field: usize,
}

impl Leaf<'_> {
    /// Whether a right answer takes it from the text, as it does not a choice or a summary.
    pub(crate) fn is_copied(&self) -> bool {
        self.if_missing != IfMissing::Nothing
    }

    pub(crate) fn is_quote(&self) -> bool {
        self.quote_of.is_some()
    }
}

pub(crate) fn sought(node: &Node, graph: &TypeGraph) -> Option<Sought> {
    let ty = &graph[node.ty?];
    matches!(node.kind, Kind::Text | Kind::Number | Kind::Decimal)
        .then(|| Sought::of(&node.text, ty, node.kind != Kind::Text))
}

/// Whether two scalars differ only in case, spacing, notation or the punctuation of a sentence.
pub(crate) fn reads_the_same(a: &Node, b: &Node, graph: &TypeGraph) -> bool {
    if is_choice(a, graph) {
        return false;
    }
    let (Some(a), Some(b)) = (sought(a, graph), sought(b, graph)) else { return false };
    source::same(&a, &b)
}

fn is_choice(node: &Node, graph: &TypeGraph) -> bool {
    node.ty.is_some_and(|ty| graph[ty].is_choice())
}

/// Every string and number in `root`, in order.
pub(crate) fn leaves<'a>(root: &'a Node, graph: &TypeGraph) -> Vec<Leaf<'a>> {
    let mut walk = Walk {
        graph,
        path: String::new(),
        rows: 0,
        fields: HashMap::default(),
        leaves: Vec::new(),
    };
    walk.visit(root, None, None, None, 0);
    walk.leaves
}

struct Walk<'a, 'g> {
    graph: &'g TypeGraph,
    path: String,
    rows: usize,
    /// The number of each field, by that of its holder and its key.
    fields: HashMap<(usize, &'a str), usize>,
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
        field: usize,
    ) {
        let graph = self.graph;
        let len = self.path.len();
        let sourced = node.ty.and_then(|ty| graph[ty].sourced).or(sourced);
        if let Some(sought) = sought(node, graph) {
            let if_missing = match sourced {
                Some(true) => IfMissing::Fault,
                None if !node.text.trim().is_empty() && !is_choice(node, graph) => IfMissing::Doubt,
                _ => IfMissing::Nothing,
            };
            let (mut slot, mut quote_of) = (node.slot, None);
            if let Some((cited, len)) = holder
                && sourced == Some(true)
                && cited.has_as_quote(node)
            {
                slot = cited.slot;
                quote_of = Some(self.path[..len].to_owned());
            }
            let may_be_null =
                slot.is_some_and(|slot| graph[slot].takes(crate::base::tree::Kind::Null));
            let path = self.path.clone();
            let row = if node.is_item { None } else { row };
            self.leaves.push(Leaf {
                node,
                path,
                sought,
                if_missing,
                may_be_null,
                quote_of,
                row,
                field,
            });
        }
        if node.is_item && node.kind == Kind::Object {
            row = Some(self.rows);
            self.rows += 1;
        }
        for (index, child) in node.children.iter().enumerate() {
            node.push_step(&mut self.path, index);
            let unused = self.fields.len() + 1;
            let field = *self.fields.entry((field, &*child.key)).or_insert(unused);
            self.visit(child, Some((node, len)), sourced, row, field);
            self.path.truncate(len);
        }
    }
}
