//! The exchange for a source in pieces. What they come to stands for its first reply, and from then on
//! it asks only for the faulty parts of that, showing the pieces that they came from.

use super::merge::Merged;
use super::subtasks::Pieces;
use crate::base::outcome::Rejection;
use crate::base::reply::Reply;
use crate::model::conversation::Question;
use crate::run::exchange::{
    Exchange, Failure, Gather, Reading, Subtask, SubtaskResult, Subtasks, Untyped, ValueExchange,
};
use crate::run::retry::Verdict;
use serde::de::DeserializeOwned;

/// No more pieces than this can be shown at once to a model that needs its source in pieces.
pub(super) const MAX_SHOWN: usize = 8;

pub(super) struct PiecesExchange<T> {
    pieces: Pieces,
    whole: ValueExchange<T>,
    can_ask: bool,
}

impl<T: DeserializeOwned> PiecesExchange<T> {
    pub(super) fn new(pieces: Pieces, keeps_answer: bool) -> Self {
        Self { whole: ValueExchange::new(pieces.dialogue(keeps_answer)), pieces, can_ask: false }
    }
}

impl<T: DeserializeOwned> Exchange<T> for PiecesExchange<T> {
    fn open(&mut self, last: Option<&Rejection>) -> Question {
        match last {
            Some(last) => self.follow_up(last, false),
            None => self.whole.open(None),
        }
    }

    fn review(&mut self, rejection: &Rejection) -> Verdict {
        self.whole.review(rejection)
    }

    fn follow_up(&mut self, rejection: &Rejection, _: bool) -> Question {
        let dialogue = &mut self.whole.dialogue;
        let shown = dialogue.choose(rejection);
        let pieces =
            dialogue.pieces_at_fault().filter(|pieces| (1..=MAX_SHOWN).contains(&pieces.len()));
        self.can_ask = pieces.is_some() || dialogue.asks_for_rows();
        dialogue
            .show(pieces.into_iter().flatten().map(|piece| self.pieces.section(piece)).collect());
        dialogue.ask(&shown, true)
    }

    fn read(&mut self, reply: &Reply, attempt: usize) -> Reading<T> {
        self.whole.read(reply, attempt)
    }

    fn restore(&mut self, answer: &str) -> Option<T> {
        self.whole.restore(answer)
    }

    fn for_opinion(&self) -> Option<Untyped> {
        Some(Box::new(PiecesExchange::new(self.pieces.for_opinion(), true)))
    }

    fn subtasks(&mut self) -> Option<&mut dyn Gather<T>> {
        Some(self)
    }
}

impl<T> Subtasks for PiecesExchange<T> {
    fn next(&mut self) -> Option<Subtask> {
        self.pieces.next()
    }

    fn ended(&mut self, index: usize, result: SubtaskResult) {
        self.pieces.ended(index, result);
    }
}

impl<T: DeserializeOwned> Gather<T> for PiecesExchange<T> {
    fn gather(&mut self) -> Result<Reading<T>, Failure> {
        let Merged { root, remarks, notes, .. } = self.pieces.gathered()?;
        self.whole.dialogue.know(Some(notes.known));
        let reading = self.whole.adopt(root, remarks);
        self.whole.dialogue.know(None);
        Ok(reading)
    }

    fn can_ask(&self) -> bool {
        self.can_ask
    }

    fn explain(&self, failure: &mut Failure) {
        failure.pieces = self.pieces.all();
    }
}
