//! Hands a tree to serde, as plainly as serde_json would. It converts nothing: serde buffers
//! untagged and flattened types past any `Deserializer`, so conversions are made in the tree first.

use super::cursor::Children;
use super::{Cursor, Kind, NodeId};
use crate::base::number;
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Error as _, Visitor};
use serde::forward_to_deserialize_any;
use std::fmt;

/// A type's own refusal of a value.
#[derive(Debug)]
pub struct DeError(Box<Refusal>);

#[derive(Debug)]
struct Refusal {
    message: String,
    node: Option<NodeId>,
}

impl fmt::Display for DeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for DeError {}

impl DeError {
    /// The innermost value that serde was reading.
    pub(crate) fn node(&self) -> Option<NodeId> {
        self.0.node
    }

    #[cold]
    fn within(mut self, node: NodeId) -> Self {
        self.0.node.get_or_insert(node);
        self
    }
}

impl de::Error for DeError {
    #[cold]
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Box::new(Refusal { message: message.to_string(), node: None }))
    }
}

type Result<T> = std::result::Result<T, DeError>;

#[inline]
fn visit_integer<'t, V: Visitor<'t>>(value: Cursor<'t>, visitor: V) -> Result<V::Value> {
    match number::short_integer(value.bytes()) {
        Some(whole @ 0..) => visitor.visit_u64(whole as u64),
        Some(whole) => visitor.visit_i64(whole),
        None => visit_long_integer(value.text(), visitor),
    }
}

#[cold]
fn visit_long_integer<'t, V: Visitor<'t>>(text: &str, visitor: V) -> Result<V::Value> {
    match (text.parse(), text.parse()) {
        (Ok(whole), _) => visitor.visit_u64(whole),
        (_, Ok(whole)) => visitor.visit_i64(whole),
        _ => visitor.visit_f64(number::to_f64(text)),
    }
}

/// Numbers that `deserialize_any` would round.
macro_rules! parse_directly {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
            match self.text().parse() {
                Ok(number) if self.kind().is_number() => visitor.$visit(number),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

macro_rules! integer_first {
    ($($method:ident)*) => {$(
        #[inline]
        fn $method<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
            match self.kind() {
                Kind::Integer => visit_integer(self, visitor),
                _ => otherwise(self, visitor),
            }
        }
    )*};
}

/// Keeps the rare case out of line, so that the usual one is small enough to inline.
#[inline(never)]
fn otherwise<'t, V: Visitor<'t>>(value: Cursor<'t>, visitor: V) -> Result<V::Value> {
    value.deserialize_any(visitor)
}

impl<'t> Deserializer<'t> for Cursor<'t> {
    type Error = DeError;

    #[inline]
    fn deserialize_any<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        match self.kind() {
            Kind::Null => visitor.visit_unit(),
            Kind::False => visitor.visit_bool(false),
            Kind::True => visitor.visit_bool(true),
            Kind::Integer => visit_integer(self, visitor),
            Kind::Float => visitor.visit_f64(number::to_f64(self.text())),
            Kind::String | Kind::Bare => visitor.visit_borrowed_str(self.text()),
            Kind::Array => {
                let mut items = self.children();
                let value = visitor.visit_seq(&mut items)?;
                match items.len() {
                    0 => Ok(value),
                    _ => Err(DeError::invalid_length(self.children().len(), &"fewer items")),
                }
            }
            Kind::Object => visitor.visit_map(Members { rest: self.children(), current: self }),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        if self.kind() == Kind::Null { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'t>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'t>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self.only_child() {
            Some(variant) if self.kind() == Kind::Object => visitor.visit_enum(variant),
            _ if self.kind().is_text() => {
                visitor.visit_enum(BorrowedStrDeserializer::new(self.text()))
            }
            _ => Err(DeError::custom("expected a variant's name, or an object with one key")),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    parse_directly! {
        deserialize_i128 => visit_i128,
        deserialize_u128 => visit_u128,
        deserialize_f32 => visit_f32,
    }

    // The commonest types are tried as themselves first, which is small enough to inline.
    #[inline]
    fn deserialize_string<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        match self.kind() {
            Kind::String => visitor.visit_borrowed_str(self.text()),
            _ => otherwise(self, visitor),
        }
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        match self.kind() {
            kind @ (Kind::True | Kind::False) => visitor.visit_bool(kind == Kind::True),
            _ => otherwise(self, visitor),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        match self.kind() {
            Kind::Float => visitor.visit_f64(number::to_f64(self.text())),
            _ => otherwise(self, visitor),
        }
    }

    integer_first! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
    }

    forward_to_deserialize_any! {
        <V: Visitor<'t>>
        char str bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier
    }
}

impl<'t> de::SeqAccess<'t> for Children<'t> {
    type Error = DeError;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let read = |item: Cursor<'t>| seed.deserialize(item).map_err(|error| error.within(item.id));
        self.next().map(read).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len())
    }
}

struct Members<'t> {
    rest: Children<'t>,
    current: Cursor<'t>,
}

impl<'t> de::MapAccess<'t> for Members<'t> {
    type Error = DeError;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(member) = self.rest.next() else { return Ok(None) };
        self.current = member;
        seed.deserialize(Key(member.key())).map(Some).map_err(|error| error.within(member.id))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<S::Value> {
        let read = if self.current.node().must_be_ignored {
            seed.deserialize(Ignored)
        } else {
            seed.deserialize(self.current)
        };
        read.map_err(|error| error.within(self.current.id))
    }

    #[inline]
    fn next_entry_seed<K: DeserializeSeed<'t>, V: DeserializeSeed<'t>>(
        &mut self,
        key: K,
        value: V,
    ) -> Result<Option<(K::Value, V::Value)>> {
        if let Some(member) = self.rest.clone().next()
            && member.has_key(Cursor::SKIPPED_KEY)
        {
            value.deserialize(member)?;
            return Err(DeError::custom("expected another key"));
        }
        let Some(key) = self.next_key_seed(key)? else { return Ok(None) };
        Ok(Some((key, self.next_value_seed(value)?)))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.rest.len())
    }
}

impl<'t> de::EnumAccess<'t> for Cursor<'t> {
    type Error = DeError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'t>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((seed.deserialize(Key(self.key()))?, self))
    }
}

impl<'t> de::VariantAccess<'t> for Cursor<'t> {
    type Error = DeError;

    fn unit_variant(self) -> Result<()> {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'t>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self).map_err(|error| error.within(self.id))
    }

    fn tuple_variant<V: Visitor<'t>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'t>>(self, _: &[&str], visitor: V) -> Result<V::Value> {
        self.deserialize_any(visitor)
    }
}

/// A value that can only be skipped.
struct Ignored;

impl<'t> Deserializer<'t> for Ignored {
    type Error = DeError;

    fn deserialize_any<V: Visitor<'t>>(self, _: V) -> Result<V::Value> {
        Err(DeError::custom("use only the keys that the answer format shows"))
    }

    fn deserialize_ignored_any<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <V: Visitor<'t>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier
    }
}

impl Cursor<'_> {
    /// A key that serde is given as NaN. No JSON has that, so a refusal of it is the key type's own.
    pub(crate) const PROBE_KEY: &'static str = "\0x-llm-probe";
    /// A key that a map does not read, so that a probe can get into its value.
    pub(crate) const SKIPPED_KEY: &'static str = "\0x-llm-skipped";

    /// Its key, as a map would read it.
    pub(crate) fn key_as<K: DeserializeOwned>(self) -> Result<K> {
        K::deserialize(Key(self.key()))
    }
}

/// An object's key, which a map may want as a number or a boolean.
struct Key<'t>(&'t str);

macro_rules! parse_key {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
            // Only JSON's own spelling, or `1` and `01` would silently become one key.
            let canonical = self.0 != "-0"
                && (number::classify(self.0).is_some() || matches!(self.0, "true" | "false"));
            match self.0.parse() {
                Ok(key) if canonical => visitor.$visit(key),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'t> Deserializer<'t> for Key<'t> {
    type Error = DeError;

    #[inline]
    fn deserialize_any<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Cursor::PROBE_KEY => visitor.visit_f64(f64::NAN),
            key => visitor.visit_borrowed_str(key),
        }
    }

    fn deserialize_option<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'t>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'t>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }

    parse_key! {
        deserialize_bool => visit_bool,
        deserialize_i8 => visit_i64,
        deserialize_i16 => visit_i64,
        deserialize_i32 => visit_i64,
        deserialize_i64 => visit_i64,
        deserialize_i128 => visit_i128,
        deserialize_u8 => visit_u64,
        deserialize_u16 => visit_u64,
        deserialize_u32 => visit_u64,
        deserialize_u64 => visit_u64,
        deserialize_u128 => visit_u128,
        deserialize_f32 => visit_f64,
        deserialize_f64 => visit_f64,
    }

    forward_to_deserialize_any! {
        <V: Visitor<'t>>
        char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct
        identifier ignored_any
    }
}
