//! The first prompt: the schema and any examples, which all tasks share, then the task and the instruction.

use super::fence::block;
use super::minify::minified;
use super::sources::source_block;
use super::wording::Wording;
use crate::model::conversation::Task;
use crate::schema::{ROOT, Schema};
use crate::source::Source;
use std::fmt;

pub(crate) const ONE_OBJECT: &str = "Reply with one compact JSON object.";

/// The last words of a request. A small model that is not told of one object may write a list of them.
pub(super) fn instruction_for(schema: &Schema) -> &'static str {
    if schema.0[ROOT].object().is_some() { ONE_OBJECT } else { "Reply with compact JSON only." }
}

/// A few-shot example.
#[derive(Clone, Debug)]
pub(crate) struct Example {
    pub(crate) task: Task,
    /// As JSON text.
    pub(crate) answer: String,
}

impl Example {
    /// Its sources and its task as one text, with no words of ours.
    pub(crate) fn input(&self) -> String {
        let sources = self.task.sources.iter().map(Source::text);
        sources.chain([self.task.text()]).collect::<Vec<_>>().join("\n\n")
    }
}

/// What the requests of all of an extractor's runs have in common.
#[derive(Clone, Debug, Default)]
pub(crate) struct Briefing {
    schema_text: String,
    /// The input and the answer of each.
    examples: Vec<(String, String)>,
    /// The schema and the examples under their headings, with a line break after them.
    pub(crate) text: String,
    /// How many bytes at the start of that say no more than the schema itself does.
    pub(crate) format_bytes: usize,
    pub(crate) instruction: &'static str,
}

impl Briefing {
    pub(crate) fn new(schema: &Schema, wording: Wording, examples: &[Example]) -> Self {
        let schema_text = schema.text(wording);
        let mut text = format!("{}\n{schema_text}\n", wording.heading());
        // A caller who has chosen a wording wants it sent.
        let format_bytes = if wording == Wording::default() { text.len() } else { 0 };
        let mut shown = Vec::new();
        for example in examples {
            let answer = minified(&example.answer);
            for source in &example.task.sources {
                text += &source_block("Example source", source, source.text());
            }
            let task = block("Example task:", example.task.text());
            text += &format!("{task}\nExample answer:\n{answer}\n");
            shown.push((example.input(), answer));
        }
        let instruction = instruction_for(schema);
        Self { schema_text, examples: shown, text, format_bytes, instruction }
    }

    /// The schema and the examples with no words of ours, for a caller who words the prompts.
    pub(crate) fn bare(&self) -> String {
        let mut text = self.schema_text.clone();
        for (input, answer) in &self.examples {
            text += &format!("\n{}\n{answer}", block("", input));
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

    /// Each example's task, after any sources that it has, and its answer as JSON.
    pub fn examples(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.briefing.examples.iter().map(|(input, answer)| (input.as_str(), answer.as_str()))
    }
}

impl fmt::Display for FirstPrompt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_under_system {
            return f.write_str(self.task);
        }
        f.write_str(&self.briefing.text)?;
        if !self.task.is_empty() {
            writeln!(f, "{}", block("Task:", self.task))?;
        }
        f.write_str(self.briefing.instruction)
    }
}
