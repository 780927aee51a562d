//! The syntax inside `#[llm(...)]`, before any meaning is given to it.

use proc_macro2::{Delimiter, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::cmp::Ordering;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseBuffer, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Lit, LitStr, Token, Type};

/// `name`, `name = tokens` or `name(tokens)`.
pub(crate) struct Entry {
    pub(crate) name: Ident,
    pub(crate) argument: Argument,
}

pub(crate) enum Argument {
    None,
    Assigned(TokenStream),
    List(TokenStream),
}

/// Splits a list at its commas. Those inside a type or an expression, as in `Map<K, V>`, stay.
pub(crate) fn split(tokens: TokenStream) -> Vec<TokenStream> {
    let pieces = |input: ParseStream<'_>| {
        Punctuated::<TokenStream, Token![,]>::parse_terminated_with(input, piece)
    };
    let pieces = pieces.parse2(tokens.clone()).map_or_else(|_| vec![tokens], Vec::from_iter);
    pieces.into_iter().filter(|piece| !piece.is_empty()).collect()
}

fn piece(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    fn ends_as<T: Parse>(input: ParseStream<'_>) -> Option<ParseBuffer<'_>> {
        let ahead = input.fork();
        ahead.parse::<T>().ok()?;
        (ahead.is_empty() || ahead.peek(Token![,])).then_some(ahead)
    }
    let mut tokens = TokenStream::new();
    if input.peek(Ident::peek_any) && input.peek2(Token![=]) {
        tokens.extend([input.parse::<TokenTree>()?, input.parse::<TokenTree>()?]);
    }
    let end = ends_as::<Type>(input).or_else(|| ends_as::<Expr>(input)).map(|ahead| ahead.cursor());
    while !input.is_empty() && end.map_or(!input.peek(Token![,]), |end| input.cursor() < end) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    Ok(tokens)
}

impl Entry {
    pub(crate) fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let malformed =
            || syn::Error::new_spanned(&tokens, "write `name`, `name = value` or `name(...)`");
        let trees: Vec<TokenTree> = tokens.clone().into_iter().collect();
        let [TokenTree::Ident(name), rest @ ..] = &trees[..] else { return Err(malformed()) };
        let argument = match rest {
            [] => Argument::None,
            [TokenTree::Group(list)] if list.delimiter() == Delimiter::Parenthesis => {
                Argument::List(list.stream())
            }
            [TokenTree::Punct(sign), value @ ..] if sign.as_char() == '=' && !value.is_empty() => {
                Argument::Assigned(value.iter().cloned().collect())
            }
            _ => return Err(malformed()),
        };
        Ok(Self { name: name.clone(), argument })
    }
}

/// A bound, an allowed value or an example.
pub(crate) struct Value {
    written: TokenStream,
    pub(crate) known: Known,
}

/// What a value is, as far as its tokens tell.
pub(crate) enum Known {
    Text(LitStr),
    Number(Number),
    List(Vec<Value>),
    Bool,
    /// Any other expression, such as a constant.
    Expression,
}

#[derive(Clone, Copy)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub(crate) fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => a.cmp(&b),
            _ => self.float().partial_cmp(&other.float()).unwrap_or(Ordering::Equal),
        }
    }

    pub(crate) fn float(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }
}

impl Value {
    pub(crate) fn parse(written: TokenStream) -> syn::Result<Self> {
        let number = |number: Number| Ok(Known::Number(number));
        let known = match syn::parse2::<Lit>(written.clone()) {
            Ok(Lit::Str(text)) => Ok(Known::Text(text)),
            Ok(Lit::Bool(_)) => Ok(Known::Bool),
            Ok(Lit::Float(float)) => match float.base10_parse::<f64>() {
                Ok(float) if float.is_finite() => number(Number::Float(float)),
                _ => Err(syn::Error::new_spanned(float, "write a number that fits in an `f64`")),
            },
            Ok(Lit::Int(integer)) => match integer.base10_parse::<i128>() {
                Ok(value) if (i64::MIN.into()..=u64::MAX.into()).contains(&value) => {
                    number(Number::Integer(value))
                }
                _ => Err(syn::Error::new_spanned(integer, "write a number that fits in 64 bits")),
            },
            _ => match &written.clone().into_iter().collect::<Vec<_>>()[..] {
                [TokenTree::Group(list)] if list.delimiter() == Delimiter::Bracket => {
                    let items = split(list.stream()).into_iter().map(Self::parse);
                    items.collect::<syn::Result<_>>().map(Known::List)
                }
                _ => Ok(Known::Expression),
            },
        };
        Ok(Self { known: known?, written })
    }

    pub(crate) fn count(count: usize, span: Span) -> Self {
        let mut literal = Literal::usize_unsuffixed(count);
        literal.set_span(span);
        let known = Known::Number(Number::Integer(count as i128));
        Self { written: literal.into_token_stream(), known }
    }

    /// An expression of the value, in which an integer literal cannot overflow.
    pub(crate) fn expression(&self) -> TokenStream {
        match &self.known {
            Known::Number(Number::Integer(integer)) => quote!((#integer)),
            Known::Number(Number::Float(float)) => quote!((#float)),
            _ => {
                let written = &self.written;
                quote!({ #written })
            }
        }
    }

    pub(crate) fn text(&self) -> Option<String> {
        if let Known::Text(text) = &self.known { Some(text.value()) } else { None }
    }

    pub(crate) fn equals(&self, other: &Self) -> bool {
        match (&self.known, &other.known) {
            (Known::Text(a), Known::Text(b)) => a.value() == b.value(),
            (Known::Number(a), Known::Number(b)) => a.compare(*b).is_eq(),
            _ => self.written.to_string() == other.written.to_string(),
        }
    }

    /// Where an assertion about it is reported: its last token, past any minus sign.
    pub(crate) fn place(&self) -> Span {
        self.written.clone().into_iter().last().map_or(self.written.span(), |last| last.span())
    }
}

impl ToTokens for Value {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.written.to_tokens(tokens);
    }
}

/// `"synonym" = "value"`.
pub(crate) fn text_pair(tokens: TokenStream) -> syn::Result<(LitStr, LitStr)> {
    let pair = |input: ParseStream<'_>| {
        let left = input.parse()?;
        input.parse::<Token![=]>()?;
        Ok((left, input.parse()?))
    };
    pair.parse2(tokens)
}
