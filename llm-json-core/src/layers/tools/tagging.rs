//! A variant's fitted arguments as the JSON of its enum, made in place so that nothing is read twice.

use crate::base::outcome::Issue;
use crate::base::path;
use crate::base::tree::{Kind, Node, NodeId, Slice, Tree};
use crate::read::shape::{self, Settings, Slot};
use crate::schema::{Attached, ROOT, Ty, TypeGraph, Types};

/// How serde reads a variant, given its name and its arguments.
#[derive(Clone, Debug)]
pub(super) enum Tagging {
    /// `arguments`, for a tool that is known only at run time.
    None,
    /// `"name"`
    Unit,
    /// `{"name": arguments}`
    External,
    /// `{"tag": "name", …arguments}`
    Internal { tag: String },
    /// `{"tag": "name", "content": arguments}`
    Adjacent { tag: String, content: String },
}

impl Tagging {
    /// Adds that JSON to `tree`. The node `arguments` stays as it is.
    pub(super) fn wrap(&self, name: &str, tree: &mut Tree, arguments: NodeId) -> NodeId {
        let held = tree[arguments];
        let named = |tree: &mut Tree, key: &str| Node {
            key: tree.own(key),
            ..Node::new(Kind::String, tree.own(name), held.span)
        };
        let node = match self {
            Self::None => return arguments,
            Self::Unit => named(tree, ""),
            Self::External => {
                let only = Node { key: tree.own(name), ..held };
                return tree.build(Kind::Object, &[only], held.span);
            }
            Self::Internal { tag } => {
                let first = Node { next: held.body.start, ..named(tree, tag) };
                Node { body: Slice { start: tree.push(first), len: held.body.len + 1 }, ..held }
            }
            Self::Adjacent { tag, content } => {
                let members = [named(tree, tag), Node { key: tree.own(content), ..held }];
                return tree.build(Kind::Object, &members, held.span);
            }
        };
        tree.push(node)
    }

    /// The path within the arguments of what is at `path` in that JSON.
    pub(super) fn inside<'a>(&self, name: &str, path: &'a str) -> &'a str {
        let key = match self {
            Self::External => name,
            Self::Adjacent { content, .. } => content,
            Self::None | Self::Unit | Self::Internal { .. } => return path,
        };
        path::strip_key(path, key).unwrap_or(path)
    }
}

/// The checks of an enum and of one variant, which expect the tagged JSON.
#[derive(Debug, Default)]
pub(super) struct OwnChecks(Option<TypeGraph>);

impl OwnChecks {
    pub(super) fn new(checks: Vec<Attached>) -> Self {
        Self((!checks.is_empty()).then(|| TypeGraph {
            types: vec![Ty { checks, takes: Types::ALL, ..Ty::default() }],
            ..TypeGraph::default()
        }))
    }

    pub(super) fn run(
        &self,
        settings: Settings,
        text: &str,
        tree: &mut Tree,
        tagged: NodeId,
    ) -> Vec<Issue> {
        let Some(graph) = &self.0 else { return Vec::new() };
        let slot = Slot { ty: ROOT, in_list: false, field: None };
        shape::fit_part(graph, settings, text, tree, tagged, slot).issues
    }
}
