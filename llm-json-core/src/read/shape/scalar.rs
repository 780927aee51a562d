//! Numbers, choices, options, and the exact conversions between scalars.

use super::Fitter;
use super::findings::At;
use super::unknown_keys::did_you_mean;
use crate::base::names::{Match, resembles};
use crate::base::number::{self, Decimal};
use crate::base::outcome::{Code, Issue, RepairKind};
use crate::base::text::{is_any_of, quoted, undecorated};
use crate::base::tree::{Kind, Node, NodeId};
use crate::read::rules;
use crate::schema::{Choices, Form, Ty, TyId, alternatives};

/// Only this many choices are searched for a "did you mean", since a reply may have many faults.
const MAX_HINTED_CHOICES: usize = 500;

/// A scalar read as another: its kind and text, and the repair to report, if any.
type Reading = (Kind, String, Option<RepairKind>);

impl Fitter<'_> {
    #[inline(always)]
    pub(super) fn number(&mut self, node: NodeId, ty: &Ty, at: &At<'_>) {
        let text = || self.value(node).text();
        // A Rust integer has limits of its own, among its rules.
        let representable = match ty.form {
            Form::Integer => self.graph.typed || rules::fits_64_bits(text()),
            _ => rules::is_in_float_range(text()),
        };
        if !representable {
            return self.out_of_reach(node, at);
        }
        if matches!(ty.form, Form::Decimal) {
            return self.decimal(node, ty, at);
        }
        self.conclude(node, ty, at, true);
    }

    /// The rules see a decimal as a number; checks and serde get its text.
    #[inline(never)]
    fn decimal(&mut self, node: NodeId, ty: &Ty, at: &At<'_>) {
        let Some(digits) = Decimal::new(self.value(node).text()).to_96_bits() else {
            return self.reject(Code::OutOfRange, node, at, &|this| {
                ("a number of at most 28 digits".to_owned(), this.value(node).describe())
            });
        };
        if self.in_trial || !rules::all_hold(ty, self.value(node)) {
            return self.conclude(node, ty, at, true);
        }
        // `1.50` keeps its last zero, which a decimal can show.
        if self.value(node).text().contains(['e', 'E']) || self.value(node).text().len() > 28 {
            self.tree[node].body = self.tree.own(&digits);
        }
        self.tree[node].kind = Kind::String;
        self.tree[node].is_decimal = true;
        self.conclude(node, &Ty { checks: ty.checks.clone(), ..Ty::default() }, at, true);
    }

    #[cold]
    pub(super) fn out_of_reach(&mut self, node: NodeId, at: &At<'_>) {
        self.reject(Code::OutOfRange, node, at, &|this| {
            ("a number that fits in 64 bits".to_owned(), this.value(node).describe())
        });
    }

    #[inline(always)]
    pub(super) fn choice(&mut self, node: NodeId, id: TyId, choices: &Choices, at: &At<'_>) {
        match choices.find(self.value(node).text()) {
            Some((_, Match::Exact)) => self.conclude(node, &self.graph[id], at, true),
            found => self.inexact_choice(node, id, choices, found, at),
        }
    }

    #[inline(never)]
    fn inexact_choice(
        &mut self,
        node: NodeId,
        id: TyId,
        choices: &Choices,
        found: Option<(usize, Match)>,
        at: &At<'_>,
    ) {
        let repair = match found {
            Some((_, Match::Exact | Match::Alias)) => None,
            Some((_, Match::Synonym)) if self.may_repair() => Some(RepairKind::Synonym),
            Some((_, Match::Respelled)) if self.may_repair() => Some(RepairKind::ChoiceSpelling),
            _ if choices.catches(self.value(node).text()) => {
                return self.conclude(node, &self.graph[id], at, true);
            }
            _ => {
                let plain = choices.find(undecorated(self.value(node).text()));
                let index = match plain {
                    Some((index, _)) if self.may_repair() => index,
                    _ => return self.not_a_choice(node, choices, at),
                };
                return self.read_as(
                    node,
                    (Kind::String, choices.values[index].clone(), Some(RepairKind::Decoration)),
                    id,
                    at,
                );
            }
        };
        let value = found.map(|(index, _)| choices.values[index].clone()).unwrap_or_default();
        self.read_as(node, (Kind::String, value, repair), id, at);
    }

    #[cold]
    pub(super) fn not_a_choice(&mut self, node: NodeId, choices: &Choices, at: &At<'_>) {
        self.report(Code::NotAChoice, self.value(node).span(), at, &|this| {
            let value = this.value(node);
            let mut near = Vec::new();
            for choice in choices.values.iter().take(MAX_HINTED_CHOICES) {
                if resembles(value.text(), choice) {
                    near.push(choice.as_str());
                }
            }
            // A choice inside a longer text may be its opposite, as in `undone`.
            let hint = match near[..] {
                [only] if value.text().len() <= only.len() + 1 => Some(did_you_mean(only)),
                _ => None,
            };
            Issue::mismatch(Code::NotAChoice, one_of(choices), value.describe()).hint(hint)
        });
    }

    pub(super) fn optional(&mut self, node: NodeId, some: TyId, none: TyId, at: &At<'_>) {
        let kind = self.tree[node].kind;
        let ty = &self.graph[some];
        let text = self.value(node).text();
        let is_choice = || ty.choices().is_some_and(|choices| choices.find(text).is_some());
        let says_none = kind == Kind::Bare && text == "none";
        // Unquoted, `None` may be Python's null or the choice "none"; `none` may be null or text.
        if kind == Kind::Null && text == "None" && is_choice()
            || says_none && ty.takes(kind) && !is_choice()
        {
            return self.reject(Code::Ambiguous, node, at, &|this| {
                ("null, or text in double quotes".to_owned(), this.value(node).text().to_owned())
            });
        }
        if kind.is_text()
            && !ty.takes(kind)
            && self.may_repair()
            && (says_none || is_any_of(text.trim(), &["null"]))
        {
            return self.read_as(
                node,
                (Kind::Null, "null".to_owned(), Some(RepairKind::NullFromString)),
                none,
                at,
            );
        }
        at.allow_null();
        self.fit(node, if kind == Kind::Null { none } else { some }, at);
    }

    pub(super) fn convert_scalar(&mut self, node: NodeId, id: TyId, at: &At<'_>) -> bool {
        let ty = &self.graph[id];
        let value = self.value(node);
        let kind = value.kind();
        let text = value.text();
        let reading = match &ty.form {
            Form::String if kind == Kind::Bare => {
                // Among the branches of a union, `.5` is no more a string than a number.
                let doubtful = self.in_trial && number::respell(text).is_some();
                Some((
                    Kind::String,
                    text.to_owned(),
                    doubtful.then_some(RepairKind::StringFromNumber),
                ))
            }
            // JSON Schema counts `12.0` as an integer, so strict mode does too.
            Form::Integer if kind == Kind::Float => {
                let repair =
                    (self.may_repair() && text != "-0").then_some(RepairKind::IntegerFromFloat);
                if Decimal::new(text).is_whole() && Decimal::new(text).to_integer().is_none() {
                    self.out_of_reach(node, at);
                    return true;
                }
                let reading =
                    Decimal::new(text).to_integer().map(|digits| (Kind::Integer, digits, repair));
                if reading.is_some() && repair.is_some() && may_be_thousands(text) {
                    let expected = "a whole number, with no point or separator";
                    self.query(expected, text.to_owned(), value.span(), at);
                }
                reading
            }
            Form::Decimal if kind.is_text() && number::classify(text).is_some() => {
                Some((Kind::Float, text.to_owned(), None))
            }
            _ if !self.may_repair() => None,
            Form::Integer | Form::Number | Form::Decimal if kind.is_text() => {
                number_from(text, &ty.form)
            }
            // As text, `[12 34 56]` may be one item.
            Form::String
                if kind.is_number()
                    && at.is_item()
                    && self.reply[..value.span().start]
                        .trim_end_matches(' ')
                        .ends_with(char::is_numeric) =>
            {
                None
            }
            Form::String | Form::Choice(_) if kind.is_number() => {
                Some((Kind::String, text.to_owned(), Some(RepairKind::StringFromNumber)))
            }
            Form::Choice(choices)
                if !kind.is_container() && text != "null" && choices.find(text).is_some() =>
            {
                Some((Kind::String, text.to_owned(), Some(RepairKind::BareValue)))
            }
            Form::Bool if kind.is_text() => {
                let word = undecorated(text.trim());
                let repair = Some(RepairKind::BoolFromString);
                if is_any_of(word, &["true", "yes"]) {
                    Some((Kind::True, "true".to_owned(), repair))
                } else if is_any_of(word, &["false", "no"]) {
                    Some((Kind::False, "false".to_owned(), repair))
                } else {
                    None
                }
            }
            Form::Null if kind.is_text() && is_any_of(text.trim(), &["null"]) => {
                Some((Kind::Null, "null".to_owned(), Some(RepairKind::NullFromString)))
            }
            _ => None,
        };
        let Some(reading) = reading else { return false };
        self.read_as(node, reading, id, at);
        true
    }

    fn read_as(&mut self, node: NodeId, (kind, text, repair): Reading, id: TyId, at: &At<'_>) {
        if let Some(repair) = repair {
            self.repair_to(
                repair,
                self.value(node).span(),
                if kind == Kind::String { &text } else { "" },
                at,
            );
        }
        let body = self.tree.own(&text);
        let other = self.tree.push(Node { kind, body, ..self.tree[node] });
        self.reinterpret(node, other, id, at);
        self.tree.nodes.truncate(other as usize);
    }
}

/// What is expected in place of a value that is none of `choices`.
pub(crate) fn one_of(choices: &Choices) -> String {
    alternatives(choices.values.iter().map(|choice| quoted(choice)))
}

fn number_from(text: &str, form: &Form) -> Option<Reading> {
    let number = number::respell(text)?;
    let integer = number::classify(&number)?;
    let repair = Some(RepairKind::NumberFromString);
    match form {
        Form::Integer if may_be_thousands(&number) => None,
        Form::Integer => Some((Kind::Integer, Decimal::new(&number).to_integer()?, repair)),
        Form::Number if integer && !rules::fits_64_bits(&number) => None,
        _ => Some((Kind::number(integer), number, repair)),
    }
}

/// As a count, `1.000` is one in some countries and a thousand in others.
fn may_be_thousands(number: &str) -> bool {
    let digits = number.trim_start_matches('-').split_once('.');
    digits.is_some_and(|(whole, fraction)| {
        whole.len() <= 3 && whole != "0" && fraction.len() == 3 && !fraction.contains(['e', 'E'])
    })
}
