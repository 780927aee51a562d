//! Which fields go to a person, and the choice of that on labelled documents.

use super::tally::{Counter, Tally, Z};
use crate::base::outcome::Reason;

/// The token probabilities that are tried as thresholds.
pub(super) const THRESHOLDS: [f64; 8] = [0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999];

/// A filter that only just meets the target on one half of the runs misses it on the other as often
/// as not. So the choice is made with a wider interval than the one that is stated.
const CHOOSING_Z: f64 = 2.0 * Z;

/// The name of a threshold as a signal.
pub(super) fn under(threshold: f64) -> String {
    format!("token_under_{threshold}")
}

pub(super) fn bit(reason: Reason) -> u32 {
    1 << reason as u32
}

/// A field with an expected value.
#[derive(Clone, Copy)]
pub(super) struct Labelled {
    /// The number of its path without indices.
    pub(super) field: usize,
    /// The [`bit`] of each reason to doubt it.
    pub(super) signals: u32,
    /// That of its least likely token, or 0 if that is not known.
    pub(super) probability: f64,
    pub(super) is_wrong: bool,
}

/// Keeps the fields that have none of these signals, and no token under the threshold.
#[derive(Clone, Copy, Default)]
pub(super) struct Filter {
    pub(super) signals: u32,
    pub(super) threshold: f64,
}

impl Filter {
    pub(super) fn count(self, fields: &[Labelled], counter: &mut Counter) {
        let keeps = |field: &Labelled| {
            field.signals & self.signals == 0 && field.probability >= self.threshold
        };
        counter.add(fields.iter().map(|field| (keeps(field), field.is_wrong)));
    }

    pub(super) fn tally(self, documents: &[&[Labelled]]) -> Tally {
        let mut counter = Counter::default();
        for fields in documents {
            self.count(fields, &mut counter);
        }
        counter.finish()
    }
}

/// Of the filters that use any of `signals` and one of `thresholds`, that which keeps the most and
/// meets `target`, or else that which comes nearest. Between equals, the one that heeds more wins.
pub(super) fn choose(
    documents: &[&[Labelled]],
    signals: u32,
    thresholds: &[f64],
    target: f64,
) -> Filter {
    let highest = |tally: Tally, z| tally.interval_at(z, 1.0).map_or(f64::INFINITY, |(_, at)| at);
    let thresholds = [&[0.0], thresholds].concat();
    let mut sufficient = None;
    let mut most_kept = 0;
    let mut nearest = Filter::default();
    let mut nearest_rate = f64::INFINITY;
    for subset in 0..=signals {
        if subset & !signals != 0 {
            continue;
        }
        // A missing opinion is never an agreement. What is not among `signals` is always heeded.
        let heeds = |reason| (subset | !signals) & bit(reason) != 0;
        if heeds(Reason::OpinionDiffers) && !heeds(Reason::NoOpinion) {
            continue;
        }
        for &threshold in &thresholds {
            let filter = Filter { signals: subset, threshold };
            let tally = filter.tally(documents);
            // Both comparisons take the last of equals.
            if highest(tally, CHOOSING_Z) <= target && tally.kept >= most_kept {
                sufficient = Some(filter);
                most_kept = tally.kept;
            }
            let rate = highest(tally, Z);
            if rate <= nearest_rate {
                nearest = filter;
                nearest_rate = rate;
            }
        }
    }
    sufficient.unwrap_or(nearest)
}
