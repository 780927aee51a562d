//! The runs that a report keeps for review, in bounded memory.

use super::entry::{entry, weight};
use crate::layers::report::doubt::{answer_of, key_of};
use crate::model::fingerprint::Fingerprint;
use crate::model::record::Record;
use std::collections::{BTreeMap, BTreeSet};

/// A browser opens a page of this size in a few seconds.
const MAX_BYTES: usize = 64 << 20;

pub(in crate::layers::report) struct Queue {
    pub(in crate::layers::report) sample_size: usize,
    max_bytes: usize,
    /// The labels that have had a source, an opinion, a token probability or a doubt.
    labels: BTreeSet<String>,
    /// The runs with the lowest keys. A key is a hash, so they are a fair sample in any order.
    sampled: BTreeMap<Fingerprint, String>,
    /// By the weight of each run's worst doubt.
    doubted: BTreeMap<(usize, Fingerprint), String>,
    bytes: usize,
    pub(super) left_out: u64,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            sample_size: 200,
            max_bytes: MAX_BYTES,
            labels: BTreeSet::new(),
            sampled: BTreeMap::new(),
            doubted: BTreeMap::new(),
            bytes: 0,
            left_out: 0,
        }
    }
}

fn worst(record: &Record) -> Option<usize> {
    record.doubts.iter().map(weight).max()
}

impl Queue {
    pub(in crate::layers::report) fn offer(&mut self, record: &Record) {
        let Record { doubts, sources, opinions, probabilities, label, .. } = record;
        let has_signals = !doubts.is_empty() || !sources.is_empty() || !opinions.is_empty();
        if has_signals || !probabilities.is_empty() {
            self.labels.insert(label.clone());
        }
        if !self.labels.contains(label) {
            return;
        }
        let key = key_of(record);
        let worst = worst(record);
        let is_sampled = self.sampled.len() < self.sample_size
            || self.sampled.last_key_value().is_some_and(|(last, _)| key < *last);
        if !is_sampled && worst.is_none() {
            return;
        }
        let Some(answer) = answer_of(record) else { return };
        self.withdraw(record);
        // A run may lose its place in the sample later, so its doubts are kept apart.
        if let Some(worst) = worst {
            let entry = entry(record, &answer, key, false);
            self.bytes += entry.len();
            self.doubted.insert((worst, key), entry);
        }
        if is_sampled {
            let entry = entry(record, &answer, key, true);
            self.bytes += entry.len();
            self.sampled.insert(key, entry);
        }
        self.trim();
    }

    pub(in crate::layers::report) fn withdraw(&mut self, record: &Record) {
        let key = key_of(record);
        if let Some(entry) = self.sampled.remove(&key) {
            self.bytes -= entry.len();
        }
        if let Some(worst) = worst(record)
            && let Some(entry) = self.doubted.remove(&(worst, key))
        {
            self.bytes -= entry.len();
        }
    }

    /// Drops the mildest doubts. The sample gives way first if it takes over half the room.
    fn trim(&mut self) {
        while self.sampled.len() > self.sample_size
            && let Some((_, entry)) = self.sampled.pop_last()
        {
            self.bytes -= entry.len();
        }
        while self.bytes > self.max_bytes {
            let sample_bytes: usize = self.sampled.values().map(String::len).sum();
            if sample_bytes > self.max_bytes / 2
                && let Some((_, entry)) = self.sampled.pop_last()
            {
                self.bytes -= entry.len();
                // Else the next small run would take the place, and the sample would favour those.
                self.sample_size = self.sampled.len();
            } else {
                let dropped = self.doubted.pop_first();
                self.bytes -= dropped.map_or(0, |(_, entry)| entry.len());
                self.left_out += 1;
            }
        }
    }

    /// Each run once, as JSON.
    pub(super) fn entries(&self) -> impl Iterator<Item = &str> {
        let doubted =
            self.doubted.iter().rev().filter(|((_, key), _)| !self.sampled.contains_key(key));
        self.sampled.values().chain(doubted.map(|(_, entry)| entry)).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::outcome::{Doubt, Reason};

    #[test]
    fn a_full_queue_keeps_the_worst_runs_and_counts_the_rest() {
        let mut queue = Queue { sample_size: 0, max_bytes: 5000, ..Queue::default() };
        for number in 0..100 {
            let reason = if number % 20 == 0 { Reason::NotInSource } else { Reason::NoOpinion };
            let doubts = vec![Doubt::new("", reason, reason.as_str())];
            queue.offer(&Record { answer: Some(number.to_string()), doubts, ..Record::EMPTY });
        }
        let entries: Vec<&str> = queue.entries().collect();
        assert_eq!(entries.iter().filter(|entry| entry.contains("not_in_source")).count(), 5);
        assert_eq!(entries.len() as u64 + queue.left_out, 100);
        assert!((4000..=5000).contains(&entries.concat().len()));
    }
}
