//! The replies that earlier runs of a task paid for. A new run is given them again, so it goes on
//! where those ended, under the same cap and budgets.

use crate::base::order::Order;
use crate::model::conversation::Request;
use crate::run::pace::Spending;
use crate::run::{Attempt, ErrorKind, Extractor, Outcome, Recalled, Record, ReplyStore};
use std::sync::{Mutex, PoisonError};

/// What a task that has no result yet brings to its next run.
#[derive(Clone, Default)]
pub(super) struct Earlier {
    /// In the order they came.
    replies: Vec<Attempt>,
    /// What all its calls took, those that failed included.
    spent: Spending,
    /// Whether its last run in the log met an error or an outage.
    pub(super) has_failed: bool,
    /// Whether it failed while other tasks got answers, so that its failing again says nothing
    /// about the provider.
    pub(super) failed_alone: bool,
    /// Whether it is given a new cap, which replies from the cache would use up as before.
    pub(super) starts_afresh: bool,
}

impl Earlier {
    /// Adds the calls of one more run. Those that it replayed are here already.
    pub(super) fn add(&mut self, attempts: &[Attempt]) {
        for attempt in attempts.iter().filter(|attempt| !attempt.cached) {
            self.spent.add(attempt);
            if attempt.error.is_none() && !attempt.is_lost() {
                self.replies.push(attempt.clone());
            }
        }
    }

    /// Starts the count again after `run`. Its pieces that passed are kept, for nothing, unless it
    /// was the whole that was found wanting.
    pub(super) fn forgive(&mut self, run: &Record) {
        let mut passed = Vec::new();
        for attempt in &run.attempts {
            if attempt.outcome == Outcome::Accepted {
                passed.push((attempt.piece, attempt.opinion));
            }
        }
        passed.order_by(Ord::cmp);
        let has_passed = |piece, opinion| passed.binary_search(&(piece, opinion)).is_ok();
        let is_failed_piece = |one: &Attempt| one.piece.is_some() && !has_passed(one.piece, None);
        let has_failed_piece = run.attempts.iter().any(is_failed_piece);
        let was_judged = run.interruption.is_none()
            && matches!(
                run.failure,
                None | Some(ErrorKind::Exhausted | ErrorKind::Absent | ErrorKind::Unverified)
            );
        let keeps_passed = run.failure.is_some() && has_failed_piece || !was_judged;
        self.replies.retain(|reply| keeps_passed && has_passed(reply.piece, reply.opinion));
        self.spent = self.spent.forgiven();
    }

    /// Takes its replies out, for a store that gives them in its own turn.
    #[cfg(feature = "wire")]
    pub(super) fn take_replies(&mut self) -> Replay {
        Replay(Mutex::new(std::mem::take(&mut self.replies)))
    }

    /// `extractor`, for the next run.
    pub(super) fn given_to<T>(&self, extractor: &Extractor<T>) -> Extractor<T> {
        let mut extractor = extractor.clone();
        extractor.config_mut().spent_earlier = self.spent;
        if self.starts_afresh {
            extractor = extractor.ask_afresh(true);
        }
        if !self.replies.is_empty() {
            extractor = extractor.with_reply_store(Replay(Mutex::new(self.replies.clone())));
        }
        extractor
    }
}

pub(super) struct Replay(Mutex<Vec<Attempt>>);

/// The task's fingerprint has matched, so a request is known by its model and its words.
impl ReplyStore for Replay {
    fn recall(&self, request: &Request) -> Option<Recalled> {
        let mut replies = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let prompt = request.prompt();
        let at = replies.iter().position(|attempt| {
            attempt.piece == request.piece()
                && attempt.opinion == request.opinion()
                && attempt.model.as_deref() == request.model()
                && attempt.prompt == prompt
        })?;
        Some(Recalled::Paid { reply: replies.remove(at).reply, cost: None, is_reported: true })
    }

    fn keep(&self, _: &Request, _: &Attempt) {}
}
