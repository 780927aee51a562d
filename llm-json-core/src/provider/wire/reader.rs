//! Reads one response, whole or streamed, from bytes that it is handed. A whole one is a stream of
//! one frame.

use super::answer::Answer;
use super::api::Api;
use super::ask::Plan;
use super::failure::{Complaint, Failure, Head};
use super::frames::Frames;
use super::json::{Members, raw, text};
use super::provider::Form;
use super::secrets::Secrets;
use super::{forms, truncation};
use crate::base::reply::{Constraint, Reply, Thinking, ToolCall, Usage};
use crate::model::ModelError;
use crate::model::conversation::{Message, Request};
use serde_json::Value;

pub(crate) struct Reader {
    api: Api,
    request: Request,
    plan: Plan,
    head: Head,
    secrets: Secrets,
    frames: Frames,
    answer: Answer,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Reading,
    /// The last frame is in, and the last chunk is due.
    Ending,
    Done,
}

pub(crate) enum Next {
    Chunk(Box<Reply>),
    WantsBytes,
    /// The server wants this turn back, to go on with it. To read on instead is an error.
    Paused(Message),
    Done,
}

impl Reader {
    pub(crate) fn new(
        api: Api,
        request: Request,
        plan: Plan,
        head: Head,
        secrets: Secrets,
    ) -> Self {
        let frames = Frames::new(head.is_success());
        let answer = Answer::new(plan.constraint);
        Self { api, request, plan, head, secrets, frames, answer, stage: Stage::Reading }
    }

    /// Takes the body's next bytes, or `None` at its end.
    pub(crate) fn push(&mut self, bytes: Option<&[u8]>) {
        match bytes {
            Some(bytes) => self.frames.push(bytes),
            None => self.frames.end(),
        }
    }

    /// Goes on with the response to a [paused](Next::Paused) turn.
    pub(crate) fn resume(&mut self, head: Head, secrets: Secrets) {
        self.answer.resume();
        self.frames = Frames::new(head.is_success());
        self.stage = Stage::Reading;
        self.head = head;
        self.secrets = secrets;
    }

    /// Ends the reply with `error`, and adds to that what the call has cost.
    pub(crate) fn fail(&mut self, error: ModelError) -> ModelError {
        self.stage = Stage::Done;
        match self.answer.billed(&self.request.question.transcript.text) {
            Some(usage) => error.with_usage(usage),
            None => error,
        }
    }

    pub(super) fn hide(&self, message: &str) -> String {
        self.secrets.hide(message)
    }

    pub(crate) fn next(&mut self) -> Result<Next, Failure> {
        self.advance().map_err(|failure| Failure { error: self.fail(failure.error), ..failure })
    }

    fn advance(&mut self) -> Result<Next, Failure> {
        while self.stage != Stage::Done {
            if let Some(chunk) = self.answer.chunk() {
                return Ok(self.marked(chunk));
            }
            if self.stage == Stage::Ending {
                self.stage = Stage::Done;
                if self.answer.is_paused() {
                    let maker = self.api.ask(&self.request, self.plan)?.maker;
                    return Ok(Next::Paused(self.answer.message(&maker)));
                }
                let last = self.conclude()?;
                return Ok(self.marked(last));
            }
            match self.frames.next()? {
                Some(frame) => self.stage = self.absorb(&frame)?,
                None => return Ok(Next::WantsBytes),
            }
        }
        Ok(Next::Done)
    }

    /// The error for a paused turn that is not taken up.
    pub(crate) fn give_up(&mut self) -> ModelError {
        self.fail(ModelError::permanent(
            "the server paused the turn (`pause_turn`) before it was finished",
        ))
    }

    fn marked(&self, chunk: Reply) -> Next {
        let native_tools = self.request.tools().is_some();
        let thinking = self.plan.thinks_for(&self.request).then_some(Thinking::Native);
        let chunk = chunk.with_constraint(self.plan.constraint);
        Next::Chunk(Box::new(Reply { native_tools, thinking, ..chunk }))
    }

    fn absorb(&mut self, source: &str) -> Result<Stage, Failure> {
        let frame: Value = source.parse().unwrap_or_default();
        // A gateway may answer in the chat form on either of OpenAI's paths.
        if self.plan.form == Form::Responses && frame["choices"].is_array() {
            self.plan.form = Form::Chat;
        }
        let answer = &mut self.answer;
        let is_stream = self.frames.is_stream();
        forms::of(self.plan.form).absorb(source, &frame, answer);
        if let Some(complaint) = Complaint::find(source, &frame, &self.head) {
            let failed = if answer.has_content() { None } else { complaint.failed_generation() };
            match failed {
                Some(written) if self.request.tools().is_none() => answer.write(written),
                Some(written) => match call_in(written) {
                    Some(call) => answer.open_call("", call, Members::new()),
                    None => {
                        answer.is_faulty = true;
                        answer.remark = Some(complaint.said());
                    }
                },
                None if complaint.is_content_filter() => answer.is_blocked = true,
                None => return Err(complaint.into_failure(&self.secrets)),
            }
            return Ok(Stage::Ending);
        }
        let fault = match source.trim() {
            // To skip a frame that cannot be read would drop part of the text.
            broken if is_stream && frame.is_null() && broken.starts_with('{') => {
                "the stream has a broken event"
            }
            other if is_stream && !matches!(other, "" | "[DONE]") => return Ok(Stage::Reading),
            _ if answer.has_ended() => return Ok(Stage::Ending),
            _ if !answer.has_content() => "the server's response has no reply",
            // Snowflake names no reason. A stream that breaks has no `[DONE]` either.
            last if !is_stream || last == "[DONE]" && answer.has_whole_calls() => {
                return Ok(Stage::Ending);
            }
            _ => "the stream ended with no finish reason",
        };
        let shown = if is_stream { fault.to_owned() } else { format!("{fault}: {source}") };
        Err(ModelError::transient(self.secrets.hide(&shown)).into())
    }

    fn conclude(&mut self) -> Result<Reply, ModelError> {
        let cuts_prompts = self.api.provider.is_ollama || self.answer.cuts_prompts;
        let suspect = |usage| truncation::suspect(&self.request, usage, cuts_prompts);
        if let Some(reason) = self.answer.counted().and_then(suspect) {
            return Err(ModelError::unsuitable(reason));
        }
        let mut reply = self.answer.conclude(|message| self.secrets.hide(message))?;
        let ask = self.api.ask(&self.request, self.plan)?;
        if let Some(mut state) = self.answer.state(&ask.maker) {
            state.bind(forms::of(self.plan.form).prefixes(&ask, &self.answer.message(&ask.maker)));
            reply.provider_state = state.to_values();
        }
        Ok(reply)
    }
}

/// What a whole response was billed for, with no request to read it by. An estimate has no input.
pub(crate) fn billed(form: Form, body: &str) -> Option<Usage> {
    let mut answer = Answer::new(Constraint::PromptOnly);
    forms::of(form).absorb(body, &body.parse().ok()?, &mut answer);
    answer.billed("")
}

/// The call that Groq found fault with, which our own check can mend or explain.
fn call_in(written: &str) -> Option<ToolCall> {
    let call: Value = written.parse().ok()?;
    let name = text(&call["name"]);
    let arguments = raw(written, "arguments")?;
    (!name.is_empty()).then(|| ToolCall::new("", name, arguments))
}
