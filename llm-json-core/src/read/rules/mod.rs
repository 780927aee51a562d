//! The semantic checks on a well-shaped value.

mod length;
mod range;
mod unique;

pub(crate) use length::is_well_sized;
pub(crate) use range::{fits_64_bits, is_exact_float, is_in_float_range, is_well_inside};

use crate::base::number::{Decimal, Magnitude};
use crate::base::outcome::{Code, Issue};
use crate::base::text::counted;
use crate::base::tree::{Cursor, Kind};
use crate::schema::{Rule, Ty};
use std::cmp::Ordering;

/// Whether `value` keeps every rule of `ty`.
#[inline]
pub(crate) fn all_hold(ty: &Ty, value: Cursor<'_>) -> bool {
    let number = magnitude(value);
    for rule in &ty.rules {
        if !holds(rule, ty, value, number) {
            return false;
        }
    }
    true
}

/// Whether `value` keeps this one rule of `ty`.
pub(crate) fn is_kept(rule: &Rule, ty: &Ty, value: Cursor<'_>) -> bool {
    holds(rule, ty, value, magnitude(value))
}

#[inline(always)]
fn magnitude(value: Cursor<'_>) -> Magnitude {
    match value.kind() {
        kind if kind.is_number() => Magnitude::new(value.text(), kind == Kind::Integer),
        _ => Magnitude::Integer(0),
    }
}

#[inline(always)]
fn holds(rule: &Rule, ty: &Ty, value: Cursor<'_>, number: Magnitude) -> bool {
    match rule {
        Rule::Min(bound) => range::is_within(value, number, ty, bound, Ordering::Greater),
        Rule::Max(bound) => range::is_within(value, number, ty, bound, Ordering::Less),
        Rule::NonZero => !Decimal::new(value.text()).is_zero(),
        Rule::SinglePrecision => {
            value.text().parse() != Ok(0.0_f32) || Decimal::new(value.text()).is_zero()
        }
        Rule::OwnFormat(format) => format.accepts(value.text()),
        Rule::MultipleOf(step, _) => Decimal::new(value.text()).is_multiple_of(step),
        Rule::MinLen(min) => length::is_at_least(value, *min),
        Rule::MaxLen(max) => length::is_at_most(value, *max),
        Rule::NotBlank => !length::is_blank(value.text()),
        Rule::Pattern(pattern) => pattern.is_match(value.text()),
        Rule::Format(format) => format.accepts(value.text()),
        Rule::Unique => unique::first_repeat(value).is_none(),
        // A number may be megabytes long, so it is read only once.
        Rule::OneOf(values) if value.kind().is_number() => {
            let number = Decimal::new(value.text());
            values
                .iter()
                .any(|allowed| allowed.kind().is_number() && Decimal::new(allowed.text()) == number)
        }
        Rule::OneOf(values) => values.iter().any(|allowed| allowed == value),
    }
}

pub(crate) fn code(rule: &Rule) -> Code {
    match rule {
        Rule::Min(_)
        | Rule::Max(_)
        | Rule::MultipleOf(..)
        | Rule::NonZero
        | Rule::SinglePrecision => Code::OutOfRange,
        Rule::MinLen(_) => Code::TooShort,
        Rule::MaxLen(_) => Code::TooLong,
        Rule::NotBlank => Code::Blank,
        Rule::Pattern(_) => Code::Pattern,
        Rule::Format(_) | Rule::OwnFormat(_) => Code::Format,
        Rule::Unique => Code::NotUnique,
        Rule::OneOf(_) => Code::NotAChoice,
    }
}

pub(crate) fn issue(rule: &Rule, ty: &Ty, value: Cursor<'_>) -> Issue {
    let expected = match rule {
        Rule::NotBlank => format!("text that is {}", rule.phrase(ty)),
        Rule::Pattern(_) => format!("text {}", rule.phrase(ty)),
        Rule::Format(_) | Rule::OwnFormat(_) => format!("a valid {}", rule.phrase(ty)),
        _ => rule.phrase(ty),
    };
    let found = match (rule, value.as_str()) {
        (Rule::MinLen(_) | Rule::MaxLen(_), Some(text)) => {
            format!("{} ({})", value.describe(), counted(text.chars().count(), "character"))
        }
        (Rule::Unique, _) => match unique::first_repeat(value) {
            Some((index, item)) => format!("{} again at [{index}]", item.describe()),
            None => value.describe(),
        },
        _ => value.describe(),
    };
    Issue::mismatch(code(rule), expected, found)
}
