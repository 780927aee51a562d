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

/// A set of tools whose calls are read as `A`. It is cheap to clone. See the [module](crate::tools)
/// for an example.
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
    /// Makes a tool of each variant of the enum `A`. The variant's doc comment is the description,
    /// and its fields are the arguments. A variant that holds anything but a struct or a map takes
    /// it as the argument `value`.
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
    /// Makes tools from names and JSON Schemas at run time. For an MCP server's schemas, use
    /// `Schema::lenient`.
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

    /// The value of a request's `tools`, as [`ToolSet::definitions`](super::ToolSet::definitions)
    /// writes it. Bounds and patterns go in the descriptions, except in MCP's form. A name such as
    /// `files.read` is sent as `files_read`.
    pub fn definitions(&self, format: ToolFormat) -> SchemaDocument {
        self.catalog.set.definitions(format)
    }

    /// Reads a call that a server has parsed, with the usual repairs and rules. Whatever a
    /// definition re-encoded is converted back. Empty arguments suit a tool that needs none.
    ///
    /// # Errors
    ///
    /// If the tool is unknown (with a "did you mean"), an argument at any depth is undeclared, or
    /// the arguments have a fault or a query. Text around them is a fault too, unless it is a code
    /// fence, quotes or tags. Paths and spans point into `arguments`.
    pub fn read(&self, name: &str, arguments: impl AsReply) -> Result<Parsed<A>, Rejection> {
        let View { text, finish, .. } = self.catalog.within_limits(arguments.view())?;
        self.check(&Written::native(name, text, finish), text, "")
            .map_err(|issues| Rejection::new(issues, 0, text))
    }

    /// Reads the calls that are written in a reply's text, in order. Two equal calls stay two, and
    /// plain prose gives none. Turns read text by the same rules.
    ///
    /// # Marked calls
    ///
    /// A call with a tag or a special token counts at top level: not in a fence, backticks, an
    /// indented block, a quotation, a comment, an element such as `<example>`, a tool's response, a
    /// later turn or a sentence. It is in a sentence if it follows an unfinished one and a space,
    /// or if its line goes on with anything but a call, a tag or a new sentence. So `Let me check.
    /// <tool_call>…` counts, and `I will look: <tool_call>…` is queried.
    ///
    /// | written by | form |
    /// | --- | --- |
    /// | Hermes, Qwen | `<tool_call>{"name": …, "arguments": {…}}</tool_call>` |
    /// | Qwen3-Coder | `<function=NAME><parameter=KEY>…</parameter></function>` |
    /// | Llama | `<\|python_tag\|>{…}`, `<function=NAME>{…}</function>` |
    /// | Mistral | `[TOOL_CALLS] [{…}]`, `[TOOL_CALLS]NAME[ARGS]{…}` |
    /// | gpt-oss | `to=functions.NAME … <\|message\|>{…}`, `assistantcommentary to=functions.NAME json{…}` |
    /// | DeepSeek V3 | `<｜tool▁call▁begin｜>NAME<｜tool▁sep｜>{…}`, or `function<｜tool▁sep｜>NAME` and fenced JSON |
    /// | DeepSeek's DSML | `<｜DSML｜invoke name="NAME"><｜DSML｜parameter name="KEY" string="true">…` |
    /// | GLM | `<tool_call>NAME<arg_key>KEY</arg_key><arg_value>…</arg_value></tool_call>` |
    /// | Kimi | `<\|tool_call_begin\|>functions.NAME:0<\|tool_call_argument_begin\|>{…}` |
    /// | MiniMax, Claude | `<invoke name="NAME"><parameter name="KEY">…</parameter></invoke>` |
    /// | Gemma | `<\|tool_call>call:NAME{KEY:<\|"\|>…<\|"\|>}<tool_call\|>`, and FunctionGemma's tags |
    /// | Cohere | `<\|START_ACTION\|>[{"tool_name": …, "parameters": {…}}]<\|END_ACTION\|>` |
    /// | Granite, Phi, Hunyuan, Jamba, Nemotron, LFM, OLMo, Glaive, Gorilla | a tag of their own, then any unmarked form |
    ///
    /// A value between tags is kept as written, less the line breaks that pad it, and its
    /// argument's type says whether `12` is text. It is a fault if it holds the opening tag of a
    /// call or an argument.
    ///
    /// # Unmarked calls
    ///
    /// These count only where they open the reply, bare or in a fence that holds nothing else.
    /// Reasoning may come before them, and a new sentence after. Commas, semicolons, line breaks
    /// and comments may stand between them.
    ///
    /// | form | examples |
    /// | --- | --- |
    /// | code | `f(a='x')`, `[f(a=1), g(b=2)]`, `["f(a=1)"]`, `f({a: 1})`, `f.call(a=1)`, and `print(f(a=1))` in a `tool_code` fence |
    /// | JSON with a name | `f {"a": 1}`, `{"f": {"a": 1}}`, `{"tool": "f", "a": 1}` |
    /// | an envelope, or a list of them | `{"name": "f", "arguments": {…}}`, also with `tool`, `function`, `parameters` or `args`, or under `tool_calls` or `function_call` |
    ///
    /// Each argument needs its name and a Python or JSON literal, so a variable, a sum, a set or
    /// `100L` is a fault. Markdown's `\_` is read as `_` in a name or a key, and in the strings
    /// after one that has it. In any other string it is a fault.
    ///
    /// # Errors
    ///
    /// If a call is broken, cut off or at fault; its path then starts with its index. Suspect
    /// arguments are queries, and so is text that may or may not be a call:
    ///
    /// | queried | example |
    /// | --- | --- |
    /// | a tool's name, or a near miss, written as a call that does not count | `Try get_ordr(id=7).`, `Action: get_order`, `<get_order>` |
    /// | a call that the words around it disown, take back or ask leave for | `Never do this:`, `Earlier I ran:`, `# do not run`, `Shall I go ahead?` |
    /// | a sentence that gives arguments to a tool that is never called | `I will use get_order with id=7.` |
    /// | opening calls, none to a tool or a near miss of one | `[send_email(to='ann')]` |
    /// | a list or fence of calls repeated exactly, or a tool that is then called in another form | `[f(x=1)]` twice |
    /// | more arguments after a call, with no name | `f {"x": 1} {"x": 2}` |
    /// | a call in HTML escapes, or with a value wrapped as CDATA | `&lt;tool_call&gt;…` |
    /// | a call in reasoning that is never closed, or that nothing follows | `<think>… <tool_call>…` |
    /// | a call before an unopened `</think>`, if no call follows or a sentence may only mention the tag | `<tool_call>…</tool_call> I removed the </think>` |
    /// | an unknown special token, a tag named after calls, or half of a call's marks | `<\|plugin\|>`, `<use_tool>`, `</tool_call>` |
    ///
    /// These are plain text: a tool's name with no arguments, a quotation of a call that the reply
    /// made, a tag that a sentence mentions, other HTML, a program's own functions such as
    /// `re.search(pattern, line)`, and a JSON document that happens to have a `name` key.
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
