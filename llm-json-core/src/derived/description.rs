//! A derived type as data, with serde's attributes already resolved.

use super::dates::HasStandIn;
use super::probe::{Generate, Missing, Probe, ReadProbe};
use crate::base::tree::{Cursor, DeError};
use crate::schema::hooks::{Check, Parse, Select, Twins, hashed_twins, ordered_twins};
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fmt::Display;
use std::hash::Hash;
use std::marker::PhantomData;

pub struct Container<'a> {
    /// Gives a `$ref` to this type.
    pub reference: Generate,
    /// `deny_unknown_fields`.
    pub closed: bool,
    /// Finds the keys that are equal, where it is a map's key.
    pub twins: Option<Twins>,
    pub attrs: &'a [Attr<'a>],
    pub body: Body<'a>,
}

pub enum Body<'a> {
    Struct(Data<'a>),
    /// `select` tells which variant serde takes, if the enum is untagged.
    Enum {
        tagging: Tagging,
        variants: &'a [Variant<'a>],
        select: Option<Select>,
    },
}

pub enum Tagging {
    External,
    Internal { tag: &'static str },
    Adjacent { tag: &'static str, content: &'static str },
}

pub struct Variant<'a> {
    pub name: &'static str,
    pub attrs: &'a [Attr<'a>],
    pub data: Data<'a>,
}

pub enum Data<'a> {
    Unit,
    Newtype(Field<'a>),
    Tuple(&'a [Field<'a>]),
    Named(&'a [Field<'a>]),
}

pub struct Field<'a> {
    pub name: &'static str,
    pub wire: Wire,
    pub attrs: &'a [Attr<'a>],
}

pub enum Attr<'a> {
    Doc(&'static str),
    /// `is_null` tells whether null is known to give the default too.
    Default {
        is_null: fn() -> bool,
    },
    Skip,
    Flatten,
    /// `#[serde(other)]`.
    Other,
    Untagged,
    /// A `#[serde(alias)]`.
    Alias(&'static str),
    /// An `#[llm(alias)]`, or a variant's synonym.
    Synonym(&'static str),
    Example(fn() -> Value),
    /// The allowed values, and their synonyms.
    OneOf(fn() -> Value, &'a [(&'static str, &'static str)]),
    Min(fn() -> Value),
    Max(fn() -> Value),
    ExclusiveMin(fn() -> Value),
    ExclusiveMax(fn() -> Value),
    MultipleOf(fn() -> Value),
    MinLen(usize),
    MaxLen(usize),
    NotBlank,
    Pattern(&'static str),
    Format(&'static str),
    Unique,
    Verbatim,
    Sourced(bool),
    Complete(bool),
    Key,
    Each(&'a [Attr<'a>]),
    Check(Check),
}

/// How a field is written in JSON, and how serde reads it.
pub struct Wire {
    pub(super) source: Source,
    pub(super) parse: Parse,
    /// Whether serde reads the field when its key is absent, as it does an `Option`.
    pub(super) is_optional: fn() -> bool,
}

pub(super) enum Source {
    Type {
        reference: Generate,
        inline: Generate,
    },
    /// A `deserialize_with` function, which is probed for the shape that it expects, and the field's own type if that has a schema.
    Function {
        read: ReadProbe,
        own: Option<(ReadProbe, Generate)>,
    },
}

/// Stands in for its supertraits, so that the compiler's message says what to write.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be described to a model",
    label = "add `#[derive(Deserialize, LlmOutput)]` to this type",
    note = "for a date or time, turn on the feature `chrono`, `jiff` or `time` of llm-json-core",
    note = "for another crate's type, name the type that it is written as: `#[llm(wire = String)]`"
)]
pub trait Described: JsonSchema + DeserializeOwned {}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema + DeserializeOwned> Described for T {}

impl Wire {
    /// For `#[llm(wire = T)]`.
    pub const fn declared<T: JsonSchema>(parse: Parse, is_optional: fn() -> bool) -> Self {
        let reference = SchemaGenerator::subschema_for::<T>;
        Self { source: Source::Type { reference, inline: T::json_schema }, parse, is_optional }
    }

    /// For a `deserialize_with` function.
    pub const fn probed(parse: Parse, read: ReadProbe, own: Option<(ReadProbe, Generate)>) -> Self {
        Self { source: Source::Function { read, own }, parse, is_optional: || false }
    }

    pub fn is_optional<T: DeserializeOwned>() -> bool {
        is_optional::<T>()
    }
}

fn parse<T: DeserializeOwned>(value: Cursor<'_>) -> Result<(), DeError> {
    T::deserialize(value).map(drop)
}

fn is_optional<T: DeserializeOwned>() -> bool {
    T::deserialize(Missing).is_ok()
}

impl<'a> Field<'a> {
    /// For `#[llm(skip)]`, which asks nothing of the field's type.
    pub fn skipped(name: &'static str, attrs: &'a [Attr<'a>]) -> Self {
        Self { name, wire: Maybe::<()>::wire(), attrs }
    }
}

/// A value that any `Deserialize` can be given as null.
pub const NULL: Value = Value::Null;

/// The struct in which each field has its default.
pub fn from_no_keys<T: DeserializeOwned>() -> Option<T> {
    T::deserialize(Value::Object(serde_json::Map::new())).ok()
}

impl Container<'_> {
    /// Whether serde can read it from a map's key.
    pub(super) fn may_be_key(&self) -> bool {
        match &self.body {
            Body::Struct(data) => matches!(data, Data::Newtype(_)),
            Body::Enum { tagging, select, .. } => {
                matches!(tagging, Tagging::External) || select.is_some()
            }
        }
    }
}

/// Finds out what `T` implements: the inherent item hides the trait's where it applies.
pub struct Maybe<T>(PhantomData<T>);

impl<T: JsonSchema + DeserializeOwned> Maybe<T> {
    pub const OWN: Option<(ReadProbe, Generate)> =
        Some((|probe: Probe<'_>| drop(T::deserialize(probe)), SchemaGenerator::subschema_for::<T>));
}

impl<T: DeserializeOwned + Hash + Eq> Maybe<T> {
    pub const HASHED: Option<Twins> = Some(hashed_twins::<T>);
}

impl<T: DeserializeOwned + Ord> Maybe<T> {
    pub const ORDERED: Option<Twins> = Some(ordered_twins::<T>);
}

impl<T: Default> Maybe<T> {
    pub const DEFAULT: Option<fn() -> T> = Some(T::default);
}

impl<T: PartialEq> Maybe<T> {
    pub fn is_same(a: &T, b: &T) -> bool {
        a == b
    }
}

/// A date of a crate that schemars does not know is described as a type that it does.
impl<T: HasStandIn + DeserializeOwned> Maybe<T> {
    pub fn wire() -> Wire {
        Wire::declared::<T::StandIn>(parse::<T>, is_optional::<T>)
    }
}

pub trait Foreign<T> {
    const HASHED: Option<Twins> = None;
    const ORDERED: Option<Twins> = None;
    const OWN: Option<(ReadProbe, Generate)> = None;
    const DEFAULT: Option<fn() -> T> = None;

    /// Variants can be told apart in any type, which is enough for `None` and `Some(None)`.
    fn is_same(a: &T, b: &T) -> bool {
        std::mem::discriminant(a) == std::mem::discriminant(b)
    }

    fn wire() -> Wire
    where
        T: Described,
    {
        Wire::declared::<T>(parse::<T>, is_optional::<T>)
    }
}

impl<T> Foreign<T> for Maybe<T> {}

/// Gives a check the value inside an `Option`, or any other value as it is.
pub struct Present<'a, T>(pub &'a T);

impl<'a, T> Present<'a, Option<T>> {
    pub fn value(self) -> Option<&'a T> {
        self.0.as_ref()
    }
}

pub trait Always<'a, T> {
    fn value(self) -> Option<&'a T>;
}

impl<'a, T> Always<'a, T> for Present<'a, T> {
    fn value(self) -> Option<&'a T> {
        Some(self.0)
    }
}

pub fn verdict<E: Display>(result: Result<(), E>) -> Result<(), String> {
    result.map_err(|error| error.to_string())
}

/// By way of text, so that the `f32` 0.1 stays 0.1.
pub fn json(value: impl Serialize) -> Value {
    serde_json::to_string(&value).and_then(|text| text.parse()).unwrap_or_default()
}

pub fn list(items: &[Value]) -> Value {
    Value::Array(items.to_vec())
}
