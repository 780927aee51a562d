//! Tools, and their definitions in each provider's form.

use super::document::SchemaDocument;
use super::json::Json;
use super::limits::{self, ToolLimitUsage};
use super::target::Target;
use super::writer::Writer;
use crate::base::reply::Dialect;
use crate::base::table::HashMap;
use crate::base::text::quoted;
use crate::base::tree::Kind;
use crate::schema::{Encoding, Form, ROOT, Schema, SchemaError};
use serde_json::Value;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// OpenAI's limit, which is the lowest.
const MAX_NAME_BYTES: usize = 64;

/// Whose form a tool's definition takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ToolFormat {
    /// OpenAI's chat API, and servers like it.
    OpenAiChat,
    /// OpenAI's Responses API.
    OpenAiResponses,
    /// Anthropic's Messages API.
    Anthropic,
    /// Gemini's `generateContent`.
    Gemini,
    /// The result of the Model Context Protocol's `tools/list`.
    Mcp,
}

/// A tool that is known only at run time. See [`Toolbox::from_tools`](crate::tools::Toolbox::from_tools).
#[derive(Clone, Debug)]
pub struct Tool {
    pub(crate) name: String,
    /// The name that every provider takes.
    pub(crate) wire_name: String,
    description: String,
    /// Always an object.
    pub(crate) arguments: Schema,
    /// Whether the tool's own input is not an object, and so stands under the key `value`.
    pub(crate) is_wrapped: bool,
}

impl Tool {
    /// A tool whose arguments are held to `schema`.
    pub fn new(name: impl Into<String>, description: impl Into<String>, schema: Schema) -> Self {
        let name = name.into();
        let is_wrapped = schema.0[ROOT].object().is_none() && !schema.is_lenient();
        let arguments = if is_wrapped {
            let mut graph = (*schema.0).clone();
            let record = graph.add_record(vec![(Encoding::VALUE.to_owned(), ROOT)]);
            graph.rooted_at(record).into()
        } else {
            schema
        };
        Self {
            wire_name: wire_name(&name),
            name,
            description: description.into(),
            arguments,
            is_wrapped,
        }
    }

    /// Its schema with no re-encoding, for a provider that does not promise to enforce it. Some servers
    /// do all the same.
    pub(crate) fn plain(&self) -> SchemaDocument {
        let schema = if self.arguments.is_lenient() {
            self.arguments.to_json_schema().0.with_rules_in_words()
        } else {
            self.arguments.for_sending(false).to_json_schema().0
        };
        SchemaDocument(as_arguments(schema))
    }

    /// Its schema for `dialect`, unless that would take an encoding that plain arguments could be
    /// mistaken for: a free-form value as text, or a map at the root under a key.
    fn lowered(&self, dialect: Dialect) -> Option<Json> {
        let graph = &*self.arguments.0;
        let is_closed = dialect.facts().encoding.closed_objects;
        let encoding = if is_closed { Encoding::SELF_EVIDENT } else { Encoding::PLAIN };
        let is_open = || {
            graph[ROOT].object().is_none_or(|root| root.is_map())
                || graph.has_type(|ty| matches!(ty.form, Form::Any))
        };
        if self.arguments.is_lenient() || is_closed && is_open() {
            return None;
        }
        // Someone else's tool may take a null as "clear this", so the model must not be forced to one.
        if !graph.typed && graph.forces_null(dialect, |field| graph[field.ty].takes(Kind::Null)) {
            return None;
        }
        limits::check_recursion(graph, dialect, encoding).ok()?;
        let document = Writer::new(graph, Target::Provider(dialect))
            .with_encoding(encoding)
            .checked_document()
            .ok()?;
        limits::check_size(&document, dialect).ok()?;
        Some(document)
    }

    fn definition(&self, format: ToolFormat, usage: &mut ToolLimitUsage) -> Json {
        let name = if format == ToolFormat::Mcp { &self.name } else { &self.wire_name };
        let mut head = Json::EMPTY.with("name", Json::leaf(name.as_str()));
        if !self.description.is_empty() {
            head.set("description", Json::leaf(self.description.as_str()));
        }
        let with_schema = |key: &str, strict: Option<Json>| {
            let is_strict = Json::leaf(strict.is_some());
            head.clone()
                .with(key, strict.unwrap_or_else(|| self.plain().0))
                .with("strict", is_strict)
        };
        match format {
            ToolFormat::OpenAiChat => Json::of_type("function")
                .with("function", with_schema("parameters", self.lowered(Dialect::OpenAi))),
            ToolFormat::OpenAiResponses => with_schema("parameters", self.lowered(Dialect::OpenAi))
                .with("type", Json::leaf("function")),
            ToolFormat::Anthropic => {
                if let Some(strict) = self.lowered(Dialect::Anthropic) {
                    let has_room = usage.take(&strict, Dialect::Anthropic);
                    if has_room {
                        return with_schema("input_schema", Some(strict));
                    }
                }
                head.with("input_schema", self.plain().0)
            }
            ToolFormat::Gemini => head.with(
                "parametersJsonSchema",
                self.lowered(Dialect::Gemini).unwrap_or_else(|| self.plain().0),
            ),
            ToolFormat::Mcp => {
                head.with("inputSchema", as_arguments(self.arguments.to_json_schema().0))
            }
        }
    }
}

fn as_arguments(schema: Json) -> Json {
    schema.without(&["$schema", "title"]).with("type", Json::leaf("object"))
}

/// `name` as every provider takes it: `files.read` is `files_read`.
pub(crate) fn wire_name(name: &str) -> String {
    let mut mapped = String::new();
    for c in name.chars() {
        mapped.push(if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    }
    if !matches!(mapped.chars().next(), Some('a'..='z' | 'A'..='Z' | '_')) {
        mapped.insert(0, '_');
    }
    mapped.truncate(MAX_NAME_BYTES);
    mapped
}

/// The tools that a request offers, and how they may be called. Cheap to clone.
///
/// A turn that is held to some tools, or to one, offers only those.
#[derive(Clone, Debug)]
pub struct ToolSet {
    pub(crate) tools: Arc<[Tool]>,
    /// How many calls a reply may have.
    pub(crate) calls: RangeInclusive<usize>,
}

impl ToolSet {
    pub(crate) fn new(tools: Vec<Tool>) -> Result<Self, SchemaError> {
        let mut places: HashMap<&str, usize> = HashMap::default();
        for (place, tool) in tools.iter().enumerate() {
            if tool.name.trim().is_empty() {
                return Err(SchemaError::new("a tool has no name"));
            }
            if let Some(other) = places.insert(&tool.wire_name, place) {
                return Err(SchemaError::new(format!(
                    "the tools {} and {} would both be sent as {}",
                    quoted(&tools[other].name),
                    quoted(&tool.name),
                    quoted(&tool.wire_name)
                )));
            }
        }
        if tools.is_empty() {
            return Err(SchemaError::new("there are no tools"));
        }
        Ok(Self { tools: tools.into(), calls: 0..=usize::MAX })
    }

    /// The value of a request's `tools`, in `format`.
    ///
    /// A definition is strict where the provider has that and can express the schema. A name that a
    /// provider would refuse is mapped, and is mapped back on reading.
    pub fn definitions(&self, format: ToolFormat) -> SchemaDocument {
        let mut usage = ToolLimitUsage::default();
        let all =
            Json::List(self.tools.iter().map(|tool| tool.definition(format, &mut usage)).collect());
        SchemaDocument(match format {
            ToolFormat::Gemini => Json::List(vec![Json::EMPTY.with("functionDeclarations", all)]),
            ToolFormat::OpenAiChat
            | ToolFormat::OpenAiResponses
            | ToolFormat::Anthropic
            | ToolFormat::Mcp => all,
        })
    }

    /// The tools' names, as they are sent.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.tools.iter().map(|tool| tool.wire_name.as_str())
    }

    /// Whether the model may call a tool. If not, send the definitions with the choice `none`.
    pub fn may_call(&self) -> bool {
        *self.calls.end() > 0
    }

    /// Whether the model must call a tool: the choice `required` or `any`.
    pub fn must_call(&self) -> bool {
        *self.calls.start() > 0
    }

    /// Whether a reply may have only one call: `parallel_tool_calls: false`.
    pub fn is_one_at_a_time(&self) -> bool {
        *self.calls.end() == 1
    }

    pub(crate) fn has(&self, tool: &Tool) -> bool {
        self.tools.iter().any(|own| own.wire_name == tool.wire_name)
    }

    pub(crate) fn for_log(&self) -> Vec<Value> {
        match self.definitions(ToolFormat::OpenAiChat).to_value() {
            Value::Array(definitions) => definitions,
            _ => Vec::new(),
        }
    }

    /// Each tool's name, description and schema.
    pub(crate) fn described(&self) -> impl Iterator<Item = (&str, &str, &Schema)> {
        self.tools
            .iter()
            .map(|tool| (tool.wire_name.as_str(), tool.description.as_str(), &tool.arguments))
    }
}
