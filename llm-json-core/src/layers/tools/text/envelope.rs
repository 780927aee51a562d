//! Calls written as JSON: `{"name": "…", "arguments": {…}}` and its kin, alone or in a list.

use super::known::Known;
use super::literals;
use super::written::{Arguments, Written};
use crate::base::outcome::Issue;
use crate::base::reply::Finish;
use crate::base::text::quoted;
use crate::base::tree::{Cursor, Kind};
use crate::read::shape::{ARGUMENT_KEYS, NAME_KEYS};
use std::ops::Range;

/// An object with more members than this is no envelope.
const MAX_MEMBERS: usize = 64;

/// What an envelope may say beside the name and the arguments.
const LABEL_KEYS: &[&str] = &["id", "type", "call_id", "tool_call_id", "index", "thought"];

/// The keys that calls may stand under.
const WRAPPER_KEYS: &[&str] = &[
    "function",
    "function_call",
    "functionCall",
    "function_calls",
    "tool_call",
    "tool_calls",
    "tool_uses",
    "calls",
];

pub(super) fn is_name_key(key: &str) -> bool {
    NAME_KEYS.contains(&key) || key == "recipient_name"
}

pub(super) fn is_arguments_key(key: &str) -> bool {
    ARGUMENT_KEYS.contains(&key) || matches!(key, "params" | "kwargs")
}

pub(super) fn is_label_key(key: &str) -> bool {
    LABEL_KEYS.contains(&key)
}

/// The values in `value` that would each be an envelope.
pub(super) fn items(value: Cursor<'_>) -> Vec<Cursor<'_>> {
    if value.kind() == Kind::Array {
        let mut all = Vec::new();
        for child in value.children() {
            all.append(&mut items(child));
        }
        return all;
    }
    let mut content = value.members().filter(|member| !is_label_key(member.key()));
    match (content.next(), content.next()) {
        (Some(only), None) if only.kind().is_container() && WRAPPER_KEYS.contains(&only.key()) => {
            items(only)
        }
        _ => vec![value],
    }
}

/// The member of `item` that names a tool, or else the first that may.
pub(super) fn name<'t>(item: Cursor<'t>, known: Known<'_>) -> Option<Cursor<'t>> {
    let names = || item.members().filter(|one| is_name_key(one.key()) && one.kind().is_text());
    names().find(|name| known.is_tool(name.text())).or_else(|| names().next())
}

/// The calls in `item`, unless it has any other form. `finish` is what is known about its end.
pub(super) fn calls(
    item: Cursor<'_>,
    known: Known<'_>,
    finish: Option<Finish>,
) -> Option<Vec<Written>> {
    if let Some(name) = name(item, known) {
        return Some(vec![enveloped(item, name, known, finish)?]);
    }
    let mut calls = Vec::new();
    for member in item.members() {
        calls.push(keyed(member, known, finish)?);
    }
    if calls.is_empty() { None } else { Some(calls) }
}

fn enveloped(
    item: Cursor<'_>,
    name: Cursor<'_>,
    known: Known<'_>,
    finish: Option<Finish>,
) -> Option<Written> {
    if item.members().len() > MAX_MEMBERS + 1 {
        return None;
    }
    let mut has_arguments_key = false;
    let mut has_arguments = false;
    for member in item.members() {
        if member.id != name.id && is_arguments_key(member.key()) {
            has_arguments_key = true;
            has_arguments |= member.children().len() > 0;
        }
    }
    let tool = known.signature(name.text());
    let is_declared = |key: &str| tool.is_some_and(|tool| tool.type_of(key).is_some());
    // The members that are no labels, and those that would be arguments beside the name.
    let mut content = Vec::new();
    let mut beside = Vec::new();
    for member in item.members() {
        if member.id == name.id {
            continue;
        }
        if is_label_key(member.key()) && (!is_declared(member.key()) || member.text() == "function")
        {
            continue;
        }
        beside.push(member);
        // In `{"name": "get_order", "arguments": {}, "id": 7}` an argument may have slipped out.
        let is_label = is_label_key(member.key())
            && (has_arguments || has_arguments_key && member.kind().is_text());
        if !is_label {
            content.push(member);
        }
    }
    let is_all = |given: Cursor<'_>| {
        is_arguments_key(given.key())
            && (given.kind() == Kind::Object
                || given.text().starts_with('{')
                || tool.is_some() && !is_declared(given.key()))
    };
    let arguments = match content[..] {
        [given] if is_all(given) => arguments(item.reply, given.span(), name.text(), finish),
        _ if content.iter().all(|member| is_declared(member.key())) => Ok(flat(item, &beside)),
        _ => return None,
    };
    Some(Written::named(name.text(), name.span(), arguments, item.span()))
}

/// Arguments that stand beside the name, as in `{"tool": "get_order", "id": 7}`.
fn flat(item: Cursor<'_>, members: &[Cursor<'_>]) -> Arguments {
    let Range { start, end } = item.span();
    let mut json = Arguments::default();
    json.push("{", start..start);
    for (index, member) in members.iter().enumerate() {
        let comma = if index == 0 { "" } else { "," };
        json.push(&format!("{comma}{}:", quoted(member.key())), member.key_span());
        json.push(&item.reply[member.span()], member.span());
    }
    json.push("}", end..end);
    json
}

/// A call as in `{"get_order": {"id": 7}}`.
fn keyed(member: Cursor<'_>, known: Known<'_>, finish: Option<Finish>) -> Option<Written> {
    let tool = known.signature(member.key())?;
    let is_object = member.kind() == Kind::Object || member.text().starts_with('{');
    if !is_object || !member.members().all(|argument| tool.takes(argument.key())) {
        return None;
    }
    let key = member.key_span();
    let arguments = arguments(member.reply, member.span(), &member.reply[key.clone()], finish);
    Some(Written::named(member.key(), key.clone(), arguments, key.start..member.span().end))
}

/// The JSON at `span`, as the arguments of the tool that was written as `name`.
pub(super) fn arguments(
    reply: &str,
    span: Range<usize>,
    name: &str,
    finish: Option<Finish>,
) -> Result<Arguments, Issue> {
    let written = &reply[span.clone()];
    // JSON's reader would keep the backslash of Markdown's `\_`.
    if written.starts_with('{') && written.replace("\\\\", "").contains("\\_") {
        return literals::read(&reply[..span.end], span.start, name.contains("\\_")).0;
    }
    Ok(Arguments::json(reply, span, finish))
}
