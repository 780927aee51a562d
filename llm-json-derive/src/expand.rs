//! Writes the checked model out as data for the runtime, inside an impl of `JsonSchema`.

use crate::attrs::{Attrs, Kind, Rule, Site};
use crate::bounds::{mentions_parameter, with_bounds};
use crate::entry::{Known, Value};
use crate::errors::Errors;
use crate::model::{Body, Container, Data, DefaultFrom, Field, Style, Tagging, Variant};
use crate::partial;
use crate::valid::{Assertions, item_type};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, ExprPath, Generics, parse_quote};

pub(crate) fn container(container: &Container, assertions: Assertions) -> TokenStream {
    let Container { ident, name, denies_unknown_fields: closed, .. } = container;
    let runtime = container.attrs.runtime.clone().unwrap_or(parse_quote!(::llm_json_core));
    let generics = with_bounds(container);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let Assertions { free, generic, features } = assertions;

    let mut attrs = common(&container.attrs);
    attrs.extend(container.attrs.rules.iter().filter_map(|rule| match &rule.kind {
        Kind::Check(function) => Some(check(function, &deserialized(&quote!(Self)))),
        _ => None,
    }));
    if container.converts_fallibly {
        attrs.push(parses(&quote!(Self)));
    }
    // Only a newtype or an enum can be a map's key.
    let twins = match &container.body {
        Body::Struct(Data { style: Style::Newtype, .. }) | Body::Enum(..) => {
            quote!(
                const {
                    match __llm::Maybe::<Self>::HASHED {
                        ::core::option::Option::None => __llm::Maybe::<Self>::ORDERED,
                        __hashed => __hashed,
                    }
                }
            )
        }
        Body::Struct(_) => quote!(::core::option::Option::None),
    };
    let body = body(&container.body, &container.generics);
    let forwarding = forwarding(container);
    let (partial_type, partial_impls) = partial::form(container, &runtime).unzip();
    quote! {
        #partial_type
        #[allow(unused_imports, unused_braces, unused_parens, unreachable_patterns, private_bounds, deprecated, clippy::all)]
        const _: () = {
            use #runtime::__private::{self as __llm, Always as _, Foreign as _, NotANumber as _};

            #(#features)*
            #(const _: () = #free;)*
            #forwarding
            #partial_impls

            #[automatically_derived]
            impl #parameters __llm::JsonSchema for #ident #arguments #bounds {
                fn schema_name() -> __llm::Cow<'static, str> {
                    __llm::Cow::Borrowed(#name)
                }

                fn schema_id() -> __llm::Cow<'static, str> {
                    __llm::id::<Self>()
                }

                fn json_schema(__generator: &mut __llm::SchemaGenerator) -> __llm::Schema {
                    #(const { #generic };)*
                    __llm::describe(__generator, &__llm::Container {
                        reference: __llm::SchemaGenerator::subschema_for::<Self>,
                        closed: #closed,
                        twins: #twins,
                        attrs: &[#(#attrs),*],
                        body: #body,
                    })
                }
            }
        };
    }
}

/// An impl for a type that could not be described, so that its uses add no errors of their own.
pub(crate) fn stub(input: &DeriveInput) -> TokenStream {
    let runtime = Attrs::parse(&input.attrs, Site::Type, &mut Errors::default()).runtime;
    let runtime = runtime.unwrap_or(parse_quote!(::llm_json_core));
    let ident = &input.ident;
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    quote! {
        const _: () = {
            use #runtime::__private as __llm;

            #[automatically_derived]
            impl #parameters __llm::JsonSchema for #ident #arguments #bounds {
                fn schema_name() -> __llm::Cow<'static, str> {
                    ::core::unreachable!()
                }

                fn json_schema(_: &mut __llm::SchemaGenerator) -> __llm::Schema {
                    ::core::unreachable!()
                }
            }
        };
    }
}

/// Lets a field of a newtype take the rules that its content takes.
fn forwarding(container: &Container) -> Option<TokenStream> {
    let Body::Struct(Data { style: Style::Newtype, fields }) = &container.body else { return None };
    let field =
        fields.first().filter(|one| one.deserialize_with.is_none() || one.attrs.wire.is_some())?;
    let ident = &container.ident;
    let content = field.wire_type();
    let mut generics = container.generics.clone();
    generics.params.insert(0, parse_quote!(__Kind));
    generics.make_where_clause().predicates.push(parse_quote!(#content: __llm::Accepts<__Kind>));
    let (parameters, _, bounds) = generics.split_for_impl();
    let (_, arguments, _) = container.generics.split_for_impl();
    Some(quote! {
        #[automatically_derived]
        impl #parameters __llm::Accepts<__Kind> for #ident #arguments #bounds {
            const RANGE: __llm::Range = <#content as __llm::Accepts<__Kind>>::RANGE;
        }
    })
}

fn body(body: &Body, generics: &Generics) -> TokenStream {
    let (tagging, variants) = match body {
        Body::Struct(fields) => {
            let data = data(fields, generics);
            return quote!(__llm::Body::Struct(#data));
        }
        Body::Enum(tagging, variants) => (tagging, variants),
    };
    let tagging = match tagging {
        Tagging::External => quote!(External),
        Tagging::Internal { tag } => quote!(Internal { tag: #tag }),
        Tagging::Adjacent { tag, content } => quote!(Adjacent { tag: #tag, content: #content }),
    };
    let select = select(variants);
    let variants = variants.iter().map(|one| variant(one, generics));
    quote! {
        __llm::Body::Enum { tagging: __llm::Tagging::#tagging, variants: &[#(#variants),*], select: #select }
    }
}

/// A function that tells which branch serde takes. Tagged variants, which come first, share one.
fn select(variants: &[Variant]) -> TokenStream {
    let tagged = variants.iter().filter(|variant| !variant.untagged).count();
    if tagged == variants.len() {
        return quote!(::core::option::Option::None);
    }
    let idents = variants.iter().map(|variant| &variant.ident);
    let branches = (0..variants.len()).map(|index| index.saturating_sub(tagged.saturating_sub(1)));
    quote! {
        ::core::option::Option::Some(|__value| match <Self as __llm::Deserialize>::deserialize(__value).ok()? {
            #(Self::#idents { .. } => ::core::option::Option::Some(#branches),)*
            _ => ::core::option::Option::None,
        })
    }
}

fn variant(variant: &Variant, generics: &Generics) -> TokenStream {
    let mut attrs = common(&variant.attrs);
    attrs.extend(variant.aliases.iter().map(|alias| quote!(__llm::Attr::Alias(#alias))));
    if variant.catches_all {
        attrs.push(quote!(__llm::Attr::Other));
    }
    if variant.untagged {
        attrs.push(quote!(__llm::Attr::Untagged));
    }
    let name = &variant.name;
    let data = data(&variant.data, generics);
    quote!(__llm::Variant { name: #name, attrs: &[#(#attrs),*], data: #data })
}

fn data(data: &Data, generics: &Generics) -> TokenStream {
    let fields = data.fields.iter().map(|one| field(one, generics));
    match data.style {
        Style::Unit => quote!(__llm::Data::Unit),
        Style::Newtype => quote!(__llm::Data::Newtype(#(#fields)*)),
        Style::Tuple => quote!(__llm::Data::Tuple(&[#(#fields),*])),
        Style::Named => quote!(__llm::Data::Named(&[#(#fields),*])),
    }
}

fn field(field: &Field, generics: &Generics) -> TokenStream {
    let Field { name, ty, aliases, .. } = field;
    if field.attrs.is_skipped {
        return quote!(__llm::Field::skipped(#name, &[__llm::Attr::Skip, #(__llm::Attr::Alias(#aliases)),*]));
    }
    let read = |deserializer: TokenStream| match &field.deserialize_with {
        Some(function) => {
            quote!({ let __read: ::core::result::Result<#ty, _> = #function(#deserializer); __read })
        }
        None => quote!(<#ty as __llm::Deserialize>::deserialize(#deserializer)),
    };
    let value = read(quote!(__value));
    let probe = read(quote!(__probe));
    let parse = quote!(|__value| #value.map(::core::mem::drop));
    let wire = match (&field.attrs.wire, &field.deserialize_with) {
        (None, None) => quote_spanned!(ty.span()=> __llm::Maybe::<#ty>::wire()),
        (Some(wire), None) => {
            quote!(__llm::Wire::declared::<#wire>(#parse, __llm::Wire::is_optional::<#ty>))
        }
        (Some(wire), Some(_)) => quote!(__llm::Wire::declared::<#wire>(#parse, || false)),
        (None, Some(_)) => quote! {
            __llm::Wire::probed(#parse, |__probe| ::core::mem::drop(#probe), __llm::Maybe::<#ty>::OWN)
        },
    };
    let mut attrs = common(&field.attrs);
    attrs.extend(aliases.iter().map(|alias| quote!(__llm::Attr::Alias(#alias))));
    if let Some(default) = &field.default {
        let is_null = is_default(field, default, &read(quote!(__llm::NULL)), generics);
        attrs.push(quote!(__llm::Attr::Default { is_null: || #is_null }));
    }
    if field.attrs.is_verbatim {
        attrs.push(quote!(__llm::Attr::Verbatim));
    }
    if field.attrs.is_key {
        attrs.push(quote!(__llm::Attr::Key));
    }
    if field.flatten {
        attrs.push(quote!(__llm::Attr::Flatten));
        if field.deserialize_with.is_none() {
            attrs.push(parses(&ty.to_token_stream()));
        }
    } else {
        attrs.extend(rules(&field.attrs.rules, &field.wire_type().to_token_stream(), &value));
    }
    quote!(__llm::Field { name: #name, wire: #wire, attrs: &[#(#attrs),*] })
}

/// An expression for whether the result `read` is known to be the field's default.
fn is_default(
    field: &Field,
    default: &DefaultFrom,
    read: &TokenStream,
    generics: &Generics,
) -> TokenStream {
    let ty = &field.ty;
    let is_same = |default| quote!(__llm::Maybe::<#ty>::is_same(&__null, #default));
    let is_default = match (default, &field.member) {
        (DefaultFrom::Type, _) => {
            let is_same = is_same(quote!(&__default()));
            quote!(__llm::Maybe::<#ty>::DEFAULT.is_some_and(|__default| #is_same))
        }
        // A generic function may have bounds that this impl lacks.
        (DefaultFrom::Function(function), _)
            if !mentions_parameter(quote!(#function #ty), generics) =>
        {
            is_same(quote!(&#function()))
        }
        (DefaultFrom::Container, Some((member, _))) => {
            let is_same = is_same(quote!(&__all.#member));
            quote!(__llm::from_no_keys::<Self>().is_some_and(|__all| #is_same))
        }
        _ => return quote!(false),
    };
    quote!((#read).is_ok_and(|__null| #is_default))
}

/// What a type, a variant and a field may all have.
fn common(attrs: &Attrs) -> Vec<TokenStream> {
    let Attrs { doc, spellings, .. } = attrs;
    let mut common = Vec::new();
    if !doc.is_empty() {
        common.push(quote!(__llm::Attr::Doc(#doc)));
    }
    common.extend(spellings.iter().map(|word| quote!(__llm::Attr::Synonym(#word))));
    common
}

/// The rules of a value of type `ty`, which the expression `read` deserializes.
fn rules(all: &[Rule], ty: &TokenStream, read: &TokenStream) -> Vec<TokenStream> {
    let synonyms = all.iter().flat_map(|rule| match &rule.kind {
        Kind::Synonyms(pairs) => &pairs[..],
        _ => &[],
    });
    let synonyms: Vec<TokenStream> =
        synonyms.map(|(word, value)| quote!((#word, #value))).collect();
    let rule = |rule: &Rule| {
        let attr = match &rule.kind {
            Kind::OneOf(values) => {
                let values = list(values);
                quote!(OneOf(|| #values, &[#(#synonyms),*]))
            }
            Kind::OneOfConstant(values) => {
                quote!(OneOf(|| __llm::json(#values.split_at(0).1), &[#(#synonyms),*]))
            }
            Kind::Min(value) => valued(quote!(Min), value),
            Kind::Max(value) => valued(quote!(Max), value),
            Kind::ExclusiveMin(value) => valued(quote!(ExclusiveMin), value),
            Kind::ExclusiveMax(value) => valued(quote!(ExclusiveMax), value),
            Kind::MultipleOf(value) => valued(quote!(MultipleOf), value),
            Kind::Example(value) => valued(quote!(Example), value),
            Kind::MinLen(len) => quote!(MinLen(#len)),
            Kind::MaxLen(len) => quote!(MaxLen(#len)),
            Kind::NotBlank => quote!(NotBlank),
            Kind::Pattern(pattern) => quote!(Pattern(#pattern)),
            Kind::Format(format) => {
                let name = format.name();
                quote!(Format(#name))
            }
            Kind::Unique => quote!(Unique),
            Kind::Complete(flag) => quote!(Complete(#flag)),
            Kind::Sourced(flag) => quote!(Sourced(#flag)),
            Kind::Each(each) => {
                let item = item_type(ty, rule.name.span());
                let each = rules(each, &item, &deserialized(&item));
                quote!(Each(&[#(#each),*]))
            }
            Kind::Check(function) => return Some(check(function, read)),
            Kind::Synonyms(_) => return None,
        };
        Some(quote!(__llm::Attr::#attr))
    };
    all.iter().filter_map(rule).collect()
}

fn valued(attr: TokenStream, value: &Value) -> TokenStream {
    let value = json(value);
    quote!(#attr(|| #value))
}

fn json(value: &Value) -> TokenStream {
    if let Known::List(items) = &value.known {
        return list(items);
    }
    let value = value.expression();
    quote!(__llm::json(#value))
}

fn list(items: &[Value]) -> TokenStream {
    let items = items.iter().map(json);
    quote!(__llm::list(&[#(#items),*]))
}

fn deserialized(ty: &TokenStream) -> TokenStream {
    quote!(<#ty as __llm::Deserialize>::deserialize(__value))
}

fn check(function: &ExprPath, read: &TokenStream) -> TokenStream {
    let name = function.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
    let call = quote_spanned!(function.span()=> |__present| __llm::verdict(#function(__present)));
    quote! {
        __llm::Attr::Check(__llm::Check {
            name: #name,
            run: |__value| #read.map(|__read| __llm::Present(&__read).value().map_or(::core::result::Result::Ok(()), #call)),
        })
    }
}

/// A check that only parses, so that a refusal is found with its path and cannot be swallowed.
fn parses(ty: &TokenStream) -> TokenStream {
    let read = deserialized(ty);
    quote!(__llm::Attr::Check(__llm::Check { name: "", run: |__value| #read.map(|_| ::core::result::Result::Ok(())) }))
}
