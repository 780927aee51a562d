//! An answer as the flat tree that rules and serde read, with no parsing.

use super::node::{Kind, Node};
use crate::base::outcome::Rejection;
use crate::base::reply::Viewable;
use crate::base::text::{clip, one_line, push_quoted};
use crate::base::tree::{self, Cursor, DeError, NodeId, Slice, Tree};
use crate::read::decode::Options;
use crate::read::shape::{self, Findings, Settings};

/// Makes the caller's value of a fitted answer, and keeps it. All that needs the caller's type is
/// behind this, so that the rest is compiled once.
pub(crate) type Build<'a> = &'a mut dyn FnMut(Cursor<'_>) -> Result<(), DeError>;

/// An answer as JSON, and a tree whose spans point into that.
pub(crate) struct LaidOut {
    pub(crate) json: String,
    pub(crate) tree: Tree,
    pub(crate) root: NodeId,
}

impl LaidOut {
    pub(crate) fn value(&self) -> Cursor<'_> {
        self.tree.at(&self.json, self.root)
    }

    fn add(&mut self, node: &Node) -> NodeId {
        let start = self.json.len();
        let mut children = Vec::with_capacity(node.children.len());
        match node.kind {
            Kind::Null => self.json.push_str("null"),
            Kind::Bool | Kind::Number => self.json.push_str(&node.text),
            Kind::Text | Kind::Decimal => push_quoted(&mut self.json, &node.text),
            Kind::List | Kind::Set | Kind::Object => {
                self.json.push(if node.is_list() { '[' } else { '{' });
                for child in &node.children {
                    if !children.is_empty() {
                        self.json.push_str(", ");
                    }
                    if !node.is_list() {
                        push_quoted(&mut self.json, &child.key);
                        self.json.push_str(": ");
                    }
                    children.push(self.add(child));
                }
                self.json.push(if node.is_list() { ']' } else { '}' });
            }
        }
        let body = self.tree.own(if node.is_null() { "null" } else { &node.text });
        let flat = tree::Node::new(node.json_kind(), body, Slice::new(start..self.json.len()));
        let key = self.tree.own(&node.key);
        let id = self.tree.push(tree::Node { key, ..flat });
        if node.is_container() {
            self.tree.relink(id, &children);
        }
        id
    }

    /// Runs every rule and check of `options` on it, and then `build`.
    ///
    /// # Errors
    ///
    /// With every issue, whose spans point into its JSON.
    pub(crate) fn check(&mut self, options: &Options, build: Build<'_>) -> Result<(), Rejection> {
        // Its parts have been repaired, converted back and queried already.
        let options = options.rereading();
        let settings = Settings { thorough: true, ..options.settings("".view()) };
        let Findings { mut issues, unlisted, .. } =
            shape::fit(options.graph(), settings, &self.json, &mut self.tree, self.root);
        if issues.is_empty()
            && let Err(error) = build(self.value())
        {
            issues.push(shape::refusal(&error, self.value(), String::new()));
        }
        if issues.is_empty() { Ok(()) } else { Err(Rejection::new(issues, unlisted, &self.json)) }
    }
}

impl Node {
    pub(crate) fn laid_out(&self) -> LaidOut {
        let mut values = 0;
        self.for_each(&mut |_| values += 1);
        let tree = Tree { nodes: Vec::with_capacity(values), ..Tree::default() };
        let mut laid_out = LaidOut { json: String::new(), tree, root: 0 };
        laid_out.root = laid_out.add(self);
        laid_out
    }

    /// It as one line of JSON, spaced as the prompts are.
    pub(crate) fn to_json(&self) -> String {
        self.laid_out().json
    }

    /// The start of that, for a message.
    pub(crate) fn shown(&self) -> String {
        one_line(&clip(&self.to_json(), 80))
    }

    pub(crate) fn to_value(&self) -> serde_json::Value {
        serde::Deserialize::deserialize(self.laid_out().value()).unwrap_or_default()
    }
}
