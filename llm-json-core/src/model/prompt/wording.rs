//! The ways to put a schema to a model.

use super::{compact, typescript};
use crate::schema::Schema;

/// How a schema is put to a model.
///
/// ```
/// use llm_json_core::prompts::Wording;
/// use llm_json_core::LlmOutput;
///
/// #[derive(serde::Deserialize, LlmOutput)]
/// struct Person {
///     #[llm(max = 150)]
///     age: u8,
/// }
///
/// assert_eq!(Person::schema_text(), r#"{"age":<integer 0 to 150>}"#);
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
            Wording::JsonSchema => self.json_text().to_owned(),
        }
    }

    /// The schema's text under a line that says what it is.
    pub(crate) fn section(&self, wording: Wording) -> String {
        format!("{}\n{}", wording.heading(), self.text(wording))
    }
}

impl Wording {
    pub(super) fn heading(self) -> &'static str {
        match self {
            Self::Compact => "Answer format:",
            Self::TypeScript => "Answer with JSON of this type:",
            Self::JsonSchema => "Answer with JSON that is valid under this JSON Schema:",
        }
    }
}
