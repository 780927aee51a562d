//! The columns that a schema gives.

use anyhow::{Result, ensure};
use llm_json_core::Schema;
use serde_json::Value;
use std::collections::HashSet;

/// As many as a spreadsheet has, less those for the id, the doubts and the error.
const MAX_COLUMNS: usize = 16_384 - 3;

/// Where the parts of a value go. Each number is a column's.
pub enum Shape {
    /// A scalar. A map, a tuple, a recursive part or one that may have several forms is JSON in its cell.
    Cell(usize),
    /// `rest` is for the keys that the schema allows and does not name.
    Object {
        fields: Vec<(String, Shape)>,
        rest: Option<usize>,
    },
    List(Box<Shape>),
}

/// The shape of the schema's values, and the name of each column. No name is in `taken`.
pub fn of(schema: &Schema, taken: &[&str]) -> Result<(Shape, Vec<String>)> {
    let root = schema.to_json_schema().to_value();
    let taken = taken.iter().map(|&name| name.to_owned()).collect();
    let mut builder = Builder { root: &root, names: Vec::new(), taken };
    let shape = builder.shape(vec![&root], "", &[])?;
    Ok((shape, builder.names))
}

struct Builder<'a> {
    root: &'a Value,
    names: Vec<String>,
    taken: HashSet<String>,
}

impl<'a> Builder<'a> {
    /// The shape of a value that fits any of `schemas`, and lies within those of `outer`.
    fn shape(&mut self, schemas: Vec<&'a Value>, name: &str, outer: &[&'a Value]) -> Result<Shape> {
        let forms = self.forms(schemas);
        let is_outer = |form: &&Value| outer.iter().any(|&outer| std::ptr::eq(outer, *form));
        if forms.is_empty() || forms.iter().any(is_outer) {
            return self.column(name).map(Shape::Cell);
        }
        let outer = [outer, &forms].concat();
        if forms.iter().all(|form| is_only(form, "object") && form["properties"].is_object()) {
            return self.object(&forms, name, &outer);
        }
        if forms.iter().all(|form| is_only(form, "array") && form["prefixItems"].is_null()) {
            let items = forms.iter().map(|form| &form["items"]).collect();
            return Ok(Shape::List(Box::new(self.shape(items, name, &outer)?)));
        }
        self.column(name).map(Shape::Cell)
    }

    /// The variants of a union share the columns of the fields that they share.
    fn object(&mut self, forms: &[&'a Value], name: &str, outer: &[&'a Value]) -> Result<Shape> {
        let within =
            |key: &str| if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
        let mut seen = HashSet::new();
        let mut fields = Vec::new();
        for (key, _) in forms.iter().filter_map(|form| form["properties"].as_object()).flatten() {
            if seen.insert(key) {
                let schemas = forms.iter().filter_map(|form| form["properties"].get(key)).collect();
                fields.push((key.clone(), self.shape(schemas, &within(key), outer)?));
            }
        }
        let has_rest = forms.iter().any(|form| {
            let allows_more = form.get("additionalProperties").is_some_and(|more| more != false);
            allows_more || form["patternProperties"].is_object()
        });
        let rest = has_rest.then(|| self.column(&within("*"))).transpose()?;
        Ok(Shape::Object { fields, rest })
    }

    /// `schemas`, with references followed, unions taken apart and null left out.
    fn forms(&self, mut schemas: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut seen = HashSet::new();
        let mut forms = Vec::new();
        schemas.reverse();
        while let Some(schema) = schemas.pop() {
            if !seen.insert(std::ptr::from_ref(schema)) {
                continue;
            }
            let pointer = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
            if let Some(target) = pointer.and_then(|pointer| self.root.pointer(pointer)) {
                schemas.push(target);
            } else if let Some(variants) = schema["anyOf"].as_array().or(schema["oneOf"].as_array())
            {
                schemas.extend(variants.iter().rev());
            } else if schema["type"] != "null" {
                forms.push(schema);
            }
        }
        forms
    }

    fn column(&mut self, name: &str) -> Result<usize> {
        ensure!(
            self.names.len() < MAX_COLUMNS,
            "the schema has more fields than a spreadsheet has columns"
        );
        let mut name = if name.is_empty() { "value" } else { name }.to_owned();
        while !self.taken.insert(name.clone()) {
            name.insert_str(0, "value.");
        }
        self.names.push(name);
        Ok(self.names.len() - 1)
    }
}

/// Whether a value that is not null has this type.
fn is_only(schema: &Value, wanted: &str) -> bool {
    match &schema["type"] {
        Value::Array(types) => types.iter().all(|name| name == wanted || name == "null"),
        name => name == wanted,
    }
}
