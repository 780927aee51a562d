//! How a piece may say that it has none of the answer.
//!
//! Any piece may be `null`. But "I cannot read this", followed by `null`, is not that, and would lose
//! its rows in silence.

use crate::base::outcome::{Code, Doubt, Issue, Parsed, Reason, Rejection, RepairKind};
use crate::base::reply::{Finish, Reply};
use crate::base::tree::Kind;
use crate::model::conversation::Question;
use crate::read::answer::Node;
use crate::run::exchange::{Dialogue, Exchange, Reading, ValueExchange};
use crate::run::retry::Verdict;
use crate::schema::{ROOT, TypeGraph};
use serde::de::IgnoredAny;

/// The exchange for one piece.
pub(super) struct PieceExchange {
    inner: ValueExchange<IgnoredAny>,
    index: usize,
    /// Whether the answer is a struct, whose schema does not offer `null`.
    is_struct: bool,
    /// Whether the answer has lists, and would itself be rejected if it were `null`.
    may_lose_rows: bool,
    has_replied: bool,
}

impl PieceExchange {
    pub(super) fn new(dialogue: Dialogue, index: usize, whole: &TypeGraph) -> Self {
        let has_list = whole.types.iter().any(|ty| ty.takes(Kind::Array));
        Self {
            inner: ValueExchange::new(dialogue),
            index,
            is_struct: whole[ROOT].object().is_some(),
            may_lose_rows: has_list && !whole[ROOT].takes(Kind::Null),
            has_replied: false,
        }
    }
}

/// The doubt about a piece that came to nothing, though its first reply was no plain `null`.
pub(super) fn unread(piece: usize) -> Doubt {
    let message = format!("piece {} gave nothing, and may not have been read", piece + 1);
    Doubt::new("", Reason::Seam, message)
}

impl Exchange<IgnoredAny> for PieceExchange {
    fn open(&mut self, last: Option<&Rejection>) -> Question {
        self.inner.open(last)
    }

    fn read(&mut self, reply: &Reply, attempt: usize) -> Reading<IgnoredAny> {
        let is_first = !self.has_replied;
        self.has_replied |= !reply.text.is_empty();
        let has_ended = matches!(reply.finish, None | Some(Finish::Stop));
        if self.is_struct && is_first && has_ended && reply.text.trim() == "null" {
            return Ok(Parsed { value: IgnoredAny, repairs: Vec::new() }).into();
        }
        let mut reading = self.inner.read(reply, attempt);
        let Ok(Parsed { repairs, .. }) = &reading.result else { return reading };
        if !self.may_lose_rows || !reading.findings.tree.as_ref().is_some_and(Node::is_null) {
            return reading;
        }
        if !is_first {
            reading.findings.doubts.push(unread(self.index));
        } else if repairs.iter().any(|repair| repair.kind() != RepairKind::CodeFence) {
            let issue = Issue::mismatch(Code::NoJson, "what this piece has", "no plain answer");
            return Err(Rejection::new(vec![issue], 0, &reply.text)).into();
        }
        reading
    }

    fn follow_up(&mut self, rejection: &Rejection, aborted: bool) -> Question {
        self.inner.follow_up(rejection, aborted)
    }

    fn review(&mut self, rejection: &Rejection) -> Verdict {
        self.inner.review(rejection)
    }

    fn salvage(&mut self) -> Option<(usize, Reading<IgnoredAny>)> {
        self.inner.salvage()
    }
}
