//! Schemas and placeholders that a model copied where an answer belongs.

use crate::base::names::is_type_name;
use crate::base::tree::{Cursor, Kind};
use crate::schema::{ROOT, TyId, TypeGraph, is_keyword};

/// Whether `value` is a JSON Schema with no answer in it.
pub(crate) fn is_echo(graph: &TypeGraph, value: Cursor<'_>) -> bool {
    is_schema(graph, ROOT, value) && answer_in_schema(value).is_none()
}

pub(crate) fn is_schema(graph: &TypeGraph, id: TyId, value: Cursor<'_>) -> bool {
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
    if let Some(name) = value.get("type")
        && (is_type_name(name.text()) || name.children().any(|name| is_type_name(name.text())))
    {
        return true;
    }
    value.get("$ref").is_some() || value.get("anyOf").is_some() || value.get("oneOf").is_some()
}

/// The values that a model wrote where the schema had its descriptions.
pub(super) fn answer_in_schema(schema: Cursor<'_>) -> Option<Cursor<'_>> {
    let properties = schema.get("properties").filter(|value| value.kind() == Kind::Object);
    let filled = properties.or(schema.get("items").filter(|value| value.kind() == Kind::Array))?;
    let is_description = |value: Cursor<'_>| is_type_name(value.text()) || describes_a_type(value);
    (filled.children().len() > 0 && !filled.children().any(is_description)).then_some(filled)
}

/// Whether `text` is a placeholder of our own prompts, such as `<string, max 80 chars>`, or a blank.
pub(crate) fn is_placeholder(text: &str) -> bool {
    let Some(words) = text.strip_prefix('<') else { return is_blank(text) };
    let first = words.split([' ', ',', '>']).next().unwrap_or_default();
    words.ends_with('>')
        && !words.contains("</")
        && (is_type_name(first) && first != "object"
            || words.starts_with("one of ")
            || words.starts_with("any JSON"))
}

/// Whether `text` is the `___` of a form that someone else wrote.
pub(crate) fn is_blank(text: &str) -> bool {
    text.len() >= 3 && text.bytes().all(|byte| byte == b'_')
}

/// Whether `value` has strings, and all of them are placeholders.
#[inline]
pub(crate) fn is_template(value: Cursor<'_>) -> bool {
    fn placeholders(value: Cursor<'_>) -> Option<usize> {
        if value.kind().is_text() {
            return is_placeholder(value.text()).then_some(1);
        }
        value.children().try_fold(0, |count, child| Some(count + placeholders(child)?))
    }
    // The first value of most answers settles it.
    let first = value.children().next().and_then(Cursor::as_str);
    first.is_none_or(|text| text.starts_with(['<', '_']))
        && placeholders(value).is_some_and(|count| count > 0)
}
