//! Finds many byte strings in one pass over a text, by the method of Aho and Corasick. The crate of
//! that name has three automata, and took longer to build than any other dependency but serde.

use super::order::Order;
use std::ops::Range;

/// The longest end of the text so far that starts some pattern.
pub(crate) type StateId = u32;

pub(crate) const START: StateId = 0;

/// A trie of the patterns, in breadth-first order.
pub(crate) struct Automaton {
    states: Vec<State>,
    /// The byte that leads to each state.
    labels: Vec<u8>,
    /// The indices of the patterns, in the order of their bytes.
    sorted: Vec<usize>,
}

#[derive(Default)]
struct State {
    children: Range<StateId>,
    /// Where in `sorted` the patterns are that it spells in full.
    spelled: Range<u32>,
    /// The state of its longest proper suffix.
    fallback: StateId,
    /// The nearest state that spells a pattern, among itself and its fallbacks.
    nearest_match: Option<StateId>,
}

impl Automaton {
    /// The patterns may have 4 GiB in all. An empty one is never found.
    pub(crate) fn new(patterns: &[&[u8]]) -> Self {
        let mut sorted: Vec<usize> = (0..patterns.len()).collect();
        sorted.retain(|&index| !patterns[index].is_empty());
        sorted.order_by_key(|&index| patterns[index]);
        // The patterns that go on from each state of one depth.
        let mut level = Vec::new();
        level.push(0..sorted.len());
        let mut this = Self { states: vec![State::default()], labels: vec![0], sorted };
        let mut parent = START;
        let mut depth = 0;
        while !level.is_empty() {
            for longer in std::mem::take(&mut level) {
                this.add_children(parent, longer, patterns, depth, &mut level);
                parent += 1;
            }
            depth += 1;
        }
        this
    }

    /// Gives `parent` a child for each byte that its `longer` patterns have at `depth`.
    fn add_children(
        &mut self,
        parent: StateId,
        longer: Range<usize>,
        patterns: &[&[u8]],
        depth: usize,
        next_level: &mut Vec<Range<usize>>,
    ) {
        let first_child = self.states.len() as StateId;
        let mut start = longer.start;
        while start < longer.end {
            let rest = &self.sorted[start..longer.end];
            let byte = patterns[rest[0]][depth];
            let sharing = rest.partition_point(|&index| patterns[index][depth] == byte);
            let ending =
                rest[..sharing].partition_point(|&index| patterns[index].len() == depth + 1);
            let fallback =
                if parent == START { START } else { self.next(self.state(parent).fallback, byte) };
            let own_match = (ending > 0).then_some(self.states.len() as StateId);
            self.states.push(State {
                children: 0..0,
                spelled: start as u32..(start + ending) as u32,
                fallback,
                nearest_match: own_match.or(self.state(fallback).nearest_match),
            });
            self.labels.push(byte);
            next_level.push(start + ending..start + sharing);
            start += sharing;
        }
        self.states[parent as usize].children = first_child..self.states.len() as StateId;
    }

    #[inline]
    fn state(&self, id: StateId) -> &State {
        &self.states[id as usize]
    }

    #[inline]
    pub(crate) fn next(&self, mut id: StateId, byte: u8) -> StateId {
        loop {
            let State { children, fallback, .. } = self.state(id);
            let child = match &self.labels[children.start as usize..children.end as usize] {
                // Most states have few children, and a call would cost more than a look at each.
                few if few.len() <= 16 => few.iter().position(|&label| label == byte),
                labels => memchr::memchr(byte, labels),
            };
            match child {
                Some(child) => return children.start + child as StateId,
                None if id == START => return START,
                None => id = *fallback,
            }
        }
    }

    /// Whether a pattern ends where the text has led to `id`.
    #[inline]
    pub(crate) fn is_match(&self, id: StateId) -> bool {
        self.state(id).nearest_match.is_some()
    }

    /// Gives `found` the index of each pattern that ends there.
    pub(crate) fn for_each_match(&self, mut id: StateId, mut found: impl FnMut(usize)) {
        while let Some(nearest) = self.state(id).nearest_match {
            let State { spelled, fallback, .. } = self.state(nearest);
            for &index in &self.sorted[spelled.start as usize..spelled.end as usize] {
                found(index);
            }
            id = *fallback;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Automaton, START};

    #[test]
    fn it_finds_what_a_search_for_each_pattern_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut bytes = |most| Vec::from_iter((0..rng.usize(1..=most)).map(|_| rng.u8(..3)));
        for count in 0..200 {
            let owned = Vec::from_iter((0..count % 40).map(|_| bytes(6)));
            let patterns = Vec::from_iter(owned.iter().map(Vec::as_slice));
            let automaton = Automaton::new(&patterns);
            let text = bytes(100);
            let mut state = START;
            for end in 1..=text.len() {
                state = automaton.next(state, text[end - 1]);
                let mut found = Vec::new();
                automaton.for_each_match(state, |index| found.push(index));
                found.sort_unstable();
                let ends_here = |&index: &usize| text[..end].ends_with(patterns[index]);
                assert_eq!(found, Vec::from_iter((0..patterns.len()).filter(ends_here)));
                assert_eq!(automaton.is_match(state), !found.is_empty());
            }
        }
    }
}
