//! Compiles the keywords that become rules and choices.

use super::conjunction::Conjunction;
use super::document::Document;
use super::formats::limits;
use super::{Bound, Choices, Constants, Form, OwnFormat, Rule, SchemaError, Types, hooks};
use crate::base::names::{Match, Spellings};
use crate::base::number::{self, Decimal, Magnitude};
use crate::base::tree::{Cursor, Kind, Slice};
use llm_json_formats::{Format, Pattern};
use std::cmp::Ordering;
use std::sync::Arc;

fn bound(text: &str, exclusive: bool, remote: bool) -> Bound {
    let value = Magnitude::new(text, number::classify(text) == Some(true));
    Bound { value, text: text.to_owned(), exclusive, of_type: false, remote }
}

impl<'t> Conjunction<'t> {
    /// The tightest bound on one side: `Greater` for minimums.
    fn bound(&self, side: Ordering) -> Option<Bound> {
        let (inclusive, exclusive, index) = match side {
            Ordering::Greater => ("minimum", "exclusiveMinimum", 0),
            _ => ("maximum", "exclusiveMaximum", 1),
        };
        let type_limits: Vec<String> = self
            .all("format")
            .filter_map(|format| Some(limits(format.text())?[index].clone()))
            .collect();
        let mut tightest = (self.all(exclusive).map(|value| bound(value.text(), true, false)))
            .chain(self.all(inclusive).map(|value| bound(value.text(), false, false)))
            .chain(type_limits.iter().map(|limit| bound(limit, false, limit.len() > 6)))
            .reduce(|tightest, next| {
                let order = Decimal::new(&next.text).compare(&Decimal::new(&tightest.text));
                if order == side { next } else { tightest }
            })?;
        tightest.of_type = !tightest.exclusive && type_limits.contains(&tightest.text);
        Some(tightest)
    }

    fn lengths(&self, min: &str, max: &str) -> impl Iterator<Item = Rule> + use<> {
        let count = |value: Cursor<'_>| {
            Decimal::new(value.text())
                .to_integer()
                .and_then(|digits| digits.parse().ok())
                .unwrap_or(usize::MAX)
        };
        let min = self.all(min).map(count).max().filter(|&min| min > 0).map(Rule::MinLen);
        min.into_iter().chain(self.all(max).map(count).min().map(Rule::MaxLen))
    }

    pub(super) fn choices(&self) -> Option<Choices> {
        let mut choices = Choices::default();
        for value in self.constants()?.into_iter().filter_map(Cursor::as_str) {
            if !matches!(choices.spellings.find(value), Some((_, Match::Exact))) {
                let meaning = self.all(hooks::MEANINGS).find_map(|meanings| meanings.get(value));
                choices.push(value, meaning.map(|meaning| meaning.text().to_owned()));
            }
        }
        self.add_spellings(&mut choices.spellings);
        choices.catch_all_but = self.all(hooks::CATCH_ALL).next().map(|names| {
            let mut others = Spellings::default();
            for name in names.children() {
                others.insert(name.text(), 0, Match::Exact);
            }
            others
        });
        Some(choices)
    }

    /// Adds the declared aliases and synonyms of the names in `spellings`.
    pub(super) fn add_spellings(&self, spellings: &mut Spellings) {
        for (keyword, how) in [(hooks::ALIASES, Match::Alias), (hooks::SYNONYMS, Match::Synonym)] {
            for entry in self.all(keyword).flat_map(Cursor::members) {
                if let Some((index, Match::Exact)) = spellings.find(entry.text()) {
                    spellings.insert(entry.key(), index, how);
                }
            }
        }
    }
}

impl<'t> Document<'t> {
    pub(super) fn pattern(&self, source: &str, at: Cursor<'t>) -> Result<Pattern, SchemaError> {
        let pattern = if self.typed() { Pattern::rust(source) } else { Pattern::ecma(source) };
        pattern.map_err(|cause| self.error(at, format!("the pattern cannot be enforced: {cause}")))
    }

    /// The rules of `all` that bear on a value of this form.
    pub(super) fn rules(
        &self,
        all: &Conjunction<'t>,
        form: &Form,
    ) -> Result<Vec<Rule>, SchemaError> {
        let mut rules = Vec::new();
        let types = match form {
            Form::Integer | Form::Number | Form::Decimal => {
                rules.extend(all.bound(Ordering::Greater).map(Rule::Min));
                rules.extend(all.bound(Ordering::Less).map(Rule::Max));
                let steps = all.all("multipleOf").map(Cursor::text);
                rules.extend(
                    steps.map(|step| Rule::MultipleOf(Decimal::new(step), step.to_owned())),
                );
                // The audit lets through no `not` but that of a `NonZero`.
                if all.has(&["not"]) {
                    rules.push(Rule::NonZero);
                }
                if all.all("format").any(|format| format.text() == "float") {
                    rules.push(Rule::SinglePrecision);
                }
                Types::NUMBER
            }
            Form::String | Form::Choice(_) => {
                rules.extend(all.lengths("minLength", "maxLength"));
                for pattern in all.all("pattern") {
                    rules.push(match pattern.text() {
                        hooks::NOT_BLANK => Rule::NotBlank,
                        source => Rule::Pattern(self.pattern(source, pattern)?),
                    });
                }
                let formats = || all.all("format").map(Cursor::text);
                rules.extend(formats().filter_map(Format::named).map(Rule::Format));
                rules.extend(formats().filter_map(OwnFormat::named).map(Rule::OwnFormat));
                return Ok(rules);
            }
            Form::List(list) => {
                rules.extend(all.lengths("minItems", "maxItems"));
                let is_false = |keyword| all.all(keyword).any(|rest| rest.kind() == Kind::False);
                let is_closed =
                    is_false("items") || !list.prefix.is_empty() && is_false("additionalItems");
                if is_closed && !all.has(&["maxItems"]) {
                    rules.push(Rule::MaxLen(list.prefix.len()));
                }
                if all.all("uniqueItems").any(|flag| flag.kind() == Kind::True) {
                    rules.push(Rule::Unique);
                }
                Types::ARRAY
            }
            Form::Object(_) => {
                rules.extend(all.lengths("minProperties", "maxProperties"));
                Types::OBJECT
            }
            Form::Bool => Types::BOOL,
            _ => return Ok(rules),
        };
        if let Some(values) = all.constants() {
            let mut constants = Constants::default();
            for value in values.into_iter().filter(|value| types.has(Types::of(value.kind()))) {
                constants.roots.push(constants.tree.graft(value, Some(Slice::default())));
            }
            rules.push(Rule::OneOf(Arc::new(constants)));
        }
        Ok(rules)
    }
}
