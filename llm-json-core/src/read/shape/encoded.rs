//! Converts back what a provider's dialect re-encoded. The model did as it was told, so none of
//! this is a repair.

use super::Fitter;
use super::findings::At;
use crate::base::outcome::Code;
use crate::base::syntax::{self, Parser};
use crate::base::tree::{Cursor, Kind, Node, NodeId, Slice};
use crate::schema::{Encoding, Form, Object, TyId};

/// The members that a list of `{"key": …, "value": …}` stands for.
pub(super) fn entries(list: Cursor<'_>) -> Option<Vec<Node>> {
    if list.kind() != Kind::Array {
        return None;
    }
    let mut members = Vec::new();
    for item in list.children() {
        let (key, value) = entry(item)?;
        members.push(Node { key: key.node().body, ..*value.node() });
    }
    Some(members)
}

/// The key and the value of one such item.
pub(crate) fn entry(item: Cursor<'_>) -> Option<(Cursor<'_>, Cursor<'_>)> {
    let key = item.get(Encoding::KEY)?;
    if key.kind().is_container() || item.children().len() != 2 {
        return None;
    }
    Some((key, item.get(Encoding::VALUE)?))
}

impl Fitter<'_> {
    pub(super) fn unwrap_encoded_root(&mut self, root: NodeId) {
        if self.settings.encoding.wraps_root(self.graph)
            && let Some(value) = self.value(root).get(Encoding::VALUE)
            && self.value(root).children().len() == 1
        {
            self.adopt(root, value.id);
        }
    }

    /// Fits a map that was written as a list, or a tuple that was written as an object.
    pub(super) fn decode_encoded(&mut self, node: NodeId, id: TyId, at: &At<'_>) -> bool {
        let value = self.value(node);
        let ty = &self.graph[id];
        let encoding = self.settings.encoding;
        let span = value.node().span;
        match &ty.form {
            Form::Object(map) if encoding.closed_objects && map.is_map() => {
                let Some(members) = entries(value) else { return false };
                let decoded = self.tree.build(Kind::Object, &members, span);
                self.members(decoded, ty, map, at);
                self.adopt(node, decoded);
            }
            Form::List(_)
                if encoding.tuple_objects
                    && value.kind() == Kind::Object
                    && ty.tuple().is_some() =>
            {
                let len = value.children().len();
                if len == 0 {
                    return false;
                }
                let mut items = Vec::new();
                for index in 0..len {
                    let Some(item) = value.get(&index.to_string()) else { return false };
                    items.push(*item.node());
                }
                let decoded = self.tree.build(Kind::Array, &items, span);
                self.reinterpret(node, decoded, id, at);
            }
            _ => return false,
        }
        true
    }

    /// `node` with its members as the user's type has them.
    pub(super) fn decode_members(&mut self, node: NodeId, object: &Object) -> NodeId {
        let graph = self.graph;
        let encoding = self.settings.encoding;
        if encoding == Encoding::default() {
            return node;
        }
        let mut members = Vec::new();
        for member in self.value(node).members() {
            let field = object.spellings.find(member.key()).map(|(index, _)| &object.fields[index]);
            let absent = encoding.null_is_absent
                && member.kind() == Kind::Null
                && field.is_some_and(|field| graph.is_absent_if_null(field));
            let holds_entries = encoding.closed_objects
                && object.is_map()
                && field.is_none()
                && member.key() == Encoding::ENTRIES;
            if holds_entries && let Some(mut entries) = entries(member) {
                members.append(&mut entries);
            } else if !absent {
                members.push(*member.node());
            }
        }
        let span = self.tree[node].span;
        for (index, field) in object.fields.iter().enumerate() {
            let is_given = |member: Cursor<'_>| {
                object.spellings.find(member.key()).is_some_and(|found| found.0 == index)
            };
            if encoding.absent_is_empty
                && field.required
                && encoding.may_omit(graph, field)
                && !self.value(node).members().any(is_given)
            {
                let kind = if matches!(graph[field.ty].form, Form::List(_)) {
                    Kind::Array
                } else {
                    Kind::Null
                };
                members.push(Node {
                    key: self.tree.own(&field.name),
                    ..Node::new(kind, Slice::default(), span)
                });
            }
        }
        self.tree.build(Kind::Object, &members, span)
    }

    /// The free-form value that the string `node` holds as JSON text; otherwise `node` itself.
    pub(super) fn decode_json_text(&mut self, node: NodeId, at: &At<'_>) -> NodeId {
        if !self.settings.encoding.json_text || self.tree[node].kind != Kind::String {
            return node;
        }
        let text = format!("[{}]", self.value(node).text());
        let parser = Parser::new(self.settings.max_depth.saturating_sub(at.depth()) + 1, true);
        if let Some((parser, list)) = syntax::lone_value(&text, &self.graph.keys, parser)
            && parser.marks.is_empty()
            && let Some(value) = parser.tree.at(&text, list).only_child()
        {
            return self.tree.graft(value, Some(self.tree[node].span));
        }
        // Plain words can only be a string; broken JSON could have been anything.
        if text[1..].trim_start().starts_with(['{', '[', '"']) {
            self.reject(Code::InvalidValue, node, at, &|this| {
                ("valid JSON in this string".to_owned(), this.value(node).describe())
            });
        }
        node
    }
}
