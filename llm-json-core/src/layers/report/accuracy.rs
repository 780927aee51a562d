//! A share of right answers, and how sure it is.

use crate::layers::report::doubt::{Z, wilson};
use serde::{Deserialize, Serialize};
use std::fmt;

/// How many answers were right, of those with an [expected value](crate::Task::with_expected).
///
/// It prints as `75.0% (50.5–89.8)`. To choose between two labels, use
/// [`Report::compare`](super::Report::compare), which needs far fewer tasks than these intervals do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Accuracy {
    /// Those that were right.
    pub right: u64,
    /// All that were graded. A run that gave no value counts as wrong.
    pub graded: u64,
}

impl Accuracy {
    /// The share that was right, from 0 to 1, if any was graded.
    pub fn rate(&self) -> Option<f64> {
        (self.graded > 0).then(|| self.right as f64 / self.graded as f64)
    }

    /// The lowest and the highest that the true share is likely to be: Wilson's 95% interval.
    pub fn interval(&self) -> Option<(f64, f64)> {
        Some(wilson(self.rate()?, self.graded as f64, Z))
    }

    pub(super) fn add(&mut self, is_right: bool) {
        self.graded += 1;
        self.right += u64::from(is_right);
    }
}

impl fmt::Display for Accuracy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((rate, (low, high))) = self.rate().zip(self.interval()) else {
            return f.write_str("-");
        };
        write!(f, "{:.1}% ({:.1}–{:.1})", 100.0 * rate, 100.0 * low, 100.0 * high)
    }
}
