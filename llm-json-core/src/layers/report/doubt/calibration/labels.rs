//! Runs with expected values, reduced to what a calibration counts.

use super::filter::{Labelled, bit};
use crate::base::outcome::Reason;
use crate::base::path::without_indices;
use crate::layers::report::doubt::fields::{answer_of, lineage, parse};
use crate::model::fingerprint::Fingerprint;
use crate::model::hasher::Hasher;
use crate::model::record::Record;
use crate::read::answer::Node;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// A map's keys are the model's to make up, so only this many fields get rows of their own.
const MAX_FIELDS: usize = 1000;

#[derive(Default)]
pub(super) struct Labels {
    pub(super) documents: BTreeMap<Fingerprint, Vec<Labelled>>,
    /// The number of each field, by its path without indices.
    pub(super) fields: BTreeMap<String, usize>,
    pub(super) reasons: BTreeSet<Reason>,
    pub(super) has_probabilities: bool,
    /// The highest probability that was doubted as improbable.
    pub(super) improbable_up_to: Option<f64>,
}

impl Labels {
    /// Adds a run that is wrong at `mistakes`, unless it lacks a value or an expected one.
    pub(super) fn add(&mut self, record: &Record, mistakes: &[String]) -> Option<()> {
        let expected = parse(record.expected.as_ref()?)?;
        let answer = record.graded_part(answer_of(record)?);
        self.has_probabilities |= !record.probabilities.is_empty();
        self.reasons.extend(record.doubts.iter().flat_map(|doubt| doubt.reasons()));
        let mut doubts: HashMap<&str, u32> = HashMap::new();
        for doubt in &record.doubts {
            doubts.insert(doubt.path(), doubt.reasons().iter().fold(0, |all, &own| all | bit(own)));
        }
        let improbable = doubts.iter().filter(|(_, own)| **own & bit(Reason::Improbable) != 0);
        let improbable = improbable.map(|(path, _)| probability_of(record, path));
        self.improbable_up_to = improbable.chain(self.improbable_up_to).reduce(f64::max);
        // A null or `[]` in place of many fields is one wrong value, and the rest are omissions.
        let mut wrong = HashSet::new();
        let mut omissions = Vec::new();
        for path in mistakes {
            if is_omission(path, &answer, &expected) || !wrong.insert(path.as_str()) {
                omissions.push(path);
            }
        }

        let document = self.documents.entry(document_of(record)).or_default();
        let mut add = |path: &str, probability: f64, is_wrong: bool| {
            let signals =
                lineage(path).filter_map(|at| doubts.get(at)).fold(0, |all, own| all | own);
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
    answer.get(path).is_none_or(|own| {
        own.is_list() && !own.children.is_empty() && expected.get(path).is_some_and(Node::is_list)
    })
}

fn number_of(fields: &mut BTreeMap<String, usize>, field: String) -> usize {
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
