//! The first prompt: the task, the schema, any examples, and last the instruction.

use super::Wording;
use super::fence::block;
use crate::schema::Schema;

/// A few-shot example.
#[derive(Clone, Debug)]
pub(crate) struct Example {
    pub(crate) input: String,
    /// As JSON text.
    pub(crate) answer: String,
}

pub(crate) fn first_prompt(
    task: &str,
    schema: &Schema,
    wording: Wording,
    examples: &[Example],
) -> String {
    let mut sections = vec![block("Task:", task), schema.section(wording)];
    for Example { input, answer } in examples {
        sections.push(format!("{}\nExample answer:\n{answer}", block("Example task:", input)));
    }
    let subject = if examples.is_empty() { "" } else { " to the task at the top" };
    sections.push(format!("Reply{subject} with JSON only."));
    sections.join("\n")
}
