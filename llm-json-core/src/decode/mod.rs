//! Runs the three layers over a reply, picks the answer and hands it to serde.

mod candidates;
mod faults;
mod select;

pub(crate) use faults::{cut_off, too_deep, too_large};

use crate::options::{Limits, Mode};
use crate::outcome::{Code, Issue, Layer, Marks, Parsed, Rejection};
use crate::reply::{AsReply, Finish, View};
use crate::schema::{Encoding, Schema, TypeGraph};
use crate::shape::{self, Settings};
use crate::syntax::{Input, Parser};
use crate::tree::{Cursor, NodeId, Tree};
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

/// Reads replies as `T`, with a choice of [`Mode`] and [`Limits`].
///
/// [`LlmOutput::from_reply`](crate::LlmOutput::from_reply) is this with the defaults.
///
/// ```
/// use llm_json_core::{LlmOutput, Mode};
///
/// let strict = Vec::<u8>::decoder().mode(Mode::Strict);
/// assert!(strict.decode("[1, 2]").is_ok());
/// assert!(strict.decode("[1, 2,]").is_err());
/// ```
#[must_use]
pub struct Decoder<T> {
    pub(crate) options: Options,
    output: PhantomData<fn() -> T>,
}

/// All of a decoder that does not depend on its type, so that it is compiled once.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    pub(crate) schema: Cow<'static, Schema>,
    pub(crate) mode: Mode,
    pub(crate) limits: Limits,
}

/// A fitted candidate that broke no rule.
pub(crate) struct Answer {
    tree: Tree,
    root: NodeId,
    marks: Marks,
}

/// The issues of a reply that gave no answer.
pub(crate) struct Faults {
    issues: Vec<Issue>,
    unlisted: usize,
}

impl From<Issue> for Faults {
    fn from(issue: Issue) -> Self {
        Self { issues: vec![issue], unlisted: 0 }
    }
}

impl Decoder<serde_json::Value> {
    /// A decoder for a schema that was built at run time.
    pub fn from_schema(schema: Schema) -> Self {
        Self::new(Cow::Owned(schema))
    }
}

impl<T> Decoder<T> {
    pub(crate) fn new(schema: Cow<'static, Schema>) -> Self {
        Self {
            options: Options { schema, mode: Mode::default(), limits: Limits::default() },
            output: PhantomData,
        }
    }

    /// Sets which repairs are allowed.
    pub fn mode(mut self, mode: Mode) -> Self {
        self.options.mode = mode;
        self
    }

    /// Sets how large and how deep a reply may be.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.options.limits = limits;
        self
    }

    /// The schema that replies are held to.
    pub fn schema(&self) -> &Schema {
        &self.options.schema
    }
}

impl<T: DeserializeOwned> Decoder<T> {
    /// Reads one reply.
    ///
    /// # Errors
    ///
    /// If the reply has no one reading that passes all three layers.
    pub fn decode(&self, reply: impl AsReply) -> Result<Parsed<T>, Rejection> {
        self.decode_with(reply.view(), None, |_| {})
    }

    /// Reads a reply, going on from `parser` if that has read some of it. `inspect` is shown the
    /// answer as fitted.
    pub(crate) fn decode_with(
        &self,
        reply: View<'_>,
        parser: Option<Parser>,
        inspect: impl FnOnce(Cursor<'_>),
    ) -> Result<Parsed<T>, Rejection> {
        let Answer { tree, root, marks } = self.options.answer(reply, parser)?;
        let answer = tree.at(reply.text, root);
        let value = T::deserialize(answer).map_err(|error| {
            self.options.rejection(reply, shape::refusal(&error, answer, String::new()).into())
        })?;
        inspect(answer);
        drop(tree);
        Ok(Parsed { value, repairs: marks.into_repairs(reply.text) })
    }
}

impl Options {
    pub(crate) fn graph(&self) -> &TypeGraph {
        &self.schema.0
    }

    pub(crate) fn parser(&self) -> Parser {
        Parser::new(self.limits.depth, self.mode == Mode::Strict)
    }

    pub(crate) fn settings(&self, reply: View<'_>) -> Settings {
        Settings {
            // Salvage is a second resort: it must never win over a reading that loses nothing.
            mode: if self.mode == Mode::Salvage { Mode::Safe } else { self.mode },
            max_depth: self.limits.depth,
            encoding: Encoding::of(reply.dialect),
            thorough: false,
            rebracketed: false,
        }
    }

    fn answer(&self, reply: View<'_>, parser: Option<Parser>) -> Result<Answer, Rejection> {
        if reply.text.len() > self.limits.bytes {
            return Err(too_large(reply.text, self.limits));
        }
        let settings = self.settings(reply);
        self.read(reply, parser, settings).or_else(|faults| {
            let salvage =
                || self.read(reply, None, Settings { mode: Mode::Salvage, ..settings }).ok();
            (self.mode == Mode::Salvage)
                .then(salvage)
                .flatten()
                .ok_or_else(|| self.rejection(reply, faults))
        })
    }

    fn read(
        &self,
        reply: View<'_>,
        parser: Option<Parser>,
        settings: Settings,
    ) -> Result<Answer, Faults> {
        let graph = self.graph();
        if let Some(defect) = &graph.defect {
            return Err(Issue::mismatch(
                Code::UnsupportedSchema,
                "a type whose schema can be enforced",
                format!("that {defect}"),
            )
            .into());
        }
        if let Some(issue) = faults::withheld(reply.finish) {
            return Err(issue.into());
        }
        let mut parser = parser.unwrap_or_else(|| self.parser());
        let finished = reply.finish == Some(Finish::Stop);
        parser
            .feed(Input { text: reply.text, keys: &graph.keys, complete: true, finished }, &mut ());
        select::answer(graph, settings, reply, parser)
    }

    /// Serde stops at its first refusal, and fitting does not look for those. So a reply that has
    /// failed is read once more, running each field's own parsing, to list them all.
    #[cold]
    fn rejection(&self, reply: View<'_>, faults: Faults) -> Rejection {
        let settings = Settings { thorough: true, ..self.settings(reply) };
        let worth_it =
            self.graph().typed && faults.issues.iter().any(|issue| issue.layer() != Layer::Syntax);
        let Faults { issues, unlisted } =
            worth_it.then(|| self.read(reply, None, settings).err()).flatten().unwrap_or(faults);
        Rejection::new(issues, unlisted, reply.text)
    }
}

impl<T> Clone for Decoder<T> {
    fn clone(&self) -> Self {
        Self { options: self.options.clone(), output: PhantomData }
    }
}

impl<T> fmt::Debug for Decoder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Options { schema, mode, limits } = &self.options;
        f.debug_struct("Decoder")
            .field("schema", schema)
            .field("mode", mode)
            .field("limits", limits)
            .finish()
    }
}
