//! Builds the model, letting serde's own code interpret serde's attributes. That code has no stable
//! API, so no other module sees it.

use crate::attrs::{Attrs, Site};
use crate::entry;
use crate::errors::Errors;
use crate::model::{Body, Container, Data, DefaultFrom, Field, Style, Tagging, Variant};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use serde_derive_internals::attr::{self, TagType};
use serde_derive_internals::name::Name;
use serde_derive_internals::{Ctxt, Derive, ast, replace_receiver};
use std::collections::BTreeSet;
use syn::{Attribute, DeriveInput, ExprPath, Meta, Type, parse_quote};

/// The keys that bear on what is accepted. Others are hidden, so that one from a later serde is
/// no error here.
const KEYS: &[&str] = &[
    "alias",
    "content",
    "default",
    "deny_unknown_fields",
    "deserialize_with",
    "flatten",
    "from",
    "other",
    "remote",
    "rename",
    "rename_all",
    "rename_all_fields",
    "skip",
    "skip_deserializing",
    "tag",
    "transparent",
    "try_from",
    "untagged",
    "with",
];

pub(crate) fn container(mut input: DeriveInput, errors: &mut Errors) -> Option<Container> {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        errors.add(lifetime, "a value outlives its reply, so it cannot borrow; use owned fields");
        return None;
    }
    replace_receiver(&mut input);
    hide_other_keys(&mut input);
    let context = Ctxt::new();
    let private = Ident::new("__private", Span::call_site());
    let serde = ast::Container::from_ast(&context, &input, Derive::Deserialize, &private);
    // `#[derive(Deserialize)]` reports these.
    let _ = context.check();
    let serde = serde?;
    if let Some(remote) = serde.attrs.remote() {
        errors.add(remote, "a remote definition cannot derive `LlmOutput`; put `#[llm(wire = ...)]` on the field that uses it");
        return None;
    }
    Some(Container {
        ident: input.ident.clone(),
        visibility: input.vis.clone(),
        generics: input.generics.clone(),
        name: serde.attrs.name().deserialize_name().value.clone(),
        denies_unknown_fields: serde.attrs.deny_unknown_fields(),
        converts_fallibly: serde.attrs.type_try_from().is_some(),
        attrs: Attrs::parse(&input.attrs, Site::Type, errors),
        body: body(&serde, errors),
    })
}

fn hide_other_keys(input: &mut DeriveInput) {
    fn of_fields(fields: &mut syn::Fields) -> impl Iterator<Item = &mut Attribute> {
        fields.iter_mut().flat_map(|field| &mut field.attrs)
    }
    let inner: Vec<&mut Attribute> = match &mut input.data {
        syn::Data::Struct(data) => of_fields(&mut data.fields).collect(),
        syn::Data::Enum(data) => (data.variants.iter_mut())
            .flat_map(|variant| variant.attrs.iter_mut().chain(of_fields(&mut variant.fields)))
            .collect(),
        syn::Data::Union(_) => Vec::new(),
    };
    let matters = |entry: &TokenStream| {
        entry.clone().into_iter().next().is_some_and(|key| KEYS.contains(&&*key.to_string()))
    };
    for attribute in input.attrs.iter_mut().chain(inner) {
        if let Meta::List(list) = &mut attribute.meta
            && list.path.is_ident("serde")
        {
            let kept = entry::split(list.tokens.clone()).into_iter().filter(matters);
            list.tokens = quote!(#(#kept),*);
        }
    }
}

fn body(serde: &ast::Container<'_>, errors: &mut Errors) -> Body {
    if let Some(source) = serde.attrs.type_try_from().or(serde.attrs.type_from()) {
        let reason = "this type is read as another; put the attribute on that type's fields";
        for field in serde.data.all_fields() {
            forbid(&field.original.attrs, reason, errors);
        }
        if let ast::Data::Enum(variants) = &serde.data {
            for variant in variants {
                forbid(&variant.original.attrs, reason, errors);
            }
        }
        return Body::Struct(Data::standing_for(source.clone(), None));
    }
    match &serde.data {
        ast::Data::Struct(style, fields) => {
            let mut data = data(*style, fields, errors);
            if !serde.attrs.default().is_none() {
                for field in &mut data.fields {
                    field.default = Some(DefaultFrom::Container);
                }
            }
            if serde.attrs.transparent() {
                let read = fields.iter().filter(|field| !field.attrs.skip_deserializing());
                let chosen = data
                    .fields
                    .into_iter()
                    .zip(read)
                    .filter(|(_, serde)| serde.attrs.transparent());
                data.fields = chosen.map(|(field, _)| field).collect();
                data.style = if data.fields.is_empty() { Style::Unit } else { Style::Newtype };
            }
            Body::Struct(data)
        }
        ast::Data::Enum(variants) => {
            let tagging = match serde.attrs.tag() {
                TagType::External | TagType::None => Tagging::External,
                TagType::Internal { tag } => Tagging::Internal { tag: tag.clone() },
                TagType::Adjacent { tag, content } => {
                    Tagging::Adjacent { tag: tag.clone(), content: content.clone() }
                }
            };
            let untagged = matches!(serde.attrs.tag(), TagType::None);
            let variants = variants.iter().filter_map(|serde| variant(serde, untagged, errors));
            Body::Enum(tagging, variants.collect())
        }
    }
}

fn variant(serde: &ast::Variant<'_>, untagged: bool, errors: &mut Errors) -> Option<Variant> {
    let forbid_on_fields = |reason: &str, errors: &mut Errors| {
        for field in &serde.fields {
            forbid(&field.original.attrs, reason, errors);
        }
    };
    if serde.attrs.skip_deserializing() {
        forbid(&serde.original.attrs, SKIPPED, errors);
        forbid_on_fields(SKIPPED, errors);
        return None;
    }
    let attrs = Attrs::parse(&serde.original.attrs, Site::Variant, errors);
    let data = match serde.attrs.deserialize_with() {
        Some(function) => {
            forbid_on_fields(
                "the variant's own function reads this field; use a `check` on the type",
                errors,
            );
            let types = serde.fields.iter().map(|field| field.ty);
            Data::standing_for(parse_quote!((#(#types),*)), Some(function.clone()))
        }
        None => data(serde.style, &serde.fields, errors),
    };
    let name = serde.attrs.name().deserialize_name().value.clone();
    Some(Variant {
        ident: serde.ident.clone(),
        aliases: other_names(serde.attrs.aliases(), &name),
        name,
        catches_all: serde.attrs.other(),
        untagged: untagged || serde.attrs.untagged(),
        attrs,
        data,
    })
}

const SKIPPED: &str = "serde skips this, so the attribute would do nothing; remove it";

fn data(style: ast::Style, fields: &[ast::Field<'_>], errors: &mut Errors) -> Data {
    let fields: Vec<Field> = fields.iter().filter_map(|serde| field(serde, errors)).collect();
    let style = match style {
        ast::Style::Struct => Style::Named,
        ast::Style::Tuple => Style::Tuple,
        ast::Style::Newtype if !fields.is_empty() => Style::Newtype,
        ast::Style::Newtype | ast::Style::Unit => Style::Unit,
    };
    Data { style, fields }
}

fn field(serde: &ast::Field<'_>, errors: &mut Errors) -> Option<Field> {
    if serde.attrs.skip_deserializing() {
        forbid(&serde.original.attrs, SKIPPED, errors);
        return None;
    }
    let name = serde.attrs.name().deserialize_name().value.clone();
    let default = match serde.attrs.default() {
        attr::Default::None => None,
        attr::Default::Default => Some(DefaultFrom::Type),
        attr::Default::Path(function) => Some(DefaultFrom::Function(function.clone())),
    };
    let mut attrs = Attrs::parse(&serde.original.attrs, Site::Field, errors);
    if attrs.wire.is_none() {
        attrs.wire = serde.attrs.deserialize_with().and_then(wire_of_time_helper);
    }
    Some(Field {
        member: serde.original.ident.clone().map(|ident| (ident, serde.original.vis.clone())),
        aliases: other_names(serde.attrs.aliases(), &name),
        name,
        ty: serde.ty.clone(),
        default,
        flatten: serde.attrs.flatten(),
        deserialize_with: serde.attrs.deserialize_with().cloned(),
        attrs,
    })
}

/// The JSON that `function` reads, if it is one of the `time` crate's readers of RFC 3339.
fn wire_of_time_helper(function: &ExprPath) -> Option<Type> {
    let names: Vec<String> =
        function.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    match names[..] {
        ["time", "serde", "rfc3339" | "iso8601", "deserialize"] => {
            Some(parse_quote!(__llm::DateTime))
        }
        ["time", "serde", "rfc3339" | "iso8601", "option", "deserialize"] => {
            Some(parse_quote!(::core::option::Option<__llm::DateTime>))
        }
        _ => None,
    }
}

fn other_names(aliases: &BTreeSet<Name>, name: &str) -> Vec<String> {
    aliases.iter().map(|alias| alias.value.clone()).filter(|alias| alias != name).collect()
}

fn forbid(attributes: &[Attribute], reason: &str, errors: &mut Errors) {
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("llm")) {
        errors.add(&attribute.meta, reason);
    }
}
