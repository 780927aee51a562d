//! The types of maps' keys. To schemars a map of dates is a map of strings, so serde is asked.

use super::hooks::{Parse, Twins, hashed_twins};
use super::{Form, Object, ROOT, TyId, TypeGraph, compile, with_parsed};
use crate::base::table::HashSet;
use crate::base::text::quoted;
use crate::base::tree::{Cursor, DeError};
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::num::NonZero;

/// Another crate's type that serde reads from a key.
struct Known {
    schema: fn(&mut SchemaGenerator) -> schemars::Schema,
    twins: Twins,
}

const fn known<K: JsonSchema + DeserializeOwned + std::hash::Hash + Eq>() -> Known {
    Known { schema: K::json_schema, twins: hashed_twins::<K> }
}

/// For a type of which each value has one spelling.
const fn distinct<K: JsonSchema + DeserializeOwned>() -> Known {
    let twins: Twins = |members| read_each(members, |member| member.key_as::<K>().map(drop));
    Known { schema: K::json_schema, twins }
}

/// It is not generic, since it serves two dozen types.
fn read_each(members: &[Cursor<'_>], read_key: Parse) -> Vec<Result<usize, DeError>> {
    members.iter().enumerate().map(|(index, &member)| read_key(member).map(|()| index)).collect()
}

macro_rules! integers {
    ($($integer:ty)*) => { &[$(distinct::<$integer>(), distinct::<NonZero<$integer>>()),*] };
}

const INTEGERS: &[Known] = integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

const OTHERS: &[Known] = &[
    distinct::<bool>(),
    distinct::<char>(),
    distinct::<Ipv4Addr>(),
    known::<Ipv6Addr>(),
    known::<IpAddr>(),
    #[cfg(feature = "chrono")]
    known::<chrono::NaiveDate>(),
    #[cfg(feature = "chrono")]
    known::<chrono::NaiveTime>(),
    #[cfg(feature = "chrono")]
    known::<chrono::NaiveDateTime>(),
    #[cfg(feature = "chrono")]
    known::<chrono::DateTime<chrono::Utc>>(),
    #[cfg(feature = "jiff02")]
    known::<jiff02::civil::Date>(),
    #[cfg(feature = "jiff02")]
    known::<jiff02::civil::Time>(),
    #[cfg(feature = "jiff02")]
    known::<jiff02::civil::DateTime>(),
    #[cfg(feature = "jiff02")]
    known::<jiff02::Timestamp>(),
    #[cfg(feature = "rust_decimal")]
    known::<rust_decimal::Decimal>(),
    #[cfg(feature = "url")]
    known::<url::Url>(),
    #[cfg(feature = "uuid")]
    known::<uuid::Uuid>(),
];

/// The key type of the map that stands between `before` and `after`. `parse` is given a probe key, and
/// its error, such as "expected a formatted date string", is compared with each known type's. That
/// works even where serde buffers the input.
fn identify(parse: Parse, before: &str, after: &str) -> Option<&'static Known> {
    let map = format!("{{{}: null", quoted(Cursor::PROBE_KEY));
    let refusal = with_parsed(&format!("{before}{map}{after}"), parse).ok()?.err()?.to_string();
    let find = |map: Cursor<'_>| {
        let probe = [map.only_child()?];
        for known in OTHERS.iter().chain(INTEGERS) {
            if let [Err(own)] = &(known.twins)(&probe)[..]
                && own.to_string() == refusal
            {
                return Some(known);
            }
        }
        None
    };
    with_parsed(&format!("{map}}}"), find).ok()?
}

impl TypeGraph {
    /// Finds out the key of each map. `readers` has, by type, the `Deserialize`s that are at hand.
    pub(super) fn with_key_types(mut self, readers: &[Vec<Parse>]) -> Self {
        let has_reader = |id: TyId| id < readers.len() && !readers[id].is_empty();
        for (start, parses) in readers.iter().enumerate() {
            if parses.is_empty() {
                continue;
            }
            let mut open = vec![(start, String::new(), String::new())];
            let mut seen = HashSet::default();
            while let Some((id, before, after)) = open.pop() {
                if let Some(map) = self[id].object()
                    && map.is_map()
                    && map.twins.is_none()
                {
                    let after = format!("{}{after}", self.closing(map, None));
                    let known = parses.iter().find_map(|&parse| identify(parse, &before, &after));
                    if let Some(known) = known {
                        self.set_key(id, known);
                    }
                }
                for (inner, opening, closing) in self.ways_into(id) {
                    if !has_reader(inner) && seen.insert(inner) {
                        open.push((inner, format!("{before}{opening}"), closing + &after));
                    }
                }
            }
        }
        self
    }

    fn set_key(&mut self, id: TyId, known: &Known) {
        let schema = (known.schema)(&mut SchemaGenerator::default());
        let next = self.types.len();
        let Form::Object(map) = &mut self.types[id].form else { return };
        map.twins = Some(known.twins);
        // schemars has described an integer by a pattern already.
        if map.key.is_none()
            && map.patterns.is_empty()
            && let Ok(key) = compile::compile(&schema.as_value().to_string(), Some(&[]))
        {
            map.key = Some(next);
            self.types.push(key[ROOT].clone());
        }
    }

    /// Each type that `id` holds, with the JSON that goes before and after a value of it.
    fn ways_into(&self, id: TyId) -> Vec<(TyId, String, String)> {
        let mut ways = Vec::new();
        match &self[id].form {
            Form::Optional { some, .. } => ways.push((*some, String::new(), String::new())),
            Form::Union(union) => {
                for &branch in &union.branches {
                    ways.push((branch, String::new(), String::new()));
                }
            }
            Form::List(list) => {
                let mut opening = "[".to_owned();
                for &item in &list.prefix {
                    ways.push((item, opening.clone(), "]".to_owned()));
                    opening += &format!("{},", self.blank(item));
                }
                ways.push((list.item, opening, "]".to_owned()));
            }
            Form::Object(object) => {
                let way = |key: &str, inner: TyId| {
                    (inner, format!("{{{}:", quoted(key)), self.closing(object, Some(key)))
                };
                for field in &object.fields {
                    ways.push(way(&field.name, field.ty));
                }
                for entry in object.entry_types() {
                    ways.push(way(Cursor::SKIPPED_KEY, entry));
                }
            }
            _ => {}
        }
        ways
    }

    /// The end of `object` after the key `given`. Serde may want a tag before it reads any map.
    fn closing(&self, object: &Object, given: Option<&str>) -> String {
        let mut others = String::new();
        for field in &object.fields {
            if field.required && Some(field.name.as_str()) != given {
                others += &format!(",{}:{}", quoted(&field.name), self.blank(field.ty));
            }
        }
        others + "}"
    }

    /// A value that type `id` is likely to take.
    fn blank(&self, id: TyId) -> String {
        match &self[id].form {
            Form::Choice(choices) => quoted(choices.values.first().map_or("", String::as_str)),
            Form::String => quoted(""),
            Form::Integer | Form::Number | Form::Decimal => "1".into(),
            Form::Bool => "true".into(),
            Form::List(_) => "[]".into(),
            Form::Object(_) => "{}".into(),
            _ => "null".into(),
        }
    }
}
