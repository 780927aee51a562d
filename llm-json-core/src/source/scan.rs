//! Finds many byte strings in one pass.

use super::bounds::Bound;
use super::notation::Fit;
use crate::base::automaton::{Automaton, START, StateId};
use crate::base::table::HashMap;
use std::ops::Range;

/// A pattern of this many bytes is a passage, and no mere value.
const PASSAGE_BYTES: usize = 32;

/// How many bytes of places that do not fit a pattern are read before it is given up. They may overlap,
/// so that `a+a+…` in `a-a-…` would take quadratic time.
const MAX_UNFIT_BYTES: usize = 1 << 16;

/// Where a value stands, and whether the text there has another reading.
pub(super) type Place = (Range<usize>, Fit);

pub(super) struct Pattern<'a> {
    pub(super) bytes: &'a [u8],
    /// The index of the sought form of a value that these bytes spell.
    pub(super) key: usize,
    /// How many of its places are kept.
    pub(super) most: usize,
}

/// Adds to `places`, by key, those of each pattern within `stretches` that start and end at a bound
/// and do not overlap. `fits` has the last word, given a key's number and a range.
pub(super) fn scan(
    text: &[u8],
    stretches: &[Range<usize>],
    patterns: &[Pattern<'_>],
    bound: &dyn Fn(usize) -> Bound,
    fits: &dyn Fn(usize, Range<usize>) -> Option<Fit>,
    places: &mut [Vec<Place>],
) {
    if stretches.is_empty() {
        return;
    }
    let mut needles = Vec::with_capacity(patterns.len());
    for pattern in patterns {
        needles.push(pattern.bytes);
    }
    let automaton = Automaton::new(&needles);
    // Stepping by hand passes over the matches within a word, and those of a pattern that has all its
    // places. In `aaaa…` there would be one of each pattern at every byte.
    let mut wanted: HashMap<StateId, Vec<usize>> = HashMap::default();
    let mut unfit = vec![0; patterns.len()];
    let mut add_matches = |state: StateId, end: usize| {
        // A quoted sentence may end at the point of `0.05`, and a mere value may not.
        let shortest = if bound(end) == Bound::DecimalPoint { PASSAGE_BYTES } else { 0 };
        let all = || {
            let mut all = Vec::new();
            automaton.for_each_match(state, |index| all.push(index));
            all
        };
        wanted.entry(state).or_insert_with(all).retain(|&index| {
            let Pattern { bytes, key, most } = patterns[index];
            let places = &mut places[key];
            let start = end - bytes.len();
            if places.len() < most
                && bytes.len() >= shortest
                && bound(start).may_start()
                && places.last().is_none_or(|(last, _)| last.end <= start)
            {
                match fits(key, start..end) {
                    Some(fit) => places.push((start..end, fit)),
                    None => unfit[index] += bytes.len(),
                }
            }
            places.len() < most && unfit[index] < MAX_UNFIT_BYTES
        });
    };
    for stretch in stretches {
        let mut state = START;
        for (end, &byte) in (stretch.start + 1..).zip(&text[stretch.clone()]) {
            state = automaton.next(state, byte);
            if automaton.is_match(state) && bound(end).may_end() {
                add_matches(state, end);
            }
        }
    }
}

/// The parts of `text` in which a pattern may stand, to judge by its first bytes. They do not overlap.
/// No pattern starts but at `starts`, which rise. Most words start none, and a look-up for each is far
/// quicker than an automaton's steps.
pub(super) fn stretches(
    text: &[u8],
    starts: impl Iterator<Item = usize>,
    patterns: &[Pattern<'_>],
) -> Vec<Range<usize>> {
    if patterns.is_empty() {
        return Vec::new();
    }
    // Heads that share a slot cost only time.
    let bits = (patterns.len().ilog2() + 6).min(20);
    let slot = |head: u64| (head.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize;
    let mut longest = vec![0_u32; 1 << bits];
    let mut masks = Vec::new();
    for Pattern { bytes, .. } in patterns {
        // A head has 1, 2, 4 or 8 bytes, so that a word needs at most four look-ups.
        let width = 1 << bytes.len().clamp(1, 8).ilog2();
        let mask = u64::MAX >> (64 - 8 * width);
        if !masks.contains(&mask) {
            masks.push(mask);
        }
        let longest = &mut longest[slot(head(bytes) & mask)];
        *longest = (*longest).max(bytes.len() as u32);
    }
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for start in starts {
        let head = head(&text[start..]);
        let mut len = 0;
        for mask in &masks {
            len = longest[slot(head & mask)].max(len);
        }
        if len == 0 {
            continue;
        }
        let end = text.len().min(start + len as usize);
        match stretches.last_mut() {
            Some(last) if start <= last.end => last.end = last.end.max(end),
            _ => stretches.push(start..end),
        }
    }
    stretches
}

/// The first eight bytes, with the first as the lowest.
#[inline]
fn head(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&chunk) => u64::from_le_bytes(chunk),
        None => bytes.iter().rfold(0, |head, &byte| head << 8 | u64::from(byte)),
    }
}
