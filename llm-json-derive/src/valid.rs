//! Finds the mistakes in a model. What tokens cannot tell, such as what a type alias or a constant
//! stands for, is left to the compiler as an assertion.

use crate::attrs::{Kind, Rule};
use crate::bounds::mentions_parameter;
use crate::entry::{Known, Value};
use crate::errors::{Errors, suggestion};
use crate::model::{Body, Container, Data, Field, Style};
use crate::partial::argument_of;
use llm_json_formats::Pattern;
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Generics, LitStr};

/// Constant expressions that fail to compile where a rule is wrong.
#[derive(Default)]
pub(crate) struct Assertions {
    /// These stand alone, so `cargo check` evaluates them.
    pub(crate) free: Vec<TokenStream>,
    /// These need the type's parameters in scope.
    pub(crate) generic: Vec<TokenStream>,
    /// Macro calls that fail to compile if an attribute's feature is off.
    pub(crate) features: Vec<TokenStream>,
}

pub(crate) fn check(container: &Container, errors: &mut Errors) -> Assertions {
    let generics = &container.generics;
    let mut checker = Checker { errors, generics, assertions: Assertions::default() };
    for data in container.all_data() {
        for field in &data.fields {
            checker.field(field, data.style);
        }
        let named = data.fields.iter().filter(|field| !field.flatten);
        checker.spellings(named.map(|one| (&one.name, &one.aliases, &one.attrs.spellings)));
    }
    if let Body::Enum(_, variants) = &container.body {
        for variant in variants.iter().filter(|variant| variant.untagged) {
            for synonym in &variant.attrs.spellings {
                checker.errors.add(synonym, "an untagged variant has no name in JSON; remove this");
            }
        }
        checker
            .spellings(variants.iter().map(|one| (&one.name, &one.aliases, &one.attrs.spellings)));
    }
    checker.partial(container);
    checker.assertions
}

pub(crate) struct Checker<'a> {
    pub(crate) errors: &'a mut Errors,
    generics: &'a Generics,
    assertions: Assertions,
}

impl Checker<'_> {
    fn partial(&mut self, container: &Container) {
        let is_struct = matches!(container.body, Body::Struct(Data { style: Style::Named, .. }));
        match container.attrs.written("partial") {
            Some(name) if !is_struct => {
                self.errors.add(name, "only a struct with named fields has a partial form")
            }
            Some(name) if container.all_fields().any(|field| field.flatten) => {
                self.errors.add(name, "a struct with a flattened field has no partial form");
            }
            Some(name) => self.needs_feature(name, "stream"),
            None => {
                for name in
                    container.all_fields().filter_map(|field| field.attrs.written("partial"))
                {
                    self.errors.add(name, "put `#[llm(partial)]` on the type too");
                }
            }
        }
    }

    fn field(&mut self, field: &Field, style: Style) {
        let attrs = &field.attrs;
        if field.flatten {
            for name in attrs.names.iter().filter(|name| *name != "wire") {
                let advice = "put it inside the field's type, or use a `check` on this one";
                self.errors.add(name, format!("a flattened field takes no `{name}`; {advice}"));
            }
            return;
        }
        if let Some(skip) = attrs.written("skip") {
            return self.skipped(skip, field, style);
        }
        if style != Style::Named {
            for alias in &attrs.spellings {
                self.errors.add(alias, "this field has no key in JSON; remove the alias");
            }
            for name in attrs.names.iter().filter(|name| *name == "verbatim" || *name == "key") {
                let advice = format!("put `{name}` on the named field that holds it");
                self.errors.add(name, format!("this field has no key in JSON; {advice}"));
            }
        }
        if let Some(name) = attrs.written("key") {
            self.needs_feature(name, "sources");
        }
        if field.deserialize_with.is_none() || attrs.wire.is_some() {
            return self.rules(&attrs.rules, field.wire_type().to_token_stream());
        }
        for rule in &attrs.rules {
            if !matches!(rule.kind, Kind::Check(_) | Kind::Example(_) | Kind::Sourced(false)) {
                let message = "rules judge the JSON as written, and a function reads this field; \
                               name the JSON's type too, as in `wire = String`";
                self.errors.add(&rule.name, message);
            }
        }
    }

    fn skipped(&mut self, skip: &Ident, field: &Field, style: Style) {
        let is_option =
            field.deserialize_with.is_none() && argument_of("Option", &field.ty).is_some();
        if style != Style::Named {
            self.errors.add(skip, "only a field that has a key in JSON can be skipped");
        } else if field.default.is_none() && !is_option {
            let advice = r#"add `#[serde(default)]` or `#[serde(default = "function")]`"#;
            self.errors.add(skip, format!("a skipped field needs a default; {advice}"));
        }
        for name in field.attrs.names.iter().filter(|name| *name != skip) {
            self.errors.add(name, format!("the model never sees a skipped field; remove `{name}`"));
        }
    }

    /// Each added spelling must be new among a set of fields or variants.
    fn spellings<'a>(
        &mut self,
        members: impl Iterator<Item = (&'a String, &'a Vec<String>, &'a Vec<LitStr>)> + Clone,
    ) {
        let declared = members.clone().flat_map(|(name, aliases, _)| aliases.iter().chain([name]));
        self.new_words(declared.cloned().collect(), members.flat_map(|(.., added)| added));
    }

    fn new_words<'a>(&mut self, mut taken: Vec<String>, words: impl Iterator<Item = &'a LitStr>) {
        for word in words {
            if taken.contains(&word.value()) {
                self.errors.add(word, "this spelling already has a meaning here; remove it");
            }
            taken.push(word.value());
        }
    }

    fn rules(&mut self, rules: &[Rule], ty: TokenStream) {
        for Rule { name, kind } in rules {
            match kind {
                Kind::OneOf(values) => self.one_of(name, values, &ty),
                Kind::OneOfConstant(values) => {
                    let message = "this constant is empty; list at least one value";
                    let check = quote_spanned!(values.place()=> __llm::MaybeNumber::<#ty>::can_choose(#values.split_at(0).1));
                    self.assert(check, values, message);
                }
                Kind::Min(bound)
                | Kind::Max(bound)
                | Kind::ExclusiveMin(bound)
                | Kind::ExclusiveMax(bound) => {
                    self.in_range(bound, &ty, name.span());
                }
                Kind::MultipleOf(step) => {
                    self.in_range(step, &ty, name.span());
                    self.below(
                        &Value::count(0, step.place()),
                        step,
                        step,
                        "write a number above zero",
                    );
                }
                Kind::MinLen(_) | Kind::MaxLen(_) => self.applies(name, &ty, "Length"),
                Kind::NotBlank | Kind::Format(_) => self.applies(name, &ty, "Text"),
                Kind::Pattern(pattern) => {
                    self.applies(name, &ty, "Text");
                    self.needs_feature(name, "pattern");
                    // With no engine, the missing feature is the only error to report.
                    if cfg!(feature = "pattern") {
                        self.errors.ok(regex(pattern));
                    }
                }
                Kind::Unique => self.applies(name, &ty, "List"),
                Kind::Sourced(true) => {
                    self.applies(name, &ty, "Sourced");
                    self.needs_feature(name, "sources");
                }
                Kind::Complete(is_complete) => {
                    self.applies(name, &ty, "List");
                    if *is_complete {
                        self.needs_feature(name, "sources");
                    }
                }
                Kind::Each(rules) => self.rules(rules, item_type(&ty, name.span())),
                Kind::Example(example) => self.example(example, rules, &ty),
                Kind::Synonyms(_) | Kind::Check(_) | Kind::Sourced(false) => {}
            }
        }
        self.synonyms(rules);
        for pair in rules.iter().flat_map(|low| rules.iter().map(move |high| (low, high))) {
            if let (Kind::Min(min), Kind::Max(max)) | (Kind::MinLen(min), Kind::MaxLen(max)) =
                (&pair.0.kind, &pair.1.kind)
            {
                let message = format!("`{}` is above `{}`; swap them", pair.0.name, pair.1.name);
                self.at_most(min, max, min, &message);
            }
            if let (Kind::ExclusiveMin(min), Kind::Max(max) | Kind::ExclusiveMax(max))
            | (Kind::Min(min), Kind::ExclusiveMax(max)) = (&pair.0.kind, &pair.1.kind)
            {
                self.below(
                    min,
                    max,
                    min,
                    &format!("no number is between `{}` and `{}`", pair.0.name, pair.1.name),
                );
            }
        }
    }

    fn one_of(&mut self, name: &Ident, values: &[Value], ty: &TokenStream) {
        let Some(first) = values.first() else {
            return self
                .errors
                .add(name, r#"list at least one value, as in `one_of = ["a", "b"]`"#);
        };
        if first.text().is_some() {
            self.applies(name, ty, "Text");
        }
        for (index, value) in values.iter().enumerate() {
            match (&first.known, &value.known) {
                _ if values[..index].iter().any(|earlier| earlier.equals(value)) => {
                    self.errors.add(value, "this value is listed twice; remove one");
                }
                (Known::Text(_), Known::Text(_)) => {}
                (Known::Number(_), Known::Number(_)) => self.in_range(value, ty, name.span()),
                _ => {
                    self.errors.add(value, "write string literals, or number literals, throughout")
                }
            }
        }
    }

    fn synonyms(&mut self, rules: &[Rule]) {
        let allowed: Option<Vec<String>> = rules.iter().find_map(|rule| match &rule.kind {
            Kind::OneOf(values) => Some(values.iter().filter_map(Value::text).collect()),
            _ => None,
        });
        let mut words = Vec::new();
        for rule in rules {
            let Kind::Synonyms(pairs) = &rule.kind else { continue };
            if let Some(Kind::OneOfConstant(values)) = rules
                .iter()
                .map(|rule| &rule.kind)
                .find(|kind| matches!(kind, Kind::OneOfConstant(_)))
            {
                for (word, value) in pairs {
                    words.push(word);
                    self.assert_chosen(values, value, "this value is not in `one_of`");
                }
                continue;
            }
            let Some(allowed) = allowed.as_ref().filter(|allowed| !allowed.is_empty()) else {
                let advice = "add `one_of = [...]` with strings, or put it on an enum's variant";
                self.errors
                    .add(&rule.name, format!("a synonym needs a value to stand for; {advice}"));
                continue;
            };
            for (word, value) in pairs {
                words.push(word);
                if !allowed.contains(&value.value()) {
                    let allowed: Vec<&str> = allowed.iter().map(String::as_str).collect();
                    let advice = suggestion(&value.value(), &allowed);
                    self.errors.add(value, format!("this value is not in `one_of`; {advice}"));
                }
            }
        }
        self.new_words(allowed.unwrap_or_default(), words.into_iter());
    }

    fn needs_feature(&mut self, attribute: &Ident, feature: &str) {
        let span = attribute.span();
        let check = Ident::new(&format!("needs_{feature}"), span);
        let message =
            format!("`#[llm({attribute})]` needs the `{feature}` feature of llm-json-core");
        self.assertions.features.push(quote_spanned!(span=> __llm::#check!(#message);));
    }

    fn applies(&mut self, rule: &Ident, ty: &TokenStream, kind: &str) {
        let span = rule.span();
        let kind = Ident::new(kind, span);
        let ty = placed(ty.clone(), span);
        self.keep(quote_spanned!(span=> { let _ = <#ty as __llm::#kind>::RANGE; }));
    }

    fn in_range(&mut self, value: &Value, ty: &TokenStream, rule: Span) {
        let ty = placed(ty.clone(), rule);
        self.held_by(quote_spanned!(rule=> <#ty as __llm::Number>::RANGE), value);
    }

    pub(crate) fn held_by(&mut self, range: TokenStream, value: &Value) {
        let number = value.expression();
        let message = "the field's type cannot hold this number; write a whole one in its range";
        self.assert(quote!(#range.holds(#number as i128, #number as f64)), value, message);
    }

    /// Reports `culprit` unless `low <= high`.
    pub(crate) fn at_most(&mut self, low: &Value, high: &Value, culprit: &Value, message: &str) {
        match (&low.known, &high.known) {
            (Known::Number(low), Known::Number(high)) if low.compare(*high).is_le() => {}
            (Known::Number(_), Known::Number(_)) => self.errors.add(culprit, message),
            _ => {
                let low = low.expression();
                let high = high.expression();
                self.assert(quote!((#low as f64) <= (#high as f64)), culprit, message);
            }
        }
    }

    /// Reports `culprit` unless `low < high`.
    pub(crate) fn below(&mut self, low: &Value, high: &Value, culprit: &Value, message: &str) {
        let low = low.expression();
        let high = high.expression();
        self.assert(quote!((#low as f64) < (#high as f64)), culprit, message);
    }

    /// Reports `text` unless the constant `values` has it.
    pub(crate) fn assert_chosen(&mut self, values: &Value, text: &LitStr, message: &str) {
        let panic = quote_spanned!(text.span()=> ::core::panic!(#message));
        self.keep(quote!(if !__llm::has_choice(#values.split_at(0).1, #text) { #panic }));
    }

    pub(crate) fn assert(&mut self, condition: TokenStream, culprit: &Value, message: &str) {
        let panic = quote_spanned!(culprit.place()=> ::core::panic!(#message));
        self.keep(quote!(if !(#condition) { #panic }));
    }

    fn keep(&mut self, assertion: TokenStream) {
        if mentions_parameter(assertion.clone(), self.generics) {
            self.assertions.generic.push(assertion);
        } else {
            self.assertions.free.push(assertion);
        }
    }
}

/// The type of the items of `ty`, with any error reported at `span`.
pub(crate) fn item_type(ty: &TokenStream, span: Span) -> TokenStream {
    let ty = placed(ty.clone(), span);
    quote_spanned!(span=> <#ty as __llm::Items>::Item)
}

/// `tokens` as if written at `span`, so that an error in them underlines the rule.
fn placed(tokens: TokenStream, span: Span) -> TokenStream {
    let place = |mut token: TokenTree| {
        let here = token.span().located_at(span);
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), placed(group.stream(), span)).into();
        }
        token.set_span(here);
        token
    };
    tokens.into_iter().map(place).collect()
}

pub(crate) fn regex(pattern: &LitStr) -> syn::Result<Pattern> {
    Pattern::rust(&pattern.value()).map_err(|cause| {
        syn::Error::new_spanned(pattern, format!("this is not a valid regex: {cause}"))
    })
}
