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
    for rule in &ty.rules {
        match rule {
            _ if rule.is_remote() => {}
            Rule::MinLen(len) | Rule::MaxLen(len)
                if ty.tuple().is_some_and(|items| items.len() == *len) => {}
            Rule::Min(bound) if !bound.exclusive => min = Some(bound.text.clone()),
            Rule::Max(bound) if !bound.exclusive => max = Some(bound.text.clone()),
            Rule::MinLen(len) => min = Some(len.to_string()),
            Rule::MaxLen(len) => max = Some(len.to_string()),
            Rule::OneOf(values) => terms.push(values.texts().join(" or ")),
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
    if let Some(range) = range {
        terms.insert(0, range);
    }
    for words in &ty.rules_in_words {
        terms.push(one_line(words));
    }
    if let Some(sourcing) = ty.sourcing() {
        terms.push(sourcing.to_owned());
    }
    terms
}

/// The description, then the examples.
pub(super) fn notes(notes: &Notes) -> Vec<String> {
    let mut remarks = Vec::new();
    if let Some(description) = &notes.description {
        remarks.push(flowed(description));
    }
    if !notes.examples.is_empty() {
        remarks.push(format!("e.g. {}", notes.examples.join(" or ")));
    }
    remarks
}

/// What is said of a table's items as a whole.
pub(super) fn of_row(row: &Ty) -> Vec<String> {
    let mut remarks = notes(&row.notes);
    remarks.extend(rules(row));
    remarks
}

/// What each described choice means.
pub(super) fn meanings(choices: &Choices) -> Vec<String> {
    let mut meanings = Vec::new();
    for (value, meaning) in choices.values.iter().zip(&choices.descriptions) {
        if let Some(meaning) = meaning {
            meanings.push(format!("{} = {}", quoted(value), flowed(meaning)));
        }
    }
    meanings
}

pub(super) fn literals(choices: &Choices, joint: &str) -> String {
    choices.values.iter().map(|value| quoted(value)).collect::<Vec<_>>().join(joint)
}

/// Remarks as one line, in which a sentence needs no further punctuation.
pub(super) fn joined(remarks: &[String]) -> String {
    let mut line = String::new();
    for remark in remarks {
        line += match line.chars().next_back() {
            None => "",
            Some('.' | '。' | '?' | '!') => " ",
            Some(_) => ", ",
        };
        line += remark;
    }
    line
}

/// A description on one line, so that it cannot pass for a part of the schema.
pub(super) fn flowed(text: &str) -> String {
    one_line(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}
