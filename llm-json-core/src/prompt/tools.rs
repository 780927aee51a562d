//! Tools in words, for a model that is given one text and no definitions.

use super::terms::flowed;
use super::wording::Wording;
use crate::schema::Schema;

/// Each tool is its name, its description and the schema of its arguments.
pub(crate) fn tool_guide<'a>(
    tools: impl Iterator<Item = (&'a str, &'a str, &'a Schema)>,
) -> String {
    let tool = |(name, description, arguments): (&str, &str, &Schema)| {
        format!(
            "Tool {name}: {}\nArguments: {}\n",
            flowed(description),
            arguments.text(Wording::Compact)
        )
    };
    let tools: Vec<String> = tools.map(tool).collect();
    let form = r#"<tool_call>{"name": <tool>, "arguments": <arguments>}</tool_call>"#;
    format!(
        "{}\nTo call tools, write each call on a line of its own:\n{form}\nOtherwise, answer in words.",
        tools.join("\n")
    )
}
