//! The semantic checks on a well-shaped value.

mod length;
mod range;
mod unique;

pub(crate) use range::{fits_64_bits, is_finite};

use crate::basics::number::{Decimal, Magnitude};
use crate::basics::text::counted;
use crate::outcome::{Code, Issue};
use crate::schema::{Rule, Ty};
use crate::tree::{Cursor, Kind};
use std::cmp::Ordering;

/// The rules of `ty` that `value` breaks.
#[inline]
pub(crate) fn broken<'a>(ty: &'a Ty, value: Cursor<'_>) -> impl Iterator<Item = &'a Rule> {
    let (kind, text) = (value.kind(), value.text());
    let number = match kind {
        Kind::Integer | Kind::Float => Magnitude::new(text, kind == Kind::Integer),
        _ => Magnitude::Integer(0),
    };
    ty.rules.iter().filter(move |rule| !match rule {
        Rule::Min(bound) => range::is_within(number, bound, Ordering::Greater),
        Rule::Max(bound) => range::is_within(number, bound, Ordering::Less),
        Rule::MultipleOf(step, _) => Decimal::new(text).is_multiple_of(step),
        Rule::MinLen(min) => length::is_at_least(value, text, *min),
        Rule::MaxLen(max) => length::is_at_most(value, text, *max),
        Rule::NotBlank => {
            text.contains(|c: char| !c.is_whitespace() && !matches!(c, '\u{200b}' | '\u{feff}'))
        }
        Rule::Pattern(pattern) => pattern.regex.is_match(text),
        Rule::Format(format) => format.accepts(text),
        Rule::Unique => unique::first_repeat(value).is_none(),
        Rule::OneOf(values) => values.iter().any(|allowed| allowed == value),
    })
}

pub(crate) fn code(rule: &Rule) -> Code {
    match rule {
        Rule::Min(_) | Rule::Max(_) | Rule::MultipleOf(..) => Code::OutOfRange,
        Rule::MinLen(_) => Code::TooShort,
        Rule::MaxLen(_) => Code::TooLong,
        Rule::NotBlank => Code::Blank,
        Rule::Pattern(_) => Code::Pattern,
        Rule::Format(_) => Code::Format,
        Rule::Unique => Code::NotUnique,
        Rule::OneOf(_) => Code::NotAChoice,
    }
}

pub(crate) fn issue(rule: &Rule, ty: &Ty, value: Cursor<'_>) -> Issue {
    let expected = match rule {
        Rule::NotBlank => format!("text that is {}", rule.phrase(ty)),
        Rule::Pattern(_) => format!("text {}", rule.phrase(ty)),
        Rule::Format(_) => format!("a valid {}", rule.phrase(ty)),
        _ => rule.phrase(ty),
    };
    let found = match (rule, value.as_str()) {
        (Rule::MinLen(_) | Rule::MaxLen(_), Some(text)) => {
            format!("{} ({})", value.describe(), counted(text.chars().count(), "character"))
        }
        (Rule::Unique, _) => unique::first_repeat(value).map_or_else(
            || value.describe(),
            |(index, item)| format!("{} again at [{index}]", item.describe()),
        ),
        _ => value.describe(),
    };
    Issue::mismatch(code(rule), expected, found)
}
