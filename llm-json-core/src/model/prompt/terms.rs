//! Rules and notes in as few words as stay clear, for both wordings.

use crate::base::text::{one_line, quoted};
use crate::schema::{Choices, Form, Notes, Rule, Ty};

/// The rules of `ty`, a range first.
pub(super) fn rules(ty: &Ty) -> Vec<String> {
    let unit = match ty.form {
        Form::List(_) => " items",
        Form::Object(_) => " keys",
        Form::String | Form::Choice(_) => " chars",
        _ => "",
    };
    let (mut min, mut max) = (None, None);
    let mut terms = Vec::new();
    for rule in ty.rules.iter().filter(|rule| !rule.is_remote()) {
        match rule {
            Rule::MinLen(len) | Rule::MaxLen(len)
                if ty.tuple().is_some_and(|items| items.len() == *len) => {}
            Rule::Min(bound) if !bound.exclusive => min = Some(bound.text.clone()),
            Rule::Max(bound) if !bound.exclusive => max = Some(bound.text.clone()),
            Rule::MinLen(len) => min = Some(len.to_string()),
            Rule::MaxLen(len) => max = Some(len.to_string()),
            Rule::OneOf(values) => {
                let values: Vec<_> = values.iter().map(|value| value.to_json()).collect();
                terms.push(values.join(" or "));
            }
            _ => terms.push(one_line(&rule.phrase(ty))),
        }
    }
    let range = match (min, max) {
        (Some(min), Some(max)) if min == max => Some(format!("exactly {min}{unit}")),
        (Some(min), Some(max)) => Some(format!("{min} to {max}{unit}")),
        (Some(min), None) if min == "1" && !unit.is_empty() => Some("not empty".to_owned()),
        (Some(min), None) => Some(format!("min {min}{unit}")),
        (None, Some(max)) => Some(format!("max {max}{unit}")),
        (None, None) => None,
    };
    terms.extend(ty.rules_in_words.iter().map(|words| one_line(words)));
    terms.extend(ty.sourcing().map(str::to_owned));
    range.into_iter().chain(terms).collect()
}

/// The description, then the examples.
pub(super) fn notes(notes: &Notes) -> impl Iterator<Item = String> {
    let examples =
        (!notes.examples.is_empty()).then(|| format!("e.g. {}", notes.examples.join(" or ")));
    notes.description.as_deref().map(flowed).into_iter().chain(examples)
}

/// What is said of a table's items as a whole.
pub(super) fn of_row(row: &Ty) -> Vec<String> {
    notes(&row.notes).chain(rules(row)).collect()
}

/// What each described choice means.
pub(super) fn meanings(choices: &Choices) -> impl Iterator<Item = String> {
    let described = choices.values.iter().zip(&choices.descriptions);
    described.filter_map(|(value, meaning)| {
        Some(format!("{} = {}", quoted(value), flowed(meaning.as_ref()?)))
    })
}

pub(super) fn literals(choices: &Choices, joint: &str) -> String {
    choices.values.iter().map(|value| quoted(value)).collect::<Vec<_>>().join(joint)
}

/// Remarks as one line, in which a sentence needs no further punctuation.
pub(super) fn joined(remarks: &[String]) -> String {
    remarks.iter().fold(String::new(), |line, remark| match line.chars().next_back() {
        None => remark.clone(),
        Some('.' | '。' | '?' | '!') => format!("{line} {remark}"),
        Some(_) => format!("{line}, {remark}"),
    })
}

/// A description on one line, so that it cannot pass for a part of the schema.
pub(super) fn flowed(text: &str) -> String {
    one_line(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}
