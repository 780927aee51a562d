use super::named_enum;
use crate::base::path;
use crate::base::suspect::Suspicion;
use crate::base::text::one_line;
use serde::Serialize;
use std::fmt;
use std::ops::Range;

named_enum! {
    /// The three stages of reading a reply, in order.
    Layer {
        /// There is no JSON, it cannot be read, or it is cut off.
        Syntax = "syntax",
        /// A key or type is wrong, the schema is echoed, or two different answers fit.
        Shape = "shape",
        /// A well-shaped value breaks a rule.
        Semantic = "semantic",
    }
}

named_enum! {
    /// What kind of fault an [`Issue`] is.
    #[non_exhaustive]
    Code {
        /// The reply holds no JSON value.
        NoJson = "no_json",
        /// The JSON cannot be read, or can be read in two ways.
        Malformed = "malformed",
        /// The reply ends before its value does.
        CutOff = "cut_off",
        /// An ellipsis or the like stands in place of items.
        Elided = "elided",
        /// The model kept writing whitespace.
        Runaway = "runaway",
        /// The model refused, or a content filter intervened.
        Withheld = "withheld",
        /// The reply is past the size limit.
        TooLarge = "too_large",
        /// The reply is past the nesting limit.
        TooDeep = "too_deep",
        /// A required key is absent.
        MissingKey = "missing_key",
        /// A key is forbidden, or cannot be dropped safely.
        UnknownKey = "unknown_key",
        /// One key is given twice.
        DuplicateKey = "duplicate_key",
        /// A value is of the wrong type.
        WrongType = "wrong_type",
        /// The schema, or a placeholder from it, stands in place of an answer.
        SchemaEcho = "schema_echo",
        /// Two different answers or readings fit.
        Ambiguous = "ambiguous",
        /// The type's schema has a keyword that cannot be enforced, so no reply can pass.
        UnsupportedSchema = "unsupported_schema",
        /// A value is not among the choices.
        NotAChoice = "not_a_choice",
        /// A number is outside its range or off its step.
        OutOfRange = "out_of_range",
        /// A string, list or map is below its minimum length.
        TooShort = "too_short",
        /// A string, list or map is above its maximum length.
        TooLong = "too_long",
        /// A string holds only whitespace.
        Blank = "blank",
        /// A string does not match its pattern.
        Pattern = "pattern",
        /// A string is not in its format.
        Format = "format",
        /// A unique list repeats an item, a map repeats a key, or a `oneOf` matches twice.
        NotUnique = "not_unique",
        /// One of the caller's checks failed.
        Check = "check",
        /// The type's own `Deserialize` refused the value.
        InvalidValue = "invalid_value",
        /// A retry has fewer items in a list than an earlier reply had good ones.
        ItemsLost = "items_lost",
        /// A call names a tool that there is not.
        UnknownTool = "unknown_tool",
        /// A check's remark on a value that it lets pass.
        Warning = "warning",
        /// The reply is valid as it stands, but may not mean what it says. The loop asks once, and
        /// takes the same again as written.
        Query = "query",
        /// A value that must stand in the source is not there.
        NotInSource = "not_in_source",
        /// A retry changed a value that had passed.
        Changed = "changed",
        /// A check's reason for a person to look at a value that it lets pass.
        Doubt = "doubt",
        /// A retry put in a value that the task does not give, and so may have made it up.
        NotGiven = "not_given",
        /// A list that must be complete has no item for a row of the source, or has one that mixes rows.
        Incomplete = "incomplete",
    }
}

impl Code {
    /// The layer that finds this kind of fault.
    pub fn layer(self) -> Layer {
        use Code::*;
        match self {
            NoJson | Malformed | CutOff | Elided | Runaway | Withheld | TooLarge | TooDeep => {
                Layer::Syntax
            }
            MissingKey | UnknownKey | DuplicateKey | WrongType | SchemaEcho | Ambiguous
            | UnsupportedSchema | UnknownTool | Query => Layer::Shape,
            NotAChoice | OutOfRange | TooShort | TooLong | Blank | Pattern | Format | NotUnique
            | Check | InvalidValue | ItemsLost | Warning | NotInSource | Changed | Doubt
            | NotGiven | Incomplete => Layer::Semantic,
        }
    }
}

/// One fault in a reply.
///
/// ```
/// use llm_json_core::read::Code;
/// use llm_json_core::LlmOutput;
///
/// let rejection = Vec::<u8>::from_reply("[1, 300]").unwrap_err();
/// let issue = &rejection.issues()[0];
/// assert_eq!((issue.path(), issue.code()), ("[1]", Code::OutOfRange));
/// assert_eq!(issue.to_string(), "[1]: expected at most 255, found 300");
/// ```
#[derive(Clone, Debug, Eq, Serialize)]
#[cfg_attr(feature = "store", derive(serde::Deserialize))]
pub struct Issue {
    code: Code,
    path: String,
    message: String,
    expected: Option<String>,
    found: Option<String>,
    span: Option<Range<usize>>,
    /// Only the retry loop needs it, so it is neither stored nor compared.
    #[serde(skip)]
    cause: Cause,
}

/// What a fault's code leaves open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Cause {
    #[default]
    Other,
    /// A key was given two values.
    RepeatedKey,
    /// The value is `null`.
    Null,
    /// The source has rows that this list has no items for.
    RowsLeftOut,
    /// This item has values from several rows of the source.
    MixedRows,
    /// It is a query of something that may be no answer.
    Suspect(Suspicion),
}

impl PartialEq for Issue {
    fn eq(&self, other: &Self) -> bool {
        let Self { code, path, message, expected, found, span, cause: _ } = self;
        (code, path, span) == (&other.code, &other.path, &other.span)
            && (message, expected, found) == (&other.message, &other.expected, &other.found)
    }
}

impl Issue {
    /// An issue for a [run-time check](crate::Extractor::check) to return. The model reads both
    /// strings, so give the path in JSON names and say what would be right.
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            code: Code::Check,
            path: path.into(),
            message: message.into(),
            expected: None,
            found: None,
            span: None,
            cause: Cause::Other,
        }
    }

    /// A remark for a check to return. The value is accepted, the model is not told, and the remark
    /// is kept in [`Attempt::warnings`](crate::run::Attempt::warnings).
    ///
    /// ```
    /// use llm_json_core::{Extractor, Issue};
    ///
    /// let extractor = Extractor::<u8>::new().check(|&age| (age > 110).then(|| Issue::warning("", "very old")));
    /// assert_eq!(extractor.run("How old?", |_| "122")?.warnings()[0].message(), "very old");
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn warning(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: Code::Warning, ..Self::new(path, message) }
    }

    /// A reason for a person to look at a field, for a check to return. Like a
    /// [warning](Self::warning), it rejects nothing and the model is not told.
    ///
    /// ```
    /// use llm_json_core::read::Code;
    /// use llm_json_core::Issue;
    ///
    /// let doubt = Issue::doubt("total", "ten times this seller's usual bill");
    /// assert_eq!((doubt.code(), doubt.path()), (Code::Doubt, "total"));
    /// ```
    pub fn doubt(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: Code::Doubt, ..Self::new(path, message) }
    }

    /// A question for a check to put to the model, about a value that is odd but may be right. It is
    /// asked once for each path. If the check then raises it again, or if no retry is left, the value is
    /// accepted with a [doubt](crate::Extraction::doubts).
    ///
    /// ```
    /// use llm_json_core::doubt::Reason;
    /// use llm_json_core::{Extractor, Issue};
    ///
    /// let extractor = Extractor::<u8>::new().check(|&age| (age > 110).then(|| Issue::query("", "very old")));
    /// let done = extractor.run("How old?", |_| "122")?;
    /// assert_eq!((done.value, done.attempts.len()), (122, 2));
    /// assert_eq!(done.doubts()[0].reasons(), [Reason::Queried]);
    /// # Ok::<(), llm_json_core::ExtractError>(())
    /// ```
    pub fn query(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: Code::Query, ..Self::new(path, message) }
    }

    /// Whether a run-time check raised it. Such a check sees the whole value, so the fault may lie
    /// elsewhere than at the path.
    pub(crate) fn is_from_check(&self) -> bool {
        matches!(self.code, Code::Check | Code::Query) && self.expected.is_none()
    }

    /// Whether it is a check's [query](Self::query).
    pub(crate) fn is_query_of_check(&self) -> bool {
        self.code == Code::Query && self.is_from_check()
    }

    /// Whether it is about how the reply was written, which only the same again can confirm.
    pub(crate) fn is_query_of_reader(&self) -> bool {
        self.code == Code::Query && !self.is_from_check() && !self.is_about_rows()
    }

    pub(crate) fn is_about_rows(&self) -> bool {
        matches!(self.cause, Cause::RowsLeftOut | Cause::MixedRows)
    }

    pub(crate) fn suspect(suspicion: Suspicion, found: impl Into<String>) -> Self {
        Self::mismatch(Code::Query, suspicion.expected(), found)
            .caused_by(Cause::Suspect(suspicion))
    }

    pub(crate) fn suspicion(&self) -> Option<Suspicion> {
        if let Cause::Suspect(suspicion) = self.cause { Some(suspicion) } else { None }
    }

    /// Whether it is a query that asking for one string again can settle.
    pub(crate) fn is_query_of_one_string(&self) -> bool {
        self.suspicion().is_some_and(Suspicion::is_of_one_string)
    }

    pub(crate) fn mismatch(
        code: Code,
        expected: impl Into<String>,
        found: impl Into<String>,
    ) -> Self {
        let expected = expected.into();
        let found = found.into();
        let message = format!("expected {expected}, found {found}");
        Self { code, expected: Some(expected), found: Some(found), ..Self::new("", message) }
    }

    /// An issue in someone else's words: a check's, or a type's own parser's.
    pub(crate) fn refusal(code: Code, message: &str, expected: String, found: String) -> Self {
        Self {
            message: format!("{message} (found {found})"),
            ..Self::mismatch(code, expected, found)
        }
    }

    pub(crate) fn hint(mut self, hint: Option<String>) -> Self {
        if let Some(hint) = hint {
            self.message = format!("{}; {hint}", self.message);
        }
        self
    }

    pub(crate) fn caused_by(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }

    pub(crate) fn cause(&self) -> Cause {
        self.cause
    }

    pub(crate) fn at(self, path: String, span: Range<usize>) -> Self {
        Self { path, span: Some(span), ..self }
    }

    /// This issue of a part, as one of the value that has the part at `path`.
    pub(crate) fn under(self, path: &str) -> Self {
        Self { path: path::joined(path, &self.path), ..self }
    }

    pub(crate) fn with_path(self, path: String) -> Self {
        Self { path, ..self }
    }

    /// This issue, for a text that its span does not point into.
    pub(crate) fn unplaced(self) -> Self {
        Self { span: None, ..self }
    }

    /// What kind of fault this is.
    pub fn code(&self) -> Code {
        self.code
    }

    /// The layer that found it.
    pub fn layer(&self) -> Layer {
        self.code.layer()
    }

    /// Where in the value, in JSON names, such as `items[1].qty`. Empty for the whole value.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The fault in words, without the path. The wording may change between releases.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What would have been right. Only the issues of run-time checks lack it.
    pub fn expected(&self) -> Option<&str> {
        self.expected.as_deref()
    }

    /// What was there, shortened. Only the issues of run-time checks lack it.
    pub fn found(&self) -> Option<&str> {
        self.found.as_deref()
    }

    /// The bytes of the reply at fault, if the fault has a place.
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.clone()
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", one_line(&self.path))?;
        }
        f.write_str(&one_line(&self.message))
    }
}
