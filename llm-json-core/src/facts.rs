//! What each dialect can express. A new dialect is one new entry here, which the compiler makes
//! whole. A rule goes to a server only if its entry says that it is safe there.

use crate::reply::{Constraint, Dialect};
use llm_json_formats::Format::{self, *};

/// Grammar engines unroll a count into that many states, and refuse or stall on large ones.
const UNROLLED: usize = 100;

pub(crate) struct Facts {
    pub(crate) name: &'static str,
    pub(crate) encoding: Encoding,
    pub(crate) bounds: Bounds,
    pub(crate) takes_multiple_of: bool,
    /// The largest `minItems`, `maxItems` and string length that it takes, if it takes any.
    pub(crate) min_items: Option<usize>,
    pub(crate) max_items: Option<usize>,
    pub(crate) string_length: Option<usize>,
    pub(crate) patterns: Patterns,
    pub(crate) formats: &'static [Format],
    /// Whether `enum` may list booleans, and whether lists and objects.
    pub(crate) takes_boolean_enum: bool,
    pub(crate) takes_compound_enum: bool,
    pub(crate) optionals: Optionals,
    pub(crate) recursion: Recursion,
    /// Whether a `$ref` must have no other keyword beside it.
    pub(crate) wants_bare_refs: bool,
    pub(crate) wants_property_ordering: bool,
    /// Whether it reads `{}` as any object, and not as any value.
    pub(crate) misreads_empty_schema: bool,
    pub(crate) takes_key_patterns: bool,
    /// The most that one request may have of each.
    pub(crate) limits: &'static [(Measure, usize)],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bounds {
    None,
    /// Those of integers, up to 32 bits.
    SmallIntegers,
    Inclusive,
    /// Those that a float holds exactly, with the limits of Rust's smaller integers.
    Moderate,
    All,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Patterns {
    None,
    /// It copies a pattern into the grammar of the raw JSON text.
    Grammar,
    /// Those whose counts are small.
    Bounded,
    Portable,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Optionals {
    Allowed,
    /// Every field is required, and an optional one nullable.
    AsNullable,
    /// As `AsNullable`, past this many.
    Rationed(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Recursion {
    Allowed,
    ThroughOptionalFields,
    Refused,
}

#[derive(Clone, Copy)]
pub(crate) enum Measure {
    Properties,
    OptionalProperties,
    UnionProperties,
    Depth,
    EnumValues,
    Characters,
    LargeEnumCharacters,
    StrictTools,
}

impl Patterns {
    pub(crate) const MAX_COUNT: u64 = UNROLLED as u64;
}

impl Dialect {
    pub(crate) fn facts(self) -> &'static Facts {
        match self {
            Self::OpenAi => &OPENAI,
            Self::Anthropic => &ANTHROPIC,
            Self::Gemini => &GEMINI,
            Self::LlamaCpp => &LLAMA_CPP,
        }
    }
}

const CLOSED: Encoding = Encoding { object_root: true, json_text: true, ..Encoding::SELF_EVIDENT };

const OPENAI: Facts = Facts {
    name: "OpenAI",
    encoding: CLOSED,
    bounds: Bounds::All,
    takes_multiple_of: true,
    min_items: Some(usize::MAX),
    max_items: Some(usize::MAX),
    string_length: None,
    patterns: Patterns::Portable,
    formats: &[Date, Time, DateTime, Duration, Email, Hostname, Ipv4, Ipv6, Uuid],
    takes_boolean_enum: true,
    takes_compound_enum: false,
    optionals: Optionals::AsNullable,
    recursion: Recursion::Allowed,
    wants_bare_refs: true,
    wants_property_ordering: false,
    misreads_empty_schema: false,
    takes_key_patterns: false,
    limits: &[
        (Measure::Properties, 5000),
        (Measure::Depth, 10),
        (Measure::EnumValues, 1000),
        (Measure::Characters, 120_000),
        (Measure::LargeEnumCharacters, 15_000),
    ],
};

const ANTHROPIC: Facts = Facts {
    name: "Anthropic",
    encoding: CLOSED,
    bounds: Bounds::None,
    takes_multiple_of: false,
    min_items: Some(1),
    max_items: None,
    string_length: None,
    patterns: Patterns::Bounded,
    formats: &Format::ALL,
    takes_boolean_enum: true,
    takes_compound_enum: false,
    optionals: Optionals::Rationed(24),
    recursion: Recursion::Refused,
    wants_bare_refs: false,
    wants_property_ordering: false,
    misreads_empty_schema: false,
    takes_key_patterns: false,
    limits: &[
        (Measure::OptionalProperties, 24),
        (Measure::UnionProperties, 16),
        (Measure::StrictTools, 20),
    ],
};

const GEMINI: Facts = Facts {
    name: "Gemini",
    encoding: Encoding { absent_is_empty: true, ..Encoding::PLAIN },
    bounds: Bounds::Inclusive,
    takes_multiple_of: false,
    min_items: Some(UNROLLED),
    max_items: Some(UNROLLED),
    string_length: None,
    patterns: Patterns::None,
    formats: &[Date, Time, DateTime],
    takes_boolean_enum: false,
    takes_compound_enum: false,
    optionals: Optionals::Allowed,
    recursion: Recursion::ThroughOptionalFields,
    wants_bare_refs: true,
    wants_property_ordering: true,
    misreads_empty_schema: false,
    takes_key_patterns: false,
    limits: &[],
};

const LLAMA_CPP: Facts = Facts {
    name: "llama.cpp",
    encoding: Encoding { tuple_objects: true, ..Encoding::PLAIN },
    bounds: Bounds::SmallIntegers,
    takes_multiple_of: false,
    min_items: Some(UNROLLED),
    max_items: Some(UNROLLED),
    string_length: Some(10 * UNROLLED),
    patterns: Patterns::Grammar,
    formats: &[Date, Time, DateTime, Uuid],
    takes_boolean_enum: true,
    takes_compound_enum: false,
    optionals: Optionals::Allowed,
    recursion: Recursion::Allowed,
    wants_bare_refs: false,
    wants_property_ordering: false,
    misreads_empty_schema: true,
    takes_key_patterns: false,
    limits: &[],
};

/// The engine of token masks.
pub(crate) const LLGUIDANCE: Facts = Facts {
    name: "llguidance",
    encoding: Encoding::PLAIN,
    bounds: Bounds::Moderate,
    takes_multiple_of: true,
    min_items: Some(usize::MAX),
    max_items: Some(usize::MAX),
    string_length: Some(10 * UNROLLED),
    patterns: Patterns::Portable,
    formats: &Format::ALL,
    takes_boolean_enum: true,
    takes_compound_enum: true,
    optionals: Optionals::Allowed,
    recursion: Recursion::Allowed,
    wants_bare_refs: false,
    wants_property_ordering: false,
    misreads_empty_schema: false,
    takes_key_patterns: true,
    limits: &[],
};

/// How a dialect writes what its provider cannot express. Lowering a schema and reading the reply
/// back both follow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Encoding {
    /// Any root but an object goes under [`Self::VALUE`].
    pub(crate) object_root: bool,
    /// Every object lists all its keys, so a map becomes a list of entries.
    pub(crate) closed_objects: bool,
    /// A free-form value is JSON text in a string.
    pub(crate) json_text: bool,
    /// A tuple is an object with the keys `"0"`, `"1"` and so on.
    pub(crate) tuple_objects: bool,
    /// Null stands for an optional field that is absent.
    pub(crate) null_is_absent: bool,
    /// A recursive list or option is left out when it is empty.
    pub(crate) absent_is_empty: bool,
}

impl Encoding {
    pub(crate) const KEY: &str = "key";
    pub(crate) const VALUE: &str = "value";
    /// Where an object that has both fields and a map keeps the map's entries.
    pub(crate) const ENTRIES: &str = "additional_entries";

    pub(crate) const PLAIN: Self = Self {
        object_root: false,
        closed_objects: false,
        json_text: false,
        tuple_objects: false,
        null_is_absent: false,
        absent_is_empty: false,
    };

    /// The encodings that no plain value can be mistaken for. A tool's definition uses no others,
    /// so its arguments can be read without knowing who was asked.
    pub(crate) const SELF_EVIDENT: Self =
        Self { closed_objects: true, tuple_objects: true, null_is_absent: true, ..Self::PLAIN };

    pub(crate) fn of(constraint: Option<Constraint>) -> Self {
        match constraint {
            None | Some(Constraint::Json | Constraint::PromptOnly) => Self::PLAIN,
            Some(Constraint::Tool(dialect)) => {
                Self { object_root: true, ..dialect.facts().encoding }
            }
            Some(Constraint::Schema(dialect)) => dialect.facts().encoding,
        }
    }
}
