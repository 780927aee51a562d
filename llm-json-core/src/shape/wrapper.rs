//! Values inside something else: a wrapping key, an echoed schema, a list of one or a string.

use super::Fitter;
use super::findings::At;
use crate::basics::names::{fold, is_type_name};
use crate::basics::text::is_any_of;
use crate::outcome::{Code, RepairKind};
use crate::schema::{Form, ROOT, TyId, TypeGraph, Types, is_keyword};
use crate::syntax::{self, Parser};
use crate::tree::{Cursor, Kind, NodeId};

/// Keys that add no meaning to the value under them.
pub(crate) const NEUTRAL_KEYS: &[&str] = &[
    "items", "data", "result", "results", "list", "array", "value", "values", "output", "response",
    "answer",
];

/// Keys that say that the object under them is not the answer.
const DISOWNING_KEYS: &[&str] =
    &["error", "errors", "example", "schema", "template", "excluded", "invalid", "not"];

/// Whether `value` is a JSON Schema with no answer in it.
pub(crate) fn is_echo(graph: &TypeGraph, value: Cursor<'_>) -> bool {
    is_schema(graph, ROOT, value) && answer_in_schema(value).is_none()
}

fn is_schema(graph: &TypeGraph, id: TyId, value: Cursor<'_>) -> bool {
    const STRUCTURE: &[&str] =
        &["properties", "items", "enum", "anyOf", "oneOf", "$schema", "$defs"];
    let takes_any_key = graph.any_branch(id, &|ty| {
        ty.object().is_some_and(|object| object.fields.is_empty() && object.is_map())
    });
    let announced = describes_a_type(value)
        || value.get("$schema").is_some()
        || value.only_child().is_some_and(|only| only.key() == "properties");
    let is_structure = |key: &str| STRUCTURE.contains(&key) && !graph.declares(id, key);
    announced
        && !takes_any_key
        && value.members().any(|member| is_structure(member.key()))
        && value
            .members()
            .all(|member| is_keyword(member.key()) || !graph.declares(id, member.key()))
}

fn describes_a_type(value: Cursor<'_>) -> bool {
    let names_a_type = |name: Cursor<'_>| {
        is_type_name(name.text()) || name.children().any(|name| is_type_name(name.text()))
    };
    value.get("type").is_some_and(names_a_type)
        || ["$ref", "anyOf", "oneOf"].iter().any(|keyword| value.get(keyword).is_some())
}

/// The values that a model wrote where the schema had its descriptions.
fn answer_in_schema(schema: Cursor<'_>) -> Option<Cursor<'_>> {
    let properties = schema.get("properties").filter(|value| value.kind() == Kind::Object);
    let filled = properties.or(schema.get("items").filter(|value| value.kind() == Kind::Array))?;
    let is_description = |value: Cursor<'_>| is_type_name(value.text()) || describes_a_type(value);
    (filled.children().len() > 0 && !filled.children().any(is_description)).then_some(filled)
}

impl Fitter<'_> {
    /// Fits what `node` wraps, if it is only a wrapper.
    pub(super) fn unwrap(&mut self, node: NodeId, id: TyId, at: &At<'_>) -> bool {
        let (value, ty) = (self.value(node), &self.graph[id]);
        let (inner, repair) = match value.kind() {
            Kind::Object if at.is_root() && is_schema(self.graph, id, value) => {
                match answer_in_schema(value) {
                    Some(answer) => (Some(answer.id), RepairKind::Wrapper),
                    None => {
                        self.reject(Code::SchemaEcho, node, at, |_| {
                            ("an answer with real values".to_owned(), "a schema".to_owned())
                        });
                        return true;
                    }
                }
            }
            Kind::Object => (
                value
                    .only_child()
                    .filter(|&only| self.is_wrapped(only, id, at))
                    .map(|only| only.id),
                RepairKind::Wrapper,
            ),
            Kind::Array => (
                value
                    .only_child()
                    .filter(|only| !matches!(only.kind(), Kind::Null | Kind::Array))
                    .map(|only| only.id),
                RepairKind::ValueFromList,
            ),
            Kind::String if ty.takes.has(Types::OBJECT) || ty.takes.has(Types::ARRAY) => {
                (self.json_in(node, at), RepairKind::JsonInString)
            }
            _ => return false,
        };
        let Some(inner) = inner else { return false };
        self.repair(repair, self.value(node).span(), at);
        self.reinterpret(node, inner, id, at);
        true
    }

    /// Whether `member`, the only one of its object, is the value wanted and not a part of it.
    fn is_wrapped(&self, member: Cursor<'_>, id: TyId, at: &At<'_>) -> bool {
        let (graph, key) = (self.graph, member.key());
        let item = if let Form::List(list) = &graph[id].form { Some(list.item) } else { None };
        let is_map = graph.any_branch(id, &|ty| ty.object().is_some_and(|object| object.is_map()));
        if is_map || graph.declares(id, key) || item.is_some_and(|item| graph.declares(item, key)) {
            return false;
        }
        // An empty object under a strange key would pass for one whose fields are all optional.
        if member.kind() == Kind::Object && member.children().len() == 0 {
            return false;
        }
        let folded = fold(key);
        let names = [
            graph[id].name.as_deref(),
            at.field_name(),
            item.and_then(|item| graph[item].name.as_deref()),
        ];
        let is_own_name = names.into_iter().flatten().map(fold).any(|name| {
            folded.strip_prefix(&name).is_some_and(|rest| {
                rest.is_empty() || item.is_some() && matches!(rest, "s" | "es" | "list")
            })
        });
        let neutral = is_own_name || is_any_of(key, NEUTRAL_KEYS);
        if graph.keys.knows(key) {
            // A key that the schema uses elsewhere, as for another variant, may mean something.
            return at.field_name() == Some(key)
                || neutral && item.is_some() && member.kind() == Kind::Array;
        }
        neutral
            || member.kind() == Kind::Object
                && graph[id].takes.has(Types::OBJECT)
                && !is_any_of(key, DISOWNING_KEYS)
    }

    /// The array or object that the string `node` holds, added to the tree.
    pub(super) fn json_in(&mut self, node: NodeId, at: &At<'_>) -> Option<NodeId> {
        let (body, span) = (self.tree[node].body, self.tree[node].span);
        let text = self.value(node).text();
        if !text.trim_start().starts_with(['{', '[', '`']) {
            return None;
        }
        if let Some(&known) = self.embedded.as_ref().and_then(|embedded| embedded.get(&body)) {
            return known;
        }
        let text = text.to_owned();
        let parser = Parser::new(self.settings.max_depth.saturating_sub(at.depth()), false);
        let root =
            syntax::lone_value(&text, &self.graph.keys, parser).and_then(|(parser, root)| {
                let value = parser.tree.at(&text, root);
                // `"[see above]"` is a remark.
                let is_remark = value.kind() == Kind::Array
                    && value.only_child().is_some_and(|only| only.kind() == Kind::Bare);
                (!is_remark && !parser.candidates[0].rebracketed)
                    .then(|| self.tree.graft(value, Some(span)))
            });
        self.embedded.get_or_insert_default().insert(body, root);
        root
    }
}
