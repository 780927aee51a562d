//! The counts of one label.

use super::accuracy::Accuracy;
use crate::base::order::Order;
use crate::base::outcome::{Code, Issue, Layer, Reason, Repair, RepairKind, Status};
use crate::base::path::without_indices;
use crate::base::reply::Usage;
use crate::base::table::HashMap;
use crate::model::conversation::Cost;
use crate::model::record::{Attempt, ErrorKind, Outcome, Record};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Replies make up keys, so the set of paths must not grow for ever.
const MAX_PATHS: usize = 1000;

/// How one label's runs ended, and what went wrong in them.
///
/// Each run is in exactly one of `clean`, `repaired`, `retried`, `salvaged`, `fallback` and
/// `failed`. A path, code or repair counts once for each reply that has it, second opinions apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Summary {
    /// All runs.
    pub runs: u64,
    /// Runs whose first reply was usable as sent.
    pub clean: u64,
    /// Runs whose first reply was usable after local repair.
    pub repaired: u64,
    /// Runs that were usable after one retry, after two, and so on. A run in pieces counts by the
    /// piece that took the most.
    pub retried: Vec<u64>,
    /// Runs that ended in a salvaged value.
    pub salvaged: u64,
    /// Runs that ended in the caller's fallback.
    pub fallback: u64,
    /// Runs that gave no value, or whose value failed [verification](crate::Extraction::verify).
    pub failed: u64,
    /// Why no model gave a value, for fallbacks and failures.
    pub causes: BTreeMap<ErrorKind, u64>,
    /// Rejected replies, by the first layer that failed.
    pub layers: BTreeMap<Layer, u64>,
    /// Rejected replies, by the paths of their issues, with indices left out. Only the first
    /// 1,000 different paths are counted.
    pub paths: BTreeMap<String, u64>,
    /// Rejected replies, by the codes of their issues.
    pub codes: BTreeMap<Code, u64>,
    /// Replies, by the repairs made to them.
    pub repairs: BTreeMap<RepairKind, u64>,
    /// All attempts that were not [cached](Attempt::cached), with those for opinions and pieces.
    pub calls: u64,
    /// The attempts that were cached. They count in no other figure of calls, tokens or cost.
    pub cached: u64,
    /// Accepted replies that, without local repair, would have needed another call.
    pub calls_saved: u64,
    /// The tokens of all attempts, failed ones included.
    pub usage: Usage,
    /// What they cost, if any model has a [price](crate::Rung::price).
    pub cost: Option<Cost>,
    /// The whole answers that equal their [expected values](crate::Task::with_expected).
    pub accuracy: Accuracy,
    /// The same for each field, by its path without indices. Only the first 1,000 are counted.
    pub field_accuracy: BTreeMap<String, Accuracy>,
    /// Runs that have a [doubt](crate::doubt).
    pub doubted: u64,
    /// Doubts, by their reasons. One with two reasons counts under both.
    pub doubts: BTreeMap<Reason, u64>,
    /// Doubts, by their paths without indices. Only the first 1,000 different paths are counted.
    pub doubted_paths: BTreeMap<String, u64>,
}

impl Summary {
    /// Runs in which a model gave a whole, checked value.
    pub fn usable(&self) -> u64 {
        self.clean + self.repaired + self.retried.iter().sum::<u64>()
    }

    /// The usable share of runs, from 0 to 1, if there were any.
    pub fn success_rate(&self) -> Option<f64> {
        (self.runs > 0).then(|| self.usable() as f64 / self.runs as f64)
    }

    /// All tokens spent, for each usable value, if there were any.
    pub fn tokens_per_usable(&self) -> Option<f64> {
        (self.usable() > 0).then(|| self.usage.total() as f64 / self.usable() as f64)
    }

    /// The share of input tokens that providers read from their caches, from 0 to 1, if there were any.
    pub fn cached_share(&self) -> Option<f64> {
        let Usage { input_tokens, cached_tokens, .. } = self.usage;
        (input_tokens > 0).then(|| cached_tokens.min(input_tokens) as f64 / input_tokens as f64)
    }

    /// The least number of tokens that were written to a provider's cache and never read.
    pub(super) fn unread_cache_writes(&self) -> u64 {
        self.usage.cache_write_tokens.saturating_sub(self.usage.cached_tokens)
    }

    /// All the money spent, for each usable value, if there were any.
    pub fn cost_per_usable(&self) -> Option<f64> {
        let cost = self.cost?;
        (self.usable() > 0).then(|| cost.amount() / self.usable() as f64)
    }

    /// The one count that `record` is in.
    fn ending(&mut self, record: &Record) -> &mut u64 {
        match record.status {
            Some(Status::Clean) => &mut self.clean,
            Some(Status::Repaired) => &mut self.repaired,
            Some(Status::Retried) => {
                let earlier_retries = most_replies(record).saturating_sub(2);
                self.retried.resize(self.retried.len().max(earlier_retries + 1), 0);
                &mut self.retried[earlier_retries]
            }
            Some(Status::Salvaged) => &mut self.salvaged,
            Some(Status::Fallback) => &mut self.fallback,
            None => &mut self.failed,
        }
    }

    /// Moves a run that was counted as `before` to the failures.
    pub(super) fn amend(&mut self, before: &Record, after: &Record) {
        let count = self.ending(before);
        *count = count.saturating_sub(1);
        *self.ending(after) += 1;
        if let Some(cause) = before.failure
            && let Some(count) = self.causes.get_mut(&cause)
        {
            *count = count.saturating_sub(1);
        }
        count_once(&mut self.causes, after.failure);
        if before.grades.get("") == Some(&true) {
            self.accuracy.right = self.accuracy.right.saturating_sub(1);
        }
    }

    pub(super) fn add(&mut self, record: &Record) {
        *self.ending(record) += 1;
        self.runs += 1;
        if let Some(cost) = record.cost() {
            self.cost = Some(self.cost.unwrap_or_default() + cost);
        }
        for (path, &is_right) in &record.grades {
            if path.is_empty() {
                self.accuracy.add(is_right);
            } else if self.field_accuracy.len() < MAX_PATHS
                || self.field_accuracy.contains_key(path)
            {
                self.field_accuracy.entry(path.clone()).or_default().add(is_right);
            }
        }
        self.usage = self.usage + record.usage();
        count_once(&mut self.causes, record.failure);
        for attempt in &record.attempts {
            self.add_attempt(attempt);
        }
        self.doubted += u64::from(!record.doubts.is_empty());
        for doubt in &record.doubts {
            count_once(&mut self.doubts, doubt.reasons().iter().copied());
            if !doubt.path().is_empty() {
                count_path(&mut self.doubted_paths, without_indices(doubt.path()));
            }
        }
    }

    fn add_attempt(&mut self, attempt: &Attempt) {
        let Attempt { repairs, issues, outcome, cached, .. } = attempt;
        let mended = !repairs.is_empty() && !repairs.iter().any(Repair::is_lossy);
        self.cached += u64::from(*cached);
        self.calls += u64::from(!cached);
        self.calls_saved += u64::from(mended && *outcome == Outcome::Accepted && !cached);
        // Another model's faults say nothing of this label's prompt and model.
        if attempt.opinion.is_some() {
            return;
        }
        count_once(&mut self.layers, attempt.layer());
        count_once(&mut self.codes, issues.iter().map(|issue| issue.code()));
        count_once(&mut self.repairs, repairs.iter().map(Repair::kind));
        for path in distinct_paths(issues) {
            count_path(&mut self.paths, path);
        }
    }
}

/// The most replies that the answer, or any one piece of it, took.
fn most_replies(record: &Record) -> usize {
    let mut of_whole = 0;
    let mut of_pieces: HashMap<usize, usize> = HashMap::default();
    let mut most = 0;
    for attempt in &record.attempts {
        if attempt.opinion.is_none() && attempt.outcome != Outcome::Failed {
            let replies = match attempt.piece {
                Some(piece) => of_pieces.entry(piece).or_default(),
                None => &mut of_whole,
            };
            *replies += 1;
            most = most.max(*replies);
        }
    }
    most
}

/// The paths of `issues` without their indices, sorted.
fn distinct_paths(issues: &[Issue]) -> Vec<String> {
    let mut paths = Vec::new();
    for issue in issues {
        if !issue.path().is_empty() {
            paths.push(without_indices(issue.path()));
        }
    }
    paths.order_by(Ord::cmp);
    paths.dedup();
    paths
}

fn count_path(counts: &mut BTreeMap<String, u64>, path: String) {
    if counts.len() < MAX_PATHS || counts.contains_key(&path) {
        *counts.entry(path).or_default() += 1;
    }
}

fn count_once<K: Copy + Ord>(counts: &mut BTreeMap<K, u64>, keys: impl IntoIterator<Item = K>) {
    let mut counted = Vec::new();
    for key in keys {
        if !counted.contains(&key) {
            counted.push(key);
            *counts.entry(key).or_default() += 1;
        }
    }
}
