//! What to say to the model next, given what it has said.

use super::{Message, Role};
use crate::outcome::{Code, Rejection};
use crate::prompt::{self, BE_BRIEF, Example, RepairPrompt, Wording};
use crate::schema::Schema;
use std::sync::Arc;

pub(super) type CustomWording = Arc<dyn Fn(&RepairPrompt<'_>) -> String + Send + Sync>;

/// The caller's choices about prompts.
#[derive(Clone, Default)]
pub(super) struct Style {
    pub(super) wording: Wording,
    pub(super) examples: Vec<Example>,
    pub(super) include_task: Option<bool>,
    pub(super) replay: bool,
    pub(super) custom: Option<CustomWording>,
}

pub(super) struct Conversation<'a> {
    style: &'a Style,
    schema: &'a Schema,
    pub(super) task: String,
    /// What the next call sends.
    pub(super) messages: Vec<Message>,
}

impl<'a> Conversation<'a> {
    pub(super) fn new(style: &'a Style, schema: &'a Schema, task: String) -> Self {
        let mut conversation = Self { style, schema, task, messages: Vec::new() };
        conversation.start_over(None);
        conversation
    }

    /// Asks as at first. Another model is better off without its predecessor's mistakes.
    pub(super) fn start_over(&mut self, last: Option<&Rejection>) {
        let Style { wording, examples, .. } = self.style;
        self.messages.clear();
        self.say(prompt::first_prompt(&self.task, self.schema, *wording, examples), last);
    }

    pub(super) fn ask_for_repair(&mut self, rejection: &Rejection, aborted: bool) {
        let style = self.style;
        let mut repair =
            self.schema.repair_prompt(rejection).task(self.task.as_str()).wording(style.wording);
        if let Some(include) = style.include_task.or(aborted.then_some(true)) {
            repair = repair.include_task(include);
        }
        let custom = style.custom.as_ref().map(|wording| wording(&repair));
        if style.replay {
            // Providers refuse an empty turn.
            let reply = Some(repair.reply()).filter(|reply| !reply.is_empty());
            let content = reply.unwrap_or_else(|| "(no reply)".to_owned());
            self.messages.push(Message { role: Role::Assistant, content });
            self.say(custom.unwrap_or_else(|| repair.follow_up()), Some(rejection));
        } else {
            self.messages.clear();
            self.say(custom.unwrap_or_else(|| repair.to_string()), Some(rejection));
        }
    }

    /// After a cut-off reply, the same request would be cut off again.
    fn say(&mut self, mut content: String, last: Option<&Rejection>) {
        let was_cut_off =
            last.is_some_and(|last| last.issues().iter().any(|issue| issue.code() == Code::CutOff));
        if was_cut_off && !content.contains(BE_BRIEF) {
            content = format!("{content} {BE_BRIEF}");
        }
        self.messages.push(Message { role: Role::User, content });
    }
}

pub(super) fn flattened(messages: &[Message]) -> String {
    let turn = |message: &Message| match message.role {
        Role::User => message.content.clone(),
        Role::Assistant => prompt::block("Your reply:", &message.content),
    };
    messages.iter().map(turn).collect::<Vec<_>>().join("\n\n")
}
