//! The extractor's settings for how a reply is read.

use crate::base::options::{Limits, Mode};
use crate::run::Extractor;
use crate::schema::Schema;

/// # Reading replies
impl<T> Extractor<T> {
    /// The schema that answers are held to, with any [choices](Self::choices).
    pub fn schema(&self) -> &Schema {
        self.decoder.schema()
    }

    /// Sets which local repairs are allowed.
    pub fn mode(self, mode: Mode) -> Self {
        Self { decoder: self.decoder.mode(mode), ..self }
    }

    /// Sets whether words may stand around the answer. See
    /// [`Decoder::allow_prose`](crate::read::Decoder::allow_prose).
    pub fn allow_prose(self, on: bool) -> Self {
        Self { decoder: self.decoder.allow_prose(on), ..self }
    }

    /// Sets how large and how deep a reply may be.
    pub fn limits(self, limits: Limits) -> Self {
        Self { decoder: self.decoder.limits(limits), ..self }
    }

    /// Sets whether a stream is dropped at its first fault that no repair can mend. It is on by
    /// default; turn it off for a model that reasons with no opening tag.
    #[cfg(feature = "stream")]
    pub fn early_abort(mut self, on: bool) -> Self {
        self.prompts_mut().reads_streams_out = !on;
        self
    }

    /// Sets whether, once no call is left, the reply of which most can be kept is
    /// [salvaged](Mode::Salvage). It comes before any fallback, runs only where one would, and must pass the
    /// checks. It turns early abort off.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Status};
    ///
    /// let done = Extractor::<Vec<u8>>::new().salvage_last(true).run("Ages?", |_| "[4, 300, 30]")?;
    /// assert_eq!((done.value, done.status, done.attempts.len()), (vec![4, 30], Status::Salvaged, 3));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn salvage_last(mut self, on: bool) -> Self {
        self.prompts_mut().salvages_last = on;
        self
    }
}
