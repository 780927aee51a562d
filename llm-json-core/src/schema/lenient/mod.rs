//! Schemas that others wrote. The `jsonschema` crate enforces all of one, and our own compiler
//! gets as much of it as it understands, to guide repairs and prompts.

mod annotations;
mod outline;
mod respell;

use super::error::SchemaError;
use super::graph::{Oracle, TypeGraph};
use super::{Schema, compile, hooks};
use crate::base::path::pointer_steps;
use crate::base::text::{clip, one_line};
use crate::base::tree::{Cursor, Kind, NodeId};
use jsonschema::{Draft, Validator};
use outline::Detail;
use serde::Deserialize;
use serde_json::Value;
use std::sync::Arc;

/// Each fault costs a walk to its place.
const MAX_FAULTS: usize = 100;

impl Schema {
    /// Compiles a JSON Schema of any draft from 4 to 2020-12, as its specification reads it.
    ///
    /// Every assertion is enforced, known formats included. Unknown keywords and formats are
    /// [annotations](Self::annotations), and unknown keys in a reply are kept where the schema
    /// allows them. With no `$schema`, the latest draft that the schema is valid in applies.
    /// `x-llm-sourced` counts only under the keywords that [`Self::from_json_schema`] takes.
    ///
    /// # Errors
    ///
    /// If the schema is not valid in its draft, or refers to another document. None is ever fetched.
    ///
    /// ```
    /// use llm_json_core::read::Decoder;
    /// use llm_json_core::Schema;
    ///
    /// let schema = Schema::lenient(r#"{"type": "integer", "not": {"const": 13}, "unit": "floor"}"#)?;
    /// assert_eq!(schema.annotations(), ["unit"]);
    /// let decoder = Decoder::from_schema(schema);
    /// assert!(decoder.decode(r#""12""#).is_ok() && decoder.decode("13").is_err());
    /// # Ok::<(), llm_json_core::prompts::SchemaError>(())
    /// ```
    pub fn lenient(json_schema: &str) -> Result<Self, SchemaError> {
        compile::with_parsed(json_schema, |root| {
            let (validator, draft) = validator(root)?;
            // An outline that is too intricate to compile gives way to a plainer one.
            let compiled =
                |detail: Detail| compile::compile(&outline::of(root, draft, detail), None);
            let source = root.to_json();
            // The validator knows nothing of sources, so only the outline can enforce their marks, or
            // refuse them for want of the feature.
            let needs_full_outline = source.contains(hooks::SOURCED)
                || source.contains(hooks::COMPLETE)
                || !cfg!(feature = "sources") && source.contains(hooks::KEY);
            let graph = match compiled(Detail::Full) {
                full if needs_full_outline => full?,
                full => full
                    .or_else(|_| compiled(Detail::NoCombinations))
                    .or_else(|_| compile::compile("{}", None))?,
            };
            let annotations = annotations::within(root, draft);
            let oracle = Specification { validator, source, annotations };
            Ok(TypeGraph { oracle: Some(Arc::new(oracle)), ..graph }.into())
        })?
    }
}

fn validator(root: Cursor<'_>) -> Result<(Validator, Draft), SchemaError> {
    let mut schema =
        Value::deserialize(root).map_err(|error| SchemaError::new(error.to_string()))?;
    let declared = schema.as_object_mut().and_then(|keywords| keywords.remove("$schema"));
    let drafts = [
        ("2020-12", Draft::Draft202012),
        ("2019-09", Draft::Draft201909),
        ("draft-07", Draft::Draft7),
        ("draft-06", Draft::Draft6),
        ("draft-04", Draft::Draft4),
    ];
    let named = drafts.iter().find(|(name, _)| {
        declared.as_ref().and_then(Value::as_str).is_some_and(|uri| uri.contains(name))
    });
    // Real schemas write some patterns and references more loosely than the validator allows.
    let mut respelt = schema.clone();
    respell::respell(&mut respelt);
    let build = |draft: Draft| {
        let options =
            jsonschema::options().with_draft(draft).offline().should_validate_formats(true);
        let built = options.build(&schema).or_else(|error| options.build(&respelt).or(Err(error)));
        built.map(|validator| (validator, draft)).map_err(|error| {
            let cause = one_line(&clip(&error.to_string(), 300));
            let place = error.instance_path();
            SchemaError::new(if place.is_empty() { cause } else { format!("{cause} (at {place})") })
        })
    };
    match named {
        Some(&(_, draft)) => build(draft),
        None => build(Draft::Draft202012)
            .or_else(|error| build(Draft::Draft7).or_else(|_| build(Draft::Draft4)).or(Err(error))),
    }
}

/// The `jsonschema` validator, which has the last word on a value, and the schema's text.
#[derive(Debug)]
struct Specification {
    validator: Validator,
    source: String,
    annotations: Vec<String>,
}

impl Oracle for Specification {
    fn faults(&self, value: Cursor<'_>) -> Vec<(NodeId, String)> {
        let instance = match Value::deserialize(value) {
            Ok(instance) if self.validator.is_valid(&instance) => return Vec::new(),
            Ok(instance) => instance,
            Err(error) => return vec![(value.id, error.to_string())],
        };
        let errors = self.validator.iter_errors(&instance).take(MAX_FAULTS);
        let mut faults: Vec<_> = errors
            .map(|error| {
                (
                    follow(value, error.instance_path().as_str()).unwrap_or(value).id,
                    error.masked().to_string(),
                )
            })
            .collect();
        if faults.is_empty() {
            faults.push((value.id, "value is not valid under the schema".to_owned()));
        }
        faults
    }

    fn source(&self) -> &str {
        &self.source
    }

    fn annotations(&self) -> &[String] {
        &self.annotations
    }
}

/// The values that a JSON pointer passes through, below `root`.
fn steps<'t>(root: Cursor<'t>, pointer: &str) -> Option<Vec<Cursor<'t>>> {
    let mut at = root;
    let mut passed = Vec::new();
    for step in pointer_steps(pointer) {
        at = match at.kind() {
            Kind::Array => at.children().nth(step.parse().ok()?)?,
            _ => at.get(&step)?,
        };
        passed.push(at);
    }
    Some(passed)
}

fn follow<'t>(root: Cursor<'t>, pointer: &str) -> Option<Cursor<'t>> {
    Some(steps(root, pointer)?.pop().unwrap_or(root))
}
