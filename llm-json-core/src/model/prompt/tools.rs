//! Tools in words, for a model that is given one text and no definitions.

use super::terms::flowed;
use super::wording::Wording;
use crate::schema::Schema;
use crate::schema::dialect::ToolSet;

/// Each tool is its name, its description and the schema of its arguments. `answer` says how to
/// reply with no call, as in "in words".
pub(crate) fn tool_guide(tools: &ToolSet, wording: Wording, answer: &str) -> String {
    if !tools.may_call() {
        return format!("Call no tool now. Answer {answer}.");
    }
    let mut described = String::new();
    for (name, description, arguments) in tools.described() {
        described += &format!("Tool {name}: {}\n", flowed(description));
        described += &format!("Arguments: {}\n\n", arguments.text(wording));
    }
    let how = if tools.is_one_at_a_time() {
        "To call a tool, write one call and no more"
    } else {
        "To call tools, write each call on a line of its own"
    };
    let form = r#"<tool_call>{"name": <tool>, "arguments": <arguments>}</tool_call>"#;
    let otherwise = if tools.must_call() {
        "You must call a tool now.".to_owned()
    } else {
        format!("Otherwise, answer {answer}.")
    };
    format!("{described}{how}:\n{form}\n{otherwise}")
}

/// What joins the system prompt of a turn that may end in a typed answer.
pub(crate) fn answer_guide(schema: &Schema, wording: Wording) -> String {
    let section = schema.section(wording);
    format!(
        "When you have no tool left to call, give your final answer.\n{section}\nWrite that answer as compact JSON only."
    )
}
