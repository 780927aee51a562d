//! Runs subtasks, such as the pieces of a long source, each in a loop of its own.

use super::answer_loop::{AnswerLoop, Halt};
use super::candidate::Candidate;
use super::retry_state::RetryState;
use super::state::RunState;
use crate::base::outcome::{Doubt, Reason};
use crate::model::conversation::CallPurpose;
use crate::model::record::{Attempt, Outcome};
use crate::run::exchange::{Findings, Subtask, SubtaskResult, Subtasks};
use crate::run::pace::Ladder;
use serde::de::IgnoredAny;
use std::sync::Arc;
use std::time::Duration;

#[derive(Default)]
pub(super) struct RunningSubtasks {
    /// Each with its place in the order in which they were handed out.
    running: Vec<(usize, AnswerLoop<IgnoredAny>)>,
    handed_out: usize,
}

impl RunningSubtasks {
    /// Moves on the subtasks of the loop whose retries are `parent`, up to `width` at a time.
    pub(super) fn advance(
        &mut self,
        subtasks: &mut dyn Subtasks,
        parent: &RetryState,
        state: &mut RunState,
        width: usize,
    ) -> Halt {
        let mut shortest_wait: Option<Duration> = None;
        let mut next = 0;
        loop {
            if next == self.running.len() {
                if next >= width.max(1) {
                    break;
                }
                let Some(subtask) = subtasks.next() else { break };
                self.running.push((self.handed_out, loop_for(subtask, parent, state)));
                self.handed_out += 1;
            }
            let (_, answer_loop) = &mut self.running[next];
            match answer_loop.advance(state, width) {
                Halt::Check => answer_loop.judge(state),
                Halt::Busy => next += 1,
                Halt::Wait(pause) => {
                    shortest_wait = Some(shortest_wait.map_or(pause, |wait| wait.min(pause)));
                    next += 1;
                }
                Halt::Done => {
                    let (index, answer_loop) = self.running.remove(next);
                    subtasks.ended(index, result_of(answer_loop, state));
                }
            }
        }
        if self.running.is_empty() {
            return Halt::Done;
        }
        shortest_wait.map_or(Halt::Busy, Halt::Wait)
    }

    /// The loop that makes the call of this serial number, at any depth.
    pub(super) fn calling(&mut self, serial: usize) -> Option<&mut AnswerLoop<IgnoredAny>> {
        for (_, answer_loop) in &mut self.running {
            if answer_loop.retries.call() == Some(serial) {
                return Some(answer_loop);
            }
            if let Some(inner) = answer_loop.subtask_calling(serial) {
                return Some(inner);
            }
        }
        None
    }
}

fn loop_for(subtask: Subtask, parent: &RetryState, state: &RunState) -> AnswerLoop<IgnoredAny> {
    let ladder = match subtask.opinion {
        Some(index) => Arc::new(parent.ladder.for_only(&state.config.opinions[index])),
        None if subtask.asks_once => {
            Arc::new(Ladder { max_retries: 0, ..parent.ladder.for_only(&parent.ladder.first) })
        }
        None => Arc::clone(&parent.ladder),
    };
    let opinion = subtask.opinion.or(parent.purpose.opinion);
    AnswerLoop::new(subtask.exchange, ladder, CallPurpose { opinion, piece: subtask.piece })
}

#[allow(clippy::result_large_err, reason = "its value is as large")]
fn result_of(mut answer_loop: AnswerLoop<IgnoredAny>, state: &RunState) -> SubtaskResult {
    if let Some((_, mut candidate)) = answer_loop.candidate {
        if let Some(why) = why_it_confirms_nothing(&candidate, &answer_loop.retries, state) {
            candidate.findings.doubts.push(Doubt::new("", Reason::NoOpinion, why));
        }
        return Ok((Findings { json: candidate.answer, ..candidate.findings }, candidate.issues));
    }
    let mut failure = answer_loop.failure(state);
    if failure.fault.is_none()
        && let Some(last) = answer_loop.retries.last_attempt()
    {
        failure.fault.clone_from(&state.attempts[last].error);
    }
    Err(failure)
}

/// Why `candidate` bears nothing out even where it agrees with the answer, if it is an opinion's.
fn why_it_confirms_nothing(
    candidate: &Candidate,
    retries: &RetryState,
    state: &RunState,
) -> Option<&'static str> {
    let name = &state.config.opinions[retries.purpose.opinion?].name;
    if candidate.is_lossy() {
        return Some("it was salvaged from a reply that could not be used whole");
    }
    // Naming the first model asks for another sample of it. Naming one that took over from it does not.
    let gave_answer = |attempt: &Attempt| {
        attempt.opinion.is_none() && attempt.outcome == Outcome::Accepted && attempt.model == *name
    };
    let is_own_judge = retries.purpose.piece.is_none()
        && *name != state.config.ladder.first.name
        && state.attempts.iter().any(gave_answer);
    is_own_judge.then_some("the same model gave the answer")
}
