//! An extractor's settings for what else may cast doubt on a value.

use super::SecondOpinions;
use crate::model::conversation::Rung;
use crate::run::Extractor;

/// # Doubts
impl<T> Extractor<T> {
    /// Once there is a value, asks each of these models for the same, and doubts every field on which
    /// one differs. Name a model twice for two samples of it.
    ///
    /// An opinion never sees the first answer, and has the same number of retries. It shares the run's
    /// budgets, rate limits and deadline. One that cannot be had puts every field in doubt.
    ///
    /// Case, spacing, notation, the order of a list and the quote of a [`Cited`](crate::Cited) do not
    /// count. A symbol that only one value has does, as in `5%` and `5`. A string of four words or more
    /// that is marked `sourced = false`, such as a summary, is not compared.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Request};
    ///
    /// let model = |request: &Request| if request.model() == Some("a") { "[4, 30]" } else { "[4, 31]" };
    /// let done = Extractor::<Vec<u8>>::new().model("a").second_opinions(["b"]).run("Ages?", model)?;
    /// assert_eq!((&done.value[..], done.doubts()[0].path()), (&[4, 30][..], "[1]"));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn second_opinions(mut self, rungs: impl IntoIterator<Item = impl Into<Rung>>) -> Self {
        let config = self.config_mut();
        config.opinions = rungs.into_iter().map(Into::into).collect();
        config.begin_opinions = Some(SecondOpinions::begin);
        self
    }

    /// [Asks](crate::Request::wants_probabilities) for the probabilities of each reply's tokens, and
    /// doubts a value that has a token less likely than `probability`. With 0, they are only recorded,
    /// for a calibration to choose from. A reply that comes without them raises no doubt.
    ///
    /// ```
    /// use llm_json_core::{Extractor, Reply};
    ///
    /// let tokens = [("[4", -0.01), (",", 0.0), (" 30", -1.2), ("]", 0.0)];
    /// let model = |_: &_| Reply::new("[4, 30]").with_tokens(tokens);
    /// let done = Extractor::<Vec<u8>>::new().doubt_below(0.5).run("Ages?", model)?;
    /// assert_eq!((done.doubts().len(), done.doubts()[0].path()), (1, "[1]"));
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn doubt_below(mut self, probability: f64) -> Self {
        self.config_mut().least_probability = Some(probability.into());
        if (0.0..=1.0).contains(&probability) {
            return self;
        }
        self.with_setup_fault(format!("{probability} is no probability, which is from 0 to 1"))
    }
}
