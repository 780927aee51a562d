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

/// The tighter of two bounds on one side, and the earlier if they are equal.
fn tighter(earlier: Option<Bound>, next: Bound, side: Ordering) -> Bound {
    let Some(earlier) = earlier else { return next };
    let order = Decimal::new(&next.text).compare(&Decimal::new(&earlier.text));
    if order == side { next } else { earlier }
}

fn count(value: Cursor<'_>) -> usize {
    match Decimal::new(value.text()).to_integer() {
        Some(digits) => digits.parse().unwrap_or(usize::MAX),
        None => usize::MAX,
    }
}

impl<'t> Conjunction<'t> {
    /// The tightest bound on one side: `Greater` for minimums.
    fn bound(&self, side: Ordering) -> Option<Bound> {
        let (inclusive, exclusive, index) = match side {
            Ordering::Greater => ("minimum", "exclusiveMinimum", 0),
            _ => ("maximum", "exclusiveMaximum", 1),
        };
        let mut tightest = None;
        for value in self.all(exclusive) {
            tightest = Some(tighter(tightest, bound(value.text(), true, false), side));
        }
        for value in self.all(inclusive) {
            tightest = Some(tighter(tightest, bound(value.text(), false, false), side));
        }
        let mut type_limits = Vec::new();
        for format in self.all("format") {
            let Some(limits) = limits(format.text()) else { continue };
            let limit = &limits[index];
            tightest = Some(tighter(tightest, bound(limit, false, limit.len() > 6), side));
            type_limits.push(limit.clone());
        }
        let mut tightest = tightest?;
        tightest.of_type = !tightest.exclusive && type_limits.contains(&tightest.text);
        Some(tightest)
    }

    fn add_lengths(&self, min_keyword: &str, max_keyword: &str, rules: &mut Vec<Rule>) {
        let mut min = 0;
        for value in self.all(min_keyword) {
            min = min.max(count(value));
        }
        if min > 0 {
            rules.push(Rule::MinLen(min));
        }
        let mut max = usize::MAX;
        for value in self.all(max_keyword) {
            max = max.min(count(value));
        }
        if self.has(max_keyword) {
            rules.push(Rule::MaxLen(max));
        }
    }

    pub(super) fn choices(&self) -> Option<Choices> {
        let mut choices = Choices::default();
        for value in self.constants()? {
            if let Some(value) = value.as_str()
                && !matches!(choices.spellings.find(value), Some((_, Match::Exact)))
            {
                choices.push(value, self.meaning(value));
            }
        }
        self.add_spellings(&mut choices.spellings);
        if let Some(names) = self.all(hooks::CATCH_ALL).first() {
            let mut others = Spellings::default();
            for name in names.children() {
                others.insert(name.text(), 0, Match::Exact);
            }
            choices.catch_all_but = Some(others);
        }
        Some(choices)
    }

    fn meaning(&self, choice: &str) -> Option<String> {
        let meaning = self.all(hooks::MEANINGS).iter().find_map(|meanings| meanings.get(choice))?;
        Some(meaning.text().to_owned())
    }

    /// Adds the declared aliases and synonyms of the names in `spellings`.
    pub(super) fn add_spellings(&self, spellings: &mut Spellings) {
        for (keyword, how) in [(hooks::ALIASES, Match::Alias), (hooks::SYNONYMS, Match::Synonym)] {
            for entries in self.all(keyword) {
                for entry in entries.members() {
                    if let Some((index, Match::Exact)) = spellings.find(entry.text()) {
                        spellings.insert(entry.key(), index, how);
                    }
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
                if let Some(min) = all.bound(Ordering::Greater) {
                    rules.push(Rule::Min(min));
                }
                if let Some(max) = all.bound(Ordering::Less) {
                    rules.push(Rule::Max(max));
                }
                for step in all.all("multipleOf") {
                    rules.push(Rule::MultipleOf(Decimal::new(step.text()), step.text().to_owned()));
                }
                // The audit lets through no `not` but that of a `NonZero`.
                if all.has("not") {
                    rules.push(Rule::NonZero);
                }
                if all.all("format").iter().any(|format| format.text() == "float") {
                    rules.push(Rule::SinglePrecision);
                }
                Types::NUMBER
            }
            Form::String | Form::Choice(_) => {
                all.add_lengths("minLength", "maxLength", &mut rules);
                for pattern in all.all("pattern") {
                    rules.push(match pattern.text() {
                        hooks::NOT_BLANK => Rule::NotBlank,
                        source => Rule::Pattern(self.pattern(source, pattern)?),
                    });
                }
                for name in all.all("format") {
                    if let Some(format) = Format::named(name.text()) {
                        rules.push(Rule::Format(format));
                    }
                }
                for name in all.all("format") {
                    if let Some(format) = OwnFormat::named(name.text()) {
                        rules.push(Rule::OwnFormat(format));
                    }
                }
                return Ok(rules);
            }
            Form::List(list) => {
                all.add_lengths("minItems", "maxItems", &mut rules);
                let is_false = |keyword| all.find(keyword, Kind::False).is_some();
                let is_closed =
                    is_false("items") || !list.prefix.is_empty() && is_false("additionalItems");
                if is_closed && !all.has("maxItems") {
                    rules.push(Rule::MaxLen(list.prefix.len()));
                }
                if all.is_true("uniqueItems") {
                    rules.push(Rule::Unique);
                }
                Types::ARRAY
            }
            Form::Object(_) => {
                all.add_lengths("minProperties", "maxProperties", &mut rules);
                Types::OBJECT
            }
            Form::Bool => Types::BOOL,
            _ => return Ok(rules),
        };
        if let Some(values) = all.constants() {
            let mut constants = Constants::default();
            for value in values {
                if types.has(Types::of(value.kind())) {
                    constants.roots.push(constants.tree.graft(value, Some(Slice::default())));
                }
            }
            rules.push(Rule::OneOf(Arc::new(constants)));
        }
        Ok(rules)
    }
}
