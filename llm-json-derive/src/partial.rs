//! The partial form of a struct: `PartialRecipe` for `Recipe`, with each field an `Option`.

use crate::model::{Container, Field};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{GenericArgument, Path, PathArguments, Type, parse_quote};

/// The type's definition, and its impls, if `container` asks for them.
pub(crate) fn form(container: &Container, runtime: &Path) -> Option<(TokenStream, TokenStream)> {
    let derives = container.attrs.partial.as_ref()?;
    let Container { ident, visibility, .. } = container;
    let partial = format_ident!("Partial{ident}");
    let serializes = derives
        .iter()
        .any(|path| path.segments.last().is_some_and(|last| last.ident == "Serialize"));

    let mut generics = container.generics.clone();
    let mut definitions = Vec::new();
    let mut members = Vec::new();
    let mut arms = Vec::new();
    for field in container.all_fields().filter(|field| !field.flatten) {
        let Some((member, visibility)) = &field.member else { continue };
        let name = &field.name;
        let content = argument_of("Option", &field.ty).unwrap_or(&field.ty);
        let ty = match field.attrs.partial {
            Some(_) => quote!(<#content as #runtime::__private::HasPartial>::Partial),
            None => quote!(#content),
        };
        if !generics.params.is_empty() {
            generics.make_where_clause().predicates.push(match field.attrs.partial {
                Some(_) => parse_quote!(#content: #runtime::__private::HasPartial),
                None => parse_quote!(#content: #runtime::__private::DeserializeOwned),
            });
        }
        let doc = format!("`{name}`, once it has begun.");
        let rename = serializes.then(|| quote!(#[serde(rename = #name)]));
        definitions
            .push(quote!(#[doc = #doc] #rename #visibility #member: ::core::option::Option<#ty>));
        let fill = fill(field, content, quote!(&mut self.#member));
        arms.push(quote!(#name => #fill));
        members.push(member);
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let doc = format!("A `{ident}` that is still being written.");
    let definition = quote! {
        #[doc = #doc]
        #[derive(#(#derives),*)]
        #[allow(dead_code)]
        #visibility struct #partial #generics #bounds {
            #(#definitions,)*
        }
    };
    let impls = quote! {
        #[automatically_derived]
        impl #parameters ::core::default::Default for #partial #arguments #bounds {
            fn default() -> Self {
                Self { #(#members: ::core::option::Option::None,)* }
            }
        }

        #[automatically_derived]
        impl #parameters __llm::HasPartial for #ident #arguments #bounds {
            type Partial = #partial #arguments;
        }

        #[automatically_derived]
        impl #parameters __llm::Partial for #partial #arguments #bounds {
            fn fill(&mut self, __path: &str, __change: __llm::Change<'_>) {
                __llm::fill_fields(__path, __change, |__key, __path, __change| match __key {
                    #(#arms,)*
                    _ => {}
                });
            }
        }
    };
    Some((
        quote!(#runtime::__private::if_stream! { #definition }),
        quote!(__llm::if_stream! { #impls }),
    ))
}

/// The call that passes a change on to `slot`. An alias hides a `String` or a `Vec` from the derive,
/// and the field then appears whole, as any other does.
fn fill(field: &Field, content: &Type, slot: TokenStream) -> TokenStream {
    let is_read_plainly = field.deserialize_with.is_none();
    let is_string = matches!(content, Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == "String"));
    if field.attrs.partial.is_some() || is_read_plainly && is_string {
        return quote!(__llm::fill_within(#slot, __path, __change));
    }
    if is_read_plainly && argument_of("Vec", content).is_some() {
        return quote!(__llm::fill_items(#slot, __path, __change));
    }
    let ty = &field.ty;
    let read = field.deserialize_with.as_ref().map_or_else(
        || quote!(<#ty as __llm::Deserialize>::deserialize),
        |function| quote!(#function),
    );
    let some =
        argument_of("Option", ty).is_none().then(|| quote!(.map(::core::option::Option::Some)));
    quote!(__llm::fill_whole(#slot, __path, __change, |__value| #read(__value) #some))
}

/// `T`, if `ty` is written as `wrapper<T>`.
pub(crate) fn argument_of<'a>(wrapper: &str, ty: &'a Type) -> Option<&'a Type> {
    let last = match ty {
        Type::Group(group) => return argument_of(wrapper, &group.elem),
        Type::Path(ty) => ty.path.segments.last().filter(|last| last.ident == wrapper)?,
        _ => return None,
    };
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    if let Some(GenericArgument::Type(inner)) = arguments.args.first() { Some(inner) } else { None }
}
