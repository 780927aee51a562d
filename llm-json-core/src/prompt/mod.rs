//! The words that a model reads: the schema's text, the first prompt and the repair prompt.

mod compact;
mod fence;
mod first;
mod repair;
mod shorten;
mod terms;
mod typescript;

pub(crate) use fence::block;
pub(crate) use first::{Example, first_prompt};
pub(crate) use repair::BE_BRIEF;
pub use repair::RepairPrompt;

use crate::schema::Schema;

/// How a schema is put to a model.
///
/// ```
/// use llm_json_core::{LlmOutput, Wording};
///
/// #[derive(serde::Deserialize, LlmOutput)]
/// struct Person {
///     #[llm(max = 150)]
///     age: u8,
/// }
///
/// assert_eq!(Person::schema_text(), r#"{"age": <integer 0 to 150>}"#);
/// let typescript = Person::schema().text(Wording::TypeScript);
/// assert_eq!(typescript, "type Person = {\n  \"age\": number; // integer, 0 to 150\n};");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wording {
    /// A skeleton that looks like the wanted JSON. Models copy what they see, so it has quoted
    /// keys and no comments, trailing commas or ellipses.
    #[default]
    Compact,
    /// TypeScript type declarations, with rules in comments.
    TypeScript,
    /// Minified JSON Schema. Small models tend to echo it.
    JsonSchema,
}

impl Schema {
    /// The schema as text for a prompt, with its descriptions and rules. The exact words may
    /// change between releases.
    pub fn text(&self, wording: Wording) -> String {
        match wording {
            Wording::Compact => compact::text(&self.0),
            Wording::TypeScript => typescript::text(&self.0),
            Wording::JsonSchema => self.to_json_schema().to_string(),
        }
    }

    /// The schema's text under a line that says what it is.
    fn section(&self, wording: Wording) -> String {
        let heading = match wording {
            Wording::Compact => "Answer format:",
            Wording::TypeScript => "Answer with JSON of this type:",
            Wording::JsonSchema => "Answer with JSON that is valid under this JSON Schema:",
        };
        format!("{heading}\n{}", self.text(wording))
    }
}
