//! A request's tools, for a server that takes less than its API promises.

use super::ask::{Ask, Choice};
use super::json::{Members, picked, text};
use crate::schema::dialect::ToolFormat;
use serde_json::{Value, json};

/// Writing each reference out in full can double a schema at each level.
const MAX_INLINED: usize = 500;

/// The request's tools, or null.
pub(super) fn tools(ask: &Ask<'_>, format: ToolFormat) -> Value {
    let Some(tools) = ask.listed_tools() else { return Value::Null };
    let is_ollama = ask.provider.is_ollama;
    // Ollama can be kept from calling a tool only by not being told of it.
    if is_ollama && ask.choice() == Choice::None {
        return Value::Null;
    }
    let mut all = tools.definitions(format).to_value();
    if ask.plan.strict_tools && !is_ollama {
        return all;
    }
    for (index, declared) in tools.tools.iter().enumerate() {
        let (place, key) = match format {
            ToolFormat::OpenAiChat => (format!("/{index}/function"), "parameters"),
            ToolFormat::OpenAiResponses => (format!("/{index}"), "parameters"),
            ToolFormat::Anthropic => (format!("/{index}"), "input_schema"),
            ToolFormat::Gemini => {
                (format!("/0/functionDeclarations/{index}"), "parametersJsonSchema")
            }
            ToolFormat::Mcp => (format!("/{index}"), "inputSchema"),
        };
        let Some(Value::Object(tool)) = all.pointer_mut(&place) else { continue };
        let root = declared.plain().to_value();
        let plain = if is_ollama {
            Flattener { root: &root, open: Vec::new(), inlined: 0 }.flat(&root)
        } else {
            root.as_object().cloned().unwrap_or_default()
        };
        tool.insert(key.to_owned(), plain.into());
        match format {
            // There a tool is strict unless it says otherwise.
            ToolFormat::OpenAiResponses => tool.insert("strict".to_owned(), false.into()),
            _ => tool.shift_remove("strict"),
        };
    }
    all
}

/// Rewrites a schema in the keywords that Ollama passes on. References are written out, and any
/// other rule goes into the description.
struct Flattener<'a> {
    root: &'a Value,
    /// The references that are being written out.
    open: Vec<&'a str>,
    inlined: usize,
}

impl<'a> Flattener<'a> {
    fn flat(&mut self, schema: &'a Value) -> Members {
        let mut flat = self.referred(text(&schema["$ref"]));
        let mut rules = Vec::new();
        let inherited = flat.shift_remove("description").unwrap_or_default();
        for (key, value) in schema.as_object().into_iter().flatten() {
            let (key, value) = match (key.as_str(), value) {
                ("type" | "enum" | "required", _) => (key.as_str(), value.clone()),
                ("const", _) => ("enum", json!([value])),
                ("items", Value::Object(_)) => ("items", self.flat(value).into()),
                ("anyOf" | "oneOf", Value::Array(branches)) => {
                    ("anyOf", branches.iter().map(|branch| self.flat(branch)).collect())
                }
                ("properties", Value::Object(fields)) => (
                    "properties",
                    fields.iter().map(|(name, field)| (name, self.flat(field))).collect(),
                ),
                ("description" | "title" | "definitions", _)
                | ("additionalProperties", Value::Bool(_)) => continue,
                _ if key.starts_with('$') => continue,
                _ => {
                    rules.push(format!("{key}: {}", self.rule(key, value)));
                    continue;
                }
            };
            flat.insert(key.to_owned(), value);
        }
        let rules =
            if rules.is_empty() { String::new() } else { format!("({})", rules.join("; ")) };
        let mut words = vec![text(&schema["description"]), text(&inherited), &rules];
        words.retain(|words| !words.is_empty());
        if !words.is_empty() {
            flat.insert("description".to_owned(), words.join(" ").into());
        }
        flat
    }

    /// The value of a keyword, with no reference left in it.
    fn rule(&mut self, key: &str, value: &'a Value) -> Value {
        match (key, value) {
            ("additionalProperties" | "propertyNames" | "contains" | "not", _) => {
                self.flat(value).into()
            }
            ("prefixItems" | "allOf", Value::Array(all)) => {
                all.iter().map(|one| self.flat(one)).collect()
            }
            _ => value.clone(),
        }
    }

    fn referred(&mut self, reference: &'a str) -> Members {
        let Some(target) = reference.strip_prefix('#').and_then(|path| self.root.pointer(path))
        else {
            return Members::new();
        };
        if self.open.contains(&reference) || self.inlined >= MAX_INLINED {
            let name =
                reference.rsplit('/').next().filter(|name| *name != "#").unwrap_or("the arguments");
            let mut outline = picked(target, &["type"]);
            outline.insert("description".to_owned(), format!("(shaped like {name}, above)").into());
            return outline;
        }
        self.inlined += 1;
        self.open.push(reference);
        let flat = self.flat(target);
        self.open.pop();
        flat
    }
}
