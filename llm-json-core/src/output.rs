//! The trait that a model's answers are read through.

use crate::base::outcome::{Parsed, Rejection};
use crate::base::reply::AsReply;
use crate::model::prompt::{RepairPrompt, Wording};
use crate::read::decode::Decoder;
use crate::schema::Schema;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use std::borrow::Cow;

/// A type that a model can be asked for.
///
/// [Derive](macro@crate::LlmOutput) it beside `Deserialize`. Standard types such as `Vec<T>` have
/// it, and so does every type that already implements `Deserialize` and schemars' `JsonSchema`.
///
/// ```
/// use llm_json_core::LlmOutput;
///
/// #[derive(Debug, serde::Deserialize, LlmOutput)]
/// struct Review {
///     #[llm(min = 1, max = 5)]
///     stars: u8,
/// }
///
/// assert_eq!(Review::from_reply("Sure! {stars: '4',}").unwrap().value.stars, 4);
/// assert_eq!(Review::from_reply(r#"{"stars": 9}"#).unwrap_err().issues()[0].path(), "stars");
/// ```
#[diagnostic::on_unimplemented(note = "add `#[derive(serde::Deserialize, LlmOutput)]` to `{Self}`")]
pub trait LlmOutput: JsonSchema + DeserializeOwned + 'static {
    /// The type's schema, compiled on first use.
    fn schema() -> &'static Schema {
        Schema::of::<Self>()
    }

    /// The schema as text for a prompt, in the default [`Wording`].
    fn schema_text() -> String {
        Self::schema().text(Wording::default())
    }

    /// Reads a reply, a `&str` or a [`Reply`](crate::Reply), making every repair that has one reading.
    ///
    /// # Errors
    ///
    /// If the reply has no one reading that passes all three [layers](crate::read::Layer).
    fn from_reply(reply: impl AsReply) -> Result<Parsed<Self>, Rejection> {
        Self::decoder().decode(reply)
    }

    /// A reader of replies whose mode and limits can be set.
    fn decoder() -> Decoder<Self> {
        Decoder::new(Cow::Borrowed(Self::schema()))
    }

    /// A prompt that asks for `rejection`'s reply to be put right.
    fn repair_prompt(rejection: &Rejection) -> RepairPrompt<'_> {
        Self::schema().repair_prompt(rejection)
    }
}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema + DeserializeOwned + 'static> LlmOutput for T {}
