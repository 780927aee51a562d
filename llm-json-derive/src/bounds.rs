//! The bounds that a generic type's impl needs.

use crate::model::Container;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Generics, Ident, Type, parse_quote};

pub(crate) fn with_bounds(container: &Container) -> Generics {
    let mut generics = container.generics.clone();
    if generics.params.is_empty() {
        return generics;
    }
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.push(parse_quote!(Self: __llm::DeserializeOwned + 'static));
    for field in container.all_fields() {
        let ty = &field.ty;
        if field.deserialize_with.is_some() && field.attrs.wire.is_none() {
            continue;
        }
        if field.deserialize_with.is_none()
            && mentions_parameter(ty.to_token_stream(), &container.generics)
        {
            predicates.push(parse_quote!(#ty: __llm::DeserializeOwned));
        }
        if !is_phantom(ty) {
            for used in parameters(field.wire_type().to_token_stream(), container) {
                predicates.push(parse_quote!(#used: __llm::JsonSchema + __llm::DeserializeOwned));
            }
        }
    }
    generics
}

fn is_phantom(ty: &Type) -> bool {
    let Type::Path(ty) = ty else { return false };
    ty.path.segments.last().is_some_and(|last| last.ident == "PhantomData")
}

/// `tokens` less the arguments of `name`, as in `Tree<T>`.
fn without_arguments_of(name: &Ident, tokens: TokenStream) -> Vec<TokenTree> {
    let mut outside = Vec::new();
    let mut depth = 0;
    let mut follows_name = false;
    for token in tokens {
        let sign = if let TokenTree::Punct(sign) = &token { Some(sign.as_char()) } else { None };
        match sign {
            Some('<') if follows_name || depth > 0 => depth += 1,
            Some('>') if depth > 0 => depth -= 1,
            _ => {}
        }
        // In `Tree::<T>` the arguments still follow the name.
        if sign != Some(':') {
            follows_name = matches!(&token, TokenTree::Ident(ident) if ident == name);
        }
        if depth == 0 {
            outside.push(token);
        }
    }
    outside
}

/// The type parameters in `tokens`, each as `T` or as `T::Associated`. A recursive use of the
/// container needs no more of them than the container does.
fn parameters(tokens: TokenStream, container: &Container) -> Vec<TokenStream> {
    let tokens = without_arguments_of(&container.ident, tokens);
    let generics = &container.generics;
    let used = |index: usize| match &tokens[index..] {
        [TokenTree::Group(group), ..] => parameters(group.stream(), container),
        [TokenTree::Ident(name), rest @ ..]
            if generics.type_params().any(|parameter| parameter.ident == *name) =>
        {
            match rest {
                [TokenTree::Punct(a), TokenTree::Punct(b), TokenTree::Ident(associated), ..]
                    if (a.as_char(), b.as_char()) == (':', ':') =>
                {
                    vec![quote!(#name::#associated)]
                }
                _ => vec![quote!(#name)],
            }
        }
        _ => Vec::new(),
    };
    (0..tokens.len()).flat_map(used).collect()
}

/// Whether `tokens` can be understood only inside the type's impl.
pub(crate) fn mentions_parameter(tokens: TokenStream, generics: &Generics) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions_parameter(group.stream(), generics),
        TokenTree::Ident(name) => {
            name == "Self"
                || generics.type_params().any(|parameter| parameter.ident == name)
                || generics.const_params().any(|parameter| parameter.ident == name)
        }
        _ => false,
    })
}
