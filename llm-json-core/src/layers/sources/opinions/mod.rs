//! The second opinions of one run.

mod compare;
mod settings;

use crate::model::conversation::Rung;
use crate::run::exchange::{Findings, Report, Subtask, Subtasks, Untyped};
use crate::schema::TypeGraph;
use compare::{disagreements, unconfirmed};

pub(crate) struct SecondOpinions {
    waiting: std::iter::Enumerate<std::vec::IntoIter<Untyped>>,
    reports: Vec<Option<Report>>,
}

impl SecondOpinions {
    /// Each of `exchanges` is for the opinion of its index.
    pub(crate) fn new(exchanges: Vec<Untyped>) -> Self {
        Self {
            reports: exchanges.iter().map(|_| None).collect(),
            waiting: exchanges.into_iter().enumerate(),
        }
    }

    /// Adds to `findings` what the opinions of `rungs` say of its answer. One that has not been heard
    /// is never an agreement.
    pub(crate) fn weigh(&self, rungs: &[Rung], findings: &mut Findings, graph: &TypeGraph) {
        let Some(answer) = &findings.tree else { return };
        for (index, rung) in rungs.iter().enumerate() {
            let name = rung.name.clone().unwrap_or_else(|| format!("opinion {}", index + 1));
            findings.doubts.extend(match self.reports.get(index).and_then(Option::as_ref) {
                Some(Ok((Findings { tree: Some(opinion), .. }, _))) => {
                    disagreements(answer, opinion, &name, graph)
                }
                Some(Err(failure)) => unconfirmed(answer, &name, &failure.reason()),
                _ => unconfirmed(answer, &name, "the run ended first"),
            });
        }
    }
}

impl Subtasks for SecondOpinions {
    fn next(&mut self) -> Option<Subtask> {
        let (index, exchange) = self.waiting.next()?;
        Some(Subtask { exchange, piece: None, opinion: Some(index), asks_once: false })
    }

    fn hear(&mut self, errand: usize, report: Report) {
        self.reports[errand] = Some(report);
    }
}
