//! Marks an answer against the expected one, field by field.

use crate::basics::path::push_key;
use crate::conversation::Expected;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

/// Whether each field is right, by its path without indices. The empty path is the whole answer.
pub(super) fn grades(expected: &Expected, answer: Option<&str>) -> BTreeMap<String, bool> {
    let mut grades = BTreeMap::new();
    if let Ok(wanted) = &expected.value {
        let given = answer.and_then(expected.normalize);
        compare(wanted, given.as_ref(), "", &mut grades);
    }
    grades
}

/// `given` is `None` where the answer lacks the whole item. A path such as `lines[].qty` is right
/// only if it is right in every item, matched by position.
fn compare(
    wanted: &Value,
    given: Option<&Value>,
    path: &str,
    grades: &mut BTreeMap<String, bool>,
) -> bool {
    let is_right = match wanted {
        Value::Object(members) => {
            let given = given.filter(|given| given.is_object());
            let others =
                given.and_then(Value::as_object).into_iter().flat_map(|given| given.keys());
            let keys: BTreeSet<&String> = members.keys().chain(others).collect();
            keys.into_iter().fold(given.is_some(), |all_right, key| {
                let mut path = path.to_owned();
                push_key(&mut path, key);
                // Indexing gives null for an absent key, so the two are equal.
                compare(&wanted[key], given.map(|given| &given[key]), &path, grades) && all_right
            })
        }
        Value::Array(items) => {
            let (given, path) = (given.and_then(Value::as_array), format!("{path}[]"));
            let same_length = given.is_some_and(|given| given.len() == items.len());
            items.iter().enumerate().fold(same_length, |all_right, (index, item)| {
                compare(item, given.and_then(|given| given.get(index)), &path, grades) && all_right
            })
        }
        Value::Number(number) if number.is_f64() || given.is_some_and(Value::is_f64) => {
            given.and_then(Value::as_f64) == number.as_f64()
        }
        _ => given == Some(wanted),
    };
    if !path.ends_with("[]") {
        *grades.entry(path.to_owned()).or_insert(true) &= is_right;
    }
    is_right
}
