//! The compiled description of a type. Prompt text, provider schemas and checks all come from it,
//! so they cannot drift apart.

mod audit;
mod choice;
mod compile;
mod conjunction;
mod constraints;
pub(crate) mod dialect;
mod document;
mod edit;
mod encoding;
mod error;
pub(crate) mod facts;
mod formats;
mod graph;
pub(crate) mod hooks;
mod keys;
#[cfg(feature = "lenient")]
mod lenient;
mod object;
mod phrase;
mod sent;
mod simplify;
mod table;
mod typed;
mod walk;

pub(crate) use crate::schema::facts::Encoding;
pub(crate) use audit::is_keyword;
pub use choice::Choice;
pub(crate) use compile::with_parsed;
pub use error::SchemaError;
pub(crate) use formats::OwnFormat;
pub(crate) use graph::*;
pub(crate) use phrase::alternatives;
pub(crate) use table::TABLE_IN_WORDS;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// What a reply must be: its shape, its rules and its descriptions. Cheap to clone.
///
/// A type's schema is [`LlmOutput::schema`](crate::LlmOutput::schema). One can also be built at
/// run time from a JSON Schema, and then reads replies as [`serde_json::Value`]:
///
/// ```
/// use llm_json_core::read::Decoder;
/// use llm_json_core::Schema;
///
/// let schema: Schema = r#"{"type": "array", "items": {"type": "integer"}}"#.parse()?;
/// let parsed = Decoder::from_schema(schema).decode("Sure: [1, 2,]")?;
/// assert_eq!(parsed.value, serde_json::json!([1, 2]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Schema(pub(crate) Arc<TypeGraph>);

impl Schema {
    /// Compiles a JSON Schema (draft 2020-12, or draft 7).
    ///
    /// A `Value` sorts its keys unless `serde_json/preserve_order` is on. To keep properties in
    /// their written order either way, [`parse`](str::parse) the schema's text.
    ///
    /// | for | keywords |
    /// | --- | --- |
    /// | any value | `type`, `enum`, `const`, `anyOf`, `oneOf`, `allOf`, a local `$ref` |
    /// | numbers | `minimum`, `maximum`, their exclusive forms, `multipleOf`, formats such as `int32` and `double` |
    /// | strings | `minLength`, `maxLength`, `pattern` as in ECMA-262, the [derive's](macro@crate::LlmOutput) formats |
    /// | lists | `items`, `prefixItems`, `additionalItems`, `minItems`, `maxItems`, `uniqueItems` |
    /// | objects | `properties`, `required`, `additionalProperties`, `patternProperties`, `propertyNames`, `minProperties`, `maxProperties` |
    ///
    /// `x-llm-sourced`, `x-llm-key` and `x-llm-complete` are `true` or `false`, and mean what the
    /// derive's attributes do. The first holds for a value and all within it. Annotations and other
    /// `x-` keys are allowed. A schema with `properties` or `items` and no `type` is taken to want an
    /// object or a list. If an optional property may be null and has a `default` that is not null,
    /// a model is never forced to write it.
    ///
    /// # Errors
    ///
    /// If the schema is malformed, or has a keyword or format that cannot be enforced. With the
    /// feature `lenient`, `Schema::lenient` takes those. `pattern` and `patternProperties` need the
    /// feature `pattern`, and `x-llm-sourced`, `x-llm-key` and `x-llm-complete` need `sources`.
    ///
    /// ```
    /// let schema = serde_json::json!({"type": "string", "not": {"const": ""}});
    /// let error = llm_json_core::Schema::from_json_schema(&schema).unwrap_err();
    /// assert_eq!(error.to_string(), "the keyword \"not\" cannot be enforced (at not)");
    /// ```
    pub fn from_json_schema(schema: &serde_json::Value) -> Result<Self, SchemaError> {
        schema.to_string().parse()
    }

    /// The keywords and formats of a lenient schema that assert nothing, each with its place, such
    /// as `properties.id.nullable`. Any other schema has none.
    pub fn annotations(&self) -> &[String] {
        self.0.oracle.as_ref().map_or(&[], |oracle| oracle.annotations())
    }

    pub(crate) fn is_lenient(&self) -> bool {
        self.0.oracle.is_some()
    }

    /// The type's name or the schema's title, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.0[ROOT].name.as_deref()
    }
}

impl FromStr for Schema {
    type Err = SchemaError;

    fn from_str(json_schema: &str) -> Result<Self, SchemaError> {
        compile::compile(json_schema, None).map(|graph| Self(Arc::new(graph)))
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Schema").field("name", &self.name()).finish_non_exhaustive()
    }
}

impl From<TypeGraph> for Schema {
    fn from(graph: TypeGraph) -> Self {
        Self(Arc::new(graph))
    }
}
