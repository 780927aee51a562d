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
        let mut fields = Vec::new();
        for (name, ty) in members {
            fields.push(Field { name, ty, required: true, ..Field::default() });
        }
        self.add_object(fields)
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
        for ty in &mut self.types {
            ty.swap_references(ROOT, root);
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
        let mut root = ROOT;
        if !self.restrict(&mut root, path, values).map_err(fail)? {
            return Err(fail("name no string in the schema".to_owned()));
        }
        let oracle = self.oracle.take();
        let parse = self.parse;
        Ok(Self { oracle, parse, ..self.rooted_at(root) })
    }

    /// Whether `path` leads to a string in `id`. If so, `id` becomes a copy with the choices applied.
    fn restrict(
        &mut self,
        id: &mut TyId,
        path: &str,
        values: &[Described],
    ) -> Result<bool, String> {
        let mut ty = self[*id].clone();
        let mut found = false;
        match (&mut ty.form, path.strip_prefix("[]")) {
            (Form::String | Form::Choice(_), _) if path.is_empty() => {
                ty.form = Form::Choice(Box::new(narrowed(ty.choices(), values)?));
                found = true;
            }
            (Form::Optional { some, .. }, _) => found = self.restrict(some, path, values)?,
            (Form::Union(union), _) => {
                for branch in &mut union.branches {
                    found |= self.restrict(branch, path, values)?;
                }
            }
            (Form::List(list), Some(rest)) => {
                found = self.restrict(&mut list.item, rest, values)?
            }
            (Form::Object(object), in_items) => {
                if let (Rest::Keep(entry), Some(rest)) = (&mut object.rest, in_items) {
                    found = self.restrict(entry, rest, values)?;
                } else {
                    for field in &mut object.fields {
                        if let Some(rest) = strip_key(path, &field.name) {
                            found |= self.restrict(&mut field.ty, rest, values)?;
                        }
                    }
                }
            }
            _ => {}
        }
        if found {
            *id = self.add(ty);
        }
        Ok(found)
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
        if let Some(near) = self.fields.iter().take(8).find(|field| field.name == name) {
            return Some(near);
        }
        let field = &self.fields[self.spellings.find(name)?.0];
        if field.name == name { Some(field) } else { None }
    }
}

impl Ty {
    /// Makes this type name `b` wherever it names `a`, and the reverse.
    fn swap_references(&mut self, a: TyId, b: TyId) {
        let swap = |id: &mut TyId| {
            if *id == a {
                *id = b;
            } else if *id == b {
                *id = a;
            }
        };
        match &mut self.form {
            Form::List(list) => {
                for item in &mut list.prefix {
                    swap(item);
                }
                swap(&mut list.item);
            }
            Form::Object(object) => {
                for field in &mut object.fields {
                    swap(&mut field.ty);
                }
                for entry in &mut object.patterned {
                    swap(entry);
                }
                if let Rest::Keep(entry) = &mut object.rest {
                    swap(entry);
                }
                if let Some(key) = &mut object.key {
                    swap(key);
                }
            }
            Form::Optional { some, none } => {
                swap(some);
                swap(none);
            }
            Form::Union(union) => {
                for branch in &mut union.branches {
                    swap(branch);
                }
            }
            _ => {}
        }
    }
}
