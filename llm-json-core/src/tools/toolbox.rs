//! The tools of one type, and the reading of calls to them.

use super::arguments;
use super::text::{self, Found};
use super::variants::Variants;
use super::written::Written;
use crate::basics::names::{Match, Spellings, Vocabulary, resembles, share_a_word, words};
use crate::basics::path;
use crate::basics::text::{excerpt, quoted};
use crate::decode::{self, Decoder, Options};
use crate::dialect::{SchemaDocument, Tool, ToolFormat, ToolSet};
use crate::options::Limits;
use crate::outcome::{Code, Issue, Parsed, Rejection, Repair, RepairKind};
use crate::output::LlmOutput;
use crate::reply::{AsReply, Finish, View};
use crate::schema::{Encoding, Schema, SchemaError, alternatives};
use crate::shape::{ARGUMENT_KEYS, NAME_KEYS};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// Past this many, the calls of a reply are not read any further.
const MAX_ISSUES: usize = 1000;

/// Makes the caller's value of a tool, by its index, and of its input as fitted JSON.
type Build<A> = dyn Fn(usize, &Tool, &str, &Options) -> Result<A, Vec<Issue>> + Send + Sync;

/// Tools whose calls are read as `A`. Cheap to clone.
///
/// See the [module](crate::tools) for an example.
#[must_use]
pub struct Toolbox<A> {
    pub(super) tools: ToolSet,
    pub(super) options: Options,
    names: Arc<Spellings>,
    /// The keys of all arguments and of envelopes, which settle where a string ends.
    keys: Arc<Vocabulary>,
    build: Arc<Build<A>>,
}

/// A checked call to a tool that is known only at run time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AnyCall {
    /// The tool's own name, whatever a provider was told.
    pub name: String,
    /// Its arguments, after repair.
    pub arguments: Value,
}

/// A call that has passed its rules.
pub(super) struct Checked<A> {
    pub(super) value: A,
    pub(super) tool: usize,
    /// Its arguments as JSON, after repair.
    pub(super) json: String,
    pub(super) repairs: Vec<Repair>,
}

impl<A: LlmOutput> Toolbox<A> {
    /// A tool for each variant of the enum `A`, described by its doc comment.
    ///
    /// A variant's fields are the arguments. One that holds anything but a struct takes it as the
    /// argument `value`.
    ///
    /// # Errors
    ///
    /// If `A` is not an enum whose JSON names its variants, or two names would be sent alike.
    pub fn new() -> Result<Self, SchemaError> {
        let Variants { tools, taggings, names } = Variants::of(&A::schema().0)?;
        Self::with_build(tools, names, move |index, tool, input, options| {
            // The whole is read again, since the enum may have checks of its own.
            let decoder = Decoder::<A>::with_options(Options {
                schema: Cow::Borrowed(A::schema()),
                ..options.rereading()
            });
            let in_arguments = |issue: &Issue| {
                let inner = taggings[index]
                    .key(&tool.name)
                    .and_then(|key| path::strip_key(issue.path(), key));
                let outer = if tool.is_wrapped { Encoding::VALUE } else { "" };
                issue
                    .clone()
                    .with_path(path::joined(outer, inner.unwrap_or(issue.path())))
                    .unplaced()
            };
            match decoder.decode(taggings[index].json(&tool.name, input)) {
                Ok(parsed) => Ok(parsed.value),
                Err(rejection) => Err(rejection.issues().iter().map(in_arguments).collect()),
            }
        })
    }
}

impl Toolbox<AnyCall> {
    /// Tools that are known only at run time, such as an MCP server's.
    ///
    /// # Errors
    ///
    /// If there are none, or two names would be sent alike.
    ///
    /// ```
    /// use llm_json_core::tools::{Tool, Toolbox};
    ///
    /// let schema = r#"{"type": "object", "properties": {"lines": {"type": "integer"}}}"#.parse()?;
    /// let tools = Toolbox::from_tools([Tool::new("log.tail", "Shows the log's end.", schema)])?;
    /// let call = tools.read("log_tail", "{lines: '5'}")?.value;
    /// assert_eq!((call.name.as_str(), call.arguments), ("log.tail", serde_json::json!({"lines": 5})));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn from_tools(tools: impl IntoIterator<Item = Tool>) -> Result<Self, SchemaError> {
        Self::with_build(
            tools.into_iter().collect(),
            Spellings::default(),
            |_, tool, input, options| {
                let decoder = Decoder::<Value>::with_options(options.rereading());
                let arguments =
                    decoder.decode(input).map_err(|rejection| rejection.issues().to_vec())?.value;
                Ok(AnyCall { name: tool.name.clone(), arguments })
            },
        )
    }
}

impl<A> Toolbox<A> {
    fn with_build(
        tools: Vec<Tool>,
        mut names: Spellings,
        build: impl Fn(usize, &Tool, &str, &Options) -> Result<A, Vec<Issue>> + Send + Sync + 'static,
    ) -> Result<Self, SchemaError> {
        let mut keys = Vocabulary::default();
        NAME_KEYS.iter().chain(ARGUMENT_KEYS).for_each(|key| keys.insert(key, false));
        for (index, tool) in tools.iter().enumerate() {
            names.insert(&tool.name, index, Match::Exact);
            names.insert(&tool.wire_name, index, Match::Alias);
            keys.extend(&tool.arguments.0.keys);
        }
        let options = Options::new(Cow::Borrowed(Schema::of::<Value>()));
        Ok(Self {
            tools: ToolSet::new(tools)?,
            options,
            names: Arc::new(names),
            keys: Arc::new(keys),
            build: Arc::new(build),
        })
    }

    /// Sets how large and how deep a reply or a call's arguments may be.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.options.limits = limits;
        self
    }

    /// The value of a request's `tools`. See [`ToolSet::definitions`].
    pub fn definitions(&self, format: ToolFormat) -> SchemaDocument {
        self.tools.definitions(format)
    }

    /// Reads a call that a server has parsed into its name and its arguments. Whatever a definition
    /// re-encoded is converted back.
    ///
    /// # Errors
    ///
    /// If there is no such tool, or the arguments have no one reading that passes its rules. Paths
    /// and spans point into `arguments`.
    pub fn read(&self, name: &str, arguments: impl AsReply) -> Result<Parsed<A>, Rejection> {
        let View { text, finish, .. } = self.within_limits(arguments.view())?;
        let checked = self.check(&Written::native(name, text, finish), text, "");
        checked
            .map(|call| Parsed { value: call.value, repairs: call.repairs })
            .map_err(|issues| Rejection::new(issues, 0, text))
    }

    /// Reads the calls that are written in a reply's text, in order. Prose alone is no calls.
    ///
    /// # Errors
    ///
    /// If any call is broken, cut off or at fault. Its path starts with its index.
    pub fn read_text(&self, reply: impl AsReply) -> Result<Parsed<Vec<A>>, Rejection> {
        let reply = self.within_limits(reply.view())?;
        let (mut values, mut repairs, mut issues) = (Vec::new(), Vec::new(), Vec::new());
        for (index, written) in self.find(reply).calls.iter().enumerate() {
            match self.check(written, reply.text, &format!("[{index}]")) {
                Ok(call) => {
                    values.push(call.value);
                    repairs.extend(call.repairs);
                }
                Err(faults) => issues.extend(faults),
            }
            if issues.len() >= MAX_ISSUES {
                break;
            }
        }
        // Another call may have been coming.
        if issues.is_empty() && reply.finish == Some(Finish::Length) {
            issues.push(decode::cut_off(reply.text.len(), reply.finish));
        }
        if issues.is_empty() {
            Ok(Parsed { value: values, repairs })
        } else {
            Err(Rejection::new(issues, 0, reply.text))
        }
    }

    pub(super) fn within_limits<'a>(&self, reply: View<'a>) -> Result<View<'a>, Rejection> {
        if reply.text.len() > self.options.limits.bytes {
            return Err(decode::too_large(reply.text, self.options.limits));
        }
        decode::withheld(reply.finish)
            .map_or(Ok(reply), |issue| Err(Rejection::new(vec![issue], 0, reply.text)))
    }

    pub(super) fn find(&self, reply: View<'_>) -> Found {
        // An envelope, and a list of them, stand above the arguments.
        text::find(reply, &self.keys, self.options.limits.depth + 2, &|name| {
            self.named(name).is_some()
        })
    }

    pub(super) fn named(&self, name: &str) -> Option<(usize, Match)> {
        // OpenAI's models know their tools by this namespace, and sometimes write it.
        let unprefixed =
            || Some((self.names.find(name.strip_prefix("functions.")?)?.0, Match::Respelled));
        self.names.find(name).or_else(unprefixed)
    }

    /// Checks a call that stands in `reply`. Its paths start with `path`.
    pub(super) fn check(
        &self,
        written: &Written,
        reply: &str,
        path: &str,
    ) -> Result<Checked<A>, Vec<Issue>> {
        let under = |issue: Issue| if path.is_empty() { issue } else { issue.under(path) };
        let arguments = written.arguments.as_ref().map_err(|issue| vec![under(issue.clone())])?;
        let (index, how) =
            self.named(&written.name).ok_or_else(|| vec![under(self.unknown_tool(written))])?;
        let (json, mut repairs) =
            arguments::read(arguments, reply, &self.tools.tools[index], &self.options, path)?;
        let renamed = match how {
            Match::Exact | Match::Alias => None,
            Match::Synonym => Some(RepairKind::Synonym),
            Match::Respelled => Some(RepairKind::ChoiceSpelling),
        };
        let span = written.name_span.clone().unwrap_or_default();
        repairs
            .extend(renamed.map(|kind| Repair::new(kind, span.clone(), Some(path), &reply[span])));
        let value = self
            .build(index, &json)
            .map_err(|issues| issues.into_iter().map(under).collect::<Vec<_>>())?;
        Ok(Checked { value, tool: index, json, repairs })
    }

    /// The caller's value for arguments that have been fitted.
    pub(super) fn build(&self, index: usize, json: &str) -> Result<A, Vec<Issue>> {
        let tool = &self.tools.tools[index];
        let wrapper = format!("{{{}: ", quoted(Encoding::VALUE));
        let unwrapped = json.strip_prefix(&wrapper).and_then(|rest| rest.strip_suffix('}'));
        (self.build)(
            index,
            tool,
            unwrapped.filter(|_| tool.is_wrapped).unwrap_or(json),
            &self.options,
        )
    }

    fn unknown_tool(&self, written: &Written) -> Issue {
        let names = || self.tools.tools.iter().map(|tool| tool.wire_name.as_str());
        let own_words = words(&written.name);
        let near = names()
            .find(|name| resembles(&written.name, name))
            .or_else(|| names().find(|name| share_a_word(&own_words, &words(name))));
        let issue = Issue::mismatch(
            Code::UnknownTool,
            format!("a tool that is {}", alternatives(names().map(quoted))),
            excerpt(&written.name),
        )
        .hint(near.map(|name| format!("did you mean {}?", quoted(name))));
        match written.name_span.clone() {
            Some(span) => issue.at(String::new(), span),
            None => issue,
        }
    }
}

impl<A> Clone for Toolbox<A> {
    fn clone(&self) -> Self {
        Self {
            tools: self.tools.clone(),
            options: self.options.clone(),
            names: Arc::clone(&self.names),
            keys: Arc::clone(&self.keys),
            build: Arc::clone(&self.build),
        }
    }
}

impl<A> fmt::Debug for Toolbox<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self.tools.tools.iter().map(|tool| tool.name.as_str()).collect();
        f.debug_struct("Toolbox").field("tools", &names).finish_non_exhaustive()
    }
}
