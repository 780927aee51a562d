//! Turns a JSON Schema into a [`TypeGraph`].
//!
//! Each distinct conjunction of schemas becomes one type. A conjunction with an undecided union
//! becomes a union of conjunctions, one for each branch. A work list stands in for recursion, so
//! no schema can exhaust the stack.

use super::audit::constrains;
use super::conjunction::{self, Conjunction, Expansion, MAX_NESTING, Part, UNION_KEYWORDS, listed};
use super::document::Document;
use super::hooks::{self, Hook, Parse};
use super::{Attached, Form, List, SchemaError, Ty, TyId, TypeGraph, Types, Union, simplify};
use crate::base::names::Vocabulary;
use crate::base::syntax::{self, Parser};
use crate::base::table::HashMap;
use crate::base::tree::{Cursor, Kind};
use serde::de::IgnoredAny;

/// Unions multiply, so a short schema can describe any number of types.
const MAX_TYPES: usize = 50_000;
const MAX_DEPTH: usize = 256;

/// `hooks` is given for the schema of a Rust type.
pub(super) fn compile(text: &str, hooks: Option<&[Hook]>) -> Result<TypeGraph, SchemaError> {
    with_parsed(text, |root| compile_parsed(root, hooks))?
}

/// Shows `read` the schema that `text` spells.
pub(crate) fn with_parsed<R>(
    text: &str,
    read: impl FnOnce(Cursor<'_>) -> R,
) -> Result<R, SchemaError> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str::<IgnoredAny>(text)
        .map_err(|error| SchemaError::new(format!("the schema is not JSON: {error}")))?;
    // Our own parser keeps the order of keys and the digits of numbers.
    let text = format!("[{text}]");
    let (parser, list) =
        syntax::lone_value(&text, &Vocabulary::default(), Parser::new(MAX_DEPTH, true))
            .ok_or_else(|| {
                SchemaError::new(format!(
                    "the schema nests more than {MAX_DEPTH} levels deep, or has a lone surrogate"
                ))
            })?;
    Ok(read(parser.tree.at(&text, parser.tree[list].body.start)))
}

fn compile_parsed(root: Cursor<'_>, hooks: Option<&[Hook]>) -> Result<TypeGraph, SchemaError> {
    let document = Document::new(root, hooks);
    let mut compiler = Compiler {
        document,
        types: Vec::new(),
        known: HashMap::default(),
        queue: Vec::new(),
        readers: Vec::new(),
    };
    compiler.type_of(&[root])?;
    while let Some((id, key)) = compiler.queue.pop() {
        compiler.define(id, &key)?;
    }
    Ok(simplify::finish(compiler.types, hooks.is_some()).with_key_types(&compiler.readers))
}

/// What identifies a type: its parts, and which of their JSON types it stands for.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    parts: Vec<Part>,
    only: Types,
}

pub(super) struct Compiler<'t> {
    pub(super) document: Document<'t>,
    types: Vec<Ty>,
    known: HashMap<Key, TyId>,
    queue: Vec<(TyId, Key)>,
    /// For each type, the `Deserialize`s that are at hand for it.
    readers: Vec<Vec<Parse>>,
}

impl<'t> Compiler<'t> {
    /// The type of a value to which all of `schemas` apply.
    pub(super) fn type_of(&mut self, schemas: &[Cursor<'t>]) -> Result<TyId, SchemaError> {
        self.expanded(schemas, true)
    }

    /// As [`Self::type_of`], leaving the schemas' own notes to the field.
    pub(super) fn type_of_field(&mut self, schemas: &[Cursor<'t>]) -> Result<TyId, SchemaError> {
        self.expanded(schemas, false)
    }

    fn expanded(&mut self, schemas: &[Cursor<'t>], noted: bool) -> Result<TyId, SchemaError> {
        let mut expansion = Expansion::default();
        for &schema in schemas {
            self.document.expand(schema, noted, &mut expansion)?;
        }
        self.intern(expansion, Types::ALL)
    }

    fn intern(&mut self, expansion: Expansion, only: Types) -> Result<TyId, SchemaError> {
        let key = Key { parts: expansion.parts, only };
        if let Some(&id) = self.known.get(&key) {
            return Ok(id);
        }
        let id = self.types.len();
        if id == MAX_TYPES {
            return Err(SchemaError::new(format!(
                "the schema describes more than {MAX_TYPES} types"
            )));
        }
        self.types.push(Ty { name: expansion.name, notes: expansion.notes, ..Ty::default() });
        self.readers.push(Vec::new());
        self.known.insert(key.clone(), id);
        self.queue.push((id, key));
        Ok(id)
    }

    fn schema(&self, part: Part) -> Cursor<'t> {
        Cursor { id: part.id, ..self.document.root }
    }

    fn define(&mut self, id: TyId, key: &Key) -> Result<(), SchemaError> {
        let all = Conjunction(key.parts.iter().map(|&part| self.schema(part)).collect());
        self.types[id].sourced = all.flag(hooks::SOURCED);
        self.types[id].complete = all.flag(hooks::COMPLETE);
        for index in all.all(hooks::READER) {
            if let Some(Hook::Parse(parse)) = self.document.hook(index.text()) {
                self.readers[id].push(parse);
            }
        }
        if let Some(union) = self.split_union(&key.parts)? {
            self.types[id].form = Form::Union(Box::new(union));
            return Ok(());
        }
        if all.types().or(Types::NULL) == Types::BOOL.or(Types::NULL)
            && let Some(flag) = all.find(hooks::SOURCED, Kind::True)
        {
            let message =
                "a boolean cannot be found in a source; ask for a sourced quote beside it";
            return Err(self.document.error(flag, message));
        }
        let mut types = all.types().and(key.only);
        let decimal = self.document.typed() && is_decimal(&all);
        if decimal {
            types = types.and(Types::NUMBER.or(Types::NULL));
        }
        let form = match types {
            Types::ALL if !is_restricted(&all) => Form::Any,
            Types(0) => Form::Never,
            Types::NULL => Form::Null,
            Types::BOOL => Form::Bool,
            Types::NUMBER | Types::INTEGER if decimal => Form::Decimal,
            Types::INTEGER => Form::Integer,
            Types::NUMBER => Form::Number,
            Types::STRING => match all.choices() {
                Some(choices) => Form::Choice(Box::new(choices)),
                None => Form::String,
            },
            Types::ARRAY => Form::List(self.list(&all)?),
            Types::OBJECT => Form::Object(Box::new(self.object(&all)?)),
            _ => {
                self.types[id].form = Form::Union(Box::new(self.split_types(&key.parts, types)?));
                return Ok(());
            }
        };
        self.types[id].rules = self.document.rules(&all, &form)?;
        self.types[id].checks = self.checks(&all);
        self.types[id].form = form;
        Ok(())
    }

    /// The first undecided union among `parts`: its part's index, its keyword's, and its branches.
    fn first_undecided(&self, parts: &[Part]) -> Option<(usize, usize, Cursor<'t>)> {
        for (index, &part) in parts.iter().enumerate() {
            for (which, keyword) in UNION_KEYWORDS.iter().enumerate() {
                if !part.decided[which]
                    && let Some(list) = conjunction::branches(self.schema(part), keyword)
                {
                    return Some((index, which, list));
                }
            }
        }
        None
    }

    /// Decides the first undecided union among `parts` in each of its ways.
    fn split_union(&mut self, parts: &[Part]) -> Result<Option<Union>, SchemaError> {
        let Some((index, which, list)) = self.first_undecided(parts) else { return Ok(None) };
        let mut outer = parts.to_vec();
        outer[index].decided[which] = true;
        if outer.iter().filter(|part| part.decided.contains(&true)).count() > MAX_NESTING {
            return Err(self
                .document
                .error(list, format!("more than {MAX_NESTING} unions apply to one value")));
        }
        let mut branches = Vec::new();
        for branch in list.children() {
            let mut expansion = Expansion::default();
            self.document.expand(branch, true, &mut expansion)?;
            // In the union's place, so that the fields of a flattened enum keep their order.
            let mut combined = outer[..=index].to_vec();
            for &part in &expansion.parts {
                match outer.iter().find(|other| other.id == part.id) {
                    Some(other) if other.decided.contains(&true) => {
                        return Err(self.document.circular(branch));
                    }
                    Some(_) => {}
                    None => combined.push(part),
                }
            }
            combined.extend_from_slice(&outer[index + 1..]);
            expansion.parts = combined;
            branches.push(self.intern(expansion, Types::ALL)?);
        }
        let exclusive = UNION_KEYWORDS[which] == "oneOf";
        let select = match self.document.hook_of(self.schema(parts[index]), hooks::SELECT) {
            Some(Hook::Select(select)) if !exclusive => Some(select),
            _ => None,
        };
        Ok(Some(Union { branches, exclusive, tag: None, select }))
    }

    fn split_types(&mut self, parts: &[Part], types: Types) -> Result<Union, SchemaError> {
        let number = types.and(Types::NUMBER);
        let mut branches = Vec::new();
        for only in [Types::STRING, number, Types::BOOL, Types::ARRAY, Types::OBJECT, Types::NULL] {
            if only != Types(0) && types.has(only) {
                let mut expansion = Expansion::default();
                expansion.parts = parts.to_vec();
                branches.push(self.intern(expansion, only)?);
            }
        }
        Ok(Union { branches, exclusive: false, tag: None, select: None })
    }

    fn list(&mut self, all: &Conjunction<'t>) -> Result<List, SchemaError> {
        let mut layouts = Vec::new();
        let mut len = 0;
        for &schema in &all.0 {
            // Draft 7 writes a tuple as a list under `items`, and the rest as `additionalItems`.
            let (prefix, rest) = match schema.get("items") {
                Some(tuple) if tuple.kind() == Kind::Array => ("items", "additionalItems"),
                _ => ("prefixItems", "items"),
            };
            let prefix = listed(schema, prefix);
            len = len.max(prefix.len());
            layouts.push((prefix, schema.get(rest)));
        }
        let mut item_at = |index: usize| {
            let mut schemas = Vec::new();
            for (prefix, rest) in &layouts {
                if let Some(&schema) = prefix.get(index).or(rest.as_ref()) {
                    schemas.push(schema);
                }
            }
            self.type_of(&schemas)
        };
        let mut prefix = Vec::new();
        for index in 0..len {
            prefix.push(item_at(index)?);
        }
        Ok(List { prefix, item: item_at(len)? })
    }

    fn checks(&self, all: &Conjunction<'t>) -> Vec<Attached> {
        let mut checks = Vec::new();
        for member in all.0.iter().flat_map(|schema| schema.members()) {
            if let Some(index) = member.key().strip_prefix(hooks::CHECK)
                && let Some(Hook::Check(check)) = self.document.hook(index)
            {
                let foreign_keys = member.children().map(|key| key.text().to_owned()).collect();
                checks.push(Attached { check, foreign_keys });
            }
        }
        checks
    }
}

/// Whether any keyword but a union's restricts the value.
fn is_restricted(all: &Conjunction<'_>) -> bool {
    let restricts = |keyword| constrains(keyword) && !UNION_KEYWORDS.contains(&keyword);
    all.0.iter().any(|schema| schema.members().any(|member| restricts(member.key())))
}

/// Whether this is how schemars describes a decimal: a number, or a string of one.
fn is_decimal(all: &Conjunction<'_>) -> bool {
    all.types().has(Types::STRING.or(Types::NUMBER))
        && all.all("pattern").iter().any(|pattern| pattern.text().starts_with(r"^-?\d+(\.\d+)?"))
}
