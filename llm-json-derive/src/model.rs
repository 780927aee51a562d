//! A type as serde reads it, with its `#[llm(...)]` attributes.

use crate::attrs::Attrs;
use syn::{ExprPath, Generics, Ident, Type, Visibility};

pub(crate) struct Container {
    pub(crate) ident: Ident,
    pub(crate) visibility: Visibility,
    pub(crate) generics: Generics,
    pub(crate) name: String,
    pub(crate) denies_unknown_fields: bool,
    /// Whether `try_from` may refuse a value of the right shape.
    pub(crate) converts_fallibly: bool,
    pub(crate) attrs: Attrs,
    pub(crate) body: Body,
}

pub(crate) enum Body {
    Struct(Data),
    Enum(Tagging, Vec<Variant>),
}

pub(crate) enum Tagging {
    External,
    Internal { tag: String },
    Adjacent { tag: String, content: String },
}

pub(crate) struct Variant {
    pub(crate) ident: Ident,
    pub(crate) name: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) catches_all: bool,
    pub(crate) untagged: bool,
    pub(crate) attrs: Attrs,
    pub(crate) data: Data,
}

/// Only the fields that are deserialized.
pub(crate) struct Data {
    pub(crate) style: Style,
    pub(crate) fields: Vec<Field>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Unit,
    Newtype,
    Tuple,
    Named,
}

pub(crate) struct Field {
    /// Its name and visibility in Rust, if it has a name.
    pub(crate) member: Option<(Ident, Visibility)>,
    pub(crate) name: String,
    pub(crate) ty: Type,
    pub(crate) aliases: Vec<String>,
    pub(crate) default: Option<DefaultFrom>,
    pub(crate) flatten: bool,
    pub(crate) deserialize_with: Option<ExprPath>,
    pub(crate) attrs: Attrs,
}

/// Where serde gets the value of a field whose key is absent.
pub(crate) enum DefaultFrom {
    /// The field's type implements `Default`.
    Type,
    Function(ExprPath),
    /// The struct has a default for all its fields.
    Container,
}

impl Container {
    pub(crate) fn all_data(&self) -> Vec<&Data> {
        match &self.body {
            Body::Struct(data) => vec![data],
            Body::Enum(_, variants) => variants.iter().map(|variant| &variant.data).collect(),
        }
    }

    /// The fields that the model sees.
    pub(crate) fn all_fields(&self) -> impl Iterator<Item = &Field> {
        let fields = self.all_data().into_iter().flat_map(|data| &data.fields);
        fields.filter(|field| !field.attrs.is_skipped)
    }
}

impl Data {
    /// One value of type `ty`, which stands for all that the user's fields hold.
    pub(crate) fn standing_for(ty: Type, deserialize_with: Option<ExprPath>) -> Self {
        let field = Field {
            member: None,
            name: String::new(),
            ty,
            aliases: Vec::new(),
            default: None,
            flatten: false,
            deserialize_with,
            attrs: Attrs::default(),
        };
        Self { style: Style::Newtype, fields: vec![field] }
    }
}

impl Field {
    /// The type whose JSON the field has, and to which its rules apply.
    pub(crate) fn wire_type(&self) -> &Type {
        self.attrs.wire.as_ref().unwrap_or(&self.ty)
    }
}
