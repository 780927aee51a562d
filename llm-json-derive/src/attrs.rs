//! Reads `#[llm(...)]` attributes and doc comments.

use crate::entry::{self, Argument, Entry, Known, Value};
use crate::errors::{Errors, suggestion};
use llm_json_formats::Format;
use proc_macro2::{Ident, TokenStream};
use syn::parse::Parse;
use syn::{Attribute, Expr, ExprPath, Lit, LitBool, LitStr, Meta, Path, Type};

/// What an attribute stands on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Site {
    Type,
    Variant,
    Field,
    /// Inside `each(...)`.
    Item,
}

const VALUES: &[Site] = &[Site::Field, Site::Item];

/// Each attribute, where it may stand, and how it is written.
const ATTRIBUTES: &[(&str, &[Site], &str)] = &[
    ("one_of", VALUES, r#"one_of = ["a", "b"]"#),
    ("synonyms", &[Site::Field, Site::Item, Site::Variant], r#"synonyms("other word" = "value")"#),
    ("alias", &[Site::Field], r#"alias = "other_key""#),
    ("min", VALUES, "min = 1"),
    ("max", VALUES, "max = 5"),
    ("exclusive_min", VALUES, "exclusive_min = 0"),
    ("exclusive_max", VALUES, "exclusive_max = 1"),
    ("multiple_of", VALUES, "multiple_of = 0.01"),
    ("min_len", VALUES, "min_len = 1"),
    ("max_len", VALUES, "max_len = 200"),
    ("not_blank", VALUES, "not_blank"),
    ("pattern", VALUES, r#"pattern = "^[a-z]+$""#),
    ("format", VALUES, r#"format = "email""#),
    ("unique", VALUES, "unique"),
    ("sourced", VALUES, "sourced` or `sourced = false"),
    ("complete", VALUES, "complete` or `complete = false"),
    ("key", &[Site::Field], "key"),
    ("description", &[Site::Field, Site::Variant, Site::Type], r#"description = "text""#),
    ("each", VALUES, "each(not_blank)"),
    ("example", VALUES, r#"example = "text""#),
    ("check", &[Site::Field, Site::Item, Site::Type], "check = path::to::function"),
    ("wire", &[Site::Field], "wire = String"),
    ("verbatim", &[Site::Field], "verbatim"),
    ("skip", &[Site::Field], "skip"),
    ("partial", &[Site::Field, Site::Type], "partial"),
    ("crate", &[Site::Type], "crate = path::to::llm_json_core"),
];

const REPEATABLE: &[&str] = &["alias", "check", "example", "pattern", "synonyms"];

#[derive(Default)]
pub(crate) struct Attrs {
    /// What the model is told: the `description`, or else the doc comment.
    pub(crate) doc: String,
    pub(crate) rules: Vec<Rule>,
    /// A field's aliases, or a variant's synonyms.
    pub(crate) spellings: Vec<LitStr>,
    pub(crate) wire: Option<Type>,
    pub(crate) is_verbatim: bool,
    pub(crate) is_key: bool,
    pub(crate) is_skipped: bool,
    /// On a type, what its partial form derives.
    pub(crate) partial: Option<Vec<Path>>,
    pub(crate) runtime: Option<Path>,
    /// The name of each attribute, for an error to point at.
    pub(crate) names: Vec<Ident>,
}

pub(crate) struct Rule {
    pub(crate) name: Ident,
    pub(crate) kind: Kind,
}

pub(crate) enum Kind {
    OneOf(Vec<Value>),
    /// `one_of = CONSTANT`.
    OneOfConstant(Value),
    Synonyms(Vec<(LitStr, LitStr)>),
    Min(Value),
    Max(Value),
    ExclusiveMin(Value),
    ExclusiveMax(Value),
    MultipleOf(Value),
    MinLen(Value),
    MaxLen(Value),
    NotBlank,
    Pattern(LitStr),
    Format(Format),
    Unique,
    Sourced(bool),
    Complete(bool),
    Each(Vec<Rule>),
    Example(Value),
    Check(ExprPath),
}

impl Attrs {
    pub(crate) fn parse(attributes: &[Attribute], site: Site, errors: &mut Errors) -> Self {
        let mut attrs = Self { doc: doc(attributes), ..Self::default() };
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("llm")) {
            match &attribute.meta {
                Meta::List(list) => attrs.read(list.tokens.clone(), site, errors),
                other => errors.add(other, "write `#[llm(...)]`, with the rules in the brackets"),
            }
        }
        attrs
    }

    /// The attribute `name` as it was written, if it was.
    pub(crate) fn written(&self, name: &str) -> Option<&Ident> {
        self.names.iter().find(|written| *written == name)
    }

    fn read(&mut self, list: TokenStream, site: Site, errors: &mut Errors) {
        for tokens in entry::split(list) {
            let Some(entry) = errors.ok(Entry::parse(tokens.clone())) else { continue };
            let name = entry.name.to_string();
            let Some(usage) = errors.ok(usage(&entry.name, site)) else { continue };
            if self.names.contains(&entry.name) && !REPEATABLE.contains(&name.as_str()) {
                errors.add(&entry.name, format!("`{name}` is given twice; keep one"));
                continue;
            }
            self.names.push(entry.name.clone());
            match self.take(entry, site, errors) {
                Ok(true) => {}
                Ok(false) => errors.add(tokens, format!("write this as `{usage}`")),
                Err(error) => errors.push(error),
            }
        }
    }

    /// Stores the entry. Gives `false` if it is not in its attribute's form.
    fn take(&mut self, entry: Entry, site: Site, errors: &mut Errors) -> syn::Result<bool> {
        let Entry { name, argument } = entry;
        match (name.to_string().as_str(), argument) {
            ("key", Argument::None) => self.is_key = true,
            ("skip", Argument::None) => self.is_skipped = true,
            ("verbatim", Argument::None) => self.is_verbatim = true,
            ("partial", Argument::None) => self.partial = Some(Vec::new()),
            ("partial", Argument::List(list)) if site == Site::Type => {
                let Some(derives) = parse_each(list) else { return Ok(false) };
                self.partial = Some(derives);
            }
            ("description", Argument::Assigned(text)) => {
                let Ok(text) = syn::parse2::<LitStr>(text) else { return Ok(false) };
                self.doc = text.value();
            }
            ("synonyms", Argument::List(list)) if site == Site::Variant => {
                let Some(words) = parse_each::<LitStr>(list) else { return Ok(false) };
                self.spellings.extend(words);
            }
            ("alias", Argument::Assigned(key)) => {
                let Ok(key) = syn::parse2(key) else { return Ok(false) };
                self.spellings.push(key);
            }
            ("wire", Argument::Assigned(ty)) => {
                let Ok(ty) = syn::parse2(ty) else { return Ok(false) };
                self.wire = Some(ty);
            }
            ("crate", Argument::Assigned(path)) => {
                let Ok(path) = syn::parse2(path) else { return Ok(false) };
                self.runtime = Some(path);
            }
            (written, argument) => {
                let Some(kind) = rule_kind(written, argument, errors)? else { return Ok(false) };
                self.rules.push(Rule { name, kind });
            }
        }
        Ok(true)
    }
}

fn parse_each<T: Parse>(list: TokenStream) -> Option<Vec<T>> {
    entry::split(list).into_iter().map(|item| syn::parse2(item).ok()).collect()
}

fn rule_kind(name: &str, argument: Argument, errors: &mut Errors) -> syn::Result<Option<Kind>> {
    Ok(match (name, argument) {
        ("not_blank", Argument::None) => Some(Kind::NotBlank),
        ("unique", Argument::None) => Some(Kind::Unique),
        ("complete", Argument::None) => Some(Kind::Complete(true)),
        ("complete", Argument::Assigned(flag)) => {
            syn::parse2(flag).ok().map(|flag: LitBool| Kind::Complete(flag.value))
        }
        ("sourced", Argument::None) => Some(Kind::Sourced(true)),
        ("sourced", Argument::Assigned(flag)) => {
            syn::parse2(flag).ok().map(|flag: LitBool| Kind::Sourced(flag.value))
        }
        ("each", Argument::List(list)) if !list.is_empty() => {
            let mut item = Attrs::default();
            item.read(list, Site::Item, errors);
            Some(Kind::Each(item.rules))
        }
        ("synonyms", Argument::List(list)) => {
            let pairs = entry::split(list).into_iter().map(|pair| entry::text_pair(pair).ok());
            pairs.collect::<Option<_>>().map(Kind::Synonyms)
        }
        ("check", Argument::Assigned(path)) => syn::parse2(path).ok().map(Kind::Check),
        (_, Argument::Assigned(value)) => with_value(name, Value::parse(value)?)?,
        _ => None,
    })
}

fn with_value(name: &str, value: Value) -> syn::Result<Option<Kind>> {
    let is_number = matches!(value.known, Known::Number(_) | Known::Expression);
    let is_count = match value.known {
        Known::Number(entry::Number::Integer(count)) => count >= 0,
        _ => matches!(value.known, Known::Expression),
    };
    Ok(Some(match name {
        "min" if is_number => Kind::Min(value),
        "max" if is_number => Kind::Max(value),
        "exclusive_min" if is_number => Kind::ExclusiveMin(value),
        "exclusive_max" if is_number => Kind::ExclusiveMax(value),
        "multiple_of" if is_number => Kind::MultipleOf(value),
        "one_of" if matches!(value.known, Known::Expression) => Kind::OneOfConstant(value),
        "min_len" if is_count => Kind::MinLen(value),
        "max_len" if is_count => Kind::MaxLen(value),
        "example" => Kind::Example(value),
        _ => match (name, value.known) {
            ("one_of", Known::List(values)) => Kind::OneOf(values),
            ("pattern", Known::Text(pattern)) => Kind::Pattern(pattern),
            ("format", Known::Text(format)) => Kind::Format(named_format(&format)?),
            _ => return Ok(None),
        },
    }))
}

fn named_format(name: &LitStr) -> syn::Result<Format> {
    let written = name.value();
    Format::named(&written).ok_or_else(|| {
        let advice = suggestion(&written, &Format::ALL.map(Format::name));
        syn::Error::new_spanned(name, format!("unknown format `{written}`; {advice}"))
    })
}

/// How the attribute `name` is written, if it may stand at `site`.
fn usage(name: &Ident, site: Site) -> syn::Result<&'static str> {
    let fail = |message: String| Err(syn::Error::new_spanned(name, message));
    match ATTRIBUTES.iter().find(|(known, ..)| name == known) {
        Some(("synonyms", ..)) if site == Site::Variant => Ok(r#"synonyms("word", "other word")"#),
        Some((_, sites, usage)) if sites.contains(&site) => Ok(usage),
        Some(("alias", ..)) if site == Site::Variant => {
            fail(r#"on a variant, write `synonyms("other word")`"#.to_owned())
        }
        Some((_, [Site::Type], _)) => fail(format!("`{name}` belongs on the type")),
        Some(_) if site == Site::Item => fail(format!("`{name}` belongs outside `each(...)`")),
        Some(_) => fail(format!("`{name}` belongs on a field")),
        None => {
            let here = ATTRIBUTES.iter().filter(|(_, sites, _)| sites.contains(&site));
            let here: Vec<&str> = here.map(|(known, ..)| *known).collect();
            fail(format!("unknown attribute `{name}`; {}", suggestion(&name.to_string(), &here)))
        }
    }
}

fn doc(attributes: &[Attribute]) -> String {
    let text = |attribute: &Attribute| match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => match &doc.value {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Str(text) => Some(text.value()),
                _ => None,
            },
            _ => None,
        },
        _ => None,
    };
    let comments: Vec<String> = attributes.iter().filter_map(text).collect();
    let lines = comments.iter().flat_map(|comment| comment.split('\n')).map(str::trim);
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
