//! A reason for a person to look at one field.

use super::{Span, named_enum};
use crate::base::order::Order;
use crate::base::table::HashMap;
use crate::base::text::{clip, one_line};
use serde::Serialize;
use serde_json::Value;
use std::fmt;

named_enum! {
    /// Why a field is in [doubt](Doubt).
    #[non_exhaustive]
    Reason {
        /// The value does not stand in the source.
        NotInSource = "not_in_source",
        /// A second opinion has another value, or has an item that the answer lacks.
        OpinionDiffers = "opinion_differs",
        /// A second opinion could not be had.
        NoOpinion = "no_opinion",
        /// A retry gave another value for it, or added or withdrew it, though that was not asked for.
        Changed = "changed",
        /// It is valid but perhaps not meant, and asking the model did not change that.
        Queried = "queried",
        /// The pieces of a long source gave different values.
        PiecesDiffer = "pieces_differ",
        /// A list was put together from parts, and an item may be lost or doubled where they meet.
        /// Or a retry did not go on with a value that was half written.
        Seam = "seam",
        /// Its least likely token is improbable.
        Improbable = "improbable",
        /// One of the caller's checks [doubts](crate::Issue::doubt) it.
        Check = "check",
        /// A retry gave it in place of a gap or a fault, and nothing shows that the task has it.
        NotGiven = "not_given",
        /// It is in the source only by one of two readings, as 6 May is in `05/06/2024`.
        TwoReadings = "two_readings",
        /// The source has rows like those of this list's items, and no item stands for them.
        RowsLeftOut = "rows_left_out",
        /// It stands in another row of the source than the rest of its item.
        MixedRows = "mixed_rows",
    }
}

/// All the reasons for a person to look at one field. It never changes a value or fails a run.
///
/// It serializes as `path`, `reasons` and `messages`, with `others` and `spans` if it has any. Since it
/// may go to a browser, a message never quotes a failed call's error, which its attempt has.
///
/// ```
/// use llm_json_core::doubt::Reason;
/// use llm_json_core::{Extractor, Issue};
///
/// let extractor = Extractor::<u8>::new().check(|&age| (age > 110).then(|| Issue::doubt("", "very old")));
/// let done = extractor.run("How old?", |_| "122")?;
/// assert_eq!(done.doubts()[0].reasons(), [Reason::Check]);
/// assert_eq!(done.doubts()[0].to_string(), "very old");
/// # Ok::<(), llm_json_core::ExtractError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
pub struct Doubt {
    path: String,
    reasons: Vec<Reason>,
    messages: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    others: Vec<Other>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    spans: Vec<Span>,
}

/// Another value that was seen for a field in [doubt](Doubt).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
#[non_exhaustive]
pub struct Other {
    /// Who gave it: a model's name, an earlier reply or a piece.
    pub from: String,
    /// The value, which is null if they gave none.
    pub value: Value,
    /// Whether the field is a list, and the value is an item that it lacks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_item: bool,
}

impl Doubt {
    pub(crate) fn new(path: impl Into<String>, reason: Reason, message: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            reasons: vec![reason],
            messages: vec![message.into()],
            others: Vec::new(),
            spans: Vec::new(),
        }
    }

    pub(crate) fn with_other(mut self, from: impl Into<String>, value: Value) -> Self {
        self.others.push(Other { from: from.into(), value, is_item: false });
        self
    }

    pub(crate) fn with_other_item(mut self, from: impl Into<String>, value: Value) -> Self {
        self.others.push(Other { from: from.into(), value, is_item: true });
        self
    }

    pub(crate) fn with_spans(self, spans: Vec<Span>) -> Self {
        Self { spans, ..self }
    }

    pub(crate) fn with_path(self, path: String) -> Self {
        Self { path, ..self }
    }

    /// One doubt for each path, in the order in which the paths first come.
    pub(crate) fn merged(doubts: Vec<Self>) -> Vec<Self> {
        let mut merged = Vec::<Self>::new();
        let mut places = HashMap::default();
        for mut doubt in doubts {
            let place = *places.entry(doubt.path.clone()).or_insert(merged.len());
            let Some(known) = merged.get_mut(place) else {
                merged.push(doubt);
                continue;
            };
            known.reasons.append(&mut doubt.reasons);
            known.reasons.order_by(Ord::cmp);
            known.reasons.dedup();
            known.messages.append(&mut doubt.messages);
            known.others.append(&mut doubt.others);
            known.spans.append(&mut doubt.spans);
        }
        for doubt in &mut merged {
            doubt.messages.dedup();
        }
        merged
    }

    /// The field, in JSON names, such as `lines[3].qty`. Empty for the whole value.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Each reason, once.
    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    /// The other values that were seen.
    pub fn others(&self) -> &[Other] {
        &self.others
    }

    /// The rows of the source that it is about: those that a list may have left out, or an item's own.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }
}

/// The reasons in words, on one line and without the path. The wording may change between releases.
impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&one_line(&clip(&self.messages.join("; "), 1000)))
    }
}

/// How likely a model found a token. It is kept in millionths, so that it is `Eq`, and serializes as
/// a plain number.
///
/// ```
/// assert_eq!(llm_json_core::doubt::Probability::from(0.25).get(), 0.25);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
#[serde(from = "f64", into = "f64")]
pub struct Probability(u32);

impl Probability {
    /// It as a number from 0 to 1.
    pub fn get(self) -> f64 {
        f64::from(self.0) / 1e6
    }
}

/// What is outside 0 to 1 counts as the nearer of the two, and what is not a number as 0.
impl From<f64> for Probability {
    fn from(probability: f64) -> Self {
        Self((probability.clamp(0.0, 1.0) * 1e6).round() as u32)
    }
}

impl From<Probability> for f64 {
    fn from(probability: Probability) -> Self {
        probability.get()
    }
}
