//! Finds values in sources, all in one pass.

use super::document::Source;
use super::evidence::{Evidence, Span};
use super::notation::Fit;
use super::scan::Place;
use super::sought::{Key, Sought};
use crate::base::order::Order;
use crate::base::table::HashMap;
use std::hash::Hash;

/// How many places in each source are kept for a value.
pub(super) const BASE_PLACES: usize = 100;
/// How many more each time it is sought, so that the rows of a list find their own `1` while the
/// output stays in proportion to the answer.
const PLACES_PER_USE: usize = 16;

impl Source {
    /// Where `text` stands, whatever its case, spacing, punctuation and Unicode form. A date or time
    /// that is written as in RFC 3339 is found in any usual spelling.
    ///
    /// ```
    /// # use llm_json_core::source::Source;
    /// let letter = Source::new("MÜLLER & Söhne, 3. April 2025");
    /// assert!(letter.find_text("Müller Söhne").is_found() && letter.find_text("2025-04-03").is_found());
    /// assert!(!letter.find_text("Müll").is_found());
    /// ```
    pub fn find_text(&self, text: &str) -> Evidence {
        self.find(Sought::text(text))
    }

    /// Where `number`, which must print as JSON writes numbers, stands in any usual notation.
    ///
    /// ```
    /// # use llm_json_core::source::Source;
    /// let report = Source::new("Three sites lost $1.2 million.");
    /// assert!(report.find_number(3).is_found() && report.find_number(1_200_000).is_found());
    /// assert!(!report.find_number(2).is_found());
    /// ```
    pub fn find_number(&self, number: impl std::fmt::Display) -> Evidence {
        let json = number.to_string();
        self.find(Sought::number(&json).unwrap_or_else(|| Sought::text(&json)))
    }

    fn find(&self, sought: Sought) -> Evidence {
        find_all(std::slice::from_ref(self), &[sought]).pop().unwrap_or_default()
    }
}

/// The evidence of each value. Its spans are in the order of the sources, and then of the text.
pub(crate) fn find_all(sources: &[Source], sought: &[Sought]) -> Vec<Evidence> {
    let values = Numbered::of(sought.iter());
    let evidence = find_distinct(sources, &values);
    values.numbers.iter().map(|&number| evidence[number].clone()).collect()
}

/// A series in which equal items have one number, so that each is hashed and compared only once.
pub(super) struct Numbered<'a, T> {
    /// By their numbers.
    distinct: Vec<&'a T>,
    /// One for each item of the series.
    pub(super) numbers: Vec<usize>,
}

impl<'a, T: Hash + Eq> Numbered<'a, T> {
    pub(super) fn of(items: impl Iterator<Item = &'a T>) -> Self {
        let mut known = HashMap::with_capacity_and_hasher(items.size_hint().0, Default::default());
        let mut distinct = Vec::new();
        let mut numbers = Vec::new();
        for item in items {
            let number = *known.entry(item).or_insert(distinct.len());
            if number == distinct.len() {
                distinct.push(item);
            }
            numbers.push(number);
        }
        Self { distinct, numbers }
    }
}

/// As [`find_all`], by the values' numbers.
pub(super) fn find_distinct(sources: &[Source], values: &Numbered<'_, Sought>) -> Vec<Evidence> {
    let mut all_keys: Vec<&Key> = Vec::new();
    for sought in &values.distinct {
        for key in &sought.keys {
            all_keys.push(key);
        }
    }
    if all_keys.is_empty() || sources.is_empty() {
        return vec![Evidence::default(); values.distinct.len()];
    }
    let keys = Numbered::of(all_keys.into_iter());
    let mut rest = &keys.numbers[..];
    let mut keys_of = Vec::with_capacity(values.distinct.len());
    for sought in &values.distinct {
        keys_of.push(rest.split_off(..sought.keys.len()).unwrap_or_default());
    }
    let mut wanted: Vec<_> = keys.distinct.iter().map(|&key| (key, BASE_PLACES)).collect();
    for &value in &values.numbers {
        for &key in keys_of[value] {
            wanted[key].1 += PLACES_PER_USE;
        }
    }

    let has_elements = values.distinct.iter().any(|sought| sought.has_elements);
    let mut searched = Vec::new();
    for source in sources {
        let Some((text, index)) = source.indexed() else { continue };
        let mut in_views = Vec::new();
        for &view in &index.views(text, has_elements) {
            in_views.push((view, view.places(source, &wanted)));
        }
        searched.push((source.name(), text, index, in_views));
    }

    let mut evidence = Vec::with_capacity(keys_of.len());
    let (mut places, mut spans) = (Vec::new(), Vec::new());
    for (sought, keys) in std::iter::zip(&values.distinct, keys_of) {
        for &(name, text, index, ref in_views) in &searched {
            places.clear();
            for (view, found) in in_views {
                if view.keeps_elements && !sought.has_elements {
                    continue;
                }
                for &key in keys {
                    for (range, fit) in &found[key] {
                        places.push((view.span_of(sought, range), *fit));
                    }
                }
            }
            remove_overlaps(&mut places);
            for (range, fit) in &places {
                let (line, column) = index.lines.place(text, range.start);
                let (source, range) = (name.to_owned(), range.clone());
                let has_two_readings = *fit == Fit::OneOfTwo;
                spans.push(Span { source, range, line, column, has_two_readings });
            }
        }
        evidence.push(Evidence::take(&mut spans));
    }
    evidence
}

/// Puts them in order. Of those that lie within each other, the first stays, with the best fit of them all.
fn remove_overlaps(places: &mut Vec<Place>) {
    if places.len() > 1 {
        places.order_by_key(|(range, _)| (range.start, range.end));
    }
    places.dedup_by(|(later, later_fit), (earlier, fit)| {
        let overlaps = later.end <= earlier.end || later.start <= earlier.start;
        if overlaps {
            *fit = (*later_fit).min(*fit);
        }
        overlaps
    });
}
