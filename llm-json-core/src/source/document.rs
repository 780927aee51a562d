//! A document that values are taken from.

use super::index::Index;
use super::notation::Notation;
#[cfg(feature = "store")]
use serde::{Deserialize, Deserializer};
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A document that values are taken from. Any string converts into one.
///
/// It is indexed when it is first searched. Clones are cheap, and share the text and the index.
#[derive(Clone)]
pub struct Source {
    shared: Arc<Shared>,
    /// All of the text, but for a piece.
    range: Range<usize>,
    name: Arc<str>,
    is_in_prompt: bool,
    /// In order.
    notations: Vec<Notation>,
}

struct Shared {
    text: Box<str>,
    index: OnceLock<Index>,
}

/// A source has more than [`Source::MAX_BYTES`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TooLarge {
    bytes: usize,
}

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = Source::MAX_BYTES;
        write!(f, "a source has {} bytes, and the limit is {limit} (32 MiB)", self.bytes)
    }
}

impl std::error::Error for TooLarge {}

impl Source {
    /// The most that a source may have: 32 MiB. A run refuses a larger one.
    pub const MAX_BYTES: usize = 32 << 20;

    /// A source with no name.
    pub fn new(text: impl Into<String>) -> Self {
        let text = text.into().into_boxed_str();
        let range = 0..text.len();
        let shared = Arc::new(Shared { text, index: OnceLock::new() });
        Self { shared, range, name: Arc::default(), is_in_prompt: true, notations: Vec::new() }
    }

    /// Names it, in the prompt and in each [`Span`](super::Span).
    #[must_use]
    pub fn named(self, name: impl AsRef<str>) -> Self {
        Self { name: name.as_ref().into(), ..self }
    }

    /// Keeps it out of the prompt, as for the text of a scan that the model gets as an attachment.
    #[must_use]
    pub fn out_of_prompt(self) -> Self {
        Self { is_in_prompt: false, ..self }
    }

    /// Says how it writes its dates or its decimals; call it twice to say both. The model is told,
    /// and the other reading of `05/06/2024` or `1.250` is no longer found.
    ///
    /// Without this, a value that rests on one of two readings is in doubt, unless the source settles it.
    ///
    /// ```
    /// use llm_json_core::source::{Notation, Source};
    ///
    /// let bill = Source::new("Due 05/06/2024");
    /// assert!(bill.find_text("2024-05-06").spans()[0].has_two_readings);
    ///
    /// let bill = bill.with_notation(Notation::DayFirst);
    /// assert!(!bill.find_text("2024-06-05").spans()[0].has_two_readings);
    /// assert!(!bill.find_text("2024-05-06").is_found());
    /// ```
    #[must_use]
    pub fn with_notation(mut self, notation: Notation) -> Self {
        self.notations.retain(|&known| known != notation && known != notation.opposite());
        self.notations.insert(self.notations.partition_point(|&known| known < notation), notation);
        self
    }

    /// Its name, which is empty if it was given none.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text, unchanged.
    pub fn text(&self) -> &str {
        &self.shared.text[self.range.clone()]
    }

    /// Whether it can be searched.
    ///
    /// # Errors
    ///
    /// If it has more than [`MAX_BYTES`](Self::MAX_BYTES). Nothing is found in such a source.
    pub fn check(&self) -> Result<(), TooLarge> {
        let bytes = self.shared.text.len();
        if bytes > Self::MAX_BYTES { Err(TooLarge { bytes }) } else { Ok(()) }
    }

    pub(crate) fn is_in_prompt(&self) -> bool {
        self.is_in_prompt
    }

    pub(crate) fn notations(&self) -> &[Notation] {
        &self.notations
    }

    /// The piece at `range` of the whole. Its spans point into the whole.
    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        Self { range, ..self.clone() }
    }

    /// Where it lies in the whole.
    pub(crate) fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// Whether `other`, a part of the same whole, begins in it.
    pub(crate) fn holds_start_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared) && self.range.contains(&other.range.start)
    }

    /// Its own place in the whole.
    pub(super) fn span(&self) -> super::Span {
        let place = self.indexed().map(|(text, index)| index.lines.place(text, self.range.start));
        let (line, column) = place.unwrap_or_default();
        super::Span {
            source: self.name().to_owned(),
            range: self.range(),
            line,
            column,
            has_two_readings: false,
        }
    }

    /// The text of the whole, and its index.
    pub(super) fn indexed(&self) -> Option<(&str, &Index)> {
        let Shared { text, index } = &*self.shared;
        self.check().ok()?;
        Some((text, index.get_or_init(|| Index::of(text))))
    }
}

impl<S: AsRef<str>> From<S> for Source {
    fn from(text: S) -> Self {
        Self::new(text.as_ref())
    }
}

impl From<&Source> for Source {
    fn from(source: &Source) -> Self {
        source.clone()
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        (self.name(), self.is_in_prompt, self.notations(), self.text())
            == (other.name(), other.is_in_prompt, other.notations(), other.text())
    }
}

impl Eq for Source {}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Source");
        fields.field("name", &self.name()).field("bytes", &self.range.len()).finish_non_exhaustive()
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
struct Stored<'a> {
    #[serde(default, skip_serializing_if = "str::is_empty")]
    name: Cow<'a, str>,
    text: Cow<'a, str>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    out_of_prompt: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notations: Vec<Notation>,
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = self.name().into();
        let text = self.text().into();
        let notations = self.notations.clone();
        Stored { name, text, out_of_prompt: !self.is_in_prompt, notations }.serialize(serializer)
    }
}

#[cfg(feature = "store")]
impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { name, text, out_of_prompt, notations } = Stored::deserialize(deserializer)?;
        let mut source = Self { is_in_prompt: !out_of_prompt, ..Self::new(text).named(name) };
        for &notation in &notations {
            source = source.with_notation(notation);
        }
        Ok(source)
    }
}
