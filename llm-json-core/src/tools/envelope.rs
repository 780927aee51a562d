//! Calls written as JSON: `{"name": "…", "arguments": {…}}`, alone or in a list.

use super::written::{Arguments, Written, malformed};
use crate::reply::Finish;
use crate::shape::{ARGUMENT_KEYS, NAME_KEYS};
use crate::tree::{Cursor, Kind};

/// What an envelope may say beside the name and the arguments.
const LABEL_KEYS: &[&str] = &["id", "type", "call_id", "index"];

/// The values in `value` that would each be one call.
pub(super) fn items(value: Cursor<'_>) -> Vec<Cursor<'_>> {
    let list = value
        .only_child()
        .filter(|only| ["tool_calls", "function_calls", "calls"].contains(&only.key()))
        .unwrap_or(value);
    let items: Vec<Cursor<'_>> =
        if list.kind() == Kind::Array { list.children().collect() } else { vec![list] };
    items.into_iter().map(unnested).collect()
}

/// OpenAI's own form has the envelope under `function`.
fn unnested(item: Cursor<'_>) -> Cursor<'_> {
    let inner = item.get("function").filter(|inner| inner.kind() == Kind::Object);
    inner
        .filter(|inner| {
            item.members().all(|member| member.id == inner.id || LABEL_KEYS.contains(&member.key()))
        })
        .unwrap_or(item)
}

pub(super) fn name(item: Cursor<'_>) -> Option<Cursor<'_>> {
    item.members().find(|member| NAME_KEYS.contains(&member.key()) && member.kind().is_text())
}

pub(super) fn arguments(item: Cursor<'_>) -> Option<Cursor<'_>> {
    item.members().find(|member| ARGUMENT_KEYS.contains(&member.key()))
}

/// `item` as a call. `finish` is what is known about the end of its text.
pub(super) fn call(item: Cursor<'_>, finish: Option<Finish>) -> Written {
    const FORM: &str = r#"a call as {"name": …, "arguments": {…}}"#;
    let Some(name) = name(item) else {
        return Written::broken(malformed(FORM, item.reply, item.span().start), item.span());
    };
    let given = arguments(item);
    // An argument that has slipped out of its braces would be lost.
    let stray = item.members().find(|member| {
        member.id != name.id
            && Some(member.id) != given.map(|given| given.id)
            && !LABEL_KEYS.contains(&member.key())
    });
    let arguments = match stray {
        Some(stray) => Err(malformed(FORM, item.reply, stray.key_span().start)),
        None => Ok(Arguments::Json(
            given.map_or(name.span().end..name.span().end, Cursor::span),
            finish,
        )),
    };
    Written {
        name: name.text().to_owned(),
        name_span: Some(name.span()),
        arguments,
        span: item.span(),
    }
}
