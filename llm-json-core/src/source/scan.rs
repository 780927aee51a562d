//! Finds many byte strings in one pass.

use super::bounds::Bound;
use super::notation::Fit;
use crate::base::table::HashMap;
use aho_corasick::automaton::{Automaton, StateID};
use aho_corasick::nfa::contiguous::NFA;
use aho_corasick::{Anchored, PatternID};
use std::ops::Range;

/// A pattern of this many bytes is a passage, and no mere value.
const PASSAGE_BYTES: usize = 32;

/// How many bytes of places that do not fit a pattern are read before it is given up. They may overlap,
/// so that `a+a+…` in `a-a-…` would take quadratic time.
const MAX_UNFIT_BYTES: usize = 1 << 16;

pub(super) type Place = (Range<usize>, Fit);

/// The places of each pattern that start and end at a bound and do not overlap, up to the number
/// that is given with it. `fits` has the last word, given a pattern's index and a range.
pub(super) fn scan(
    text: &[u8],
    patterns: &[(&[u8], usize)],
    bound: &dyn Fn(usize) -> Bound,
    fits: &dyn Fn(usize, Range<usize>) -> Option<Fit>,
) -> Vec<Vec<Place>> {
    let mut places = vec![Vec::<Place>::new(); patterns.len()];
    // What cannot fit is not worth an automaton, however long a model made it.
    let fitting: Vec<usize> =
        (0..patterns.len()).filter(|&index| patterns[index].0.len() <= text.len()).collect();
    if fitting.is_empty() {
        return places;
    }
    let built =
        NFA::builder().prefilter(false).build(fitting.iter().map(|&index| patterns[index].0));
    let Ok(automaton) = built else { return places };
    let Ok(mut state) = automaton.start_state(Anchored::No) else { return places };
    // Stepping by hand passes over the matches within a word, and those of a pattern that has all its
    // places. In `aaaa…` there would be one of each pattern at every byte.
    let mut wanted: HashMap<StateID, Vec<PatternID>> = HashMap::default();
    let mut unfit = vec![0; patterns.len()];
    for (end, &byte) in (1..).zip(text) {
        state = automaton.next_state(Anchored::No, state, byte);
        if !automaton.is_match(state) || !bound(end).may_end() {
            continue;
        }
        let shortest = if bound(end) == Bound::DecimalPoint { PASSAGE_BYTES } else { 0 };
        let pattern_id = |index| automaton.match_pattern(state, index);
        let all = || (0..automaton.match_len(state)).map(pattern_id).collect();
        wanted.entry(state).or_insert_with(all).retain(|id| {
            let index = fitting[id.as_usize()];
            let (pattern, most) = patterns[index];
            let places = &mut places[index];
            let start = end - pattern.len();
            if places.len() < most
                && pattern.len() >= shortest
                && bound(start).may_start()
                && places.last().is_none_or(|(last, _)| last.end <= start)
            {
                match fits(index, start..end) {
                    Some(fit) => places.push((start..end, fit)),
                    None => unfit[index] += pattern.len(),
                }
            }
            places.len() < most && unfit[index] < MAX_UNFIT_BYTES
        });
    }
    places
}
