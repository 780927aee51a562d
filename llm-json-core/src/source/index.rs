//! All that is worked out about a text once, for every value and attempt.

use super::calendar;
use super::fact::Reading;
use super::figures::Figures;
use super::lines::Lines;
use super::scan::Bound;
use super::words::{Word, Words};
use crate::base::order::Order;
use std::sync::OnceLock;

pub(super) struct Index {
    pub(super) words: Words,
    /// One for each offset of the folded text.
    pub(super) bounds: Vec<Bound>,
    /// In the order of their starts.
    pub(super) numbers: Vec<Reading>,
    pub(super) lines: Lines,
    dates: OnceLock<Vec<Reading>>,
}

impl Index {
    pub(super) fn of(text: &str) -> Self {
        let words = Words::of(text);
        let mut bounds = vec![Bound::Nothing; words.folded.len() + 1];
        let Figures { readings: mut numbers, joints, .. } = Figures::of(words.first(text));
        let mut joints = joints.into_iter().peekable();
        for word in std::iter::successors(words.first(text), |word| word.next()) {
            let is_joint = joints.next_if_eq(&word.folded_start()).is_some();
            bounds[word.folded_start()] = bound_before(word, is_joint);
        }
        bounds[words.folded.len()] = Bound::StartOrEnd;
        numbers.order_by_key(|reading| reading.range().start);
        Self { words, bounds, numbers, lines: Lines::of(text), dates: OnceLock::new() }
    }

    /// The dates and times of `text`, which this is the index of, in the order of their starts.
    pub(super) fn dates(&self, text: &str) -> &[Reading] {
        self.dates.get_or_init(|| calendar::readings(self.words.first(text)))
    }
}

/// No text starts with the `5` of `12.5` or the `250` of `1,250`, or ends before the `t` of `can't`.
fn bound_before(word: Word<'_>, goes_on_a_number: bool) -> Bound {
    let Some(previous) = word.previous() else { return Bound::StartOrEnd };
    let negates =
        || matches!(word.gap_before(), "'" | "’" | "ʼ") && previous.spelling().ends_with(b"n");
    if word.is_digits() && previous.is_digits() && word.gap_before() == "." {
        Bound::EndPassage
    } else if goes_on_a_number || word.overlaps_previous() || word.spelling() == b"t" && negates() {
        Bound::Nothing
    } else {
        Bound::StartOrEnd
    }
}
