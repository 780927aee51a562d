//! Rates over a sliding window.

use crate::base::outcome::{Status, named_enum};
use crate::base::table::HashMap;
use crate::base::text::one_line;
use crate::model::record::Record;
use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

named_enum! {
    /// A share of runs that an [alert](super::Report::alert) can watch.
    #[non_exhaustive]
    Rate {
        /// Runs whose value needed a local repair or a retry.
        Repair = "repair",
        /// Runs in which no model gave a value, whether or not a fallback did.
        Failure = "failure",
        /// Runs that have a [doubt](crate::doubt).
        Doubt = "doubt",
    }
}

/// A rate that has risen above its threshold. It prints as one line.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alert {
    /// Whose runs.
    pub label: String,
    /// Which rate.
    pub rate: Rate,
    /// Its value, from 0 to 1.
    pub value: f64,
    /// The value that it passed.
    pub threshold: f64,
    /// The number of runs that it is taken over.
    pub window: usize,
}

impl fmt::Display for Alert {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { label, rate, window, .. } = self;
        let label = one_line(label);
        let value = self.value * 100.0;
        let threshold = self.threshold * 100.0;
        write!(
            f,
            "{label}: {rate} rate {value:.1}% over the last {window} runs, above {threshold:.1}%"
        )
    }
}

type Callback = Arc<dyn Fn(&Alert) + Send + Sync>;

pub(super) struct Alarm {
    rate: Rate,
    threshold: f64,
    size: usize,
    callback: Callback,
    windows: HashMap<String, Window>,
}

#[derive(Default)]
struct Window {
    runs: VecDeque<bool>,
    bad: usize,
    is_above: bool,
}

impl Alarm {
    pub(super) fn new(rate: Rate, threshold: f64, size: usize, callback: Callback) -> Self {
        Self { rate, threshold, size: size.max(1), callback, windows: HashMap::default() }
    }

    /// The call to make, if this run takes its label across the threshold.
    pub(super) fn add(&mut self, record: &Record) -> Option<(Callback, Alert)> {
        let is_bad = match self.rate {
            Rate::Repair => record.failure.is_none() && record.status != Some(Status::Clean),
            Rate::Failure => record.failure.is_some(),
            Rate::Doubt => !record.doubts.is_empty(),
        };
        let window = self.windows.entry(record.label.clone()).or_default();
        window.runs.push_back(is_bad);
        window.bad += usize::from(is_bad);
        if window.runs.len() > self.size {
            let oldest = window.runs.pop_front();
            window.bad -= usize::from(oldest == Some(true));
        }
        let Self { rate, threshold, size, .. } = *self;
        let value = window.bad as f64 / size as f64;
        let was_above = window.is_above;
        window.is_above = value > threshold;
        if was_above || !window.is_above {
            return None;
        }
        let alert = Alert { label: record.label.clone(), rate, value, threshold, window: size };
        Some((Arc::clone(&self.callback), alert))
    }
}
