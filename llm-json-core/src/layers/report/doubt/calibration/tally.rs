//! How many fields a choice of doubts to heed keeps, how many of those are wrong, and how sure that is.

use serde::{Deserialize, Serialize};
use std::fmt;

/// The normal quantile for 95% confidence.
pub(crate) const Z: f64 = 1.959_964;

/// Wilson's interval for a `rate` that was seen in `n` independent trials, at the quantile `z`.
pub(crate) fn wilson(rate: f64, n: f64, z: f64) -> (f64, f64) {
    let centre = rate + z * z / (2.0 * n);
    let scale = 1.0 + z * z / n;
    let margin = z * (rate * (1.0 - rate) / n + z * z / (4.0 * n * n)).sqrt();
    (((centre - margin) / scale).max(0.0), ((centre + margin) / scale).min(1.0))
}

/// The fields that some signals leave unchecked, and the errors among them.
///
/// It prints as `73.0% kept, 1.2% (0.6–2.4) wrong`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// All fields that have an expected value.
    pub fields: u64,
    /// Those that no signal raised, so that nobody would check them.
    pub kept: u64,
    /// Those that were kept and are wrong.
    pub wrong: u64,
    /// How many independent fields the kept ones are worth.
    independent: u64,
}

impl Tally {
    /// The share of fields that is kept, from 0 to 1, if there are any.
    pub fn share_kept(&self) -> Option<f64> {
        (self.fields > 0).then(|| self.kept as f64 / self.fields as f64)
    }

    /// The share of kept fields that is wrong, from 0 to 1, if any is kept.
    pub fn error_rate(&self) -> Option<f64> {
        (self.kept > 0).then(|| self.wrong as f64 / self.kept as f64)
    }

    /// The lowest and the highest that the true error rate is likely to be: Wilson's 95% interval,
    /// widened as far as the fields of one document tend to go wrong together.
    ///
    /// Runs with the same sources are one document. The interval is too narrow where a few documents
    /// are far larger than the rest and hold the errors, so calibrate such documents apart.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.interval_at(Z, 1.0)
    }

    /// The interval at another quantile, had there been `times` as many fields like these.
    pub(super) fn interval_at(&self, z: f64, times: f64) -> Option<(f64, f64)> {
        Some(wilson(self.error_rate()?, self.independent.max(1) as f64 * times, z))
    }

    /// The share kept and the error rate, as text.
    pub(super) fn cells(&self) -> [String; 2] {
        let kept = match self.share_kept() {
            Some(share) => format!("{:.1}%", 100.0 * share),
            None => "-".to_owned(),
        };
        let wrong = match (self.error_rate(), self.interval()) {
            (Some(rate), Some((low, high))) => {
                format!("{:.1}% ({:.1}–{:.1})", 100.0 * rate, 100.0 * low, 100.0 * high)
            }
            _ => "-".to_owned(),
        };
        [kept, wrong]
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [kept, wrong] = self.cells();
        write!(f, "{kept} kept, {wrong} wrong")
    }
}

/// A tally in the making, which is given one document at a time.
#[derive(Clone, Copy, Default)]
pub(super) struct Counter {
    tally: Tally,
    /// Those that had a field kept.
    documents: f64,
    kept_squared: f64,
    wrong_squared: f64,
    kept_by_wrong: f64,
}

impl Counter {
    /// Adds a document's fields, each as whether it is kept and whether it is wrong.
    pub(super) fn add(&mut self, fields: impl Iterator<Item = (bool, bool)>) {
        let mut kept = 0;
        let mut wrong = 0;
        for (is_kept, is_wrong) in fields {
            self.tally.fields += 1;
            kept += u64::from(is_kept);
            wrong += u64::from(is_kept && is_wrong);
        }
        self.tally.kept += kept;
        self.tally.wrong += wrong;
        if kept > 0 {
            self.add_moments(kept as f64, wrong as f64);
        }
    }

    fn add_moments(&mut self, kept: f64, wrong: f64) {
        self.documents += 1.0;
        self.kept_squared += kept * kept;
        self.wrong_squared += wrong * wrong;
        self.kept_by_wrong += kept * wrong;
    }

    /// Divides the kept fields by the design effect: the variance of the rate between documents,
    /// over what it would be if fields were independent.
    ///
    /// That is estimated as if one more document had been all right and one all wrong. Else three
    /// ledgers of 1,000 right fields would prove a rate of 0.1%, though the fourth may be blurred.
    pub(super) fn finish(mut self) -> Tally {
        if self.tally.kept == 0 {
            return self.tally;
        }
        let size = self.tally.kept as f64 / self.documents;
        self.add_moments(size, 0.0);
        self.add_moments(size, size);
        let kept = self.tally.kept as f64 + 2.0 * size;
        let rate = (self.tally.wrong as f64 + size) / kept;
        let between =
            self.wrong_squared - 2.0 * rate * self.kept_by_wrong + rate * rate * self.kept_squared;
        let effect = (between / (kept * rate * (1.0 - rate))).max(1.0);
        Tally { independent: (self.tally.kept as f64 / effect).round() as u64, ..self.tally }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of 400 jobs, how many have `rate` in their interval, and the intervals' mean width.
    fn coverage(rate: f64, document: impl Fn(&mut fastrand::Rng) -> [bool; 10]) -> (usize, f64) {
        let mut random = fastrand::Rng::with_seed(1);
        let job = |_| {
            let mut counter = Counter::default();
            for _ in 0..200 {
                counter.add(document(&mut random).into_iter().map(|is_wrong| (true, is_wrong)));
            }
            counter.finish().interval().unwrap()
        };
        let intervals: Vec<(f64, f64)> = (0..400).map(job).collect();
        let covering = intervals.iter().filter(|(low, high)| (*low..=*high).contains(&rate));
        (covering.count(), intervals.iter().map(|(low, high)| high - low).sum::<f64>() / 400.0)
    }

    #[test]
    fn the_interval_holds_whether_or_not_errors_cluster() {
        let (covered, width) = coverage(0.05, |random| [(); 10].map(|()| random.f64() < 0.05));
        assert!(covered >= 372 && width < 0.03, "{covered} {width}");
        let (covered, width) = coverage(0.05, |random| [random.f64() < 0.05; 10]);
        assert!(covered >= 372 && width < 0.07, "{covered} {width}");
    }
}
