//! A value, in the form in which it is looked for.

use super::addresses::Addressed;
use super::calendar;
use super::fact::{Fact, Number, Readings, Zone};
use super::html;
use super::markup::Markup;
use super::notation::Fit;
use super::plain::Plain;
use super::symbols::Symbols;
use super::words::Words;
use crate::schema::{Rule, Ty};
use llm_json_formats::Format;

/// The longest date and time of RFC 3339, with nanoseconds.
const MAX_DATE_BYTES: usize = 35;

/// A value is found wherever any of its keys is. The first says what it means.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sought {
    pub(super) keys: Vec<Key>,
    /// The punctuation before a text's words. A span takes in as much as the source has.
    pub(super) lead: Box<str>,
    /// The same after them.
    pub(super) tail: Box<str>,
    /// The days that a text which is only a date may mean, in the order of [`calendar::days_at`].
    days: Vec<Fact>,
    /// Whether it has a tag, a link or an entity, and so may be copied with its markup.
    pub(super) has_elements: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Fact(Fact),
    /// Folded, with what stands between them and the addresses among them.
    Words(Box<[u8]>, Symbols, Addressed),
    /// A text with no letter or digit, such as `€`, as it is.
    Symbols(Box<[u8]>),
}

impl Sought {
    /// A scalar of type `ty`, given as a string's content or a number's JSON.
    pub(crate) fn of(text: &str, ty: &Ty, is_number: bool) -> Self {
        use Format::{Date, DateTime, Time};
        let is_date =
            |rule: &Rule| matches!(rule, Rule::Format(Date | Time | DateTime) | Rule::OwnFormat(_));
        let typed = if is_number {
            Self::number(text)
        } else if ty.rules.iter().any(is_date) {
            // As text, `10:30:00` would be found in `10:30:00 PM`.
            let own = ty.rules.iter().find_map(|rule| match rule {
                Rule::OwnFormat(format) => Some(format.usual(text)),
                _ => None,
            });
            Self::date(own.as_deref().unwrap_or(text))
        } else {
            None
        };
        typed.unwrap_or_else(|| Self::text(text))
    }

    /// A string. One that is written as a date or time of RFC 3339 is sought as that too.
    pub(crate) fn text(text: &str) -> Self {
        let mut sought = Self::date(text).unwrap_or_default();
        let markup = Markup::of(text);
        sought.has_elements = !markup.elements.is_empty() || !html::entities(text).is_empty();
        let plain = Plain::of(text, markup.marks);
        let text = plain.text.trim();
        let words = Words::of(text);
        if text.len() <= MAX_DATE_BYTES && words.folded.iter().any(u8::is_ascii_digit) {
            sought.days = meanings(&calendar::days_at(words.first(text)), text);
        }
        if let Some(first) = words.first(text) {
            let last = words.at(text, words.folded.len() - 1);
            let symbols = Symbols::of_value(first, last);
            sought.lead = first.gap_before().into();
            sought.tail = last.gap_after().into();
            sought.keys.reserve_exact(1);
            sought.keys.push(Key::Words(words.folded.into(), symbols, Addressed::of(text)));
        } else if !text.is_empty() {
            sought.keys.push(Key::Symbols(text.as_bytes().into()));
        }
        sought
    }

    /// A number in JSON's notation, unless it has over 19 digits that count.
    pub(crate) fn number(json: &str) -> Option<Self> {
        Some(Self::of_facts(&[Fact::Number(Number::of_json(json)?)]))
    }

    fn date(text: &str) -> Option<Self> {
        let is_standard = matches!(
            text.as_bytes(),
            [b'0'..=b'9', _, b':', ..] | [b'0'..=b'9', _, _, _, b'-', ..]
        );
        if !is_standard || text.len() > MAX_DATE_BYTES {
            return None;
        }
        let words = Words::of(text);
        let facts = meanings(&calendar::readings(words.first(text)), text);
        let on = |fact, zone| match fact {
            Fact::Time(micros, _) => Fact::Time(micros, zone),
            Fact::Moment(micros, _) => Fact::Moment(micros, zone),
            other => other,
        };
        // Where only one side states a zone, the clocks are compared.
        Some(match *facts.first()? {
            own @ (Fact::Time(_, Zone::Own) | Fact::Moment(_, Zone::Own)) => {
                Self::of_facts(&[*facts.get(1)?, on(own, Zone::Unstated)])
            }
            date @ Fact::Date(_) => Self::of_facts(&[date]),
            unstated => Self::of_facts(&[unstated, on(unstated, Zone::Own)]),
        })
    }

    fn of_facts(facts: &[Fact]) -> Self {
        let mut keys = Vec::with_capacity(facts.len());
        for &fact in facts {
            keys.push(Key::Fact(fact));
        }
        Self { keys, ..Self::default() }
    }
}

/// Those of `readings` that all of `text` can be read as, in the likelier century.
fn meanings(readings: &Readings, text: &str) -> Vec<Fact> {
    let mut facts = Vec::new();
    for reading in &readings.all {
        if reading.range() == (0..text.len()) && reading.basis.fit == Fit::Sure {
            facts.push(reading.fact);
        }
    }
    facts
}

/// Whether two answers are one value. Unlike a value and its source, they must have the same symbols.
pub(crate) fn same(a: &Sought, b: &Sought) -> bool {
    // `03/04/2025` may be `2025-04-03`, and is `03/04/25`, but is not `04/03/2025`.
    let is_a_reading_of = |one: &Sought, other: &Sought| match one.days[..] {
        [] => false,
        [day] => other.days.contains(&day),
        _ => other.days == one.days,
    };
    let agree = match (a.keys.first(), b.keys.first()) {
        (Some(Key::Words(a, of_a, in_a)), Some(Key::Words(b, of_b, in_b))) => {
            a == b && of_a.are_like(of_b) && in_a.names == in_b.names
        }
        (a, b) => a == b,
    };
    agree || is_a_reading_of(a, b) || is_a_reading_of(b, a)
}
