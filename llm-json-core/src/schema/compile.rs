//! Turns a JSON Schema into a [`TypeGraph`].
//!
//! Each distinct conjunction of schemas becomes one type. A conjunction with an undecided union
//! becomes a union of conjunctions, one for each branch. A work list stands in for recursion, so
//! no schema can exhaust the stack.

use super::audit::constrains;
use super::conjunction::{self, Conjunction, Expansion, MAX_NESTING, Part, UNION_KEYWORDS};
use super::document::Document;
use super::hooks::{self, Hook, Parse};
use super::{Attached, Form, List, SchemaError, Ty, TyId, TypeGraph, Types, Union, simplify};
use crate::base::names::Vocabulary;
use crate::base::syntax::{self, Parser};
use crate::base::tree::{Cursor, Kind};
use serde::de::IgnoredAny;
use std::collections::{BTreeMap, HashMap};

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
        known: HashMap::new(),
        queue: Vec::new(),
        readers: BTreeMap::new(),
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
    readers: BTreeMap<TyId, Vec<Parse>>,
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
                self.readers.entry(id).or_default().push(parse);
            }
        }
        if let Some(union) = self.split_union(&key.parts)? {
            self.types[id].form = Form::Union(Box::new(union));
            return Ok(());
        }
        if all.types().or(Types::NULL) == Types::BOOL.or(Types::NULL)
            && let Some(flag) = all.all(hooks::SOURCED).find(|flag| flag.kind() == Kind::True)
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
        let restricts = |member: Cursor<'_>| {
            constrains(member.key()) && !UNION_KEYWORDS.contains(&member.key())
        };
        let form = match types {
            Types::ALL if !all.0.iter().flat_map(|schema| schema.members()).any(restricts) => {
                Form::Any
            }
            Types(0) => Form::Never,
            Types::NULL => Form::Null,
            Types::BOOL => Form::Bool,
            Types::NUMBER | Types::INTEGER if decimal => Form::Decimal,
            Types::INTEGER => Form::Integer,
            Types::NUMBER => Form::Number,
            Types::STRING => {
                all.choices().map_or(Form::String, |choices| Form::Choice(Box::new(choices)))
            }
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

    /// Decides the first undecided union among `parts` in each of its ways.
    fn split_union(&mut self, parts: &[Part]) -> Result<Option<Union>, SchemaError> {
        let mut slots = (0..parts.len()).flat_map(|index| [(index, 0), (index, 1)]);
        let Some((index, which, list)) = slots.find_map(|(index, which)| {
            let list = conjunction::branches(self.schema(parts[index]), UNION_KEYWORDS[which])?;
            (!parts[index].decided[which]).then_some((index, which, list))
        }) else {
            return Ok(None);
        };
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
            let in_outer = |part: &Part| outer.iter().find(|other| other.id == part.id);
            if expansion.parts.iter().filter_map(in_outer).any(|part| part.decided.contains(&true))
            {
                return Err(self.document.circular(branch));
            }
            expansion.parts.retain(|part| in_outer(part).is_none());
            // In the union's place, so that the fields of a flattened enum keep their order.
            expansion.parts = [&outer[..=index], &expansion.parts, &outer[index + 1..]].concat();
            branches.push(self.intern(expansion, Types::ALL)?);
        }
        let hook = self
            .schema(parts[index])
            .get(hooks::SELECT)
            .and_then(|index| self.document.hook(index.text()));
        let exclusive = UNION_KEYWORDS[which] == "oneOf";
        let select = match hook {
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
        // Draft 7 writes a tuple as a list under `items`, and the rest as `additionalItems`.
        let layouts: Vec<(Vec<Cursor<'t>>, Option<Cursor<'t>>)> = (all.0.iter())
            .map(|schema| match schema.get("items") {
                Some(tuple) if tuple.kind() == Kind::Array => {
                    (tuple.children().collect(), schema.get("additionalItems"))
                }
                items => (
                    schema.get("prefixItems").into_iter().flat_map(Cursor::children).collect(),
                    items,
                ),
            })
            .collect();
        let len = layouts.iter().map(|(prefix, _)| prefix.len()).max().unwrap_or(0);
        let mut item_at = |index: usize| {
            let schemas =
                layouts.iter().filter_map(|(prefix, rest)| prefix.get(index).or(rest.as_ref()));
            self.type_of(&schemas.copied().collect::<Vec<_>>())
        };
        Ok(List {
            prefix: (0..len).map(&mut item_at).collect::<Result<_, _>>()?,
            item: item_at(len)?,
        })
    }

    fn checks(&self, all: &Conjunction<'t>) -> Vec<Attached> {
        let attach = |member: Cursor<'t>| {
            let Hook::Check(check) =
                self.document.hook(member.key().strip_prefix(hooks::CHECK)?)?
            else {
                return None;
            };
            Some(Attached {
                check,
                foreign_keys: member.children().map(|key| key.text().to_owned()).collect(),
            })
        };
        all.0.iter().flat_map(|schema| schema.members()).filter_map(attach).collect()
    }
}

/// Whether this is how schemars describes a decimal: a number, or a string of one.
fn is_decimal(all: &Conjunction<'_>) -> bool {
    all.types().has(Types::STRING.or(Types::NUMBER))
        && all.all("pattern").any(|pattern| pattern.text().starts_with(r"^-?\d+(\.\d+)?"))
}
