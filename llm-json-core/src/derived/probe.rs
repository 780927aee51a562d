//! Deserializers that hold no data, to learn what a type or a `deserialize_with` function asks for.

use crate::schema::hooks;
use schemars::{Schema, SchemaGenerator};
use serde::de::value::Error;
use serde::de::{DeserializeSeed, Deserializer, Error as _, SeqAccess, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};

pub(super) type Generate = fn(&mut SchemaGenerator) -> Schema;

/// A recursive type would ask without end.
const MAX_HINTS: usize = 8;

/// An absent key, as serde presents it.
pub(super) struct Missing;

impl<'de> Deserializer<'de> for Missing {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        Err(no_data())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_none()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

fn no_data() -> Error {
    Error::custom("no data")
}

/// Runs a `Deserialize` or a function against a probe.
pub type ReadProbe = fn(Probe<'_>);

/// Notes what is asked of it, from the outside in.
#[derive(Clone, Copy)]
pub struct Probe<'a>(&'a RefCell<Vec<Hint>>);

#[derive(Clone, Copy, PartialEq)]
enum Hint {
    Option,
    List,
    /// A JSON type, and the `format` that gives a number its range.
    Plain(&'static str, Option<&'static str>),
    /// A struct or an enum.
    Named(&'static str),
    Any,
}

fn hints(read: ReadProbe) -> Vec<Hint> {
    let hints = RefCell::default();
    read(Probe(&hints));
    let mut hints = hints.into_inner();
    // JSON has only one null, however many options lie in one another.
    hints.dedup_by(|a, b| (*a, *b) == (Hint::Option, Hint::Option));
    hints
}

/// The schema of what `read` asks for. If that is, or holds, the field's `own` struct or enum,
/// its schema is used. An own scalar's is not: the function may well take another format.
pub(super) fn schema(
    generator: &mut SchemaGenerator,
    read: ReadProbe,
    own: Option<(ReadProbe, Generate)>,
) -> Value {
    let asked = hints(read);
    let mut outer = &asked[..];
    let mut inner = json!({});
    if matches!(asked.last(), Some(Hint::Named(_)))
        && let Some((read_own, generate)) = own
        && let Some(around_own) = asked.strip_suffix(&hints(read_own)[..])
    {
        outer = around_own;
        inner = generate(generator).into();
    } else if let Some((_, generate)) = own
        && hooks::collecting()
        && has_skipped_field(generator, generate)
    {
        let advice = "name the JSON that the function reads, as in `#[llm(wire = Vec<Item>)]`";
        let defect = format!("a `deserialize_with` function could set a skipped field; {advice}");
        return json!({ hooks::DEFECT: defect });
    }
    outer.iter().rfold(inner, |inner, hint| match *hint {
        Hint::Option => json!({ "anyOf": [inner, { "type": "null" }] }),
        Hint::List => json!({ "type": "array", "items": inner }),
        Hint::Plain(name, Some(format)) => json!({ "type": name, "format": format }),
        Hint::Plain(name, None) => json!({ "type": name }),
        Hint::Named(_) | Hint::Any => json!({}),
    })
}

thread_local! {
    static IS_SEARCHING: Cell<bool> = const { Cell::new(false) };
}

/// Whether the type that `generate` describes has an `#[llm(skip)]` at any depth.
fn has_skipped_field(generator: &mut SchemaGenerator, generate: Generate) -> bool {
    // A search within a search adds to the same definitions, so that a recursive type ends.
    if IS_SEARCHING.replace(true) {
        generate(generator);
        return false;
    }
    let mut apart = SchemaGenerator::default();
    let root = generate(&mut apart);
    IS_SEARCHING.set(false);
    json!([root, apart.take_definitions(false)]).to_string().contains(hooks::SKIP)
}

impl Probe<'_> {
    /// Notes `hint`, unless an earlier one already settled the matter.
    fn note(self, hint: Hint) -> Result<Self, Error> {
        let mut hints = self.0.borrow_mut();
        let open = matches!(hints.last(), None | Some(Hint::Option | Hint::List));
        if !open || hints.len() == MAX_HINTS {
            return Err(no_data());
        }
        hints.push(hint);
        Ok(self)
    }

    fn settle<T>(self, hint: Hint) -> Result<T, Error> {
        self.note(hint).and(Err(no_data()))
    }
}

macro_rules! settle {
    ($($method:ident($($argument:ty),*) => $name:literal $format:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $argument,)* _: V) -> Result<V::Value, Error> {
            self.settle(Hint::Plain($name, $format))
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
        self.settle(Hint::Any)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self.note(Hint::Option)?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(self.note(Hint::List)?)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: V,
    ) -> Result<V::Value, Error> {
        self.settle(Hint::Named(name))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &[&str],
        _: V,
    ) -> Result<V::Value, Error> {
        self.settle(Hint::Named(name))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &[&str],
        _: V,
    ) -> Result<V::Value, Error> {
        self.settle(Hint::Named(name))
    }

    settle! {
        deserialize_bool() => "boolean" None;
        deserialize_i8() => "integer" Some("int8");
        deserialize_i16() => "integer" Some("int16");
        deserialize_i32() => "integer" Some("int32");
        deserialize_i64() => "integer" Some("int64");
        deserialize_i128() => "integer" Some("int128");
        deserialize_u8() => "integer" Some("uint8");
        deserialize_u16() => "integer" Some("uint16");
        deserialize_u32() => "integer" Some("uint32");
        deserialize_u64() => "integer" Some("uint64");
        deserialize_u128() => "integer" Some("uint128");
        deserialize_f32() => "number" Some("float");
        deserialize_f64() => "number" None;
        deserialize_char() => "string" None;
        deserialize_str() => "string" None;
        deserialize_string() => "string" None;
        deserialize_unit() => "null" None;
        deserialize_tuple(usize) => "array" None;
        deserialize_map() => "object" None;
    }

    forward_to_deserialize_any! { bytes byte_buf unit_struct tuple_struct identifier ignored_any }
}

impl<'de> SeqAccess<'de> for Probe<'_> {
    type Error = Error;

    fn next_element_seed<S>(&mut self, seed: S) -> Result<Option<S::Value>, Error>
    where
        S: DeserializeSeed<'de>,
    {
        seed.deserialize(*self).and(Err(no_data()))
    }
}
