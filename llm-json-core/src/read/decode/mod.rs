//! Runs the three layers over a reply, picks the answer and hands it to serde.

mod as_written;
mod candidate_kind;
mod caveats;
mod draft;
mod faults;
mod join;
mod joints;
mod layout;
mod mending;
mod options;
mod overruling;
mod prose;
mod remarks;
mod residue;
mod scalars;
mod select;

pub(crate) use faults::{broken, cut_off, too_deep, too_large, withheld};
pub(crate) use layout::is_introduced;
pub(crate) use options::{Answer, Options};
pub(crate) use select::MAX_LISTED;

use crate::base::options::{Limits, Mode};
use crate::base::outcome::{Parsed, Rejection};
use crate::base::reply::{AsReply, View};
use crate::base::syntax::Parser;
use crate::base::tree::{Cursor, DeError};
use crate::read::shape;
use crate::schema::Schema;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

/// Reads replies as `T`, with a choice of [`Mode`] and [`Limits`].
///
/// [`LlmOutput::from_reply`](crate::LlmOutput::from_reply) is this with the defaults.
///
/// ```
/// use llm_json_core::read::Mode;
/// use llm_json_core::LlmOutput;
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

impl Decoder<serde_json::Value> {
    /// A decoder for a schema that was built at run time.
    pub fn from_schema(schema: Schema) -> Self {
        Self::new(Cow::Owned(schema))
    }
}

impl<T> Decoder<T> {
    pub(crate) fn new(schema: Cow<'static, Schema>) -> Self {
        Self::with_options(Options::new(schema))
    }

    pub(crate) fn with_options(options: Options) -> Self {
        Self { options, output: PhantomData }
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

    /// Sets whether words may stand around the answer, as they may by default. Fences, tags,
    /// reasoning blocks and repairs are allowed either way.
    ///
    /// The reader knows a refusal or a correction only by its usual phrases, so turn this off where
    /// one in other words must never pass.
    ///
    /// ```
    /// use llm_json_core::LlmOutput;
    ///
    /// let decoder = Vec::<u8>::decoder().allow_prose(false);
    /// assert!(decoder.decode("```json\n[1, 2,]\n```").is_ok());
    /// assert!(decoder.decode("Were I to know, it might go thus:\n[1, 2]").is_err());
    /// ```
    pub fn allow_prose(mut self, on: bool) -> Self {
        self.options.allows_prose = on;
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
        let answer = self.options.answer(reply, parser)?;
        let fitted = answer.value(reply.text);
        let value =
            T::deserialize(fitted).map_err(|error| self.options.refusal(reply, fitted, &error))?;
        inspect(fitted);
        Ok(Parsed { value, repairs: answer.into_repairs(reply.text) })
    }
}

impl Options {
    /// The rejection of a reply whose `fitted` answer its type's own parsing has refused.
    #[cold]
    pub(crate) fn refusal(
        &self,
        reply: View<'_>,
        fitted: Cursor<'_>,
        error: &DeError,
    ) -> Rejection {
        self.rejection(reply, shape::refusal(error, fitted, String::new()).into())
    }
}

impl<T> Clone for Decoder<T> {
    fn clone(&self) -> Self {
        Self { options: self.options.clone(), output: PhantomData }
    }
}

impl<T> fmt::Debug for Decoder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Options { schema, mode, limits, allows_prose, .. } = &self.options;
        f.debug_struct("Decoder")
            .field("schema", schema)
            .field("mode", mode)
            .field("limits", limits)
            .field("allows_prose", allows_prose)
            .finish()
    }
}
