//! Types and rules in words. A prompt and an issue use the same ones.

use super::{Form, Rule, Ty, TyId, TypeGraph};
use crate::base::text::{counted, quoted};

/// An issue lists this many allowed values; the schema in the prompt has them all.
const ALTERNATIVES_LISTED: usize = 12;

/// `"a"`, or `one of "a", "b"`.
pub(crate) fn alternatives(values: impl Iterator<Item = String>) -> String {
    let mut listed = Vec::new();
    for value in values {
        if listed.len() == ALTERNATIVES_LISTED {
            listed.push("or another in the schema".to_owned());
            break;
        }
        listed.push(value);
    }
    if listed.len() == 1 { listed.remove(0) } else { format!("one of {}", listed.join(", ")) }
}

impl Rule {
    /// What the rule asks of a value of type `ty`.
    pub(crate) fn phrase(&self, ty: &Ty) -> String {
        let unit = match ty.form {
            Form::List(_) => "item",
            Form::Object(_) => "key",
            _ => "character",
        };
        match self {
            Self::Min(bound) if bound.exclusive => format!("above {}", bound.text),
            Self::Min(bound) => format!("at least {}", bound.text),
            Self::Max(bound) if bound.exclusive => format!("below {}", bound.text),
            Self::Max(bound) => format!("at most {}", bound.text),
            Self::MultipleOf(_, step) => format!("a multiple of {step}"),
            Self::MinLen(len) => format!("at least {}", counted(*len, unit)),
            Self::MaxLen(len) => format!("at most {}", counted(*len, unit)),
            Self::NotBlank => "not blank".to_owned(),
            Self::NonZero => "not 0".to_owned(),
            Self::SinglePrecision => "a number that fits in 32 bits".to_owned(),
            Self::OwnFormat(format) => format.phrase().to_owned(),
            Self::Pattern(pattern) => format!("matching /{}/", pattern.source()),
            Self::Format(format) => format.phrase().to_owned(),
            Self::Unique => "no duplicates".to_owned(),
            Self::OneOf(values) => alternatives(values.iter().map(|value| value.to_json())),
        }
    }

    pub(crate) fn is_length(&self) -> bool {
        matches!(self, Self::MinLen(_) | Self::MaxLen(_))
    }

    /// Whether this is the far limit of a wide Rust number, which no prompt needs.
    pub(crate) fn is_remote(&self) -> bool {
        matches!(self, Self::SinglePrecision)
            || matches!(self, Self::Min(bound) | Self::Max(bound) if bound.remote)
    }
}

impl Ty {
    /// The remark for a sourced type. An option or a union leaves it to its branches.
    pub(crate) fn sourcing(&self) -> Option<&'static str> {
        let is_said_elsewhere =
            matches!(self.form, Form::Optional { .. } | Form::Union(_) | Form::Null);
        (self.sourced == Some(true) && !is_said_elsewhere).then_some("as stated in the source")
    }
}

impl TypeGraph {
    /// What a value of type `id` is, such as `an integer`.
    pub(crate) fn phrase(&self, id: TyId) -> String {
        match &self[id].form {
            Form::Any => "a JSON value".to_owned(),
            Form::Never => "no value here".to_owned(),
            Form::Null => "null".to_owned(),
            Form::Bool => "true or false".to_owned(),
            Form::Integer => "an integer".to_owned(),
            Form::Number | Form::Decimal => "a number".to_owned(),
            Form::String => "a string".to_owned(),
            Form::Choice(choices) => alternatives(choices.values.iter().map(|value| quoted(value))),
            Form::List(_) => "a list".to_owned(),
            Form::Object(object) => match object.fields.iter().find(|field| field.required) {
                Some(field) => format!("an object with the key {}", quoted(&field.name)),
                None => "an object".to_owned(),
            },
            Form::Optional { some, .. } => format!("{} or null", self.phrase(*some)),
            Form::Union(union) => {
                let mut phrases = Vec::new();
                for &branch in union.branches.iter().take(ALTERNATIVES_LISTED) {
                    phrases.push(self.phrase(branch));
                }
                phrases.dedup();
                phrases.join(", or ")
            }
        }
    }
}
