//! The replies that earlier runs of a task paid for. A new run is given them again, so it goes on
//! where those ended, under the same cap and budgets.

use crate::base::reply::Usage;
use crate::model::conversation::{Cost, Request};
use crate::run::{Attempt, ErrorKind, Extractor, Outcome, Recalled, Record, ReplyStore};
use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

/// What a task that has no result yet brings to its next run.
#[derive(Clone, Default)]
pub(super) struct Earlier {
    /// In the order they came.
    replies: Vec<Attempt>,
    /// Whether it failed while other tasks got answers, so that its failing again says nothing
    /// about the provider.
    pub(super) failed_alone: bool,
    /// Whether it is given a new cap, which replies from the cache would use up as before.
    pub(super) starts_afresh: bool,
}

impl Earlier {
    /// Adds the calls of one more run. Those that it replayed are here already.
    pub(super) fn add(&mut self, attempts: &[Attempt]) {
        let paid = attempts.iter().filter(|one| one.error.is_none() && !one.cached);
        self.replies.extend(paid.cloned());
    }

    /// Starts the count again after `run`. Its pieces that passed are kept, for nothing, unless it
    /// was the whole that was found wanting.
    pub(super) fn forgive(&mut self, run: &Record) {
        let purpose = |attempt: &Attempt| (attempt.piece, attempt.opinion);
        let accepted = run.attempts.iter().filter(|attempt| attempt.outcome == Outcome::Accepted);
        let passed: HashSet<_> = accepted.map(purpose).collect();
        let is_failed_piece =
            |one: &Attempt| one.piece.is_some() && !passed.contains(&(one.piece, None));
        let has_failed_piece = run.attempts.iter().any(is_failed_piece);
        let was_judged = matches!(
            run.failure,
            None | Some(ErrorKind::Exhausted | ErrorKind::Absent | ErrorKind::Unverified)
        );
        let keeps_passed = run.failure.is_some() && has_failed_piece || !was_judged;
        self.replies.retain(|reply| keeps_passed && passed.contains(&purpose(reply)));
        for reply in &mut self.replies {
            reply.usage = Usage::default();
            reply.cost = Some(Cost::default());
        }
    }

    /// `extractor`, for the next run.
    pub(super) fn given_to<T>(&self, extractor: &Extractor<T>) -> Extractor<T> {
        let mut extractor = extractor.clone();
        if self.starts_afresh {
            extractor = extractor.ask_afresh(true);
        }
        if !self.replies.is_empty() {
            extractor = extractor.with_reply_store(Replay(Mutex::new(self.replies.clone())));
        }
        extractor
    }
}

struct Replay(Mutex<Vec<Attempt>>);

/// The task's fingerprint has matched, so a request is known by its model and its words.
impl ReplyStore for Replay {
    fn recall(&self, request: &Request) -> Option<Recalled> {
        let mut replies = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let prompt = request.prompt();
        let asked = (request.piece(), request.opinion(), request.model(), prompt.as_str());
        let is_same =
            |one: &Attempt| (one.piece, one.opinion, one.model.as_deref(), &*one.prompt) == asked;
        let at = replies.iter().position(is_same)?;
        let Attempt { reply, usage, cost, .. } = replies.remove(at);
        let reply = reply.with_usage(usage);
        Some(Recalled::Paid { reply, cost, is_reported: true })
    }

    fn keep(&self, _: &Request, _: &Attempt) {}
}
