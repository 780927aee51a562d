use super::named_enum;
use crate::base::path::{PathId, Paths};
use crate::base::text::{excerpt, one_line};
#[cfg(feature = "store")]
use serde::{Deserialize, Deserializer};
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

named_enum! {
    /// What a [`Repair`] did.
    #[non_exhaustive]
    RepairKind {
        /// Prose, tags, tokens or other values around the answer were passed over.
        SurroundingText = "surrounding_text",
        /// The answer was taken out of a code fence.
        CodeFence = "code_fence",
        /// A comma before a closing bracket was dropped.
        TrailingComma = "trailing_comma",
        /// A comma was supplied.
        MissingComma = "missing_comma",
        /// A doubled or leading comma was dropped.
        ExtraComma = "extra_comma",
        /// A comment was dropped. One that stands where an item or an absent field would is a fault.
        Comment = "comment",
        /// A key had no quotes.
        BareKey = "bare_key",
        /// A value had no quotes, or was a number that JSON does not allow, such as `.5`.
        BareValue = "bare_value",
        /// A string was in single, curly, triple or backtick quotes.
        Quotes = "quotes",
        /// Full-width or foreign punctuation, or an odd space, was read as its JSON twin.
        Punctuation = "punctuation",
        /// A Python or JavaScript literal such as `None` was read as its JSON twin.
        Literal = "literal",
        /// A string held a raw newline, tab or other control character.
        ControlCharacter = "control_character",
        /// A string held unescaped quotes. The schema's keys settle where it ends, and its line may
        /// have no missing comma or comment.
        InnerQuote = "inner_quote",
        /// A backslash that the model did not double was kept. Each is judged alone.
        ///
        /// An invalid escape keeps its backslash. So does a valid one in a Windows path, or at the start
        /// of a plain TeX command such as `\frac`; this is the one way in which safe mode changes a
        /// string of valid JSON. A `\n` or an indenting `\t` that looks raw is kept only beside an invalid
        /// escape, and is otherwise queried. An escape with two readings, as in `"CORP\ralph"`, is a fault
        /// beside an invalid one, and otherwise a query. `#[llm(verbatim)]` turns this off for a field.
        RawBackslash = "raw_backslash",
        /// `\'`, or `\_` in a key, lost its backslash.
        NeedlessEscape = "needless_escape",
        /// JSON was escaped as if it stood inside a string.
        EscapedJson = "escaped_json",
        /// `{{` and `}}` were read as single braces.
        DoubledBraces = "doubled_braces",
        /// A closing bracket was supplied. The last value must be complete, and the finish reason must be
        /// `Stop` or a closing fence must follow. No other repair may then change the nesting.
        MissingCloser = "missing_closer",
        /// A closing bracket of the wrong kind was put right.
        MismatchedCloser = "mismatched_closer",
        /// Adjacent values were read as one list.
        AdjacentValues = "adjacent_values",
        /// A key matched across letter case or separators.
        KeySpelling = "key_spelling",
        /// A key matched a declared alias.
        KeyAlias = "key_alias",
        /// An unknown key was dropped.
        UnknownKey = "unknown_key",
        /// A key given twice with one value was kept once.
        DuplicateKey = "duplicate_key",
        /// A choice matched across letter case or separators.
        ChoiceSpelling = "choice_spelling",
        /// A choice matched a declared synonym.
        Synonym = "synonym",
        /// A string was read as the number that it spells.
        NumberFromString = "number_from_string",
        /// A whole number such as `12.0` was read as an integer.
        IntegerFromFloat = "integer_from_float",
        /// A number was read as a string, as written.
        StringFromNumber = "string_from_number",
        /// `"true"`, `"false"`, `"yes"` or `"no"` was read as a boolean.
        BoolFromString = "bool_from_string",
        /// `"null"` was read as null.
        NullFromString = "null_from_string",
        /// One value became a list of one. It must plainly be one item: a word, a choice, or an object
        /// with the item's keys.
        ListFromValue = "list_from_value",
        /// A list of one became its value.
        ValueFromList = "value_from_list",
        /// The value was taken from under a neutral key such as `result`, its type's or field's own
        /// name, a tool call's envelope, or the `properties` of an echoed schema.
        Wrapper = "wrapper",
        /// JSON inside a string was decoded.
        JsonInString = "json_in_string",
        /// Lossy: a bad list item was dropped. A list in which all are bad is rejected.
        DroppedItem = "dropped_item",
        /// Lossy: a bad optional field or map entry, or a key that would be queried, was dropped.
        DroppedField = "dropped_field",
        /// Lossy: a cut-off reply was closed after its last complete value.
        ClosedCutOff = "closed_cut_off",
        /// The colon after a declared key was supplied.
        MissingColon = "missing_colon",
        /// Null was read as the absence of a field that may be absent but not null.
        AbsentFromNull = "absent_from_null",
        /// A scalar lost its Markdown emphasis or its full stop.
        Decoration = "decoration",
    }
}

impl RepairKind {
    /// Whether this repair gives up information. Only [`Mode::Salvage`](crate::read::Mode) makes these.
    pub fn is_lossy(self) -> bool {
        matches!(self, Self::DroppedItem | Self::DroppedField | Self::ClosedCutOff)
    }
}

/// A repair while the reply is still being read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub(crate) kind: RepairKind,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Mark {
    pub(crate) fn new(kind: RepairKind, span: Range<usize>) -> Self {
        Self { kind, start: span.start as u32, end: span.end as u32 }
    }

    pub(crate) fn span(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The repairs of one answer: those to its text, then those to its shape, which have paths.
#[derive(Default)]
pub(crate) struct Marks {
    pub(crate) syntax: Vec<Mark>,
    pub(crate) shape: ShapeRepairs,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ShapeRepairs {
    pub(crate) marks: Vec<(Mark, PathId)>,
    pub(crate) paths: Paths,
}

impl Marks {
    #[inline]
    pub(crate) fn into_repairs(self, reply: &str) -> Vec<Repair> {
        if self.syntax.is_empty() && self.shape.marks.is_empty() {
            Vec::new()
        } else {
            self.spelled_out(reply)
        }
    }

    fn spelled_out(self, reply: &str) -> Vec<Repair> {
        let ShapeRepairs { marks: shape, mut paths } = self.shape;
        let mut source: Option<Arc<Source>> = None;
        let mut shared = |path: Option<PathId>| {
            let source =
                source.get_or_insert_with(|| Source::new(0, reply, std::mem::take(&mut paths)));
            Detail::Shared { path, source: Arc::clone(source) }
        };
        let mut repairs = Vec::with_capacity(self.syntax.len() + shape.len());
        for &mark in &self.syntax {
            let detail = Detail::short(reply, mark).unwrap_or_else(|| shared(None));
            repairs.push(Repair { mark, detail });
        }
        for &(mark, path) in &shape {
            repairs.push(Repair { mark, detail: shared(Some(path)) });
        }
        repairs
    }
}

/// What was there, and its path.
#[derive(Clone)]
enum Detail {
    /// The reply from the start of the span. Most repairs are of a comma or a key, which fit.
    Short([u8; SHORT]),
    Shared {
        path: Option<PathId>,
        source: Arc<Source>,
    },
}

const SHORT: usize = 15;

impl Detail {
    #[inline]
    fn short(reply: &str, mark: Mark) -> Option<Self> {
        if mark.span().len() > SHORT {
            return None;
        }
        let rest = &reply.as_bytes()[mark.start as usize..];
        if let Some(&bytes) = rest.first_chunk() {
            return Some(Self::Short(bytes));
        }
        let mut padded = [0; SHORT];
        padded[..rest.len()].copy_from_slice(rest);
        Some(Self::Short(padded))
    }
}

/// What the repairs of one reply share, so that thousands of them cost no allocation each.
struct Source {
    /// Where `text` starts in the reply.
    offset: usize,
    text: Box<str>,
    paths: Paths,
    /// Each path as text, made when it is first asked for.
    spelled: OnceLock<Box<[OnceLock<Box<str>>]>>,
}

impl Source {
    fn new(offset: usize, text: &str, paths: Paths) -> Arc<Self> {
        Arc::new(Self { offset, text: text.into(), paths, spelled: OnceLock::new() })
    }

    fn path(&self, id: PathId) -> &str {
        let all =
            self.spelled.get_or_init(|| (0..self.paths.len()).map(|_| OnceLock::new()).collect());
        all[id.index()].get_or_init(|| self.paths.spell(id).into())
    }
}

/// One local repair: what was done, where, and what was there.
///
/// ```
/// use llm_json_core::read::RepairKind;
/// use llm_json_core::LlmOutput;
///
/// let parsed = Vec::<u8>::from_reply(r#"[1, "2"]"#).unwrap();
/// let repair = &parsed.repairs[0];
/// assert_eq!(repair.kind(), RepairKind::NumberFromString);
/// assert_eq!((repair.path(), repair.span(), repair.found()), (Some("[1]"), 4..7, r#""2""#));
/// ```
#[derive(Clone)]
pub struct Repair {
    mark: Mark,
    detail: Detail,
}

impl Repair {
    /// A repair that keeps only its own stretch of the reply.
    pub(crate) fn new(
        kind: RepairKind,
        span: Range<usize>,
        path: Option<&str>,
        found: &str,
    ) -> Self {
        let mut paths = Paths::default();
        let path = path.map(|path| paths.add(None, |text| text.push_str(path)));
        let detail = Detail::Shared { path, source: Source::new(span.start, found, paths) };
        Self { mark: Mark::new(kind, span), detail }
    }

    /// What was done.
    pub fn kind(&self) -> RepairKind {
        self.mark.kind
    }

    /// Whether it gave up information.
    pub fn is_lossy(&self) -> bool {
        self.kind().is_lossy()
    }

    /// The bytes of the reply that were repaired; empty where something was supplied.
    pub fn span(&self) -> Range<usize> {
        self.mark.span()
    }

    /// The path of the repaired value. A repair to the text alone, such as a comma, has none.
    pub fn path(&self) -> Option<&str> {
        let Detail::Shared { path, source } = &self.detail else { return None };
        path.map(|path| source.path(path))
    }

    /// The reply's text in [`Self::span`].
    pub fn found(&self) -> &str {
        let span = self.span();
        let found = match &self.detail {
            Detail::Short(bytes) => str::from_utf8(&bytes[..span.len()]).ok(),
            Detail::Shared { source, .. } => {
                source.text.get(span.start - source.offset..span.end.saturating_sub(source.offset))
            }
        };
        found.unwrap_or_default()
    }

    fn fields(&self) -> Fields<'_> {
        let path = self.path().map(Cow::from);
        let found = self.found().into();
        Fields { kind: self.kind(), span: self.mark.start..self.mark.end, path, found }
    }
}

/// A repair as it is compared and stored.
#[derive(PartialEq, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
#[serde(rename = "Repair")]
struct Fields<'a> {
    kind: RepairKind,
    span: Range<u32>,
    path: Option<Cow<'a, str>>,
    found: Cow<'a, str>,
}

impl PartialEq for Repair {
    fn eq(&self, other: &Self) -> bool {
        self.fields() == other.fields()
    }
}

impl Eq for Repair {}

impl Serialize for Repair {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.fields().serialize(serializer)
    }
}

#[cfg(feature = "store")]
impl<'de> Deserialize<'de> for Repair {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Fields { kind, span, path, found } = Fields::deserialize(deserializer)?;
        Ok(Self::new(kind, span.start as usize..span.end as usize, path.as_deref(), &found))
    }
}

impl fmt::Debug for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Repair")
            .field("kind", &self.kind())
            .field("span", &self.span())
            .field("path", &self.path())
            .field("found", &self.found())
            .finish()
    }
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path().filter(|path| !path.is_empty()) {
            Some(path) => write!(f, "{} at {}", self.kind(), one_line(path))?,
            None => write!(f, "{} at byte {}", self.kind(), self.mark.start)?,
        }
        match self.found() {
            "" => Ok(()),
            found => write!(f, ": {}", one_line(&excerpt(found))),
        }
    }
}
