//! New schemas made from the parts of a compiled one.

use super::error::SchemaError;
use super::graph::{Choices, Field, Form, List, Object, ROOT, Rest, Ty, TyId, TypeGraph, Types};
use crate::base::names::{Match, Spellings};
use crate::base::path::strip_key;
use crate::base::text::quoted;

/// An allowed value, and what it means.
type Described = (String, Option<String>);

impl TypeGraph {
    pub(crate) fn add(&mut self, ty: Ty) -> TyId {
        self.types.push(ty);
        self.types.len() - 1
    }

    /// Adds an object that requires exactly these fields.
    pub(crate) fn add_record(&mut self, members: impl IntoIterator<Item = (String, TyId)>) -> TyId {
        let field = |(name, ty)| Field { name, ty, required: true, ..Field::default() };
        self.add_object(members.into_iter().map(field).collect())
    }

    /// Adds an object that has exactly these fields, all of which are required.
    pub(crate) fn add_object(&mut self, fields: Vec<Field>) -> TyId {
        let mut spellings = Spellings::default();
        for (index, field) in fields.iter().enumerate() {
            spellings.insert(&field.name, index, Match::Exact);
        }
        let object = Object {
            required: fields.len(),
            fields,
            may_hide_aliases: false,
            spellings,
            skipped: Vec::new(),
            patterns: Vec::new(),
            patterned: Vec::new(),
            rest: Rest::Deny,
            key: None,
            twins: None,
        };
        self.add(Ty { form: Form::Object(Box::new(object)), takes: Types::OBJECT, ..Ty::default() })
    }

    /// Adds a type that is `some` or null.
    pub(crate) fn add_optional(&mut self, some: TyId) -> TyId {
        let none = self.add(Ty { form: Form::Null, takes: Types::NULL, ..Ty::default() });
        let takes = self[some].takes.or(Types::NULL);
        self.add(Ty { form: Form::Optional { some, none }, takes, ..Ty::default() })
    }

    /// Adds a list of any length.
    pub(crate) fn add_list(&mut self, item: TyId) -> TyId {
        let form = Form::List(List { prefix: Vec::new(), item });
        self.add(Ty { form, takes: Types::ARRAY, ..Ty::default() })
    }

    /// Adds the object `id` less its field `key`, and less the checks that would expect that.
    pub(crate) fn add_without(&mut self, id: TyId, key: &str) -> TyId {
        let mut ty = Ty { checks: Vec::new(), ..self[id].clone() };
        if let Form::Object(object) = &mut ty.form
            && let Some(gone) = object.fields.iter().position(|field| field.name == key)
        {
            let removed = object.fields.remove(gone);
            object.required -= usize::from(removed.required);
            let mut spellings = Spellings::default();
            for (spelling, index, how) in object.spellings.iter().filter(|entry| entry.1 != gone) {
                spellings.insert(spelling, index - usize::from(index > gone), how);
            }
            object.spellings = spellings;
        }
        self.add(ty)
    }

    /// The graph of the type `root`.
    pub(crate) fn rooted_at(mut self, root: TyId) -> Self {
        // These two apply only to the old root.
        self.oracle = None;
        self.parse = None;
        self.types.swap(ROOT, root);
        for id in self.types.iter_mut().flat_map(Ty::references) {
            *id = match *id {
                ROOT => root,
                id if id == root => ROOT,
                id => id,
            };
        }
        self.indexed()
    }

    /// This graph, with the strings at `path` held to `values`. A type on the way there is copied,
    /// since it may be used elsewhere too.
    pub(crate) fn with_choices(
        mut self,
        path: &str,
        values: &[Described],
    ) -> Result<Self, SchemaError> {
        let fail =
            |cause: String| SchemaError::new(format!("the choices for {} {cause}", quoted(path)));
        if values.is_empty() {
            return Err(fail("are empty".to_owned()));
        }
        let root = self.restrict(ROOT, path, values).map_err(fail)?;
        let root = root.ok_or_else(|| fail("name no string in the schema".to_owned()))?;
        let oracle = self.oracle.take();
        let parse = self.parse;
        Ok(Self { oracle, parse, ..self.rooted_at(root) })
    }

    /// A copy of `id` with the choices applied, if `path` leads to a string in it.
    fn restrict(
        &mut self,
        id: TyId,
        path: &str,
        values: &[Described],
    ) -> Result<Option<TyId>, String> {
        let mut ty = self[id].clone();
        let in_items = path.strip_prefix("[]");
        let inner: Vec<(&mut TyId, &str)> = match &mut ty.form {
            Form::String | Form::Choice(_) if path.is_empty() => {
                ty.form = Form::Choice(Box::new(narrowed(ty.choices(), values)?));
                return Ok(Some(self.add(ty)));
            }
            Form::Optional { some, .. } => vec![(some, path)],
            Form::Union(union) => union.branches.iter_mut().map(|branch| (branch, path)).collect(),
            Form::List(list) => match in_items {
                Some(rest) => vec![(&mut list.item, rest)],
                None => Vec::new(),
            },
            Form::Object(object) => match (&mut object.rest, in_items) {
                (Rest::Keep(entry), Some(rest)) => vec![(entry, rest)],
                _ => (object.fields.iter_mut())
                    .filter_map(|field| Some((&mut field.ty, strip_key(path, &field.name)?)))
                    .collect(),
            },
            _ => Vec::new(),
        };
        let mut found = false;
        for (held, rest) in inner {
            if let Some(restricted) = self.restrict(*held, rest, values)? {
                *held = restricted;
                found = true;
            }
        }
        Ok(if found { Some(self.add(ty)) } else { None })
    }
}

/// `values` as choices, with the synonyms and any missing descriptions of the `declared` ones.
fn narrowed(declared: Option<&Choices>, values: &[Described]) -> Result<Choices, String> {
    let mut choices = Choices::default();
    for (value, description) in values {
        if matches!(choices.find(value), Some((_, Match::Exact))) {
            continue;
        }
        let Some(declared) = declared else {
            choices.push(value, description.clone());
            continue;
        };
        let Some((index, Match::Exact)) = declared.find(value) else {
            return Err(format!("have {}, which the type does not allow", quoted(value)));
        };
        for (spelling, _, how) in declared.spellings.iter().filter(|entry| entry.1 == index) {
            choices.spellings.insert(spelling, choices.values.len(), how);
        }
        choices.push(value, description.clone().or_else(|| declared.descriptions[index].clone()));
    }
    Ok(choices)
}

impl Object {
    /// The field of exactly this name.
    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        let near = self.fields.iter().take(8).find(|field| field.name == name);
        near.or_else(|| {
            Some(&self.fields[self.spellings.find(name)?.0]).filter(|field| field.name == name)
        })
    }
}

impl Ty {
    /// Each place where this type names another.
    fn references(&mut self) -> Vec<&mut TyId> {
        match &mut self.form {
            Form::List(list) => list.prefix.iter_mut().chain([&mut list.item]).collect(),
            Form::Object(object) => {
                let rest =
                    if let Rest::Keep(entry) = &mut object.rest { Some(entry) } else { None };
                let fields = object.fields.iter_mut().map(|field| &mut field.ty);
                fields.chain(&mut object.patterned).chain(rest).chain(&mut object.key).collect()
            }
            Form::Optional { some, none } => vec![some, none],
            Form::Union(union) => union.branches.iter_mut().collect(),
            _ => Vec::new(),
        }
    }
}
