//! JSON whose keys keep their order, whatever features `serde_json` was built with.

use crate::base::tree::{Cursor, Kind};
use crate::schema::with_parsed;
use serde::{Serialize, Serializer};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Json {
    Leaf(Value),
    List(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Json {
    pub(super) const EMPTY: Self = Self::Object(Vec::new());

    /// The value that `text`, which is valid JSON, spells.
    pub(super) fn parsed(text: &str) -> Self {
        Self::Leaf(text.parse().unwrap_or_default())
    }

    /// As [`Self::parsed`], keeping the order of keys.
    pub(super) fn parsed_in_order(text: &str) -> Self {
        with_parsed(text, Self::copied).unwrap_or(Self::EMPTY)
    }

    fn copied(value: Cursor<'_>) -> Self {
        match value.kind() {
            Kind::Object => {
                let mut members = Vec::new();
                for member in value.members() {
                    members.push((member.key().to_owned(), Self::copied(member)));
                }
                Self::Object(members)
            }
            Kind::Array => Self::List(value.children().map(Self::copied).collect()),
            _ => Self::parsed(&value.to_json()),
        }
    }

    pub(super) fn leaf(value: impl Into<Value>) -> Self {
        Self::Leaf(value.into())
    }

    pub(super) fn of_type(name: &str) -> Self {
        Self::EMPTY.with("type", Self::leaf(name))
    }

    pub(super) fn names(names: &[String]) -> Self {
        Self::List(names.iter().map(|name| Self::leaf(name.as_str())).collect())
    }

    /// The list of the values that `texts` spell.
    pub(super) fn parsed_list(texts: &[String]) -> Self {
        Self::List(texts.iter().map(|text| Self::parsed(text)).collect())
    }

    pub(super) fn with(mut self, key: &str, value: Self) -> Self {
        self.set(key, value);
        self
    }

    pub(super) fn without(mut self, keys: &[&str]) -> Self {
        if let Self::Object(members) = &mut self {
            members.retain(|member| !keys.contains(&member.0.as_str()));
        }
        self
    }

    pub(super) fn set(&mut self, key: &str, value: Self) {
        let Self::Object(members) = self else { return };
        match members.iter_mut().find(|member| member.0 == key) {
            Some(member) => member.1 = value,
            None => members.push((key.to_owned(), value)),
        }
    }

    pub(super) fn members(&self) -> &[(String, Self)] {
        if let Self::Object(members) = self { members } else { &[] }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        self.members().iter().find(|member| member.0 == key).map(|member| &member.1)
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        if let Self::Leaf(value) = self { value.as_str() } else { None }
    }

    /// The text under `key`.
    pub(super) fn str_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// The items of the list under `key`; none if there is no such list.
    pub(super) fn items_at(&self, key: &str) -> &[Self] {
        if let Some(Self::List(items)) = self.get(key) { items } else { &[] }
    }

    /// This JSON Schema with each bound, length, pattern and format moved into a description.
    pub(super) fn with_rules_in_words(&self) -> Self {
        const RULES: &[&str] = &[
            "minimum",
            "maximum",
            "exclusiveMinimum",
            "exclusiveMaximum",
            "multipleOf",
            "minLength",
            "maxLength",
            "minItems",
            "maxItems",
            "pattern",
            "format",
        ];
        let members = match self {
            Self::Leaf(_) => return self.clone(),
            Self::List(all) => {
                return Self::List(all.iter().map(Self::with_rules_in_words).collect());
            }
            Self::Object(members) => members,
        };
        let mut schema = Self::EMPTY;
        let mut rules = Vec::new();
        for (key, value) in members {
            match (key.as_str(), value) {
                (_, Self::Leaf(rule)) if RULES.contains(&key.as_str()) => {
                    rules.push(format!("{key}: {rule}"))
                }
                (
                    "properties" | "patternProperties" | "$defs" | "definitions",
                    Self::Object(named),
                ) => {
                    let mut rewritten = Vec::new();
                    for (name, one) in named {
                        rewritten.push((name.clone(), one.with_rules_in_words()));
                    }
                    schema.set(key, Self::Object(rewritten));
                }
                (
                    "items" | "prefixItems" | "additionalProperties" | "anyOf" | "oneOf" | "allOf",
                    inner,
                ) => {
                    schema.set(key, inner.with_rules_in_words());
                }
                (_, other) => schema.set(key, other.clone()),
            }
        }
        if !rules.is_empty() {
            let own = schema.str_at("description").unwrap_or_default();
            let description = format!("{own} ({})", rules.join("; "));
            schema.set("description", Self::leaf(description.trim_start()));
        }
        schema
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Leaf(value) => value.serialize(serializer),
            Self::List(items) => serializer.collect_seq(items),
            Self::Object(members) => {
                serializer.collect_map(members.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}
