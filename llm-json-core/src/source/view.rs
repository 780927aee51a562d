//! One plain text with its words, numbers and dates, and the places of values in it.

use super::addresses::{Address, addresses, touching};
use super::bounds::{
    self, Bound, cuts_fraction, drops_negation, fit_in_code, joins_rows, may_drop_negation,
};
use super::document::Source;
use super::fact::{Fact, Readings};
use super::notation::{Fit, Notation};
use super::plain::Plain;
use super::scan::{Place, scan};
use super::signs::minus_of_figure;
use super::sought::{Key, Sought};
use super::symbols::Symbols;
use super::words::Words;
use super::{calendar, figures};
use crate::base::table::HashMap;
use std::iter::zip;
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
        let (keys, patterns) =
            of_kind(wanted, |key| if let Key::Words(bytes, ..) = key { Some(bytes) } else { None });
        let text = &self.words.folded[folded.clone()];
        let starts = self.words.folded_starts(&folded).map(|at| at - folded.start);
        let bound = |at: usize| self.bounds[folded.start + at];
        let fits =
            |pattern: usize, range| self.fit(wanted[keys[pattern]].0, shifted(range, folded.start));
        let found = scan(text, starts, &patterns, &bound, &fits);
        let unfolded = |(range, fit): Place| {
            let word = |at| self.words.at(&self.plain.text, folded.start + at);
            (word(range.start).start()..word(range.end - 1).end(), fit)
        };
        for (key, found) in zip(keys, found) {
            places[key] = found.into_iter().map(unfolded).collect();
        }

        let (keys, patterns) =
            of_kind(wanted, |key| if let Key::Symbols(bytes) = key { Some(bytes) } else { None });
        let text = self.plain.text[within.clone()].as_bytes();
        let found =
            scan(text, 0..text.len(), &patterns, &|_| Bound::StartOrEnd, &|_, _| Some(Fit::Sure));
        let in_whole = |(range, fit)| (shifted(range, within.start), fit);
        for (key, found) in zip(keys, found) {
            places[key] = found.into_iter().map(in_whole).collect();
        }
        places
    }

    /// How well `key` stands at `range` of the folded text, which has its letters and digits.
    fn fit(&self, key: &Key, range: Range<usize>) -> Option<Fit> {
        let Key::Words(_, symbols, addressed) = key else { return None };
        let text = &self.plain.text;
        let (first, last) = (self.words.at(text, range.start), self.words.at(text, range.end - 1));
        let cuts_character =
            first.overlaps_previous() || last.next().is_some_and(|next| next.overlaps_previous());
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
        for (index, (key, _)) in wanted.iter().enumerate() {
            if let Key::Fact(fact) = key {
                facts.insert(*fact, index);
            }
        }
        let is_number = |fact: &Fact| matches!(fact, Fact::Number(_));
        let read_dates = || calendar::readings(self.words.first(&self.plain.text));
        let numbers = facts.keys().any(is_number).then_some(&self.numbers);
        let dates = (!facts.keys().all(is_number)).then(|| self.dates.get_or_init(read_dates));
        for readings in numbers.into_iter().chain(dates) {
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
        }
        places
    }

    /// Where in the original a value stands that was found at `found`, with the signs of its figures
    /// and as much of its own punctuation as stands around it: `(5.00)`, `(Ltd.)`.
    pub(super) fn span_of(&self, sought: &Sought, found: &Range<usize>) -> Range<usize> {
        let text = &self.plain.text;
        let [before, after] = &sought.edges;
        let shared = |(a, b): (char, char)| (a == b).then_some(a.len_utf8());
        let lead: usize =
            text[..found.start].chars().rev().zip(before.chars().rev()).map_while(shared).sum();
        let tail: usize = text[found.end..].chars().zip(after.chars()).map_while(shared).sum();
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

/// The index and the pattern of each key that has `bytes`.
fn of_kind<'k>(
    wanted: &Wanted<'k>,
    bytes: fn(&Key) -> Option<&[u8]>,
) -> (Vec<usize>, Vec<(&'k [u8], usize)>) {
    let numbered = wanted.iter().enumerate();
    numbered.filter_map(|(index, &(key, most))| Some((index, (bytes(key)?, most)))).unzip()
}
