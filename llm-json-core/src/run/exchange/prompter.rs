//! The messages that ask for one value, and for what was wrong with it.
//!
//! Every request has one order, so that a provider's cache can serve its start: the system prompt, the
//! schema and examples, the history, the sources, the task, and last what is asked now.

use super::config::PromptConfig;
use crate::base::outcome::{Code, Rejection};
use crate::model::conversation::{Message, Task, Transcript};
use crate::model::prompt::{BE_BRIEF, FirstPrompt, RepairPrompt, block};
use crate::read::answer::hash;
use crate::schema::Schema;
use crate::source::Source;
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

    /// Whether the caller's wording takes the place of ours in a retry.
    pub(super) fn has_own_words(&self) -> bool {
        self.prompts.first_wording.is_some() || self.prompts.repair_wording.is_some()
    }

    /// The system message and `history`. With no system prompt, the briefing has that message only if it
    /// `is_ours` to place, and would otherwise come after the history or the task's files.
    fn start(&self, schema: &Schema, history: &[Message], is_ours: bool) -> Transcript {
        let briefing = self.prompts.briefing(schema);
        let has_lead = !self.task.history.is_empty() || !self.task.attachments.is_empty();
        let (before, after) = match &self.prompts.system {
            Some(system) if self.prompts.first_wording.is_some() => {
                return Transcript::after(
                    Some(&format!("{system}\n\n{}", briefing.bare())),
                    history,
                );
            }
            Some(system) => (format!("{system}\n\n"), briefing.instruction),
            None if is_ours && has_lead => (String::new(), ""),
            None => return Transcript::after(None, history),
        };
        let system = format!("{before}{}{after}", briefing.text);
        let mut transcript = Transcript::after(Some(&system), history);
        transcript.layout.format = before.len()..before.len() + briefing.format_bytes;
        transcript
    }

    /// The request that puts `question` about the task, with these `sources`. With none, it has no task.
    pub(super) fn request(
        &self,
        schema: &Schema,
        sources: Option<&str>,
        question: &str,
    ) -> Transcript {
        let history = if sources.is_some() { &self.task.history[..] } else { &[] };
        let mut transcript = self.start(schema, history, true);
        let mut words = String::new();
        if transcript.shared == 0 {
            let briefing = self.prompts.briefing(schema);
            words += &briefing.text;
            transcript.layout.format = 0..briefing.format_bytes;
            transcript.layout.briefing_bytes = words.len();
        }
        let Some(sources) = sources else {
            transcript.push_worded(Message::user(words + question));
            return transcript;
        };
        if self.is_task_bare() {
            self.push_bare_task(&mut transcript, question);
            return transcript;
        }
        words += sources;
        if !self.task.text.is_empty() {
            words += &block("Task:", &self.task.text);
            words.push('\n');
        }
        transcript.layout.task_bytes = words.len();
        transcript.push_worded(self.with_attachments(words + question));
        transcript
    }

    /// Under a system prompt, a task with no source to show is the user's turn as it stands.
    fn is_task_bare(&self) -> bool {
        self.prompts.system.is_some() && !self.task.sources.iter().any(Source::is_in_prompt)
    }

    fn push_bare_task(&self, transcript: &mut Transcript, question: &str) {
        let mut message = self.with_attachments(self.task.text.clone());
        transcript.layout.task_bytes = message.content.len();
        if !message.content.is_empty() {
            transcript.write(&block("User:", &message.content));
        }
        if !question.is_empty() {
            transcript.write(question);
            message.content += if message.content.is_empty() { "" } else { "\n\n" };
            message.content += question;
        }
        if !self.goes_on_from_history(&message.content) {
            transcript.messages.push(message);
        }
    }

    /// The request of a caller who words the prompts. Its `words` hold the task, if it has `sources`.
    fn request_in(&self, schema: &Schema, sources: Option<&str>, words: String) -> Transcript {
        let Some(sources) = sources else {
            let mut transcript = self.start(schema, &[], false);
            transcript.push_worded(Message::user(words));
            return transcript;
        };
        let mut transcript = self.start(schema, &self.task.history, false);
        transcript.layout.task_bytes = sources.len();
        if !self.goes_on_from_history(&words) {
            transcript.push_worded(self.with_attachments(format!("{sources}{words}")));
        }
        transcript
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
        let Self { prompts, task, sources, .. } = &*self;
        let is_under_system = prompts.system.is_some();
        let briefing = prompts.briefing(schema);
        let transcript = match &prompts.first_wording {
            Some(wording) => {
                let words = wording(&FirstPrompt { task: &task.text, briefing, is_under_system });
                self.request_in(schema, Some(sources), words)
            }
            None => {
                let instruction = if is_under_system { "" } else { briefing.instruction };
                let question = briefly(instruction.to_owned(), last);
                self.request(schema, Some(sources), question.trim_start())
            }
        };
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
        prompt.schema_is_given = self.prompts.system.is_some() || !self.has_own_words();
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
    /// A `passage` stands for the sources.
    pub(super) fn follow_up(
        &mut self,
        schema: &Schema,
        mut prompt: RepairPrompt<'_>,
        said: Option<String>,
        passage: Option<&str>,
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
            // The question about rows holds those rows.
            let sources = if prompt.rows.is_some() { "" } else { passage.unwrap_or(&self.sources) };
            let sources = prompt.included_task().map(|_| sources);
            transcript = if self.has_own_words() {
                self.request_in(schema, sources, custom.unwrap_or_else(|| prompt.to_string()))
            } else {
                self.request(schema, sources, &prompt.question())
            };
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
