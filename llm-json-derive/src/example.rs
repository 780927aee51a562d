//! Holds a literal example to the rules beside it, since a model will copy it.

use crate::attrs::{Kind, Rule};
use crate::entry::{Known, Value};
use crate::valid::{Checker, regex};
use proc_macro2::TokenStream;
use quote::quote;

impl Checker<'_> {
    pub(crate) fn example(&mut self, example: &Value, rules: &[Rule], ty: &TokenStream) {
        match example.known {
            Known::Number(_) => self.held_by(quote!(__llm::MaybeNumber::<#ty>::RANGE), example),
            Known::Text(_) => {
                let message = "the field is an integer; write the example without quotes";
                self.assert(quote!(__llm::MaybeNumber::<#ty>::TAKES_TEXT), example, message);
            }
            _ => {}
        }
        for rule in rules {
            self.obeys(example, rule);
        }
    }

    fn obeys(&mut self, example: &Value, rule: &Rule) {
        let message = format!("this example breaks `{}`; change one of them", rule.name);
        let length = match &example.known {
            Known::Text(text) => Some(text.value().chars().count()),
            Known::List(items) => Some(items.len()),
            _ => None,
        };
        let length = length.map(|length| Value::count(length, example.place()));
        let obeyed = match (&rule.kind, &example.known, &length) {
            (
                Kind::Synonyms(_)
                | Kind::Example(_)
                | Kind::Check(_)
                | Kind::Sourced(_)
                | Kind::Complete(_),
                ..,
            )
            | (_, Known::Expression, _) => true,
            (Kind::OneOf(values), ..) => values.iter().any(|value| value.equals(example)),
            (Kind::Min(min), Known::Number(_), _) => {
                return self.at_most(min, example, example, &message);
            }
            (Kind::Max(max), Known::Number(_), _) => {
                return self.at_most(example, max, example, &message);
            }
            (Kind::OneOfConstant(values), Known::Text(text), _) => {
                return self.assert_chosen(values, text, &message);
            }
            (Kind::OneOfConstant(_), ..) => true,
            (Kind::ExclusiveMin(min), Known::Number(_), _) => {
                return self.below(min, example, example, &message);
            }
            (Kind::ExclusiveMax(max), Known::Number(_), _) => {
                return self.below(example, max, example, &message);
            }
            (Kind::MultipleOf(step), Known::Number(number), _) => match step.known {
                Known::Number(step) => {
                    let steps = number.float() / step.float();
                    // 19.99 ÷ 0.01 is not quite whole in binary.
                    (steps - steps.round()).abs() <= steps.abs() * 1e-12
                }
                _ => true,
            },
            (Kind::MinLen(min), _, Some(len)) => return self.at_most(min, len, example, &message),
            (Kind::MaxLen(max), _, Some(len)) => return self.at_most(len, max, example, &message),
            (Kind::NotBlank, Known::Text(text), _) => !text.value().trim().is_empty(),
            (Kind::Pattern(pattern), Known::Text(text), _) => {
                regex(pattern).ok().is_none_or(|regex| regex.is_match(&text.value()))
            }
            (Kind::Format(format), Known::Text(text), _) => format.accepts(&text.value()),
            (Kind::Unique, Known::List(items), _) => (0..items.len())
                .all(|index| !items[..index].iter().any(|earlier| earlier.equals(&items[index]))),
            (Kind::Each(rules), Known::List(items), _) => {
                for item in items {
                    for rule in rules {
                        self.obeys(item, rule);
                    }
                }
                true
            }
            _ => false,
        };
        if !obeyed {
            self.errors.add(example, message);
        }
    }
}
