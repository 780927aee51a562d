//! Finds values in sources, all in one pass.

use super::document::Source;
use super::evidence::{Evidence, Span};
use super::fact::{Fact, Reading};
use super::index::Index;
use super::scan::{Bound, scan};
use super::signs::minus_of_figure;
use super::sought::{Key, Sought};
use super::symbols::Symbols;
use crate::base::order::Order;
use std::collections::HashMap;
use std::iter::zip;
use std::ops::Range;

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
    let mut wanted = Wanted::new();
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
        let places = places(text, index, source.range(), &wanted);
        for (sought, spans) in &mut spans {
            let mut ranges: Vec<Range<usize>> =
                sought.keys.iter().filter_map(|key| places.get(key)).flatten().cloned().collect();
            ranges.order_by_key(|range| (range.start, range.end));
            ranges.dedup_by(|later, earlier| later.start < earlier.end);
            for found in ranges {
                let mut range = with_edges(text, found.clone(), &sought.edges);
                for sign in signs(text, index, &found, sought) {
                    range = range.start.min(sign.start)..range.end.max(sign.end);
                }
                let (line, column) = index.lines.place(text, range.start);
                spans.push(Span { source: source.name().to_owned(), range, line, column });
            }
        }
    }
    let evidence: HashMap<&Sought, Evidence> =
        spans.into_iter().map(|(sought, spans)| (sought, Evidence::new(spans))).collect();
    sought.iter().map(|sought| evidence[sought].clone()).collect()
}

/// Each key, with how many of its places are kept.
type Wanted<'k> = HashMap<&'k Key, usize>;
type Places<'k> = HashMap<&'k Key, Vec<Range<usize>>>;

/// The places of each key that lie `within` the text.
fn places<'k>(text: &str, index: &Index, within: Range<usize>, wanted: &Wanted<'k>) -> Places<'k> {
    let mut places = places_of_facts(text, index, &within, wanted);
    let shifted = |range: Range<usize>, by: usize| range.start + by..range.end + by;

    let folded = index.words.folded_within(&within);
    let (keys, patterns) =
        of_kind(wanted, |key| if let Key::Words(bytes, _) = key { Some(bytes) } else { None });
    let fits = |pattern: usize, start: usize| {
        let first = index.words.starting_at(text, folded.start + start);
        let (Key::Words(words, symbols), Some(first)) = (keys[pattern], first) else {
            return false;
        };
        !symbols.contradict(&Symbols::of(first, words.len()))
    };
    let bound = |at: usize| index.bounds[folded.start + at];
    let found = scan(&index.words.folded[folded.clone()], &patterns, &bound, &fits);
    let unfolded = |range| index.words.unfolded(&shifted(range, folded.start));
    for (key, found) in zip(keys, found) {
        places.insert(key, found.into_iter().map(unfolded).collect());
    }

    let (keys, patterns) =
        of_kind(wanted, |key| if let Key::Symbols(bytes) = key { Some(bytes) } else { None });
    let found =
        scan(text[within.clone()].as_bytes(), &patterns, &|_| Bound::StartOrEnd, &|_, _| true);
    let in_whole = |range| shifted(range, within.start);
    for (key, found) in zip(keys, found) {
        places.insert(key, found.into_iter().map(in_whole).collect());
    }
    places
}

fn of_kind<'k>(
    wanted: &Wanted<'k>,
    bytes: fn(&Key) -> Option<&[u8]>,
) -> (Vec<&'k Key>, Vec<(&'k [u8], usize)>) {
    wanted.iter().filter_map(|(&key, &most)| Some((key, (bytes(key)?, most)))).unzip()
}

fn places_of_facts<'k>(
    text: &str,
    index: &Index,
    within: &Range<usize>,
    wanted: &Wanted<'k>,
) -> Places<'k> {
    let mut facts = HashMap::new();
    for (&key, &most) in wanted {
        if let Key::Fact(fact) = key {
            facts.insert(*fact, (key, most, Vec::new()));
        }
    }
    let is_number = |fact: &Fact| matches!(fact, Fact::Number(_));
    let numbers = if facts.keys().any(is_number) { &index.numbers[..] } else { &[] };
    let dates = if facts.keys().all(is_number) { &[] } else { index.dates(text) };
    for reading in starting_within(numbers, within).iter().chain(starting_within(dates, within)) {
        if let Some((_, most, found)) = facts.get_mut(&reading.fact)
            && found.len() < *most
            && reading.range().end <= within.end
        {
            found.push(reading.range());
        }
    }
    facts.into_values().map(|(key, _, found)| (key, found)).collect()
}

fn starting_within<'a>(readings: &'a [Reading], range: &Range<usize>) -> &'a [Reading] {
    let before = |at: usize| readings.partition_point(|reading| reading.range().start < at);
    &readings[before(range.start)..before(range.end)]
}

/// Where the negative figures of a text that was found at `range` stand with their signs: `(5.00)`.
fn signs(
    text: &str,
    index: &Index,
    range: &Range<usize>,
    sought: &Sought,
) -> impl Iterator<Item = Range<usize>> {
    let symbols =
        if let [Key::Words(_, symbols)] = &sought.keys[..] { Some(symbols) } else { None };
    symbols.into_iter().flat_map(Symbols::negatives).filter_map(move |at| {
        let figure = index.words.starting_at(text, index.words.folded_within(range).start + at)?;
        Some(minus_of_figure(figure)?.0)
    })
}

/// `range`, and as much of the value's own punctuation as stands around it: `(Ltd.)`.
fn with_edges(text: &str, range: Range<usize>, [before, after]: &[Box<str>; 2]) -> Range<usize> {
    let shared = |(a, b): (char, char)| (a == b).then_some(a.len_utf8());
    let lead: usize =
        text[..range.start].chars().rev().zip(before.chars().rev()).map_while(shared).sum();
    let tail: usize = text[range.end..].chars().zip(after.chars()).map_while(shared).sum();
    range.start - lead..range.end + tail
}
