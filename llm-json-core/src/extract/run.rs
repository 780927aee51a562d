//! One run of an extractor: the state machine, joined to the types and the clock.

use super::error::Failure;
use super::machine::{Machine, Step, Verdict};
use super::trace::Trace;
use super::{ErrorKind, ExtractError, Extraction, Extractor, ModelError, Outcome, Record, Task};
use crate::outcome::{Issue, Parsed, Rejection, Status};
use crate::reply::{Reply, Viewable};
use crate::tree::Cursor;
use serde::de::DeserializeOwned;
use std::fmt::Debug;

pub(super) struct Run<'a, T, E> {
    pub(super) extractor: &'a Extractor<T>,
    pub(super) machine: Machine<'a>,
    pub(super) trace: Trace,
    value: Option<(T, Status)>,
    answer: Option<String>,
    model_error: Option<E>,
}

impl<'a, T: DeserializeOwned, E: Debug + 'static> Run<'a, T, E> {
    pub(super) fn start(extractor: &'a Extractor<T>, task: Task) -> Self {
        let Extractor { plan, decoder, clock, .. } = extractor;
        let mut run = Self {
            extractor,
            machine: Machine::new(plan, decoder.schema(), task.text, clock.now(), clock.rng()),
            trace: Trace::start(&extractor.label, extractor.trace_text),
            value: None,
            answer: None,
            model_error: None,
        };
        if extractor.setup_fault.is_some() {
            run.machine.stop(ErrorKind::Setup);
        } else if let Some(reply) = task.reply {
            run.trace.begin_attempt(1, None);
            run.take(Ok(reply));
        }
        run
    }

    pub(super) fn step(&mut self) -> Step {
        let step = self.machine.step(self.extractor.clock.now());
        if let Step::Call(request) = &step {
            self.trace.begin_attempt(request.attempt(), request.model());
        }
        step
    }

    /// Takes the result of a whole call.
    pub(super) fn take(&mut self, result: Result<Reply, E>) {
        match result {
            Ok(reply) => {
                let decoder = &self.extractor.decoder;
                let read = decoder.decode_with(reply.view(), None, self.keep_answer());
                self.take_reading(reply, read, false);
            }
            Err(error) => self.take_error(Reply::default(), error),
        }
    }

    /// Writes the fitted answer down, if anyone will see it.
    pub(super) fn keep_answer(&mut self) -> impl FnOnce(Cursor<'_>) {
        let wanted = !self.extractor.observers.is_empty();
        move |answer: Cursor<'_>| self.answer = wanted.then(|| answer.to_json())
    }

    pub(super) fn take_reading(
        &mut self,
        reply: Reply,
        read: Result<Parsed<T>, Rejection>,
        aborted: bool,
    ) {
        let verdict = match read {
            Ok(parsed) => self.check(parsed, &reply.text),
            Err(rejection) => Verdict::Rejected { rejection, repairs: Vec::new(), aborted },
        };
        self.record(reply, verdict);
    }

    fn check(&mut self, parsed: Parsed<T>, text: &str) -> Verdict {
        let checks = self.extractor.checks.iter();
        let issues: Vec<Issue> = checks.flat_map(|check| check(&parsed.value)).collect();
        let (status, Parsed { value, repairs }) = (parsed.status(), parsed);
        if !issues.is_empty() {
            let rejection = Rejection::new(issues, 0, text);
            return Verdict::Rejected { rejection, repairs, aborted: false };
        }
        let retried =
            self.machine.attempts.iter().any(|earlier| earlier.outcome != Outcome::Failed);
        let status = if retried && status != Status::Salvaged { Status::Retried } else { status };
        self.value = Some((value, status));
        Verdict::Accepted(repairs)
    }

    pub(super) fn take_error(&mut self, so_far: Reply, error: E) {
        self.record(so_far, Verdict::Failed(ModelError::of(&error)));
        self.model_error = Some(error);
    }

    pub(super) fn record(&mut self, reply: Reply, verdict: Verdict) {
        self.model_error = None;
        self.machine.record(reply, verdict, self.extractor.clock.now());
        self.machine.attempts.last().into_iter().for_each(|last| self.trace.end_attempt(last));
    }

    pub(super) fn finish(mut self) -> Result<Extraction<T>, ExtractError<E>> {
        let extractor = self.extractor;
        self.machine.settle_breaker(false, extractor.clock.now());
        let Machine { conversation, attempts, rejection, cause, .. } = self.machine;
        let failure = self.value.is_none().then_some(cause);
        let value = self.value.or_else(|| {
            let mut fallbacks = extractor.fallbacks.iter().filter(|_| cause.allows_fallback());
            let value = fallbacks.find_map(|fallback| fallback(&conversation.task, &attempts))?;
            Some((value, Status::Fallback))
        });
        let record = Record {
            label: extractor.label.clone(),
            task: conversation.task,
            status: value.as_ref().map(|(_, status)| *status),
            failure,
            answer: self.answer.filter(|_| failure.is_none()),
            attempts,
        };
        self.trace.end(&record);
        extractor.observers.iter().for_each(|observer| observer(&record));

        let attempts = record.attempts;
        match value {
            Some((value, status)) => {
                Ok(Extraction { value, status, attempts, fallback_cause: failure })
            }
            None => Err(ExtractError(Box::new(Failure {
                kind: cause,
                attempts,
                rejection,
                model_error: self.model_error,
                setup_fault: extractor.setup_fault.clone(),
            }))),
        }
    }
}
