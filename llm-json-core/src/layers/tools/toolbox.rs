//! The tools of one type, and the reading of calls to them.

use super::catalog::Catalog;
use super::input::Input;
use super::text::{self, Written};
use super::variants::Variants;
use crate::base::options::Limits;
use crate::base::outcome::{Issue, Parsed, Rejection};
use crate::base::reply::{AsReply, Finish, View};
use crate::base::tree::{Cursor, DeError};
use crate::output::LlmOutput;
use crate::read::decode;
use crate::schema::SchemaError;
use crate::schema::dialect::{SchemaDocument, Tool, ToolFormat};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

/// Past this many, the calls of a reply are not read any further.
const MAX_ISSUES: usize = 1000;

/// Tools whose calls are read as `A`. Cheap to clone.
///
/// See the [module](crate::tools) for an example.
#[must_use]
pub struct Toolbox<A> {
    pub(super) catalog: Catalog,
    pub(super) deserialize: fn(&Tool, Cursor<'_>) -> Result<A, DeError>,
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
        let catalog = Catalog::new(Variants::of(&A::schema().0)?)?;
        Ok(Self { catalog, deserialize: |_, tagged| A::deserialize(tagged) })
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
        Ok(Self {
            catalog: Catalog::new(Variants::untagged(tools.into_iter().collect()))?,
            deserialize: |tool, arguments| {
                Ok(AnyCall { name: tool.name.clone(), arguments: Value::deserialize(arguments)? })
            },
        })
    }
}

impl<A> Toolbox<A> {
    /// Sets how large and how deep a reply or a call's arguments may be.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.catalog.options.limits = limits;
        self
    }

    /// The value of a request's `tools`. See [`ToolSet::definitions`](super::ToolSet::definitions).
    pub fn definitions(&self, format: ToolFormat) -> SchemaDocument {
        self.catalog.set.definitions(format)
    }

    /// Reads a call that a server has parsed into its name and its arguments. Whatever a definition
    /// re-encoded is converted back.
    ///
    /// # Errors
    ///
    /// If there is no such tool, an argument is not one of its own, or the arguments have no one
    /// reading that passes its rules. Paths and spans point into `arguments`.
    pub fn read(&self, name: &str, arguments: impl AsReply) -> Result<Parsed<A>, Rejection> {
        let View { text, finish, .. } = self.catalog.within_limits(arguments.view())?;
        self.check(&Written::native(name, text, finish), text, "")
            .map_err(|issues| Rejection::new(issues, 0, text))
    }

    /// Reads the calls that are written in a reply's text, in order. Prose alone is no calls.
    ///
    /// # Errors
    ///
    /// If any call is broken, cut off or at fault; its path then starts with its index. Also if the
    /// text has something that may or may not be meant as a call.
    pub fn read_text(&self, reply: impl AsReply) -> Result<Parsed<Vec<A>>, Rejection> {
        let reply = self.catalog.within_limits(reply.view())?;
        let found = text::find(reply, self.catalog.known(), false);
        let mut parsed = Parsed { value: Vec::new(), repairs: Vec::new() };
        let mut issues = Vec::new();
        for (index, written) in found.calls.iter().enumerate() {
            let path = format!("[{index}]");
            match self.check(written, reply.text, &path) {
                Ok(call) => {
                    parsed.value.push(call.value);
                    parsed.repairs.extend(call.repairs);
                }
                Err(faults) => issues.extend(faults.into_iter().map(|issue| issue.under(&path))),
            }
            if issues.len() >= MAX_ISSUES {
                break;
            }
        }
        issues.extend(found.queries);
        // Another call may have been coming.
        if issues.is_empty() && reply.finish == Some(Finish::Length) {
            issues.push(decode::cut_off(reply.text.len(), reply.finish));
        }
        if issues.is_empty() { Ok(parsed) } else { Err(Rejection::new(issues, 0, reply.text)) }
    }

    /// Checks a call that stands in `reply`. The paths of its repairs start with `path`.
    fn check(&self, written: &Written, reply: &str, path: &str) -> Result<Parsed<A>, Vec<Issue>> {
        let input = Input::of(&self.catalog, &self.catalog.set, written, reply)?;
        let mut value = None;
        let repairs = input.build(input.fit()?, path, &mut self.building(&mut value))?;
        value.map(|value| Parsed { value, repairs }).ok_or_else(Vec::new)
    }

    /// A callback that deserializes a call into `slot`.
    pub(super) fn building<'a>(
        &'a self,
        slot: &'a mut Option<A>,
    ) -> impl FnMut(&Tool, Cursor<'_>) -> Result<(), DeError> + 'a {
        move |tool, json| {
            *slot = Some((self.deserialize)(tool, json)?);
            Ok(())
        }
    }
}

impl<A> Clone for Toolbox<A> {
    fn clone(&self) -> Self {
        Self { catalog: self.catalog.clone(), deserialize: self.deserialize }
    }
}

impl<A> fmt::Debug for Toolbox<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self.catalog.set.tools.iter().map(|tool| &*tool.name).collect();
        f.debug_struct("Toolbox").field("tools", &names).finish_non_exhaustive()
    }
}
