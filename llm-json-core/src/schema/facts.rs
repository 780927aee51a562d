//! What each dialect can express. A new dialect is one new entry here, which the compiler makes
//! whole.

use crate::base::reply::{Constraint, Dialect};

pub(crate) struct Facts {
    pub(crate) name: &'static str,
    pub(crate) encoding: Encoding,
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
    /// The root goes under [`Self::VALUE`], after an [explanation](Self::EXPLANATION).
    pub(crate) is_explained: bool,
}

impl Encoding {
    pub(crate) const KEY: &str = "key";
    pub(crate) const VALUE: &str = "value";
    /// It sorts before `value`, for a provider that puts keys in order.
    pub(crate) const EXPLANATION: &str = "explanation";
    /// Where an object that has both fields and a map keeps the map's entries.
    pub(crate) const ENTRIES: &str = "additional_entries";

    pub(crate) const PLAIN: Self = Self {
        is_explained: false,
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
