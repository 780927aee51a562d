//! Reading a tree.

use super::{Kind, Node, NodeId, Tree};
use crate::base::path::{push_index, push_key};
use crate::base::text::{clip, counted, excerpt, push_quoted, same_bytes};
use std::ops::Range;

/// One value of a tree. It is also the `Deserializer` that hands the value to serde.
#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    pub(crate) reply: &'t str,
    pub(crate) tree: &'t Tree,
    pub(crate) id: NodeId,
}

impl Tree {
    #[inline]
    pub(crate) fn at<'t>(&'t self, reply: &'t str, id: NodeId) -> Cursor<'t> {
        Cursor { reply, tree: self, id }
    }
}

impl<'t> Cursor<'t> {
    #[inline]
    pub(crate) fn node(self) -> &'t Node {
        &self.tree[self.id]
    }

    #[inline]
    pub(crate) fn kind(self) -> Kind {
        self.node().kind
    }

    #[inline(always)]
    pub(crate) fn key(self) -> &'t str {
        self.tree.text(self.reply, self.node().key)
    }

    /// A scalar's text: decoded for a string, otherwise as written. Empty for a container.
    #[inline(always)]
    pub(crate) fn text(self) -> &'t str {
        let node = self.node();
        if node.kind.is_container() { "" } else { self.tree.text(self.reply, node.body) }
    }

    /// The bytes of a scalar's text. Not for a container.
    #[inline(always)]
    pub(crate) fn bytes(self) -> &'t [u8] {
        self.tree.bytes(self.reply, self.node().body)
    }

    #[inline(always)]
    pub(crate) fn key_bytes(self) -> &'t [u8] {
        self.tree.bytes(self.reply, self.node().key)
    }

    #[inline(always)]
    pub(crate) fn has_key(self, key: &str) -> bool {
        same_bytes(self.key_bytes(), key.as_bytes())
    }

    #[inline]
    pub(crate) fn as_str(self) -> Option<&'t str> {
        self.kind().is_text().then(|| self.text())
    }

    #[inline]
    pub(crate) fn children(self) -> Children<'t> {
        let node = self.node();
        let left = if node.kind.is_container() { node.body.len } else { 0 };
        Children { next: Cursor { id: node.body.start, ..self }, left }
    }

    /// The members of an object; none for any other value.
    pub(crate) fn members(self) -> Children<'t> {
        let children = self.children();
        Children { left: if self.kind() == Kind::Object { children.left } else { 0 }, ..children }
    }

    pub(crate) fn get(self, key: &str) -> Option<Self> {
        self.members().find(|member| member.has_key(key))
    }

    /// The same among its first 64 members, which bounds the search.
    pub(crate) fn get_among_first(self, key: &str) -> Option<Self> {
        self.members().at_most(64).find(|member| member.has_key(key))
    }

    pub(crate) fn only_child(self) -> Option<Self> {
        let mut children = self.children();
        if children.len() == 1 { children.next() } else { None }
    }

    /// Whether any object in this value, at any depth, has a key that passes `test`.
    pub(crate) fn has_key_within(self, test: &dyn Fn(&str) -> bool) -> bool {
        self.members().any(|member| test(member.key()))
            || self.children().any(|child| child.has_key_within(test))
    }

    /// How many values it is made of, itself included.
    pub(crate) fn size(self) -> usize {
        1 + self.children().map(Self::size).sum::<usize>()
    }

    #[inline]
    pub(crate) fn span(self) -> Range<usize> {
        self.node().span.range()
    }

    /// The key's place in the reply, or the value's if the key is not there as such.
    pub(crate) fn key_span(self) -> Range<usize> {
        let key = self.node().key;
        if key.is_in_reply() { key.range() } else { self.span() }
    }

    /// Finds `target` in this value, and appends the way there to `path`.
    pub(crate) fn trace(self, target: NodeId, path: &mut String) -> bool {
        if self.id == target {
            return true;
        }
        let len = path.len();
        for (index, child) in self.children().enumerate() {
            match self.kind() {
                Kind::Object => push_key(path, child.key()),
                _ => push_index(path, index),
            }
            if child.trace(target, path) {
                return true;
            }
            path.truncate(len);
        }
        false
    }

    /// The value in a few words, for a message.
    pub(crate) fn describe(self) -> String {
        match self.kind() {
            Kind::Array => format!("a list of {}", counted(self.children().len(), "item")),
            Kind::Object => format!("an object with {}", counted(self.children().len(), "key")),
            Kind::String | Kind::Bare => excerpt(self.text()),
            _ => clip(self.text(), 60).into_owned(),
        }
    }

    /// The value as one line of JSON, spaced as the prompts are.
    pub(crate) fn to_json(self) -> String {
        let mut json = String::new();
        self.write_json(&mut json);
        json
    }

    pub(crate) fn write_json(self, json: &mut String) {
        let (open, close) = match self.kind() {
            Kind::Null => return json.push_str("null"),
            Kind::False => return json.push_str("false"),
            Kind::True => return json.push_str("true"),
            Kind::Integer | Kind::Float => return json.push_str(self.text()),
            Kind::String | Kind::Bare => return push_quoted(json, self.text()),
            Kind::Array => ('[', ']'),
            Kind::Object => ('{', '}'),
        };
        json.push(open);
        for (index, child) in self.children().enumerate() {
            if index > 0 {
                json.push_str(", ");
            }
            if self.kind() == Kind::Object {
                push_quoted(json, child.key());
                json.push_str(": ");
            }
            child.write_json(json);
        }
        json.push(close);
    }
}

#[derive(Clone)]
pub(crate) struct Children<'t> {
    next: Cursor<'t>,
    left: u32,
}

impl Children<'_> {
    /// The first `count` of them.
    pub(crate) fn at_most(self, count: usize) -> Self {
        Self { left: count.min(self.left as usize) as u32, ..self }
    }

    /// Their ids, which stay valid while the tree is changed.
    pub(crate) fn ids(self) -> Vec<NodeId> {
        self.map(|child| child.id).collect()
    }
}

impl<'t> Iterator for Children<'t> {
    type Item = Cursor<'t>;

    #[inline]
    fn next(&mut self) -> Option<Cursor<'t>> {
        self.left = self.left.checked_sub(1)?;
        let child = self.next;
        self.next.id = child.node().next;
        Some(child)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Children<'_> {}
