//! The first prompt: the task, the schema, any examples, and last the instruction.

use super::fence::block;
use super::wording::Wording;
use crate::schema::Schema;
use std::fmt;

/// A few-shot example.
#[derive(Clone, Debug)]
pub(crate) struct Example {
    pub(crate) input: String,
    /// As JSON text.
    pub(crate) answer: String,
}

/// What the first prompts of all of an extractor's runs have in common.
#[derive(Clone, Debug, Default)]
pub(crate) struct Briefing {
    schema_text: String,
    heading: &'static str,
    examples: Vec<Example>,
}

impl Briefing {
    pub(crate) fn new(schema: &Schema, wording: Wording, examples: Vec<Example>) -> Self {
        Self { schema_text: schema.text(wording), heading: wording.heading(), examples }
    }

    /// The caller's system prompt with the briefing after it. A caller who words the prompts gets
    /// no `framing` words of ours.
    pub(crate) fn after_system(&self, system: &str, framing: bool) -> String {
        if framing {
            return format!("{system}\n\n{}\nReply with JSON only.", self.framed());
        }
        let mut text = format!("{system}\n\n{}", self.schema_text);
        for Example { input, answer } in &self.examples {
            text += &format!("\n{}\n{answer}", block("", input));
        }
        text
    }

    fn framed(&self) -> String {
        let mut text = format!("{}\n{}", self.heading, self.schema_text);
        for Example { input, answer } in &self.examples {
            text += &format!("\n{}\nExample answer:\n{answer}", block("Example task:", input));
        }
        text
    }
}

/// The prompt that opens a run, for [`Extractor::first_wording`](crate::Extractor::first_wording).
/// It prints as it would be sent: under a system prompt, that is the task alone.
#[derive(Clone, Copy, Debug)]
pub struct FirstPrompt<'a> {
    pub(crate) task: &'a str,
    pub(crate) briefing: &'a Briefing,
    pub(crate) is_under_system: bool,
}

impl<'a> FirstPrompt<'a> {
    /// The task's text.
    pub fn task(&self) -> &'a str {
        self.task
    }

    /// The task's text in a fence that it cannot close.
    pub fn fenced_task(&self) -> String {
        block("", self.task).trim_start().to_owned()
    }

    /// The schema, in the extractor's [`Wording`] and with no heading.
    pub fn schema_text(&self) -> &'a str {
        &self.briefing.schema_text
    }

    /// Each example's task, and its answer as JSON.
    pub fn examples(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.briefing.examples.iter().map(|one| (one.input.as_str(), one.answer.as_str()))
    }
}

impl fmt::Display for FirstPrompt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_under_system {
            return f.write_str(self.task);
        }
        if !self.task.is_empty() {
            writeln!(f, "{}", block("Task:", self.task))?;
        }
        let subject =
            if self.briefing.examples.is_empty() { "" } else { " to the task at the top" };
        write!(f, "{}\nReply{subject} with JSON only.", self.briefing.framed())
    }
}
