//! The schema, from a file, inline JSON or a list of fields.

use crate::input::text;
use anyhow::{Context, Result, bail, ensure};
use llm_json_core::Schema;
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[group(id = "a schema", required = true, multiple = false)]
pub struct Options {
    /// What each document should give: a JSON Schema, a list of fields, or a file with either
    ///
    /// A list of fields is like 'seller, total float, due?: the date to pay by'. Each has a name,
    /// then perhaps a type (str, int, float or bool), then perhaps a colon and a description. A `?`
    /// after the name or the type lets the value be missing. Put the fields on lines of their own if
    /// a description has a comma.
    #[arg(long)]
    schema: Option<String>,
    /// The same for each item of a list, where a document gives any number of them
    #[arg(long, value_name = "SCHEMA")]
    schema_multi: Option<String>,
}

impl Options {
    fn argument(&self) -> &str {
        self.schema.as_deref().or(self.schema_multi.as_deref()).unwrap_or_default()
    }

    /// The file that it is in, if it is in one.
    pub fn file(&self) -> Option<PathBuf> {
        let path = Path::new(self.argument());
        let is_json_file = path.extension().is_some_and(|extension| extension == "json");
        (is_json_file || path.exists() && !path.is_dir()).then(|| path.to_owned())
    }

    pub fn load(&self) -> Result<Loaded> {
        let (written, name) = match self.file() {
            Some(path) => (text::read_file(&path)?, format!("the schema {}", path.display())),
            None => (self.argument().to_owned(), "the schema".to_owned()),
        };
        let compile = || {
            let one = Loaded::from_json(&as_json(&written)?)?;
            if self.schema_multi.is_some() { one.list() } else { Ok(one) }
        };
        compile().context(name)
    }
}

/// A compiled schema, and its text.
pub struct Loaded {
    pub schema: Schema,
    /// Compact, so that the layout of its file makes no difference.
    pub json: String,
}

impl Loaded {
    pub fn from_json(json: &str) -> Result<Self> {
        let value: Value = json.parse().context("it is not valid JSON")?;
        Ok(Self { schema: json.parse()?, json: value.to_string() })
    }

    fn list(&self) -> Result<Self> {
        // A quote within a string is escaped, so this finds only references.
        let item = self.json.replace(r##""$ref":"#"##, r##""$ref":"#/items"##);
        Self::from_json(&format!(r#"{{"type":"array","items":{item}}}"#))
    }
}

fn as_json(written: &str) -> Result<String> {
    if written.trim_start().starts_with(['{', '[']) {
        return Ok(written.to_owned());
    }
    let written = written.trim();
    let separator = if written.contains('\n') { '\n' } else { ',' };
    let mut properties = Map::new();
    for field in written.split(separator).map(str::trim).filter(|field| !field.is_empty()) {
        let (name, property) = parse_field(field)?;
        let earlier = properties.insert(name.to_owned(), property);
        ensure!(earlier.is_none(), "it has the field {name:?} twice");
    }
    ensure!(!properties.is_empty(), "it is empty");
    let required: Vec<&String> = properties.keys().collect();
    Ok(json!({"type": "object", "properties": properties, "required": required}).to_string())
}

/// Reads `total float: with tax`, as Simon Willison's `llm` does.
fn parse_field(field: &str) -> Result<(&str, Value)> {
    let (head, description) = field.split_once(':').unwrap_or((field, ""));
    let is_optional = head.contains('?');
    let words: Vec<&str> = head.split_whitespace().map(|word| word.trim_end_matches('?')).collect();
    let (name, kind) = match words[..] {
        [name] | [name, "str" | "string"] => (name, "string"),
        [name, "int" | "integer"] => (name, "integer"),
        [name, "float" | "number"] => (name, "number"),
        [name, "bool" | "boolean"] => (name, "boolean"),
        _ => bail!("{head:?} is not a one-word name and a type (str, int, float or bool)"),
    };
    let description = description.trim();
    let is_type = ["str", "int", "float", "bool"].contains(&description.trim_end_matches('?'));
    ensure!(!is_type, "a type has no colon before it; write \"{name} {description}\"");
    let is_name = !name.is_empty() && !name.contains(['/', '\\', '.', ',', ';', '?', '"', '\'']);
    ensure!(is_name, "{name:?} is not a file, JSON or the name of a field");

    let mut property =
        json!({"type": if is_optional { json!([kind, "null"]) } else { json!(kind) }});
    if !description.is_empty() {
        property["description"] = description.into();
    }
    Ok((name, property))
}
