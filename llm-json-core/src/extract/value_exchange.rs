//! Asking for one value, and for what was wrong with it.

use super::exchange::{Exchange, Reading, Watch};
use super::plan::Style;
use crate::conversation::{Message, Question, Task, Transcript};
use crate::decode::Decoder;
use crate::options::Mode;
use crate::outcome::{Code, Rejection, RepairKind};
use crate::prompt::{BE_BRIEF, FirstPrompt, RepairPrompt};
use crate::reply::{Reply, Viewable};
use crate::retry::{ItemCounts, Targets};
use crate::stream::StreamReader;
use crate::tree::Cursor;
use serde::de::DeserializeOwned;
use std::sync::Arc;

pub(super) struct ValueExchange<T> {
    decoder: Decoder<T>,
    style: Arc<Style>,
    task: Arc<Task>,
    keeps_answer: bool,
    /// All that was said, if retries replay it.
    replayed: Transcript,
    /// The latest reply as the model wrote it, if that was only parts.
    parts_reply: Option<String>,
    /// Each whole answer so far, as written or merged, by its place among the replies.
    answers: Vec<(usize, Reply)>,
    replies: usize,
    /// Why the latest whole answer was rejected, while parts of it are asked for.
    targeted: Option<(Targets, Rejection)>,
    /// The same, once the answer to that could not be merged.
    unmended: Option<Rejection>,
    good_items: ItemCounts,
}

impl<T: DeserializeOwned> ValueExchange<T> {
    pub(super) fn new(
        decoder: Decoder<T>,
        style: Arc<Style>,
        task: Arc<Task>,
        keeps_answer: bool,
    ) -> Self {
        Self {
            decoder,
            style,
            task,
            keeps_answer,
            replayed: Transcript::default(),
            parts_reply: None,
            answers: Vec::new(),
            replies: 0,
            targeted: None,
            unmended: None,
            good_items: ItemCounts::default(),
        }
    }

    /// The system prompt, and the history if the task goes too.
    fn prefix(&self, with_task: bool) -> Transcript {
        let briefing = self.style.briefing(self.decoder.schema());
        let framing = self.style.first_wording.is_none();
        let system =
            self.style.system.as_ref().map(|system| briefing.after_system(system, framing));
        Transcript::after(system.as_deref(), if with_task { &self.task.history } else { &[] })
    }

    fn with_attachments(&self, content: String) -> Message {
        Message { attachments: self.task.attachments.clone(), ..Message::user(content) }
    }

    fn question(&mut self, transcript: Transcript) -> Question {
        if self.style.replay {
            self.replayed = transcript.clone();
        }
        let schema =
            self.targeted.as_ref().map_or(self.decoder.schema(), |(parts, _)| parts.schema());
        Question { transcript, schema: schema.clone(), tools: None }
    }

    /// Notes the good items of the latest answer, and picks its faulty parts if those are to be
    /// asked for alone.
    fn take_stock(&mut self, rejection: &Rejection, may_target: bool) -> Option<Targets> {
        let (_, answer) = self.answers.last()?;
        let draft = self.decoder.options.draft(answer.view())?;
        self.good_items.note(&draft, rejection.issues());
        // A wording of the caller's own may well ask for the whole.
        let unforced = self.style.repair_wording.is_some().then_some(false);
        let choice = self.style.targeted.or(unforced);
        let may_target =
            may_target && self.decoder.options.mode != Mode::Salvage && choice != Some(false);
        let targets =
            may_target.then(|| Targets::find(&self.decoder.options, draft, rejection))??;
        (choice == Some(true) || targets.pay()).then_some(targets)
    }

    fn repair_prompt<'a>(&'a self, rejection: &'a Rejection, aborted: bool) -> RepairPrompt<'a> {
        let mut prompt = self.decoder.schema().repair_prompt(rejection).wording(self.style.wording);
        prompt.schema_is_given = self.style.system.is_some();
        prompt.parts =
            self.targeted.as_ref().map(|(targets, _)| (targets.asked(), targets.schema()));
        if self.task.has_content() {
            prompt = prompt.task(self.task.text.as_str());
        }
        match self.style.include_task.or(aborted.then_some(true)) {
            Some(include) => prompt.include_task(include),
            None => prompt,
        }
    }

    /// Reads a whole answer, and holds it to the items that earlier ones had.
    fn read_whole(
        &self,
        decoder: &Decoder<T>,
        reply: &Reply,
        streamed: Option<StreamReader<T>>,
    ) -> Reading<T> {
        let (mut answer, mut lost) = (None, Vec::new());
        let inspect = |value: Cursor<'_>| {
            answer = self.keeps_answer.then(|| value.to_json());
            lost = self.good_items.lost_from(value);
        };
        let was_streamed = streamed.is_some();
        let result = match streamed {
            Some(reader) => reader.finish_with(reply.finish, inspect),
            None => decoder.decode_with(reply.view(), None, inspect),
        };
        let repairs = result.as_ref().map_or(&[][..], |parsed| &parsed.repairs);
        // A stream that just stops has lost its end in transit, which salvage must not paper over.
        if was_streamed
            && reply.finish.is_none()
            && repairs.iter().any(|repair| repair.kind() == RepairKind::ClosedCutOff)
        {
            return self.read_whole(&decoder.clone().mode(Mode::Safe), reply, None);
        }
        // A salvaged value says by its status that it may be incomplete.
        if !lost.is_empty() && !repairs.iter().any(|repair| repair.is_lossy()) {
            return Err(Rejection::new(lost, 0, &reply.text)).into();
        }
        Reading { answer, ..result.into() }
    }

    /// Reads the reply to a request for parts, which may be the whole value all the same.
    fn read_parts(&mut self, reply: &Reply, targets: Targets, earlier: Rejection) -> Reading<T> {
        let parts = targets.read(reply.view()).or_else(|rejection| {
            let whole = self.read_whole(&self.decoder, reply, None);
            let fallback = || targets.read_only_part(reply.view());
            whole
                .result
                .is_err()
                .then(fallback)
                .flatten()
                .ok_or_else(|| Box::new((rejection, whole)))
        });
        let (merged, repairs) = match parts.map_err(|both| *both) {
            Ok(parts) => targets.merge(reply.view(), parts),
            Err((_, whole)) if whole.result.is_ok() || targets.is_whole_again(reply.view()) => {
                self.answers.push((self.replies, reply.clone()));
                return whole;
            }
            Err((rejection, _)) => {
                (self.unmended, self.parts_reply) = (Some(earlier), Some(reply.text.clone()));
                return Err(rejection).into();
            }
        };
        let merged = Reply::new(merged);
        let mut reading = self.read_whole(
            &Decoder::with_options(self.decoder.options.rereading()),
            &merged,
            None,
        );
        if let Ok(parsed) = &mut reading.result {
            parsed.repairs = repairs;
        }
        (reading.merged, self.parts_reply) = (Some(merged.text.clone()), Some(reply.text.clone()));
        self.answers.push((self.replies, merged));
        reading
    }
}

impl<T: DeserializeOwned> Exchange<T> for ValueExchange<T> {
    fn open(&mut self, last: Option<&Rejection>) -> Question {
        if let (Some(last), None, None) = (last, self.unmended.take(), self.targeted.take()) {
            self.take_stock(last, false);
        }
        let (style, is_under_system) = (&self.style, self.style.system.is_some());
        let briefing = style.briefing(self.decoder.schema());
        let usual = FirstPrompt { task: &self.task.text, briefing, is_under_system };
        let words = match &style.first_wording {
            Some(wording) => wording(&usual),
            None => briefly(usual.to_string(), last),
        };
        let (mut transcript, message) = (self.prefix(true), self.with_attachments(words));
        let goes_on_from_history = message.content.is_empty()
            && message.attachments.is_empty()
            && !self.task.history.is_empty();
        match is_under_system && style.first_wording.is_none() {
            _ if goes_on_from_history => {}
            true => transcript.push(message),
            false => transcript.push_worded(message),
        }
        self.question(transcript)
    }

    fn follow_up(&mut self, rejection: &Rejection, aborted: bool) -> Question {
        let (unmended, parts_reply) = (self.unmended.take(), self.parts_reply.take());
        if unmended.is_none() {
            let targets = self.take_stock(rejection, parts_reply.is_none());
            self.targeted = targets.map(|targets| (targets, rejection.clone()));
        }
        let rejection = unmended.as_ref().unwrap_or(rejection);
        let prompt = self.repair_prompt(rejection, aborted);
        let custom = self
            .style
            .repair_wording
            .as_ref()
            .map(|wording| briefly(wording(&prompt), Some(rejection)));
        let mut transcript;
        if self.style.replay {
            // Providers refuse an empty turn.
            let said =
                Some(parts_reply.unwrap_or_else(|| prompt.reply())).filter(|said| !said.is_empty());
            transcript = self.replayed.clone();
            transcript.push(Message::assistant(said.unwrap_or_else(|| "(no reply)".to_owned())));
            transcript.push_worded(Message::user(custom.unwrap_or_else(|| prompt.follow_up())));
        } else {
            let (words, with_task) =
                (custom.unwrap_or_else(|| prompt.to_string()), prompt.included_task().is_some());
            transcript = self.prefix(with_task);
            transcript.push_worded(if with_task {
                self.with_attachments(words)
            } else {
                Message::user(words)
            });
        }
        self.question(transcript)
    }

    fn read(&mut self, reply: &Reply, streamed: Option<StreamReader<T>>) -> Reading<T> {
        self.parts_reply = None;
        let reading = match self.targeted.take() {
            Some((targets, earlier)) => self.read_parts(reply, targets, earlier),
            None => {
                self.answers.push((self.replies, reply.clone()));
                self.read_whole(&self.decoder, reply, streamed)
            }
        };
        self.replies += 1;
        reading
    }

    fn watch(&self) -> Watch<T> {
        if self.targeted.is_some() {
            return Watch::Part;
        }
        // Parts can be kept only from a reply that was read to its end.
        let style = &self.style;
        let keeps_parts = style.salvages_last || style.targeted == Some(true);
        let reader = self.decoder.stream().early_abort(!style.reads_streams_out && !keeps_parts);
        Watch::Value(Box::new(reader.with_events()))
    }

    fn restore(&mut self, answer: &str) -> Option<T> {
        Some(Decoder::with_options(self.decoder.options.rereading()).decode(answer).ok()?.value)
    }

    fn salvage(&mut self) -> Option<(usize, Reading<T>)> {
        if !self.style.salvages_last {
            return None;
        }
        let decoder = self.decoder.clone().mode(Mode::Salvage);
        let salvaged = |(index, (_, reply)): (usize, &(usize, Reply))| {
            let (mut answer, mut size) = (None, 0);
            let inspect =
                |value: Cursor<'_>| (answer, size) = (Some(value.to_json()), value.size());
            let parsed = decoder.decode_with(reply.view(), None, inspect).ok()?;
            Some((size, index, Reading { answer, ..Ok(parsed).into() }))
        };
        let candidates = self.answers.iter().enumerate().filter_map(salvaged);
        let (_, index, reading) = candidates.max_by_key(|&(size, ..)| size)?;
        Some((self.answers.remove(index).0, reading))
    }
}

/// After a cut-off reply, the same request would be cut off again.
fn briefly(words: String, last: Option<&Rejection>) -> String {
    let mut issues = last.iter().flat_map(|last| last.issues());
    match issues.any(|issue| issue.code() == Code::CutOff) && !words.contains(BE_BRIEF) {
        true => format!("{words}\n{BE_BRIEF}"),
        false => words,
    }
}
