//! Writes objects and maps, re-encoding them where a target has no optional or free keys.

use super::json::Json;
use super::target::Target;
use super::writer::{Writer, nullable};
use crate::base::text::quoted;
use crate::schema::facts::Optionals;
use crate::schema::{Encoding, Field, Form, Object, Rest, SchemaError, TyId};

type Properties = Vec<(String, Json)>;

impl Writer<'_> {
    /// An object with exactly these properties.
    pub(super) fn record(&self, properties: Properties) -> Json {
        let required = Json::names(&keys_of(&properties));
        self.with_properties(properties, required).with("additionalProperties", Json::leaf(false))
    }

    fn with_properties(&self, properties: Properties, required: Json) -> Json {
        let order = keys_of(&properties);
        let mut schema = Json::of_type("object")
            .with("properties", Json::Object(properties))
            .with("required", required);
        if self.target.has(|facts| facts.wants_property_ordering) && !order.is_empty() {
            schema.set("propertyOrdering", Json::names(&order));
        }
        schema
    }

    pub(super) fn object(&mut self, object: &Object, remarks: &mut Vec<String>) -> Json {
        let graph = self.graph;
        let mut properties = Vec::new();
        let mut required = Vec::new();
        for field in graph.possible_fields(object) {
            let (schema, is_required) = self.field(field);
            if is_required {
                required.push(field.name.clone());
            }
            properties.push((field.name.clone(), self.annotate(schema, &field.notes, Vec::new())));
        }
        if self.encoding.closed_objects && object.is_map() {
            let entries = self.entries(object, remarks);
            if object.fields.is_empty() {
                return entries;
            }
            required.push(Encoding::ENTRIES.to_owned());
            properties.push((Encoding::ENTRIES.to_owned(), entries));
        }
        let listed_keys = match object.key {
            Some(key) if self.lists_choice_keys() => graph[key].choices(),
            _ => None,
        };
        if let Some(keys) = listed_keys {
            for key in &keys.values {
                if !object.declares(key) {
                    properties.push((key.clone(), self.entry_value(object)));
                }
            }
        }
        let schema = if properties.is_empty() && object.is_map() {
            Json::of_type("object")
        } else {
            self.with_properties(properties, Json::names(&required))
        };
        if self.target == Target::Standard {
            return self.with_declared_rest(schema, object);
        }
        if self.encoding.closed_objects || listed_keys.is_some() || !object.is_map() {
            return schema.with("additionalProperties", Json::leaf(false));
        }
        self.with_free_keys(schema, object, remarks)
    }

    /// Whether a map whose keys are choices is written with an optional property for each.
    fn lists_choice_keys(&self) -> bool {
        self.target != Target::Standard && !self.encoding.closed_objects
    }

    /// The field's schema, and whether it is required.
    fn field(&mut self, field: &Field) -> (Json, bool) {
        if field.null_differs {
            return (self.omissible(field), false);
        }
        let is_rationed = self.optional_left.is_some();
        if field.required && !(field.is_offered_null && is_rationed) {
            return (self.write(field.ty), !self.encoding.may_omit(self.graph, field));
        }
        if let Some(left @ 1..) = &mut self.optional_left {
            *left -= 1;
            return (self.write(self.graph.present(field.ty)), false);
        }
        let schema = self.write(field.ty);
        if !is_rationed && !self.target.has(|facts| facts.optionals == Optionals::AsNullable) {
            return (schema, false);
        }
        (if self.graph.present(field.ty) == field.ty { nullable(schema) } else { schema }, true)
    }

    /// The schema of a field that must stay both optional and nullable.
    fn omissible(&mut self, field: &Field) -> Json {
        if self.target.has(|facts| facts.optionals == Optionals::AsNullable) {
            self.fault = Some(SchemaError::new(format!(
                "this dialect requires every key, but leaving {} out does not mean the same as \
                 null; send the schema in the prompt, or give the field a default of null",
                quoted(&field.name)
            )));
        }
        self.optional_left = self.optional_left.map(|left| left.saturating_sub(1));
        self.write(field.ty)
    }

    /// The schema of the value of any undeclared key.
    fn entry_value(&mut self, map: &Object) -> Json {
        let types: Vec<TyId> = map.entry_types().collect();
        self.any_of(&types)
    }

    fn entries(&mut self, map: &Object, remarks: &mut Vec<String>) -> Json {
        add_key_patterns(map, remarks);
        let key = match map.key {
            Some(key) => self.write(key),
            None => Json::of_type("string"),
        };
        let value = self.entry_value(map);
        let entry =
            self.record(vec![(Encoding::KEY.to_owned(), key), (Encoding::VALUE.to_owned(), value)]);
        Json::of_type("array").with("items", entry)
    }

    fn with_declared_rest(&mut self, mut schema: Json, object: &Object) -> Json {
        if !object.patterns.is_empty() {
            let mut entries = Vec::new();
            for (pattern, ty) in object.patterns.iter().zip(object.entry_types()) {
                entries.push((pattern.source().to_owned(), self.write(ty)));
            }
            schema.set("patternProperties", Json::Object(entries));
        }
        // `propertyNames` would bear on the fields' names too, and takes only strings.
        if let Some(key) = object.key
            && object.fields.is_empty()
            && self.graph[key].is_text()
        {
            schema.set("propertyNames", self.write(key));
        }
        match object.rest {
            Rest::Drop => schema,
            Rest::Deny => schema.with("additionalProperties", Json::leaf(false)),
            Rest::Keep(ty) => schema.with("additionalProperties", self.write(ty)),
        }
    }

    fn with_free_keys(&mut self, schema: Json, map: &Object, remarks: &mut Vec<String>) -> Json {
        let key_pattern = match (&map.patterns[..], map.key.map(|key| &self.graph[key].form)) {
            ([first, ..], _) => first.portable(),
            (_, Some(Form::Integer | Form::Number)) => Some("^-?(0|[1-9][0-9]{0,17})$".to_owned()),
            (_, Some(Form::Bool)) => Some("^(true|false)$".to_owned()),
            _ => None,
        };
        if let Some(pattern) = key_pattern
            && self.target.has(|facts| facts.takes_key_patterns)
            && let Some(first) = map.entry_types().next()
        {
            let entry = Json::EMPTY.with(&pattern, self.any_of(&[first]));
            return schema
                .with("patternProperties", entry)
                .with("additionalProperties", Json::leaf(false));
        }
        add_key_patterns(map, remarks);
        if let Some(key) = map.key {
            let ty = &self.graph[key];
            let mut phrases = vec![self.graph.phrase(key)];
            for rule in &ty.rules {
                if !rule.is_remote() {
                    phrases.push(rule.phrase(ty));
                }
            }
            phrases.extend_from_slice(&ty.rules_in_words);
            remarks.push(format!("each key is {}", phrases.join(", ")));
        }
        schema.with("additionalProperties", self.entry_value(map))
    }
}

fn keys_of(properties: &Properties) -> Vec<String> {
    properties.iter().map(|(key, _)| key.clone()).collect()
}

fn add_key_patterns(map: &Object, remarks: &mut Vec<String>) {
    for pattern in &map.patterns {
        remarks.push(format!("keys matching /{}/", pattern.source()));
    }
}
