//! The exchange for one turn: a [`Dialogue`], the exchange for a typed answer if there is one, and
//! the little that needs the caller's types.

use super::dialogue::{Dialogue, Settled};
#[cfg(feature = "stream")]
use super::follower::TurnFollower;
use super::toolbox::Toolbox;
use super::turn::{ANSWER, Call, Turn};
use crate::base::outcome::{Doubt, Issue, Parsed, Rejection};
use crate::base::path;
use crate::base::reply::Reply;
use crate::model::conversation::{Message, Question};
use crate::read::decode::Options;
#[cfg(feature = "stream")]
use crate::run::exchange::Watch;
use crate::run::exchange::{Exchange, Reading};
use crate::run::retry::Verdict;
use crate::schema::Schema;
use serde_json::{Value, json};

pub(super) struct TurnExchange<A, T> {
    pub(super) toolbox: Toolbox<A>,
    pub(super) dialogue: Dialogue,
    /// The task, if it has words of its own.
    pub(super) own_message: Option<Message>,
    pub(super) answer: Option<Answering<T>>,
    /// Whether the task has an expected value.
    pub(super) is_graded: bool,
}

/// The asking for a typed answer, which is that for any other value.
pub(super) struct Answering<T> {
    pub(super) exchange: Box<dyn Exchange<T>>,
    pub(super) options: Options,
    /// The schema of what it last asked for.
    pub(super) asked: Schema,
    /// Whether it read the latest reply.
    pub(super) has_read: bool,
}

impl<A, T> TurnExchange<A, T> {
    fn question(&self) -> Question {
        let tools = self.dialogue.offered.clone();
        // A server that held the reply to the answer's schema would rule out every call.
        let schema = match &self.answer {
            Some(answer) if !tools.may_call() => answer.asked.clone(),
            _ => Schema::of::<Value>().clone(),
        };
        let transcript = self.dialogue.said.transcript.clone();
        Question { transcript, schema, offers_null: false, tools: Some(tools) }
    }

    /// Takes in `reply`, and gives the turn's calls if it settles the turn.
    fn read_calls(
        &mut self,
        reply: &Reply,
        attempt: usize,
    ) -> Result<(Vec<Call<A>>, Settled), Rejection> {
        let deserialize = self.toolbox.deserialize;
        let mut built = Vec::new();
        let settled = self.dialogue.read(reply, attempt, &mut |tool, json| {
            deserialize(tool, json).map(|value| built.push(Some(value)))
        })?;
        let mut calls = Vec::new();
        for (index, slot) in self.dialogue.ledger.slots.iter().enumerate() {
            let mut value = slot.entry.built.and_then(|place| built[place].take());
            if value.is_none() {
                let rebuilt = self.dialogue.rebuild(index, &mut self.toolbox.building(&mut value));
                rebuilt.map_err(|issues| Rejection::new(issues, 0, &reply.text))?;
            }
            if let Some(value) = value {
                calls.push(Call { id: slot.entry.call.id.clone(), value });
            }
        }
        Ok((calls, settled))
    }

    fn turn(&self, calls: Vec<Call<A>>, answer: Option<T>, said: Message) -> Turn<A, T> {
        let text = if answer.is_some() { String::new() } else { said.content.clone() };
        Turn {
            calls,
            text,
            answer,
            messages: self.own_message.iter().cloned().chain([said]).collect(),
        }
    }
}

impl<A, T> Exchange<Turn<A, T>> for TurnExchange<A, T> {
    fn open(&mut self, last: Option<&Rejection>) -> Question {
        self.dialogue.open();
        if let Some(answer) = &mut self.answer {
            let mut own_rejection = None;
            if let Some(last) = last
                && answer.has_read
            {
                own_rejection = Some(within_answer(last));
                answer.has_read = false;
            }
            answer.asked = answer.exchange.open(own_rejection.as_ref()).schema;
        }
        self.question()
    }

    fn review(&mut self, rejection: &Rejection) -> Verdict {
        match self.answer.as_mut().filter(|answer| answer.has_read) {
            Some(answer) => {
                let verdict = answer.exchange.review(&within_answer(rejection));
                verdict.under(ANSWER, |rest| json!({ ANSWER: rest }))
            }
            None => self.dialogue.review(rejection),
        }
    }

    fn follow_up(&mut self, rejection: &Rejection, _: bool) -> Question {
        match self.answer.as_mut().filter(|answer| answer.has_read) {
            Some(answer) => {
                let mut question = answer.exchange.follow_up(&within_answer(rejection), false);
                answer.asked = question.schema;
                answer.has_read = false;
                self.dialogue.answer_with(question.transcript.messages.pop());
            }
            None => self.dialogue.correct(rejection),
        }
        self.question()
    }

    fn read(&mut self, reply: &Reply, attempt: usize) -> Reading<Turn<A, T>> {
        let (calls, Settled { mut message, repairs, kept_repairs, remarks }) =
            match self.read_calls(reply, attempt) {
                Ok(settled) => settled,
                Err(rejection) => return Err(rejection).into(),
            };
        let mut reading = match &mut self.answer {
            Some(answer) if calls.is_empty() => {
                answer.has_read = true;
                let mut reading = under_answer(answer.exchange.read(reply, attempt));
                message.content = reading.answer.take().unwrap_or_default();
                reading.map(Some)
            }
            _ => {
                let mut reading = Reading::from(Ok(Parsed { value: None, repairs }));
                reading.findings.tree = self.is_graded.then(|| self.dialogue.calls_as_tree());
                reading
            }
        };
        reading.warnings.extend(remarks.warnings);
        reading.findings.doubts.extend(remarks.doubts);
        reading.findings.kept_repairs.extend(kept_repairs);
        reading.answer = stored(&message);
        reading.map(|answer| self.turn(calls, answer, message))
    }

    #[cfg(feature = "stream")]
    fn watch(&self) -> Watch<Turn<A, T>> {
        let answer = self.answer.as_ref().map(|answer| answer.options.clone());
        let is_in_parts = self
            .answer
            .as_ref()
            .is_some_and(|answer| matches!(answer.exchange.watch(), Watch::Part));
        Watch::Turn(Box::new(TurnFollower::new(self.dialogue.catalog.clone(), answer, is_in_parts)))
    }

    fn restore(&mut self, stored: &str) -> Option<Turn<A, T>> {
        let reply: Reply = serde_json::from_slice(stored.as_bytes()).ok()?;
        self.dialogue.open_for_log();
        let (calls, settled) = self.read_calls(&reply, 0).ok()?;
        let answer = match &mut self.answer {
            Some(answer) if calls.is_empty() => Some(answer.exchange.restore(&reply.text)?),
            _ => None,
        };
        Some(self.turn(calls, answer, settled.message))
    }
}

/// A turn as a log holds it: the reply that would have been right at once.
fn stored(said: &Message) -> Option<String> {
    let tool_calls = said.tool_calls.clone();
    let provider_state = said.provider_state.clone();
    serde_json::to_string(&Reply { tool_calls, provider_state, ..Reply::new(&said.content) }).ok()
}

/// The reading of an answer, with its paths in the turn.
fn under_answer<T>(mut reading: Reading<T>) -> Reading<T> {
    reading.result =
        reading.result.map_err(|rejection| rejection.map_issues(|issue| issue.under(ANSWER)));
    reading.warnings = reading.warnings.into_iter().map(|warning| warning.under(ANSWER)).collect();
    let under = |doubt: Doubt| {
        let path = path::joined(ANSWER, doubt.path());
        doubt.with_path(path)
    };
    reading.findings.doubts = reading.findings.doubts.into_iter().map(under).collect();
    reading
}

/// The other way round.
fn within_answer(rejection: &Rejection) -> Rejection {
    rejection.clone().map_issues(|issue: Issue| {
        let path = path::joined("", path::strip_key(issue.path(), ANSWER).unwrap_or(issue.path()));
        issue.with_path(path)
    })
}
