//! The exchange for a source in pieces. What they come to stands for its first reply, and from then on
//! it asks only for the faulty parts of that, showing the pieces that they came from.

use super::subtasks::Pieces;
use crate::base::outcome::Rejection;
use crate::base::reply::Reply;
use crate::model::conversation::Question;
use crate::read::stream::StreamReader;
use crate::run::exchange::{Exchange, Failure, Reading, Subtasks, Untyped, ValueExchange, Watch};
use crate::run::retry::Verdict;
use serde::de::DeserializeOwned;

/// A fault that spans more pieces than this cannot be put to a model that needs its source in pieces.
const MAX_SHOWN: usize = 8;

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
        self.can_ask = pieces.is_some();
        dialogue
            .show(pieces.into_iter().flatten().map(|piece| self.pieces.section(piece)).collect());
        dialogue.ask(&shown, true)
    }

    fn can_ask(&self) -> bool {
        self.can_ask
    }

    fn read(&mut self, reply: &Reply, attempt: usize, _: Option<StreamReader<T>>) -> Reading<T> {
        self.whole.read(reply, attempt, None)
    }

    fn watch(&self) -> Watch<T> {
        Watch::Part
    }

    fn restore(&mut self, answer: &str) -> Option<T> {
        self.whole.restore(answer)
    }

    fn twin(&self) -> Option<Untyped> {
        Some(Box::new(PiecesExchange::new(self.pieces.twin(), true)))
    }

    fn foreman(&mut self) -> Option<&mut dyn Subtasks> {
        Some(&mut self.pieces)
    }

    fn gathered(&mut self) -> Option<Result<Reading<T>, Failure>> {
        Some(self.pieces.gathered().map(|(root, remarks)| self.whole.adopt(root, remarks)))
    }

    fn explain(&mut self, failure: &mut Failure) {
        failure.pieces = self.pieces.all();
    }
}
