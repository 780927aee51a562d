//! The second opinions of one run.

mod compare;
mod settings;

use crate::base::outcome::Doubt;
use crate::model::conversation::Rung;
use crate::run::exchange::{Findings, Opinions, Subtask, SubtaskResult, Subtasks, Untyped};
use crate::schema::TypeGraph;
use compare::{disagreements, unconfirmed};

struct SecondOpinions {
    waiting: std::vec::IntoIter<Untyped>,
    /// One for each opinion that has been handed out.
    results: Vec<Option<SubtaskResult>>,
}

impl SecondOpinions {
    /// Each of `exchanges` is for the opinion of its index.
    fn begin(exchanges: Vec<Untyped>) -> Box<dyn Opinions> {
        Box::new(Self { waiting: exchanges.into_iter(), results: Vec::new() })
    }
}

impl Opinions for SecondOpinions {
    /// An opinion that has not been heard is never an agreement.
    fn weigh(&self, rungs: &[Rung], findings: &mut Findings, graph: &TypeGraph) {
        let Some(answer) = &findings.tree else { return };
        for (index, rung) in rungs.iter().enumerate() {
            let name = rung.name.clone().unwrap_or_else(|| format!("opinion {}", index + 1));
            let none = |why: &str| {
                unconfirmed(answer, "", &format!("{name} gave no opinion: {why}"), graph)
            };
            findings.doubts.extend(match self.results.get(index) {
                Some(Some(Ok((Findings { tree: Some(opinion), doubts: own, .. }, _)))) => {
                    let mut doubts = disagreements(answer, opinion, &name, graph);
                    for own in Doubt::merged(own.clone()) {
                        let message = format!("the opinion of {name} is itself in doubt: {own}");
                        doubts.extend(unconfirmed(answer, own.path(), &message, graph));
                    }
                    doubts
                }
                Some(Some(Err(failure))) => none(failure.cause.phrase()),
                _ => none("the run ended first"),
            });
        }
    }
}

impl Subtasks for SecondOpinions {
    fn next(&mut self) -> Option<Subtask> {
        let exchange = self.waiting.next()?;
        let index = self.results.len();
        self.results.push(None);
        Some(Subtask { exchange, piece: None, opinion: Some(index), asks_once: false })
    }

    fn ended(&mut self, index: usize, result: SubtaskResult) {
        self.results[index] = Some(result);
    }
}
