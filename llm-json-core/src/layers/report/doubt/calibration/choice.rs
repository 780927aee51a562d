//! The signals that were chosen for a target, and how they did on runs that had no say in that.

use super::filter::{bit, choose, under};
use super::labels::{Labels, probability_of};
use super::tally::{Tally, Z};
use crate::base::outcome::{Reason, named_enum};
use crate::model::record::Record;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::fmt;

/// With fewer in either half, how far errors cluster cannot be told, and so nor can an interval.
const MIN_DOCUMENTS: usize = 10;

named_enum! {
    /// What the held-out half of a [`Calibration`](super::Calibration)'s runs says of its target.
    #[non_exhaustive]
    Verdict {
        /// The whole interval of the error rate is within the target.
        Met = "met",
        /// The target lies inside the interval, or a half has fewer than ten documents.
        TooFewRuns = "too_few_runs",
        /// With the best signals that were found, the whole interval is above the target.
        NotMet = "not_met",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Choice {
    target: f64,
    pub(super) verdict: Verdict,
    heeded: BTreeSet<Reason>,
    /// A reason that is in neither set was never measured, and so is heeded.
    pub(super) ignored: BTreeSet<Reason>,
    /// A field with a token that is less likely than this is checked.
    threshold: f64,
    /// The likeliest token that `doubt_below` raised, if that is heeded. It is held to here, since
    /// the extractor's own setting may be lowered or dropped.
    improbable_up_to: Option<f64>,
    pub(super) held_out: Tally,
}

impl Choice {
    pub(super) fn make(labels: &Labels, target: f64) -> Self {
        let mut choosing = Vec::new();
        let mut held_out = Vec::new();
        // A reason that only the held-out half has must have no say in the choice either.
        let mut seen = 0;
        for (hash, fields) in &labels.documents {
            // By a hash, so that a document stays in its half when more are added.
            if hash.0[0] % 2 == 0 {
                choosing.push(fields.as_slice());
                for field in fields {
                    seen |= field.signals;
                }
            } else {
                held_out.push(fields.as_slice());
            }
        }
        let mut filter = choose(&choosing, seen, labels.thresholds(), target);
        filter.signals |= !seen;
        let mut heeded = BTreeSet::new();
        let mut ignored = BTreeSet::new();
        for &reason in &labels.reasons {
            if filter.signals & bit(reason) != 0 {
                heeded.insert(reason);
            } else {
                ignored.insert(reason);
            }
        }

        let is_enough = choosing.len().min(held_out.len()) >= MIN_DOCUMENTS;
        let held_out = if is_enough { filter.tally(&held_out) } else { Tally::default() };
        let verdict = match held_out.interval() {
            Some((_, highest)) if highest <= target => Verdict::Met,
            Some((lowest, _)) if lowest > target => Verdict::NotMet,
            _ => Verdict::TooFewRuns,
        };
        let improbable_up_to =
            if heeded.contains(&Reason::Improbable) { labels.improbable_up_to } else { None };
        let threshold = filter.threshold;
        Self { target, verdict, heeded, ignored, threshold, improbable_up_to, held_out }
    }

    /// Whether a new run's field must be checked for its tokens, or for the lack of them.
    pub(super) fn is_too_unlikely(&self, record: &Record, path: &str) -> bool {
        if probability_of(record, path) < self.threshold {
            return true;
        }
        let Some(up_to) = self.improbable_up_to else { return false };
        match record.probabilities.get(path) {
            Some(probability) => probability.get() <= up_to,
            None => record.probabilities.is_empty(),
        }
    }

    /// How many times as many runs would meet the target, if the rate stayed as it is.
    fn times_too_few(&self) -> Option<u32> {
        let meets = |times: &u32| {
            let interval = self.held_out.interval_at(Z, f64::from(*times));
            interval.is_some_and(|(_, highest)| highest <= self.target)
        };
        (2..1000).find(meets)
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // 100 × 0.07 is 7.000000000000001.
        write!(f, "target {}%: ", (1e6 * self.target).round() / 1e4)?;
        match (self.verdict, self.times_too_few()) {
            (Verdict::Met, _) => write!(f, "met")?,
            (Verdict::NotMet, _) => write!(f, "cannot be met with these signals")?,
            (Verdict::TooFewRuns, None) => write!(f, "too few runs to tell")?,
            (Verdict::TooFewRuns, Some(times)) => {
                write!(f, "too few runs to tell; at this rate, {times} times as many would do")?;
            }
        }
        if self.held_out.fields == 0 {
            return Ok(());
        }
        let mut signals = Vec::new();
        for reason in &self.heeded {
            signals.push(reason.to_string());
        }
        if self.threshold > 0.0 {
            signals.push(under(self.threshold));
        }
        let signals = if signals.is_empty() { "no signal".to_owned() } else { signals.join(", ") };
        write!(f, "\nchosen on one half: {signals}\non the other half: {}", self.held_out)
    }
}
