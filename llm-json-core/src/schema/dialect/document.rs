//! A schema as a JSON Schema document.

use super::json::Json;
use super::limits;
use super::target::Target;
use super::writer::Writer;
use crate::base::reply::Dialect;
use crate::schema::facts::{Encoding, Optionals};
use crate::schema::{Schema, SchemaError};
use serde::{Serialize, Serializer};
use std::fmt;

/// A JSON Schema whose properties are in declared order.
///
/// It serializes and prints in that order: `{}` is minified and `{:#}` indented.
///
/// ```
/// use llm_json_core::prompts::Dialect;
/// use llm_json_core::LlmOutput;
///
/// let document = Vec::<bool>::schema().lower(Dialect::Gemini)?;
/// assert_eq!(document.to_string(), r#"{"type":"array","items":{"type":"boolean"}}"#);
/// # Ok::<(), llm_json_core::prompts::SchemaError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaDocument(pub(super) Json);

impl SchemaDocument {
    /// The schema as a `Value`, which sorts its keys unless `serde_json/preserve_order` is on.
    /// Models write fields in the schema's order, so serialize the document itself where you can.
    pub fn to_value(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

impl Serialize for SchemaDocument {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl fmt::Display for SchemaDocument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = if f.alternate() {
            serde_json::to_string_pretty(self)
        } else {
            serde_json::to_string(self)
        };
        f.write_str(&text.map_err(|_| fmt::Error)?)
    }
}

impl Schema {
    /// This schema as standard JSON Schema (draft 2020-12), which cannot show custom checks.
    ///
    /// ```
    /// use llm_json_core::LlmOutput;
    ///
    /// assert_eq!(u8::schema().to_json_schema().to_value()["maximum"], 255);
    /// ```
    pub fn to_json_schema(&self) -> SchemaDocument {
        SchemaDocument(match &self.0.oracle {
            Some(oracle) => Json::parsed_in_order(oracle.source()),
            None => Writer::new(&self.0, Target::Standard).document(),
        })
    }

    /// The same as text, which is written only once.
    pub(crate) fn json_text(&self) -> &str {
        self.0.memo.json.get_or_init(|| self.to_json_schema().to_string())
    }

    /// This schema in the subset that a provider's structured output takes.
    ///
    /// Bounds, lengths, patterns and formats move into descriptions and are enforced on reading, since
    /// a provider that enforced `max = 100` would turn a true 250 into 25.
    /// Shapes that it cannot express are re-encoded: mark the reply with
    /// [`Constraint::Schema`](crate::model::Constraint::Schema) and it is converted back.
    ///
    /// # Errors
    ///
    /// If the provider cannot take the schema at all: it is recursive, it is past a size limit, or the
    /// provider requires every key and a field that is left out does not mean the same as null.
    ///
    /// ```
    /// use llm_json_core::model::Constraint;
    /// use llm_json_core::prompts::Dialect;
    /// use llm_json_core::{LlmOutput, Reply};
    ///
    /// // OpenAI wants an object at the root.
    /// let lowered = Vec::<u8>::schema().lower(Dialect::OpenAi)?.to_value();
    /// assert_eq!(lowered["properties"]["value"]["type"], "array");
    ///
    /// let reply = Reply::new(r#"{"value": [1, 2]}"#).with_constraint(Constraint::Schema(Dialect::OpenAi));
    /// let parsed = Vec::<u8>::from_reply(reply)?;
    /// assert_eq!((parsed.value, parsed.repairs), (vec![1, 2], vec![]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn lower(&self, dialect: Dialect) -> Result<SchemaDocument, SchemaError> {
        self.lower_with(dialect, dialect.facts().encoding)
    }

    pub(crate) fn lower_with(
        &self,
        dialect: Dialect,
        encoding: Encoding,
    ) -> Result<SchemaDocument, SchemaError> {
        let graph = &*self.0;
        limits::check_recursion(graph, dialect, encoding)?;
        let within_limits = |writer: Writer<'_>| -> Result<_, SchemaError> {
            let document = writer.checked_document()?;
            limits::check_size(&document, dialect)?;
            Ok(SchemaDocument(document))
        };
        let writer = || Writer::new(graph, Target::Provider(dialect)).with_encoding(encoding);
        let mut lowered = within_limits(writer());
        if lowered.is_err()
            && let Optionals::Rationed(most) = dialect.facts().optionals
        {
            lowered = within_limits(writer().with_optional_limit(most));
        }
        // Fields that were only made nullable may be what exceeds the limits, so try without that.
        if lowered.is_err()
            && let Some(plain) = self.without_offers_of_null()
        {
            return plain.lower_with(dialect, encoding);
        }
        lowered
    }

    #[cfg(feature = "mask")]
    pub(crate) fn lower_for_mask(&self) -> Result<SchemaDocument, SchemaError> {
        Writer::new(&self.0, Target::Mask).checked_document().map(SchemaDocument)
    }
}
