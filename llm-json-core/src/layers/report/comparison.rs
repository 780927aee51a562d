//! Two labels, compared on the tasks that both ran.

use crate::base::order::Order;
use crate::base::table::HashMap;
use crate::base::text::{counted, quoted};
use crate::model::record::Record;
use crate::read::answer::{Node, hash};
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;

/// How many tasks of one label are kept, in about 2 MB.
const MAX_TASKS: usize = 100_000;
/// A report prints the pairs among this many labels.
const MAX_PRINTED_LABELS: usize = 10;
/// A difference counts if chance would give it less often than this.
const LEVEL: f64 = 0.05;

/// How two labels did on the same tasks, from [`Report::compare`](super::Report::compare). It prints
/// as a sentence.
///
/// Each task counts once, as right or wrong in its whole answer, since its fields go wrong together.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The two labels.
    pub labels: [String; 2],
    /// The tasks that have a result under both.
    pub tasks: u64,
    /// For each label, how many of those it had right while the other had them wrong.
    pub wins: [u64; 2],
    /// The tasks that are left out, since one of the labels has no result for them.
    pub unpaired: u64,
}

impl Comparison {
    /// How often two equally good labels would differ by this much or more: McNemar's exact test,
    /// two-sided.
    pub fn p_value(&self) -> f64 {
        let [first, second] = self.wins;
        let tosses = first as f64 + second as f64;
        // The binomial's terms are built as logarithms, since 2⁻ⁿ is zero past a thousand tosses.
        let mut log_term = -tosses * std::f64::consts::LN_2;
        let mut tail = 0.0;
        for heads in 0..=first.min(second) {
            tail += log_term.exp();
            log_term += ((tosses - heads as f64) / (heads as f64 + 1.0)).ln();
        }
        (2.0 * tail).min(1.0)
    }

    /// The label that is right more often, if the [p-value](Self::p_value) is below 0.05. `None` does
    /// not show that they are equal: more tasks may tell them apart.
    pub fn better(&self) -> Option<&str> {
        let leader = usize::from(self.wins[1] > self.wins[0]);
        (self.p_value() < LEVEL).then_some(&self.labels[leader])
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.better() {
            Some(label) => write!(f, "{} is better", quoted(label))?,
            None => f.write_str("Neither is shown to be better")?,
        }
        match self.p_value() {
            ..0.001 => f.write_str(" (p < 0.001)")?,
            p => write!(f, " (p = {p:.3})")?,
        }
        let tasks = counted(self.tasks as usize, "shared task");
        let first = quoted(&self.labels[0]);
        let second = quoted(&self.labels[1]);
        let [first_wins, second_wins] = self.wins;
        write!(f, ": of {tasks}, only {first} was right on {first_wins}")?;
        write!(f, ", and only {second} on {second_wins}.")?;
        if self.unpaired > 0 {
            write!(f, " Another {} had no result under one of them.", self.unpaired)?;
        }
        Ok(())
    }
}

/// For each label, whether it had each task right. `None` is a task that it could not finish.
#[derive(Default)]
pub(super) struct Results(HashMap<String, BTreeMap<u64, Option<bool>>>);

impl Results {
    /// Notes a run in place of any earlier one of its task.
    pub(super) fn add(&mut self, record: &Record) {
        let Some(&is_right) = record.grades.get("") else { return };
        let tasks = self.0.entry(record.label.clone()).or_default();
        let result = tasks.entry(task_of(record)).or_default();
        // An outage during one label's runs would otherwise prove the other label better.
        if record.failure.is_none_or(|cause| cause.would_recur()) {
            *result = Some(is_right);
        }
        // With the lowest hashes kept, labels keep the same tasks in whatever order they ran them.
        if tasks.len() > MAX_TASKS {
            tasks.pop_last();
        }
    }

    pub(super) fn compare(&self, first: &str, second: &str) -> Option<Comparison> {
        let (firsts, seconds) = (self.0.get(first)?, self.0.get(second)?);
        let mut tasks = 0;
        let mut wins = [0, 0];
        let mut all = seconds.len() as u64;
        for (task, own) in firsts {
            match (own, seconds.get(task)) {
                (Some(own), Some(Some(other))) => {
                    tasks += 1;
                    wins[usize::from(*other)] += u64::from(own != other);
                }
                (_, Some(_)) => {}
                (_, None) => all += 1,
            }
        }
        let labels = [first.to_owned(), second.to_owned()];
        (tasks > 0).then_some(Comparison { labels, tasks, wins, unpaired: all - tasks })
    }

    /// A sentence for each two labels that share tasks.
    pub(super) fn sentences(&self) -> Vec<String> {
        let mut labels = Vec::new();
        for label in self.0.keys() {
            labels.push(label.as_str());
        }
        labels.order_by(Ord::cmp);
        labels.truncate(MAX_PRINTED_LABELS);
        let mut sentences = Vec::new();
        for (place, first) in labels.iter().enumerate() {
            for second in &labels[place + 1..] {
                if let Some(comparison) = self.compare(first, second) {
                    sentences.push(comparison.to_string());
                }
            }
        }
        if let pairs @ 2.. = sentences.len() {
            let level = LEVEL / pairs as f64;
            sentences.push(format!(
                "One of {pairs} pairs may differ by chance, so rely only on a p below {level:.3}."
            ));
        }
        if self.0.len() > labels.len() {
            sentences
                .push(format!("Only the first {MAX_PRINTED_LABELS} labels are compared here."));
        }
        sentences
    }
}

/// Names a task across labels. Its fingerprint will not do, since that has the prompt and the model.
fn task_of(record: &Record) -> u64 {
    // Jobs number their tasks alike, so an id alone would pair the tasks of different data sets.
    let expected = digest_of_expected(record);
    if let Some(id) = &record.id {
        return hash((id, expected));
    }
    let sources: Vec<&str> = record.sources.iter().map(|source| source.text()).collect();
    let history: Vec<&str> = record.history.iter().map(|message| &*message.content).collect();
    let attachments: Vec<_> = record.attachments.iter().map(|file| file.size()).collect();
    hash((&record.task, sources, history, attachments, expected))
}

/// No order counts in it, since a set or a map may be written in another each time.
fn digest_of_expected(record: &Record) -> Option<u64> {
    let expected: Value = record.expected.as_ref()?.parse().ok()?;
    let mut digest: u64 = 0;
    record.graded_part(Node::from(&expected)).for_each(&mut |node| {
        if !node.is_container() && !node.is_null() {
            digest = digest.wrapping_add(hash((&node.key, node.digest())));
        }
    });
    Some(digest)
}
