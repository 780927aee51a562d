//! All that is worked out about a text once, for every value and attempt.

use super::calendar;
use super::fact::Reading;
use super::figures::Figures;
use super::lines::Lines;
use super::words::Words;
use std::sync::OnceLock;

pub(super) struct Index {
    pub(super) words: Words,
    /// Whether a match may start or end at each offset of the folded text.
    pub(super) is_bound: Vec<bool>,
    /// In the order of their starts.
    pub(super) numbers: Vec<Reading>,
    pub(super) lines: Lines,
    dates: OnceLock<Vec<Reading>>,
}

impl Index {
    pub(super) fn of(text: &str) -> Self {
        let words = Words::of(text);
        let mut is_bound = vec![false; words.folded.len() + 1];
        is_bound[words.folded.len()] = true;
        for word in std::iter::successors(words.first(text), |word| word.next()) {
            is_bound[word.folded_start()] = !word.is_bound_to_previous();
        }
        let Figures { readings: mut numbers, joints, .. } = Figures::of(words.first(text));
        joints.into_iter().for_each(|joint| is_bound[joint] = false);
        numbers.sort_by_key(|reading| reading.range().start);
        Self { words, is_bound, numbers, lines: Lines::of(text), dates: OnceLock::new() }
    }

    /// The dates and times of `text`, which this is the index of, in the order of their starts.
    pub(super) fn dates(&self, text: &str) -> &[Reading] {
        self.dates.get_or_init(|| calendar::readings(self.words.first(text)))
    }
}
