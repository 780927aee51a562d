//! Runs with expected values, reduced to what a calibration counts.

use super::filter::{Labelled, THRESHOLDS, bit};
use crate::base::outcome::Reason;
use crate::base::path::without_indices;
use crate::base::table::{HashMap, HashSet};
use crate::layers::report::doubt::fields::{answer_of, lineage, parse};
use crate::model::fingerprint::Fingerprint;
use crate::model::hasher::Hasher;
use crate::model::record::Record;
use crate::read::answer::Node;
use std::collections::BTreeSet;

/// A map's keys are the model's to make up, so only this many fields get rows of their own.
const MAX_FIELDS: usize = 1000;

#[derive(Default)]
pub(super) struct Labels {
    /// Their order shows in no result, since a tally only adds up whole numbers.
    pub(super) documents: HashMap<Fingerprint, Vec<Labelled>>,
    /// The number of each field, by its path without indices.
    pub(super) fields: HashMap<String, usize>,
    pub(super) reasons: BTreeSet<Reason>,
    has_probabilities: bool,
    /// The highest probability that was doubted as improbable.
    pub(super) improbable_up_to: Option<f64>,
}

impl Labels {
    /// Those that are worth trying on these runs.
    pub(super) fn thresholds(&self) -> &'static [f64] {
        if self.has_probabilities { &THRESHOLDS } else { &[] }
    }

    /// Adds a run that is wrong at `mistakes`, unless it lacks a value or an expected one.
    pub(super) fn add(&mut self, record: &Record, mistakes: &[String]) -> Option<()> {
        let expected = parse(record.expected.as_ref()?)?;
        let answer = record.graded_part(answer_of(record)?);
        self.has_probabilities |= !record.probabilities.is_empty();
        let mut doubts: HashMap<&str, u32> = HashMap::default();
        for doubt in &record.doubts {
            let mut signals = 0;
            for &reason in doubt.reasons() {
                self.reasons.insert(reason);
                signals |= bit(reason);
            }
            doubts.insert(doubt.path(), signals);
        }
        for (path, signals) in &doubts {
            if signals & bit(Reason::Improbable) != 0 {
                let highest = self.improbable_up_to.unwrap_or(0.0);
                self.improbable_up_to = Some(highest.max(probability_of(record, path)));
            }
        }
        // A null or `[]` in place of many fields is one wrong value, and the rest are omissions.
        let mut wrong = HashSet::default();
        let mut omissions = Vec::new();
        for path in mistakes {
            if is_omission(path, &answer, &expected) || !wrong.insert(path.as_str()) {
                omissions.push(path.as_str());
            }
        }

        let document = self.documents.entry(document_of(record)).or_default();
        let mut add = |path: &str, probability: f64, is_wrong: bool| {
            let mut signals = 0;
            for holder in lineage(path) {
                signals |= doubts.get(holder).unwrap_or(&0);
            }
            let field = number_of(&mut self.fields, without_indices(path));
            document.push(Labelled { field, signals, probability, is_wrong });
        };
        answer.for_each_leaf(&mut |path, _| {
            // Many quotes may support one judgement, so none is the expected one.
            if !(path.ends_with("quote") && answer.is_quote(&answer.locate(path).0)) {
                add(path, probability_of(record, path), lineage(path).any(|at| wrong.contains(at)));
            }
        });
        // What was never written has no token that a threshold could catch.
        for path in omissions {
            add(path, 1.0, true);
        }
        Some(())
    }
}

/// A value whose tokens are not known cannot be shown to pass a threshold.
pub(super) fn probability_of(record: &Record, path: &str) -> f64 {
    record.probabilities.get(path).map_or(0.0, |probability| probability.get())
}

/// Whether the mistake at `path` is a key or item that the answer lacks, and not a value that it has.
fn is_omission(path: &str, answer: &Node, expected: &Node) -> bool {
    let Some(own) = answer.get(path) else { return true };
    own.is_list() && !own.children.is_empty() && expected.get(path).is_some_and(Node::is_list)
}

fn number_of(fields: &mut HashMap<String, usize>, field: String) -> usize {
    match fields.len() {
        MAX_FIELDS.. => fields.get(&field).copied().unwrap_or(MAX_FIELDS),
        next => *fields.entry(field).or_insert(next),
    }
}

/// Runs on the same sources go wrong together, so they count as one and stay in one half.
fn document_of(record: &Record) -> Fingerprint {
    let mut hasher = Hasher::default();
    if record.sources.is_empty() {
        hasher.add_some("task", record.fingerprint).add_some("id", record.id.as_ref());
    }
    for source in &record.sources {
        hasher.add("source", source.text());
    }
    hasher.finish()
}
