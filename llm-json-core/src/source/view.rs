//! One plain text with its words, numbers and dates, and the places of values in it.

use super::addresses::{Address, addresses, touching};
use super::bounds::{
    self, Bound, cuts_fraction, drops_negation, fit_in_code, joins_rows, may_drop_negation,
};
use super::document::Source;
use super::fact::{Fact, Readings};
use super::notation::{Fit, Notation};
use super::plain::Plain;
use super::scan::{Pattern, Place, scan, stretches};
use super::signs::minus_of_figure;
use super::sought::{Key, Sought};
use super::symbols::Symbols;
use super::words::{Word, Words};
use super::{calendar, figures};
use crate::base::table::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

/// Each key, with how many of its places are kept.
type Wanted<'k> = [(&'k Key, usize)];

pub(super) struct View {
    /// Whether tags, entities and the targets of links are among its words.
    pub(super) keeps_elements: bool,
    pub(super) plain: Plain,
    words: Words,
    /// One for each offset of the folded text.
    bounds: Vec<Bound>,
    addresses: Vec<Address>,
    numbers: Readings,
    dates: OnceLock<Readings>,
}

impl View {
    pub(super) fn of(plain: Plain, keeps_elements: bool) -> Self {
        let words = Words::of(&plain.text);
        let mut bounds = bounds::between(&words);
        let numbers = figures::readings(words.first(&plain.text), &mut bounds);
        let addresses = addresses(&plain.text);
        Self { keeps_elements, plain, words, bounds, addresses, numbers, dates: OnceLock::new() }
    }

    /// The places in the plain text of each key, that lie within `source`, which may be a piece.
    pub(super) fn places(&self, source: &Source, wanted: &Wanted<'_>) -> Vec<Vec<Place>> {
        let within = self.plain.in_plain(&source.range());
        let mut places = self.places_of_facts(&within, source.notations(), wanted);
        let shifted = |range: Range<usize>, by: usize| range.start + by..range.end + by;

        let folded = self.words.folded_within(&within);
        let text = &self.words.folded[folded.clone()];
        let patterns = patterns_in(text, wanted, |key| matches!(key, Key::Words(..)));
        let starts = self.words.folded_starts(&folded).map(|at| at - folded.start);
        let bound = |at: usize| self.bounds[folded.start + at];
        let fits = |key: usize, range| self.fit(wanted[key].0, shifted(range, folded.start));
        scan(text, &stretches(text, starts, &patterns), &patterns, &bound, &fits, &mut places);
        let word = |at| self.words.at(&self.plain.text, folded.start + at);
        for pattern in &patterns {
            for (range, _) in &mut places[pattern.key] {
                *range = word(range.start).start()..word(range.end - 1).end();
            }
        }

        let text = self.plain.text[within.clone()].as_bytes();
        let patterns = patterns_in(text, wanted, |key| matches!(key, Key::Symbols(_)));
        let (bound, fits) = (|_| Bound::StartOrEnd, |_, _| Some(Fit::Sure));
        let stretches = stretches(text, 0..text.len(), &patterns);
        scan(text, &stretches, &patterns, &bound, &fits, &mut places);
        for pattern in &patterns {
            for (range, _) in &mut places[pattern.key] {
                *range = shifted(range.clone(), within.start);
            }
        }
        places
    }

    /// How well `key` stands at `range` of the folded text, which has its letters and digits.
    fn fit(&self, key: &Key, range: Range<usize>) -> Option<Fit> {
        let Key::Words(_, symbols, addressed) = key else { return None };
        let text = &self.plain.text;
        let (first, last) = (self.words.at(text, range.start), self.words.at(text, range.end - 1));
        let cuts_character =
            first.overlaps_previous() || last.next().is_some_and(Word::overlaps_previous);
        if cuts_character
            || cuts_fraction(first, last)
            || drops_negation(first, last)
            || joins_rows(first, last)
            || !addressed.fits(text, &self.addresses, &(first.start()..last.end()))
        {
            return None;
        }
        let may_cut_number = match (self.bounds[range.start], self.bounds[range.end]) {
            // `(p = 0` is plainly cut off, while `the dose is 2` states another dose than 2.5.
            (_, Bound::DecimalPoint) if !symbols.leaves_bracket_open() => return None,
            (Bound::InDoubt, _) | (_, Bound::InDoubt | Bound::DecimalPoint) => true,
            _ => false,
        };
        let is_sure = !may_cut_number && !may_drop_negation(first, last);
        let fit = fit_in_code(first, last)?.max(Fit::sure_if(is_sure));
        Some(symbols.fit(&Symbols::of(first, last))?.max(fit))
    }

    fn places_of_facts(
        &self,
        within: &Range<usize>,
        stated: &[Notation],
        wanted: &Wanted<'_>,
    ) -> Vec<Vec<Place>> {
        let mut places = vec![Vec::new(); wanted.len()];
        let mut facts = HashMap::default();
        let (mut has_numbers, mut has_dates) = (false, false);
        for (index, (key, _)) in wanted.iter().enumerate() {
            let Key::Fact(fact) = key else { continue };
            facts.insert(*fact, index);
            match fact {
                Fact::Number(_) => has_numbers = true,
                _ => has_dates = true,
            }
        }
        let mut add_places = |readings: &Readings| {
            for reading in readings.starting_within(within) {
                if let Some(&key) = facts.get(&reading.fact)
                    && places[key].len() < wanted[key].1
                    && reading.range().end <= within.end
                    && let Some(fit) = readings.habits.judge(reading.basis, stated)
                {
                    let is_in_address = touching(&self.addresses, &reading.range())
                        .iter()
                        .any(|one| one.is_certain);
                    places[key].push((reading.range(), fit.max(Fit::sure_if(!is_in_address))));
                }
            }
        };
        if has_numbers {
            add_places(&self.numbers);
        }
        if has_dates {
            let read_dates = || calendar::readings(self.words.first(&self.plain.text));
            add_places(self.dates.get_or_init(read_dates));
        }
        places
    }

    /// Where in the original a value stands that was found at `found`, with the signs of its figures
    /// and as much of its own punctuation as stands around it: `(5.00)`, `(Ltd.)`.
    pub(super) fn span_of(&self, sought: &Sought, found: &Range<usize>) -> Range<usize> {
        let text = &self.plain.text;
        let lead = shared_len(text[..found.start].chars().rev(), sought.lead.chars().rev());
        let tail = shared_len(text[found.end..].chars(), sought.tail.chars());
        let mut range = found.start - lead..found.end + tail;
        if let [Key::Words(_, symbols, _)] = &sought.keys[..] {
            for at in symbols.negatives() {
                let figure = self.words.at(text, self.words.folded_within(found).start + at);
                if let Some((sign, _)) = minus_of_figure(figure) {
                    range = range.start.min(sign.start)..range.end.max(sign.end);
                }
            }
        }
        self.plain.in_original(&range)
    }
}

/// How many bytes the characters take that both start with.
fn shared_len<I: Iterator<Item = char>>(a: I, mut b: I) -> usize {
    let mut len = 0;
    for c in a {
        if b.next() != Some(c) {
            break;
        }
        len += c.len_utf8();
    }
    len
}

/// The patterns of the keys of one kind, that are to be sought in `text`.
fn patterns_in<'k>(
    text: &[u8],
    wanted: &Wanted<'k>,
    is_of_kind: fn(&Key) -> bool,
) -> Vec<Pattern<'k>> {
    let mut patterns = Vec::new();
    for (index, &(key, most)) in wanted.iter().enumerate() {
        // What cannot fit is not worth an automaton, however long a model made it.
        if let Key::Words(bytes, ..) | Key::Symbols(bytes) = key
            && is_of_kind(key)
            && bytes.len() <= text.len()
        {
            patterns.push(Pattern { bytes, key: index, most });
        }
    }
    patterns
}
