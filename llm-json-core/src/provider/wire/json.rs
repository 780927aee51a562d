//! Reading and writing JSON whose shape no server quite keeps to.

use serde_json::value::RawValue;
use serde_json::{Map, Value};
use std::collections::HashMap;

pub(super) type Members = Map<String, Value>;

/// The JSON text at `path`. Parsing and printing it again would round `0.10000000000000000001`,
/// and hide a repeated key.
pub(super) fn raw<'a>(text: &'a str, path: &str) -> Option<&'a str> {
    path.split('/').try_fold(text, |text, step| match step.parse::<usize>() {
        Ok(index) => Some(serde_json::from_str::<Vec<&RawValue>>(text).ok()?.get(index)?.get()),
        Err(_) => {
            Some(serde_json::from_str::<HashMap<String, &RawValue>>(text).ok()?.get(step)?.get())
        }
    })
}

pub(super) fn is_whole(text: &str) -> bool {
    serde_json::from_str::<&RawValue>(text).is_ok()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// `object` less its null members.
pub(super) fn given(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// The members of `object` that have one of these keys, and are not null.
pub(super) fn picked(object: &Value, keys: &[&str]) -> Members {
    let present = keys.iter().filter(|&&key| !object[key].is_null());
    present.map(|&key| (key.to_owned(), object[key].clone())).collect()
}

/// `object` with `more` members.
pub(super) fn joined(mut object: Value, more: Members) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.extend(more);
    }
    object
}

/// Adds a stream's next piece of a member: text to text, and items to a list.
pub(super) fn append(object: &mut Value, key: &str, more: &Value) {
    if more.is_null() {
        return;
    }
    let Some(members) = object.as_object_mut() else { return };
    match (members.entry(key).or_insert(Value::Null), more) {
        (Value::String(so_far), Value::String(more)) => so_far.push_str(more),
        (Value::Array(so_far), Value::Array(more)) => so_far.extend(more.iter().cloned()),
        (slot, _) => slot.clone_from(more),
    }
}

/// Applies a JSON merge patch (RFC 7396).
pub(super) fn merge(target: &mut Value, patch: &Value) {
    let (Value::Object(members), Value::Object(changes)) = (&mut *target, patch) else {
        return target.clone_from(patch);
    };
    for (key, change) in changes {
        if change.is_null() {
            members.shift_remove(key);
        } else {
            merge(members.entry(key).or_insert(Value::Null), change);
        }
    }
}
