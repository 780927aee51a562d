//! The schemas of structs, and of the content of variants.

use super::description::{Attr, Data, Field};
use super::{flatten, set_private, values};
use crate::schema::hooks::{self, Hook};
use schemars::SchemaGenerator;
use serde_json::{Value, json};

/// One key of an object.
pub(super) struct Property<'a> {
    pub(super) name: &'static str,
    pub(super) schema: Value,
    pub(super) required: bool,
    /// Where its other spellings are.
    pub(super) attrs: &'a [Attr<'a>],
}

pub(super) fn schema(generator: &mut SchemaGenerator, data: &Data<'_>, closed: bool) -> Value {
    match data {
        Data::Unit => json!({ "type": "null" }),
        Data::Newtype(field) => field.schema(generator),
        Data::Tuple(fields) => {
            let items: Vec<Value> = fields.iter().map(|field| field.schema(generator)).collect();
            let required = fields.iter().position(Field::has_default).unwrap_or(fields.len());
            json!({ "type": "array", "prefixItems": items, "minItems": required, "maxItems": fields.len() })
        }
        Data::Named(fields) => named(generator, None, fields, closed),
    }
}

/// An object of `fields`, after `tag` if there is one.
pub(super) fn named<'a>(
    generator: &mut SchemaGenerator,
    tag: Option<Property<'a>>,
    fields: &'a [Field<'a>],
    closed: bool,
) -> Value {
    let mut run = Vec::new();
    if let Some(tag) = tag {
        run.push(tag);
    }
    let mut parts = Vec::new();
    for field in fields {
        if field.attrs.iter().any(|attr| matches!(attr, Attr::Flatten)) {
            parts.push(object(std::mem::take(&mut run), false));
            parts.push(flatten::flattened(generator, field));
        } else if field.attrs.iter().any(|attr| matches!(attr, Attr::Skip)) {
            mark_skipped(field, &mut run);
        } else {
            run.push(property(generator, field));
        }
    }
    if parts.is_empty() {
        return object(run, closed);
    }
    parts.push(object(run, false));
    let mut schema = flatten::merged(parts);
    if closed {
        schema["unevaluatedProperties"] = json!(false);
    }
    schema
}

fn property<'a>(generator: &mut SchemaGenerator, field: &Field<'a>) -> Property<'a> {
    let mut schema = field.schema(generator);
    set_private(&mut schema, hooks::PARSE, json!(hooks::register(Hook::Parse(field.wire.parse))));
    if field.attrs.iter().any(|attr| matches!(attr, Attr::Verbatim)) {
        set_private(&mut schema, hooks::VERBATIM, json!(true));
    }
    if field.attrs.iter().any(|attr| matches!(attr, Attr::Key)) {
        set_private(&mut schema, hooks::KEY, json!(true));
    }
    if field.attrs.iter().any(|attr| matches!(attr, Attr::Default { is_null } if !is_null())) {
        set_private(&mut schema, hooks::NULL_DIFFERS, json!(true));
    }
    let required = !field.has_default() && !(field.wire.is_optional)();
    Property { name: field.name, schema, required, attrs: field.attrs }
}

/// Adds a mark on each key by which serde would fill in `field`. A schema for others has none.
fn mark_skipped(field: &Field<'_>, properties: &mut Vec<Property<'_>>) {
    if !hooks::collecting() {
        return;
    }
    let mark =
        |name| Property { name, schema: json!({ hooks::SKIP: true }), required: false, attrs: &[] };
    for attr in field.attrs {
        if let Attr::Alias(alias) = *attr {
            properties.push(mark(alias));
        }
    }
    properties.push(mark(field.name));
}

pub(super) fn object(properties: Vec<Property<'_>>, closed: bool) -> Value {
    let mut order = Vec::new();
    let mut required = Vec::new();
    for property in &properties {
        order.push(Value::from(property.name));
        if property.required {
            required.push(Value::from(property.name));
        }
    }
    let mut schema = json!({ "type": "object", "properties": {}, "required": required });
    set_private(&mut schema, hooks::ORDER, Value::Array(order));
    for property in properties {
        values::add_spellings(&mut schema, property.name, property.attrs);
        schema["properties"][property.name] = property.schema;
    }
    if closed {
        schema["additionalProperties"] = json!(false);
    }
    schema
}
