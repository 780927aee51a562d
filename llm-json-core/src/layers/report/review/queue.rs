//! The runs that a report keeps for review, in bounded memory.

use super::entry::{entry, weight};
use crate::base::table::{HashMap, HashSet};
use crate::layers::report::doubt::{answer_of, draft_of, key_of, key_with};
use crate::model::fingerprint::Fingerprint;
use crate::model::record::Record;
use crate::read::answer::Node;
use crate::schema::Schema;
use std::collections::BTreeMap;

/// A browser opens a page of this size in a few seconds.
const MAX_BYTES: usize = 64 << 20;

pub(in crate::layers::report) struct Queue {
    pub(in crate::layers::report) sample_size: usize,
    max_bytes: usize,
    /// The labels that have had a document, an opinion, a token probability, a doubt or an absence.
    labels: HashSet<String>,
    /// The runs with the lowest keys. A key is a hash, so they are a fair sample in any order.
    sampled: BTreeMap<Fingerprint, String>,
    /// Every run that fits, so that a person can find any of them.
    ranked: BTreeMap<(Rank, Fingerprint), String>,
    /// The schemas that corrections will be held to, each with its extractor's label.
    pub(super) schemas: HashMap<(Fingerprint, String), Schema>,
    bytes: usize,
    pub(super) left_out: u64,
}

impl Default for Queue {
    fn default() -> Self {
        Self {
            sample_size: 200,
            max_bytes: MAX_BYTES,
            labels: HashSet::default(),
            sampled: BTreeMap::new(),
            ranked: BTreeMap::new(),
            schemas: HashMap::default(),
            bytes: 0,
            left_out: 0,
        }
    }
}

/// How much a run needs a person. A failure shows in the results anyway, and a wrong value does not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Undoubted,
    Failed,
    /// With the weight of its worst doubt.
    Doubted(usize),
}

impl Rank {
    fn of(record: &Record) -> Self {
        if record.answer.is_none() {
            return Self::Failed;
        }
        record.doubts.iter().map(weight).max().map_or(Self::Undoubted, Self::Doubted)
    }
}

fn has_signals(record: &Record) -> bool {
    !record.doubts.is_empty()
        || !record.sources.is_empty()
        || !record.attachments.is_empty()
        || !record.opinions.is_empty()
        || !record.probabilities.is_empty()
        || record.absence.is_some()
}

/// The run's answer or, if it failed, as much as it read. A turn's tool calls are neither.
fn shown_answer(record: &Record) -> Option<Node> {
    if record.answer.is_some() || !record.tools.is_empty() {
        return answer_of(record);
    }
    record.failure?;
    match &record.absence {
        Some(absence) => Some(absence.rest().into()),
        None => Some(draft_of(record).unwrap_or_default()),
    }
}

impl Queue {
    pub(in crate::layers::report) fn learn(&mut self, label: &str, schema: &Schema) {
        self.schemas.insert((schema.fingerprint(), label.to_owned()), schema.clone());
    }

    pub(in crate::layers::report) fn offer(&mut self, record: &Record) {
        if has_signals(record) {
            self.labels.insert(record.label.clone());
        }
        if !self.labels.contains(&record.label) {
            return;
        }
        let Some(answer) = shown_answer(record) else { return };
        self.withdraw(record);
        // A task that was asked again need not be filled in by hand.
        self.remove(Rank::Failed, key_with(record, None));

        let key = key_of(record);
        let rank = Rank::of(record);
        // A run may lose its place in the sample later, so it is kept apart from that too.
        let unsampled = entry(record, &answer, key, false);
        self.bytes += unsampled.len();
        self.ranked.insert((rank, key), unsampled);
        let is_drawn = self.sampled.len() < self.sample_size
            || self.sampled.last_key_value().is_some_and(|(last, _)| key < *last);
        if is_drawn && rank != Rank::Failed {
            let entry = entry(record, &answer, key, true);
            self.bytes += entry.len();
            self.sampled.insert(key, entry);
        }
        self.trim();
    }

    pub(in crate::layers::report) fn withdraw(&mut self, record: &Record) {
        self.remove(Rank::of(record), key_of(record));
    }

    fn remove(&mut self, rank: Rank, key: Fingerprint) {
        if let Some(entry) = self.sampled.remove(&key) {
            self.bytes -= entry.len();
        }
        if let Some(entry) = self.ranked.remove(&(rank, key)) {
            self.bytes -= entry.len();
        }
    }

    /// Drops the runs of the lowest rank. The sample gives way first if it takes over half the room.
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
                if let Some((_, entry)) = self.ranked.pop_first() {
                    self.bytes -= entry.len();
                }
                self.left_out += 1;
            }
        }
    }

    /// Each run once, as JSON.
    pub(super) fn entries(&self) -> Vec<&str> {
        let mut entries = Vec::new();
        for entry in self.sampled.values() {
            entries.push(entry.as_str());
        }
        for (&(_, key), entry) in self.ranked.iter().rev() {
            if !self.sampled.contains_key(&key) {
                entries.push(entry);
            }
        }
        entries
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
        let entries = queue.entries();
        assert_eq!(entries.iter().filter(|entry| entry.contains("not_in_source")).count(), 5);
        assert_eq!(entries.len() as u64 + queue.left_out, 100);
        assert!((4000..=5000).contains(&entries.concat().len()));
    }
}
