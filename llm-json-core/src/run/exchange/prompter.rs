//! The messages that ask for one value, and for what was wrong with it.

use super::config::PromptConfig;
use crate::base::outcome::{Code, Rejection};
use crate::model::conversation::{Message, Task, Transcript};
use crate::model::prompt::{BE_BRIEF, FirstPrompt, RepairPrompt, block};
use crate::read::answer::hash;
use crate::schema::Schema;
use std::collections::HashMap;
use std::sync::Arc;

pub(super) struct Prompter {
    pub(super) prompts: Arc<PromptConfig>,
    pub(super) task: Arc<Task>,
    /// The sources as they are shown, ahead of the task and wherever that goes.
    pub(super) sources: String,
    /// All that was said, if retries replay it.
    replayed: Transcript,
    /// How often the present model has had each repair prompt, by its hash.
    times_sent: HashMap<u64, usize>,
}

impl Prompter {
    pub(super) fn new(prompts: Arc<PromptConfig>, task: Arc<Task>, sources: String) -> Self {
        Self { prompts, task, sources, replayed: Transcript::default(), times_sent: HashMap::new() }
    }

    /// The system prompt, and the history if the task goes too.
    fn prefix(&self, schema: &Schema, with_task: bool) -> Transcript {
        let briefing = self.prompts.briefing(schema);
        let framing = self.prompts.first_wording.is_none();
        let system =
            self.prompts.system.as_ref().map(|system| briefing.after_system(system, framing));
        Transcript::after(system.as_deref(), if with_task { &self.task.history } else { &[] })
    }

    fn fenced_task(&self) -> String {
        if self.task.text.is_empty() { String::new() } else { block("Task:", &self.task.text) }
    }

    /// Adds `words`, which hold the task, with the task's sources and attachments.
    fn push_task(&self, transcript: &mut Transcript, words: String) {
        let is_usual =
            self.prompts.first_wording.is_none() && self.prompts.repair_wording.is_none();
        let task = Some(self.fenced_task()).filter(|task| is_usual && words.starts_with(task));
        transcript.task_bytes = self.sources.len() + task.map_or(0, |task| task.len());
        let words =
            if self.sources.is_empty() { words } else { format!("{}{words}", self.sources) };
        transcript.push_worded(self.with_attachments(words));
    }

    fn with_attachments(&self, content: String) -> Message {
        Message { attachments: self.task.attachments.clone(), ..Message::user(content) }
    }

    fn said(&mut self, transcript: Transcript) -> Transcript {
        if self.prompts.replay {
            self.replayed = transcript.clone();
        }
        transcript
    }

    /// The first prompt. `last` is what another model got wrong.
    pub(super) fn open(&mut self, schema: &Schema, last: Option<&Rejection>) -> Transcript {
        self.times_sent.clear();
        let Self { prompts, task, .. } = &*self;
        let is_under_system = prompts.system.is_some();
        let usual =
            FirstPrompt { task: &task.text, briefing: prompts.briefing(schema), is_under_system };
        let mut transcript = self.prefix(schema, true);
        match &prompts.first_wording {
            Some(wording) => {
                let words = wording(&usual);
                if !self.goes_on_from_history(&words) {
                    self.push_task(&mut transcript, words);
                }
            }
            None if !is_under_system => {
                self.push_task(&mut transcript, briefly(usual.to_string(), last))
            }
            None if !self.sources.is_empty() => {
                self.push_task(&mut transcript, briefly(self.fenced_task(), last))
            }
            None => {
                let words = briefly(usual.to_string(), last);
                if !self.goes_on_from_history(&words) {
                    transcript.push(self.with_attachments(words));
                }
            }
        }
        self.said(transcript)
    }

    fn goes_on_from_history(&self, words: &str) -> bool {
        let Task { attachments, history, .. } = &*self.task;
        words.is_empty() && self.sources.is_empty() && attachments.is_empty() && !history.is_empty()
    }

    /// Whether a retry can have the task read again, with the old reply out of sight.
    pub(super) fn can_ask_afresh(&self) -> bool {
        self.task.has_content() && !self.prompts.replay && self.prompts.include_task != Some(false)
    }

    /// The usual repair prompt, with the caller's settings.
    pub(super) fn repair_prompt<'a>(
        &self,
        schema: &'a Schema,
        rejection: &'a Rejection,
        aborted: bool,
    ) -> RepairPrompt<'a> {
        let mut prompt = schema.repair_prompt(rejection).wording(self.prompts.wording);
        prompt.schema_is_given = self.prompts.system.is_some();
        if self.task.has_content() {
            prompt = prompt.task(self.task.text.as_str());
        }
        // A reply that is put right without its source may be put right by leaving things out.
        let needs_task = aborted || !self.sources.is_empty();
        match self.prompts.include_task.or(needs_task.then_some(true)) {
            Some(include) => prompt.include_task(include),
            None => prompt,
        }
    }

    /// The conversation that puts `prompt`. `said` is the latest reply, if the prompt shows another.
    pub(super) fn follow_up(
        &mut self,
        schema: &Schema,
        mut prompt: RepairPrompt<'_>,
        said: Option<String>,
    ) -> Transcript {
        // At a low temperature, the same request would only get the same reply.
        if !self.prompts.replay {
            let times_sent = self.times_sent.entry(hash(prompt.to_string())).or_default();
            prompt.times_sent = *times_sent;
            *times_sent += 1;
        }
        let custom = self.prompts.repair_wording.as_ref();
        let custom = custom.map(|wording| briefly(wording(&prompt), Some(prompt.rejection())));
        let mut transcript;
        if self.prompts.replay {
            // Providers refuse an empty turn.
            let said = Some(said.unwrap_or_else(|| prompt.reply())).filter(|said| !said.is_empty());
            transcript = self.replayed.clone();
            transcript.push(Message::assistant(said.unwrap_or_else(|| "(no reply)".to_owned())));
            transcript.push_worded(Message::user(custom.unwrap_or_else(|| prompt.follow_up())));
        } else {
            let words = custom.unwrap_or_else(|| prompt.to_string());
            let with_task = prompt.included_task().is_some();
            transcript = self.prefix(schema, with_task);
            if with_task && prompt.rows.is_some() {
                // The rows stand for the sources.
                transcript.push_worded(self.with_attachments(words));
            } else if with_task {
                self.push_task(&mut transcript, words);
            } else {
                transcript.push_worded(Message::user(words));
            }
        }
        self.said(transcript)
    }
}

/// After a cut-off reply, the same request would be cut off again.
fn briefly(words: String, last: Option<&Rejection>) -> String {
    let mut issues = last.iter().flat_map(|last| last.issues());
    let was_cut_off = issues.any(|issue| issue.code() == Code::CutOff);
    // A caller's wording may quote the usual prompt, which has the sentence already.
    if was_cut_off && !words.contains(BE_BRIEF) { format!("{words}\n{BE_BRIEF}") } else { words }
}
