//! What the derive's output calls. None of it is public API.
//!
//! The derive only describes a type as data. Turning that into JSON Schema happens here, once for
//! all types, which keeps the generated code small.

#![allow(missing_docs)]

mod applicable;
mod dates;
mod description;
mod enums;
mod features;
mod flatten;
mod probe;
mod structs;
mod values;

#[cfg(feature = "stream")]
pub use crate::read::stream::partial::{
    Change, HasPartial, Partial, fill_fields, fill_items, fill_whole, fill_within,
};
pub use crate::schema::hooks::Check;
pub use applicable::{
    Accepts, Choice, Items, Length, List, MaybeNumber, NotANumber, Number, Range, Sourced, Text,
    has_choice,
};
pub use dates::DateTime;
pub use description::{
    Always, Attr, Body, Container, Data, Field, Foreign, Maybe, NULL, Present, Tagging, Variant,
    Wire, from_no_keys, json, list, verdict,
};
pub use features::{if_stream, needs_pattern, needs_sources, needs_stream};
pub use schemars::{JsonSchema, Schema, SchemaGenerator};
pub use serde::de::{Deserialize, DeserializeOwned};
pub use std::borrow::Cow;

use crate::schema::hooks::{self, Hook};
use serde_json::{Value, json};
use std::any::TypeId;

/// Tells apart types of one name, even within one module.
pub fn id<T: 'static>() -> Cow<'static, str> {
    format!("{:?}", TypeId::of::<T>()).into()
}

/// The JSON Schema of a derived type.
pub fn describe(generator: &mut SchemaGenerator, container: &Container<'_>) -> Schema {
    let body = match &container.body {
        Body::Struct(data) => structs::schema(generator, data, container.closed),
        Body::Enum { tagging, variants, select } => {
            enums::schema(generator, tagging, variants, *select, container.closed)
        }
    };
    let mut schema = values::constrained(body, container.attrs);
    if container.may_be_key() && hooks::collecting() {
        let own = (container.reference)(generator).to_value();
        let pattern = format!("{}{}", hooks::KEY_TYPE, own["$ref"].as_str().unwrap_or_default());
        schema = json!({ "allOf": [schema], "anyOf": [{ "type": "string", "pattern": pattern }] });
        if let Some(twins) = container.twins {
            schema[hooks::TWINS] = json!(hooks::register(Hook::Twins(twins)));
        }
    }
    Schema::try_from(schema).unwrap_or_default()
}

/// Sets one of this crate's own keywords, unless the schema is being made for someone else.
fn set_private(schema: &mut Value, keyword: &str, value: Value) {
    if hooks::collecting() {
        schema[keyword] = value;
    }
}
