//! A model, with its settings and its price.

use crate::base::reply::Usage;
use serde::Serialize;
use std::fmt;
use std::iter::Sum;
use std::ops::Add;
use std::time::Duration;

/// A model and its settings. They reach the caller's closure in each [`Request`](crate::Request).
/// A name alone does wherever a `Rung` does.
///
/// ```
/// use llm_json_core::{Extractor, Rung};
///
/// let extractor = Extractor::<bool>::new()
///     .model("medium")
///     .retry_with(Rung::new("small").temperature(0.0).max_tokens(200))
///     .escalate_to("large", 1);
/// // One, two retries, one escalated, and two more after transient errors.
/// assert_eq!(extractor.max_calls(), 6);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Rung {
    pub(crate) name: Option<String>,
    /// What tells it from another model of its name, such as its server and the fields of a request.
    pub(crate) identity: Option<String>,
    pub(crate) temperature: Option<f64>,
    pub(crate) max_tokens: Option<u32>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) price: Option<Price>,
}

impl Rung {
    /// The model of this name. [`Rung::default`] names none.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..Self::default() }
    }

    /// Sets what a client knows of it beyond its name, for the fingerprints.
    #[cfg(feature = "wire")]
    pub(crate) fn with_identity(self, text: impl Into<String>) -> Self {
        Self { identity: Some(text.into()), ..self }
    }

    /// Whether a fingerprint can tell it from another model.
    pub(crate) fn is_named(&self) -> bool {
        self.identity.is_some() || self.name.as_ref().is_some_and(|name| !name.is_empty())
    }

    /// Sets the temperature. By default none is sent, since some models refuse any.
    pub fn temperature(self, temperature: f64) -> Self {
        Self { temperature: Some(temperature), ..self }
    }

    /// Sets the limit on a reply's tokens.
    pub fn max_tokens(self, max_tokens: u32) -> Self {
        Self { max_tokens: Some(max_tokens), ..self }
    }

    /// Sets how long one call may take, after which the run goes on to the next model.
    ///
    /// The async drivers drop the call then. A blocking closure must end itself, by
    /// [`Request::time_left`](crate::Request::time_left).
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Sets what its tokens cost, which gives each attempt a [`Cost`].
    pub fn price(self, price: Price) -> Self {
        Self { price: Some(price), ..self }
    }
}

impl<S: AsRef<str>> From<S> for Rung {
    fn from(name: S) -> Self {
        Self::new(name.as_ref())
    }
}

/// What a model's tokens cost, in any one currency.
///
/// ```
/// use llm_json_core::model::{Price, Usage};
/// use llm_json_core::{Extractor, Reply, Rung};
///
/// let extractor = Extractor::<bool>::new().model(Rung::new("large").price(Price::per_million(3.0, 15.0)));
/// let done = extractor.run("Is 7 prime?", |_| Reply::new("true").with_usage(Usage::new(1000, 100)))?;
/// assert_eq!(done.cost().unwrap().amount(), 0.0045);
/// # Ok::<(), llm_json_core::ExtractError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Price {
    input: f64,
    cached_input: f64,
    cache_write: f64,
    output: f64,
}

impl Price {
    /// The prices of a million input tokens and of a million output tokens.
    pub fn per_million(input: f64, output: f64) -> Self {
        Self { input, cached_input: input, cache_write: input * 1.25, output }
    }

    /// Sets the price of a million input tokens that were read from the provider's cache.
    pub fn cached_input(self, cached_input: f64) -> Self {
        Self { cached_input, ..self }
    }

    /// Sets the price of a million input tokens that were written to the provider's cache: a quarter
    /// more than other input by default.
    pub fn cache_write(self, cache_write: f64) -> Self {
        Self { cache_write, ..self }
    }

    pub(crate) fn rates(self) -> [f64; 4] {
        [self.input, self.cached_input, self.cache_write, self.output]
    }

    #[cfg(feature = "wire")]
    pub(crate) fn from_rates([input, cached_input, cache_write, output]: [f64; 4]) -> Self {
        Self { input, cached_input, cache_write, output }
    }

    pub(crate) fn is_valid(self) -> bool {
        self.rates().iter().all(|price| price.is_finite() && *price >= 0.0)
    }

    pub(crate) fn of(self, usage: Usage) -> Cost {
        let cached = usage.cached_tokens.min(usage.input_tokens);
        let written = usage.cache_write_tokens.min(usage.input_tokens - cached);
        let millionfold = (usage.input_tokens - cached - written) as f64 * self.input
            + written as f64 * self.cache_write
            + cached as f64 * self.cached_input
            + usage.output_tokens as f64 * self.output;
        Cost::from(millionfold / 1e6)
    }

    /// How many output tokens `cost` buys.
    pub(crate) fn output_tokens_for(self, cost: Cost) -> u64 {
        if self.output > 0.0 { (cost.amount() * 1e6 / self.output) as u64 } else { u64::MAX }
    }
}

/// An amount of money, in the currency of the [`Price`]s. It is kept in billionths, so that a
/// million small amounts add up exactly, and serializes as a plain number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
#[serde(from = "f64", into = "f64")]
pub struct Cost(u64);

const BILLION: f64 = 1e9;

impl Cost {
    /// The amount in whole units of the currency.
    pub fn amount(self) -> f64 {
        self.0 as f64 / BILLION
    }

    pub(crate) fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

/// A negative amount counts as zero.
impl From<f64> for Cost {
    fn from(amount: f64) -> Self {
        Self((amount * BILLION).round() as u64)
    }
}

impl From<Cost> for f64 {
    fn from(cost: Cost) -> Self {
        cost.amount()
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Self::add)
    }
}

/// Prints the amount, with any precision that is asked for.
impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.amount().fmt(f)
    }
}
