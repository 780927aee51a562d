//! Finds values in sources, all in one pass.

use super::document::Source;
use super::evidence::{Evidence, Span};
use super::notation::Fit;
use super::scan::Place;
use super::sought::Sought;
use super::view::Wanted;
use crate::base::order::Order;
use crate::base::table::HashMap;

/// How many places in each source are kept for a value.
const BASE_PLACES: usize = 100;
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
    let mut wanted = Wanted::default();
    for key in sought.iter().flat_map(|sought| &sought.keys) {
        *wanted.entry(key).or_insert(BASE_PLACES) += PLACES_PER_USE;
    }
    if wanted.is_empty() {
        return vec![Evidence::default(); sought.len()];
    }
    let mut spans: HashMap<&Sought, Vec<Span>> =
        sought.iter().map(|sought| (sought, Vec::new())).collect();
    for source in sources {
        let Some((text, index)) = source.indexed() else { continue };
        let views = index.views(text, sought.iter().any(|sought| sought.has_elements));
        let in_views: Vec<_> = views.map(|view| (view, view.places(source, &wanted))).collect();
        for (sought, spans) in &mut spans {
            let mut places = Vec::new();
            for (view, found) in
                in_views.iter().filter(|(view, _)| sought.has_elements || !view.keeps_elements)
            {
                let found = sought.keys.iter().filter_map(|key| found.get(key)).flatten();
                places.extend(found.map(|(range, fit)| (view.span_of(sought, range), *fit)));
            }
            for (range, fit) in without_overlaps(places) {
                let (line, column) = index.lines.place(text, range.start);
                let source = source.name().to_owned();
                spans.push(Span {
                    source,
                    range,
                    line,
                    column,
                    has_two_readings: fit == Fit::OneOfTwo,
                });
            }
        }
    }
    let evidence: HashMap<&Sought, Evidence> =
        spans.into_iter().map(|(sought, spans)| (sought, Evidence::new(spans))).collect();
    sought.iter().map(|sought| evidence[sought].clone()).collect()
}

/// In order. Of those that lie within each other, the first stays, with the best fit of them all.
fn without_overlaps(mut places: Vec<Place>) -> Vec<Place> {
    places.order_by_key(|(range, _)| (range.start, range.end));
    places.dedup_by(|(later, later_fit), (earlier, fit)| {
        let overlaps = later.end <= earlier.end || later.start <= earlier.start;
        if overlaps {
            *fit = (*later_fit).min(*fit);
        }
        overlaps
    });
    places
}
