//! One value of an answer, and where it came from.

use crate::base::tree::{self, Cursor};
use crate::schema::TyId;
use serde_json::Value;
use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    #[default]
    Null,
    Bool,
    Number,
    /// A number that is written as a string, so that no digit is lost to a float.
    Decimal,
    Text,
    List,
    /// A list whose items are unique, so that their order does not count.
    Set,
    Object,
}

/// Where a value was written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Origin {
    /// The attempt, by its place in the run.
    pub(crate) attempt: usize,
    /// The bytes of that attempt's reply.
    pub(crate) span: Range<usize>,
    /// The piece of a long source that the reply was about.
    pub(crate) piece: Option<usize>,
}

/// A value, with all that is in it. Two are equal if their type would take them as the same.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    /// Empty unless it is a member of an object.
    pub(crate) key: Box<str>,
    pub(crate) kind: Kind,
    /// A scalar's text: decoded for a string, otherwise as JSON has it.
    pub(crate) text: Box<str>,
    pub(crate) children: Vec<Node>,
    /// Whether it is an item of a list or an entry of a map, and not a field.
    pub(crate) is_item: bool,
    /// Whether it is a list in which each place has a meaning of its own.
    pub(crate) is_tuple: bool,
    /// Whether it is a null that does not mean the same as leaving its field out.
    pub(crate) is_stated_null: bool,
    /// The type of its place, unless the schema has no such place.
    pub(crate) slot: Option<TyId>,
    /// That type less its options and unions, unless the value fits none of them.
    pub(crate) ty: Option<TyId>,
    pub(crate) origin: Origin,
    /// Tells it from all other values of the pieces that are being merged, or of a value that is being
    /// updated. Otherwise it is 0.
    pub(crate) serial: u32,
}

impl Node {
    /// A copy of a value in the reply to `attempt`. It has no types until it is [typed](Self::typed).
    pub(crate) fn of(value: Cursor<'_>, attempt: usize) -> Self {
        let (kind, text) = match value.kind() {
            tree::Kind::Null => (Kind::Null, ""),
            tree::Kind::False => (Kind::Bool, "false"),
            tree::Kind::True => (Kind::Bool, "true"),
            tree::Kind::Integer | tree::Kind::Float => (Kind::Number, value.text()),
            tree::Kind::String | tree::Kind::Bare => (Kind::Text, value.text()),
            tree::Kind::Array => (Kind::List, ""),
            tree::Kind::Object => (Kind::Object, ""),
        };
        let origin = Origin { attempt, span: value.span(), piece: None };
        // `collect` would make room for four at least, and most rows have fewer.
        let mut children = Vec::with_capacity(value.children().len());
        for child in value.children() {
            children.push(match kind {
                Kind::Object => Self::of(child, attempt).keyed(child.key()),
                _ => Self { is_item: true, ..Self::of(child, attempt) },
            });
        }
        Self { kind, text: text.into(), children, origin, ..Self::default() }
    }

    pub(crate) fn keyed(self, key: &str) -> Self {
        Self { key: key.into(), ..self }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.kind == Kind::Null
    }

    /// Whether it is a null that says no more than an absent field would.
    pub(crate) fn is_absent(&self) -> bool {
        self.is_null() && !self.is_stated_null
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self.kind, Kind::List | Kind::Set)
    }

    pub(crate) fn is_container(&self) -> bool {
        self.is_list() || self.kind == Kind::Object
    }

    /// Whether it holds no scalar but null, as `{"tags": [], "note": null}` does.
    pub(crate) fn is_empty(&self) -> bool {
        self.is_absent() || self.is_container() && self.children.iter().all(Self::is_empty)
    }

    pub(crate) fn member(&self, key: &str) -> Option<&Self> {
        if self.kind != Kind::Object {
            return None;
        }
        self.children.iter().find(|member| &*member.key == key)
    }

    /// Whether it is a [`Cited`](crate::Cited).
    pub(crate) fn is_cited(&self) -> bool {
        self.children.len() == 2
            && ["quote", "value"]
                .iter()
                .all(|key| self.member(key).is_some_and(|member| !member.is_item))
    }

    /// Whether it is one, and `member` is its quote.
    pub(crate) fn has_as_quote(&self, member: &Self) -> bool {
        &*member.key == "quote" && self.is_cited()
    }

    /// It less its quote, if it has one.
    pub(crate) fn judged(&self) -> &Self {
        match self.member("value") {
            Some(value) if self.is_cited() => value,
            _ => self,
        }
    }

    /// Shows `visit` this value and each one in it, holders first.
    pub(crate) fn for_each<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        for child in &self.children {
            child.for_each(visit);
        }
    }
}

impl From<&Value> for Node {
    fn from(value: &Value) -> Self {
        let scalar = |kind: Kind, text: &str| Self { kind, text: text.into(), ..Self::default() };
        let holding = |kind: Kind, children: Vec<Self>| Self { kind, children, ..Self::default() };
        match value {
            Value::Null => Self::default(),
            Value::Bool(value) => scalar(Kind::Bool, &value.to_string()),
            Value::Number(number) => scalar(Kind::Number, &number.to_string()),
            Value::String(text) => scalar(Kind::Text, text),
            Value::Array(items) => {
                let mut children = Vec::with_capacity(items.len());
                for item in items {
                    children.push(Self { is_item: true, ..item.into() });
                }
                holding(Kind::List, children)
            }
            Value::Object(members) => {
                let mut children = Vec::with_capacity(members.len());
                for (key, value) in members {
                    children.push(Self::from(value).keyed(key));
                }
                holding(Kind::Object, children)
            }
        }
    }
}
