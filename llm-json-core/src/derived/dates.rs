//! Dates and times that schemars does not know. Only their own crates could give them a schema,
//! so each is described by a stand-in that has one.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

pub trait HasStandIn {
    type StandIn: JsonSchema;
}

macro_rules! containers {
    ($([$($generics:tt)*] $container:ty => $stand_in:ty,)*) => {$(
        impl<T: HasStandIn, $($generics)*> HasStandIn for $container {
            type StandIn = $stand_in;
        }
    )*};
}

containers! {
    [] Option<T> => Option<T::StandIn>,
    [] Box<T> => T::StandIn,
    [] Vec<T> => Vec<T::StandIn>,
    [] VecDeque<T> => Vec<T::StandIn>,
    [] BTreeSet<T> => BTreeSet<T::StandIn>,
    [S] HashSet<T, S> => BTreeSet<T::StandIn>,
    [K: JsonSchema] BTreeMap<K, T> => BTreeMap<K, T::StandIn>,
    [K: JsonSchema, S] HashMap<K, T, S> => BTreeMap<K, T::StandIn>,
}

/// Declares a stand-in that is a string of a format, and the types that it stands for.
macro_rules! stand_ins {
    ($($name:ident $format:literal: $($feature:literal $date:ty),*;)*) => {$(
        #[allow(dead_code, reason = "its types' features may be off")]
        pub enum $name {}

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                $format.into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "format": $format })
            }
        }

        $(
            #[cfg(feature = $feature)]
            impl HasStandIn for $date {
                type StandIn = $name;
            }

        )*
    )*};
}

stand_ins! {
    Date "date": "jiff" jiff::civil::Date, "time" time::Date;
    DateTime "date-time": "jiff" jiff::Timestamp;
    NaiveDateTime "partial-date-time": "jiff" jiff::civil::DateTime;
    NaiveTime "partial-time": "jiff" jiff::civil::Time;
    Zoned "zoned-date-time": "jiff" jiff::ZonedDateTime;
    Duration "duration": "jiff" jiff::Span, "jiff" jiff::SignedDuration;
    SpacedDateTime "spaced-date-time": "time" time::OffsetDateTime;
    SpacedNaiveDateTime "spaced-partial-date-time": "time" time::PrimitiveDateTime;
    FractionalTime "fractional-time": "time" time::Time;
}
