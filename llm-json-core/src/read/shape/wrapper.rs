//! Values inside something else: a wrapping key, an echoed schema, a list of one or a string.

use super::Fitter;
use super::echo::{answer_in_schema, is_schema};
use super::encoded::entries;
use super::findings::At;
use crate::base::names::{fold, words_but};
use crate::base::outcome::{Code, RepairKind};
use crate::base::syntax::{self, Parser};
use crate::base::tree::{Cursor, Kind, Node, NodeId};
use crate::schema::{Form, TyId, Types};

/// Keys that add no meaning to the value under them.
pub(crate) const NEUTRAL_KEYS: &[&str] = &[
    "items", "data", "result", "results", "list", "array", "value", "values", "output", "response",
    "answer", "json",
];

/// Words that add none to such a key, or to the type's name, as in `final_answer` and `person_info`.
const NEUTRAL_WORDS: &[&str] = &[
    "final",
    "extracted",
    "extraction",
    "parsed",
    "structured",
    "info",
    "information",
    "detail",
    "details",
    "item",
    "answers",
    "outputs",
    "responses",
    "records",
    "object",
    "record",
    "payload",
    "properties",
    "fields",
    "arguments",
    "parameters",
];

/// Where the envelope of a call keeps its arguments.
pub(crate) const ARGUMENT_KEYS: &[&str] =
    &["arguments", "parameters", "args", "input", "tool_input", "action_input"];
/// Where it keeps the tool's name.
pub(crate) const NAME_KEYS: &[&str] =
    &["name", "function", "tool", "tool_name", "function_name", "action"];

/// The arguments in `value`, if it is `{"name": "…", "arguments": …}` or the like.
pub(super) fn enveloped(value: Cursor<'_>) -> Option<Cursor<'_>> {
    let arguments =
        value.members().at_most(4).find(|member| ARGUMENT_KEYS.contains(&member.key()))?;
    let is_label =
        |member: Cursor<'_>, keys: &[&str]| member.kind().is_text() && keys.contains(&member.key());
    let is_envelope = value.members().any(|member| is_label(member, NAME_KEYS))
        && value.members().all(|member| {
            member.id == arguments.id
                || is_label(member, NAME_KEYS)
                || is_label(member, &["type", "id"])
        });
    (is_envelope && (arguments.kind() == Kind::Object || arguments.text().starts_with('{')))
        .then_some(arguments)
}

impl Fitter<'_> {
    /// Fits what `node` wraps, if it is only a wrapper.
    pub(super) fn unwrap(&mut self, node: NodeId, id: TyId, at: &At<'_>) -> bool {
        let value = self.value(node);
        let ty = &self.graph[id];
        let (inner, repair) = match value.kind() {
            Kind::Object if at.is_root() && is_schema(self.graph, id, value) => {
                match answer_in_schema(value) {
                    Some(answer) => (Some(answer.id), RepairKind::Wrapper),
                    None => {
                        self.reject(Code::SchemaEcho, node, at, &|_| {
                            ("an answer with real values".to_owned(), "a schema".to_owned())
                        });
                        return true;
                    }
                }
            }
            _ if !self.may_renest() => return false,
            Kind::Object => {
                // Among the branches of a union, the envelope's name would matter.
                let is_foreign = |member: Cursor<'_>| {
                    ty.object()
                        .is_some_and(|object| !object.is_map() && !object.declares(member.key()))
                };
                let inner = match enveloped(value) {
                    Some(arguments) if !self.in_trial && value.members().all(is_foreign) => {
                        Some(arguments)
                    }
                    _ => value.only_child().filter(|&only| self.is_wrapped(only, id, at)),
                };
                (inner.map(|inner| inner.id), RepairKind::Wrapper)
            }
            // `[{"key": "env", "value": "prod"}]` is a list of entries, and no map with those two keys.
            Kind::Array
                if ty.object().is_some_and(|object| object.is_map())
                    && value.children().any(is_entry) =>
            {
                let span = value.node().span;
                let Some(members) = entries(value) else { return false };
                (Some(self.tree.build(Kind::Object, &members, span)), RepairKind::Wrapper)
            }
            Kind::Array => match value.only_child() {
                Some(only) if !matches!(only.kind(), Kind::Null | Kind::Array) => {
                    (Some(only.id), RepairKind::ValueFromList)
                }
                _ => return false,
            },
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
        let graph = self.graph;
        let key = member.key();
        let item = if let Form::List(list) = &graph[id].form { Some(list.item) } else { None };
        let is_map = graph.any_branch(id, &|ty| ty.object().is_some_and(|object| object.is_map()));
        if is_map || graph.declares(id, key) || item.is_some_and(|item| graph.declares(item, key)) {
            return false;
        }
        // An empty object under a strange key would pass for one whose fields are all optional.
        if member.kind() == Kind::Object && member.children().len() == 0 {
            return false;
        }
        let names = [
            graph[id].name.as_deref(),
            at.field_name(),
            item.and_then(|item| graph[item].name.as_deref()),
        ];
        let neutral = is_neutral(key, &names);
        if graph.keys.knows(key) {
            // A key that the schema uses elsewhere, as for another variant, may mean something.
            return at.field_name() == Some(key)
                || neutral && item.is_some() && member.kind() == Kind::Array;
        }
        neutral
    }

    /// The array or object that the string `node` holds, added to the tree.
    pub(super) fn json_in(&mut self, node: NodeId, at: &At<'_>) -> Option<NodeId> {
        let Node { body, span, .. } = self.tree[node];
        let text = self.value(node).text();
        if !text.trim_start().starts_with(['{', '[', '`']) {
            return None;
        }
        if let Some(embedded) = &self.embedded
            && let Some(&known) = embedded.get(&body)
        {
            return known;
        }
        let text = text.to_owned();
        let parser = Parser::new(self.settings.max_depth.saturating_sub(at.depth()), false);
        let mut root = None;
        if let Some((parser, lone)) = syntax::lone_value(&text, &self.graph.keys, parser) {
            let value = parser.tree.at(&text, lone);
            // `"[see above]"` is a remark.
            let is_remark = value.kind() == Kind::Array
                && value.only_child().is_some_and(|only| only.kind() == Kind::Bare);
            let is_mended = parser.marks.iter().any(|mark| {
                matches!(mark.kind, RepairKind::MissingCloser | RepairKind::MismatchedCloser)
            });
            if !is_remark && !is_mended {
                root = Some(self.tree.graft(value, Some(span)));
            }
        }
        self.embedded.get_or_insert_default().insert(body, root);
        root
    }
}

/// Whether `key` says nothing, or no more than one of `names` does.
fn is_neutral(key: &str, names: &[Option<&str>]) -> bool {
    let meaning = |name: &str| words_but(name, &[NEUTRAL_KEYS, NEUTRAL_WORDS].concat()).concat();
    let folded = fold(key);
    let own = meaning(key);
    let is_words = !key.is_empty() && folded.chars().all(char::is_alphabetic);
    if is_words && own.is_empty() {
        return true;
    }
    for &name in names {
        if let Some(name) = name
            && (folded == fold(name) || is_words && own == meaning(name))
        {
            return true;
        }
    }
    false
}

fn is_entry(item: Cursor<'_>) -> bool {
    item.members().len() == 2
        && item.members().any(|member| member.key().eq_ignore_ascii_case("value"))
}
